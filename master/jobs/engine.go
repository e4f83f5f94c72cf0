package jobs

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"natron/internal/job"
	"natron/master/events"
	"natron/transport"
)

// Daemons reaches the minions' daemons. None of its methods blocks.
type Daemons interface {
	// Instance names the daemon that takes a minion's jobs, or is "" if none is connected.
	Instance(id string) string
	SendJob(id, instance, jid string, order []byte)
	SendProbe(id, instance string, probe transport.Probe)
}

// Options configure an Engine.
type Options struct {
	Log     *Log
	Daemons Daemons
	Events  *events.Bus
	Logger  *slog.Logger
	// Expected reports whether a minion that is not connected may be on its way, as the master has
	// only now taken charge or accepted its key.
	Expected func(id string) bool
	// Gather is how much longer than a job's time-out a minion may be connected and silent.
	Gather    time.Duration
	MaxReturn int
}

// Engine follows the open jobs. It changes its memory first and the log next, and answers only when
// the log has the change. If the log fails, the engine is thrown away.
type Engine struct {
	options Options
	writer  *writer

	mu        sync.Mutex
	open      map[string]*openJob
	byMinion  map[string]map[string]*openJob // the open jobs that each minion has not ended
	lastJID   time.Time
	uploads   map[upload]progress
	unsaved   bool // jobs have opened or ended since the last checkpoint
	published int
	ended     map[job.Status]int

	recalled map[string]recalledJob

	recalling sync.Mutex // held while an ended job is read from the log
}

type openJob struct {
	*View
	whole      *transport.Job // unmasked, while a minion may still claim it
	stored     bool           // the log holds the unmasked job too
	announced  bool           // the head is on disk, so minions may hear of the job
	unfinished map[string]*follow
	queue      []string    // a batch's minions that have not had their turn
	admitted   []string    // those that have a place, and some that had one
	resting    []time.Time // when each of a batch's empty places may be filled
}

// follow is what is known of a job on a minion where it has not ended.
type follow struct {
	standing *Standing
	instance string
	due      bool      // it is the minion's turn, so it may claim the job
	heard    time.Time // or when the wait for it began
	asked    time.Time
	state    string
	note     string
}

// checkpoint lists the open jobs, so that a new master need not read the whole history.
type checkpoint struct {
	Open    []string
	LastJID int64
}

// NewEngine takes over the jobs that the log has open. Run must then be called.
func NewEngine(ctx context.Context, options Options) (*Engine, error) {
	info, err := options.Log.stream.Info(ctx)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, writer: newWriter(options.Log, info.State.LastSeq),
		open: map[string]*openJob{}, byMinion: map[string]map[string]*openJob{}, uploads: map[upload]progress{},
		recalled: map[string]recalledJob{}, ended: map[job.Status]int{}}
	var last checkpoint
	after, err := scan(ctx, options.Log, checkpoints(), 0, func(found checkpoint) error {
		last = found
		return nil
	})
	if err != nil {
		return nil, err
	}
	e.lastJID = time.Unix(0, last.LastJID)
	_, err = scan(ctx, options.Log, allHeads(), after, func(head Head) error {
		last.Open = append(last.Open, head.Job.JID)
		if at, _ := job.TimeOfJID(head.Job.JID); at.After(e.lastJID) {
			e.lastJID = at
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, jid := range slices.Compact(slices.Sorted(slices.Values(last.Open))) {
		if err := e.recover(ctx, jid); err != nil {
			return nil, err
		}
	}
	// This fails if another master wrote meanwhile, and shuts that one out if not.
	return e, e.writer.append(ctx, record{checkpoints(), e.checkpoint()})
}

func (e *Engine) recover(ctx context.Context, jid string) error {
	view, err := e.options.Log.View(ctx, jid, false)
	if errors.Is(err, ErrUnknownJob) {
		return e.options.Log.erasePayload(ctx, jid)
	} else if err != nil {
		return err
	}
	open := &openJob{View: view, announced: true, stored: view.Head.Abridged}
	if !view.Head.Abridged {
		open.whole = &view.Head.Job
	} else if _, err := scan(ctx, e.options.Log, payloadOf(jid), 0, func(whole transport.Job) error {
		open.whole = &whole
		return nil
	}); err != nil {
		return err
	}
	e.track(open)
	if open.Head.OnMaster && !open.Ended() {
		e.giveUp(open, open.Head.Targets[0], job.Lost, "The master stopped during the job")
	}
	e.tidy(open)
	return nil
}

// track starts following a job.
func (e *Engine) track(open *openJob) {
	e.open[open.Head.Job.JID], e.unsaved = open, true
	open.unfinished = make(map[string]*follow, open.View.open)
	now, follows := time.Now(), make([]follow, len(open.Head.Targets))
	for i, id := range open.Head.Targets {
		if standing := open.Minions[id]; !standing.Outcome.Status.Ended() {
			queued := open.Head.Delivery.BatchSize > 0 && standing.Outcome.Status == job.Waiting
			if queued {
				open.queue = append(open.queue, id)
			} else if open.Head.Delivery.BatchSize > 0 {
				open.admitted = append(open.admitted, id)
			}
			follows[i] = follow{instance: standing.Instance, due: !queued, heard: now, asked: now}
			e.follow(open, id, &follows[i])
		}
	}
}

func (e *Engine) follow(open *openJob, id string, f *follow) {
	f.standing = open.Minions[id]
	if open.unfinished[id] = f; open.Head.OnMaster { // a minion that has the master's name has no say in it
		return
	}
	if e.byMinion[id] == nil {
		e.byMinion[id] = map[string]*openJob{}
	}
	e.byMinion[id][open.Head.Job.JID] = open
}

// change records a result, and returns the commit that holds it.
func (e *Engine) change(open *openJob, result Result) *commit {
	jid, id := open.Head.Job.JID, result.Minion
	result.At = time.Now().UnixNano()
	f := open.unfinished[id]
	if f != nil && result.Outcome.Status.Ended() {
		result.Note = f.note
		delete(open.unfinished, id)
		delete(e.byMinion[id], jid)
		e.ended[result.Outcome.Status]++
	}
	written := e.writer.addResult(open.Head, result, len(open.unfinished) == 0)
	result.Outcome.Value = nil // memory holds no values
	open.Apply(result)
	if f != nil && f.due && result.Outcome.Status.Ended() && open.Head.Delivery.BatchSize > 0 {
		e.batchPlaceFreed(open, result.Outcome.Status)
	}
	if open.Ended() {
		e.tidy(open)
	}
	return written
}

// giveUp ends a job on a minion that has not answered for itself.
func (e *Engine) giveUp(open *openJob, id string, status job.Status, reason string) {
	e.change(open, Result{Minion: id, Outcome: transport.Unanswered(status, reason), Final: status == job.Killed})
}

// tidy erases the stored payload once no minion waits for it, and forgets a job that has ended.
func (e *Engine) tidy(open *openJob) {
	jid := open.Head.Job.JID
	if open.stored && !open.anyWaiting() {
		open.stored = false
		e.writer.then(func() {
			if err := e.options.Log.erasePayload(context.Background(), jid); err != nil {
				e.options.Logger.Warn("a job's arguments were not erased", "jid", jid, "error", err)
			}
		})
	}
	if open.Ended() && e.open[jid] == open {
		// It stays until its results are on disk, where a late return is checked against them.
		e.writer.then(func() {
			e.mu.Lock()
			defer e.mu.Unlock()
			if open.Ended() && e.open[jid] == open {
				delete(e.open, jid)
				e.unsaved = true
			}
		})
	}
}

func (o *openJob) anyWaiting() bool {
	for _, f := range o.unfinished {
		if f.standing.Outcome.Status == job.Waiting {
			return true
		}
	}
	return false
}

func (e *Engine) checkpoint() checkpoint {
	e.unsaved = false
	return checkpoint{Open: slices.Collect(maps.Keys(e.open)), LastJID: e.lastJID.UnixNano()}
}

// Run writes the log and watches over the open jobs, until ctx ends or the log fails.
func (e *Engine) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return e.writer.run(ctx) })
	group.Go(func() error {
		rounds, saves := time.NewTicker(round), time.NewTicker(10*time.Second)
		defer rounds.Stop()
		defer saves.Stop()
		for {
			select {
			case <-ctx.Done():
				return nil
			case now := <-rounds.C:
				e.makeRound(now)
			case <-saves.C:
				e.saveCheckpoint()
			}
		}
	})
	return group.Wait()
}

func (e *Engine) saveCheckpoint() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.unsaved {
		e.writer.addRecord(checkpoints(), e.checkpoint())
	}
}

// Log returns the history.
func (e *Engine) Log() *Log { return e.options.Log }

// OpenJIDs returns the jobs that are waiting or running somewhere, oldest first.
func (e *Engine) OpenJIDs() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Sorted(maps.Keys(e.open))
}

// Totals returns how many jobs were published, and how they ended on minions, since the engine began.
func (e *Engine) Totals() (published int, ended map[job.Status]int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.published, maps.Clone(e.ended)
}
