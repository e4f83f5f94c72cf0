package jinja

import (
	"math/rand/v2"
	"strings"
	"sync"

	"natron/internal/args"
	"natron/internal/value"
	"natron/renderer/jinja/python"
)

// builtin returns the global that has a name, or nil.
func builtin(name string, f *frame) value.Value {
	switch name {
	case "salt", "__salt__": // the second is how saltclass and pillar stacks spell it
		return &saltFunctions{Opaque: "salt", thread: &f.Thread}
	case "self":
		return &self{Opaque: "TemplateReference", from: f}
	case "dict", "odict":
		return dictType{Opaque: "type", ordered: name == "odict"}
	}
	if function := globals()[name]; function != nil {
		return function.Bind(f.page.shared)
	}
	return nil
}

var globals = sync.OnceValue(func() python.Table {
	return python.NewTable([]*python.Func{
		python.Def("range(first, second?, step?)", rangeOf),
		python.Def("namespace(*, **)", func(c python.Call) value.Value {
			return &python.Namespace{Opaque: "Namespace", Attrs: newDict(c.Thread, c.Call)}
		}),
		python.Def("cycler(first, *)", func(c python.Call) value.Value {
			return &cycler{Opaque: "Cycler", items: append(value.Tuple{c.Arg("first")}, c.Rest()...)}
		}),
		python.Def("joiner(sep?)", joiner),
		python.Def("lipsum(n?, html?, min?, max?)", lipsum),
		python.Def("raise(msg)", func(c python.Call) value.Value { panic(python.Errorf("%s", value.Str(c.Arg("msg")))) }),
		python.Def("ifelse(*, **)", func(c python.Call) value.Value { return c.Execute("match.ifelse", c.Call) }),
		python.Def("show_full_context()", func(c python.Call) value.Value {
			given, _ := c.Self.(*context)
			return given.all()
		}),
	})
})

func newDict(t *python.Thread, arguments args.Call) *value.Dict {
	d := &value.Dict{}
	t.Update(d, arguments)
	return d
}

// dictType is the global "dict" or "odict".
type dictType struct {
	python.Opaque
	ordered bool
}

// Call implements python.Callable.
func (d dictType) Call(t *python.Thread, arguments args.Call) value.Value {
	made := newDict(t, arguments)
	made.Ordered = d.ordered
	return made
}

// Attr implements python.HasAttrs.
func (dictType) Attr(name string) (value.Value, bool) {
	return python.FromKeys().Bind(nil), name == "fromkeys"
}

func rangeOf(c python.Call) value.Value {
	start, stop, step := 0, python.Index(c.Arg("first")), c.Int("step", 1)
	if c.Arg("second") != nil {
		start, stop = stop, c.Int("second", 0)
	}
	if step == 0 {
		panic(python.Errorf("the step of range() must not be zero"))
	}
	return python.Range{Start: start, Stop: stop, Step: step}
}

type cycler struct {
	python.Opaque
	items    value.Tuple
	position int
}

// Attr implements python.HasAttrs.
func (c *cycler) Attr(name string) (value.Value, bool) {
	switch name {
	case "current":
		return c.items[c.position], true
	case "items":
		return c.items, true
	case "next":
		return python.Def("next()", func(python.Call) value.Value {
			item := c.items[c.position]
			c.position = (c.position + 1) % len(c.items)
			return item
		}).Bind(nil), true
	case "reset":
		return python.Def("reset()", func(python.Call) value.Value {
			c.position = 0
			return nil
		}).Bind(nil), true
	}
	return nil, false
}

func joiner(c python.Call) value.Value {
	separator, next := c.ArgOr("sep", ", "), value.Value("")
	return python.Def("joiner()", func(python.Call) (result value.Value) {
		result, next = next, separator
		return result
	}).Bind(nil)
}

func lipsum(c python.Call) value.Value {
	vocabulary := strings.Fields("lorem ipsum dolor sit amet elit sed do tempor ut labore et magna enim ad minim veniam quis")
	var paragraphs []string
	fewest := max(1, c.Int("min", 20))
	for range c.Int("n", 5) {
		count := fewest + rand.IntN(max(1, c.Int("max", 100)-fewest))
		python.CheckItems(count * (len(paragraphs) + 1))
		words := make([]string, count)
		for i := range words {
			words[i] = vocabulary[rand.IntN(len(vocabulary))]
		}
		paragraphs = append(paragraphs, python.Capitalize(strings.Join(words, " "))+".")
	}
	if c.FlagOr("html", true) {
		return python.Markup("<p>" + strings.Join(paragraphs, "</p>\n<p>") + "</p>")
	}
	return strings.Join(paragraphs, "\n\n")
}
