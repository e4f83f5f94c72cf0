package sys

import (
	"context"
	"maps"
	"slices"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
	"natron/renderer"
	"natron/state/custom"
)

// AboutMaster returns the functions that describe what runs on a master, which a minion cannot import.
func AboutMaster(runners func() job.Table) []job.Function {
	runnerFunctions := func(context.Context, *job.Env) (all []described) {
		table := runners()
		for _, name := range slices.Sorted(maps.Keys(table)) {
			all = append(all, described{name, table[name].Doc, table[name].Spec})
		}
		return all
	}
	returnerFunctions := func(ctx context.Context, env *job.Env) (all []described) {
		names := custom.Names(ctx, env, "returners")
		for _, name := range job.MasterReturners() {
			names = append(names, name+".returner", name+".event_return")
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			all = append(all, described{name, "", args.SpecOf[job.NoArgs]()})
		}
		return all
	}
	return []job.Function{
		job.Query("sys.list_runners", "Lists the families of built-in runners.", over(runnerFunctions, families)),
		job.Query("sys.list_runner_functions", "Lists the built-in runner functions.", over(runnerFunctions, names)),
		job.Query("sys.runner_doc", "Describes runner functions and their arguments.", over(runnerFunctions, docs)),
		job.Query("sys.runner_argspec", "Lists the arguments of runner functions.", over(runnerFunctions, argspecs)),
		job.Query("sys.list_returners", "Lists the returners.", over(returnerFunctions, families)),
		job.Query("sys.list_returner_functions", "Lists the returners' functions.", over(returnerFunctions, names)),
	}
}

func renderers(_ context.Context, _ *job.Env, a struct {
	Patterns []string `arg:",rest"`
}) (value.Value, error) {
	return value.ListFrom(slices.DeleteFunc(renderer.Names(), func(name string) bool {
		return len(a.Patterns) > 0 && !slices.ContainsFunc(a.Patterns, func(pattern string) bool { return glob.Match(pattern, name) })
	})), nil
}
