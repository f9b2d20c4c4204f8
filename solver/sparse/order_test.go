package sparse_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/solver/sparse"
)

func analyzed(a *sparse.CSR[float64], o sparse.Ordering) sparse.Stats {
	return must(sparse.AnalyzeCholesky(par, a, sparse.Options{Ordering: o})).Stats()
}

// arrow has a diagonal, and a full first row and column.
func arrow(n int) *testmatrix.Triplets {
	t := &testmatrix.Triplets{Rows: n, Cols: n}
	for j := 1; j < n; j++ {
		t.Add(0, j, 1)
	}
	return t.Symmetrized().Dominant()
}

func TestOrderingsArePermutations(t *testing.T) {
	n := size(450, 1500)
	for name, triplets := range map[string]*testmatrix.Triplets{
		"empty": {}, "no entries": {Rows: n, Cols: n}, "arrow": arrow(n), "pieces": testmatrix.Random(1, n, n, 1),
		"expander": testmatrix.Random(2, n, n, 4), "power law": testmatrix.PowerLaw(3, n), "path": testmatrix.Laplacian(n),
		"clique": testmatrix.Random(4, 90, 90, 90), "tall": testmatrix.Random(5, 2*n, n, 2), "wide": testmatrix.Random(6, n/2, n, 3),
	} {
		t.Run(name, func(t *testing.T) {
			a := build[float64](triplets)
			for _, o := range orderings {
				requirePermutation(t, must(sparse.Order(par, a, o)), triplets.Cols)
			}
		})
	}
}

// The count of entries is checked against elimination on a dense table.
func TestPredictedFill(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 30).Draw(t, "n")
		a := build[float64](testmatrix.Random(rapid.Uint64().Draw(t, "seed"), n, n, rapid.IntRange(1, 3).Draw(t, "perRow")))
		order := must(sparse.Order(par, a, rapid.SampledFrom(orderings).Draw(t, "ordering")))
		joined := testkit.Make(n, func(i int) []bool {
			return testkit.Make(n, func(j int) bool { return i == j || a.At(order[i], order[j]) != 0 || a.At(order[j], order[i]) != 0 })
		})
		entries := int64(0)
		for k := range n {
			for i := k; i < n; i++ {
				if joined[i][k] {
					entries++
					for j := k; j < n; j++ {
						joined[i][j] = joined[i][j] || joined[j][k]
					}
				}
			}
		}
		require.Equal(t, entries, must(sparse.AnalyzeCholesky(par, a, sparse.Options{Permutation: order})).Stats().Entries)
	})
}

func TestFill(t *testing.T) {
	skipIfSlow(t)
	// The bounds are 1.1 times the entries that CHOLMOD has with AMD, and 1.25 times those with METIS.
	square, cube := build[float64](testmatrix.Laplacian(200, 200)), build[float64](testmatrix.Laplacian(20, 20, 20))
	require.Less(t, analyzed(square, sparse.OrderAMD).Entries, int64(1_081_911*11/10))
	require.Less(t, analyzed(square, sparse.OrderAMF).Entries, analyzed(square, sparse.OrderAMD).Entries)
	require.Less(t, analyzed(cube, sparse.OrderAMD).Entries, int64(842_282*11/10))
	require.Less(t, analyzed(cube, sparse.OrderNestedDissection).Entries, int64(605_532*5/4))

	require.Equal(t, sparse.OrderAMF, analyzed(square, sparse.OrderAuto).Ordering)
	require.Equal(t, sparse.OrderNestedDissection, analyzed(build[float64](testmatrix.Laplacian(38, 38, 38)), sparse.OrderAuto).Ordering)

	const n = 200_000 // a greedy ordering that kept the dense row in would take minutes
	hub := build[float64](arrow(n))
	for _, o := range []sparse.Ordering{sparse.OrderAMD, sparse.OrderColumnAMD, sparse.OrderNestedDissection} {
		require.EqualValues(t, 2*n-1, analyzed(hub, o).Entries, "%v", o)
	}
}

func TestRCMRecoversTheBand(t *testing.T) {
	const width = 6
	a := build[float64](testmatrix.Laplacian(width, 80).Shuffled(1, 1))
	order := must(sparse.Order(par, a, sparse.OrderRCM))
	banded := must(sparse.Permute(par, a, order, order))
	for i := range order {
		for j := range banded.Row(i) {
			require.LessOrEqual(t, j-i, width+1)
		}
	}
}

// The size of the matching is checked against the rank of the same pattern with random values.
func TestMatchIsMaximum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, n := rapid.IntRange(1, 20).Draw(t, "m"), rapid.IntRange(1, 20).Draw(t, "n")
		a := build[float64](testmatrix.Random(rapid.Uint64().Draw(t, "seed"), m, n, 2))
		rows, rank, err := sparse.Match(par, a)
		require.NoError(t, err)
		_, want := pseudoinverse(t, a.Mat(), ones(m))
		require.Equal(t, want, rank)
		for j, i := range rows {
			require.True(t, i == -1 || a.At(i, j) != 0 && slices.Index(rows, i) == j)
		}
	})
}
