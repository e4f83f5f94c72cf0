package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// fetchesAtOnce stays below the unauthenticated connections that sshd allows by default.
const fetchesAtOnce = 8

// IsCalled reports whether a word is the remote's name or URL.
func (r *Remote) IsCalled(word string) bool { return word == r.Name || word == r.URL() }

// RefsOf returns each remote's Refs.
func RefsOf(ctx context.Context, log *slog.Logger, remotes []*Remote) ([]Refs, error) {
	refs := make([]Refs, len(remotes))
	var group errgroup.Group
	group.SetLimit(fetchesAtOnce)
	for i, remote := range remotes {
		group.Go(func() (err error) {
			refs[i], err = remote.Refs(ctx, log)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return refs, nil
}

// UpdateAll fetches every remote, even if some fail, and says which have changed.
func UpdateAll(ctx context.Context, remotes []*Remote) (changed map[*Repository]bool, failures error) {
	changed = map[*Repository]bool{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(fetchesAtOnce)
	for repository := range intervalsOf(remotes) {
		group.Go(func() error {
			differs, err := repository.Update(ctx)
			mu.Lock()
			defer mu.Unlock()
			changed[repository], failures = differs, errors.Join(failures, err)
			return nil
		})
	}
	_ = group.Wait()
	return changed, failures
}

// intervalsOf returns each repository once, with the shortest interval that its remotes ask for.
func intervalsOf(remotes []*Remote) map[*Repository]time.Duration {
	intervals := map[*Repository]time.Duration{}
	for _, remote := range remotes {
		intervals[remote.Repository] = min(remote.Interval, cmp.Or(intervals[remote.Repository], remote.Interval))
	}
	return intervals
}

// Watch fetches the remotes at their intervals until ctx ends. Jobs then never wait for a fetch,
// except for a remote's very first.
func Watch(ctx context.Context, log *slog.Logger, remotes []*Remote) {
	var group sync.WaitGroup
	turns := make(chan struct{}, fetchesAtOnce)
	for repository, interval := range intervalsOf(remotes) {
		group.Go(func() { repository.watch(ctx, log, interval, turns) })
	}
	group.Wait()
}

func (r *Repository) watch(ctx context.Context, log *slog.Logger, interval time.Duration, turns chan struct{}) {
	r.watched.Store(true)
	if refs, err := r.readRefs(); err == nil {
		r.refs.CompareAndSwap(nil, &refs)
	}
	for ctx.Err() == nil {
		turns <- struct{}{}
		if _, err := r.Update(ctx); err != nil && ctx.Err() == nil {
			log.Error("a git remote cannot be fetched", "error", err)
		}
		<-turns
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
}
