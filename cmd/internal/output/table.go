package output

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"natron/internal/value"
)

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
