package radix

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"strings"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
)

// A Stem says what one pass ranks strings by. It is empty for numbers.
type Stem struct {
	// Prefix is what the strings are expected to have at the Order's Depth. They are
	// ranked by what follows it, and one that lacks it ranks first or last.
	Prefix string
	// pivot, if not empty, is what follows Prefix in one of the strings. They are then
	// ranked by where they branch off from it, which separates in one pass
	// strings that are prefixes of each other, or that differ only far apart.
	pivot string
}

// StemOf returns the stem for keys, or for the keys of which they are a sample.
//
// It has a pivot once ranking by the next few bytes has stalled. That is the
// longest of a few random keys, so the expected number of passes is O(log n) on any
// input, as in quicksort. The sorted result does not depend on it.
func StemOf[K cmp.Ordered](keys []K, o Order) (stem Stem) {
	const candidates = 8
	if !isString[K]() {
		return stem
	}
	all := raw.Slice[string](keys)
	stem.Prefix = commonPrefix(all, o.Depth)
	for i := 0; i < candidates && o.stalled; i++ {
		if rest := all[rand.IntN(len(all))][o.Depth+len(stem.Prefix):]; len(rest) > len(stem.pivot) {
			stem.pivot = rest[:min(len(rest), maxPivot)]
		}
	}
	return stem
}

// A string's rank is its next stringStep bytes, then a byte that tells how many
// it really has: 1 for none, up to continues for more than stringStep. With a
// pivot, branchBits for the place where it branches off come first, and the rest is cut short.
const (
	stringStep = 7
	continues  = stringStep + 2

	branchBits = 24
	maxPivot   = 1<<(branchBits-1) - 1
)

func rankStrings(ranks []uint64, keys []string, depth int, stem Stem, flip uint64) {
	prefix, pivot := stem.Prefix, stem.pivot
	for i, key := range keys {
		warmAhead(keys, i, 0)
		s, found := key[depth:], true
		if prefix != "" {
			s, found = strings.CutPrefix(s, prefix)
		}
		var rank uint64
		switch n := len(s); {
		case !found:
			rank = allOnesIf[uint64](s > prefix)
		case pivot != "":
			rank = rankByPivot(s, pivot)
		case n > stringStep:
			rank = (bigEndian32(s)<<32|bigEndian32(s[4:]))&^0xFF | continues
		case n >= 4: // two loads that overlap
			rank = bigEndian32(s)<<32 | bigEndian32(s[n-4:])<<(8*(8-n)&63) | uint64(n+1)
		case n > 0:
			rank = uint64(s[0])<<56 | uint64(s[n/2])<<(8*(7-n/2)&63) | uint64(s[n-1])<<(8*(8-n)&63) | uint64(n+1)
		default:
			rank = 1
		}
		ranks[i] = rank ^ flip
	}
}

// rankByPivot ranks s by the place where it branches off from pivot, and then by its
// next four bytes. Below the pivot a later branch is greater, and above it a later branch is less.
func rankByPivot(s, pivot string) uint64 {
	shared := commonLen(s, pivot)
	place, rest := shared, s[shared:min(shared+4, len(s))]
	if shared < len(pivot) && rest != "" && rest[0] > pivot[shared] {
		place = 2*len(pivot) - shared
	}
	rank := uint64(place)<<(64-branchBits) | uint64(len(rest)+1)
	for i := range len(rest) {
		rank |= uint64(rest[i]) << (32 - 8*i)
	}
	return rank
}

// commonLen returns the number of leading bytes in which a and b agree.
func commonLen(a, b string) (n int) {
	end := min(len(a), len(b))
	if a[:end] == b[:end] {
		return end
	}
	for block := 1024; block > 1; block /= 8 {
		for n+block <= end && a[n:n+block] == b[n:n+block] {
			n += block
		}
	}
	for a[n] == b[n] {
		n++
	}
	return n
}

// commonPrefix returns the bytes after depth that all of keys share.
func commonPrefix(keys []string, depth int) string {
	prefix := keys[0][depth:]
	for i := 1; i < len(keys) && prefix != ""; i++ {
		warmAhead(keys, i, earlyExit)
		if key := keys[i][depth:]; !strings.HasPrefix(key, prefix) {
			prefix = prefix[:commonLen(key, prefix)]
		}
	}
	return prefix
}

// earlyExit is the number of keys within which a search usually ends, if it is going to.
const earlyExit = 4

// warmAhead serves a loop over keys that is at index i. It starts at index first.
func warmAhead[K any](keys []K, i, first int) {
	if i&(kernel.WarmLen-1) == first {
		kernel.Warm(keys[i:min(i+kernel.WarmLen, len(keys))])
	}
}

func bigEndian32(s string) uint64 {
	_ = s[3]
	return uint64(bits.ReverseBytes32(uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24))
}
