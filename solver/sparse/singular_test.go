package sparse_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/sparse"
)

// floating returns a grid's Laplacian with no fixed edge, whose rows sum to zero.
// The logarithms of its links' weights are normal, with the given deviation.
func floating(seed uint64, deviation float64, sides ...int) *testmatrix.Triplets {
	grid := testmatrix.Laplacian(sides...)
	t, logs := &testmatrix.Triplets{Rows: grid.Rows, Cols: grid.Cols}, random[float64](seed, len(grid.V))
	for k, i := range grid.I {
		if j, weight := grid.J[k], math.Exp(deviation*logs[k]); i < j {
			t.Add(i, i, weight/2)
			t.Add(j, j, weight/2)
			t.Add(i, j, -weight)
		}
	}
	return t.Symmetrized()
}

func TestFactorsOfASingularMatrixRefuse(t *testing.T) {
	side, solved := serialSize(10, 50), 0
	matrices := []*testmatrix.Triplets{floating(0, 0, side, side)}
	for seed := range uint64(serialSize(2, 10)) {
		matrices = append(matrices, floating(seed, 1, 9, 9), floating(seed, 5, 60), floating(seed, 1, 3))
	}
	for _, m := range matrices {
		units := powersOfTwo(1, m.Rows, 100)
		for _, a := range []*sparse.CSR[float64]{build[float64](m), restate(m, ones(m.Rows), units, units).a} {
			b := random[float64](1, m.Rows)
			for _, factor := range []func() (factors, error){
				func() (factors, error) { return sparse.Cholesky(par, a) }, func() (factors, error) { return sparse.LU(par, a) },
			} {
				f, err := factor()
				if err != nil {
					requireSingular(t, err)
					continue
				}
				solved++
				x, err := f.Solve(par, b)
				require.ErrorIs(t, err, solver.ErrIllConditioned)
				require.Len(t, x, m.Rows, "the solution comes with the error")
				require.ErrorIs(t, f.SolveInto(par, x, make([]float64, m.Rows)), solver.ErrIllConditioned)
				require.ErrorIs(t, errOf(f.SolveMatrix(par, dense.New(m.Rows, 1, b))), solver.ErrIllConditioned)
				if lu, ok := f.(*sparse.LUFactors[float64]); ok {
					require.ErrorIs(t, lu.SolveTransposedInto(par, x, b), solver.ErrIllConditioned)
				}
			}
		}
	}
	require.Greater(t, solved, len(matrices), "rounding hides the singularity from many factorizations")
}

// No pivot of this bidiagonal matrix is small, but its inverse doubles along each row.
func TestIllConditioningThatNoPivotShows(t *testing.T) {
	const n = 70
	m := &testmatrix.Triplets{Rows: n, Cols: n}
	for i := range n {
		if m.Add(i, i, 1.1); i > 0 {
			m.Add(i-1, i, -2.3)
		}
	}
	a := build[float64](m)
	b := times(a, random[float64](1, n))
	require.ErrorIs(t, errOf(sparse.Solve(par, a, b)), solver.ErrIllConditioned)
	require.ErrorIs(t, errOf(must(sparse.LU(par, a)).Solve(par, b)), solver.ErrIllConditioned)
	require.ErrorIs(t, errOf(must(sparse.QR(par, a)).Solve(par, b)), solver.ErrIllConditioned)
	x, analysis := make([]float64, n), must(sparse.AnalyzeQR(par, a, sparse.Options{}))
	require.ErrorIs(t, analysis.SolveBatch(par, [][]float64{x}, nil, [][]float64{a.Values()}, [][]float64{b}), solver.ErrIllConditioned)
}

// Partial pivoting doubles the last column of Wilkinson's matrix at every step.
func TestUnstableFactorsAreRefined(t *testing.T) {
	const n = 32
	m := &testmatrix.Triplets{Rows: n, Cols: n}
	for i := range n {
		for j := range i {
			m.Add(i, j, -1)
		}
		if m.Add(i, n-1, 1); i < n-1 {
			m.Add(i, i, 1)
		}
	}
	a, want, b := build[float32](m), random[float32](1, n), make([]float32, n)
	require.NoError(t, sparse.MulVec(par, b, a, want))
	f := must(must(sparse.AnalyzeLU(par, a, sparse.Options{Ordering: sparse.OrderNatural})).Factor(par, a))
	if x, err := f.Solve(par, b); err == nil {
		requireNear(t, widen(want), widen(x), 1e-3)
	} else {
		require.ErrorIs(t, err, solver.ErrIllConditioned)
	}
}

// The factors check against the values that they were made from.
func TestFactorsKeepTheirOwnValues(t *testing.T) {
	s := restate(testmatrix.Convection(0.4, 5, 5), ones(25), ones(25), powersOfTwo(1, 25, 30))
	f := must(sparse.LU(par, s.a))
	clear(s.a.Values())
	s.requireSolution(t, must(f.Solve(par, s.b)), 1e-12)
}
