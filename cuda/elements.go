package cuda

import (
	"cmp"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/op"
)

// Fill is vector.Fill on a vector.
func Fill[T any](s *Stream, dst *Vector[T], value T) error {
	return s.do("cuda.Fill", func(c *call) { c.fill(dst.use(c, "dst"), backend.BytesOf(value)) })
}

// Sequence is vector.Sequence on a vector.
func Sequence[T op.Real](s *Stream, dst *Vector[T], first, step T) error {
	return s.do("cuda.Sequence", func(c *call) { c.sequence(dst.use(c, "dst"), backend.Bits(first), backend.Bits(step)) })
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
	return s.do("cuda.Axpy", func(c *call) {
		if out, in := y.use(c, "y"), x.use(c, "x"); c.elementwise(out, in) {
			c.axpy(out, backend.BytesOf(a), in)
		}
	})
}

// Gather is vector.Gather on vectors. It waits for the indices to be checked.
func Gather[T any, I op.Integer](s *Stream, dst, src *Vector[T], index *Vector[I]) error {
	return s.do("cuda.Gather", func(c *call) {
		if out, in, from := dst.use(c, "dst"), src.use(c, "src"), index.use(c, "index"); c.sameLen(out, from) && c.disjoint(out, in, from) {
			c.gather(out, in, from)
		}
	})
}

// Scatter is vector.Scatter on vectors. It waits for the indices to be checked. To let the last of equal
// indices win, it takes 8 bytes of scratch for each element of dst, but at most 64 for each index.
func Scatter[T any, I op.Integer](s *Stream, dst, src *Vector[T], index *Vector[I]) error {
	return scatterVector(s, "cuda.Scatter", dst, src, index, false)
}

// ScatterUnique is [Scatter] for distinct indices: equal ones are an error. The check takes
// a bit of scratch for each element of dst, but at most 16 bytes for each index.
func ScatterUnique[T any, I op.Integer](s *Stream, dst, src *Vector[T], index *Vector[I]) error {
	return scatterVector(s, "cuda.ScatterUnique", dst, src, index, true)
}

func scatterVector[T, I any](s *Stream, fn string, dst, src *Vector[T], index *Vector[I], unique bool) error {
	return s.do(fn, func(c *call) {
		if out, in, to := dst.use(c, "dst"), src.use(c, "src"), index.use(c, "index"); c.sameLen(in, to) && c.disjoint(out, in, to) {
			c.scatter(out, in, to, unique)
		}
	})
}

func (b session) ForEach(n int, f backend.Func) error {
	return b.run(func(c *call) {
		body, p := c.bind([]backend.Func{f})[0], c.newProgram()
		p.compile("threads", "forEach(lo, hi, "+p.function(body)+");")
		p.launch(batchesIn(n), 0, n)
	})
}

func (b session) Store(dst backend.Array, src backend.Source) error {
	return b.run(func(c *call) {
		in := c.loadOne(src, dst)
		c.store(c.use(dst), in)
	})
}

func (b session) StoreWhere(dst backend.Array, src, flags backend.Source) error {
	return b.run(func(c *call) {
		loaded, _ := c.load([]backend.Source{flags, src}, nil, dst)
		out, p := c.use(dst), c.newProgram()
		c.upload(&out)
		c.storeEach(p, &out, "if (x) assign(out[i], "+p.lazy(loaded[1])+"[i]);", loaded...)
	})
}

func (b session) Replace(dst backend.Array, value []byte, flags backend.Source) error {
	return b.run(func(c *call) {
		chosen, p := c.loadOne(flags, dst), c.newProgram()
		statement := "if (x) assign(out[i], " + p.value(cType(dst.Elem), value) + "); else assign(out[i], " + p.array(chosen.inputs[0]) + "[i]);"
		c.storeEach(p, new(c.use(dst)), statement, chosen)
	})
}

func (b session) Fill(dst backend.Array, value []byte) error {
	return b.run(func(c *call) { c.fill(c.use(dst), value) })
}

func (b session) Sequence(dst backend.Array, first, step uint64) error {
	return b.run(func(c *call) { c.sequence(c.use(dst), first, step) })
}

func (b session) Axpy(y backend.Array, a []byte, x backend.Array) error {
	return b.run(func(c *call) { c.axpy(c.use(y), a, c.use(x)) })
}

func (b session) Gather(dst, src, index backend.Array) error {
	return b.run(func(c *call) { c.gather(c.use(dst), c.use(src), c.use(index)) })
}

func (b session) Scatter(dst, src, index backend.Array, unique bool) error {
	return b.run(func(c *call) { c.scatter(c.use(dst), c.use(src), c.use(index), unique) })
}

func (c *call) fill(dst operand, value []byte) {
	if !c.require(dst.NeedPlain(c.fn, dst.Name)) {
		return
	}
	if dst.isWord() {
		f := c.kernel("fill_" + dst.wordType())
		c.output(&dst)
		c.inPieces(dst.Len, func(lo, hi int) { c.launch(f, batchesIn(hi-lo), dst.at(lo), word(hi-lo), wordOf(value)) })
		return
	}
	one := operand{Array: backend.Array{Elem: dst.Elem, Len: 1, Bytes: value}, onHost: true}
	c.fetch(&one)
	c.reserve(&dst)
	c.pick(dst, one, operand{}, 0, 0)
	c.download(&dst)
}

func (c *call) sequence(dst operand, first, step uint64) {
	switch dst.Size {
	case 1:
		narrowSequence[uint8](c, dst, first, step)
	case 2:
		narrowSequence[uint16](c, dst, first, step)
	default:
		f := c.kernel("sequence_" + dst.wrappingType())
		c.output(&dst)
		c.inPieces(dst.Len, func(lo, hi int) {
			c.launch(f, c.blocksFor(hi-lo), dst.at(lo), word(hi-lo), word(lo), word(first), word(step))
		})
	}
}

func (c *call) axpy(y operand, a []byte, x operand) {
	if !y.IsNumber() {
		byOtherNumber(y.Elem, otherAxpy[uint8], otherAxpy[uint16], otherAxpy[complex64], otherAxpy[complex128])(c, y, a, x)
		return
	}
	f := c.kernel("axpy_" + y.wrappingType())
	c.input(&x, &y)
	c.output(&y)
	c.inPieces(y.Len, func(lo, hi int) { c.launch(f, batchesIn(hi-lo), y.at(lo), x.at(lo), word(hi-lo), wordOf(a)) })
}

func (c *call) gather(dst, src, index operand) {
	if !c.require(src.NeedPlain(c.fn, src.Name)) || !c.inRange(&index, src) {
		return
	}
	if c.upload(&src); !src.isWord() || !dst.isWord() {
		c.reserve(&dst)
		c.pick(dst, src, index, 0, 0)
		c.download(&dst)
		return
	}
	f := c.kernel("gather_" + src.wordType())
	c.output(&dst)
	c.inPieces(dst.Len, func(lo, hi int) {
		c.launch(f, batchesIn(hi-lo), dst.at(lo), src.ptr, index.at(lo), word(index.Size), word(hi-lo))
	})
}

func (c *call) scatter(dst, src, index operand, unique bool) {
	if c.require(src.NeedPlain(c.fn, src.Name)) && c.inRange(&index, dst) {
		c.scatterValid(dst, src, index, unique)
	}
}

// scatterValid takes indices that are on the card, and in range.
func (c *call) scatterValid(dst, src, index operand, unique bool) {
	if unique {
		c.requireDistinct(index, dst.Len)
	}
	var last, hashSlots word
	inWords := src.isWord() && dst.isWord()
	if !unique || !inWords {
		last, hashSlots = c.indexTable(index, dst.Len, 8)
		c.launch(c.kernel("find_last"), c.blocksFor(src.Len), last, hashSlots, index.ptr, word(index.Size), word(src.Len))
	}
	c.upload(&src)
	if c.upload(&dst); inWords {
		c.launch(c.kernel("scatter_"+src.wordType()), c.blocksFor(src.Len), dst.ptr, src.ptr, index.ptr, word(index.Size), word(src.Len), last, hashSlots)
	} else if src.Len > 0 {
		winners := view[uint64](c, operand{Array: backend.Array{Elem: intElem, Len: cmp.Or(int(hashSlots), dst.Len)}, ptr: last})
		byWidth(unitOf(dst, src), scatterUnits[uint8], scatterUnits[uint16], scatterUnits[uint32], scatterUnits[uint64])(c, dst, src, index, winners)
	}
	c.download(&dst)
}

// indexTable returns a cleared table for slotOf in elements.cuh. It has the given number
// of 8-byte words, unless that is more than maxPerIndex for each index: then it is a hash table.
func (c *call) indexTable(index operand, words, maxPerIndex int) (table, hashSlots word) {
	if words > maxPerIndex*index.Len {
		words = 2 * index.Len
		hashSlots = word(words)
	}
	return c.zeros(8 * words), hashSlots
}

// requireDistinct refuses an index that occurs twice. The indices are on the card, and below limit.
func (c *call) requireDistinct(index operand, limit int) {
	table, hashSlots := c.indexTable(index, ceilDiv(limit, 64), 2)
	if _, found := c.findLeast("find_repeat", index, table, hashSlots); found {
		c.refuseRepeat(index)
	}
}

// findLeast runs a kernel that looks through index, and waits for the least number that it finds.
func (c *call) findLeast(kernel string, index operand, args ...word) (least uint64, found bool) {
	result := c.borrow(8)
	c.set(result, 0xFF, 8)
	c.launch(c.kernel(kernel), c.blocksFor(index.Len), append([]word{result, index.ptr, word(index.Size), word(index.Len)}, args...)...)
	least = c.read(result, 8)
	return least, c.err == nil && least != allOnes(8)
}

// inRange puts index on the card in 32 or 64 bits, and refuses an element that is no index into target.
func (c *call) inRange(index *operand, target operand) bool {
	if c.fetch(index); index.Size < 4 {
		*index = c.widened(*index)
	}
	if at, found := c.findLeast("find_outside", *index, word(limitOf(*index, target))); found {
		c.refuseIndex(*index, int(at), target)
	}
	return c.err == nil
}
