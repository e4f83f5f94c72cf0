package runner

import (
	"context"
	"slices"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/master"
	"natron/state/pillar"
)

// treeFunctions look at what the master serves and knows.
func treeFunctions() []job.Function {
	return []job.Function{
		job.Query("fileserver.envs", "Lists the environments.", envs),
		job.Query("fileserver.file_list", "Lists an environment's files.", listing(func(entry job.Entry) bool { return !entry.Dir })),
		job.Query("fileserver.dir_list", "Lists an environment's folders.", listing(func(entry job.Entry) bool { return entry.Dir })),
		job.Query("fileserver.symlink_list", "Returns an environment's links with their targets.", links),
		job.Query("pillar.show_pillar", "Compiles a minion's pillar.", On(showPillar)),
		job.Query("pillar.show_top", "Returns the rules of the pillar's top files, as rendered for a minion.", On(showTop)),
		job.Query("pillar.explain", "Shows which files and lines set a key of a minion's pillar.", On(explainPillar)),
		job.Query("cache.grains", "Returns the grains that minions are targeted by.", On(cachedGrains)),
		job.Query("cache.pillar", "Returns the pillars that minions are targeted by.", On(cachedPillar)),
		job.Query("config.get", "Returns one of the master's settings.", setting),
	}
}

func envs(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	names, err := env.Files.Envs(ctx)
	return value.ListFrom(slices.Sorted(slices.Values(names))), err
}

type listingArgs struct {
	Saltenv string           `arg:"saltenv" default:"base" doc:"The environment."`
	_       args.Unsupported `arg:"backend"`
}

func listing(keep func(job.Entry) bool) func(context.Context, *job.Env, listingArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a listingArgs) (value.Value, error) {
		entries, err := env.Files.List(ctx, a.Saltenv, "")
		paths := &value.List{}
		for _, entry := range entries {
			if keep(entry) {
				paths.Append(entry.Path)
			}
		}
		return paths, err
	}
}

func links(ctx context.Context, env *job.Env, a listingArgs) (value.Value, error) {
	entries, err := env.Files.List(ctx, a.Saltenv, "")
	targets := &value.Dict{}
	for _, entry := range entries {
		if entry.Link != "" {
			targets.Set(entry.Path, entry.Link)
		}
	}
	return targets, err
}

type pillarArgs struct {
	Minion    string `arg:"minion" default:"*" doc:"The minion's id."`
	Pillarenv string `arg:"pillarenv" doc:"The pillar environment."`
}

func showPillar(ctx context.Context, host *master.Host, a struct {
	pillarArgs
	_      args.Ignored `arg:"saltenv"`
	Grains *value.Dict  `arg:",extra"`
}) (value.Value, error) {
	env := host.MinionEnv(a.Minion, host.Fleet.Grains(a.Minion))
	defer env.Job.Close()
	env.Grains.Update(a.Grains)
	return pillar.Compile(ctx, env, a.Pillarenv)
}

func showTop(ctx context.Context, host *master.Host, a struct {
	pillarArgs
	_ args.Ignored `arg:"saltenv"`
}) (value.Value, error) {
	env := host.MinionEnv(a.Minion, host.Fleet.Grains(a.Minion))
	defer env.Job.Close()
	rules, err := pillar.Rules(ctx, env, a.Pillarenv)
	byEnv := &value.Dict{}
	for _, rule := range rules {
		items := &value.List{}
		if rule.Kind != "" {
			items.Append(value.DictOf("match", rule.Kind))
		}
		for _, item := range rule.Items {
			if item.Rule == nil {
				items.Append(item.SLS)
			}
		}
		value.MergeInto(byEnv, value.DictOf(rule.Env, value.DictOf(rule.Target, items)), false)
	}
	return byEnv, err
}

func explainPillar(ctx context.Context, host *master.Host, a struct {
	Key string `arg:"key,required" doc:"The key's path, such as nginx:port."`
	pillarArgs
	Delimiter string `arg:"delimiter" default:":" doc:"What separates the parts of the path."`
}) (value.Value, error) {
	env := host.MinionEnv(a.Minion, host.Fleet.Grains(a.Minion))
	defer env.Job.Close()
	return pillar.Explain(ctx, env, a.Pillarenv, a.Key, a.Delimiter)
}

func byMinion(ctx context.Context, host *master.Host, a Targeting, get func(id string) (*value.Dict, error)) (value.Value, error) {
	matched, err := a.Match(ctx, host)
	all := value.NewDict(len(matched))
	for _, id := range matched {
		data, err := get(id)
		if err != nil {
			return nil, err
		}
		all.Set(id, data)
	}
	return all, err
}

func cachedGrains(ctx context.Context, host *master.Host, a Targeting) (value.Value, error) {
	return byMinion(ctx, host, a, func(id string) (*value.Dict, error) { return host.Fleet.Grains(id), nil })
}

func cachedPillar(ctx context.Context, host *master.Host, a Targeting) (value.Value, error) {
	return byMinion(ctx, host, a, func(id string) (*value.Dict, error) { return host.PillarOf(ctx, id) })
}

func setting(_ context.Context, env *job.Env, a struct {
	Key       string        `arg:"key,required" doc:"The setting's path."`
	Default   args.Optional `arg:"default" doc:"What to return if it is not set."`
	Delimiter string        `arg:"delimiter" default:":" doc:"What separates the parts of the path."`
}) (value.Value, error) {
	if found, ok := value.Traverse(env.Config.Values(), a.Key, a.Delimiter); ok {
		return value.Clone(found), nil
	}
	return a.Default.Or(""), nil
}
