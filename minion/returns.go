package minion

import (
	"errors"
	"strings"
	"time"

	"natron/internal/job"
	"natron/transport"
)

func (d *Daemon) keep(jid string, outcome transport.Outcome) {
	if err := d.journal.end(jid, outcome); err != nil {
		d.options.Log.Warn("a job's result is in memory only until the master has it", "jid", jid, "error", err)
	}
}

// deliver sends an outcome until the master has it or the daemon ends.
func (d *Daemon) deliver(jid string, outcome transport.Outcome, onDisk bool) {
	for !d.send(jid, outcome) {
		if !onDisk {
			d.keep(jid, outcome)
			onDisk = true
		}
		if transport.Sleep(d.life, time.Second) != nil {
			return
		}
	}
	if onDisk {
		d.journal.forget(jid)
	}
}

// send reports whether the master has had its say on the outcome.
func (d *Daemon) send(jid string, outcome transport.Outcome) bool {
	returned := transport.Return{JID: jid, Outcome: outcome}
	var err error
	for ; len(returned.Outcome.Value) > transport.PartSize && err == nil; returned.Parts++ {
		err = d.client.Call(d.life, transport.OpPart, transport.Part{JID: jid, Index: returned.Parts, Data: returned.Outcome.Value[:transport.PartSize]}, nil)
		returned.Outcome.Value = returned.Outcome.Value[transport.PartSize:]
	}
	refused, final := errors.AsType[*transport.RemoteError](err)
	if final && !strings.Contains(refused.Message, transport.SendAgain) {
		returned = transport.Return{JID: jid, Outcome: transport.OutcomeOf(job.Failure(job.Errored,
			"ERROR: the job ran and %s, but %v", outcome.Status, err))}
	} else if err != nil {
		return false
	}
	err = d.client.Call(d.life, transport.OpReturn, returned, nil)
	if refused, final = errors.AsType[*transport.RemoteError](err); final && !strings.Contains(refused.Message, transport.SendAgain) {
		d.options.Log.Warn("the master does not want a job's result", "jid", jid, "error", err)
		return true
	}
	return err == nil
}
