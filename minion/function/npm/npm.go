// Package npm holds the execution functions for Node packages, which exist only where npm does.
package npm

import (
	"context"
	"slices"

	"natron/internal/apps/npm"
	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the npm family.
func Functions() []job.Function {
	return job.Where(program.Installed("npm"),
		job.Define("npm.list", "Describes the installed packages.", list),
		job.Define("npm.install", "Installs packages, or a project's dependencies.", change("install")),
		job.Define("npm.uninstall", "Uninstalls packages.", change("uninstall")),
	)
}

type packageArgs struct {
	Pkgs []string `arg:"pkg|pkgs" doc:"The packages."`
	npm.Place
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

func change(command string) func(context.Context, *job.Env, packageArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a packageArgs) (value.Value, error) {
		return true, a.Tool(env).With(command, "--").Do(ctx, a.Pkgs...)
	}
}
