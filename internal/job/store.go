package job

import (
	"reflect"
	"sync"
)

// Store holds one value of each type, so that a package can keep state for a job or a process
// without a global. The zero Store is ready.
type Store struct {
	slots sync.Map

	mu       sync.Mutex
	cleanups []func() error
}

// Slot returns the store's T, which starts as the zero value. T does its own locking.
func Slot[T any](s *Store) *T {
	key := reflect.TypeFor[T]()
	slot, ok := s.slots.Load(key)
	if !ok {
		slot, _ = s.slots.LoadOrStore(key, new(T))
	}
	typed, _ := slot.(*T)
	return typed
}

// Defer has cleanup run when the store closes. For a job that is before it reports, and an error
// fails the job.
func (s *Store) Defer(cleanup func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

// Close runs the cleanups, last first, and returns the first error.
func (s *Store) Close() error {
	s.mu.Lock()
	cleanups := s.cleanups
	s.cleanups = nil
	s.mu.Unlock()
	var first error
	for i := len(cleanups) - 1; i >= 0; i-- {
		if err := cleanups[i](); first == nil {
			first = err
		}
	}
	return first
}
