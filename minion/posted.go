package minion

import (
	"maps"
	"slices"
	"time"

	"natron/transport"
)

// The small return of a job that only read is posted: sent without asking for an acknowledgement,
// which would be a third of what a ping costs the master. The daemon keeps it, and delivers it in the
// usual way at any sign that the master lacks it: a probe for the job, a new connection or a new master.
const (
	largestPosted = 4 << 10
	// mostPosted bounds what a whole fleet sends again to a new master.
	mostPosted = 32
	// postedFor is longer than it takes to notice a dead connection, or for a master to probe.
	postedFor = 2 * time.Minute
)

// post reports whether it has taken charge of the outcome.
func (d *Daemon) post(jid string, outcome transport.Outcome) bool {
	if len(outcome.Value) > largestPosted || !d.keepPosted(jid, outcome) {
		return false
	}
	if !d.client.Tell(transport.OpReturn, transport.Return{JID: jid, Outcome: outcome}) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.redeliver([]string{jid})
	}
	return true
}

// keepPosted comes before the sending, so that no sign of a loss can be missed in between.
func (d *Daemon) keepPosted(jid string, outcome transport.Outcome) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.posted) >= mostPosted || d.stopping.Load() {
		return false
	}
	if d.posted[jid] = outcome; len(d.posted) == mostPosted*3/4 {
		go d.settle(slices.DeleteFunc(slices.Collect(maps.Keys(d.posted)), func(other string) bool { return other == jid }))
	}
	time.AfterFunc(postedFor, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.client.IsConnected() {
			delete(d.posted, jid)
		}
	})
	return true
}

// settle makes room by asking once about many posted returns. If the master cannot say, they stay.
func (d *Daemon) settle(jids []string) {
	var awaited transport.Posted
	if d.client.Call(d.life, transport.OpSettle, transport.Posted{JIDs: jids}, &awaited) != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.redeliver(awaited.JIDs)
	for _, jid := range jids {
		delete(d.posted, jid)
	}
}

// redeliver sends the posted returns of some jobs again, one at a time. It needs d.mu.
func (d *Daemon) redeliver(jids []string) {
	for _, jid := range jids {
		if outcome, posted := d.posted[jid]; posted {
			delete(d.posted, jid)
			d.follow(jid, func() {
				d.redelivering.Lock()
				defer d.redelivering.Unlock()
				d.deliver(jid, outcome, false)
			})
		}
	}
}

// redeliverAll needs d.mu.
func (d *Daemon) redeliverAll() { d.redeliver(slices.Sorted(maps.Keys(d.posted))) }
