package layout

import (
	"math/bits"
	"math/rand/v2"
	"sync/atomic"
)

const (
	cacheSetBits = 7
	cacheWays    = 4
)

// A cache is a set-associative cache of immutable values. It is lock-free, and the zero value is
// ready to use. No result may depend on a hit, since any entry can be evicted.
type cache[V any] [1 << cacheSetBits][cacheWays]atomic.Pointer[cacheEntry[V]]

type cacheEntry[V any] struct {
	hash  uint64
	value V
}

// findValue returns the value that has the given hash and matches, or nil.
func (c *cache[V]) findValue(hash uint64, matches func(*V) bool) *V {
	set := &c[hash>>(64-cacheSetBits)]
	for way := range set {
		if entry := set[way].Load(); entry != nil && entry.hash == hash && matches(&entry.value) {
			return &entry.value
		}
	}
	return nil
}

// insertValue stores value in a free way of its set, or else replaces a random one.
func (c *cache[V]) insertValue(hash uint64, value V) *V {
	set, entry := &c[hash>>(64-cacheSetBits)], &cacheEntry[V]{hash, value}
	for way := range set {
		if set[way].Load() == nil && set[way].CompareAndSwap(nil, entry) {
			return &entry.value
		}
	}
	set[rand.N(cacheWays)].Store(entry)
	return &entry.value
}

// hashPair adds two values to a hash. The high bits of the result are well distributed.
func hashPair(hash uint64, a, b int) uint64 {
	const goldenRatio = 0x9e3779b97f4a7c15
	return (bits.RotateLeft64(hash, 23) ^ uint64(a) ^ bits.RotateLeft64(uint64(b), 32)) * goldenRatio
}

func hashModes(hash uint64, modes []Mode) uint64 {
	for _, mode := range modes {
		hash = hashPair(hash, mode.Size, mode.Stride)
	}
	return hash
}
