package cuda

import (
	"fmt"
	"math"

	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/registry"
)

func (b session) SelectKeys(dst, keys backend.Array, first int, descending bool) error {
	return b.run(func(c *call) {
		if in, out := c.usePlain(keys), c.use(dst); c.err == nil && out.Len > 0 {
			sorted, _, skipped := c.candidates(in, backend.Elem{}, first, first+out.Len, descending)
			c.sortRows(sorted, operand{}, descending)
			c.transfer(out, sorted.from(first-skipped).first(out.Len))
		}
	})
}

func (b session) SelectIndices(dst, keys backend.Array, descending bool) error {
	return b.run(func(c *call) {
		if in, out := c.usePlain(keys), c.use(dst); c.err == nil && out.Len > 0 {
			sorted, indices, _ := c.candidates(in, rowElem(in.Len), 0, out.Len, descending)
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

// candidates returns a copy of some keys, and their indices if that type has a size. They include
// those that a sort would put from place lo up to hi, and would themselves come after skipped others.
func (c *call) candidates(keys operand, index backend.Elem, lo, hi int, descending bool) (some, indices operand, skipped int) {
	if keys.Len >= minNarrowed && hi-lo <= keys.Len/4 {
		c.fetch(&keys)
		kept, n, below := c.bracket(keys, lo, hi, descending)
		if below <= lo && hi <= below+n {
			some, k := c.scratchFor(keys.Elem, n), c.newSortKernel()
			copies := fmt.Sprintf("%s[place] = %s[index];", k.unsigned(some), k.unsigned(keys))
			if index.Size > 0 {
				indices = c.scratchFor(index, n)
				copies += k.unsigned(indices) + "[place] = index;"
			}
			k.eachPicked(kept, n, copies)
			return some, indices, below
		}
	}
	if index.Size > 0 {
		indices = c.scratchFor(index, keys.Len)
		c.sequence(indices, 0, 1)
	}
	return c.clone(keys), indices, 0
}

// picks is the memory of a Picks in rows.cuh.
type picks struct {
	indices, ends operand
	items, blocks int
}

// newPicks is for a selection from n elements, of which a thread looks at so many items.
func (c *call) newPicks(n, items int) picks {
	blocks := ceilDiv(n, items*kernels.Threads)
	return picks{c.scratchFor(rowElem(n), n), c.newEnds(blocks * kernels.Threads / 32), items, blocks}
}

func (k *sortKernel) picks(p picks) string {
	return fmt.Sprintf("sorting::Picks<%s, %d>{%s, %s}", p.indices.wordType(), p.items, k.unsigned(p.indices), k.unsigned(p.ends))
}

// eachPicked runs a statement on the place and the index of each of the first n picks.
func (k *sortKernel) eachPicked(p picks, n int, statement string) {
	k.build("%s.each(hi, [&](i64 place, i64 index) { %s });", k.picks(p), statement).launch(p.blocks, 0, n)
}

// bracket takes two keys from a sample that places lo and hi are all but sure to lie between (Floyd
// and Rivest, 1975). It lists the n keys from one to the other, and counts those that come before.
func (c *call) bracket(keys operand, lo, hi int, descending bool) (kept picks, n, below int) {
	const items = 64
	by := fieldRank(keys, registry.Key{Descending: descending})
	sample, k := c.scratchFor(wordElem(by.bits), sampleLen), c.newSortKernel()
	k.each("const i64 row = sorting::sampleAt(i, %s); %s[i] = %s;", k.number(keys.Len/sampleLen), k.unsigned(sample), by.of(k)).over(sampleLen)
	c.sort(sample, operand{}, false)

	edge := func(place int, deviations float64) int {
		share := float64(place) / float64(keys.Len)
		return int(math.Floor(sampleLen*share + deviations*(math.Sqrt(sampleLen*share*(1-share))+2)))
	}
	kept, count, k := c.newPicks(keys.Len, items), c.zeros(8), c.newSortKernel()
	k.add("const i64 first = %s, last = %s;", k.number(edge(lo, -4.5)), k.number(edge(hi, 4.5)))
	k.let("sample", k.unsigned(sample))
	k.build("sorting::pickBetween(%s, %s, hi, first < 0 ? 0 : sample[first], last >= %d ? ~0ull : sample[last], [&](i64 row) { return %s; });",
		k.picks(kept), k.pointer("u64", count), sampleLen, by.of(k)).launch(kept.blocks, 0, keys.Len)
	return kept, c.sumEnds(kept.ends), int(c.read(count, 8))
}
