package pkg

import (
	"context"
	"maps"
	"slices"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/packages"
	"natron/internal/value"
	"natron/state/source"
)

func dnfOnly(aliases ...job.Function) []job.Function {
	return job.Where(managedBy(false), append(aliases,
		job.Query("pkg.group_info", "Describes a group of packages (dnf).", with(describeGroup)),
		job.Query("pkg.group_diff", "Lists which of a group's packages are installed (dnf).", with(compareGroup)),
		job.Define("pkg.group_install", "Installs the packages of some groups, and returns what changed (dnf).", with(installGroups)),
		job.Query("pkg.list_patches", "Describes the advisories for the installed packages (dnf).", with(listPatches(false))),
		job.Query("pkg.list_installed_patches", "Describes the advisories that are installed (dnf).", with(listPatches(true))),
	)...)
}

type groupArgs struct {
	Name string `arg:"name,required" doc:"The group's name or id."`
	packages.Options
}

func describeGroup(ctx context.Context, m machine, a struct {
	groupArgs
	Expand bool `arg:"expand" doc:"List an environment's packages, in place of its groups."`
}) (value.Value, error) {
	group, err := m.Group(ctx, a.Name, a.Expand, a.Options)
	details := value.DictOf("type", "package group", "group", group.Title, "description", group.Description)
	if group.IsEnvironment {
		details.Set("type", "environment group")
	}
	for _, kind := range packages.MemberKinds() {
		details.Set(kind, value.ListFrom(group.Members[kind]))
	}
	return details, err
}

func compareGroup(ctx context.Context, m machine, a groupArgs) (value.Value, error) {
	has, err := m.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	group, err := m.Group(ctx, a.Name, true, a.Options)
	byKind := &value.Dict{}
	for _, kind := range packages.MemberKinds() {
		names := map[bool][]string{}
		for _, name := range group.Members[kind] {
			installed := has.Installed[name] != nil
			names[installed] = append(names[installed], name)
		}
		byKind.Set(kind, value.DictOf("installed", value.ListFrom(names[true]), "not installed", value.ListFrom(names[false])))
	}
	return byKind, err
}

func installGroups(ctx context.Context, m machine, a struct {
	Names args.CommaList `arg:"name,required" doc:"The groups."`
	packages.GroupChoice
	packages.Options
}) (value.Value, error) {
	has, err := m.Inventory(ctx)
	var targets []packages.Target
	for i := 0; i < len(a.Names) && err == nil; i++ {
		var group packages.Group
		if group, err = m.Group(ctx, a.Names[i], true, a.Options); err == nil {
			var missing []packages.Target
			missing, err = a.Missing(group, has)
			targets = append(targets, missing...)
		}
	}
	if err != nil || len(targets) == 0 {
		return &value.Dict{}, err
	}
	return m.Install(ctx, targets, a.Options, source.Fetcher(m.env))
}

func listPatches(onlyInstalled bool) func(context.Context, machine, packages.Options) (value.Value, error) {
	return func(ctx context.Context, m machine, options packages.Options) (value.Value, error) {
		advisories, err := m.Advisories(ctx, options)
		all := &value.Dict{}
		for _, id := range slices.Sorted(maps.Keys(advisories)) {
			if advisory := advisories[id]; advisory.Installed || !onlyInstalled {
				all.Set(id, value.DictOf("installed", advisory.Installed, "summary", value.ListFrom(advisory.Packages)))
			}
		}
		return all, err
	}
}
