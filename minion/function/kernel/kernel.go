// Package kernel has the functions for the kernel's parameters and modules.
package kernel

import (
	"cmp"
	"context"
	"strings"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/kernel"
	"natron/internal/system/process"
	"natron/internal/value"
)

type nameArgs struct {
	Name string `arg:"name,required" doc:"The parameter."`
}

type settingArgs struct {
	nameArgs
	Value string `arg:"value,required" doc:"Its value."`
}

// Functions returns the sysctl and kmod functions.
func Functions() []job.Function {
	return append(moduleFunctions(), []job.Function{
		job.Query("sysctl.get", "Returns a kernel parameter.", func(_ context.Context, _ *job.Env, a nameArgs) (value.Value, error) {
			return kernel.Get(a.Name)
		}),
		job.Query("sysctl.show", "Returns every kernel parameter, or those in a file.", show),
		job.Query("sysctl.default_config", "Returns the file in which parameters are kept.", func(context.Context, *job.Env, job.NoArgs) (value.Value, error) {
			return kernel.DefaultConfig(), nil
		}),
		job.Define("sysctl.assign", "Sets a kernel parameter until the next boot.", func(_ context.Context, _ *job.Env, a settingArgs) (value.Value, error) {
			return value.DictOf(a.Name, a.Value), kernel.Assign(a.Name, a.Value)
		}),
		job.Define("sysctl.persist", "Sets a kernel parameter, now and at boot.", persist),
	}...)
}

func show(ctx context.Context, env *job.Env, a struct {
	Config string `arg:"config_file" doc:"The file to read in place of the kernel."`
}) (value.Value, error) {
	var text string
	var err error
	if a.Config == "" {
		text, err = process.Output(ctx, env, "sysctl", "-a")
	} else if files.Exists(a.Config) {
		text, err = files.ReadText(a.Config)
	}
	parameters := value.NewDict(0)
	for line := range strings.Lines(text) {
		if name, setting, found := strings.Cut(line, "="); found && !strings.ContainsAny(name, "#;") {
			parameters.Set(strings.TrimSpace(name), strings.TrimSpace(setting))
		}
	}
	return parameters, err
}

func persist(_ context.Context, env *job.Env, a struct {
	settingArgs
	Config string `arg:"config" doc:"The file to keep it in."`
}) (value.Value, error) {
	setting, err := kernel.PlanSetting(a.Name, a.Value, cmp.Or(a.Config, kernel.DefaultConfig()))
	if err != nil || setting.Live && setting.Stored {
		return "Already set", err
	}
	return "Updated", setting.Apply(env)
}
