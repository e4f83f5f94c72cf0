package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"natron/transport"
)

// After a restart or a cut in the network, thousands of minions speak of the same few ended jobs. Each
// is read from the log once, and kept for a while, up to a number of minions in all.
const (
	recallFor    = 30 * time.Second
	mostRecalled = 1_000_000
)

type recalledJob struct {
	*openJob
	until time.Time
}

// withJob calls act, under the lock, with a job that was sent to the minion, even one that has ended,
// and waits for the commit that act returns.
func (e *Engine) withJob(ctx context.Context, id, jid string, act func(*openJob) *commit) error {
	open, err := e.lockJob(ctx, id, jid)
	if err != nil {
		return err
	}
	if open.Minions[id] == nil || open.Head.OnMaster {
		e.mu.Unlock()
		return fmt.Errorf("%.20s: %w", jid, ErrUnknownJob)
	}
	stored := act(open)
	if e.open[jid] == nil && !open.Ended() {
		e.track(open)
	}
	e.mu.Unlock()
	if stored == nil {
		return nil
	}
	return stored.wait(ctx)
}

// lockJob finds a job in memory or in the log. Unless it fails, it returns with the lock held.
func (e *Engine) lockJob(ctx context.Context, id, jid string) (*openJob, error) {
	if open := e.lockIfAtHand(jid); open != nil {
		return open, nil
	}
	e.recalling.Lock()
	defer e.recalling.Unlock()
	if open := e.lockIfAtHand(jid); open != nil {
		return open, nil
	}
	view, err := e.readEnded(ctx, id, jid)
	if errors.Is(err, ErrUnknownJob) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", err, transport.ErrTryLater)
	}
	open := &openJob{View: view, announced: true, unfinished: map[string]*follow{}}
	e.mu.Lock()
	e.pruneRecalled(time.Now())
	e.recalled[jid] = recalledJob{open, time.Now().Add(recallFor)}
	return open, nil
}

func (e *Engine) lockIfAtHand(jid string) *openJob {
	e.mu.Lock()
	open := cmp.Or(e.open[jid], e.recalled[jid].openJob)
	if open == nil {
		e.mu.Unlock()
	}
	return open
}

// readEnded first waits for the writes under way, which may be the job's last.
func (e *Engine) readEnded(ctx context.Context, id, jid string) (*View, error) {
	if err := e.writer.barrier().wait(ctx); err != nil {
		return nil, err
	}
	head, err := e.options.Log.Head(ctx, jid)
	if err != nil {
		return nil, err
	} else if !slices.Contains(head.Targets, id) {
		return nil, fmt.Errorf("%s: %w", jid, ErrUnknownJob)
	}
	return e.options.Log.ViewOf(ctx, head, false)
}

func (e *Engine) pruneRecalled(now time.Time) {
	const leastCost = 1000 // so that small jobs are bounded too
	kept := 0
	maps.DeleteFunc(e.recalled, func(_ string, recalled recalledJob) bool {
		if now.After(recalled.until) {
			return true
		}
		kept += max(len(recalled.Minions), leastCost)
		return kept > mostRecalled
	})
}
