package archive

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/system/files"
	"natron/internal/unpack"
	"natron/internal/value"
	"natron/state"
)

func (x *extraction) plan(ctx context.Context) (state.Plan, error) {
	sum, err := x.content.Checksum(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	changed := x.record.Sum != sum.Hex
	if err := x.list(ctx, changed); err != nil {
		return state.Plan{}, err
	}
	needed, err := x.inspect()
	if err != nil {
		return state.Plan{}, err
	}
	if !needed && changed && x.SourceHashUpdate && x.record.Sum != "" {
		needed, x.reason = true, ", due to source_hash update"
	}
	remember := func() error { return x.record.save(sum.Hex, x.entries) }
	if needed {
		return state.Plan{Preview: x.preview(), Apply: func(ctx context.Context) (state.Result, error) {
			result, err := x.extract(ctx)
			if err == nil {
				err = remember()
			}
			return result, err
		}}, nil
	}
	if changed && (x.record.Sum == "" || !x.SourceHashUpdate) {
		return x.planOwners(ctx, remember)
	}
	return x.planOwners(ctx, func() error { return nil })
}

// fetch gets the archive ready for reading, once.
func (x *extraction) fetch(ctx context.Context) (err error) {
	if x.archive.Path != "" {
		return nil
	}
	if x.archive.Path, err = x.content.Local(ctx); err != nil {
		return err
	}
	expanded, err := x.archive.Expand(x.env.Config.CachePath("archives"))
	if expanded.Path != x.archive.Path {
		x.archive = expanded
		x.env.Job.Defer(func() error { return os.Remove(expanded.Path) })
	}
	return err
}

func (x *extraction) list(ctx context.Context, changed bool) (err error) {
	if !changed {
		x.entries = x.record.entries()
		return nil
	}
	if err = x.fetch(ctx); err == nil {
		x.entries, err = x.archive.List(ctx)
	}
	if x.options.Skip != nil {
		x.entries = slices.DeleteFunc(x.entries, x.options.Skip)
	}
	if err == nil && len(x.entries) == 0 {
		err = fmt.Errorf("No files were extracted from %s", x.label())
	}
	return err
}

// inspect reports whether anything of the archive is missing.
func (x *extraction) inspect() (needed bool, err error) {
	if top, anyFile := unpack.Top(x.entries); x.EnforceToplevel && (len(top) > 1 || anyFile) {
		return false, fmt.Errorf("Archive does not have a single top-level directory. To allow this archive to be extracted, set 'enforce_toplevel' to False. "+
			"To avoid a '%s-bomb' it may also be advisable to set a top-level directory by adding it to the 'name' value (for example, setting 'name' to %s/some_dir instead of %[2]s/).", x.archive.Format, x.folder)
	}
	for _, entry := range x.entries {
		path := filepath.Join(x.folder, entry.Path)
		if info, found := files.Lstat(path); !found {
			x.reason = ", due to absence of one or more files/dirs"
		} else if entry.Path != "." && !entry.IsHardLink && (info.IsDir() != entry.Mode.IsDir() || info.IsLink() != (entry.Mode&fs.ModeSymlink != 0)) {
			x.wrongKind = append(x.wrongKind, path)
		}
	}
	if len(x.wrongKind) > 0 && !x.Force && !x.Clean && !x.CleanParent {
		return false, fmt.Errorf("The below paths exist, but are the incorrect type (file instead of directory, symlink instead of file, etc.). "+
			"To proceed with extraction, set 'force' to True. Note that this will remove these paths before extracting.\n\n- %s", strings.Join(x.wrongKind, "\n- "))
	}
	return x.Overwrite || x.reason != "" || len(x.wrongKind) > 0, nil
}

func (x *extraction) trimmed(entries []unpack.Entry) (names *value.List, limit value.Value) {
	all := unpack.Names(entries)
	if x.Flags != "" { // as tar itself would list them
		for i, entry := range entries {
			all[i] = entry.Name
		}
	}
	if x.TrimOutput == 0 {
		return value.ListFrom(all), false
	}
	return value.ListFrom(x.TrimOutput.Of(all)), int(x.TrimOutput)
}

func (x *extraction) preview() state.Result {
	names, _ := x.trimmed(x.entries)
	cleaning := ""
	if x.Clean {
		cleaning = ", after cleaning destination path(s)"
	}
	return state.Would(value.DictOf("extracted_files", names), "Archive %s would be extracted to %s/%s%s", x.label(), x.folder, cleaning, x.reason)
}

func (x *extraction) extract(ctx context.Context) (result state.Result, err error) {
	result.Changes = &value.Dict{}
	perms, err := x.Perms(ctx, x.env, nil)
	if err == nil {
		err = x.fetch(ctx)
	}
	if err == nil {
		err = x.clear(result.Changes)
	}
	if err == nil && !files.IsDir(x.folder) {
		result.Changes.Set("directories_created", value.ListOf(x.folder+"/"))
		err = files.MkdirAll(x.env.Env, x.folder, files.Perms{UID: perms.UID})
	}
	if err != nil {
		return result, err
	}
	entries, err := x.archive.Extract(ctx, x.env.Env, x.folder, x.options)
	if err != nil {
		return result, err
	}
	names, limit := x.trimmed(entries)
	result.Changes.Set("extracted_files", names)
	strays := x.wronglyOwned(perms)
	if len(strays) > 0 {
		result.Changes.Set("updated ownership", true)
	}
	return state.Done(result.Changes, "%s extracted to %s/%s. Output was trimmed to %s number of lines", x.label(), x.folder, x.reason, value.Str(limit)), setOwners(strays, perms)
}

// clear removes what clean, clean_parent and force say must go first.
func (x *extraction) clear(changes *value.Dict) error {
	if x.CleanParent && files.Exists(x.folder) {
		changes.Set("removed", "Directory "+x.folder+"/ was removed prior to the extraction")
		return files.RemoveAll(x.folder)
	}
	doomed, removed := x.wrongKind, value.ListOf()
	if x.Clean {
		doomed = x.topPaths()
	}
	for _, path := range doomed {
		info, found := files.Lstat(path)
		if !found {
			continue
		}
		if err := files.RemoveAll(path); err != nil { // outermost first, so never through a link in the folder
			return err
		}
		if info.IsDir() {
			path += "/"
		}
		removed.Append(path)
		changes.Set("removed", removed)
	}
	return nil
}

func (x *extraction) topPaths() []string {
	top, _ := unpack.Top(x.entries)
	for i := range top {
		top[i] = filepath.Join(x.folder, top[i])
	}
	return top
}

func (x *extraction) wronglyOwned(perms files.Perms) (strays []string) {
	if perms == (files.Perms{}) {
		return nil
	}
	roots := x.topPaths()
	if x.EnforceOwnershipOn != "" {
		roots = []string{x.EnforceOwnershipOn}
	} else if slices.ContainsFunc(x.entries, func(entry unpack.Entry) bool { return entry.Path == "." }) {
		roots = append(roots, x.folder)
	}
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			if info, found := files.Lstat(path); found && x.Differences(&value.Dict{}, &info, perms).Len() > 0 {
				strays = append(strays, path)
			}
			if path == x.folder && x.EnforceOwnershipOn == "" {
				return fs.SkipDir
			}
			return nil
		})
	}
	return strays
}

func setOwners(paths []string, perms files.Perms) error {
	for _, path := range paths {
		if err := files.SetPerms(path, perms, false); err != nil {
			return err
		}
	}
	return nil
}

func (x *extraction) planOwners(ctx context.Context, remember func() error) (state.Plan, error) {
	const present = "All files in archive are already present"
	perms, ownerErr := x.Perms(ctx, x.env, nil)
	strays := x.wronglyOwned(perms)
	preview, done := state.Done(nil, present), state.Done(nil, present)
	if len(strays) > 0 {
		done.Changes = value.DictOf("updated ownership", true)
		preview = state.Would(done.Changes, present+". Ownership would be updated on one or more files/directories.")
	}
	return state.Change(preview, done, func(context.Context) error {
		if ownerErr != nil {
			return ownerErr
		}
		return cmp.Or(setOwners(strays, perms), remember())
	}), nil
}
