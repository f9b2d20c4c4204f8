package sparse_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/sparse"
)

// strided returns a random matrix with a gap after each row.
func strided(rows, cols int) dense.Matrix[float64] {
	return dense.New(rows, cols+1, random[float64](3, rows*(cols+1))).Slice(0, rows, 0, cols)
}

func columnOf(m dense.Matrix[float64], j int) []float64 {
	return mat.Col(nil, j, must(dense.ToGonum(m)))
}

func TestDenseConversion(t *testing.T) {
	a := build[float64](testmatrix.Random(1, 30, 20, 3))
	d := must(sparse.ToDense(par, a))
	require.True(t, mat.Equal(a.Mat(), must(dense.ToGonum(d))))
	require.Equal(t, a.Values(), must(sparse.FromDense(par, d)).Values())
	part := d.Slice(3, 9, 2, 15)
	requireMatrix(t, must(dense.ToGonum(part)), must(sparse.FromDense(par, part)))

	testkit.Invalid(t, errOf(sparse.FromDense(par, dense.New(2, 2, ones(3)))), "does not fit 3 elements")
	testkit.Invalid(t, errOf(sparse.ToDense(par, build[float64](&testmatrix.Triplets{Rows: 1000, Cols: sparse.MaxDim}))), "past the limit")
}

func TestMulDense(t *testing.T) {
	n := size(200, 5000)
	a := build[float64](testmatrix.PowerLaw(1, n))
	for _, width := range []int{1, 3, 40} {
		x := strided(n, width)
		var first []float64
		testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
			y := strided(n, width)
			require.NoError(t, sparse.MulDense(p, y, a, x))
			for _, j := range []int{0, width - 1} {
				requireNear(t, times(a, columnOf(x, j)), columnOf(y, j), 1e-13)
			}
			require.Equal(t, x.Data[width], y.Data[width], "the gap is untouched")
			if first == nil {
				first = y.Data
			}
			testkit.Identical(t, first, y.Data)
		})
		testkit.Invalid(t, sparse.MulDense(par, x, a, x), "overlaps")
		testkit.Invalid(t, sparse.MulDense(par, strided(n, 2), a, x), "but must be")
	}
}

func TestSolveMatrix(t *testing.T) {
	a, b := build[float64](testmatrix.Laplacian(7, 7)), strided(49, 5)
	for _, f := range []factors{must(sparse.Cholesky(par, a)), must(sparse.LU(par, a)), must(sparse.QR(par, a))} {
		x := must(f.SolveMatrix(par, b))
		for j := range b.Cols {
			require.Equal(t, must(f.Solve(par, columnOf(b, j))), columnOf(x, j))
		}
		bad := strided(49, 2)
		bad.Set(3, 1, math.NaN())
		require.ErrorIs(t, errOf(f.SolveMatrix(par, bad)), solver.ErrNotFinite)
	}
}
