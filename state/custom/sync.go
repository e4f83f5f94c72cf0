package custom

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"natron/internal/job"
	"natron/internal/python"
	"natron/internal/value"
)

// MinionKinds lists the folders, without their underscore, whose Python a minion runs.
func MinionKinds(env *job.Env) []string {
	kinds := []string{"modules", "states", "grains", "utils", "returners"}
	if env.Config.Masterless() {
		kinds = append(kinds, "pillar")
	}
	return kinds
}

// Selection says what to sync.
type Selection struct {
	Kinds    []string
	Saltenvs []string // a later one's file replaces an earlier one's
	// Only and Never are module names by kind. Without them the settings extmod_whitelist and
	// extmod_blacklist count.
	Only, Never *value.Dict
	KeepOthers  bool // remove nothing
}

// Synced is what a sync did.
type Synced struct {
	Written map[string][]string // names such as "modules.shop", by kind
	Changed []string            // the kinds in which a file was written or removed
}

// Sync makes the cache hold the selected modules of the served trees and, unless
// clean_dynamic_modules is off, no others of their kinds.
func Sync(ctx context.Context, env *job.Env, selection Selection) (Synced, error) {
	synced := Synced{Written: map[string][]string{}}
	served, err := selection.served(ctx, env)
	if err != nil {
		return synced, err
	}
	for _, kind := range selection.Kinds {
		written, removed, err := selection.mirror(ctx, env, kind, served[kind])
		if synced.Written[kind] = written; removed || len(written) > 0 {
			synced.Changed = append(synced.Changed, kind)
			python.Reload(env)
		}
		if err != nil {
			return synced, err
		}
	}
	return synced, nil
}

// served returns the environment of each file, by kind and by path within the kind's folder.
func (s Selection) served(ctx context.Context, env *job.Env) (map[string]map[string]string, error) {
	served, folders := map[string]map[string]string{}, []string{}
	for _, kind := range s.Kinds {
		served[kind], folders = map[string]string{}, append(folders, "_"+kind)
	}
	for _, saltenv := range s.Saltenvs {
		entries, err := listFolders(ctx, env.Files, saltenv, folders)
		if err != nil {
			return nil, err
		}
		var paths []string
		for _, entry := range entries {
			kind, file, _ := strings.Cut(strings.TrimPrefix(entry.Path, "_"), "/")
			if !entry.Dir && served[kind] != nil && isModule(file) && s.admits(env, kind, moduleName(file)) {
				served[kind][file], paths = saltenv, append(paths, entry.Path)
			}
		}
		if len(paths) > 0 {
			env.Files.Prefetch(ctx, saltenv, paths)
		}
	}
	return served, nil
}

func isModule(file string) bool {
	return filepath.IsLocal(file) && (path.Ext(file) == ".py" || path.Ext(file) == ".so")
}

func moduleName(file string) string {
	return strings.ReplaceAll(strings.TrimSuffix(file, path.Ext(file)), "/", ".")
}

func (s Selection) admits(env *job.Env, kind, name string) bool {
	only, never := s.Only, s.Never
	if only == nil {
		only = env.Config.Dict("extmod_whitelist")
	}
	if never == nil {
		never = env.Config.Dict("extmod_blacklist")
	}
	return (!only.Has(kind) || slices.Contains(value.Strings(only.Get(kind)), name)) && !slices.Contains(value.Strings(never.Get(kind)), name)
}

// listFolders takes one round trip where the files come from a master.
func listFolders(ctx context.Context, files job.Files, saltenv string, folders []string) (all []job.Entry, _ error) {
	if remote, ok := files.(interface {
		ListFolders(ctx context.Context, saltenv string, folders []string) ([]job.Entry, error)
	}); ok {
		return remote.ListFolders(ctx, saltenv, folders)
	}
	for _, folder := range folders {
		entries, err := files.List(ctx, saltenv, folder)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return all, nil
}

func (s Selection) mirror(ctx context.Context, env *job.Env, kind string, served map[string]string) (written []string, removed bool, _ error) {
	folder := python.SyncFolder(env.Config, kind)
	for _, file := range slices.Sorted(maps.Keys(served)) {
		content, err := env.Files.Read(ctx, served[file], "_"+kind+"/"+file)
		if err != nil {
			return written, false, err
		}
		if old, err := os.ReadFile(filepath.Join(folder, file)); err == nil && bytes.Equal(old, content) {
			continue
		}
		if err := replace(filepath.Join(folder, file), content); err != nil {
			return written, false, err
		}
		written = append(written, kind+"."+moduleName(file))
	}
	if s.KeepOthers || env.Config.Get("clean_dynamic_modules") == false {
		return written, false, nil
	}
	for _, file := range cached(folder) {
		if _, wanted := served[file]; !wanted {
			if err := os.Remove(filepath.Join(folder, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return written, true, err
			}
			removed = true
		}
	}
	return written, removed, nil
}

// replace never shows another job half a file.
func replace(target string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(target), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), target)
}

// cached returns the paths of the modules below a folder.
func cached(folder string) (files []string) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && isModule(file) {
			files = append(files, file)
		}
		return nil // a folder that is not there holds none
	})
	return files
}

// SyncForRun syncs a minion's modules for a state run, and gives env the grains that follow.
// It reports whether anything changed.
func SyncForRun(ctx context.Context, env *job.Env, selection Selection) (bool, error) {
	synced, err := Sync(ctx, env, selection)
	if err == nil && slices.Contains(synced.Changed, "grains") {
		err = refreshGrains(ctx, env)
	}
	return len(synced.Changed) > 0, err
}

func refreshGrains(ctx context.Context, env *job.Env) error {
	grains, err := env.Host.RefreshGrains(ctx)
	if err == nil {
		env.Grains.Clear()
		env.Grains.Update(grains)
	}
	return err
}

type transientSync struct{ done atomic.Bool }

// TransientSetting marks a minion that has no earlier sync to count on, as under salt-ssh.
const TransientSetting = "__transient"

// SyncIfTransient syncs once in each job of such a minion.
func SyncIfTransient(ctx context.Context, env *job.Env) error {
	if !env.Config.Bool(TransientSetting) || env.Files == nil || env.JID == "" || job.Slot[transientSync](env.Job).done.Swap(true) {
		return nil
	}
	_, err := SyncForRun(ctx, env, Selection{Kinds: MinionKinds(env), Saltenvs: slices.Compact([]string{"base", env.DefaultSaltenv()})})
	return err
}
