// Package pillar compiles a minion's pillar from the pillar tree and the external sources.
package pillar

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"natron/fileserver"
	"natron/internal/config"
	"natron/internal/job"
	"natron/internal/value"
)

// Error is why a pillar did not compile. Its text quotes pillar source, which may hold other
// minions' secrets, so only an operator may see it.
type Error struct{ Failures []Failure }

// Failure is one file or source that failed.
type Failure struct {
	Summary string // names what failed, and quotes nothing
	Cause   error  // may be nil
}

func (f Failure) Error() string {
	if f.Cause == nil {
		return f.Summary
	}
	return f.Summary + ": " + f.Cause.Error()
}

func (f Failure) Unwrap() error { return f.Cause }

func (e *Error) Error() string {
	lines := make([]string, len(e.Failures))
	for i, failure := range e.Failures {
		lines[i] = failure.Error()
	}
	return strings.Join(lines, "\n")
}

// Public returns what a minion may learn.
func (e *Error) Public() string {
	lines := make([]string, len(e.Failures))
	for i, failure := range e.Failures {
		lines[i] = failure.Summary + ". Please see master log for details."
	}
	return strings.Join(lines, "\n")
}

// Compile returns the pillar of the minion that env describes, by env.Config. An empty pillarenv
// means the configured one. The error is an *Error.
func Compile(ctx context.Context, env *job.Env, pillarenv string) (*value.Dict, error) {
	return newCompiler(env, pillarenv).compile(ctx)
}

// Fresh asks the job's site for the pillar, and merges inline over it.
func Fresh(ctx context.Context, env *job.Env, pillarenv string, inline Inline) (*value.Dict, error) {
	data, err := env.Site.CompilePillar(ctx, pillarenv)
	if err != nil || inline.Pillar.Len() == 0 {
		return data, err
	}
	over, err := inline.open(ctx, env)
	return newMerger(env.Config).merge(data, over), err
}

// Environment returns the pillar environment that a call's arguments and the settings choose, or "" for all.
func Environment(settings *config.Config, pillarenv, saltenv string) string {
	if settings.Bool("pillarenv_from_saltenv") {
		pillarenv = cmp.Or(pillarenv, saltenv, settings.Text("saltenv"))
	}
	return cmp.Or(pillarenv, settings.Text("pillarenv"))
}

// compiler is one compilation of one minion's pillar.
type compiler struct {
	merger
	env       *job.Env // sees the pillar tree
	plain     *job.Env // env for plain Jinja; see renderPlain
	pillarenv string
	roots     []config.Root
	visible   *value.Dict // what templates and targets see as the pillar
	failures  []Failure
	layers    []layer // what was merged, weakest first
}

func newCompiler(env *job.Env, pillarenv string) *compiler {
	own := *env
	c := &compiler{merger: newMerger(env.Config), env: &own, pillarenv: Environment(env.Config, pillarenv, ""), visible: &value.Dict{}}
	c.roots = dynamicRoots(env.Config.Roots("pillar_roots"), cmp.Or(c.pillarenv, "base"))
	settings := value.DictOf("id", env.ID, "minion_id", env.ID, "file_client", "local", "pillarenv", nil)
	if c.pillarenv != "" {
		settings.Set("pillarenv", c.pillarenv)
	}
	own.Config = env.Config.With(settings)
	own.Files = fileserver.NewRoots(c.roots, fileserver.RootsOptions{Process: env.Process})
	own.Job, own.Site, own.Saltenv = &job.Store{}, unfinished{c}, ""
	own.Pillar = func(context.Context) (*value.Dict, error) { return c.visible, nil }
	return c
}

// dynamicRoots lets the environment "__env__" stand for the one that is asked for.
func dynamicRoots(roots []config.Root, wanted string) []config.Root {
	i := slices.IndexFunc(roots, func(root config.Root) bool { return root.Env == "__env__" })
	if i < 0 {
		return roots
	}
	// A minion chooses the name, so it must not be able to lead out of the root.
	if slices.ContainsFunc(roots, func(root config.Root) bool { return root.Env == wanted }) || !isPlainName(wanted) {
		return slices.Delete(roots, i, i+1)
	}
	roots[i].Env = wanted
	for j, folder := range roots[i].Folders {
		roots[i].Folders[j] = strings.ReplaceAll(folder, "__env__", wanted)
	}
	return roots
}

func isPlainName(name string) bool {
	return name != "." && name != ".." && !strings.Contains(name, "/")
}

// unfinished answers a pillar template that asks for the pillar, which would otherwise never end.
type unfinished struct{ *compiler }

func (u unfinished) CompilePillar(context.Context, string) (*value.Dict, error) {
	return u.visible.Clone(), nil
}

func (unfinished) Tops(context.Context) (*value.Dict, error) { return &value.Dict{}, nil }

func (c *compiler) compile(ctx context.Context) (*value.Dict, error) {
	var data *value.Dict
	if c.env.Config.Bool("ext_pillar_first") {
		data = c.external(ctx, &value.Dict{})
		c.visible = data.Clone()
		data = c.merge(data, c.tree(ctx))
	} else {
		data = c.external(ctx, c.tree(ctx))
	}
	if c.env.Config.Bool("pillar_opts") {
		data = c.merge(data, value.DictOf("master", withoutCredentials(c.env.Config.Values())))
	}
	c.decrypt(ctx, data)
	if err := c.finish(); err != nil {
		return nil, err
	}
	return data, nil
}

func (c *compiler) finish() error {
	if err := c.env.Job.Close(); err != nil {
		c.fail("Compiling did not end cleanly", err)
	}
	if len(c.failures) > 0 {
		return &Error{Failures: c.failures}
	}
	return nil
}

func (c *compiler) fail(summary string, cause error) {
	c.failures = append(c.failures, Failure{summary, cause})
}
