package dense_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
	"github.com/godpp/godpp/solver/mtx"
)

func public(t *testing.T, name string) wide {
	t.Helper()
	file := must(os.Open(filepath.Join(testmatrix.Folder(t, "matrices"), name)))
	stored := must(mtx.Read(file))
	require.NoError(t, file.Close())
	rows, cols := stored.Dims()
	a := dense.New[float64](rows, cols, nil)
	for i := range rows {
		for j, v := range stored.Row(i) {
			a.Set(i, j, v)
		}
	}
	return a
}

func TestPublicSquareMatrices(t *testing.T) {
	for _, row := range testmatrix.Reference(t, testmatrix.Folder(t, "matrices")) {
		n := must(strconv.Atoi(row["rows"]))
		if row["cols"] != row["rows"] || n > 1400 {
			continue
		}
		t.Run(row["file"], func(t *testing.T) {
			a := public(t, row["file"])
			b := linalg.Column(firstColumn(rightSides(a, 1)))
			x, err := dense.Solve(par, a, b.Data)
			if condition := must(strconv.ParseFloat(row["condition"], 64)); condition < 1e15 {
				require.NoError(t, err)
				f := must(dense.LU(par, a))
				requireLU(t, a, f)
				require.InEpsilon(t, condition, must(f.Condition(par)), 0.5)
			}
			requireSolves(t, a, linalg.Column(x), b)
			x, _, _ = dense.SolveMixed(par, a, b.Data)
			requireSolves(t, a, linalg.Column(x), b)
			if row["spd"] == "yes" {
				u := view(must(dense.Cholesky(par, a)).U())
				mattest.Rebuilds(t, view(a), mattest.Product(u.T(), u))
			}
		})
	}
}

func TestPublicIndefiniteMatrix(t *testing.T) {
	a := public(t, "reorientation_1.mtx")
	require.ErrorIs(t, failure(dense.Cholesky(par, a)), solver.ErrNotPositiveDefinite)
	requireLDL(t, a, must(dense.BunchKaufman(par, a)))
	values := requireEigen(t, a)
	require.Equal(t, 396, len(values)-slices.IndexFunc(values, func(v float64) bool { return v >= 0 }))
}

func TestPublicSingularMatrix(t *testing.T) {
	a := public(t, "plsk1919.mtx")
	b := firstColumn(rightSides(a, 1))
	requireRefused(t, failure(dense.Solve(par, a, b)))
	_, _, err := dense.SolveMixed(par, a, b)
	requireRefused(t, err)
}

func TestPublicRectangularMatrices(t *testing.T) {
	for _, name := range []string{"ash219.mtx", "lp_e226.mtx", "lp_e226_transposed.mtx", "illc1033_from_rra.mtx"} {
		t.Run(name, func(t *testing.T) {
			a := public(t, name)
			qr, f := must(dense.QR(par, a)), must(dense.SVD(par, a))
			mattest.Rebuilds(t, view(a), mattest.Product(view(must(qr.Q(par))), view(qr.R())))
			requireSVD(t, a, f)
			require.Equal(t, len(f.Values), must(dense.PivotedQR(par, a, 0)).Rank())

			b := randomVector[float64](1, a.Rows)
			weights := mattest.Product(view(f.U).T(), linalg.Column(b))
			for i, v := range f.Values {
				weights.Data[i] /= v
			}
			want := mattest.Product(view(f.V), weights)
			require.Less(t, mattest.Distance(want, linalg.Column(must(dense.LeastSquares(par, a, b)))), 1e-9*mattest.Norm(want))
		})
	}
}
