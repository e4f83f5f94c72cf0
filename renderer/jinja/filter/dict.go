package filter

import (
	"strings"

	"natron/internal/args"
	"natron/internal/value"
	"natron/renderer/jinja/python"
)

func dictFilters() []*python.Func {
	return []*python.Func{
		def("traverse(key, default?, delimiter?)", traverse),
		def("compare_dicts(new)", compareDicts),
		keyChanger("set", func(_ call, _, given Value) Value { return given }),
		keyChanger("update", func(c call, existing, given Value) Value {
			d := orNew[value.Dict](c, existing)
			c.Update(d, args.Of(given))
			return d
		}),
		keyChanger("append", func(c call, existing, given Value) Value {
			list := orNew[value.List](c, existing)
			python.Extend(list, given)
			return list
		}),
		keyChanger("extend", func(c call, existing, given Value) Value {
			list := orNew[value.List](c, existing)
			python.Extend(list, c.Items(given)...)
			return list
		}),
	}
}

func traverse(c call) Value {
	parts := value.Strings(c.Arg("key"))
	if path, ok := c.Arg("key").(string); ok {
		parts = strings.Split(path, c.TextOr("delimiter", ":"))
	}
	python.RefuseUndefined(c.Self)
	found := c.Self
	for _, part := range parts {
		var ok bool
		if found, ok = value.Step(found, part); !ok {
			return c.Arg("default")
		}
	}
	return found
}

func compareDicts(c call) Value {
	old, updated, changes := c.AsDict(c.Self), c.AsDict(c.Arg("new")), &value.Dict{}
	for key, now := range updated.All() {
		if before, ok := old.Lookup(key); !ok {
			changes.Put(key, value.DictOf("old", "", "new", now))
		} else if !value.Equal(before, now) {
			changes.Put(key, value.DictOf("old", before, "new", now))
		}
	}
	for key, before := range old.All() {
		if _, ok := updated.Lookup(key); !ok {
			changes.Put(key, value.DictOf("new", "", "old", before))
		}
	}
	return changes
}

// keyChanger defines a filter that changes a nested key in place, and makes the dicts above it.
func keyChanger(verb string, change func(c call, existing, given Value) Value) *python.Func {
	return def(verb+"_dict_key_value(keys, value, delimiter?, ordered_dict?)", func(c call) Value {
		d, keys := c.AsDict(c.Self), strings.Split(c.Text("keys"), c.TextOr("delimiter", ":"))
		last := len(keys) - 1
		for _, key := range keys[:last] {
			if d.Dict(key) == nil {
				d.Set(key, &value.Dict{Ordered: c.Flag("ordered_dict")})
			}
			d = d.Dict(key)
		}
		d.Set(keys[last], change(c, d.Get(keys[last]), c.Arg("value")))
		return c.Self
	})
}

func orNew[T any](c call, existing Value) *T {
	found, ok := existing.(*T)
	if existing == nil {
		return new(T)
	} else if !ok {
		panic(c.Mismatch("a "+value.TypeName(new(T))+" under the last key", existing))
	}
	return found
}
