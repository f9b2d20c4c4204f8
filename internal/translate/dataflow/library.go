package dataflow

import (
	"math"
	"strings"
)

// libraryFunction returns the form of a function of the standard library whose result is exact, or nil.
func libraryFunction(name string) func(g *Graph, args []*Node) []*Node {
	if strings.HasPrefix(name, "math/bits.") {
		name = strings.TrimRight(name, "0123456789") // the arguments give the width
	}
	if name == "math/bits.Mul" {
		return func(g *Graph, a []*Node) []*Node {
			return []*Node{g.Binary(MulHigh, a[0], a[1]), g.Binary(Mul, a[0], a[1])}
		}
	}
	if function := library[name]; function != nil {
		return func(g *Graph, a []*Node) []*Node { return []*Node{function(g, a)} }
	}
	return nil
}

type function = func(g *Graph, a []*Node) *Node

var library = map[string]function{
	"math.Sqrt":            unary(Sqrt),
	"math.Floor":           unary(Floor),
	"math.Ceil":            unary(Ceil),
	"math.Trunc":           unary(Trunc),
	"math.RoundToEven":     unary(RoundToEven),
	"math.Float32bits":     bitcast(Uint32),
	"math.Float64bits":     bitcast(Uint64),
	"math.Float32frombits": bitcast(Float32),
	"math.Float64frombits": bitcast(Float64),
	"math.Min":             extreme(Min, math.Inf(-1)),
	"math.Max":             extreme(Max, math.Inf(1)),
	"math.Abs":             func(g *Graph, a []*Node) *Node { return g.Abs(a[0]) },
	"math.Copysign":        func(g *Graph, a []*Node) *Node { return g.copysign(a[0], a[1]) },
	"math.Signbit":         func(g *Graph, a []*Node) *Node { return g.isNegative(g.Bitcast(Int64, a[0])) },
	"math.IsNaN":           func(g *Graph, a []*Node) *Node { return g.isNaN(a[0]) },
	"math.NaN":             func(g *Graph, _ []*Node) *Node { return g.Float(Float64, math.NaN()) },
	"math.Inf":             func(g *Graph, a []*Node) *Node { return g.infinity(a[0]) },
	"math.IsInf": func(g *Graph, a []*Node) *Node {
		eitherSign := g.Compare(Equal, a[1], g.Const(Int64, 0))
		return g.Compare(Equal, g.Select(eitherSign, g.Abs(a[0]), a[0]), g.infinity(a[1]))
	},
	"math.FMA": func(g *Graph, a []*Node) *Node {
		return g.node(Operation{Op: FMA, Type: Float64, X: a[0], Y: a[1], Z: a[2]})
	},
	"math.Round": func(g *Graph, a []*Node) *Node {
		whole := g.Unary(Trunc, a[0])
		away := g.Compare(LessEqual, g.Float(Float64, 0.5), g.Abs(g.Binary(Sub, a[0], whole)))
		return g.Select(away, g.Binary(Add, whole, g.copysign(g.Float(Float64, 1), a[0])), whole)
	},

	"math/bits.OnesCount":    counting(func(_ *Graph, x *Node) *Node { return x }),
	"math/bits.Len":          counting((*Graph).smear),
	"math/bits.LeadingZeros": counting(func(g *Graph, x *Node) *Node { return g.Not(g.smear(x)) }),
	"math/bits.TrailingZeros": counting(func(g *Graph, x *Node) *Node {
		return g.Binary(And, g.With(Sub, x, 1), g.Not(x))
	}),
	"math/bits.Reverse":      reversing(1),
	"math/bits.ReverseBytes": reversing(8),
	"math/bits.RotateLeft": func(g *Graph, a []*Node) *Node {
		t := a[0].Type
		left := g.With(And, g.Convert(t, a[1]), t.Width()-1)
		return g.Binary(Or, g.Binary(Shl, a[0], left), g.Binary(Shr, a[0], g.Binary(Sub, g.Const(t, t.Width()), left)))
	},

	"cmp.Less": func(g *Graph, a []*Node) *Node { return g.before(a[0], a[1]) },
	"cmp.Compare": func(g *Graph, a []*Node) *Node {
		after := g.Select(g.before(a[1], a[0]), g.Const(Int64, 1), g.Const(Int64, 0))
		return g.Select(g.before(a[0], a[1]), g.Const(Int64, Int64.Ones()), after)
	},
}

func unary(op Op) function { return func(g *Graph, a []*Node) *Node { return g.Unary(op, a[0]) } }

func bitcast(t Type) function { return func(g *Graph, a []*Node) *Node { return g.Bitcast(t, a[0]) } }

// extreme is min or max, except that one infinity wins even over a NaN.
func extreme(op Op, infinity float64) function {
	return func(g *Graph, a []*Node) *Node {
		winner := g.Float(Float64, infinity)
		wins := g.Binary(Or, g.Compare(Equal, a[0], winner), g.Compare(Equal, a[1], winner))
		return g.Select(wins, winner, g.Binary(op, a[0], a[1]))
	}
}

// counting counts the bits that mark sets.
func counting(mark func(g *Graph, x *Node) *Node) function {
	return func(g *Graph, a []*Node) *Node { return g.Convert(Int64, g.Unary(OnesCount, mark(g, a[0]))) }
}

// reversing reverses the order of groups of bits, by swapping ever larger neighbors.
func reversing(group uint64) function {
	return func(g *Graph, a []*Node) *Node {
		x := a[0]
		for n := group; n < x.Type.Width(); n *= 2 {
			lower := math.MaxUint64 / (uint64(1)<<n + 1)
			x = g.Binary(Or, g.With(Shl, g.With(And, x, lower), n), g.With(And, g.With(Shr, x, n), lower))
		}
		return x
	}
}

// smear sets every bit below the highest one that is set.
func (g *Graph) smear(x *Node) *Node {
	for n := uint64(1); n < x.Type.Width(); n *= 2 {
		x = g.Binary(Or, x, g.With(Shr, x, n))
	}
	return x
}

func (g *Graph) copysign(x, sign *Node) *Node {
	return g.Binary(Or, g.Abs(x), g.With(And, sign, sign.Type.SignBit()))
}

func (g *Graph) isNaN(x *Node) *Node { return g.Not(g.Compare(Equal, x, x)) }

func (g *Graph) isNegative(x *Node) *Node { return g.Compare(Less, x, g.Const(x.Type, 0)) }

func (g *Graph) infinity(sign *Node) *Node {
	return g.Select(g.isNegative(sign), g.Float(Float64, math.Inf(-1)), g.Float(Float64, math.Inf(1)))
}

// before is cmp.Less, which puts a NaN first.
func (g *Graph) before(x, y *Node) *Node {
	return g.Binary(Or, g.Compare(Less, x, y), g.Binary(And, g.isNaN(x), g.Not(g.isNaN(y))))
}
