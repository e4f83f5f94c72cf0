package pip

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"natron/internal/apps/pip"
	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state"
)

type virtualenvArgs struct {
	Name string `arg:"name" doc:"The environment's folder."`
	pip.Virtualenv
	pip.Index
	User       string            `arg:"user" doc:"The user that owns the environment."`
	Cwd        string            `arg:"cwd" doc:"The folder to run pip in."`
	Variables  program.Variables `arg:"env_vars" doc:"Environment variables for pip."`
	Pkgs       []string          `arg:"pip_pkgs" doc:"Requirements to install."`
	PipUpgrade bool              `arg:"pip_upgrade" doc:"Upgrade to the newest versions that fit."`
	Ignore     bool              `arg:"pip_ignore_installed" doc:"Install over what is installed."`
	Exists     string            `arg:"pip_exists_action" doc:"What pip does where a path exists: s, i, w or b."`
	NoCache    bool              `arg:"pip_no_cache_dir" doc:"Use no cache."`
	Cache      string            `arg:"pip_cache_dir|pip_download_cache" doc:"The folder for pip's cache."`
	_          args.Ignored      `arg:"use_vt"`
	_          args.Unsupported  `arg:"pip_download"`
}

func (a virtualenvArgs) options() pip.Options {
	return pip.Options{
		Place: pip.Place{BinEnv: a.Name, User: a.User, Cwd: a.Cwd, Variables: a.Variables}, Index: a.Index,
		Upgrade: a.PipUpgrade, Ignore: a.Ignore, Exists: a.Exists, NoCache: a.NoCache, Cache: a.Cache,
	}
}

func (a virtualenvArgs) hasPackages() bool { return len(a.Files) > 0 || len(a.Pkgs) > 0 }

func virtualenv(ctx context.Context, env state.Env, a virtualenvArgs) (state.Plan, error) {
	python := filepath.Join(a.Name, "bin/python")
	if exists := files.Exists(python); !exists || a.Clear {
		would, done := "created", "Created new virtualenv"
		if a.Clear = exists; exists {
			would, done = "cleared", "Cleared existing virtualenv"
		}
		return state.Plan{Preview: state.Would(value.DictOf("new", a.Name), "Virtualenv %s is set to be %s", a.Name, would), Apply: func(ctx context.Context) (state.Result, error) {
			if err := a.Create(ctx, env.Env, a.Name, a.User); err != nil {
				return state.Result{}, fmt.Errorf("Failed to create virtualenv: %w", err)
			}
			version, _ := program.New(env.Env, python).As(a.User).Read(ctx, "-V")
			changes := value.DictOf("new", strings.TrimSpace(version))
			return state.Done(changes, "%s", done), a.fill(ctx, env, changes)
		}}, nil
	}
	var coming []string
	if o := a.options(); a.hasPackages() {
		have, err := o.List(ctx, env.Env, "")
		if err != nil {
			return state.Plan{}, err
		}
		wanted, _ := lacking(a.Pkgs, have, o)
		coming = foresee(ctx, env, o, wanted, have)
	}
	if len(coming) == 0 {
		return state.Settled("Virtualenv "+a.Name+" is already created", "virtualenv exists"), nil
	}
	preview := state.Would(value.DictOf("packages", value.DictOf("new", value.ListFrom(coming))), "Packages are set to be installed in virtualenv %s", a.Name)
	return state.Plan{Preview: preview, Apply: func(ctx context.Context) (state.Result, error) {
		changes := &value.Dict{}
		return state.Done(changes, "virtualenv exists"), a.fill(ctx, env, changes)
	}}, nil
}

// fill installs the environment's packages, and adds them to changes.
func (a virtualenvArgs) fill(ctx context.Context, env state.Env, changes *value.Dict) error {
	if !a.hasPackages() {
		return nil
	}
	before, err := a.options().List(ctx, env.Env, "")
	if err != nil {
		return err
	}
	after, err := install(ctx, env, a.options(), a.Pkgs)
	if added := after.Since(before); len(added) > 0 {
		changes.Set("packages", value.DictOf("new", value.ListFrom(added), "old", value.ListFrom(before.Since(after))))
	}
	return err
}
