package kernel

import (
	"context"
	"os"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/kernel"
	"natron/internal/value"
)

type moduleName struct {
	Name string `arg:"mod,required" doc:"The module."`
}

type moduleArgs struct {
	moduleName
	Persist bool `arg:"persist" doc:"Also at boot."`
}

func moduleFunctions() []job.Function {
	return []job.Function{
		job.Query("kmod.mod_list", "Returns the modules that are loaded.", listModules),
		job.Query("kmod.lsmod", "Describes the modules that are loaded.", describeModules),
		job.Query("kmod.available", "Returns the modules that the kernel has.", func(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
			return value.ListFrom(kernel.Available(env)), nil
		}),
		job.Query("kmod.check_available", "Reports whether the kernel has a module.", func(_ context.Context, env *job.Env, a moduleName) (value.Value, error) {
			return kernel.IsLoaded(a.Name) || slices.Contains(kernel.Available(env), kernel.ModuleName(a.Name)), nil
		}),
		job.Query("kmod.is_loaded", "Reports whether a module is loaded.", func(_ context.Context, _ *job.Env, a moduleName) (value.Value, error) {
			return kernel.IsLoaded(a.Name), nil
		}),
		job.Define("kmod.load", "Loads a module, and returns those that this loaded.", load),
		job.Define("kmod.remove", "Unloads a module.", remove),
	}
}

func listModules(_ context.Context, _ *job.Env, a struct {
	OnlyPersist bool `arg:"only_persist" doc:"Return those that are loaded at boot."`
}) (value.Value, error) {
	if !a.OnlyPersist {
		return value.ListFrom(kernel.Loaded()), nil
	}
	names, err := kernel.Persistent()
	return value.ListFrom(names), err
}

func describeModules(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
	text, _ := os.ReadFile("/proc/modules") // a kernel without it has no modules
	modules := &value.List{}
	for row := range strings.Lines(string(text)) {
		if f := strings.Fields(row); len(f) > 3 {
			users := strings.FieldsFunc(strings.TrimPrefix(f[3], "-"), func(r rune) bool { return r == ',' })
			modules.Append(value.DictOf("size", f[1], "module", f[0], "depcount", f[2], "deps", value.ListFrom(users)))
		}
	}
	return modules, nil
}

func load(ctx context.Context, env *job.Env, a moduleArgs) (value.Value, error) {
	before := kernel.Loaded()
	err := kernel.Load(ctx, env, a.Name)
	if err == nil && a.Persist {
		err = kernel.AddAtBoot(env, a.Name)
	}
	return value.ListFrom(slices.DeleteFunc(kernel.Loaded(), func(name string) bool { return slices.Contains(before, name) })), err
}

func remove(ctx context.Context, env *job.Env, a struct {
	moduleArgs
	Comment bool `arg:"comment" default:"true" doc:"With persist, comment the module's line out in place of removing it."`
}) (value.Value, error) {
	err := kernel.Unload(ctx, env, a.Name)
	if err == nil && a.Persist {
		err = kernel.RemoveAtBoot(env, a.Name, a.Comment)
	}
	return value.ListOf(a.Name), err
}
