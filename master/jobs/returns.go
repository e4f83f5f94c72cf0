package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"natron/internal/job"
	"natron/transport"
)

// upload is a large return on its way.
type upload struct{ id, jid string }

// progress is how many parts of an upload have arrived, and the commit that holds the last.
type progress struct {
	parts int
	last  *commit
}

// Part stores a piece of a large return. It goes straight to disk, so its size costs no memory. Only
// the piece before is waited for, so that the next one travels while this one is written.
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
		have := e.uploads[key]
		switch {
		case open.Minions[id].Final || part.Index < have.parts:
			return e.writer.barrier()
		case part.Index > have.parts:
			refusal = ErrPartsMissing
			return nil
		}
		e.uploads[key] = progress{have.parts + 1, e.writer.addResult(open.Head, Result{Minion: id, Part: part.Data, Parts: part.Index}, false)}
		return have.last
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
		if open.Minions[id].Final {
			return e.writer.barrier()
		} else if returned.Parts != 0 && returned.Parts != e.uploads[upload{id, returned.JID}].parts {
			refusal = ErrPartsMissing
			return nil
		}
		return e.accept(open, id, returned)
	})
	return errors.Join(err, refusal)
}

// Posted is Return for the usual case of a small return to a job that waits for it. It does not wait
// for the disk, and reports whether this is that case.
func (e *Engine) Posted(id string, returned transport.Return) bool {
	if returned.Parts != 0 || e.options.Log.store.CheckRoom(len(returned.Outcome.Value)) != nil {
		return false
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	open := e.byMinion[id][returned.JID]
	if open != nil {
		e.accept(open, id, returned)
	}
	return open != nil
}

// Settle returns those of a minion's posted returns that are still awaited, once the others are on disk.
func (e *Engine) Settle(ctx context.Context, id string, posted transport.Posted) (transport.Posted, error) {
	e.mu.Lock()
	posted.JIDs = slices.DeleteFunc(posted.JIDs, func(jid string) bool { return e.byMinion[id][jid] == nil })
	stored := e.writer.barrier()
	e.mu.Unlock()
	return posted, stored.wait(ctx)
}

func (e *Engine) accept(open *openJob, id string, returned transport.Return) *commit {
	delete(e.uploads, upload{id, returned.JID})
	result := Result{Minion: id, Outcome: checked(returned.Outcome), Parts: returned.Parts, Final: true}
	e.change(open, result)
	return e.writer.then(func() { e.fireReturn(&open.Head, &result) })
}

// checked holds a minion's outcome to what a minion can say of itself.
func checked(outcome transport.Outcome) transport.Outcome {
	if !outcome.Status.Ended() || outcome.Status > job.Expired || outcome.Status == job.Succeeded && outcome.Code != 0 {
		outcome.Status = job.Failed
	}
	const longestName = 32
	outcome.Outputter = outcome.Outputter[:min(len(outcome.Outputter), longestName)]
	return outcome
}
