package reduce

import (
	"math/bits"
	"sync/atomic"
)

// A bitmap is a set of indices that several workers may add to. It has a bit past the last.
type bitmap []atomic.Uint64

func (b bitmap) set(i int) { b[i>>6].Or(1 << (i & 63)) }

// count returns how many of [lo, hi) are set.
func (b bitmap) count(lo, hi int) int {
	below := func(i int) int { return bits.OnesCount64(b[i>>6].Load() & (1<<(i&63) - 1)) }
	n := below(hi) - below(lo)
	for word := lo >> 6; word < hi>>6; word++ {
		n += bits.OnesCount64(b[word].Load())
	}
	return n
}

// filter keeps the indices that are set, in place.
func (b bitmap) filter(indices []int) []int {
	n := 0
	for _, i := range indices {
		indices[n] = i
		n += int(b[i>>6].Load() >> (i & 63) & 1)
	}
	return indices[:n]
}
