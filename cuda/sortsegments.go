package cuda

import (
	"math/bits"

	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/schedule/segments"
)

// segmentTile is SegmentRows::tile in merge.cuh.
const segmentTile = 13 * kernels.Threads

func (b session) SortSegments(rows backend.Pairs, offsets backend.Array, descending bool) error {
	return b.run(func(c *call) {
		keys, vals := c.useRows(rows)
		starts, last := c.rising(c.use(offsets))
		c.require(segments.CheckLast(c.fn, starts.Len-1, last, keys.Name, keys.Len))
		if c.uploadRows(&keys, &vals) {
			c.sortSegments(keys, vals, starts, c.longestSegment(starts), descending)
		}
	})
}

func (c *call) longestSegment(starts operand) int {
	longest, k := c.zeros(8), c.newSortKernel()
	k.each("sorting::noteGreatest(%s, %[2]s[i + 1] - %[2]s[i]);", k.pointer("u64", longest), k.unsigned(starts)).over(starts.Len - 1)
	return int(c.read(longest, 8))
}

// sortSegments sorts short segments in shared memory. If any is long, it sorts all the rows by segment and key.
func (c *call) sortSegments(keys, vals, starts operand, longest int, descending bool) {
	byKey := fieldRank(keys, registry.Key{Descending: descending})
	if longest <= segmentTile*3/4 {
		c.reorder(keys, vals, c.orderShortSegments(starts, keys.Len, segmentTile-longest, byKey))
		return
	}
	owners, k := c.scratchFor(rowElem(starts.Len), keys.Len), c.newSortKernel()
	k.forOwners(starts, keys.Len, k.unsigned(owners)+"[i] = owner;")
	bySegment := rank{8 * ceilDiv(bits.Len(uint(starts.Len)), 8), func(k *sortKernel) string { return "u64(" + k.unsigned(owners) + "[row])" }}
	c.sortByRanks(keys, vals, bySegment, byKey)
}

// orderShortSegments returns the indices of n rows in sorted order. A block takes the segments that start in a window of so many rows.
func (c *call) orderShortSegments(starts operand, n, window int, by rank) operand {
	blocks := ceilDiv(n, window)
	order, firsts, k := c.scratchFor(rowElem(n), n), c.borrow(8*(blocks+1)), c.newSortKernel()
	k.each("%s[i] = sorting::bisect(0ll, %s, [&](i64 s) { return %s[s] < i * %s; });",
		k.pointer("i64", firsts), k.number(starts.Len-1), k.pointer("i64", starts.ptr), k.number(window)).over(blocks + 1)
	k = c.newSortKernel()
	k.build("sorting::orderSegments<u%d>(%s, %s, %s, [&](i64 row) { return %s; });",
		8*wordElem(by.bits).Size, k.unsigned(order), k.pointer("i64", starts.ptr), k.pointer("i64", firsts), by.of(k)).launch(blocks, 0, 0)
	return order
}
