package cuda

import (
	"fmt"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/cuda/internal/kernels"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
)

// Reduce is reduce.Reduce on a vector. It waits.
func Reduce[T op.Real](s *Stream, src *Vector[T], o op.Op[T]) (T, error) {
	return reduceVector(s, "cuda.Reduce", src, o)
}

// Sum is reduce.Sum on a vector. It waits.
func Sum[T op.Real](s *Stream, src *Vector[T]) (T, error) {
	return reduceVector(s, "cuda.Sum", src, op.Sum[T]())
}

func reduceVector[T any](s *Stream, fn string, src *Vector[T], o op.Op[T]) (T, error) {
	result, err := returning(s.do, fn, func(c *call) []byte { return c.reduce(stored(src.use(c, "src")), describe(c, o)) })
	return backend.FromBytes[T](result), err
}

// ReduceInto is [Reduce] into the one element of dst. It does not wait, so it can be captured.
func ReduceInto[T op.Real](s *Stream, dst, src *Vector[T], o op.Op[T]) error {
	return s.do("cuda.ReduceInto", func(c *call) {
		out, in, operator := dst.use(c, "dst"), src.use(c, "src"), describe(c, o)
		if out.Len != 1 {
			c.require(check.Invalid(c.fn, "len(dst) is %d, but must be 1", out.Len))
		}
		if c.disjoint(out, in) {
			c.reduceInto(out, stored(in), operator)
		}
	})
}

// Dot is reduce.Dot on vectors. It waits.
func Dot[T op.Real](s *Stream, x, y *Vector[T]) (T, error) {
	result, err := returning(s.do, "cuda.Dot", func(c *call) []byte {
		left, right := x.use(c, "x"), y.use(c, "y")
		c.sameLen(left, right)
		return c.dot(left, right)
	})
	return backend.FromBytes[T](result), err
}

// ArgMin is reduce.ArgMin on a vector. It waits.
func ArgMin[T op.Real](s *Stream, src *Vector[T]) (int, error) {
	return returning(s.do, "cuda.ArgMin", func(c *call) int { return c.argExtreme(src.use(c, "src"), false) })
}

// ArgMax is reduce.ArgMax on a vector. It waits.
func ArgMax[T op.Real](s *Stream, src *Vector[T]) (int, error) {
	return returning(s.do, "cuda.ArgMax", func(c *call) int { return c.argExtreme(src.use(c, "src"), true) })
}

func (b session) Reduce(src backend.Source, o backend.Op) ([]byte, error) {
	return returning(b.do, b.fn, func(c *call) []byte {
		loaded, f := c.load([]backend.Source{src}, []backend.Func{o.Func})
		return c.reduce(loaded[0], newOperator(o, f[0], src.Elem))
	})
}

func (b session) Count(flags backend.Source) (int, error) {
	return returning(b.do, b.fn, func(c *call) int { return int(c.read(c.count(c.loadOne(flags)), 8)) })
}

func (b session) Find(flags backend.Source) (int, error) {
	return returning(b.do, b.fn, func(c *call) int {
		s, first, p := c.loadOne(flags), c.borrow(8), c.newProgram()
		c.fetch(s.inputs...)
		c.set(first, 0xFF, 8)
		p.compile("threads", "findFirst("+p.pointer("u64", first)+", hi, "+p.lazy(s)+");")
		p.launch(min(batchesIn(s.Len), 4*c.properties.SMs), 0, s.Len) // few enough to run at once, and so in order
		return int(c.read(first, 8))
	})
}

func (b session) ArgExtremesFunc(src backend.Array, cmp backend.Func, wantLeast, wantGreatest bool) (least, greatest int, err error) {
	err = b.run(func(c *call) {
		loaded, f := c.load([]backend.Source{backend.Indices[int64](src.Len)}, []backend.Func{cmp}, src)
		in := c.use(src)
		c.fetch(&in)
		winner := func(wanted bool, winningClass int) int {
			if !wanted {
				return -1
			}
			better := operator{Elem: intElem, identity: backend.BytesOf(int64(-1)), code: func(p *program) string {
				return fmt.Sprintf("signClass(%s(%s[b], %[2]s[a])) == %s ? b : a", p.function(f[0]), p.array(&in), p.number(winningClass))
			}}
			return int(wordOf(c.reduce(loaded[0], better)))
		}
		least, greatest = winner(wantLeast, 0), winner(wantGreatest, 2)
	})
	return least, greatest, err
}

func (b session) Dot(x, y backend.Array) ([]byte, error) {
	return returning(b.do, b.fn, func(c *call) []byte { return c.dot(c.use(x), c.use(y)) })
}

func (b session) ArgExtreme(src backend.Array, greatest bool) (int, error) {
	return returning(b.do, b.fn, func(c *call) int { return c.argExtreme(c.use(src), greatest) })
}

// returning makes a call that waits and has a result, which is zero on an error.
func returning[R any](do func(string, func(*call)) error, fn string, f func(*call) R) (R, error) {
	var result, none R
	if err := do(fn, func(c *call) { result = f(c); c.wait() }); err != nil {
		return none, err
	}
	return result, nil
}

// count returns where the number of true flags will be on the card.
func (c *call) count(flags source) driver.Ptr {
	total, n := c.zeros(8), flags.Len
	c.fetch(flags.inputs...)
	switch flags.Kind {
	case backend.Tested:
		c.launch(c.kernel("count_"+flags.inputs[0].wordType()), countingBlocks(n), flags.withTest(0, n, total)...)
	case backend.Stored, backend.EqualRuns:
		c.launch(c.kernel("count_flags"), c.blocksFor(ceilDiv(n, 32)), total, c.elements(flags).ptr, word(n))
	default:
		p, batch := c.newProgram(), batchOf(16, flags)
		p.compile("threads", fmt.Sprintf("u64 mine = 0;\nforElements<%d>(lo, hi, %s, [&](i64, u8 flag) { mine += flag; });\naddUp(%s, mine);",
			batch, p.lazy(flags), p.pointer("u64", total)))
		p.launch(countingBlocks(n), 0, n)
	}
	return total
}

// countingBlocks returns a grid of many short blocks, so that the last to finish do not leave the card idle for long.
func countingBlocks(n int) int { return batchesIn(ceilDiv(n, 16)) }

func (c *call) reduce(src source, o operator) []byte {
	return c.resultOf(o.Elem, func(dst operand) { c.reduceInto(dst, src, o) })
}

// reduceInto writes one element on the card.
func (c *call) reduceInto(dst operand, src source, o operator) {
	switch {
	case c.err != nil:
	case src.Len == 0:
		c.fill(dst, o.identity)
	case o.multipliesComplex():
		total := c.scratchFor(productOperator.Elem, 1)
		c.reduceInto(total, c.toProducts(src), productOperator)
		c.store(dst, c.fromProducts(o.Elem, total))
	case o.opcode == kernel.ProdOp && o.IsFloat(): // a tile's own product may be out of range, and only a scan carries the running one along
		c.scan(operand{Array: backend.Array{Elem: o.Elem, Len: src.Len}}, c.elements(src), operand{}, nil, o, dst.ptr)
	case o.isEmbedded() && src.Kind == backend.Stored:
		in := *src.inputs[0]
		f, neutral := c.embedded("reduce", o)
		c.input(&in)
		totals := c.totalsOf(in.Elem, in.tiles(in.Len), dst.ptr)
		c.inPieces(in.Len, func(lo, hi int) {
			c.launch(f, in.tiles(hi-lo), totals.at(in.tiles(lo)), in.at(lo), word(hi-lo), neutral)
		})
		c.reduceTotals(dst, totals, o)
	default:
		c.fetch(src.inputs...)
		items, tiles := warpTiles(o.Elem, src.Len)
		p, t, totals := c.newProgram(), cType(o.Elem), c.totalsOf(o.Elem, tiles, dst.ptr)
		p.include("general.cuh")
		p.compile("threads", fmt.Sprintf("reduceWarps<%d, %t>(%s, hi, %s, %s);", items, o.opcode != kernel.NoOpcode, p.pointer(t, totals.ptr), p.lazy(src), o.lambda(p, t)))
		p.launch(ceilDiv(32*tiles, kernels.Threads), 0, src.Len)
		c.reduceTotals(dst, totals, o)
	}
}

// reduceTotals finishes a reduction, unless totals is dst.
func (c *call) reduceTotals(dst, totals operand, o operator) {
	if totals.Len > 1 {
		c.reduceInto(dst, stored(totals), o)
	}
}

// totalsOf returns room for the total of each tile, which for one tile is dst.
func (c *call) totalsOf(e backend.Elem, tiles int, dst driver.Ptr) operand {
	if tiles > 1 {
		return c.scratchFor(e, tiles)
	}
	return operand{Array: backend.Array{Elem: e, Len: tiles}, ptr: dst}
}

func (c *call) dot(x, y operand) []byte {
	sum := sumOf(x.Elem)
	if c.err != nil || x.Len == 0 {
		return nil
	}
	if !x.IsNumber() {
		return byOtherNumber(x.Elem, otherDot[uint8], otherDot[uint16], otherDot[complex64], otherDot[complex128])(c, x, y)
	}
	f := c.kernel("dot_" + x.wrappingType())
	_, zero := c.embedded("reduce", sum)
	c.input(&x, &y)
	totals := c.scratchFor(x.Elem, x.tiles(x.Len))
	c.inPieces(x.Len, func(lo, hi int) {
		c.launch(f, x.tiles(hi-lo), totals.at(x.tiles(lo)), x.at(lo), y.at(lo), word(hi-lo), zero)
	})
	return c.reduce(stored(totals), sum)
}

var (
	findWinners = orderedKernel{"FindWinners", "search.cuh"}
	locateLeast = orderedKernel{"LocateLeast", "search.cuh"}
)

func (c *call) argExtreme(src operand, greatest bool) int {
	if !c.require(src.NeedPlain(c.fn, src.Name)) || src.Len == 0 {
		return -1
	}
	by, blocks := order{key: src.Elem, descending: greatest}, c.blocksFor(ceilDiv(src.Len, 16))
	winners := c.borrow(16 * blocks)
	c.fetch(&src)
	c.launchOrdered(findWinners, by, blocks, winners, src.ptr, word(src.Len))
	c.launchOrdered(locateLeast, by, 1, c.resultPtr(), winners, word(blocks), src.ptr, word(src.Len))
	return int(c.result())
}
