package sparse_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/sparse"
)

func TestRealMatrices(t *testing.T) {
	skipIfSlow(t)
	folder := testmatrix.Folder(t, "matrices")
	for _, reference := range testmatrix.Reference(t, folder) {
		name := reference["file"]
		t.Run(name, func(t *testing.T) {
			a := must(mtx.ReadFile(filepath.Join(folder, name)))
			rows, cols := a.Dims()
			b := times(a, ones(cols))
			x, report, err := sparse.SolveWith(par, a, b, sparse.Options{})
			t.Logf("%+v: %v", report, err)
			switch {
			case name == "zenios.mtx" || name == "plsk1919.mtx":
				require.True(t, errors.Is(err, solver.ErrSingular) || errors.Is(err, solver.ErrIllConditioned), "%v", err)
			case rows != cols:
				require.NoError(t, err)
				other := random[float64](1, rows) // unlike b, outside the range of a tall matrix
				full := must(sparse.ToDense(par, a))
				requireNear(t, must(dense.LeastSquares(par, full, b)), x, 1e-10)
				requireNear(t, must(dense.LeastSquares(par, full, other)), must(sparse.LeastSquares(par, a, other)), 1e-10)
			default:
				require.NoError(t, err)
				require.LessOrEqual(t, backwardError(a, x, b), 1e-14)
				shuffled := must(sparse.Permute(par, a, rand.New(rand.NewPCG(1, 1)).Perm(rows), rand.New(rand.NewPCG(2, 2)).Perm(cols)))
				if rows < 20_000 { // LU of the largest takes seconds
					x, err = sparse.Solve(par, shuffled, b)
					require.NotErrorIs(t, err, solver.ErrSingular)
					require.LessOrEqual(t, backwardError(shuffled, x, b), 1e-14)
				}
				require.Equal(t, reference["spd"] == "yes", report.Method == sparse.MethodCholesky)
			}
		})
	}
}

func TestRealSpectra(t *testing.T) {
	skipIfSlow(t)
	folder := testmatrix.Folder(t, "matrices")
	a := must(mtx.ReadFile(filepath.Join(folder, "Pd.mtx")))
	for _, shift := range []float64{0, 0.2} {
		values, vectors, err := sparse.EigenNear(par, a, shift, 2, sparse.EigenOptions{})
		require.NoError(t, err)
		require.InDelta(t, 0.27899, real(values[0]), 1e-5) // from its blocks, by a dense method
		requirePairs(t, a, []complex128{values[0], values[0]}, values, vectors)
	}
	values, vectors, err := sparse.EigenNear(par, a, -3.5, 2, sparse.EigenOptions{}) // far from a tight cluster
	require.NoError(t, err)
	require.InDelta(t, 0.2548, real(values[0]), 1e-4)
	requirePairs(t, a, values, values, vectors)

	a = must(mtx.ReadFile(filepath.Join(folder, "cryg2500.mtx"))) // the nearest eigenvalue is 3.9e-7
	require.Zero(t, must(sparse.CountEigenvalues(par, a, -1e-7-1e-7i, 1e-7+1e-7i, sparse.EigenOptions{})))
	values, _, err = sparse.EigenNear(par, a, 0.37, 4, sparse.EigenOptions{}) // their condition numbers are 4e5
	require.NoError(t, err)
	for i, want := range []float64{0.38921586, 0.33181095, 0.4534344, 0.28087791} { // from ARPACK
		require.InDelta(t, want, real(values[i]), 1e-7)
	}

	a = must(mtx.ReadFile(filepath.Join(folder, "reorientation_1.mtx")))
	require.Equal(t, 396, must(sparse.CountEigenvalues(par, a, 0, complex(math.Inf(1), 0), sparse.EigenOptions{})))
}
