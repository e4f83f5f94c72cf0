package cp

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"natron/internal/job"
	"natron/internal/system/files"
	"natron/internal/value"
	"natron/state/source"
)

// localCopy returns where cp.cache_local_file keeps a file of the minion's own.
func localCopy(env *job.Env, path string) string {
	return env.Config.CachePath("localfiles", filepath.Join("/", path))
}

func cacheLocalFile(_ context.Context, env *job.Env, a struct {
	Path string `arg:"path,required" doc:"The file on the minion."`
}) (value.Value, error) {
	if !files.Exists(a.Path) {
		return "", nil
	}
	kept := localCopy(env, a.Path)
	if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
		return nil, err
	}
	return kept, files.Copy(env, a.Path, kept, files.Perms{Mode: new(files.Mode(0o600))})
}

func listMinion(_ context.Context, env *job.Env, a struct {
	Saltenv string `arg:"saltenv" doc:"The environment."`
}) (value.Value, error) {
	var paths []string
	for _, folder := range []string{source.CachePath(source.WithSaltenv(env, a.Saltenv), "salt://"), localCopy(env, "")} {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() { // a missing folder holds nothing
				paths = append(paths, path)
			}
			return nil
		})
	}
	slices.Sort(paths)
	return value.ListFrom(paths), nil
}
