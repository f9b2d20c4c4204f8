package sparse_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/sparse"
)

// sealedPlate has a weak layer, which is all that holds its far half.
func sealedPlate(seal float64) *testmatrix.Triplets {
	return plate(12, 1, func(_, y, axis int) float64 {
		if y == 6 && axis == 1 {
			return seal
		}
		return 1
	})
}

func TestABarelyHeldRegionIsPlaced(t *testing.T) {
	for name, m := range map[string]*testmatrix.Triplets{
		"seal": sealedPlate(1e-7), "tight seal": sealedPlate(1e-10), "weak springs": plate(12, 1e-9, uniform),
	} {
		a, want := build[float64](m), random[float64](1, m.Rows)
		for i := range want {
			want[i]++
		}
		b := times(a, want)
		for method, solve := range iterativeMethods {
			t.Run(fmt.Sprint(name, "/", method), func(t *testing.T) {
				x := make([]float64, len(b))
				require.NoError(t, errOf(solve(par, x, a, b, iterativeOptions{Restart: len(b)})))
				requireNear(t, want, x, 1e-3)
			})
		}
		x := make([]float64, len(b))
		if _, err := sparse.LSQR(par, x, a, b, sparse.LSQROptions[float64]{}); err == nil {
			requireNear(t, want, x, 1e-3)
		} else {
			requireGaveUp(t, err)
		}
	}
}

func TestAFirstGuessWithARegionOutOfPlace(t *testing.T) {
	a := build[float64](sealedPlate(1e-10))
	x, b := ones(144), times(a, ones(144))
	clear(x[72:])
	_, err := sparse.CG(par, slices.Clone(x), a, b, iterativeOptions{MaxIterations: 1})
	require.ErrorIs(t, err, solver.ErrNoConvergence)
	require.NoError(t, errOf(sparse.CG(par, x, a, b, iterativeOptions{})))
	requireNear(t, ones(144), x, 1e-3)
}

func TestAnExactPreconditionerOfANearlySingularMatrix(t *testing.T) {
	const n = 10
	hilbert := &testmatrix.Triplets{Rows: n, Cols: n}
	for k := range n * n {
		hilbert.Add(k/n, k%n, 1/float64(k/n+k%n+1))
	}
	a, b := build[float32](hilbert), make([]float32, n)
	require.NoError(t, sparse.MulVec(par, b, a, random[float32](1, n)))
	o := sparse.IterativeOptions[float32]{Preconditioner: must(sparse.ILU0(par, a))}
	requireGaveUp(t, errOf(sparse.GMRES(par, make([]float32, n), a, b, o)))
}

func TestGMRESDoesNotStopAtAStall(t *testing.T) {
	for _, name := range []string{"adder_dcop_05.mtx", "nnc1374.mtx"} {
		a := must(mtx.ReadFile(filepath.Join(testmatrix.Folder(t, "matrices"), name)))
		n, _ := a.Dims()
		x, o := make([]float64, n), iterativeOptions{Preconditioner: must(sparse.ILUT(par, a, sparse.ILUTOptions{}))}
		require.NoError(t, errOf(sparse.GMRES(par, x, a, times(a, ones(n)), o)), name)
		require.InDeltaSlice(t, ones(n), x, 0.02, name)
	}
}

func TestNilFunctionsAsOperators(t *testing.T) {
	var none sparse.OperatorFunc[float64]
	a := literal([]float64{1})
	require.ErrorIs(t, errOf(sparse.CG(par, ones(1), a, ones(1), iterativeOptions{Preconditioner: none})), policy.ErrInvalid)
	require.ErrorIs(t, errOf(sparse.LSQR(par, ones(1), a, ones(1), sparse.LSQROptions[float64]{Adjoint: none})), policy.ErrInvalid)
}
