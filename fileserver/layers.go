package fileserver

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"natron/internal/job"
)

// layers serves several back ends as one. An earlier one's file hides a later one's.
type layers []job.Files

func firstFound[T any](l layers, get func(job.Files) (T, error)) (found T, err error) {
	for _, layer := range l {
		if found, err = get(layer); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return found, err
}

func (l layers) Stat(ctx context.Context, saltenv, name string) (job.FileInfo, error) {
	return firstFound(l, func(layer job.Files) (job.FileInfo, error) { return layer.Stat(ctx, saltenv, name) })
}

func (l layers) Read(ctx context.Context, saltenv, name string) ([]byte, error) {
	return firstFound(l, func(layer job.Files) ([]byte, error) { return layer.Read(ctx, saltenv, name) })
}

func (l layers) Open(ctx context.Context, saltenv, name string) (io.ReadCloser, error) {
	return firstFound(l, func(layer job.Files) (io.ReadCloser, error) { return layer.Open(ctx, saltenv, name) })
}

func (l layers) Prefetch(context.Context, string, []string) {}

func (l layers) Envs(ctx context.Context) (envs []string, err error) {
	for _, layer := range l {
		more, err := layer.Envs(ctx)
		if err != nil {
			return nil, err
		}
		envs = append(envs, slices.DeleteFunc(more, func(name string) bool { return slices.Contains(envs, name) })...)
	}
	return envs, nil
}

func (l layers) List(ctx context.Context, saltenv, folder string) (entries []job.Entry, err error) {
	for _, layer := range l {
		more, err := layer.List(ctx, saltenv, folder)
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	return firstOfEach(entries), nil
}
