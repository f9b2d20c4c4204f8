package csr

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Abs returns |x|. Unlike scalar.Abs, it inlines.
func Abs[T Float](x T) float64 { return math.Abs(float64(x)) }

// Reciprocal returns the power of two that brings size into [1, 2), or as near
// as a T can. Scaling by it rounds nothing.
func Reciprocal[T Number](size float64) T {
	return scalar.FromFloat[T](ReciprocalWithin(size, MaxExponent[T]()))
}

// MaxExponent returns the largest power of two that, like its reciprocal, is a normal T.
func MaxExponent[T Number]() int {
	if scalar.IsDouble[T]() {
		return 1022
	}
	return 126
}

// ReciprocalWithin is [Reciprocal] with an exponent of at most ±limit. Unlike that, it inlines.
func ReciprocalWithin(size float64, limit int) float64 {
	const bias, fractionBits = 1023, 52
	exponent := min(max(int(math.Float64bits(size)>>fractionBits)-bias, -limit), limit)
	return math.Float64frombits(uint64(bias-exponent) << fractionBits)
}

// MaxAbs returns the infinity norm of v, which is NaN if an element is.
func MaxAbs[T Number](v []T) float64 {
	var most uint64 // the bits of a magnitude compare as it does, with NaN above all
	for _, x := range v {
		size := scalar.Real(x)
		if scalar.IsComplex[T]() {
			size = scalar.Abs(x)
		}
		most = max(most, math.Float64bits(size)&^(1<<63))
	}
	return math.Float64frombits(most)
}

// Larger is max for two magnitudes, with no branch to mispredict.
func Larger(x, y float64) float64 {
	return math.Float64frombits(max(math.Float64bits(x), math.Float64bits(y)))
}

// SumAbs returns the 1-norm of v.
func SumAbs[T Number](v []T) (norm float64) {
	for _, x := range v {
		if scalar.IsComplex[T]() {
			norm += scalar.Abs(x)
		} else {
			norm += math.Abs(scalar.Real(x))
		}
	}
	return norm
}

// NormInf returns the largest sum of magnitudes in a row of a.
func NormInf[T Number](a *Matrix[T]) (norm float64) {
	for i := range a.Rows {
		norm = max(norm, SumAbs(a.RowValues(i)))
	}
	return norm
}

// Dot returns the product of row i of a and x.
func Dot[T Number](a *Matrix[T], i int, x []T) (sum T) {
	values := a.RowValues(i)
	for k, j := range a.Row(i) {
		sum += values[k] * x[j]
	}
	return sum
}

// ColumnNorms returns the Euclidean norm of each column of a, with no overflow or underflow on the way.
func ColumnNorms[T Number](c *call.Call, a *Matrix[T]) []T {
	t := c.Scratch()
	defer t.Release()
	columns, values := call.Zeros[struct{ scale, sum float64 }](t, a.Cols), a.Val[:len(a.Idx)]
	for at, j := range a.Idx {
		columns[j].scale = Larger(columns[j].scale, scalar.Abs1(values[at]))
	}
	for j := range columns {
		columns[j].scale = ReciprocalWithin(columns[j].scale, MaxExponent[float64]())
	}
	for at, j := range a.Idx {
		v := scalar.Real(values[at]) * columns[j].scale
		columns[j].sum += v * v
		if scalar.IsComplex[T]() {
			v = scalar.Imag(values[at]) * columns[j].scale
			columns[j].sum += v * v
		}
	}
	norms := make([]T, a.Cols)
	for j, c := range columns {
		norms[j] = scalar.FromFloat[T](math.Sqrt(c.sum) / c.scale)
	}
	return norms
}
