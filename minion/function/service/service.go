// Package service has the functions that ask and drive the service manager.
package service

import (
	"context"
	"maps"
	"slices"
	"strings"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/system/procs"
	"natron/internal/system/services"
	"natron/internal/value"
)

// Functions returns the service functions.
func Functions() []job.Function {
	isEnabled := func(s services.Status) bool { return s.Enabled }
	isDisabled := func(s services.Status) bool { return !s.Enabled }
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
		question("enabled", "Reports whether a service starts at boot.", isEnabled),
		question("disabled", "Reports whether a service does not start at boot.", isDisabled),
		listing("get_all", "Returns every service.", nil),
		listing("get_enabled", "Returns the services that start at boot.", func(s services.Status) bool { return s.Enabled && !s.Static }),
		listing("get_disabled", "Returns the services that do not start at boot.", isDisabled),
		listing("get_static", "Returns the units that can be neither enabled nor disabled.", func(s services.Status) bool { return s.Static }),
		listing("get_running", "Returns the services that run.", func(s services.Status) bool { return s.Running }),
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

func listing(name, doc string, belongs func(services.Status) bool) job.Function {
	return job.Query("service."+name, doc, func(ctx context.Context, env *job.Env, _ job.NoArgs) (value.Value, error) {
		manager := services.For(env)
		all, err := manager.All(ctx)
		if err != nil || belongs == nil {
			return value.ListFrom(all), err
		}
		chosen := value.ListOf()
		for _, name := range all {
			if strings.Contains(name+".", "@.") || strings.HasPrefix(name, "-") {
				continue // a template, or the root mount or slice
			}
			status, err := manager.Status(ctx, name, all...)
			if err != nil {
				return nil, err
			}
			if belongs(status) {
				chosen.Append(name)
			}
		}
		return chosen, nil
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
	all, err := services.For(env).All(ctx)
	statuses := value.NewDict(0)
	for _, name := range all {
		if err == nil && glob.Match(a.Name, name) && !strings.Contains(name+".", "@.") && name[0] != '-' {
			var status services.Status
			status, err = services.Fresh(ctx, env, name)
			statuses.Set(name, status.Running)
		}
	}
	return statuses, err
}

func show(ctx context.Context, env *job.Env, a nameArgs) (value.Value, error) {
	units, err := services.Systemd{Env: env}.Show(ctx, []string{a.Name})
	if err != nil {
		return nil, err
	}
	properties := value.NewDict(len(units[0]))
	for _, key := range slices.Sorted(maps.Keys(units[0])) {
		properties.Set(key, units[0][key])
	}
	return properties, nil
}
