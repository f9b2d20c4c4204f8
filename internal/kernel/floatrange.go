package kernel

import (
	"math"
	"math/cmplx"
	"reflect"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/scratch"
)

// Regrouping can take a float sum or product out of range where the serial loop
// stays inside it. This file has the tools that notice that, and work round it.

// IsFinite reports whether x is neither infinite nor NaN. An integer always is.
// It multiplies, since arm64 may fuse x-x with a product that x came from.
func IsFinite[T Number](x T) bool { return x*0 == 0 }

// IsSingle reports whether T is float32 or complex64.
func IsSingle[T any]() bool {
	kind := raw.KindOf[T]()
	return kind == reflect.Float32 || kind == reflect.Complex64
}

// Magnitude returns the absolute value of a float or complex number.
func Magnitude[T Number](x T) float64 {
	switch raw.KindOf[T]() {
	case reflect.Float32:
		return math.Abs(float64(*raw.Pointer[float32](&x)))
	case reflect.Float64:
		return math.Abs(*raw.Pointer[float64](&x))
	case reflect.Complex64:
		return cmplx.Abs(complex128(*raw.Pointer[complex64](&x)))
	default:
		return cmplx.Abs(*raw.Pointer[complex128](&x))
	}
}

// LargestPart returns the largest absolute value of a real or imaginary part in src, or
// NaN if one is NaN. T is a float or complex type, and src is not empty.
func LargestPart[T Number](src []T) float64 {
	if IsSingle[T]() {
		return largest(raw.Slice[float32](src))
	}
	return largest(raw.Slice[float64](src))
}

func largest[F float32 | float64](parts []F) float64 {
	least := Least(parts)
	if least != least {
		return math.NaN()
	}
	return float64(max(-least, Greatest(parts)))
}

// ldexp returns x times 2^exponent.
func ldexp[T Number](x T, exponent int) T {
	switch raw.KindOf[T]() {
	case reflect.Float32:
		ldexpPart(raw.Pointer[float32](&x), exponent)
	case reflect.Float64:
		ldexpPart(raw.Pointer[float64](&x), exponent)
	case reflect.Complex64:
		parts := raw.Pointer[[2]float32](&x)
		ldexpPart(&parts[0], exponent)
		ldexpPart(&parts[1], exponent)
	default:
		parts := raw.Pointer[[2]float64](&x)
		ldexpPart(&parts[0], exponent)
		ldexpPart(&parts[1], exponent)
	}
	return x
}

func ldexpPart[F float32 | float64](x *F, exponent int) { *x = F(math.Ldexp(float64(*x), exponent)) }

// frexp splits x into a number of magnitude about 1 and a power of two. It leaves 0, infinities and NaN alone.
func frexp[T Number](x T) (fraction T, exponent int) {
	if IsFinite(x) {
		_, exponent = math.Frexp(min(Magnitude(x), math.MaxFloat64))
	}
	return ldexp(x, -exponent), exponent
}

// rounded returns c with its exponent applied.
func rounded[T Number](c Carry[T]) Carry[T] {
	if c.Exponent != 0 {
		c.Value, c.Exponent = ldexp(c.Value, int(c.Exponent)), 0
	}
	return c
}

// headroom is the power of two by which the terms of a sum that has overflowed are
// scaled down, so that no grouping of a tile can. It changes no bit of a large term.
const headroom = 16

// scaledDown returns a copy of src over 2^headroom. The caller must return the loan.
func scaledDown[T Number](src []T) scratch.Loan[T] {
	loan := scratch.Borrow[T](nil, len(src))
	clear(loan.Data)
	if IsSingle[T]() { // by parts, since a complex product would turn an infinity into NaN
		Axpy(raw.Slice[float32](loan.Data), raw.Slice[float32](src), 1.0/(1<<headroom))
	} else {
		Axpy(raw.Slice[float64](loan.Data), raw.Slice[float64](src), 1.0/(1<<headroom))
	}
	return loan
}

// hasHuge reports whether src has a part of the given sign that is within 2^40 of
// overflow, or past it. As integers the bits of such a part are the greatest, so one fold finds it.
func hasHuge[T Number](src []T, negative bool) bool {
	switch single := IsSingle[T](); {
	case single && negative:
		return Greatest(raw.Slice[uint32](src)) >= math.Float32bits(-hugeSingle)
	case single:
		return Greatest(raw.Slice[int32](src)) >= int32(math.Float32bits(hugeSingle))
	case negative:
		return Greatest(raw.Slice[uint64](src)) >= math.Float64bits(-hugeDouble)
	default:
		return Greatest(raw.Slice[int64](src)) >= int64(math.Float64bits(hugeDouble))
	}
}

// isHuge reports whether x is within 2^40 of overflow, or infinite.
func isHuge[T Number](x T) bool {
	if IsSingle[T]() {
		return Magnitude(x) >= hugeSingle
	}
	return Magnitude(x) >= hugeDouble
}

const (
	hugeSingle = 0x1p88
	hugeDouble = 0x1p984
)
