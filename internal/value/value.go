// Package value is the one data model that templates, YAML, pillar, states, the wire and the
// outputters share. It has Python's meaning, so no order or type is lost between layers.
package value

import (
	"fmt"
	"math/big"
	"strings"
)

// Value is one of nil, bool, int, *big.Int (only outside the range of int), float64, string,
// Bytes, *List, Tuple, *Dict, *Set or an Object. A string may hold bytes that are not UTF-8.
type Value = any

// Bytes is Python's bytes.
type Bytes string

// Tuple is an immutable sequence.
type Tuple []Value

// List is a sequence that is mutable through every alias.
type List struct{ Items []Value }

// Object is a value that another package defines, such as a macro or a date. On the wire and in
// JSON it becomes its Str.
type Object interface {
	TypeName() string
	Str() string
	Repr() string
	Truth() bool
}

// MaxDepth bounds the nesting that is printed, compared, copied or decoded. It also ends the walk
// of a value that contains itself.
const MaxDepth = 500

// ErrTooDeep reports a value that is nested deeper than MaxDepth or contains itself.
var ErrTooDeep = fmt.Errorf("data is nested more than %d levels deep, or contains itself", MaxDepth)

// ListOf returns a list that owns items.
func ListOf(items ...Value) *List { return &List{Items: items} }

// ListFrom returns a list of the items, each of which must be a Value.
func ListFrom[T any](items []T) *List {
	list := &List{Items: make([]Value, len(items))}
	for i, item := range items {
		list.Items[i] = item
	}
	return list
}

// Append adds items at the end.
func (l *List) Append(items ...Value) { l.Items = append(l.Items, items...) }

// Int returns n as an int where it fits, which is the only form that such a number may take.
func Int(n *big.Int) Value {
	if n.IsInt64() {
		return int(n.Int64())
	}
	return n
}

// Items returns the members of a list, tuple or set. The caller must not change the slice.
func Items(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case *List:
		return v.Items, true
	case Tuple:
		return v, true
	case *Set:
		return v.Items(), true
	}
	return nil, false
}

// Listed returns the members of a sequence, a lone value as the only one, or nothing for nil. The
// caller must not change the slice.
func Listed(v Value) []Value {
	if items, ok := Items(v); ok || v == nil {
		return items
	}
	return []Value{v}
}

// CommaList is Strings, except that text is cut at its commas into items without blanks around them.
func CommaList(v Value) (items []string) {
	text, ok := v.(string)
	if !ok {
		return Strings(v)
	}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Strings returns the Str of each member of a sequence, of a lone value, or nothing for nil.
func Strings(v Value) []string {
	if v == nil {
		return nil
	}
	items, ok := Items(v)
	if !ok {
		return []string{Str(v)}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = Str(item)
	}
	return texts
}

// Truth is Python's bool(v).
func Truth(v Value) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case int:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case Bytes:
		return v != ""
	case *List:
		return len(v.Items) > 0
	case Tuple:
		return len(v) > 0
	case *Dict:
		return v.Len() > 0
	case *Set:
		return v.Len() > 0
	case Object:
		return v.Truth()
	}
	return true
}

// TypeName is the name of v's type in Python.
func TypeName(v Value) string {
	switch v := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int, *big.Int:
		return "int"
	case float64:
		return "float"
	case string:
		return "str"
	case Bytes:
		return "bytes"
	case *List:
		return "list"
	case Tuple:
		return "tuple"
	case *Dict:
		return "dict"
	case *Set:
		return "set"
	case Object:
		return v.TypeName()
	}
	return fmt.Sprintf("%T", v)
}
