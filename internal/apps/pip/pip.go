// Package pip manages Python packages and virtual environments.
package pip

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
)

// Place is which pip to run, and how.
type Place struct {
	BinEnv    string            `arg:"bin_env|pip_bin" doc:"A virtual environment, or the path of a pip or a Python."`
	User      string            `arg:"user,keyword" doc:"The user that runs pip."`
	Cwd       string            `arg:"cwd,keyword" doc:"The folder to run pip in."`
	Variables program.Variables `arg:"env_vars,keyword" doc:"Environment variables for pip."`
	_         args.Ignored      `arg:"use_vt,keyword"`
}

// Tool returns pip.
func (p Place) Tool(env *job.Env) program.Tool {
	tool := program.New(env, p.BinEnv)
	if p.BinEnv == "" {
		tool.Argv[0] = cmp.Or(program.First(env, "pip3", "pip"), "pip3")
	} else if files.IsDir(p.BinEnv) {
		tool.Argv[0] = filepath.Join(p.BinEnv, "bin/python")
	}
	if name := filepath.Base(tool.Argv[0]); strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy") {
		tool = tool.With("-m", "pip")
	}
	tool.Dir, tool.Command.Env = p.Cwd, append([]string{"PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1"}, p.Variables...)
	return tool.As(p.User)
}

// Package is a distribution and its version.
type Package struct{ Name, Version string }

func (p Package) String() string { return p.Name + "==" + p.Version }

// Key returns the name that all spellings of a package share.
func Key(name string) string {
	return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
}

// Installed is packages by Key.
type Installed map[string]Package

// Since returns name==version for each package that was not so before.
func (i Installed) Since(before Installed) (changed []string) {
	for key, pkg := range i {
		if before[key].Version != pkg.Version {
			changed = append(changed, pkg.String())
		}
	}
	slices.Sort(changed)
	return changed
}

// List returns the packages of the environment, or of a target folder if that is not "".
func (p Place) List(ctx context.Context, env *job.Env, target string) (Installed, error) {
	output, err := p.Tool(env).With("list", "--format=json").Option("--path", target).Ask(ctx)
	if err != nil {
		return nil, err
	}
	var packages []Package
	err = json.NewDecoder(strings.NewReader(output)).Decode(&packages)
	installed := Installed{}
	for _, pkg := range packages {
		installed[Key(pkg.Name)] = pkg
	}
	return installed, err
}

var requirementPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:([<>=!~][^;]*)|@.*)?(?:;.*)?$|[#&]egg=([\w.-]+)`)
})

// Parse returns the package and the versions that a requirement names. A path or a URL may name none.
func Parse(requirement string) (name, versions string) {
	if match := requirementPattern().FindStringSubmatch(strings.TrimSpace(requirement)); match != nil {
		return match[1] + match[3], match[2]
	}
	return "", ""
}

// Upgrade is a package that has a newer version.
type Upgrade struct {
	Package
	Latest string `json:"latest_version"`
	Kind   string `json:"latest_filetype"`
}

// Upgrades asks the index for newer versions.
func (p Place) Upgrades(ctx context.Context, env *job.Env) (upgrades []Upgrade, err error) {
	output, err := p.Tool(env).Ask(ctx, "list", "--outdated", "--format=json")
	if err == nil {
		err = json.NewDecoder(strings.NewReader(output)).Decode(&upgrades)
	}
	return upgrades, err
}

// UpgradeAll upgrades every package, and returns the old and new version of each that changed.
func (p Place) UpgradeAll(ctx context.Context, env *job.Env) (*value.Dict, error) {
	changes := &value.Dict{}
	upgrades, err := p.Upgrades(ctx, env)
	if len(upgrades) == 0 {
		return changes, err
	}
	var names []string
	for _, upgrade := range upgrades {
		names = append(names, upgrade.Name)
	}
	_, err = Options{Place: p, Upgrade: true}.Install(ctx, env, names)
	after, unlisted := p.List(ctx, env, "")
	for _, before := range upgrades {
		if now, found := after[Key(before.Name)]; found && now.Version != before.Version {
			changes.Set(before.Name, value.DictOf("old", before.Version, "new", now.Version))
		}
	}
	return changes, cmp.Or(err, unlisted)
}
