// Package pkg has the states that install, upgrade, hold and remove packages.
package pkg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/system/packages"
	"natron/internal/value"
	"natron/state"
	"natron/state/source"
)

// Functions returns the pkg states.
func Functions() []state.Function {
	return []state.Function{
		state.Watching("pkg.installed", "Installs packages, at the versions given.", with(installed), with(installed)),
		state.Watching("pkg.latest", "Installs packages, and keeps them at the newest version.", with(latest), with(latest)),
		state.Watching("pkg.downloaded", "Downloads packages to the package manager's cache.", with(downloaded), with(downloaded)),
		state.Define("pkg.group_installed", "Installs a group's mandatory and default packages (dnf).", with(groupInstalled)),
		state.Define("pkg.patch_installed", "Installs the updates of some advisories (dnf).", with(patchInstalled)),
		state.Define("pkg.patch_downloaded", "Downloads the updates of some advisories (dnf).", with(patchDownloaded)),
		state.Define("pkg.uptodate", "Upgrades every package.", with(uptodate)),
		state.Define("pkg.removed", "Removes packages.", with(uninstall("remove"))),
		state.Define("pkg.purged", "Removes packages and their configuration.", with(uninstall("purge"))),
		state.Define("pkg.held", "Holds packages at their version.", with(held)),
		state.Define("pkg.unheld", "Releases held packages.", with(unheld)),
	}
}

// machine is a state's view of the package manager.
type machine struct {
	*packages.Manager
	env state.Env
	has *packages.Inventory
}

func with[T any](plan func(context.Context, machine, T) (state.Plan, error)) func(context.Context, state.Env, T) (state.Plan, error) {
	return func(ctx context.Context, env state.Env, a T) (state.Plan, error) {
		manager, err := packages.For(env.Env)
		if err != nil {
			return state.Plan{}, err
		}
		inventory, err := manager.Inventory(ctx)
		if err != nil {
			return state.Plan{}, err
		}
		return plan(ctx, machine{manager, env, inventory}, a)
	}
}

func (m machine) install(ctx context.Context, targets []packages.Target, options packages.Options) (*value.Dict, error) {
	return m.Install(ctx, targets, options, source.Fetcher(m.env.Env))
}

// afterRefresh is for a plan that depends on the repositories' indexes. A dry run may not download
// them, so it goes by those at hand; a real run refreshes and plans again.
func (m machine) afterRefresh(refresh bool, options packages.Options, plan func() (state.Plan, error)) (state.Plan, error) {
	stale, err := plan()
	if !refresh {
		return stale, err
	}
	if err != nil {
		stale.Preview = state.Result{Comment: err.Error()}
	}
	return state.Plan{Preview: stale.Preview, Apply: func(ctx context.Context) (state.Result, error) {
		if _, err := m.Refresh(ctx, options); err != nil {
			return state.Result{}, err
		}
		fresh, err := plan()
		if err != nil {
			return state.Result{}, err
		}
		return fresh.Run(ctx)
	}}, nil
}

type removeArgs struct {
	packages.Selection
	IgnoreEpoch *bool `arg:"ignore_epoch" doc:"Compare versions without their epochs."`
}

func uninstall(verb string) func(context.Context, machine, removeArgs) (state.Plan, error) {
	return func(_ context.Context, m machine, a removeArgs) (state.Plan, error) {
		wanted, err := m.Targets(a.Selection)
		if err != nil {
			return state.Plan{}, err
		}
		purge := verb == "purge"
		isThere := func(has *packages.Inventory, t packages.Target) bool {
			return m.Satisfies(has.Installed[t.Name], t.Version, packages.Matching{IgnoreEpoch: a.IgnoreEpoch}) || purge && has.Removed[t.Name] != nil
		}
		targets, absent := partition(wanted, func(t packages.Target) bool { return isThere(m.has, t) })
		if len(targets) == 0 {
			return state.Unchanged("%s", m.nothingToRemove(wanted, purge)), nil
		}
		preview := state.Would(expect(targets, verb+"d"), "The following packages will be %sd: %s.", verb, sorted(targets))
		return state.Plan{Preview: preview, Apply: func(ctx context.Context) (state.Result, error) {
			changes, err := m.Remove(ctx, targets, purge)
			if err != nil {
				return state.Result{Changes: changes}, err
			}
			after, err := m.Inventory(ctx)
			if err != nil {
				return state.Result{Changes: changes}, err
			}
			if left, _ := partition(targets, func(t packages.Target) bool { return isThere(after, t) }); len(left) > 0 {
				return state.Result{Changes: changes}, fmt.Errorf("The following packages failed to %s: %s.", verb, sorted(left))
			}
			if len(absent) > 0 {
				return state.Done(changes, "The following packages were not installed: %s The following packages were %sd: %s.", sorted(absent), verb, sorted(targets)), nil
			}
			return state.Done(changes, "All targeted packages were %sd.", verb), nil
		}}, nil
	}
}

func (m machine) nothingToRemove(wanted []packages.Target, purge bool) string {
	switch {
	case purge:
		return "None of the targeted packages are installed or partially installed"
	case slices.ContainsFunc(wanted, func(t packages.Target) bool { return m.has.Installed[t.Name] != nil }):
		return "All specified packages (matching specified versions) are already absent"
	}
	return "All specified packages are already absent"
}

func partition[T any](items []T, test func(T) bool) (yes, no []T) {
	for _, item := range items {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

func expect(targets []packages.Target, outcome string) *value.Dict {
	changes := value.NewDict(len(targets))
	for _, target := range targets {
		changes.Set(target.Name, value.DictOf("new", outcome, "old", ""))
	}
	return changes
}

func sorted(targets []packages.Target) string {
	return strings.Join(slices.Sorted(slices.Values(packages.Names(targets))), ", ")
}
