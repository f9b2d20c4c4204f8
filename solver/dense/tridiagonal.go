package dense

import (
	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/linalg"
	"github.com/godpp/godpp/solver/internal/micro"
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
// operations each. It pivots, so they need not be diagonally dominant.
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
	return s.run(p, fn, workPerRow*float64(n), func(c *linalg.Call, lo, hi int) {
		y, u := linalg.Borrow[T](c, n), linalg.Borrow[[3]T](c, n)
		defer y.Return()
		defer u.Return()
		for k := lo; k < hi; k++ {
			s.solveOne(*c, k, y.Data, func(c linalg.Call, y linalg.View[T]) error {
				t := tridiagonal[T]{piece(a.Lower, k, short), piece(a.Diagonal, k, n), piece(a.Upper, k, short)}
				if column, err := t.solve(y.Data, u.Data); err != nil {
					failAt(&c, column, err)
				}
				return c.Err()
			})
		}
	})
}

type tridiagonal[T Float] struct{ lower, diagonal, upper []T }

// row returns the three elements of row i around the diagonal.
func (t tridiagonal[T]) row(i int) (r [3]T) {
	if r[1] = t.diagonal[i]; i > 0 {
		r[0] = t.lower[i-1]
	}
	if i < len(t.upper) {
		r[2] = t.upper[i]
	}
	return r
}

// solve overwrites y with the solution, and u with the rows of U from the diagonal on.
func (t tridiagonal[T]) solve(y []T, u [][3]T) (column int, err error) {
	n := len(y)
	for j, d := range t.diagonal {
		if !micro.IsFinite(d) || j > 0 && !micro.IsFinite(t.upper[j-1]) || j < n-1 && !micro.IsFinite(t.lower[j]) {
			return j, solver.ErrNotFinite
		}
	}
	first := t.row(0)
	top, subtracted := [3]T{first[1], first[2]}, T(0)
	for i := range n {
		var next [3]T
		if i+1 < n {
			next = t.row(i + 1)
		}
		if micro.Abs(next[0]) > micro.Abs(top[0]) {
			top, next, subtracted = next, top, 0
			y[i], y[i+1] = y[i+1], y[i]
		}
		if !micro.IsFinite(top[0]) {
			return i, errOverflow
		}
		if isNoise(top[0], float64(micro.Abs(subtracted))) {
			return i, solver.ErrSingular
		}
		if u[i] = top; i+1 < n {
			multiplier := next[0] / top[0]
			subtracted = multiplier * top[1]
			top = [3]T{next[1] - subtracted, next[2] - multiplier*top[2]}
			y[i+1] -= multiplier * y[i]
		}
	}
	var after, afterNext T
	for i := n - 1; i >= 0; i-- {
		y[i] = (y[i] - u[i][2]*afterNext - u[i][1]*after) / u[i][0]
		after, afterNext = y[i], after
	}
	return 0, nil
}
