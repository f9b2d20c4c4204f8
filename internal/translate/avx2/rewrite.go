package avx2

import df "github.com/godpp/godpp/internal/translate/dataflow"

// rewrite returns n in terms of simpler operations if AVX2 has no form of it, and otherwise nil.
func rewrite(g *df.Graph, n *df.Node) *df.Node {
	t, x, y := n.Type, n.X, n.Y
	switch n.Op {
	case df.Convert:
		return rewriteConversion(g, t, x)
	case df.Shl, df.Shr:
		return rewriteShift(g, n)
	case df.Div:
		if t.IsInteger() {
			return divide(g, x, y)
		}
	case df.Min, df.Max:
		switch {
		case t.Kind == df.Float && n.Op == df.Max:
			return g.Negate(g.Binary(df.Min, g.Negate(x), g.Negate(y)))
		case t.Kind == df.Float || t.Size < 8:
		case n.Op == df.Min:
			return g.Select(g.Compare(df.Less, x, y), x, y)
		default:
			return g.Select(g.Compare(df.Less, x, y), y, x)
		}
	case df.Less:
		if x.Type.Kind == df.Unsigned {
			signed := func(n *df.Node) *df.Node { return g.Bitcast(n.Type.As(df.Signed), g.With(df.Xor, n, n.Type.SignBit())) }
			return g.Compare(df.Less, signed(x), signed(y))
		}
	}
	return nil
}

func divide(g *df.Graph, x, y *df.Node) *df.Node {
	if y.Op == df.Const {
		return g.DivideByConstant(x, y)
	}
	// With eight bits to spare, a float's quotient is never rounded up to the next integer.
	float := df.Float32
	if x.Type.Size == 4 {
		float = df.Float64
	}
	return g.Convert(x.Type, g.Binary(df.Div, g.Convert(float, x), g.Convert(float, y)))
}

func rewriteShift(g *df.Graph, n *df.Node) *df.Node {
	t, x, count := n.Type, n.X, n.Y
	switch {
	case count.Op != df.Const && t.Size < 4:
		return g.Convert(t, g.Binary(n.Op, g.Convert(t.Resized(4), x), g.Convert(df.Uint32, count)))
	case n.Op == df.Shl || t.Kind == df.Unsigned || t.Size == 2 || t.Size == 4:
		return nil
	}
	// A negative number is inverted, shifted without a sign, and inverted again.
	sign := g.Select(g.Compare(df.Less, x, g.Const(t, 0)), g.Const(t, t.Ones()), g.Const(t, 0))
	if count.Is(t.Width() - 1) {
		return sign
	}
	return g.Binary(df.Xor, g.Bitcast(t, g.Binary(df.Shr, g.Bitcast(t.As(df.Unsigned), g.Binary(df.Xor, x, sign)), count)), sign)
}

// rewriteConversion leaves those between integers, and between int32, float32 and float64.
func rewriteConversion(g *df.Graph, to df.Type, x *df.Node) *df.Node {
	from := x.Type
	through := func(t df.Type) *df.Node { return g.Convert(to, g.Convert(t, x)) }
	switch {
	case from.IsInteger() && to.IsInteger():
		return nil
	case (from.Kind == df.Float || from == df.Int32) && (to.Kind == df.Float || to == df.Int32):
		return nil
	case from.Size < 4 || to.Size < 4:
		return through(df.Int32)
	case from == df.Uint32 && to == df.Float32:
		exact := func(n *df.Node) *df.Node { return g.Convert(to, g.Bitcast(df.Int32, n)) }
		return g.Binary(df.Add, g.Binary(df.Mul, exact(g.With(df.Shr, x, 16)), g.Float(to, 1<<16)), exact(g.With(df.And, x, 0xffff)))
	case from == df.Uint32:
		return g.Binary(df.Add, g.Convert(to, g.Bitcast(df.Int32, g.With(df.Xor, x, 1<<31))), g.Float(to, 1<<31))
	case to == df.Float64:
		return toFloat64(g, x)
	case to == df.Float32:
		return g.Convert(to, toFloat64(g, roundToOdd(g, x)))
	case from == df.Float32:
		return through(df.Float64)
	case to == df.Uint32:
		return through(df.Int64)
	case to == df.Int64:
		return toInt64(g, x)
	}
	// As Go does, bring the upper half of the range down to where the signed conversion works.
	small := g.Compare(df.Less, x, g.Float(from, 1<<63))
	signed := toInt64(g, g.Select(small, x, g.Binary(df.Sub, x, g.Float(from, 1<<63))))
	return g.Bitcast(to, g.Select(small, signed, g.With(df.Or, signed, 1<<63)))
}

// toFloat64 puts each half of a 64-bit integer into the fraction of a float, so that only their sum is rounded.
func toFloat64(g *df.Graph, x *df.Node) *df.Node {
	bits, bias := g.Bitcast(df.Uint64, x), float64(1<<84+1<<52)
	if x.Type.Kind == df.Signed {
		bits, bias = g.With(df.Xor, bits, 1<<63), bias+1<<63
	}
	above := func(power float64, half *df.Node) *df.Node {
		return g.Binary(df.Or, g.Bitcast(df.Float64, half), g.Float(df.Float64, power))
	}
	high := g.Binary(df.Sub, above(1<<84, g.With(df.Shr, bits, 32)), g.Float(df.Float64, bias))
	return g.Binary(df.Add, high, above(1<<52, g.With(df.And, bits, 1<<32-1)))
}

// roundToOdd returns a 64-bit integer that a float64 holds exactly, and that rounds to the same float32 as x.
func roundToOdd(g *df.Graph, x *df.Node) *df.Node {
	const low = 1<<11 - 1
	odd := g.With(df.And, g.Binary(df.Or, x, g.With(df.Add, g.With(df.And, x, low), low)), ^uint64(low))
	magnitude := x
	if x.Type.Kind == df.Signed {
		magnitude = g.With(df.Add, x, 1<<52)
	}
	fits := g.Compare(df.Equal, g.With(df.Shr, g.Bitcast(df.Uint64, magnitude), 53), g.Const(df.Uint64, 0))
	return g.Select(fits, x, odd)
}

// toInt64 shifts a float64's digits into place. Like CVTTSD2SQ, it gives the lowest int64 for what is out of range.
func toInt64(g *df.Graph, x *df.Node) *df.Node {
	const pointAtBit63 = 1023 + 63 // the exponent for which the digits need no shift
	magnitude := g.Abs(x)
	bits := g.Bitcast(df.Uint64, magnitude)
	digits := g.With(df.Or, g.With(df.Shl, bits, 11), 1<<63)
	whole := g.Bitcast(df.Int64, g.Binary(df.Shr, digits, g.Binary(df.Sub, g.Const(df.Uint64, pointAtBit63), g.With(df.Shr, bits, 52))))
	sign := g.With(df.Shr, g.Bitcast(df.Int64, x), 63)
	inRange := g.Compare(df.Less, magnitude, g.Float(df.Float64, 1<<63))
	return g.Select(inRange, g.Binary(df.Sub, g.Binary(df.Xor, whole, sign), sign), g.Const(df.Int64, 1<<63))
}
