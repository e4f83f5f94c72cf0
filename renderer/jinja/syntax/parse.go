package syntax

import (
	"slices"
	"strings"
)

// MaxNesting bounds how deep tags, brackets and chains of operators go in one template.
const MaxNesting = 500

// Parse returns a template's statements. Its errors are *Error.
func Parse(source string, options Options) (body []Stmt, err error) {
	defer Recover(&err)
	p := parser{tokens: scan(source, options)}
	body, _ = p.statements(token{})
	return body, nil
}

type parser struct {
	tokens []token
	at     int
	depth  int
}

func (t *token) is(word string) bool {
	return t.text == word && (t.kind == nameToken || t.kind == operatorToken)
}

func (p *parser) peek() *token        { return &p.tokens[p.at] }
func (p *parser) is(word string) bool { return p.peek().is(word) }
func (p *parser) restore(depth int)   { p.depth = depth }

func (p *parser) next() *token {
	t := p.peek()
	p.at = min(p.at+1, len(p.tokens)-1)
	return t
}

func (p *parser) skip(word string) bool {
	found := p.is(word)
	if found {
		p.at++
	}
	return found
}

func (p *parser) skipPair(first, second string) bool {
	found := p.is(first) && p.tokens[p.at+1].is(second)
	if found {
		p.at += 2
	}
	return found
}

func (p *parser) expect(word string) {
	if !p.skip(word) {
		Fail(p.peek().line, "expected '%s', got %s", word, p.peek())
	}
}

func (p *parser) expectEnd(kind tokenKind) {
	if t := p.next(); t.kind != kind {
		Fail(t.line, "expected %s, got %s", token{kind: kind}, t)
	}
}

func (p *parser) atTagEnd() bool { return p.peek().kind == blockEnd || p.peek().kind == variableEnd }

func (p *parser) name() string {
	t := p.next()
	if t.kind != nameToken {
		Fail(t.line, "expected a name, got %s", t)
	}
	return t.text
}

func (p *parser) deepen() {
	if p.depth++; p.depth > MaxNesting {
		Fail(p.peek().line, "the template is nested more than %d levels deep", MaxNesting)
	}
}

// body ends the current tag, and parses statements up to the word of one of the closing tags.
func (p *parser) body(opening token, closers ...string) ([]Stmt, token) {
	defer p.restore(p.depth)
	p.deepen()
	p.skip(":")
	p.expectEnd(blockEnd)
	return p.statements(opening, closers...)
}

// bodyOf is body for a tag that only "end" and its own name closes.
func (p *parser) bodyOf(opening token) []Stmt {
	body, _ := p.body(opening, "end"+opening.text)
	return body
}

func (p *parser) statements(opening token, closers ...string) (body []Stmt, closer token) {
	for depth := p.depth; ; p.restore(depth) {
		switch t := p.next(); t.kind {
		case textToken:
			body = append(body, &Text{At: At(t.line), Text: t.text})
		case variableStart:
			body = append(body, &Print{At: At(t.line), Value: p.tuple(p.expression)})
			p.expectEnd(variableEnd)
		case blockStart:
			tag := *p.peek()
			if slices.Contains(closers, p.name()) {
				return body, tag
			}
			if body = p.tag(tag, body); body == nil {
				failOnUnknownTag(tag, opening, closers)
			}
			p.expectEnd(blockEnd)
		default:
			if closers != nil {
				Fail(opening.line, "'%s' is never closed with '%s'", opening.text, closers[0])
			}
			return body, *t
		}
	}
}

func failOnUnknownTag(tag, opening token, closers []string) {
	if closers == nil {
		Fail(tag.line, "Encountered unknown tag '%s'", tag.text)
	}
	Fail(tag.line, "Encountered unknown tag '%s'; the '%s' on line %d is waiting for '%s'",
		tag.text, opening.text, opening.line, strings.Join(closers, "' or '"))
}

// tag adds a tag's statements to body, or returns nil if there is no such tag.
func (p *parser) tag(tag token, body []Stmt) []Stmt {
	switch at := At(tag.line); tag.text {
	case "if":
		return append(body, p.ifTag(tag))
	case "for":
		return append(body, p.forTag(tag))
	case "set":
		return append(body, p.setTag(tag))
	case "do":
		return append(body, &Do{At: at, Value: p.tuple(p.expression)})
	case "break", "continue":
		return append(body, &Jump{At: at, Break: tag.text == "break"})
	case "with":
		return append(body, p.withTag(tag))
	case "print":
		for ok := true; ok; ok = p.skip(",") {
			body = append(body, &Print{At: at, Value: p.expression()})
		}
		return body
	case "filter":
		capture := &Capture{}
		filtered := p.filters(p.filter(capture))
		capture.Body = p.bodyOf(tag)
		return append(body, &Print{At: at, Value: filtered})
	case "autoescape":
		enabled := p.expression()
		return append(body, &Autoescape{At: at, Enabled: enabled, Body: p.bodyOf(tag)})
	case "macro":
		macro := p.signature(at, p.name())
		macro.Body = p.bodyOf(tag)
		return append(body, macro)
	case "call":
		return append(body, p.callTag(tag))
	case "block":
		return append(body, p.blockTag(tag))
	case "extends":
		return append(body, &Extends{At: at, Template: p.expression()})
	case "include":
		include := &Include{At: at, Template: p.expression()}
		include.IgnoreMissing = p.skipPair("ignore", "missing")
		include.WithContext = p.contextChoice(true)
		return append(body, include)
	case "import":
		module, alias := p.moduleAs()
		return append(body, &Import{At: at, Module: module, Names: []string{""}, Aliases: []string{alias}})
	case "from":
		return append(body, p.fromTag(at))
	}
	return p.saltTag(tag, body)
}

func (p *parser) saltTag(tag token, body []Stmt) []Stmt {
	_, format, _ := strings.Cut(tag.text, "_")
	load := &Filter{Line: tag.line, Name: "load_" + format}
	switch at := At(tag.line); tag.text {
	case "import_yaml", "import_json", "import_text":
		module, alias := p.moduleAs()
		load.Operand = module
		return append(body, &Set{At: at, Target: &Name{Name: alias}, Value: load})
	case "load_yaml", "load_json", "load_text":
		p.expect("as")
		target := p.target()
		inner, _ := p.body(tag, "endload")
		load.Operand = &Capture{Body: inner}
		return append(body, &Set{At: at, Target: target, Value: load})
	case "profile":
		p.expect("as")
		label := &Do{At: at, Value: p.expression()}
		return append(append(body, label), p.bodyOf(tag)...)
	}
	return nil
}

func (p *parser) ifTag(tag token) Stmt {
	statement := &If{At: At(tag.line)}
	closer := tag
	for closer.text == "if" || closer.text == "elif" {
		branch := Branch{At: At(closer.line), Test: p.tuple(p.or)}
		branch.Body, closer = p.body(tag, "endif", "elif", "else")
		statement.Branches = append(statement.Branches, branch)
	}
	if closer.text == "else" {
		statement.Else = p.bodyOf(tag)
	}
	return statement
}

func (p *parser) forTag(tag token) Stmt {
	loop := &For{At: At(tag.line), Target: p.target()}
	p.expect("in")
	loop.Items = p.tuple(p.or)
	if p.skip("if") {
		loop.Test = p.expression()
	}
	loop.Recursive = p.skip("recursive")
	var closer token
	if loop.Body, closer = p.body(tag, "endfor", "else"); closer.text == "else" {
		loop.Else = p.bodyOf(tag)
	}
	return loop
}

// target parses what may be assigned to.
func (p *parser) target() Expr {
	return p.tuple(func() Expr {
		if p.skip("(") {
			p.deepen()
			inner := p.target()
			p.expect(")")
			return inner
		}
		variable := &Name{Name: p.variable()}
		if p.skip(".") {
			return &Attribute{Object: variable, Name: p.name()}
		}
		return variable
	})
}

func (p *parser) variable() string {
	line, name := p.peek().line, p.name()
	if _, ok := named(name).(*Name); !ok {
		Fail(line, "can't assign to '%s'", name)
	}
	return name
}

func (p *parser) filters(operand Expr) Expr {
	for ; p.skip("|"); p.deepen() {
		operand = p.filter(operand)
	}
	return operand
}

func (p *parser) setTag(tag token) Stmt {
	set := &Set{At: At(tag.line), Target: p.target()}
	if p.skip("=") {
		set.Value = p.tuple(p.expression)
		return set
	}
	capture := &Capture{}
	set.Value = p.filters(capture)
	capture.Body = p.bodyOf(tag)
	return set
}

func (p *parser) withTag(tag token) Stmt {
	with := &With{At: At(tag.line)}
	for more := !p.atTagEnd(); more; more = p.skip(",") {
		with.Targets = append(with.Targets, p.target())
		p.expect("=")
		with.Values = append(with.Values, p.expression())
	}
	with.Body = p.bodyOf(tag)
	return with
}

func (p *parser) signature(at At, name string) *Macro {
	macro := &Macro{At: at, Name: name}
	p.expect("(")
	p.separated(")", func() {
		macro.Params = append(macro.Params, p.variable())
		var fallback Expr
		if p.skip("=") {
			fallback = p.expression()
		}
		macro.Defaults = append(macro.Defaults, fallback)
	})
	return macro
}

func (p *parser) callTag(tag token) Stmt {
	at := At(tag.line)
	caller := &Macro{At: at, Name: "caller"}
	if p.is("(") {
		caller = p.signature(at, "caller")
	}
	call, ok := p.expression().(*Call)
	if !ok {
		Fail(tag.line, "expected a call after 'call'")
	}
	caller.Body = p.bodyOf(tag)
	return &CallBlock{At: at, Call: call, Caller: caller}
}

func (p *parser) blockTag(tag token) Stmt {
	block := &Block{At: At(tag.line), Name: p.name()}
	block.Scoped = p.skip("scoped")
	block.Required = p.skip("required")
	block.Body = p.bodyOf(tag)
	p.skip(block.Name)
	return block
}

func (p *parser) contextChoice(fallback bool) bool {
	return p.skipPair("with", "context") || (!p.skipPair("without", "context") && fallback)
}

func (p *parser) moduleAs() (module *Module, alias string) {
	module = &Module{Template: p.expression()}
	p.expect("as")
	alias = p.variable()
	module.WithContext = p.contextChoice(false)
	return module, alias
}

func (p *parser) fromTag(at At) Stmt {
	from := &Import{At: at, Module: &Module{Template: p.expression()}}
	p.expect("import")
	for more := true; more && (p.peek().kind != nameToken || !p.tokens[p.at+1].is("context")); more = p.skip(",") {
		name := p.variable()
		if strings.HasPrefix(name, "_") {
			Fail(int(at), "'%s' starts with an underscore, so it cannot be imported", name)
		}
		alias := name
		if p.skip("as") {
			alias = p.variable()
		}
		from.Names, from.Aliases = append(from.Names, name), append(from.Aliases, alias)
	}
	from.Module.WithContext = p.contextChoice(false)
	return from
}
