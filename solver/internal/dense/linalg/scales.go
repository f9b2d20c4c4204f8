package linalg

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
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

// Balance returns powers of two for the rows and the columns of a, which bring its elements
// that are not zero near 1 in geometric mean (Curtis and Reid, 1972). Unlike scales from
// largest elements, they undo any units that a was in. It allocates two bytes an element.
func Balance[T Number](c *call.Call, a View[T]) (rowScales, columnScales []T) {
	const maxSweeps, absent = 64, math.MinInt16
	exponents, rows, columns := make([]int16, a.Rows*a.Cols), make([]float64, a.Rows), make([]float64, a.Cols)
	sums, counts := make([]float64, a.Cols), make([]float64, a.Cols)
	for i := 0; i < a.Rows && c.Spend(a.Cols) == nil; i++ {
		for j := range a.Cols {
			exponents[i*a.Cols+j] = absent
			if v := a.At(i, j); v != 0 {
				_, exponent := math.Frexp(scalar.Abs(v))
				exponents[i*a.Cols+j], counts[j] = int16(exponent), counts[j]+1
			}
		}
	}
	for sweep, moved := 0, 1.0; sweep < maxSweeps && moved > 0.05; sweep++ {
		clear(sums)
		for i := 0; i < a.Rows && c.Spend(a.Cols) == nil; i++ {
			row, sum, count := exponents[i*a.Cols:][:a.Cols], 0.0, 0.0
			for j, exponent := range row {
				if exponent != absent {
					sum, count = sum+float64(exponent)+columns[j], count+1
				}
			}
			rows[i] = -sum / max(count, 1)
			for j, exponent := range row {
				if exponent != absent {
					sums[j] += float64(exponent) + rows[i]
				}
			}
		}
		moved = 0
		for j, sum := range sums {
			next := -sum / max(counts[j], 1)
			columns[j], moved = next, max(moved, math.Abs(next-columns[j]))
		}
	}
	return powersOfTwo[T](rows), powersOfTwo[T](columns)
}

func powersOfTwo[T Number](exponents []float64) []T {
	powers := make([]T, len(exponents))
	for i, exponent := range exponents {
		powers[i] = scalar.FromFloat[T](min(max(math.Ldexp(1, int(math.Round(exponent))), scalar.Tiny[T]()), 1/scalar.Tiny[T]()))
	}
	return powers
}
