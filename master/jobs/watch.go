package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"natron/internal/job"
)

// Update is news of a job. The first one has the head.
type Update struct {
	Head     *Head      `cbor:",omitempty"`
	Results  []Result   `cbor:",omitempty"`
	Slowest  []Progress `cbor:",omitempty"`
	Warnings []string   `cbor:",omitempty"`
}

// Progress is the state that a minion is in.
type Progress struct{ Minion, State string }

// Watch sends a job's results from the first on, until the job has ended everywhere. It reads the
// log, so a slow reader costs no memory and holds nothing up. Large values come in parts, for a Joiner.
func (e *Engine) Watch(ctx context.Context, head Head, send func(Update) error) error {
	written, stop := e.writer.watch(head.Job.JID)
	defer stop()
	view, reader := NewView(head), e.options.Log.Reader(head)
	progress := time.NewTicker(2 * round)
	defer progress.Stop()
	for {
		err := reader.Read(ctx, func(results []Result) error {
			results = slices.DeleteFunc(results, func(result Result) bool {
				result.Outcome.Value = nil
				return result.Part == nil && !view.Apply(result)
			})
			return send(Update{Results: results})
		})
		if err != nil || view.Ended() {
			return err
		}
		for news := false; !news; {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-written:
				news = true
			case <-progress.C:
				if err := send(Update{Slowest: e.slowest(head.Job.JID)}); err != nil {
					return err
				}
			}
		}
	}
}

// Wait returns a job's view, with values, once it has ended everywhere.
func (e *Engine) Wait(ctx context.Context, head Head) (*View, error) {
	view, joiner := NewView(head), Joiner{}
	return view, e.Watch(ctx, head, func(update Update) error {
		update.Results = joiner.Join(update.Results)
		view.With(update)
		return nil
	})
}

// slowest returns the few running minions that started first.
func (e *Engine) slowest(jid string) (slowest []Progress) {
	const shown = 3
	e.mu.Lock()
	defer e.mu.Unlock()
	open := e.open[jid]
	if open == nil {
		return nil
	}
	byStart := func(a, b *follow) int {
		return cmp.Or(cmp.Compare(a.standing.Started, b.standing.Started), cmp.Compare(a.standing.Minion, b.standing.Minion))
	}
	var first []*follow
	for _, f := range open.unfinished {
		if f.standing.Outcome.Status == job.Running && (len(first) < shown || byStart(f, first[shown-1]) < 0) {
			first = append(first[:min(shown-1, len(first))], f)
			slices.SortFunc(first, byStart)
		}
	}
	for _, f := range first {
		slowest = append(slowest, Progress{Minion: f.standing.Minion, State: f.state})
	}
	return slowest
}
