package csr

import (
	"math"

	"github.com/godpp/godpp/internal/raw"
)

// Abs returns |x|.
func Abs[T Float](x T) float64 { return math.Abs(float64(x)) }

// Reciprocal returns the power of two that brings size into [1, 2), or as near
// as a T can. Scaling by it rounds nothing.
func Reciprocal[T Float](size float64) T {
	const bias, fractionBits = 1023, 52
	limit := bias - 1
	if raw.SizeOf[T]() == 4 {
		limit = 126
	}
	exponent := min(max(int(math.Float64bits(size)>>fractionBits)-bias, -limit), limit)
	return T(math.Float64frombits(uint64(bias-exponent) << fractionBits))
}

// MaxAbs returns the infinity norm of v, which is NaN if an element is.
func MaxAbs[T Float](v []T) (norm float64) {
	for _, x := range v {
		norm = max(norm, Abs(x))
	}
	return norm
}

// SumAbs returns the 1-norm of v.
func SumAbs[T Float](v []T) (norm float64) {
	for _, x := range v {
		norm += Abs(x)
	}
	return norm
}

// NormInf returns the largest sum of magnitudes in a row of a.
func NormInf[T Float](a *Matrix[T]) (norm float64) {
	for i := range a.Rows {
		norm = max(norm, SumAbs(a.RowValues(i)))
	}
	return norm
}

// Dot returns the product of row i of a and x.
func Dot[T Float](a *Matrix[T], i int, x []T) (sum T) {
	values := a.RowValues(i)
	for k, j := range a.Row(i) {
		sum += values[k] * x[j]
	}
	return sum
}
