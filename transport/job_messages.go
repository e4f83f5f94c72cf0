package transport

import (
	"encoding/binary"

	"natron/internal/args"
	"natron/internal/job"
	"natron/internal/value"
)

// Step is a job.Step on the wire.
type Step struct {
	Function  string
	Arguments value.Encoded `cbor:",omitempty"` // in the form of args.Call.List
}

// Job is an order to a minion. A minion refuses one with a field that it does not know, so a new
// field must be left out when it is not used.
type Job struct {
	JID        string
	Steps      []Step   `cbor:",omitempty"`
	Target     string   `cbor:",omitempty"`
	TargetKind string   `cbor:",omitempty"`
	User       string   `cbor:",omitempty"`
	Returners  []string `cbor:",omitempty"`
	SentAt     int64    `cbor:",omitempty"` // by the master's clock, in Unix nanoseconds
	// StartBy is the time after which the minion must claim the job before it starts it. An offer
	// has neither this nor steps, and must always be claimed.
	StartBy int64 `cbor:",omitempty"`
}

// JobOf returns a request in the wire's form.
func JobOf(request job.Request) (Job, error) {
	order := Job{JID: request.JID, Target: request.Target, TargetKind: request.TargetKind, User: request.User, Returners: request.Returners}
	for _, step := range request.Steps {
		arguments, err := value.Encode(step.Call.List())
		if err != nil {
			return order, err
		}
		order.Steps = append(order.Steps, Step{Function: step.Function, Arguments: arguments})
	}
	return order, nil
}

// Request is the reverse of JobOf.
func (j Job) Request() (job.Request, error) {
	request := job.Request{JID: j.JID, Target: j.Target, TargetKind: j.TargetKind, User: j.User, Returners: j.Returners}
	for _, step := range j.Steps {
		arguments, err := step.Arguments.Decode()
		if err != nil {
			return request, err
		}
		request.Steps = append(request.Steps, job.Step{Function: step.Function, Call: args.FromList(arguments)})
	}
	return request, nil
}

// ParseJob decodes a Job. If it has an option that this release does not know, which might turn a
// dry run into a real one if ignored, the error comes with the job's id.
func ParseJob(data []byte) (Job, error) {
	var order Job
	err := strict().Unmarshal(data, &order)
	if err != nil {
		var named struct{ JID string }
		_ = Unmarshal(data, &named) // without an id there is nobody to tell
		order = Job{JID: named.JID}
	}
	return order, err
}

// Claim asks leave to start a job. The master gives it to one daemon only.
type Claim struct{ JID, Instance string }

// Granted answers a Claim. Job, for ParseJob, is empty if the job must not start.
type Granted struct {
	Job []byte `cbor:",omitempty"`
	Now int64
}

// Outcome is a job.Outcome on the wire and in the stores.
type Outcome struct {
	Status    job.Status    `cbor:"s"`
	Fault     job.Fault     `cbor:"f,omitempty"`
	Code      int           `cbor:"c,omitempty"`
	Outputter string        `cbor:"o,omitempty"`
	Value     value.Encoded `cbor:"v,omitempty"` // last, for BeforeValue
}

// BeforeValue returns the bytes that make an encoded Outcome once its Value follows them, which spares
// a large value a copy.
func (o Outcome) BeforeValue() []byte {
	const longByteString = 0x5b
	size := uint64(len(o.Value))
	o.Value = value.Encoded{0}
	encoded := Marshal(o)
	return binary.BigEndian.AppendUint64(append(encoded[:len(encoded)-len(Marshal(o.Value))], longByteString), size)
}

// OutcomeOf encodes an outcome. One whose value cannot be encoded becomes a failure that says so.
func OutcomeOf(outcome job.Outcome) Outcome {
	encoded, err := value.Encode(outcome.Value)
	if err != nil {
		return OutcomeOf(job.Failure(job.Errored, "ERROR: the job ran, but its result cannot be sent: %v", err))
	}
	return Outcome{Status: outcome.Status, Fault: outcome.Fault, Code: outcome.Code, Outputter: outcome.Outputter, Value: encoded}
}

// Decode is the reverse of OutcomeOf.
func (o Outcome) Decode() job.Outcome {
	decoded, err := o.Value.Decode()
	if err != nil {
		return job.Failure(job.Errored, "ERROR: the minion's result cannot be read: %v", err)
	}
	return job.Outcome{Status: o.Status, Fault: o.Fault, Code: o.Code, Outputter: o.Outputter, Value: decoded}
}

// Unanswered returns the outcome of a job that a minion gave no result for, in Salt's words.
func Unanswered(status job.Status, reason string) Outcome {
	return OutcomeOf(job.Outcome{Status: status, Fault: job.NoReturn, Code: 1, Outputter: "no_return", Value: "Minion did not return. [" + reason + "]"})
}

// Part is a piece of a value that is too large for a Return. Parts go first, and in order.
type Part struct {
	JID   string
	Index int
	Data  []byte
}

// Return is how a job ended on the minion that sends it.
type Return struct {
	JID     string  `cbor:"j"`
	Outcome Outcome `cbor:"o"`
	Parts   int     `cbor:"p,omitempty"` // how many Parts come before Outcome.Value
}

// Posted names jobs whose returns were sent without asking for an acknowledgement. The master answers
// with those that it still waits for.
type Posted struct {
	JIDs []string `cbor:",omitempty"`
}

// Probe asks a daemon whether it is there, and how some jobs stand.
type Probe struct {
	JIDs []string `cbor:",omitempty"`
}

// Report answers a Probe.
type Report struct {
	Instance string
	States   map[string]string `cbor:",omitempty"` // the state that each running job is in
	Unknown  []string          `cbor:",omitempty"` // jobs that never reached the minion
}

// OwnJob is a job that a minion ran by itself, for the job history.
type OwnJob struct {
	Job     Job
	Outcome Outcome
}

// SendAgain is the error by which a master asks for a large return from its first part.
const SendAgain = "the earlier parts of the result are missing"
