package value

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const prettyWidth = 80

// Pretty is Python's pprint.pformat: Repr with sorted keys, broken into lines of 80 columns.
func Pretty(v Value) string {
	var out strings.Builder
	pretty(&out, sortedCopy(v, 0), 0, 0, true)
	return out.String()
}

func sortedCopy(v Value, depth int) Value {
	const tooDeep = 100
	if depth > tooDeep {
		return "..."
	}
	switch v := v.(type) {
	case *Dict:
		sorted := NewDict(v.Len())
		for _, key := range v.SortedKeys() {
			inner, _ := v.Lookup(key)
			sorted.Put(key, sortedCopy(inner, depth+1))
		}
		return sorted
	case *List:
		list := &List{}
		for _, item := range v.Items {
			list.Append(sortedCopy(item, depth+1))
		}
		return list
	}
	return v
}

// pretty writes v at column indent, keeping room for the closing brackets that will follow it.
func pretty(out *strings.Builder, v Value, indent, closers int, outermost bool) {
	text := Repr(v)
	if utf8.RuneCountInString(text) <= prettyWidth-indent-closers {
		out.WriteString(text)
		return
	}
	var keys []Value
	items, isContainer := Items(v)
	if d, ok := v.(*Dict); ok {
		keys, isContainer = d.Keys(), true
		for _, inner := range d.All() {
			items = append(items, inner)
		}
	}
	if long, ok := v.(string); ok {
		prettyText(out, long, indent, closers, outermost)
		return
	} else if !isContainer || len(items) == 0 {
		out.WriteString(text)
		return
	}
	out.WriteString(text[:1])
	for i, item := range items {
		label, after := "", 1
		if i > 0 {
			out.WriteString(",\n" + strings.Repeat(" ", indent+1))
		}
		if keys != nil {
			label = Repr(keys[i]) + ": "
		}
		if i == len(items)-1 {
			after = closers + 1
		}
		out.WriteString(label)
		pretty(out, item, indent+1+utf8.RuneCountInString(label), after, false)
	}
	if _, isTuple := v.(Tuple); isTuple && len(items) == 1 {
		out.WriteByte(',')
	}
	out.WriteString(text[len(text)-1:])
}

// prettyText breaks a long string after line ends and spaces, into adjacent literals.
func prettyText(out *strings.Builder, text string, indent, closers int, outermost bool) {
	if outermost {
		indent, closers = indent+1, closers+1
	}
	var pieces []string
	current := ""
	for rest := text; rest != ""; {
		word := nextWord(rest)
		rest = rest[len(word):]
		room := prettyWidth - indent
		if rest == "" {
			room -= closers
		}
		if current != "" && (strings.HasSuffix(current, "\n") || utf8.RuneCountInString(Repr(current+word)) > room) {
			pieces, current = append(pieces, Repr(current)), ""
		}
		current += word
	}
	joined := strings.Join(append(pieces, Repr(current)), "\n"+strings.Repeat(" ", indent))
	if outermost && len(pieces) > 0 {
		joined = "(" + joined + ")"
	}
	out.WriteString(joined)
}

// nextWord returns text's first word with the spaces after it, up to the end of its line.
func nextWord(text string) string {
	inSpace := false
	for i, r := range text {
		if r == '\n' {
			return text[:i+1]
		} else if inSpace && !unicode.IsSpace(r) {
			return text[:i]
		}
		inSpace = unicode.IsSpace(r)
	}
	return text
}
