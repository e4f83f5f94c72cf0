package apache

import (
	"context"
	"errors"

	"natron/internal/apps/apache"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
	"natron/state"
)

type existsArgs struct {
	Name     string `arg:"name" doc:"The user."`
	Password string `arg:"password" doc:"The password, in clear."`
	File     string `arg:"htpasswd_file,required" doc:"The password file."`
	Options  string `arg:"options" doc:"Flags of htpasswd without their dash, such as B for bcrypt."`
	Force    bool   `arg:"force" doc:"Write the password on every run."`
	RunAs    string `arg:"runas" doc:"The user who runs htpasswd."`
	Update   bool   `arg:"update" doc:"Change a password that differs."`
}

func userExists(ctx context.Context, env state.Env, a existsArgs) (state.Plan, error) {
	login := apache.Login{File: a.File, User: a.Name, Password: a.Password, Options: a.Options, RunAs: a.RunAs}
	known, err := login.Exists()
	if known && a.Update && !a.Force {
		known, err = login.Verify(ctx, env.Env)
	}
	if err != nil || known && !a.Force {
		return state.Unchanged("User already known"), err
	} else if a.Password == "" && env.Declared.Get("password") == nil {
		return state.Plan{}, errors.New("argument 'password' is required to add a user")
	}
	return editLogin(env, a.Name, "added to", login.Set), nil
}

type absentArgs struct {
	Name  string `arg:"name" doc:"The user."`
	File  string `arg:"htpasswd_file,required" doc:"The password file."`
	RunAs string `arg:"runas" doc:"The user who runs htpasswd."`
}

func userAbsent(_ context.Context, env state.Env, a absentArgs) (state.Plan, error) {
	login := apache.Login{File: a.File, User: a.Name, RunAs: a.RunAs}
	if known, err := login.Exists(); !known {
		return state.Unchanged("User already not in file"), err
	}
	return editLogin(env, a.Name, "removed from", login.Delete), nil
}

func editLogin(env state.Env, user, how string, edit func(context.Context, *job.Env) (process.Result, error)) state.Plan {
	changes := value.DictOf(user, true)
	return state.Plan{
		Preview: state.Would(changes, "User '%s' is set to be %s htpasswd file", user, how),
		Apply: func(ctx context.Context) (state.Result, error) {
			result, err := edit(ctx, env.Env)
			if err != nil || result.Code != 0 {
				return state.Result{Status: state.Failed, Comment: result.Stderr}, err
			}
			return state.Done(changes, "%s", result.Stderr), nil
		},
	}
}
