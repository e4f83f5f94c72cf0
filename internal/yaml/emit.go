package yaml

import (
	"math"
	"strings"
	"unicode/utf8"
)

// emitter lays nodes out. Go's YAML libraries fold and indent unlike libyaml in places, and any
// other byte would rewrite a managed file on every minion.
type emitter struct {
	out     strings.Builder
	options DumpOptions

	indent     int
	column     int
	flowLevel  int
	whitespace bool // the last character was a space or a break
	indention  bool // the line holds nothing but indentation and dashes
	openEnded  bool // a block scalar kept its trailing breaks
}

// place is where a node stands in its parent.
type place int

const (
	inSequence place = iota
	inMapping
	asSimpleKey
)

const maxSimpleKey = 128

func emit(root *node, options DumpOptions) string {
	if options.Indent < 2 || options.Indent > 9 {
		options.Indent = 2
	}
	if options.Width < 0 {
		options.Width = math.MaxInt
	} else if options.Width <= 2*options.Indent {
		options.Width = 80
	}
	e := &emitter{options: options, indent: -1, whitespace: true, indention: true}
	if options.ExplicitStart {
		e.indicator("---", true, false, false)
	}
	e.node(root, inSequence)
	e.newLine()
	if options.ExplicitEnd || e.openEnded {
		e.out.WriteString("...\n")
	}
	return e.out.String()
}

func (e *emitter) write(text string) {
	e.out.WriteString(text)
	e.column += utf8.RuneCountInString(text)
}

func (e *emitter) writeRune(r rune) {
	e.out.WriteRune(r)
	e.column++
}

func (e *emitter) writeBreak(r rune) {
	e.out.WriteRune(r)
	e.column, e.indention = 0, true
}

func (e *emitter) indicator(text string, needsSpace, isSpace, isIndention bool) {
	if needsSpace && !e.whitespace {
		e.writeRune(' ')
	}
	e.write(text)
	e.whitespace, e.indention = isSpace, e.indention && isIndention
}

// newLine moves to the current indentation, on a new line unless this one is still empty.
func (e *emitter) newLine() {
	indent := max(e.indent, 0)
	if !e.indention || e.column > indent || e.column == indent && !e.whitespace {
		e.writeBreak('\n')
	}
	for e.column < indent {
		e.writeRune(' ')
	}
	e.whitespace, e.indention = true, true
}

func (e *emitter) deeper(flow, indentless bool) {
	switch {
	case e.indent < 0 && flow:
		e.indent = e.options.Indent
	case e.indent < 0:
		e.indent = 0
	case !indentless:
		e.indent += e.options.Indent
	}
}

func (e *emitter) node(n *node, at place) {
	outer := e.indent
	defer func() { e.indent = outer }()
	switch n.kind {
	case aliasKind:
		e.indicator("*"+n.anchor, true, false, false)
		return
	case scalarKind:
		e.scalar(n, at == asSimpleKey)
		return
	}
	if n.anchor != "" {
		e.indicator("&"+n.anchor, true, false, false)
	}
	if n.tag != "" {
		e.indicator(n.tag, true, false, false)
	}
	switch {
	case e.flowLevel > 0 || n.flow || len(n.items) == 0:
		e.flowCollection(n)
	case n.kind == sequenceKind:
		e.blockSequence(n, at)
	default:
		e.blockMapping(n)
	}
}

func (e *emitter) blockSequence(n *node, at place) {
	e.deeper(false, at == inMapping && !e.indention && !e.options.IndentLists)
	for _, item := range n.items {
		e.newLine()
		e.indicator("-", true, false, true)
		e.node(item, inSequence)
	}
}

func (e *emitter) blockMapping(n *node) {
	e.deeper(false, false)
	for i := 0; i < len(n.items); i += 2 {
		e.newLine()
		if key := n.items[i]; isSimpleKey(key) {
			e.node(key, asSimpleKey)
			e.indicator(":", false, false, false)
		} else {
			e.indicator("?", true, false, true)
			e.node(key, inMapping)
			e.newLine()
			e.indicator(":", true, false, true)
		}
		e.node(n.items[i+1], inMapping)
	}
}

func (e *emitter) flowCollection(n *node) {
	brackets, step := "[]", 1
	if n.kind == mappingKind {
		brackets, step = "{}", 2
	}
	e.indicator(brackets[:1], true, true, false)
	e.deeper(true, false)
	e.flowLevel++
	for i := 0; i < len(n.items); i += step {
		if i > 0 {
			e.indicator(",", false, false, false)
		}
		e.wrap()
		if n.kind == mappingKind {
			e.flowEntry(n.items[i], n.items[i+1])
		} else {
			e.node(n.items[i], inSequence)
		}
	}
	e.flowLevel--
	e.indicator(brackets[1:], false, false, false)
}

func (e *emitter) flowEntry(key, item *node) {
	if isSimpleKey(key) {
		e.node(key, asSimpleKey)
		e.indicator(":", false, false, false)
	} else {
		e.indicator("?", true, false, false)
		e.node(key, inMapping)
		e.wrap()
		e.indicator(":", true, false, false)
	}
	e.node(item, inMapping)
}

func (e *emitter) wrap() {
	if e.column > e.options.Width {
		e.newLine()
	}
}

func isSimpleKey(n *node) bool {
	if n.kind != scalarKind {
		return len(n.items) == 0
	}
	return len(n.text) <= maxSimpleKey && !strings.ContainsFunc(n.text, isBreak)
}
