package states

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/value"
	"natron/state/compile"
	"natron/state/run"
	"natron/state/sls"
	"natron/state/top"
)

// loader gives a compiler its states. It may change env, which the compiler and the run share.
type loader func(ctx context.Context, env *job.Env, compiler *compile.Compiler) error

// request is one run of states.
type request struct {
	runOptions
	function string
	load     loader
	only     string
}

// run takes the minion's turn, compiles a fresh pillar and the states, and runs them.
func (f family) run(ctx context.Context, env *job.Env, r request) (value.Value, error) {
	if !r.Concurrent {
		patience, err := r.patience(env)
		if err != nil {
			return nil, err
		}
		release, err := takeTurn(ctx, env, r.function, patience)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	if !job.Nested(ctx) {
		defer dropPauses(env)
	}
	prepared, err := r.prepare(ctx, env)
	if err != nil {
		return nil, err
	}
	graph, err := r.compile(ctx, prepared)
	if none, ok := errors.AsType[noStates](err); ok {
		return none.result(), nil
	} else if err != nil {
		return nil, err
	}
	report, err := run.Run(ctx, prepared, graph, run.Options{
		States: f.states, Test: prepared.Config.Bool("test"), Mock: r.Mock, Only: r.only, Before: obeyPauses(env),
		CompilePillar: func(ctx context.Context) (*value.Dict, error) { return r.compilePillar(ctx, env) },
	})
	if err != nil {
		return nil, err
	}
	return r.result(env, report), nil
}

func (r request) compile(ctx context.Context, env *job.Env) (*compile.Graph, error) {
	if r.Events != nil {
		configure(env, "state_events", *r.Events)
	}
	compiler := compile.New(env)
	compiler.Partial = r.only != ""
	if err := r.load(ctx, env, compiler); err != nil {
		return nil, err
	}
	compiler.Exclude(r.excluded())
	graph, err := compiler.Graph()
	for _, warning := range compiler.Warnings {
		env.Log.Info(warning.Message, "file", warning.File, "line", warning.Line)
	}
	return graph, err
}

func configure(env *job.Env, key string, v value.Value) {
	env.Config = env.Config.With(value.DictOf(key, v))
}

func (r request) result(env *job.Env, report run.Report) job.Exit {
	if r.Terse || env.Config.Text("state_data") == "terse" {
		for _, tag := range report.Results.Keys() {
			if result := report.Results.Dict(value.Str(tag)); result.Get("result") == true && !value.Truth(result.Get("changes")) {
				report.Results.Delete(tag)
			}
		}
	}
	if report.Failed {
		return job.Exit{Value: report.Results, Code: exitFailure}
	}
	return job.Exit{Value: report.Results}
}

// noStates says why a highstate is empty, which Salt reports as one failed state.
type noStates string

func (n noStates) Error() string { return string(n) }

func (n noStates) result() job.Exit {
	return job.Exit{Code: exitFailure, Value: value.DictOf("no_|-states_|-states_|-None", value.DictOf(
		"result", false, "comment", string(n), "name", "No States", "changes", &value.Dict{}, "__run_num__", 0))}
}

type applyArgs struct {
	Mods names `arg:"mods" doc:"The SLS to apply, as a list or with commas."`
	highstateArgs
}

func (f family) apply(ctx context.Context, env *job.Env, a applyArgs) (value.Value, error) {
	if a.Mods == nil {
		return f.highstate(ctx, env, a.highstateArgs)
	}
	return f.sls(ctx, env, slsArgs{a.Mods, a.runOptions})
}

func (f family) test(ctx context.Context, env *job.Env, a applyArgs) (value.Value, error) {
	a.Test = testFlag{given: true, on: true}
	return f.apply(ctx, env, a)
}

type highstateArgs struct {
	runOptions
	Whitelist names `arg:"whitelist,keyword" doc:"The only SLS of the top file to apply."`
}

func (f family) highstate(ctx context.Context, env *job.Env, a highstateArgs) (value.Value, error) {
	if len(disabledFiles(env, names{"highstate"})) > 0 {
		return job.Exit{Code: exitCompile, Value: value.DictOf(
			"name", "Salt highstate run is disabled. To re-enable, run state.enable highstate", "result", "False", "comment", "Disabled")}, nil
	}
	return f.run(ctx, env, request{runOptions: a.runOptions, function: "state.highstate", load: a.load})
}

func (a highstateArgs) load(ctx context.Context, env *job.Env, compiler *compile.Compiler) error {
	selection, err := a.syncedTop(ctx, env)
	if err != nil {
		return err
	}
	if len(selection) == 0 {
		return noStates("No Top file or master_tops data matches found. Please see master log for details.")
	}
	for i := range selection {
		selection[i].Items = slices.DeleteFunc(selection[i].Items, func(item top.Item) bool {
			return a.Whitelist != nil && !slices.Contains(a.Whitelist, item.SLS)
		})
	}
	if compiler.Load(ctx, selection); compiler.Empty() {
		return noStates("No states found for this minion")
	}
	return nil
}

func selectTop(ctx context.Context, env *job.Env) (top.Selection, error) {
	selection, err := top.Select(ctx, env)
	if err != nil {
		return nil, refusal{code: exitCompile, lines: []string{"Unable to render top file: " + err.Error()}}
	}
	return selection, nil
}

type topArgs struct {
	File string `arg:"topfn,required" doc:"The top file's path in the state tree."`
	highstateArgs
}

func (f family) top(ctx context.Context, env *job.Env, a topArgs) (value.Value, error) {
	if a.File == "" {
		return nil, errors.New("the name of the top file is empty")
	}
	return f.run(ctx, env, request{runOptions: a.runOptions, function: "state.top", load: func(ctx context.Context, env *job.Env, compiler *compile.Compiler) error {
		configure(env, "state_top", a.File)
		return a.load(ctx, env, compiler)
	}})
}

type slsArgs struct {
	Mods names `arg:"mods,required" doc:"The SLS to apply, as a list or with commas."`
	runOptions
}

func (f family) sls(ctx context.Context, env *job.Env, a slsArgs) (value.Value, error) {
	if disabled := disabledFiles(env, a.Mods); len(disabled) > 0 {
		return nil, refusal{code: exitCompile, lines: disabled}
	}
	return f.run(ctx, env, request{runOptions: a.runOptions, function: "state.sls", load: a.Mods.load})
}

func (n names) load(ctx context.Context, env *job.Env, compiler *compile.Compiler) error {
	if len(n) == 0 {
		return errors.New("no SLS is named")
	}
	configure(env, "saltenv", env.DefaultSaltenv())
	compiler.Load(ctx, top.Named(env.DefaultSaltenv(), n))
	return nil
}

type slsIDArgs struct {
	ID string `arg:"id_,required" doc:"The ID to apply."`
	slsArgs
}

func (f family) slsID(ctx context.Context, env *job.Env, a slsIDArgs) (value.Value, error) {
	if a.ID == "" {
		return nil, errors.New("the ID is empty")
	}
	result, err := f.run(ctx, env, request{runOptions: a.runOptions, function: "state.sls_id", load: a.Mods.load, only: a.ID})
	if errors.Is(err, run.ErrNoSuchID) {
		err = fmt.Errorf("No matches for ID '%s' found in SLS '%s' within saltenv '%s'", a.ID, strings.Join(a.Mods, ","), cmp.Or(a.Saltenv, env.DefaultSaltenv()))
	}
	return result, err
}

type templateArgs struct {
	Template string `arg:"tem,required" doc:"The SLS: a file's path for state.template, and text for state.template_str."`
	runOptions
}

func (f family) template(ctx context.Context, env *job.Env, a templateArgs) (value.Value, error) {
	path := strings.TrimSuffix(a.Template, ".sls") + ".sls"
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, refusal{code: exitCompile, lines: []string{fmt.Sprintf("Specified SLS %s on local filesystem cannot be found.", path), err.Error()}}
	}
	return f.run(ctx, env, request{runOptions: a.runOptions, function: "state.template", load: loadText(path, sls.Parse(strings.TrimSuffix(path, ".sls")), text)})
}

func (f family) templateText(ctx context.Context, env *job.Env, a templateArgs) (value.Value, error) {
	return f.run(ctx, env, request{runOptions: a.runOptions, function: "state.template_str", load: loadText("<template-str>", sls.Name{}, []byte(a.Template))})
}

func loadText(path string, name sls.Name, text []byte) loader {
	return func(ctx context.Context, _ *job.Env, compiler *compile.Compiler) error {
		compiler.LoadText(ctx, path, name, text)
		return nil
	}
}
