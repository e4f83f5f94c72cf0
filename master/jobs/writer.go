package jobs

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"natron/transport"
)

// commit is what is written in one go. Results that wait together share a message and its sync.
type commit struct {
	records []record
	results map[place][]*Result
	after   []func()
	widest  int // the most minions that one of its results' jobs has
	done    chan struct{}
	err     error
}

// wait returns once the commit is on disk.
func (c *commit) wait(ctx context.Context) error {
	select {
	case <-c.done:
		return c.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// writer is the log's only writer. Each message names the one before it, so a master that has lost
// its place cannot write, and learns so.
type writer struct {
	log  *Log
	last atomic.Uint64
	wake chan struct{}
	// hurry says that the next commit holds something that must not wait for results to gather.
	hurry chan struct{}

	mu       sync.Mutex
	next     *commit
	watchers map[string][]chan struct{}
}

func newWriter(log *Log, last uint64) *writer {
	w := &writer{log: log, wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1), watchers: map[string][]chan struct{}{}}
	w.last.Store(last)
	return w
}

// add lets fill add to the next commit, and returns that. Commits reach the disk in order.
func (w *writer) add(fill func(*commit)) *commit {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.next == nil {
		w.next = &commit{results: map[place][]*Result{}, done: make(chan struct{})}
		w.wake <- struct{}{}
	}
	fill(w.next)
	return w.next
}

func (w *writer) addRecord(at place, content any) *commit {
	return w.add(func(c *commit) {
		c.records = append(c.records, record{at, content})
		signal(w.hurry)
	})
}

// addResult lets a result wait for others of a large job, unless it is the job's last or a part.
func (w *writer) addResult(head Head, result Result, last bool) *commit {
	at := resultsOf(head)
	return w.add(func(c *commit) {
		c.results[at], c.widest = append(c.results[at], &result), max(c.widest, len(head.Targets))
		if last || result.Part != nil || gathering(len(head.Targets)) == 0 {
			signal(w.hurry)
		}
	})
}

// then has after called, on the writer's goroutine, once all that was added so far is on disk.
func (w *writer) then(after func()) *commit {
	return w.add(func(c *commit) { c.after = append(c.after, after) })
}

// barrier returns a commit that is done once all that was added so far is on disk.
func (w *writer) barrier() *commit { return w.add(func(*commit) {}) }

// run writes until ctx ends or a write fails. After a failure nothing is sure, so the caller must
// start again from the log.
func (w *writer) run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-w.wake:
		}
		w.mu.Lock()
		c := w.next
		w.next = nil
		select {
		case <-w.hurry:
		default:
		}
		w.mu.Unlock()
		if err := w.write(ctx, c); err != nil {
			c.err = fmt.Errorf("the job history cannot be written: %w: %w", err, transport.ErrTryLater)
			close(c.done)
			return c.err
		}
		close(c.done)
		for _, after := range c.after {
			after()
		}
		c.records, c.results, c.after = nil, nil, nil // an upload that is given up keeps its last commit
		if pause := gathering(c.widest); pause > 0 {
			select {
			case <-time.After(pause):
			case <-w.hurry:
			}
		}
	}
}

// gathering is how long to let the results of a job on many minions gather, so that more share a sync.
func gathering(minions int) time.Duration {
	const many, perMinion, longest = 500, 2 * time.Microsecond, 20 * time.Millisecond
	if minions < many {
		return 0
	}
	return min(time.Duration(minions)*perMinion, longest)
}

func (w *writer) write(ctx context.Context, c *commit) error {
	for _, record := range c.records {
		if record.subject != transport.LogCheckpoint {
			if err := w.append(ctx, record); err != nil {
				return err
			}
		}
	}
	for at, results := range c.results {
		for len(results) > 0 {
			count := packSize(results)
			if err := w.append(ctx, record{at, results[:count]}); err != nil {
				return err
			}
			results = results[count:]
		}
		w.notify(at.jid)
	}
	// A checkpoint leaves out the jobs that have ended, so it follows their results.
	for _, record := range c.records {
		if record.subject == transport.LogCheckpoint {
			if err := w.append(ctx, record); err != nil {
				return err
			}
		}
	}
	return nil
}

// packSize returns how many of the results fit in one message, but at least one.
func packSize(results []*Result) int {
	const overhead = 64
	size := 0
	for i, result := range results {
		size += overhead + len(result.Minion) + len(result.Outcome.Value) + len(result.Part) + len(result.Note)
		if size > pieceSize {
			return max(i, 1)
		}
	}
	return len(results)
}

func (w *writer) append(ctx context.Context, r record) error {
	all := r.pieces()
	for _, piece := range all {
		message := nats.NewMsg(r.subject)
		message.Data = piece
		if r.subject == transport.LogCheckpoint && len(all) == 1 {
			message.Header.Set(jetstream.MsgRollup, jetstream.MsgRollupSubject)
		}
		ack, err := w.log.store.PublishMsg(ctx, message, jetstream.WithExpectLastSequence(w.last.Load()))
		if err != nil {
			return err
		}
		w.last.Store(ack.Sequence)
	}
	return nil
}

// watch returns a channel that gets a signal after results of the job are written.
func (w *writer) watch(jid string) (written <-chan struct{}, stop func()) {
	own := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watchers[jid] = append(w.watchers[jid], own)
	return own, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.watchers[jid] = slices.DeleteFunc(w.watchers[jid], func(c chan struct{}) bool { return c == own }); len(w.watchers[jid]) == 0 {
			delete(w.watchers, jid)
		}
	}
}

func (w *writer) notify(jid string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, watcher := range w.watchers[jid] {
		signal(watcher)
	}
}

// signal leaves a signal in a channel that holds one, unless one is there.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
