package output

import (
	"natron/internal/job"
	"natron/internal/value"
)

// The exit statuses. All but ExitChanges are Salt's.
const (
	ExitOK          = 0
	ExitFailed      = 1
	ExitNoMinions   = 2
	ExitChanges     = 3 // with --exit-on-changes: nothing failed, and a state changed or would change
	ExitUsage       = 64
	ExitInterrupted = 130
	ExitUnavailable = 255 // salt-call: there is no such function
)

// Tally turns the outcomes of a job into an exit status, for every command. A Tally that has seen
// no outcome gives a failure.
type Tally struct {
	Passthrough bool // exit with the function's own code
	OnChanges   bool // exit with ExitChanges if a state changed or would change

	seen, worstCode int
	failed, changed bool
}

// Add counts one minion's outcome.
func (t *Tally) Add(outcome job.Outcome) {
	t.seen++
	t.failed = t.failed || outcome.Status != job.Succeeded
	t.worstCode = max(t.worstCode, outcome.Code)
	t.changed = t.changed || t.OnChanges && Changes(outcome.Value).Len() > 0
}

// Status returns the exit status for the outcomes so far.
func (t *Tally) Status() int {
	switch {
	case t.seen == 0:
		return ExitNoMinions
	case t.failed && t.Passthrough && t.worstCode%256 > 0:
		return t.worstCode
	case t.failed:
		return ExitFailed
	case t.changed:
		return ExitChanges
	}
	return ExitOK
}

// Changes returns the states of a run that changed, would change or failed, in their order and
// without what differs from machine to machine: times and process ids.
func Changes(run value.Value) *value.Dict {
	changed := &value.Dict{}
	states, _ := statesOf(run)
	for _, s := range states {
		changes := s.Get("changes")
		if s.result == true && !value.Truth(changes) {
			continue
		}
		if command := s.Dict.Dict("changes"); command.Has("pid") {
			command = command.Copy()
			command.Delete("pid")
			changes = command
		}
		changed.Set(s.module+"_|-"+s.id+"_|-"+s.name+"_|-"+s.function, value.DictOf(
			"result", s.result, "comment", s.Get("comment"), "changes", changes, "__run_num__", changed.Len()))
	}
	return changed
}
