package pip

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/system/observed"
	"natron/internal/value"
)

// Index is where packages come from.
type Index struct {
	URL      string           `arg:"index_url,keyword" doc:"The package index."`
	Extra    program.Words    `arg:"extra_index_url,keyword" doc:"Further indexes."`
	Proxy    string           `arg:"proxy,keyword" doc:"A proxy for the indexes."`
	Pre      bool             `arg:"pre_releases,keyword" doc:"Accept pre-releases."`
	NoDeps   bool             `arg:"no_deps,keyword" doc:"Do not install dependencies."`
	NoBinary program.Words    `arg:"no_binary,keyword" doc:"Packages to build from source, or :all:."`
	Files    program.Words    `arg:"requirements" doc:"The paths or salt:// URLs of requirements files."`
	_        args.Ignored     `arg:"use_wheel,keyword"`
	NoWheels bool             `arg:"no_use_wheel,keyword" doc:"Build every package from source."`
	_        args.Unsupported `arg:"process_dependency_links,keyword"`
}

// Options are the arguments of an installation.
type Options struct {
	Index
	Place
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
	Setup     program.Words    `arg:"install_options,keyword" doc:"Options for setup.py install, before pip 23.1."`
	Build     string           `arg:"build,keyword" doc:"The folder to build in, before pip 21.3."`
	Saltenv   string           `arg:"saltenv,keyword" doc:"The environment of served requirements files."`
	_         args.Ignored     `arg:"disable_version_check"`
	_         args.Unsupported `arg:"mirrors|download|no_install|no_download|allow_all_external|allow_external|allow_unverified"`
}

func (o Options) tool(env *job.Env) program.Tool {
	// An address may hold a password, which other users could read on a command line.
	for name, text := range map[string]string{"INDEX_URL": o.URL, "EXTRA_INDEX_URL": strings.Join(o.Extra, " "), "PROXY": o.Proxy} {
		if text != "" {
			o.Variables = append(slices.Clip(o.Variables), "PIP_"+name+"="+text)
		}
	}
	if o.Saltenv != "" {
		elsewhere := *env
		elsewhere.Saltenv, env = o.Saltenv, &elsewhere
	}
	tool := o.Tool(env).With("install").Flag("--pre", o.Pre).Flag("--no-deps", o.NoDeps).Option("--no-binary", o.NoBinary...).
		Option("--editable", o.Editable...).Option("--find-links", o.FindLinks...).Flag("--no-index", o.NoIndex).
		Option("--trusted-host", o.Trusted...).Option("--cert", o.Cert).Option("--target", o.Target).Option("--src", o.Source).
		Flag("--upgrade", o.Upgrade).Flag("--force-reinstall", o.Force).Flag("--ignore-installed", o.Ignore).
		Option("--exists-action", o.Exists).Flag("--no-cache-dir", o.NoCache).Option("--cache-dir", o.Cache).
		Option("--log", o.Log).Option("--timeout", o.Timeout).Option("--global-option", o.Global...).
		Option("--install-option", o.Setup...).Option("--build", o.Build).Flag("--no-binary=:all:", o.NoWheels)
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

// runWith runs pip on some packages and requirements files.
func runWith(ctx context.Context, tool program.Tool, requirements, packages []string) (string, error) {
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
	perms, err := tool.Owner(ctx)
	if err != nil {
		return "", err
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
	return runWith(ctx, o.tool(env), o.Files, packages)
}

// Predict asks pip what Install would install. It is not known if pip is too old to say, or cannot
// resolve the packages yet.
func (o Options) Predict(ctx context.Context, env *job.Env, packages []string) (would Installed, known bool) {
	if len(o.Editable) > 0 {
		return nil, false // Even a dry run of pip writes a checkout.
	}
	o.Log = ""
	output, err := runWith(ctx, o.tool(env).With("--dry-run", "--quiet", "--report", "-"), o.Files, packages)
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

// Removal is the arguments of an uninstallation.
type Removal struct {
	Files program.Words `arg:"requirements" doc:"Requirements files that list more packages."`
	Place
	Log string       `arg:"log,keyword" doc:"A file for pip's log."`
	_   args.Ignored `arg:"proxy|timeout"`
}

// Uninstall removes packages, and returns pip's output.
func (r Removal) Uninstall(ctx context.Context, env *job.Env, packages []string) (string, error) {
	defer observed.Forget(env)
	return runWith(ctx, r.Tool(env).With("uninstall", "--yes").Option("--log", r.Log), r.Files, packages)
}
