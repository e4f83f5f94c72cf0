package output

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"natron/internal/value"
)

func (p *page) nested(v value.Value, indent int, prefix string, failed bool) {
	if indent > 4*value.MaxDepth {
		return
	}
	keyColor, listColor := cyan, green
	if failed {
		keyColor, listColor = red, red
	}
	if items, ok := value.Items(v); ok {
		for _, item := range items {
			if _, isDict := item.(*value.Dict); isDict {
				p.line(indent, listColor, "|_")
				p.nested(item, indent+2, "", failed)
			} else if _, isList := value.Items(item); isList {
				p.line(indent, listColor, "|_")
				p.nested(item, indent+2, "- ", failed)
			} else {
				p.nested(item, indent, "- ", failed)
			}
		}
		return
	}
	switch v := v.(type) {
	case *value.Dict:
		if indent > 0 {
			p.line(indent, keyColor, "----------")
		}
		keys := v.Keys()
		if !v.Ordered {
			keys = v.SortedKeys()
		}
		for _, key := range keys {
			p.pad(indent)
			p.paint(keyColor, prefix, value.Str(key))
			p.WriteString(":\n")
			inner, _ := v.Lookup(key)
			p.nested(inner, indent+4, "", failed)
		}
	case value.Bytes:
		p.nested(string(v), indent, prefix, failed)
	case string:
		for _, line := range splitLines(v) {
			p.line(indent, green, prefix, line)
			prefix = "  "[:len(prefix)]
		}
	default:
		p.line(indent, lightYellow, prefix, value.Str(v))
	}
}

func (p *page) txt(data value.Value) {
	byName, ok := data.(*value.Dict)
	if text, isText := data.(string); isText {
		p.WriteString(clean(text, p.terminal))
	} else if !ok {
		p.WriteString(value.Pretty(data))
	}
	for name, result := range byName.Named() {
		for _, line := range splitLines(value.Str(result)) {
			p.WriteString(clean(name+": "+line+"\n", p.terminal))
		}
	}
}

func (p *page) noReturn(byName *value.Dict) {
	for name, reason := range byName.Named() {
		p.paint(cyan, name)
		p.WriteString(":\n")
		for _, line := range splitLines(value.Str(reason)) {
			p.line(4, red, line)
		}
	}
}

func (p *page) keys(byState *value.Dict) {
	for _, state := range value.Strings(value.ListOf(byState.SortedKeys()...)) {
		title, titleColor, keyColor := "Local Keys:", lightMagenta, magenta
		switch state {
		case "minions":
			title, titleColor, keyColor = "Accepted Keys:", lightGreen, green
		case "minions_pre":
			title, titleColor, keyColor = "Unaccepted Keys:", lightRed, red
		case "minions_denied":
			title = "Denied Keys:"
		case "minions_rejected":
			title, titleColor, keyColor = "Rejected Keys:", lightBlue, blue
		}
		p.line(0, titleColor, title)
		if details := byState.Dict(state); details != nil {
			for _, id := range details.SortedKeys() {
				p.line(0, keyColor, value.Str(id), ":  ", details.Text(value.Str(id)))
			}
			continue
		}
		for _, id := range value.Strings(byState.Get(state)) {
			p.line(0, keyColor, id)
		}
	}
}

// table draws each list of dicts as a table, and whatever surrounds it as nested does.
func (p *page) table(v value.Value, indent int) {
	if byName, ok := v.(*value.Dict); ok && indent < 4*value.MaxDepth {
		for _, key := range byName.SortedKeys() {
			inner, _ := byName.Lookup(key)
			p.line(indent, cyan, value.Str(key), ":")
			p.line(indent, cyan, "----------")
			p.table(inner, indent+4)
		}
		return
	}
	rows := tableRows(v)
	if rows == nil {
		p.nested(v, indent, "", false)
		return
	}
	widths := make([]int, len(rows[0]))
	total := 1
	for column := range widths {
		for _, row := range rows {
			widths[column] = max(widths[column], utf8.RuneCountInString(row[column]))
		}
		total += widths[column] + 3
	}
	p.line(indent, green, strings.Repeat("-", total))
	for _, row := range rows {
		for column, cell := range row {
			room := widths[column] - utf8.RuneCountInString(cell)
			left := room/2 + room&widths[column]&1 // as Python centres text
			row[column] = strings.Repeat(" ", left) + cell + strings.Repeat(" ", room-left)
		}
		p.line(indent, green, "| ", strings.Join(row, " | "), " |")
		p.line(indent, green, strings.Repeat("-", total))
	}
}

// heading turns a key such as ip_address into "Ip Address".
func heading(key string) string {
	letters, inWord := []rune(strings.ToLower(strings.ReplaceAll(key, "_", " "))), false
	for i, letter := range letters {
		if !inWord {
			letters[i] = unicode.ToTitle(letter)
		}
		inWord = unicode.IsLetter(letter)
	}
	return string(letters)
}

// tableRows returns a heading and a row for each dict, or nil for anything but a list of dicts.
func tableRows(v value.Value) [][]string {
	items, _ := value.Items(v)
	columns := &value.Dict{}
	for _, item := range items {
		record, ok := item.(*value.Dict)
		if !ok {
			return nil
		}
		columns.Update(record)
	}
	if columns.Len() == 0 {
		return nil
	}
	names := value.Strings(value.ListOf(columns.SortedKeys()...))
	rows := [][]string{make([]string, len(names))}
	for i, name := range names {
		rows[0][i] = heading(name)
	}
	for _, item := range items {
		record, _ := item.(*value.Dict)
		row := make([]string, len(names))
		for i, name := range names {
			row[i] = strings.ReplaceAll(record.Text(name), "\n", " ")
		}
		rows = append(rows, row)
	}
	return rows
}
