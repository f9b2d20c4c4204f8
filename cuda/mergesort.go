package cuda

import (
	"fmt"
	"math/bits"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
)

// These sizes keep a Tile of mergesort.cuh within the 48 KiB of static shared memory that every card has.
const (
	maxHeldKeyBytes = 48  // a larger key stays in its array, and only its index is moved
	maxItems        = 15  // for each thread
	maxShareBytes   = 160 // of those items; on an H200 less was slower, and more no faster
)

// A merger describes the Rows and the Round of mergesort.cuh, for keys that are on the card.
type merger struct {
	c                    *call
	cmp                  *function
	keys                 operand
	holdsKey, holdsIndex bool
	index, item          backend.Elem
	keyType, itemType    string
	items                int // for each thread
	cuts, crossed        driver.Ptr
}

// newMerger chooses what an item holds. Unless withIndex is set, that may be just the key.
func (c *call) newMerger(cmp *function, keys operand, withIndex bool) *merger {
	m := &merger{c: c, cmp: cmp, keys: keys, index: rowElem(keys.Len), item: keys.Elem, keyType: recordType(keys)}
	m.holdsKey = keys.Size <= maxHeldKeyBytes
	m.holdsIndex, m.itemType = withIndex || !m.holdsKey, m.keyType
	if m.holdsIndex {
		if m.item = (backend.Elem{Size: m.index.Size}); m.holdsKey {
			m.item.Size += 4 * ceilDiv(keys.Size, 4)
		}
		m.itemType = cType(m.item)
	}
	m.items = (min(max(maxShareBytes/max(m.item.Size, 1), 1), maxItems) - 1) | 1
	return m
}

func (m *merger) tile() int { return m.items * kernels.Threads }

func (m *merger) tiles() int { return ceilDiv(m.keys.Len, m.tile()) }

// kernel starts a body that has rows, and Item.
func (m *merger) kernel() *sortKernel {
	k := m.c.newSortKernel()
	k.include("mergesort.cuh")
	k.add("using Item = %s;", m.itemType)
	k.let("rows", fmt.Sprintf("sorting::rowsOf<Item, %d, %t, %t, u%d>(%s, %s, %s)", m.items, m.holdsKey, m.holdsIndex, 8*m.index.Size,
		k.records(m.keys), k.number(m.keys.Len), k.function(m.cmp)))
	return k
}

// round gives a body the Round numbered lo. Those of one merger share their memory.
func (m *merger) round(k *sortKernel) {
	if m.cuts == 0 {
		m.cuts, m.crossed = m.c.borrow(8*m.tiles()), m.c.zeros(4)
	}
	k.let("round", fmt.Sprintf("sorting::Round{%s, %s, rows.n, rows.tile, i64(rows.tile) << lo, 2ll << lo}", k.pointer("i64", m.cuts), k.pointer("u32", m.crossed)))
}

// plan launches a kernel that ends with Round.plan, whose check is hi.
func (m *merger) plan(k *sortKernel, lo int) {
	for check := range 2 {
		k.launch(ceilDiv(m.tiles(), kernels.Threads), lo, check)
	}
}

// sort leaves the sorted items in dst, which may be the keys. It has all that it needs before it writes, and never waits.
func (m *merger) sort(dst operand) {
	rounds := bits.Len(uint(m.tiles() - 1))
	buffers := [2]driver.Ptr{dst.ptr, dst.ptr} // round r reads buffers[r%2]
	var planner, merging *sortKernel
	if rounds > 0 {
		buffers[1-rounds%2] = m.c.borrow(dst.bytes())
		planner, merging = m.kernel(), m.kernel()
		for _, k := range []*sortKernel{planner, merging} {
			k.add("Item *const even = %s, *const odd = %s;", k.pointer(m.itemType, buffers[0]), k.pointer(m.itemType, buffers[1]))
			k.add("Item *const from = lo %% 2 ? odd : even, *const to = lo %% 2 ? even : odd;")
			m.round(k)
		}
		planner.build("round.plan(rows, from, hi);")
		merging.build("round.merge(rows, from).each(round.count(), [&](int i, const Item& item) { to[round.lo() + i] = item; });")
	}
	k := m.kernel()
	k.build("sorting::sortTile(%s, rows);", k.pointer(m.itemType, buffers[0])).launch(m.tiles(), 0, 0)
	for round := range rounds {
		m.plan(planner, round)
		merging.launch(m.tiles(), round, 0)
	}
}

// sortWithIndices is a whole sort, for items that hold an index.
func (m *merger) sortWithIndices(keys, vals operand) {
	c, items := m.c, m.c.scratchFor(m.item, keys.Len)
	if m.sort(items); !m.holdsKey {
		c.reorder(keys, vals, items)
		return
	}
	sortedKeys, order, k := c.scratchFor(keys.Elem, keys.Len), c.scratchFor(m.index, keys.Len), m.kernel()
	k.each("const Item item = %s[i]; assign(%s[i], rows.key(item)); %s[i] = rows.index(item);", k.records(items), k.records(sortedKeys), k.unsigned(order)).over(keys.Len)
	c.commitCopies(keys, vals, sortedKeys, c.gathered(vals, order))
}

func (b session) SortFunc(rows backend.Pairs, cmp *backend.Func) error {
	if cmp == nil {
		return b.Sort(rows, false)
	}
	return b.run(func(c *call) {
		by := c.bindOrder(cmp, rows.Keys, rows.Vals)
		keys, vals := c.useRows(rows)
		if !c.uploadRows(&keys, &vals) || len(cmp.Compiled.Keys) > 0 && c.sortByFields(keys, vals, cmp.Compiled.Keys) {
			return
		}
		if m := c.newMerger(by.cmp, keys, vals.Size > 0); m.holdsIndex {
			m.sortWithIndices(keys, vals)
		} else {
			m.sort(keys)
			c.commit(keys, vals, func() {})
		}
	})
}
