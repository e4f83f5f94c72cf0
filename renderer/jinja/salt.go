package jinja

import (
	"errors"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/renderer/jinja/python"
)

// saltFunctions is the variable "salt", or one of its modules, as in salt.pillar.
type saltFunctions struct {
	python.Opaque
	thread *python.Thread
	prefix string // the module's name and a dot
}

// Attr implements python.HasAttrs.
func (s *saltFunctions) Attr(name string) (value.Value, bool) {
	switch name = s.prefix + name; {
	case strings.Contains(name, "."):
		return &saltFunction{Opaque: "function", thread: s.thread, name: name}, true
	case name == "get":
		return python.Def("get(key, default?)", func(c python.Call) value.Value {
			if !s.Contains(c.Arg("key")) {
				return c.Arg("default")
			}
			return c.Item(s, c.Arg("key"))
		}).Bind(nil), true
	case name == "keys":
		return python.Def("keys()", func(python.Call) value.Value { return value.ListFrom(s.names()) }).Bind(nil), true
	}
	return &saltFunctions{Opaque: "module", thread: s.thread, prefix: name + "."}, true
}

func (s *saltFunctions) names() []string {
	return s.thread.Env.Functions.Names(s.thread.Context, s.thread.Env)
}

// Exists implements python.Tentative.
func (s *saltFunctions) Exists() bool {
	return s.prefix == "" || slices.ContainsFunc(s.names(), func(name string) bool { return strings.HasPrefix(name, s.prefix) })
}

// Contains implements python.Container.
func (s *saltFunctions) Contains(name value.Value) bool {
	return (&saltFunction{thread: s.thread, name: s.prefix + value.Str(name)}).Exists()
}

// saltFunction is an execution function, which may turn out not to exist.
type saltFunction struct {
	python.Opaque
	thread *python.Thread
	name   string
}

// Exists implements python.Tentative.
func (s *saltFunction) Exists() bool {
	_, err := s.thread.Env.Functions.Lookup(s.thread.Context, s.thread.Env, s.name)
	if _, missing := errors.AsType[*job.UnavailableError](err); missing {
		return false
	}
	python.Check(err)
	return true
}

// Truth implements value.Object.
func (s *saltFunction) Truth() bool { return s.Exists() }

// Call implements python.Callable.
func (s *saltFunction) Call(t *python.Thread, arguments args.Call) value.Value {
	return t.Execute(s.name, arguments)
}
