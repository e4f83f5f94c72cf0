// Package users creates, changes and removes local accounts, with the shadow suite's programs.
package users

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/value"
)

// Find returns the user of exactly this name, or nil.
func Find(ctx context.Context, env *job.Env, name string) (*accounts.User, error) {
	user, err := accounts.Of(env).User(ctx, name)
	if errors.Is(err, accounts.ErrUnknown) || err == nil && user.Name != name && strconv.Itoa(user.UID) == name {
		return nil, nil
	}
	return &user, err
}

// FindGroup returns the group of exactly this name, or nil.
func FindGroup(ctx context.Context, env *job.Env, name string) (*accounts.Group, error) {
	group, err := accounts.Of(env).Group(ctx, name)
	if errors.Is(err, accounts.ErrUnknown) || err == nil && group.Name != name && strconv.Itoa(group.GID) == name {
		return nil, nil
	}
	return &group, err
}

// GroupNames returns all of a user's groups, sorted.
func GroupNames(ctx context.Context, env *job.Env, user accounts.User) (names []string, err error) {
	ids, err := accounts.Of(env).GroupIDs(ctx, user)
	for _, id := range ids {
		names = append(names, accounts.Of(env).GroupName(ctx, id))
	}
	slices.Sort(names)
	return names, err
}

// Info describes a user as user.info does. It is empty if there is none.
func Info(ctx context.Context, env *job.Env, name string) (*value.Dict, error) {
	user, err := Find(ctx, env, name)
	if user == nil || err != nil {
		return value.NewDict(0), err
	}
	groups, err := GroupNames(ctx, env, *user)
	if errors.Is(err, accounts.ErrUnknown) {
		return value.NewDict(0), nil
	}
	return describe(user, groups), err
}

func describe(user *accounts.User, groups []string) *value.Dict {
	info := value.DictOf("gid", user.GID, "groups", value.ListFrom(groups), "home", user.Home, "name", user.Name,
		"passwd", user.Password, "shell", user.Shell, "uid", user.UID)
	for i, field := range splitGecos(user.Gecos) {
		info.Set(GecosNames()[i], field)
	}
	return info
}

// GroupInfo describes a group as group.info does. It is empty for nil.
func GroupInfo(group *accounts.Group) *value.Dict {
	if group == nil {
		return value.NewDict(0)
	}
	return value.DictOf("name", group.Name, "passwd", group.Password, "gid", group.GID, "members", value.ListFrom(group.Members))
}

// Gecos holds the fields of an account's comment.
type Gecos struct {
	FullName   *string `arg:"fullname" doc:"The person's name."`
	RoomNumber *string `arg:"roomnumber" doc:"The room number."`
	WorkPhone  *string `arg:"workphone" doc:"The phone number at work."`
	HomePhone  *string `arg:"homephone" doc:"The phone number at home."`
	Other      *string `arg:"other" doc:"Further notes."`
}

// GecosNames returns the names of the comment's fields, in order.
func GecosNames() []string {
	return []string{"fullname", "roomnumber", "workphone", "homephone", "other"}
}

func splitGecos(comment string) []string {
	return append(strings.SplitN(comment, ",", 5), "", "", "", "")[:5]
}

// Over returns a comment with the given fields replaced, and those of them that differ.
func (g Gecos) Over(comment string) (string, *value.Dict, error) {
	fields, changes := splitGecos(comment), value.NewDict(0)
	for i, wanted := range []*string{g.FullName, g.RoomNumber, g.WorkPhone, g.HomePhone, g.Other} {
		if wanted == nil || *wanted == fields[i] {
			continue
		}
		if i < 4 && strings.Contains(*wanted, ",") {
			return "", nil, fmt.Errorf("Unsupported char ',' in %s", *wanted)
		}
		fields[i] = *wanted
		changes.Set(GecosNames()[i], *wanted)
	}
	return strings.TrimRight(strings.Join(fields, ","), ","), changes, nil
}

// Account holds the arguments that describe a new user.
type Account struct {
	Name   string   `arg:"name,required" doc:"The user's name."`
	UID    *int     `arg:"uid" doc:"The user's number."`
	GID    string   `arg:"gid" doc:"The primary group, by name or number."`
	Groups []string `arg:"groups" doc:"The other groups."`
	Home   string   `arg:"home" doc:"The home folder."`
	Shell  string   `arg:"shell" doc:"The login shell."`
	Unique bool     `arg:"unique" default:"true" doc:"Refuse a uid that another user has."`
	System bool     `arg:"system" doc:"Take the uid from the range for system accounts."`
	Gecos
	CreateHome bool  `arg:"createhome" default:"true" doc:"Create the home folder if it is missing."`
	NoLogInit  bool  `arg:"nologinit" doc:"Leave the user out of the lastlog and faillog databases."`
	UserGroup  *bool `arg:"usergroup" doc:"Whether a group of the user's name is the primary group."`

	_ args.Ignored `arg:"loginclass|win_homedrive|win_profile|win_logonscript|win_description"`

	Root Root // not an argument of the states
}

type commandLine []string

func (c *commandLine) add(condition bool, words ...string) {
	if condition {
		*c = append(*c, words...)
	}
}

// Add creates a user.
func Add(ctx context.Context, env *job.Env, a Account) error {
	comment, _, err := a.Over("")
	if err != nil {
		return err
	}
	wantsOwnGroup := a.UserGroup != nil && *a.UserGroup
	if own, _ := a.Root.FindGroup(ctx, env, a.Name); own != nil && a.GID == "" && (wantsOwnGroup || a.UserGroup == nil && slices.Contains(a.Groups, a.Name)) {
		a.GID = a.Name
	}
	if named := slices.Compact(slices.Clone(a.Groups)); len(named) == 1 && a.Root.isSameGroup(ctx, env, a.GID, named[0]) {
		a.Groups = nil // the primary group alone needs no list of members
	}
	line := commandLine{"useradd"}
	if a.UID != nil {
		line.add(true, "-u", strconv.Itoa(*a.UID))
		line.add(!a.Unique, "-o")
	}
	line.add(a.Shell != "", "-s", a.Shell)
	line.add(a.GID != "", "-g", a.GID)
	line.add(a.GID == "" && wantsOwnGroup, "-U")
	line.add(a.UserGroup != nil && !wantsOwnGroup, "-N")
	line.add(len(a.Groups) > 0, "-G", strings.Join(a.Groups, ","))
	line.add(a.CreateHome, "-m")
	line.add(!a.CreateHome, "-M")
	line.add(a.NoLogInit, "-l")
	line.add(a.Home != "", "-d", a.Home)
	line.add(a.System, "-r")
	line.add(comment != "", "-c", comment)
	return a.Root.Run(ctx, env, a.Name, line...)
}

// Delete removes a user, and with purge the home folder and mail. Force removes one who is logged in.
func (r Root) Delete(ctx context.Context, env *job.Env, name string, purge, force bool) error {
	line := commandLine{"userdel"}
	line.add(purge, "-r")
	line.add(force, "-f")
	return r.Run(ctx, env, name, line...)
}

// NewGroup holds the arguments that describe a new group.
type NewGroup struct {
	Name      string `arg:"name,required" doc:"The group's name."`
	GID       *int   `arg:"gid" doc:"The group's number."`
	System    bool   `arg:"system" doc:"Take the gid from the range for system groups."`
	NonUnique bool   `arg:"non_unique" doc:"Allow a gid that another group has."`

	Root Root // not an argument of the states
}

func (g NewGroup) command(program string) commandLine {
	line := commandLine{program}
	if g.GID != nil {
		line.add(true, "-g", strconv.Itoa(*g.GID))
		line.add(g.NonUnique, "-o")
	}
	return line
}

// Add creates the group.
func (g NewGroup) Add(ctx context.Context, env *job.Env) error {
	line := g.command("groupadd")
	line.add(g.System, "-r")
	return g.Root.Run(ctx, env, g.Name, line...)
}

// Renumber gives an existing group the gid.
func (g NewGroup) Renumber(ctx context.Context, env *job.Env) error {
	return g.Root.Run(ctx, env, g.Name, g.command("groupmod")...)
}

// SetMembers replaces a group's members.
func (r Root) SetMembers(ctx context.Context, env *job.Env, group string, members []string) error {
	return r.Run(ctx, env, group, "gpasswd", "-M", strings.Join(members, ","))
}
