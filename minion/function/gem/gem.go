// Package gem holds the execution functions for Ruby gems.
package gem

import (
	"context"
	"maps"
	"slices"
	"strings"

	"natron/internal/apps/gem"
	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the gem family.
func Functions() []job.Function {
	return []job.Function{
		job.Define("gem.list", "Returns the installed versions of each gem.", list),
		job.Define("gem.install", "Installs gems.", install),
		job.Define("gem.uninstall", "Uninstalls every version of some gems.", uninstall),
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

type uninstallArgs struct {
	Gems string `arg:"gems,required" doc:"The gems, with spaces between them."`
	gem.Place
}

func uninstall(ctx context.Context, env *job.Env, a uninstallArgs) (value.Value, error) {
	return true, a.Uninstall(ctx, env, strings.Fields(a.Gems)...)
}
