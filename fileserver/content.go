package fileserver

import (
	"io/fs"
	"os"
	"sync"
	"time"

	"natron/internal/hashcache"
)

const (
	// smallFile is the size up to which a file is kept in memory, and travels with its description.
	smallFile = 256 << 10
	// memoryBudget bounds each cache of small files.
	memoryBudget = 32 << 20
)

// memory holds small files, and starts afresh when it is full.
type memory[K comparable] struct {
	mu    sync.RWMutex
	files map[K][]byte
	size  int
}

func (m *memory[K]) get(key K) ([]byte, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	data, ok := m.files[key]
	return data, ok
}

func (m *memory[K]) put(key K, data []byte) {
	const overhead = 128
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.size += len(data) + overhead; m.files == nil || m.size > memoryBudget {
		m.files, m.size = map[K][]byte{}, len(data)
	}
	m.files[key] = data
}

// contentCache spares reading a template again for each state and each minion that uses it.
type contentCache struct{ memory[hashcache.Stamp] }

func (c *contentCache) read(path string, info fs.FileInfo) ([]byte, error) {
	stamp := hashcache.StampOf(info)
	if data, ok := c.get(stamp); ok {
		return data, nil
	}
	settled := stamp.Settled(time.Now())
	data, err := os.ReadFile(path)
	if err != nil || !settled || len(data) > smallFile {
		return data, err
	}
	if after, err := os.Stat(path); err == nil && hashcache.StampOf(after) == stamp {
		c.put(stamp, data)
	}
	return data, nil
}
