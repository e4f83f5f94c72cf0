// Package jobs publishes jobs, follows each on every minion, and keeps their history in a log.
package jobs

import (
	"time"

	"natron/internal/job"
	"natron/internal/value"
	"natron/transport"
)

// Head describes a job. It is the job's first record.
type Head struct {
	Job      transport.Job // with secrets masked and bulk left out; SentAt is when it was published
	Targets  []string
	Delivery Delivery
	Held     bool          `cbor:",omitempty"` // its targets start as waiting, not as running
	OnMaster bool          `cbor:",omitempty"` // it is a runner, and its one target is the master
	Abridged bool          `cbor:",omitempty"` // Job is not the whole of it
	Metadata value.Encoded `cbor:",omitempty"`

	notBefore uint64 // if known, a place in the log that all the job's results follow
}

// Delivery says when and in what order the targets get a job.
type Delivery struct {
	Timeout   time.Duration `cbor:",omitempty"` // how long a minion may be out of reach
	Within    time.Duration `cbor:",omitempty"` // keep the job this long for minions that are down
	BatchSize int           `cbor:",omitempty"`
	BatchWait time.Duration `cbor:",omitempty"`
	Failhard  bool          `cbor:",omitempty"`
}

// Result is a change in a job's standing on one minion.
type Result struct {
	Minion  string            `cbor:"m"`
	At      int64             `cbor:"t"` // Unix nanoseconds
	Outcome transport.Outcome `cbor:"o"`
	// Final is set for a minion's own word and for a cancellation. Any other end is the master's
	// guess, which a late return replaces.
	Final    bool   `cbor:"f,omitempty"`
	Instance string `cbor:"i,omitempty"` // the daemon that claimed the job
	Note     string `cbor:"n,omitempty"` // for the operator's eyes only

	// A large value is stored in parts, as records of their own, before the result that ends it.
	Part  []byte `cbor:"p,omitempty"`
	Parts int    `cbor:"c,omitempty"` // how many parts came before this record
}

// Standing is where a job stands on one minion.
type Standing struct {
	Result
	Started int64 // Unix nanoseconds, or 0
}

// View is a job's standing on all its minions, built up from its records.
type View struct {
	Head    Head
	Minions map[string]*Standing
	open    int
}

// NewView returns the view of a job that has no results yet.
func NewView(head Head) *View {
	view := &View{Head: head, Minions: make(map[string]*Standing, len(head.Targets)), open: len(head.Targets)}
	first := Standing{Result: Result{At: head.Job.SentAt, Outcome: transport.Outcome{Status: job.Running}}, Started: head.Job.SentAt}
	if head.Held {
		first.Outcome.Status, first.Started = job.Waiting, 0
	}
	standings := make([]Standing, len(head.Targets))
	for i, id := range head.Targets {
		standings[i] = first
		standings[i].Minion = id
		view.Minions[id] = &standings[i]
	}
	return view
}

// Apply takes in a result, and reports whether it counts. A part does not, nor does anything after a
// final result.
func (v *View) Apply(result Result) bool {
	standing := v.Minions[result.Minion]
	if standing == nil || standing.Final || result.Part != nil {
		return false
	}
	if !standing.Outcome.Status.Ended() {
		v.open--
	}
	switch result.Outcome.Status {
	case job.Waiting, job.Expired:
		standing.Started = 0
	case job.Running:
		if standing.Started == 0 {
			standing.Started = result.At
		}
	}
	if !result.Outcome.Status.Ended() {
		v.open++
	}
	standing.Result = result
	return true
}

// Ended reports whether no minion is waiting or running.
func (v *View) Ended() bool { return v.open == 0 }

// Counts returns how many minions have each status.
func (v *View) Counts() map[job.Status]int {
	counts := map[job.Status]int{}
	for _, standing := range v.Minions {
		counts[standing.Outcome.Status]++
	}
	return counts
}

// Returned reports whether a result holds a minion's own answer.
func (r Result) Returned() bool { return r.Outcome.Status.Ended() && r.Outcome.Fault != job.NoReturn }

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
