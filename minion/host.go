package minion

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"natron/internal/value"
)

// pillarCache is the pillar as of the last refresh.
type pillarCache struct {
	refreshing sync.Mutex
	last       atomic.Pointer[value.Dict]
	changed    atomic.Pointer[chan struct{}] // closed by the next refresh
}

// Pillar implements job.Host.
func (r *Runner) Pillar(ctx context.Context) (*value.Dict, error) {
	if last := r.pillar.last.Load(); last != nil {
		return last.Clone(), nil
	}
	return r.RefreshPillar(ctx)
}

// LastPillar returns the pillar as of the last refresh, or nil. The caller must not change it.
func (r *Runner) LastPillar() *value.Dict { return r.pillar.last.Load() }

// WatchPillar is LastPillar, with a channel that the next refresh closes.
func (r *Runner) WatchPillar() (*value.Dict, <-chan struct{}) {
	for {
		if changed := r.pillar.changed.Load(); changed != nil {
			return r.LastPillar(), *changed
		}
		r.pillar.changed.CompareAndSwap(nil, new(make(chan struct{})))
	}
}

// Log returns the minion's log.
func (r *Runner) Log() *slog.Logger { return r.options.Log }

// RefreshPillar implements job.Host. If the pillar does not compile, the last good one stays.
func (r *Runner) RefreshPillar(ctx context.Context) (*value.Dict, error) {
	r.pillar.refreshing.Lock()
	defer r.pillar.refreshing.Unlock()
	env := r.NewEnv("")
	defer env.Job.Close()
	pillar, err := env.Site.CompilePillar(ctx, "")
	if err != nil {
		return nil, err
	}
	r.pillar.last.Store(pillar)
	if changed := r.pillar.changed.Swap(nil); changed != nil {
		close(*changed)
	}
	if r.options.OnPillar != nil {
		r.options.OnPillar(pillar.Clone())
	}
	return pillar.Clone(), nil
}

// RefreshGrains implements job.Host.
func (r *Runner) RefreshGrains(ctx context.Context) (*value.Dict, error) {
	grains, err := r.options.Grains(ctx, r.Config())
	if err != nil {
		return nil, err
	}
	r.grains.Store(grains)
	return grains.Clone(), r.options.Link.PublishGrains(ctx, grains)
}

// SendEvent implements job.Host.
func (r *Runner) SendEvent(ctx context.Context, tag string, data *value.Dict) error {
	_, err := r.Ask(ctx, "event.send", value.DictOf("tag", tag, "data", data))
	return err
}

// Ask calls one of the master's services for minions.
func (r *Runner) Ask(ctx context.Context, service string, request *value.Dict) (value.Value, error) {
	return r.options.Link.Ask(ctx, service, request)
}
