package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"natron/internal/args"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
)

type symlinkArgs struct {
	Name   string `arg:"name,required" doc:"The link."`
	Target string `arg:"target,required" doc:"What it leads to."`
	Owner
	Force      bool         `arg:"force" doc:"Remove a file or folder that is in the way."`
	BackupName string       `arg:"backupname" doc:"Where to move a file or folder that is in the way."`
	MakeDirs   bool         `arg:"makedirs" doc:"Make missing parent folders."`
	Mode       *files.Mode  `arg:"mode" doc:"The mode of the folders that makedirs makes."`
	Atomic     bool         `arg:"atomic" doc:"Replace a file that is in the way; a link is always replaced in one step."`
	Inherit    bool         `arg:"inherit_user_and_group" doc:"Keep the owner of an existing link, where none is given."`
	_          args.Ignored `arg:"disallow_copy_and_unlink"`
	WindowsOnly
}

func ownerOf(ctx context.Context, env state.Env, info files.Info) Owner {
	directory := accounts.Of(env.Env)
	return Owner{directory.UserName(ctx, int(info.Uid)), directory.GroupName(ctx, int(info.Gid))}
}

func (o Owner) text() string { return value.Str(o.User) + ":" + value.Str(o.Group) }

func symlink(ctx context.Context, env state.Env, a symlinkArgs) (plan state.Plan, err error) {
	if a.Name, err = absolute(ctx, env, a.Name); err != nil {
		return plan, err
	}
	info, found := files.Lstat(filepath.Clean(a.Name))
	if a.Inherit && info.IsLink() {
		current := ownerOf(ctx, env, info)
		a.Owner = Owner{cmp.Or(a.User, current.User), cmp.Or(a.Group, current.Group)}
	}
	a.Owner = a.orProcess(ctx, env)
	changes := value.DictOf("new", a.Name)
	var preview state.Result
	switch current, _ := os.Readlink(filepath.Clean(a.Name)); {
	case !found:
		preview = state.Would(changes, "Symlink %s to %s is set for creation%s", a.Name, a.Target, a.parentNote())
	case info.IsLink() && filepath.Clean(current) == filepath.Clean(a.Target):
		return a.planOwner(ctx, env, info), nil
	case info.IsLink():
		preview = state.Would(value.DictOf("change", a.Name), "Link %s target is set to be changed to %s", a.Name, a.Target)
	default:
		if err := a.checkObstacle(info); err != nil {
			return plan, err
		}
		preview = state.Would(changes, "The file or directory %s is set for removal to make way for a new symlink targeting %s", a.Name, a.Target)
	}
	return state.Change(preview, state.Done(changes, "Created new symlink %s -> %s", a.Name, a.Target), func(ctx context.Context) error {
		return a.create(ctx, env, info.IsDir() || found && !info.IsLink() && a.BackupName != "")
	}), nil
}

func (a *symlinkArgs) parentNote() string {
	switch folder := filepath.Dir(filepath.Clean(a.Name)); {
	case files.IsDir(folder):
		return ""
	case a.MakeDirs:
		return "\n" + folder + " will be created"
	default:
		return "\nDirectory " + folder + " for symlink is not present"
	}
}

func (a *symlinkArgs) checkObstacle(info files.Info) error {
	backup := a.BackupName
	if backup != "" && !filepath.IsAbs(backup) {
		if backup != filepath.Base(backup) {
			return fmt.Errorf("Backupname must be an absolute path or a file name: %s", backup)
		}
		backup = filepath.Join(filepath.Dir(filepath.Clean(a.Name)), backup)
	}
	switch _, taken := files.Lstat(backup); {
	case taken && !a.Force:
		return fmt.Errorf("Symlink & backup dest exists and Force not set. %s -> %s - backup: %s", a.Name, a.Target, backup)
	case backup != "" || a.Force || a.Atomic && !info.IsDir():
		return files.CheckRemovable(a.Name)
	case info.IsDir():
		return fmt.Errorf("Directory exists where the symlink %s should be", a.Name)
	}
	return fmt.Errorf("File exists where the symlink %s should be", a.Name)
}

func (a *symlinkArgs) create(ctx context.Context, env state.Env, obstructed bool) error {
	perms, err := a.Perms(ctx, env, a.Mode)
	if err == nil && obstructed {
		err = clearAway(env, filepath.Clean(a.Name), a.BackupName)
	} else if err == nil {
		err = ensureParent(env, a.Name, a.MakeDirs, perms, "Directory "+filepath.Dir(a.Name)+" for symlink is not present")
	}
	if err != nil {
		return err
	}
	return files.Symlink(a.Target, a.Name, perms)
}

func (a *symlinkArgs) planOwner(ctx context.Context, env state.Env, info files.Info) state.Plan {
	perms, ownerErr := a.Perms(ctx, env, nil)
	present, want := "The symlink "+a.Name+" is present", a.text()
	if *perms.UID == int(info.Uid) && *perms.GID == int(info.Gid) {
		return state.Settled(present, "Symlink "+a.Name+" is present and owned by "+want)
	}
	have := ownerOf(ctx, env, info).text()
	return state.Change(
		state.Would(value.DictOf("ownership", have), "%s, but the ownership of the symlink would be changed from %s to %s", present, have, want),
		state.Done(value.DictOf("ownership", want), "Set ownership of symlink %s to %s", a.Name, want),
		func(context.Context) error {
			if ownerErr != nil {
				return ownerErr
			}
			return files.SetPerms(a.Name, perms, false)
		})
}

type hardlinkArgs struct {
	Name   string `arg:"name,required" doc:"The link."`
	Target string `arg:"target,required" doc:"The file that it is another name of."`
	Owner
	Force    bool        `arg:"force" doc:"Replace a file that is in the way."`
	MakeDirs bool        `arg:"makedirs" doc:"Make missing parent folders, owned by user and group."`
	DirMode  *files.Mode `arg:"dir_mode" doc:"The mode of the folders that makedirs makes."`
}

func hardlink(ctx context.Context, env state.Env, a hardlinkArgs) (state.Plan, error) {
	path, err := absolute(ctx, env, a.Name)
	link, found := files.Lstat(path)
	original, _ := files.Lstat(a.Target)
	changes := value.DictOf("new", path)
	preview := state.Would(changes, "Hard link %s to %s is set for creation", path, a.Target)
	done := state.Done(changes, "Created new hard link %s -> %s", path, a.Target)
	switch {
	case err != nil:
		return state.Plan{}, err
	case !filepath.IsAbs(a.Target):
		return state.Plan{}, fmt.Errorf("Specified target %s is not an absolute path", a.Target)
	case files.IsDir(path):
		return state.Plan{}, fmt.Errorf("Unable to hard link to directory %s", path)
	case files.IsDir(a.Target):
		return state.Plan{}, fmt.Errorf("Unable to hard link from directory %s", a.Target)
	case !found:
	case link.Dev == original.Dev && link.Ino == original.Ino:
		return state.Settled("The hard link "+path+" is presently targetting "+a.Target, //nolint:misspell // as Salt prints it
			"Target of hard link "+path+" is already pointing to "+a.Target), nil
	case link.Nlink > 1:
		preview = state.Would(value.DictOf("change", path), "Link %s target is set to be changed to %s", path, a.Target)
		done = state.Done(changes, "Set target of hard link %s -> %s", path, a.Target)
	case !a.Force:
		return state.Plan{}, fmt.Errorf("File exists where the hard link %s should be", path)
	default:
		changes.Set("forced", "File for hard link was forcibly replaced")
		preview.Comment = fmt.Sprintf("The file or directory %s is set for removal to make way for a new hard link targeting %s", path, a.Target)
	}
	return state.Change(preview, done, func(ctx context.Context) error { return a.create(ctx, env, path) }), nil
}

func (a *hardlinkArgs) create(ctx context.Context, env state.Env, path string) error {
	if !files.Exists(a.Target) {
		return errors.New("Target " + a.Target + " for hard link does not exist")
	}
	perms, err := a.orProcess(ctx, env).Perms(ctx, env, a.DirMode)
	if err == nil {
		err = ensureParent(env, path, a.MakeDirs, perms, "Directory "+filepath.Dir(path)+" for hard link is not present")
	}
	if err != nil {
		return err
	}
	return files.Link(a.Target, path)
}
