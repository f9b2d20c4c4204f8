package accuracy

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// EvenSpread is the largest ratio between sizes that counts as one set of units.
const EvenSpread = 32

// Range returns the least and the greatest of the sizes that are not zero, or ones if there are none.
func Range[T csr.Number](sizes []T) (least, greatest float64) {
	least = math.Inf(1)
	for _, size := range sizes {
		if v := scalar.Real(size); v > 0 && (v < least || v > greatest) {
			least, greatest = min(least, v), max(greatest, v)
		}
	}
	if greatest == 0 {
		return 1, 1
	}
	return least, greatest
}

// spread returns the ratio of the greatest size to the least that is not zero.
func spread[T csr.Number](sizes []T) float64 {
	least, greatest := Range(sizes)
	return greatest / least
}

// Even reports whether the sizes that are not zero are within EvenSpread of each other.
func Even[T csr.Number](sizes []T) bool { return spread(sizes) <= EvenSpread }

// WellScaled reports whether the largest entries of a's rows are alike, and those of its columns.
func WellScaled[T csr.Number](c *call.Call, a *csr.Matrix[T]) bool {
	loan := call.Borrow[T](c, a.Rows+a.Cols)
	defer loan.Return()
	return evenWhenScaled(loan.Data[:a.Rows], loan.Data[a.Rows:], a, nil, nil)
}

// evenWhenScaled calls maxima, and reports whether both its results are even.
func evenWhenScaled[T csr.Number](rowMax, colMax []T, a *csr.Matrix[T], rows, cols []T) bool {
	maxima(rowMax, colMax, a, rows, cols)
	return Even(rowMax) && Even(colMax)
}

// Equilibrate returns powers of two to multiply a's rows and columns by, so that
// their largest entries are alike. Either is nil if it is not needed, and for a well-scaled matrix both are.
func Equilibrate[T csr.Number](c *call.Call, a *csr.Matrix[T]) (rows, cols []T, err error) {
	return equilibrate(c, a, true)
}

// equilibrate is Equilibrate, which with oneSided settles for scaling only the rows or only
// the columns. That is quicker, but unlike the full method it can depend on a's units.
func equilibrate[T csr.Number](c *call.Call, a *csr.Matrix[T], oneSided bool) (rows, cols []T, err error) {
	loan := call.Borrow[T](c, a.Rows+a.Cols)
	defer loan.Return()
	rowMax, colMax := loan.Data[:a.Rows], loan.Data[a.Rows:]
	even := func(rows, cols []T) bool { return evenWhenScaled(rowMax, colMax, a, rows, cols) }
	if even(nil, nil) {
		return nil, nil, nil
	}
	rows, cols = Reciprocals(rowMax), Reciprocals(colMax)
	switch {
	case oneSided && even(rows, nil) && keepsDiagonal(a, rows, nil):
		return rows, nil, nil
	case oneSided && even(nil, cols) && keepsDiagonal(a, nil, cols):
		return nil, cols, nil
	}
	// With the rows and the columns both uneven, the maxima can hide all but one entry of each row.
	if err := geometricScaling(c, cols, a); err != nil {
		return nil, nil, err
	}
	maxima(rowMax, colMax, a, nil, cols)
	rows = Reciprocals(rowMax)
	maxima(rowMax, colMax, a, rows, nil)
	return rows, Reciprocals(colMax), nil
}

// keepsDiagonal reports whether a scaling that brings the largest entries near 1 leaves no diagonal entry of a square matrix
// negligible. One side alone does that where two parts in different units meet, although all the maxima are alike.
func keepsDiagonal[T csr.Number](a *csr.Matrix[T], rows, cols []T) bool {
	const negligible = 0x1p-8
	for i := 0; i < a.Rows && a.Rows == a.Cols; i++ {
		if v := scalar.Abs1(a.At(i, i)); v > 0 && v*sizeAt(rows, i)*sizeAt(cols, i) < negligible {
			return false
		}
	}
	return true
}

// maxima finds the largest magnitude in each row and column of a, scaled by rows and cols.
func maxima[T csr.Number](rowMax, colMax []T, a *csr.Matrix[T], rows, cols []T) {
	clear(colMax[:a.Cols])
	idx, values, at := a.Idx, a.Val, uint(0)
	for i, end := range a.Ptr[1:] {
		largest, scale := 0.0, sizeAt(rows, i)
		for ; at < uint(end); at++ {
			j := *raw.At(idx, at)
			size, column := scalar.Abs1(*raw.At(values, at))*scale*sizeAt(cols, int(j)), raw.At(colMax, uint(j))
			largest, *column = csr.Larger(largest, size), scalar.FromFloat[T](csr.Larger(scalar.Real(*column), size))
		}
		rowMax[i] = scalar.FromFloat[T](largest)
	}
}

// Reciprocals returns the power of two that brings each size near 1, or 1 for a size of zero.
func Reciprocals[T csr.Number](sizes []T) []T {
	scales := make([]T, len(sizes))
	for k, size := range sizes {
		scales[k] = scalar.UnitScale(size)
	}
	return scales
}

// Scaled returns a with its rows and columns multiplied by rows and cols, where nil means ones.
func Scaled[T csr.Number](a *csr.Matrix[T], rows, cols []T) *csr.Matrix[T] {
	scaled := &csr.Matrix[T]{Pattern: a.Pattern, Val: make([]T, len(a.Val))}
	for i := range a.Rows {
		for at := a.Ptr[i]; at < a.Ptr[i+1]; at++ {
			v, row, col := a.Val[at], sizeAt(rows, i), sizeAt(cols, int(a.Idx[at]))
			scaled.Val[at] = scalar.FromParts[T](scalar.Real(v)*col*row, scalar.Imag(v)*col*row)
		}
	}
	return scaled
}

// geometricScaling sets cols to the columns' part of the scaling that minimizes the
// squared logarithms of a's entries (Curtis and Reid 1972). It runs conjugate
// gradients on the normal equations, whose unknowns are the exponents of the rows
// and then the columns. What a limited number of steps leaves undone varies slowly from row to row.
func geometricScaling[T csr.Number](c *call.Call, cols []T, a *csr.Matrix[T]) error {
	const maxIterations, tolerance = 100, 1e-4 // the mean square of an exponent's imbalance
	n := a.Rows + a.Cols
	loan := call.Borrow[float64](c, 5*n)
	defer loan.Return()
	clear(loan.Data)
	part := func(k int) []float64 { return loan.Data[k*n:][:n] }
	exponent, count, residual, direction, product := part(0), part(1), part(2), part(3), part(4)
	eachEntry := func(f func(row, col int, v T)) {
		for i := range a.Rows {
			for at := a.Ptr[i]; at < a.Ptr[i+1]; at++ {
				if v := a.Val[at]; v != 0 {
					f(i, a.Rows+int(a.Idx[at]), v)
				}
			}
		}
	}
	eachEntry(func(row, col int, v T) {
		_, log := math.Frexp(scalar.Abs1(v))
		count[row], count[col] = count[row]+1, count[col]+1
		residual[row], residual[col] = residual[row]-float64(log), residual[col]-float64(log)
	})
	previous := 1.0
	for range maxIterations {
		if err := c.Err(); err != nil {
			return err
		}
		var rho float64
		for k, r := range residual {
			rho += r * r / max(count[k], 1)
		}
		if rho <= tolerance*float64(n) {
			break
		}
		for k, r := range residual {
			direction[k] = r/max(count[k], 1) + rho/previous*direction[k]
		}
		clear(product)
		eachEntry(func(row, col int, _ T) {
			sum := direction[row] + direction[col]
			product[row], product[col] = product[row]+sum, product[col]+sum
		})
		step := rho / micro.Dot(direction, product)
		micro.AddScaled(exponent, step, direction)
		micro.AddScaled(residual, -step, product)
		previous = rho
	}
	for j, e := range exponent[a.Rows:] {
		cols[j] = csr.Reciprocal[T](math.Exp2(-math.Round(e)))
	}
	return nil
}
