package jobs

import (
	"slices"
	"time"

	"natron/internal/job"
	"natron/transport"
)

const (
	round = 250 * time.Millisecond
	// probesPerSecond bounds what watching over long jobs costs a large fleet's master.
	probesPerSecond = 2000
	notConnected    = "Not connected"
)

// makeRound asks after the jobs that have been quiet, and gives up on those quiet for too long.
func (e *Engine) makeRound(now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pruneRecalled(now)
	followed := 0
	for _, open := range e.open {
		followed += len(open.unfinished)
	}
	interval := max(2*round, time.Duration(followed)*time.Second/probesPerSecond)
	probes := map[string][]string{}
	for jid, open := range e.open {
		if !open.announced || open.Head.OnMaster {
			continue
		}
		for id, f := range open.unfinished {
			switch {
			case f.standing.Outcome.Status == job.Waiting:
				e.checkWaiting(open, id, now, interval)
			case now.Sub(f.heard) < interval && now.Sub(f.asked) < interval: // nothing can be due yet
			case e.checkRunning(open, id, now, interval) && now.Sub(f.asked) >= interval:
				f.asked = now
				probes[id] = append(probes[id], jid)
			}
		}
		e.fillBatch(open, now)
		e.tidy(open)
	}
	for id, jids := range probes {
		for some := range slices.Chunk(jids, transport.MaxBatch) {
			e.options.Daemons.SendProbe(id, e.options.Daemons.Instance(id), transport.Probe{JIDs: some})
		}
	}
}

// checkRunning reports whether the minion can be asked about the job.
func (e *Engine) checkRunning(open *openJob, id string, now time.Time, interval time.Duration) bool {
	connected := e.options.Daemons.Instance(id) != ""
	overdue := now.Sub(open.unfinished[id].heard) - interval - open.Head.Delivery.Timeout
	switch {
	case !connected && overdue > 0 && !e.options.Expected(id):
		e.giveUp(open, id, job.Lost, "Disconnected during the job")
	case connected && overdue > e.options.Gather:
		e.giveUp(open, id, job.Lost, "No response")
	default:
		return connected
	}
	return false
}

func (e *Engine) checkWaiting(open *openJob, id string, now time.Time, interval time.Duration) {
	f, delivery := open.unfinished[id], open.Head.Delivery
	connected := e.options.Daemons.Instance(id) != ""
	waited := now.Sub(f.heard)
	switch {
	case delivery.Within > 0 && open.expired(now):
		e.giveUp(open, id, job.Expired, "Not reached within "+delivery.Within.String())
	case !f.due:
	case open.whole == nil:
		e.giveUp(open, id, job.Expired, "The job's arguments are no longer stored")
	case delivery.Within > 0 && delivery.BatchSize > 0 && (!connected || waited > delivery.Timeout+e.options.Gather):
		f.due = false // it must not hold a place in the batch while it is away
		open.queue = append(open.queue, id)
	case delivery.Within == 0 && !connected && (!e.options.Expected(id) || waited > delivery.Timeout):
		e.giveUp(open, id, job.Expired, notConnected)
	case delivery.Within == 0 && (waited > delivery.Timeout+e.options.Gather+interval || open.expired(now)):
		e.giveUp(open, id, job.Expired, "No response")
	case now.Sub(f.asked) > 4*interval:
		e.offer(open, id, now)
	}
}

// expired reports whether it is too late to start the job. A batch has no such time of its own.
func (o *openJob) expired(now time.Time) bool {
	age, delivery := now.Sub(time.Unix(0, o.Head.Job.SentAt)), o.Head.Delivery
	if delivery.Within > 0 {
		return age > delivery.Within
	}
	const transfer = 10 * time.Second // for arguments that are too large to be sent at once
	return delivery.BatchSize == 0 && age > delivery.Timeout+transfer
}

// offer tells a minion that there is a job for it to claim.
func (e *Engine) offer(open *openJob, id string, now time.Time) {
	if instance := e.options.Daemons.Instance(id); instance != "" && open.announced {
		open.unfinished[id].asked = now
		e.options.Daemons.SendJob(id, instance, open.Head.Job.JID, transport.Marshal(transport.Job{JID: open.Head.Job.JID}))
	}
}

// fillBatch gives the empty places of a batch to the next minions.
func (e *Engine) fillBatch(open *openJob, now time.Time) {
	if len(open.queue) == 0 || !open.announced {
		return
	}
	open.resting = slices.DeleteFunc(open.resting, now.After)
	open.admitted = slices.DeleteFunc(open.admitted, func(id string) bool { return open.unfinished[id] == nil || !open.unfinished[id].due })
	places := open.Head.Delivery.BatchSize - len(open.resting) - len(open.admitted)
	var away []string
	for ; places > 0 && len(open.queue) > 0; open.queue = open.queue[1:] {
		id := open.queue[0]
		switch f := open.unfinished[id]; {
		case f == nil:
		case open.Head.Delivery.Within > 0 && e.options.Daemons.Instance(id) == "":
			away = append(away, id)
		default:
			f.due, f.heard = true, now
			open.admitted = append(open.admitted, id)
			places--
			e.offer(open, id, now)
		}
	}
	open.queue = append(open.queue, away...)
}

func (e *Engine) batchPlaceFreed(open *openJob, status job.Status) {
	now, delivery := time.Now(), open.Head.Delivery
	if delivery.Failhard && (status == job.Failed || status == job.Lost) {
		e.cancelWaiting(open, "Not started, as the job failed on another minion")
		return
	}
	if delivery.BatchWait > 0 && status != job.Expired {
		open.resting = append(open.resting, now.Add(delivery.BatchWait))
	}
	e.fillBatch(open, now)
}
