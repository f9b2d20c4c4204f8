package micro

import (
	"math"

	"github.com/godpp/godpp/solver/internal/scalar"
)

// Abs returns the magnitude of x.
func Abs[T Float](x T) T { return T(math.Abs(float64(x))) }

// Sqrt returns the square root of x.
func Sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// PairwiseDot is [DotConj] with a rounding error that hardly grows with the length.
func PairwiseDot[T Number](x, y []T) T {
	if len(x) <= PairwiseRun {
		return DotConj(x, y)
	}
	half := (len(x)/PairwiseRun + 1) / 2 * PairwiseRun
	return PairwiseDot(x[:half], y) + PairwiseDot(x[half:], y[half:])
}

// PairwiseRun is the longest run that [PairwiseDot] sums in one pass.
const PairwiseRun = 512

// Norm returns the Euclidean norm of x, with no overflow or underflow on the way.
func Norm[T Number](x []T) T {
	if sum := scalar.Real(PairwiseDot(x, x)); scalar.IsFinite(sum) && sum > scalar.Tiny[T]()/(scalar.Epsilon[T]()*scalar.Epsilon[T]()) {
		return scalar.FromFloat[T](math.Sqrt(sum))
	}
	scale := scalar.Real(scalar.UnitScale(MaxAbs(x)))
	return scalar.FromFloat[T](math.Sqrt(scaledSquares(x, scale)) / scale)
}

// scaledSquares sums the squares of scale*x, pairwise.
func scaledSquares[T Number](x []T, scale float64) (sum float64) {
	if half := len(x) / 2; half > 16 {
		return scaledSquares(x[:half], scale) + scaledSquares(x[half:], scale)
	}
	for _, v := range x {
		re, im := scalar.Real(v)*scale, scalar.Imag(v)*scale
		sum += re*re + im*im
	}
	return sum
}

// IndexMaxAbs returns the index of the first largest magnitude in x, as [MaxAbs] measures
// it. It skips NaN, and returns 0 if there is nothing else.
func IndexMaxAbs[T Number](x []T) int {
	const run = 128 // only the winning one is searched
	start, largest := 0, -1.0
	for lo := 0; lo < len(x); lo += run {
		if v := scalar.Real(MaxAbs(x[lo:min(lo+run, len(x))])); v > largest {
			start, largest = lo, v
		}
	}
	for i, v := range x[start:] {
		if math.Abs(scalar.Real(v)) == largest || scalar.IsComplex[T]() && math.Abs(scalar.Imag(v)) == largest {
			return start + i
		}
	}
	return 0
}
