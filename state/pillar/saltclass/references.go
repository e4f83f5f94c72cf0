package saltclass

import (
	"slices"
	"strings"

	"natron/internal/value"
	"natron/renderer"
)

// maxExpansion bounds what references add, counted in values and in 64 bytes of text.
const maxExpansion = 2_000_000

// resolver replaces each ${a:b} with the merged value of that key. It builds new data, and leaves
// the merged data as it was written, so that no text is expanded twice.
type resolver struct {
	merged *value.Dict
	locate func(keys []value.Value, text string) renderer.Position
	known  map[string]value.Value
	active []string // the references being resolved
	size   int
}

// place is a text that holds references, with the keys that lead to it or to the list that it is in.
type place struct {
	keys []value.Value
	text string
}

func resolve(merged *value.Dict, locate func([]value.Value, string) renderer.Position) (*value.Dict, error) {
	r := &resolver{merged: merged, locate: locate, known: map[string]value.Value{}}
	resolved, err := r.value(merged, nil, false)
	d, _ := resolved.(*value.Dict)
	return d, err
}

func (r *resolver) fail(at place, format string, a ...any) error {
	return r.locate(at.keys, at.text).Errorf(format, a...)
}

func (r *resolver) value(v value.Value, keys []value.Value, inList bool) (_ value.Value, err error) {
	switch v := v.(type) {
	case string:
		if strings.Contains(v, "${") {
			return r.text(v, place{keys, v})
		}
	case *value.List:
		items := make([]value.Value, len(v.Items))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = r.value(v.Items[i], keys, true)
		}
		return value.ListOf(items...), err
	case *value.Dict:
		d := value.NewDict(v.Len())
		for key, item := range v.All() {
			below := keys
			if !inList {
				below = append(keys, key) // kept only for as long as the item is being resolved
			}
			if item, err = r.value(item, below, inList); err != nil {
				return nil, err
			}
			d.Put(key, item)
		}
		return d, nil
	}
	return v, nil
}

// text expands the references in rest. One that is the whole text keeps its value's type.
func (r *resolver) text(rest string, at place) (value.Value, error) {
	var out strings.Builder
	for whole := true; ; whole = false {
		start := strings.Index(rest, "${")
		end := closingBrace(rest, start)
		if end < 0 {
			return out.String() + rest, nil
		}
		if before, escaped := strings.CutSuffix(rest[:start], `\`); escaped {
			out.WriteString(before + rest[start:end+1])
		} else if found, err := r.reference(rest[start+2:end], at); err != nil || whole && start == 0 && end == len(rest)-1 {
			return value.Clone(found), err
		} else {
			out.WriteString(before + value.Str(found))
		}
		rest = rest[end+1:]
	}
}

// closingBrace returns the end of the reference that opens at start, which may hold others, or -1.
func closingBrace(text string, start int) int {
	for i, depth := start, 0; start >= 0 && i < len(text) && depth < value.MaxDepth; i++ {
		if strings.HasPrefix(text[i:], "${") {
			depth++
		} else if text[i] == '}' {
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func (r *resolver) reference(written string, at place) (value.Value, error) {
	expanded, err := r.text(written, at)
	if err != nil {
		return nil, err
	}
	path := value.Str(expanded)
	found, done := r.known[path]
	if !done {
		if found, err = r.follow(path, at); err != nil {
			return nil, err
		}
		r.known[path] = found
	}
	if r.size += sizeOf(found); r.size > maxExpansion {
		return nil, r.fail(at, "references expand to more than %d values", maxExpansion)
	}
	return found, nil
}

// follow finds a path's value, going through references on the way.
func (r *resolver) follow(path string, at place) (value.Value, error) {
	if i := slices.Index(r.active, path); i >= 0 {
		return nil, r.fail(at, "references form a cycle: ${%s} -> ${%s}", strings.Join(r.active[i:], "} -> ${"), path)
	}
	if len(r.active) > value.MaxDepth {
		return nil, r.fail(at, "references are chained more than %d deep", value.MaxDepth)
	}
	r.active = append(r.active, path)
	defer func() { r.active = r.active[:len(r.active)-1] }()
	var v value.Value = r.merged
	var keys []value.Value
	parts := strings.Split(path, ":")
	for ; len(parts) > 0 && value.TypeName(v) != "str"; parts = parts[1:] {
		var found bool
		if v, found = value.Step(v, parts[0]); !found {
			return nil, r.fail(at, "the reference ${%s} names no value", path)
		}
		keys = append(keys, parts[0])
	}
	v, err := r.value(v, keys, false)
	if err != nil || len(parts) == 0 {
		return v, err
	}
	if v, found := value.Traverse(v, strings.Join(parts, ":"), ":"); found {
		return v, nil
	}
	return nil, r.fail(at, "the reference ${%s} names no value", path)
}

func sizeOf(v value.Value) int {
	text, _ := v.(string)
	size := 1 + len(text)/64
	items, _ := value.Items(v)
	for _, item := range items {
		size += sizeOf(item)
	}
	d, _ := v.(*value.Dict)
	for _, item := range d.All() {
		size += sizeOf(item)
	}
	return size
}
