package run

import (
	"context"
	"fmt"
	"slices"

	"natron/state"
	"natron/state/compile"
)

// listening is the end of a run, when each state that listens to a changed one reacts, once.
type listening struct {
	*runner
	woken   map[*compile.Chunk]bool
	changed map[*compile.Group]bool
	lost    map[*compile.Group]bool
}

func (r *runner) listen(ctx context.Context) {
	r.halted = false // what changed before a failhard still takes effect
	l := listening{r, map[*compile.Chunk]bool{}, map[*compile.Group]bool{}, map[*compile.Group]bool{}}
	for i := range r.steps {
		s := &r.steps[i]
		for _, requisite := range s.Requisites {
			listens, notifies := requisite.Kind == compile.Listen, requisite.Kind == compile.ListenIn && s.result.Changes.Len() > 0
			switch {
			case !requisite.Found && (notifies || listens && requisite.Module != "id"):
				l.reportLost(requisite.Group)
			case notifies:
				l.wake(ctx, requisite.Chunks...)
			case listens && l.hasChanged(requisite.Group):
				l.wake(ctx, s.Chunk)
			}
		}
	}
}

func (l listening) hasChanged(group *compile.Group) bool {
	if _, known := l.changed[group]; !known {
		l.changed[group] = slices.ContainsFunc(group.Chunks, func(chunk *compile.Chunk) bool { return l.steps[chunk.Index].result.Changes.Len() > 0 })
	}
	return l.changed[group]
}

func (l listening) wake(ctx context.Context, chunks ...*compile.Chunk) {
	for _, chunk := range chunks {
		if !l.woken[chunk] && !l.stopped(ctx) {
			l.woken[chunk] = true
			l.execute(ctx, l.listener(chunk), &reaction{})
		}
	}
}

func (l listening) reportLost(group *compile.Group) {
	if !l.lost[group] {
		l.lost[group] = true
		l.record(lostListener(group.Reference))
	}
}

func (r *runner) listener(chunk *compile.Chunk) *step {
	reacting := *chunk
	reacting.ID, reacting.Function = "listener_"+chunk.ID, "mod_watch"
	return &step{Chunk: &reacting, function: r.steps[chunk.Index].function, listener: true}
}

func lostListener(reference compile.Reference) *step {
	const module = "Listen_Error"
	return &step{
		Chunk: &compile.Chunk{Module: module, Function: module, ID: "listen_" + reference.Target, Name: "listen_" + reference.Module},
		result: state.Result{
			Name:    "listen_" + reference.Module + ":" + reference.Target,
			Comment: fmt.Sprintf("Referenced state %s does not exist", reference),
		},
	}
}
