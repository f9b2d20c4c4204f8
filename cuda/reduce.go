package cuda

import (
	"slices"

	"github.com/godpp/godpp/cuda/internal/driver"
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
	bits, err := returning(s.do, fn, func(c *call) uint64 { return c.reduce(src.use(c, "src"), describe(c, o)) })
	return backend.FromBits[T](bits), err
}

// ReduceInto is [Reduce] into the one element of dst. It does not wait, so it can be captured.
func ReduceInto[T op.Real](s *Stream, dst, src *Vector[T], o op.Op[T]) error {
	return s.do("cuda.ReduceInto", func(c *call) {
		out, in, operator := dst.use(c, "dst"), src.use(c, "src"), describe(c, o)
		if out.Len != 1 {
			c.require(check.Invalid(c.fn, "len(dst) is %d, but must be 1", out.Len))
		}
		if c.disjoint(out, in) {
			c.reduceInto(out.ptr, in, operator)
		}
	})
}

// Dot is reduce.Dot on vectors. It waits.
func Dot[T op.Real](s *Stream, x, y *Vector[T]) (T, error) {
	bits, err := returning(s.do, "cuda.Dot", func(c *call) uint64 {
		left, right := x.use(c, "x"), y.use(c, "y")
		c.sameLen(left, right)
		return c.dot(left, right)
	})
	return backend.FromBits[T](bits), err
}

// ArgMin is reduce.ArgMin on a vector. It waits.
func ArgMin[T op.Real](s *Stream, src *Vector[T]) (int, error) {
	return returning(s.do, "cuda.ArgMin", func(c *call) int { return c.argExtreme(src.use(c, "src"), false) })
}

// ArgMax is reduce.ArgMax on a vector. It waits.
func ArgMax[T op.Real](s *Stream, src *Vector[T]) (int, error) {
	return returning(s.do, "cuda.ArgMax", func(c *call) int { return c.argExtreme(src.use(c, "src"), true) })
}

func (b session) Reduce(src backend.Array, o backend.Op) (uint64, error) {
	return returning(b.do, b.fn, func(c *call) uint64 { return c.reduce(c.use(src), o) })
}

func (b session) Dot(x, y backend.Array) (uint64, error) {
	return returning(b.do, b.fn, func(c *call) uint64 { return c.dot(c.use(x), c.use(y)) })
}

func (b session) ArgExtreme(src backend.Array, greatest bool) (int, error) {
	return returning(b.do, b.fn, func(c *call) int { return c.argExtreme(c.use(src), greatest) })
}

func (b session) Histogram(counts []int64, src backend.Array, lo, hi float64) error {
	return b.run(func(c *call) { c.histogram(c.use(backend.Named("counts", counts)), c.use(src), lo, hi) })
}

func (b session) Bincount(counts []int64, src backend.Array) error {
	return b.run(func(c *call) { c.bincount(c.use(backend.Named("counts", counts)), c.use(src)) })
}

func (b session) ReduceByKey(dstKeys, dstVals backend.Output, keys, vals backend.Array, o backend.Op) error {
	return b.run(func(c *call) {
		outs := c.outputs(keys.Len, dstKeys, dstVals)
		c.deliver(c.reduceByKey(outs[0].operand, outs[1].operand, c.use(keys), c.use(vals), o), outs...)
	})
}

// returning makes a call that waits and has a result, which is zero on an error.
func returning[R any](do func(string, func(*call)) error, fn string, f func(*call) R) (R, error) {
	var result, none R
	if err := do(fn, func(c *call) { result = f(c); c.wait() }); err != nil {
		return none, err
	}
	return result, nil
}

func describe[T any](c *call, o op.Op[T]) backend.Op {
	operator := kernel.Handle[T](o).Operator()
	if !c.require(kernel.CheckOperator(c.fn, operator)) {
		return backend.Op{}
	}
	return backend.OpOf(operator)
}

// templates has each built-in operator's name in operators.cuh.
var templates = map[kernel.Opcode]string{
	kernel.SumOp: "Sum", kernel.ProdOp: "Prod", kernel.MinOp: "Extreme", kernel.MaxOp: "Extreme",
	kernel.AndOp: "Logic", kernel.OrOp: "Logic", kernel.XorOp: "Xor",
}

// operatorKernel returns the kernel of one of scan.cuh's kinds for o on src, and o's neutral element.
func (c *call) operatorKernel(kind string, o backend.Op, src operand) (f driver.Handle, neutral word) {
	switch {
	case !c.numbers(src):
	case o.Expression != "":
		f = c.compileOperator(kind, o.Expression, src)
	case o.Opcode == kernel.NoOpcode:
		c.require(backend.Unsupported(c.fn, "o is a Go function: use a built-in operator, cuda.Op, or policy.Par"))
	default:
		f = c.kernel(kind + "_" + templates[o.Opcode] + "_" + src.wrappingType())
	}
	if o.Opcode == kernel.SumOp && src.IsFloat() {
		return f, word(signBit(src.Size)) // adding +0 would lose a -0
	}
	return f, word(o.Identity)
}

func (c *call) reduce(src operand, o backend.Op) uint64 {
	c.reduceInto(c.resultPtr(), src, o)
	return c.result()
}

func (c *call) reduceInto(dst driver.Ptr, src operand, o backend.Op) {
	kind := "reduce"
	if o.Opcode == kernel.ProdOp && src.IsFloat() {
		kind = "scan" // a tile's own product may be out of range, and only a scan carries the running one along
	}
	f, neutral := c.operatorKernel(kind, o, src)
	switch {
	case c.err != nil:
		return
	case src.Len == 0:
		c.launch(c.kernel("fill_"+src.wordType()), 1, dst, 1, word(o.Identity))
		return
	case kind == "scan":
		c.scan(operand{Array: src.Array}, src, operand{}, nil, o, dst)
		return
	}
	c.input(&src)
	totals := c.totalsOf(src, dst)
	c.inPieces(src.Len, func(lo, hi int) {
		c.launch(f, src.tiles(hi-lo), totals.at(src.tiles(lo)), src.at(lo), word(hi-lo), neutral)
	})
	if totals.Len > 1 {
		c.reduceInto(dst, totals, o)
	}
}

// totalsOf returns room for the total of each of src's tiles, which for one tile is dst.
func (c *call) totalsOf(src operand, dst driver.Ptr) operand {
	totals := operand{Array: backend.Array{Elem: src.Elem, Len: src.tiles(src.Len)}, ptr: dst}
	if totals.Len > 1 {
		totals.ptr = c.borrow(totals.bytes())
	}
	return totals
}

func (c *call) dot(x, y operand) uint64 {
	sum := backend.Op{Func: backend.Func{Opcode: kernel.SumOp}}
	if !c.numbers(x) || x.Len == 0 {
		return 0
	}
	f := c.kernel("dot_" + x.wrappingType())
	_, zero := c.operatorKernel("reduce", sum, x)
	c.input(&x, &y)
	totals := c.totalsOf(x, c.borrow(x.Size))
	c.inPieces(x.Len, func(lo, hi int) {
		c.launch(f, x.tiles(hi-lo), totals.at(x.tiles(lo)), x.at(lo), y.at(lo), word(hi-lo), zero)
	})
	return c.reduce(totals, sum)
}

func (c *call) argExtreme(src operand, greatest bool) int {
	if !c.numbers(src) || src.Len == 0 {
		return -1
	}
	const position = 1 // after the key
	winners := make([][2]uint64, c.blocksFor(ceilDiv(src.Len, 8)))
	out := host(winners)
	c.reserve(&out)
	c.upload(&src)
	c.launch(c.kernel("least_"+src.wordType()), len(winners), out.ptr, src.ptr, word(src.Len), flag(src.IsFloat()), src.flip(greatest))
	c.download(&out)
	return int(slices.MinFunc(winners, func(a, b [2]uint64) int { return slices.Compare(a[:], b[:]) })[position])
}
