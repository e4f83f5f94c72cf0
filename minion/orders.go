package minion

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"natron/internal/job"
	"natron/transport"
)

// orders is the daemon as its client sees it.
type orders struct{ *Daemon }

func (o orders) RollCall() {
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
	for _, jid := range probe.JIDs {
		if o.known[jid] {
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
	if d.known[jid] || d.stopping.Load() {
		return
	}
	d.known[jid] = true
	d.work.Go(func() {
		work()
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.known, jid)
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

// masterClock tells the master's time without trusting this machine's calendar, which may be wrong
// or be set by a job.
type masterClock struct {
	mu     sync.Mutex
	known  bool
	offset int64
}

// uptime also counts the time that the machine was suspended.
func uptime() int64 {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &now); err != nil {
		panic(fmt.Errorf("reading the clock: %w", err))
	}
	return now.Nano()
}

func (c *masterClock) set(now int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known, c.offset = true, now-uptime()
}

// raise takes in a time that has certainly passed on the master.
func (c *masterClock) raise(past int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offset = max(c.offset, past-uptime())
}

func (c *masterClock) isBefore(deadline int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known && uptime()+c.offset < deadline
}
