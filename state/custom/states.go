package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/job"
	"natron/internal/python"
	"natron/internal/value"
	"natron/state"
)

// States returns the state functions with the site's _states laid over them.
func States(builtin state.Functions) state.Functions { return states{builtin} }

type states struct{ builtin state.Functions }

// Lookup implements state.Functions.
func (s states) Lookup(ctx context.Context, env *job.Env, name string) (*state.Function, error) {
	builtin, builtinErr := s.builtin.Lookup(ctx, env, name)
	found, err := find(ctx, env, "states", name, builtinErr == nil)
	if err != nil {
		return nil, err
	} else if found == nil {
		return builtin, builtinErr
	}
	function := &state.Function{Name: name, Doc: found.Text("doc"), Plan: s.planner(name)}
	if family, _, _ := strings.Cut(name, "."); found.Get("watch") == true {
		function.Watch = s.planner(family + ".mod_watch")
	}
	return function, nil
}

// planner makes no plan: the function is called once, and reads the test flag itself.
func (s states) planner(name string) state.Planner {
	return func(_ context.Context, env state.Env, keywords *value.Dict) (state.Plan, error) {
		return state.Plan{
			DryRun: func(ctx context.Context) (state.Result, error) {
				return s.call(ctx, withTest(env, true), name, keywords)
			},
			Apply: func(ctx context.Context) (state.Result, error) {
				return s.call(ctx, withTest(env, false), name, keywords)
			},
		}, nil
	}
}

func withTest(env state.Env, test bool) state.Env {
	if env.Config.Bool("test") != test {
		env.Env = new(*env.Env)
		env.Config = env.Config.With(value.DictOf("test", test))
	}
	return env
}

func (s states) call(ctx context.Context, env state.Env, name string, keywords *value.Dict) (state.Result, error) {
	returned, err := python.Call(ctx, env.Env, python.Request{
		Operation: "state",
		Arguments: value.DictOf("name", name, "kwargs", keywords, "low", env.Declared, "saltenv", env.DefaultSaltenv()),
		Services: map[string]python.Service{
			"state exists": func(ctx context.Context, request *value.Dict) (value.Value, error) {
				_, err := s.builtin.Lookup(ctx, env.Env, request.Text("name"))
				return err == nil, nil
			},
			"state": func(ctx context.Context, request *value.Dict) (value.Value, error) {
				return s.callBuiltin(ctx, env, request)
			},
		},
	})
	if raised, ok := errors.AsType[*python.Error](err); ok && !raised.BadArguments {
		err = fmt.Errorf("An exception occurred in this state: %w", err)
	}
	if err != nil {
		return state.Result{}, err
	}
	return resultOf(returned)
}

// callBuiltin serves __states__. Python may ask for a dry run, but cannot make one real.
func (s states) callBuiltin(ctx context.Context, env state.Env, request *value.Dict) (value.Value, error) {
	function, err := s.builtin.Lookup(ctx, env.Env, request.Text("name"))
	if err != nil {
		return nil, err
	}
	keywords, err := keywordsOf(function, request)
	if err != nil {
		return nil, err
	}
	dry := env.Config.Bool("test") || value.Truth(request.Get("test"))
	env = withTest(env, dry)
	env.Declared = env.Declared.Copy()
	env.Declared.Update(keywords)
	return dataOf(function.Plan.CarryOut(ctx, env, keywords, dry)), nil
}

// keywordsOf takes only the name by position: further ones need not be in Salt's order.
func keywordsOf(function *state.Function, request *value.Dict) (*value.Dict, error) {
	keywords := request.Dict("kwargs")
	switch positional, _ := value.Items(request.Get("args")); len(positional) {
	case 0:
	case 1:
		keywords.Set("name", positional[0])
	default:
		return nil, fmt.Errorf("%s takes only its name by position; give the other arguments as keywords", function.Name)
	}
	return keywords, nil
}

func dataOf(result state.Result) *value.Dict {
	data := value.DictOf("name", result.Name, "changes", cmp.Or(result.Changes, &value.Dict{}), "result", result.Status.Value(), "comment", result.Comment)
	if len(result.Warnings) > 0 {
		data.Set("warnings", value.ListFrom(result.Warnings))
	}
	data.Update(result.Extra)
	return data
}

func resultOf(returned value.Value) (state.Result, error) {
	data, ok := returned.(*value.Dict)
	if !ok {
		return state.Result{}, errors.New("An exception occurred in this state: Malformed state return. Data must be a dictionary type.")
	}
	for _, key := range []string{"name", "result", "changes", "comment"} {
		if !data.Has(key) {
			return state.Result{}, fmt.Errorf("An exception occurred in this state: The following keys were not present in the state return: %s.", key)
		}
	}
	if data.Dict("changes") == nil {
		return state.Result{}, errors.New("An exception occurred in this state: 'Changes' should be a dictionary.")
	}
	result := state.Result{Name: data.Text("name"), Changes: data.Dict("changes"), Comment: strings.Join(value.Strings(data.Get("comment")), "\n"),
		Warnings: value.Strings(data.Get("warnings")), Extra: data.Without("name", "result", "changes", "comment", "warnings")}
	if data.Get("result") == nil {
		result.Status = state.Pending
	} else if value.Truth(data.Get("result")) {
		result.Status = state.Succeeded
	}
	return result, nil
}
