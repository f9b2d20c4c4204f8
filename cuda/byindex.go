package cuda

import (
	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
)

// These are the reductions by index. A stable sort brings each group's elements together, so floats are grouped in the same way on every run.

// groupsOf returns a copy of ids on the card, in which a row that does not count has the id after the last.
// It refuses one that is no index into dst.
func (c *call) groupsOf(ids backend.MaskedArray, dst operand) operand {
	c.limitRows(dst.Name, dst.Len)
	in, groups := c.reading(ids.Array), c.scratchFor(rowIndexElem, ids.Len)
	if at := c.findStray(in, dst.Len, gokernel.FindStray{Groups: view[uint32](c, groups), Mask: c.readingBits(ids.Mask)}); at >= 0 {
		c.refuseIndex(in, at, dst)
	}
	return groups
}

// findOffsets returns where each number up to last starts among sorted ones.
func (c *call) findOffsets(sorted operand, last int) operand {
	offsets := c.scratchFor(intElem, last+1)
	c.launchGo(offsets.Len, 1, &gokernel.FindOffsets{Offsets: view[int64](c, offsets), Sorted: view[uint32](c, sorted)})
	return offsets
}

// sortedRows are the rows that count, in the order of their groups.
type sortedRows struct{ groups, values, offsets operand }

func (c *call) sortByIndex(dst, src operand, ids backend.MaskedArray) sortedRows {
	groups, values := c.groupsOf(ids, dst), c.scratchFor(src.Elem, src.Len)
	c.withScratch(func() {
		if sweepsMove(values) {
			src.staged = false
			c.transfer(values, src)
			c.sort(groups, values, false)
		} else {
			c.arrange(values, src, groups)
		}
	})
	offsets, n := c.findOffsets(groups, dst.Len), src.Len
	if ids.Mask.Bytes.Len > 0 {
		n = int(c.read(offsets.at(dst.Len), 8))
	}
	return sortedRows{groups.first(n), values.first(n), offsets}
}

func (b session) ReduceByIndex(dst, src backend.Array, ids backend.MaskedArray, o backend.Op) error {
	return b.run(func(c *call) {
		_, f := c.load(nil, []backend.Func{o.Func}, dst, src, ids.Array, ids.Mask.Bytes)
		out := c.use(dst)
		rows := c.sortByIndex(out, c.use(src), ids)
		c.reduceSegments(out, c.widenedTo(dst.Elem, rows.values), rows.offsets, newOperator(o, f[0], dst.Elem))
	})
}

// widenedTo returns elements on the card as they are, or if they are numbers of another type, converted to e.
func (c *call) widenedTo(e backend.Elem, src operand) operand {
	switch {
	case e.Kind == src.Kind:
	case e.IsFloat():
		src = byWidth(e.Size, nil, nil, toFloats[float32], toFloats[float64])(c, src)
	default:
		src = c.converted(e, src)
	}
	src.Elem = e
	return src
}

func toFloats[F gokernel.Float](c *call, src operand) operand {
	dst := scratchOf[F](c, src.Len)
	c.launchGo(src.Len, 1, &gokernel.ToFloats[F]{Dst: dst, Src: c.numbersOf(src)})
	return operandOf(dst)
}

func (b session) CountByIndex(dst backend.Array, ids backend.MaskedArray, fits func(largest int) error) error {
	return b.run(func(c *call) {
		out := c.writing(dst)
		groups, counts := c.groupsOf(ids, out), c.scratchFor(intElem, dst.Len+1)
		c.countValues(counts, groups)
		c.narrowCounts(out, counts.first(dst.Len), ids.Len, fits)
		c.download(&out)
	})
}

func (b session) MomentByIndex(dst, src backend.Array, ids backend.MaskedArray, moment backend.Moment) error {
	return b.run(func(c *call) {
		out := c.writing(dst)
		rows := c.sortByIndex(out, c.use(src), ids)
		var means []float64
		if moment == backend.Variance {
			means = scratchOf[float64](c, dst.Len)
			c.moments(means, rows, nil)
		}
		c.moments(view[float64](c, out), rows, means)
		c.download(&out)
	})
}

// moments sets dst to the groups' means, or given those, to their variances. If a sum overflows, it tries again with smaller terms.
func (c *call) moments(dst []float64, rows sortedRows, means []float64) {
	const perLane, headroom = 8, 0x1p-64
	if len(dst) == 0 {
		return
	}
	k := &gokernel.Moments{
		Dst: dst, Overflowed: zerosOf[uint32](c, 1), Tiles: scratchOf[gokernel.Cell](c, rows.values.Len/gokernel.MomentTile),
		Offsets: view[int64](c, rows.offsets), Lanes: itemsIn(rows.values.Len/len(dst), perLane, 32),
	}
	pass := func(scale float64) {
		k.Terms = gokernel.Terms{Values: c.numbersOf(rows.values), Centers: means, Scale: scale}
		c.launchGo(32*len(k.Tiles), 1, &gokernel.SumTiles{Tiles: k.Tiles, Groups: view[uint32](c, rows.groups), Terms: k.Terms})
		c.launchGo(k.Lanes*len(dst), 1, k)
	}
	if pass(1); c.read(operandOf(k.Overflowed).ptr, 4) != 0 {
		pass(headroom)
	}
}
