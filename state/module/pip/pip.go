// Package pip holds the states that manage Python packages and virtual environments.
package pip

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"natron/internal/apps/pip"
	"natron/internal/release"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

// Functions returns the pip and virtualenv families.
func Functions() []state.Function {
	managed := plans.Define("virtualenv.managed", "Ensures that a virtual environment exists, with its packages.", virtualenv)
	return []state.Function{
		plans.Define("pip.installed", "Installs Python packages.", installed),
		plans.Define("pip.removed", "Uninstalls a Python package.", removed),
		plans.Define("pip.uptodate", "Upgrades every Python package.", upToDate),
		managed, managed.Alias("virtualenv.manage"),
	}
}

type installedArgs struct {
	Name string    `arg:"name" doc:"The requirement, such as django >= 4.2."`
	Pkgs *[]string `arg:"pkgs" doc:"Several requirements, in place of the name."`
	Repo string    `arg:"repo" doc:"The URL to install from, in place of the name."`
	pip.Options
}

// lacking sorts requirements into those that the installed packages meet and those that pip has to see.
func lacking(requirements []string, have pip.Installed, o pip.Options) (wanted, comments []string) {
	for _, requirement := range requirements {
		name, versions := pip.Parse(requirement)
		current, found := have[pip.Key(name)]
		pinned := strings.HasPrefix(versions, "==") && !strings.Contains(versions, "*")
		if found && release.Satisfies(current.Version, versions) && !o.Force && !o.Ignore && (!o.Upgrade || pinned) {
			comments = append(comments, "Python package "+requirement+" was already installed")
		} else {
			wanted = append(wanted, requirement)
		}
	}
	return wanted, comments
}

// foresee returns what installing would change. Pip is asked only where the list of packages cannot tell.
func foresee(ctx context.Context, env state.Env, o pip.Options, wanted []string, have pip.Installed) []string {
	unclear := len(o.Files) > 0 || slices.ContainsFunc(wanted, func(requirement string) bool {
		name, _ := pip.Parse(requirement)
		return name == "" || strings.Contains(requirement, ";") || o.Upgrade && have[pip.Key(name)].Name != ""
	})
	if unclear && !o.Force && !o.Ignore {
		if would, known := o.Predict(ctx, env.Env, wanted); known {
			return would.Since(have)
		}
	}
	return slices.Concat(wanted, []string(o.Editable), []string(o.Files))
}

// install returns the packages as they are afterwards, even if pip fails halfway.
func install(ctx context.Context, env state.Env, o pip.Options, wanted []string) (pip.Installed, error) {
	_, err := o.Install(ctx, env.Env, wanted)
	after, unlisted := o.List(ctx, env.Env, o.Target)
	return after, cmp.Or(err, unlisted)
}

func installed(ctx context.Context, env state.Env, a installedArgs) (state.Plan, error) {
	requirements := *cmp.Or(a.Pkgs, &[]string{cmp.Or(a.Repo, a.Name)})
	if len(a.Files) > 0 || len(a.Editable) > 0 {
		requirements = nil
	} else if len(requirements) == 0 {
		return state.Unchanged("No packages to install provided"), nil
	}
	have, err := a.List(ctx, env.Env, a.Target)
	if err != nil {
		return state.Plan{}, err
	}
	wanted, comments := lacking(requirements, have, a.Options)
	words := a.wording(wanted, comments)
	coming := foresee(ctx, env, a.Options, wanted, have)
	if len(coming) == 0 {
		return state.Unchanged("%s", words.settled), nil
	}
	return state.Plan{Preview: state.Would(a.changes(coming), "%s", words.would), Apply: func(ctx context.Context) (state.Result, error) {
		after, err := install(ctx, env, a.Options, wanted)
		if a.Force || a.Ignore {
			for _, requirement := range wanted {
				name, _ := pip.Parse(requirement)
				have = maps.Clone(have)
				delete(have, pip.Key(name))
			}
		}
		changes := a.changes(after.Since(have))
		if changes.Len() == 0 && !a.Force {
			return state.Done(nil, "%s", words.settled), err
		}
		return state.Done(changes, "%s", words.done), err
	}}, nil
}

func (a installedArgs) changes(packages []string) *value.Dict {
	changes := &value.Dict{}
	for _, pkg := range packages {
		switch {
		case len(a.Files) > 0:
			changes.Set("requirements", true)
		case len(a.Editable) > 0:
			changes.Set("editable", true)
		default:
			changes.Set(pkg, "Installed")
		}
	}
	return changes
}

type wording struct{ settled, would, done string }

func (a installedArgs) wording(wanted, comments []string) wording {
	if len(a.Files) > 0 {
		files := strings.Join(a.Files, ",")
		return wording{"Requirements were already installed.", "Requirements file '" + files + "' will be processed.", "Successfully processed requirements file " + files + "."}
	} else if from := strings.Join(a.Editable, ","); from != "" {
		done := "Package successfully installed from VCS checkout " + from + "."
		return wording{done, `Package will be installed in editable mode (i.e. setuptools "develop mode") from ` + from + ".", done}
	}
	then := func(last string) string { return strings.Join(append(slices.Clip(comments), last), "\n") }
	would := "Python package(s) set to be installed:\n" + strings.Join(wanted, "\n")
	if len(wanted) == 1 && len(comments) == 0 {
		would = "Python package " + wanted[0] + " is set to be installed"
	}
	settled := "All specified packages are already installed"
	if a.Upgrade {
		settled += " and up-to-date"
	}
	return wording{then(settled), would, then("All packages were successfully installed")}
}

type removedArgs struct {
	Name string `arg:"name" doc:"The package."`
	pip.Removal
}

func removed(ctx context.Context, env state.Env, a removedArgs) (state.Plan, error) {
	if have, err := a.List(ctx, env.Env, ""); have[pip.Key(a.Name)].Name == "" {
		return state.Unchanged("Package is not installed."), err
	}
	uninstall := func(ctx context.Context) error {
		_, err := a.Uninstall(ctx, env.Env, []string{a.Name})
		return err
	}
	return plans.Change(value.DictOf(a.Name, "Removed"), uninstall, "Package %s is set to be removed", "Package was successfully removed.", a.Name), nil
}

type upToDateArgs struct {
	Name string `arg:"name" doc:"A name for the state."`
	pip.Place
}

func upToDate(ctx context.Context, env state.Env, a upToDateArgs) (state.Plan, error) {
	upgrades, err := a.Upgrades(ctx, env.Env)
	if len(upgrades) == 0 {
		return state.Unchanged("System is already up-to-date."), err
	}
	coming := &value.Dict{}
	for _, upgrade := range upgrades {
		coming.Set(upgrade.Name, plans.OldNew(upgrade.Version, upgrade.Latest))
	}
	return state.Plan{Preview: state.Would(coming, "System update will be performed"), Apply: func(ctx context.Context) (state.Result, error) {
		changes, err := a.UpgradeAll(ctx, env.Env)
		return state.Done(changes, "Upgrade successful."), err
	}}, nil
}
