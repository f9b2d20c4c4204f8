package cuda

import (
	"math"
	"slices"

	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
)

// This file has the work on sorted input. The check of its order and the work itself are queued
// together. The second kernel writes nothing if the first found disorder, so the host waits only once.

var (
	checkOrder   = orderedKernel{"CheckOrder", "merge.cuh"}
	mergeTiles   = orderedKernel{"MergeTiles", "merge.cuh"}
	combineTiles = orderedKernel{"CombineTiles", "merge.cuh"}
	matchTiles   = orderedKernel{"MatchTiles", "merge.cuh"}
)

// A merging is two sorted inputs on the card, and how they are cut into tiles.
type merging struct {
	c        *call
	by       order
	a, b     operand
	unsorted word // a zero on the card, for noteFirst
	after    int  // the rows that follow b in the count of noteFirst
	cuts     word
	tiles    int
}

// tileLen is Window::size in merge.cuh.
func (m *merging) tileLen() int { return itemsIn(128, m.a.Size, 32) * kernels.Threads }

func (m *merging) len() int { return m.a.Len + m.b.Len }

// cut plans the tiles, and queues the check. Those of a set operation may each get one row more than their share.
func (m *merging) cut(isSet bool) {
	m.tiles = ceilDiv(m.len(), m.tileLen()-int(flag(isSet)))
	if m.tiles > 1 { // a single tile checks itself
		m.cuts, m.unsorted = m.c.borrow(16*(m.tiles+1)), m.c.zeros(8)
		m.check(isSet)
	}
}

// check queues the check of the inputs' order, which also finds the cuts if there are any.
func (m *merging) check(isSet bool) {
	span, cuts := itemsIn(64, m.a.Size, 16)*kernels.Threads, m.tiles+int(flag(m.tiles > 0))
	m.c.launchOrdered(checkOrder, m.by.of(m.a, m.b), ceilDiv(cuts, kernels.Threads)+ceilDiv(m.a.Len, span)+ceilDiv(m.b.Len, span),
		m.a.ptr, m.b.ptr, word(m.a.Len), word(m.b.Len), m.unsorted, word(m.after), m.cuts, word(cuts), word(m.tileLen())-flag(isSet), flag(isSet))
}

// run launches a kernel whose fields are a Tiles and then the others. It waits, and reports whether the call can go on.
func (m *merging) run(k orderedKernel, others ...word) bool {
	c, a, b := m.c, m.a, m.b
	if m.tiles == 0 {
		return c.err == nil
	}
	c.launchOrdered(k, m.by.of(a, b), m.tiles, append([]word{a.ptr, b.ptr, word(a.Len), word(b.Len), m.unsorted, c.gateReport(), m.cuts}, others...)...)
	switch at := c.shutAt(m.len()); {
	case at >= a.Len:
		c.require(check.Unsorted(c.fn, b.Name, at-a.Len-1, at-a.Len))
	case at >= 0:
		c.require(check.Unsorted(c.fn, a.Name, at-1, at))
	}
	return c.err == nil
}

// outputFields returns those of an Outputs in merge.cuh, and then others.
func outputFields(keys, vals, aVals, bVals operand, others ...word) []word {
	units, unitBytes := layoutOf(vals, aVals, bVals)
	return append([]word{keys.ptr, vals.ptr, aVals.ptr, bVals.ptr, units, unitBytes}, others...)
}

// noteDisorder queues a check of keys, which are on the card and come before so many more rows.
func (c *call) noteDisorder(unsorted word, by order, keys operand, after int) {
	(&merging{c: c, by: by, a: keys, unsorted: unsorted, after: after}).check(false)
}

func (b session) SortedPrefix(xs backend.Array, cmp *backend.Func) (int, error) {
	return returning(b.do, b.fn, func(c *call) int {
		by, keys, unsorted := c.bindOrder(cmp, xs), c.usePlain(xs), c.zeros(8)
		c.fetch(&keys)
		c.noteDisorder(unsorted, by, keys, 0)
		return keys.Len - int(c.read(unsorted, 8))
	})
}

func (b session) Merge(dst, first, second backend.Pairs, cmp *backend.Func) error {
	return b.run(func(c *call) {
		by := c.bindOrder(cmp, first.Keys, first.Vals, second.Keys, second.Vals, dst.Keys, dst.Vals)
		aKeys, aVals := c.useRows(first)
		bKeys, bVals := c.useRows(second)
		keys, vals := c.useRows(dst)
		c.fetch(&aKeys, &bKeys, &aVals, &bVals)
		c.reserve(&keys)
		c.reserve(&vals)
		m := merging{c: c, by: by.of(keys), a: aKeys, b: bKeys}
		crossed := c.zeros(8)
		if m.cut(false); cmp != nil && m.tiles > 1 {
			c.launch(c.kernel("check_cuts"), c.blocksFor(m.tiles), crossed, m.cuts, word(m.tiles))
		}
		if m.run(mergeTiles, outputFields(keys, vals, aVals, bVals, crossed)...) {
			c.output(&keys, &vals)
			c.inPieces(keys.Len, nil)
		}
	})
}

func (b session) Combine(dstKeys, dstVals backend.Output, most int, first, second backend.Pairs, cmp *backend.Func, rule int) error {
	return b.run(func(c *call) {
		by := c.bindOrder(cmp, first.Keys, first.Vals, second.Keys, second.Vals)
		aKeys, aVals := c.useRows(first)
		bKeys, bVals := c.useRows(second)
		c.fetch(&aKeys, &bKeys, &aVals, &bVals)
		var outs []output
		var vals operand
		if dstVals.Size == 0 {
			outs = c.outputs(most, dstKeys)
		} else {
			outs = c.outputs(most, dstKeys, dstVals)
			vals = outs[1].operand
		}
		m := merging{c: c, by: by.of(outs[0].operand), a: aKeys, b: bKeys}
		m.cut(true)
		chain, n := c.newChain(m.tiles), 0
		if m.run(combineTiles, outputFields(outs[0].operand, vals, aVals, bVals, chain, c.resultPtr(), word(rule), word(most))...) && m.tiles > 0 {
			n = min(int(c.result()), most)
		}
		c.deliver(n, outs...)
	})
}

// Join merges a and b to find where each key of a starts in b, and counts its matches from there.
func (b session) Join(dstA, dstB backend.Output, first, second backend.Array, fits func(pairs int) error) error {
	return b.run(func(c *call) {
		m := merging{c: c, by: order{key: first.Elem}, a: c.usePlain(first), b: c.usePlain(second)}
		c.fetch(&m.a, &m.b)
		firsts, ends := c.scratchFor(rowElem(m.b.Len+1), m.a.Len), c.newEnds(m.a.Len)
		m.cut(false)
		m.run(matchTiles, firsts.ptr, word(firsts.Size), ends.ptr)
		if n := c.sumEnds(ends); c.err == nil && c.require(fits(n)) {
			outs := c.outputs(n, dstA, dstB)
			c.launch(c.kernel("list_pairs"), ownerBlocks(n), outs[0].ptr, outs[1].ptr, word(dstA.Size), word(n), firsts.ptr, word(firsts.Size), ends.ptr, word(m.a.Len))
			c.deliver(n, outs...)
		}
	})
}

// MergeMany sorts the runs, once they lie end to end.
func (b session) MergeMany(dst backend.Array, runs []backend.Array) error {
	return b.run(func(c *call) {
		out, unsorted := c.usePlain(dst), c.zeros(8)
		all, starts := c.scratchFor(out.Elem, out.Len), make([]int, 1, len(runs)+1)
		for i, run := range runs {
			part := all.from(starts[i]).first(run.Len)
			starts = append(starts, starts[i]+run.Len)
			c.transfer(part, c.use(run))
			c.noteDisorder(unsorted, order{key: out.Elem}, part, all.Len-starts[i+1])
		}
		if at := c.firstNoted(unsorted, all.Len); at >= 0 {
			next, _ := slices.BinarySearch(starts, at)
			at -= starts[next-1]
			c.require(check.Unsorted(c.fn, runs[next-1].Name, at-1, at))
		}
		c.sortRows(all, operand{}, false)
		c.transfer(out, all)
	})
}

// newEnds returns a zero, and then room for n counts.
func (c *call) newEnds(n int) operand {
	ends := c.scratchFor(backend.ElemOf[uint64](), n+1)
	c.set(ends.ptr, 0, ends.Size)
	return ends
}

// sumEnds turns the counts into running totals. It waits, and returns the last.
func (c *call) sumEnds(ends operand) int {
	c.scan(ends, ends, operand{}, nil, sumOf(ends.Elem), c.resultPtr())
	return int(min(c.result(), math.MaxInt))
}

// ownerBlocks returns the grid of a kernel that calls forOwners in rows.cuh.
func ownerBlocks(n int) int { return ceilDiv(n, 16*kernels.Threads) }
