package dense

import (
	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/factor"
	"github.com/godpp/godpp/solver/internal/linalg"
)

// LeastSquares returns the shortest x that minimizes the norm of a*x - b. a may
// be tall, wide or rank-deficient. It costs one [QR], and memory in proportion to a.
//
// The units of the columns of a tall a do not matter while those are independent.
// If they are not, the rank is cut as [PivotedQR] does by default.
func LeastSquares[T Float](p policy.Policy, a Matrix[T], b []T) ([]T, error) {
	x, _, err := leastSquares(p, "dense.LeastSquares", a, column(b), 0)
	return x.Data, err
}

// LeastSquaresMatrix is [LeastSquares] with a right-hand side in each column of
// b. It also returns the rank, for a tolerance as in [PivotedQR]. If what is
// kept leaves no correct digit, x comes with [solver.ErrIllConditioned].
func LeastSquaresMatrix[T Float](p policy.Policy, a, b Matrix[T], tolerance float64) (x Matrix[T], rank int, err error) {
	return leastSquares(p, "dense.LeastSquaresMatrix", a, b, tolerance)
}

func leastSquares[T Float](p policy.Policy, fn string, a, b Matrix[T], tolerance float64) (Matrix[T], int, error) {
	if err := check.First(a.valid(fn, "a"), b.validShape(fn, "b", a.Rows, b.Cols),
		validTolerance(fn, tolerance), allocatable[T](fn, a.Cols, b.Cols)); err != nil {
		return Matrix[T]{}, 0, err
	}
	c := linalg.Begin(checksOnHost(p), fn)
	requireFinite(c, "a", a.view())
	requireFinite(c, "b", b.view())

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
	if tolerance == 0 && triangleCondition(c, f.triangle(rank), true)*rankTolerance(a, 0) < 1 {
		linalg.Solve(c, r, y)
	} else {
		pivoted := newPivotedQR(c, copyOf(r.Part, r.View).view(), rankTolerance(a, tolerance))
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
