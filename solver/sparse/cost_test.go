package sparse_test

import (
	"math"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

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
		for _, name := range []string{"ILU0", "IC0", "Jacobi", "Cholesky", "Solve", "CG", "BiCGStab"} {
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
