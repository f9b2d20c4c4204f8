package cuda

import (
	"fmt"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/op"
)

// Inclusive is scan.Inclusive on vectors. Like every scan, it takes 16 bytes of scratch for each 32 KiB.
func Inclusive[T op.Real](s *Stream, dst, src *Vector[T], o op.Op[T]) error {
	return scanVector(s, "cuda.Inclusive", dst, src, nil, o)
}

// Exclusive is scan.Exclusive on vectors. It returns no total, so it need not wait.
func Exclusive[T op.Real](s *Stream, dst, src *Vector[T], init T, o op.Op[T]) error {
	return scanVector(s, "cuda.Exclusive", dst, src, backend.BytesOf(init), o)
}

func scanVector[T any](s *Stream, fn string, dst, src *Vector[T], init []byte, o op.Op[T]) error {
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
	return scanSegments(s, "cuda.SegmentedExclusive", dst, src, "heads", heads, backend.BytesOf(init), o)
}

// InclusiveByKey is scan.InclusiveByKey on vectors.
func InclusiveByKey[K, T op.Real](s *Stream, dst *Vector[T], keys *Vector[K], src *Vector[T], o op.Op[T]) error {
	return scanSegments(s, "cuda.InclusiveByKey", dst, src, "keys", keys, nil, o)
}

// ExclusiveByKey is scan.ExclusiveByKey on vectors.
func ExclusiveByKey[K, T op.Real](s *Stream, dst *Vector[T], keys *Vector[K], src *Vector[T], init T, o op.Op[T]) error {
	return scanSegments(s, "cuda.ExclusiveByKey", dst, src, "keys", keys, backend.BytesOf(init), o)
}

func scanSegments[T, M any](s *Stream, fn string, dst, src *Vector[T], name string, marks *Vector[M], init []byte, o op.Op[T]) error {
	return s.do(fn, func(c *call) {
		out, in, segments := dst.use(c, "dst"), src.use(c, "src"), marks.use(c, name)
		if c.sameLen(segments, in) && c.disjoint(out, segments) && c.elementwise(out, in) {
			if name == "keys" {
				segments = c.marks(sourceOf(backend.EqualRuns, flagElem, new(segments)))
			}
			c.scan(out, in, segments, init, describe(c, o), 0)
		}
	})
}

func (b session) Scan(dst backend.Array, src, heads backend.Source, init []byte, o backend.Op, backward bool) ([]byte, error) {
	return returning(b.do, b.fn, func(c *call) []byte {
		loaded, f := c.load([]backend.Source{src, heads}, []backend.Func{o.Func}, dst)
		if c.err != nil {
			return nil
		}
		out, scan := c.use(dst), c.scan
		var in, marks operand
		if src.Kind == backend.Stored {
			in = *loaded[0].inputs[0]
		} else {
			in = c.elements(loaded[0])
		}
		if heads.Kind != backend.Offsets {
			marks = c.marks(loaded[1])
		} else if s := c.measure(*loaded[1].inputs[0]); c.cover(s, &in, &out) {
			marks = c.headsOf(s)
		}
		if backward {
			scan = c.scanBackward
		}
		operator := newOperator(o, f[0], dst.Elem)
		if init == nil || heads.Kind != backend.NoSource || dst.Len == 0 {
			scan(out, in, marks, init, operator, 0)
			return init
		}
		return c.resultOf(dst.Elem, func(total operand) { scan(out, in, marks, init, operator, total.ptr) })
	})
}

// newChain returns the state of a look-back over that many tiles. It carries on from
// one launch to the next, so a scan in pieces gives the same bits as one launch.
func (c *call) newChain(tiles int) driver.Ptr {
	groups := ceilDiv(tiles, 256) * 8 // of 32 tiles, rounded up so that the chain starts a cache line
	return c.zeros((groups+1+tiles)*kernels.LinkBytes) + word(groups*kernels.LinkBytes)
}

// customBounds are the launch bounds of scan.cuh's kernels with a user's operator, whose partial results take more registers.
const customBounds = "threads, 5"

// marks returns a Marks of strip.cuh.
func (p *program) marks(o operand) string {
	return fmt.Sprintf("Marks{%s, %d, %t}", p.pointer("void", o.ptr), o.Size, o.IsFloat())
}

// scan is plain if marks is zero, and then writes its last result to total, unless that is 0.
// For a product of floats, dst may be a vector with no address, which is not written.
func (c *call) scan(dst, src, marks operand, init []byte, o operator, total driver.Ptr) {
	switch {
	case c.err != nil || src.Len == 0:
	case o.multipliesComplex():
		products, last := c.elements(c.toProducts(stored(src))), c.scratchFor(productOperator.Elem, 1)
		c.scan(products, products, marks, productOf(init), productOperator, last.ptr)
		if c.store(dst, c.fromProducts(o.Elem, products)); total != 0 {
			c.store(operand{Array: backend.Array{Elem: o.Elem, Len: 1}, ptr: total}, c.fromProducts(o.Elem, last))
		}
	case o.fitsStrips(dst, src):
		c.scanStrips(dst, src, marks, init, o, total)
	default:
		c.fetch(&src)
		c.reserve(&dst)
		c.scanWarps(dst, src, c.flags(marks), init, o, total)
		c.download(&dst)
	}
}

// scanStrips scans words in one pass.
func (c *call) scanStrips(dst, src, marks operand, init []byte, o operator, total driver.Ptr) {
	chain := c.newChain(src.tiles(src.Len))
	c.reserve(&dst)
	c.reserve(&src)
	c.reserve(&marks)
	var step func(lo, hi int)
	if o.isEmbedded() {
		kind, last := "scan", []word{total}
		if marks.Size > 0 {
			kind, last = "segments", []word{marks.ptr, word(marks.Size), flag(marks.IsFloat())}
		}
		f, neutral := c.embedded(kind, o)
		args := append([]word{chain, dst.ptr, src.ptr, word(src.Len), neutral, wordOf(init), flag(init != nil)}, last...)
		step = func(lo, hi int) { c.launch(f, src.tiles(hi-lo), args...) }
	} else {
		p, t := c.newProgram(), src.wordType()
		p.include("scan.cuh")
		p.compile(customBounds, fmt.Sprintf("scanTile<%t>(%s, %s, %s, hi, custom<%s>(%s), %s, %t, %s, %s);", marks.Size > 0, p.pointer("Chain", chain),
			p.array(&dst), p.array(&src), t, o.lambda(p, t), p.value(t, scalar(uint64(wordOf(init)))), init != nil, p.pointer(t, total), p.marks(marks)))
		step = func(lo, hi int) { p.launch(src.tiles(hi-lo), 0, src.Len) }
	}
	c.input(&src, &marks)
	c.output(&dst)
	c.inPieces(src.Len, step)
}

// warpTiles returns the items of a lane and the number of tiles, for the kernels of general.cuh.
func warpTiles(e backend.Elem, n int) (items, tiles int) {
	items = itemsIn(32, e.Size, 8)
	return items, ceilDiv(n, kernels.Rounds*32*items)
}

// scanWarps scans elements of any size on the card, in two passes.
func (c *call) scanWarps(dst, src, heads operand, init []byte, o operator, total driver.Ptr) {
	items, tiles := warpTiles(src.Elem, src.Len)
	t, start := cType(src.Elem, dst.ptr, src.ptr), make([]byte, src.Size)
	copy(start, init)
	var totals, totalHeads operand
	pass := func(dst driver.Ptr) {
		p := c.newProgram()
		p.include("general.cuh")
		fields := []word{dst, src.ptr, heads.ptr, totals.ptr, totalHeads.ptr, total, flag(init != nil)}
		p.compile("threads", fmt.Sprintf("scanWarps<%d>(%s, hi, %s, %s);", items, p.value("ScanPass<"+t+">", raw.Slice[byte](fields)), p.value(t, start), o.lambda(p, t)))
		p.launch(ceilDiv(32*tiles, kernels.Threads), 0, src.Len)
	}
	if tiles > 1 {
		totals, totalHeads = c.scratchFor(src.Elem, tiles), c.scratchFor(flagElem, tiles)
		pass(0)
		c.scanWarps(totals, totals, totalHeads, nil, o, 0)
	}
	pass(dst.ptr)
}

// scanBackward is scan from the other end. An element that comes before a head starts a segment of the reversed input.
func (c *call) scanBackward(dst, src, heads operand, init []byte, o operator, total driver.Ptr) {
	if src.Len == 0 {
		return
	}
	reversed, tails := c.scratchFor(src.Elem, src.Len), operand{}
	c.fetch(&src, &heads)
	c.reserve(&dst)
	if c.reverse(reversed, src); heads.Size > 0 {
		tails = c.scratchFor(flagElem, src.Len)
		c.set(tails.ptr, 1, 1)
		c.reverse(tails.from(1), heads)
	}
	c.scan(reversed, reversed, tails, init, o.swapped(), total)
	c.reverse(dst, reversed)
	c.download(&dst)
}
