// Package args fills a function's struct of arguments from a call, and describes that struct for
// the reference and for linting.
//
// A field is an argument if it has an arg tag, and embedded structs are flattened. Positional
// arguments fill the fields in order.
//
//	Name  string        `arg:"name,required" doc:"..."`
//	User  string        `arg:"user|owner"`           // other spellings
//	Make  bool          `arg:"create" default:"true"`
//	Mode  *int          `arg:"mode"`                 // nil unless given
//	Key   string        `arg:"key,keyword"`          // never positional
//	Rest  []value.Value `arg:",rest"`                // further positional arguments
//	Extra *value.Dict   `arg:",extra"`               // further keywords
//	_     Unsupported   `arg:"win_owner|win_perms"`  // Salt has them and Natron does not
//	_     Ignored       `arg:"output_loglevel"`      // accepted, and meaningless here
//
// A field is a string, bool, int, float64, value.Value, *value.Dict, *value.List, an Unmarshaler,
// or a pointer to or slice of one of these. A slice takes a lone item too. None leaves a field at
// its default, except that it clears a bool, as it would in Python, and reaches an Optional.
package args

import (
	"reflect"
	"strings"
	"sync"

	"natron/internal/value"
)

// Unsupported marks arguments that Salt has and Natron lacks. Giving one a true value is an error.
type Unsupported struct{}

// Ignored marks arguments that only tune Salt's own machinery.
type Ignored struct{}

// Unmarshaler is a field type that reads its own value.
type Unmarshaler interface {
	UnmarshalArg(v value.Value) error
}

// Optional is an argument for which None and absence differ.
type Optional struct {
	Value value.Value
	Given bool
}

// Or returns the argument's value, or fallback if it was not given.
func (o Optional) Or(fallback value.Value) value.Value {
	if o.Given {
		return o.Value
	}
	return fallback
}

// Param describes one argument.
type Param struct {
	Names       []string // the usual spelling first
	Doc         string
	Default     string
	Type        string
	Required    bool
	Keyword     bool
	Unsupported bool
	Ignored     bool

	index        []int
	defaultValue value.Value
}

// Spec describes a struct of arguments.
type Spec struct {
	Params []Param

	byName      map[string]int
	positional  []int
	rest, extra []int
}

// TakesAnyKeyword reports whether the function passes further keywords on.
func (s *Spec) TakesAnyKeyword() bool { return s.extra != nil }

// TakesAnyPositional reports whether the function takes any number of positional arguments.
func (s *Spec) TakesAnyPositional() bool { return s.rest != nil }

// Param returns the argument that has this spelling.
func (s *Spec) Param(name string) (*Param, bool) {
	i, ok := s.byName[name]
	if !ok {
		return nil, false
	}
	return &s.Params[i], true
}

// Names returns every spelling of every argument.
func (s *Spec) Names() []string {
	var names []string
	for _, param := range s.Params {
		names = append(names, param.Names...)
	}
	return names
}

// SpecOf returns a function that describes T. It reflects on T only when first called, so that
// defining hundreds of functions costs start-up nothing.
func SpecOf[T any]() func() *Spec {
	return sync.OnceValue(func() *Spec {
		spec := &Spec{byName: map[string]int{}}
		spec.addFields(reflect.TypeFor[T](), nil)
		return spec
	})
}

func (s *Spec) addFields(structType reflect.Type, parent []int) {
	for i := range structType.NumField() {
		field := structType.Field(i)
		index := append(parent[:len(parent):len(parent)], i)
		tag, tagged := field.Tag.Lookup("arg")
		names, option, _ := strings.Cut(tag, ",")
		switch {
		case !tagged && field.Anonymous:
			s.addFields(field.Type, index)
		case !tagged:
		case option == "rest":
			s.rest = index
		case option == "extra":
			s.extra = index
		default:
			s.addParam(field, index, names, option)
		}
	}
}

func (s *Spec) addParam(field reflect.StructField, index []int, names, option string) {
	param := Param{
		Names:       strings.Split(names, "|"),
		Doc:         field.Tag.Get("doc"),
		Default:     field.Tag.Get("default"),
		Type:        describe(field.Type),
		Required:    option == "required",
		Keyword:     option == "keyword" || s.rest != nil,
		Unsupported: field.Type == reflect.TypeFor[Unsupported](),
		Ignored:     field.Type == reflect.TypeFor[Ignored](),
		index:       index,
	}
	if param.Default != "" {
		param.defaultValue = param.Default
	}
	for _, name := range param.Names {
		s.byName[name] = len(s.Params)
	}
	if !param.Keyword {
		s.positional = append(s.positional, len(s.Params))
	}
	s.Params = append(s.Params, param)
}

func describe(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[*value.Dict]():
		return "dict"
	case reflect.TypeFor[*value.List]():
		return "list"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Slice:
		return "list"
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "boolean"
	case reflect.Int, reflect.Float64:
		return "number"
	default:
		return "any"
	}
}
