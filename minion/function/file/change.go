package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/value"
)

func changing() []job.Function {
	return []job.Function{
		action("file.set_mode", "Set a path's mode, and return it.", setMode),
		action("file.chown", "Set the user and group that own a path.", owning(true)),
		action("file.lchown", "Set the user and group that own a link itself.", owning(false)),
		action("file.chgrp", "Set the group that owns a path.", chgrp),
		action("file.mkdir", "Make a folder and its parents.", mkdir),
		action("file.makedirs_perms", "Make a folder and its parents.", func(ctx context.Context, env *job.Env, path string, a mkdirArgs) (value.Value, error) {
			_, err := mkdir(ctx, env, path, a)
			return nil, err
		}),
		action("file.makedirs", "Make the folders that a path lies in.", makedirs),
		action("file.touch", "Make a file if it is missing, and set its times.", touch),
		action("file.remove", "Remove a file, a link or a whole folder, and return whether it was there.", remove),
		action("file.rmdir", "Remove a folder if it is empty.", rmdir),
		action("file.symlink", "Make a symbolic link.", symlink),
		action("file.link", "Make a hard link.", link),
		action("file.rename", "Rename a path.", rename),
		action("file.move", "Move a path, also into a folder or to another file system.", move),
		action("file.copy", "Copy a file or folder, with its owner and mode.", copyPath),
	}
}

type modeArgs struct {
	pathArgs
	Mode files.Mode `arg:"mode,required" doc:"The mode."`
}

func setMode(_ context.Context, _ *job.Env, path string, a modeArgs) (value.Value, error) {
	return a.Mode.String(), files.SetPerms(path, files.Perms{Mode: &a.Mode}, true)
}

type ownerArgs struct {
	pathArgs
	User  string `arg:"user" doc:"The user."`
	Group string `arg:"group" doc:"The group."`
}

func (a ownerArgs) perms(ctx context.Context, env *job.Env) (perms files.Perms, err error) {
	if a.User != "" {
		perms.UID = new(0)
		*perms.UID, err = accounts.Of(env).UID(ctx, a.User)
	}
	if a.Group != "" && err == nil {
		perms.GID = new(0)
		*perms.GID, err = accounts.Of(env).GID(ctx, a.Group)
	}
	return perms, err
}

func owning(follow bool) func(context.Context, *job.Env, string, ownerArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, path string, a ownerArgs) (value.Value, error) {
		perms, err := a.perms(ctx, env)
		if err != nil {
			return nil, err
		}
		return nil, files.SetPerms(path, perms, follow)
	}
}

type groupArgs struct {
	pathArgs
	Group string `arg:"group,required" doc:"The group."`
}

func chgrp(ctx context.Context, env *job.Env, path string, a groupArgs) (value.Value, error) {
	return owning(true)(ctx, env, path, ownerArgs{Group: a.Group})
}

type mkdirArgs struct {
	ownerArgs
	Mode *files.Mode `arg:"mode" doc:"The mode of each new folder."`
}

func mkdir(ctx context.Context, env *job.Env, path string, a mkdirArgs) (value.Value, error) {
	perms, err := a.perms(ctx, env)
	if err != nil {
		return nil, err
	}
	perms.Mode = a.Mode
	return true, files.MkdirAll(env, path, perms)
}

func makedirs(ctx context.Context, env *job.Env, path string, a mkdirArgs) (value.Value, error) {
	folder := filepath.Dir(path)
	if files.IsDir(folder) {
		return fmt.Sprintf("Directory '%s' already exists", folder), nil
	}
	_, err := mkdir(ctx, env, folder, a)
	return nil, err
}

type touchArgs struct {
	pathArgs
	Atime *int `arg:"atime" doc:"When it was last read, in seconds since 1970; now by default."`
	Mtime *int `arg:"mtime" doc:"When it was last changed, in seconds since 1970; now by default."`
}

func touch(_ context.Context, env *job.Env, path string, a touchArgs) (value.Value, error) {
	return true, files.Touch(env, path, a.Atime, a.Mtime)
}

type removeArgs struct {
	pathArgs
	_ args.Ignored `arg:"force,keyword"`
}

func remove(_ context.Context, _ *job.Env, path string, _ removeArgs) (value.Value, error) {
	_, found := files.Lstat(path)
	return found, files.RemoveAll(path)
}

type rmdirArgs struct {
	pathArgs
	Recurse   bool `arg:"recurse" doc:"First remove the empty folders in it."`
	Verbose   bool `arg:"verbose" doc:"Also return what was removed."`
	OlderThan int  `arg:"older_than" doc:"Remove only folders that have not changed for this many days."`
}

func rmdir(_ context.Context, _ *job.Env, path string, a rmdirArgs) (value.Value, error) {
	if !files.IsDir(path) {
		return nil, errors.New("A valid directory was not specified.")
	}
	old := func(info *files.Info) bool {
		return a.OlderThan == 0 || time.Unix(info.Mtim.Unix()).AddDate(0, 0, a.OlderThan).Before(time.Now())
	}
	search := files.Sweep{Selects: func(_ string, info *files.Info) bool { return a.Recurse && info.IsDir() && old(info) }}
	folders, _, _ := search.Below(path) // removing it will fail too, and say why
	if info, _ := files.Stat(path); old(&info) {
		folders = append(folders, path)
	}
	deleted, failures := value.ListOf(), value.ListOf()
	for _, folder := range folders {
		if err := files.Rmdir(folder); err != nil {
			failures.Append(value.ListOf(folder, err.Error()))
		} else {
			deleted.Append(folder)
		}
	}
	succeeded := len(failures.Items) == 0 && (a.Recurse || len(deleted.Items) > 0)
	if a.Verbose {
		return value.DictOf("deleted", deleted, "errors", failures, "result", succeeded), nil
	}
	return succeeded, nil
}

// pairArgs name two paths, of which the second is the one that changes.
type pairArgs struct {
	Src string `arg:"src,required" doc:"The existing path."`
	Dst string `arg:"dst|path,required" doc:"The new path."`
}

func (a pairArgs) expanded(ctx context.Context, env *job.Env) string {
	return pathArgs{a.Dst}.expanded(ctx, env)
}

type symlinkArgs struct {
	pairArgs
	Force  bool `arg:"force" doc:"Replace a file or link that is in the way."`
	Atomic bool `arg:"atomic" doc:"The same as force, as a link is always replaced in one step."`
}

func symlink(_ context.Context, _ *job.Env, path string, a symlinkArgs) (value.Value, error) {
	if current, err := os.Readlink(path); err == nil && filepath.Clean(current) == filepath.Clean(a.Src) {
		return true, nil
	}
	if _, found := files.Lstat(path); found && !a.Force && !a.Atomic {
		return nil, fmt.Errorf("Found existing path: %s", path)
	}
	return true, files.Symlink(a.Src, path, files.Perms{})
}

func link(_ context.Context, _ *job.Env, path string, a pairArgs) (value.Value, error) {
	if _, found := files.Lstat(path); found {
		return nil, fmt.Errorf("Could not create '%s': it exists", path)
	}
	return true, files.Link(a.Src, path)
}

func rename(ctx context.Context, env *job.Env, path string, a pairArgs) (value.Value, error) {
	from, err := absolute(ctx, env, a.Src)
	if err != nil {
		return nil, err
	}
	return true, files.Rename(from, path)
}

type moveArgs struct {
	pairArgs
	Rename bool `arg:"disallow_copy_and_unlink" doc:"Fail in place of copying to another file system."`
}

func move(ctx context.Context, env *job.Env, path string, a moveArgs) (value.Value, error) {
	from, err := absolute(ctx, env, a.Src)
	if err != nil {
		return nil, err
	}
	result := value.DictOf("result", true, "comment", fmt.Sprintf("'%s' moved to '%s'", from, path))
	if files.IsDir(path) {
		path = filepath.Join(path, filepath.Base(from))
	}
	if a.Rename {
		return result, files.Rename(from, path)
	}
	return result, files.Move(env, from, path)
}

type copyArgs struct {
	pairArgs
	Recurse        bool `arg:"recurse" doc:"Allow a folder."`
	RemoveExisting bool `arg:"remove_existing" doc:"Remove the destination folder first."`
}

func copyPath(ctx context.Context, env *job.Env, path string, a copyArgs) (value.Value, error) {
	from, err := absolute(ctx, env, a.Src)
	if err == nil {
		from, err = filepath.EvalSymlinks(from)
	}
	switch {
	case err != nil:
	case !a.Recurse && (files.IsDir(from) || files.IsDir(path)):
		err = errors.New("Cannot copy overwriting a directory without recurse flag set to true!")
	case a.RemoveExisting && files.Within(from, path):
		err = fmt.Errorf("Removing '%s' would remove the source '%s'", path, from)
	case a.RemoveExisting && files.IsDir(from):
		err = files.RemoveAll(path)
	}
	if err != nil {
		return nil, err
	}
	return true, files.CopyTree(env, from, path, os.Geteuid() == 0)
}
