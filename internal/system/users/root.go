package users

import (
	"context"
	"slices"
	"strconv"

	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Root is whose accounts are meant: this machine's, or those of the system that is installed below a folder.
type Root string

// Machine is the Root of this machine's own accounts.
const Machine Root = ""

// command returns the command line of one of the shadow suite's programs.
func (r Root) command(argv ...string) []string {
	if r == Machine {
		return argv
	}
	return slices.Insert(slices.Clone(argv), 1, "--root", string(r))
}

// Run runs one of the shadow suite's programs on an account. It is not cut short when a job is killed.
func (r Root) Run(ctx context.Context, env *job.Env, name string, argv ...string) error {
	_, err := process.Output(context.WithoutCancel(ctx), env, slices.Concat(r.command(argv...), []string{"--", name})...)
	return err
}

// ShadowText returns the content of /etc/shadow.
func (r Root) ShadowText() (string, error) {
	if r == Machine {
		return files.ReadText("/etc/shadow")
	}
	return accounts.ReadImage(string(r), "shadow")
}

// Users returns every user.
func (r Root) Users(ctx context.Context, env *job.Env) ([]accounts.User, error) {
	if r == Machine {
		return accounts.Of(env).Users(ctx)
	}
	return accounts.ImageUsers(string(r))
}

// Groups returns every group.
func (r Root) Groups(ctx context.Context, env *job.Env) ([]accounts.Group, error) {
	if r == Machine {
		return accounts.Of(env).Groups(ctx)
	}
	return accounts.ImageGroups(string(r))
}

// Find returns the user of exactly this name, or nil.
func (r Root) Find(ctx context.Context, env *job.Env, name string) (*accounts.User, error) {
	if r == Machine {
		return Find(ctx, env, name)
	}
	all, err := r.Users(ctx, env)
	return first(all, func(user accounts.User) bool { return user.Name == name }), err
}

// FindGroup returns the group of exactly this name, or nil.
func (r Root) FindGroup(ctx context.Context, env *job.Env, name string) (*accounts.Group, error) {
	if r == Machine {
		return FindGroup(ctx, env, name)
	}
	all, err := r.Groups(ctx, env)
	return first(all, func(group accounts.Group) bool { return group.Name == name }), err
}

func first[T any](all []T, wanted func(T) bool) *T {
	if i := slices.IndexFunc(all, wanted); i >= 0 {
		return &all[i]
	}
	return nil
}

// Info describes a user as user.info does. It is empty if there is none.
func (r Root) Info(ctx context.Context, env *job.Env, name string) (*value.Dict, error) {
	if r == Machine {
		return Info(ctx, env, name)
	}
	user, err := r.Find(ctx, env, name)
	if user == nil {
		return value.NewDict(0), err
	}
	groups, err := r.Groups(ctx, env)
	var names []string
	for _, group := range groups {
		if group.GID == user.GID || slices.Contains(group.Members, name) {
			names = append(names, group.Name)
		}
	}
	slices.Sort(names)
	return describe(user, names), err
}

// isSameGroup reports whether a key, which is a name or a number, means the group of some name.
func (r Root) isSameGroup(ctx context.Context, env *job.Env, key, name string) bool {
	group, _ := r.FindGroup(ctx, env, name) // useradd reports a group that it cannot find
	return group != nil && (key == name || key == strconv.Itoa(group.GID))
}
