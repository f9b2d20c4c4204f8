package micro

import (
	"math"

	"github.com/godpp/godpp/solver/internal/scalar"
)

// Up to short elements, a loop is faster than a call of assembly.
const short = 4

// Scale multiplies x by alpha.
func Scale[T Number](x []T, alpha T) {
	switch {
	case !vectorized() || len(x) == 0 || len(x) <= short && !scalar.IsComplex[T]():
		for i := range x {
			x[i] *= alpha
		}
	case scalar.Imag(alpha) == 0:
		scaleVector(scalar.IsDouble[T](), scalar.Parts[T]()*len(x), scalar.Real(alpha), span(x, 0))
	default:
		scaleComplexVector(scalar.IsDouble[T](), 2*len(x), scalar.Real(alpha), scalar.Imag(alpha), span(x, 0))
	}
}

// Divide divides x by alpha, whose reciprocal may overflow.
func Divide[T Number](x []T, alpha T) {
	switch {
	case scalar.Imag(alpha) != 0:
		divideComplex(x, alpha)
	case vectorized() && len(x) > short:
		divideVector(scalar.IsDouble[T](), scalar.Parts[T]()*len(x), scalar.Real(alpha), span(x, 0))
	default:
		for i := range x {
			x[i] /= alpha
		}
	}
}

// Shift adds alpha to each element of x.
func Shift[T Number](x []T, alpha T) {
	if vectorized() && len(x) > short && !scalar.IsComplex[T]() {
		shiftVector(scalar.IsDouble[T](), len(x), scalar.Real(alpha), span(x, 0))
		return
	}
	for i := range x {
		x[i] += alpha
	}
}

// ScaleEach multiplies each element of x by that of y.
func ScaleEach[T Number](x, y []T) {
	if vectorized() && len(x) > short && !scalar.IsComplex[T]() {
		scaleEachVector(scalar.IsDouble[T](), len(x), span(x, 0), span(y, len(x)-1))
		return
	}
	for i := range x {
		x[i] *= y[i]
	}
}

// DivideEach divides each element of x by that of y.
func DivideEach[T Number](x, y []T) {
	if vectorized() && len(x) > short && !scalar.IsComplex[T]() {
		divideEachVector(scalar.IsDouble[T](), len(x), span(x, 0), span(y, len(x)-1))
		return
	}
	for i := range x {
		x[i] /= y[i]
	}
}

// PoleSums returns Σ z²/(pole - x) and its derivative, for an x that is not zero.
func PoleSums[T Float](z, poles []T, x T) (sum, slope T) {
	if vectorized() && len(z) > short {
		var sums [2]T
		poleSumsVector(scalar.IsDouble[T](), len(z), float64(x), span(z, 0), span(poles, len(z)-1), span(sums[:], 1))
		return sums[0], sums[1]
	}
	for i, pole := range poles[:len(z)] {
		t := z[i] / (pole - x)
		sum += z[i] * t
		slope += t * t
	}
	return sum, slope
}

// AddPrecisely adds alpha times the start of x to sums, and what rounding loses to errs.
// Together they are as good as sums in twice the precision (Ogita, Rump and Oishi, 2005).
func AddPrecisely(sums, errs []float64, alpha float64, x []float64) {
	if n := len(sums); vectorized() && n > 0 {
		addPreciselyVector(true, n, alpha, span(sums, 0), span(errs, n-1), span(x, n-1))
		return
	}
	for i, old := range sums {
		product := float64(alpha * x[i])
		sum := old + product
		taken := sum - old
		sums[i], errs[i] = sum, errs[i]+((old-(sum-taken))+(product-taken)+math.FMA(alpha, x[i], -product))
	}
}

// Swap exchanges x with the start of y.
func Swap[T Number](x, y []T) { SwapBefore(x, y, y) }

// SwapBefore is [Swap], and fetches as much of next into the cache.
func SwapBefore[T Number](x, y, next []T) {
	if vectorized() && len(x) > short {
		swapVector(scalar.IsDouble[T](), scalar.Parts[T]()*len(x), span(x, 0), span(y, len(x)-1), span(next, 0))
		return
	}
	for i := range x {
		x[i], y[i] = y[i], x[i]
	}
}

// MaxAbs returns the largest magnitude in x. It skips NaN. A complex number counts as
// its larger part, which is within √2 of its modulus and cannot overflow.
func MaxAbs[T Number](x []T) T {
	if vectorized() && len(x) > short {
		return scalar.FromFloat[T](maxAbsVector(scalar.IsDouble[T](), scalar.Parts[T]()*len(x), span(x, 0)))
	}
	largest := 0.0
	for _, v := range x {
		if size := math.Abs(scalar.Real(v)); size > largest {
			largest = size
		}
		if size := math.Abs(scalar.Imag(v)); scalar.IsComplex[T]() && size > largest {
			largest = size
		}
	}
	return scalar.FromFloat[T](largest)
}

// AddAbs adds the magnitudes of x to the start of sums, and returns their total.
func AddAbs[T Number](sums, x []T) (total T) {
	if vectorized() && len(x) > short && !scalar.IsComplex[T]() {
		return scalar.FromFloat[T](addAbsVector(scalar.IsDouble[T](), len(x), span(x, 0), span(sums, len(x)-1)))
	}
	for i, v := range x {
		size := math.Abs(scalar.Real(v))
		if scalar.IsComplex[T]() {
			size = scalar.Abs(v)
		}
		sums[i] += scalar.FromFloat[T](size)
		total += scalar.FromFloat[T](size)
	}
	return total
}

// RaiseTo raises each element of bounds to the magnitude of alpha times that of x. It skips
// NaN. A complex product counts as the sum of the magnitudes of its parts.
func RaiseTo[T Number](bounds []T, alpha T, x []T) {
	for i, v := range x[:len(bounds)] {
		v *= alpha
		if size := math.Abs(scalar.Real(v)) + math.Abs(scalar.Imag(v)); size > scalar.Real(bounds[i]) {
			bounds[i] = scalar.FromFloat[T](size)
		}
	}
}
