package cuda

import (
	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/kernel/masks"
)

// These are package bitmap, and the filters and the reduction under a bitmap.

// readingBits returns a caller's bitmap on the card.
func (c *call) readingBits(b backend.Bitmap) gokernel.Bitmap {
	bits := gokernel.Bitmap{Offset: b.Offset, Len: b.Len}
	if b.Bytes.Len > 0 {
		bits.Bytes = view[uint8](c, c.reading(b.Bytes))
	}
	return bits
}

// writeBits has write set a caller's bitmap. One on the host is uploaded first, for the bits around its rows.
func (c *call) writeBits(dst backend.Bitmap, write func(gokernel.Bitmap)) {
	out := c.use(dst.Bytes)
	c.upload(&out)
	write(gokernel.Bitmap{Bytes: view[uint8](c, out), Offset: dst.Offset, Len: dst.Len})
	c.download(&out)
}

// rowsOf returns n rows of a bitmap that has bytes, from the given one on.
func rowsOf(b gokernel.Bitmap, first, n int) gokernel.Bitmap {
	start := b.Offset + first
	return gokernel.Bitmap{Bytes: b.Bytes[start/8 : masks.ByteLen(start+n)], Offset: start % 8, Len: n}
}

func (c *call) packBits(dst backend.Bitmap, flags operand) {
	c.writeBits(dst, func(out gokernel.Bitmap) {
		c.launchGo(len(out.Bytes), 1, &gokernel.PackBits{Dst: out, Flags: view[bool](c, flags)})
	})
}

// unpackBits sets flags to the rows of src, or to those that index gives if it is not zero. All are on the card.
func (c *call) unpackBits(flags operand, src gokernel.Bitmap, index operand) {
	c.launchGo(flags.Len, gokernel.Few, &gokernel.UnpackBits{Flags: view[bool](c, flags), Src: src, Index: c.numbersOf(index)})
}

// flagsOf returns a caller's bitmap as flags on the card.
func (c *call) flagsOf(mask backend.Bitmap) source {
	flags := c.scratchFor(flagElem, mask.Len)
	c.unpackBits(flags, c.readingBits(mask), operand{})
	return stored(flags)
}

func (c *call) combineBits(dst, a, b gokernel.Bitmap, logic masks.Logic) {
	c.launchGo(len(dst.Bytes), 1, &gokernel.CombineBits{Dst: dst, A: a, B: b, Both: uint8(logic.Both), OfA: uint8(logic.A), OfB: uint8(logic.B)})
}

func (b session) PackBits(dst backend.Bitmap, flags backend.Source) error {
	return b.run(func(c *call) {
		made := c.elements(c.loadOne(flags, dst.Bytes))
		if flags.Kind == backend.Mapped {
			c.wait() // for a panic, before anything is written
		}
		c.packBits(dst, made)
	})
}

func (b session) UnpackBits(dst backend.Array, src backend.Bitmap) error {
	return b.run(func(c *call) {
		out := c.writing(dst)
		c.unpackBits(out, c.readingBits(src), operand{})
		c.download(&out)
	})
}

func (b session) GatherBits(dst, src backend.Bitmap, index backend.Array) error {
	return b.run(func(c *call) {
		rows := c.reading(index)
		flags := c.flagPresent(rows, src.Len)
		c.unpackBits(flags, c.readingBits(src), rows)
		c.packBits(dst, flags)
	})
}

func (b session) CombineBits(dst, first, second backend.Bitmap, logic masks.Logic) error {
	return b.run(func(c *call) {
		x, y := c.readingBits(first), c.readingBits(second)
		c.writeBits(dst, func(out gokernel.Bitmap) { c.combineBits(out, x, y, logic) })
	})
}

func (b session) CountBits(src backend.Bitmap) (int, error) {
	return returning(b.do, b.fn, func(c *call) int {
		if src.Bytes.Len == 0 {
			return src.Len
		}
		total := zerosOf[uint64](c, 1)
		c.launchGo(src.Bytes.Len, gokernel.Some, &gokernel.CountBits{Total: total, Src: c.readingBits(src)})
		return int(c.read(operandOf(total).ptr, 8))
	})
}

func (b session) FilterMasked(dst backend.Output, src backend.Source, mask backend.Bitmap) error {
	return b.run(func(c *call) {
		in, out := c.loadOne(src), c.outputs(src.Len, dst)[0]
		c.deliver(c.filter(out.operand, in, c.flagsOf(mask)), out)
	})
}

func (b session) ReduceMasked(src backend.Array, mask backend.Bitmap, o backend.Op) ([]byte, error) {
	return returning(b.do, b.fn, func(c *call) []byte {
		_, f := c.load(nil, []backend.Func{o.Func}, src, mask.Bytes)
		in := c.use(src)
		if mask.Bytes.Len > 0 {
			kept := c.scratchFor(src.Elem, src.Len)
			in = kept.first(c.filter(kept, stored(in), c.flagsOf(mask)))
		}
		return c.reduce(stored(in), newOperator(o, f[0], src.Elem))
	})
}
