package jobs

import (
	"context"
	"fmt"
	"time"

	"natron/internal/job"
	"natron/transport"
)

// Arrived takes in a daemon's hello: it offers the jobs that wait for the minion, and follows again
// those that were given up as lost and still run.
func (e *Engine) Arrived(ctx context.Context, id, instance string, running []string) {
	const mostRevived = 64
	for _, jid := range running[:min(len(running), mostRevived)] {
		// A job that is not the minion's needs no answer.
		_ = e.withJob(ctx, id, jid, func(open *openJob) *commit {
			if standing := open.Minions[id]; standing.Outcome.Status != job.Lost || standing.Final {
				return nil
			}
			e.follow(open, id, &follow{instance: instance, due: true, heard: time.Now()})
			return e.change(open, Result{Minion: id, Outcome: transport.Outcome{Status: job.Running}, Instance: instance})
		})
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	for _, open := range e.byMinion[id] {
		if f := open.unfinished[id]; f.due {
			f.heard = now
			if open.Minions[id].Outcome.Status == job.Waiting {
				e.offer(open, id, now)
			}
		}
	}
}

// Undelivered takes in NATS's word that a job found no daemon listening.
func (e *Engine) Undelivered(id, jid string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	open := e.byMinion[id][jid]
	if open == nil || open.Head.Delivery.Within > 0 {
		return
	}
	// A job that was claimed has been received, and this is about a repeated offer.
	if standing := open.Minions[id]; standing.Instance == "" {
		e.giveUp(open, id, job.Expired, notConnected)
	}
}

// Reported takes in a daemon's answer to a probe.
func (e *Engine) Reported(id string, report transport.Report) {
	const longestState = 200
	e.mu.Lock()
	defer e.mu.Unlock()
	for jid, state := range report.States {
		if open := e.byMinion[id][jid]; open != nil && open.Minions[id].Outcome.Status == job.Running {
			open.unfinished[id].heard, open.unfinished[id].state = time.Now(), fmt.Sprintf("%.*s", longestState, state)
		}
	}
	for _, jid := range report.Unknown {
		open := e.byMinion[id][jid]
		if open == nil || open.Minions[id].Outcome.Status != job.Running {
			continue
		}
		if sentTo := open.unfinished[id].instance; sentTo == "" || sentTo == report.Instance {
			e.giveUp(open, id, job.Expired, "The job never reached it")
		} else {
			e.giveUp(open, id, job.Lost, "Another daemon has taken its place")
		}
	}
}

// Claim decides whether a daemon may start a job. Once one has been told so, no other ever is.
func (e *Engine) Claim(ctx context.Context, id string, claim transport.Claim) (transport.Granted, error) {
	e.mu.Lock()
	now := time.Now()
	granted := transport.Granted{Now: now.UnixNano()}
	open := e.byMinion[id][claim.JID]
	if open == nil || open.whole == nil || !open.unfinished[id].due {
		e.mu.Unlock()
		return granted, nil
	}
	f := open.unfinished[id]
	if open.Minions[id].Outcome.Status == job.Waiting && !open.expired(now) && claim.Instance == e.options.Daemons.Instance(id) {
		f.instance, f.heard, f.asked = claim.Instance, now, now
		e.change(open, Result{Minion: id, Outcome: transport.Outcome{Status: job.Running}, Instance: claim.Instance})
	}
	standing := open.Minions[id]
	repeated := standing.Instance == claim.Instance
	prompt := standing.Instance == "" && f.instance == claim.Instance && !open.expired(now)
	if standing.Outcome.Status == job.Running && (repeated || prompt) {
		granted.Job = transport.Marshal(open.whole)
	}
	stored := e.writer.barrier()
	e.mu.Unlock()
	return granted, stored.wait(ctx)
}

// Note attaches something for the operator alone to a job's result on a minion.
func (e *Engine) Note(id, jid, note string) {
	const longest = 16 << 10
	e.mu.Lock()
	defer e.mu.Unlock()
	if open := e.byMinion[id][jid]; open != nil {
		open.unfinished[id].note = fmt.Sprintf("%.*s", longest, note)
	}
}
