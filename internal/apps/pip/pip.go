// Package pip manages Python packages and virtual environments.
package pip

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
	"natron/internal/system/observed"
	"natron/internal/system/process"
	"natron/internal/value"
)

// Place is which pip to run, and how.
type Place struct {
	BinEnv    string            `arg:"bin_env|pip_bin,keyword" doc:"A virtual environment, or the path of a pip or a Python."`
	User      string            `arg:"user,keyword" doc:"The user that runs pip."`
	Cwd       string            `arg:"cwd,keyword" doc:"The folder to run pip in."`
	Variables program.Variables `arg:"env_vars,keyword" doc:"Environment variables for pip."`
	_         args.Ignored      `arg:"use_vt"`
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

// Index is where packages come from.
type Index struct {
	URL      string           `arg:"index_url,keyword" doc:"The package index."`
	Extra    program.Words    `arg:"extra_index_url,keyword" doc:"Further indexes."`
	Proxy    string           `arg:"proxy,keyword" doc:"A proxy for the indexes."`
	Pre      bool             `arg:"pre_releases,keyword" doc:"Accept pre-releases."`
	NoDeps   bool             `arg:"no_deps,keyword" doc:"Do not install dependencies."`
	NoBinary program.Words    `arg:"no_binary,keyword" doc:"Packages to build from source, or :all:."`
	Files    program.Words    `arg:"requirements,keyword" doc:"The paths or salt:// URLs of requirements files."`
	_        args.Ignored     `arg:"use_wheel"`
	_        args.Unsupported `arg:"no_use_wheel|process_dependency_links"`
}

// Options are the arguments of an installation.
type Options struct {
	Place
	Index
	Editable  program.Words    `arg:"editable,keyword" doc:"Paths or VCS URLs to install in editable mode."`
	FindLinks program.Words    `arg:"find_links,keyword" doc:"Folders or pages that hold packages."`
	NoIndex   bool             `arg:"no_index,keyword" doc:"Use no index."`
	Trusted   program.Words    `arg:"trusted_host,keyword" doc:"Hosts to accept without valid HTTPS."`
	Cert      string           `arg:"cert,keyword" doc:"A bundle of certificate authorities."`
	Target    string           `arg:"target,keyword" doc:"A folder to install into."`
	Source    string           `arg:"source,keyword" doc:"The folder for editable checkouts."`
	Upgrade   bool             `arg:"upgrade,keyword" doc:"Upgrade to the newest version that fits."`
	Force     bool             `arg:"force_reinstall,keyword" doc:"Reinstall what is installed."`
	Ignore    bool             `arg:"ignore_installed,keyword" doc:"Install over what is installed."`
	Exists    string           `arg:"exists_action,keyword" doc:"What to do where a path exists: s, i, w or b."`
	NoCache   bool             `arg:"no_cache_dir,keyword" doc:"Use no cache."`
	Cache     string           `arg:"cache_dir|download_cache,keyword" doc:"The folder for pip's cache."`
	Log       string           `arg:"log,keyword" doc:"A file for pip's log."`
	Timeout   string           `arg:"timeout,keyword" doc:"Seconds to wait for a socket."`
	Global    []string         `arg:"global_options,keyword" doc:"Options for setup.py."`
	More      []value.Value    `arg:"extra_args,keyword" doc:"Further arguments for pip: words, or dicts of an option and its value."`
	_         args.Unsupported `arg:"repo|mirrors|build|download|no_install|no_download|install_options|allow_all_external|allow_external|allow_unverified"`
}

func (o Options) tool(env *job.Env) program.Tool {
	// An address may hold a password, which other users could read on a command line.
	for name, text := range map[string]string{"INDEX_URL": o.URL, "EXTRA_INDEX_URL": strings.Join(o.Extra, " "), "PROXY": o.Proxy} {
		if text != "" {
			o.Variables = append(slices.Clip(o.Variables), "PIP_"+name+"="+text)
		}
	}
	tool := o.Tool(env).With("install").Flag("--pre", o.Pre).Flag("--no-deps", o.NoDeps).Option("--no-binary", o.NoBinary...).
		Option("--editable", o.Editable...).Option("--find-links", o.FindLinks...).Flag("--no-index", o.NoIndex).
		Option("--trusted-host", o.Trusted...).Option("--cert", o.Cert).Option("--target", o.Target).Option("--src", o.Source).
		Flag("--upgrade", o.Upgrade).Flag("--force-reinstall", o.Force).Flag("--ignore-installed", o.Ignore).
		Option("--exists-action", o.Exists).Flag("--no-cache-dir", o.NoCache).Option("--cache-dir", o.Cache).
		Option("--log", o.Log).Option("--timeout", o.Timeout).Option("--global-option", o.Global...)
	for _, item := range o.More {
		options, isDict := item.(*value.Dict)
		if !isDict {
			tool = tool.With(value.Str(item))
		}
		for flag, setting := range options.Named() {
			tool = tool.With(flag, value.Str(setting))
		}
	}
	return tool
}

// RunWith runs pip on some packages and requirements files.
func RunWith(ctx context.Context, tool program.Tool, requirements, packages []string) (string, error) {
	for _, file := range requirements {
		if strings.HasPrefix(file, "salt://") {
			folder, err := os.MkdirTemp("", "requirements")
			if err != nil {
				return "", err
			}
			defer os.RemoveAll(folder)
			if file, err = fetch(ctx, tool, file, folder); err != nil {
				return "", err
			}
		}
		tool = tool.Option("--requirement", file)
	}
	return tool.With("--").Read(ctx, packages...)
}

// fetch copies a served requirements file, and those beside it that it includes, for pip's user.
func fetch(ctx context.Context, tool program.Tool, address, folder string) (string, error) {
	var perms files.Perms
	if tool.User != "" {
		uid, err := accounts.Of(tool.Env).UID(ctx, tool.User)
		if err != nil {
			return "", err
		}
		perms.UID = &uid
	}
	saltenv, first, _ := job.ParseURL(address, tool.Env.DefaultSaltenv())
	local := func(served string) string { return filepath.Join(folder, filepath.Clean("/"+served)) }
	for queue := []string{first}; len(queue) > 0; queue = queue[1:] {
		if files.Exists(local(queue[0])) {
			continue
		}
		text, err := tool.Env.Files.Read(ctx, saltenv, queue[0])
		if err != nil {
			return "", fmt.Errorf("pip requirements file 'salt://%s': %w", queue[0], err)
		}
		if err := cmp.Or(files.MkdirAll(tool.Env, filepath.Dir(local(queue[0])), perms), files.WriteText(tool.Env, local(queue[0]), string(text), perms)); err != nil {
			return "", err
		}
		for line := range strings.Lines(string(text)) {
			words := strings.Fields(line)
			if len(words) > 1 && slices.Contains([]string{"-r", "--requirement", "-c", "--constraint"}, words[0]) && words[1][0] != '/' && !strings.Contains(words[1], "://") {
				queue = append(queue, filepath.Join(filepath.Dir(queue[0]), words[1]))
			}
		}
	}
	return local(first), files.SetPerms(folder, perms, false)
}

// Install installs packages, and returns pip's output.
func (o Options) Install(ctx context.Context, env *job.Env, packages []string) (string, error) {
	defer observed.Forget(env)
	return RunWith(ctx, o.tool(env), o.Files, packages)
}

// Predict asks pip what Install would install. It is not known if pip is too old to say, or cannot
// resolve the packages yet.
func (o Options) Predict(ctx context.Context, env *job.Env, packages []string) (would Installed, known bool) {
	if len(o.Editable) > 0 {
		return nil, false // Even a dry run of pip writes a checkout.
	}
	o.Log = ""
	output, err := RunWith(ctx, o.tool(env).With("--dry-run", "--quiet", "--report", "-"), o.Files, packages)
	var report struct{ Install []struct{ Metadata Package } }
	if err != nil || json.Unmarshal([]byte(output), &report) != nil {
		return nil, false
	}
	would = Installed{}
	for _, item := range report.Install {
		would[Key(item.Metadata.Name)] = item.Metadata
	}
	return would, true
}

// Virtualenv is what can be set of a new virtual environment.
type Virtualenv struct {
	Bin        string        `arg:"venv_bin,keyword" doc:"The virtualenv program; without one, Python's venv module is used."`
	Python     string        `arg:"python,keyword" doc:"The Python of the environment."`
	SystemSite bool          `arg:"system_site_packages,keyword" doc:"Let the environment see the system's packages."`
	Clear      bool          `arg:"clear,keyword" doc:"Empty an environment that exists."`
	Prompt     string        `arg:"prompt,keyword" doc:"The environment's shell prompt."`
	Search     program.Words `arg:"extra_search_dir,keyword" doc:"Folders in which virtualenv looks for pip."`
	_          args.Ignored  `arg:"never_download|distribute"`
}

// Create makes the environment.
func (v Virtualenv) Create(ctx context.Context, env *job.Env, path, user string) error {
	if v.Clear {
		if err := files.CheckCleanable(path); err != nil {
			return err
		}
	}
	tool := program.New(env, cmp.Or(v.Python, "python3"), "-m", "venv")
	if bin := cmp.Or(v.Bin, program.Setting(ctx, env, "venv_bin"), process.Which(env, "virtualenv"), "venv"); bin != "venv" {
		argv, err := process.Split(bin)
		if err != nil {
			return err
		}
		tool = program.New(env, argv...).Option("--python", v.Python).Option("--extra-search-dir", v.Search...)
	}
	return tool.As(user).Flag("--system-site-packages", v.SystemSite).Flag("--clear", v.Clear).Option("--prompt", v.Prompt).Do(ctx, "--", path)
}
