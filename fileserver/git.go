package fileserver

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"natron/fileserver/gitrepo"
	"natron/internal/job"
)

// commits serves folders of git commits as job.Files. An earlier mount's file hides a later one's.
type commits struct {
	envs   func(ctx context.Context) ([]string, error)
	mounts func(ctx context.Context, saltenv string) ([]*gitrepo.Mount, error)
	ignore func(path string) bool
}

// NewMounted serves folders of git commits as one environment.
func NewMounted(saltenv string, mounts []*gitrepo.Mount) job.Files {
	return commits{
		envs: func(context.Context) ([]string, error) { return []string{saltenv}, nil },
		mounts: func(_ context.Context, wanted string) ([]*gitrepo.Mount, error) {
			if wanted != saltenv {
				return nil, nil
			}
			return mounts, nil
		},
		ignore: func(string) bool { return false },
	}
}

func (c commits) Envs(ctx context.Context) ([]string, error) { return c.envs(ctx) }

func (c commits) Prefetch(context.Context, string, []string) {}

func (c commits) find(ctx context.Context, saltenv, name string) (*gitrepo.Mount, gitrepo.Blob, error) {
	mounts, err := c.mounts(ctx, saltenv)
	if clean, ok := cleanPath(name); ok && !c.ignore(clean) {
		for _, mount := range mounts {
			if file, ok, err := mount.Find(clean); ok || err != nil {
				return mount, file, err
			}
		}
	}
	return nil, gitrepo.Blob{}, cmp.Or(err, notFound(saltenv, name))
}

func (c commits) Stat(ctx context.Context, saltenv, name string) (job.FileInfo, error) {
	mount, file, err := c.find(ctx, saltenv, name)
	if err != nil {
		return job.FileInfo{}, err
	}
	sum, err := mount.Sum(ctx, file)
	return job.FileInfo{Size: file.Size, Mode: file.Mode, Hash: sum}, err
}

func (c commits) Read(ctx context.Context, saltenv, name string) ([]byte, error) {
	mount, file, err := c.find(ctx, saltenv, name)
	if err != nil {
		return nil, err
	} else if file.Size > job.MaxReadSize {
		return nil, tooLarge(name)
	}
	return mount.Read(file)
}

func (c commits) Open(ctx context.Context, saltenv, name string) (io.ReadCloser, error) {
	mount, file, err := c.find(ctx, saltenv, name)
	if err != nil {
		return nil, err
	}
	return mount.Open(ctx, file)
}

func (c commits) List(ctx context.Context, saltenv, folder string) ([]job.Entry, error) {
	mounts, err := c.mounts(ctx, saltenv)
	folder, ok := cleanPath(folder)
	if err != nil || !ok {
		return nil, err
	}
	var entries []job.Entry
	for _, mount := range mounts {
		err := mount.Walk(folder, func(entry job.Entry) bool {
			if len(entries) > MaxEntries || c.ignore(entry.Path) {
				return false
			}
			entries = append(entries, entry)
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	if len(entries) > MaxEntries {
		return nil, fmt.Errorf("the tree holds more than %d files", MaxEntries)
	}
	return firstOfEach(entries), nil
}

// firstOfEach sorts entries, and keeps the first of those that share a path.
func firstOfEach(entries []job.Entry) []job.Entry {
	slices.SortStableFunc(entries, func(a, b job.Entry) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(entries, func(a, b job.Entry) bool { return a.Path == b.Path })
}

// maxPinnedEnvs bounds the environments that a view remembers, as minions choose their names.
const maxPinnedEnvs = 256

// pinned is gitfs as one job sees it: every remote's refs as they were at its first use.
type pinned struct {
	*Source
	mu    sync.Mutex
	refs  []gitrepo.Refs
	known map[string][]*gitrepo.Mount
}

func (s *Source) gitView() job.Files {
	p := &pinned{Source: s, known: map[string][]*gitrepo.Mount{}}
	return commits{envs: p.envs, mounts: p.mounts, ignore: s.options.Ignore}
}

func (p *pinned) pin(ctx context.Context) (err error) {
	if p.refs == nil {
		p.refs, err = gitrepo.RefsOf(ctx, p.Log, p.Remotes)
	}
	return err
}

func (p *pinned) envs(ctx context.Context) ([]string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.pin(ctx); err != nil {
		return nil, err
	}
	envs := map[string]bool{}
	for i, remote := range p.Remotes {
		for _, name := range remote.Envs(p.refs[i]) {
			envs[name] = true
		}
	}
	return slices.Sorted(maps.Keys(envs)), nil
}

func (p *pinned) mounts(ctx context.Context, saltenv string) ([]*gitrepo.Mount, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	mounts, ok := p.known[saltenv]
	if err := p.pin(ctx); err != nil || ok {
		return mounts, err
	}
	for i, remote := range p.Remotes {
		mount, err := remote.Files(ctx, p.refs[i], saltenv, p.PillarRemotes)
		if err != nil {
			return nil, err
		} else if mount != nil {
			mount.SkipLinks = p.options.SkipLinks
			mounts = append(mounts, mount)
		}
	}
	if len(p.known) >= maxPinnedEnvs {
		clear(p.known)
	}
	p.known[saltenv] = mounts
	return mounts, nil
}
