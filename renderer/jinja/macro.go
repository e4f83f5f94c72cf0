package jinja

import (
	"slices"

	"natron/internal/args"
	"natron/internal/value"
	"natron/renderer/jinja/python"
	"natron/renderer/jinja/syntax"
)

// macroCode is a compiled macro. Its parameters have the first slots of its frame.
type macroCode struct {
	*function
	name   string
	params []string

	// The slots of the variables that a macro has only if it reads them, or -1.
	varargs, kwargs, caller int
}

// macro is a macro as a value, with the frame in which it was defined.
type macro struct {
	python.Opaque
	*macroCode
	home *frame
}

func (c *compiler) macro(stmt *syntax.Macro) expression {
	code := &macroCode{name: stmt.Name, params: stmt.Params}
	code.function = c.function(c.scope, func() statement {
		for i, param := range stmt.Params {
			if c.scope.declare(param) != i {
				syntax.Fail(c.line, "the macro has two parameters named '%s'", param)
			}
		}
		c.scope.implicit = map[string]bool{}
		for _, name := range []string{"varargs", "kwargs", "caller"} {
			if !slices.Contains(stmt.Params, name) {
				c.scope.declare(name)
				c.scope.implicit[name] = false
			}
		}
		body := c.macroBody(stmt)
		code.varargs, code.kwargs, code.caller = c.scope.slotIfRead("varargs"), c.scope.slotIfRead("kwargs"), c.scope.slotIfRead("caller")
		return body
	})
	return func(f *frame) value.Value { return &macro{Opaque: "Macro", macroCode: code, home: f} }
}

func (s *scope) slotIfRead(name string) int {
	if !s.implicit[name] {
		return -1
	}
	return s.slots[name]
}

// macroBody compiles a body that first gives a value to each parameter that has none.
func (c *compiler) macroBody(stmt *syntax.Macro) statement {
	defaults := c.expressions(stmt.Defaults)
	for i, param := range stmt.Params {
		if stmt.Defaults[i] == nil {
			defaults[i] = func(f *frame) value.Value { return f.Missing("parameter '" + param + "' was not provided") }
		}
	}
	body := c.scopedBody(stmt.Body)
	return func(f *frame) flow {
		for i, fallback := range defaults {
			if !f.slots[i].assigned {
				f.set(i, fallback(f))
			}
		}
		return body(f)
	}
}

func (c *compiler) callBlock(stmt *syntax.CallBlock) expression {
	caller, arguments := c.macro(stmt.Caller), c.arguments(stmt.Call.Arguments)
	return c.call(stmt.Call, func(f *frame) args.Call { return arguments(f).With("caller", caller(f)) })
}

// Call implements python.Callable.
func (m *macro) Call(_ *python.Thread, arguments args.Call) value.Value {
	f := m.home.inner(m.function)
	m.bindPositional(f, arguments.Positional)
	m.bindKeywords(f, arguments.Keywords)
	return f.capture(func() { f.enter(m.function) })
}

func (m *macro) bindPositional(f *frame, values []value.Value) {
	named := min(len(values), len(m.params))
	for i, v := range values[:named] {
		f.set(i, v)
	}
	if m.varargs >= 0 {
		f.set(m.varargs, value.Tuple(values[named:]))
	} else if len(values) > named {
		panic(python.Errorf("macro '%s' takes not more than %d argument(s)", m.name, len(m.params)))
	}
}

func (m *macro) bindKeywords(f *frame, keywords *value.Dict) {
	var extra *value.Dict
	if m.kwargs >= 0 {
		extra = &value.Dict{}
		f.set(m.kwargs, extra)
	}
	if m.caller >= 0 {
		f.set(m.caller, f.Missing("No caller defined"))
	}
	for name, v := range keywords.Named() {
		switch i := slices.Index(m.params, name); {
		case i >= 0 && !f.slots[i].assigned:
			f.set(i, v)
		case name == "caller" && m.caller >= 0:
			f.set(m.caller, v)
		case extra != nil:
			extra.Set(name, v)
		default:
			panic(python.Errorf("macro '%s' takes no keyword argument '%s'", m.name, name))
		}
	}
}

// Attr implements python.HasAttrs.
func (m *macro) Attr(name string) (value.Value, bool) {
	switch name {
	case "name":
		return m.name, true
	case "arguments":
		return value.Tuple(value.ListFrom(m.params).Items), true
	case "catch_varargs":
		return m.varargs >= 0, true
	case "catch_kwargs":
		return m.kwargs >= 0, true
	case "caller":
		return m.caller >= 0, true
	}
	return nil, false
}
