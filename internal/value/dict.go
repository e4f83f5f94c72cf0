package value

import (
	"iter"
	"slices"
	"sync"
)

// Dict is a mapping in insertion order. The zero Dict is empty, and a nil *Dict reads as empty.
// Reading from several goroutines is safe; writing is not.
type Dict struct {
	// Ordered marks what Salt holds as an OrderedDict: the mappings of SLS and pillar files. Only
	// the yaml filter and the outputters tell the difference, by not sorting their keys. The wire drops the mark.
	Ordered bool

	entries []entry
	byText  map[string]int // built once the dict outgrows a linear search
	byOther map[any]int
	holes   int
}

type entry struct{ key, value Value }

// hole is the key of a deleted entry.
type hole struct{}

// lazy is an entry's value that is worked out when it is first read.
type lazy struct{ get func() Value }

// linearSearchLimit is above the size of a typical chunk or result, which then needs no map.
const linearSearchLimit = 16

// NewDict returns an empty dict with room for size entries.
func NewDict(size int) *Dict { return &Dict{entries: make([]entry, 0, size)} }

// DictOf returns a dict of alternating keys and values.
func DictOf(pairs ...Value) *Dict {
	d := NewDict(len(pairs) / 2)
	for i := 0; i+1 < len(pairs); i += 2 {
		d.Put(pairs[i], pairs[i+1])
	}
	return d
}

// Len returns the number of entries.
func (d *Dict) Len() int {
	if d == nil {
		return 0
	}
	return len(d.entries) - d.holes
}

func (d *Dict) findText(key string) int {
	if d == nil {
		return -1
	}
	if d.byText != nil {
		if i, ok := d.byText[key]; ok {
			return i
		}
		return -1
	}
	for i := range d.entries {
		if text, ok := d.entries[i].key.(string); ok && text == key {
			return i
		}
	}
	return -1
}

func (d *Dict) find(key Value) int {
	if text, ok := key.(string); ok {
		return d.findText(text)
	}
	if d != nil && d.byOther != nil {
		if i, ok := d.byOther[hashKey(key)]; ok {
			return i
		}
	}
	return -1
}

func (d *Dict) at(i int) (Value, bool) {
	if i < 0 {
		return nil, false
	}
	v := d.entries[i].value
	if pending, ok := v.(*lazy); ok {
		return pending.get(), true
	}
	return v, true
}

// Lookup returns the value of any key, and whether it is there.
func (d *Dict) Lookup(key Value) (Value, bool) { return d.at(d.find(key)) }

// Find is Lookup for a string key.
func (d *Dict) Find(key string) (Value, bool) { return d.at(d.findText(key)) }

// Has reports whether a string key is there.
func (d *Dict) Has(key string) bool { return d.findText(key) >= 0 }

// Get returns the value of a string key, or nil.
func (d *Dict) Get(key string) Value {
	v, _ := d.Find(key)
	return v
}

// Text returns the Str of a key's value, or "" if it is missing or nil.
func (d *Dict) Text(key string) string {
	if v := d.Get(key); v != nil {
		return Str(v)
	}
	return ""
}

// Dict returns a key's value if that is a dict, or nil.
func (d *Dict) Dict(key string) *Dict {
	inner, _ := d.Get(key).(*Dict)
	return inner
}

// Set is Put for a string key.
func (d *Dict) Set(key string, v Value) { d.Put(key, v) }

// SetLazy sets a key whose value get works out, at most once, when the key is first read.
func (d *Dict) SetLazy(key string, get func() Value) { d.Put(key, &lazy{sync.OnceValue(get)}) }

// Put sets a key, which must be Hashable. A key that is already there keeps its place.
func (d *Dict) Put(key, v Value) {
	if i := d.find(key); i >= 0 {
		d.entries[i].value = v
		return
	}
	d.entries = append(d.entries, entry{key, v})
	if d.byText == nil && len(d.entries) > linearSearchLimit {
		d.reindex()
		return
	}
	d.index(len(d.entries) - 1)
}

func (d *Dict) index(i int) {
	switch key := d.entries[i].key.(type) {
	case hole:
	case string:
		if d.byText != nil {
			d.byText[key] = i
		}
	default:
		if d.byOther == nil {
			d.byOther = map[any]int{}
		}
		d.byOther[hashKey(key)] = i
	}
}

func (d *Dict) reindex() {
	d.byText, d.byOther = nil, nil
	if len(d.entries) > linearSearchLimit {
		d.byText = make(map[string]int, cap(d.entries))
	}
	for i := range d.entries {
		d.index(i)
	}
}

// Delete removes a key, and returns its value and whether it was there.
func (d *Dict) Delete(key Value) (Value, bool) {
	i := d.find(key)
	old, ok := d.at(i)
	if !ok {
		return nil, false
	}
	if text, isText := key.(string); isText {
		delete(d.byText, text)
	} else {
		delete(d.byOther, hashKey(key))
	}
	d.entries[i] = entry{key: hole{}}
	d.holes++
	if d.holes > linearSearchLimit && d.holes > len(d.entries)/2 {
		// A new slice, so that a running iteration keeps its places.
		d.entries = slices.DeleteFunc(slices.Clone(d.entries), entry.isHole)
		d.holes = 0
		d.reindex()
	}
	return old, true
}

func (e entry) isHole() bool {
	_, is := e.key.(hole)
	return is
}

// Clear removes every entry.
func (d *Dict) Clear() { *d = Dict{Ordered: d.Ordered} }

// All yields the entries in order. Keys that are added meanwhile are not yielded.
func (d *Dict) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		if d == nil {
			return
		}
		for _, e := range d.entries {
			if e.isHole() {
				continue
			}
			if pending, ok := e.value.(*lazy); ok {
				e.value = pending.get()
			}
			if !yield(e.key, e.value) {
				return
			}
		}
	}
}

// Named is All with each key as its Str.
func (d *Dict) Named() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for key, v := range d.All() {
			if !yield(Str(key), v) {
				return
			}
		}
	}
}

// Keys returns the keys in order, in a new slice.
func (d *Dict) Keys() []Value {
	if d == nil {
		return nil
	}
	keys := make([]Value, 0, d.Len())
	for _, e := range d.entries {
		if !e.isHole() {
			keys = append(keys, e.key)
		}
	}
	return keys
}

// Update puts every entry of other into d.
func (d *Dict) Update(other *Dict) {
	if other == nil {
		return
	}
	for _, e := range other.entries {
		if !e.isHole() {
			d.Put(e.key, e.value)
		}
	}
}

// Copy returns a dict with the same keys and the very same values.
func (d *Dict) Copy() *Dict {
	if d == nil {
		return &Dict{}
	}
	copied := &Dict{Ordered: d.Ordered, entries: slices.Clone(d.entries), holes: d.holes}
	if d.byText != nil || d.byOther != nil {
		copied.reindex()
	}
	return copied
}

// Settled returns a Copy without the keys that SetLazy made.
func (d *Dict) Settled() *Dict {
	settled := NewDict(d.Len())
	for _, e := range d.Copy().entries {
		if _, isLazy := e.value.(*lazy); !isLazy && !e.isHole() {
			settled.Put(e.key, e.value)
		}
	}
	return settled
}

// Without returns a Copy that lacks some keys, without working out their values.
func (d *Dict) Without(keys ...string) *Dict {
	rest := d.Copy()
	for _, key := range keys {
		if rest.Has(key) {
			rest.Set(key, nil)
			rest.Delete(key)
		}
	}
	return rest
}
