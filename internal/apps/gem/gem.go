// Package gem manages Ruby gems.
package gem

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/system/files"
)

// Place is which gem program to run.
type Place struct {
	Ruby string `arg:"ruby" doc:"The version of Ruby, under RVM or rbenv."`
	Bin  string `arg:"gem_bin,keyword" doc:"The path of gem, in place of RVM's, rbenv's or the one on PATH."`
	User string `arg:"user|runas,keyword" doc:"The user that runs gem."`
}

// Tool returns gem, through the user's RVM or rbenv if there is one.
func (p Place) Tool(ctx context.Context, env *job.Env) program.Tool {
	tool := program.New(env, cmp.Or(p.Bin, "gem")).As(p.User)
	if p.Bin != "" {
		return tool
	}
	prefix := "/usr/local/"
	if tool.User != "" && tool.User != "root" {
		prefix = accounts.Of(env).ExpandHome(ctx, "~"+tool.User) + "/."
	}
	if rvm := prefix + "rvm/bin/rvm"; files.IsFile(rvm) {
		tool.Argv = []string{rvm, cmp.Or(p.Ruby, "default"), "do", "gem"}
	} else if root := cmp.Or(program.Setting(ctx, env, "rbenv_root"), prefix+"rbenv"); files.IsFile(root + "/bin/rbenv") {
		tool.Argv, tool.Command.Env = []string{root + "/bin/rbenv", "exec", "gem"}, []string{"RBENV_ROOT=" + root, "RBENV_VERSION=" + p.Ruby}
	}
	return tool
}

// Sources returns the addresses of the repositories.
func (p Place) Sources(ctx context.Context, env *job.Env) ([]string, error) {
	output, err := p.Tool(ctx, env).Ask(ctx, "sources")
	return slices.DeleteFunc(strings.Fields(output), func(word string) bool { return !strings.Contains(word, "://") }), err
}

// List returns the installed versions of each gem.
func (p Place) List(ctx context.Context, env *job.Env) (map[string][]string, error) {
	output, err := p.Tool(ctx, env).Ask(ctx, "list", "--local")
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
	if err := CheckNames(names); err != nil {
		return err
	}
	return o.Tool(ctx, env).With("install", "--no-document").Flag("--document=rdoc", o.RDoc && !o.RI).Flag("--document=ri", o.RI && !o.RDoc).
		Flag("--document=rdoc,ri", o.RDoc && o.RI).Option("--version", o.Version).Flag("--pre", o.Pre).
		Option("--http-proxy", o.Proxy).Option("--source", o.Source).Do(ctx, names...)
}

// Uninstall removes every version of some gems.
func (p Place) Uninstall(ctx context.Context, env *job.Env, names ...string) error {
	if err := CheckNames(names); err != nil {
		return err
	}
	return p.Tool(ctx, env).With("uninstall", "--all", "--executables").Do(ctx, names...)
}

// CheckNames refuses options, and an empty list, which gem would take for every gem.
func CheckNames(names []string) error {
	if len(names) == 0 {
		return errors.New("No gem is named")
	}
	return program.CheckNames(names...)
}
