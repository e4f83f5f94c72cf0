package python

import (
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/value"
)

// Func is a filter, test, method or global function.
type Func struct {
	Name string

	run                     func(Call) Value
	params                  []string
	required                int
	takesRest, takesKeyword bool
}

// Def defines a function by a signature such as "split(sep?, maxsplit?)". A question mark makes a
// parameter optional; "*" and "**" take any further positional and keyword arguments. Several
// names are separated by "|".
func Def(signature string, run func(Call) Value) *Func {
	name, params, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
	f := &Func{Name: name, run: run}
	for param := range strings.SplitSeq(params, ", ") {
		switch param {
		case "":
		case "*":
			f.takesRest = true
		case "**":
			f.takesKeyword = true
		default:
			param, optional := strings.CutSuffix(param, "?")
			if f.params = append(f.params, param); !optional {
				f.required++
			}
		}
	}
	return f
}

// Table holds functions by name.
type Table map[string]*Func

// NewTable returns a table of the functions under each of their names.
func NewTable(groups ...[]*Func) Table {
	all := slices.Concat(groups...)
	table := make(Table, len(all))
	for _, f := range all {
		for name := range strings.SplitSeq(f.Name, "|") {
			table[name] = f
		}
		f.Name, _, _ = strings.Cut(f.Name, "|")
	}
	return table
}

// Apply runs the function on self: a filter's or test's operand, or a method's receiver.
func (f *Func) Apply(t *Thread, self Value, arguments args.Call) Value {
	if given := len(arguments.Positional); given < f.required || given > len(f.params) || arguments.Keywords != nil {
		f.check(arguments)
	}
	return f.run(Call{Thread: t, Self: self, Call: arguments, f: f})
}

func (f *Func) check(arguments args.Call) {
	given := len(arguments.Positional)
	if given > len(f.params) && !f.takesRest {
		panic(Errorf("%s() takes at most %d arguments, but %d were given", f.Name, len(f.params), given))
	}
	for name := range arguments.Keywords.Named() {
		if i := slices.Index(f.params, name); i < 0 && !f.takesKeyword {
			panic(Errorf("%s(): %v", f.Name, args.UnknownError(name, f.params)))
		} else if i >= 0 && i < given {
			panic(Errorf("%s() got multiple values for argument '%s'", f.Name, name))
		}
	}
	for _, name := range f.params[min(given, f.required):f.required] {
		if !arguments.Keywords.Has(name) {
			panic(Errorf("%s() is missing the argument '%s'", f.Name, name))
		}
	}
}

// Bind returns the function as a value that can be called.
func (f *Func) Bind(self Value) Value { return &bound{Opaque: "function", f: f, self: self} }

type bound struct {
	Opaque
	f    *Func
	self Value
}

func (b *bound) Call(t *Thread, arguments args.Call) Value { return b.f.Apply(t, b.self, arguments) }

// Invoke calls a value.
func (t *Thread) Invoke(function Value, arguments args.Call) Value {
	callable, ok := function.(Callable)
	if !ok {
		RefuseUndefined(function)
		panic(Errorf("'%s' object is not callable", value.TypeName(function)))
	}
	return callable.Call(t, arguments)
}

// Call is one call of a Func. Its methods read the arguments by name.
type Call struct {
	*Thread
	args.Call
	Self Value
	f    *Func
}

// Lookup returns an argument, and whether it was given.
func (c Call) Lookup(name string) (Value, bool) {
	if i := slices.Index(c.f.params, name); i >= 0 && i < len(c.Positional) {
		return c.Positional[i], true
	}
	return c.Keywords.Find(name)
}

// Arg returns an argument, or nil.
func (c Call) Arg(name string) Value {
	v, _ := c.Lookup(name)
	return v
}

// ArgOr returns an argument, or fallback if it was not given.
func (c Call) ArgOr(name string, fallback Value) Value {
	if v, ok := c.Lookup(name); ok {
		return v
	}
	return fallback
}

// Flag returns whether an argument is true.
func (c Call) Flag(name string) bool { return value.Truth(c.Arg(name)) }

// FlagOr is Flag for an argument with a default.
func (c Call) FlagOr(name string, fallback bool) bool { return value.Truth(c.ArgOr(name, fallback)) }

// Int returns an argument that must be an integer, or fallback if it is missing or None.
func (c Call) Int(name string, fallback int) int {
	if v := c.Arg(name); v != nil {
		return Index(v)
	}
	return fallback
}

// Text returns an argument that must be text.
func (c Call) Text(name string) string { return c.AsText(c.Arg(name)) }

// TextOr is Text, or fallback if the argument is missing or None.
func (c Call) TextOr(name, fallback string) string {
	if v := c.Arg(name); v != nil {
		return c.AsText(v)
	}
	return fallback
}

// SelfText returns Self, which must be text.
func (c Call) SelfText() string { return c.AsText(c.Self) }

// AsText returns a string, markup or bytes, and refuses anything else.
func (c Call) AsText(v Value) string {
	switch v := v.(type) {
	case string:
		return v
	case Markup:
		return string(v)
	case value.Bytes:
		return string(v)
	}
	panic(c.Mismatch("text", v))
}

// AsDict returns a dict, and refuses anything else.
func (c Call) AsDict(v Value) *value.Dict {
	d, ok := v.(*value.Dict)
	if !ok {
		panic(c.Mismatch("a dict", v))
	}
	return d
}

// Mismatch returns the fault of a value of the wrong type.
func (c Call) Mismatch(want string, got Value) *Fault {
	RefuseUndefined(got)
	return Errorf("%s() needs %s, not '%s'", c.f.Name, want, value.TypeName(got))
}

// Rest returns the positional arguments beyond the named ones.
func (c Call) Rest() []Value { return c.Positional[min(len(c.Positional), len(c.f.params)):] }

// Index returns an int or a bool as an int.
func Index(v Value) int {
	switch v := v.(type) {
	case int:
		return v
	case bool:
		if v {
			return 1
		}
		return 0
	}
	RefuseUndefined(v)
	panic(Errorf("'%s' object cannot be interpreted as an integer", value.TypeName(v)))
}
