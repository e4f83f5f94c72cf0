package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
	"natron/state/source"
)

type directoryArgs struct {
	Name string `arg:"name,required" doc:"The folder."`
	Owner
	DirMode        *files.Mode     `arg:"dir_mode" doc:"The mode of folders."`
	Mode           *files.Mode     `arg:"mode" doc:"The same as dir_mode, which wins."`
	FileMode       *files.Mode     `arg:"file_mode" doc:"The mode of files, with recurse; dir_mode by default."`
	Recurse        value.Value     `arg:"recurse" doc:"What to apply to all below: user, group, mode; and ignore_files, ignore_dirs or silent."`
	MaxDepth       *int            `arg:"max_depth" doc:"How many levels down recurse goes."`
	MakeDirs       bool            `arg:"makedirs" doc:"Make missing parent folders."`
	Clean          bool            `arg:"clean" doc:"Remove whatever no required file state manages."`
	ExcludePat     source.Patterns `arg:"exclude_pat" doc:"Globs, or regular expressions after E@, that clean spares."`
	FollowSymlinks bool            `arg:"follow_symlinks" doc:"Change what a link leads to, not the link."`
	Force          bool            `arg:"force" doc:"Replace a file or link that is in the way."`
	BackupName     string          `arg:"backupname" doc:"Where to move a file or link that is in the way."`
	AllowSymlink   bool            `arg:"allow_symlink" default:"true" doc:"Accept a link to a folder."`
	ChildrenOnly   bool            `arg:"children_only" doc:"Leave the folder's own owner and mode alone."`
	WindowsOnly
}

// folderPlan is what file.directory has to do.
type folderPlan struct {
	*directoryArgs
	env      state.Env
	path     string
	perms    files.Perms
	ownerErr error
	recurse  []string
	byPath   *value.Dict // what changes, for each path
	fixes    []permsFix
	removals []string
}

type permsFix struct {
	path  string
	perms files.Perms
}

func directory(ctx context.Context, env state.Env, a directoryArgs) (state.Plan, error) {
	path, err := absolute(ctx, env, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	if path != "/" {
		path = strings.TrimSuffix(path, "/")
	}
	p := &folderPlan{directoryArgs: &a, env: env, path: path, byPath: &value.Dict{}}
	a.DirMode = cmp.Or(a.DirMode, a.Mode)
	p.perms, p.ownerErr = a.Perms(ctx, env, a.DirMode)
	if p.recurse, err = a.recursion(); err != nil {
		return state.Plan{}, err
	}
	info, found := files.Lstat(path)
	if !found || !info.IsDir() && (!files.IsDir(path) || !a.AllowSymlink || a.Force) {
		return p.planNew(info, found)
	}
	if err := p.inspect(ctx, info); err != nil {
		return state.Plan{}, err
	}
	if p.byPath.Len() == 0 {
		return state.Unchanged("The directory %s is in the correct state", path), nil
	}
	return state.Plan{Preview: p.preview(), Apply: p.apply}, nil
}

func (a *directoryArgs) recursion() ([]string, error) {
	if a.MaxDepth != nil && a.Clean {
		return nil, errors.New("Cannot specify both max_depth and clean")
	}
	if !value.Truth(a.Recurse) {
		return nil, nil
	}
	if _, isList := value.Items(a.Recurse); !isList {
		return nil, errors.New(`"recurse" must be formed as a list of strings`)
	}
	words := value.Strings(a.Recurse)
	for _, word := range words {
		if !slices.Contains([]string{"user", "group", "mode", "ignore_files", "ignore_dirs", "silent"}, word) {
			return nil, errors.New(`Types for "recurse" limited to "user", "group", "mode", "ignore_files", "ignore_dirs", "silent".`)
		}
	}
	if slices.Contains(words, "ignore_files") && slices.Contains(words, "ignore_dirs") {
		return nil, errors.New(`Must not specify "recurse" options "ignore_files" and "ignore_dirs" at the same time.`)
	}
	return words, nil
}

func (p *folderPlan) preview() state.Result {
	var comment strings.Builder
	comment.WriteString("The following files will be changed:\n")
	for path := range p.byPath.Named() {
		for key, v := range p.byPath.Dict(path).Named() {
			fmt.Fprintf(&comment, "%s: %s - %s\n", path, key, value.Str(v))
		}
	}
	return state.Result{Status: state.Pending, Changes: p.byPath.Copy(), Comment: comment.String()}
}

func (p *folderPlan) planNew(obstacle files.Info, obstructed bool) (state.Plan, error) {
	kind := "File"
	if obstacle.IsLink() && !files.IsFile(p.path) {
		kind = "Symlink"
	}
	if obstructed && !p.Force && p.BackupName == "" {
		return state.Plan{}, fmt.Errorf("Specified location %s exists and is a %s", p.path, strings.ToLower(kind))
	}
	if _, taken := files.Lstat(p.BackupName); obstructed && taken && !p.Force {
		return state.Plan{}, fmt.Errorf("File exists where the backup target %s should go", p.BackupName)
	}
	p.byPath.Set(p.path, value.DictOf("directory", "new"))
	preview, done := p.preview(), state.Done(p.byPath, "")
	if obstructed && p.BackupName == "" {
		preview.Changes.Set("forced", kind+" would be forcibly replaced")
		done.Changes.Set("forced", kind+" was forcibly replaced")
	}
	return state.Plan{Preview: preview, Apply: func(context.Context) (state.Result, error) {
		err := p.ownerErr
		if err == nil && obstructed {
			err = clearAway(p.env, p.path, p.BackupName)
		}
		if err != nil {
			return state.Result{}, err
		}
		if err := ensureParent(p.env, p.path, p.MakeDirs, p.perms, "No directory to create "+p.path+" in"); err != nil {
			return done, err // Salt reports the folder that it could not make
		}
		if err := files.Mkdir(p.env.Env, p.path, p.perms); err != nil {
			return state.Result{}, err
		}
		return done, nil
	}}, nil
}

// clearAway moves what is at a path to backup, or removes it if that is "".
func clearAway(env state.Env, path, backup string) error {
	if backup == "" {
		return files.RemoveAll(path)
	}
	if !filepath.IsAbs(backup) {
		backup = filepath.Join(filepath.Dir(path), backup)
	}
	if files.Within(path, backup) {
		return fmt.Errorf("The backup %s would replace %s itself", backup, path)
	}
	if err := files.RemoveAll(backup); err != nil {
		return err
	}
	return files.Move(env.Env, path, backup)
}

func (p *folderPlan) inspect(ctx context.Context, info files.Info) error {
	if len(p.recurse) > 0 {
		if err := p.inspectBelow(p.path, 0); err != nil {
			return err
		}
	}
	if !p.ChildrenOnly {
		below := len(p.fixes)
		p.compare(p.path, info, p.perms)
		p.fixes = slices.Concat(p.fixes[below:], p.fixes[:below]) // reported last, but changed first
	}
	if !p.Clean {
		return nil
	}
	keep, err := requiredPaths(ctx, p.env, p.path)
	if err != nil {
		return err
	}
	var all []string
	p.removals, all, err = keep.strays(p.path, p.ExcludePat)
	for _, path := range all {
		p.byPath.Set(path, value.DictOf("removed", "Removed due to clean"))
	}
	return err
}

func (p *folderPlan) compare(path string, info files.Info, perms files.Perms) {
	if p.FollowSymlinks && info.IsLink() {
		var found bool
		if info, found = files.Stat(path); !found {
			return
		}
	}
	if changes := p.Differences(&value.Dict{}, &info, perms); changes.Len() > 0 {
		p.byPath.Set(path, changes)
		p.fixes = append(p.fixes, permsFix{path, perms})
	}
}

func (p *folderPlan) inherited(mode *files.Mode) (perms files.Perms) {
	if slices.Contains(p.recurse, "user") {
		perms.UID = p.perms.UID
	}
	if slices.Contains(p.recurse, "group") {
		perms.GID = p.perms.GID
	}
	if slices.Contains(p.recurse, "mode") {
		perms.Mode = mode
	}
	return perms
}

// inspectBelow goes in the order of Python's walk: a folder's files, its folders, then their contents.
func (p *folderPlan) inspectBelow(folder string, depth int) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var folders []string
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if entry.IsDir() || entry.Type()&os.ModeSymlink != 0 && files.IsDir(path) {
			folders = append(folders, path)
		} else if info, found := files.Lstat(path); found && !slices.Contains(p.recurse, "ignore_files") {
			p.compare(path, info, p.inherited(cmp.Or(p.FileMode, p.DirMode)))
		}
	}
	if p.MaxDepth != nil && depth >= *p.MaxDepth {
		return nil
	}
	for _, path := range folders {
		if info, found := files.Lstat(path); found && !slices.Contains(p.recurse, "ignore_dirs") {
			p.compare(path, info, p.inherited(p.DirMode))
		}
	}
	for _, path := range slices.DeleteFunc(folders, files.IsLink) {
		if err := p.inspectBelow(path, depth+1); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (p *folderPlan) apply(context.Context) (state.Result, error) {
	if p.ownerErr != nil {
		return state.Result{}, p.ownerErr
	}
	done := state.Done(p.byPath, "Directory %s updated", p.path)
	if p.ChildrenOnly {
		done.Comment = "Directory " + p.path + "/* updated"
	}
	if slices.Contains(p.recurse, "silent") {
		done.Changes = value.DictOf("recursion", "Changes silenced")
	}
	var failures []error
	for _, fix := range p.fixes {
		if err := files.SetPerms(fix.path, fix.perms, p.FollowSymlinks); err != nil && !errors.Is(err, os.ErrNotExist) {
			failures = append(failures, err)
			done.Changes.Delete(fix.path)
		} else if changed := p.byPath.Dict(fix.path); !changed.Has("removed") {
			done.Changes.Update(changed) // Salt repeats these at the top
		}
	}
	if len(p.removals) > 0 {
		done.Comment = "Files cleaned from directory " + p.path
		failures = append(failures, removeEach(p.removals, done.Changes))
	}
	return done, errors.Join(failures...)
}

// removeEach lists under "removed" in changes the paths that it gets rid of.
func removeEach(paths []string, changes *value.Dict) error {
	removed := value.ListOf()
	for _, path := range paths {
		if err := files.RemoveAll(path); err != nil {
			return err
		}
		removed.Append(path)
		changes.Set("removed", removed)
	}
	return nil
}
