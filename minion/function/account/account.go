// Package account has the user, group and shadow functions.
package account

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/crypt"
	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/users"
	"natron/internal/value"
)

// Functions returns the user, group and shadow functions.
func Functions() []job.Function {
	return slices.Concat(userFunctions(), groupFunctions(), shadowFunctions())
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The account's name."`
}

type rootArgs struct {
	Root users.Root `arg:"root" doc:"A folder with another installed system, whose accounts are meant."`
}

type accountArgs struct {
	nameArgs
	rootArgs
}

type settingArgs struct {
	nameArgs
	Value string `arg:"value|uid|gid|shell|new_name|username|fullname|roomnumber|workphone|homephone|other|date|mindays|maxdays|warndays|inactdays|expire,required" doc:"The new value."`
	rootArgs
}

type listArgs struct {
	_ args.Ignored `arg:"refresh"`
	rootArgs
}

// setter returns a function that hands a value to a program's option.
func setter(name, doc string, argv ...string) job.Function {
	return job.Define(name, doc, func(ctx context.Context, env *job.Env, a settingArgs) (value.Value, error) {
		return true, a.Root.Run(ctx, env, a.Name, slices.Concat(argv, []string{a.Value})...)
	})
}

func command(name, doc string, argv ...string) job.Function {
	return job.Define(name, doc, func(ctx context.Context, env *job.Env, a accountArgs) (value.Value, error) {
		return true, a.Root.Run(ctx, env, a.Name, argv...)
	})
}

func userFunctions() []job.Function {
	functions := []job.Function{
		job.Query("user.info", "Describes a user, or returns an empty dict.", func(ctx context.Context, env *job.Env, a accountArgs) (value.Value, error) {
			return a.Root.Info(ctx, env, a.Name)
		}),
		job.Query("user.getent", "Describes every user.", allUsers),
		job.Query("user.list_users", "Returns every user's name.", userNames),
		job.Query("user.list_groups", "Returns a user's groups.", func(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
			info, err := users.Info(ctx, env, a.Name)
			return value.ListFrom(value.Strings(info.Get("groups"))), err
		}),
		job.Query("user.primary_group", "Returns a user's primary group.", func(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
			user, err := accounts.Of(env).User(ctx, a.Name)
			return accounts.Of(env).GroupName(ctx, user.GID), err
		}),
		job.Define("user.add", "Creates a user.", addUser).Ordered("name", "uid", "gid", "groups", "home", "shell", "unique", "system", "fullname",
			"roomnumber", "workphone", "homephone", "other", "createhome", "loginclass", "nologinit", "root", "usergroup"),
		job.Define("user.delete", "Removes a user.", deleteUser),
		job.Define("user.chgroups", "Sets a user's groups.", changeGroups),
		job.Define("user.chhome", "Sets a user's home.", changeHome),
		setter("user.chuid", "Sets a user's number.", "usermod", "-u"),
		setter("user.chgid", "Sets a user's primary group.", "usermod", "-g"),
		setter("user.chshell", "Sets a user's shell.", "usermod", "-s"),
		setter("user.rename", "Renames a user.", "usermod", "-l"),
	}
	for _, field := range users.GecosNames() {
		functions = append(functions, gecosSetter(field))
	}
	return functions
}

func addUser(ctx context.Context, env *job.Env, a struct {
	users.Account
	rootArgs
}) (value.Value, error) {
	a.Account.Root, a.Groups = a.rootArgs.Root, strings.Fields(strings.ReplaceAll(strings.Join(a.Groups, ","), ",", " "))
	return true, users.Add(ctx, env, a.Account)
}

func gecosSetter(field string) job.Function {
	return job.Define("user.ch"+field, "Sets a user's "+field+".", func(ctx context.Context, env *job.Env, a settingArgs) (value.Value, error) {
		user, err := a.Root.Find(ctx, env, a.Name)
		if user == nil || err != nil {
			return nil, cmp.Or(err, fmt.Errorf("User '%s' does not exist", a.Name))
		}
		var gecos users.Gecos
		if _, err := args.SpecOf[users.Gecos]()().Decode(args.Of().With(field, a.Value), &gecos); err != nil {
			return nil, err
		}
		comment, _, err := gecos.Over(user.Gecos)
		if err != nil {
			return nil, err
		}
		return true, a.Root.Run(ctx, env, a.Name, "usermod", "-c", comment)
	})
}

func allUsers(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
	all, err := a.Root.Users(ctx, env)
	infos := value.ListOf()
	for _, user := range all {
		info, err := a.Root.Info(ctx, env, user.Name)
		if err != nil {
			return nil, err
		} else if info.Len() > 0 { // or the user was removed since the listing
			infos.Append(info)
		}
	}
	return infos, err
}

func userNames(ctx context.Context, env *job.Env, a rootArgs) (value.Value, error) {
	all, err := a.Root.Users(ctx, env)
	var names []string
	for _, user := range all {
		names = append(names, user.Name)
	}
	slices.Sort(names)
	return value.ListFrom(names), err
}

func deleteUser(ctx context.Context, env *job.Env, a struct {
	nameArgs
	Remove bool `arg:"remove" doc:"Remove the home folder and mail too."`
	Force  bool `arg:"force" doc:"Remove a user who is logged in."`
	rootArgs
}) (value.Value, error) {
	return true, a.Root.Delete(ctx, env, a.Name, a.Remove, a.Force)
}

func changeGroups(ctx context.Context, env *job.Env, a struct {
	nameArgs
	Groups args.CommaList `arg:"groups,required" doc:"The groups, as a list or with commas."`
	Append bool           `arg:"append" doc:"Keep the user's other groups."`
	rootArgs
}) (value.Value, error) {
	flag := "-G"
	if a.Append {
		flag = "-aG"
	}
	return true, a.Root.Run(ctx, env, a.Name, "usermod", flag, strings.Join(a.Groups, ","))
}

func changeHome(ctx context.Context, env *job.Env, a struct {
	nameArgs
	Home    string `arg:"home,required" doc:"The new home."`
	Persist bool   `arg:"persist" doc:"Move the old home's files there."`
	rootArgs
}) (value.Value, error) {
	flag := "-d"
	if a.Persist {
		flag = "-md"
	}
	return true, a.Root.Run(ctx, env, a.Name, "usermod", flag, a.Home)
}

type groupArgs struct {
	users.NewGroup
	rootArgs
}

func (a groupArgs) group() users.NewGroup {
	a.NewGroup.Root = a.rootArgs.Root
	return a.NewGroup
}

func groupFunctions() []job.Function {
	return []job.Function{
		job.Query("group.info", "Describes a group, or returns an empty dict.", func(ctx context.Context, env *job.Env, a accountArgs) (value.Value, error) {
			group, err := a.Root.FindGroup(ctx, env, a.Name)
			return users.GroupInfo(group), err
		}),
		job.Query("group.getent", "Describes every group.", func(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
			all, err := a.Root.Groups(ctx, env)
			infos := value.ListOf()
			for _, group := range all {
				infos.Append(users.GroupInfo(&group))
			}
			return infos, err
		}),
		job.Define("group.add", "Creates a group.", func(ctx context.Context, env *job.Env, a groupArgs) (value.Value, error) {
			return true, a.group().Add(ctx, env)
		}).Ordered("name", "gid", "system", "root", "non_unique"),
		job.Define("group.chgid", "Sets a group's number.", func(ctx context.Context, env *job.Env, a groupArgs) (value.Value, error) {
			return true, a.group().Renumber(ctx, env)
		}).Ordered("name", "gid", "root", "non_unique"),
		job.Define("group.members", "Replaces a group's members.", func(ctx context.Context, env *job.Env, a struct {
			nameArgs
			Members args.CommaList `arg:"members_list,required" doc:"The members, as a list or with commas."`
			rootArgs
		}) (value.Value, error) {
			return true, a.Root.SetMembers(ctx, env, a.Name, a.Members)
		}),
		command("group.delete", "Removes a group.", "groupdel"),
		setter("group.adduser", "Adds a user to a group.", "gpasswd", "-a"),
		job.Define("group.deluser", "Removes a user from a group.", removeMember),
	}
}

func removeMember(ctx context.Context, env *job.Env, a settingArgs) (value.Value, error) {
	if group, _ := a.Root.FindGroup(ctx, env, a.Name); group != nil && !slices.Contains(group.Members, a.Value) { // gpasswd reports a missing group
		return true, nil
	}
	return true, a.Root.Run(ctx, env, a.Name, "gpasswd", "-d", a.Value)
}

func shadowFunctions() []job.Function {
	functions := []job.Function{
		job.Query("shadow.info", "Describes a user's password.", func(_ context.Context, _ *job.Env, a accountArgs) (value.Value, error) {
			return a.Root.Shadow(a.Name)
		}),
		job.Query("shadow.list_users", "Returns the name of every user with a password entry.", shadowNames),
		job.Query("shadow.default_hash", "Returns the hash of an account that has no password.", func(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
			return "!", nil
		}),
		job.Query("shadow.gen_password", "Returns a password's hash.", func(_ context.Context, _ *job.Env, a struct {
			Password  string `arg:"password,required" doc:"The password."`
			Salt      string `arg:"crypt_salt" doc:"The salt; random by default."`
			Algorithm string `arg:"algorithm" default:"sha512" doc:"sha256 or sha512."`
		}) (value.Value, error) {
			return crypt.Hash(a.Algorithm, a.Password, a.Salt)
		}),
		job.Define("shadow.set_password", "Sets a user's password hash.", func(ctx context.Context, env *job.Env, a struct {
			nameArgs
			Hash string       `arg:"password,required" doc:"The hash."`
			_    args.Ignored `arg:"use_usermod"`
			rootArgs
		}) (value.Value, error) {
			return true, a.Root.SetHash(ctx, env, a.Name, a.Hash)
		}),
		command("shadow.del_password", "Empties a user's password.", "passwd", "-d"),
		command("shadow.lock_password", "Locks a user's password.", "passwd", "-l"),
		command("shadow.unlock_password", "Unlocks a user's password.", "passwd", "-u"),
	}
	for _, aging := range users.Agings() {
		functions = append(functions, setter("shadow.set_"+aging.Argument, "Sets a password's "+aging.Argument+", as user.present does.", "chage", aging.Flag))
	}
	return functions
}

func shadowNames(_ context.Context, _ *job.Env, a rootArgs) (value.Value, error) {
	text, err := a.Root.ShadowText()
	var names []string
	for line := range strings.Lines(text) {
		if name, _, isEntry := strings.Cut(line, ":"); isEntry {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return value.ListFrom(names), err
}
