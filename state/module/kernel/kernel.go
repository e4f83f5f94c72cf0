// Package kernel has the states for the kernel's parameters and modules.
package kernel

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/system/kernel"
	"natron/internal/value"
	"natron/state"
)

// Functions returns the sysctl and kmod states.
func Functions() []state.Function {
	return []state.Function{
		state.Define("sysctl.present", "Sets a kernel parameter, now and at boot.", parameter),
		state.Define("kmod.present", "Loads kernel modules.", modulesPresent),
		state.Define("kmod.absent", "Unloads kernel modules.", modulesAbsent),
	}
}

func parameter(_ context.Context, env state.Env, a struct {
	Name   string      `arg:"name" doc:"The parameter."`
	Value  value.Value `arg:"value,required" doc:"Its value."`
	Config string      `arg:"config" doc:"The file to keep it in."`
}) (state.Plan, error) {
	text := value.Str(a.Value)
	setting, err := kernel.PlanSetting(a.Name, text, cmp.Or(a.Config, kernel.DefaultConfig()))
	if err != nil || setting.Live && setting.Stored {
		return state.Unchanged("Sysctl value %s = %s is already set", a.Name, text), err
	}
	changes := value.DictOf(a.Name, a.Value)
	preview := state.Would(changes, "Sysctl option %s set to be changed to %s", a.Name, text)
	if setting.Live {
		preview.Comment = "Sysctl value is currently set on the running system but not in a config file. " + preview.Comment + " in config file."
	}
	return state.Change(preview, state.Done(changes, "Updated sysctl value %s = %s", a.Name, text), func(context.Context) error {
		if err := setting.Apply(env.Env); err != nil {
			return fmt.Errorf("Failed to set %s to %s: %w", a.Name, text, err)
		}
		return nil
	}), nil
}

type moduleArgs struct {
	Name    string   `arg:"name" doc:"The module, unless mods is given."`
	Mods    []string `arg:"mods" doc:"Several modules."`
	Persist bool     `arg:"persist" doc:"Also at boot."`
}

// wording is how a state about modules reports.
type wording struct{ settled, change, done string }

// plan applies a step to each module that needs it, going by whether it is loaded now and at boot.
func (a moduleArgs) plan(words wording, needs func(name string, loaded, atBoot bool) bool, step func(context.Context, string) error) (state.Plan, error) {
	if a.Mods == nil {
		a.Mods = []string{a.Name}
	}
	loaded := kernel.Loaded()
	atBoot, err := kernel.Persistent()
	changes := value.NewDict(0)
	var pending []string
	for _, name := range a.Mods {
		if needs(name, slices.Contains(loaded, kernel.ModuleName(name)), slices.Contains(atBoot, kernel.ModuleName(name))) {
			pending = append(pending, name)
			changes.Set(name, words.change)
		}
	}
	if len(pending) == 0 {
		subject, verb := modules(a.Mods)
		return state.Unchanged("Kernel %s %s already %s", subject, verb, words.settled), err
	}
	subject, verb := modules(pending)
	return state.Change(state.Would(changes, "Kernel %s %s set to be %s", subject, verb, words.change), state.Done(changes, "%s kernel %s", words.done, subject),
		func(ctx context.Context) error {
			for _, name := range pending {
				if err := step(ctx, name); err != nil {
					return err
				}
			}
			return nil
		}), err
}

func modules(names []string) (subject, verb string) {
	if len(names) == 1 {
		return "module " + names[0], "is"
	}
	return "modules " + strings.Join(names, ", "), "are"
}

func modulesPresent(_ context.Context, env state.Env, a moduleArgs) (state.Plan, error) {
	return a.plan(wording{"present", "loaded", "Loaded"},
		func(name string, loaded, atBoot bool) bool {
			return (!loaded || a.Persist && !atBoot) && !kernel.IsBuiltIn(env.Env, name)
		},
		func(ctx context.Context, name string) error {
			if err := kernel.Load(ctx, env.Env, name); err != nil {
				return err
			} else if !kernel.IsLoaded(name) {
				return fmt.Errorf("Failed to load kernel module %s: it is an alias, or modprobe.d replaces it with a command", name)
			} else if !a.Persist {
				return nil
			}
			return kernel.AddAtBoot(env.Env, name)
		})
}

func modulesAbsent(_ context.Context, env state.Env, a struct {
	moduleArgs
	Comment bool `arg:"comment" default:"true" doc:"With persist, comment the module's line out in place of removing it."`
}) (state.Plan, error) {
	return a.plan(wording{"removed", "removed", "Removed"},
		func(_ string, loaded, atBoot bool) bool { return loaded || a.Persist && atBoot },
		func(ctx context.Context, name string) error {
			if err := kernel.Unload(ctx, env.Env, name); err != nil || !a.Persist {
				return err
			}
			return kernel.RemoveAtBoot(env.Env, name, a.Comment)
		})
}
