package grouping

import (
	"math/bits"
	"sync/atomic"
)

// A placeSet is a set of indices that several workers may add to. It has a bit past the last.
type placeSet []atomic.Uint64

func (s placeSet) add(i int) { s[i>>6].Or(1 << (i & 63)) }

// has returns 1 if i is in the set, and otherwise 0.
func (s placeSet) has(i int) int { return int(s[i>>6].Load() >> (i & 63) & 1) }

// count returns how many of [lo, hi) are in the set.
func (s placeSet) count(lo, hi int) int {
	below := func(i int) int { return bits.OnesCount64(s[i>>6].Load() & (1<<(i&63) - 1)) }
	n := below(hi) - below(lo)
	for word := lo >> 6; word < hi>>6; word++ {
		n += bits.OnesCount64(s[word].Load())
	}
	return n
}
