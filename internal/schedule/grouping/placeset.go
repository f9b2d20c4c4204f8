package grouping

import (
	"math/bits"
	"sync/atomic"

	"github.com/godpp/godpp/internal/kernel"
)

// A placeSet is a set of indices that several workers may add to. It has a bit past the last.
type placeSet []atomic.Uint64

func (s placeSet) add(i int) { s[i>>6].Or(1 << (i & 63)) }

// addRising adds indices that are in order, with one atomic write for each word.
func (s placeSet) addRising(indices []int) {
	var ones uint64
	for k, i := range indices {
		if ones |= 1 << (i & 63); k+1 == len(indices) || indices[k+1]>>6 != i>>6 {
			s[i>>6].Or(ones)
			ones = 0
		}
	}
}

// next returns the first index from i on that is in the set. There is one.
func (s placeSet) next(i int) int {
	for s[i>>6].Load()>>(i&63) == 0 {
		i = i&^63 + 64
	}
	return i + bits.TrailingZeros64(s[i>>6].Load()>>(i&63))
}

// list appends those of [lo, hi) that are in the set.
func (s placeSet) list(dst []int, lo, hi int) []int {
	for ; lo < hi; lo = lo&^63 + 64 {
		for ones := s[lo>>6].Load() >> (lo & 63); ones != 0 && lo+bits.TrailingZeros64(ones) < hi; ones &= ones - 1 {
			dst = append(dst, lo+bits.TrailingZeros64(ones))
		}
	}
	return dst
}

// filter keeps the places that are in the set, and returns their number. The places are those
// of the rows from first on, and it lists the rows of the kept ones too.
//
//go:noinline
func (s placeSet) filter(places, rows []int, first int) (n int) {
	for i, place := range places {
		rows[n] = i
		n += kernel.Bit(s[place>>6].Load()&(1<<(place&63)) != 0)
	}
	for k, i := range rows[:n] {
		places[k], rows[k] = places[i], first+i
	}
	return n
}

// count returns how many of [lo, hi) are in the set.
func (s placeSet) count(lo, hi int) int {
	below := func(i int) int { return bits.OnesCount64(s[i>>6].Load() & (1<<(i&63) - 1)) }
	n := below(hi) - below(lo)
	for word := lo >> 6; word < hi>>6; word++ {
		n += bits.OnesCount64(s[word].Load())
	}
	return n
}
