package cuda

import (
	"math"

	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
)

var (
	sampleRanks = orderedKernel{"SampleRanks", "search.cuh"}
	pickBetween = orderedKernel{"PickBetween", "search.cuh"}
)

func (b session) SelectKeys(dst, keys backend.Array, first int, descending bool) error {
	return b.run(func(c *call) {
		if in, out := c.usePlain(keys), c.use(dst); c.err == nil && out.Len > 0 {
			sorted, _, skipped := c.candidates(in, false, first, first+out.Len, descending)
			c.sortRows(sorted, operand{}, descending)
			c.transfer(out, sorted.from(first-skipped).first(out.Len))
		}
	})
}

func (b session) SelectIndices(dst, keys backend.Array, descending bool) error {
	return b.run(func(c *call) {
		if in, out := c.usePlain(keys), c.use(dst); c.err == nil && out.Len > 0 {
			sorted, indices, _ := c.candidates(in, true, 0, out.Len, descending)
			c.withScratch(func() { c.sortRows(sorted, indices, descending) })
			c.transfer(out, c.converted(out.Elem, indices.first(out.Len)))
		}
	})
}

// From minNarrowed keys up, it pays to sort a sample first.
const (
	minNarrowed = 1 << 18
	sampleLen   = 1 << 14
)

// candidates returns a copy of some keys, and their indices if asked. They include
// those that a sort would put from place lo up to hi, and would themselves come after skipped others.
func (c *call) candidates(keys operand, withIndices bool, lo, hi int, descending bool) (some, indices operand, skipped int) {
	if keys.Len >= minNarrowed && hi-lo <= keys.Len/4 {
		c.fetch(&keys)
		kept, below := c.bracket(keys, lo, hi, descending)
		if below <= lo && hi <= below+kept.Len {
			some = c.scratchFor(keys.Elem, kept.Len)
			if c.pick(some, keys, kept, 0, 0); withIndices {
				indices = kept
			}
			return some, indices, below
		}
	}
	if withIndices {
		indices = c.scratchFor(rowElem(keys.Len), keys.Len)
		c.sequence(indices, 0, 1)
	}
	return c.clone(keys), indices, 0
}

// bracket takes two keys from a sample that places lo and hi are all but sure to lie between (Floyd and
// Rivest, 1975). It returns the indices of the keys from one to the other, and counts those that come before.
func (c *call) bracket(keys operand, lo, hi int, descending bool) (kept operand, below int) {
	const warps, strip = kernels.Threads / 32, 2048 // pickStrip in search.cuh
	by, sample := order{key: keys.Elem, descending: descending}, c.scratchFor(wordElem(8*keys.Size), sampleLen)
	c.launchOrdered(sampleRanks, by, sampleLen/kernels.Threads, sample.ptr, keys.ptr, word(keys.Len/sampleLen))
	c.sort(sample, operand{}, false)

	edge := func(place int, deviations float64) word {
		share := float64(place) / float64(keys.Len)
		return word(int64(math.Floor(sampleLen*share + deviations*(math.Sqrt(sampleLen*share*(1-share))+2))))
	}
	blocks := ceilDiv(keys.Len, warps*strip)
	picks, ends, count := c.borrow(2*keys.Len), c.newEnds(blocks*warps), c.zeros(8)
	c.launchOrdered(pickBetween, by, blocks, picks, ends.ptr, count, keys.ptr, sample.ptr, word(keys.Len), sampleLen, edge(lo, -4.5), edge(hi, 4.5))
	kept = c.scratchFor(rowElem(keys.Len), c.sumEnds(ends))
	c.launch(c.kernel("list_picks"), blocks, kept.ptr, word(kept.Size), picks, ends.ptr)
	return kept, int(c.read(count, 8))
}
