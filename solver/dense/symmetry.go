package dense

import (
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A lowerTriangle says what lies below a diagonal.
type lowerTriangle uint8

const (
	notZero lowerTriangle = 1 << iota
	notMirror
)

// compareTriangles looks at the part of the lower triangle of the row-major a that lies in
// the rows [top, bottom) for zeros, and at that in those columns for the mirror of the upper.
func compareTriangles[T Number](a linalg.View[T], top, bottom int) (lower lowerTriangle) {
	if !isZeroBelow(a, top, bottom) {
		lower |= notZero
	}
	if corner := a.From(top, top).Data; !micro.Mirrors(a.Rows-top, bottom-top, corner, corner, a.RowStride) {
		lower |= notMirror
	}
	return lower
}

// symmetrize sets the upper triangle of dst, which is a copy of that of a or a itself, to the mean
// of a and its transpose. That keeps what the errors of a computed matrix have in common,
// where one triangle alone may not even be definite. It fails the call if a is further from
// symmetric than rounding explains.
func symmetrize[T Number](c *call.Call, name string, dst, a linalg.View[T]) {
	const beyondRounding = 1.0 / 64
	gap, i, j := asymmetry(c, a)
	if gap*gap <= scalar.Epsilon[T]() || gap <= beyondRounding && isSkewByRounding(c, a, gap) {
		if gap > 0 && !dst.Empty() {
			average(c, dst, a)
		}
		return
	}
	failIfNotFinite(c, name, linalg.Lower, a)
	c.Fail(check.Invalid(c.Name(), "%s is not %s: (%d, %d) is %v and (%d, %d) is %v; the lower triangle must mirror the upper, or be all zero",
		name, symmetryName[T](), j, i, a.At(j, i), i, j, a.At(i, j)))
}

// eachDifference calls f on each element (i, j) below the diagonal of a that is more than a few
// roundings from its mirror, with what the mirror lacks. It stops when f returns false.
func eachDifference[T Number](c *call.Call, a linalg.View[T], f func(i, j int, difference T) bool) {
	const tile = 32
	negligible := noise * scalar.Epsilon[T]()
	for left := 0; left < a.Rows && c.Err() == nil; left += tile {
		for i := left + 1; i < a.Rows; i++ {
			for k, lower := range a.Row(i)[left:min(left+tile, i)] {
				upper := a.Data[(left+k)*a.RowStride+i]
				if difference := scalar.Conj(lower) - upper; !(scalar.Abs1(difference) <= negligible*scalar.Abs1(upper)) && !f(i, left+k, difference) {
					return
				}
			}
		}
	}
}

// asymmetry returns the largest relative gap between an element and its mirror, and its place in the lower
// triangle. It is exact only past half the digits, and up to 1. A product such as Bᵀ*D*B has large
// gaps where its terms cancel, so a pair is measured by the lesser of its two rows.
func asymmetry[T Number](c *call.Call, a linalg.View[T]) (worst float64, row, col int) {
	n, tolerance := a.Rows, math.Sqrt(scalar.Epsilon[T]())
	space := call.Borrow[T](c, 3*n)
	defer space.Return()
	diagonal, scales, largest, measured := space.Data[:n], space.Data[n:2*n], space.Data[2*n:], false
	micro.Gather(diagonal, a.Data, a.RowStride+1)
	eachDifference(c, a, func(i, j int, difference T) bool {
		gap, size := scalar.Abs1(difference), max(scalar.Abs1(a.At(j, i)), min(scalar.Abs1(diagonal[i]), scalar.Abs1(diagonal[j])))
		if gap > tolerance*size {
			if !measured {
				linalg.SymmetricScales(a, scales, largest)
				measured = true
			}
			size = max(size, min(scalar.Real(scales[i]*scales[j]), scalar.Real(largest[i]), scalar.Real(largest[j])))
		}
		if !(gap <= worst*size) {
			worst, row, col = gap/size, i, j
		}
		return worst < 1
	})
	return worst, row, col
}

func average[T Number](c *call.Call, dst, a linalg.View[T]) {
	eachDifference(c, a, func(i, j int, difference T) bool {
		dst.Data[j*dst.RowStride+i] += difference * 0.5
		return true
	})
}

// isSkewByRounding reports whether a is positive definite, and both its gap and what its skew part
// does to a solution are within the error of a solve. So it is with the computed inverse of an ill-conditioned matrix.
func isSkewByRounding[T Number](c *call.Call, a linalg.View[T], gap float64) bool {
	const mostError = 1.0 / 16
	n, quiet := a.Rows, c.Quiet()
	u, skew, units := copyOf(linalg.Upper, a).view(), linalg.New[T](n, n), make([]T, n)
	eachDifference(c, a, func(i, j int, difference T) bool {
		u.Set(j, i, u.At(j, i)+difference/2)
		skew.Set(j, i, -difference/2)
		skew.Set(i, j, scalar.Conj(difference)/2)
		return true
	})
	failed := factor.Cholesky(&quiet, u)
	if c.Fail(quiet.Err()); failed != factor.Success {
		return false
	}
	// The product is skew too, so its transpose differs only in sign.
	change := linalg.EstimateNorm(c, n, n, 1, func(y, x []T, _ bool) {
		linalg.Solve(c, u.Upper(), linalg.Column(x))
		linalg.MulVec(c, y, 1, skew, x, 0)
		linalg.Solve(c, u.Upper().H(), linalg.Column(y))
	})
	for i := range units {
		units[i] = scalar.FromFloat[T](1 / math.Sqrt(scalar.Real(a.At(i, i))))
	}
	return max(gap, change) <= min(amplification(c, cholesky[T]{u}, units, units, nil, false)*scalar.Epsilon[T](), mostError)
}

func symmetryName[T Number]() string {
	if scalar.IsComplex[T]() {
		return "Hermitian"
	}
	return "symmetric"
}

// requireRealDiagonal fails the call unless the diagonal of a is real to half the digits of each row.
func requireRealDiagonal[T Number](c *call.Call, name string, a linalg.View[T]) {
	tolerance := math.Sqrt(scalar.Epsilon[T]())
	var scales, largest []T
	for i := 0; i < a.Rows && scalar.IsComplex[T]() && c.Err() == nil; i++ {
		gap := math.Abs(scalar.Imag(a.At(i, i)))
		if gap <= tolerance*math.Abs(scalar.Real(a.At(i, i))) {
			continue
		}
		if scales == nil {
			scales, largest = make([]T, a.Rows), make([]T, a.Rows)
			linalg.SymmetricScales(a, scales, largest)
		}
		if gap > tolerance*min(scalar.Real(scales[i]*scales[i]), scalar.Real(largest[i])) {
			c.Fail(check.Invalid(c.Name(), "%s is not Hermitian: (%d, %d) is %v, which is not real", name, i, i, a.At(i, i)))
		}
	}
}

func isZeroBelow[T Number](a linalg.View[T], top, bottom int) bool {
	for i := top; i < bottom; i++ {
		// The largest magnitude skips NaN, which a sum of squares does not.
		if row := a.Row(i)[:i]; micro.MaxAbs(row) != 0 || micro.Dot(row, row) != 0 {
			return false
		}
	}
	return true
}
