// Package npm holds the states that manage Node packages.
package npm

import (
	"cmp"
	"context"
	"strings"

	"natron/internal/apps/npm"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the npm family.
func Functions() []state.Function {
	return []state.Function{
		plans.Define("npm.installed", "Installs Node packages.", installed),
		plans.Define("npm.removed", "Uninstalls a Node package.", removed),
	}
}

type named struct {
	Name string `arg:"name" doc:"The package, with @version if that matters."`
	npm.Place
}

type installedArgs struct {
	named
	Pkgs  *[]string `arg:"pkgs" doc:"Several packages, in place of the name."`
	Force bool      `arg:"force_reinstall" doc:"Install what is installed again."`
}

func installed(ctx context.Context, env state.Env, a installedArgs) (state.Plan, error) {
	have, err := a.List(ctx, env.Env)
	all := *cmp.Or(a.Pkgs, &[]string{a.Name})
	var wanted, satisfiers []string
	for _, specification := range all {
		if satisfier := npm.Satisfier(have, specification); satisfier != "" && !a.Force {
			satisfiers = append(satisfiers, satisfier)
		} else {
			wanted = append(wanted, specification)
		}
	}
	if len(wanted) == 0 {
		return state.Unchanged("Package(s) '%s' satisfied by %s", strings.Join(all, ", "), strings.Join(satisfiers, ", ")), nil
	}
	return plans.Change(plans.OldNew(&value.List{}, value.ListFrom(wanted)), a.Tool(env.Env).With("install", "--").Step(wanted...),
		"NPM package(s) '%s' are set to be installed", "Package(s) '%s' successfully installed", strings.Join(wanted, ", ")), err
}

func removed(ctx context.Context, env state.Env, a named) (state.Plan, error) {
	if have, err := a.List(ctx, env.Env); !have.Has(a.Name) {
		return state.Unchanged("Package '%s' is not installed", a.Name), err
	}
	return plans.Change(value.DictOf(a.Name, "Removed"), a.Tool(env.Env).Step("uninstall", "--", a.Name),
		"Package '%s' is set to be removed", "Package '%s' was successfully removed", a.Name), nil
}
