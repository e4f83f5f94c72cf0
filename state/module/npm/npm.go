// Package npm holds the states that manage Node packages.
package npm

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"natron/internal/apps/npm"
	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the npm family.
func Functions() []state.Function {
	return []state.Function{
		plans.Define("npm.installed", "Installs Node packages.", installed),
		plans.Define("npm.removed", "Uninstalls a Node package.", removed),
		plans.Define("npm.bootstrap", "Installs the dependencies of a project.", bootstrap),
		plans.Define("npm.cache_cleaned", "Removes a package from npm's cache, or empties it.", cacheCleaned),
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

type bootstrapArgs struct {
	Name      string            `arg:"name,required" doc:"The project's folder."`
	User      string            `arg:"user" doc:"The user that runs npm."`
	Variables program.Variables `arg:"env" doc:"Environment variables for npm."`
	_         args.Ignored      `arg:"silent"`
}

func bootstrap(ctx context.Context, env state.Env, a bootstrapArgs) (state.Plan, error) {
	if !files.IsFile(a.Name + "/package.json") { // or npm would take a folder above for the project
		return state.Plan{}, &program.NotReady{Err: fmt.Errorf("There is no package.json in %s", a.Name)}
	}
	place := npm.Place{Dir: a.Name, User: a.User, Variables: a.Variables}
	// The listing fails if a dependency is missing or of another version, and asks no registry.
	if listing, err := place.Tool(env.Env).Try(ctx, "list", "--all"); listing.Code == 0 {
		return state.Settled(a.Name+" is already bootstrapped", "Directory is already bootstrapped"), err
	}
	return plans.Change(value.DictOf(a.Name, "Bootstrapped"), place.Tool(env.Env).Step("install"),
		"%s is set to be bootstrapped", "Directory was successfully bootstrapped", a.Name), nil
}

type cacheArgs struct {
	Name      string            `arg:"name" doc:"The package; empty for all."`
	User      string            `arg:"user" doc:"The user whose cache it is."`
	Variables program.Variables `arg:"env" doc:"Environment variables for npm."`
	Force     bool              `arg:"force" doc:"Needed to empty the whole cache."`
}

func cacheCleaned(ctx context.Context, env state.Env, a cacheArgs) (state.Plan, error) {
	place, what := npm.Place{User: a.User, Variables: a.Variables}, cmp.Or(a.Name, "packages")
	if keys, err := place.Cached(ctx, env.Env, a.Name); len(keys) == 0 {
		return state.Unchanged("Package %s is not in the cache", what), err
	}
	clean := func(ctx context.Context) error { return place.CleanCache(ctx, env.Env, a.Name, a.Force) }
	return plans.Change(value.DictOf(cmp.Or(a.Name, "cache"), "Removed"), clean, "Cached %s set to be removed", "Cached %s successfully removed", what), nil
}
