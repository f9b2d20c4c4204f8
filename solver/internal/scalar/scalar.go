// Package scalar gives generic code what Go's built-in functions withhold from a
// type parameter: the parts, conjugate and size of a number that may be complex.
//
// Go compiles generic code once for each underlying type and folds the tests on
// T away, so a real instantiation pays nothing for them. Some functions repeat
// those tests, to stay within the compiler's budget for inlining.
package scalar

import (
	"math"
	"unsafe"

	"golang.org/x/exp/constraints"
)

// Number is any real or complex floating-point type.
type Number interface {
	constraints.Float | constraints.Complex
}

// doubleOne is the float64 1, as bits. That tells float64 from complex64, which share a size.
const doubleOne = 0x3ff << 52

// IsComplex reports whether T has an imaginary part.
func IsComplex[T Number]() bool {
	one := T(1)
	return unsafe.Sizeof(one) == 16 || unsafe.Sizeof(one) == 8 && *(*uint64)(unsafe.Pointer(&one)) != doubleOne
}

// Parts returns how many real numbers make a T.
func Parts[T Number]() int {
	if IsComplex[T]() {
		return 2
	}
	return 1
}

// IsDouble reports whether the parts of a T are float64.
func IsDouble[T Number]() bool {
	one := T(1)
	return unsafe.Sizeof(one) >= 8 && *(*uint64)(unsafe.Pointer(&one)) == doubleOne
}

// Real returns the real part of x.
func Real[T Number](x T) float64 {
	if one := T(1); unsafe.Sizeof(one) >= 8 && *(*uint64)(unsafe.Pointer(&one)) == doubleOne {
		return *(*float64)(unsafe.Pointer(&x))
	}
	return float64(*(*float32)(unsafe.Pointer(&x)))
}

// Imag returns the imaginary part of x, which is 0 for a real T.
func Imag[T Number](x T) float64 {
	if unsafe.Sizeof(x) == 16 {
		return imag(*(*complex128)(unsafe.Pointer(&x)))
	}
	if one := T(1); unsafe.Sizeof(x) == 8 && *(*uint64)(unsafe.Pointer(&one)) != doubleOne {
		return float64(imag(*(*complex64)(unsafe.Pointer(&x))))
	}
	return 0
}

// FromParts returns re + im·i. A real T drops im.
func FromParts[T Number](re, im float64) T {
	x := T(1)
	switch {
	case unsafe.Sizeof(x) == 4:
		*(*float32)(unsafe.Pointer(&x)) = float32(re)
	case unsafe.Sizeof(x) == 16:
		*(*complex128)(unsafe.Pointer(&x)) = complex(re, im)
	case *(*uint64)(unsafe.Pointer(&x)) == doubleOne:
		*(*float64)(unsafe.Pointer(&x)) = re
	default:
		*(*complex64)(unsafe.Pointer(&x)) = complex64(complex(re, im))
	}
	return x
}

// FromFloat returns x as a T.
func FromFloat[T Number](x float64) T { return FromParts[T](x, 0) }

// FromComplex returns z as a T. A real T drops the imaginary part.
func FromComplex[T Number](z complex128) T { return FromParts[T](real(z), imag(z)) }

// Complex128 returns x as a complex128.
func Complex128[T Number](x T) complex128 { return complex(Real(x), Imag(x)) }

// Conj returns the conjugate of x.
func Conj[T Number](x T) T {
	if unsafe.Sizeof(x) == 16 {
		(*[2]float64)(unsafe.Pointer(&x))[1] *= -1
	} else if one := T(1); unsafe.Sizeof(x) == 8 && *(*uint64)(unsafe.Pointer(&one)) != doubleOne {
		(*[2]float32)(unsafe.Pointer(&x))[1] *= -1
	}
	return x
}

// Abs returns the magnitude of x. It is too large to inline: a hot loop calls [Abs1].
func Abs[T Number](x T) float64 {
	re, im := Real(x), Imag(x)
	if !IsComplex[T]() {
		return math.Abs(re)
	}
	if square := re*re + im*im; square > 0x1p-900 && square < 0x1p900 {
		return math.Sqrt(square)
	}
	return math.Hypot(re, im)
}

// Abs1 returns |re| + |im|, which is the magnitude of a real x, and within √2 of that of a complex one.
func Abs1[T Number](x T) float64 {
	var parts [2]float64
	*(*T)(unsafe.Pointer(&parts)) = x
	if one := T(1); unsafe.Sizeof(x) == 4 || *(*uint64)(unsafe.Pointer(&one)) != doubleOne {
		single := *(*[2]float32)(unsafe.Pointer(&parts))
		parts = [2]float64{float64(single[0]), float64(single[1])}
	}
	return math.Abs(parts[0]) + math.Abs(parts[1])
}

// Scale returns x times the real number s, part by part. It is too large to
// inline: a hot loop multiplies by FromFloat(s).
func Scale[T Number](x T, s float64) T { return FromParts[T](Real(x)*s, Imag(x)*s) }

// IsFinite reports whether no part of x is NaN or infinite.
// It multiplies, since arm64 may fuse x-x with a product that x came from.
func IsFinite[T Number](x T) bool { return x*0 == 0 }

// Epsilon returns the gap between 1 and the next T.
func Epsilon[T Number]() float64 {
	if IsDouble[T]() {
		return 0x1p-52
	}
	return 0x1p-23
}

// Tiny returns the smallest positive T that has full precision.
func Tiny[T Number]() float64 {
	if IsDouble[T]() {
		return 0x1p-1022
	}
	return 0x1p-126
}

// UnitScale returns the power of two that brings the larger part of x into [1, 2) in
// magnitude, or as near as a T and its reciprocal can. It is 1 if x is zero or not finite.
func UnitScale[T Number](x T) T {
	if x == 0 || !IsFinite(x) {
		return 1
	}
	_, exponent := math.Frexp(max(math.Abs(Real(x)), math.Abs(Imag(x))))
	return FromFloat[T](min(max(math.Ldexp(1, 1-exponent), Tiny[T]()), 1/Tiny[T]()))
}

// Sign returns x divided by its magnitude: ±1 for a real x. That of zero is 1.
func Sign[T Number](x T) T {
	if x == 0 {
		return 1
	}
	if !IsComplex[T]() {
		return FromFloat[T](math.Copysign(1, Real(x)))
	}
	x *= UnitScale(x)
	size := Abs(x)
	return FromParts[T](Real(x)/size, Imag(x)/size)
}
