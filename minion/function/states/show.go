package states

import (
	"context"
	"slices"

	"natron/internal/job"
	"natron/internal/value"
	"natron/renderer"
	"natron/state/compile"
	"natron/state/sls"
	"natron/state/top"
)

// view is what a show function makes of the loaded states.
type view func(*compile.Compiler) (value.Value, error)

func show(ctx context.Context, env *job.Env, options compileOptions, load loader, view view) (value.Value, error) {
	env, err := options.prepare(ctx, env)
	if err != nil {
		return nil, err
	}
	compiler := compile.New(env)
	if err := load(ctx, env, compiler); err != nil {
		return nil, err
	}
	return view(compiler)
}

func ofHighstate(view view) body[compileOptions] {
	return func(ctx context.Context, env *job.Env, a compileOptions) (value.Value, error) {
		return show(ctx, env, a, func(ctx context.Context, env *job.Env, compiler *compile.Compiler) error {
			selection, err := selectTop(ctx, env)
			compiler.Load(ctx, selection)
			return err
		}, view)
	}
}

type showArgs struct {
	Mods names `arg:"mods,required" doc:"The SLS, as a list or with commas."`
	compileOptions
}

func ofSLS(view view) body[showArgs] {
	return func(ctx context.Context, env *job.Env, a showArgs) (value.Value, error) {
		return show(ctx, env, a.compileOptions, a.Mods.load, view)
	}
}

func showHigh(compiler *compile.Compiler) (value.Value, error) {
	high, err := compiler.High()
	high = high.Clone()
	renderer.MarkOrdered(high)
	return high, err
}

func showLowstate(compiler *compile.Compiler) (value.Value, error) {
	chunks, err := compiler.Lowstate()
	return value.ListFrom(compile.Lows(chunks)), err
}

func showDeclared(compiler *compile.Compiler) (value.Value, error) {
	chunks, err := compiler.Declared()
	return value.ListFrom(compile.Lows(chunks)), err
}

func showStates(compiler *compile.Compiler) (value.Value, error) {
	chunks, err := compiler.Lowstate()
	files := &value.Dict{}
	for _, chunk := range chunks {
		files.Set(chunk.SLS, nil)
	}
	return value.ListOf(files.Keys()...), err
}

func compiles(compiler *compile.Compiler) (value.Value, error) {
	if _, err := compiler.High(); err != nil {
		return job.Exit{Value: false, Code: exitCompile}, nil
	}
	return true, nil
}

type idArgs struct {
	IDs names `arg:"ids,required" doc:"The IDs, as a list or with commas."`
	showArgs
}

func idExists(ctx context.Context, env *job.Env, a idArgs) (value.Value, error) {
	return show(ctx, env, a.compileOptions, a.Mods.load, func(compiler *compile.Compiler) (value.Value, error) {
		high, err := compiler.High()
		return !slices.ContainsFunc(a.IDs, func(id string) bool { return !high.Has(id) }), err
	})
}

func showTop(ctx context.Context, env *job.Env, a compileOptions) (value.Value, error) {
	selection, err := a.selection(ctx, env)
	return selection.Value(), err
}

func (o compileOptions) selection(ctx context.Context, env *job.Env) (top.Selection, error) {
	env, err := o.prepare(ctx, env)
	if err != nil {
		return nil, err
	}
	return selectTop(ctx, env)
}

func showUsage(ctx context.Context, env *job.Env, a compileOptions) (value.Value, error) {
	selection, err := a.selection(ctx, env)
	if err != nil {
		return nil, err
	}
	envs, err := env.Files.Envs(ctx)
	usage, assigned := &value.Dict{}, selection.Value()
	for _, saltenv := range envs {
		all, err := sls.Matching(ctx, env.Files, saltenv, sls.Parse("*"))
		if err != nil {
			return nil, err
		}
		usage.Set(saltenv, usageOf(all, value.Strings(assigned.Get(saltenv))))
	}
	return usage, err
}

func usageOf(all []sls.Name, assigned []string) *value.Dict {
	used, unused := value.ListOf(), value.ListOf()
	for _, name := range all {
		if slices.Contains(assigned, name.String()) {
			used.Append(name.String())
		} else {
			unused.Append(name.String())
		}
	}
	return value.DictOf("used", used, "unused", unused, "count_all", len(all), "count_used", len(used.Items), "count_unused", len(unused.Items))
}
