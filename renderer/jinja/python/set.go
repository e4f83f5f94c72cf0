package python

import (
	"math/bits"
	"slices"

	"natron/internal/value"
)

// SetOf returns a set of items, and refuses any that cannot be hashed.
func SetOf(items []Value) *value.Set {
	set := &value.Set{}
	for _, item := range items {
		set.Add(Key(item))
	}
	if ordered, ok := inHashOrder(set.Items()); ok {
		return value.SetOf(ordered...)
	}
	return set
}

// inHashOrder orders distinct items as CPython's set does, if they are all ints. The order of
// strings changes with each run of Python, so no file can depend on it.
func inHashOrder(items []Value) ([]Value, bool) {
	table := make([]Value, 8)
	for count, item := range items {
		if _, ok := item.(int); !ok {
			return nil, false
		}
		if place(table, item); (count+1)*5 >= (len(table)-1)*3 {
			grown := make([]Value, 1<<bits.Len(uint(4*(count+1))))
			for _, held := range occupied(table) {
				place(grown, held)
			}
			table = grown
		}
	}
	return occupied(table), true
}

func occupied(table []Value) []Value {
	return slices.DeleteFunc(table, func(item Value) bool { return item == nil })
}

// place is CPython's probing: ten slots in a row if they fit, then a jump.
func place(table []Value, item Value) {
	const linearProbes = 9
	mask, perturb := uint(len(table)-1), uint(Index(item))
	for i := perturb & mask; ; i = (i*5 + 1 + perturb) & mask {
		run := table[i : i+1]
		if i+linearProbes <= mask {
			run = table[i : i+linearProbes+1]
		}
		if free := slices.Index(run, nil); free >= 0 {
			run[free] = item
			return
		}
		perturb >>= 5
	}
}

// keep returns the items that are in other, or those that are not.
func keep(items []Value, other *value.Set, inOther bool) *value.Set {
	return SetOf(slices.DeleteFunc(slices.Clone(items), func(item Value) bool { return other.Has(Key(item)) != inOther }))
}

func setMethods() []*Func {
	binary := func(name string, method func(a, b *value.Set) Value) *Func {
		return Def(name+"(other)", on(func(c Call, s *value.Set) Value { return method(s, SetOf(c.Items(c.Arg("other")))) }))
	}
	return []*Func{
		Def("add(item)", changing(func(c Call, s *value.Set) { s.Add(Key(c.Arg("item"))) })),
		Def("discard(item)", changing(func(c Call, s *value.Set) { s.Remove(Key(c.Arg("item"))) })),
		Def("remove(item)", changing(func(c Call, s *value.Set) {
			if !s.Remove(Key(c.Arg("item"))) {
				panic(Errorf("%s is not in the set", value.Repr(c.Arg("item"))))
			}
		})),
		Def("update(items)", changing(func(c Call, s *value.Set) { *s = *SetOf(concat(s.Items(), c.Items(c.Arg("items")))) })),
		Def("clear()", changing(func(_ Call, s *value.Set) { *s = value.Set{} })),
		Def("copy()", func(c Call) Value { return SetOf(c.Items(c.Self)) }),
		binary("union", func(a, b *value.Set) Value { return SetOf(concat(a.Items(), b.Items())) }),
		binary("intersection", func(a, b *value.Set) Value { return keep(a.Items(), b, true) }),
		binary("difference", func(a, b *value.Set) Value { return keep(a.Items(), b, false) }),
		binary("symmetric_difference", func(a, b *value.Set) Value {
			return keep(concat(a.Items(), b.Items()), keep(a.Items(), b, true), false)
		}),
		binary("issubset", func(a, b *value.Set) Value { return keep(a.Items(), b, false).Len() == 0 }),
		binary("issuperset", func(a, b *value.Set) Value { return keep(b.Items(), a, false).Len() == 0 }),
		binary("isdisjoint", func(a, b *value.Set) Value { return keep(a.Items(), b, true).Len() == 0 }),
	}
}
