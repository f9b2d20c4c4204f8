package cuda

import (
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
)

var sortSegments = orderedKernel{"SortSegments", "segments.cuh"}

// segmentTile is SegmentRows::tile in segments.cuh.
const segmentTile = 13 * kernels.Threads

// A sweep takes a whole tile for even the shortest segment. From this mean length on, that costs less than sorting twice.
const minSweptMean = 4096

func (b session) SortSegments(rows backend.Pairs, offsets backend.Array, descending bool) error {
	return b.run(func(c *call) {
		keys, vals := c.useRows(rows)
		s := c.measure(c.use(offsets))
		switch starts, longest := s.offsets, s.longest; {
		case !c.cover(s, &keys, &vals) || !c.uploadRows(&keys, &vals):
		case longest <= segmentTile*3/4:
			c.sortShortSegments(keys, vals, starts, segmentTile-longest, descending)
		case keys.Len/(starts.Len-1) >= minSweptMean && longest < 1<<29 && keys.Len/minSweptMean < 1<<22 && keys.IsNumber() && sweepsMove(vals):
			c.sweepSegments(keys, vals, starts, descending)
		default:
			c.sortLongSegments(keys, vals, starts, descending)
		}
	})
}

// sortShortSegments sorts in shared memory. A block takes the segments that start in a window of so many rows.
func (c *call) sortShortSegments(keys, vals, starts operand, window int, descending bool) {
	blocks := ceilDiv(keys.Len, window)
	firsts := c.borrow(8 * (blocks + 1))
	c.launch(c.kernel("find_windows"), c.blocksFor(blocks+1), firsts, word(blocks+1), word(window), starts.ptr, word(starts.Len-1))
	c.commit(keys, vals, func() { c.sortInTiles(keys, vals, starts.ptr, firsts, 0, blocks, descending) })
}

// sortInTiles runs SortSegments of segments.cuh on rows that are on the card.
func (c *call) sortInTiles(keys, vals operand, starts, firsts, finished word, blocks int, descending bool) {
	units, unitBytes := layoutOf(vals)
	c.launchOrdered(sortSegments, order{key: keys.Elem, descending: descending}, blocks, keys.ptr, vals.ptr, units, unitBytes, starts, firsts, word(keys.Len), finished)
}

// sweepSegments is a radix sort of each segment, all in the same launches. A DigitChain must be able to count a segment's keys and all the tiles.
func (c *call) sweepSegments(keys, vals, starts operand, descending bool) {
	const tileBytes = 24 // of a SegmentTile in sort.cuh
	count, places, flip, shape := starts.Len-1, keys.Size, keys.flip(descending), kernels.SweepFor(keys.Size, vals.Size, keys.IsFloat())
	tile := shape.Threads * shape.Items
	tiles := count + keys.Len/tile
	table, rows, sweep := c.borrow(tiles*tileBytes), c.zeros((count*places+1)*rowBytes), c.sweepKernel(keys, vals)
	spareKeys, spareVals, plan, chain := c.borrow(keys.bytes()), c.borrow(vals.bytes()), c.borrow(4), c.borrow((tiles+1)*linksBytes)
	c.set(plan, 0xFF, 4) // every place
	c.launch(c.kernel("tile_segments"), count, table, starts.ptr, word(tile))
	c.launch(c.kernel("digits_"+keys.wordType()), tiles, rows, keys.ptr, 0, flag(keys.IsFloat()), flip, table, word(tile))
	c.launch(c.kernel("plan_segments"), count*places, rows, word(places), starts.ptr)
	c.commit(keys, vals, func() {
		for place := range places {
			c.set(chain, 0, (tiles+1)*linksBytes)
			c.launchShared(sweep, tiles, shape.Threads, tile*max(keys.Size, vals.Size), chain, keys.ptr, spareKeys, vals.ptr, spareVals,
				0, 0, rows+word(place*rowBytes), rows+word(count*places*rowBytes), plan, word(place), flip, lastKey(keys, descending), table)
		}
	})
}

// sortLongSegments sorts all the rows by key, and then stably by segment.
func (c *call) sortLongSegments(keys, vals, starts operand, descending bool) {
	n := keys.Len
	sorted, owners := c.scratchFor(keys.Elem, n), c.scratchFor(rowElem(starts.Len), n)
	c.copy(sorted.ptr, keys.ptr, keys.bytes())
	c.launch(c.kernel("find_owners"), ownerBlocks(n), owners.ptr, word(owners.Size), word(n), starts.ptr, word(starts.Len-1))
	if vals.Size == 0 && keys.IsNumber() {
		c.withScratch(func() { c.sort(sorted, owners, descending) })
		c.sort(owners, sorted, false)
		c.commitCopies(keys, vals, sorted, vals)
		return
	}
	rows := c.scratchFor(rowElem(n), n)
	c.sequence(rows, 0, 1)
	c.withScratch(func() { c.sortRows(sorted, rows, descending) })
	c.withScratch(func() { c.sort(c.gathered(owners, rows), rows, false) })
	c.reorder(keys, vals, rows)
}
