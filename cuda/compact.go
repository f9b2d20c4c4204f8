package cuda

import (
	"context"
	"fmt"

	"github.com/godpp/godpp/cuda/internal/kernels"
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
		return dst.View(0, c.filter(out, stored(in), stored(flags)))
	})
}

// Unique is compact.Unique on vectors. dst and the result are as for [Flagged]. It waits.
func Unique[T op.Real](s *Stream, dst, src *Vector[T]) (*Vector[T], error) {
	return returning(s.do, "cuda.Unique", func(c *call) *Vector[T] {
		in := src.use(c, "src")
		out := c.outputPart(in, dst.use(c, "dst"))
		return dst.View(0, c.filter(out, sourceOf(backend.Stored, in.Elem, &in), sourceOf(backend.EqualRuns, flagElem, &in)))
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
		return c.reduceByKey(outKeys, outVals, sourceOf(backend.EqualRuns, flagElem, &inKeys), inVals, describe(c, o))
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

func (b session) Filter(dst backend.Output, src, keep backend.Source) error {
	return b.run(func(c *call) {
		loaded, _ := c.load([]backend.Source{src, keep}, nil)
		out := c.outputs(src.Len, dst)[0]
		c.deliver(c.filter(out.operand, loaded[0], loaded[1]), out)
	})
}

func (b session) FilterPairs(dstKeys, dstVals backend.Output, keep backend.Source, vals backend.Array) error {
	return b.run(func(c *call) {
		heads := c.loadOne(keep, vals)
		keys, values, outs := heads.inputs[0], c.use(vals), c.outputs(vals.Len, dstKeys, dstVals)
		c.fetch(keys, &values)
		flags := stored(c.elements(heads))
		c.filter(outs[0].operand, stored(*keys), flags)
		c.deliver(c.filter(outs[1].operand, stored(values), flags), outs...)
	})
}

func (b session) Choose(dst backend.Output, n int, f backend.Func) error {
	return b.run(func(c *call) {
		choose, p := c.bind([]backend.Func{f})[0], c.newProgram()
		out := c.outputs(n, dst)[0]
		c.deliver(c.filterBy(p, out.operand, n, 4, "(u8*)nullptr, [](i64 i) { return i; }",
			"const auto both = "+p.function(choose)+"(i); assign(value, both.v0); return both.v1;"), out)
	})
}

func (b session) Split(dst, src backend.Array, flags backend.Source) (int, error) {
	return returning(b.do, b.fn, func(c *call) int {
		loaded, _ := c.load([]backend.Source{flags, {Elem: src.Elem, Len: src.Len, Kind: backend.Stored, Inputs: []backend.Array{src}}}, nil, dst)
		out, marks := c.use(dst), c.elements(loaded[0])
		if c.wait(); dst.Address != src.Address { // for a panic, before anything is written
			return c.split(out, *loaded[1].inputs[0], marks)
		}
		spare := c.scratchFor(src.Elem, src.Len)
		trues := c.split(spare, *loaded[1].inputs[0], marks)
		if c.require(c.ctx.Err()) {
			c.ctx = context.Background() // stopping halfway would lose elements
			c.transfer(out, spare)
		}
		return trues
	})
}

func (b session) IsPartitioned(flags backend.Source) (bool, error) {
	return returning(b.do, b.fn, func(c *call) bool {
		all := c.elements(c.loadOne(flags))
		trues := c.read(c.count(stored(all)), 8)
		return c.read(c.count(stored(all.first(int(trues)))), 8) == trues
	})
}

func (b session) SplitBy(dst, offsets backend.Array, buckets backend.Source) error {
	return b.run(func(c *call) {
		s := c.loadOne(buckets, dst, offsets)
		out, outOffsets := c.use(dst), c.use(offsets)
		c.fetch(s.inputs...)
		wide := c.elements(s)
		if at, found := c.findLeast("find_outside", wide, word(offsets.Len-1)); found {
			c.require(check.Invalid(c.fn, "bucket(src[%d]) is %d, outside [0, %d)", at, int64(c.read(wide.at(int(at)), 8)), offsets.Len-1))
		}
		ids, starts := c.converted(backend.ElemOf[uint32](), wide), c.scratchFor(intElem, offsets.Len)
		c.countValues(starts, ids)
		c.scan(starts, starts, operand{}, make([]byte, 8), sumOf(intElem), 0)
		c.reserve(&out)
		c.reserve(&outOffsets)
		c.arrange(out, *s.inputs[0], ids)
		c.convert(outOffsets, starts)
		c.download(&out)
		c.download(&outOffsets)
	})
}

// filter moves the elements of src that keep says to the start of dst, on the card, and returns their number.
func (c *call) filter(dst operand, src, keep source) int {
	n, isStored := src.Len, src.Kind == backend.Stored
	switch {
	case c.err != nil || n == 0:
		return 0
	case keep.Kind == backend.Tested && isStored:
		c.fetch(keep.inputs...)
		_, tiles := filterTiles(dst.Elem, n)
		c.launch(c.kernel("where_"+dst.wordType()), tiles, keep.withTest(0, n, c.newChain(tiles), dst.ptr, c.resultPtr())...)
		return int(c.result())
	case keep.f != nil:
	case !isStored:
		_, tiles := filterTiles(dst.Elem, n)
		c.launch(c.kernel("indices_"+dst.wordType()), tiles, c.newChain(tiles), dst.ptr, word(n), c.resultPtr(), c.elements(keep).ptr)
		return int(c.result())
	case dst.isWord() && src.inputs[0].isWord():
		if marks := c.marks(keep); marks.Size == 1 {
			return c.pack(dst, *src.inputs[0], &marks)
		}
		return c.pack(dst, *src.inputs[0], nil)
	case keep.Kind != backend.Stored:
		keep = stored(c.elements(keep))
	}
	c.fetch(inputsOf(src, keep)...)
	p := c.newProgram()
	p.locals = "const auto values = " + p.lazy(src) + ";\nconst auto flags = " + p.lazy(keep) + ";\n"
	return c.filterBy(p, dst, n, batchOf(16, src, keep), p.array(inputsOf(src, keep)[0])+", [&](i64 i) { return pair(values.load(i), flags.load(i)); }",
		"assign(value, values.apply(i, x.first)); return flags.apply(i, x.second) != 0;")
}

// filterTiles returns the items of a thread and the number of tiles, for filterTile in filter.cuh.
func filterTiles(e backend.Elem, n int) (items, tiles int) {
	items = itemsIn(kernels.TileBytes/kernels.Threads, e.Size, 32)
	return items, ceilDiv(n, items*kernels.Threads)
}

// filterBy runs filterTile with the C++ for its input and load, and the body of its choose(i, x, value).
func (c *call) filterBy(p *program, dst operand, n, batch int, inputAndLoad, choose string) int {
	if n == 0 {
		return 0
	}
	items, tiles := filterTiles(dst.Elem, n)
	bounds := "threads"
	if dst.Size <= 8 {
		bounds = "threads, resident"
	}
	p.include("filter.cuh")
	p.compile(bounds, fmt.Sprintf("filterTile<%d, %d>(%s, %s, hi, %s, %s, [&](i64 i, const auto& x, auto& value) { %s });", items, min(batch, items),
		p.pointer("Chain", c.newChain(tiles)), p.array(&dst), p.pointer("u64", c.resultPtr()), inputAndLoad, choose))
	p.launch(tiles, 0, n)
	return int(c.result())
}

// pack is filter for words and marks. With no marks it takes the first of each run.
func (c *call) pack(dst, src operand, marks *operand) int {
	f, chain := c.kernel("select_"+src.wordType()), c.newChain(src.tiles(src.Len))
	if c.input(&src); marks == nil {
		marks = &src
	} else {
		c.input(marks)
	}
	c.inPieces(src.Len, func(lo, hi int) {
		c.launch(f, src.tiles(hi-lo), chain, dst.ptr, src.ptr, word(src.Len), c.resultPtr(), marks.ptr, word(marks.Size), flag(marks.IsFloat()))
	})
	return int(c.result())
}

// split takes flags that are on the card.
func (c *call) split(dst, src, flags operand) (trues int) {
	if c.err != nil || src.Len == 0 {
		return 0
	}
	if c.reserve(&dst); dst.isWord() && src.isWord() {
		trues = c.splitWords(dst, src, flags)
	} else {
		falses := c.elements(c.mapped(flagElem, stored(flags), "!x"))
		c.fetch(&src)
		trues = c.filter(dst, stored(src), stored(flags))
		c.filter(dst.from(trues), stored(src), stored(falses))
	}
	c.download(&dst)
	return trues
}

// splitWords runs the two passes of select.cuh.
func (c *call) splitWords(dst, src, flags operand) (trues int) {
	blocks := ceilDiv(src.Len, 32*kernels.Threads)
	masks, ends := c.borrow(4*kernels.Threads*blocks), c.scratchFor(backend.ElemOf[uint64](), blocks*kernels.Threads/32+1)
	c.fetch(&src)
	c.launch(c.kernel("pack_flags"), blocks, masks, ends.ptr, flags.ptr, word(src.Len))
	c.scan(ends, ends, operand{}, nil, sumOf(ends.Elem), 0)
	c.launch(c.kernel("split_"+src.wordType()), blocks, dst.ptr, src.ptr, word(src.Len), masks, ends.ptr, c.resultPtr())
	return int(c.result())
}
