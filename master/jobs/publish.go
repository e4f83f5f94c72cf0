package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
	"natron/transport"
)

// Publication is a job for minions that have been chosen.
type Publication struct {
	Request  job.Request // without a JID
	Targets  []string
	Unknown  []string // ids that were listed and have no accepted key
	Delivery Delivery
	Metadata value.Encoded
}

const (
	// maxArguments bounds a job's arguments, and maxKeptArguments those that its history keeps.
	maxArguments     = transport.MaxReplySize - 1<<20
	maxKeptArguments = 64 << 10
)

// Publish stores a job and then sends it.
func (e *Engine) Publish(ctx context.Context, p Publication) (Head, error) {
	whole, head, size, err := describe(p)
	if err != nil {
		return head, err
	}
	if keep := e.options.Log.stream.CachedInfo().Config.MaxAge; keep > 0 && p.Delivery.Within >= keep {
		return head, fmt.Errorf("a job cannot wait for %v, as jobs are kept for %v (keep_jobs_seconds)", p.Delivery.Within, keep)
	}
	if err := e.options.Log.store.CheckRoom(size); err != nil {
		return head, fmt.Errorf("the job was not started: %w", err)
	}
	head.Held = p.Delivery.Within > 0 || p.Delivery.BatchSize > 0 || size > transport.PartSize

	e.mu.Lock()
	e.stamp(&head)
	whole.JID = head.Job.JID
	open := &openJob{View: NewView(head), whole: &whole}
	e.writer.addRecord(headOf(whole.JID), head)
	e.track(open)
	e.sortOut(open, p.Unknown)
	if open.stored = head.Abridged && open.anyWaiting(); open.stored {
		e.writer.addRecord(payloadOf(whole.JID), whole)
	}
	// The job goes out even if the operator has hung up by then.
	stored := e.writer.then(func() { e.announce(open) })
	e.mu.Unlock()
	return head, stored.wait(ctx)
}

// describe returns a job in full, as the history keeps it, and the size of its arguments.
func describe(p Publication) (whole transport.Job, head Head, size int, err error) {
	head = Head{Targets: slices.Concat(p.Targets, p.Unknown), Delivery: p.Delivery, Metadata: p.Metadata}
	if len(p.Request.Target) > maxKeptArguments {
		p.Request.Target = p.Request.Target[:maxKeptArguments] + "..."
	}
	if whole, err = transport.JobOf(p.Request); err != nil {
		return whole, head, 0, err
	}
	kept := p.Request
	kept.Steps = nil
	for i, step := range p.Request.Steps {
		length := len(whole.Steps[i].Arguments)
		if size += length; length > maxKeptArguments {
			step.Call = args.Of(fmt.Sprintf("(%d bytes of arguments are not kept)", length))
		}
		kept.Steps = append(kept.Steps, step.Masked())
	}
	if size > maxArguments {
		return whole, head, 0, fmt.Errorf("a job's arguments may be at most %d MiB", maxArguments>>20)
	}
	head.Job, err = transport.JobOf(kept)
	head.Abridged = !slices.EqualFunc(head.Job.Steps, whole.Steps, func(a, b transport.Step) bool {
		return string(a.Arguments) == string(b.Arguments)
	})
	return whole, head, size, err
}

// stamp gives a job its id, which is later than every other even if the clock was set back.
func (e *Engine) stamp(head *Head) {
	now := time.Now()
	e.lastJID = e.lastJID.Add(time.Microsecond)
	if wall := now.Round(0).Truncate(time.Microsecond); wall.After(e.lastJID) {
		e.lastJID = wall
	}
	head.Job.JID, head.Job.SentAt = job.NewJID(e.lastJID), now.UnixNano()
	head.notBefore = e.writer.last.Load()
	e.published++
}

// sortOut deals at once with the targets that are not connected.
func (e *Engine) sortOut(open *openJob, unknown []string) {
	for _, id := range unknown {
		e.giveUp(open, id, job.Expired, "No accepted key")
	}
	for _, id := range open.Head.Targets {
		f := open.unfinished[id]
		if f == nil {
			continue
		}
		switch f.instance = e.options.Daemons.Instance(id); {
		case f.instance != "" || open.Head.Delivery.Within > 0:
		case !e.options.Expected(id):
			e.giveUp(open, id, job.Expired, notConnected)
		case !open.Head.Held:
			e.change(open, Result{Minion: id, Outcome: transport.Outcome{Status: job.Waiting}})
		}
	}
}

// announce sends a job whose head is on disk.
func (e *Engine) announce(open *openJob) {
	head := open.Head
	e.options.Events.Fire("salt/job/"+head.Job.JID+"/new", head.newEvent, head.Job.Returners...)
	e.options.Logger.Info("job published", "jid", head.Job.JID, "function", head.Job.Steps[0].Function, "user", head.Job.User, "minions", len(head.Targets))

	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	open.announced = true
	var order []byte
	if !head.Held {
		direct := *open.whole
		direct.SentAt, direct.StartBy = now.UnixNano(), now.Add(head.Delivery.Timeout).UnixNano()
		order = transport.Marshal(direct)
	}
	for id, f := range open.unfinished {
		f.heard, f.asked = now, now
		if f.standing.Outcome.Status == job.Running {
			e.options.Daemons.SendJob(id, f.instance, head.Job.JID, order)
		} else if f.due {
			e.offer(open, id, now)
		}
	}
	e.fillBatch(open, now)
}

// Record adds a job that has already ended, which a minion ran by itself.
func (e *Engine) Record(ctx context.Context, id string, request job.Request, outcome transport.Outcome) error {
	_, head, _, err := describe(Publication{Request: request, Targets: []string{id}})
	if err != nil {
		return err
	}
	if err := e.options.Log.store.CheckRoom(len(outcome.Value)); err != nil {
		return err
	}
	head.Abridged = false
	e.mu.Lock()
	e.stamp(&head)
	result := Result{Minion: id, At: head.Job.SentAt, Outcome: checked(outcome), Final: true}
	e.writer.addRecord(headOf(head.Job.JID), head)
	stored := e.writer.addResult(head, result, true)
	e.unsaved = true
	e.mu.Unlock()
	if err := stored.wait(ctx); err != nil {
		return err
	}
	e.fireReturn(&head, &result)
	return nil
}

// Begin adds a job that runs on the master, under the name id. End must follow.
func (e *Engine) Begin(ctx context.Context, id string, request job.Request) (Head, error) {
	_, head, _, err := describe(Publication{Request: request, Targets: []string{id}})
	if err = errors.Join(err, e.options.Log.store.CheckRoom(0)); err != nil {
		return head, err
	}
	head.Abridged, head.OnMaster = false, true
	e.mu.Lock()
	e.stamp(&head)
	e.track(&openJob{View: NewView(head), announced: true})
	stored := e.writer.addRecord(headOf(head.Job.JID), head)
	e.mu.Unlock()
	return head, stored.wait(ctx)
}

// End stores the outcome of a job that Begin added. If the log fails, a new term finds the job lost.
func (e *Engine) End(ctx context.Context, head Head, outcome transport.Outcome) {
	if err := e.options.Log.store.CheckRoom(len(outcome.Value)); err != nil {
		outcome.Value, _ = value.Encode("The result is not kept: " + err.Error())
	}
	e.mu.Lock()
	stored := e.change(e.open[head.Job.JID], Result{Minion: head.Targets[0], Outcome: outcome, Final: true})
	e.mu.Unlock()
	_ = stored.wait(ctx)
}

// Cancel stops a job wherever it has not started, and returns those minions.
func (e *Engine) Cancel(ctx context.Context, jid string) ([]string, error) {
	e.mu.Lock()
	open := e.open[jid]
	if open == nil {
		e.mu.Unlock()
		_, err := e.options.Log.Head(ctx, jid)
		return nil, err
	}
	cancelled := e.cancelWaiting(open, "The job was cancelled before it started")
	stored := e.writer.barrier()
	e.mu.Unlock()
	return cancelled, stored.wait(ctx)
}

func (e *Engine) cancelWaiting(open *openJob, reason string) (cancelled []string) {
	open.queue = nil
	for _, id := range open.Head.Targets {
		if open.Minions[id].Outcome.Status == job.Waiting {
			e.giveUp(open, id, job.Killed, reason)
			cancelled = append(cancelled, id)
		}
	}
	return cancelled
}
