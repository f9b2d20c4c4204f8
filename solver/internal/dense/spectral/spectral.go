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
)

// Float is float32 or float64.
type Float = linalg.Float

func require(c *call.Call, converged bool) {
	if !converged {
		c.Fail(fmt.Errorf("%s: %w", c.Name(), solver.ErrNoConvergence))
	}
}

// Eigen sets values to the eigenvalues, ascending, of the symmetric matrix in the
// upper triangle of the row-major a, which it destroys. Unless vectors is empty,
// its columns are set to the eigenvectors.
func Eigen[T Float](c *call.Call, values []T, vectors, a linalg.View[T]) {
	if least, graded := isGradedSymmetric(a); graded {
		gradedEigen(c, values, vectors, a, least)
	} else {
		eigenByReduction(c, values, vectors, a)
	}
}

// eigenByReduction is [Eigen] with errors in proportion to the largest value.
func eigenByReduction[T Float](c *call.Call, values []T, vectors, a linalg.View[T]) {
	if n := a.Rows; n > 0 {
		c.Team(n, n, n, func(c *call.Call) { eigen(c, values, vectors, a) })
	}
}

func eigen[T Float](c *call.Call, values []T, vectors, a linalg.View[T]) {
	n, scale := a.Rows, linalg.Normalize(c, linalg.Upper, a)
	b, tau := tridiagonalize(c, a)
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
	factor.ApplyQ(c, a.T().From(1, 0), tau, false, vectors.From(1, 0))
	c.Report("vectors", n, n)
}

// SVD sets values to the singular values, descending, of the row-major a, which
// is not wide and which it destroys. Unless v is empty, the columns of u and v
// are set to the vectors; u may have up to a.Rows of them.
func SVD[T Float](c *call.Call, values []T, u, v, a linalg.View[T]) {
	if isGraded(a) {
		gradedSVD(c, values, u, v, a)
	} else {
		svdByReduction(c, values, u, v, a)
	}
}

// svdByReduction is [SVD] with errors in proportion to the largest value.
func svdByReduction[T Float](c *call.Call, values []T, u, v, a linalg.View[T]) {
	c.Team(a.Rows, a.Cols, 2*a.Cols, func(c *call.Call) { svd(c, values, u, v, a) })
}

func svd[T Float](c *call.Call, values []T, u, v, a linalg.View[T]) {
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
func reduceAndSolve[T Float](c *call.Call, values []T, u, v, a linalg.View[T], scale T) {
	n := a.Cols
	b, tauLeft, tauRight := bidiagonalize(c, a)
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
	factor.ApplyQ(c, a, tauLeft, false, u)
	factor.ApplyQ(c, a.T().From(1, 0), tauRight, false, v.From(1, 0))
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

func arrange[T Float](values []T, d []float64, order []int, scale T) {
	for j, i := range order {
		values[j] = T(d[i] / float64(scale))
	}
}

// toColumns sets the leading square of the row-major dst to the rows of src in the given order, as columns.
func toColumns[T Float](c *call.Call, dst linalg.View[T], src linalg.View[float64], order []int) {
	n := len(order)
	const tile = 32
	c.Split(n, tile, 4*n*call.ElementWork, func(lo, hi int) {
		rows, loan := linalg.Temp[T](c, hi-lo, n)
		defer loan.Return()
		for j, from := range order[lo:hi] {
			row := rows.Row(j)
			for i, v := range src.Row(from)[:n] {
				row[i] = T(v)
			}
		}
		micro.Transpose(hi-lo, n, dst.Data[lo:], dst.RowStride, rows.Data, rows.RowStride)
	})
}
