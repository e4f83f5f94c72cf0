package minion

import (
	"errors"
	"sync"

	"natron/internal/job"
	"natron/transport"
)

// orders is the daemon as its client sees it.
type orders struct{ *Daemon }

func (o orders) RollCall() {
	o.mu.Lock()
	o.redeliverAll()
	o.mu.Unlock()
	select {
	case o.called <- struct{}{}:
	default:
	}
}

func (o orders) Job(data []byte) {
	order, err := transport.ParseJob(data)
	if _, malformed := job.TimeOfJID(order.JID); malformed != nil {
		o.options.Log.Warn("a malformed job was dropped", "error", errors.Join(err, malformed))
		return
	}
	o.clock.raise(order.SentAt)
	o.take(order.JID, func() { o.serve(order, err) })
}

func (o orders) Probe(probe transport.Probe) {
	report := transport.Report{Instance: o.client.Instance(), States: map[string]string{}}
	states := o.States()
	o.mu.Lock()
	o.redeliver(probe.JIDs)
	for _, jid := range probe.JIDs {
		if o.known[jid] > 0 {
			report.States[jid] = states[jid]
		} else {
			report.Unknown = append(report.Unknown, jid)
		}
	}
	o.mu.Unlock()
	o.client.Tell(transport.OpReport, report)
}

// take starts work on a job, unless it is under way. A daemon that is stopping lets a job pass, and
// the master learns so from its next probe.
func (d *Daemon) take(jid string, work func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, posted := d.posted[jid]; !posted && d.known[jid] == 0 && !d.stopping.Load() {
		d.follow(jid, work)
	}
}

// follow does work for a job, which is known for as long as that lasts. It needs d.mu.
func (d *Daemon) follow(jid string, work func()) {
	d.known[jid]++
	d.work.Go(func() {
		work()
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.known[jid]--; d.known[jid] == 0 {
			delete(d.known, jid)
		}
	})
}

// serve runs a job if it may still start, and delivers its outcome.
func (d *Daemon) serve(order transport.Job, unreadable error) {
	jid := order.JID
	if unreadable == nil && !d.clock.isBefore(order.StartBy) {
		var granted transport.Granted
		err := d.client.Call(d.life, transport.OpClaim, transport.Claim{JID: jid, Instance: d.client.Instance()}, &granted)
		if err != nil || granted.Job == nil {
			return
		}
		d.clock.set(granted.Now)
		order, unreadable = transport.ParseJob(granted.Job)
	}
	request, err := order.Request()
	if err = errors.Join(unreadable, err); err != nil || len(request.Steps) == 0 {
		d.deliver(jid, refusal("this minion does not understand it, and may need an upgrade: %v", err), false)
		return
	}
	// Nothing is lost if a job that only reads leaves no trace, and it is spared two syncs.
	durable := !d.changesNothing(d.life, request)
	if durable {
		if err := d.journal.begin(jid); err != nil {
			d.deliver(jid, refusal("it cannot be recorded: %v", err), false)
			return
		}
	}
	d.options.Log.Info("job started", "jid", jid, "function", request.Steps[0].Function, "user", request.User)
	outcome := transport.OutcomeOf(d.Run(d.life, request))
	if !durable && d.post(jid, outcome) {
		return
	}
	var stored sync.WaitGroup
	if durable {
		stored.Go(func() { d.keep(jid, outcome) })
	}
	delivered := d.send(jid, outcome)
	stored.Wait()
	if !delivered {
		d.deliver(jid, outcome, durable)
	} else if durable {
		d.journal.forget(jid)
	}
}

func refusal(format string, a ...any) transport.Outcome {
	return transport.OutcomeOf(job.Failure(job.Errored, "ERROR: the job was not run, as "+format, a...))
}
