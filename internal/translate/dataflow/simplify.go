package dataflow

import (
	"math/big"
	"math/bits"
)

// Binary returns x op y, for the operations from [Add] to [Shr].
func (g *Graph) Binary(op Op, x, y *Node) *Node {
	if x.Type.Kind != Float {
		if x.Op == Const && y.Op == Const && op != MulHigh {
			return g.fold(op, x, y)
		}
		if x.Op == Const && op != Sub && op != Div && op != Shl && op != Shr {
			x, y = y, x
		}
		if simpler := g.identity(op, x, y); simpler != nil {
			return simpler
		}
	}
	return g.node(Operation{Op: op, Type: x.Type, X: x, Y: y})
}

// With is [Graph.Binary] with a constant for y.
func (g *Graph) With(op Op, x *Node, y uint64) *Node {
	if op == Shl || op == Shr {
		return g.Binary(op, x, g.Const(x.Type.As(Unsigned), y))
	}
	return g.Binary(op, x, g.Const(x.Type, y))
}

func (g *Graph) fold(op Op, x, y *Node) *Node {
	a, b, signed := x.Bits, y.Bits, x.Type.Kind == Signed
	switch {
	case op == Add:
		a += b
	case op == Sub:
		a -= b
	case op == Mul:
		a *= b
	case op == Div && b != 0 && signed:
		a = uint64(x.extended() / y.extended())
	case op == Div && b != 0:
		a /= b
	case op == Min && isLess(y, x), op == Max && isLess(x, y):
		a = b
	case op == And:
		a &= b
	case op == Or:
		a |= b
	case op == Xor:
		a ^= b
	case op == Shl:
		a <<= b
	case op == Shr && signed:
		a = uint64(x.extended() >> b)
	case op == Shr:
		a >>= b
	}
	return g.Const(x.Type, a)
}

func isLess(x, y *Node) bool {
	if x.Type.Kind == Signed {
		return x.extended() < y.extended()
	}
	return x.Bits < y.Bits
}

// identity returns a simpler form of an operation on integers or bools, or nil.
func (g *Graph) identity(op Op, x, y *Node) *Node {
	t := x.Type
	switch {
	case op == And && opposite(x, y):
		return g.Const(t, 0)
	case op == Or && opposite(x, y):
		return g.Const(t, t.Ones())
	case y.Op != Const || op == Min || op == Max || op == MulHigh:
		return nil
	case y.Is(0) && (op == Mul || op == And), y.Is(t.Ones()) && op == Or:
		return y
	case y.Is(0), y.Is(1) && op == Div, y.Is(t.Ones()) && op == And:
		return x
	case op == Xor && x.Op == Xor && x.Y.Op == Const:
		return g.With(Xor, x.X, x.Y.Bits^y.Bits)
	case op == Mul && bits.OnesCount64(y.Bits) == 1:
		return g.With(Shl, x, uint64(bits.TrailingZeros64(y.Bits)))
	case op == Shr && t.Kind == Signed && y.Bits >= t.Width():
		return g.With(Shr, x, t.Width()-1)
	case (op == Shl || op == Shr) && y.Bits >= t.Width():
		return g.Const(t, 0)
	}
	return nil
}

// IsNot reports whether n is X with every bit inverted.
func (n *Node) IsNot() bool { return n.Op == Xor && n.Y.Is(n.Type.Ones()) }

func opposite(x, y *Node) bool { return x.IsNot() && x.X == y || y.IsNot() && y.X == x }

// Not inverts a bool, or every bit of an integer.
func (g *Graph) Not(x *Node) *Node { return g.With(Xor, x, x.Type.Ones()) }

// Negate returns -x.
func (g *Graph) Negate(x *Node) *Node {
	if x.Type.Kind == Float {
		return g.With(Xor, x, x.Type.SignBit())
	}
	return g.Binary(Sub, g.Const(x.Type, 0), x)
}

// Abs returns a float without its sign.
func (g *Graph) Abs(x *Node) *Node { return g.With(And, x, x.Type.SignBit()-1) }

// Unary returns op of x, for [OnesCount], [Sqrt] and the roundings.
func (g *Graph) Unary(op Op, x *Node) *Node {
	if op == OnesCount && x.Op == Const {
		return g.Const(x.Type, uint64(bits.OnesCount64(x.Bits)))
	}
	return g.node(Operation{Op: op, Type: x.Type, X: x})
}

// Compare returns x op y, for [Equal], [Less] and [LessEqual].
func (g *Graph) Compare(op Op, x, y *Node) *Node {
	switch {
	case x.Type.Kind == Float:
	case x.Type.Kind == Bool:
		return g.Not(g.Binary(Xor, x, y))
	case op == LessEqual:
		return g.Not(g.Compare(Less, y, x))
	case x == y:
		return g.truth(op == Equal)
	case x.Op == Const && y.Op == Const:
		return g.truth(op == Less && isLess(x, y))
	case op == Less && y.Is(0) && neverNegative(x):
		return g.truth(false)
	}
	return g.node(Operation{Op: op, Type: Boolean, X: x, Y: y})
}

func neverNegative(x *Node) bool {
	return x.Type.Kind == Unsigned ||
		x.Op == And && x.Y.Op == Const && x.Y.extended() >= 0 ||
		x.Op == Convert && x.X.Type.Kind == Unsigned && x.X.Type.Size < x.Type.Size
}

// Select returns x where c holds, and y elsewhere.
func (g *Graph) Select(c, x, y *Node) *Node {
	switch {
	case c.Is(0):
		return y
	case c.Op == Const || x == y:
		return x
	case c.IsNot():
		return g.Select(c.X, y, x)
	case x == g.truth(true):
		return g.Binary(Or, c, y)
	case y == g.truth(true):
		return g.Binary(Or, g.Not(c), x)
	case x.Type.Kind == Bool:
		return g.Binary(Or, g.Binary(And, c, x), g.Binary(And, g.Not(c), y))
	}
	return g.node(Operation{Op: Select, Type: x.Type, X: c, Y: x, Z: y})
}

// Bitcast returns the bits of x as a t.
func (g *Graph) Bitcast(t Type, x *Node) *Node {
	switch {
	case x.Type == t:
		return x
	case x.Op == Const:
		return g.Const(t, x.Bits)
	case x.Op == Bitcast && x.X.Type != x.Type:
		return g.Bitcast(t, x.X)
	}
	return g.node(Operation{Op: Bitcast, Type: t, X: x})
}

// Convert returns t(x).
func (g *Graph) Convert(t Type, x *Node) *Node {
	integers := t.IsInteger() && x.Type.IsInteger()
	switch {
	case x.Type == t && x.product: // the conversion forbids fusing
		return g.node(Operation{Op: Bitcast, Type: t, X: x})
	case x.Type == t, integers && x.Type.Size == t.Size:
		return g.Bitcast(t, x)
	case integers && x.Op == Const:
		return g.Const(t, uint64(x.extended()))
	case integers && x.Op == Index && t.Size < x.Type.Size:
		return g.node(Operation{Op: Index, Type: t})
	case integers && (x.Op == Convert || x.Op == Bitcast) && x.X.Type.IsInteger() && t.Size < x.Type.Size:
		return g.Convert(t, x.X)
	case t == Float32 && x.Type == Float64:
		if single := g.inFloat32(x); single != nil {
			return single
		}
	}
	return g.node(Operation{Op: Convert, Type: t, X: x})
}

// inFloat32 returns float32(x) if x is a function of a float32 that gives the same without widening it, or else nil.
func (g *Graph) inFloat32(x *Node) *Node {
	switch {
	case x.X == nil || x.X.Op != Convert || x.X.X.Type != Float32:
		return nil
	case Sqrt <= x.Op && x.Op <= Trunc:
		return g.Unary(x.Op, x.X.X)
	case x.Op == And && x.Y.Is(Float64.SignBit()-1):
		return g.Abs(x.X.X)
	}
	return nil
}

// DivideByConstant returns the integer x / d as multiplications and shifts, after Granlund and Montgomery.
func (g *Graph) DivideByConstant(x, d *Node) *Node {
	t := x.Type
	switch {
	case t.Size == 1:
		return g.Convert(t, g.DivideByConstant(g.Convert(t.Resized(2), x), g.Convert(t.Resized(2), d)))
	case t.Kind == Unsigned:
		return g.divideUnsigned(x, d.Bits, t.Ones())
	}
	sign := g.With(Shr, x, t.Width()-1)
	withSign := func(n *Node) *Node { return g.Binary(Sub, g.Binary(Xor, n, sign), sign) }
	divide := func(by *Node) *Node {
		return withSign(g.Bitcast(t, g.divideUnsigned(g.Bitcast(t.As(Unsigned), withSign(x)), by.Bits, t.SignBit())))
	}
	if d.extended() < 0 {
		return g.Negate(divide(g.Negate(d)))
	}
	return divide(d)
}

// divideUnsigned returns x / d for an x that is at most limit.
func (g *Graph) divideUnsigned(x *Node, d, limit uint64) *Node {
	log := uint64(bits.Len64(d) - 1)
	if d == 1<<log {
		return g.With(Shr, x, log)
	}
	// reciprocal returns the low bits of 2^shift/d, rounded up, and whether that gives every quotient exactly.
	reciprocal := func(shift uint64) (uint64, bool) {
		power, divisor := new(big.Int).Lsh(big.NewInt(1), uint(shift)), new(big.Int).SetUint64(d)
		quotient, rest := new(big.Int).QuoRem(power, divisor, new(big.Int))
		excess := rest.Sub(divisor, rest)
		low := quotient.And(quotient, new(big.Int).SetUint64(x.Type.Ones())).Uint64()
		return low + 1, excess.Mul(excess, new(big.Int).SetUint64(limit)).Cmp(power) < 0
	}
	if m, exact := reciprocal(x.Type.Width() + log); exact {
		return g.With(Shr, g.With(MulHigh, x, m), log)
	}
	// The multiplier needs one bit more than a lane has, so x is added to the product, without overflow.
	m, _ := reciprocal(x.Type.Width() + log + 1)
	high := g.With(MulHigh, x, m)
	return g.With(Shr, g.Binary(Add, g.With(Shr, g.Binary(Sub, x, high), 1), high), log)
}
