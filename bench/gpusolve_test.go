package bench

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/sparse"
	"github.com/godpp/godpp/vector"
)

// gpuSolverRows returns the function that times a row under p by the clock, as one of so many steps. peers/cub/solvers.py does the same with CuPy.
func gpuSolverRows(b *testing.B, p policy.Policy) func(name string, steps int, work func() error) {
	return func(name string, steps int, work func() error) {
		b.Run("work="+name+"/policy="+p.String(), func(b *testing.B) {
			gpuMedian(b, func() time.Duration { return gpuClock(b, work) / time.Duration(steps) })
		})
	}
}

// BenchmarkGPUDenseResident times matrices that stay on the card.
func BenchmarkGPUDenseResident(b *testing.B) {
	const n, small, systems, order = 8192, 2048, 1 << 20, 8
	g, source := gpuOpen(b), testkit.NewSource(1)
	entries := testkit.Make(n*n, func(int) float64 { return source.Float64() - 0.5 })
	symmetric := dense.New[float64](n, n, nil)
	require.NoError(b, dense.Transpose(policy.Par, symmetric, dense.New(n, n, entries)))
	require.NoError(b, vector.Axpy(policy.Par, symmetric.Data, 1, entries))
	for i := range n {
		symmetric.Set(i, i, n)
	}
	for _, p := range []policy.Policy{policy.On(g), policy.Par} {
		row := gpuSolverRows(b, p)
		a, spd := dense.New(n, n, gpuResident(b, p, entries)), dense.New(n, n, gpuResident(b, p, symmetric.Data))
		rhs, x := gpuResident(b, p, entries[:systems*order]), gpuResident(b, p, entries[:systems*order])
		f, err := dense.Cholesky(p, spd)
		require.NoError(b, err)
		row("solve", 1, func() error { return testkit.ErrorOf(dense.Solve(p, a, rhs[:n])) })
		row("cholesky", 1, func() error { return testkit.ErrorOf(dense.Cholesky(p, spd)) })
		row("substitute", 1, func() error { return testkit.ErrorOf(f.Solve(p, rhs[:n])) })
		row("lu", 1, func() error { return testkit.ErrorOf(dense.LU(p, a)) })
		row("bunch-kaufman", 1, func() error { return testkit.ErrorOf(dense.BunchKaufman(p, spd.Slice(0, small, 0, small))) })
		row("eigen", 1, func() error { return testkit.ErrorOf(dense.Eigen(p, spd.Slice(0, small, 0, small))) })
		row("svd", 1, func() error { return testkit.ErrorOf(dense.SVD(p, a.Slice(0, small, 0, small))) })
		batch := dense.Batch[float64]{Count: systems, Rows: order, Cols: order, Data: a.Data}
		row("batch", 1, func() error { return dense.SolveBatchLU(p, x, nil, batch, rhs) })
	}
}

// gpuLaplacian returns that of a cube, whose rows it writes in order.
func gpuLaplacian(b *testing.B, side int) *sparse.CSR[float64] {
	n := side * side * side
	offsets, columns, values := make([]int32, 1, n+1), make([]int32, 0, 7*n), make([]float64, 0, 7*n)
	for i := range n {
		for _, step := range [...]int{-side * side, -side, -1, 0, 1, side, side * side} {
			if step == 0 {
				columns, values = append(columns, int32(i)), append(values, 6)
			} else if stride := max(step, -step); uint(i/stride%side+step/stride) < uint(side) {
				columns, values = append(columns, int32(i+step)), append(values, -1)
			}
		}
		offsets = append(offsets, int32(len(values)))
	}
	a, err := sparse.Wrap(policy.Par, n, n, offsets, columns, values)
	require.NoError(b, err)
	return a
}

// BenchmarkGPUSparse times a 200³ Laplacian that stays on the card, and direct solves of a 200² one and of an unsymmetric 100² grid.
func BenchmarkGPUSparse(b *testing.B) {
	const products = 20
	g, laplacian := gpuOpen(b), gpuLaplacian(b, 200)
	n, _ := laplacian.Dims()
	for _, p := range []policy.Policy{policy.On(g), policy.Par} {
		row, steps := gpuSolverRows(b, p), map[bool]int{true: 100, false: 20}[p.IsGPU()]
		a, err := laplacian.WithValues(gpuResident(b, p, laplacian.Values()))
		require.NoError(b, err)
		x, rhs := gpuResident(b, p, make([]float64, n)), gpuResident(b, p, slices.Repeat([]float64{1}, n))
		row("mulvec", products, func() (err error) {
			for range products {
				err = errors.Join(err, sparse.MulVec(p, x, a, rhs))
			}
			return err
		})
		row("cg", steps, func() error {
			require.NoError(b, vector.Fill(p, x, 0))
			done, err := sparse.CG(p, x, a, rhs, sparse.IterativeOptions[float64]{MaxIterations: steps})
			require.ErrorIs(b, err, solver.ErrNoConvergence)
			require.Equal(b, steps, done.Count)
			return nil
		})
		direct := func(name string, t *testmatrix.Triplets) {
			grid, err := sparse.FromTriplets(policy.Par, t.Rows, t.Cols, t.I, t.J, t.V)
			require.NoError(b, err)
			row(name, 1, func() error { return testkit.ErrorOf(sparse.Solve(p, grid, t.V[:t.Rows])) })
		}
		direct("direct", testmatrix.Laplacian(200, 200))
		direct("unsymmetric", testmatrix.Convection(0.4, 100, 100))
	}
}
