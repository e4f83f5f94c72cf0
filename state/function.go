package state

import (
	"context"
	"errors"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
)

// Env is what a state function can reach.
type Env struct {
	*job.Env
	StateID string
	SLS     string
	// Declared is the whole low chunk, with requisites and global arguments. It must not be changed.
	Declared *value.Dict
	// Chunks is every low chunk of the run, for the few states that look at their neighbours
	// (clean, accumulators). They must not be changed.
	Chunks []*value.Dict
	// Triggers is, for a Watch, the low chunks of the watched states that changed.
	Triggers []*value.Dict
}

// CallForReport runs an execution function that answers with result, comment and changes. A result
// that is not True is an error, with the comment as its text.
func (e Env) CallForReport(ctx context.Context, function string, call args.Call) (*value.Dict, error) {
	answer, err := e.Call(ctx, function, call)
	report, _ := answer.(*value.Dict)
	if err == nil && report.Get("result") != true {
		err = errors.New(report.Text("comment"))
	}
	return report, err
}

// Planner plans one state from its keywords: name and the function's own arguments, with those that
// the runner handles taken out. It passes over keywords that it does not know, as the runner has
// judged them before the run began. An error fails the state, with the error as its comment.
type Planner func(ctx context.Context, env Env, keywords *value.Dict) (Plan, error)

// Function is a state function, such as file.managed. If its Spec names a global argument
// (check_cmd, runas, umask, creates), the function gets that argument and the runner does not act on it.
type Function struct {
	Name string
	Doc  string
	Spec func() *args.Spec // nil if the arguments are not known, as for a site's Python
	Plan Planner
	// Check, if set, reports keywords that Plan would refuse, without looking at the machine.
	Check func(keywords *value.Dict) error
	// PassesOn says that the function's keywords are another's, so that none is taken for a slip.
	PassesOn bool
	// Watch, if set, plans the reaction to a change in a watched state: Salt's mod_watch.
	Watch Planner
}

// Define returns a state function whose arguments are the fields of T; see package args.
func Define[T any](name, doc string, plan func(context.Context, Env, T) (Plan, error)) Function {
	spec := args.SpecOf[T]()
	return Function{Name: name, Doc: doc, Spec: spec, Plan: planner(spec, plan), Check: func(keywords *value.Dict) error {
		_, err := spec().Decode(args.Call{Keywords: keywords}, new(T))
		return err
	}}
}

// Watching is Define for a function that reacts to watch and listen.
func Watching[T any](name, doc string, plan, watch func(context.Context, Env, T) (Plan, error)) Function {
	function := Define(name, doc, plan)
	function.Watch = planner(function.Spec, watch)
	return function
}

// Takes reports whether the function names an argument.
func (f *Function) Takes(key string) bool {
	if f.Spec == nil {
		return false
	}
	_, named := f.Spec().Param(key)
	return named
}

// Alias returns the function under another name.
func (f Function) Alias(name string) Function {
	f.Name = name
	return f
}

func planner[T any](spec func() *args.Spec, plan func(context.Context, Env, T) (Plan, error)) Planner {
	return func(ctx context.Context, env Env, keywords *value.Dict) (Plan, error) {
		var decoded T
		if _, err := spec().Decode(args.Call{Keywords: keywords}, &decoded); err != nil {
			return Plan{}, err
		}
		return plan(ctx, env, decoded)
	}
}

// Functions finds state functions by name.
type Functions interface {
	// Lookup returns a *job.UnavailableError if there is no such function.
	Lookup(ctx context.Context, env *job.Env, name string) (*Function, error)
}

// Table is a fixed set of state functions. It is asked for them only when one is needed.
type Table func() map[string]*Function

// Lookup implements Functions.
func (t Table) Lookup(_ context.Context, _ *job.Env, name string) (*Function, error) {
	if function, ok := t()[name]; ok {
		return function, nil
	}
	return nil, &job.UnavailableError{Name: name}
}
