package python

import (
	"fmt"

	"natron/internal/value"
)

// Range is what range() returns.
type Range struct{ Start, Stop, Step int }

// Len returns the number of items, up to the largest int.
func (r Range) Len() int {
	if (r.Step > 0) != (r.Start < r.Stop) || r.Start == r.Stop {
		return 0
	}
	// Unsigned arithmetic holds the distance between any two ints.
	return int(min((uint(max(r.Start, r.Stop)-min(r.Start, r.Stop))-1)/uint(max(r.Step, -r.Step)), 1<<63-2) + 1)
}

// TypeName implements value.Object.
func (Range) TypeName() string { return "range" }

// Str implements value.Object.
func (r Range) Str() string { return r.Repr() }

// Truth implements value.Object.
func (r Range) Truth() bool { return r.Len() > 0 }

// Repr implements value.Object.
func (r Range) Repr() string {
	if r.Step == 1 {
		return fmt.Sprintf("range(%d, %d)", r.Start, r.Stop)
	}
	return fmt.Sprintf("range(%d, %d, %d)", r.Start, r.Stop, r.Step)
}

func (r Range) at(i int) Value { return r.Start + i*r.Step }

// View is the keys, values or items of a dict. It shows later changes to the dict.
type View struct {
	Kind string

	dict   *value.Dict
	thread *Thread
}

// The kinds of View.
const (
	Keys   = "dict_keys"
	Values = "dict_values"
	Items  = "dict_items"
)

// Len returns the number of items.
func (v *View) Len() int { return v.dict.Len() }

// TypeName implements value.Object.
func (v *View) TypeName() string { return v.Kind }

// Str implements value.Object.
func (v *View) Str() string { return v.Repr() }

// Truth implements value.Object.
func (v *View) Truth() bool { return v.Len() > 0 }

// Repr implements value.Object. A view inside another prints as dots, as they may form a cycle.
func (v *View) Repr() string {
	if v.thread.printingView {
		return "..."
	}
	v.thread.printingView = true
	defer func() { v.thread.printingView = false }()
	return v.Kind + "(" + value.Repr(value.ListOf(members(v)...)) + ")"
}

// reader returns a function that gives the item at each position that the view has now.
func (v *View) reader() func(int) Value {
	keys := v.dict.Keys()
	return func(i int) Value {
		if v.Kind == Keys {
			return keys[i]
		}
		item, _ := v.dict.Lookup(keys[i])
		if v.Kind == Values {
			return item
		}
		return value.Tuple{keys[i], item}
	}
}

// Record is a tuple whose items also have names, as groupby gives.
type Record struct {
	Opaque
	items value.Tuple
	names []string
}

// NewRecord returns a record of the items.
func NewRecord(names []string, items ...Value) *Record {
	return &Record{Opaque: "tuple", items: items, names: names}
}

// Attr implements HasAttrs.
func (r *Record) Attr(name string) (Value, bool) {
	for i, candidate := range r.names {
		if candidate == name {
			return r.items[i], true
		}
	}
	return nil, false
}
