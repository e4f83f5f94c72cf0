package sls

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"natron/internal/glob"
	"natron/internal/job"
)

// MaxIncludeDepth bounds a chain of files that include each other.
const MaxIncludeDepth = 1000

// Read returns the file of a name. If there is none, the error wraps fs.ErrNotExist.
func Read(ctx context.Context, files job.Files, saltenv string, name Name) (File, error) {
	if name.dotted == "" {
		return File{}, fs.ErrNotExist
	}
	for _, path := range name.paths() {
		if source, err := files.Read(ctx, saltenv, path); !errors.Is(err, fs.ErrNotExist) {
			return File{Env: saltenv, Name: name, Path: path, Source: source}, err
		}
	}
	return File{}, fs.ErrNotExist
}

// Prefetch says that these names will soon be read.
func Prefetch(ctx context.Context, files job.Files, saltenv string, names []Name) {
	var paths []string
	for _, name := range names {
		paths = append(paths, name.paths()...)
	}
	if len(paths) > 0 {
		files.Prefetch(ctx, saltenv, paths)
	}
}

// Expand returns the sorted names that a glob matches. A plain name, or a glob that matches
// nothing, stands for itself, so that reading it reports what is missing.
func Expand(ctx context.Context, files job.Files, saltenv string, pattern Name) ([]Name, error) {
	if !glob.IsPattern(pattern.dotted) {
		return []Name{pattern}, nil
	}
	names, err := Matching(ctx, files, saltenv, pattern)
	if len(names) == 0 {
		names = []Name{pattern}
	}
	return names, err
}

// Matching returns the sorted names that a glob matches.
func Matching(ctx context.Context, files job.Files, saltenv string, pattern Name) ([]Name, error) {
	literal := pattern.dotted[:max(strings.IndexAny(pattern.dotted, "*?["), 0)]
	folder := literal[:max(strings.LastIndexByte(literal, '.'), 0)]
	entries, err := files.List(ctx, saltenv, strings.ReplaceAll(folder, ".", "/"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []Name
	for _, entry := range entries {
		if name, ok := nameOf(entry.Path); ok && !entry.Dir && glob.Match(pattern.dotted, name.dotted) {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b Name) int { return strings.Compare(a.dotted, b.dotted) })
	return slices.Compact(names), nil
}
