package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state"
	"natron/state/source"
)

type pathArgs struct {
	Name string `arg:"name,required" doc:"The path."`
}

func absent(ctx context.Context, env state.Env, a pathArgs) (state.Plan, error) {
	path, err := absolute(ctx, env, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	if filepath.Clean(path) == "/" {
		return state.Plan{}, errors.New(`Refusing to make "/" absent`)
	}
	info, found := files.Lstat(strings.TrimRight(path, "/"))
	if !found {
		return state.Unchanged("File %s is not present", path), nil
	}
	kind := "File"
	if info.IsDir() {
		kind = "Directory"
	}
	changes := value.DictOf("removed", path)
	return state.Change(state.Would(changes, "%s %s is set for removal", kind, path), state.Done(changes, "Removed %s %s", strings.ToLower(kind), path),
		func(context.Context) error { return files.RemoveAll(path) }), files.CheckRemovable(path)
}

func exists(ctx context.Context, env state.Env, a pathArgs) (state.Plan, error) {
	path := accounts.Of(env.Env).ExpandHome(ctx, a.Name)
	if !files.Exists(path) {
		return state.Plan{}, fmt.Errorf("Specified path %s does not exist", path)
	}
	return state.Unchanged("Path %s exists", path), nil
}

func missing(ctx context.Context, env state.Env, a pathArgs) (state.Plan, error) {
	path := accounts.Of(env.Env).ExpandHome(ctx, a.Name)
	if files.Exists(path) {
		return state.Plan{}, fmt.Errorf("Specified path %s exists", path)
	}
	return state.Unchanged("Path %s is missing", path), nil
}

type touchArgs struct {
	Name     string `arg:"name,required" doc:"The file."`
	Atime    *int   `arg:"atime" doc:"When it was last read, in seconds since 1970; now by default."`
	Mtime    *int   `arg:"mtime" doc:"When it was last changed, in seconds since 1970; now by default."`
	MakeDirs bool   `arg:"makedirs" doc:"Make missing parent folders."`
}

func touch(ctx context.Context, env state.Env, a touchArgs) (state.Plan, error) {
	path, err := absolute(ctx, env, a.Name)
	changes, kind := value.DictOf("touched", path), "file"
	if files.IsDir(path) {
		kind = "directory"
	}
	preview, done := state.Would(changes, "Times set to be updated on file %s", path), state.Done(changes, "Updated times on %s %s", kind, path)
	if !files.Exists(path) {
		preview, done = toBeCreated(path), state.Done(value.DictOf("new", path), "Created empty file %s", path)
	}
	return state.Change(preview, done, func(context.Context) error {
		if err := ensureParent(env, path, a.MakeDirs, files.Perms{}, "Directory not present to touch file "+path); err != nil {
			return err
		}
		return files.Touch(env.Env, path, a.Atime, a.Mtime)
	}), err
}

func toBeCreated(path string) state.Result {
	return state.Would(value.DictOf("new", path), "File %s is set to be created", path)
}

type renameArgs struct {
	Name     string `arg:"name,required" doc:"The new path."`
	Source   string `arg:"source,required" doc:"The path on the minion to take."`
	Force    bool   `arg:"force" doc:"Replace what is at the new path."`
	MakeDirs bool   `arg:"makedirs" doc:"Make missing parent folders."`
}

const notOverwritten = `The target file "%s" exists and will not be overwritten`

// clearFor gets a destination ready. A file stays until the rename that replaces it.
func (a *renameArgs) clearFor(env state.Env, path, from string, folders files.Perms) error {
	old, found := files.Lstat(path)
	if !found {
		return ensureParent(env, path, a.MakeDirs, folders, "The target directory "+filepath.Dir(path)+" is not present")
	}
	if files.Within(from, path) {
		return fmt.Errorf(`Replacing "%s" would remove the source "%s"`, path, from)
	}
	if incoming, _ := files.Lstat(from); old.IsDir() || incoming.IsDir() {
		return files.RemoveAll(path)
	}
	return nil
}

func expandVariables(env state.Env, path string) string {
	return os.Expand(path, func(name string) string {
		if text, ok := process.Getenv(env.Env, name); ok {
			return text
		}
		return "$" + name
	})
}

func rename(ctx context.Context, env state.Env, a renameArgs) (state.Plan, error) {
	path, err := absolute(ctx, env, expandVariables(env, a.Name))
	if err != nil {
		return state.Plan{}, err
	}
	from := accounts.Of(env.Env).ExpandHome(ctx, expandVariables(env, a.Source))
	if _, found := files.Lstat(from); !found {
		return state.Unchanged(`Source file "%s" has already been moved out of place`, from), nil
	}
	if _, found := files.Lstat(path); found && !a.Force {
		return state.Unchanged(notOverwritten, path), nil
	}
	changes := value.DictOf(path, from)
	return state.Change(state.Would(changes, `File "%s" is set to be moved to "%s"`, from, path), state.Done(changes, `Moved "%s" to "%s"`, from, path),
		func(context.Context) error {
			if err := a.clearFor(env, path, from, files.Perms{}); err != nil {
				return err
			}
			return files.Move(env.Env, from, path)
		}), nil
}

type copyArgs struct {
	renameArgs
	Owner
	Mode     *files.Mode `arg:"mode" doc:"The copy's mode; that of the source by default."`
	DirMode  *files.Mode `arg:"dir_mode" doc:"The mode of the folders that makedirs makes."`
	Preserve bool        `arg:"preserve" doc:"Give the copy the source's owner and mode."`
	Subdir   bool        `arg:"subdir" doc:"If the name is a folder, copy into it."`
}

func copyPath(ctx context.Context, env state.Env, a copyArgs) (state.Plan, error) {
	name, err := absolute(ctx, env, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	path, from := name, accounts.Of(env.Env).ExpandHome(ctx, a.Source)
	if a.Subdir && files.IsDir(path) {
		path = filepath.Join(path, filepath.Base(from))
	}
	original, present := files.Stat(from)
	if a.Owner = a.orProcess(ctx, env); a.Preserve && present {
		a.Owner, a.Mode = ownerOf(ctx, env, original), nil
	}
	perms, ownerErr := a.Perms(ctx, env, cmp.Or(a.Mode, new(original.Perm())))
	if old, found := files.Lstat(path); found && present && !a.Force {
		return state.Unchanged(notOverwritten, path), nil
	} else if found && present && a.Differences(&value.Dict{}, &old, perms).Len() == 0 && sameTree(env, from, path) {
		return state.Unchanged(`The target file "%s" is the same as "%s"`, path, from), nil
	}
	changes := value.DictOf(path, from)
	if !a.Preserve {
		a.Differences(changes, newFile(original.Perm()), perms)
	}
	return state.Change(state.Would(changes, `File "%s" is set to be copied to "%s"`, from, path), state.Done(changes, `Copied "%s" to "%s"`, from, name),
		func(context.Context) error {
			if !present {
				return fmt.Errorf(`Source file "%s" is not present`, from)
			} else if ownerErr != nil {
				return ownerErr
			}
			return a.copy(env, from, path, perms)
		}), nil
}

func (a *copyArgs) copy(env state.Env, from, path string, perms files.Perms) error {
	from, err := filepath.EvalSymlinks(from)
	if err == nil {
		err = a.clearFor(env, path, from, files.Perms{UID: perms.UID, GID: perms.GID, Mode: cmp.Or(a.DirMode, searchable(perms.Mode))})
	}
	if err != nil {
		return err
	}
	if !files.IsDir(from) {
		original, err := files.Open(from)
		if err != nil {
			return err
		}
		defer original.Close()
		return files.WriteOverLink(env.Env, path, original, perms)
	}
	if err := files.CopyTree(env.Env, from, path, false); err != nil {
		return err
	}
	err = filepath.WalkDir(path, func(inner string, _ fs.DirEntry, err error) error {
		return cmp.Or(err, files.SetPerms(inner, files.Perms{UID: perms.UID, GID: perms.GID}, false))
	})
	return cmp.Or(err, files.SetPerms(path, perms, false))
}

// sameTree reports whether a copy has the content of its source: a file, or a folder with all in it.
func sameTree(env state.Env, from, to string) bool {
	original, _ := files.Stat(from)
	copied, _ := files.Lstat(to)
	if original.IsFile() && copied.IsFile() && original.Size == copied.Size {
		want, err := source.FileSum(env.Env, from, "sha256")
		have, _ := source.FileSum(env.Env, to, "sha256")
		return err == nil && want == have
	}
	if !original.IsDir() || !copied.IsDir() {
		return false
	}
	want, wantErr := os.ReadDir(from)
	have, haveErr := os.ReadDir(to)
	return wantErr == nil && haveErr == nil && slices.EqualFunc(want, have, func(a, b fs.DirEntry) bool {
		left, right := filepath.Join(from, a.Name()), filepath.Join(to, b.Name())
		leftTarget, _ := os.Readlink(left)
		rightTarget, _ := os.Readlink(right)
		return a.Name() == b.Name() && leftTarget == rightTarget && (leftTarget != "" || sameTree(env, left, right))
	})
}
