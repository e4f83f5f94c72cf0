// Package python gives values Python's behaviour inside a template: operators, attributes, methods,
// iteration and formatting. A template reaches nothing but what is spelt out here.
//
// Faults are raised as a panic of *Fault, which the template's runner recovers. That keeps an error
// check out of each of the closures that a template is made of.
package python

import (
	"context"
	"fmt"

	"natron/internal/job"
	"natron/internal/value"
)

// Fault is an error raised while a template runs.
type Fault struct {
	Message   string
	Undefined bool  // an undefined value was used
	Err       error // the cause, if it came from outside the template
}

func (f *Fault) Error() string { return f.Message }

// Errorf returns a fault to panic with.
func Errorf(format string, operands ...any) *Fault {
	return &Fault{Message: fmt.Sprintf(format, operands...)}
}

// Check raises err unless it is nil.
func Check(err error) {
	if err != nil {
		panic(&Fault{Message: err.Error(), Err: err})
	}
}

// Must returns result, or raises err.
func Must[T any](result T, err error) T {
	Check(err)
	return result
}

// Guard returns the text to print in place of a value that is not trusted. Serialized says that it
// comes straight from a filter such as json, and quoted that a quote stands just before it.
type Guard func(v value.Value, serialized, quoted bool) string

// Thread is the state of one rendering.
type Thread struct {
	Context        context.Context
	Env            *job.Env
	AllowUndefined bool
	Autoescape     bool
	Guard          Guard // may be nil

	steps, nextCheck int
	printingView     bool
}

// Step counts work, and ends a rendering that has done too much or whose job has ended.
func (t *Thread) Step(count int) {
	if t.steps += count; t.steps > t.nextCheck {
		t.check()
	}
}

func (t *Thread) check() {
	const interval = 1024
	if t.steps > MaxSteps {
		panic(Errorf("the template takes more than %d steps", MaxSteps))
	}
	Check(t.Context.Err())
	t.nextCheck = t.steps + interval
}
