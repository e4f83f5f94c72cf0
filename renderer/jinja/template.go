// Package jinja compiles and runs Jinja 3.1 templates with Salt's extensions.
//
// A template compiles to a tree of closures. Each variable that it assigns has a numbered slot in
// the frame of its template, macro or block; any other name is looked up in a chain of contexts.
package jinja

import (
	"sort"
	"strings"

	"natron/internal/value"
	"natron/renderer/jinja/python"
	"natron/renderer/jinja/syntax"
)

// MaxDepth bounds how deep macros, includes and imports call each other.
const MaxDepth = 300

// Template is a compiled template. It never changes, so jobs may share it.
type Template struct {
	Name   string
	Source string

	root     *function
	topLevel map[string]int // the slot of each variable at the top level
	blocks   map[string]*block
}

// Place is a line of a template.
type Place struct {
	Template *Template
	Line     int
}

// Error is a fault in a running template.
type Error struct {
	Place
	*python.Fault
}

// Compile parses and compiles a template. Its errors are *syntax.Error.
func Compile(name, source string, options syntax.Options) (template *Template, err error) {
	body, err := syntax.Parse(source, options)
	if err != nil {
		return nil, err
	}
	defer syntax.Recover(&err)
	c := compiler{template: &Template{Name: name, Source: source, blocks: map[string]*block{}}}
	c.template.root = c.function(nil, func() statement {
		c.template.topLevel = c.scope.slots
		return c.scopedBody(body)
	})
	return c.template, nil
}

// Loader finds the templates that others include, import or extend.
type Loader interface {
	// Load returns a template, and the variables that it has in addition to the global ones when it
	// is loaded without context. If there is no such template, the error wraps fs.ErrNotExist.
	Load(name string, from *Template) (*Template, *value.Dict, error)
}

// Render runs a template. Its errors are *Error.
func Render(t *Template, thread python.Thread, loader Loader, globals *value.Dict) (string, error) {
	r := &run{Thread: thread, loader: loader, globals: &context{variables: globals}}
	return r.render(t)
}

// RenderMapped is Render that also keeps track of where each line came from.
func RenderMapped(t *Template, thread python.Thread, loader Loader, globals *value.Dict) (*Output, error) {
	r := &run{Thread: thread, loader: loader, globals: &context{variables: globals}, mapping: true}
	text, err := r.render(t)
	return &Output{Text: text, template: t, marks: r.marks}, err
}

// Output is rendered text with its origins.
type Output struct {
	Text string

	template   *Template
	marks      []mark
	lineStarts []int
}

// maxMarks bounds the memory of an Output. Past it, lines have no known origin.
const maxMarks = 8 << 20

// mark says what wrote the output from an offset on.
type mark struct {
	offset int
	*site
}

// site is a place that the compiler has seen.
type site struct {
	Place
	verbatim bool // its output has the template's own lines
}

// Origin returns the place that wrote the first word of a line. It is not safe for concurrent use.
func (o *Output) Origin(line int) Place {
	if line < 1 || len(o.marks) == 0 {
		return Place{Template: o.template}
	}
	start := o.lineStart(line)
	start = len(o.Text) - len(strings.TrimLeft(o.Text[start:], " \t"))
	found := o.marks[max(0, sort.Search(len(o.marks), func(i int) bool { return o.marks[i].offset > start })-1)]
	if len(o.marks) == maxMarks && found == o.marks[maxMarks-1] {
		return Place{Template: o.template}
	}
	place := found.Place
	if found.verbatim && found.offset < start {
		place.Line += strings.Count(o.Text[found.offset:start], "\n")
	}
	return place
}

func (o *Output) lineStart(line int) int {
	if o.lineStarts == nil {
		start := 0
		for text := range strings.SplitSeq(o.Text, "\n") {
			o.lineStarts = append(o.lineStarts, start)
			start += len(text) + 1
		}
	}
	return o.lineStarts[min(line, len(o.lineStarts))-1]
}
