package cuda

import (
	"fmt"
	"math"

	"github.com/godpp/godpp/internal/backend"
)

// newEnds returns a zero, and then room for n counts.
func (c *call) newEnds(n int) operand {
	ends := c.scratchFor(backend.ElemOf[uint64](), n+1)
	c.set(ends.ptr, 0, ends.Size)
	return ends
}

// sumEnds turns the counts into running totals. It waits, and returns the last.
func (c *call) sumEnds(ends operand) int {
	c.scan(ends, ends, operand{}, nil, sumOf(ends.Elem), 0)
	return int(min(c.read(ends.at(ends.Len-1), ends.Size), math.MaxInt))
}

// Combine goes through a and b twice: to count the rows that it keeps, and to write them.
func (b session) Combine(dstKeys, dstVals backend.Output, most int, first, second backend.Pairs, cmp *backend.Func, rule int) error {
	return b.run(func(c *call) {
		by := c.bindComparison(cmp, first.Keys, first.Vals, second.Keys, second.Vals)
		aKeys, aVals := c.useRows(first)
		bKeys, bVals := c.useRows(second)
		if !c.fetchSorted(by, &aKeys, &bKeys) {
			return
		}
		c.fetch(&aVals, &bVals)
		m := c.newMerger(by, aKeys, bKeys, dstVals.Size > 0)
		blocks := ceilDiv(m.len(), m.tile()-1)
		cuts, ends := c.borrow(16*(blocks+1)), c.newEnds(blocks)
		kernel := func() *sortKernel {
			k := m.kernel()
			k.let("set", fmt.Sprintf("sorting::setOperation(rows, %s, %s, %s)", k.number(rule), k.pointer("i64", cuts), k.unsigned(ends)))
			return k
		}
		kernel().build("FOR_EACH(i, hi) set.plan(i);").launch(c.blocksFor(blocks+1), 0, blocks+1)
		kernel().build("set.count();").launch(blocks, 0, 0)
		n := min(c.sumEnds(ends), most)

		dsts := []backend.Output{dstKeys, dstVals}
		if dstVals.Size == 0 {
			dsts = dsts[:1]
		}
		outs, k := c.outputs(n, dsts...), kernel()
		var vals operand
		if len(outs) > 1 {
			vals = outs[1].operand
		}
		k.build("set.write(hi, [&](i64 place, const Item& item) { %s });", k.storeRow(outs[0].operand, vals, aVals, bVals)).launch(blocks, 0, n)
		c.deliver(n, outs...)
	})
}

// Join merges a and b to find where each key of a starts in b, and counts its matches from there.
func (b session) Join(dstA, dstB backend.Output, first, second backend.Array, fits func(pairs int) error) error {
	return b.run(func(c *call) {
		by, aKeys, bKeys := comparison{numbers: first.Type}, c.usePlain(first), c.usePlain(second)
		if !c.fetchSorted(by, &aKeys, &bKeys) {
			return
		}
		m := c.newMerger(by, aKeys, bKeys, true)
		firsts, ends, k := c.scratchFor(rowElem(bKeys.Len+1), aKeys.Len), c.newEnds(aKeys.Len), m.merge()
		m.eachMerged(k, fmt.Sprintf(`const i64 index = rows.index(item), first = place - index;
  if (index >= rows.keys.split) return;
  %s[index] = first;
  %s[index + 1] = sorting::gallop(rows.keys.n - rows.keys.split - first, [&](i64 j) { return cmp(rows.key(item), rows.keys.b[first + j]) >= 0; });`,
			k.unsigned(firsts), k.unsigned(ends)))
		n := c.sumEnds(ends)
		if !c.require(fits(n)) {
			return
		}
		outs, k := c.outputs(n, dstA, dstB), c.newSortKernel()
		k.forOwners(ends, n, fmt.Sprintf("const i64 j = %s[owner] + (i - %s[owner]); %s[i] = owner; %s[i] = j;",
			k.unsigned(firsts), k.unsigned(ends), k.unsigned(outs[0].operand), k.unsigned(outs[1].operand)))
		c.deliver(n, outs...)
	})
}
