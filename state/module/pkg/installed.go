package pkg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/system/packages"
	"natron/internal/value"
	"natron/state"
	"natron/state/source"
)

type installArgs struct {
	packages.Selection
	packages.Options
	Refresh      *bool        `arg:"refresh" doc:"Whether to refresh the indexes before installing; by default once in a run."`
	Hold         *bool        `arg:"hold" doc:"Hold the packages at their version, or release them."`
	AllowUpdates bool         `arg:"allow_updates" doc:"Accept a version that is newer than the one given."`
	Capabilities bool         `arg:"resolve_capabilities" doc:"Accept a package that provides the name."`
	Verify       verification `arg:"pkg_verify" doc:"Install a package again if its files were altered; True, or a list with ignore_types and verify_options."`
}

// verification is the argument pkg_verify.
type verification struct {
	packages.Verification
	wanted bool
}

func (v *verification) UnmarshalArg(given value.Value) error {
	if _, isBool := given.(bool); isBool {
		return args.Convert(given, &v.wanted)
	}
	v.wanted = true
	var settings *value.Dict
	if err := args.Convert(given, &settings); err != nil {
		return err
	}
	unknown, err := args.SpecOf[packages.Verification]()().Decode(args.Call{Keywords: settings}, &v.Verification)
	if len(unknown) > 0 {
		return fmt.Errorf("'%s' is neither ignore_types nor verify_options", unknown[0])
	}
	return err
}

// installation is one pkg.installed.
type installation struct {
	machine
	installArgs
	wanted []packages.Target
}

func installed(ctx context.Context, m machine, a installArgs) (state.Plan, error) {
	wanted, err := m.Targets(a.Selection)
	if err != nil || len(wanted) == 0 {
		return state.Unchanged("No packages to install provided"), err
	}
	if !slices.ContainsFunc(wanted, func(t packages.Target) bool { return t.Version == packages.Latest }) {
		return installation{m, a, wanted}.plan(ctx)
	}
	refresh := m.NeedsRefresh(a.Refresh)
	a.Refresh = new(false)
	return m.afterRefresh(refresh, a.Options, func() (state.Plan, error) {
		offered, err := m.Available(ctx, packages.Names(wanted), a.Options)
		if err != nil {
			return state.Plan{}, err
		}
		resolved := slices.Clone(wanted)
		for i, target := range resolved {
			if target.Version == packages.Latest {
				has := m.has.Installed[target.Name]
				if resolved[i].Version = m.Newer(offered[target.Name], has); resolved[i].Version == "" && has != nil {
					resolved[i].Version = has[len(has)-1]
				}
			}
		}
		return installation{m, a, resolved}.plan(ctx)
	})
}

func (i installation) plan(ctx context.Context) (state.Plan, error) {
	if err := i.readFileVersions(ctx); err != nil {
		return state.Plan{}, err
	}
	present, missing := partition(i.wanted, func(t packages.Target) bool { return !i.Reinstall && i.isMet(i.has, t) })
	present, altered, err := i.splitAltered(ctx, present)
	if missing = append(missing, altered...); len(missing) == 0 || err != nil {
		plan, holdErr := i.planHolds(ctx)
		return plan, cmp.Or(err, holdErr)
	}
	i.Reinstall = i.Reinstall || len(altered) > 0
	again, fresh := partition(missing, func(t packages.Target) bool { return i.isMet(i.has, t) })
	preview := state.Would(expect(missing, "installed"), "%s", forecast(fresh, again))
	return state.Plan{Preview: preview, Apply: func(ctx context.Context) (state.Result, error) {
		changes, err := i.installMissing(ctx, missing)
		result := state.Done(changes, "%s", summary(fresh, present, again))
		if err != nil {
			return result, err
		}
		reports, err := i.applyHolds(ctx)
		for _, report := range reports {
			result.Comment += "\n" + report.Text("comment")
			noteHold(changes, report)
		}
		return result, err
	}}, nil
}

// splitAltered takes out the packages that fail pkg_verify, at the version that they have.
func (i installation) splitAltered(ctx context.Context, present []packages.Target) (intact, altered []packages.Target, err error) {
	if !i.Verify.wanted {
		return present, nil, nil
	}
	for _, target := range present {
		files, err := i.Manager.Verify(ctx, []string{target.Name}, i.Verify.Verification)
		if err != nil {
			return nil, nil, err
		}
		if versions := i.has.Installed[target.Name]; files.Len() > 0 && versions != nil {
			altered = append(altered, packages.Target{Name: target.Name, Source: target.Source, Version: versions[len(versions)-1]})
		} else {
			intact = append(intact, target)
		}
	}
	return intact, altered, nil
}

// readFileVersions learns from its file which version is wanted of a package that is installed.
func (i installation) readFileVersions(ctx context.Context) error {
	for at, target := range i.wanted {
		if target.Source == "" || i.has.Installed[target.Name] == nil {
			continue
		}
		fetched, err := packages.Fetch(ctx, i.wanted[at:at+1], source.Fetcher(i.env.Env))
		if err != nil {
			return err
		}
		archive, err := i.Inspect(ctx, fetched[0].Source)
		if err != nil {
			return err
		}
		i.wanted[at].Source, i.wanted[at].Version = fetched[0].Source, archive.Version
	}
	return nil
}

func (i installation) isMet(has *packages.Inventory, t packages.Target) bool {
	how := packages.Matching{IgnoreEpoch: i.IgnoreEpoch, AllowUpdates: i.AllowUpdates && t.Source == ""}
	if i.Capabilities && t.Version == "" && has.Provides[t.Name] != "" {
		return true
	}
	return !has.Broken[t.Name] && i.Satisfies(has.Installed[t.Name], t.Version, how)
}

func (i installation) installMissing(ctx context.Context, missing []packages.Target) (*value.Dict, error) {
	if i.NeedsRefresh(i.Refresh) && (missing[0].Source == "" || i.Refresh != nil) {
		if _, err := i.Manager.Refresh(ctx, i.Options); err != nil {
			return nil, err
		}
	}
	changes, err := i.install(ctx, missing, i.Options)
	if err != nil {
		return changes, fmt.Errorf("Problem encountered installing package(s): %w", err)
	}
	after, err := i.Inventory(ctx)
	if err != nil || i.DownloadOnly {
		return changes, err
	}
	if _, failed := partition(missing, func(t packages.Target) bool { return i.isMet(after, t) }); len(failed) > 0 {
		return changes, fmt.Errorf("The following packages failed to install/update: %s", spell(failed))
	}
	return changes, nil
}

func spell(targets []packages.Target) string {
	words := packages.Names(targets)
	for at, target := range targets {
		if target.Source == "" {
			words[at] = target.String()
		}
	}
	return strings.Join(words, ", ")
}

func forecast(fresh, again []packages.Target) string {
	var lines []string
	if len(fresh) > 0 {
		lines = append(lines, "The following packages would be installed/updated: "+strings.Join(packages.Names(fresh), ", "))
	}
	if len(again) > 0 {
		lines = append(lines, "The following packages would be reinstalled: "+spell(again))
	}
	return strings.Join(lines, "\n")
}

func summary(fresh, present, again []packages.Target) string {
	var lines []string
	switch names := spell(fresh); {
	case len(fresh) == 0:
	case len(names) < 20:
		lines = append(lines, "The following packages were installed/updated: "+names)
	case len(fresh) == 1:
		lines = append(lines, "1 targeted package was installed/updated.")
	default:
		lines = append(lines, fmt.Sprintf("%d targeted packages were installed/updated.", len(fresh)))
	}
	if len(present) > 20 {
		lines = append(lines, fmt.Sprintf("%d targeted packages were already installed", len(present)))
	} else if len(present) > 0 {
		lines = append(lines, "The following packages were already installed: "+spell(present))
	}
	for at := range again {
		lines = append(lines, "Package "+spell(again[at:at+1])+" was reinstalled.")
	}
	return strings.Join(lines, "\n")
}

// planHolds is the plan once every package is in place.
func (i installation) planHolds(ctx context.Context) (state.Plan, error) {
	comment := "All specified packages are already installed"
	if slices.ContainsFunc(i.wanted, func(t packages.Target) bool { return t.Version != "" && t.Source == "" }) {
		comment += " and are at the desired version"
	}
	if i.Hold == nil {
		return state.Unchanged("%s", comment), nil
	}
	wrong, right, err := i.splitByHold(ctx, packages.Names(i.wanted), *i.Hold)
	done, would := state.Done(value.NewDict(0), "%s", comment), comment
	for _, name := range slices.Concat(wrong, right) {
		report := packages.HoldReport(name, *i.Hold, slices.Contains(wrong, name))
		done.Comment += ".\n" + report.Text("comment")
		would += ".\n" + strings.NewReplacer("is now being held", "is set to be held", "is no longer being held", "is set not to be held").Replace(report.Text("comment"))
		if slices.Contains(wrong, name) {
			done.Changes.Set(name, report.Get("changes"))
		}
	}
	if len(wrong) == 0 {
		return state.Plan{Preview: done}, err
	}
	return state.Change(state.Would(done.Changes, "%s", would), done, func(ctx context.Context) error { return i.SetHold(ctx, wrong, *i.Hold) }), err
}

func (i installation) applyHolds(ctx context.Context) (reports []*value.Dict, err error) {
	if i.Hold == nil {
		return nil, nil
	}
	wrong, right, err := i.splitByHold(ctx, packages.Names(i.wanted), *i.Hold)
	if err == nil {
		err = i.SetHold(ctx, wrong, *i.Hold)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(wrong, right) {
		reports = append(reports, packages.HoldReport(name, *i.Hold, slices.Contains(wrong, name)))
	}
	return reports, nil
}

// noteHold adds a change of hold to a package's change of version, on a line of its own.
func noteHold(changes, report *value.Dict) {
	name, hold := report.Text("name"), report.Dict("changes")
	if hold.Len() == 0 {
		return
	}
	if !changes.Has(name) {
		changes.Set(name, value.DictOf("new", hold.Get("new")))
		return
	}
	for side, text := range hold.Named() {
		changes.Dict(name).Set(side, strings.TrimPrefix(changes.Dict(name).Text(side)+"\n"+value.Str(text), "\n"))
	}
}
