package cuda

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
)

// These sizes keep a Tile of merge.cuh within the 48 KiB of static shared memory that every card has.
const (
	maxHeldKeyBytes = 48  // a larger key stays in its array, and only its index is moved
	maxItems        = 15  // for each thread
	maxShareBytes   = 160 // of those items; on an H200 less was slower, and more no faster
)

// A merger describes the Rows and the Round of merge.cuh, for the keys of a and then b, which are on the card.
type merger struct {
	c                    *call
	by                   comparison
	a, b                 operand
	holdsKey, holdsIndex bool
	index, item          backend.Elem
	keyType, itemType    string
	items                int // for each thread
	cuts, crossed        driver.Ptr
}

// newMerger chooses what an item holds. Unless withIndex is set, that may be just the key.
func (c *call) newMerger(by comparison, a, b operand, withIndex bool) *merger {
	m := &merger{c: c, by: by, a: a, b: b, index: rowElem(a.Len + b.Len), item: a.Elem, keyType: recordType(a, b)}
	m.holdsKey = a.Size <= maxHeldKeyBytes
	m.holdsIndex, m.itemType = withIndex || !m.holdsKey, m.keyType
	if m.holdsIndex {
		if m.item = (backend.Elem{Size: m.index.Size}); m.holdsKey {
			m.item.Size += 4 * ceilDiv(a.Size, 4)
		}
		m.itemType = cType(m.item)
	}
	m.items = (min(max(maxShareBytes/max(m.item.Size, 1), 1), maxItems) - 1) | 1
	return m
}

func (m *merger) len() int { return m.a.Len + m.b.Len }

func (m *merger) tile() int { return m.items * kernels.Threads }

func (m *merger) tiles() int { return ceilDiv(m.len(), m.tile()) }

// kernel starts a body that has rows, and Item.
func (m *merger) kernel() *sortKernel {
	k := m.c.newSortKernel()
	k.compare(m.by)
	k.add("using Item = %s;", m.itemType)
	k.let("rows", fmt.Sprintf("sorting::rowsOf<Item, %d, %t, %t, u%d>(%s, cmp)", m.items, m.holdsKey, m.holdsIndex, 8*m.index.Size, k.both(m.keyType, m.a, m.b)))
	return k
}

// round gives a body a Round. Those of one merger share their memory.
func (m *merger) round(k *sortKernel, width, tilesPerPair string) {
	if m.cuts == 0 {
		m.cuts, m.crossed = m.c.borrow(8*m.tiles()), m.c.zeros(4)
	}
	k.let("round", fmt.Sprintf("sorting::Round{%s, %s, rows.keys.n, rows.tile, %s, %s}", k.pointer("i64", m.cuts), k.pointer("u32", m.crossed), width, tilesPerPair))
}

// plan launches a kernel that ends with Round.plan, whose check is hi.
func (m *merger) plan(k *sortKernel, lo int) {
	for check := range 2 {
		k.launch(ceilDiv(m.tiles(), kernels.Threads), lo, check)
	}
}

// merge plans the merge of a and b. It starts a body in which a block has its part of the result, as tile.
func (m *merger) merge() *sortKernel {
	planner, k := m.kernel(), m.kernel()
	for _, k := range []*sortKernel{planner, k} {
		m.round(k, "rows.keys.split", "1ll << 32")
	}
	m.plan(planner.build("round.plan(rows, rows, hi);"), 0)
	k.add("const auto& tile = round.merge(rows, rows);")
	return k
}

// eachMerged ends a body from merge with a statement on each item and its place, and launches it.
func (m *merger) eachMerged(k *sortKernel, statement string) {
	k.build("tile.each(round.count(), [&](int i, const Item& item) { const i64 place = round.lo() + i; %s });", statement).launch(m.tiles(), 0, 0)
}

// sort leaves the sorted items of a in dst, which may be a. It has all that it needs before it writes, and never waits.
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
			m.round(k, "i64(rows.tile) << lo", "2ll << lo")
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
	return b.run(func(c *call) {
		by := c.bindComparison(cmp, rows.Keys, rows.Vals)
		keys, vals := c.useRows(rows)
		if !c.uploadRows(&keys, &vals) || cmp != nil && len(cmp.Compiled.Keys) > 0 && c.sortByFields(keys, vals, cmp.Compiled.Keys) {
			return
		}
		if m := c.newMerger(by, keys, keys.first(0), vals.Size > 0); m.holdsIndex {
			m.sortWithIndices(keys, vals)
		} else {
			m.sort(keys)
			c.commit(keys, vals, func() {})
		}
	})
}

func (b session) SortedPrefix(xs backend.Array, cmp *backend.Func) (int, error) {
	return returning(b.do, b.fn, func(c *call) int {
		by, keys := c.bindComparison(cmp, xs), c.usePlain(xs)
		c.fetch(&keys)
		if at := c.firstDescent(by, keys, keys.first(0)); at >= 0 || c.err != nil {
			return max(at, 0)
		}
		return keys.Len
	})
}

// firstDescent returns the first index in a and then b of a key that belongs before its left neighbour there, or -1.
func (c *call) firstDescent(by comparison, a, b operand) int {
	if c.err != nil || a.Len < 2 && b.Len < 2 {
		return -1
	}
	k := c.newSortKernel()
	k.compare(by)
	k.let("keys", k.both(recordType(a, b), a, b))
	if before := k.findFirst(a.Len+b.Len-1, "(cmp(keys[i + 1], keys[i]) < 0) & (i + 1 != keys.split)"); before >= 0 {
		return before + 1
	}
	return -1
}

// fetchSorted is fetch for two inputs that must be sorted. It reports whether the call can go on.
func (c *call) fetchSorted(by comparison, a, b *operand) bool {
	c.fetch(a, b)
	switch at := c.firstDescent(by, *a, *b); {
	case at >= a.Len:
		c.require(check.Unsorted(c.fn, b.Name, at-a.Len-1, at-a.Len))
	case at >= 0:
		c.require(check.Unsorted(c.fn, a.Name, at-1, at))
	}
	return c.err == nil
}

// storeRow returns statements that put the row that item stands for at place. Its value, if it has one, is in aVals and then bVals.
func (k *sortKernel) storeRow(keys, vals, aVals, bVals operand) string {
	storeKey := "assign(" + k.records(keys) + "[place], rows.key(item));"
	if vals.Size == 0 {
		return storeKey
	}
	record := recordType(vals, aVals, bVals)
	return fmt.Sprintf("%s %s[place] = %s[rows.index(item)];", storeKey, k.pointer(record, vals.ptr), k.both(record, aVals, bVals))
}

func (b session) Merge(dst, first, second backend.Pairs, cmp *backend.Func) error {
	return b.run(func(c *call) {
		by := c.bindComparison(cmp, first.Keys, first.Vals, second.Keys, second.Vals, dst.Keys, dst.Vals)
		aKeys, aVals := c.useRows(first)
		bKeys, bVals := c.useRows(second)
		keys, vals := c.useRows(dst)
		if !c.fetchSorted(by, &aKeys, &bKeys) || keys.Len == 0 {
			return
		}
		c.fetch(&aVals, &bVals)
		c.reserve(&keys)
		c.reserve(&vals)
		m := c.newMerger(by, aKeys, bKeys, vals.Size > 0)
		k := m.merge()
		m.eachMerged(k, k.storeRow(keys, vals, aVals, bVals))
		c.output(&keys, &vals)
		c.inPieces(keys.Len, nil)
	})
}

// MergeMany sorts the runs, once they lie end to end.
func (b session) MergeMany(dst backend.Array, runs []backend.Array) error {
	return b.run(func(c *call) {
		out := c.usePlain(dst)
		all, ends := c.scratchFor(out.Elem, out.Len), make([]int64, 1, len(runs)+1)
		for i, run := range runs {
			c.transfer(all.from(int(ends[i])).first(run.Len), c.use(run))
			ends = append(ends, ends[i]+int64(run.Len))
		}
		offsets := host(ends)
		if c.fetch(&offsets); c.err != nil || out.Len == 0 {
			return
		}
		k := c.newSortKernel()
		k.compare(comparison{numbers: out.Type})
		k.add("const auto keys = %s; const auto ends = %s;", k.records(all), k.pointer("i64", offsets.ptr))
		k.let("endsRun", fmt.Sprintf("[&](i64 at) { return ends[sorting::bisect(0ll, %s, [&](i64 run) { return ends[run] < at; })] == at; }", k.number(len(runs))))
		if before := k.findFirst(all.Len-1, "cmp(keys[i + 1], keys[i]) < 0 && !endsRun(i + 1)"); before >= 0 {
			next, _ := slices.BinarySearch(ends, int64(before)+1)
			at := before - int(ends[next-1])
			c.require(check.Unsorted(c.fn, runs[next-1].Name, at, at+1))
		}
		c.sortRows(all, operand{}, false)
		c.transfer(out, all)
	})
}
