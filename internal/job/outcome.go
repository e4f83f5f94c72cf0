package job

import (
	"fmt"
	"strconv"

	"natron/internal/value"
)

// Status is where a job stands on one minion. The numbers are stored: never renumber them.
type Status uint8

// The zero Status is a failure, so an outcome that nobody filled in cannot pass for a success.
const (
	Lost      Status = iota // it may have started, and nothing more is known
	Waiting                 // not yet started
	Running                 // started
	Succeeded               // ended with exit code 0
	Failed                  // ended with another exit code
	Killed                  // stopped or cancelled by an operator
	Expired                 // never started, and never will
)

func (s Status) String() string {
	names := [...]string{"lost", "waiting", "running", "succeeded", "failed", "killed", "expired"}
	if int(s) >= len(names) {
		return "status " + strconv.Itoa(int(s))
	}
	return names[s]
}

// Ended reports whether there is nothing left to wait for.
func (s Status) Ended() bool { return s != Waiting && s != Running }

// Fault says why a function gave no result. The numbers are stored: never renumber them.
type Fault uint8

// With any but NoFault, an Outcome's value is the message.
const (
	NoFault      Fault = iota
	Unavailable        // there is no such function
	BadArguments       // the arguments do not fit
	Errored            // the function failed
	NoReturn           // the minion gave no answer
)

// Outcome is how a job ended on one minion. Every command derives its exit status from these.
type Outcome struct {
	Status    Status
	Fault     Fault
	Code      int // the function's own exit code
	Value     value.Value
	Outputter string
}

// Failure returns the outcome of a job that gave no result.
func Failure(fault Fault, format string, a ...any) Outcome {
	return Outcome{Status: Failed, Fault: fault, Code: 1, Value: fmt.Sprintf(format, a...)}
}

// IsStatus reports whether name is the String of a Status.
func IsStatus(name string) bool {
	for status := Lost; status <= Expired; status++ {
		if status.String() == name {
			return true
		}
	}
	return false
}
