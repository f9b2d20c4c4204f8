package multifrontal

import (
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A symmetric front is stored in bands of bandCols columns, counted from its right edge. Each is a matrix
// that starts at the diagonal, so together they take little more than a triangle. Any other front is one band.
const bandCols = 2 * directOrder

// bandEnd returns the end of the band that holds column j of a front of the given order.
func (s Symmetry) bandEnd(j, order int) int {
	if s == Unsymmetric {
		return order
	}
	return order - (order-1-j)/bandCols*bandCols
}

// bandStart returns the first column, and the first row, of that band.
func (s Symmetry) bandStart(j, order int) int {
	if s == Unsymmetric {
		return 0
	}
	return max(s.bandEnd(j, order)-bandCols, 0)
}

// frontSize returns the values that a front of the given order works in: its panel, and then its bands.
func frontSize[T scalar.Number](s Symmetry, order int) int64 {
	size := 2 * int64(min(order, maxWidth)+1) * int64(linalg.PaddedStride[T](order))
	for lo := 0; lo < order; lo = s.bandEnd(lo, order) {
		size += int64(s.bandEnd(lo, order)-lo) * int64(linalg.PaddedStride[T](order-lo))
	}
	return size
}

// squareSize returns about how many values hold a front or a contribution of the given order.
func (s Symmetry) squareSize(order int) float64 {
	return float64(order) * float64(order) * float64(s.triangles()) / 2
}

// placeColumns sets f.origins.
func (f *front[T]) placeColumns() {
	f.origins = f.origins[:0]
	for lo, at := 0, 0; lo < f.order; lo = len(f.origins) {
		stride := linalg.PaddedStride[T](f.order - lo)
		for range f.symmetry.bandEnd(lo, f.order) - lo {
			f.origins, at = append(f.origins, at-lo), at+stride
		}
	}
}

// column returns column j. The rows above its band belong to another column.
func (f *front[T]) column(j int) []T { return f.values[f.origins[j]:][:f.order] }

// restOfBand returns the transpose of column j's band, from that column's diagonal on.
func (f *front[T]) restOfBand(j int) linalg.View[T] {
	stride := linalg.PaddedStride[T](f.order - f.symmetry.bandStart(j, f.order))
	return linalg.RowMajor(f.symmetry.bandEnd(j, f.order)-j, f.order-j, f.values[f.origins[j]+j:], stride)
}
