package dense

import (
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// PivotedQRFactors holds A*P = Q*R, as [QRFactors] does, with the columns ordered
// so that the diagonal of R falls in magnitude and shows the rank.
type PivotedQRFactors[T Number] struct {
	householder[T]
	order     []int
	rank      int
	condition float64        // of the columns that were kept, if a tolerance chose them
	original  linalg.View[T] // A, if its scales are so uneven that solutions are refined
	rowSpace  householder[T] // the QR of the first rank rows of R, transposed, if that is not square
}

// PivotedQR factors a with pivoting. It takes the operations of [QR], half of them
// at the speed of memory. If a is unevenly scaled it keeps a copy, to refine solutions.
//
// With a tolerance of zero, a column counts as dependent if the others span it to
// within the rounding errors of its own terms. That does not depend on the number of
// rows, or on the units of a row or a column. With any other, the rank counts the
// diagonal elements of R above tolerance times the first.
func PivotedQR[T Number](p policy.Policy, a Matrix[T], tolerance float64) (*PivotedQRFactors[T], error) {
	const fn = "dense.PivotedQR"
	c, err := call.Begin(p, fn, a.valid(fn, "a"), validTolerance(fn, tolerance))
	if err != nil {
		return nil, err
	}
	requireFinite(c, "a", a.view())
	f := newPivotedQR(c, a.view(), tolerance)
	f.original = linalg.Clone(c, f.original)
	return result(c, f)
}

func validTolerance(fn string, tolerance float64) error {
	if tolerance >= 0 && tolerance < 1 {
		return nil
	}
	return check.Invalid(fn, "tolerance is %v, which is outside [0, 1)", tolerance)
}

func newPivotedQR[T Number](c *call.Call, a linalg.View[T], tolerance float64) *PivotedQRFactors[T] {
	f := &PivotedQRFactors[T]{order: make([]int, a.Cols)}
	f.a, f.tau = linalg.NewPadded[T](a.Cols, a.Rows).T(), make([]T, min(a.Rows, a.Cols))
	linalg.Copy(c, f.a, a)
	f.exchanges = make([]int, len(f.tau))
	pivoting := factor.Pivoting{Exchanges: f.exchanges, Order: f.order, Denoise: tolerance == 0}
	switch {
	case tolerance > 0:
	case isEvenlyScaled(c, a):
		pivoting.Floor = noise * scalar.Epsilon[T]()
	default:
		f.original = a
	}
	factor.PivotedQR(c, f.a, f.tau, pivoting)
	requireNoOverflow(c, f.a)
	for f.rank < len(f.tau) && scalar.Abs(f.a.At(f.rank, f.rank)) > tolerance*scalar.Abs(f.a.At(0, 0)) {
		f.rank++
	}
	if tolerance > 0 { // which may have kept what is only rounding error
		f.condition = triangleCondition(c, f.triangle(f.rank), true)
	}
	if f.rank < a.Cols {
		f.rowSpace = householder[T]{a: copyOf(linalg.Lower, f.a.RowRange(0, f.rank).H()).view(), tau: make([]T, f.rank)}
		factor.QR(c, f.rowSpace.a, f.rowSpace.tau)
	}
	return f
}

// isEvenlyScaled reports whether the rows of a are alike in size, and the columns
// too. Then a tiny pivot cannot be put down to units, even if it is exact.
func isEvenlyScaled[T Number](c *call.Call, a linalg.View[T]) bool {
	const alike = 16
	rows, columns := make([]T, a.Rows), make([]T, a.Cols)
	normPass[T]{src: a, rowSums: rows}.run(c, columns)
	return max(linalg.Spread(rows), linalg.Spread(columns)) <= alike
}

// Rank returns the numerical rank of A.
func (f *PivotedQRFactors[T]) Rank() int { return f.rank }

// Permutation returns P as a list: column j of Q*R is column Permutation()[j] of A.
func (f *PivotedQRFactors[T]) Permutation() []int { return slices.Clone(f.order) }

// Solve returns the shortest x that minimizes the norm of A*x - b, with A cut to
// its numerical rank, in O(mn) operations. If a tolerance has kept so much that no
// digit is correct, x comes with [solver.ErrIllConditioned]. Solves may run concurrently.
func (f *PivotedQRFactors[T]) Solve(p policy.Policy, b []T) ([]T, error) {
	x, err := f.solveWith(p, "dense.Solve", column(b), f.solve)
	return x.Data, err
}

// SolveMatrix is Solve with a right-hand side in each column of b.
func (f *PivotedQRFactors[T]) SolveMatrix(p policy.Policy, b Matrix[T]) (Matrix[T], error) {
	return f.solveWith(p, "dense.SolveMatrix", b, f.solve)
}

func (f *PivotedQRFactors[T]) solve(c *call.Call, b linalg.View[T]) (x linalg.View[T], warning error) {
	if x = f.shortest(c, b); !f.original.Empty() {
		refine(c, x, func(step linalg.View[T]) {
			residual := linalg.Clone(c, b)
			linalg.Mul(c, residual, -1, f.original, x, 1)
			linalg.Copy(c, step, f.shortest(c, residual))
		})
	}
	requireNoOverflow(c, x)
	return x, illConditioned[T](c.Name(), f.condition)
}

func (f *PivotedQRFactors[T]) shortest(c *call.Call, b linalg.View[T]) linalg.View[T] {
	y, projected := linalg.New[T](f.a.Cols, b.Cols), f.project(c, b).RowRange(0, f.rank)
	kept, dropped := y.RowRange(0, f.rank), y.From(f.rank, 0)
	if !dropped.Empty() {
		// The shortest solution gives the unknowns of the dropped columns. The rest are
		// then found from those, so that an error in its length cannot spoil the fit.
		linalg.Copy(c, kept, projected)
		linalg.Solve(c, f.rowSpace.triangle(f.rank).Upper().H(), kept)
		f.rowSpace.mulQ(c, y, AsIs)
		linalg.Mul(c, projected, -1, f.a.Sub(0, f.rank, f.rank, dropped.Rows), dropped, 1)
	}
	linalg.Copy(c, kept, projected)
	linalg.Solve(c, f.triangle(f.rank).Upper(), kept)
	return unpermuted(y, f.order)
}

// unpermuted returns a copy of the row-major y, with its row j moved to order[j].
func unpermuted[T Number](y linalg.View[T], order []int) linalg.View[T] {
	x := linalg.New[T](y.Rows, y.Cols)
	for j, original := range order {
		copy(x.Row(original), y.Row(j))
	}
	return x
}

// inverse returns the pseudoinverse of an A whose columns are independent.
func (f *PivotedQRFactors[T]) inverse(c *call.Call) linalg.View[T] {
	q := linalg.New[T](f.a.Rows, f.rank)
	factor.FormQ(c, f.a, f.tau, q)
	factor.Restore(q, f.exchanges)
	linalg.Solve(c, f.triangle(f.rank).Upper(), q.H())
	requireNoOverflow(c, q)
	return unpermuted(linalg.Clone(c, q.H()), f.order)
}

// determinant is that of a square A.
func (f *PivotedQRFactors[T]) determinant() (fraction complex128, exponent int) {
	fraction, exponent = f.householder.determinant()
	order := slices.Clone(f.order)
	for j := range order {
		for k := order[j]; k != j; k = order[j] {
			order[j], order[k], fraction = order[k], k, -fraction
		}
	}
	return fraction, exponent
}
