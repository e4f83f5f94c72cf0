package jinja

import (
	"bytes"
	"strings"

	"natron/internal/value"
	"natron/renderer/jinja/python"
	"natron/renderer/jinja/syntax"
)

func (c *compiler) site(line int) *site {
	c.line = line
	return &site{Place: Place{Template: c.template, Line: line}}
}

func (c *compiler) body(body []syntax.Stmt) statement {
	statements := compileEach(body, c.statement)
	if len(statements) == 1 {
		return statements[0]
	}
	return func(f *frame) flow {
		for _, run := range statements {
			if end := run(f); end != proceed {
				return end
			}
		}
		return proceed
	}
}

func (c *compiler) statement(stmt syntax.Stmt) statement {
	switch at := c.site(stmt.StartLine()); stmt := stmt.(type) {
	case *syntax.Text:
		return c.output(text(stmt.Text, at))
	case *syntax.Print:
		return c.output(c.print(c.expression(stmt.Value), isSerialized(stmt.Value), at))
	case *syntax.CallBlock:
		return c.output(c.print(c.callBlock(stmt), false, at))
	case *syntax.Do:
		return evaluate(c.expression(stmt.Value), func(*frame, value.Value) {}, at)
	case *syntax.Set:
		return evaluate(c.expression(stmt.Value), c.assignment(stmt.Target), at)
	case *syntax.Macro:
		return evaluate(c.macro(stmt), c.assignment(&syntax.Name{Name: stmt.Name}), at)
	case *syntax.If:
		return c.ifStatement(stmt)
	case *syntax.For:
		return c.forStatement(stmt, at)
	case *syntax.Jump:
		return c.jump(stmt)
	case *syntax.With:
		return c.with(stmt, at)
	case *syntax.Autoescape:
		return c.autoescape(stmt, at)
	case *syntax.Include:
		return c.include(stmt, at)
	case *syntax.Import:
		return evaluate(c.expression(stmt.Module), c.importNames(stmt), at)
	case *syntax.Extends:
		return c.extends(stmt, at)
	default:
		return c.output(c.block(stmt.(*syntax.Block)))
	}
}

// output drops what a child template writes outside its blocks.
func (c *compiler) output(write statement) statement {
	if !c.extended {
		return write
	}
	return func(f *frame) flow {
		if f.page.parent != nil {
			return proceed
		}
		return write(f)
	}
}

func text(text string, at *site) statement {
	at.verbatim = true
	return func(f *frame) flow {
		f.write(text, at)
		return proceed
	}
}

func (c *compiler) print(printed expression, serialized bool, at *site) statement {
	escaping := c.escaping
	return evaluate(printed, func(f *frame, v value.Value) {
		if escaping && f.Autoescape {
			v = python.Escape(v)
		}
		if _, safe := v.(python.Markup); f.Guard != nil && !safe {
			v = f.Guard(v, serialized, bytes.HasSuffix(f.out, []byte(`"`)) || bytes.HasSuffix(f.out, []byte("'")))
		}
		f.write(value.Str(v), at)
	}, at)
}

// isSerialized reports whether an expression's text is meant to be read back as data.
func isSerialized(expr syntax.Expr) bool {
	filter, ok := expr.(*syntax.Filter)
	if ok && (filter.Name == "indent" || filter.Name == "trim") {
		return isSerialized(filter.Operand)
	}
	return ok && (filter.Name == "json" || strings.HasPrefix(filter.Name, "yaml"))
}

// evaluate returns a statement that works out a value and uses it.
func evaluate(operand expression, use assignment, at *site) statement {
	return func(f *frame) flow {
		f.at = at
		v := operand(f)
		if end := f.jump; end != proceed {
			f.jump = proceed
			return end
		}
		f.at = at
		use(f, v)
		return proceed
	}
}

func (c *compiler) ifStatement(stmt *syntax.If) statement {
	type branch struct {
		at   *site
		test condition
		body statement
	}
	defer func(was bool) { c.conditional = was }(c.conditional)
	c.conditional = true
	branches := compileEach(stmt.Branches, func(b syntax.Branch) branch {
		return branch{at: c.site(b.StartLine()), test: c.condition(b.Test), body: c.body(b.Body)}
	})
	otherwise := c.body(stmt.Else)
	return func(f *frame) flow {
		for i := range branches {
			if f.at = branches[i].at; branches[i].test(f) {
				return branches[i].body(f)
			}
		}
		return otherwise(f)
	}
}

func (c *compiler) jump(stmt *syntax.Jump) statement {
	if !c.inLoop {
		syntax.Fail(c.line, "'break' and 'continue' belong inside a loop")
	}
	if stmt.Break {
		return func(*frame) flow { return breakLoop }
	}
	return func(*frame) flow { return continueLoop }
}

func (c *compiler) with(stmt *syntax.With, at *site) statement {
	values := compileEach(stmt.Values, c.expression)
	var targets []assignment
	var body statement
	variables := c.nested(func() { targets, body = compileEach(stmt.Targets, c.assignment), c.scopedBody(stmt.Body) })
	return func(f *frame) flow {
		f.at = at
		variables.reset(f)
		for i, assign := range targets {
			assign(f, values[i](f))
		}
		return body(f)
	}
}

func (c *compiler) autoescape(stmt *syntax.Autoescape, at *site) statement {
	defer func(was bool) { c.escaping = was }(c.escaping)
	c.escaping = true
	enabled, body := c.condition(stmt.Enabled), c.nestedBody(stmt.Body)
	return func(f *frame) flow {
		defer func(was bool) { f.Autoescape = was }(f.Autoescape)
		f.at = at
		f.Autoescape = enabled(f)
		return body(f)
	}
}
