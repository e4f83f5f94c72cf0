package pkg

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"natron/internal/system/packages"
	"natron/state"
)

func downloaded(ctx context.Context, m machine, a latestArgs) (state.Plan, error) {
	wanted, err := m.Targets(a.Selection)
	if err != nil || len(wanted) == 0 {
		return state.Unchanged("No packages to download provided"), err
	}
	missing, err := m.notDownloaded(ctx, wanted, a.IgnoreEpoch)
	if err != nil || len(missing) == 0 {
		return state.Unchanged("%s", alreadyDownloaded(wanted)), err
	}
	names, changes := strings.Join(packages.Names(missing), ", "), expect(missing, "downloaded")
	a.DownloadOnly, a.Reinstall = true, true // or an installed package would not be fetched
	return state.Change(state.Would(changes, "The following packages would be downloaded: %s", names), state.Done(changes, "Packages downloaded: %s", names),
		func(ctx context.Context) error { return m.download(ctx, missing, a) }), nil
}

func alreadyDownloaded(wanted []packages.Target) string {
	if slices.ContainsFunc(wanted, func(t packages.Target) bool { return t.Version != "" }) {
		return "All specified packages (matching specified versions) are already downloaded"
	}
	return "All specified packages are already downloaded"
}

func (m machine) notDownloaded(ctx context.Context, wanted []packages.Target, ignoreEpoch *bool) ([]packages.Target, error) {
	have, err := m.Downloads(ctx)
	_, missing := partition(wanted, func(t packages.Target) bool {
		return m.Satisfies(slices.Collect(maps.Keys(have[t.Name])), t.Version, packages.Matching{IgnoreEpoch: ignoreEpoch})
	})
	return missing, err
}

func (m machine) download(ctx context.Context, targets []packages.Target, a latestArgs) error {
	if m.NeedsRefresh(a.Refresh) {
		if _, err := m.Refresh(ctx, a.Options); err != nil {
			return err
		}
	}
	if _, err := m.install(ctx, targets, a.Options); err != nil {
		return fmt.Errorf("An error was encountered while downloading package(s): %w", err)
	}
	failed, err := m.notDownloaded(ctx, targets, a.IgnoreEpoch)
	if len(failed) > 0 {
		return fmt.Errorf("The following packages failed to download: %s", spell(failed))
	}
	return err
}
