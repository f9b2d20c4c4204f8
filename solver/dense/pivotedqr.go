package dense

import (
	"math"
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// PivotedQRFactors holds A*P = Q*R, as [QRFactors] does, with the columns ordered
// so that the diagonal of R falls in magnitude and shows the rank.
type PivotedQRFactors[T Float] struct {
	householder[T]
	order    []int
	rank     int
	rowSpace householder[T] // the QR of the first rank rows of R, transposed, if that is not square
}

// PivotedQR factors a with column pivoting. It takes the operations of [QR], half
// of them at the speed of memory. The rank counts the diagonal elements of R
// above tolerance times the first. With zero, the tolerance is max(m, n) times the
// machine epsilon, but at most the square root of that epsilon.
func PivotedQR[T Float](p policy.Policy, a Matrix[T], tolerance float64) (*PivotedQRFactors[T], error) {
	const fn = "dense.PivotedQR"
	c, err := call.Begin(p, fn, a.valid(fn, "a"), validTolerance(fn, tolerance))
	if err != nil {
		return nil, err
	}
	requireFinite(c, "a", a.view())
	return result(c, newPivotedQR(c, a.view(), rankTolerance(a, tolerance)))
}

func validTolerance(fn string, tolerance float64) error {
	if tolerance >= 0 && tolerance < 1 {
		return nil
	}
	return check.Invalid(fn, "tolerance is %v, which is outside [0, 1)", tolerance)
}

func rankTolerance[T Float](a Matrix[T], tolerance float64) float64 {
	if tolerance > 0 {
		return tolerance
	}
	return min(float64(max(a.Rows, a.Cols, noise))*micro.Epsilon[T](), math.Sqrt(micro.Epsilon[T]()))
}

func newPivotedQR[T Float](c *call.Call, a linalg.View[T], tolerance float64) *PivotedQRFactors[T] {
	f := &PivotedQRFactors[T]{order: make([]int, a.Cols)}
	f.a, f.tau = linalg.NewPadded[T](a.Cols, a.Rows).T(), make([]T, min(a.Rows, a.Cols))
	linalg.Copy(c, f.a, a)
	factor.PivotedQR(c, f.a, f.tau, f.order)
	requireNoOverflow(c, f.a)
	for f.rank < len(f.tau) && math.Abs(float64(f.a.At(f.rank, f.rank))) > tolerance*math.Abs(float64(f.a.At(0, 0))) {
		f.rank++
	}
	if f.rank < a.Cols {
		f.rowSpace = householder[T]{a: copyOf(linalg.Lower, f.a.RowRange(0, f.rank).T()).view(), tau: make([]T, f.rank)}
		factor.QR(c, f.rowSpace.a, f.rowSpace.tau)
	}
	return f
}

// Rank returns the numerical rank of A.
func (f *PivotedQRFactors[T]) Rank() int { return f.rank }

// Permutation returns P as a list: column j of Q*R is column Permutation()[j] of A.
func (f *PivotedQRFactors[T]) Permutation() []int { return slices.Clone(f.order) }

// Solve returns the shortest x that minimizes the norm of A*x - b, with A cut to
// its numerical rank, in O(mn) operations. Solves may run concurrently.
func (f *PivotedQRFactors[T]) Solve(p policy.Policy, b []T) ([]T, error) {
	x, err := f.solveWith(p, "dense.Solve", column(b), f.solve)
	return x.Data, err
}

// SolveMatrix is Solve with a right-hand side in each column of b.
func (f *PivotedQRFactors[T]) SolveMatrix(p policy.Policy, b Matrix[T]) (Matrix[T], error) {
	return f.solveWith(p, "dense.SolveMatrix", b, f.solve)
}

func (f *PivotedQRFactors[T]) solve(c *call.Call, b linalg.View[T]) linalg.View[T] {
	y := linalg.New[T](f.a.Cols, b.Cols)
	head := y.RowRange(0, f.rank)
	linalg.Copy(c, head, f.project(c, b).RowRange(0, f.rank))
	linalg.Solve(c, f.core(), head)
	factor.ApplyQ(c, f.rowSpace.a, f.rowSpace.tau, false, y)
	x := linalg.New[T](y.Rows, y.Cols)
	for j, original := range f.order {
		copy(x.Row(original), y.Row(j))
	}
	return x
}

// core returns the triangle that has the singular values of A cut to its rank.
func (f *PivotedQRFactors[T]) core() linalg.Triangle[T] {
	if f.rank == f.a.Cols {
		return f.triangle(f.rank).Upper()
	}
	return f.rowSpace.triangle(f.rank).Upper().T()
}
