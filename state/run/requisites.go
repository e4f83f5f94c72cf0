package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"natron/internal/value"
	"natron/state"
	"natron/state/compile"
)

// outcomes is the set of things that happened in some states.
type outcomes uint8

const (
	succeeded outcomes = 1 << iota
	failed
	pending
	ran       // it did not fail, and was not skipped
	changed   // it did not fail, and has changes
	unchanged // it did not fail, and has none
)

func (o outcomes) has(some outcomes) bool { return o&some != 0 }

func outcomeOf(result *state.Result, skipped bool) outcomes {
	o := succeeded
	switch result.Status {
	case state.Failed:
		return failed
	case state.Pending:
		o = pending
	}
	if !skipped {
		o |= ran
	}
	if result.Changes.Len() > 0 {
		return o | changed
	}
	return o | unchanged
}

// tally holds the outcomes of a state's requisites, by kind.
type tally [compile.Kinds]outcomes

func (t *tally) blocked() bool {
	all := t[compile.Require] | t[compile.Watch] | t[compile.Prereq] | t[compile.Prerequired] | t[compile.OnChanges]
	return all.has(failed) ||
		t[compile.RequireAny]&(failed|ran) == failed ||
		t[compile.WatchAny]&(failed|ran) == failed ||
		t[compile.OnChangesAny]&(failed|changed) == failed
}

func (t *tally) triggered() bool { return (t[compile.Watch] | t[compile.WatchAny]).has(changed) }

// skip returns why the state has no reason to run, or "".
func (t *tally) skip() string {
	changes := t[compile.OnChanges] | t[compile.OnChangesAny]
	const status = succeeded | failed | pending
	noFailure := t[compile.OnFail]&status == succeeded || t[compile.OnFailAny]&status == succeeded || t[compile.OnFailAll].has(succeeded)
	switch {
	case t[compile.Prereq] != 0 && !t[compile.Prereq].has(pending):
		return noPrereqChanges
	case noFailure && (!changes.has(changed) || !t.triggered()):
		return "State was not run because onfail req did not change"
	case changes.has(unchanged) && !changes.has(changed):
		return "State was not run because none of the onchanges reqs changed"
	}
	return ""
}

const noPrereqChanges = "No changes detected"

func (r *runner) stopped(ctx context.Context) bool { return r.halted || ctx.Err() != nil }

// visit runs a state, after its requisites, unless it has run.
func (r *runner) visit(ctx context.Context, s *step) {
	if s.recorded || r.stopped(ctx) {
		return
	}
	s.waiting, r.stack = true, append(r.stack, s)
	t, refusal := r.requisites(ctx, s, false)
	s.waiting, r.stack = false, r.stack[:len(r.stack)-1]
	switch {
	case s.recorded || r.stopped(ctx):
	case refusal != nil:
		s.skipped = refusal.Status == state.Succeeded && refusal.Comment != noPrereqChanges
		r.conclude(ctx, s, *refusal)
	case r.mayStart(ctx, s):
		r.execute(ctx, s, r.reaction(s, &t))
	}
}

func (r *runner) mayStart(ctx context.Context, s *step) bool {
	if r.Before != nil {
		r.cause = r.Before(ctx, s.ID)
		r.halted = r.cause != nil
	}
	return !r.halted
}

// previewOf returns what a state would do now, for the states that name it in a prereq.
func (r *runner) previewOf(ctx context.Context, s *step) *state.Result {
	if s.preview != nil {
		return s.preview
	}
	s.previewing, r.stack = true, append(r.stack, s)
	t, refusal := r.requisites(ctx, s, true)
	s.previewing, r.stack = false, r.stack[:len(r.stack)-1]
	if s.preview = refusal; refusal == nil && r.stopped(ctx) {
		s.preview = &state.Result{}
	} else if refusal == nil {
		result := r.newCall(s, r.reaction(s, &t), true).preview(ctx)
		s.preview = &result
	} else if t.blocked() && !s.recorded && !r.stopped(ctx) {
		r.conclude(ctx, s, *refusal)
	}
	return s.preview
}

// maxChain keeps the recursion through requisites well inside a goroutine's stack.
const maxChain = 200_000

// requisites runs what a state depends on. It returns a result if that keeps the state from running.
func (r *runner) requisites(ctx context.Context, s *step, previewing bool) (t tally, refusal *state.Result) {
	if missing := missingRequisites(s.Chunk); len(missing) > 0 {
		return t, &state.Result{Comment: notFound(missing)}
	}
	if len(r.stack) > maxChain {
		return t, &state.Result{Comment: fmt.Sprintf("More than %d states are waiting for each other", maxChain)}
	}
	for _, requisite := range inRunOrder(s) {
		if requisite.Kind >= compile.Listen || previewing && requisite.Kind == compile.Prerequired {
			continue
		}
		if cycle := r.bringIn(ctx, requisite, previewing); cycle != nil {
			return t, &state.Result{Comment: r.cycleComment(cycle)}
		}
	}
	for _, requisite := range s.Requisites {
		if requisite.Kind < compile.Listen {
			t[requisite.Kind] |= r.outcomes(ctx, requisite)
		}
	}
	if t.blocked() {
		return t, &state.Result{Comment: r.failedComment(s)}
	}
	if reason := t.skip(); reason != "" {
		return t, &state.Result{Status: state.Succeeded, Comment: reason}
	}
	return t, nil
}

// inRunOrder follows Salt, where a watch is a require in a state that cannot react.
func inRunOrder(s *step) []compile.Requisite {
	isAny := func(r compile.Requisite) bool { return r.Kind == compile.RequireAny }
	if s.function != nil && s.function.Watch != nil || !slices.ContainsFunc(s.Requisites, isAny) {
		return s.Requisites
	}
	rank := func(r compile.Requisite) int {
		if r.Kind == compile.Watch {
			return int(compile.Require)
		}
		return int(r.Kind)
	}
	return slices.SortedStableFunc(slices.Values(s.Requisites), func(a, b compile.Requisite) int { return rank(a) - rank(b) })
}

// bringIn runs or previews the states of a requisite, and returns the one that closes a cycle.
// A preview passes over the states that wait for it, as they will have run by the real turn.
func (r *runner) bringIn(ctx context.Context, requisite compile.Requisite, previewing bool) (cycle *step) {
	if requisite.Kind != compile.Prereq && r.settled[requisite.Index] != 0 {
		return nil
	}
	for _, chunk := range requisite.Chunks {
		switch other := &r.steps[chunk.Index]; {
		case requisite.Kind == compile.Prereq && other.previewing:
			return other
		case requisite.Kind == compile.Prereq:
			r.previewOf(ctx, other)
		case !other.waiting:
			r.visit(ctx, other)
		case !previewing:
			return other
		}
	}
	return nil
}

func (r *runner) outcomes(ctx context.Context, requisite compile.Requisite) outcomes {
	if len(requisite.Chunks) == 0 {
		return succeeded | ran | unchanged
	}
	if known := r.settled[requisite.Index]; known != 0 && requisite.Kind != compile.Prereq {
		return known
	}
	all, complete := outcomes(0), requisite.Kind != compile.Prereq
	for _, chunk := range requisite.Chunks {
		switch other := &r.steps[chunk.Index]; {
		case requisite.Kind == compile.Prereq:
			all |= outcomeOf(other.preview, false)
		case other.recorded:
			r.wait(ctx, other)
			all |= outcomeOf(&other.result, other.skipped)
		default:
			complete = false
		}
	}
	if complete {
		r.settled[requisite.Index] = all
	}
	return all
}

// reaction is a state's cue to call its Watch.
type reaction struct{ triggers []*value.Dict }

func (r *runner) reaction(s *step, t *tally) *reaction {
	if !t.triggered() {
		return nil
	}
	cue := &reaction{}
	for _, requisite := range s.Requisites {
		if requisite.Kind != compile.Watch {
			continue
		}
		for _, chunk := range requisite.Chunks {
			if r.steps[chunk.Index].result.Changes.Len() > 0 {
				cue.triggers = append(cue.triggers, chunk.Low)
			}
		}
	}
	return cue
}

// missingRequisites returns the requisites that name no state and so keep a chunk from running.
func missingRequisites(chunk *compile.Chunk) []compile.Requisite {
	var missing []compile.Requisite
	for _, requisite := range chunk.Requisites {
		if !requisite.Found && requisite.Kind < compile.Listen {
			missing = append(missing, requisite)
		}
	}
	return missing
}

func notFound(missing []compile.Requisite) string {
	var text strings.Builder
	text.WriteString("The following requisites were not found:\n")
	for i, requisite := range missing {
		if i == 0 || missing[i-1].Kind != requisite.Kind {
			fmt.Fprintf(&text, "%19s%s:\n", "", requisite.Kind)
		}
		fmt.Fprintf(&text, "%23s%s\n", "", requisite.Reference)
	}
	return text.String()
}

// maxNamed bounds the states that one comment or refusal names.
const maxNamed = 50

func (r *runner) cycleComment(closing *step) string {
	first := len(r.stack) - 1
	for r.stack[first] != closing && len(r.stack)-first < maxNamed {
		first--
	}
	var ids []string
	for _, member := range r.stack[first:] {
		ids = append(ids, member.ID)
	}
	return "Recursive requisite found: " + strings.Join(append(ids, closing.ID), " -> ")
}

func (r *runner) failedComment(s *step) string {
	var names []string
	for _, requisite := range s.Requisites {
		known := r.settled[requisite.Index]
		if requisite.Kind >= compile.Listen || requisite.Kind != compile.Prereq && known != 0 && !known.has(failed) {
			continue
		}
		for _, chunk := range requisite.Chunks {
			if len(names) == maxNamed {
				break
			}
			other := &r.steps[chunk.Index]
			hasFailed := requisite.Kind == compile.Prereq && other.preview.Status == state.Failed ||
				requisite.Kind != compile.Prereq && other.recorded && other.result.Status == state.Failed
			if hasFailed && !slices.Contains(names, chunk.SLS+"."+chunk.ID) {
				names = append(names, chunk.SLS+"."+chunk.ID)
			}
		}
	}
	return "One or more requisite failed: " + strings.Join(names, ", ")
}
