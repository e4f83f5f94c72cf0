// Package gem manages Ruby gems.
package gem

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/args"
	"natron/internal/job"
)

// Place is which gem program to run.
type Place struct {
	Bin  string           `arg:"gem_bin,keyword" doc:"The path of gem."`
	User string           `arg:"user,keyword" doc:"The user that runs gem."`
	_    args.Unsupported `arg:"ruby"`
}

func (p Place) tool(env *job.Env) program.Tool {
	return program.New(env, cmp.Or(p.Bin, "gem")).As(p.User)
}

// List returns the installed versions of each gem.
func (p Place) List(ctx context.Context, env *job.Env) (map[string][]string, error) {
	output, err := p.tool(env).Ask(ctx, "list", "--local")
	gems := map[string][]string{}
	for line := range strings.Lines(output) {
		if name, versions, found := strings.Cut(strings.TrimRight(line, ")\n"), " ("); found {
			for entry := range strings.SplitSeq(versions, ", ") {
				version, _, _ := strings.Cut(strings.TrimPrefix(entry, "default: "), " ")
				gems[name] = append(gems[name], version)
			}
		}
	}
	return gems, err
}

// Options are the arguments of an installation.
type Options struct {
	Place
	Version string `arg:"version,keyword" doc:"The version, or a requirement such as >= 2.1."`
	RDoc    bool   `arg:"rdoc,keyword" doc:"Generate RDoc documentation."`
	RI      bool   `arg:"ri,keyword" doc:"Generate RI documentation."`
	Pre     bool   `arg:"pre_releases,keyword" doc:"Accept pre-releases."`
	Proxy   string `arg:"proxy,keyword" doc:"An HTTP proxy."`
	Source  string `arg:"source,keyword" doc:"The repository to install from."`
}

// Install installs gems.
func (o Options) Install(ctx context.Context, env *job.Env, names ...string) error {
	if err := program.CheckNames(names...); err != nil {
		return err
	}
	return o.tool(env).With("install", "--no-document").Flag("--document=rdoc", o.RDoc && !o.RI).Flag("--document=ri", o.RI && !o.RDoc).
		Flag("--document=rdoc,ri", o.RDoc && o.RI).Option("--version", o.Version).Flag("--pre", o.Pre).
		Option("--http-proxy", o.Proxy).Option("--source", o.Source).Do(ctx, names...)
}

// Uninstall removes every version of some gems.
func (p Place) Uninstall(ctx context.Context, env *job.Env, names ...string) error {
	if err := program.CheckNames(names...); err != nil {
		return err
	} else if len(names) == 0 {
		return errors.New("No gem is named") // With none, --all means every gem.
	}
	return p.tool(env).With("uninstall", "--all", "--executables").Do(ctx, names...)
}
