package python

import (
	"slices"

	"natron/internal/args"
	"natron/internal/value"
)

// on adapts a method whose receiver is known to be a T.
func on[T any](method func(Call, T) Value) func(Call) Value {
	return func(c Call) Value {
		self, _ := c.Self.(T)
		return method(c, self)
	}
}

// changing adapts a method that returns None.
func changing[T any](method func(Call, T)) func(Call) Value {
	return on(func(c Call, self T) Value {
		method(c, self)
		return nil
	})
}

func sequenceMethods() []*Func {
	return []*Func{
		Def("count(value)", func(c Call) Value {
			count := 0
			for _, item := range c.Items(c.Self) {
				if Equal(item, c.Arg("value")) {
					count++
				}
			}
			return count
		}),
		Def("index(value, start?, stop?)", func(c Call) Value {
			items := c.Items(c.Self)
			from, to := bounds(len(items), c.Arg("start"), c.Arg("stop"), 1)
			return from + mustFind(items[from:max(from, to)], c.Arg("value"))
		}),
	}
}

func mustFind(items []Value, item Value) int {
	index := indexOf(items, item)
	if index < 0 {
		panic(Errorf("%s is not in list", value.Repr(item)))
	}
	return index
}

// Extend adds items to a list, within the limit on its size.
func Extend(list *value.List, items ...Value) {
	CheckItems(len(list.Items) + len(items))
	list.Append(items...)
}

func listMethods() []*Func {
	return []*Func{
		Def("append(item)", changing(func(c Call, l *value.List) { Extend(l, c.Arg("item")) })),
		Def("extend(items)", changing(func(c Call, l *value.List) { Extend(l, c.Items(c.Arg("items"))...) })),
		Def("clear()", changing(func(_ Call, l *value.List) { l.Items = nil })),
		Def("reverse()", changing(func(_ Call, l *value.List) { slices.Reverse(l.Items) })),
		Def("copy()", func(c Call) Value { return c.NewList(c.Self) }),
		Def("insert(index, item)", changing(func(c Call, l *value.List) {
			CheckItems(len(l.Items) + 1)
			index, _ := bounds(len(l.Items), c.Arg("index"), nil, 1)
			l.Items = slices.Insert(l.Items, index, c.Arg("item"))
		})),
		Def("remove(item)", changing(func(c Call, l *value.List) {
			index := mustFind(l.Items, c.Arg("item"))
			l.Items = slices.Delete(l.Items, index, index+1)
		})),
		Def("pop(index?)", on(popItem)),
		Def("sort(key?, reverse?)", changing(func(c Call, l *value.List) {
			key := Plain
			if function := c.Arg("key"); function != nil {
				key = func(item Value) Value { return c.Invoke(function, args.Of(item)) }
			}
			c.Sort(l.Items, key, c.Flag("reverse"))
		})),
	}
}

func popItem(c Call, l *value.List) Value {
	index := c.Int("index", -1)
	item, ok := itemAt(l, index)
	if !ok {
		panic(Errorf("pop index out of range"))
	}
	index = (index + len(l.Items)) % len(l.Items)
	l.Items = slices.Delete(l.Items, index, index+1)
	return item
}

// Pairs returns a dict's keys and values as tuples.
func Pairs(d *value.Dict) []Value {
	pairs, storage := make([]Value, 0, d.Len()), make([]Value, 0, 2*d.Len())
	for key, item := range d.All() {
		storage = append(storage, key, item)
		pairs = append(pairs, value.Tuple(slices.Clip(storage[len(storage)-2:])))
	}
	return pairs
}

// Update is dict.update: it takes dicts or lists of pairs, then keywords.
func (t *Thread) Update(d *value.Dict, arguments args.Call) {
	for _, source := range arguments.Positional {
		if other, ok := source.(*value.Dict); ok {
			d.Update(other)
			continue
		}
		for _, item := range t.Items(source) {
			pair := t.Unpack(item, 2)
			d.Put(Key(pair[0]), pair[1])
		}
	}
	d.Update(arguments.Keywords)
	CheckItems(d.Len())
}

// FromKeys is dict.fromkeys.
func FromKeys() *Func {
	return Def("fromkeys(keys, value?)", func(c Call) Value {
		d := &value.Dict{}
		for _, key := range c.Items(c.Arg("keys")) {
			d.Put(Key(key), c.Arg("value"))
		}
		return d
	})
}

func dictMethods() []*Func {
	view := func(signature, kind string) *Func {
		return Def(signature, on(func(c Call, d *value.Dict) Value { return &View{Kind: kind, dict: d, thread: c.Thread} }))
	}
	return []*Func{
		FromKeys(),
		Def("get(key, default?)", on(func(c Call, d *value.Dict) Value {
			if found, ok := d.Lookup(Key(c.Arg("key"))); ok {
				return found
			}
			return c.Arg("default")
		})),
		view("keys()", Keys), view("values()", Values), view("items()", Items),
		Def("update(*, **)", changing(func(c Call, d *value.Dict) { c.Update(d, c.Call) })),
		Def("copy()", on(func(_ Call, d *value.Dict) Value { return d.Copy() })),
		Def("clear()", changing(func(_ Call, d *value.Dict) { d.Clear() })),
		Def("setdefault(key, default?)", on(func(c Call, d *value.Dict) Value {
			found, ok := d.Lookup(Key(c.Arg("key")))
			if !ok {
				found = c.Arg("default")
				d.Put(Key(c.Arg("key")), found)
			}
			return found
		})),
		Def("pop(key, default?)", on(popKey)),
		Def("popitem(last?)", on(popPair)),
	}
}

func popKey(c Call, d *value.Dict) Value {
	if found, ok := d.Delete(Key(c.Arg("key"))); ok {
		return found
	}
	fallback, ok := c.Lookup("default")
	if !ok {
		panic(Errorf("pop(): there is no key %s", value.Repr(c.Arg("key"))))
	}
	return fallback
}

func popPair(c Call, d *value.Dict) Value {
	keys := d.Keys()
	if len(keys) == 0 {
		panic(Errorf("popitem(): dictionary is empty"))
	}
	key := keys[0]
	if c.FlagOr("last", true) {
		key = keys[len(keys)-1]
	}
	item, _ := d.Delete(key)
	return value.Tuple{key, item}
}
