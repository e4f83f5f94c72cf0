package jinja

import (
	"maps"
	"slices"

	"natron/internal/value"
	"natron/renderer/jinja/python"
	"natron/renderer/jinja/syntax"
)

type compiler struct {
	template *Template
	scope    *scope
	line     int

	state
}

// state is what the enclosing tags of one function say about the code being compiled.
type state struct {
	inLoop      bool
	conditional bool // an unknown filter is then a fault only if it is reached
	escaping    bool
	extended    bool // the output is dropped if the template has found a parent
}

// scope is the variables of a function, or of a loop or another tag inside one. A variable that has
// not been assigned yet stands for the one outside.
type scope struct {
	function *function
	slots    map[string]int
	implicit map[string]bool // variables such as "caller", and whether they are read
	outer    *scope
}

func (s *scope) declare(name string) int {
	index, ok := s.slots[name]
	if !ok {
		index = s.function.slots
		s.slots[name] = index
		s.function.slots++
	}
	return index
}

func (s *scope) declareTarget(target syntax.Expr) {
	switch target := target.(type) {
	case *syntax.Name:
		s.declare(target.Name)
	case *syntax.Tuple:
		for _, item := range target.Items {
			s.declareTarget(item)
		}
	}
}

// declareAll declares what statements assign, since a macro may read a variable that is set below it.
func (s *scope) declareAll(body []syntax.Stmt) {
	for _, stmt := range body {
		switch stmt := stmt.(type) {
		case *syntax.Set:
			s.declareTarget(stmt.Target)
		case *syntax.Macro:
			s.declare(stmt.Name)
		case *syntax.Import:
			for _, alias := range stmt.Aliases {
				s.declare(alias)
			}
		case *syntax.If:
			for _, branch := range stmt.Branches {
				s.declareAll(branch.Body)
			}
			s.declareAll(stmt.Else)
		}
	}
}

// function compiles a function that sees the variables of outer.
func (c *compiler) function(outer *scope, compile func() statement) *function {
	fn, around, aroundState := &function{}, c.scope, c.state
	c.scope = &scope{function: fn, slots: map[string]int{}, outer: outer}
	c.inLoop, c.extended = false, false
	fn.body = compile()
	c.scope, c.state = around, aroundState
	return fn
}

// span is a run of slots, which are emptied each time that their scope is entered.
type span struct{ from, to int }

func (s span) reset(f *frame) { clear(f.slots[s.from:s.to]) }

// nested compiles code in a new scope of the current function.
func (c *compiler) nested(compile func()) span {
	fn := c.scope.function
	from := fn.slots
	c.scope = &scope{function: fn, slots: map[string]int{}, outer: c.scope}
	compile()
	c.scope = c.scope.outer
	return span{from, fn.slots}
}

// scopedBody compiles the statements that make up the current scope.
func (c *compiler) scopedBody(body []syntax.Stmt) statement {
	c.scope.declareAll(body)
	return c.body(body)
}

// nestedBody compiles statements in a scope of their own.
func (c *compiler) nestedBody(body []syntax.Stmt) statement {
	var run statement
	variables := c.nested(func() { run = c.scopedBody(body) })
	return func(f *frame) flow {
		variables.reset(f)
		return run(f)
	}
}

// address is a slot of the frame that is some functions further out.
type address struct{ out, slot int }

// addresses are the slots that a name may mean, innermost first.
type addresses []address

func (c *compiler) resolve(name string) (found addresses) {
	for s, out := c.scope, 0; s != nil; s = s.outer {
		if index, ok := s.slots[name]; ok {
			found = append(found, address{out, index})
		}
		if s.outer != nil && s.outer.function != s.function {
			out++
		}
	}
	return found
}

func (candidates addresses) read(f *frame) (value.Value, bool) {
	out := 0
	for _, candidate := range candidates {
		for ; out < candidate.out; out++ {
			f = f.outer
		}
		if s := &f.slots[candidate.slot]; s.assigned {
			return s.value, true
		}
	}
	return nil, false
}

func (c *compiler) variable(name string) expression {
	for s := c.scope; s != nil; s = s.outer {
		if _, ok := s.implicit[name]; ok {
			s.implicit[name] = true
		}
	}
	candidates := c.resolve(name)
	return func(f *frame) value.Value {
		if found, ok := candidates.read(f); ok {
			return found
		}
		if found, ok := f.context.lookup(name); ok {
			return found
		}
		if found := builtin(name, f); found != nil {
			return found
		}
		return &python.Undefined{Lenient: f.AllowUndefined, Name: name}
	}
}

// snapshot compiles the context that an include or import gets: the variables as they are now.
func (c *compiler) snapshot() func(*frame) *context {
	var names []string
	for s := c.scope; s != nil; s = s.outer {
		names = slices.AppendSeq(names, maps.Keys(s.slots))
	}
	slices.Sort(names)
	names = slices.Compact(names)
	candidates := make([]addresses, len(names))
	for i, name := range names {
		candidates[i] = c.resolve(name)
	}
	return func(f *frame) *context {
		var variables value.Dict
		for i, name := range names {
			if found, ok := candidates[i].read(f); ok {
				variables.Set(name, found)
			}
		}
		return &context{variables: &variables, next: f.context}
	}
}

func (c *compiler) assignment(target syntax.Expr) assignment {
	switch target := target.(type) {
	case *syntax.Name:
		index := c.scope.declare(target.Name)
		return func(f *frame, v value.Value) { f.set(index, v) }
	case *syntax.Attribute:
		object := c.expression(target.Object)
		return func(f *frame, v value.Value) {
			namespace, ok := object(f).(*python.Namespace)
			if !ok {
				panic(python.Errorf("cannot assign attribute on non-namespace object"))
			}
			namespace.Attrs.Set(target.Name, v)
		}
	}
	parts := compileEach(target.(*syntax.Tuple).Items, c.assignment)
	return func(f *frame, v value.Value) {
		for i, item := range f.Unpack(v, len(parts)) {
			parts[i](f, item)
		}
	}
}

func compileEach[Node, Compiled any](nodes []Node, compile func(Node) Compiled) []Compiled {
	compiled := make([]Compiled, len(nodes))
	for i, node := range nodes {
		compiled[i] = compile(node)
	}
	return compiled
}
