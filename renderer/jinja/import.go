package jinja

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"natron/internal/value"
	"natron/renderer/jinja/python"
	"natron/renderer/jinja/syntax"
)

// loaded is a template with the context that it has if it is given none.
type loaded struct {
	*Template
	context *context
}

// load returns the first of one or more templates that exists.
func (r *run) load(names value.Value, from *Template) (loaded, error) {
	python.RefuseUndefined(names)
	err := fmt.Errorf("the list of templates is empty: %w", fs.ErrNotExist)
	for _, name := range value.Strings(r.Export(names)) {
		var found loaded
		var variables *value.Dict
		if found.Template, variables, err = r.loader.Load(name, from); !errors.Is(err, fs.ErrNotExist) {
			found.context = &context{variables: variables, next: r.globals}
			return found, err
		}
	}
	return loaded{}, err
}

// contextChoice compiles "with context" or "without context".
func (c *compiler) contextChoice(with bool) func(*frame, loaded) *context {
	if !with {
		return func(_ *frame, t loaded) *context { return t.context }
	}
	snapshot := c.snapshot()
	return func(f *frame, _ loaded) *context { return snapshot(f) }
}

func (c *compiler) include(stmt *syntax.Include, at *site) statement {
	contextFor := c.contextChoice(stmt.WithContext)
	return evaluate(c.expression(stmt.Template), func(f *frame, names value.Value) {
		found, err := f.load(names, at.Template)
		if !stmt.IgnoreMissing || !errors.Is(err, fs.ErrNotExist) {
			python.Check(err)
			f.renderPage(found.Template, contextFor(f, found))
		}
	}, at)
}

// module is an imported template: its top-level variables and macros, and as text its output.
type module struct {
	python.Opaque
	name    string
	text    value.Value
	exports *context
}

// Str implements value.Object.
func (m *module) Str() string { return value.Str(m.text) }

// Attr implements python.HasAttrs.
func (m *module) Attr(name string) (value.Value, bool) {
	for c := m.exports; c != nil && !strings.HasPrefix(name, "_"); c = c.next {
		if i, ok := c.template.topLevel[name]; ok && c.slots[i].assigned {
			return c.slots[i].value, !c.slots[i].imported
		}
	}
	return nil, false
}

func (c *compiler) module(expr *syntax.Module) expression {
	name, contextFor, from := c.expression(expr.Template), c.contextChoice(expr.WithContext), c.template
	return func(f *frame) value.Value {
		found := python.Must(f.load(name(f), from))
		if shared := f.modules[found.Template]; shared != nil && !expr.WithContext {
			return shared
		}
		m := &module{Opaque: "TemplateModule", name: found.Name}
		m.text = f.capture(func() { m.exports = f.renderPage(found.Template, contextFor(f, found)) })
		if !expr.WithContext {
			if f.modules == nil {
				f.modules = map[*Template]*module{}
			}
			f.modules[found.Template] = m
		}
		return m
	}
}

func (c *compiler) importNames(stmt *syntax.Import) assignment {
	slots := compileEach(stmt.Aliases, c.scope.declare)
	return func(f *frame, imported value.Value) {
		m, _ := imported.(*module)
		for i, name := range stmt.Names {
			v, ok := m.Attr(name)
			if name == "" {
				v = m
			} else if !ok {
				v = f.Missing(fmt.Sprintf("the template '%s' does not export the requested name '%s'", m.name, name))
			}
			f.slots[slots[i]] = slot{value: v, assigned: true, imported: true}
		}
	}
}
