// Package spectral solves the symmetric eigenproblem and the SVD. It reduces a
// finite matrix to a band by reflectors, and solves the band in float64, by
// divide and conquer if many vectors are wanted. A graded matrix, whose small
// values that would lose, takes a slower way. Arguments are not checked.
package spectral

import (
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Float is float32 or float64.
type Float = linalg.Float

// Number is a real or complex floating-point type.
type Number = linalg.Number

func require(c *call.Call, converged bool) {
	if !converged {
		c.Fail(fmt.Errorf("%s: %w", c.Name(), solver.ErrNoConvergence))
	}
}

// Eigen sets values to the eigenvalues, ascending, of the Hermitian matrix in the
// upper triangle of the row-major a, which it destroys. Unless vectors is empty,
// its columns are set to the eigenvectors.
func Eigen[T Number](c *call.Call, values []T, vectors, a linalg.View[T]) {
	if least, graded := isGradedSymmetric(a); graded {
		gradedEigen(c, values, vectors, a, least)
	} else {
		eigenByReduction(c, values, vectors, a)
	}
}

// eigenByReduction is [Eigen] with errors in proportion to the largest value.
func eigenByReduction[T Number](c *call.Call, values []T, vectors, a linalg.View[T]) {
	if n := a.Rows; n > 0 {
		c.Team(n, n, n, func(c *call.Call) { eigen(c, values, vectors, a) })
	}
}

func eigen[T Number](c *call.Call, values []T, vectors, a linalg.View[T]) {
	n, scale := a.Rows, linalg.Normalize(c, linalg.Upper, a)
	b, tau, phases := tridiagonalize(c, a)
	if c.Err() != nil {
		return
	}
	if vectors.Empty() {
		b.iterateEigen(c, linalg.View[float64]{})
		arrange(values, b.d, ascending(b.d), scale)
		return
	}
	z, loan := linalg.Temp[float64](c, n, n)
	defer loan.Return()
	if n <= largestIterated {
		b.iterateEigen(c, z)
	} else {
		b.eigenvectors(c, z)
	}
	order := ascending(b.d)
	arrange(values, b.d, order, scale)
	toColumns(c, vectors, z, order)
	turnRows(vectors, phases)
	factor.ApplyQ(c, a.T().From(1, 0), tau, false, vectors.From(1, 0))
	c.Report("vectors", n, n)
}

// SVD sets values to the singular values, descending, of the row-major a, which
// is not wide and which it destroys. Unless v is empty, the columns of u and v
// are set to the vectors; u may have up to a.Rows of them.
func SVD[T Number](c *call.Call, values []T, u, v, a linalg.View[T]) {
	if isGraded(a) {
		gradedSVD(c, values, u, v, a)
	} else {
		svdByReduction(c, values, u, v, a)
	}
}

// svdByReduction is [SVD] with errors in proportion to the largest value.
func svdByReduction[T Number](c *call.Call, values []T, u, v, a linalg.View[T]) {
	c.Team(a.Rows, a.Cols, 2*a.Cols, func(c *call.Call) { svd(c, values, u, v, a) })
}

func svd[T Number](c *call.Call, values []T, u, v, a linalg.View[T]) {
	m, n := a.Rows, a.Cols
	if linalg.SetIdentity(c, u); n == 0 {
		return
	}
	scale := linalg.Normalize(c, linalg.Full, a)
	if 2*m < 3*n {
		reduceAndSolve(c, values, u, v, a, scale)
		return
	}
	// QR runs at the speed of a product, and leaves a square to reduce (Chan, 1982).
	tau := make([]T, n)
	factor.QR(c, a, tau)
	r := linalg.NewPadded[T](n, n)
	linalg.CopyPart(linalg.Upper, r, a.RowRange(0, n))
	reduceAndSolve(c, values, u.Sub(0, 0, v.Rows, v.Rows), v, r, scale)
	factor.ApplyQ(c, a, tau, false, u)
}

// reduceAndSolve is SVD for a matrix that has been multiplied by scale, and a u that starts as the identity.
func reduceAndSolve[T Number](c *call.Call, values []T, u, v, a linalg.View[T], scale T) {
	n := a.Cols
	b, onLeft, onRight := bidiagonalize(c, a)
	if c.Err() != nil {
		return
	}
	if v.Empty() {
		b.iterateSVD(c, linalg.View[float64]{}, linalg.View[float64]{})
		arrange(values, b.d, descendingMagnitudes(b.d), scale)
		return
	}
	space, loan := linalg.Temp[float64](c, 2*n+1, n+1)
	defer loan.Return()
	left, right := space.Sub(0, 0, n, n), space.From(n, 0)
	if n <= largestIterated {
		b.iterateSVD(c, left, right)
	} else {
		b.singularVectors(c, left, right)
	}
	order := descendingMagnitudes(b.d)
	arrange(values, b.d, order, scale)
	toColumns(c, u, left, order)
	toColumns(c, v, right, order)
	turnRows(u.ColRange(0, n), onLeft.phases)
	turnRows(v, onRight.phases)
	factor.ApplyQ(c, a, onLeft.tau, false, u)
	factor.ApplyQ(c, a.T().From(1, 0), onRight.tau, false, v.From(1, 0))
	linalg.Conjugate(linalg.Full, v)
	c.Report("vectors", n, n)
}

// descendingMagnitudes clears the signs in d, and returns its indices in falling order of value.
func descendingMagnitudes(d []float64) []int {
	for i := range d {
		d[i] = math.Abs(d[i])
	}
	order := ascending(d)
	slices.Reverse(order)
	return order
}

func arrange[T Number](values []T, d []float64, order []int, scale T) {
	for j, i := range order {
		values[j] = scalar.FromFloat[T](d[i] / scalar.Real(scale))
	}
}

// toColumns sets the leading square of the row-major dst to the rows of src in the given order, as columns.
func toColumns[T, S Number](c *call.Call, dst linalg.View[T], src linalg.View[S], order []int) {
	n := len(order)
	const tile = 32
	c.Split(n, tile, 4*n*call.ElementWork, func(lo, hi int) {
		rows, loan := linalg.Temp[T](c, hi-lo, n)
		defer loan.Return()
		for j, from := range order[lo:hi] {
			row := rows.Row(j)
			for i, v := range src.Row(from)[:n] {
				row[i] = scalar.FromParts[T](scalar.Real(v), scalar.Imag(v))
			}
		}
		micro.Transpose(hi-lo, n, dst.Data[lo:], dst.RowStride, rows.Data, rows.RowStride)
	})
}
