package suffix

import (
	"math/bits"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/policy"
)

// A suffix is of type S if it is smaller than the next one, and of type L if larger. The last is of type L.
// An LMS suffix, for leftmost S, is of type S and follows one of type L. No two are neighbours.

// An lmsWord marks the LMS suffixes among 64 places.
type lmsWord struct {
	marks  uint64
	before int // the marks in earlier words
}

type lmsSet []lmsWord

// markLMS fills the set, and returns how many LMS suffixes there are.
func markLMS[S symbol](c caller, set lmsSet, text []S) (count int, err error) {
	return policy.Chain(c.Policy, c.wordJob(len(set)), 0, func(a, b int) int { return a + b }, func(t policy.Tile, link policy.Link[int]) {
		lo, hi, marked := max(64*t.Lo, 1), min(64*t.Hi, len(text)-1), 0
		isS := kernel.Bit(risesAfter(text, lo, hi))
		for w := t.Hi - 1; w >= t.Lo; w-- {
			var marks uint64
			for i := min(64*w+64, hi) - 1; i >= max(64*w, lo); i-- {
				isS = kernel.Bit(int64(text[i]) < int64(text[i+1])+int64(isS))
				marks |= uint64(isS&kernel.Bit(text[i-1] > text[i])) << (i & 63)
			}
			set[w].marks, marked = marks, marked+bits.OnesCount64(marks)
		}
		before := link.LookBack(marked)
		for w := t.Lo; w < t.Hi; w++ {
			set[w].before, before = before, before+bits.OnesCount64(set[w].marks)
		}
	})
}

// risesAfter reports whether the suffix at hi is of type S. That matters only if its run of equal
// symbols starts from lo on, and is not looked into otherwise, so that a long run is read once.
func risesAfter[S symbol](text []S, lo, hi int) bool {
	start := hi
	for start >= lo && text[start-1] == text[hi] {
		start--
	}
	if start < lo {
		return false
	}
	for _, next := range text[hi:] {
		if next != text[hi] {
			return next > text[hi]
		}
	}
	return false
}

// rank returns how many LMS suffixes start before a place.
func (s lmsSet) rank(at int) int {
	w := &s[at>>6]
	return w.before + bits.OnesCount64(w.marks&(1<<(at&63)-1))
}

// next returns the first LMS suffix after a place, or -1.
func (s lmsSet) next(at int) int {
	w := at >> 6
	marks := s[w].marks &^ (2<<(at&63) - 1)
	for ; marks == 0; marks = s[w].marks {
		if w++; w == len(s) {
			return -1
		}
	}
	return 64*w + bits.TrailingZeros64(marks)
}

// each calls f on the LMS suffixes of the words from lo up to hi, in order.
func (s lmsSet) each(lo, hi int, f func(rank, at int)) {
	for w := lo; w < hi; w++ {
		for rank, marks := s[w].before, s[w].marks; marks != 0; rank, marks = rank+1, marks&(marks-1) {
			f(rank, 64*w+bits.TrailingZeros64(marks))
		}
	}
}
