package filter

import (
	"math/rand/v2"
	"slices"
	"strings"

	"natron/internal/value"
	"natron/renderer/jinja/python"
)

func sequenceFilters() []*python.Func {
	return []*python.Func{
		def("length|count()", func(c call) Value { return python.Len(c.Self) }),
		def("list()", func(c call) Value { return c.NewList(c.Self) }),
		def("first()", func(c call) Value {
			if item, ok := c.Iterate(c.Self)(); ok {
				return item
			}
			return c.Missing("No first item, sequence was empty.")
		}),
		picker("last", func(count int) int { return count - 1 }), picker("random", rand.IntN),
		extreme("min", -1), extreme("max", 1),
		def("reverse()", reverse),
		def("join(d?, attribute?)", func(c call) Value { return Join(c.Thread, attributes(c), c.ArgOr("d", "")) }),
		def("sum(attribute?, start?)", func(c call) Value { return sum(c.ArgOr("start", 0), attributes(c)) }),
		def("sort(reverse?, case_sensitive?, attribute?)", sortItems),
		def("dictsort(case_sensitive?, by?, reverse?)", dictsort),
		def("items()", func(c call) Value {
			if python.IsUndefined(c.Self) {
				return c.GenerateItems(nil)
			}
			return c.GenerateItems(python.Pairs(c.AsDict(c.Self)))
		}),
		def("groupby(attribute, default?, case_sensitive?)", groupby),
		def("batch(linecount, fill_with?)", batch),
		def("slice(slices, fill_with?)", columns),
	}
}

func picker(name string, choose func(count int) int) *python.Func {
	return def(name+"()", func(c call) Value {
		items, ok := value.Items(c.Self)
		if !ok {
			items = c.Items(c.Self)
		}
		if len(items) > 0 {
			return items[choose(len(items))]
		}
		return c.Missing("No " + name + " item, sequence was empty.")
	})
}

// extreme is Salt's min and max, which unlike Jinja's mind the case of text.
func extreme(name string, direction int) *python.Func {
	return def(name+"()", func(c call) Value {
		items := c.Items(c.Self)
		if len(items) == 0 {
			panic(python.Errorf("%s() arg is an empty sequence", name))
		}
		return slices.MaxFunc(items, func(a, b Value) int { return direction * python.Order(a, b) })
	})
}

func reverse(c call) Value {
	if is[string](python.Plain(c.Self)) {
		return python.Slice(c.Self, nil, nil, -1)
	}
	reversed := c.NewList(c.Self)
	if slices.Reverse(reversed.Items); is[*python.Generator](c.Self) || is[*value.Set](c.Self) {
		return reversed
	}
	return c.GenerateItems(reversed.Items)
}

// Join returns the text of the items with a separator between them.
func Join(t *python.Thread, items []Value, separator Value) Value {
	if t.Autoescape && (is[python.Markup](separator) || slices.ContainsFunc(items, is[python.Markup])) {
		escape := func(v Value) string { return string(python.Escape(v)) }
		return python.Markup(python.Join(mapped(items, escape), escape(separator)))
	}
	return python.Join(mapped(items, value.Str), value.Str(separator))
}

func sum(total Value, items []Value) Value {
	for _, item := range items {
		total = python.Add(total, item)
	}
	return total
}

// getter returns a function that follows a path such as "ports.0" in an item.
func getter(c call, path, fallback Value) func(Value) Value {
	var parts []Value
	if text, ok := path.(string); ok {
		parts = mapped(strings.Split(text, "."), python.IndexOrName)
	} else if path != nil {
		parts = []Value{path}
	}
	return func(item Value) Value {
		for _, part := range parts {
			if item = c.Item(item, part); fallback != nil && python.IsUndefined(item) {
				item = fallback
			}
		}
		return item
	}
}

// attributes returns the operand's items, or the part of each that the argument "attribute" names.
func attributes(c call) []Value {
	if c.Arg("attribute") == nil {
		return c.Items(c.Self)
	}
	return mapped(c.Items(c.Self), getter(c, c.Arg("attribute"), nil))
}

// sortKey makes text lower case, unless the argument "case_sensitive" is set.
func sortKey(c call, get func(Value) Value) func(Value) Value {
	if c.Flag("case_sensitive") {
		return get
	}
	return func(item Value) Value {
		key := get(item)
		if text, ok := python.Plain(key).(string); ok {
			return python.Lower(text)
		}
		return key
	}
}

func sortItems(c call) Value {
	paths := []Value{c.Arg("attribute")}
	if text, ok := paths[0].(string); ok {
		paths = value.ListFrom(strings.Split(text, ",")).Items
	}
	keys := mapped(paths, func(path Value) func(Value) Value { return sortKey(c, getter(c, path, nil)) })
	sorted := c.NewList(c.Self)
	c.Sort(sorted.Items, func(item Value) Value {
		return value.Tuple(mapped(keys, func(key func(Value) Value) Value {
			part := key(item)
			if len(sorted.Items) > 1 {
				python.RefuseStrict(part)
			}
			return python.Plain(part)
		}))
	}, c.Flag("reverse"))
	return sorted
}

func dictsort(c call) Value {
	position := slices.Index([]string{"key", "value"}, c.TextOr("by", "key"))
	if position < 0 {
		panic(python.Errorf(`dictsort() can only sort by "key" or "value"`))
	}
	pairs := python.Pairs(c.AsDict(c.Self))
	c.Sort(pairs, sortKey(c, getter(c, position, nil)), c.Flag("reverse"))
	return value.ListOf(pairs...)
}

func groupby(c call) Value {
	get := getter(c, c.Arg("attribute"), c.Arg("default"))
	key, items, groups := sortKey(c, get), c.NewList(c.Self).Items, &value.List{}
	c.Sort(items, key, false)
	var members *value.List
	for i, item := range items {
		if i == 0 || !python.Equal(key(item), key(items[i-1])) {
			members = &value.List{}
			groups.Append(python.NewRecord([]string{"grouper", "list"}, get(item), members))
		}
		members.Append(item)
	}
	return groups
}

func positive(c call, name string) int {
	count := c.Int(name, 0)
	if python.CheckItems(count); count < 1 {
		panic(python.Errorf("the argument '%s' must be above 0", name))
	}
	return count
}

func batch(c call) Value {
	size, fill := positive(c, "linecount"), c.Arg("fill_with")
	var rows []Value
	for row := range slices.Chunk(c.NewList(c.Self).Items, size) {
		for fill != nil && len(row) < size {
			row = append(row, fill)
		}
		rows = append(rows, value.ListOf(row...))
	}
	return c.GenerateItems(rows)
}

func columns(c call) Value {
	items, fill := c.NewList(c.Self).Items, c.Arg("fill_with")
	result := make([]Value, positive(c, "slices"))
	size, longer := len(items)/len(result), len(items)%len(result)
	for i := range result {
		column := value.ListOf(slices.Clip(items[i*size+min(i, longer) : (i+1)*size+min(i+1, longer)])...)
		if fill != nil && i >= longer {
			column.Append(fill)
		}
		result[i] = column
	}
	return c.GenerateItems(result)
}
