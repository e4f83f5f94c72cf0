package python

import (
	"slices"
	"unicode/utf8"

	"natron/internal/value"
)

// Iterator returns the next item, or false at the end.
type Iterator func() (Value, bool)

// All lets a range statement read the remaining items.
func (next Iterator) All(yield func(Value) bool) {
	for item, ok := next(); ok && yield(item); item, ok = next() {
	}
}

// Generator is the result of a filter such as map. As in Python it is worked out on demand, can be
// read once, and is true even if it is empty.
type Generator struct {
	Opaque
	next  Iterator
	depth int
}

// Generate returns a generator that reads from source through next.
func Generate(source Value, next Iterator) *Generator {
	g := &Generator{Opaque: "generator", next: next}
	if inner, ok := source.(*Generator); ok {
		if g.depth = inner.depth + 1; g.depth > value.MaxDepth {
			Check(value.ErrTooDeep)
		}
	}
	return g
}

// GenerateItems returns a generator of items.
func (t *Thread) GenerateItems(items []Value) *Generator { return Generate(nil, t.over(&items)) }

// over reads a slice that may grow meanwhile.
func (t *Thread) over(items *[]Value) Iterator {
	i := 0
	return func() (Value, bool) {
		if i >= len(*items) {
			return nil, false
		}
		t.Step(1)
		i++
		return (*items)[i-1], true
	}
}

func (t *Thread) counted(count int, at func(int) Value) Iterator {
	i := 0
	return func() (Value, bool) {
		if i == count {
			return nil, false
		}
		t.Step(1)
		i++
		return at(i - 1), true
	}
}

func collect(count int, at func(int) Value) []Value {
	CheckItems(count)
	items := make([]Value, count)
	for i := range items {
		items[i] = at(i)
	}
	return items
}

// Iterate is Python's iter(v).
func (t *Thread) Iterate(v Value) Iterator {
	switch v := v.(type) {
	case *value.List:
		return t.over(&v.Items)
	case *Generator:
		return v.next
	case Range:
		return t.counted(v.Len(), v.at)
	case *View:
		return t.counted(v.Len(), v.reader())
	}
	items := members(v)
	return t.over(&items)
}

// Items returns all that iterating over v gives. The caller must not change the slice.
func (t *Thread) Items(v Value) []Value {
	if g, ok := v.(*Generator); ok {
		items := &value.List{}
		for item := range g.next.All {
			Extend(items, item)
		}
		return items.Items
	}
	items := members(v)
	t.Step(len(items) / 16)
	return items
}

// NewList is Python's list(v).
func (t *Thread) NewList(v Value) *value.List { return value.ListOf(slices.Clone(t.Items(v))...) }

func members(v Value) []Value {
	switch v := Plain(v).(type) {
	case *value.Dict:
		return v.Keys()
	case *View:
		return collect(v.Len(), v.reader())
	case Range:
		return collect(v.Len(), v.at)
	case *Record:
		return v.items
	case string:
		return characters(v)
	case value.Bytes:
		return collect(len(v), func(i int) Value { return int(v[i]) })
	case *Undefined:
		RefuseStrict(v)
		return nil
	}
	items, ok := value.Items(v)
	if !ok {
		panic(Errorf("'%s' object is not iterable", value.TypeName(v)))
	}
	return items
}

func characters(text string) []Value {
	CheckItems(len(text))
	items := make([]Value, 0, len(text))
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		items, text = append(items, text[:size]), text[size:]
	}
	return items
}

// IsIterable reports whether a loop can read v.
func IsIterable(v Value) bool {
	RefuseStrict(v)
	switch v.(type) {
	case string, Markup, value.Bytes, *value.List, value.Tuple, *value.Dict, *value.Set, Range, *View, *Record, *Generator, *Undefined:
		return true
	}
	return false
}

// Len is Python's len(v).
func Len(v Value) int {
	switch v := Plain(v).(type) {
	case string:
		return utf8.RuneCountInString(v)
	case value.Bytes:
		return len(v)
	case interface{ Len() int }:
		return v.Len()
	case *value.List, value.Tuple, *Record, *Undefined:
		return len(members(v))
	}
	panic(Errorf("object of type '%s' has no len()", value.TypeName(v)))
}

// Unpack returns the count items of v, as for an assignment to several names.
func (t *Thread) Unpack(v Value, count int) []Value {
	items := t.Items(v)
	if len(items) < count {
		panic(Errorf("not enough values to unpack (expected %d, got %d)", count, len(items)))
	} else if len(items) > count {
		panic(Errorf("too many values to unpack (expected %d)", count))
	}
	return items
}

// Sort orders items in place by their keys, and keeps equal ones in order.
func (t *Thread) Sort(items []Value, key func(Value) Value, reverse bool) {
	type keyed struct {
		key, item Value
		place     int
	}
	t.Step(len(items))
	pairs := make([]keyed, len(items))
	for i, item := range items {
		pairs[i] = keyed{key(item), item, i}
	}
	slices.SortFunc(pairs, func(a, b keyed) int {
		order := Order(a.key, b.key)
		if order == 0 {
			return a.place - b.place
		} else if reverse {
			return -order
		}
		return order
	})
	for i := range pairs {
		items[i] = pairs[i].item
	}
}

// Filtered returns the items of source that pass a test.
func Filtered(source Iterator, passes func(Value) bool) Iterator {
	return func() (Value, bool) {
		for {
			if item, ok := source(); !ok || passes(item) {
				return item, ok
			}
		}
	}
}
