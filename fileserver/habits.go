package fileserver

import (
	"sync"

	"natron/internal/hashcache"
)

// Habits remembers which files a minion's jobs went on to use after their first, so that the next
// such job asks for them all in one round trip. It holds no answers. The zero value is ready.
type Habits struct {
	mu      sync.Mutex
	byFirst map[fileKey]map[fileKey]hashcache.Sum
}

func (h *Habits) get(first fileKey) map[fileKey]hashcache.Sum {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.byFirst[first]
}

func (h *Habits) put(first fileKey, used map[fileKey]hashcache.Sum) {
	const maxHabits = 32
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byFirst == nil || len(h.byFirst) >= maxHabits {
		h.byFirst = map[fileKey]map[fileKey]hashcache.Sum{}
	}
	h.byFirst[first] = used
}
