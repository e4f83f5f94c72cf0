// Package fleet knows which daemon speaks for each minion, and the data that minions are targeted by.
package fleet

import (
	"context"
	"slices"
	"sync"
	"time"

	"natron/internal/value"
	"natron/transport"
)

// Fleet is the minions as the master in charge knows them.
type Fleet struct {
	*transport.Service
	grains *grainStore
	packer packer

	mu      sync.RWMutex
	members map[string]*member
	cloned  map[string]time.Time // when a second daemon last tried to take a minion's place
}

type member struct {
	instance string // of the daemon that takes the jobs, or ""
	grains   []byte // packed
	pillar   value.Encoded
	pingers  []chan<- answer
	turn     sync.Mutex
}

type answer struct {
	id string
	up bool
}

// New loads the stored grains. Run must be called to store new ones.
func New(ctx context.Context, store *transport.Store, service *transport.Service) (*Fleet, error) {
	f := &Fleet{Service: service, members: map[string]*member{}, cloned: map[string]time.Time{}}
	var err error
	f.grains, err = openGrainStore(ctx, store, func(id string, grains value.Encoded) { f.member(id).grains = f.packer.pack(grains) })
	return f, err
}

// member needs f.mu for writing.
func (f *Fleet) member(id string) *member {
	if f.members[id] == nil {
		f.members[id] = &member{}
	}
	return f.members[id]
}

// Instance returns the name of the daemon that takes a minion's jobs, or "" if none is known.
func (f *Fleet) Instance(id string) string {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if m := f.members[id]; m != nil {
		return m.instance
	}
	return ""
}

// Known returns how many minions have said hello and have not been found gone.
func (f *Fleet) Known() (count int) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for _, m := range f.members {
		if m.instance != "" {
			count++
		}
	}
	return count
}

// cloneCheck is how long the daemon that has the place gets to prove that it is alive.
const cloneCheck = 3 * time.Second

// Join gives a daemon the minion's place, unless another with the same key still answers.
func (f *Fleet) Join(ctx context.Context, id, instance string) bool {
	defer f.Turn(id)()
	if holder := f.Instance(id); holder != "" && holder != instance && len(f.Ping(ctx, []string{id}, cloneCheck)) > 0 {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.cloned[id] = time.Now()
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.member(id).instance = instance
	return true
}

// Turn waits until no other costly work for the minion is under way, and returns the end of the turn.
func (f *Fleet) Turn(id string) (end func()) {
	f.mu.Lock()
	turn := &f.member(id).turn
	f.mu.Unlock()
	turn.Lock()
	return turn.Unlock
}

// IsCloned reports whether a second daemon has lately tried to take the minion's place.
func (f *Fleet) IsCloned(id string) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	at, seen := f.cloned[id]
	return seen && time.Since(at) < time.Minute
}

// Leave notes that a daemon no longer listens.
func (f *Fleet) Leave(id, instance string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.members[id]; m != nil && m.instance == instance {
		m.instance = ""
		m.answer(answer{id: id})
	}
}

// Heard notes that a daemon answered a probe, and reports whether it is the one that takes the jobs.
func (f *Fleet) Heard(id, instance string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.members[id]
	if m == nil || m.instance != instance {
		return false
	}
	m.answer(answer{id: id, up: true})
	return true
}

func (m *member) answer(a answer) {
	for _, pinger := range m.pingers {
		pinger <- a
	}
	m.pingers = nil
}

// Forget drops all that is known of a minion whose key is no longer accepted.
func (f *Fleet) Forget(id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.members[id]; m != nil {
		m.answer(answer{id: id})
		delete(f.members, id)
	}
	delete(f.cloned, id)
	f.grains.save(id, nil)
}

// Ping returns, sorted, those of the minions whose daemons answer. It waits only for those that are
// connected and silent.
func (f *Fleet) Ping(ctx context.Context, ids []string, patience time.Duration) []string {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answers := make(chan answer, len(ids))
	asked := f.ask(ids, answers)
	for id, instance := range asked {
		f.SendProbe(id, instance, transport.Probe{})
	}
	var up []string
	for len(asked) > 0 && ctx.Err() == nil {
		select {
		case a := <-answers:
			delete(asked, a.id)
			if a.up {
				up = append(up, a.id)
			}
		case <-ctx.Done():
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for id := range asked {
		if m := f.members[id]; m != nil {
			m.pingers = slices.DeleteFunc(m.pingers, func(pinger chan<- answer) bool { return pinger == answers })
		}
	}
	slices.Sort(up)
	return up
}

func (f *Fleet) ask(ids []string, answers chan<- answer) map[string]string {
	f.mu.Lock()
	defer f.mu.Unlock()
	asked := map[string]string{}
	for _, id := range ids {
		if m := f.members[id]; m != nil && m.instance != "" && asked[id] == "" {
			m.pingers = append(m.pingers, answers)
			asked[id] = m.instance
		}
	}
	return asked
}
