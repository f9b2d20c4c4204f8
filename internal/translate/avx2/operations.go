package avx2

import (
	"fmt"

	df "github.com/godpp/godpp/internal/translate/dataflow"
)

type partKey struct {
	node    *df.Node
	size, k int
}

// of returns part k of a number.
func (e *emitter) of(n *df.Node, k int) *vector { return e.part(n, n.Type.Size, k) }

// part returns part k of n, in lanes of a size. A bool is a mask of any size, with all of a lane's bits alike.
func (e *emitter) part(n *df.Node, size, k int) *vector {
	if !n.Varies {
		size, k = e.width(n), 0
	}
	key := partKey{n, size, k}
	if v := e.parts[key]; v != nil {
		return v
	}
	outer := e.note
	if n.Note != "" {
		e.note = n.Note
	}
	var v *vector
	if width := e.width(n); size > width {
		v = e.widen("VPMOVSX", size, e.part(n, size/2, k/2), k)
	} else if size < width {
		v = e.pack(map[int]string{1: "VPACKSSWB", 2: "VPACKSSDW", 4: "VPACKSSDW"}[size], e.part(n, 2*size, 2*k), e.part(n, 2*size, 2*k+1))
	} else if other := rewrite(&e.loop.Graph, n); other != nil {
		v = e.part(other, size, k)
	} else {
		v = e.operation(n, k)
	}
	e.parts[key], e.note = v, outer
	return v
}

// width returns the size of lane in which n is computed.
func (e *emitter) width(n *df.Node) int {
	switch {
	case n.Type != df.Boolean || n.X == nil:
		return n.Type.Size
	case n.X.Type != df.Boolean:
		return n.X.Type.Size
	case e.widths[n] == 0:
		width := 8
		for _, operand := range n.Operands() {
			if operand.Varies {
				width = min(width, e.width(operand))
			}
		}
		e.widths[n] = width
	}
	return e.widths[n]
}

func (e *emitter) operation(n *df.Node, k int) *vector {
	size := e.width(n)
	switch n.Op {
	case df.Const:
		return e.splat(size, n.Bits)
	case df.Input:
		e.note = n.Path
		op := sized("VPBROADCAST", size)
		if size == 4 {
			op = "VBROADCASTSS" // go vet takes the D of VPBROADCASTD for 8 bytes
		}
		return e.fromMemory(n, e.compute(op+" "+e.argument(inputValue(n))+", %Y"))
	case df.Load:
		return e.fromMemory(n, e.load(n, k))
	case df.Index:
		e.note = "the index"
		done := e.compute(sized("VPBROADCAST", size)+" %x, %Y", e.read("", "VMOVQ "+doneRegister+", %X"))
		lo := e.compute(sized("VPBROADCAST", size)+" %x, %Y", e.compute("VMOVQ "+e.argument("lo")+", %X"))
		lanes := e.table(size, func(i int) uint64 { return uint64(k*vectorBytes/size + i) })
		return e.binary(sized("VPADD", size), done, e.binary(sized("VPADD", size), lo, lanes))
	case df.Bitcast:
		return e.of(n.X, k)
	case df.Convert:
		return e.convert(n, k)
	case df.Select:
		return e.choose(n, k)
	case df.And, df.Or, df.Xor:
		return e.logic(n, size, k)
	}
	if n.X.Type.Kind == df.Float {
		return e.float(n, k)
	}
	return e.integer(n, k)
}

// fromMemory turns Go's bools into masks.
func (e *emitter) fromMemory(n *df.Node, v *vector) *vector {
	if n.Type == df.Boolean {
		return e.binary("VPCMPGTB", v, e.splat(1, 0))
	}
	return v
}

func (e *emitter) choose(n *df.Node, k int) *vector {
	mask := e.part(n.X, n.Type.Size, k)
	switch {
	case n.Z.Is(0):
		return e.binary("VPAND", mask, e.of(n.Y, k))
	case n.Y.Is(0):
		return e.binary("VPANDN", mask, e.of(n.Z, k))
	}
	return e.compute("VPBLENDVB %y, %m, %y, %Y", mask, e.of(n.Y, k), e.of(n.Z, k))
}

func (e *emitter) logic(n *df.Node, size, k int) *vector {
	op, x, y := map[df.Op]string{df.And: "VPAND", df.Or: "VPOR", df.Xor: "VPXOR"}[n.Op], n.X, n.Y
	if n.Op == df.And && x.IsNot() {
		op, x = "VPANDN", x.X
	} else if n.Op == df.And && y.IsNot() {
		op, x, y = "VPANDN", y.X, x
	}
	return e.binary(op, e.part(x, size, k), e.part(y, size, k))
}

func (e *emitter) float(n *df.Node, k int) *vector {
	x, suffix := e.of(n.X, k), map[int]string{4: "PS", 8: "PD"}[n.X.Type.Size]
	switch n.Op {
	case df.Sqrt:
		return e.compute("VSQRT"+suffix+" %m, %Y", x)
	case df.RoundToEven, df.Floor, df.Ceil, df.Trunc:
		return e.immediate("VROUND"+suffix, x, map[df.Op]uint64{df.RoundToEven: 0, df.Floor: 1, df.Ceil: 2, df.Trunc: 3}[n.Op])
	case df.FMA:
		return e.compute("VFMADD231"+suffix+" %m, %y, %T", e.of(n.Y, k), x, e.of(n.Z, k))
	case df.Equal, df.Less, df.LessEqual:
		predicate := map[df.Op]int{df.Equal: 0, df.Less: 1, df.LessEqual: 2}[n.Op]
		return e.binary(fmt.Sprintf("VCMP%s $%d,", suffix, predicate), x, e.of(n.Y, k))
	case df.Min:
		// VMIN gives its second operand for two zeros or a NaN. The union of both orders is then -0, or a NaN.
		least := e.binary("VMIN"+suffix, x, e.of(n.Y, k))
		return e.binary("VPOR", least, e.binary("VMIN"+suffix, least, x))
	}
	return e.binary(map[df.Op]string{df.Add: "VADD", df.Sub: "VSUB", df.Mul: "VMUL", df.Div: "VDIV"}[n.Op]+suffix, x, e.of(n.Y, k))
}

func (e *emitter) integer(n *df.Node, k int) *vector {
	t, x := n.X.Type, e.of(n.X, k)
	switch n.Op {
	case df.OnesCount:
		return e.onesCount(t.Size, x)
	case df.Shl, df.Shr:
		return e.shift(n, x, k)
	case df.Mul:
		return e.multiply(n, x, e.of(n.Y, k))
	case df.MulHigh:
		return e.multiplyHigh(t.Size, x, e.of(n.Y, k))
	case df.Less:
		return e.binary(sized("VPCMPGT", t.Size), e.of(n.Y, k), x)
	}
	op := map[df.Op]string{df.Add: "VPADD", df.Sub: "VPSUB", df.Equal: "VPCMPEQ", df.Min: "VPMIN", df.Max: "VPMAX"}[n.Op]
	if n.Op == df.Min || n.Op == df.Max {
		op += map[df.Kind]string{df.Signed: "S", df.Unsigned: "U"}[t.Kind]
	}
	return e.binary(sized(op, t.Size), x, e.of(n.Y, k))
}

func (e *emitter) shift(n *df.Node, x *vector, k int) *vector {
	op, size := "VPSLL", n.Type.Size
	if n.Op == df.Shr {
		op = map[df.Kind]string{df.Signed: "VPSRA", df.Unsigned: "VPSRL"}[n.Type.Kind]
	}
	switch {
	case n.Y.Op != df.Const:
		return e.binary(sized(op+"V", size), x, e.of(n.Y, k))
	case size > 1:
		return e.immediate(sized(op, size), x, n.Y.Bits)
	}
	// Bytes are shifted in pairs, and then lose the bits of their neighbors.
	own := uint64(0xff) >> n.Y.Bits
	if n.Op == df.Shl {
		own = 0xff << n.Y.Bits
	}
	return e.binary("VPAND", e.immediate(op+"W", x, n.Y.Bits), e.splat(1, own))
}

// upper moves the upper 32 bits of each 64 to where VPMULUDQ takes its operands.
func (e *emitter) upper(x *vector) *vector { return e.immediate("VPSRLQ", x, 32) }

func (e *emitter) multiply(n *df.Node, x, y *vector) *vector {
	switch n.Type.Size {
	case 1:
		even := e.binary("VPAND", e.binary("VPMULLW", x, y), e.splat(2, 0x00ff))
		return e.binary("VPOR", even, e.binary("VPMULLW", e.immediate("VPSRLW", x, 8), e.binary("VPAND", y, e.splat(2, 0xff00))))
	case 8:
		cross := e.binary("VPMULUDQ", e.upper(x), y)
		if n.Y.Op != df.Const || n.Y.Bits>>32 != 0 {
			cross = e.binary("VPADDQ", cross, e.binary("VPMULUDQ", x, e.upper(y)))
		}
		return e.binary("VPADDQ", e.binary("VPMULUDQ", x, y), e.immediate("VPSLLQ", cross, 32))
	}
	return e.binary(sized("VPMULL", n.Type.Size), x, y)
}

func (e *emitter) multiplyHigh(size int, x, y *vector) *vector {
	if size == 2 {
		return e.binary("VPMULHUW", x, y)
	}
	low, high := e.upper(e.binary("VPMULUDQ", x, y)), e.binary("VPMULUDQ", e.upper(x), e.upper(y))
	if size == 4 {
		return e.binary("VPBLENDD $0xaa,", low, high)
	}
	first := e.binary("VPADDQ", e.binary("VPMULUDQ", e.upper(x), y), low)
	second := e.binary("VPADDQ", e.binary("VPMULUDQ", x, e.upper(y)), e.binary("VPAND", first, e.splat(8, 1<<32-1)))
	return e.binary("VPADDQ", e.binary("VPADDQ", high, e.upper(first)), e.upper(second))
}

// onesCount looks up each four bits, and adds up a lane's bytes.
func (e *emitter) onesCount(size int, x *vector) *vector {
	table := e.table(1, func(i int) uint64 { return uint64(i&1 + i>>1&1 + i>>2&1 + i>>3&1) })
	lookUp := func(v *vector) *vector { return e.binary("VPSHUFB", table, e.binary("VPAND", v, e.splat(1, 0x0f))) }
	count := e.binary("VPADDB", lookUp(x), lookUp(e.immediate("VPSRLW", x, 4)))
	if size == 8 {
		return e.binary("VPSADBW", count, e.splat(1, 0))
	}
	if size >= 2 {
		count = e.binary("VPMADDUBSW", count, e.splat(1, 1))
	}
	if size == 4 {
		count = e.binary("VPMADDWD", count, e.splat(2, 1))
	}
	return count
}

// half returns a vector whose low half is the one of v that part k of a type twice as large comes from.
func (e *emitter) half(v *vector, k int) *vector {
	if k%2 == 0 {
		return v
	}
	return e.compute("VEXTRACTI128 $1, %y, %X", v)
}

// widen extends half of v to lanes of a size.
func (e *emitter) widen(op string, size int, v *vector, k int) *vector {
	return e.compute(sized(sized(op, size/2), size)+" %x, %Y", e.half(v, k))
}

// pack narrows two vectors into one, with an instruction that works on each half alone.
func (e *emitter) pack(op string, x, y *vector) *vector {
	return e.compute("VPERMQ $0xd8, %y, %Y", e.binary(op, x, y)) // swaps the middle quarters
}

// convert emits the conversions that rewrite leaves.
func (e *emitter) convert(n *df.Node, k int) *vector {
	from, to := n.X.Type, n.Type
	op := map[[2]df.Type]string{
		{df.Int32, df.Float32}: "VCVTDQ2PS", {df.Float32, df.Int32}: "VCVTTPS2DQ",
		{df.Int32, df.Float64}: "VCVTDQ2PD", {df.Float64, df.Int32}: "VCVTTPD2DQY",
		{df.Float32, df.Float64}: "VCVTPS2PD", {df.Float64, df.Float32}: "VCVTPD2PSY",
	}[[2]df.Type{from, to}]
	switch {
	case op == "":
		return e.resize(n.X, to.Size, k)
	case to.Size == from.Size:
		return e.compute(op+" %m, %Y", e.of(n.X, k))
	case to.Size > from.Size:
		return e.compute(op+" %x, %Y", e.half(e.of(n.X, k/2), k))
	}
	low := e.compute(op+" %y, %X", e.of(n.X, 2*k))
	return e.compute("VINSERTI128 $1, %x, %y, %Y", e.compute(op+" %y, %X", e.of(n.X, 2*k+1)), low)
}

// resize returns part k of an integer at another size, which it reaches by doubling or halving.
func (e *emitter) resize(x *df.Node, size, k int) *vector {
	switch {
	case size == x.Type.Size:
		return e.of(x, k)
	case size > x.Type.Size:
		return e.widen(map[df.Kind]string{df.Signed: "VPMOVSX", df.Unsigned: "VPMOVZX"}[x.Type.Kind], size, e.resize(x, size/2, k/2), k)
	case size == 4:
		return e.pack("VSHUFPS $0x88,", e.of(x, 2*k), e.of(x, 2*k+1))
	}
	truncated := func(k int) *vector {
		return e.binary("VPAND", e.resize(x, 2*size, k), e.splat(2*size, 1<<(8*size)-1))
	}
	return e.pack(sized(sized("VPACKUS", 2*size), size), truncated(2*k), truncated(2*k+1))
}
