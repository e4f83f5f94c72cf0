package states

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/state/compile"
	"natron/state/pillar"
)

type highArgs struct {
	Data *value.Dict `arg:"data,required" doc:"The declarations, by ID."`
	runOptions
}

func (f family) high(ctx context.Context, env *job.Env, a highArgs) (value.Value, error) {
	return f.run(ctx, env, request{runOptions: a.runOptions, function: "state.high", load: loadData(a.Data)})
}

func loadData(data *value.Dict) loader {
	return func(_ context.Context, _ *job.Env, compiler *compile.Compiler) error {
		compiler.LoadData(data)
		return nil
	}
}

// singleOptions are the few that state.single keeps. Names such as force and exclude are its function's.
type singleOptions struct {
	Test       testFlag    `arg:"test|Test|TEST" doc:"Whether to report what would change, and change nothing."`
	Queue      value.Value `arg:"queue,keyword" doc:"True to wait for earlier runs, or a number to wait only if there are fewer than that."`
	Concurrent bool        `arg:"concurrent,keyword" doc:"Whether to run beside another run, which is rarely safe."`
	Saltenv    string      `arg:"saltenv,keyword" doc:"The environment of salt:// sources."`
	Pillarenv  string      `arg:"pillarenv,keyword" doc:"The one environment of the pillar."`
	pillar.Inline
}

type singleArgs struct {
	Function string `arg:"fun,required" doc:"The state function, such as pkg.installed."`
	Name     string `arg:"name,required" doc:"The state's name and ID."`
	singleOptions
	Keywords *value.Dict `arg:",extra"`
}

func (f family) single(ctx context.Context, env *job.Env, a singleArgs) (value.Value, error) {
	if !strings.Contains(a.Function, ".") {
		return job.Exit{Value: "Invalid function passed", Code: exitCompile}, nil
	}
	return f.one(ctx, env, a.Name, a)
}

// one runs a single state.
func (f family) one(ctx context.Context, env *job.Env, id string, a singleArgs) (value.Value, error) {
	function, err := f.states.Lookup(ctx, env, a.Function)
	if missing, ok := errors.AsType[*job.UnavailableError](err); ok {
		return nil, refusal{code: exitCompile, lines: []string{strings.TrimSuffix(fmt.Sprintf("Specified state '%s' was not found: %s", a.Function, missing.Reason), ": ")}}
	} else if err != nil {
		return nil, err
	}
	items := value.ListOf(value.DictOf("name", a.Name))
	for key, v := range a.Keywords.Named() {
		if _, isFlag := v.(bool); isFlag && args.Nearest(key, []string{"test"}) != "" && !function.Takes(key) {
			return nil, &job.ArgumentError{Function: "state.single", Err: args.UnknownError(key, []string{"test"})}
		}
		items.Append(value.DictOf(key, v))
	}
	if strings.HasPrefix(id, "__") || id == "include" || id == "exclude" || id == "extend" {
		id = a.Function + " " + id // the compiler would take it for a directive
	}
	options := compileOptions{Test: a.Test, Queue: a.Queue, Concurrent: a.Concurrent, Saltenv: a.Saltenv, Pillarenv: a.Pillarenv, Inline: a.Inline}
	return f.run(ctx, env, request{
		runOptions: runOptions{compileOptions: options}, function: "state.single",
		load: loadData(value.DictOf(id, value.DictOf(a.Function, items))),
	})
}

type lowArgs struct {
	Data *value.Dict `arg:"data,required" doc:"The chunk: state, fun, name and the function's arguments."`
	singleOptions
}

func (f family) low(ctx context.Context, env *job.Env, a lowArgs) (value.Value, error) {
	keywords := a.Data.Copy()
	for _, key := range []string{"state", "fun", "name"} {
		if _, given := keywords.Delete(key); !given {
			return nil, refusal{code: exitCompile, lines: []string{fmt.Sprintf("Missing %q data", key)}}
		}
	}
	single := singleArgs{a.Data.Text("state") + "." + a.Data.Text("fun"), a.Data.Text("name"), a.singleOptions, keywords}
	result, err := f.one(ctx, env, cmp.Or(a.Data.Text("__id__"), single.Name), single)
	exit, _ := result.(job.Exit)
	results, _ := exit.Value.(*value.Dict)
	for _, exit.Value = range results.All() {
		break
	}
	return exit, err
}
