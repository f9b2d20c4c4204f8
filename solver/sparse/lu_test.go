package sparse_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

// bordered gives t one more row and column, of ones.
func bordered(t *testmatrix.Triplets) *testmatrix.Triplets {
	n := t.Rows
	t.Rows, t.Cols = n+1, n+1
	for j := range n {
		t.Add(n, j, 1)
		t.Add(j, n, 1)
	}
	t.Add(n, n, 1)
	return t
}

func requireLittleFill[T sparse.Float](t *testing.T, m *testmatrix.Triplets) {
	t.Helper()
	a, b := build[T](m), random[T](1, m.Rows)
	for _, method := range []sparse.Method{sparse.MethodAuto, sparse.MethodLU} {
		x, report, err := sparse.SolveWith(par, a, b, sparse.Options{Method: method, MemoryLimit: 100 * int64(m.Rows)})
		require.NoError(t, err)
		require.LessOrEqual(t, report.Entries, 5*int64(m.Rows))
		require.Less(t, backwardError(a, x, b), 50*eps[T]())
	}
}

func TestADenseRowStaysLast(t *testing.T) {
	for _, shift := range []float64{-0.5, 0} {
		requireLittleFill[float64](t, bordered(testmatrix.Laplacian(serialSize(2000, 100_000)).Shifted(shift)))
		requireLittleFill[float32](t, bordered(testmatrix.Laplacian(2000).Shifted(shift)))
	}
	const n = 4000
	m := testmatrix.Laplacian(n)
	m.Add(n-1, n-2, 1)
	m.Add(n-1, n-1, -2)
	for j := range n {
		m.Add(n-1, j, 1)
	}
	requireLittleFill[float64](t, m)
}

// The pressures' diagonal is too small to pivot on, which an ordering of A + Aᵀ does not foresee.
func TestPivotsOffTheDiagonalAddLittleFill(t *testing.T) {
	skipIfSlow(t)
	a := build[float64](testmatrix.Stokes(1e-8, 50, 50))
	byColumns := must(must(sparse.AnalyzeLU(par, a, sparse.Options{Ordering: sparse.OrderColumnAMD})).Factor(par, a)).Stats().Entries
	require.Less(t, must(sparse.LU(par, a)).Stats().Entries, byColumns)
	require.LessOrEqual(t, must(refactor.New(par, a)).Entries(), byColumns)
}

// Two grids with dense fronts, of which one drives the other, and some rows that only fix a value.
func TestFrontsInSeveralBlocks(t *testing.T) {
	skipIfSlow(t)
	grid := testmatrix.Convection(0.4, 11, 11, 11)
	size := grid.Rows
	m := &testmatrix.Triplets{Rows: 2*size + 10, Cols: 2*size + 10}
	for k, v := range grid.V {
		m.Add(grid.I[k], grid.J[k], v)
		m.Add(size+grid.I[k], size+grid.J[k], 3*v)
	}
	for k := range 10 {
		m.Add(2*size+k, 2*size+k, 1)
		m.Add(7*k, 2*size+k, 2)
		m.Add(size+5*k, 3*k, 1)
	}
	for _, a := range []*sparse.CSR[float64]{build[float64](m), build[float64](m.Shuffled(1, 2))} {
		analysis := must(sparse.AnalyzeLU(par, a, sparse.Options{}))
		require.Equal(t, 12, analysis.Blocks())
		f, b, x := must(analysis.Factor(par, a)), random[float64](1, m.Rows), make([]float64, m.Rows)
		require.Less(t, f.Stats().Bytes, 11*f.Stats().Entries, "fronts share their indices")
		require.Less(t, backwardError(a, must(f.Solve(par, b)), b), 1e-14)
		require.NoError(t, f.SolveTransposedInto(par, x, b))
		require.Less(t, backwardError(must(sparse.Transpose(par, a)), x, b), 1e-14)

		parts := f.Parts()
		require.Equal(t, 20, parts.F.NNZ())
		got := times(parts.L, times(parts.U, b))
		want := times(must(sparse.Permute(par, a, parts.Rows, parts.Cols)), b)
		for i, above := range times(parts.F, b) {
			got[i], want[i] = got[i]+above, want[i]*parts.RowScale[parts.Rows[i]]
		}
		requireNear(t, want, got, 1e-13)
	}
}

func TestFrontsInAnyUnits(t *testing.T) {
	skipIfSlow(t)
	for _, m := range []*testmatrix.Triplets{testmatrix.Convection(0.4, 10, 10, 10), testmatrix.Stokes(0, 7, 7, 7).Shuffled(1, 2)} {
		plain := must(sparse.LU(par, build[float64](m))).Stats()
		inEveryUnits(t, m, 1, func(t *testing.T, _ string, s restated) {
			x, report, err := sparse.SolveWith(par, s.a, s.b, sparse.Options{})
			require.NoError(t, err)
			require.Equal(t, sparse.MethodLU, report.Method)
			require.Less(t, report.Entries, 3*plain.Entries)
			s.requireSolution(t, x, 1e-10)
		})
	}
}

// The condition numbers are within a factor of ten of the limit for float32.
func TestFloat32WithAJumpInTheCoefficient(t *testing.T) {
	for _, side := range []int{serialSize(12, 30), serialSize(20, 45)} {
		a, b := build[float32](inclusion(side, 1e4)), slices.Repeat([]float32{1}, side*side)
		want := must(sparse.Solve(par, sparse.Convert[float64](a), ones(side*side)))
		x, _, err := sparse.SolveWith(par, a, b, sparse.Options{Method: sparse.MethodLU})
		require.NoError(t, err)
		for _, x := range [][]float32{x, must(sparse.Solve(par, a, b)), must(must(sparse.LU(par, a)).Solve(par, b))} {
			requireNear(t, want, widen(x), 1e-3)
		}
	}
}
