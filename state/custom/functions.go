// Package custom puts a site's own Python beside Natron's functions, states and grains, and syncs
// it from the served trees.
package custom

import (
	"context"
	"errors"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/python"
	"natron/internal/value"
)

// Functions returns the execution functions with the site's _modules laid over them.
func Functions(builtin job.Functions) job.Functions { return functions{builtin, "modules"} }

// Runners returns the runner functions with the site's _runners laid over them.
func Runners(builtin job.Functions) job.Functions { return functions{builtin, "runners"} }

type functions struct {
	builtin job.Functions
	kind    string
}

type anyArguments struct {
	Positional []value.Value `arg:",rest"`
	Keywords   *value.Dict   `arg:",extra"`
}

var anySpec = args.SpecOf[anyArguments]()

// Lookup implements job.Functions.
func (f functions) Lookup(ctx context.Context, env *job.Env, name string) (*job.Function, error) {
	builtin, builtinErr := f.builtin.Lookup(ctx, env, name)
	found, err := find(ctx, env, f.kind, name, builtinErr == nil)
	if err != nil {
		return nil, err
	} else if found == nil {
		return builtin, builtinErr
	}
	return &job.Function{Name: name, Doc: found.Text("doc"), Outputter: found.Text("outputter"), Spec: anySpec,
		Run: func(ctx context.Context, env *job.Env, call args.Call) (value.Value, error) {
			return callFunction(ctx, env, f.kind, name, call)
		}}, nil
}

// Names implements job.Functions.
func (f functions) Names(ctx context.Context, env *job.Env) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(Names(ctx, env, f.kind), f.builtin.Names(ctx, env)...))))
}

// Names lists the site's functions of a kind, such as "states". It logs what keeps any from loading.
func Names(ctx context.Context, env *job.Env, kind string) []string {
	var names value.Value
	modules, err := python.Modules(env, kind)
	if len(modules) > 0 {
		names, err = python.Call(ctx, env, python.Request{Operation: "names", Arguments: value.DictOf("kind", kind)})
	}
	if err != nil {
		env.Log.Error("the site's Python cannot be listed", "kind", kind, "error", err)
	}
	return value.Strings(names)
}

// find describes the site's function of a name, or returns nil. Python starts only if a module may
// have the function. Without a built-in to fall back on, a module that does not load is an error.
func find(ctx context.Context, env *job.Env, kind, name string, hasBuiltin bool) (*value.Dict, error) {
	if name != "test.ping" {
		if err := SyncIfTransient(ctx, env); err != nil {
			return nil, err
		}
	}
	modules, err := python.Modules(env, kind)
	if !slices.ContainsFunc(modules, func(m python.Module) bool { return m.MayDefine(name) || !hasBuiltin && m.Claims(name) }) {
		return nil, err
	} else if env.Files == nil { // a question about a job that has ended, which is not worth a helper
		return &value.Dict{}, nil
	}
	found, err := python.Find(ctx, env, kind, name)
	switch reason := found.Text("reason"); {
	case err != nil || !found.Has("reason"):
		return found, err
	case !hasBuiltin:
		return nil, &job.UnavailableError{Name: name, Reason: reason}
	case strings.Contains(reason, "failed to load"):
		env.Log.Warn("a built-in function stands in for a module of the site's", "function", name, "reason", reason)
	}
	return nil, nil
}

func callFunction(ctx context.Context, env *job.Env, kind, name string, call args.Call) (value.Value, error) {
	answer, err := python.Call(ctx, env, python.Request{Operation: "call",
		Arguments: value.DictOf("kind", kind, "name", name, "args", value.Tuple(call.Positional), "kwargs", call.Keywords.Clone())})
	if raised, ok := errors.AsType[*python.Error](err); ok && raised.BadArguments {
		return nil, &job.ArgumentError{Function: name, Err: err}
	} else if err != nil {
		return nil, err
	}
	pair, _ := value.Items(answer)
	if code, _ := pair[1].(int); code != 0 && (kind == "modules" || kind == "runners") {
		return job.Exit{Value: pair[0], Code: code}, nil
	}
	return pair[0], nil
}
