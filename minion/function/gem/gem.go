// Package gem holds the execution functions for Ruby gems.
package gem

import (
	"context"
	"maps"
	"slices"
	"strings"

	"natron/internal/apps/gem"
	"natron/internal/job"
	"natron/internal/system/observed"
	"natron/internal/value"
)

// Functions returns the gem family.
func Functions() []job.Function {
	return []job.Function{
		job.Define("gem.list", "Returns the installed versions of each gem.", list),
		job.Define("gem.install", "Installs gems.", install),
		job.Define("gem.uninstall", "Uninstalls every version of some gems.", uninstall),
		job.Define("gem.update", "Updates gems.", update),
		job.Define("gem.update_system", "Updates RubyGems itself.", updateSystem),
		job.Define("gem.version", "Returns the version of RubyGems.", version),
		job.Define("gem.list_upgrades", "Returns the newest version of each gem that is out of date.", listUpgrades),
		job.Define("gem.sources_list", "Lists the repositories.", listSources),
		job.Define("gem.sources_add", "Adds a repository.", changeSources("--add=")),
		job.Define("gem.sources_remove", "Removes a repository.", changeSources("--remove=")),
	}
}

type listArgs struct {
	Prefix string `arg:"prefix" doc:"List only the gems whose names start so."`
	gem.Place
}

func list(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
	gems, err := a.List(ctx, env)
	versions := &value.Dict{}
	for _, name := range slices.Sorted(maps.Keys(gems)) {
		if strings.HasPrefix(name, a.Prefix) {
			versions.Set(name, value.ListFrom(gems[name]))
		}
	}
	return versions, err
}

type installArgs struct {
	Gems string `arg:"gems,required" doc:"The gems, with spaces between them."`
	gem.Options
}

func install(ctx context.Context, env *job.Env, a installArgs) (value.Value, error) {
	return true, a.Install(ctx, env, strings.Fields(a.Gems)...)
}

type gemsArgs struct {
	Gems string `arg:"gems,required" doc:"The gems, with spaces between them."`
	gem.Place
}

func uninstall(ctx context.Context, env *job.Env, a gemsArgs) (value.Value, error) {
	return true, a.Uninstall(ctx, env, strings.Fields(a.Gems)...)
}

// change runs a command that changes something, and returns its output.
func change(ctx context.Context, env *job.Env, place gem.Place, words ...string) (value.Value, error) {
	defer observed.Forget(env)
	output, err := place.Tool(ctx, env).Read(ctx, words...)
	return strings.TrimSpace(output), err
}

func update(ctx context.Context, env *job.Env, a gemsArgs) (value.Value, error) {
	names := strings.Fields(a.Gems)
	if err := gem.CheckNames(names); err != nil {
		return nil, err
	}
	return change(ctx, env, a.Place, append([]string{"update"}, names...)...)
}

type systemArgs struct {
	Version string `arg:"version" doc:"The version; by default the newest."`
	gem.Place
}

func updateSystem(ctx context.Context, env *job.Env, a systemArgs) (value.Value, error) {
	return change(ctx, env, a.Place, "update", strings.TrimSuffix("--system="+a.Version, "="))
}

func version(ctx context.Context, env *job.Env, a gem.Place) (value.Value, error) {
	output, err := a.Tool(ctx, env).Ask(ctx, "--version")
	return strings.TrimSpace(output), err
}

func listUpgrades(ctx context.Context, env *job.Env, a gem.Place) (value.Value, error) {
	output, err := a.Tool(ctx, env).Ask(ctx, "outdated")
	latest := &value.Dict{}
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) == 4 && words[2] == "<" { // name (old < new)
			latest.Set(words[0], strings.TrimSuffix(words[3], ")"))
		}
	}
	return latest, err
}

func listSources(ctx context.Context, env *job.Env, a gem.Place) (value.Value, error) {
	sources, err := a.Sources(ctx, env)
	return value.ListFrom(sources), err
}

type sourceArgs struct {
	URL string `arg:"source_uri,required" doc:"The repository's URL."`
	gem.Place
}

func changeSources(flag string) func(context.Context, *job.Env, sourceArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a sourceArgs) (value.Value, error) {
		return change(ctx, env, a.Place, "sources", flag+a.URL)
	}
}
