// Package filter holds the filters and tests of Jinja and of Salt.
package filter

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"natron/internal/args"
	"natron/internal/value"
	"natron/renderer/jinja/python"
)

type (
	call = python.Call
	// Value is any value of a template.
	Value = value.Value
)

func def(signature string, run func(call) Value) *python.Func { return python.Def(signature, run) }

// The tables are built on first use. Some filters look others up, so these cannot be initializers.
var (
	buildTables    sync.Once
	filters, tests python.Table
)

func table(kind string) python.Table {
	buildTables.Do(func() {
		tests = python.NewTable(allTests())
		filters = python.NewTable(
			generalFilters(), textFilters(), htmlFilters(), numberFilters(), sequenceFilters(), selectionFilters(),
			serializerFilters(), saltTextFilters(), regexFilters(), hashFilters(), collectionFilters(), dictFilters(),
			combinationFilters(), networkFilters(), systemFilters())
	})
	if kind == "test" {
		return tests
	}
	return filters
}

// Named returns a filter, or nil.
func Named(name string) *python.Func { return table("filter")[name] }

// TestNamed returns a test, or nil.
func TestNamed(name string) *python.Func { return table("test")[name] }

// Unknown returns the fault of naming a "filter" or "test" that does not exist.
func Unknown(kind, name string) *python.Fault {
	if likely := args.Nearest(name, slices.Sorted(maps.Keys(table(kind)))); likely != "" {
		return python.Errorf("No %s named '%s'; did you mean '%s'?", kind, name, likely)
	}
	return python.Errorf("No %s named '%s'", kind, name)
}

func mustFind(kind string, name Value) *python.Func {
	found := table(kind)[value.Str(name)]
	if found == nil {
		panic(Unknown(kind, value.Str(name)))
	}
	return found
}

func generalFilters() []*python.Func {
	return []*python.Func{
		def("default|d(default_value?, boolean?)", func(c call) Value {
			if python.IsUndefined(c.Self) || (c.Flag("boolean") && !value.Truth(c.Self)) {
				return c.ArgOr("default_value", "")
			}
			return c.Self
		}),
		def("attr(name)", func(c call) Value { return python.NewAttribute(c.Text("name")).Only(c.Thread, c.Self) }),
		def("method_call(f_name, *, **)", func(c call) Value {
			method := python.NewAttribute(c.Text("f_name")).Only(c.Thread, c.Self)
			if python.IsUndefined(method) {
				return nil
			}
			return c.Invoke(method, args.Call{Positional: c.Rest(), Keywords: c.Keywords})
		}),
		def("skip()", func(call) Value { return "" }),
		def("to_bool()", toBool),
	}
}

func toBool(c call) Value {
	switch v := python.Plain(c.Self).(type) {
	case string:
		return slices.Contains([]string{"yes", "1", "true"}, strings.ToLower(v))
	case int:
		return v > 0
	case bool, *value.List, *value.Dict, *value.Set:
		return value.Truth(v)
	}
	return false
}

func is[T any](v Value) bool {
	_, ok := v.(T)
	return ok
}

func mapped[From, To any](items []From, change func(From) To) []To {
	changed := make([]To, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

// where returns a new slice of the items that pass a test.
func where(items []Value, passes func(Value) bool) []Value {
	return slices.DeleteFunc(slices.Clone(items), func(item Value) bool { return !passes(item) })
}
