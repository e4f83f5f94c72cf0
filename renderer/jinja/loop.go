package jinja

import (
	"slices"

	"natron/internal/args"
	"natron/internal/value"
	"natron/renderer/jinja/python"
	"natron/renderer/jinja/syntax"
)

// forLoop is a compiled for statement.
type forLoop struct {
	at        *site
	variables span
	assign    assignment
	loopSlot  int
	accepts   func(*frame, value.Value) bool // nil if every item is wanted
	body      statement
	otherwise statement
}

func (c *compiler) forStatement(stmt *syntax.For, at *site) statement {
	items := c.expression(stmt.Items)
	if stmt.Recursive {
		return c.recursiveLoop(stmt, items, at)
	}
	compiled := c.forLoop(stmt, at)
	return func(f *frame) flow {
		f.at = at
		return compiled.run(f, items(f), &loop{})
	}
}

func (c *compiler) recursiveLoop(stmt *syntax.For, items expression, at *site) statement {
	var compiled *forLoop
	fn := c.function(c.scope, func() statement {
		compiled = c.forLoop(stmt, at)
		return nil
	})
	var descend func(f *frame, items value.Value, depth int)
	descend = func(f *frame, items value.Value, depth int) {
		state := &loop{depth: depth, recurse: func(children value.Value) value.Value {
			return f.capture(func() { descend(f, children, depth+1) })
		}}
		f.inner(fn).enter(&function{body: func(f *frame) flow { return compiled.run(f, items, state) }})
	}
	return evaluate(items, func(f *frame, items value.Value) { descend(f, items, 0) }, at)
}

func (c *compiler) forLoop(stmt *syntax.For, at *site) *forLoop {
	l := &forLoop{at: at}
	if stmt.Test != nil {
		// The test has variables of its own, as loop.last runs it ahead of the body.
		c.nested(func() {
			assign, holds := c.assignment(stmt.Target), c.condition(stmt.Test)
			l.accepts = func(f *frame, item value.Value) bool {
				assign(f, item)
				return holds(f)
			}
		})
	}
	wasInLoop := c.inLoop
	c.inLoop = true
	l.variables = c.nested(func() {
		l.loopSlot, l.assign = c.scope.declare("loop"), c.assignment(stmt.Target)
		l.body = c.scopedBody(stmt.Body)
	})
	c.inLoop = wasInLoop
	l.otherwise = c.nestedBody(stmt.Else)
	return l
}

func (l *forLoop) run(f *frame, items value.Value, state *loop) flow {
	state.Opaque, state.index, state.source = "LoopContext", -1, f.Iterate(items)
	if all := state.source; l.accepts != nil {
		state.source = python.Filtered(all, func(item value.Value) bool { return l.accepts(f, item) })
	}
	// Jinja runs "else" unless some pass reached the end of the body.
	completed := false
	for f.at = l.at; state.advance(); f.at = l.at {
		l.variables.reset(f)
		f.set(l.loopSlot, state)
		l.assign(f, state.current)
		end := l.body(f)
		if end == breakLoop {
			break
		}
		completed = completed || end == proceed
	}
	if completed {
		return proceed
	}
	return l.otherwise(f)
}

// loop is the variable "loop". It reads ahead only when asked, as the body may change what follows.
type loop struct {
	python.Opaque
	source            python.Iterator
	ahead             []value.Value
	index, depth      int
	previous, current value.Value
	lastChanged       value.Value
	recurse           func(value.Value) value.Value
}

func (l *loop) advance() (ok bool) {
	var item value.Value
	if ok = len(l.ahead) > 0; ok {
		item, l.ahead = l.ahead[0], l.ahead[1:]
	} else if item, ok = l.source(); !ok {
		return false
	}
	l.previous, l.current = l.current, item
	l.index++
	return true
}

func (l *loop) peek() (value.Value, bool) {
	if len(l.ahead) == 0 {
		item, ok := l.source()
		if !ok {
			return nil, false
		}
		l.ahead = append(l.ahead, item)
	}
	return l.ahead[0], true
}

// Len returns the number of passes.
func (l *loop) Len() int {
	l.ahead = slices.AppendSeq(l.ahead, l.source.All)
	return l.index + 1 + len(l.ahead)
}

// Attr implements python.HasAttrs.
func (l *loop) Attr(name string) (value.Value, bool) {
	switch name {
	case "index":
		return l.index + 1, true
	case "index0":
		return l.index, true
	case "first":
		return l.index == 0, true
	case "last":
		_, more := l.peek()
		return !more, true
	case "length":
		return l.Len(), true
	case "revindex":
		return l.Len() - l.index, true
	case "revindex0":
		return l.Len() - l.index - 1, true
	case "depth":
		return l.depth + 1, true
	case "depth0":
		return l.depth, true
	case "previtem":
		return l.previous, l.index > 0
	case "nextitem":
		return l.peek()
	case "cycle":
		return python.Def("cycle(first, *)", l.cycle).Bind(nil), true
	case "changed":
		return python.Def("changed(*)", l.changed).Bind(nil), true
	}
	return nil, false
}

func (l *loop) cycle(c python.Call) value.Value {
	return c.Item(value.Tuple(c.Positional), l.index%max(1, len(c.Positional)))
}

func (l *loop) changed(c python.Call) value.Value {
	last := l.lastChanged
	l.lastChanged = value.Tuple(c.Positional)
	return !python.Equal(last, l.lastChanged)
}

// Call implements python.Callable.
func (l *loop) Call(_ *python.Thread, arguments args.Call) value.Value {
	if l.recurse == nil || len(arguments.Positional) != 1 {
		panic(python.Errorf("loop() takes one argument, and needs a loop that is marked 'recursive'"))
	}
	return l.recurse(arguments.Positional[0])
}
