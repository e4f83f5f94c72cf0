// Package selinux holds the execution functions for SELinux, which exist only where its tools do.
package selinux

import (
	"cmp"
	"context"

	"natron/internal/apps/program"
	"natron/internal/apps/selinux"
	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the selinux family.
func Functions() []job.Function {
	return job.Where(program.Installed("getenforce"),
		job.Query("selinux.getenforce", "Returns the mode.", func(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
			return selinux.Mode(ctx, env)
		}),
		job.Query("selinux.getconfig", "Returns the mode of the next boot, or None.", bootMode),
		job.Define("selinux.setenforce", "Sets the mode, now and for the next boot, and returns the one in effect.", setMode),
		job.Query("selinux.list_sebool", "Describes every boolean.", func(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
			return selinux.Booleans(ctx, env)
		}),
		job.Query("selinux.getsebool", "Describes a boolean.", boolean),
		job.Define("selinux.setsebool", "Sets a boolean.", setBoolean),
		job.Query("selinux.list_semod", "Describes every module.", func(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
			return selinux.Modules(ctx, env)
		}),
		job.Query("selinux.getsemod", "Describes a module.", module),
	)
}

func bootMode(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	if mode, _ := selinux.BootMode(); mode != "" {
		return mode, nil
	}
	return nil, nil
}

func setMode(ctx context.Context, env *job.Env, a struct {
	Mode string `arg:"mode,required" doc:"enforcing, permissive or disabled."`
}) (value.Value, error) {
	mode, err := selinux.ParseMode(a.Mode)
	if err == nil {
		err = selinux.SetMode(ctx, env, mode)
	}
	if err != nil {
		return nil, err
	}
	return selinux.Mode(ctx, env)
}

type booleanName struct {
	Name string `arg:"boolean,required" doc:"The boolean."`
}

func boolean(ctx context.Context, env *job.Env, a booleanName) (value.Value, error) {
	all, err := selinux.Booleans(ctx, env)
	return cmp.Or(all.Dict(a.Name), &value.Dict{}), err
}

func setBoolean(ctx context.Context, env *job.Env, a struct {
	booleanName
	Value   value.Value `arg:"value,required" doc:"on or off."`
	Persist bool        `arg:"persist" doc:"Keep the value over a boot."`
}) (value.Value, error) {
	setting, err := selinux.ParseSwitch(a.Value)
	if err = cmp.Or(err, program.CheckNames(a.Name)); err != nil {
		return nil, err
	}
	return true, program.New(env, "setsebool").Flag("-P", a.Persist).Do(ctx, a.Name, setting)
}

func module(ctx context.Context, env *job.Env, a struct {
	Name string `arg:"module,required" doc:"The module."`
}) (value.Value, error) {
	all, err := selinux.Modules(ctx, env)
	return cmp.Or(all.Dict(a.Name), &value.Dict{}), err
}
