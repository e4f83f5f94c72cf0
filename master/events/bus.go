// Package events is the master's event bus.
package events

import (
	"slices"
	"sync"
	"time"

	"natron/internal/value"
)

// Event is something that happened.
type Event struct {
	Tag string
	// Data builds a new copy of the event's data. It costs nothing until a listener wants it.
	Data func() *value.Dict
	// Returners, for a job or a return, are those that the job asked for.
	Returners []string
}

// Bus hands each event to every listener. The zero Bus is ready.
type Bus struct {
	mu        sync.RWMutex
	listeners []*func(Event)
}

// Listen calls listener, which must not block, with each event until stop is called.
func (b *Bus) Listen(listener func(Event)) (stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners = append(slices.Clip(b.listeners), &listener)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.listeners = slices.DeleteFunc(slices.Clone(b.listeners), func(other *func(Event)) bool { return other == &listener })
	}
}

// Fire sends an event. Data must return a new dict on each call.
func (b *Bus) Fire(tag string, data func() *value.Dict, returners ...string) {
	b.mu.RLock()
	listeners := b.listeners
	b.mu.RUnlock()
	if len(listeners) == 0 {
		return
	}
	now := time.Now()
	event := Event{Tag: tag, Returners: returners, Data: func() *value.Dict {
		stamped := data()
		stamped.Set("_stamp", now.UTC().Format("2006-01-02T15:04:05.000000"))
		return stamped
	}}
	for _, listener := range listeners {
		(*listener)(event)
	}
}
