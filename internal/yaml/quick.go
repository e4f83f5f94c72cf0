package yaml

import (
	"strings"
	"unicode/utf8"

	"natron/internal/value"
)

// quick reads the YAML that nearly every SLS renders to, several times faster than the full parser:
// block collections of one-line keys and values, and literal blocks. On anything else, and on any
// fault, it gives up, and the full parser has the last word. A fuzz test holds the two together.
type quick struct {
	text   string
	at     int // the next byte to read
	column int // of the token at "at" after nextLine or a dash; -1 at the end of the text
	depth  int
	gaveUp bool
}

const (
	maxQuickDepth = 64
	maxKeyLength  = 1000 // YAML allows 1024
)

func loadQuickly(text string) (value.Value, bool) {
	if !hasOnlyOrdinaryCharacters(text) {
		return nil, false
	}
	q := &quick{text: text}
	if q.skipToContent(); q.column == 0 && strings.HasPrefix(text[q.at:], "---\n") {
		q.at += len("---\n")
		q.skipToContent()
	}
	q.refuseMarker()
	v := q.below(-1, false)
	return v, !q.gaveUp && q.column < 0
}

func hasOnlyOrdinaryCharacters(text string) bool {
	for _, r := range text {
		if r >= ' ' && r < 0x7f || r == '\n' {
			continue
		}
		if r < 0xa0 || isBreak(r) || r == 0xfeff || r >= utf8.RuneError && r <= 0xffff {
			return false
		}
	}
	return true
}

// giveUp ends every loop by jumping to the end of the text.
func (q *quick) giveUp() value.Value {
	q.gaveUp, q.at, q.column = true, len(q.text), -1
	return nil
}

// peek returns a byte ahead. The end of the text reads as the end of a line.
func (q *quick) peek(offset int) byte {
	if q.at+offset >= len(q.text) {
		return '\n'
	}
	return q.text[q.at+offset]
}

func (q *quick) blankAt(offset int) bool { return q.peek(offset) == ' ' || q.peek(offset) == '\n' }

func (q *quick) skipSpaces() int {
	start := q.at
	for q.at < len(q.text) && q.text[q.at] == ' ' {
		q.at++
	}
	return q.at - start
}

// restOfLine consumes a line, and returns it without its break.
func (q *quick) restOfLine() string {
	line, _, _ := strings.Cut(q.text[q.at:], "\n")
	q.at = min(q.at+len(line)+1, len(q.text))
	return line
}

// skipToContent goes from the start of a line to the next token.
func (q *quick) skipToContent() {
	for q.at < len(q.text) {
		if q.column = q.skipSpaces(); q.peek(0) != '\n' && q.peek(0) != '#' {
			return
		}
		q.restOfLine()
	}
	q.column = -1
}

func (q *quick) refuseMarker() {
	if rest := q.text[q.at:]; q.column == 0 && (strings.HasPrefix(rest, "---") || strings.HasPrefix(rest, "...")) {
		q.giveUp()
	}
}

func (q *quick) atEndOfLine() bool {
	q.skipSpaces()
	return q.peek(0) == '\n' || q.peek(0) == '#' && q.text[q.at-1] == ' '
}

func (q *quick) nextLine() {
	if !q.atEndOfLine() {
		q.giveUp()
	}
	q.restOfLine()
	q.skipToContent()
	q.refuseMarker()
}

func (q *quick) atDash() bool { return q.peek(0) == '-' && q.blankAt(1) }

// below reads what stands on later lines under a key or a dash at column parent.
func (q *quick) below(parent int, underKey bool) value.Value {
	if q.column > parent || underKey && q.column == parent && q.atDash() {
		return q.block(parent)
	}
	return nil
}

// block reads the node that starts at q.column.
func (q *quick) block(parent int) value.Value {
	if q.depth++; q.depth > maxQuickDepth {
		return q.giveUp()
	}
	defer func() { q.depth-- }()
	if q.atDash() {
		return q.sequence()
	}
	if q.peek(0) == '|' {
		return q.literal(parent)
	}
	start := q.at
	first := q.inline(false)
	if q.peek(0) == ':' {
		return q.mapping(first, start)
	}
	q.nextLine()
	return first
}

func (q *quick) sequence() value.Value {
	list := &value.List{}
	for column := q.column; q.column == column && q.atDash(); {
		dash := q.at
		if q.at++; q.atEndOfLine() {
			q.nextLine()
			list.Append(q.below(column, false))
		} else {
			q.column += q.at - dash
			list.Append(q.block(column))
		}
		if q.column > column {
			q.giveUp()
		}
	}
	return list
}

func (q *quick) mapping(key value.Value, start int) value.Value {
	d := &value.Dict{}
	for column := q.column; ; key = q.inline(false) {
		if !q.isNewKey(d, key, start) || !q.blankAt(1) {
			return q.giveUp()
		}
		q.at++
		d.Put(key, q.afterKey(column))
		if q.column > column {
			return q.giveUp()
		} else if q.column < column {
			return d
		}
		start = q.at
	}
}

func (q *quick) isNewKey(d *value.Dict, key value.Value, start int) bool {
	if q.peek(0) != ':' || q.at-start > maxKeyLength || !value.Hashable(key) || key == "<<" {
		return false
	}
	_, taken := d.Lookup(key)
	return !taken
}

func (q *quick) afterKey(column int) value.Value {
	switch {
	case q.atEndOfLine():
		q.nextLine()
		return q.below(column, true)
	case q.peek(0) == '|':
		return q.literal(column)
	}
	v := q.inline(false)
	q.nextLine()
	return v
}

// literal reads a "|" or "|-" block whose first line is not blank.
func (q *quick) literal(parent int) value.Value {
	header := q.restOfLine()
	indent := q.skipSpaces()
	if header != "|" && header != "|-" || indent <= max(parent, 0) || q.peek(0) == '\n' {
		return q.giveUp()
	}
	q.at -= indent
	var text strings.Builder
	for q.at < len(q.text) {
		start := q.at
		if spaces := q.skipSpaces(); spaces < indent && q.peek(0) != '\n' {
			q.at = start
			break
		}
		q.at = min(q.at, start+indent)
		if text.WriteString(q.restOfLine()); q.text[q.at-1] != '\n' {
			return q.giveUp()
		}
		text.WriteByte('\n')
	}
	q.skipToContent()
	q.refuseMarker()
	body := strings.TrimRight(text.String(), "\n")
	if header == "|" {
		return text.String()[:len(body)+1]
	}
	return body
}
