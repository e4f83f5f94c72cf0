// Package selinux holds the states that manage SELinux.
package selinux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/system/files"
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
		plans.Define("selinux.fcontext_policy_present", "Ensures that the policy gives some files a type.", contextPresent),
		plans.Define("selinux.fcontext_policy_absent", "Deletes a local rule for files.", contextAbsent),
		plans.Define("selinux.fcontext_policy_applied", "Gives files the labels that the policy has for them.", contextApplied),
		plans.Define("selinux.port_policy_present", "Ensures that the policy gives a port a type.", portPresent),
		plans.Define("selinux.port_policy_absent", "Deletes a local rule for a port.", portAbsent),
	}
}

// rows returns the words of each line that a program prints, with brackets and commas as spaces.
func rows(ctx context.Context, env state.Env, argv ...string) (all [][]string, err error) {
	listing, err := program.New(env.Env, argv...).Ask(ctx)
	for line := range strings.Lines(listing) {
		if words := strings.Fields(strings.NewReplacer("(", " ", ")", " ", ",", " ").Replace(line)); len(words) >= 3 {
			all = append(all, words)
		}
	}
	return all, err
}

type modeArgs struct {
	Name string `arg:"name" doc:"enforcing, permissive or disabled."`
}

const configPath = "/etc/selinux/config"

func mode(ctx context.Context, env state.Env, a modeArgs) (state.Plan, error) {
	wanted := map[string]string{"enforcing": "Enforcing", "1": "Enforcing", "permissive": "Permissive", "0": "Permissive", "disabled": "Disabled"}[strings.ToLower(a.Name)]
	if wanted == "" {
		return state.Plan{}, fmt.Errorf("%s is not an accepted mode", a.Name)
	}
	current, err := program.New(env.Env, "getenforce").Ask(ctx)
	config, unread := files.ReadText(configPath)
	if err = cmp.Or(err, unread); err != nil {
		return state.Plan{}, &program.NotReady{Err: err}
	}
	var steps plans.Steps
	// Only a boot turns SELinux on or off.
	if current = strings.TrimSpace(current); current != "Disabled" && (current == "Enforcing") != (wanted == "Enforcing") {
		steps = append(steps, program.New(env.Env, "setenforce").Step(map[bool]string{true: "1", false: "0"}[wanted == "Enforcing"]))
	}
	line, setting := regexp.MustCompile(`(?m)^[ \t]*SELINUX[ \t]*=.*$`), "SELINUX="+strings.ToLower(wanted)
	updated := line.ReplaceAllString(config, setting)
	if !line.MatchString(config) {
		updated += "\n" + setting + "\n"
	}
	if updated != config {
		steps = append(steps, func(context.Context) error { return files.WriteText(env.Env, configPath, updated, files.Perms{}) })
	}
	if len(steps) == 0 && current == wanted {
		return state.Unchanged("SELinux is already in %s mode", wanted), nil
	} else if len(steps) == 0 {
		return state.Unchanged("SELinux will be in %s mode after a reboot", wanted), nil
	}
	return plans.Change(plans.OldNew(current, wanted), steps.Run, "SELinux mode is set to be changed to %s", "SELinux has been set to %s mode", wanted), nil
}

type booleanArgs struct {
	Name    string      `arg:"name" doc:"The boolean."`
	Value   value.Value `arg:"value,required" doc:"on or off."`
	Persist bool        `arg:"persist" doc:"Keep the value over a boot."`
}

func boolean(ctx context.Context, env state.Env, a booleanArgs) (state.Plan, error) {
	wanted := map[string]string{"1": "on", "on": "on", "yes": "on", "true": "on", "0": "off", "off": "off", "no": "off", "false": "off"}[strings.ToLower(value.Str(a.Value))]
	if wanted == "" {
		return state.Plan{}, fmt.Errorf("%s is not a valid value for the boolean", value.Str(a.Value))
	}
	all, err := rows(ctx, env, "semanage", "boolean", "-l", "-n")
	i := slices.IndexFunc(all, func(row []string) bool { return row[0] == a.Name })
	if i < 0 {
		return state.Plan{}, cmp.Or[error](err, &program.NotReady{Err: fmt.Errorf("Boolean %s is not available", a.Name)})
	}
	changes := &value.Dict{}
	if all[i][1] != wanted {
		changes.Set("State", plans.OldNew(all[i][1], wanted))
	}
	if a.Persist && all[i][2] != wanted {
		changes.Set("Default", plans.OldNew(all[i][2], wanted))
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
	all, err := rows(ctx, env, "semodule", "-lfull")
	i := slices.IndexFunc(all, func(row []string) bool { return row[1] == a.Name })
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
	case err != nil, i < 0 && a.Remove:
	case i < 0 && a.Install:
		return change(a.install(env), "installed")
	case i < 0:
		err = &program.NotReady{Err: fmt.Errorf("Module %s is not available", a.Name)}
	case a.Remove:
		return change(semodule.Step("-r", a.Name), "removed")
	case slices.Contains(all[i][2:], "disabled") != (flag == "-d"):
		return change(semodule.Step(flag, a.Name), "set to "+a.State)
	}
	return state.Unchanged("Module %s is in the desired state", a.Name), err
}
