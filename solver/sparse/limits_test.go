package sparse_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/sparse"
)

// Each factor here is within the limit, but not together with the front that makes it.
func TestFrontsThatCannotFitAreRefused(t *testing.T) {
	skipIfSlow(t)
	memory := float64(must(call.Begin(par, "")).MemoryLimit())
	a := build[float64](arrow(int(math.Sqrt(0.6 * memory / 4))))
	_, err := sparse.AnalyzeQR(par, a, sparse.Options{})
	require.ErrorIs(t, err, sparse.ErrMemoryLimit)
	require.ErrorContains(t, err, "temporary memory")
	require.ErrorContains(t, err, "makes R dense")
	_, err = sparse.AnalyzeLDL(par, a, sparse.Options{Ordering: sparse.OrderNatural})
	require.ErrorIs(t, err, sparse.ErrMemoryLimit)
	require.ErrorContains(t, err, "temporary memory")
}

// A beam's smallest singular value is near the rounding errors of QR in float32, but refinement still finds its digits.
func TestQRSolvesABeamInSinglePrecision(t *testing.T) {
	for _, n := range []int{50, 64, 80} {
		chain := build[float64](testmatrix.Laplacian(n))
		beam := must(sparse.Mul(par, chain, chain))
		want := must(sparse.Solve(par, beam, ones(n)))
		b := make([]float32, n)
		for i := range b {
			b[i] = 1
		}
		a := sparse.Convert[float32](beam)
		x, report, err := sparse.SolveWith(par, a, b, sparse.Options{Method: sparse.MethodQR})
		require.NoError(t, err, n)
		require.Equal(t, n, report.Rank)
		require.InEpsilonSlice(t, want, widen(x), 1e-3)
		require.InEpsilonSlice(t, want, widen(must(must(sparse.QR(par, a)).Solve(par, b))), 1e-3)
	}

	// Only the rounding of its entries keeps this one from being singular.
	rounded := sparse.Convert[float32](literal([]float64{0.1, 0.2, 0.3}, []float64{0.4, 0.5, 0.6}, []float64{0.7, 0.8, 0.9}))
	_, report, err := sparse.SolveWith(par, rounded, []float32{1, 1, 1}, sparse.Options{Method: sparse.MethodQR})
	require.ErrorIs(t, err, solver.ErrSingular)
	require.Equal(t, 2, report.Rank)
}

// A cantilever has full rank. Where rounding hides that, the solution of least norm would lack nearly all of its deflection.
func TestQRDoesNotTakeACantileverForRankDeficient(t *testing.T) {
	// stiffness returns copies of Dᵀ·D, one below another, where D takes the second differences from the given one on.
	stiffness := func(n, first, copies, emptyCols int) *sparse.CSR[float32] {
		a := &testmatrix.Triplets{Rows: copies * n, Cols: n + emptyCols}
		for top := 0; top < a.Rows; top += n {
			for k := first; k < n; k++ {
				for i, u := range []float64{1, -2, 1}[:min(k+1, 3)] {
					for j, v := range []float64{1, -2, 1}[:min(k+1, 3)] {
						a.Add(top+k-i, k-j, u*v)
					}
				}
			}
		}
		return build[float32](a)
	}
	natural, refused := sparse.Options{Ordering: sparse.OrderNatural}, 0
	for _, n := range []int{30, 40, 50, 64} {
		want := must(sparse.Solve(par, sparse.Convert[float64](stiffness(n, 0, 1, 0)), ones(n)))
		for _, shape := range [][2]int{{1, 0}, {2, 0}, {1, 1}} {
			a, b := stiffness(n, 0, shape[0], shape[1]), slices.Repeat([]float32{1}, shape[0]*n)
			check := func(x []float32, err error) {
				if err == nil {
					requireNear(t, want, widen(x[:n]), 0.02)
					return
				}
				require.ErrorIs(t, err, solver.ErrIllConditioned)
				if strings.Contains(err.Error(), "rank is in doubt") {
					refused++
				}
			}
			check(must(must(sparse.AnalyzeQR(par, a, natural)).Factor(par, a)).Solve(par, b))
			check(sparse.LeastSquares(par, a, b))
		}
	}
	require.Positive(t, refused)

	// A free beam really is singular, and a caller may cut the rank anywhere.
	b := random[float32](1, 24)
	_, report, err := sparse.LeastSquaresWith(par, stiffness(24, 2, 1, 0), b, sparse.Options{})
	require.NoError(t, err)
	require.Equal(t, 22, report.Rank)
	_, report, err = sparse.LeastSquaresWith(par, stiffness(24, 0, 1, 0), b, sparse.Options{RankTolerance: 0.01})
	require.NoError(t, err)
	require.Less(t, report.Rank, 24)
}

// In [d·I G; Gᵀ 0], d is only a choice of units, so it must not delay pivots.
func TestLUOfASaddlePointWithATinyDiagonal(t *testing.T) {
	skipIfSlow(t)
	const side, nodes = 14, 14 * 14 * 14
	solve := func(d float64) sparse.Report {
		var rows, cols []int
		var values []float64
		add := func(i, j int, v float64) { rows, cols, values = append(rows, i), append(cols, j), append(values, v) }
		for node := range nodes {
			for axis, stride := range []int{1, side, side * side} {
				edge := nodes + 3*node + axis
				add(edge, edge, d)
				add(edge, node, 1)
				add(node, edge, 1)
				if node/stride%side > 0 {
					add(edge, node-stride, -1)
					add(node-stride, edge, -1)
				}
			}
		}
		a := must(sparse.FromTriplets(par, 4*nodes, 4*nodes, rows, cols, values))
		_, report, err := sparse.SolveWith(par, a, random[float64](1, 4*nodes), sparse.Options{Method: sparse.MethodLU, Ordering: sparse.OrderAMF})
		require.NoError(t, err)
		return report
	}
	require.Less(t, solve(1e-30).Entries, 2*solve(1).Entries)
}
