package cuda

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
)

// These are the functions that put keys in a hash table: the numbering of groups, and joins.

var rowIndexElem = backend.ElemOf[uint32]()

// limitRows refuses a number of rows or groups that the kernels' 32 bits cannot count.
func (c *call) limitRows(name string, n int) {
	if n > math.MaxInt32 {
		c.require(backend.Unsupported(c.fn, "%s has %d elements, past the limit of %d: use policy.Par", name, n, math.MaxInt32))
	}
}

// keyParts returns a Part for every four bytes of e.
func keyParts(e backend.Elem) []gokernel.Part {
	words := make([]gokernel.Part, ceilDiv(e.Size, 4))
	for _, f := range appendFields(nil, e.Type, 0) {
		end := f.offset + uint32(f.width)
		for at := f.offset; at < end; at++ {
			words[at/4].Mask |= 0xFF << (at % 4 * 8)
		}
		if f.isFloat != 0 {
			words[end/4-1].Float = int32(f.width)
		}
	}
	return words
}

// A keyColumn is on the card. The rows that valid leaves out are nulls.
type keyColumn struct {
	operand
	valid gokernel.Bitmap
}

// readingColumns returns a caller's columns on the card.
func (c *call) readingColumns(columns []backend.MaskedArray) []keyColumn {
	read := make([]keyColumn, len(columns))
	for i, column := range columns {
		read[i] = keyColumn{c.reading(column.Array), c.readingBits(column.Mask)}
	}
	return read
}

// encodeKeys returns the rows of columns as keys. One column of whole words that == looks at bit by bit is used where it lies.
func (c *call) encodeKeys(columns ...keyColumn) (keys gokernel.Keys) {
	if c.err != nil {
		return keys
	}
	kernels, n, hasFloats := make([]gokernel.Encode, len(columns)), columns[0].Len, false
	for i, column := range columns {
		in, unit := column.operand, backend.Elem{Size: 1}
		if unitOf(in, in) >= 4 {
			unit.Size = 4
		}
		units := operand{Array: backend.Array{Elem: unit, Len: in.bytes() / unit.Size}, ptr: in.ptr}
		k := gokernel.Encode{Src: c.numbersOf(units), Parts: keyParts(in.Elem), Valid: column.valid, N: n, At: keys.Width, Units: in.Size / unit.Size}
		hasFloats = hasFloats || slices.ContainsFunc(k.Parts, func(p gokernel.Part) bool { return p.Float != 0 })
		kernels[i], keys.Width = k, keys.Width+len(k.Parts)+min(len(k.Valid.Bytes), 1)
	}
	hasGaps := slices.ContainsFunc(kernels[0].Parts, func(p gokernel.Part) bool { return p.Mask != math.MaxUint32 })
	if only := kernels[0]; only.Src.Width == 4 && keys.Width == only.Units && !hasFloats && !hasGaps {
		keys.Words = only.Src.Of32
		return keys
	}
	if keys.Words = scratchOf[uint32](c, n*keys.Width); hasFloats {
		keys.NaNs = zerosOf[bool](c, n)
	}
	for _, k := range kernels {
		k.Dst, k.Parts = keys, tableOf(c, k.Parts)
		c.launchGo(n, 1, &k)
	}
	return keys
}

// joinKeys is encodeKeys for a side of a join, in which a row that the mask leaves out matches nothing.
func (c *call) joinKeys(side backend.MaskedArray) gokernel.Keys {
	keys := c.encodeKeys(keyColumn{operand: c.reading(side.Array)})
	keys.Mask = c.readingBits(side.Mask)
	return keys
}

// newTable returns the table of n keys, and the slot of each.
func (c *call) newTable(keys gokernel.Keys, n int) (gokernel.Table, []uint32) {
	table, places := gokernel.Table{Slots: zerosOf[uint32](c, 2*n+1), Keys: keys, Seed: rand.Uint64()}, scratchOf[uint32](c, n)
	c.launchGo(n, 1, &gokernel.Insert{Places: places, Table: table})
	return table, places
}

// A grouping says which rows have equal keys.
type grouping struct {
	table     gokernel.Table
	firsts    operand // the first row of each row's group
	firstRows operand // of the groups, in order
}

// group waits for the grouping of n keys.
func (c *call) group(keys gokernel.Keys, n int) grouping {
	table, places := c.newTable(keys, n)
	flags, rows := c.scratchFor(flagElem, n), c.scratchFor(rowIndexElem, n)
	c.launchGo(n, 1, &gokernel.FindFirsts{Places: places, Slots: table.Slots, Flags: view[bool](c, flags)})
	return grouping{table, operandOf(places), rows.first(c.listFlagged(rows, flags))}
}

// listFlagged writes the indices of the true flags, and returns their number.
func (c *call) listFlagged(dst, flags operand) int {
	return c.filter(dst, source{Source: backend.Source{Elem: dst.Elem, Len: flags.Len, Kind: backend.Counting}}, stored(flags))
}

// writeIDs sets a caller's ids, which have been reserved, to the number of each row's group. It spoils the table.
func (c *call) writeIDs(ids operand, g grouping) {
	numbers := g.table.Slots
	c.launchGo(g.firstRows.Len, 1, &gokernel.Enumerate{Dst: numbers, Rows: view[uint32](c, g.firstRows)})
	if ids.Size == 4 {
		c.gatherUnits(ids, operandOf(numbers), g.firsts, nil)
	} else if c.err == nil {
		spare := operandOf(numbers[ids.Len:][:ids.Len])
		c.gatherUnits(spare, operandOf(numbers), g.firsts, nil)
		c.convert(ids, spare)
	}
	c.download(&ids)
}

func (b session) GroupIDs(ids backend.Array, firstRows backend.Output, columns []backend.MaskedArray, fits func(groups int) error) error {
	return b.run(func(c *call) {
		c.limitRows(ids.Name, ids.Len)
		out, g := c.writing(ids), c.group(c.encodeKeys(c.readingColumns(columns)...), ids.Len)
		c.require(fits(g.firstRows.Len))
		rows := c.exactly(g.firstRows.Len, firstRows)[0]
		c.convert(rows.operand, g.firstRows)
		c.writeIDs(out, g)
		c.deliver(rows.Len, rows)
	})
}

func (b session) DictionaryEncode(ids backend.Array, dst backend.Output, keys backend.Array, fits func(groups int) error) error {
	return b.run(func(c *call) {
		c.limitRows(keys.Name, keys.Len)
		in := c.reading(keys)
		g := c.group(c.encodeKeys(keyColumn{operand: in}), keys.Len)
		c.require(fits(g.firstRows.Len))
		out := c.exactly(g.firstRows.Len, dst)[0]
		if overlap(out.operand, in) {
			out.ptr = c.borrow(out.bytes())
		}
		if ids.Size > 0 {
			c.writeIDs(c.writing(ids), g)
		}
		c.gatherUnits(out.operand, in, g.firstRows, nil)
		c.deliver(out.Len, out)
	})
}

func (b session) SemiJoin(dst backend.Output, first, second backend.MaskedArray, anti bool) error {
	return b.run(func(c *call) {
		table, _ := c.newTable(c.joinKeys(second), second.Len)
		flags, out := c.scratchFor(flagElem, first.Len), c.outputs(first.Len, dst)[0]
		c.launchGo(first.Len, 1, &gokernel.MarkFound{Flags: view[bool](c, flags), Table: table, Queries: c.joinKeys(first), Negated: anti})
		c.deliver(c.listFlagged(out.operand, flags), out)
	})
}

// HashJoin counts the matches of each key of a, and shares out the pairs. If keys repeat in b, it first sorts the rows of b by group.
func (b session) HashJoin(dstA, dstB backend.Output, first, second backend.MaskedArray, left bool, fits func(pairs int) error) error {
	return b.run(func(c *call) {
		g, n := c.group(c.joinKeys(second), second.Len), first.Len
		counts := c.scratchFor(intElem, n+1)
		k := &gokernel.CountMatches{Counts: view[int64](c, counts), Starts: scratchOf[uint32](c, n), Table: g.table, Queries: c.joinKeys(first), Unmatched: int64(flag(left))}
		var rows operand
		if g.firstRows.Len < second.Len {
			rows = c.scratchFor(rowIndexElem, second.Len)
			c.sequence(rows, 0, 1)
			c.withScratch(func() { c.sort(g.firsts, rows, false) })
			k.Offsets = view[int64](c, c.findOffsets(g.firsts, second.Len))
		}
		c.launchGo(n, 1, k)
		pairs := c.sumCounts(counts, counts.first(n))
		if c.err != nil || !c.require(fits(pairs)) {
			return
		}
		outs := c.exactly(pairs, dstA, dstB)
		if pairs > 0 {
			byWidth(dstA.Size, listMatches[uint8], listMatches[uint16], listMatches[uint32], listMatches[uint64])(c, outs, k.Starts, rows, c.locate(k.Counts, 1, pairs, gokernel.Few))
		}
		c.deliver(pairs, outs...)
	})
}

func listMatches[I gokernel.Unit](c *call, outs []output, starts []uint32, rows operand, pairs gokernel.Segments) {
	c.launchGo(outs[0].Len, gokernel.Few,
		&gokernel.ListMatches[I]{DstA: view[I](c, outs[0].operand), DstB: view[I](c, outs[1].operand), Starts: starts, Rows: view[uint32](c, rows), Segments: pairs})
}
