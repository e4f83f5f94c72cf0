// Package pkg has the functions that ask and drive the package manager.
package pkg

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/packages"
	"natron/internal/value"
	"natron/state/source"
)

// Functions returns the pkg functions.
func Functions() []job.Function {
	latestVersion := job.Define("pkg.latest_version", "Returns the version that packages would be installed or upgraded to, or ''.", with(latestVersion))
	upgrading := job.Define("pkg.upgrade", "Upgrades packages, and returns what changed.", with(upgrade))
	refreshing := job.Define("pkg.refresh_db", "Downloads the repositories' indexes.", with(refresh)).Ordered("cache_valid_time", "failhard")
	return slices.Concat(inspecting(), aptOnly(), dnfOnly(upgrading.Alias("pkg.update"), refreshing.Alias("pkg.clean_metadata")), []job.Function{
		upgrading, refreshing,
		job.Query("pkg.version", "Returns the installed version of packages, or ''.", with(version)),
		job.Query("pkg.version_cmp", "Returns -1, 0 or 1 as the first version is older, the same or newer.", with(compare)),
		job.Query("pkg.list_pkgs", "Returns the installed packages and their versions.", with(list)).Ordered("versions_as_list", "removed"),
		job.Query("pkg.normalize_name", "Returns a name without the machine's own architecture.", with(normalize)),

		job.Query("pkg.list_holds", "Returns the packages that are held.", with(listHolds)),
		job.Query("pkg.list_repo_pkgs", "Returns the versions on offer of packages.", with(listOffered)),
		latestVersion, latestVersion.Alias("pkg.available_version"),
		job.Define("pkg.upgrade_available", "Reports whether a package has a newer version.", with(upgradeAvailable)),
		job.Define("pkg.list_upgrades", "Returns the upgrades on offer.", with(listUpgrades)),
		job.Define("pkg.install", "Installs packages, and returns what changed.", with(install)).Ordered("name", "refresh"),
		job.Define("pkg.remove", "Removes packages, and returns what changed.", with(remove(false))).Ordered("name", "pkgs"),
		job.Define("pkg.purge", "Removes packages and their configuration.", with(remove(true))).Ordered("name", "pkgs"),
		job.Define("pkg.autoremove", "Removes the dependencies that nothing needs.", with(autoremove)),
		job.Define("pkg.hold", "Holds packages at their version.", with(hold(true))).Ordered("name", "pkgs", "sources"),
		job.Define("pkg.unhold", "Releases held packages.", with(hold(false))).Ordered("name", "pkgs", "sources"),
	})
}

type machine struct {
	*packages.Manager
	env *job.Env
}

func with[T any](run func(context.Context, machine, T) (value.Value, error)) func(context.Context, *job.Env, T) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a T) (value.Value, error) {
		manager, err := packages.For(env)
		if err != nil {
			return nil, err
		}
		return run(ctx, machine{manager, env}, a)
	}
}

func (m machine) refreshIf(ctx context.Context, wanted bool, options packages.Options) (err error) {
	if wanted {
		_, err = m.Refresh(ctx, options)
	}
	return err
}

type namesArgs struct {
	Names []value.Value `arg:",rest" doc:"The packages."`
}

func (a namesArgs) names() []string { return value.Strings(value.Tuple(a.Names)) }

// alone returns the only answer if only one name was given.
func alone(names []string, answers *value.Dict) value.Value {
	if len(names) == 0 {
		return ""
	}
	if answer, found := answers.Find(names[0]); found && len(names) == 1 {
		return answer
	}
	return answers
}

type formArgs struct {
	AsList bool         `arg:"versions_as_list" doc:"Give each package's versions as a list."`
	_      args.Ignored `arg:"use_context|saltenv|refresh"`
}

func (a formArgs) show(inventory map[string][]string, name string) value.Value {
	if a.AsList {
		return value.ListFrom(inventory[name])
	}
	return strings.Join(inventory[name], ",")
}

func version(ctx context.Context, m machine, a struct {
	namesArgs
	formArgs
}) (value.Value, error) {
	inventory, err := m.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	versions := value.NewDict(len(a.Names))
	for _, pattern := range a.names() {
		names := []string{pattern}
		if glob.IsPattern(pattern) {
			names = slices.DeleteFunc(slices.Sorted(maps.Keys(inventory.Installed)), func(name string) bool { return !glob.Match(pattern, name) })
		}
		for _, name := range names {
			versions.Set(name, a.show(inventory.Installed, name))
		}
	}
	return alone(a.names(), versions), nil
}

func list(ctx context.Context, m machine, a struct {
	formArgs
	Removed bool `arg:"removed" doc:"List the packages of which only the configuration is left."`
}) (value.Value, error) {
	inventory, err := m.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	chosen := inventory.Installed
	if a.Removed {
		chosen = inventory.Removed
	}
	versions := value.NewDict(len(chosen))
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		versions.Set(name, a.show(chosen, name))
	}
	return versions, nil
}

func compare(_ context.Context, m machine, a struct {
	First       string `arg:"pkg1,required" doc:"A version."`
	Second      string `arg:"pkg2,required" doc:"Another version."`
	IgnoreEpoch bool   `arg:"ignore_epoch" doc:"Leave out the epochs."`
}) (value.Value, error) {
	if a.IgnoreEpoch {
		return m.Compare(packages.WithoutEpoch(a.First), packages.WithoutEpoch(a.Second)), nil
	}
	return m.Compare(a.First, a.Second), nil
}

func normalize(_ context.Context, m machine, a struct {
	Name string `arg:"name,required" doc:"The package."`
}) (value.Value, error) {
	return m.Normalize(a.Name), nil
}

func listHolds(ctx context.Context, m machine, _ job.NoArgs) (value.Value, error) {
	holds, err := m.Holds(ctx)
	return value.ListFrom(holds), err
}

type offerArgs struct {
	namesArgs
	packages.Options
	Refresh bool `arg:"refresh,keyword" default:"true" doc:"Refresh the indexes first."`
}

func listOffered(ctx context.Context, m machine, a struct {
	namesArgs
	packages.Options
}) (value.Value, error) {
	offered, err := m.Available(ctx, a.names(), a.Options)
	versions := value.NewDict(len(offered))
	for _, name := range slices.Sorted(maps.Keys(offered)) {
		versions.Set(name, value.ListFrom(offered[name]))
	}
	return versions, err
}

func latestVersion(ctx context.Context, m machine, a offerArgs) (value.Value, error) {
	if err := m.refreshIf(ctx, a.Refresh, a.Options); err != nil {
		return nil, err
	}
	inventory, err := m.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	offered, err := m.Available(ctx, a.names(), a.Options)
	versions := value.NewDict(len(a.Names))
	for _, name := range a.names() {
		versions.Set(name, m.Newer(offered[name], inventory.Installed[name]))
	}
	return alone(a.names(), versions), err
}

func upgradeAvailable(ctx context.Context, m machine, a struct {
	Name string `arg:"name,required" doc:"The package."`
	offerArgs
}) (value.Value, error) {
	a.Names = []value.Value{a.Name}
	newer, err := latestVersion(ctx, m, a.offerArgs)
	return value.Truth(newer), err
}

type upgradeArgs struct {
	Refresh bool     `arg:"refresh" default:"true" doc:"Refresh the indexes first."`
	Pkgs    []string `arg:"pkgs|name,keyword" doc:"Only these packages."`
	packages.Options
}

func listUpgrades(ctx context.Context, m machine, a upgradeArgs) (value.Value, error) {
	if err := m.refreshIf(ctx, a.Refresh, a.Options); err != nil {
		return nil, err
	}
	a.DistUpgrade = cmp.Or(a.DistUpgrade, new(true))
	upgrades, err := m.Upgrades(ctx, a.Options)
	versions := value.NewDict(len(upgrades))
	for _, name := range slices.Sorted(maps.Keys(upgrades)) {
		if a.Pkgs == nil || slices.Contains(a.Pkgs, name) {
			versions.Set(name, upgrades[name])
		}
	}
	return versions, err
}

func upgrade(ctx context.Context, m machine, a upgradeArgs) (value.Value, error) {
	if err := m.refreshIf(ctx, a.Refresh, a.Options); err != nil {
		return nil, err
	}
	return m.Upgrade(ctx, a.Pkgs, a.Options)
}

func refresh(ctx context.Context, m machine, options packages.Options) (value.Value, error) {
	return m.Refresh(ctx, options)
}

func install(ctx context.Context, m machine, a struct {
	packages.Selection
	packages.Options
	Refresh bool `arg:"refresh" doc:"Refresh the indexes first."`
}) (value.Value, error) {
	targets, err := m.Targets(a.Selection)
	if err != nil || len(targets) == 0 {
		return value.NewDict(0), err
	}

	if err := m.refreshIf(ctx, a.Refresh, a.Options); err != nil {
		return nil, err
	}
	return m.Install(ctx, targets, a.Options, source.Fetcher(m.env))
}

func remove(purge bool) func(context.Context, machine, packages.Selection) (value.Value, error) {
	return func(ctx context.Context, m machine, selection packages.Selection) (value.Value, error) {
		targets, err := m.Targets(selection)
		if err != nil {
			return nil, err
		}
		return m.Remove(ctx, targets, purge)
	}
}

func autoremove(ctx context.Context, m machine, a struct {
	ListOnly bool `arg:"list_only" doc:"Only list them."`
	Purge    bool `arg:"purge" doc:"Remove their configuration too."`
}) (value.Value, error) {
	if a.ListOnly {
		names, err := m.Unneeded(ctx)
		return value.ListFrom(names), err
	}
	return m.Autoremove(ctx, a.Purge)
}

func hold(wanted bool) func(context.Context, machine, packages.Selection) (value.Value, error) {
	return func(ctx context.Context, m machine, selection packages.Selection) (value.Value, error) {
		targets, err := m.Targets(selection)
		if err != nil {
			return nil, err
		}
		holds, err := m.Holds(ctx)
		if err != nil {
			return nil, err
		}
		reports := value.NewDict(len(targets))
		var wrong []string
		for _, name := range packages.Names(targets) {
			changes := slices.Contains(holds, name) != wanted
			if reports.Set(name, packages.HoldReport(name, wanted, changes)); changes {
				wrong = append(wrong, name)
			}
		}
		return reports, m.SetHold(ctx, wrong, wanted)
	}
}
