package jobs

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"natron/internal/job"
	"natron/internal/value"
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
// log, so a slow reader costs no memory and holds nothing up.
func (e *Engine) Watch(ctx context.Context, head Head, send func(Update) error) error {
	written, stop := e.writer.watch(head.Job.JID)
	defer stop()
	view, reader := NewView(head), e.options.Log.Reader(head, true)
	progress := time.NewTicker(2 * round)
	defer progress.Stop()
	for {
		err := reader.Read(ctx, func(results []Result) error {
			results = slices.DeleteFunc(results, func(result Result) bool {
				result.Outcome.Value = nil
				return !view.Apply(result)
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
	view := NewView(head)
	return view, e.Watch(ctx, head, func(update Update) error {
		view.With(update)
		return nil
	})
}

// slowest returns the few running minions that started first.
func (e *Engine) slowest(jid string) []Progress {
	const shown = 3
	e.mu.Lock()
	defer e.mu.Unlock()
	open := e.open[jid]
	if open == nil {
		return nil
	}
	var slowest []Progress
	for id, f := range open.unfinished {
		if open.Minions[id].Outcome.Status == job.Running {
			slowest = append(slowest, Progress{Minion: id, State: f.state})
			slices.SortFunc(slowest, func(a, b Progress) int {
				return cmp.Or(cmp.Compare(open.Minions[a.Minion].Started, open.Minions[b.Minion].Started), cmp.Compare(a.Minion, b.Minion))
			})
			slowest = slowest[:min(shown, len(slowest))]
		}
	}
	return slowest
}

// Describe returns the job's function and arguments as Salt lists them.
func (h Head) Describe() (function, arguments value.Value) {
	request, _ := h.Job.Request() // the master encoded it
	return request.Describe()
}

// Target returns the job's target as Salt lists it.
func (h Head) Target() value.Value {
	if h.Job.TargetKind == "list" {
		return value.ListFrom(strings.Split(h.Job.Target, ","))
	}
	return h.Job.Target
}

func (h Head) newEvent() *value.Dict {
	function, arguments := h.Describe()
	return value.DictOf("jid", h.Job.JID, "tgt_type", h.Job.TargetKind, "tgt", h.Target(), "user", h.Job.User,
		"fun", function, "arg", arguments, "minions", value.ListFrom(h.Targets), "missing", value.ListOf())
}

// ReturnEvent returns the data of the event that Salt sends for a return.
func (h Head) ReturnEvent(result Result) *value.Dict {
	function, arguments := h.Describe()
	outcome := result.Outcome.Decode()
	if result.Parts > 0 {
		outcome.Code, outcome.Value = result.Outcome.Code, "VALUE_TRIMMED" // Salt's word for it
	}
	data := value.DictOf("cmd", "_return", "id", result.Minion, "success", result.Outcome.Status == job.Succeeded,
		"return", outcome.Value, "retcode", outcome.Code, "jid", h.Job.JID, "fun", function, "fun_args", arguments)
	if result.Outcome.Outputter != "" {
		data.Set("out", result.Outcome.Outputter)
	}
	return data
}

func (e *Engine) fireReturn(head Head, result Result) {
	e.options.Events.Fire("salt/job/"+head.Job.JID+"/ret/"+result.Minion, func() *value.Dict { return head.ReturnEvent(result) }, head.Job.Returners...)
}

// With returns the view after an update. It is nil until an update has brought the head.
func (v *View) With(update Update) *View {
	if update.Head != nil {
		v = NewView(*update.Head)
	}
	for _, result := range update.Results {
		v.Apply(result)
	}
	return v
}
