package radix

import (
	"math/bits"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
)

const (
	// MaxLeaf is the most elements that can be sorted in cache: their indices take 16 bits.
	MaxLeaf = 1<<16 - 1

	maxDigitBits = 11
)

type histogram [1 << maxDigitBits]uint32

// sortWords sorts words, which are in order already by their low bits wherever
// the rest are equal. It returns the result, which is in words or in spare.
//
// Two passes, least significant digit first, sort by the leading bits that
// vary. They cover a few more bits than it takes to tell len(words) apart, so
// few ties are left, and those are sorted in the same way.
func sortWords[U word](words, spare []U, low int) []U {
	n := len(words)
	if n <= NetworkMax {
		sortByNetwork(words)
		return words
	}
	least := kernel.Least(words) >> low << low
	top := bits.Len64(uint64(kernel.Greatest(words) - least))
	digit := min((bits.Len(uint(n))+6)/2, maxDigitBits)
	switch varying := top - low; {
	case varying <= 0:
		return words
	case varying <= digit:
		sortByDigit(spare, words, least, low, varying)
		return spare
	case varying <= 2*digit+2:
		digit = min((varying+1)/2, maxDigitBits)
	}
	shift := max(top-2*digit, low)
	sortByTwoDigits(words, spare, least, shift, digit)
	if shift > low {
		sortTies(words, spare, least, shift, low)
	}
	return words
}

// sortTies sorts each run of words that agree from the given bit up.
func sortTies[U word](words, spare []U, least U, shift, low int) {
	for lo := 0; ; {
		if lo += nextTie(words[lo:], least, shift); lo >= len(words) {
			return
		}
		hi := lo + tieLen(words[lo:], least, shift)
		if run := words[lo:hi]; len(run) == 2 {
			run[0], run[1] = min(run[0], run[1]), max(run[0], run[1])
		} else if sorted := sortWords(run, spare[lo:hi], low); &sorted[0] != &run[0] {
			copy(run, sorted)
		}
		lo = hi
	}
}

// nextTie returns the index of the first word that ties with the next, or len(words).
func nextTie[U word](words []U, least U, shift int) int {
	limit := U(1) << (shift & 63)
	for i := 1; i < len(words); i++ {
		if (words[i-1]-least)^(words[i]-least) < limit {
			return i - 1
		}
	}
	return len(words)
}

// tieLen returns the number of words that tie with the first.
func tieLen[U word](words []U, least U, shift int) int {
	first, limit := words[0]-least, U(1)<<(shift&63)
	for i, w := range words {
		if first^(w-least) >= limit {
			return i
		}
	}
	return len(words)
}

func sortByDigit[U word](dst, src []U, least U, shift, digit int) {
	var counts histogram
	for _, w := range src {
		counts[uint((w-least)>>(shift&63))%uint(len(counts))]++
	}
	toOffsets(counts[:1<<digit])
	distribute(dst, src, &counts, least, shift, digit)
}

func sortByTwoDigits[U word](words, spare []U, least U, shift, digit int) {
	var lower, upper histogram
	countTwoDigits(words, &lower, &upper, least, shift, digit)
	toOffsets(lower[:1<<digit])
	toOffsets(upper[:1<<digit])
	distribute(spare, words, &lower, least, shift, digit)
	distribute(words, spare, &upper, least, shift+digit, digit)
}

func countTwoDigits[U word](words []U, lower, upper *histogram, least U, shift, digit int) {
	mask := uint(1<<digit-1) % uint(len(lower))
	for _, w := range words {
		digits := uint((w - least) >> (shift & 63))
		*raw.At(lower[:], digits&mask)++
		*raw.At(upper[:], digits>>(digit&31))++
	}
}

func toOffsets(counts []uint32) {
	var sum uint32
	for i, n := range counts {
		counts[i] = sum
		sum += n
	}
}

// distribute is one stable pass of counting sort.
func distribute[U word](dst, src []U, offsets *histogram, least U, shift, digit int) {
	dst = dst[:len(src)]
	mask := uint(1<<digit-1) % uint(len(offsets))
	for _, w := range src {
		next := raw.At(offsets[:], uint((w-least)>>(shift&63))&mask)
		at := *next
		*next = at + 1
		*raw.At(dst, uint(at)) = w
	}
}
