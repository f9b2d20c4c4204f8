package cuda

import (
	"math/bits"

	"github.com/godpp/godpp/cuda/internal/gokernel"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/resident"
)

// These are the functions of package vector that move elements by a fixed rule.

// permute runs write, which fills out with the elements of in, and downloads them. In place, it must lose none.
func (c *call) permute(out, in operand, write func()) {
	if out.onHost && out.Address == in.Address {
		c.commit(out, operand{}, write)
		return
	}
	write()
	c.download(&out)
}

func (b session) Reverse(dst, src backend.Array) error {
	return b.run(func(c *call) {
		out, in := c.rewriting(dst, src)
		half := ceilDiv(src.Len, 2) // a middle element is in both
		c.permute(out, in, func() {
			c.exchange(unitOf(out, in), out.first(half), out.from(src.Len-half), in.first(half), in.from(src.Len-half), true)
		})
	})
}

func (b session) Swap(first, second backend.Array) error {
	return b.run(func(c *call) {
		x, y := c.usePlain(first), c.usePlain(second)
		c.upload(&x)
		c.upload(&y)
		swap := func() {
			c.exchange(min(alignmentOf(backend.Elem{Size: x.bytes()}, x.ptr, y.ptr), 8), x, y, x, y, false)
		}
		if x.onHost || y.onHost {
			c.commit(x, y, swap)
		} else {
			swap()
		}
	})
}

func (c *call) exchange(unit int, dstA, dstB, a, b operand, mirrored bool) {
	byWidth(unit, exchange[uint8], exchange[uint16], exchange[uint32], exchange[uint64])(c, dstA, dstB, a, b, mirrored)
}

func exchange[U gokernel.Unit](c *call, dstA, dstB, a, b operand, mirrored bool) {
	k := &gokernel.Exchange[U]{DstA: view[U](c, dstA), DstB: view[U](c, dstB), A: view[U](c, a), B: view[U](c, b), Units: unitsIn[U](a), Mirrored: mirrored}
	c.launchGo(len(k.A), gokernel.Few, k)
}

func (b session) Rotate(dst, src backend.Array, first int) error {
	return b.run(func(c *call) {
		out, in := c.rewriting(dst, src)
		from := in
		if overlap(out, in) {
			from = c.clone(in)
		}
		c.permute(out, in, func() {
			c.copy(out.ptr, from.at(first), from.from(first).bytes())
			c.copy(out.at(src.Len-first), from.ptr, from.first(first).bytes())
		})
	})
}

// strides are the fields of a gokernel.Restride that say where its elements are.
type strides struct{ n, dst, cols, row, col int }

func (c *call) restride(dst, src operand, s strides) {
	byWidth(unitOf(dst, src), restride[uint8], restride[uint16], restride[uint32], restride[uint64])(c, dst, src, s)
}

func restride[U gokernel.Unit](c *call, dst, src operand, s strides) {
	c.launchGo(s.n*unitsIn[U](src), gokernel.Few, &gokernel.Restride[U]{
		Dst: view[U](c, dst), Src: view[U](c, src), N: s.n, Units: unitsIn[U](src), DstStride: s.dst, Cols: s.cols, RowStride: s.row, ColStride: s.col,
	})
}

func (b session) CopyStrided(dst backend.Array, dstStride int, src backend.Array, srcStride, n int) error {
	return b.run(func(c *call) {
		out, in := c.usePlain(dst), c.reading(src)
		if c.err != nil || !out.onHost {
			c.restride(out, in, strides{n, dstStride, 1, srcStride, 0})
			return
		}
		// What lies between the elements of a host slice may be another goroutine's, so it cannot go to the card and back.
		packed, bytes := c.scratchFor(src.Elem, n), make([]byte, n*src.Size)
		c.restride(packed, in, strides{n, 1, 1, srcStride, 0})
		c.transfer(host(bytes), packed.asBytes())
		for i := 0; i < n && c.goesOn(i); i++ {
			copy(dst.Bytes[i*dstStride*dst.Size:], bytes[i*dst.Size:][:dst.Size])
		}
	})
}

// asBytes returns an operand on the card as bytes.
func (o operand) asBytes() operand {
	o.Elem, o.Len = backend.ElemOf[byte](), o.bytes()
	return o
}

// goesOn reports whether the call can take the given step of a loop on the host. Now and then it looks for a cancellation.
func (c *call) goesOn(step int) bool {
	const stepsPerLook = 4096
	return c.err == nil && (step%stepsPerLook != 0 || c.require(c.ctx.Err()))
}

func (b session) Transpose(dst, src backend.Array, rows, cols int) error {
	return b.run(func(c *call) {
		out, in := c.writing(dst), c.reading(src)
		if unitOf(out, in) == src.Size && min(rows, cols) >= gokernel.Square/2 {
			byWidth(src.Size, transpose[uint8], transpose[uint16], transpose[uint32], transpose[uint64])(c, out, in, rows, cols)
		} else {
			c.restride(out, in, strides{src.Len, 1, rows, 1, cols})
		}
		c.download(&out)
	})
}

func transpose[U gokernel.Unit](c *call, dst, src operand, rows, cols int) {
	c.launchBlocks(ceilDiv(rows, gokernel.Square)*ceilDiv(cols, gokernel.Square),
		&gokernel.Transpose[U]{Dst: view[U](c, dst), Src: view[U](c, src), Rows: rows, Cols: cols})
}

// CopyBatch packs the host's slices, so that they cross the bus as one, and then copies everything in one launch.
func (b session) CopyBatch(e backend.Elem, dsts, srcs [][]byte) error {
	return b.run(func(c *call) {
		c.require(e.NeedPlain(c.fn, "srcs"))
		to, from := make([]int64, len(dsts)), make([]int64, len(srcs))
		hostDsts, dstRoom := c.placeBatch("one of dsts", dsts, to)
		hostSrcs, srcRoom := c.placeBatch("one of srcs", srcs, from)
		if c.err != nil {
			return
		}
		packed := make([]byte, max(dstRoom.Len, srcRoom.Len))
		for step, i := range hostSrcs {
			if c.goesOn(step) {
				copy(packed[word(from[i])-srcRoom.ptr:], srcs[i])
			}
		}
		c.transfer(srcRoom, host(packed[:srcRoom.Len]))
		c.copyPieces(to, from, srcs)
		c.transfer(host(packed[:dstRoom.Len]), dstRoom)
		for step, i := range hostDsts {
			if c.goesOn(step) {
				copy(dsts[i], packed[word(to[i])-dstRoom.ptr:])
			}
		}
	})
}

// placeBatch gives the address on the card of each piece that is not empty. It returns those that are on the host, and room for them.
func (c *call) placeBatch(name string, pieces [][]byte, addresses []int64) (onHost []int, room operand) {
	var held resident.Block // neighbours are often parts of one slice
	bytes := 0
	for i := 0; i < len(pieces) && c.goesOn(i); i++ {
		at := raw.Address(pieces[i])
		if addresses[i] = int64(at); len(pieces[i]) == 0 || held.Start <= at && at < held.End {
			continue
		}
		if memory, found := resident.Find(at); found {
			c.use(backend.Named(name, pieces[i]))
			held = memory
		} else {
			onHost, addresses[i], bytes = append(onHost, i), int64(bytes), bytes+len(pieces[i])
		}
	}
	if bytes > 0 {
		room = c.scratchFor(backend.ElemOf[byte](), bytes)
	}
	for _, i := range onHost {
		addresses[i] += int64(room.ptr)
	}
	return onHost, room
}

// copyPieces copies between addresses on the card, in the widest unit that suits them all.
func (c *call) copyPieces(to, from []int64, pieces [][]byte) {
	n, lowest, end, all := len(pieces), int64(1)<<62, int64(0), int64(8)
	for i, piece := range pieces {
		if bytes := int64(len(piece)); bytes > 0 {
			lowest, end, all = min(lowest, to[i], from[i]), max(end, to[i]+bytes, from[i]+bytes), all|to[i]|from[i]|bytes
		}
	}
	if end == 0 {
		return
	}
	shift, table := bits.TrailingZeros64(uint64(all)), make([]int64, 3*n+1) // To, From and Offsets
	offsets := table[2*n:]
	for i, piece := range pieces {
		table[i], table[n+i], offsets[i+1] = (to[i]-lowest)>>shift, (from[i]-lowest)>>shift, offsets[i]+int64(len(piece))>>shift
	}
	memory := operand{Array: backend.Array{Elem: backend.ElemOf[byte](), Len: int(end - lowest)}, ptr: word(lowest)}
	if onCard := tableOf(c, table); c.err == nil {
		byWidth(1<<shift, copyBatch[uint8], copyBatch[uint16], copyBatch[uint32], copyBatch[uint64])(c, memory, onCard, int(offsets[n]))
	}
}

func copyBatch[U gokernel.Unit](c *call, memory operand, table []int64, units int) {
	n := len(table) / 3
	c.launchGo(units, gokernel.Many, &gokernel.CopyBatch[U]{
		Memory: view[U](c, memory), To: table[:n], From: table[n : 2*n], Segments: c.locate(table[2*n:], 1, units, gokernel.Many), N: units,
	})
}
