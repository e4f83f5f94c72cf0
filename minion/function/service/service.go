// Package service has the functions that ask and drive the service manager.
package service

import (
	"context"
	"maps"
	"slices"
	"strings"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/observed"
	"natron/internal/system/procs"
	"natron/internal/system/services"
	"natron/internal/value"
)

// Functions returns the service functions.
func Functions() []job.Function {
	return []job.Function{
		action("start", "Starts a service."),
		action("stop", "Stops a service."),
		action("restart", "Restarts a service."),
		action("reload", "Reloads a service."),
		action("force-reload", "Reloads a service, or restarts one that cannot reload."),
		action("enable", "Has a service start at boot."),
		action("disable", "Keeps a service from starting at boot."),
		question("available", "Reports whether a service exists.", func(s services.Status) bool { return s.Available }),
		question("missing", "Reports whether a service does not exist.", func(s services.Status) bool { return !s.Available }),
		question("enabled", "Reports whether a service starts at boot.", func(s services.Status) bool { return s.Enabled }),
		question("disabled", "Reports whether a service does not start at boot.", func(s services.Status) bool { return !s.Enabled }),
		listing("get_all", "Returns every service.", services.All),
		listing("get_enabled", "Returns the services that start at boot.", services.Enabled),
		listing("get_disabled", "Returns the services that do not start at boot.", services.Disabled),
		listing("get_static", "Returns the units that can be neither enabled nor disabled.", services.Static),
		listing("get_running", "Returns the services that run.", services.Running),
		job.Query("service.offline", "Reports whether systemd is installed and not running.", func(_ context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
			return services.Offline(env), nil
		}),
		job.Query("service.status", "Reports whether a service runs, or each one that a glob matches.", status),
		job.Query("service.show", "Returns the properties of a systemd unit.", show),
		job.Query("service.masked", "Reports whether a unit is masked.", func(_ context.Context, _ *job.Env, a maskArgs) (value.Value, error) {
			return services.IsMasked(a.Name, a.Runtime), nil
		}),
		mask("mask", "Masks a unit.", true),
		mask("unmask", "Unmasks a unit.", false),
		job.Define("service.systemctl_reload", "Has systemd read its unit files again.", func(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
			return true, services.Systemd{Env: env}.Reload(ctx)
		}),
	}
}

type nameArgs struct {
	Name string `arg:"name,required" doc:"The service."`
}

type maskArgs struct {
	nameArgs
	Runtime bool `arg:"runtime" doc:"The mask that lasts until the next boot."`
}

func action(verb, doc string) job.Function {
	return job.Define("service."+strings.ReplaceAll(verb, "-", "_"), doc, func(ctx context.Context, env *job.Env, a struct {
		nameArgs
		services.Options
	}) (value.Value, error) {
		_, err := services.For(env).Do(ctx, verb, a.Name, a.Options)
		return true, err
	})
}

func mask(name, doc string, wanted bool) job.Function {
	return job.Define("service."+name, doc, func(ctx context.Context, env *job.Env, a maskArgs) (value.Value, error) {
		return true, services.Systemd{Env: env}.SetMask(ctx, a.Name, wanted, a.Runtime)
	})
}

func question(name, doc string, answer func(services.Status) bool) job.Function {
	return job.Query("service."+name, doc, func(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
		status, err := services.Fresh(ctx, env, a.Name)
		return answer(status), err
	})
}

func listing(name, doc string, group services.Group) job.Function {
	return job.Query("service."+name, doc, func(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
		names, err := services.For(env).List(ctx, group)
		return value.ListFrom(names), err
	})
}

func status(ctx context.Context, env *job.Env, a struct {
	nameArgs
	Sig string `arg:"sig" doc:"A pattern for its command line, for an init script that has no status."`
}) (value.Value, error) {
	if _, isSystemd := services.For(env).(services.Systemd); a.Sig != "" && !isSystemd {
		matching, err := procs.Matching(a.Sig)
		return len(matching) > 0, err
	}
	if !glob.IsPattern(a.Name) {
		status, err := services.Fresh(ctx, env, a.Name)
		return status.Running, err
	}
	return statuses(ctx, env, a.Name)
}

func statuses(ctx context.Context, env *job.Env, pattern string) (value.Value, error) {
	observed.Forget(env)
	manager := services.For(env)
	names, err := manager.List(ctx, services.All)
	// The root mount and slice start with a dash.
	names = slices.DeleteFunc(names, func(name string) bool {
		return !glob.Match(pattern, name) || services.IsTemplate(name) || name[0] == '-'
	})
	running := value.NewDict(len(names))
	for _, name := range names {
		status, err := manager.Status(ctx, name, names...)
		if err != nil {
			return nil, err
		}
		running.Set(name, status.Running)
	}
	return running, err
}

func show(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
	units, err := services.Systemd{Env: env}.Show(ctx, []string{a.Name})
	if err != nil {
		return nil, err
	}
	properties := value.NewDict(len(units[0]))
	for _, key := range slices.Sorted(maps.Keys(units[0])) {
		properties.Set(key, property(key, units[0][key]))
	}
	return properties, nil
}

// property makes a list of the usual dependencies, and a dict of a command.
func property(key, text string) value.Value {
	if key == "Before" || key == "After" || key == "Wants" {
		return value.ListFrom(strings.Fields(text))
	} else if !strings.HasPrefix(text, "{ ") {
		return text
	}
	parts := &value.Dict{}
	for part := range strings.SplitSeq(strings.TrimSuffix(text[2:], " }"), " ; ") {
		name, setting, _ := strings.Cut(part, "=")
		parts.Set(name, setting)
	}
	return parts
}
