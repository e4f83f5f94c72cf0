package python

import (
	"fmt"

	"natron/internal/args"
	"natron/internal/value"
)

// Value is any value of a template.
type Value = value.Value

// Callable is an object that can be called.
type Callable interface {
	Call(t *Thread, arguments args.Call) Value
}

// HasAttrs is an object with attributes, which brackets reach too.
type HasAttrs interface {
	Attr(name string) (Value, bool)
}

// Container is an object that supports "in".
type Container interface {
	Contains(item Value) bool
}

// Opaque makes a struct that embeds it a value.Object that prints as its type's name.
type Opaque string

// TypeName implements value.Object.
func (o Opaque) TypeName() string { return string(o) }

// Str implements value.Object.
func (o Opaque) Str() string { return o.Repr() }

// Repr implements value.Object.
func (o Opaque) Repr() string { return "<" + string(o) + " object>" }

// Truth implements value.Object.
func (Opaque) Truth() bool { return true }

// Undefined stands for a variable, attribute or item that does not exist. Unless it is lenient,
// every use of it but a test or a default raises a fault.
type Undefined struct {
	Lenient bool
	Hint    string // the whole message, if there is no Name
	Owner   string // the type that lacks Name; "" for a variable
	Name    Value
}

// Missing returns an undefined value with a message.
func (t *Thread) Missing(hint string) *Undefined {
	return &Undefined{Lenient: t.AllowUndefined, Hint: hint}
}

func (t *Thread) missingFrom(owner, name Value) *Undefined {
	return &Undefined{Lenient: t.AllowUndefined, Owner: value.TypeName(owner), Name: name}
}

// Fault returns the fault of using u.
func (u *Undefined) Fault() *Fault {
	message := u.Hint
	_, isText := u.Name.(string)
	switch {
	case message != "":
	case u.Owner == "":
		message = value.Repr(u.Name) + " is undefined"
	case isText:
		message = fmt.Sprintf("'%s object' has no attribute %s", u.Owner, value.Repr(u.Name))
	default:
		message = fmt.Sprintf("%s object has no element %s", u.Owner, value.Repr(u.Name))
	}
	return &Fault{Message: message, Undefined: true}
}

// TypeName implements value.Object.
func (*Undefined) TypeName() string { return "Undefined" }

// Repr implements value.Object.
func (*Undefined) Repr() string { return "Undefined" }

// Str implements value.Object.
func (u *Undefined) Str() string {
	RefuseStrict(u)
	return ""
}

// Truth implements value.Object.
func (u *Undefined) Truth() bool {
	RefuseStrict(u)
	return false
}

// UnknownToYAML implements yaml.Unknown.
func (*Undefined) UnknownToYAML() {}

// RefuseStrict raises a fault if v is undefined and not lenient.
func RefuseStrict(v Value) {
	if u, ok := v.(*Undefined); ok && !u.Lenient {
		panic(u.Fault())
	}
}

// RefuseUndefined raises a fault if v is undefined.
func RefuseUndefined(v Value) {
	if u, ok := v.(*Undefined); ok {
		panic(u.Fault())
	}
}

// Tentative is an object that finds out whether it exists only when it is asked.
type Tentative interface{ Exists() bool }

// IsUndefined reports whether v stands for something that does not exist.
func IsUndefined(v Value) bool {
	switch v := v.(type) {
	case *Undefined:
		return true
	case Tentative:
		return !v.Exists()
	}
	return false
}

// Markup is text that is safe in HTML, and so is not escaped again.
type Markup string

// TypeName implements value.Object.
func (Markup) TypeName() string { return "Markup" }

// Str implements value.Object.
func (m Markup) Str() string { return string(m) }

// Repr implements value.Object.
func (m Markup) Repr() string { return "Markup(" + value.Repr(string(m)) + ")" }

// Truth implements value.Object.
func (m Markup) Truth() bool { return m != "" }

// Escape returns v as HTML.
func Escape(v Value) Markup {
	if safe, ok := v.(Markup); ok {
		return safe
	}
	text := value.Str(v)
	for _, pair := range [...][2]string{{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"'", "&#39;"}, {`"`, "&#34;"}} {
		text = Replace(text, pair[0], pair[1], -1)
	}
	return Markup(text)
}

// Plain returns markup as a string, and anything else as it is.
func Plain(v Value) Value {
	if safe, ok := v.(Markup); ok {
		return string(safe)
	}
	return v
}

// Namespace is what namespace() returns: the one object whose attributes can be set.
type Namespace struct {
	Opaque
	Attrs *value.Dict
}

// Attr implements HasAttrs.
func (n *Namespace) Attr(name string) (Value, bool) { return n.Attrs.Find(name) }
