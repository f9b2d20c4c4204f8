package bench

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

// diffusion returns the finite-volume matrix of a cube that is held on all sides, and conducts a million times better where stiff says.
func diffusion(side int, stiff func(x, y, z int) bool) *testmatrix.Triplets {
	t := testmatrix.Laplacian(side, side, side)
	conductivity := make([]float64, t.Rows)
	for i := range conductivity {
		if conductivity[i] = 1; stiff(i%side, i/side%side, i/side/side) {
			conductivity[i] = 1e6
		}
	}
	for k := range t.V {
		own, other := conductivity[t.I[k]], conductivity[t.J[k]]
		link := 2 * own * other / (own + other)
		if t.V[k] *= link; link != own {
			t.Add(t.I[k], t.I[k], link-own)
		}
	}
	return t
}

// BenchmarkSparseIterative times a whole solve, with its preconditioner's set-up, and counts its steps.
func BenchmarkSparseIterative(b *testing.B) {
	type options = sparse.IterativeOptions[float64]
	type method struct {
		name    string
		solve   func(policy.Policy, []float64, sparse.Operator[float64], []float64, options) (sparse.Iteration, error)
		prepare func(policy.Policy, sparseMatrix) (sparse.Operator[float64], error)
	}
	ilut := func(p policy.Policy, a sparseMatrix) (sparse.Operator[float64], error) {
		return sparse.ILUT(p, a, sparse.ILUTOptions{})
	}
	lsqr := func(p policy.Policy, x []float64, a sparse.Operator[float64], load []float64, _ options) (sparse.Iteration, error) {
		return sparse.LSQR(p, x, a, load, sparse.LSQROptions[float64]{})
	}
	cube := func(stiff func(x, y, z int) bool) func() *testmatrix.Triplets {
		return func() *testmatrix.Triplets { return diffusion(100, stiff) }
	}
	definite := []method{{"AMG+CG", sparse.CG[float64], sparse.AMG[float64]}, {"CG", sparse.CG[float64], nil}}
	for _, c := range []struct {
		name    string
		matrix  func() *testmatrix.Triplets
		methods []method
	}{
		{"poisson", cube(func(_, _, _ int) bool { return false }), definite},
		{"inclusion", cube(func(x, y, z int) bool { return min(x, y, z) >= 25 && max(x, y, z) < 75 }), definite},
		{"checkered", cube(func(x, y, z int) bool { return (x/10+y/10+z/10)%2 == 1 }), definite},
		{"stokes", func() *testmatrix.Triplets { return testmatrix.Stokes(0, 60, 60) }, []method{
			{"MINRES", sparse.MINRES[float64], nil}, {"ILUT+GMRES", sparse.GMRES[float64], ilut},
		}},
		{"fit", func() *testmatrix.Triplets { return testmatrix.Random(1, 500_000, 100_000, 8) }, []method{{"LSQR", lsqr, nil}}},
	} {
		b.Run("matrix="+c.name, func(b *testing.B) {
			t := c.matrix()
			a, err := sparse.FromTriplets(policy.Par, t.Rows, t.Cols, t.I, t.J, t.V)
			require.NoError(b, err)
			x, load := make([]float64, t.Cols), slices.Repeat([]float64{1}, t.Rows)
			for _, m := range c.methods {
				b.Run("method="+m.name, func(b *testing.B) {
					var o options
					var result sparse.Iteration
					for b.Loop() {
						if clear(x); m.prepare != nil {
							o.Preconditioner, err = m.prepare(policy.Par, a)
							require.NoError(b, err)
						}
						result, err = m.solve(policy.Par, x, a, load, o)
						require.NoError(b, err)
					}
					b.ReportMetric(float64(result.Count), "steps")
				})
			}
		})
	}
}
