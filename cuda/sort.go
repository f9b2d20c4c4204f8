package cuda

import (
	"context"
	"fmt"
	"math"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/op"
)

// SortKeys is sort.Keys on a vector, and is stable. It makes one pass for each byte
// in which keys differ, and takes scratch for one more copy of the data and a few percent.
func SortKeys[K op.Real](s *Stream, keys *Vector[K]) error {
	return s.do("cuda.SortKeys", func(c *call) { c.sort(keys.use(c, "keys"), operand{}, false) })
}

// SortKeysDescending is [SortKeys] with the greatest first.
func SortKeysDescending[K op.Real](s *Stream, keys *Vector[K]) error {
	return s.do("cuda.SortKeysDescending", func(c *call) { c.sort(keys.use(c, "keys"), operand{}, true) })
}

// SortPairs is sort.Pairs on vectors, at the cost of [SortKeys].
func SortPairs[K op.Real, V any](s *Stream, keys *Vector[K], vals *Vector[V]) error {
	return sortVectors(s, "cuda.SortPairs", keys, vals, false)
}

// SortPairsDescending is [SortPairs] with the greatest key first.
func SortPairsDescending[K op.Real, V any](s *Stream, keys *Vector[K], vals *Vector[V]) error {
	return sortVectors(s, "cuda.SortPairsDescending", keys, vals, true)
}

func sortVectors[K, V any](s *Stream, fn string, keys *Vector[K], vals *Vector[V], descending bool) error {
	return s.do(fn, func(c *call) {
		if k, v := keys.use(c, "keys"), vals.use(c, "vals"); c.sameLen(k, v) && c.disjoint(k, v) {
			c.sort(k, v, descending)
		}
	})
}

// The sizes of a row of counts, and of links in a DigitChain of sort.cuh.
const rowBytes, linksBytes = 8 * kernels.Digits, 4 * kernels.Digits

// portionTiles keeps one launch under the 2^30 keys that a DigitChain can count. Tests shrink it.
var portionTiles = 1 << 16

// sweepsMove reports whether the radix sort can move vals along with the keys.
func sweepsMove(vals operand) bool {
	return vals.Size == 0 || vals.isWord() || vals.Size == 16 && !vals.Pointers && vals.ptr%16 == 0
}

// sort takes all its memory before it writes. The number of passes is even, so the result ends up in the keys' own memory.
func (c *call) sort(keys, vals operand, descending bool) {
	if !c.numbers(keys) || !sweepsMove(vals) && !c.words(vals) || keys.Len == 0 {
		return
	}
	anyOnHost := keys.onHost || vals.onHost
	if keys.Len <= segmentTile && !anyOnHost { // one launch in place of a dozen
		c.sortInTiles(keys, vals, 0, 0, c.zeros(4+2*keys.Len), ceilDiv(keys.Len, 32), descending)
		return
	}
	n, places, shape := keys.Len, keys.Size, kernels.SweepFor(keys.Size, vals.Size, keys.IsFloat())
	tile := shape.Threads * shape.Items
	portion, sharedBytes := portionTiles*tile, tile*max(keys.Size, vals.Size)
	count, planPasses := c.kernel("digits_"+keys.wordType()), c.kernel("plan_passes")
	sweep := c.sweepKernel(keys, vals)
	if anyOnHost {
		defer prepareBackups(&keys, &vals)()
	}
	c.input(&keys, &vals)
	spareKeys, spareVals, plan := c.borrow(keys.bytes()), c.borrow(vals.bytes()), c.borrow(4)
	chain := c.borrow((ceilDiv(min(n, portion), tile) + 1) * linksBytes)
	rows := c.zeros((places + 1) * rowBytes) // where each place's digits start, and a spare

	flip := keys.flip(descending)
	c.inPieces(n, func(lo, hi int) {
		c.launch(count, c.blocksFor(ceilDiv(hi-lo, 8)), rows, keys.at(lo), word(hi-lo), flag(keys.IsFloat()), flip, 0, 0)
	})
	if anyOnHost && c.usesResident && c.require(c.ctx.Err()) {
		c.ctx = context.Background() // once one slice has changed, the other must follow
	}
	c.launch(planPasses, 1, plan, rows, word(places), word(n))
	for place := range places {
		starts, nextStarts := rows+word(place*rowBytes), rows+word(places*rowBytes)
		for lo := 0; lo < n; lo += portion {
			tiles := ceilDiv(min(n-lo, portion), tile)
			c.set(chain, 0, (tiles+1)*linksBytes)
			c.launchShared(sweep, tiles, shape.Threads, sharedBytes, chain, keys.ptr, spareKeys, vals.ptr, spareVals,
				word(lo), word(min(n-lo, portion)), starts, nextStarts, plan, word(place), flip, lastKey(keys, descending), 0)
			starts, nextStarts = nextStarts, starts
		}
	}

	if !anyOnHost {
		return
	}
	// Stopping halfway through the download would lose elements, so it ignores cancellation, and is undone if it fails.
	if c.wait(); !c.require(c.ctx.Err()) {
		return
	}
	c.ctx = context.Background()
	c.output(&keys, &vals)
	if c.inPieces(n, nil); c.err != nil {
		copy(keys.Bytes, keys.backup)
		copy(vals.Bytes, vals.backup)
	}
}

func (c *call) sweepKernel(keys, vals operand) driver.Handle {
	return c.kernel(fmt.Sprint("sweep_", keys.wrappingType(), "_", vals.Size))
}

// lastKey returns the bits of a key that sorts last.
func lastKey(keys operand, descending bool) word {
	switch {
	case !keys.IsFloat():
		return ^keys.flip(descending)
	case descending:
		return math.MaxUint64 // a NaN
	case keys.Size == 4:
		return word(math.Float32bits(float32(math.Inf(1))))
	default:
		return word(math.Float64bits(math.Inf(1)))
	}
}
