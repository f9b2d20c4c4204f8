package cuda

import (
	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
)

// These move elements of any size by indices of any width.

// widened returns integers on the card, in at least 32 bits.
func (c *call) widened(o operand) operand {
	wide := c.converted(backend.ElemOf[int32](), o)
	wide.Name = o.Name
	return wide
}

// indicesOf takes indices of 32 or 64 bits on the card.
func (c *call) indicesOf(index operand) gokernel.Indices {
	if index.Size == 4 {
		return gokernel.Indices{Narrow: view[uint32](c, index)}
	}
	return gokernel.Indices{Wide: view[uint64](c, index)}
}

// numbersOf takes integers or floats on the card, or the zero operand.
func (c *call) numbersOf(o operand) gokernel.Numbers {
	x := gokernel.Numbers{Width: o.Size, Sign: uint64(o.flip(false)), Float: o.IsFloat()}
	switch o.Size {
	case 1:
		x.Of8 = view[uint8](c, o)
	case 2:
		x.Of16 = view[uint16](c, o)
	case 4:
		x.Of32 = view[uint32](c, o)
	case 8:
		x.Of64 = view[uint64](c, o)
	}
	return x
}

// findStray runs k on an index on the card, and waits for the first element that it finds outside [0, limit), or -1.
func (c *call) findStray(index operand, limit int, k gokernel.FindStray) int {
	k.First, k.Index, k.N, k.Limit = c.newSearch(), c.numbersOf(index), index.Len, uint64(limit)
	c.launchGo(k.N, gokernel.Few, &k)
	return c.found(k.First)
}

// flagPresent flags the elements of an index on the card that are not -1. It refuses one that is no row of so many.
func (c *call) flagPresent(index operand, rows int) operand {
	flags := c.scratchFor(flagElem, index.Len)
	if at := c.findStray(index, rows, gokernel.FindStray{Flags: view[bool](c, flags), Missing: index.IsSigned()}); at >= 0 {
		c.require(jobs.NeitherRowNorMissing(c.fn, at, c.integerAt(index, at), rows))
	}
	return flags
}

// limitOf returns the least index into target that is out of range, for a kernel that sees a negative one as large.
func limitOf(index, target operand) uint64 {
	if index.IsSigned() {
		return min(uint64(target.Len), signBit(index.Size))
	}
	return uint64(target.Len)
}

// integerAt waits, and returns an element for an error's message.
func (c *call) integerAt(o operand, i int) any {
	bits := c.read(o.at(i), o.Size)
	if unused := 64 - 8*o.Size; o.IsSigned() {
		return int64(bits) << unused >> unused
	}
	return bits
}

func (c *call) refuseIndex(index operand, at int, target operand) {
	c.require(check.Invalid(c.fn, "%s[%d] is %d, outside [0, len(%s)), which is [0, %d)", index.Name, at, c.integerAt(index, at), target.Name, target.Len))
}

// refuseRepeat names the first index that has occurred before.
func (c *call) refuseRepeat(index operand) {
	seen := map[int64]int{}
	for i, x := range c.onHost(c.converted(intElem, index)) {
		if earlier, repeated := seen[x]; repeated {
			c.require(check.Invalid(c.fn, "%s[%d] and %[1]s[%[3]d] are both %d, but the indices must be distinct", index.Name, earlier, i, x))
		}
		if seen[x] = i; !c.goesOn(i) {
			return
		}
	}
}

// flaggedIndices puts index and flags on the card, and refuses a flagged element that is no index into target.
func (c *call) flaggedIndices(index, flags backend.Array, target operand) (indices, marks operand) {
	if indices, marks = c.reading(index), c.reading(flags); index.Size < 4 {
		indices = c.widened(indices)
	}
	search := c.newSearch()
	c.launchGo(flags.Len, gokernel.Some, &gokernel.FindOutside{First: search, Index: c.indicesOf(indices), Flags: view[bool](c, marks), Limit: limitOf(indices, target)})
	if at := c.found(search); at >= 0 {
		c.refuseIndex(indices, at, target)
	}
	return indices, marks
}

func (b session) GatherFlagged(dst, src, index, flags backend.Array) error {
	return b.run(func(c *call) {
		out, in := c.usePlain(dst), c.reading(src)
		indices, marks := c.flaggedIndices(index, flags, in)
		c.upload(&out)
		c.gatherUnits(out, in, indices, view[bool](c, marks))
		c.download(&out)
	})
}

func (b session) GatherOr(dst, src, index backend.Array, missing []byte) error {
	return b.run(func(c *call) {
		out, in, indices := c.writing(dst), c.reading(src), c.reading(index)
		flags, onCard := c.flagPresent(indices, src.Len), out
		if onCard.onHost = false; index.Size < 4 {
			indices = c.widened(indices)
		}
		c.fill(onCard, missing)
		c.gatherUnits(out, in, indices, view[bool](c, flags))
		c.download(&out)
	})
}

// gatherUnits takes operands on the card, and flags that may be nil.
func (c *call) gatherUnits(dst, src, index operand, flags []bool) {
	byWidth(unitOf(dst, src), gatherUnits[uint8], gatherUnits[uint16], gatherUnits[uint32], gatherUnits[uint64])(c, dst, src, index, flags)
}

func gatherUnits[U gokernel.Unit](c *call, dst, src, index operand, flags []bool) {
	k := &gokernel.Gather[U]{Dst: view[U](c, dst), Src: view[U](c, src), Index: c.indicesOf(index), Flags: flags, Units: unitsIn[U](src)}
	c.launchGo(len(k.Dst), gokernel.Few, k)
}

func (b session) ScatterFlagged(dst, src, index, flags backend.Array) error {
	return b.run(func(c *call) {
		out, in := c.usePlain(dst), c.reading(src)
		indices, marks := c.flaggedIndices(index, flags, out)
		keptIndices, kept := c.scratchFor(indices.Elem, src.Len), c.scratchFor(src.Elem, src.Len)
		c.filter(keptIndices, stored(indices), stored(marks))
		n := c.filter(kept, stored(in), stored(marks))
		c.scatterValid(out, kept.first(n), keptIndices.first(n), false)
	})
}

// scatterUnits moves the elements whose positions, counted from 1, are in a table that find_last has filled.
func scatterUnits[U gokernel.Unit](c *call, dst, src, index operand, winners []uint64) {
	c.launchGo(len(winners)*unitsIn[U](src), 1,
		&gokernel.Scatter[U]{Dst: view[U](c, dst), Src: view[U](c, src), Index: c.indicesOf(index), Winners: winners, Units: unitsIn[U](src)})
}
