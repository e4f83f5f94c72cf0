package pip

import (
	"cmp"
	"context"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/process"
)

// Virtualenv is what can be set of a new virtual environment.
type Virtualenv struct {
	Bin        string        `arg:"venv_bin,keyword" doc:"The virtualenv program; without one, Python's venv module is used."`
	Python     string        `arg:"python,keyword" doc:"The Python of the environment."`
	SystemSite bool          `arg:"system_site_packages,keyword" doc:"Let the environment see the system's packages."`
	Clear      bool          `arg:"clear,keyword" doc:"Empty an environment that exists."`
	Prompt     string        `arg:"prompt,keyword" doc:"The environment's shell prompt."`
	Search     program.Words `arg:"extra_search_dir,keyword" doc:"Folders in which virtualenv looks for pip."`
	Symlinks   bool          `arg:"symlinks,keyword" doc:"Have the venv module link to Python, and not copy it."`
	Upgrade    bool          `arg:"upgrade,keyword" doc:"Have the venv module move an environment to the current Python."`
	_          args.Ignored  `arg:"never_download|distribute|pip,keyword"`
}

// Create makes the environment.
func (v Virtualenv) Create(ctx context.Context, env *job.Env, path, user string) error {
	if v.Clear {
		if err := files.CheckCleanable(path); err != nil {
			return err
		}
	}
	tool := program.New(env, cmp.Or(v.Python, "python3"), "-m", "venv").Flag("--symlinks", v.Symlinks).Flag("--upgrade", v.Upgrade)
	if bin := cmp.Or(v.Bin, program.Setting(ctx, env, "venv_bin"), process.Which(env, "virtualenv"), "venv"); bin != "venv" {
		argv, err := process.Split(bin)
		if err != nil {
			return err
		}
		tool = program.New(env, argv...).Option("--python", v.Python).Option("--extra-search-dir", v.Search...)
	}
	return tool.As(user).Flag("--system-site-packages", v.SystemSite).Flag("--clear", v.Clear).Option("--prompt", v.Prompt).Do(ctx, "--", path)
}
