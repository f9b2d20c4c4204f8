package dense

import (
	"bytes"
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A lowerTriangle says what lies below a diagonal, bit for bit.
type lowerTriangle uint8

const (
	notZero lowerTriangle = 1 << iota
	notMirror
)

// compareTriangles compares the rows [top, bottom) of the upper triangle of the
// row-major a with the same columns of the lower, a transposed tile at a time.
func compareTriangles[T Number](c *call.Call, a linalg.View[T], top, bottom int) (lower lowerTriangle) {
	const height, width = 16, 128
	var zeros [width]T
	tile := call.Borrow[T](c, height*width)
	defer tile.Return()
	for i := top; i < bottom && lower != notZero|notMirror; i += height {
		for j := i; j < a.Cols; j += width {
			rows, cols := min(height, bottom-i), min(width, a.Cols-j)
			micro.Transpose(cols, rows, tile.Data, width, a.From(j, i).Data, a.RowStride)
			for r := range rows {
				first := min(max(i+r+1-j, 0), cols)
				turned := tile.Data[r*width:][first:cols]
				if lower&notZero == 0 && !sameBits(turned, zeros[first:cols]) {
					lower |= notZero
				}
				if micro.Conjugate(turned); lower&notMirror == 0 && !sameBits(turned, a.Data[(i+r)*a.RowStride+j:][first:cols]) {
					lower |= notMirror
				}
			}
		}
	}
	return lower
}

func sameBits[T Number](x, y []T) bool { return bytes.Equal(raw.Slice[byte](x), raw.Slice[byte](y)) }

// requireNearlySymmetric fails the call unless the lower triangle of a is zero, or
// mirrors the upper to half the digits. A product such as Bᵀ*D*B does no better than
// that where its terms cancel, so a pair is measured by the lesser of its two rows.
func requireNearlySymmetric[T Number](c *call.Call, name string, a linalg.View[T]) {
	const tile = 32
	if isZeroBelow(a) {
		return
	}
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

func isZeroBelow[T Number](a linalg.View[T]) bool {
	for i := range a.Rows {
		for _, v := range a.Row(i)[:i] {
			if v != 0 {
				return false
			}
		}
	}
	return true
}
