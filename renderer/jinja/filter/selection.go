package filter

import (
	"natron/internal/args"
	"natron/internal/value"
	"natron/renderer/jinja/python"
)

func selectionFilters() []*python.Func {
	return []*python.Func{
		def("map(*, **)", mapItems),
		selector("select(*, **)", true), selector("reject(*, **)", false),
		selector("selectattr(attribute, *, **)", true), selector("rejectattr(attribute, *, **)", false),
	}
}

// source reads the operand. As in Jinja, any false value has no items.
func source(c call) python.Iterator {
	if !value.Truth(c.Self) {
		return c.Iterate(value.Tuple{})
	}
	return c.Iterate(c.Self)
}

// delegate applies the filter or test that the first spare argument names, with the others.
func delegate(c call, kind string) func(Value) Value {
	function, arguments := mustFind(kind, c.Rest()[0]), args.Call{Positional: c.Rest()[1:], Keywords: c.Keywords}
	return func(item Value) Value { return function.Apply(c.Thread, item, arguments) }
}

func mapItems(c call) Value {
	var change func(Value) Value
	switch {
	case len(c.Positional) > 0:
		change = delegate(c, "filter")
	case c.Keywords.Has("attribute"):
		change = getter(c, c.Arg("attribute"), c.Arg("default"))
	default:
		panic(python.Errorf("map() needs a filter or an attribute"))
	}
	next := source(c)
	return python.Generate(c.Self, func() (Value, bool) {
		item, ok := next()
		if !ok {
			return nil, false
		}
		return change(item), true
	})
}

func selector(signature string, wanted bool) *python.Func {
	return def(signature, func(c call) Value {
		get, test := getter(c, c.Arg("attribute"), nil), python.Plain
		if len(c.Rest()) > 0 {
			test = delegate(c, "test")
		}
		return python.Generate(c.Self, python.Filtered(source(c), func(item Value) bool { return value.Truth(test(get(item))) == wanted }))
	})
}
