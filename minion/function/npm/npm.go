// Package npm holds the execution functions for Node packages, which exist only where npm does.
package npm

import (
	"context"
	"slices"
	"strings"

	"natron/internal/apps/npm"
	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the npm family.
func Functions() []job.Function {
	return job.Where(program.Installed("npm"),
		job.Define("npm.list", "Describes the installed packages.", list),
		job.Define("npm.install", "Installs packages, or a project's dependencies.", install),
		job.Define("npm.uninstall", "Uninstalls packages.", uninstall),
		job.Define("npm.cache_list", "Lists the keys in npm's cache.", listCache),
		job.Define("npm.cache_clean", "Removes a package from the cache, or empties it.", cleanCache),
		job.Define("npm.cache_path", "Returns the cache's folder.", cachePath),
	)
}

type packageArgs struct {
	Pkgs []string `arg:"pkg|pkgs" doc:"The packages."`
	npm.Place
	_ args.Ignored `arg:"depth|silent,keyword"`
}

func list(ctx context.Context, env *job.Env, a packageArgs) (value.Value, error) {
	all, err := a.List(ctx, env)
	chosen := &value.Dict{}
	for name, description := range all.Clone().Named() {
		if len(a.Pkgs) == 0 || slices.Contains(a.Pkgs, name) {
			chosen.Set(name, description)
		}
	}
	return chosen, err
}

type installArgs struct {
	packageArgs
	DryRun bool `arg:"dry_run,keyword" doc:"Only report what would change."`
}

func install(ctx context.Context, env *job.Env, a installArgs) (value.Value, error) {
	return a.Install(ctx, env, a.DryRun, a.Pkgs...)
}

func uninstall(ctx context.Context, env *job.Env, a packageArgs) (value.Value, error) {
	return true, a.Tool(env).With("uninstall", "--").Do(ctx, a.Pkgs...)
}

type cacheArgs struct {
	Name string `arg:"path" doc:"One package, in place of all."`
	npm.Place
	Force bool `arg:"force,keyword" doc:"Needed to empty the whole cache."`
}

func listCache(ctx context.Context, env *job.Env, a cacheArgs) (value.Value, error) {
	keys, err := a.Cached(ctx, env, a.Name)
	return value.ListFrom(keys), err
}

func cleanCache(ctx context.Context, env *job.Env, a cacheArgs) (value.Value, error) {
	return true, a.CleanCache(ctx, env, a.Name, a.Force)
}

func cachePath(ctx context.Context, env *job.Env, a npm.Place) (value.Value, error) {
	output, err := a.Tool(env).Read(ctx, "config", "get", "cache")
	return strings.TrimSpace(output), err
}
