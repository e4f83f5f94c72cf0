package jinja

import (
	"natron/internal/value"
	"natron/renderer/jinja/python"
)

// run is one rendering, with every template that it loads.
type run struct {
	python.Thread
	loader  Loader
	globals *context
	modules map[*Template]*module // those imported without context, which run once

	at      *site // the statement that is running
	depth   int
	out     []byte
	mapping bool
	marks   []mark
}

// flow says how a statement ended.
type flow uint8

const (
	proceed flow = iota
	breakLoop
	continueLoop
)

type (
	statement  func(*frame) flow
	expression func(*frame) value.Value
	assignment func(*frame, value.Value)
)

// function is the body of a template, macro, block or recursive loop.
type function struct {
	body  statement
	slots int
}

// frame is one run of a function.
type frame struct {
	*run
	slots   []slot
	outer   *frame // where the function was defined, if inside another
	context *context
	page    *page
	jump    flow // a break or continue that is leaving a captured block
}

type slot struct {
	value    value.Value
	assigned bool
	imported bool // and so not exported again
}

func (f *frame) set(index int, v value.Value) { f.slots[index] = slot{value: v, assigned: true} }

// inner returns a frame for a function that was defined in f.
func (f *frame) inner(fn *function) *frame {
	return &frame{run: f.run, slots: make([]slot, fn.slots), outer: f, context: f.context, page: f.page}
}

// context holds the variables that a template is given.
type context struct {
	variables *value.Dict
	template  *Template // with slots: the top level of a template, which its blocks and parents see
	slots     []slot
	next      *context
}

func (c *context) lookup(name string) (value.Value, bool) {
	for ; c != nil; c = c.next {
		if c.template == nil {
			if found, ok := c.variables.Find(name); ok {
				return found, true
			}
		} else if i, ok := c.template.topLevel[name]; ok && c.slots[i].assigned {
			return c.slots[i].value, true
		}
	}
	return nil, false
}

// all returns every variable of the context.
func (c *context) all() *value.Dict {
	if c == nil {
		return &value.Dict{}
	}
	all := c.next.all()
	all.Update(c.variables)
	return all
}

func (r *run) render(t *Template) (text string, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *python.Fault:
			err = &Error{Place: r.at.Place, Fault: fault}
		default:
			panic(fault)
		}
	}()
	r.at = &site{Place: Place{Template: t}}
	r.out = make([]byte, 0, len(t.Source)+len(t.Source)/4)
	r.renderPage(t, r.globals)
	return string(r.out), nil
}

// enter runs a function's body in its frame, within the limits.
func (f *frame) enter(fn *function) {
	if f.depth++; f.depth > MaxDepth {
		panic(python.Errorf("macros, includes and imports are nested more than %d levels deep", MaxDepth))
	}
	f.Step(1)
	caller := f.at
	fn.body(f)
	f.at = caller
	f.depth--
}

func (r *run) write(text string, from *site) {
	if r.mapping && text != "" && len(r.marks) < maxMarks {
		r.marks = append(r.marks, mark{offset: len(r.out), site: from})
	}
	if len(r.out)+len(text) > cap(r.out) {
		r.grow(len(r.out) + len(text))
	}
	r.out = append(r.out, text...)
}

func (r *run) grow(size int) {
	python.CheckTextSize(size, 1)
	r.out = append(make([]byte, 0, min(2*size, python.MaxTextSize)), r.out...)
}

// capture returns what body writes, instead of writing it.
func (r *run) capture(body func()) value.Value {
	start, mapping := len(r.out), r.mapping
	r.mapping = false
	body()
	text := string(r.out[start:])
	r.out, r.mapping = r.out[:start], mapping
	if r.Autoescape || r.Guard != nil {
		return python.Markup(text)
	}
	return text
}
