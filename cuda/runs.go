package cuda

import (
	"math"

	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel/masks"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/policy"
)

// These are the functions that turn runs into lengths or offsets, and back.

// A runMap has a bit for the end of each run, and what it takes to list them.
type runMap struct {
	ends   gokernel.Ends
	before []int64
	runs   int
}

// mapRuns waits for the runs of rows in which every column stays ==, or null.
func (c *call) mapRuns(columns ...keyColumn) runMap {
	n := columns[0].Len
	if n == 0 {
		return runMap{}
	}
	m := runMap{ends: gokernel.Ends{Bits: zerosOf[uint32](c, ceilDiv(n, 32)), Last: n - 1}, before: scratchOf[int64](c, ceilDiv(n, 32*32))}
	for _, column := range columns {
		if len(column.valid.Bytes) > 0 {
			c.markNullableChanges(m.ends.Bits, column)
		} else {
			c.markChanges(m.ends.Bits, column.operand)
		}
	}
	c.launchGo(len(m.ends.Bits), 1, &gokernel.CountEnds{Counts: m.before, Ends: m.ends})
	c.scan(operandOf(m.before), operandOf(m.before), operand{}, make([]byte, 8), sumOf(intElem), c.resultPtr())
	m.runs = int(c.result())
	return m
}

// markChanges sets the bit of each key that differs from the next.
func (c *call) markChanges(bits []uint32, keys operand) {
	for _, run := range c.fieldRunsOf(keys.Elem) {
		byNumber(run.number, markEnds[uint8], markEnds[uint16], markEnds[uint32], markEnds[uint64], markEnds[float32], markEnds[float64])(c, bits, keys, run)
	}
}

// markNullableChanges is markChanges for a column in which nulls are equal.
func (c *call) markNullableChanges(bits []uint32, keys keyColumn) {
	changes, n := zerosOf[uint32](c, len(bits)), keys.Len-1
	if c.markChanges(changes, keys.operand); c.err != nil || n == 0 {
		return
	}
	asBitmap := func(words []uint32) gokernel.Bitmap {
		return rowsOf(gokernel.Bitmap{Bytes: raw.Slice[uint8](words)}, 0, n)
	}
	ends, own, valid := asBitmap(bits), asBitmap(changes), rowsOf(keys.valid, 0, n)
	c.combineBits(own, own, valid, masks.And)
	c.combineBits(ends, ends, own, masks.Or)
	c.combineBits(own, valid, rowsOf(keys.valid, 1, n), masks.Xor)
	c.combineBits(ends, ends, own, masks.Or)
}

func markEnds[T gokernel.Real](c *call, bits []uint32, keys operand, run fieldRun) {
	if keys.Len > 1 {
		own, _ := run.in(keys)
		next, fields := run.in(keys.from(1))
		c.launchGo(fields.N, gokernel.Some, &gokernel.MarkMismatches[T]{Bits: bits, A: view[T](c, own), B: view[T](c, next), Fields: fields})
	}
}

// listRuns writes where each run starts, and then where the last ends.
func (c *call) listRuns(offsets operand, m runMap) {
	byWidth(offsets.Size, listRuns[uint8], listRuns[uint16], listRuns[uint32], listRuns[uint64])(c, offsets, m)
}

func listRuns[I gokernel.Unit](c *call, offsets operand, m runMap) {
	c.launchGo(max(len(m.ends.Bits), 1), 1, &gokernel.ListEnds[I]{Offsets: view[I](c, offsets), Before: m.before, Ends: m.ends})
}

// exactly is outputs for a result whose length is known.
func (c *call) exactly(n int, dsts ...backend.Output) []output {
	outs := c.outputs(n, dsts...)
	c.requireRoom(n, outs...)
	return outs
}

func (b session) RunOffsets(dst backend.Output, columns []backend.MaskedArray) error {
	return b.run(func(c *call) {
		m := c.mapRuns(c.readingColumns(columns)...)
		out := c.exactly(m.runs+1, dst)[0]
		c.listRuns(out.operand, m)
		c.deliver(m.runs+1, out)
	})
}

func (b session) RunLengthEncode(dst, dstCounts backend.Output, src backend.Array, fits func(longest int) error) error {
	return b.run(func(c *call) {
		in := c.reading(src)
		m := c.mapRuns(keyColumn{operand: in})
		offsets := c.scratchFor(intElem, m.runs+1)
		if c.listRuns(offsets, m); fits(src.Len-m.runs+1) != nil {
			wide := c.scratchFor(intElem, m.runs)
			lengths[uint64](c, wide, offsets)
			c.require(fits(int(c.extremes(wide, false)[1].Key)))
		}
		outs := c.exactly(m.runs, dst, dstCounts)
		firsts := outs[0].operand
		if overlap(firsts, in) {
			firsts = c.scratchFor(src.Elem, m.runs)
		}
		c.gatherUnits(firsts, in, offsets, nil)
		byWidth(dstCounts.Size, lengths[uint8], lengths[uint16], lengths[uint32], lengths[uint64])(c, outs[1].operand, offsets)
		outs[0].ptr = firsts.ptr
		c.deliver(m.runs, outs...)
	})
}

func lengths[I gokernel.Unit](c *call, dst, offsets operand) {
	c.launchGo(dst.Len, 1, &gokernel.Lengths[I]{Dst: view[I](c, dst), Offsets: view[int64](c, offsets)})
}

// locate finds where each tile starts among segments, whose elements have the given number of units, and total in all.
func (c *call) locate(offsets []int64, units, total, items int) gokernel.Segments {
	tile := gokernel.Threads * items
	s := gokernel.Segments{Offsets: offsets, Firsts: scratchOf[int64](c, ceilDiv(total, tile)+1), Units: units, Tile: tile}
	c.launchGo(len(s.Firsts), 1, &gokernel.Locate{Segments: s})
	return s
}

// offsetsOf returns the offsets of segments with the given lengths, and their sum. It refuses what segments.Measure does.
func (c *call) offsetsOf(counts operand) (offsets operand, total int) {
	n, wide := counts.Len, c.converted(intElem, counts)
	if _, found := c.findLeast("find_outside", wide, word(math.MaxInt/(n+1))); found { // negative, or large enough to overflow
		if copied := c.onHost(wide); counts.IsSigned() {
			c.require(checkCounts(c, copied))
		} else {
			c.require(checkCounts(c, raw.Slice[uint64](copied)))
		}
	}
	offsets = c.scratchFor(intElem, n+1)
	return offsets, c.sumCounts(offsets, wide)
}

// sumCounts sets offsets from counts of 64 bits, which are one fewer and may lie at their start. It waits, and returns the last.
func (c *call) sumCounts(offsets, counts operand) int {
	n := counts.Len
	if n == 0 {
		return 0
	}
	c.scan(offsets.first(n), counts, operand{}, make([]byte, 8), sumOf(intElem), offsets.at(n))
	return int(min(c.read(offsets.at(n), 8), math.MaxInt))
}

func checkCounts[I int64 | uint64](c *call, counts []I) error {
	path, err := segments.Measure(policy.Seq.WithContext(c.ctx), c.fn, counts)
	path.Release()
	return err
}

func (b session) Expand(dst backend.Output, src, counts backend.Array, fits func(total int) error) error {
	return b.run(func(c *call) {
		in := c.reading(src)
		offsets, total := c.offsetsOf(c.use(counts))
		c.require(fits(total))
		out := c.exactly(total, dst)[0]
		c.expand(unitOf(out.operand, in), out.operand, in, offsets)
		c.deliver(total, out)
	})
}

func (b session) SegmentIDs(dst, offsets backend.Array) error {
	return b.run(func(c *call) {
		out, s := c.usePlain(dst), c.measure(c.use(offsets))
		c.cover(s, &out)
		c.reserve(&out)
		c.expand(dst.Size, out, operand{}, s.offsets)
		c.download(&out)
	})
}

func (c *call) expand(unit int, dst, src, offsets operand) {
	byWidth(unit, expand[uint8], expand[uint16], expand[uint32], expand[uint64])(c, dst, src, offsets)
}

func expand[U gokernel.Unit](c *call, dst, src, offsets operand) {
	if out := view[U](c, dst); len(out) > 0 {
		c.launchGo(len(out), gokernel.Few, &gokernel.Expand[U]{Dst: out, Src: view[U](c, src), Segments: c.locate(view[int64](c, offsets), unitsIn[U](dst), len(out), gokernel.Few)})
	}
}
