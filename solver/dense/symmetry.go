package dense

import (
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/solver/internal/call"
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

// requireNearlySymmetric fails the call unless the lower triangle of a mirrors
// the upper to half the digits. A product such as Bᵀ*D*B does no better than
// that where its terms cancel, so a pair is measured by the lesser of its two rows.
func requireNearlySymmetric[T Number](c *call.Call, name string, a linalg.View[T]) {
	const tile = 32
	n, tolerance := a.Rows, math.Sqrt(scalar.Epsilon[T]())
	space := call.Borrow[T](c, 3*n)
	defer space.Return()
	diagonal, scales, largest, measured := space.Data[:n], space.Data[n:2*n], space.Data[2*n:], false
	micro.Gather(diagonal, a.Data, a.RowStride+1)
	for left := 0; left < n && c.Err() == nil; left += tile {
		for i := left + 1; i < n; i++ {
			for k, lower := range a.Row(i)[left:min(left+tile, i)] {
				j := left + k
				upper := a.At(j, i)
				gap := scalar.Abs1(lower - scalar.Conj(upper))
				if gap <= tolerance*scalar.Abs1(upper) || gap <= tolerance*min(scalar.Abs1(diagonal[i]), scalar.Abs1(diagonal[j])) {
					continue
				}
				if !measured {
					linalg.SymmetricScales(a, scales, largest)
					measured = true
				}
				if gap <= tolerance*min(scalar.Real(scales[i]*scales[j]), scalar.Real(largest[i]), scalar.Real(largest[j])) {
					continue
				}
				failIfNotFinite(c, name, linalg.Lower, a)
				c.Fail(check.Invalid(c.Name(), "%s is not %s: (%d, %d) is %v and (%d, %d) is %v; the lower triangle must mirror the upper, or be all zero",
					name, symmetryName[T](), j, i, upper, i, j, lower))
				return
			}
		}
	}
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
