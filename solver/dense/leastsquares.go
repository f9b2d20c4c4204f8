package dense

import (
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// LeastSquares returns the shortest x that minimizes the norm of a*x - b. a may
// be tall, wide or rank-deficient. It costs one [QR], and memory in proportion to a.
//
// The units of the columns of a tall a do not matter while those are independent.
// If they are not, the rank is cut as [PivotedQR] does by default. If what is kept
// leaves no correct digit, x comes with [solver.ErrIllConditioned].
func LeastSquares[T Float](p policy.Policy, a Matrix[T], b []T) ([]T, error) {
	x, _, err := leastSquares(p, "dense.LeastSquares", a, column(b), 0)
	return x.Data, err
}

// LeastSquaresMatrix is [LeastSquares] with a right-hand side in each column of
// b. It also returns the rank, for a tolerance as in [PivotedQR].
func LeastSquaresMatrix[T Float](p policy.Policy, a, b Matrix[T], tolerance float64) (x Matrix[T], rank int, err error) {
	return leastSquares(p, "dense.LeastSquaresMatrix", a, b, tolerance)
}

func leastSquares[T Float](p policy.Policy, fn string, a, b Matrix[T], tolerance float64) (Matrix[T], int, error) {
	c, err := call.Begin(checksOnHost(p), fn, a.valid(fn, "a"), b.validShape(fn, "b", a.Rows, b.Cols),
		validTolerance(fn, tolerance), allocatable[T](fn, a.Cols, b.Cols))
	if err != nil {
		return Matrix[T]{}, 0, err
	}
	requireFinite(c, "a", a.view())
	requireFinite(c, "b", b.view())

	// The limits of rounding are those of a as it was given.
	cut, usual := rankTolerance(a, tolerance), rankTolerance(a, 0)
	for c.Err() == nil && isCompressible(a, b) {
		a, b = compress(c, a, b)
	}

	// QR of a, or of the transpose of a wide a, leaves a square triangular problem.
	wide := a.Cols > a.Rows
	tall := a.oriented(Orientation(wide))
	f := blankQR(linalg.NewPadded[T](tall.Rows, tall.Cols))
	linalg.Copy(c, f.a, tall)
	if f.reduce(c); c.Err() != nil {
		return Matrix[T]{}, 0, c.Err()
	}
	rank := len(f.tau)
	r, x := f.triangle(rank).Upper(), linalg.New[T](a.Cols, b.Cols)
	y := x.RowRange(0, rank)
	if wide {
		r = r.T()
		linalg.Copy(c, y, b.view())
	} else {
		linalg.Copy(c, y, f.project(c, b.view()))
	}

	var doubt error
	if tolerance == 0 && triangleCondition(c, f.triangle(rank), true)*usual < 1 {
		linalg.Solve(c, r, y)
	} else {
		pivoted := newPivotedQR(c, copyOf(r.Part, r.View).view(), cut)
		linalg.Copy(c, y, pivoted.solve(c, y))
		rank = pivoted.rank
		doubt = trust[T](fn, triangleCondition(c, pivoted.triangle(rank), true))
	}
	if wide {
		factor.ApplyQ(c, f.a, f.tau, false, x)
	}
	if requireNoOverflow(c, x); c.Err() != nil {
		return Matrix[T]{}, 0, c.Err()
	}
	return matrixOf(x), rank, doubt
}

// blockRows returns the height of a block of a and b that stays in cache, or is as low as is worth it.
func blockRows[T Float](a, b Matrix[T]) int { return max(8*a.Cols, 1<<13/(a.Cols+b.Cols)) }

func isCompressible[T Float](a, b Matrix[T]) bool {
	const widest = 256
	return a.Cols > 0 && a.Cols <= widest && b.Cols <= widest && a.Rows >= 2*blockRows(a, b)
}

// compress returns a problem with the same solutions and an eighth of the rows or
// fewer: the R and Qᵀ*b of each block of rows (Demmel, Grigori, Hoemmen and Langou, 2012).
func compress[T Float](c *call.Call, a, b Matrix[T]) (r, y Matrix[T]) {
	n, height := a.Cols, blockRows(a, b)
	blocks := a.Rows / height
	r, y = New[T](blocks*n, n, nil), New[T](blocks*n, b.Cols, nil)
	quiet := c.Quiet()
	quiet.Each(blocks, 1, func(c *call.Call, k, _ int) {
		lo, hi := k*height, (k+1)*height
		if k == blocks-1 {
			hi = a.Rows
		}
		space, loan := linalg.Temp[T](c, n+b.Cols+1, hi-lo)
		defer loan.Return()
		both, tau := space.RowRange(0, n+b.Cols).T(), space.Row(n + b.Cols)[:n]
		linalg.Copy(c, both.ColRange(0, n), a.view().RowRange(lo, hi))
		linalg.Copy(c, both.From(0, n), b.view().RowRange(lo, hi))
		factor.QR(c, both, tau)
		linalg.CopyPart(linalg.Upper, r.view().RowRange(k*n, (k+1)*n), both.Sub(0, 0, n, n))
		linalg.Copy(c, y.view().RowRange(k*n, (k+1)*n), both.Sub(0, n, n, b.Cols))
	})
	c.Fail(quiet.Err())
	return r, y
}
