package cuda

import (
	"github.com/godpp/godpp/internal/backend/offload"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/op"
)

// Fill is vector.Fill on a vector.
func Fill[T any](s *Stream, dst *Vector[T], value T) error {
	return s.do("cuda.Fill", func(c *call) { c.fill(dst.use(c, "dst"), offload.Bits(value)) })
}

// Sequence is vector.Sequence on a vector.
func Sequence[T op.Real](s *Stream, dst *Vector[T], first, step T) error {
	return s.do("cuda.Sequence", func(c *call) { c.sequence(dst.use(c, "dst"), offload.Bits(first), offload.Bits(step)) })
}

// Copy is vector.Copy on vectors of any type.
func Copy[T any](s *Stream, dst, src *Vector[T]) error {
	return s.do("cuda.Copy", func(c *call) {
		if out, in := dst.use(c, "dst"), src.use(c, "src"); c.sameLen(out, in) && c.disjoint(out, in) {
			c.copy(out.ptr, in.ptr, in.bytes())
		}
	})
}

// Axpy is vector.Axpy on vectors.
func Axpy[T op.Real](s *Stream, y *Vector[T], a T, x *Vector[T]) error {
	return s.do("cuda.Axpy", func(c *call) { c.axpy(y.use(c, "y"), offload.Bits(a), x.use(c, "x")) })
}

// Gather is vector.Gather on vectors. It waits for the indices to be checked.
func Gather[T any, I op.Integer](s *Stream, dst, src *Vector[T], index *Vector[I]) error {
	return s.do("cuda.Gather", func(c *call) { c.gather(dst.use(c, "dst"), src.use(c, "src"), index.use(c, "index")) })
}

// Scatter is vector.Scatter on vectors. It waits for the indices to be checked. To
// let the last of equal indices win, it takes 8 bytes of scratch for each element of dst.
func Scatter[T any, I op.Integer](s *Stream, dst, src *Vector[T], index *Vector[I]) error {
	return s.do("cuda.Scatter", func(c *call) { c.scatter(dst.use(c, "dst"), src.use(c, "src"), index.use(c, "index"), false) })
}

// ScatterUnique is [Scatter] with no scratch, for indices that the caller promises are distinct.
func ScatterUnique[T any, I op.Integer](s *Stream, dst, src *Vector[T], index *Vector[I]) error {
	return s.do("cuda.ScatterUnique", func(c *call) { c.scatter(dst.use(c, "dst"), src.use(c, "src"), index.use(c, "index"), true) })
}

func (c *call) fill(dst operand, value uint64) {
	if c.words(dst) {
		f := c.kernel("fill_" + dst.wordType())
		c.output(&dst)
		c.inPieces(dst.Len, func(lo, hi int) { c.launch(f, batchesIn(hi-lo), dst.at(lo), word(hi-lo), word(value)) })
	}
}

func (c *call) sequence(dst operand, first, step uint64) {
	if c.numbers(dst) {
		f := c.kernel("sequence_" + dst.wrappingType())
		c.output(&dst)
		c.inPieces(dst.Len, func(lo, hi int) {
			c.launch(f, c.blocksFor(hi-lo), dst.at(lo), word(hi-lo), word(lo), word(first), word(step))
		})
	}
}

func (c *call) axpy(y operand, a uint64, x operand) {
	if c.numbers(y) && c.elementwise(y, x) {
		f := c.kernel("axpy_" + y.wrappingType())
		c.input(&x, &y)
		c.output(&y)
		c.inPieces(y.Len, func(lo, hi int) { c.launch(f, batchesIn(hi-lo), y.at(lo), x.at(lo), word(hi-lo), word(a)) })
	}
}

func (c *call) gather(dst, src, index operand) {
	if !c.words(src) || !c.sameLen(dst, index) || !c.disjoint(dst, src, index) || !c.inRange(&index, src) {
		return
	}
	f := c.kernel("gather_" + src.wordType())
	c.upload(&src)
	c.output(&dst)
	c.inPieces(dst.Len, func(lo, hi int) {
		c.launch(f, batchesIn(hi-lo), dst.at(lo), src.ptr, index.at(lo), word(index.Size), word(hi-lo))
	})
}

func (c *call) scatter(dst, src, index operand, unique bool) {
	if !c.words(src) || !c.sameLen(src, index) || !c.disjoint(dst, src, index) || !c.inRange(&index, dst) {
		return
	}
	var last word
	if !unique {
		last = c.zeros(8 * dst.Len)
		c.launch(c.kernel("find_last"), c.blocksFor(src.Len), last, index.ptr, word(index.Size), word(src.Len))
	}
	c.upload(&src)
	c.upload(&dst)
	c.launch(c.kernel("scatter_"+src.wordType()), c.blocksFor(src.Len), dst.ptr, src.ptr, index.ptr, word(index.Size), word(src.Len), last)
	c.download(&dst)
}

// inRange puts index on the card, and refuses an element that is no index into target.
func (c *call) inRange(index *operand, target operand) bool {
	if !c.numbers(*index) {
		return false
	}
	limit, first := uint64(target.Len), c.borrow(8)
	if index.IsSigned() {
		limit = min(limit, signBit(index.Size)) // the kernel sees a negative index as a large one
	}
	c.set(first, 0xFF, 8)
	c.upload(index)
	c.launch(c.kernel("find_outside"), c.blocksFor(index.Len), first, index.ptr, word(index.Size), word(index.Len), word(limit))
	at := c.read(first, 8)
	if at >= uint64(index.Len) || c.err != nil {
		return c.err == nil
	}
	bits := c.read(index.at(int(at)), index.Size)
	var value any = bits
	if unused := 64 - 8*index.Size; index.IsSigned() {
		value = int64(bits) << unused >> unused
	}
	return c.require(check.Invalid(c.fn, "%s[%d] is %d, outside [0, len(%s)), which is [0, %d)", index.name, at, value, target.name, target.Len))
}
