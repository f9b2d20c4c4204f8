package sparse_test

import (
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

// withHubs returns a positive definite chain in which each hub is linked to its share of all the nodes.
func withHubs(n int, hubs map[int]int) *sparse.CSR[float64] {
	t := testmatrix.Laplacian(n)
	for hub, stride := range hubs {
		for j := 0; j < n; j += stride {
			t.Add(hub, j, 0.5)
		}
	}
	return build[float64](t.Symmetrized().Dominant())
}

// Serial loops look at the context once in so many steps, so the looks count the steps.
func TestSolversCostInProportion(t *testing.T) {
	shapes := map[string]func(n int) *sparse.CSR[float64]{
		"arrow up":   func(n int) *sparse.CSR[float64] { return withHubs(n, map[int]int{0: 1}) },
		"arrow down": func(n int) *sparse.CSR[float64] { return withHubs(n, map[int]int{n - 1: 1}) },
		"skewed":     func(n int) *sparse.CSR[float64] { return withHubs(n, map[int]int{n / 2: 1, n / 3: 2, n / 5: 4, 1: 8}) },
	}
	small := serialSize(300, 1000)
	for shape, matrix := range shapes {
		sizes := []*sparse.CSR[float64]{matrix(small), matrix(10 * small)}
		for _, name := range []string{"ILU0", "IC0", "ILUT", "AMG", "Jacobi", "Cholesky", "LDL", "LU", "Solve", "CG", "BiCGStab"} {
			var looks, bytes [2]float64
			for k, a := range sizes {
				n, _ := a.Dims()
				call, counter := everyCall(ones(n))[name], &fuse{Context: t.Context(), after: math.MaxInt64}
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				require.NoError(t, call(policy.Seq.WithContext(counter).WithScratch(new(policy.Scratch)), a))
				runtime.ReadMemStats(&after)
				looks[k], bytes[k] = float64(counter.looks.Load()), float64(after.TotalAlloc-before.TotalAlloc)
			}
			require.Less(t, looks[1], 12*looks[0], "steps of %s on %s", name, shape)
			require.Less(t, bytes[1], 20*bytes[0], "bytes of %s on %s", name, shape)
		}
	}
}

// The last rows meet the hub's long one. The pattern has no fill, so the factors are exact.
func TestIncompleteFactorsSearchLongRows(t *testing.T) {
	const n, hub = 203, 200
	m := &testmatrix.Triplets{Rows: n, Cols: n}
	for j := range hub {
		m.Add(hub, j, 1)
	}
	for i := hub + 1; i < n; i++ {
		for j := hub - 1; j < i; j++ {
			m.Add(i, j, 0.5)
		}
	}
	a, b := build[float64](m.Symmetrized().Dominant()), random[float64](1, n)
	for _, preconditioner := range []sparse.Operator[float64]{must(sparse.ILU0(par, a)), must(sparse.IC0(par, a))} {
		x := make([]float64, n)
		require.NoError(t, preconditioner.Apply(par, x, b))
		require.Less(t, backwardError(a, x, b), 1e-15)
	}
}

// ILU(0) of an arrow keeps only the fill that falls on the pattern, so L·U has A's entries there.
func TestILU0OfAnArrow(t *testing.T) {
	const n = 200
	a := withHubs(n, map[int]int{0: 1})
	preconditioner, inverse := must(sparse.ILU0(par, a)), mat.NewDense(n, n, nil)
	for j := range n {
		x := make([]float64, n)
		x[j] = 1
		require.NoError(t, preconditioner.Apply(par, x, x))
		inverse.SetCol(j, x)
	}
	var lu mat.Dense
	require.NoError(t, lu.Inverse(inverse))
	for i := range n {
		for j, v := range a.Row(i) {
			require.InDelta(t, v, lu.At(i, j), 1e-10)
		}
	}
}
