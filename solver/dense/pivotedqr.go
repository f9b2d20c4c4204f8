package dense

import (
	"slices"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// PivotedQRFactors holds A*P = Q*R, as [QRFactors] does, with the columns ordered
// so that the diagonal of R falls in magnitude and shows the rank. Where the units
// of both rows and columns would hide a column, it falls only once those are taken out.
type PivotedQRFactors[T Number] struct {
	householder[T]
	order      []int
	rank       int
	condition  float64                             // of the columns that were kept
	cut        bool                                // a tolerance chose them, and may have kept what is only rounding error
	original   linalg.View[T]                      // A, if it is so uneven or ill-conditioned that solutions are refined
	columnSums []T                                 // of the magnitudes in A
	rowSpread  float64                             // the ratio of the sizes of its rows
	rowSpace   householder[T]                      // the QR of the first rank rows of R, transposed, if that is not square
	balanced   atomic.Pointer[PivotedQRFactors[T]] // see inOtherOrder; solves that race to set it agree
}

// PivotedQR factors a with pivoting. It takes the operations of [QR], half of them
// at the speed of memory. If a is unevenly scaled or ill-conditioned, it keeps a copy
// with which to refine solutions.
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
	rowSums, columnSums := make([]T, a.Rows), make([]T, a.Cols)
	normPass[T]{src: a, rowSums: rowSums}.run(c, columnSums)
	// If the rows are alike, and the columns too, a tiny pivot cannot be put down to units, even if it is exact.
	rowSpread, floor := linalg.Spread(rowSums), 0.0
	even := max(rowSpread, linalg.Spread(columnSums)) <= evenSpread
	if even {
		floor = noise * scalar.Epsilon[T]()
	}
	f := pivot(c, a, nil, tolerance, floor)
	if requireNoOverflow(c, f.a); tolerance == 0 && !even && f.rank < len(f.tau) && c.Err() == nil {
		if other := pivotBalanced(c, a); other != nil && other.rank > f.rank {
			f = other
		}
	}
	f.cut, f.columnSums, f.rowSpread = tolerance > 0, columnSums, rowSpread
	if f.prepareToSolve(c); !even && !f.cut || f.condition*f.condition*scalar.Epsilon[T]() > trusted {
		f.original = a
	}
	return f
}

func (f *PivotedQRFactors[T]) prepareToSolve(c *call.Call) {
	f.condition = triangleCondition(c, f.triangle(f.rank), true)
	if f.rank < f.a.Cols {
		f.rowSpace = householder[T]{a: copyOf(linalg.Lower, f.a.RowRange(0, f.rank).H()).view(), tau: make([]T, f.rank)}
		factor.QR(c, f.rowSpace.a, f.rowSpace.tau)
	}
}

// evenSpread is the largest ratio of sizes that is not taken for a difference of units.
const evenSpread = 16

// pivot factors a and finds its rank. If there are scales, it chooses as if each column were multiplied by its own.
func pivot[T Number](c *call.Call, a linalg.View[T], scales []T, tolerance, floor float64) *PivotedQRFactors[T] {
	f := &PivotedQRFactors[T]{order: make([]int, a.Cols)}
	f.a, f.tau = linalg.NewPadded[T](a.Cols, a.Rows).T(), make([]T, min(a.Rows, a.Cols))
	f.exchanges = make([]int, len(f.tau))
	linalg.Copy(c, f.a, a)
	for j, scale := range scales {
		micro.Scale(f.a.Col(j), scale)
	}
	factor.PivotedQR(c, f.a, f.tau, factor.Pivoting{Exchanges: f.exchanges, Order: f.order, Denoise: tolerance == 0, Floor: floor})
	for j := range scales {
		micro.Divide(f.a.Col(j)[:min(j+1, a.Rows)], scales[f.order[j]])
	}
	for f.rank < len(f.tau) && scalar.Abs(f.a.At(f.rank, f.rank)) > tolerance*scalar.Abs(f.a.At(0, 0)) {
		f.rank++
	}
	return f
}

// pivotBalanced factors a without the units of its columns, or returns nil if that cannot help.
// In a column of large units, an element of a light row can outweigh those of the heavy rows. Taking
// that column first then spoils the light row, where the order without units does not (Cox and Higham, 1998).
func pivotBalanced[T Number](c *call.Call, a linalg.View[T]) *PivotedQRFactors[T] {
	rowScales, scales := linalg.Balance(c, a)
	if min(linalg.Spread(rowScales), linalg.Spread(scales)) <= evenSpread {
		return nil
	}
	quiet := c.Quiet()
	balanced := pivot(&quiet, a, scales, 0, 0)
	if c.Fail(quiet.Err()); !isFinite(c, balanced.a) {
		return nil
	}
	return balanced
}

// inOtherOrder returns the factors of f.original from [pivotBalanced], which it keeps, or f if there are none of its rank.
func (f *PivotedQRFactors[T]) inOtherOrder(c *call.Call) *PivotedQRFactors[T] {
	if other := f.balanced.Load(); other != nil {
		return other
	}
	other := pivotBalanced(c, f.original)
	if other == nil || other.rank != f.rank {
		other = f
	} else {
		other.original, other.columnSums, other.rowSpread = f.original, f.columnSums, f.rowSpread
		other.prepareToSolve(c)
	}
	if c.Err() != nil {
		return f
	}
	f.balanced.Store(other)
	return other
}

// Rank returns the numerical rank of A.
func (f *PivotedQRFactors[T]) Rank() int { return f.rank }

// Permutation returns P as a list: column j of Q*R is column Permutation()[j] of A.
func (f *PivotedQRFactors[T]) Permutation() []int { return slices.Clone(f.order) }

// Solve returns the shortest x that minimizes the norm of A*x - b, with A cut to
// its numerical rank, in O(mn) operations. It refines x as [LeastSquares] does, and
// can likewise give [solver.ErrIllConditioned]. If mixed units keep x from settling, it
// factors A once more, in another order. Solves may run concurrently.
func (f *PivotedQRFactors[T]) Solve(p policy.Policy, b []T) ([]T, error) {
	x, err := f.solveWith(p, "dense.Solve", column(b), f.solve)
	return x.Data, err
}

// SolveMatrix is Solve with a right-hand side in each column of b.
func (f *PivotedQRFactors[T]) SolveMatrix(p policy.Policy, b Matrix[T]) (Matrix[T], error) {
	return f.solveWith(p, "dense.SolveMatrix", b, f.solve)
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
