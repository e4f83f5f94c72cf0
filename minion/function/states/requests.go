package states

import (
	"cmp"
	"context"
	"fmt"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/minion/function/saved"
)

// requests is the runs that wait for someone on the minion to start them, by name.
func requests(env *job.Env) saved.Dict { return saved.At(env, "requests") }

type requestArgs struct {
	Mods     value.Value  `arg:"mods" doc:"The SLS to apply, as a list or with commas."`
	Name     string       `arg:"name" default:"default" doc:"A name for the request."`
	_        args.Ignored `arg:"test|Test|TEST"`
	Keywords *value.Dict  `arg:",extra"`
}

func requestRun(ctx context.Context, env *job.Env, a requestArgs) (value.Value, error) {
	dryRun, err := env.CallForExit(ctx, "state.test", args.Call{Positional: []value.Value{a.Mods}, Keywords: a.Keywords})
	if err != nil {
		return nil, err
	}
	return dryRun, requests(env).Change(func(all *value.Dict) {
		all.Set(a.Name, value.DictOf("test_run", dryRun.Value, "mods", a.Mods, "kwargs", a.Keywords))
	})
}

type requestName struct {
	Name string `arg:"name" doc:"One request, in place of all."`
}

func checkRequest(_ context.Context, env *job.Env, a requestName) (value.Value, error) {
	all, err := requests(env).Load()
	if a.Name != "" {
		return all.Dict(a.Name).Copy(), err
	}
	return all, err
}

func clearRequest(_ context.Context, env *job.Env, a requestName) (value.Value, error) {
	found := true
	err := requests(env).Change(func(all *value.Dict) {
		if a.Name == "" {
			all.Clear()
		} else {
			_, found = all.Delete(a.Name)
		}
	})
	return found, err
}

type runRequestArgs struct {
	Name     string      `arg:"name" default:"default" doc:"The request."`
	Test     testFlag    `arg:"test|Test|TEST" doc:"Whether to report what would change, and keep the request."`
	Keywords *value.Dict `arg:",extra"`
}

func runRequest(ctx context.Context, env *job.Env, a runRequestArgs) (value.Value, error) {
	all, err := requests(env).Load()
	request := all.Dict(a.Name)
	if request == nil {
		return nil, cmp.Or(err, fmt.Errorf("there is no request '%s'", a.Name))
	}
	call := args.Call{Positional: []value.Value{request.Get("mods")}, Keywords: request.Dict("kwargs").Copy()}
	if call.Keywords.Update(a.Keywords); a.Test.given {
		call.Keywords.Set("test", a.Test.on)
	}
	result, err := env.CallForExit(ctx, "state.apply", call)
	// A list says why no state ran.
	if _, ran := result.Value.(*value.Dict); ran && err == nil && !a.Test.on {
		_, err = clearRequest(ctx, env, requestName{a.Name})
	}
	return result, err
}
