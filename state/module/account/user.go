package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"natron/internal/args"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/system/users"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
)

type userArgs struct {
	users.Account
	passwordArgs
	OptionalGroups []string `arg:"optional_groups" doc:"Groups to join if they exist."`
	RemoveGroups   bool     `arg:"remove_groups" default:"true" doc:"Leave the groups that are not named, if any are."`
	AllowUIDChange bool     `arg:"allow_uid_change" doc:"Allow a new uid for an existing user."`
	AllowGIDChange bool     `arg:"allow_gid_change" doc:"Allow a new primary group for an existing user."`

	_ args.Unsupported `arg:"root,keyword"`
}

// edit gathers the differences between an account and a state, with the steps that settle them.
type edit struct {
	userArgs
	env     state.Env
	changes *value.Dict
	usermod []string
	steps   []func(ctx context.Context) error
	missing []string // groups that have to exist by the time of the change
}

func userPresent(ctx context.Context, env state.Env, a userArgs) (state.Plan, error) {
	user, err := users.Find(ctx, env.Env, a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	e := &edit{userArgs: a, env: env, changes: value.NewDict(0)}
	e.resolveGroups(ctx)
	if user == nil {
		return e.planCreation()
	}
	err = errors.Join(e.compareIDs(ctx, user), e.compareGroups(ctx, user))
	e.compareEntry(user)
	if err = errors.Join(err, e.comparePassword(), e.compareComment(user)); err != nil {
		return state.Plan{}, err
	}
	if e.changes.Len() == 0 {
		return state.Unchanged("User %s is present and up to date", a.Name), nil
	}
	return state.Plan{Preview: state.Would(e.changes, "The following user attributes are set to be changed:\n%s", listed(e.changes)), Apply: e.update}, nil
}

// resolveGroups adds the optional groups that exist to the others, and notes which of those do not.
func (e *edit) resolveGroups(ctx context.Context) {
	isMissing := func(name string) bool {
		_, err := accounts.Of(e.env.Env).Group(ctx, name)
		return err != nil
	}
	e.missing = plans.Missing(e.Groups, slices.DeleteFunc(slices.Clone(e.Groups), isMissing))
	_, hasList := value.Items(e.env.Declared.Get("groups"))
	e.Groups = append(e.Groups, slices.DeleteFunc(e.OptionalGroups, isMissing)...)
	e.RemoveGroups = e.RemoveGroups && (hasList || len(e.Groups) > 0)
	for i, key := range e.Groups {
		if gid, err := strconv.Atoi(key); err == nil {
			e.Groups[i] = accounts.Of(e.env.Env).GroupName(ctx, gid)
		}
	}
}

func (e *edit) checkGroups() error {
	if len(e.missing) > 0 {
		return fmt.Errorf("The following group(s) are not present: %s", strings.Join(e.missing, ","))
	}
	return nil
}

func (e *edit) modify(key string, wanted value.Value, flags ...string) {
	e.changes.Set(key, wanted)
	e.usermod = append(e.usermod, flags...)
}

func (e *edit) compareIDs(ctx context.Context, user *accounts.User) error {
	const refusal = "Changing %s (%d -> %v) not permitted, set allow_%[1]s_change to True to force this change. Note that this will not change file ownership."
	if e.UID != nil && *e.UID != user.UID {
		if !e.AllowUIDChange {
			return fmt.Errorf(refusal, "uid", user.UID, *e.UID)
		}
		if e.modify("uid", *e.UID, "-u", strconv.Itoa(*e.UID)); !e.Unique {
			e.usermod = append(e.usermod, "-o")
		}
	}
	if e.UserGroup != nil && *e.UserGroup {
		if own, _ := users.FindGroup(ctx, e.env.Env, e.Name); own != nil {
			e.GID = cmp.Or(e.GID, e.Name)
		}
	}
	if e.GID == "" {
		return nil
	}
	if gid, err := accounts.Of(e.env.Env).GID(ctx, e.GID); err != nil || gid != user.GID {
		if !e.AllowGIDChange {
			return fmt.Errorf(refusal, "gid", user.GID, e.GID)
		}
		e.modify("gid", e.GID, "-g", e.GID)
	}
	return nil
}

func (e *edit) compareGroups(ctx context.Context, user *accounts.User) error {
	directory := accounts.Of(e.env.Env)
	local, err := directory.LocalGroups(user.Name)
	primary := directory.GroupName(ctx, user.GID)
	if e.changes.Has("gid") {
		gid, _ := directory.GID(ctx, e.GID) // usermod names a group that is missing
		primary = directory.GroupName(ctx, gid)
	}
	toJoin := plans.Missing(e.Groups, append(local, primary))
	if len(toJoin) > 0 { // the user may be a member through LDAP
		var all []string
		all, err = users.GroupNames(ctx, e.env.Env, *user)
		toJoin = plans.Missing(toJoin, plans.Missing(all, []string{directory.GroupName(ctx, user.GID)}))
	}
	if old := directory.GroupName(ctx, user.GID); old == user.Name && old != primary && !e.RemoveGroups {
		toJoin = append(toJoin, old) // as in Salt, a user stays in the group of the same name
	}
	var toLeave []string
	if e.RemoveGroups {
		toLeave = plans.Missing(local, append([]string{primary, user.Name}, e.Groups...))
	}
	if len(toJoin)+len(toLeave) > 0 {
		wanted := slices.Compact(slices.Sorted(slices.Values(append(plans.Missing(local, toLeave), toJoin...))))
		e.modify("groups", value.ListFrom(wanted), "-G", strings.Join(wanted, ","))
	}
	return err
}

func (e *edit) compareEntry(user *accounts.User) {
	if e.Home != "" && e.Home != user.Home {
		e.modify("home", e.Home, "-d", e.Home)
	}
	// Debian gives /nonexistent to accounts that must have no home.
	if home := cmp.Or(e.Home, user.Home); e.CreateHome && !files.Exists(home) && home != "/nonexistent" {
		e.changes.Set("homeDoesNotExist", home)
		e.steps = append(e.steps, func(ctx context.Context) error { return e.makeHome(ctx, home) })
	}
	if e.Shell != "" && e.Shell != user.Shell {
		e.modify("shell", e.Shell, "-s", e.Shell)
	}
}

func (e *edit) compareComment(user *accounts.User) error {
	comment, fields, err := e.Over(user.Gecos)
	if fields.Len() > 0 {
		e.changes.Update(fields)
		e.usermod = append(e.usermod, "-c", comment)
	}
	return err
}

func (e *edit) makeHome(ctx context.Context, home string) error {
	user, err := accounts.Of(e.env.Env).User(ctx, e.Name)
	if err == nil {
		err = files.MkdirAll(e.env.Env, filepath.Dir(filepath.Clean(home)), files.Perms{})
	}
	if err != nil {
		return err
	}
	return files.Mkdir(e.env.Env, home, files.Perms{UID: &user.UID, GID: &user.GID, Mode: new(files.Mode(0o755))})
}

func (e *edit) runSteps(ctx context.Context) (err error) {
	if len(e.usermod) > 0 {
		err = users.Machine.Run(ctx, e.env.Env, e.Name, append([]string{"usermod"}, e.usermod...)...)
	}
	for _, step := range e.steps {
		if err == nil {
			err = step(ctx)
		}
	}
	return err
}

// describe returns the user's entries in passwd and shadow.
func (e *edit) describe(ctx context.Context) (*value.Dict, error) {
	info, err := users.Info(ctx, e.env.Env, e.Name)
	shadow, _ := users.Machine.Shadow(e.Name) // comparePassword has reported it, if it matters
	info.Update(shadow)
	return info, err
}

func (e *edit) update(ctx context.Context) (state.Result, error) {
	before, err := e.describe(ctx)
	if err = errors.Join(err, e.checkGroups()); err != nil {
		return state.Result{}, err
	}
	failure := e.runSteps(ctx)
	after, err := e.describe(ctx)
	changes := value.NewDict(0)
	for key, v := range after.Named() {
		// Setting a password sets its date, which is no change of its own.
		if !value.Equal(v, before.Get(key)) && (key != "lstchg" || e.Date != nil) {
			changes.Set(key, v)
		}
	}
	if changes.Has("passwd") {
		changes.Set("passwd", redacted)
	}
	if home := e.changes.Text("homeDoesNotExist"); files.IsDir(home) {
		changes.Set("home", home)
	}
	return state.Done(changes, "Updated user %s", e.Name), errors.Join(failure, err)
}

func (e *edit) planCreation() (state.Plan, error) {
	_, expected, err := e.Over("")
	if err != nil {
		return state.Plan{}, err
	}
	for key, v := range e.env.Declared.Named() {
		if v != nil && slices.Contains([]string{"name", "uid", "gid", "groups", "home", "shell"}, key) {
			expected.Set(key, value.Clone(v))
		}
	}
	return state.Plan{Preview: state.Would(expected, "User %s set to be added", e.Name), Apply: e.create}, nil
}

func (e *edit) create(ctx context.Context) (state.Result, error) {
	if err := e.checkGroups(); err != nil {
		return state.Result{}, err
	}
	if err := users.Add(ctx, e.env.Env, e.Account); err != nil {
		return state.Result{}, fmt.Errorf("Failed to create new user %s: %w", e.Name, err)
	}
	info, err := users.Info(ctx, e.env.Env, e.Name)
	if !e.CreateHome {
		info.Set("home", "")
	}
	if err = errors.Join(err, e.comparePassword()); err == nil {
		err = e.runSteps(ctx)
	}
	e.reportNewPassword(info)
	return state.Done(info, "New user %s created", e.Name), err
}

func userAbsent(ctx context.Context, env state.Env, a struct {
	Name  string `arg:"name" doc:"The user's name."`
	Purge bool   `arg:"purge" doc:"Remove the home folder and mail too."`
	Force bool   `arg:"force" doc:"Remove a user who is logged in."`
}) (state.Plan, error) {
	user, err := users.Find(ctx, env.Env, a.Name)
	if err != nil || user == nil {
		return state.Unchanged("User %s is not present", a.Name), err
	}
	// userdel --force removes a home whoever owns it, and system accounts have homes such as /bin.
	if a.Purge && files.IsDir(user.Home) {
		if err := files.CheckRemovable(user.Home); err != nil {
			return state.Plan{}, fmt.Errorf("Cannot purge the home of %s: %w", a.Name, err)
		}
	}
	primary := accounts.Of(env.Env).GroupName(ctx, user.GID)
	return state.Plan{Preview: state.Would(value.DictOf(a.Name, "removed"), "User %s set for removal", a.Name), Apply: func(ctx context.Context) (state.Result, error) {
		if err := users.Machine.Delete(ctx, env.Env, a.Name, a.Purge, a.Force); err != nil {
			return state.Result{}, fmt.Errorf("Failed to remove user %s: %w", a.Name, err)
		}
		changes := value.NewDict(2)
		group, err := users.FindGroup(ctx, env.Env, primary)
		if group == nil {
			changes.Set(primary+" group", "removed")
		}
		changes.Set(a.Name, "removed")
		return state.Done(changes, "Removed user %s", a.Name), err
	}}, nil
}
