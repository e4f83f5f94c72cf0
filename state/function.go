package state

import (
	"context"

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
	Spec func() *args.Spec
	Plan Planner
	// Watch, if set, plans the reaction to a change in a watched state: Salt's mod_watch.
	Watch Planner
}

// Define returns a state function whose arguments are the fields of T; see package args.
func Define[T any](name, doc string, plan func(context.Context, Env, T) (Plan, error)) Function {
	spec := args.SpecOf[T]()
	return Function{Name: name, Doc: doc, Spec: spec, Plan: planner(spec, plan)}
}

// Watching is Define for a function that reacts to watch and listen.
func Watching[T any](name, doc string, plan, watch func(context.Context, Env, T) (Plan, error)) Function {
	function := Define(name, doc, plan)
	function.Watch = planner(function.Spec, watch)
	return function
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
