// Package fileserver serves state trees: the back ends that read them, the service that answers
// minions, and the client that each job uses.
package fileserver

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"natron/internal/config"
	"natron/internal/hashcache"
	"natron/internal/job"
)

// RootsOptions tunes a Roots. The zero value serves everything but .git.
type RootsOptions struct {
	// Hidden are files and folders that are never served, however a path or a link leads to them.
	Hidden []string
	// Ignore reports whether a path is left out, as file_ignore_glob and file_ignore_regex ask.
	Ignore func(path string) bool
	// SkipLinks leaves symbolic links out instead of following them.
	SkipLinks bool
	// Process holds the caches that outlive a job. It may be nil.
	Process *job.Store
	// SumFolder keeps the hashes of large files between processes. It may be "".
	SumFolder string
}

// Roots serves folders of this machine as job.Files. Every call looks at the disk, so an edit shows
// at once. Make one for each job: it resolves the roots' own links only once.
type Roots struct {
	roots   []config.Root
	options RootsOptions
	folders realFolders
	secrets func() []string // where options.Hidden really are
	sums    *hashcache.Cache
	texts   *contentCache
}

// NewRoots returns a file server for file_roots or pillar_roots.
func NewRoots(roots []config.Root, options RootsOptions) *Roots {
	if options.Process == nil {
		options.Process = &job.Store{}
	}
	r := &Roots{
		roots:   roots,
		options: options,
		sums:    job.Slot[hashcache.Cache](options.Process),
		texts:   job.Slot[contentCache](options.Process),
	}
	r.secrets = sync.OnceValue(func() (real []string) {
		for _, folder := range options.Hidden {
			real = append(real, r.folders.of(folder))
		}
		return real
	})
	return r
}

// Envs implements job.Files.
func (r *Roots) Envs(context.Context) ([]string, error) {
	envs := make([]string, len(r.roots))
	for i, root := range r.roots {
		envs[i] = root.Env
	}
	return envs, nil
}

// Stat implements job.Files.
func (r *Roots) Stat(_ context.Context, saltenv, name string) (job.FileInfo, error) {
	file, err := r.findFile(saltenv, name)
	if err != nil {
		return job.FileInfo{}, err
	}
	sum, err := r.sums.Sum(file.path, file.info, r.options.SumFolder)
	return job.FileInfo{Size: file.info.Size(), Mode: file.info.Mode().Perm(), Hash: sum}, err
}

// Read implements job.Files.
func (r *Roots) Read(_ context.Context, saltenv, name string) ([]byte, error) {
	file, err := r.findFile(saltenv, name)
	if err != nil {
		return nil, err
	}
	if file.info.Size() > job.MaxReadSize {
		return nil, tooLarge(name)
	}
	return r.texts.read(file.path, file.info)
}

// Open implements job.Files. The reader is an *os.File.
func (r *Roots) Open(_ context.Context, saltenv, name string) (io.ReadCloser, error) {
	file, err := r.findFile(saltenv, name)
	if err != nil {
		return nil, err
	}
	return os.Open(file.path)
}

// Prefetch implements job.Files. Local files need none.
func (r *Roots) Prefetch(context.Context, string, []string) {}

// List implements job.Files.
func (r *Roots) List(ctx context.Context, saltenv, folder string) ([]job.Entry, error) {
	folder, ok := cleanPath(folder)
	if !ok {
		return nil, nil
	}
	walk := walker{ctx: ctx, roots: r, seen: map[string]bool{}}
	for _, root := range r.rootsOf(saltenv) {
		start, err := r.resolve(root, root, folder)
		if isAbsent(err) || err == nil && !start.info.IsDir() {
			continue
		}
		if err == nil {
			err = walk.folder(root, start.path, folder, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(walk.entries, func(a, b job.Entry) int { return strings.Compare(a.Path, b.Path) })
	return walk.entries, nil
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is larger than %d MiB, too large to be read whole", name, job.MaxReadSize>>20)
}

func notFound(saltenv, name string) error {
	return fmt.Errorf("salt://%s in saltenv '%s': %w", name, saltenv, fs.ErrNotExist)
}
