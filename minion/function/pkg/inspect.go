package pkg

import (
	"context"
	"maps"
	"slices"
	"time"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/packages"
	"natron/internal/value"
)

// inspecting returns the functions that look into packages.
func inspecting() []job.Function {
	return []job.Function{
		job.Query("pkg.owner", "Returns the packages that files belong to.", with(owner)),
		job.Query("pkg.file_list", "Returns the files that packages installed.", with(fileList)),
		job.Query("pkg.file_dict", "Returns the files that each of some packages installed.", with(fileDict)),
		job.Query("pkg.info_installed", "Describes installed packages.", with(describeInstalled)),
		job.Query("pkg.list_downloaded", "Describes the package files in the package manager's cache.", with(listDownloaded)),
		job.Define("pkg.verify", "Describes the files of packages that are not as they were installed.", with(verify)),
	}
}

func owner(ctx context.Context, m machine, a namesArgs) (value.Value, error) {
	owners := value.NewDict(len(a.Names))
	for _, path := range a.names() {
		name, err := m.Owner(ctx, path)
		if err != nil {
			return nil, err
		}
		owners.Set(path, name)
	}
	return alone(a.names(), owners), nil
}

func (m machine) filesOf(ctx context.Context, names []string) (*value.Dict, error) {
	byPackage := value.NewDict(len(names))
	for _, name := range names {
		paths, err := m.Files(ctx, name)
		if err != nil {
			return nil, err
		}
		byPackage.Set(name, value.ListFrom(paths))
	}
	return byPackage, nil
}

func fileList(ctx context.Context, m machine, a namesArgs) (value.Value, error) {
	byPackage, err := m.filesOf(ctx, a.names())
	var all []string
	for _, paths := range byPackage.Named() {
		all = append(all, value.Strings(paths)...)
	}
	return value.DictOf("errors", value.ListOf(), "files", value.ListFrom(all)), err
}

func fileDict(ctx context.Context, m machine, a namesArgs) (value.Value, error) {
	byPackage, err := m.filesOf(ctx, a.names())
	return value.DictOf("errors", value.ListOf(), "packages", byPackage), err
}

func describeInstalled(ctx context.Context, m machine, a struct {
	namesArgs
	Attributes args.CommaList `arg:"attr" doc:"The only details to return."`
	FailHard   bool           `arg:"failhard" default:"true" doc:"False passes over a package that is not installed."`
}) (value.Value, error) {
	has, err := m.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	names, all := a.names(), &value.Dict{}
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(has.Installed))
	}
	for _, name := range names {
		if has.Installed[name] == nil && !a.FailHard {
			continue
		}
		details, err := m.Details(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, key := range details.Keys() {
			if a.Attributes != nil && !slices.Contains(a.Attributes, value.Str(key)) {
				details.Delete(key)
			}
		}
		all.Set(name, details)
	}
	return all, nil
}

func listDownloaded(ctx context.Context, m machine, _ job.NoArgs) (value.Value, error) {
	downloads, err := m.Downloads(ctx)
	all := value.NewDict(len(downloads))
	for _, name := range slices.Sorted(maps.Keys(downloads)) {
		versions := &value.Dict{}
		for _, version := range slices.SortedFunc(maps.Keys(downloads[name]), m.Compare) {
			path := downloads[name][version]
			info, _ := files.Stat(path)
			versions.Set(version, value.DictOf("path", path, "size", int(info.Size), "creation_date_time_t", int(info.Ctim.Sec),
				"creation_date_time", time.Unix(info.Ctim.Unix()).UTC().Format("2006-01-02T15:04:05")))
		}
		all.Set(name, versions)
	}
	return all, err
}

func verify(ctx context.Context, m machine, a struct {
	namesArgs
	packages.Verification
}) (value.Value, error) {
	return m.Verify(ctx, a.names(), a.Verification)
}
