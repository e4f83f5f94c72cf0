// Package pip holds the execution functions for Python packages and virtual environments.
package pip

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/apps/pip"
	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/value"
)

// Functions returns the pip and virtualenv families.
func Functions() []job.Function {
	return []job.Function{
		job.Define("pip.version", "Returns pip's version.", version),
		job.Define("pip.list", "Returns the version of each installed package.", list),
		job.Define("pip.freeze", "Lists the installed packages as requirements.", freeze),
		job.Define("pip.install", "Installs packages.", install),
		job.Define("pip.uninstall", "Uninstalls packages.", uninstall),
		job.Define("pip.is_installed", "Reports whether a package is installed.", isInstalled),
		job.Define("pip.list_upgrades", "Returns the newest version of each package that is out of date.", listUpgrades),
		job.Define("pip.upgrade_available", "Reports whether a package is out of date.", upgradeAvailable),
		job.Define("pip.upgrade", "Upgrades every package.", upgrade),
		job.Define("virtualenv.get_site_packages", "Returns an environment's folder of packages.", sitePackages),
		job.Define("virtualenv.create", "Creates a virtual environment.", create),
	}
}

func version(ctx context.Context, env *job.Env, a pip.Place) (value.Value, error) {
	output, err := a.Tool(env).Ask(ctx, "--version")
	number, _, _ := strings.Cut(strings.TrimPrefix(output, "pip "), " ")
	return number, err
}

type listArgs struct {
	Prefix string `arg:"prefix" doc:"List only the packages whose names start so."`
	pip.Place
}

func list(ctx context.Context, env *job.Env, a listArgs) (value.Value, error) {
	installed, err := a.List(ctx, env, "")
	versions := &value.Dict{}
	for _, key := range slices.Sorted(maps.Keys(installed)) {
		if strings.HasPrefix(key, pip.Key(a.Prefix)) {
			versions.Set(installed[key].Name, installed[key].Version)
		}
	}
	return versions, err
}

func freeze(ctx context.Context, env *job.Env, a pip.Place) (value.Value, error) {
	output, err := a.Tool(env).Ask(ctx, "freeze", "--all")
	return value.ListFrom(strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })), err
}

func report(output string, err error) (value.Value, error) {
	return value.DictOf("retcode", 0, "stdout", strings.TrimSpace(output), "stderr", ""), err
}

type installArgs struct {
	Pkgs program.Words `arg:"pkgs" doc:"The requirements."`
	pip.Options
}

func install(ctx context.Context, env *job.Env, a installArgs) (value.Value, error) {
	return report(a.Install(ctx, env, a.Pkgs))
}

type uninstallArgs struct {
	Pkgs program.Words `arg:"pkgs" doc:"The packages."`
	pip.Removal
}

func uninstall(ctx context.Context, env *job.Env, a uninstallArgs) (value.Value, error) {
	return report(a.Uninstall(ctx, env, a.Pkgs))
}

type createArgs struct {
	Path string `arg:"path,required" doc:"The environment's folder."`
	User string `arg:"user,keyword" doc:"The user that owns it."`
	pip.Virtualenv
}

func create(ctx context.Context, env *job.Env, a createArgs) (value.Value, error) {
	return report("", a.Create(ctx, env, a.Path, a.User))
}

type packageArgs struct {
	Name string `arg:"pkgname|pkg,required" doc:"The package."`
	pip.Place
}

func isInstalled(ctx context.Context, env *job.Env, a packageArgs) (value.Value, error) {
	installed, err := a.List(ctx, env, "")
	return installed[pip.Key(a.Name)].Name != "", err
}

func listUpgrades(ctx context.Context, env *job.Env, a pip.Place) (value.Value, error) {
	upgrades, err := a.Upgrades(ctx, env)
	latest := &value.Dict{}
	for _, upgrade := range upgrades {
		latest.Set(upgrade.Name, upgrade.Latest+" ["+upgrade.Kind+"]")
	}
	return latest, err
}

func upgradeAvailable(ctx context.Context, env *job.Env, a packageArgs) (value.Value, error) {
	upgrades, err := a.Upgrades(ctx, env)
	return slices.ContainsFunc(upgrades, func(u pip.Upgrade) bool { return pip.Key(u.Name) == pip.Key(a.Name) }), err
}

func upgrade(ctx context.Context, env *job.Env, a pip.Place) (value.Value, error) {
	changes, err := a.UpgradeAll(ctx, env)
	return value.DictOf("changes", changes, "result", true, "comment", ""), err
}

type venvArgs struct {
	Path string `arg:"venv,required" doc:"The environment's folder."`
}

func sitePackages(ctx context.Context, env *job.Env, a venvArgs) (value.Value, error) {
	output, err := program.New(env, filepath.Join(a.Path, "bin/python")).Read(ctx, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
	return strings.TrimSpace(output), err
}
