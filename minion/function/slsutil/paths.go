package slsutil

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"natron/internal/job"
	"natron/internal/value"
)

// pathTest asks the file server about a path.
type pathTest func(ctx context.Context, files job.Files, saltenv, name string) (bool, error)

func unlessMissing(found bool, err error) (bool, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return found, err
}

func isFile(ctx context.Context, files job.Files, saltenv, name string) (bool, error) {
	_, err := files.Stat(ctx, saltenv, name)
	return unlessMissing(true, err)
}

func isFolder(ctx context.Context, files job.Files, saltenv, name string) (bool, error) {
	entries, err := files.List(ctx, saltenv, name)
	return unlessMissing(len(entries) > 0, err)
}

func isFileOrFolder(ctx context.Context, files job.Files, saltenv, name string) (bool, error) {
	if found, err := isFile(ctx, files, saltenv, name); found || err != nil {
		return found, err
	}
	return isFolder(ctx, files, saltenv, name)
}

type pathArgs struct {
	Path    string `arg:"path,required" doc:"The path within the environment."`
	Saltenv string `arg:"saltenv" default:"base" doc:"The environment."`
}

func existsAs(test pathTest) func(context.Context, *job.Env, pathArgs) (value.Value, error) {
	return func(ctx context.Context, env *job.Env, a pathArgs) (value.Value, error) {
		return test(ctx, env.Files, a.Saltenv, a.Path)
	}
}

type findUpArgs struct {
	Start   string   `arg:"startpath,required" doc:"The folder to start in."`
	Names   []string `arg:"filenames,required" doc:"The names to look for."`
	Saltenv string   `arg:"saltenv" default:"base" doc:"The environment."`
}

func findUp(ctx context.Context, env *job.Env, a findUpArgs) (value.Value, error) {
	for folder := path.Clean(a.Start); ; folder = path.Dir(folder) {
		for _, name := range a.Names {
			name = path.Join(folder, name)
			if found, err := isFileOrFolder(ctx, env.Files, a.Saltenv, name); found || err != nil {
				return name, err
			}
		}
		if folder == path.Dir(folder) {
			return nil, fmt.Errorf("none of %v is in '%s' or a folder above it", a.Names, a.Start)
		}
	}
}
