// Package account has the user, group and shadow functions.
package account

import (
	"context"
	"slices"
	"strings"

	"natron/internal/args"
	"natron/internal/crypt"
	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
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

type settingArgs struct {
	nameArgs
	Value string `arg:"value|uid|gid|shell|new_name|username|fullname|roomnumber|workphone|homephone|other|date|mindays|maxdays|warndays|inactdays|expire,required" doc:"The new value."`
}

type listArgs struct {
	_ args.Ignored `arg:"refresh"`
}

// setter returns a function that hands a value to a program's option.
func setter(name, doc string, argv ...string) job.Function {
	return job.Define(name, doc, func(ctx context.Context, env *job.Env, a settingArgs) (value.Value, error) {
		return true, users.Run(ctx, env, a.Name, slices.Concat(argv, []string{a.Value})...)
	})
}

func command(name, doc string, argv ...string) job.Function {
	return job.Define(name, doc, func(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
		return true, users.Run(ctx, env, a.Name, argv...)
	})
}

func userFunctions() []job.Function {
	functions := []job.Function{
		job.Query("user.info", "Describes a user, or returns an empty dict.", func(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
			return users.Info(ctx, env, a.Name)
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
		job.Define("user.add", "Creates a user.", func(ctx context.Context, env *job.Env, a users.Account) (value.Value, error) {
			a.Groups = strings.Fields(strings.ReplaceAll(strings.Join(a.Groups, ","), ",", " "))
			return true, users.Add(ctx, env, a)
		}),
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

func gecosSetter(field string) job.Function {
	return job.Define("user.ch"+field, "Sets a user's "+field+".", func(ctx context.Context, env *job.Env, a settingArgs) (value.Value, error) {
		user, err := accounts.Of(env).User(ctx, a.Name)
		if err != nil {
			return nil, err
		}
		var gecos users.Gecos
		if _, err := args.SpecOf[users.Gecos]()().Decode(args.Of().With(field, a.Value), &gecos); err != nil {
			return nil, err
		}
		comment, _, err := gecos.Over(user.Gecos)
		if err != nil {
			return nil, err
		}
		return true, users.Run(ctx, env, a.Name, "usermod", "-c", comment)
	})
}

func allUsers(ctx context.Context, env *job.Env, _ listArgs) (value.Value, error) {
	all, err := accounts.Of(env).Users(ctx)
	infos := value.ListOf()
	for _, user := range all {
		info, err := users.Info(ctx, env, user.Name)
		if err != nil {
			return nil, err
		} else if info.Len() > 0 { // or the user was removed since the listing
			infos.Append(info)
		}
	}
	return infos, err
}

func userNames(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
	all, err := accounts.Of(env).Users(ctx)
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
}) (value.Value, error) {
	return true, users.Delete(ctx, env, a.Name, a.Remove, a.Force)
}

func changeGroups(ctx context.Context, env *job.Env, a struct {
	nameArgs
	Groups args.CommaList `arg:"groups,required" doc:"The groups, as a list or with commas."`
	Append bool           `arg:"append" doc:"Keep the user's other groups."`
}) (value.Value, error) {
	flag := "-G"
	if a.Append {
		flag = "-aG"
	}
	return true, users.Run(ctx, env, a.Name, "usermod", flag, strings.Join(a.Groups, ","))
}

func changeHome(ctx context.Context, env *job.Env, a struct {
	nameArgs
	Home    string `arg:"home,required" doc:"The new home."`
	Persist bool   `arg:"persist" doc:"Move the old home's files there."`
}) (value.Value, error) {
	flag := "-d"
	if a.Persist {
		flag = "-md"
	}
	return true, users.Run(ctx, env, a.Name, "usermod", flag, a.Home)
}

func groupFunctions() []job.Function {
	return []job.Function{
		job.Query("group.info", "Describes a group, or returns an empty dict.", func(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
			group, err := users.FindGroup(ctx, env, a.Name)
			return users.GroupInfo(group), err
		}),
		job.Query("group.getent", "Describes every group.", func(ctx context.Context, env *job.Env, _ listArgs) (value.Value, error) {
			all, err := accounts.Of(env).Groups(ctx)
			infos := value.ListOf()
			for _, group := range all {
				infos.Append(users.GroupInfo(&group))
			}
			return infos, err
		}),
		job.Define("group.add", "Creates a group.", func(ctx context.Context, env *job.Env, a users.NewGroup) (value.Value, error) {
			return true, a.Add(ctx, env)
		}),
		job.Define("group.chgid", "Sets a group's number.", func(ctx context.Context, env *job.Env, a users.NewGroup) (value.Value, error) {
			return true, a.Renumber(ctx, env)
		}),
		job.Define("group.members", "Replaces a group's members.", func(ctx context.Context, env *job.Env, a struct {
			nameArgs
			Members args.CommaList `arg:"members_list,required" doc:"The members, as a list or with commas."`
		}) (value.Value, error) {
			return true, users.SetMembers(ctx, env, a.Name, a.Members)
		}),
		command("group.delete", "Removes a group.", "groupdel"),
		setter("group.adduser", "Adds a user to a group.", "gpasswd", "-a"),
		setter("group.deluser", "Removes a user from a group.", "gpasswd", "-d"),
	}
}

func shadowFunctions() []job.Function {
	functions := []job.Function{
		job.Query("shadow.info", "Describes a user's password.", func(_ context.Context, _ *job.Env, a nameArgs) (value.Value, error) {
			return users.Shadow(a.Name)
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
		}) (value.Value, error) {
			return true, users.SetHash(ctx, env, a.Name, a.Hash)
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

func shadowNames(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	text, err := files.ReadText("/etc/shadow")
	var names []string
	for line := range strings.Lines(text) {
		if name, _, isEntry := strings.Cut(line, ":"); isEntry {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return value.ListFrom(names), err
}
