package sparse_test

import (
	"math"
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
