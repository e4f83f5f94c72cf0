package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
)

// Equal is Python's ==.
func Equal(a, b Value) bool { return equal(a, b, 0) }

func equal(a, b Value, depth int) bool {
	if depth > MaxDepth {
		return false
	}
	sameItems := func(x, y Value) bool { return equal(x, y, depth+1) }
	switch a := a.(type) {
	case nil, string, Bytes:
		return a == b
	case *List:
		b, ok := b.(*List)
		return ok && (a == b || slices.EqualFunc(a.Items, b.Items, sameItems))
	case Tuple:
		b, ok := b.(Tuple)
		return ok && slices.EqualFunc(a, b, sameItems)
	case *Dict:
		b, ok := b.(*Dict)
		return ok && (a == b || equalDicts(a, b, depth))
	case *Set:
		b, ok := b.(*Set)
		return ok && equalDicts(&a.members, &b.members, depth)
	case Object:
		b, ok := b.(Object)
		return ok && a.TypeName() == b.TypeName() && a.Repr() == b.Repr()
	}
	order, ok := compareNumbers(a, b)
	return ok && order == 0 && !isNaN(a)
}

func isNaN(v Value) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

func equalDicts(a, b *Dict, depth int) bool {
	if a.Len() != b.Len() {
		return false
	}
	for key, mine := range a.All() {
		if theirs, ok := b.Lookup(key); !ok || !equal(mine, theirs, depth+1) {
			return false
		}
	}
	return true
}

// Compare orders two values as Python's < does, and fails where Python would.
func Compare(a, b Value) (int, error) { return compare(a, b, 0) }

func compare(a, b Value, depth int) (int, error) {
	switch a := a.(type) {
	case string:
		if b, ok := b.(string); ok {
			return cmp.Compare(a, b), nil
		}
	case Bytes:
		if b, ok := b.(Bytes); ok {
			return cmp.Compare(a, b), nil
		}
	case *List:
		if b, ok := b.(*List); ok {
			return compareItems(a.Items, b.Items, depth)
		}
	case Tuple:
		if b, ok := b.(Tuple); ok {
			return compareItems(a, b, depth)
		}
	}
	if order, ok := compareNumbers(a, b); ok {
		return order, nil
	}
	return 0, fmt.Errorf("'<' not supported between instances of '%s' and '%s'", TypeName(a), TypeName(b))
}

func compareItems(a, b []Value, depth int) (int, error) {
	if depth > MaxDepth {
		return 0, ErrTooDeep
	}
	for i := range min(len(a), len(b)) {
		if !equal(a[i], b[i], depth+1) {
			return compare(a[i], b[i], depth+1)
		}
	}
	return cmp.Compare(len(a), len(b)), nil
}

func compareNumbers(a, b Value) (int, bool) {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y), true
		}
	}
	x, ok := Float(a)
	y, ok2 := Float(b)
	if !ok || !ok2 {
		return 0, false
	}
	if x != y {
		return cmp.Compare(x, y), true
	}
	return exact(a, x).Cmp(exact(b, y)), true
}

// exact returns a number without the rounding that gave rounded.
func exact(v Value, rounded float64) *big.Float {
	switch v := v.(type) {
	case int:
		return new(big.Float).SetInt64(int64(v))
	case *big.Int:
		return new(big.Float).SetInt(v)
	}
	return big.NewFloat(rounded)
}

// Float returns a number or a bool as a float64.
func Float(v Value) (float64, bool) {
	switch v := v.(type) {
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	case int:
		return float64(v), true
	case float64:
		return v, true
	case *big.Int:
		f, _ := v.Float64()
		return f, true
	}
	return 0, false
}

// SortedKeys returns d's keys in Python's order, or by their Str if they cannot be compared.
func (d *Dict) SortedKeys() []Value {
	keys := d.Keys()
	mixed := false
	slices.SortStableFunc(keys, func(a, b Value) int {
		order, err := Compare(a, b)
		mixed = mixed || err != nil
		return order
	})
	if mixed {
		slices.SortStableFunc(keys, func(a, b Value) int { return cmp.Compare(Str(a), Str(b)) })
	}
	return keys
}
