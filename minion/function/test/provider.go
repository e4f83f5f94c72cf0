package test

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"natron/internal/job"
	"natron/internal/system/packages"
	"natron/internal/system/services"
	"natron/internal/value"
)

// provider answers with the name of Salt's module, by which templates tell init systems and package managers apart.
func provider(ctx context.Context, env *job.Env, a struct {
	Family string `arg:"module,required" doc:"The family, such as service or pkg."`
}) (value.Value, error) {
	switch a.Family {
	case "service":
		return serviceProvider(env), nil
	case "pkg":
		manager, err := packages.For(env)
		if err == nil && manager.IsApt() {
			return "aptpkg", nil
		}
		return "yumpkg", err
	}
	if !slices.ContainsFunc(env.Functions.Names(ctx, env), func(name string) bool { return strings.HasPrefix(name, a.Family+".") }) {
		return "", nil
	}
	renamed := map[string]string{
		"cmd": "cmdmod", "group": "groupadd", "ini": "ini_manage", "locale": "localemod", "log": "logmod", "random": "mod_random",
		"shadow": "linux_shadow", "sys": "sysmod", "sysctl": "linux_sysctl", "user": "useradd", "virtualenv": "virtualenv_mod",
	}
	return cmp.Or(renamed[a.Family], a.Family), nil
}

func serviceProvider(env *job.Env) string {
	// Without a running systemd, Salt prefers its module for Debian's init scripts on these.
	hasOwnModule := slices.Contains([]string{"Debian", "Devuan", "Raspbian"}, env.Grains.Text("os"))
	if _, booted := services.For(env).(services.Systemd); booted || services.Offline(env) && !hasOwnModule {
		return "systemd_service"
	} else if env.Grains.Text("os_family") == "RedHat" {
		return "rh_service"
	}
	return "debian_service"
}
