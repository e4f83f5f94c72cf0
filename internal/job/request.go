package job

import (
	"fmt"
	"strings"
	"time"

	"natron/internal/args"
	"natron/internal/value"
)

// Step is one function of a job, with its arguments.
type Step struct {
	Function string
	Call     args.Call
}

// Request is a job as the runner gets it.
type Request struct {
	JID        string
	Steps      []Step // one, unless the operator gave several functions with commas
	Target     string
	TargetKind string
	User       string
	Returners  []string
}

// MasterReturners lists the returners that a master has. Any other is a site's own, on the minion.
func MasterReturners() []string {
	return []string{"pgjsonb", "postgres", "postgres_local_cache", "syslog"}
}

// Masked stands for a secret in job history and events.
const Masked = "**********"

// Describe returns the job's function and arguments as Salt lists them, with secrets masked. For
// several steps, both are lists.
func (r Request) Describe() (function, arguments value.Value) {
	functions, lists := &value.List{}, &value.List{}
	for _, step := range r.Steps {
		functions.Append(step.Function)
		lists.Append(step.Masked().Call.List())
	}
	if len(r.Steps) == 1 {
		return functions.Items[0], lists.Items[0]
	}
	return functions, lists
}

// Masked returns a copy of the step without the values of its pillar and password arguments.
func (s Step) Masked() Step {
	s.Call = args.FromList(value.Clone(s.Call.List()))
	for name := range s.Call.Keywords.Named() {
		if name == "pillar" || name == "connection_pass" || name == "ppa_auth" || strings.HasSuffix(name, "password") || strings.HasSuffix(name, "passphrase") {
			s.Call.Keywords.Set(name, Masked)
		}
	}
	switch strings.TrimPrefix(s.Function, "runner.") {
	case "cp.recv": // the files that salt-cp carries
		s.Call.Keywords.Set("files", value.ListOf(s.Call.Keywords.Dict("files").Keys()...))
	case "sdb.set", "vault.write_raw", "vault.write_secret", "shadow.set_password", "shadow.gen_password":
		s.Call = args.Of(Masked)
	}
	return s
}

const jidLayout = "20060102150405.000000"

// NewJID returns Salt's job id for a moment: its UTC time in 20 digits.
func NewJID(at time.Time) string {
	text := at.UTC().Format(jidLayout)
	return text[:14] + text[15:]
}

// TimeOfJID returns the moment that a job id names, or an error for anything but a job id.
func TimeOfJID(jid string) (time.Time, error) {
	if len(jid) == len(jidLayout)-1 {
		if at, err := time.Parse(jidLayout, jid[:14]+"."+jid[14:]); err == nil && NewJID(at) == jid {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s is not a job id, which has 20 digits", value.Repr(jid))
}
