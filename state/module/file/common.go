package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"natron/internal/args"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
)

// WindowsOnly are the arguments that have no effect on Linux in Salt either.
type WindowsOnly struct {
	_ args.Ignored `arg:"win_owner|win_perms|win_deny_perms|win_inheritance|win_perms_reset"`
}

// absolute returns a state's path with ~ expanded.
func absolute(ctx context.Context, env state.Env, name string) (string, error) {
	path := accounts.Of(env.Env).ExpandHome(ctx, name)
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("Specified file %s is not an absolute path", name)
	}
	return path, nil
}

// Owner is a user and a group, each a name, a number or nil. Changes report them as they were given.
type Owner struct {
	User  value.Value `arg:"user|owner" doc:"The user that owns it."`
	Group value.Value `arg:"group" doc:"The group that owns it."`
}

func given(v value.Value) bool { return v != nil && v != "" && v != false }

// Perms resolves the owner. An account that is missing gets an id that no file has, and an error.
func (o Owner) Perms(ctx context.Context, env state.Env, mode *files.Mode) (files.Perms, error) {
	perms := files.Perms{Mode: mode}
	var userErr, groupErr error
	if given(o.User) {
		perms.UID, userErr = resolved(accounts.Of(env.Env).UID(ctx, value.Str(o.User)))
	}
	if given(o.Group) {
		perms.GID, groupErr = resolved(accounts.Of(env.Env).GID(ctx, value.Str(o.Group)))
	}
	return perms, errors.Join(userErr, groupErr)
}

func resolved(id int, err error) (*int, error) {
	if err != nil {
		id = -2
	}
	return &id, err
}

// orProcess fills in the minion's own user, and the user's primary group.
func (o Owner) orProcess(ctx context.Context, env state.Env) Owner {
	directory := accounts.Of(env.Env)
	if !given(o.User) {
		o.User = directory.UserName(ctx, os.Geteuid())
	}
	if !given(o.Group) {
		user, _ := directory.User(ctx, value.Str(o.User)) // a user without an account gets group 0, as in Salt
		o.Group = directory.GroupName(ctx, user.GID)
	}
	return o
}

// Differences adds to changes what a file lacks of perms, which are this owner's.
func (o Owner) Differences(changes *value.Dict, info *files.Info, perms files.Perms) *value.Dict {
	if perms.UID != nil && *perms.UID != int(info.Uid) {
		changes.Set("user", o.User)
	}
	if perms.GID != nil && *perms.GID != int(info.Gid) {
		changes.Set("group", o.Group)
	}
	if perms.Mode != nil && *perms.Mode != info.Perm() && !info.IsLink() {
		changes.Set("mode", perms.Mode.String())
	}
	return changes
}

// newFile describes a file that the minion has just made.
func newFile(mode files.Mode) *files.Info {
	var info files.Info
	info.Uid, info.Gid, info.Mode = uint32(os.Geteuid()), uint32(os.Getegid()), uint32(mode)
	return &info
}

// modeOrKeep is a mode, or the word keep for that of the source.
type modeOrKeep struct {
	mode *files.Mode
	keep bool
}

func (m *modeOrKeep) UnmarshalArg(v value.Value) error {
	if m.keep = strings.EqualFold(value.Str(v), "keep"); m.keep || !given(v) {
		return nil
	}
	return args.Convert(v, &m.mode)
}

// searchable returns the mode for the folders of a file: whoever may use the file may enter them.
func searchable(mode *files.Mode) *files.Mode {
	if mode == nil {
		return nil
	}
	result := *mode & 0o777
	for shift := 0; shift <= 6; shift += 3 {
		if result>>shift&7 != 0 {
			result |= 1 << shift
		}
	}
	return &result
}

// ensureParent makes a path's folder if that is allowed, and otherwise fails with the complaint.
func ensureParent(env state.Env, path string, makeDirs bool, perms files.Perms, complaint string) error {
	folder := filepath.Dir(filepath.Clean(path))
	if makeDirs {
		return files.MkdirAll(env.Env, folder, perms)
	}
	if !files.IsDir(folder) {
		return errors.New(complaint)
	}
	return nil
}

// fromData returns the pillar values or grains at some paths, joined by newlines if there are several.
func fromData(data *value.Dict, kind string, paths value.Value, delimiter string) (value.Value, error) {
	var texts []string
	_, several := value.Items(paths)
	for _, path := range value.Strings(paths) {
		found, ok := value.Traverse(data, path, delimiter)
		if !ok {
			return nil, fmt.Errorf("%s %s does not exist", kind, path)
		}
		if !several {
			return found, nil
		}
		texts = append(texts, value.Str(found))
	}
	return strings.Join(texts, "\n"), nil
}
