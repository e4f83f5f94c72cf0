package yaml

import (
	"strconv"
	"strings"

	"natron/internal/value"
)

// inline reads a node that ends on its line, and the spaces after it.
func (q *quick) inline(inFlow bool) (v value.Value) {
	switch q.peek(0) {
	case '[', '{':
		v = q.flow()
	case '\'':
		v = q.singleQuoted()
	case '"':
		v = q.doubleQuoted()
	case '\n', '?', ':', ',', ']', '}', '#', '&', '*', '!', '|', '>', '%', '@', '`':
		return q.giveUp()
	default:
		v = q.plain(inFlow)
	}
	q.skipSpaces()
	return v
}

func (q *quick) plain(inFlow bool) value.Value {
	if q.atDash() {
		return q.giveUp()
	}
	start := q.at
scan:
	for ; q.at < len(q.text); q.at++ {
		switch q.text[q.at] {
		case '\n':
			break scan
		case ':':
			if q.blankAt(1) {
				break scan
			}
			fallthrough
		case '?':
			if inFlow {
				return q.giveUp()
			}
		case '#':
			if q.text[q.at-1] == ' ' {
				break scan
			}
		case ',', '[', ']', '{', '}':
			if inFlow {
				break scan
			}
		}
	}
	text := strings.TrimRight(q.text[start:q.at], " ")
	if inFlow && text == "-" {
		return q.giveUp()
	}
	return resolve(text)
}

func (q *quick) singleQuoted() value.Value {
	start := q.at + 1
	for q.at++; q.peek(0) != '\n'; q.at++ {
		if q.peek(0) != '\'' {
			continue
		}
		if q.at++; q.peek(0) != '\'' {
			return strings.ReplaceAll(q.text[start:q.at-1], "''", "'")
		}
	}
	return q.giveUp()
}

// doubleQuoted takes only the escapes that mean the same in Go.
func (q *quick) doubleQuoted() value.Value {
	start := q.at
	for q.at++; q.peek(0) != '"'; q.at++ {
		if q.peek(0) == '\\' {
			if q.at++; strings.IndexByte(`"\nrtu`, q.peek(0)) < 0 {
				return q.giveUp()
			}
		} else if q.peek(0) == '\n' {
			return q.giveUp()
		}
	}
	q.at++
	text, err := strconv.Unquote(q.text[start:q.at])
	if err != nil {
		return q.giveUp()
	}
	return text
}

func (q *quick) flow() value.Value {
	if q.depth++; q.depth > maxQuickDepth {
		return q.giveUp()
	}
	defer func() { q.depth-- }()
	if q.peek(0) == '[' {
		list := &value.List{}
		for q.nextItem(']', len(list.Items)) {
			list.Append(q.inline(true))
		}
		return list
	}
	d := &value.Dict{}
	for q.nextItem('}', d.Len()) {
		start := q.at
		key := q.inline(true)
		if !q.isNewKey(d, key, start) {
			return q.giveUp()
		}
		q.at++
		q.skipSpaces()
		d.Put(key, q.inline(true))
	}
	return d
}

// nextItem passes the opening bracket or a comma, and reports whether an item follows.
func (q *quick) nextItem(closing byte, itemsRead int) bool {
	if q.gaveUp {
		return false
	}
	if itemsRead == 0 || q.peek(0) == ',' {
		q.at++
		if q.skipSpaces(); q.peek(0) != closing {
			return true
		}
	}
	if q.peek(0) != closing {
		q.giveUp()
		return false
	}
	q.at++
	return false
}
