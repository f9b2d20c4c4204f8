// Package cases has functions whose C++ must give what they do. Each is called
// with every pair of edge values as a and b, and with a random c.
package cases

import (
	"cmp"
	"math"
	"math/bits"
	"math/cmplx"
)

type (
	integer interface {
		~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint | ~uintptr
	}
	float interface{ ~float32 | ~float64 }
)

// A log takes a case's results, and mixes those past its length into the earlier ones.
type log struct {
	out []uint64
	n   int
}

func (l *log) word(x uint64) {
	p := &l.out[l.n%len(l.out)]
	*p = *p*1099511628211 + x
	l.n++
}

func (l *log) bool(x bool) {
	if x {
		l.word(1)
	} else {
		l.word(2)
	}
}

// float leaves out the bits of a NaN, which differ between processors.
func (l *log) float(x float64) {
	if x != x {
		x = math.NaN()
	}
	l.word(math.Float64bits(x))
}

func (l *log) complex(z complex128) {
	l.float(real(z))
	l.float(imag(z))
}

func ints[T integer](l *log, xs ...T) {
	for _, x := range xs {
		l.word(uint64(x))
	}
}

func floats[T float](l *log, xs ...T) {
	for _, x := range xs {
		l.float(float64(x))
	}
}

func double(x uint64) float64 { return math.Float64frombits(x) }
func single(x uint64) float32 { return float32(double(x)) }

func operators[T integer](l *log, a, b uint64) {
	x, y := T(a), T(b)
	ints(l, x+y, x-y, x*y, -x, ^x, x&y, x|y, x^y, x&^y, x<<b, x>>b, x<<uint8(b), x<<7, x>>7, x/7, x%7, min(x, y), max(x, y, 3), T(cmp.Compare(x, y)))
	floats(l, float64(x), float64(float32(x)))
	ints(l, T(double(a)), T(single(a)))
	l.bool(x < y)
	if y != 0 {
		ints(l, x/y, x%y)
	}
}

//godpp:compile
func Signed(a, b, _ uint64, out []uint64) {
	l := &log{out: out}
	operators[int8](l, a, b)
	operators[int16](l, a, b)
	operators[int32](l, a, b)
	operators[int](l, a, b)
	ints(l, int32(a)/-1, int32(a)%-1, int32(a)+math.MinInt32, int32(a)<<32, int32(a)>>40)
	ints(l, int64(a)/-1, int64(a)&math.MinInt64, int64(a)>>1000, 1<<b)
}

func widen[T int8 | int16 | int32](l *log, x T, n uint8) {
	ints(l, int64(-x), int64(-x>>n), int64(x*-1), int64(^x+1), int64(T(-int64(x))), int64(T(-uint32(x))), int64(max(x, -x)))
	if x < 0 {
		x = -x
	}
	l.float(float64(x))
	l.bool(x < 0)
	l.word(uint64(x))
}

// Negation has the ways to negate the lowest value, which stays negative when it is widened.
//
//godpp:compile
func Negation(a, b, _ uint64, out []uint64) {
	l := &log{out: out}
	widen(l, int8(a), uint8(b))
	widen(l, int16(a), uint8(b))
	widen(l, int32(a), uint8(b))
	ints(l, int64(int16(-uint16(a))), int64(int8(-uint8(a))))
}

//godpp:compile
func Unsigned(a, b, _ uint64, out []uint64) {
	l := &log{out: out}
	operators[uint8](l, a, b)
	operators[uint16](l, a, b)
	operators[uint32](l, a, b)
	operators[uintptr](l, a, b)
	ints(l, a<<64, a^math.MaxUint64, a>>2.0)
}

//godpp:compile
func Divide(a, b, _ uint64, out []uint64) {
	out[0] = uint64(int64(a) / int64(b))
	out[1] = uint64(uint8(a) % uint8(b))
}

//godpp:compile
func Shift(a, b, _ uint64, out []uint64) {
	out[0] = a << int64(b)
	out[1] = uint64(int16(a) >> int8(b))
}

func floatOperators[T float](l *log, x, y, z T) {
	floats(l, x+y, x-y, x*y, x/y, -x, x*y+z, min(x, y), max(x, y), x*0.1, x+T(1e-45), cmp.Or(x, y), T(cmp.Compare(x, y)))
	l.bool(x <= y)
	l.bool(x != y)
	l.bool(cmp.Less(x, y))
}

//godpp:compile
func Floats(a, b, c uint64, out []uint64) {
	l := &log{out: out}
	floatOperators(l, double(a), double(b), float64(int8(c)))
	floatOperators(l, single(a), single(b), float32(int8(c)))
	x := single(a)
	floats(l, float32(math.Sqrt(float64(x))), float32(math.Abs(float64(x))), float32(math.Floor(float64(x))), float32(math.Round(float64(x))))
}

//godpp:compile
func Complex(a, b, c uint64, out []uint64) {
	l := &log{out: out}
	x := complex(double(a), double(b))
	for _, y := range [...]complex128{0, 1 + 2i, complex(double(b), float64(int8(c))), complex(imag(x), real(x)), cmplx.Inf()} {
		l.complex(x*y - -x)
		l.complex(x / y)
		l.complex(y / x)
		l.complex(complex128(complex64(x)*complex64(y) + 1i))
		l.complex(complex128(complex64(x) / complex64(y)))
		l.bool(x != y)
	}
	l.complex(cmplx.Conj(x))
	l.bool(cmplx.IsNaN(x))
	l.bool(cmplx.IsInf(x))
}

//godpp:compile
func Math(a, b, c uint64, out []uint64) {
	l := &log{out: out}
	x, y := double(a), double(b)
	floats(l, math.Abs(x), math.Ceil(x), math.Copysign(x, y), math.Dim(x, y), math.FMA(x, y, -x), math.Floor(x), math.Inf(int(b)),
		math.Ldexp(x, int(int16(b))), math.Logb(x), math.Max(x, y), math.Min(x, y), math.Mod(x, y), math.Nextafter(x, y), math.Remainder(x, y),
		math.Round(x), math.RoundToEven(x), math.Sqrt(x), math.Trunc(x))
	floats(l, math.Nextafter32(single(a), single(b)), math.Float32frombits(uint32(a)))
	floats(l, pair(math.Modf(x)))
	fraction, exp := math.Frexp(x)
	l.float(fraction)
	ints(l, exp, math.Ilogb(x), int(math.Float32bits(float32(int32(c)))))
	l.bool(math.IsNaN(x))
	l.bool(math.IsInf(x, int(b)))
	l.bool(math.Signbit(x))
}

func pair(x, y float64) float64 { return x + 3*y }

// NearMath is compared within a tolerance, on the arguments for which Go's own functions are accurate.
//
//godpp:compile
func NearMath(a, b, _ uint64, out []uint64) {
	x, y := double(a), double(b)
	for _, v := range [2]float64{math.Abs(x), math.Abs(y)} {
		if 0 < v && v < 1e-30 || 300 < v && v <= math.MaxFloat64 {
			return
		}
	}
	l, z := &log{out: out}, complex(x, y)
	floats(l, math.Acos(x), math.Acosh(x), math.Asin(x), math.Asinh(x), math.Atan(x), math.Atan2(x, y), math.Atanh(x), math.Cbrt(x),
		math.Cos(x), math.Cosh(x), math.Erf(x), math.Erfc(x), math.Exp(x), math.Exp2(x), math.Expm1(x), math.Gamma(x), math.Hypot(x, y),
		math.Log(x), math.Log10(x), math.Log1p(x), math.Log2(x), math.Pow(x, y), math.Sin(x), math.Sinh(x), math.Tan(x), math.Tanh(x))
	l.complex(cmplx.Exp(z))
	l.complex(cmplx.Log(z))
	l.complex(cmplx.Rect(x, y))
}

//godpp:compile
func Bits(a, b, c uint64, out []uint64) {
	l := &log{out: out}
	x, y, z, k := uint32(a), uint32(b), uint32(c), int(b)
	ints(l, bits.Len(uint(a)), bits.Len8(uint8(a)), bits.LeadingZeros16(uint16(a)), bits.LeadingZeros32(x), bits.LeadingZeros64(a),
		bits.TrailingZeros8(uint8(a)), bits.TrailingZeros32(x), bits.TrailingZeros64(a), bits.OnesCount16(uint16(a)), bits.OnesCount64(a))
	ints(l, bits.Reverse8(uint8(a)), bits.RotateLeft8(uint8(a), k))
	ints(l, bits.Reverse16(uint16(a)), bits.ReverseBytes16(uint16(a)), bits.RotateLeft16(uint16(a), k))
	ints(l, bits.Reverse32(x), bits.ReverseBytes32(x), bits.RotateLeft32(x, k), both(bits.Add32(x, y, z&1)), both(bits.Sub32(x, y, z&1)), both(bits.Mul32(x, y)))
	ints(l, bits.Reverse64(a), bits.ReverseBytes64(a), bits.RotateLeft64(a, k), both(bits.Add64(a, b, c&1)), both(bits.Sub64(a, b, c&1)), both(bits.Mul64(a, b)))
	l.word(bits.Rem64(a, c, b))
	l.word(both(bits.Div64(a, c, b)))
	ints(l, bits.Rem32(x, z, y), both(bits.Div32(x, z, y)))
}

func both[T integer](x, y T) T { return x*31 + y }
