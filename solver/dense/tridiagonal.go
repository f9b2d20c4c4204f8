package dense

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// A TridiagonalBatch is Count tridiagonal matrices of order N. Each slice holds
// one diagonal of one matrix after another.
type TridiagonalBatch[T Float] struct {
	Count, N int
	Lower    []T // N-1 elements a matrix: (i+1, i)
	Diagonal []T // N elements a matrix
	Upper    []T // N-1 elements a matrix: (i, i+1)

	_ struct{}
}

// SolveBatchTridiagonal is [SolveBatchLU] for tridiagonal matrices, in O(N)
// operations each. It pivots, so they need not be diagonally dominant. It estimates
// no condition numbers, and refuses just the pivots that [LU] would.
func SolveBatchTridiagonal[T Float](p policy.Policy, x []T, status []error, a TridiagonalBatch[T], b []T) error {
	const fn, workPerRow = "dense.SolveBatchTridiagonal", 64
	n, short := a.N, max(a.N-1, 0)
	s := &batch[T]{count: a.Count, rows: n, cols: n, x: x, b: b, status: status}
	if err := check.First(
		holds(fn, "a.Diagonal", a.Diagonal, a.Count, n, 1), check.Disjoint(fn, "x", x, "a.Diagonal", a.Diagonal),
		holds(fn, "a.Lower", a.Lower, a.Count, short, 1), check.Disjoint(fn, "x", x, "a.Lower", a.Lower),
		holds(fn, "a.Upper", a.Upper, a.Count, short, 1), check.Disjoint(fn, "x", x, "a.Upper", a.Upper),
		s.valid(fn),
	); err != nil {
		return err
	}
	return s.run(p, fn, workPerRow*float64(n), func(c *call.Call, failures *call.Failures, lo, hi int) {
		y, u := call.Borrow[T](c, n), call.Borrow[bandRow[T]](c, n)
		defer y.Return()
		defer u.Return()
		for k := lo; k < hi; k++ {
			t := tridiagonal[T]{piece(a.Lower, k, short), piece(a.Diagonal, k, n), piece(a.Upper, k, short)}
			copy(y.Data, piece(b, k, n))
			if _, err := t.solve(y.Data, u.Data); err == nil && allFinite(y.Data) {
				copy(x[k*n:], y.Data)
				continue
			}
			s.solveOne(*c, failures, k, y.Data, func(c call.Call, y linalg.View[T]) error {
				if column, err := t.solve(y.Data, u.Data); err != nil {
					failAt(&c, column, err)
				}
				return c.Err()
			})
		}
	})
}

type tridiagonal[T Float] struct{ lower, diagonal, upper []T }

// A bandRow is three elements of a row, from the column that is being cleared.
type bandRow[T Float] struct{ first, second, third T }

// at returns x[i], or zero past its end.
func at[T Float](x []T, i int) T {
	if i < len(x) {
		return x[i]
	}
	return 0
}

// solve overwrites y with the solution, and u with the rows of U from the diagonal on.
func (t tridiagonal[T]) solve(y []T, u []bandRow[T]) (column int, err error) {
	n := len(y)
	for j, d := range t.diagonal {
		if !micro.IsFinite(d) || j > 0 && !micro.IsFinite(t.upper[j-1]) || j < n-1 && !micro.IsFinite(t.lower[j]) {
			return j, solver.ErrNotFinite
		}
	}
	top, subtracted := bandRow[T]{t.diagonal[0], at(t.upper, 0), 0}, T(0)
	for i := range n {
		next := bandRow[T]{at(t.lower, i), at(t.diagonal, i+1), at(t.upper, i+1)}
		if micro.Abs(next.first) > micro.Abs(top.first) {
			top, next, subtracted = next, top, 0
			y[i], y[i+1] = y[i+1], y[i]
		}
		if !micro.IsFinite(top.first) {
			return i, errOverflow
		}
		if isNoise(top.first, float64(micro.Abs(subtracted))) {
			return i, solver.ErrSingular
		}
		if u[i] = top; i+1 < n {
			multiplier := next.first / top.first
			subtracted = multiplier * top.second
			top = bandRow[T]{next.second - subtracted, next.third - multiplier*top.third, 0}
			y[i+1] -= multiplier * y[i]
		}
	}
	var after, afterNext T
	for i := n - 1; i >= 0; i-- {
		y[i] = (y[i] - u[i].third*afterNext - u[i].second*after) / u[i].first
		after, afterNext = y[i], after
	}
	return 0, nil
}
