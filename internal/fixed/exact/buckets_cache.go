package exact

import (
	"math/bits"
	"unsafe"

	"mrfopt/internal/base/pages"
)

// contextCache is a hash table of subtrees' values, by node and key. It grows up to a limit. Of two entries that
// collide, it keeps the newer.
type contextCache struct {
	entries []cacheEntry
	// shift turns a hash into an index.
	shift, stores, mostEntries int
}

type cacheEntry struct {
	key uint64
	// value is the optimum if there is a solution, and otherwise a lower bound.
	value float64
	// node is one more than the node's rank, so that zero marks an empty entry.
	node, solution int32
}

func newContextCache(bytes int64) contextCache {
	const firstSize = 1 << 10
	c := contextCache{mostEntries: int(bytes) / int(unsafe.Sizeof(cacheEntry{}))}
	c.resize(firstSize)
	return c
}

func (c *contextCache) resize(size int) {
	old := c.entries
	c.entries, c.shift = pages.Make[cacheEntry](size), bits.LeadingZeros64(uint64(size))+1
	for _, e := range old {
		if e.node != 0 {
			*c.slot(int(e.node-1), e.key) = e
		}
	}
}

func (c *contextCache) slot(v int, key uint64) *cacheEntry {
	hash := (key + uint64(v)*0xd6e8feb86659fd93) * 0x9e3779b97f4a7c15
	return &c.entries[((hash^hash>>32)*0xd6e8feb86659fd93)>>c.shift]
}

func (c *contextCache) find(v int, key uint64) *cacheEntry {
	e := c.slot(v, key)
	if e.key != key || int(e.node) != v+1 {
		return nil
	}
	return e
}

func (c *contextCache) store(v int, key uint64, value float64, solution int32) {
	c.stores++
	if c.stores > len(c.entries)/2 && 4*len(c.entries) <= c.mostEntries {
		c.resize(4 * len(c.entries))
	}
	*c.slot(v, key) = cacheEntry{key, value, int32(v + 1), solution}
}
