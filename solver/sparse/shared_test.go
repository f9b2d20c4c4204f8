package sparse_test

import (
	"errors"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/testmatrix"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/sparse"
)

func TestRealMatrices(t *testing.T) {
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
				var want mat.Dense
				require.NoError(t, want.Solve(mat.DenseCopyOf(a.Mat()), mat.NewDense(2, rows, append(b, other...)).T()))
				requireClose(t, want.ColView(0), column(x), 1e-10)
				requireClose(t, want.ColView(1), column(must(sparse.LeastSquares(par, a, other))), 1e-10)
			default:
				if err != nil {
					require.ErrorIs(t, err, solver.ErrIllConditioned)
					require.Greater(t, must(strconv.ParseFloat(reference["condition"], 64)), 1/eps[float64]())
				}
				require.LessOrEqual(t, backwardError(a, x, b), 1e-14)
				require.Equal(t, reference["spd"] == "yes", report.Method == sparse.MethodCholesky)
			}
		})
	}
}
