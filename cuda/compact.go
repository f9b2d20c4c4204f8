package cuda

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/op"
)

// Flagged is compact.Flagged on vectors. dst is at least as long as src, and may
// be src. The result is a view of its start, and the rest is untouched. It waits.
func Flagged[T any](s *Stream, dst, src *Vector[T], keep *Vector[bool]) (*Vector[T], error) {
	return returning(s.do, "cuda.Flagged", func(c *call) *Vector[T] {
		in, flags := src.use(c, "src"), keep.use(c, "keep")
		out := c.outputPart(in, dst.use(c, "dst"))
		c.disjoint(out, flags)
		c.sameLen(flags, in)
		return dst.View(0, c.pack(out, in, &flags, 0))
	})
}

// Unique is compact.Unique on vectors. dst and the result are as for [Flagged]. It waits.
func Unique[T op.Real](s *Stream, dst, src *Vector[T]) (*Vector[T], error) {
	return returning(s.do, "cuda.Unique", func(c *call) *Vector[T] {
		in := src.use(c, "src")
		out := c.outputPart(in, dst.use(c, "dst"))
		return dst.View(0, c.unique(out, in))
	})
}

// Split is compact.Split on vectors. It waits.
func Split[T any](s *Stream, dst, src *Vector[T], flags *Vector[bool]) (trues int, err error) {
	return returning(s.do, "cuda.Split", func(c *call) int {
		out, in, marks := dst.use(c, "dst"), src.use(c, "src"), flags.use(c, "flags")
		c.sameLen(out, in)
		c.sameLen(marks, in)
		c.disjoint(out, in, marks)
		return c.split(out, in, marks)
	})
}

// ReduceByKey is reduce.ByKey on vectors. The outputs and results are as for
// [Flagged]. With keys as dstKeys, it takes scratch for a copy of them. It waits.
func ReduceByKey[K, T op.Real](s *Stream, dstKeys *Vector[K], dstVals *Vector[T], keys *Vector[K], vals *Vector[T], o op.Op[T]) (*Vector[K], *Vector[T], error) {
	runs, err := returning(s.do, "cuda.ReduceByKey", func(c *call) int {
		inKeys, inVals := keys.use(c, "keys"), vals.use(c, "vals")
		outKeys, outVals := c.outputPart(inKeys, dstKeys.use(c, "dstKeys")), c.outputPart(inVals, dstVals.use(c, "dstVals"))
		c.sameLen(inKeys, inVals)
		c.disjoint(outKeys, inVals, outVals)
		c.disjoint(outVals, inKeys)
		return c.reduceByKey(outKeys, outVals, inKeys, inVals, describe(c, o))
	})
	if err != nil {
		return nil, nil, err
	}
	return dstKeys.View(0, runs), dstVals.View(0, runs), nil
}

// outputPart returns the part of dst that a selection from src could fill.
func (c *call) outputPart(src, dst operand) operand {
	if dst.Len < src.Len {
		c.require(check.Invalid(c.fn, "len(%s) is %d, but must be at least len(%s), which is %d", dst.Name, dst.Len, src.Name, src.Len))
	}
	dst.Len = src.Len
	c.elementwise(dst, src)
	return dst
}

func (b session) Flagged(dst backend.Output, src, keep backend.Array) error {
	return b.run(func(c *call) {
		in, flags, out := c.use(src), c.use(keep), c.outputs(src.Len, dst)[0]
		c.deliver(c.pack(out.operand, in, &flags, 0), out)
	})
}

func (b session) Unique(dst backend.Output, src backend.Array) error {
	return b.run(func(c *call) {
		in, out := c.use(src), c.outputs(src.Len, dst)[0]
		c.deliver(c.unique(out.operand, in), out)
	})
}

func (b session) Split(dst, src, flags backend.Array) (int, error) {
	return returning(b.do, b.fn, func(c *call) int { return c.split(c.use(dst), c.use(src), c.use(flags)) })
}

// pack moves the marked elements to the start of dst, and returns their number. With no marks
// it takes the first of each run. The others follow if trues points to that number.
func (c *call) pack(dst, src operand, marks *operand, trues word) int {
	if !c.words(src, dst) || src.Len == 0 {
		return 0
	}
	f, chain := c.kernel("select_"+src.wordType()), c.newChain(src)
	if c.input(&src); marks == nil {
		marks = &src
	} else {
		c.input(marks)
	}
	c.inPieces(src.Len, func(lo, hi int) {
		c.launch(f, src.tiles(hi-lo), chain, dst.ptr, src.ptr, word(src.Len), c.resultPtr(), trues, marks.ptr, word(marks.Size), flag(marks.IsFloat()))
	})
	return int(c.result())
}

func (c *call) unique(dst, src operand) int {
	c.numbers(src)
	return c.pack(dst, src, nil, 0)
}

func (c *call) split(dst, src, flags operand) int {
	if !c.words(src, dst) {
		return 0
	}
	f, count := c.kernel("count_flags"), c.zeros(8)
	c.input(&flags)
	c.inPieces(flags.Len, func(lo, hi int) { c.launch(f, c.blocksFor(ceilDiv(hi-lo, 32)), count, flags.at(lo), word(hi-lo)) })
	flags.onHost = false
	c.reserve(&dst)
	trues := c.pack(dst, src, &flags, count)
	c.download(&dst)
	return trues
}

func (c *call) reduceByKey(dstKeys, dstVals, keys, vals operand, o backend.Op) int {
	f, neutral := c.operatorKernel("runs", o, vals)
	if !c.numbers(keys) || keys.Len == 0 {
		return 0
	}
	chain := c.newChain(vals)
	if overlap(dstKeys, keys) {
		keys = c.clone(keys) // a tile reads its keys again after it has published
	}
	c.input(&keys, &vals)
	c.inPieces(vals.Len, func(lo, hi int) {
		c.launch(f, vals.tiles(hi-lo), chain, dstKeys.ptr, dstVals.ptr, vals.ptr, word(vals.Len), neutral, c.resultPtr(),
			keys.ptr, word(keys.Size), flag(keys.IsFloat()))
	})
	return int(c.result())
}
