package job

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"natron/internal/args"
	"natron/internal/value"
)

// Function is an execution function, such as test.ping.
type Function struct {
	Name      string
	Doc       string
	Outputter string // the outputter that suits its result; "" for nested
	ReadOnly  bool   // it changes nothing and runs no command of the caller's, so a linter may call it
	Spec      func() *args.Spec
	Run       func(ctx context.Context, env *Env, call args.Call) (value.Value, error)
	// Available, if set, says whether this machine has the function. Templates test for a function
	// to learn whether its program is installed.
	Available func(ctx context.Context, env *Env) bool
}

// Where returns functions that exist only on a machine for which available is true.
func Where(available func(context.Context, *Env) bool, functions ...Function) []Function {
	for i := range functions {
		functions[i].Available = available
	}
	return functions
}

func (f *Function) existsFor(ctx context.Context, env *Env) bool {
	return f.Available == nil || f.Available(ctx, env)
}

// Exit is a result with an exit code. A function returns one, in place of the bare value, to fail
// the job and still return data. Templates and states see only the value.
type Exit struct {
	Value     value.Value
	Code      int
	Outputter string
}

// ArgumentError reports arguments that do not fit a function.
type ArgumentError struct {
	Function string
	Err      error
}

func (e *ArgumentError) Error() string {
	return fmt.Sprintf("Passed invalid arguments to %s: %v", e.Function, e.Err)
}
func (e *ArgumentError) Unwrap() error { return e.Err }

// Define returns a function whose arguments are the fields of T; see package args. It refuses a
// keyword that T lacks, so test=True is an error unless the function has a dry run.
func Define[T any](name, doc string, run func(context.Context, *Env, T) (value.Value, error)) Function {
	spec := args.SpecOf[T]()
	return Function{Name: name, Doc: doc, Spec: spec, Run: func(ctx context.Context, env *Env, call args.Call) (value.Value, error) {
		var decoded T
		unknown, err := spec().Decode(call, &decoded)
		if slices.Contains(unknown, "test") {
			err = fmt.Errorf("%s has no dry run, so it does not take 'test'", name)
		} else if len(unknown) > 0 {
			err = args.UnknownError(unknown[0], spec().Names())
		}
		if err != nil {
			return nil, &ArgumentError{Function: name, Err: err}
		}
		return run(ctx, env, decoded)
	}}
}

// Query is Define for a function that is ReadOnly.
func Query[T any](name, doc string, run func(context.Context, *Env, T) (value.Value, error)) Function {
	function := Define(name, doc, run)
	function.ReadOnly = true
	return function
}

// NoArgs is the arguments of a function that takes none.
type NoArgs struct{}

// ShownAs returns the function with a default outputter.
func (f Function) ShownAs(outputter string) Function {
	f.Outputter = outputter
	return f
}

// Alias returns the function under another name.
func (f Function) Alias(name string) Function {
	f.Name = name
	return f
}

// Functions finds execution functions by name.
type Functions interface {
	// Lookup returns an *UnavailableError if there is no such function.
	Lookup(ctx context.Context, env *Env, name string) (*Function, error)
	// Names returns every name, sorted.
	Names(ctx context.Context, env *Env) []string
}

// Table is a fixed set of functions.
type Table map[string]*Function

// NewTable returns a table of the functions. A later one replaces an earlier one of its name.
func NewTable(families ...[]Function) Table {
	table := Table{}
	for _, family := range families {
		for i := range family {
			table[family[i].Name] = &family[i]
		}
	}
	return table
}

// Lookup implements Functions.
func (t Table) Lookup(ctx context.Context, env *Env, name string) (*Function, error) {
	if function, ok := t[name]; ok && function.existsFor(ctx, env) {
		return function, nil
	}
	return nil, &UnavailableError{Name: name}
}

// Names implements Functions.
func (t Table) Names(ctx context.Context, env *Env) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(name string) bool { return !t[name].existsFor(ctx, env) })
}
