// Package memo remembers results that are costly to work out, in bounded memory.
package memo

import "sync"

// budget bounds the total weight of one generation of a cache.
const budget = 8 << 20

// entryWeight is charged for each entry, so that small ones are bounded too.
const entryWeight = 512

// Cache is safe for concurrent use, and its zero value is ready. It keeps two generations: when the
// newer is full the older is dropped, so an entry lasts as long as it is in use.
type Cache[K comparable, V any] struct {
	mu           sync.Mutex
	newer, older map[K]V
	weight       int
}

// Get returns the value for key, from compute if it is not remembered. Weight is the size in bytes
// of what the value is made from. Errors are not remembered.
func (c *Cache[K, V]) Get(key K, weight int, compute func() (V, error)) (V, error) {
	c.mu.Lock()
	found, isNew := c.newer[key]
	old, isOld := c.older[key]
	c.mu.Unlock()
	if isNew {
		return found, nil
	}
	var err error
	if found = old; !isOld {
		found, err = compute()
	}
	if err == nil && weight < budget {
		c.put(key, found, weight+entryWeight)
	}
	return found, err
}

func (c *Cache[K, V]) put(key K, v V, weight int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.weight += weight; c.newer == nil || c.weight > budget {
		c.older, c.newer, c.weight = c.newer, map[K]V{}, weight
	}
	c.newer[key] = v
}
