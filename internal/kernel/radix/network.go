package radix

import (
	"math/bits"
	"sync"

	"github.com/godpp/godpp/internal/base/raw"
)

// NetworkMax is the length up to which a sorting network beats two radix passes.
const NetworkMax = 48

// A comparator orders two places.
type comparator struct{ low, high uint8 }

// networks holds Batcher's merge exchange for each length (Knuth, algorithm 5.2.2M).
var networks = sync.OnceValue(func() *[NetworkMax + 1][]comparator {
	all := new([NetworkMax + 1][]comparator)
	for n := 2; n <= NetworkMax; n++ {
		top := 1 << (bits.Len(uint(n-1)) - 1)
		for p := top; p > 0; p /= 2 {
			for q, r, d := top, 0, p; d > 0; q, r, d = q/2, p, q-p {
				for i := range n - d {
					if i&p == r {
						all[n] = append(all[n], comparator{uint8(i), uint8(i + d)})
					}
				}
			}
		}
	}
	return all
})

// sortByNetwork sorts without a branch on the data.
func sortByNetwork[U word](words []U) {
	for _, c := range networks()[len(words)] {
		low, high := raw.At(words, uint(c.low)), raw.At(words, uint(c.high))
		*low, *high = min(*low, *high), max(*low, *high)
	}
}
