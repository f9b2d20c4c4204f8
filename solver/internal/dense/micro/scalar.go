package micro

import "math"

// Abs returns the magnitude of x.
func Abs[T Float](x T) T { return T(math.Abs(float64(x))) }

// Sqrt returns the square root of x.
func Sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// IsFinite reports whether x is neither NaN nor infinite.
// It multiplies, since arm64 may fuse x-x with a product that x came from.
func IsFinite[T Float](x T) bool { return x*0 == 0 }

// Epsilon returns the gap between 1 and the next T.
func Epsilon[T Float]() float64 {
	if wide[T]() {
		return 0x1p-52
	}
	return 0x1p-23
}

// Tiny returns the smallest positive T that has full precision.
func Tiny[T Float]() float64 {
	if wide[T]() {
		return 0x1p-1022
	}
	return 0x1p-126
}

// UnitScale returns the power of two that brings the magnitude x into [1, 2), or
// as near as a T and its reciprocal can. It is 1 if x is zero or not finite.
func UnitScale[T Float](x T) T {
	if x == 0 || !IsFinite(x) {
		return 1
	}
	_, exponent := math.Frexp(float64(x))
	return T(min(max(math.Ldexp(1, 1-exponent), Tiny[T]()), 1/Tiny[T]()))
}

// PairwiseDot is [Dot] with a rounding error that hardly grows with the length.
func PairwiseDot[T Float](x, y []T) T {
	if len(x) <= PairwiseRun {
		return Dot(x, y)
	}
	half := (len(x)/PairwiseRun + 1) / 2 * PairwiseRun
	return PairwiseDot(x[:half], y) + PairwiseDot(x[half:], y[half:])
}

// PairwiseRun is the longest run that [PairwiseDot] sums in one pass.
const PairwiseRun = 512

// Norm returns the Euclidean norm of x, with no overflow or underflow on the way.
func Norm[T Float](x []T) T {
	if sum := PairwiseDot(x, x); IsFinite(sum) && float64(sum) > Tiny[T]()/(Epsilon[T]()*Epsilon[T]()) {
		return Sqrt(sum)
	}
	scale := float64(UnitScale(MaxAbs(x)))
	return T(math.Sqrt(scaledSquares(x, scale)) / scale)
}

// scaledSquares sums the squares of scale*x, pairwise.
func scaledSquares[T Float](x []T, scale float64) (sum float64) {
	if half := len(x) / 2; half > 16 {
		return scaledSquares(x[:half], scale) + scaledSquares(x[half:], scale)
	}
	for _, v := range x {
		scaled := float64(v) * scale
		sum += scaled * scaled
	}
	return sum
}

// IndexMaxAbs returns the index of the first largest magnitude in x. It skips NaN,
// and returns 0 if there is nothing else.
func IndexMaxAbs[T Float](x []T) int {
	const run = 128 // only the winning one is searched
	start, largest := 0, T(-1)
	for lo := 0; lo < len(x); lo += run {
		if v := MaxAbs(x[lo:min(lo+run, len(x))]); v > largest {
			start, largest = lo, v
		}
	}
	for i, v := range x[start:] {
		if v == largest || v == -largest {
			return start + i
		}
	}
	return 0
}
