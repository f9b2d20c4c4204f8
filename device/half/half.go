// Package half is 16-bit floating point for kernels: arithmetic on one value
// or a packed pair, atomic addition, and bulk conversion.
//
// Every result is the exact one rounded once, to nearest with ties to even.
package half

import (
	"math"

	"github.com/x448/float16"
)

// Float16 is an IEEE 754 binary16 number. Its underlying type is an integer,
// so use this package's functions, not Go's operators, and [From], not a conversion.
type Float16 = float16.Float16

// From rounds x to a Float16. Its method Float32 converts back exactly.
func From(x float32) Float16 { return float16.Fromfloat32(x) }

// A float32 has more than twice the digits, so rounding twice does no harm in these four.

// Add returns a + b.
func Add(a, b Float16) Float16 { return From(a.Float32() + b.Float32()) }

// Sub returns a - b.
func Sub(a, b Float16) Float16 { return From(a.Float32() - b.Float32()) }

// Mul returns a * b.
func Mul(a, b Float16) Float16 { return From(a.Float32() * b.Float32()) }

// Div returns a / b.
func Div(a, b Float16) Float16 { return From(a.Float32() / b.Float32()) }

// FMA returns a*b + c.
func FMA(a, b, c Float16) Float16 {
	x := float64(a.Float32()*b.Float32()) + float64(c.Float32())
	// Rounding to odd on the way keeps the last rounding from seeing a false tie.
	near := float32(x)
	if bits := math.Float32bits(near); float64(near) != x && bits&1 == 0 && x == x {
		if math.Abs(float64(near)) < math.Abs(x) {
			near = math.Float32frombits(bits + 1)
		} else {
			near = math.Float32frombits(bits - 1)
		}
	}
	return From(near)
}

// A Half2 is two Float16 in one word, like CUDA's half2. The zero value is two zeros.
type Half2 struct{ bits uint32 }

// Pack returns the pair of low and high.
func Pack(low, high Float16) Half2 { return Half2{uint32(low) | uint32(high)<<16} }

// Low returns the first of the pair.
func (h Half2) Low() Float16 { return Float16(h.bits) }

// High returns the second of the pair.
func (h Half2) High() Float16 { return Float16(h.bits >> 16) }

// String returns "(low, high)".
func (h Half2) String() string { return "(" + h.Low().String() + ", " + h.High().String() + ")" }

// Add returns h + g, half by half.
func (h Half2) Add(g Half2) Half2 { return Pack(Add(h.Low(), g.Low()), Add(h.High(), g.High())) }

// Sub returns h - g, half by half.
func (h Half2) Sub(g Half2) Half2 { return Pack(Sub(h.Low(), g.Low()), Sub(h.High(), g.High())) }

// Mul returns h * g, half by half.
func (h Half2) Mul(g Half2) Half2 { return Pack(Mul(h.Low(), g.Low()), Mul(h.High(), g.High())) }

// Div returns h / g, half by half.
func (h Half2) Div(g Half2) Half2 { return Pack(Div(h.Low(), g.Low()), Div(h.High(), g.High())) }

// FMA returns h*g + c, half by half.
func (h Half2) FMA(g, c Half2) Half2 {
	return Pack(FMA(h.Low(), g.Low(), c.Low()), FMA(h.High(), g.High(), c.High()))
}
