package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"natron/internal/job"
	"natron/transport"
)

// Arrived takes in a daemon's hello: it offers the jobs that wait for the minion, and follows again
// those that were given up as lost and still run.
func (e *Engine) Arrived(ctx context.Context, id, instance string, running []string) {
	const mostRevived = 64
	for _, jid := range running[:min(len(running), mostRevived)] {
		// A job that is not the minion's needs no answer.
		_ = e.withJob(ctx, id, jid, func(open *openJob) *commit {
			if standing := open.Minions[id]; standing.Outcome.Status != job.Lost || standing.Final {
				return nil
			}
			e.follow(open, id, &follow{instance: instance, due: true, heard: time.Now()})
			return e.change(open, Result{Minion: id, Outcome: transport.Outcome{Status: job.Running}, Instance: instance})
		})
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	for _, open := range e.byMinion[id] {
		if f := open.unfinished[id]; f.due {
			f.heard = now
			if open.Minions[id].Outcome.Status == job.Waiting {
				e.offer(open, id, now)
			}
		}
	}
}

// Undelivered takes in NATS's word that a job found no daemon listening.
func (e *Engine) Undelivered(id, jid string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	open := e.byMinion[id][jid]
	if open == nil || open.Head.Delivery.Within > 0 {
		return
	}
	// A job that was claimed has been received, and this is about a repeated offer.
	if standing := open.Minions[id]; standing.Instance == "" {
		e.giveUp(open, id, job.Expired, notConnected)
	}
}

// Reported takes in a daemon's answer to a probe.
func (e *Engine) Reported(id string, report transport.Report) {
	const longestState = 200
	e.mu.Lock()
	defer e.mu.Unlock()
	for jid, state := range report.States {
		if open := e.byMinion[id][jid]; open != nil && open.Minions[id].Outcome.Status == job.Running {
			open.unfinished[id].heard, open.unfinished[id].state = time.Now(), fmt.Sprintf("%.*s", longestState, state)
		}
	}
	for _, jid := range report.Unknown {
		open := e.byMinion[id][jid]
		if open == nil || open.Minions[id].Outcome.Status != job.Running {
			continue
		}
		if sentTo := open.unfinished[id].instance; sentTo == "" || sentTo == report.Instance {
			e.giveUp(open, id, job.Expired, "The job never reached it")
		} else {
			e.giveUp(open, id, job.Lost, "Another daemon has taken its place")
		}
	}
}

// Claim decides whether a daemon may start a job. Once one has been told so, no other ever is.
func (e *Engine) Claim(ctx context.Context, id string, claim transport.Claim) (transport.Granted, error) {
	e.mu.Lock()
	now := time.Now()
	granted := transport.Granted{Now: now.UnixNano()}
	open := e.byMinion[id][claim.JID]
	if open == nil || open.whole == nil || !open.unfinished[id].due {
		e.mu.Unlock()
		return granted, nil
	}
	f := open.unfinished[id]
	if open.Minions[id].Outcome.Status == job.Waiting && !open.expired(now) && claim.Instance == e.options.Daemons.Instance(id) {
		f.instance, f.heard, f.asked = claim.Instance, now, now
		e.change(open, Result{Minion: id, Outcome: transport.Outcome{Status: job.Running}, Instance: claim.Instance})
	}
	standing := open.Minions[id]
	repeated := standing.Instance == claim.Instance
	prompt := standing.Instance == "" && f.instance == claim.Instance && !open.expired(now)
	if standing.Outcome.Status == job.Running && (repeated || prompt) {
		granted.Job = transport.Marshal(open.whole)
	}
	stored := e.writer.then(func() {})
	e.mu.Unlock()
	return granted, stored.wait(ctx)
}

// Note attaches something for the operator alone to a job's result on a minion.
func (e *Engine) Note(id, jid, note string) {
	const longest = 16 << 10
	e.mu.Lock()
	defer e.mu.Unlock()
	if open := e.byMinion[id][jid]; open != nil {
		open.unfinished[id].note = fmt.Sprintf("%.*s", longest, note)
	}
}

// upload is a large return on its way.
type upload struct{ id, jid string }

// Part stores a piece of a large return. It goes straight to disk, so its size costs no memory.
func (e *Engine) Part(ctx context.Context, id string, part transport.Part) error {
	if (part.Index+1)*transport.PartSize > e.options.MaxReturn || part.Index < 0 || len(part.Data) != transport.PartSize {
		return fmt.Errorf("the result is larger than %d MiB (max_return_bytes)", e.options.MaxReturn>>20)
	}
	if err := e.options.Log.store.CheckRoom(len(part.Data)); err != nil {
		return fmt.Errorf("%w: %w", err, transport.ErrTryLater)
	}
	var refusal error
	err := e.withJob(ctx, id, part.JID, func(open *openJob) *commit {
		key := upload{id, part.JID}
		switch have := e.uploads[key]; {
		case open.Minions[id].Final || part.Index < have:
			return e.writer.then(func() {})
		case part.Index > have:
			refusal = ErrPartsMissing
			return nil
		}
		e.uploads[key]++
		return e.writer.addResult(open.Head, Result{Minion: id, Part: part.Data, Parts: part.Index})
	})
	return errors.Join(err, refusal)
}

// ErrPartsMissing has the minion send a large return from its start, as a new master needs.
var ErrPartsMissing = errors.New(transport.SendAgain)

// Return stores how a job ended on a minion. A return counts once, however often it arrives.
func (e *Engine) Return(ctx context.Context, id string, returned transport.Return) error {
	if err := e.options.Log.store.CheckRoom(len(returned.Outcome.Value)); err != nil {
		return fmt.Errorf("%w: %w", err, transport.ErrTryLater)
	}
	var refusal error
	err := e.withJob(ctx, id, returned.JID, func(open *openJob) *commit {
		key := upload{id, returned.JID}
		if open.Minions[id].Final {
			return e.writer.then(func() {})
		} else if returned.Parts != 0 && returned.Parts != e.uploads[key] {
			refusal = ErrPartsMissing
			return nil
		}
		delete(e.uploads, key)
		result := Result{Minion: id, Outcome: checked(returned.Outcome), Parts: returned.Parts, Final: true}
		e.change(open, result)
		return e.writer.then(func() { e.fireReturn(open.Head, result) })
	})
	return errors.Join(err, refusal)
}

// checked holds a minion's outcome to what a minion can say of itself.
func checked(outcome transport.Outcome) transport.Outcome {
	if !outcome.Status.Ended() || outcome.Status > job.Expired || outcome.Status == job.Succeeded && outcome.Code != 0 {
		outcome.Status = job.Failed
	}
	outcome.Outputter = fmt.Sprintf("%.32s", outcome.Outputter)
	return outcome
}

// withJob calls act, under the lock, with a job that was sent to the minion, even one that has ended,
// and waits for the commit that act returns.
func (e *Engine) withJob(ctx context.Context, id, jid string, act func(*openJob) *commit) error {
	e.mu.Lock()
	open := e.open[jid]
	if open == nil {
		e.mu.Unlock()
		// One at a time, and until it is on disk, so that each sees what the one before it wrote.
		e.reopening.Lock()
		defer e.reopening.Unlock()
		var err error
		if open, err = e.reopen(ctx, id, jid); err != nil {
			return err
		}
		defer e.settle(open)
	}
	if open.Minions[id] == nil || open.Head.OnMaster {
		e.mu.Unlock()
		return fmt.Errorf("%.20s: %w", jid, ErrUnknownJob)
	}
	stored := act(open)
	e.mu.Unlock()
	if stored == nil {
		return nil
	}
	return stored.wait(ctx)
}

// reopen brings a job back from the log. Unless it fails, it returns with the lock held.
func (e *Engine) reopen(ctx context.Context, id, jid string) (*openJob, error) {
	if err := e.writer.then(func() {}).wait(ctx); err != nil {
		return nil, err
	}
	head, err := e.options.Log.Head(ctx, jid)
	if err == nil && !slices.Contains(head.Targets, id) {
		err = fmt.Errorf("%s: %w", jid, ErrUnknownJob)
	}
	var view *View
	if err == nil {
		view, err = e.options.Log.ViewOf(ctx, head, false)
	}
	if errors.Is(err, ErrUnknownJob) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", err, transport.ErrTryLater)
	}
	e.mu.Lock()
	if e.open[jid] == nil {
		e.track(&openJob{View: view, announced: true})
	}
	return e.open[jid], nil
}

func (e *Engine) settle(open *openJob) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tidy(open)
}
