// Package plancache keeps the compiled plans that were used most recently, in bounded memory.
package plancache

import "slices"

// Largest bounds a cache: its plans together are no larger than so many of its largest.
// Large plans share their scratch memory, so each further one costs only its code and its tables.
const Largest = 64

// Most bounds the number of plans too, since even the smallest has its code and its tables.
const Most = 256

// Cache holds plans by the sizes that they were compiled for. The zero value is empty.
type Cache[K comparable, P any] struct {
	entries []entry[K, P] // the least recently used first
}

type entry[K comparable, P any] struct {
	key  K
	plan *P
	size int
}

// Get returns nil if there is no such plan. It allocates nothing.
func (c *Cache[K, P]) Get(key K) *P {
	for i, e := range slices.Backward(c.entries) {
		if e.key == key {
			c.entries = append(slices.Delete(c.entries, i, i+1), e)
			return e.plan
		}
	}
	return nil
}

// Put adds a plan whose memory grows with size, and drops old ones to make room.
func (c *Cache[K, P]) Put(key K, plan *P, size int) {
	c.entries = append(c.entries, entry[K, P]{key, plan, size})
	total, largest := 0, 0
	for _, e := range c.entries {
		total, largest = total+e.size, max(largest, e.size)
	}
	for total > Largest*largest || len(c.entries) > Most {
		total -= c.entries[0].size
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}

// Len is the number of plans.
func (c *Cache[K, P]) Len() int { return len(c.entries) }
