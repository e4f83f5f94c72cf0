// Package selinux holds the states that manage SELinux.
package selinux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/apps/selinux"
	"natron/internal/value"
	"natron/state"
	"natron/state/module/plans"
	"natron/state/source"
)

// Functions returns the selinux family.
func Functions() []state.Function {
	return []state.Function{
		plans.Define("selinux.mode", "Sets the mode, now and for the next boot.", mode),
		plans.Define("selinux.boolean", "Sets a boolean.", boolean),
		plans.Define("selinux.module", "Installs, enables, disables or removes a policy module.", module),
		plans.Define("selinux.module_install", "Installs a module's package, on every run.", installPackage),
		plans.Define("selinux.module_remove", "Removes a module.", removeModule),
		plans.Define("selinux.fcontext_policy_present", "Ensures that the policy gives some files a type.", contextPresent),
		plans.Define("selinux.fcontext_policy_absent", "Deletes a local rule for files.", contextAbsent),
		plans.Define("selinux.fcontext_policy_applied", "Gives files the labels that the policy has for them.", contextApplied),
		plans.Define("selinux.port_policy_present", "Ensures that the policy gives a port a type.", portPresent),
		plans.Define("selinux.port_policy_absent", "Deletes a local rule for a port.", portAbsent),
	}
}

type modeArgs struct {
	Name string `arg:"name" doc:"enforcing, permissive or disabled."`
}

func mode(ctx context.Context, env state.Env, a modeArgs) (state.Plan, error) {
	wanted, err := selinux.ParseMode(a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	current, err := selinux.Mode(ctx, env.Env)
	atBoot, unread := selinux.BootMode()
	switch err = cmp.Or(err, unread); {
	case err != nil:
		return state.Plan{}, &program.NotReady{Err: err}
	case atBoot == wanted && current == wanted:
		return state.Unchanged("SELinux is already in %s mode", wanted), nil
	case atBoot == wanted && !selinux.CanApproach(current, wanted):
		return state.Unchanged("SELinux will be in %s mode after a reboot", wanted), nil
	}
	return plans.Change(plans.OldNew(current, wanted), func(ctx context.Context) error { return selinux.SetMode(ctx, env.Env, wanted) },
		"SELinux mode is set to be changed to %s", "SELinux has been set to %s mode", wanted), nil
}

type booleanArgs struct {
	Name    string      `arg:"name" doc:"The boolean."`
	Value   value.Value `arg:"value,required" doc:"on or off."`
	Persist bool        `arg:"persist" doc:"Keep the value over a boot."`
}

func boolean(ctx context.Context, env state.Env, a booleanArgs) (state.Plan, error) {
	wanted, err := selinux.ParseSwitch(a.Value)
	if err != nil {
		return state.Plan{}, err
	}
	all, err := selinux.Booleans(ctx, env.Env)
	held, changes := all.Dict(a.Name), &value.Dict{}
	if held == nil {
		return state.Plan{}, cmp.Or[error](err, &program.NotReady{Err: fmt.Errorf("Boolean %s is not available", a.Name)})
	}
	if held.Text("State") != wanted {
		changes.Set("State", plans.OldNew(held.Get("State"), wanted))
	}
	if a.Persist && held.Text("Default") != wanted {
		changes.Set("Default", plans.OldNew(held.Get("Default"), wanted))
	}
	if changes.Len() == 0 {
		return state.Unchanged("Boolean is in the correct state"), nil
	}
	return plans.Change(changes, program.New(env.Env, "setsebool").Flag("-P", a.Persist).Step(a.Name, wanted),
		"Boolean %s is set to be changed to %s", "Boolean %s has been set to %s", a.Name, wanted), nil
}

type moduleArgs struct {
	Name    string `arg:"name" doc:"The module."`
	State   string `arg:"module_state" default:"Enabled" doc:"Enabled or Disabled."`
	Version string `arg:"version" default:"any" doc:"Only any, as semodule lists no versions."`
	Install bool   `arg:"install" doc:"Install the module if it is missing."`
	Source  string `arg:"source" doc:"The path or salt:// URL of the module's package."`
	Remove  bool   `arg:"remove" doc:"Remove the module."`
}

func (a moduleArgs) install(env state.Env) func(context.Context) error {
	return func(ctx context.Context) error {
		content, err := source.Trusted(ctx, env.Env, cmp.Or(a.Source, a.Name))
		if err != nil {
			return err
		}
		path, err := content.Local(ctx)
		if err != nil {
			return err
		}
		return program.New(env.Env, "semodule", "-i", path).Flag("--disable="+a.Name, strings.EqualFold(a.State, "disabled")).Do(ctx)
	}
}

func module(ctx context.Context, env state.Env, a moduleArgs) (state.Plan, error) {
	all, err := selinux.Modules(ctx, env.Env)
	held := all.Dict(a.Name)
	flag := map[string]string{"enabled": "-e", "disabled": "-d"}[strings.ToLower(a.State)]
	change := func(step func(context.Context) error, outcome string) (state.Plan, error) {
		return plans.Change(value.DictOf(a.Name, outcome), step, "Module %s is set to be %s", "Module %s has been %s", a.Name, outcome), nil
	}
	switch semodule := program.New(env.Env, "semodule"); {
	case a.Install && a.Remove:
		err = errors.New("Cannot install and remove at the same time")
	case flag == "":
		err = fmt.Errorf("%s is not a valid state for the %s module.", a.State, a.Name)
	case a.Version != "any":
		err = errors.New("semodule lists no versions, so version must be any")
	case err != nil, held == nil && a.Remove:
	case held == nil && a.Install:
		return change(a.install(env), "installed")
	case held == nil:
		err = &program.NotReady{Err: fmt.Errorf("Module %s is not available", a.Name)}
	case a.Remove:
		return change(semodule.Step("-r", a.Name), "removed")
	case held.Get("Enabled") != (flag == "-e"):
		return change(semodule.Step(flag, a.Name), "set to "+a.State)
	}
	return state.Unchanged("Module %s is in the desired state", a.Name), err
}

func installPackage(_ context.Context, env state.Env, a struct {
	Source string `arg:"name" doc:"The path or salt:// URL of the package."`
}) (state.Plan, error) {
	return plans.Change(value.DictOf(a.Source, "installed"), moduleArgs{Source: a.Source}.install(env),
		"Module %s is set to be installed", "Module %s has been installed", a.Source), nil
}

func removeModule(ctx context.Context, env state.Env, a struct {
	Name string `arg:"name" doc:"The module."`
}) (state.Plan, error) {
	return module(ctx, env, moduleArgs{Name: a.Name, State: "Enabled", Version: "any", Remove: true})
}
