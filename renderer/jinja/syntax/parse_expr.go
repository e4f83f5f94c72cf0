package syntax

import "slices"

func (p *parser) expression() Expr {
	defer p.restore(p.depth)
	p.deepen()
	result := p.or()
	for p.skip("if") {
		p.deepen()
		conditional := &Conditional{Then: result, Test: p.or()}
		if p.skip("else") {
			conditional.Else = p.expression()
		}
		result = conditional
	}
	return result
}

// leftToRight parses operands with any of the operators between them.
func (p *parser) leftToRight(operand func() Expr, operators ...string) Expr {
	defer p.restore(p.depth)
	left := operand()
	for slices.ContainsFunc(operators, p.is) {
		p.deepen()
		op := p.next().text
		left = &Binary{Op: op, Left: left, Right: operand()}
	}
	return left
}

func (p *parser) or() Expr      { return p.leftToRight(p.and, "or") }
func (p *parser) and() Expr     { return p.leftToRight(p.not, "and") }
func (p *parser) sum() Expr     { return p.leftToRight(p.concat, "+", "-") }
func (p *parser) product() Expr { return p.leftToRight(p.power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.leftToRight(p.filtered, "**") }

func (p *parser) not() Expr {
	if !p.skip("not") {
		return p.comparison()
	}
	p.deepen()
	return &Unary{Op: "not", Operand: p.not()}
}

func (p *parser) comparison() Expr {
	first := p.sum()
	op := p.comparisonOperator()
	if op == "" {
		return first
	}
	chain := &Compare{Operands: []Expr{first}}
	for ; op != ""; op = p.comparisonOperator() {
		chain.Ops, chain.Operands = append(chain.Ops, op), append(chain.Operands, p.sum())
	}
	return chain
}

func (p *parser) comparisonOperator() string {
	if p.skipPair("not", "in") {
		return "not in"
	}
	if slices.ContainsFunc([]string{"==", "!=", "<", "<=", ">", ">=", "in"}, p.is) {
		return p.next().text
	}
	return ""
}

func (p *parser) concat() Expr {
	first := p.product()
	if !p.is("~") {
		return first
	}
	parts := []Expr{first}
	for p.skip("~") {
		parts = append(parts, p.product())
	}
	return &Concat{Parts: parts}
}

func (p *parser) filtered() Expr {
	defer p.restore(p.depth)
	for result := p.unary(); ; p.deepen() {
		switch {
		case p.skip("|"):
			result = p.filter(result)
		case p.skip("is"):
			result = p.test(result)
		case p.is("("):
			result = p.call(result)
		default:
			return result
		}
	}
}

func (p *parser) unary() Expr {
	if p.is("-") || p.is("+") {
		p.deepen()
		op := p.next().text
		return &Unary{Op: op, Operand: p.unary()}
	}
	return p.postfix(p.primary())
}

func (p *parser) primary() Expr {
	switch t := p.next(); {
	case t.kind == nameToken:
		return named(t.text)
	case t.kind == numberToken:
		return &Const{Value: t.number}
	case t.kind == stringToken:
		text := t.text
		for p.peek().kind == stringToken {
			p.deepen()
			text += p.next().text
		}
		return &Const{Value: text}
	case t.is("("):
		if p.skip(")") {
			return &Tuple{}
		}
		inner := p.tuple(p.expression)
		p.expect(")")
		return inner
	case t.is("["):
		list := &List{}
		p.separated("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case t.is("{"):
		return p.dict()
	default:
		Fail(t.line, "expected an expression, got %s", t)
		return nil
	}
}

func named(name string) Expr {
	switch name {
	case "true", "True":
		return &Const{Value: true}
	case "false", "False":
		return &Const{Value: false}
	case "none", "None":
		return &Const{}
	}
	return &Name{Name: name}
}

func (p *parser) dict() Expr {
	dict := &Dict{}
	p.separated("}", func() {
		dict.Keys = append(dict.Keys, p.expression())
		p.expect(":")
		dict.Values = append(dict.Values, p.expression())
	})
	return dict
}

// separated parses items with commas between them, and the closing bracket.
func (p *parser) separated(closer string, item func()) {
	for !p.skip(closer) {
		item()
		if !p.is(closer) {
			p.expect(",")
		}
	}
}

// tuple parses one item, or several with commas and no brackets.
func (p *parser) tuple(item func() Expr) Expr {
	first := item()
	if !p.is(",") {
		return first
	}
	items := []Expr{first}
	for p.skip(",") && !p.atTagEnd() && !p.is(")") && !p.is("in") && !p.is("=") {
		items = append(items, item())
	}
	return &Tuple{Items: items}
}

func (p *parser) postfix(result Expr) Expr {
	for ; ; p.deepen() {
		switch {
		case p.skip("."):
			if p.peek().kind == numberToken {
				result = &Item{Object: result, Key: &Const{Value: p.next().number}}
			} else {
				result = &Attribute{Object: result, Name: p.name()}
			}
		case p.skip("["):
			result = p.subscript(result)
			p.expect("]")
		case p.is("("):
			result = p.call(result)
		default:
			return result
		}
	}
}

func (p *parser) subscript(object Expr) Expr {
	slice := &Slice{Object: object}
	if !p.is(":") {
		if slice.Start = p.tuple(p.expression); !p.is(":") {
			return &Item{Object: object, Key: slice.Start}
		}
	}
	for _, bound := range []*Expr{&slice.Stop, &slice.Step} {
		if p.skip(":") && !p.is(":") && !p.is("]") {
			*bound = p.expression()
		}
	}
	return slice
}

func (p *parser) call(function Expr) Expr {
	line := p.peek().line
	return &Call{Line: line, Function: function, Arguments: p.arguments()}
}

// arguments parses a list in brackets, if one comes next.
func (p *parser) arguments() (list Arguments) {
	if !p.skip("(") {
		return list
	}
	p.separated(")", func() {
		switch t := p.peek(); {
		case list.StarStar == nil && p.skip("**"):
			list.StarStar = p.expression()
		case list.Star == nil && p.skip("*"):
			list.Star = p.expression()
		case t.kind == nameToken && p.skipPair(t.text, "="):
			list.Names, list.Keywords = append(list.Names, t.text), append(list.Keywords, p.expression())
		case list.Names != nil || list.Star != nil || list.StarStar != nil:
			Fail(t.line, "a positional argument may not follow a keyword argument")
		default:
			list.Positional = append(list.Positional, p.expression())
		}
	})
	return list
}

func (p *parser) filter(operand Expr) *Filter {
	filter := &Filter{Line: p.peek().line, Operand: operand}
	for filter.Name = p.name(); p.skip("."); p.deepen() {
		filter.Name += "." + p.name()
	}
	filter.Arguments = p.arguments()
	return filter
}

func (p *parser) test(operand Expr) Expr {
	negated := p.skip("not")
	test := (*Test)(p.filter(operand))
	if bare := !p.tokens[p.at-1].is(")"); bare && p.startsTestArgument() {
		test.Positional = []Expr{p.postfix(p.primary())}
	}
	if negated {
		return &Unary{Op: "not", Operand: test}
	}
	return test
}

func (p *parser) startsTestArgument() bool {
	if kind := p.peek().kind; kind != nameToken {
		return kind == stringToken || kind == numberToken || p.is("[") || p.is("{")
	}
	return !slices.ContainsFunc([]string{"if", "else", "or", "and", "is"}, p.is)
}
