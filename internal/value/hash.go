package value

import (
	"fmt"
	"math"
	"math/big"
	"strings"
)

// Hashable reports whether v may be a dict's key or a set's member.
func Hashable(v Value) bool { return hashable(v, 0) }

func hashable(v Value, depth int) bool {
	switch v := v.(type) {
	case *List, *Dict, *Set:
		return false
	case Tuple:
		for _, item := range v {
			if depth > MaxDepth || !hashable(item, depth+1) {
				return false
			}
		}
	}
	return true
}

// compositeKey stands for a key that Go cannot compare by content.
type compositeKey string

// hashKey maps values that are equal in Python (1, 1.0 and True) to one comparable Go value.
func hashKey(v Value) any {
	switch v := v.(type) {
	case nil, int, string, Bytes:
		return v
	case bool:
		if v {
			return 1
		}
		return 0
	case float64:
		if v == math.Trunc(v) && !math.IsInf(v, 0) {
			whole, _ := big.NewFloat(v).Int(nil)
			return hashKey(Int(whole))
		}
		return v
	case Tuple:
		var text strings.Builder
		for _, item := range v {
			key := hashKey(item)
			fmt.Fprintf(&text, "%T %#v,", key, key)
		}
		return compositeKey("(" + text.String() + ")")
	}
	return compositeKey(TypeName(v) + " " + Repr(v))
}

// Set is Python's set, except that it keeps insertion order and so prints the same in every run.
type Set struct{ members Dict }

// SetOf returns a set of the items, which must be Hashable.
func SetOf(items ...Value) *Set {
	s := &Set{}
	for _, item := range items {
		s.Add(item)
	}
	return s
}

// Add puts item in the set.
func (s *Set) Add(item Value) { s.members.Put(item, nil) }

// Has reports whether item is in the set.
func (s *Set) Has(item Value) bool { return s.members.find(item) >= 0 }

// Remove takes item out, and reports whether it was there.
func (s *Set) Remove(item Value) bool {
	_, ok := s.members.Delete(item)
	return ok
}

// Len returns the number of members.
func (s *Set) Len() int { return s.members.Len() }

// Items returns the members in a new slice.
func (s *Set) Items() []Value { return s.members.Keys() }
