package cuda

import (
	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/op"
)

// Inclusive is scan.Inclusive on vectors. Like every scan, it takes 16 bytes of scratch for each 32 KiB.
func Inclusive[T op.Real](s *Stream, dst, src *Vector[T], o op.Op[T]) error {
	return scanVector(s, "cuda.Inclusive", dst, src, nil, o)
}

// Exclusive is scan.Exclusive on vectors. It returns no total, so it need not wait.
func Exclusive[T op.Real](s *Stream, dst, src *Vector[T], init T, o op.Op[T]) error {
	return scanVector(s, "cuda.Exclusive", dst, src, new(backend.Bits(init)), o)
}

func scanVector[T any](s *Stream, fn string, dst, src *Vector[T], init *uint64, o op.Op[T]) error {
	return s.do(fn, func(c *call) {
		if out, in := dst.use(c, "dst"), src.use(c, "src"); c.elementwise(out, in) {
			c.scan(out, in, operand{}, init, describe(c, o), 0)
		}
	})
}

// SegmentedInclusive is scan.SegmentedInclusive on vectors.
func SegmentedInclusive[T op.Real](s *Stream, dst, src *Vector[T], heads *Vector[bool], o op.Op[T]) error {
	return scanSegments(s, "cuda.SegmentedInclusive", dst, src, "heads", heads, nil, o)
}

// SegmentedExclusive is scan.SegmentedExclusive on vectors.
func SegmentedExclusive[T op.Real](s *Stream, dst, src *Vector[T], heads *Vector[bool], init T, o op.Op[T]) error {
	return scanSegments(s, "cuda.SegmentedExclusive", dst, src, "heads", heads, new(backend.Bits(init)), o)
}

// InclusiveByKey is scan.InclusiveByKey on vectors.
func InclusiveByKey[K, T op.Real](s *Stream, dst *Vector[T], keys *Vector[K], src *Vector[T], o op.Op[T]) error {
	return scanSegments(s, "cuda.InclusiveByKey", dst, src, "keys", keys, nil, o)
}

// ExclusiveByKey is scan.ExclusiveByKey on vectors.
func ExclusiveByKey[K, T op.Real](s *Stream, dst *Vector[T], keys *Vector[K], src *Vector[T], init T, o op.Op[T]) error {
	return scanSegments(s, "cuda.ExclusiveByKey", dst, src, "keys", keys, new(backend.Bits(init)), o)
}

func scanSegments[T, M any](s *Stream, fn string, dst, src *Vector[T], name string, marks *Vector[M], init *uint64, o op.Op[T]) error {
	return s.do(fn, func(c *call) {
		out, in, segments := dst.use(c, "dst"), src.use(c, "src"), marks.use(c, name)
		if (name == "heads" || c.numbers(segments)) && c.sameLen(segments, in) && c.disjoint(out, segments) && c.elementwise(out, in) {
			c.scan(out, in, segments, init, describe(c, o), 0)
		}
	})
}

func (b session) Scan(dst, src, segments backend.Array, init *uint64, o backend.Op) (uint64, error) {
	return returning(b.do, b.fn, func(c *call) uint64 {
		c.scan(c.use(dst), c.use(src), c.useIfSized(segments), init, o, c.resultPtr())
		if src.Len == 0 && init != nil {
			return *init
		}
		return c.result()
	})
}

// newChain returns the state of a look-back over src's tiles. It carries on from
// one launch to the next, so a scan in pieces gives the same bits as one launch.
func (c *call) newChain(src operand) driver.Ptr {
	return c.zeros((src.tiles(src.Len) + 1) * kernels.LinkBytes)
}

// scan is plain if segments is zero, and then writes its last result to total, unless that is 0.
// For a product of floats, dst may be a vector with no address, which is not written.
func (c *call) scan(dst, src, segments operand, init *uint64, o backend.Op, total driver.Ptr) {
	kind := "scan"
	if segments.Size > 0 {
		kind = "segments"
	}
	f, neutral := c.operatorKernel(kind, o, src)
	if c.err != nil {
		return
	}
	c.input(&src, &segments)
	c.output(&dst)
	var start word
	if init != nil {
		start = word(*init)
	}
	args := []word{c.newChain(src), dst.ptr, src.ptr, word(src.Len), neutral, start, flag(init != nil), total}
	if segments.Size > 0 {
		args = append(args[:len(args)-1], segments.ptr, word(segments.Size), flag(segments.IsFloat()))
	}
	c.inPieces(src.Len, func(lo, hi int) { c.launch(f, src.tiles(hi-lo), args...) })
}
