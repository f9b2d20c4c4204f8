package linalg

import (
	"math"

	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Spread returns the ratio of the largest of some sizes to the least that is not
// zero. It is 1 if they are all zero.
func Spread[T Number](sizes []T) float64 {
	least, largest := math.Inf(1), 0.0
	for _, v := range sizes {
		if size := scalar.Real(v); size > 0 {
			least, largest = min(least, size), max(largest, size)
		}
	}
	return max(largest/least, 1)
}

// SymmetricScales measures the symmetric or Hermitian matrix in the upper triangle of the
// row-major a. largest[i] is set to the largest magnitude in row i. scales[i] is set
// to the unit of index i, so that no |a(i, j)| is far above scales[i]*scales[j]. For
// a definite matrix that is about the square root of the diagonal.
func SymmetricScales[T Number](a View[T], scales, largest []T) {
	clear(largest)
	for i := range a.Rows {
		row := a.Row(i)[i:]
		micro.RaiseTo(largest[i:], 1, row)
		largest[i] = scalar.FromFloat[T](max(scalar.Real(largest[i]), scalar.Real(micro.MaxAbs(row))))
		scales[i] = scalar.FromFloat[T](math.Sqrt(scalar.Abs(row[0])))
	}
	for i := range a.Rows {
		if largest[i] == 0 {
			continue
		}
		row := a.Row(i)
		micro.RaiseTo(scales[i:], scalar.FromFloat[T](1/math.Sqrt(scalar.Real(largest[i]))), row[i:])
		for j := i; j < a.Cols; j++ {
			if v := scalar.Abs1(row[j]) / math.Sqrt(scalar.Real(largest[j])); v > scalar.Real(scales[i]) {
				scales[i] = scalar.FromFloat[T](v)
			}
		}
	}
}

// Convert copies src to dst, which has the same shape and any precision and layout.
func Convert[D, S Number](dst View[D], src View[S]) {
	for i := range src.Rows {
		for j := range src.Cols {
			dst.Set(i, j, scalar.FromParts[D](scalar.Real(src.At(i, j)), scalar.Imag(src.At(i, j))))
		}
	}
	if dst.conjugated != src.conjugated {
		Conjugate(Full, dst)
	}
}
