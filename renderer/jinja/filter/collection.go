package filter

import (
	"slices"

	"natron/internal/value"
	"natron/renderer/jinja/python"
)

func collectionFilters() []*python.Func {
	return []*python.Func{
		predicate("is_list", is[*value.List]),
		predicate("is_iter", isCollection),
		def("sequence()", func(c call) Value {
			if _, ok := value.Items(c.Self); ok || is[*value.Dict](c.Self) {
				return c.Self
			}
			return value.ListOf(c.Self)
		}),
		def("unique()", func(c call) Value { return distinct(c.Items(c.Self), !isMutable(c.Self)) }),
		setOperation("union", func(a, b []Value) []Value { return slices.Concat(a, b) }),
		setOperation("intersect", func(a, b []Value) []Value { return where(a, bagOf(b).has) }),
		setOperation("difference", without),
		setOperation("symmetric_difference", func(a, b []Value) []Value { return append(without(a, b), without(b, a)...) }),
		def("flatten(levels?, preserve_nulls?)", func(c call) Value {
			flat := &value.List{}
			flatten(c, flat, c.Self, 0)
			return flat
		}),
		def("sorted_ignorecase()", func(c call) Value {
			sorted := c.NewList(c.Self)
			c.Sort(sorted.Items, func(item Value) Value { return python.Lower(c.AsText(item)) }, false)
			return sorted
		}),
		def("exactly_n_true(amount?)", exactlyTrue), def("exactly_one_true()", exactlyTrue),
		def("substring_in_list(list_to_search)", func(c call) Value {
			return slices.ContainsFunc(c.Items(c.Arg("list_to_search")), func(item Value) bool { return c.Contains(item, c.Self) })
		}),
		def("compare_lists(new)", compareLists),
	}
}

func isCollection(v Value) bool { return !is[string](python.Plain(v)) && python.IsIterable(v) }

// isMutable reports whether Salt's set filters give a list for v, rather than a set.
func isMutable(v Value) bool {
	view, isView := v.(*python.View)
	return is[*value.List](v) || is[*value.Dict](v) || is[*value.Set](v) || (isView && view.Kind != python.Values)
}

// bag is a set that also holds values that cannot be hashed.
type bag struct {
	hashed value.Set
	others []Value
}

func bagOf(items []Value) *bag {
	b := &bag{}
	for _, item := range items {
		b.add(item)
	}
	return b
}

func (b *bag) has(item Value) bool {
	if value.Hashable(item) {
		return b.hashed.Has(python.Key(item))
	}
	return slices.ContainsFunc(b.others, func(other Value) bool { return value.Equal(item, other) })
}

func (b *bag) add(item Value) {
	if value.Hashable(item) {
		b.hashed.Add(python.Key(item))
	} else {
		b.others = append(b.others, item)
	}
}

func without(items, unwanted []Value) []Value {
	return slices.DeleteFunc(slices.Clone(items), bagOf(unwanted).has)
}

func distinct(items []Value, asSet bool) Value {
	if asSet {
		return python.SetOf(items)
	}
	seen, kept := &bag{}, &value.List{}
	for _, item := range items {
		if !seen.has(item) {
			seen.add(item)
			python.Extend(kept, item)
		}
	}
	return kept
}

func setOperation(name string, combine func(a, b []Value) []Value) *python.Func {
	return def(name+"(lst2)", func(c call) Value {
		other := c.Arg("lst2")
		return distinct(combine(c.Items(c.Self), c.Items(other)), !isMutable(c.Self) && !isMutable(other))
	})
}

func flatten(c call, into *value.List, nested Value, depth int) {
	if depth > value.MaxDepth {
		python.Check(value.ErrTooDeep)
	}
	for item := range c.Iterate(nested).All {
		switch {
		case (item == nil || item == "None" || item == "null") && !c.Flag("preserve_nulls"):
		case isCollection(item) && depth < c.Int("levels", depth+1):
			flatten(c, into, item, depth+1)
		default:
			python.Extend(into, item)
		}
	}
}

func exactlyTrue(c call) Value { return len(where(c.Items(c.Self), value.Truth)) == c.Int("amount", 1) }

func compareLists(c call) Value {
	old, updated, changes := c.Items(c.Self), c.Items(c.Arg("new")), &value.Dict{}
	if added := without(updated, old); len(added) > 0 {
		changes.Set("new", value.ListOf(added...))
	}
	if removed := without(old, updated); len(removed) > 0 {
		changes.Set("old", value.ListOf(removed...))
	}
	return changes
}
