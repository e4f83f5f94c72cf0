package minion

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"natron/internal/value"
	"natron/transport"
)

// answerRollCalls says hello after each connection and to each new master, and now and then besides,
// which keeps the clocks in step.
func (d *Daemon) answerRollCalls(ctx context.Context, started func()) {
	const helloInterval, retryInterval = 30 * time.Minute, 5 * time.Second
	for first, pause := true, helloInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-d.called:
		case <-time.After(pause):
		}
		err := d.hello(ctx, first)
		if err != nil && ctx.Err() == nil {
			d.options.Log.Warn("the master does not take this minion on", "error", err)
			pause = retryInterval
		} else if pause = helloInterval; err == nil && first {
			first = false
			started()
		}
	}
}

var errClone = errors.New("another daemon with the same id and key takes its jobs; a cloned machine needs an id and key of its own")

func (d *Daemon) hello(ctx context.Context, first bool) error {
	if first && d.pillar.last.Load() == nil {
		// Before any job, as the pillar may hold minion_blackout.
		_, err := d.RefreshPillar(ctx)
		if _, answered := errors.AsType[*transport.RemoteError](err); answered {
			d.options.Log.Error("the pillar does not compile", "error", err)
		} else if err != nil {
			return err
		}
	}
	if d.options.Prepare != nil {
		if err := d.options.Prepare(ctx, d.Runner); err != nil {
			return err
		}
	}
	grains, err := value.Encode(d.Grains())
	if err != nil {
		return err
	}
	running := slices.Collect(maps.Keys(d.States()))
	welcome, err := d.Greet(ctx, d.client, transport.Hello{Instance: d.client.Instance(), Grains: grains, Started: first,
		Running: running[:min(len(running), transport.MaxBatch)]})
	if err != nil {
		return err
	} else if welcome.Clone {
		return errClone
	}
	d.clock.set(welcome.Now)
	return nil
}
