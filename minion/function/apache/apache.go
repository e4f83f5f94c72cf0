// Package apache holds the execution functions for the Apache web server's modules, sites and password files.
package apache

import (
	"context"
	"fmt"
	"strings"

	"natron/internal/apps/apache"
	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Functions returns the families apache and webutil.
func Functions() []job.Function {
	var switches []job.Function
	for _, kind := range apache.Kinds() {
		switches = append(switches, switcher(kind, true), switcher(kind, false),
			job.Query("apache.check_"+kind.Short+"_enabled", "Reports whether an Apache "+kind.Noun+" is enabled.",
				func(_ context.Context, _ *job.Env, a partArgs) (value.Value, error) {
					return kind.IsEnabled(a.Name), nil
				}))
	}
	return append(job.Where(program.Installed("a2enmod"), switches...), job.Where(program.Installed("htpasswd"),
		job.Define("webutil.useradd", "Adds a user to an htpasswd file, or changes the password.", addUser),
		job.Define("webutil.userdel", "Removes a user from an htpasswd file.", deleteUser),
		job.Query("webutil.verify", "Reports whether an htpasswd file has a user with this password.", verify),
	)...)
}

type partArgs struct {
	Name string `arg:"mod|site|conf,required" doc:"Its name."`
}

func switcher(kind apache.Kind, on bool) job.Function {
	verb := apache.Verb(on)
	return job.Define("apache."+kind.Program(on), title(verb)+"s an Apache "+kind.Noun+".", func(ctx context.Context, env *job.Env, a partArgs) (value.Value, error) {
		if err := kind.Switch(ctx, env, a.Name, on); err != nil {
			return nil, err
		}
		noun := title(kind.Short)
		return value.DictOf("Name", "Apache2 "+title(verb)+" "+noun, noun, a.Name, "Status", fmt.Sprintf("%s %s %sd", noun, a.Name, verb)), nil
	})
}

func title(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

type userArgs struct {
	File string `arg:"pwfile,required" doc:"The password file."`
	User string `arg:"user,required" doc:"The user."`
}

type passwordArgs struct {
	userArgs
	Password string `arg:"password,required" doc:"The password, in clear."`
	Options  string `arg:"opts" doc:"Flags of htpasswd without their dash, such as B for bcrypt."`
	RunAs    string `arg:"runas" doc:"The user who runs htpasswd."`
}

func (a passwordArgs) login() apache.Login {
	return apache.Login{File: a.File, User: a.User, Password: a.Password, Options: a.Options, RunAs: a.RunAs}
}

func addUser(ctx context.Context, env *job.Env, a passwordArgs) (value.Value, error) {
	return describe(a.login().Set(ctx, env))
}

func verify(ctx context.Context, env *job.Env, a passwordArgs) (value.Value, error) {
	return a.login().Verify(ctx, env)
}

func deleteUser(ctx context.Context, env *job.Env, a struct {
	userArgs
	RunAs string `arg:"runas" doc:"The user who runs htpasswd."`
	All   bool   `arg:"all_results" doc:"Return the exit code and both outputs, instead of lines."`
}) (value.Value, error) {
	result, err := apache.Login{File: a.File, User: a.User, RunAs: a.RunAs}.Delete(ctx, env)
	if described, err := describe(result, err); err != nil || a.All {
		return described, err
	}
	return value.ListFrom(strings.Split(result.Stderr, "\n")), nil
}

func describe(result process.Result, err error) (value.Value, error) {
	if err == nil && result.Code != 0 {
		err = &process.ExitError{Program: "htpasswd", Result: result}
	}
	return value.DictOf("pid", result.PID, "retcode", result.Code, "stdout", result.Stdout, "stderr", result.Stderr), err
}
