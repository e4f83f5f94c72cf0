// Package file holds the functions that inspect and change files.
package file

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"natron/internal/job"
	"natron/internal/system/accounts"
	"natron/internal/value"
	"natron/state/command"
)

// Functions returns the file family.
func Functions() []job.Function {
	return slices.Concat(inspecting(), naming(), changing(), editing(), raw(), backups(), attributes(), nodes())
}

type pathArgs struct {
	Path string `arg:"path|name|dir_path,required" doc:"The path."`
}

func (a pathArgs) expanded(ctx context.Context, env *job.Env) string {
	return accounts.Of(env).ExpandHome(ctx, a.Path)
}

// absolute is for the functions that change something, where a relative path is a mistake.
func absolute(ctx context.Context, env *job.Env, name string) (string, error) {
	path := accounts.Of(env).ExpandHome(ctx, name)
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("File path must be absolute: %s", name)
	}
	return path, nil
}

type hasPath interface {
	expanded(ctx context.Context, env *job.Env) string
}

// query defines a function that looks at a path.
func query[T hasPath](name, doc string, look func(path string, a T) (value.Value, error)) job.Function {
	return job.Query(name, doc, func(ctx context.Context, env *job.Env, a T) (value.Value, error) {
		return look(a.expanded(ctx, env), a)
	})
}

// action defines a function that changes a path.
func action[T hasPath](name, doc string, act func(ctx context.Context, env *job.Env, path string, a T) (value.Value, error)) job.Function {
	return job.Define(name, doc, func(ctx context.Context, env *job.Env, a T) (value.Value, error) {
		path, err := absolute(ctx, env, a.expanded(ctx, env))
		if err != nil {
			return nil, err
		}
		return act(ctx, env, path, a)
	})
}

// runAll runs a program, and returns what cmd.run_all does.
func runAll(ctx context.Context, env *job.Env, words []string) (value.Value, error) {
	result, err := command.Options{}.Run(ctx, env, value.ListFrom(words))
	return job.Exit{Value: result.Dict(), Code: result.Code}, err
}
