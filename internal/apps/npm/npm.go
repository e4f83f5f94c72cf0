// Package npm manages Node packages.
package npm

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/job"
	"natron/internal/release"
	"natron/internal/system/observed"
	"natron/internal/value"
)

// Place is where packages are, and how to run npm there.
type Place struct {
	Dir       string            `arg:"dir" doc:"The project's folder; without one, packages are global."`
	User      string            `arg:"user|runas" doc:"The user that runs npm."`
	Registry  string            `arg:"registry,keyword" doc:"The registry to install from."`
	Variables program.Variables `arg:"env,keyword" doc:"Environment variables for npm."`
}

// Tool returns npm.
func (p Place) Tool(env *job.Env) program.Tool {
	tool := program.New(env, "npm", "--no-update-notifier").As(p.User).Flag("--global", p.Dir == "")
	tool.Dir, tool.Command.Env = p.Dir, p.Variables
	if p.Registry != "" {
		tool.Command.Env = append(slices.Clip(p.Variables), "npm_config_registry="+p.Registry)
	}
	return tool
}

// List describes the installed packages by name. The caller must not change it.
func (p Place) List(ctx context.Context, env *job.Env) (*value.Dict, error) {
	tool := p.Tool(env)
	return program.Remember(tool, "list", func() (*value.Dict, error) {
		// npm exits with 1 if anything is missing, and still lists the rest.
		result, err := tool.Try(ctx, "list", "--json", "--depth=0")
		if err != nil {
			return nil, err
		}
		tree, err := value.ParseJSON([]byte(result.Stdout))
		if root, ok := tree.(*value.Dict); ok {
			return root.Dict("dependencies").Clone(), nil
		}
		return nil, fmt.Errorf("npm list failed: %s: %w", result.Stderr, err)
	})
}

// Satisfier returns name@version of the installed package that meets a specification, or "".
func Satisfier(installed *value.Dict, specification string) string {
	name, versions := specification, ""
	if at := strings.LastIndex(specification, "@"); at > 0 {
		name, versions = specification[:at], specification[at+1:]
	}
	for held := range installed.Named() {
		version, from := installed.Dict(held).Text("version"), installed.Dict(held).Text("resolved")
		meets := func(either string) bool { return release.Satisfies(version, strings.Join(strings.Fields(either), ",")) }
		fromThere := from == specification || strings.HasPrefix(from, specification+"#") ||
			filepath.IsAbs(specification) && strings.HasPrefix(from, "file:") && strings.HasSuffix(specification, "/"+strings.TrimLeft(from[len("file:"):], "./"))
		if version != "" && (fromThere || strings.EqualFold(held, name) && slices.ContainsFunc(strings.Split(versions, "||"), meets)) {
			return held + "@" + version
		}
	}
	return ""
}

// Install runs npm install, and returns its report, which counts what is added, removed and changed.
func (p Place) Install(ctx context.Context, env *job.Env, dryRun bool, packages ...string) (*value.Dict, error) {
	if !dryRun {
		defer observed.Forget(env)
	}
	output, err := p.Tool(env).With("install", "--json").Flag("--dry-run", dryRun).With("--").Read(ctx, packages...)
	if err != nil {
		return nil, err
	}
	// The output of install scripts, and a dry run's list, come before the report.
	parsed, err := value.ParseJSON([]byte(output[max(0, strings.LastIndex("\n"+output, "\n{")):]))
	report, _ := parsed.(*value.Dict)
	return report.Copy(), err
}

// Cached lists the keys in npm's cache: all of them, or those of one package.
func (p Place) Cached(ctx context.Context, env *job.Env, name string) ([]string, error) {
	if err := program.CheckNames(name); err != nil {
		return nil, err
	}
	output, err := p.Tool(env).With("cache", "ls").Flag(name, name != "").Read(ctx)
	return strings.FieldsFunc(output, func(r rune) bool { return r == '\n' }), err
}

// CleanCache empties the cache, which npm does only by force, or removes one package's keys.
func (p Place) CleanCache(ctx context.Context, env *job.Env, name string, force bool) error {
	tool := p.Tool(env).With("cache", "clean").Flag("--force", force).With("--")
	if name == "" {
		return tool.Do(ctx)
	}
	keys, err := p.Cached(ctx, env, name)
	if len(keys) == 0 {
		return err
	}
	return tool.Do(ctx, keys...)
}
