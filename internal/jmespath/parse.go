package jmespath

import "natron/internal/value"

// parser compiles tokens by their binding power.
type parser struct{ tokens []token }

// projectionStop is the power below which an operator ends a projection.
const projectionStop = 10

func power(kind string) int {
	switch kind {
	case "|":
		return 1
	case "||":
		return 2
	case "&&":
		return 3
	case "==", "!=", "<", "<=", ">", ">=":
		return 5
	case "[]":
		return 9
	case "*":
		return 20
	case "[?":
		return 21
	case ".":
		return 40
	case "!":
		return 45
	case "[":
		return 55
	}
	return 0
}

func (p *parser) is(kind string) bool { return p.tokens[0].kind == kind }

func (p *parser) next() token {
	first := p.tokens[0]
	if first.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return first
}

func (p *parser) skip(kind string) bool { return p.is(kind) && p.next().kind == kind }

func (p *parser) expect(kind string) token {
	if !p.is(kind) {
		panic(faultf("expected %s, got %s", kind, p.tokens[0].kind))
	}
	return p.next()
}

func (p *parser) expression(above int) query {
	left := p.prefix(p.next())
	for power(p.tokens[0].kind) > above {
		left = p.infix(p.next().kind, left)
	}
	return left
}

func (p *parser) prefix(t token) query {
	switch t.kind {
	case literalToken:
		return constant(t.value)
	case nameToken, quotedToken:
		if t.kind == nameToken && p.skip("(") {
			return call(value.Str(t.value), p.list(")"))
		}
		return field(value.Str(t.value))
	case "@":
		return identity
	case "*":
		return pipe(objectValues, p.projection("*"))
	case "[]", "[?":
		return p.infix(t.kind, identity)
	case "[":
		if p.is(numberToken) || p.is(":") || (p.is("*") && p.tokens[1].kind == "]") {
			return p.bracket()
		}
		return p.selectList()
	case "{":
		return p.selectObject()
	case "(":
		inner := p.expression(0)
		p.expect(")")
		return inner
	case "!":
		return pipe(p.expression(power("!")), func(v value.Value) value.Value { return !truth(v) })
	}
	panic(faultf("unexpected %s", t.kind))
}

func (p *parser) infix(op string, left query) query {
	switch op {
	case ".":
		return pipe(left, p.afterDot(power(".")))
	case "|":
		return pipe(left, p.expression(power(op)))
	case "[":
		return pipe(left, p.bracket())
	case "[]":
		return pipe(pipe(left, onArray(flatten)), p.projection(op))
	case "[?":
		condition := p.expression(0)
		p.expect("]")
		return pipe(left, project(condition, p.projected(op)))
	case "*", "!":
		panic(faultf("unexpected %s", op))
	}
	right := p.expression(power(op))
	return func(v value.Value) value.Value {
		first := left(v)
		if op != "||" && op != "&&" {
			return compare(op, first, right(v))
		} else if truth(first) == (op == "||") {
			return first
		}
		return right(v)
	}
}

func (p *parser) afterDot(above int) query {
	switch {
	case p.skip("["):
		return p.selectList()
	case p.skip("{"):
		return p.selectObject()
	case p.is(nameToken) || p.is(quotedToken) || p.is("*"):
		return p.expression(above)
	}
	panic(faultf("unexpected %s after a dot", p.tokens[0].kind))
}

func (p *parser) projection(op string) query { return project(constant(true), p.projected(op)) }

// projected parses what a projection applies to each item.
func (p *parser) projected(op string) query {
	if power(p.tokens[0].kind) < projectionStop {
		return identity
	} else if p.skip(".") {
		return p.afterDot(power(op))
	}
	return p.expression(power(op))
}

// bracket parses the rest of [*], an index or a slice.
func (p *parser) bracket() query {
	if p.skip("*") {
		p.expect("]")
		return p.projection("*")
	}
	var bounds [3]*int
	colons := 0
	for !p.skip("]") {
		if colons < 2 && p.skip(":") {
			colons++
			continue
		}
		number, _ := p.expect(numberToken).value.(int)
		bounds[colons] = &number
	}
	switch step := bounds[2]; {
	case colons == 0 && bounds[0] != nil:
		return index(*bounds[0])
	case step == nil:
		return pipe(slice(bounds[0], bounds[1], 1), p.projection("*"))
	case *step != 0:
		return pipe(slice(bounds[0], bounds[1], *step), p.projection("*"))
	}
	panic(fault("the step of a slice cannot be 0"))
}

func (p *parser) list(closer string) (items []query) {
	for !p.skip(closer) {
		if len(items) > 0 {
			p.expect(",")
		}
		if closer == ")" && p.skip("&") {
			items = append(items, constant(p.expression(0)))
		} else {
			items = append(items, p.expression(0))
		}
	}
	return items
}

func evaluateAll(queries []query, v value.Value) []value.Value {
	results := make([]value.Value, len(queries))
	for i, q := range queries {
		results[i] = q(v)
	}
	return results
}

func (p *parser) selectList() query {
	items := p.list("]")
	return func(v value.Value) value.Value {
		if v == nil {
			return nil
		}
		return value.ListOf(evaluateAll(items, v)...)
	}
}

func (p *parser) selectObject() query {
	var keys []value.Value
	var values []query
	for more := true; more; more = p.skip(",") {
		if !p.is(quotedToken) && !p.is(nameToken) {
			p.expect(nameToken)
		}
		keys = append(keys, p.next().value)
		p.expect(":")
		values = append(values, p.expression(0))
	}
	p.expect("}")
	return func(v value.Value) value.Value {
		if v == nil {
			return nil
		}
		object := value.NewDict(len(keys))
		for i, result := range evaluateAll(values, v) {
			object.Put(keys[i], result)
		}
		return object
	}
}
