package linalg

import (
	"math"

	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// Spread returns the ratio of the largest of some sizes to the least that is not
// zero. It is 1 if they are all zero.
func Spread[T Float](sizes []T) float64 {
	least, largest := math.Inf(1), 0.0
	for _, v := range sizes {
		if size := float64(v); size > 0 {
			least, largest = min(least, size), max(largest, size)
		}
	}
	return max(largest/least, 1)
}

// SymmetricScales measures the symmetric matrix in the upper triangle of the
// row-major a. largest[i] is set to the largest magnitude in row i. scales[i] is set
// to the unit of index i, so that no |a(i, j)| is far above scales[i]*scales[j]. For
// a definite matrix that is about the square root of the diagonal.
func SymmetricScales[T Float](a View[T], scales, largest []T) {
	clear(largest)
	for i := range a.Rows {
		row := a.Row(i)[i:]
		micro.RaiseTo(largest[i:], 1, row)
		largest[i] = max(largest[i], micro.MaxAbs(row))
		scales[i] = micro.Sqrt(micro.Abs(row[0]))
	}
	for i := range a.Rows {
		if largest[i] == 0 {
			continue
		}
		row := a.Row(i)
		micro.RaiseTo(scales[i:], 1/micro.Sqrt(largest[i]), row[i:])
		for j := i; j < a.Cols; j++ {
			if v := micro.Abs(row[j]) / micro.Sqrt(largest[j]); v > scales[i] {
				scales[i] = v
			}
		}
	}
}

// Convert copies src to dst, which has the same shape and any precision and layout.
func Convert[D, S Float](dst View[D], src View[S]) {
	for i := range src.Rows {
		for j := range src.Cols {
			dst.Set(i, j, D(src.At(i, j)))
		}
	}
}
