package jinja

import (
	"slices"

	"natron/internal/args"
	"natron/internal/value"
	"natron/renderer/jinja/filter"
	"natron/renderer/jinja/python"
	"natron/renderer/jinja/syntax"
)

// condition is an expression of which only the truth matters.
type condition func(*frame) bool

func constant(v value.Value) expression { return func(*frame) value.Value { return v } }

// expression compiles an expression; a missing one is None.
func (c *compiler) expression(expr syntax.Expr) expression {
	switch expr := expr.(type) {
	case *syntax.Const:
		return constant(expr.Value)
	case *syntax.Name:
		return c.variable(expr.Name)
	case *syntax.List:
		items := c.expressions(expr.Items)
		return func(f *frame) value.Value { return value.ListOf(items.values(f)...) }
	case *syntax.Tuple:
		items := c.expressions(expr.Items)
		return func(f *frame) value.Value { return value.Tuple(items.values(f)) }
	case *syntax.Dict:
		return c.dict(expr)
	case *syntax.Unary:
		return c.unary(expr)
	case *syntax.Binary:
		return c.binary(expr)
	case *syntax.Concat:
		return c.concat(expr)
	case *syntax.Compare:
		holds := c.comparison(expr)
		return func(f *frame) value.Value { return holds(f) }
	case *syntax.Conditional:
		return c.conditionalExpression(expr)
	case *syntax.Attribute:
		object, attribute := c.expression(expr.Object), python.NewAttribute(expr.Name)
		return func(f *frame) value.Value { return attribute.Of(&f.Thread, object(f)) }
	case *syntax.Item:
		object, key := c.expression(expr.Object), c.expression(expr.Key)
		return func(f *frame) value.Value { return f.Item(object(f), key(f)) }
	case *syntax.Slice:
		parts := c.expressions([]syntax.Expr{expr.Object, expr.Start, expr.Stop, expr.Step})
		return func(f *frame) value.Value { return python.Slice(parts[0](f), parts[1](f), parts[2](f), parts[3](f)) }
	case *syntax.Call:
		return c.call(expr, c.arguments(expr.Arguments))
	case *syntax.Filter:
		return c.filter(expr, "filter", filter.Named(expr.Name))
	case *syntax.Test:
		return c.filter((*syntax.Filter)(expr), "test", filter.TestNamed(expr.Name))
	case *syntax.Capture:
		return c.capture(expr)
	case *syntax.Module:
		return c.module(expr)
	}
	return constant(nil)
}

func (c *compiler) condition(expr syntax.Expr) condition {
	if chain, ok := expr.(*syntax.Compare); ok {
		return c.comparison(chain)
	}
	operand := c.expression(expr)
	return func(f *frame) bool { return value.Truth(operand(f)) }
}

type expressions []expression

func (c *compiler) expressions(exprs []syntax.Expr) expressions {
	return compileEach(exprs, c.expression)
}

func (list expressions) values(f *frame) []value.Value {
	values := make([]value.Value, len(list))
	for i, item := range list {
		values[i] = item(f)
	}
	return values
}

func (c *compiler) dict(expr *syntax.Dict) expression {
	keys, values := c.expressions(expr.Keys), c.expressions(expr.Values)
	return func(f *frame) value.Value {
		d := value.NewDict(len(keys))
		for i, key := range keys {
			d.Put(python.Key(key(f)), values[i](f))
		}
		return d
	}
}

func (c *compiler) unary(expr *syntax.Unary) expression {
	if expr.Op == "not" {
		holds := c.condition(expr.Operand)
		return func(f *frame) value.Value { return !holds(f) }
	}
	operand := c.expression(expr.Operand)
	return func(f *frame) value.Value { return python.Sign(expr.Op, operand(f)) }
}

func (c *compiler) binary(expr *syntax.Binary) expression {
	left, right := c.expression(expr.Left), c.expression(expr.Right)
	if expr.Op != "and" && expr.Op != "or" {
		apply := python.Arithmetic(expr.Op)
		return func(f *frame) value.Value { return apply(left(f), right(f)) }
	}
	decisive := expr.Op == "or"
	return func(f *frame) value.Value {
		if first := left(f); value.Truth(first) == decisive {
			return first
		}
		return right(f)
	}
}

func (c *compiler) concat(expr *syntax.Concat) expression {
	parts := c.expressions(expr.Parts)
	if c.escaping {
		return func(f *frame) value.Value { return filter.Join(&f.Thread, parts.values(f), "") }
	}
	return func(f *frame) value.Value {
		texts := make([]string, 0, 8)
		for _, part := range parts {
			texts = append(texts, value.Str(part(f)))
		}
		return python.Join(texts, "")
	}
}

func (c *compiler) comparison(expr *syntax.Compare) condition {
	operands, tests := c.expressions(expr.Operands), compileEach(expr.Ops, python.Comparison)
	return func(f *frame) bool {
		left := operands[0](f)
		for i, holds := range tests {
			right := operands[i+1](f)
			if !holds(&f.Thread, left, right) {
				return false
			}
			left = right
		}
		return true
	}
}

func (c *compiler) conditionalExpression(expr *syntax.Conditional) expression {
	defer func(was bool) { c.conditional = was }(c.conditional)
	c.conditional = true
	holds, then, otherwise := c.condition(expr.Test), c.expression(expr.Then), c.expression(expr.Else)
	if expr.Else == nil {
		otherwise = constant(&python.Undefined{Lenient: true, Hint: "the inline if was false, and has no else"})
	}
	return func(f *frame) value.Value {
		if holds(f) {
			return then(f)
		}
		return otherwise(f)
	}
}

func (c *compiler) capture(expr *syntax.Capture) expression {
	defer func(was bool) { c.extended = was }(c.extended)
	c.extended = false
	body := c.nestedBody(expr.Body)
	return func(f *frame) value.Value {
		at := f.at
		text := f.capture(func() { f.jump = body(f) })
		f.at = at
		return text
	}
}

type argumentList func(*frame) args.Call

func (c *compiler) arguments(list syntax.Arguments) argumentList {
	positional, keywords := c.expressions(list.Positional), c.expressions(list.Keywords)
	star, starStar := c.expression(list.Star), c.expression(list.StarStar)
	if list.Names == nil && list.Star == nil && list.StarStar == nil {
		return func(f *frame) args.Call { return args.Call{Positional: positional.values(f)} }
	}
	names := value.ListFrom(list.Names).Items
	return func(f *frame) args.Call {
		call := args.Call{Positional: positional.values(f), Keywords: value.NewDict(len(names))}
		if list.Star != nil {
			call.Positional = slices.Concat(call.Positional, f.Items(star(f)))
		}
		for i, name := range names {
			call.Keywords.Put(name, keywords[i](f))
		}
		if list.StarStar != nil {
			f.Update(call.Keywords, args.Of(starStar(f)))
		}
		return call
	}
}

func (c *compiler) call(expr *syntax.Call, arguments argumentList) expression {
	at := c.site(expr.Line)
	invoke := func(f *frame, function value.Value) value.Value {
		call, statement := arguments(f), f.at
		f.at = at
		result := f.Invoke(function, call)
		f.at = statement
		return result
	}
	method, isMethod := expr.Function.(*syntax.Attribute)
	if !isMethod {
		function := c.expression(expr.Function)
		return func(f *frame) value.Value { return invoke(f, function(f)) }
	}
	object, attribute := c.expression(method.Object), python.NewAttribute(method.Name)
	return func(f *frame) value.Value {
		self := object(f)
		if builtin := attribute.Method(self); builtin != nil {
			return builtin.Apply(&f.Thread, self, arguments(f))
		}
		return invoke(f, attribute.Of(&f.Thread, self))
	}
}

func (c *compiler) filter(expr *syntax.Filter, kind string, function *python.Func) expression {
	operand, arguments := c.expression(expr.Operand), c.arguments(expr.Arguments)
	if function != nil {
		return func(f *frame) value.Value { return function.Apply(&f.Thread, operand(f), arguments(f)) }
	}
	if !c.conditional {
		syntax.Fail(expr.Line, "%s", filter.Unknown(kind, expr.Name).Message)
	}
	return func(*frame) value.Value { panic(filter.Unknown(kind, expr.Name)) }
}
