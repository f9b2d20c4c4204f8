package radix

import (
	"cmp"
	"math/bits"

	"github.com/godpp/godpp/internal/kernel"
)

const maxCellBits = 12 // one cell for each exponent of a float64

// A Splitter sends ranks to buckets of about equal size, in order.
//
// It is a radix digit fitted to a sample. The sample's range is cut into equal
// cells; a full cell is divided by its next bits, and sparse neighbours share a
// bucket. Ranks below and above the range have the first and last buckets.
type Splitter struct {
	Buckets int

	least, span uint64
	cellShift   uint
	// A rank at distance d from least is in bucket cell>>16 + d>>(cell&63), modulo 2^16.
	cells [1<<maxCellBits + 1]uint32
}

// Fit sets s to divide the sample into about the given number of buckets, from
// 4 to 4096. The least and greatest of the sample never share one.
func (s *Splitter) Fit(sample []uint64, buckets int) {
	s.least = kernel.Least(sample)
	s.span = kernel.Greatest(sample) - s.least
	cellBits := min(bits.Len(uint(buckets))+5, maxCellBits)
	s.cellShift = uint(max(bits.Len64(s.span)-cellBits, 0))
	cells := s.cells[:s.span>>s.cellShift+1]
	clear(cells)
	for _, rank := range sample {
		cells[(rank-s.least)>>s.cellShift]++
	}

	share := max(len(sample)/buckets, 1)
	bucket, filled := 0, share // bucket 0 is closed
	for i, cell := range cells {
		count, extraBits := int(cell), uint(0)
		if filled+count/2 >= share {
			bucket, filled = bucket+1, 0
			extraBits = min(uint(bits.Len(uint(2*count/(3*share)))), s.cellShift)
		}
		cells[i] = uint32(bucket-i<<extraBits)<<16 | uint32(s.cellShift-extraBits)
		bucket += 1<<extraBits - 1
		filled += count
	}
	s.Buckets = bucket + 2
}

// Classify sets ids[i] to the bucket of keys[i], ranked as by Ranks. It may overwrite ranks, which is as long.
func Classify[K cmp.Ordered](s *Splitter, ids []uint16, keys []K, ranks []uint64, o Order, stem Stem) {
	done := classifyVectors(s, ids, keys, flipOf[K](o))
	ids, ranks = ids[done:len(keys)], ranks[done:len(keys)]
	Ranks(ranks, keys[done:], o, stem)
	done = classifyVectors(s, ids, ranks, 0)
	s.classify(ids[done:], ranks[done:])
}

func classifyVectors[K any](s *Splitter, ids []uint16, keys []K, flip uint64) int {
	return kernel.Classify(ids, keys, s.cells[:], flip, s.least, s.least+s.span, uint64(s.cellShift), uint64(s.Buckets-1))
}

func (s *Splitter) classify(ids []uint16, ranks []uint64) {
	ids = ids[:len(ranks)]
	least, span, shift, cells := s.least, s.span, s.cellShift&63, &s.cells
	for i, rank := range ranks {
		d := rank - least
		if d > span {
			ids[i] = uint16(kernel.Bit(rank > least) * (s.Buckets - 1))
			continue
		}
		cell := cells[d>>shift%(1<<maxCellBits)]
		ids[i] = uint16(cell>>16) + uint16(d>>(cell&63))
	}
}

// Count adds one to counts[id] for each id.
func Count(counts []int, ids []uint16) {
	for _, id := range ids {
		counts[id]++
	}
}
