// Package gem holds the states that manage Ruby gems.
package gem

import (
	"context"
	"slices"
	"strings"

	"natron/internal/apps/gem"
	"natron/internal/release"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the gem family.
func Functions() []state.Function {
	return []state.Function{
		plans.Define("gem.installed", "Installs a gem.", installed),
		plans.Define("gem.removed", "Uninstalls every version of a gem.", removed),
		plans.Define("gem.sources_add", "Adds a repository of gems.", sourceAdded),
		plans.Define("gem.sources_remove", "Removes a repository of gems.", sourceRemoved),
	}
}

type installedArgs struct {
	Name string `arg:"name" doc:"The gem."`
	gem.Options
}

func installed(ctx context.Context, env state.Env, a installedArgs) (state.Plan, error) {
	gems, err := a.List(ctx, env.Env)
	if !slices.ContainsFunc(gems[a.Name], func(version string) bool { return release.Satisfies(version, a.Version) }) {
		install := func(ctx context.Context) error { return a.Install(ctx, env.Env, a.Name) }
		return plans.Change(value.DictOf(a.Name, "Installed"), install, "The gem %s would have been installed", "Gem was successfully installed", a.Name), err
	} else if strings.ContainsAny(a.Version, "<>") {
		return state.Unchanged("Installed Gem meets version requirements."), nil
	}
	return state.Unchanged("Gem is already installed."), nil
}

type removedArgs struct {
	Name string `arg:"name" doc:"The gem."`
	gem.Place
}

func removed(ctx context.Context, env state.Env, a removedArgs) (state.Plan, error) {
	if gems, err := a.List(ctx, env.Env); gems[a.Name] == nil {
		return state.Unchanged("Gem is not installed."), err
	}
	uninstall := func(ctx context.Context) error { return a.Uninstall(ctx, env.Env, a.Name) }
	return plans.Change(value.DictOf(a.Name, "Removed"), uninstall, "The gem %s would have been removed", "Gem was successfully removed.", a.Name), nil
}

type sourceArgs struct {
	Name string `arg:"name" doc:"The repository's URL."`
	gem.Place
}

func sourceAdded(ctx context.Context, env state.Env, a sourceArgs) (state.Plan, error) {
	if sources, err := a.Sources(ctx, env.Env); err != nil || slices.Contains(sources, a.Name) {
		return state.Unchanged("Gem source is already added."), err
	}
	return plans.Change(value.DictOf(a.Name, "Installed"), a.Tool(ctx, env.Env).Step("sources", "--add="+a.Name),
		"The gem source %s would have been added.", "Gem source was successfully added.", a.Name), nil
}

func sourceRemoved(ctx context.Context, env state.Env, a sourceArgs) (state.Plan, error) {
	if sources, err := a.Sources(ctx, env.Env); !slices.Contains(sources, a.Name) {
		return state.Unchanged("Gem source is already removed."), err
	}
	return plans.Change(value.DictOf(a.Name, "Removed"), a.Tool(ctx, env.Env).Step("sources", "--remove="+a.Name),
		"The gem source would have been removed.", "Gem source was successfully removed."), nil
}
