package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"natron/internal/system/packages"
	"natron/internal/value"
	"natron/state"
)

type latestArgs struct {
	packages.Selection
	packages.Options
	Refresh      *bool `arg:"refresh" doc:"Whether to refresh the indexes first; by default once in a run."`
	Capabilities bool  `arg:"resolve_capabilities" doc:"Take a name for the installed package that provides it."`
}

func latest(ctx context.Context, m machine, a latestArgs) (state.Plan, error) {
	if value.Truth(a.Sources) {
		return state.Plan{}, errors.New(`The "sources" parameter is not supported.`)
	}
	wanted, err := m.Targets(a.Selection)
	if err != nil || len(wanted) == 0 {
		return state.Unchanged("No packages to install provided"), err
	}
	for i := range wanted {
		wanted[i].Name = m.provider(wanted[i].Name, a.Capabilities)
	}
	return m.afterRefresh(m.NeedsRefresh(a.Refresh), a.Options, func() (state.Plan, error) {
		offered, err := m.Available(ctx, m.namesForLatest(wanted), a.Options)
		if err != nil {
			return state.Plan{}, err
		}
		changes := value.NewDict(0)
		var outdated, current []packages.Target
		for _, target := range wanted {
			name, has := target.Name, m.has.Installed[target.Name]
			if newer := m.Newer(offered[name], has); newer != "" || has == nil {
				changes.Set(name, packages.Change(m.has.Version(name), cmp.Or(newer, "installed")))
				outdated = append(outdated, packages.Target{Name: name})
			} else {
				current = append(current, target)
			}
		}
		if len(outdated) == 0 {
			return allCurrent(current), nil
		}
		preview := state.Would(changes, "The following packages would be installed/upgraded: %s", sorted(outdated))
		return state.Plan{Preview: preview, Apply: func(ctx context.Context) (state.Result, error) {
			return m.upgradeTo(ctx, outdated, current, a.Options)
		}}, nil
	})
}

// provider returns the installed package that stands for a name, if capabilities count.
func (m machine) provider(name string, capabilities bool) string {
	if !capabilities || m.has.Installed[name] != nil {
		return name
	}
	return cmp.Or(m.has.Provides[name], name)
}

// namesForLatest adds the packages of the run's other pkg.latest states, so that one question serves all.
func (m machine) namesForLatest(wanted []packages.Target) []string {
	names := packages.Names(wanted)
	for _, chunk := range m.env.Chunks {
		if chunk.Text("fun") == "latest" && chunk.Text("state") == "pkg" {
			if targets, err := m.Targets(packages.Selection{Name: chunk.Text("name"), Pkgs: chunk.Get("pkgs"), Normalize: true}); err == nil {
				names = append(names, packages.Names(targets)...)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func allCurrent(current []packages.Target) state.Plan {
	switch {
	case len(current) > 10:
		return state.Unchanged("All %d packages are up-to-date.", len(current))
	case len(current) > 1:
		return state.Unchanged("All packages are up-to-date (%s).", sorted(current))
	}
	return state.Unchanged("Package %s is already up-to-date", current[0].Name)
}

func (m machine) upgradeTo(ctx context.Context, outdated, current []packages.Target, options packages.Options) (state.Result, error) {
	changes, err := m.install(ctx, outdated, options)
	result := state.Done(changes, "The following packages were successfully installed/upgraded: %s", sorted(outdated))
	if err != nil {
		return result, fmt.Errorf("An error was encountered while installing package(s): %w", err)
	}
	if _, failed := partition(outdated, func(t packages.Target) bool { return changes.Has(t.Name) }); len(failed) > 0 {
		return result, fmt.Errorf("The following packages failed to update: %s", sorted(failed))
	}
	if len(current) > 10 {
		result.Comment += fmt.Sprintf(" %d packages were already up-to-date ", len(current))
	} else if len(current) > 0 {
		result.Comment += " The following packages were already up-to-date: " + sorted(current)
	}
	return result, nil
}

type uptodateArgs struct {
	Name         string   `arg:"name" doc:"Not used."`
	Refresh      bool     `arg:"refresh" doc:"Refresh the indexes first."`
	Pkgs         []string `arg:"pkgs" doc:"Upgrade only these packages."`
	Capabilities bool     `arg:"resolve_capabilities" doc:"Take a name for the installed package that provides it."`
	packages.Options
}

func uptodate(ctx context.Context, m machine, a uptodateArgs) (state.Plan, error) {
	for i, name := range a.Pkgs {
		a.Pkgs[i] = m.provider(name, a.Capabilities)
	}
	return m.afterRefresh(a.Refresh, a.Options, func() (state.Plan, error) {
		upgrades, err := m.Upgrades(ctx, a.Options)
		expected := value.NewDict(0)
		for _, name := range slices.Sorted(maps.Keys(upgrades)) {
			if len(a.Pkgs) == 0 || slices.Contains(a.Pkgs, name) {
				expected.Set(name, packages.Change(m.has.Version(name), upgrades[name]))
			}
		}
		if expected.Len() == 0 {
			return state.Unchanged("System is already up-to-date"), err
		}
		return state.Plan{Preview: state.Would(expected, "System update will be performed"), Apply: func(ctx context.Context) (state.Result, error) {
			changes, err := m.Upgrade(ctx, slices.DeleteFunc(a.Pkgs, func(name string) bool { return !expected.Has(name) }), a.Options)
			return state.Done(changes, "Upgrade ran successfully"), err
		}}, err
	})
}
