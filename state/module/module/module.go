// Package module is the module.* states, which call execution functions.
package module

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/state"
	"natron/state/custom"
)

// Functions returns the family module.
func Functions() []state.Function {
	always := state.Watching("module.run", "Calls execution functions: each argument with a dot in its name, or else the one that name gives.", run, run)
	waiting := state.Watching("module.wait", "Is module.run, but only when a watched state changes.", wait, run)
	always.PassesOn, waiting.PassesOn = true, true
	return []state.Function{always, waiting, waiting.Alias("module.watch")}
}

type runArgs struct {
	Name     string      `arg:"name" doc:"The function, in the older form whose other arguments are that function's."`
	Returner string      `arg:"returner" doc:"One of the site's _returners, which gets what each function returns."`
	Keywords *value.Dict `arg:",extra"`
}

// Called returns the execution functions that a module state with these keywords calls, as they are written.
func Called(keywords *value.Dict) (functions []string, older bool) {
	for key := range keywords.Named() {
		if strings.Contains(key, ".") {
			functions = append(functions, key)
		}
	}
	if functions == nil {
		return []string{keywords.Text("name")}, true
	}
	return functions, false
}

func wait(context.Context, state.Env, runArgs) (state.Plan, error) { return state.Unchanged(""), nil }

func run(ctx context.Context, env state.Env, a runArgs) (state.Plan, error) {
	functions, older := Called(a.Keywords)
	if older {
		return runNamed(ctx, env, a)
	}
	named := value.DictOf("name", value.ListFrom(functions))
	var bare, missing []string
	for _, function := range functions {
		name, _, _ := strings.Cut(function, ":")
		if _, err := env.Functions.Lookup(ctx, env.Env, name); err != nil {
			missing = append(missing, name)
		}
		bare = append(bare, name)
	}
	if len(missing) > 0 {
		return state.Plan{Preview: state.Result{Comment: "Unavailable function: " + strings.Join(missing, ", ") + ".", Extra: named}}, nil
	}
	preview := state.Would(nil, "Function %s to be executed.", strings.Join(bare, ", "))
	preview.Extra = named
	return state.Plan{Preview: preview, Apply: func(ctx context.Context) (state.Result, error) {
		result := a.callAll(ctx, env, functions)
		result.Extra = named
		return result, nil
	}}, nil
}

// call calls a function, and hands its result to the returner. As with a job, a returner's fault is only logged.
func (a runArgs) call(ctx context.Context, env state.Env, function string, call args.Call) (value.Value, error) {
	returned, err := env.Call(ctx, function, call)
	if name := strings.TrimSuffix(a.Returner, ".returner"); name != "" && err == nil {
		// Salt says "ret" here, and "return" for a job.
		data := value.DictOf("id", env.ID, "jid", env.JID, "fun", function, "ret", returned, "return", returned)
		if err := custom.Deliver(ctx, env.Env, name, data); err != nil {
			env.Log.Error("a returner failed", "returner", name, "error", err)
		}
	}
	return returned, err
}

func (a runArgs) callAll(ctx context.Context, env state.Env, functions []string) state.Result {
	result := state.Result{Status: state.Succeeded, Changes: &value.Dict{}}
	var failures, successes []string
	for _, function := range functions {
		name, _, _ := strings.Cut(function, ":")
		returned, err := a.call(ctx, env, name, callFrom(a.Keywords.Get(function)))
		switch {
		case err != nil:
			failures = append(failures, fmt.Sprintf("'%s' failed: %v", function, err))
		case returned == false:
			failures = append(failures, fmt.Sprintf("'%s': False", function))
		case failedPart(returned) != nil:
			failures = append(failures, fmt.Sprintf("'%s' failed: %s", function, summary(failedPart(returned), "(error message N/A)")))
		default:
			successes = append(successes, function+": "+summary(returned, "Success"))
			result.Changes.Set(function, returned)
		}
	}
	if result.Comment = strings.Join(append(failures, successes...), ", "); len(failures) > 0 {
		result.Status = state.Failed
	}
	return result
}

// callFrom reads a list whose dicts are keywords and whose other items are positional.
func callFrom(given value.Value) args.Call {
	call := args.Call{Keywords: &value.Dict{}}
	for _, item := range value.Listed(given) {
		if keywords, ok := item.(*value.Dict); ok {
			call.Keywords.Update(keywords)
		} else {
			call.Positional = append(call.Positional, item)
		}
	}
	return call
}

func summary(returned value.Value, fallback string) string {
	d, ok := returned.(*value.Dict)
	switch {
	case !ok:
		return value.Str(returned)
	case d.Has("comment"):
		return value.Str(d.Get("comment"))
	}
	return fallback
}

// failedPart returns the dict in a result that bears a mark of failure, or nil: a retcode, or
// "result: False" at any depth, as in the return of a state run.
func failedPart(returned value.Value) *value.Dict {
	d, _ := returned.(*value.Dict)
	switch {
	case value.Truth(d.Get("retcode")):
		return d
	case d.Get("result") == true:
		return nil
	}
	return withFalseResult(d, 0)
}

func withFalseResult(d *value.Dict, depth int) *value.Dict {
	if d.Get("result") == false {
		return d
	}
	for _, v := range d.All() {
		if inner, ok := v.(*value.Dict); ok && depth < value.MaxDepth {
			if failed := withFalseResult(inner, depth+1); failed != nil {
				return failed
			}
		}
	}
	return nil
}

func runNamed(ctx context.Context, env state.Env, a runArgs) (state.Plan, error) {
	function, err := env.Functions.Lookup(ctx, env.Env, a.Name)
	if _, missing := errors.AsType[*job.UnavailableError](err); missing {
		return state.Plan{}, fmt.Errorf("Module function %s is not available", a.Name)
	} else if err != nil {
		return state.Plan{}, err
	}
	call, warnings := olderCall(function, a.Keywords)
	preview := state.Would(nil, "Module function %s is set to execute", a.Name)
	preview.Warnings = warnings
	return state.Plan{Preview: preview, Apply: func(ctx context.Context) (state.Result, error) {
		returned, err := a.call(ctx, env, a.Name, call)
		if err != nil {
			return state.Result{}, fmt.Errorf("Module function %s threw an exception. Exception: %w", a.Name, err)
		}
		result := state.Done(value.DictOf("ret", returned), "Module function %s executed", a.Name)
		if result.Warnings = warnings; returned == false || failedPart(returned) != nil {
			result.Status = state.Failed
		}
		return result, nil
	}}, nil
}

// olderCall reads the older form, where m_name stands for name, kwargs holds further keywords and
// a list under a name that the function lacks holds further positional arguments. Salt drops the rest.
func olderCall(function *job.Function, keywords *value.Dict) (call args.Call, warnings []string) {
	call.Keywords = &value.Dict{}
	for key, v := range keywords.Named() {
		switch key {
		case "m_name", "m_names", "m_fun", "m_state", "m_saltenv":
			key = key[len("m_"):]
		}
		spec := function.Spec()
		_, named := spec.Param(key)
		more, isDict := v.(*value.Dict)
		items, isList := value.Items(v)
		switch {
		case !named && isDict && key == "kwargs":
			call.Keywords.Update(more)
		case !named && isList && spec.TakesAnyPositional():
			call.Positional = items
		case named || spec.TakesAnyKeyword():
			call.Keywords.Set(key, v)
		default:
			warnings = append(warnings, fmt.Sprintf("%s: %v", function.Name, args.UnknownError(key, spec.Names())))
		}
	}
	return call, warnings
}
