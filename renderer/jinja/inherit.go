package jinja

import (
	"natron/internal/args"
	"natron/internal/value"
	"natron/renderer/jinja/python"
	"natron/renderer/jinja/syntax"
)

// page is one run of a template and of the templates that it extends.
type page struct {
	blocks map[string][]*block // the versions of each block, the child's first
	parent *Template           // named by the template that is running
	shared *context            // what blocks see: the top level of each template so far
}

// block is a compiled block. The first slot of its frame is "super".
type block struct {
	*function
	required bool
}

// renderPage runs a template and its parents, and returns their top levels.
func (r *run) renderPage(t *Template, given *context) (topLevels *context) {
	p := &page{shared: given}
	p.addBlocks(t)
	for parents := 0; t != nil; parents++ {
		if parents > MaxDepth {
			panic(python.Errorf("the template has more than %d parents, or extends itself", MaxDepth))
		}
		f := &frame{run: r, slots: make([]slot, t.root.slots), context: p.shared, page: p}
		p.shared = &context{template: t, slots: f.slots, next: p.shared}
		topLevels = &context{template: t, slots: f.slots, next: topLevels}
		f.enter(t.root)
		t, p.parent = p.parent, nil
	}
	return topLevels
}

func (p *page) addBlocks(t *Template) {
	for name, b := range t.blocks {
		if p.blocks == nil {
			p.blocks = map[string][]*block{}
		}
		p.blocks[name] = append(p.blocks[name], b)
	}
}

func (c *compiler) extends(stmt *syntax.Extends, at *site) statement {
	if c.scope.outer != nil {
		syntax.Fail(c.line, "'extends' belongs at the top level")
	}
	c.extended = true
	return evaluate(c.expression(stmt.Template), func(f *frame, name value.Value) {
		if f.page.parent != nil {
			panic(python.Errorf("the template is extended twice"))
		}
		f.page.parent = python.Must(f.load(name, at.Template)).Template
		f.page.addBlocks(f.page.parent)
	}, at)
}

func (c *compiler) block(stmt *syntax.Block) statement {
	if c.template.blocks[stmt.Name] != nil {
		syntax.Fail(c.line, "block '%s' defined twice", stmt.Name)
	}
	at, compiled := c.site(c.line), &block{required: stmt.Required}
	c.template.blocks[stmt.Name] = compiled
	compiled.function = c.function(nil, func() statement {
		c.scope.declare("super")
		return c.nestedBody(stmt.Body)
	})
	contextFor := func(f *frame) *context { return f.page.shared }
	if stmt.Scoped {
		contextFor = c.snapshot()
	} else if c.insideBlock() {
		contextFor = func(f *frame) *context { return f.context }
	}
	return func(f *frame) flow {
		f.at = at
		versions := f.page.blocks[stmt.Name]
		if versions[0].required {
			panic(python.Errorf("Required block '%s' not found", stmt.Name))
		}
		(&blockCall{from: f, context: contextFor(f), versions: versions}).render()
		return proceed
	}
}

func (c *compiler) insideBlock() bool {
	outermost := c.scope
	for outermost.outer != nil {
		outermost = outermost.outer
	}
	_, inBlock := outermost.slots["super"]
	return inBlock
}

// blockCall is a block as a value: "super", or an attribute of "self".
type blockCall struct {
	python.Opaque
	from     *frame
	context  *context
	versions []*block
}

func (b *blockCall) render() {
	fn := b.versions[0].function
	f := &frame{run: b.from.run, slots: make([]slot, fn.slots), context: b.context, page: b.from.page}
	f.set(0, b.super())
	f.enter(fn)
}

func (b *blockCall) super() value.Value {
	if len(b.versions) == 1 {
		return b.from.Missing("there is no parent block")
	}
	return &blockCall{Opaque: "block", from: b.from, context: b.context, versions: b.versions[1:]}
}

// Call implements python.Callable.
func (b *blockCall) Call(*python.Thread, args.Call) value.Value { return b.from.capture(b.render) }

// Attr implements python.HasAttrs.
func (b *blockCall) Attr(name string) (value.Value, bool) { return b.super(), name == "super" }

// self is the variable "self", whose attributes are the page's blocks.
type self struct {
	python.Opaque
	from *frame
}

// Attr implements python.HasAttrs.
func (s *self) Attr(name string) (value.Value, bool) {
	versions, ok := s.from.page.blocks[name]
	return &blockCall{Opaque: "block", from: s.from, context: s.from.page.shared, versions: versions}, ok
}
