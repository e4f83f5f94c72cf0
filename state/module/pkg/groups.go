package pkg

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/system/packages"
	"natron/internal/value"
	"natron/state"
)

type groupArgs struct {
	Name string `arg:"name" doc:"The group's name or id."`
	packages.GroupChoice
	packages.Options
}

func groupInstalled(ctx context.Context, m machine, a groupArgs) (state.Plan, error) {
	group, err := m.Group(ctx, a.Name, true, a.Options)
	if err != nil {
		return state.Plan{}, err
	}
	missing, err := a.Missing(group, m.has)
	if len(missing) == 0 {
		return state.Unchanged("Group '%s' is already installed", a.Name), err
	}
	would, done := "will be installed", "installed"
	members := slices.Concat(group.Members["mandatory"], group.Members["default"], group.Members["optional"])
	if slices.ContainsFunc(members, func(name string) bool { return m.has.Installed[name] != nil }) {
		would, done = "is partially installed and will be updated", "updated"
	}
	return state.Plan{Preview: state.Would(expect(missing, "installed"), "Group '%s' %s", a.Name, would), Apply: func(ctx context.Context) (state.Result, error) {
		changes, err := m.install(ctx, missing, a.Options)
		return state.Done(changes, "Group '%s' was %s", a.Name, done), err
	}}, err
}

type patchArgs struct {
	Name string    `arg:"name" doc:"The advisory, unless advisory_ids is given."`
	IDs  *[]string `arg:"advisory_ids" doc:"Several advisories."`
	packages.Options
}

func patchDownloaded(ctx context.Context, m machine, a patchArgs) (state.Plan, error) {
	a.DownloadOnly = true
	return patchInstalled(ctx, m, a)
}

func patchInstalled(ctx context.Context, m machine, a patchArgs) (state.Plan, error) {
	known, err := m.Advisories(ctx, a.Options)
	if err != nil {
		return state.Plan{}, err
	}
	verb, cached := "installed", map[string]map[string]string{}
	if a.DownloadOnly {
		verb = "downloaded"
		cached, err = m.Downloads(ctx)
	}
	// An advisory that dnf does not list concerns no package of this machine.
	needed, _ := partition(*cmp.Or(a.IDs, &[]string{a.Name}), func(id string) bool {
		return !known[id].Installed && slices.ContainsFunc(known[id].Packages, func(nevra string) bool { return !holdsUpdate(m, cached, nevra) })
	})
	if len(needed) == 0 {
		return state.Unchanged("Advisory patch is not needed or related packages are already %s", verb), err
	}
	expected, list := value.DictOf("advisories", value.ListFrom(needed)), strings.Join(needed, ", ")
	return state.Plan{Preview: state.Would(expected, "The following advisory patches would be %s: %s", verb, list), Apply: func(ctx context.Context) (state.Result, error) {
		changes, err := m.Patch(ctx, needed, a.Options)
		if a.DownloadOnly && err == nil {
			changes = expected
		}
		return state.Done(changes, "The following advisory patches were %s: %s", verb, list), err
	}}, err
}

// holdsUpdate reports whether the cache has name-version-release.arch, or something newer.
func holdsUpdate(m machine, cached map[string]map[string]string, nevra string) bool {
	parts := strings.Split(strings.TrimSuffix(nevra, filepath.Ext(nevra)), "-")
	cut := max(len(parts)-2, 0)
	versions := slices.Collect(maps.Keys(cached[strings.Join(parts[:cut], "-")]))
	return m.Satisfies(versions, ">="+strings.Join(parts[cut:], "-"), packages.Matching{})
}
