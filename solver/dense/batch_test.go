package dense_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
)

type batchSolver[T dense.Float] func(p policy.Policy, x []T, status []error, a dense.Batch[T], b []T) error

// asTridiagonal solves full matrices that are zero off the three diagonals.
func asTridiagonal[T dense.Float](p policy.Policy, x []T, status []error, a dense.Batch[T], b []T) error {
	bands := dense.TridiagonalBatch[T]{Count: a.Count, N: a.Rows}
	for k := range a.Count {
		for i := range a.Rows {
			if bands.Diagonal = append(bands.Diagonal, a.At(k).At(i, i)); i > 0 {
				bands.Lower = append(bands.Lower, a.At(k).At(i, i-1))
				bands.Upper = append(bands.Upper, a.At(k).At(i-1, i))
			}
		}
	}
	return dense.SolveBatchTridiagonal(p, x, status, bands, b)
}

func TestBatches(t *testing.T) { bothTypes(t, testBatches[float32], testBatches[float64]) }

func testBatches[T dense.Float](t *testing.T) {
	for _, n := range mattest.Sizes([]int{1, 2, 5}, 8, 13, 32, 33, 66) {
		count := slices.Max(mattest.Sizes([]int{19}, 3000/n/n+19))
		checkBatch(t, dense.SolveBatchLU[T], solver.ErrSingular, count, func(seed uint64) dense.Matrix[T] { return random[T](seed, n, n) })
		checkBatch(t, dense.SolveBatchQR[T], solver.ErrSingular, count, func(seed uint64) dense.Matrix[T] { return random[T](seed, n+n%3, n) })
		checkBatch(t, dense.SolveBatchCholesky[T], solver.ErrNotPositiveDefinite, count, func(seed uint64) dense.Matrix[T] { return dominant[T](seed, n) })
		checkBatch(t, asTridiagonal[T], solver.ErrSingular, count, func(seed uint64) dense.Matrix[T] {
			a := random[T](seed, n, n)
			linalg.Scale(linalg.Upper, view(a).From(0, min(2, n)), 0)
			linalg.Scale(linalg.Lower, view(a).From(min(2, n), 0), 0)
			return a
		})
	}
}

func checkBatch[T dense.Float](t *testing.T, solve batchSolver[T], singular error, count int, system func(seed uint64) dense.Matrix[T]) {
	t.Helper()
	m, n := system(0).Rows, system(0).Cols
	a, b := dense.Batch[T]{Count: count, Rows: m, Cols: n, Data: make([]T, count*m*n)}, []T(nil)
	for k := range count {
		linalg.CopyPart(linalg.Full, view(a.At(k)), view(system(uint64(k))))
		b = append(b, firstColumn(rightSides(a.At(k), 1))...)
	}
	clean, status := make([]T, count*n), slices.Repeat([]error{solver.ErrNoConvergence}, count)
	require.NoError(t, solve(par, clean, status, a, b))
	require.Equal(t, make([]error, count), status)
	for k := range count {
		requireSolves(t, a.At(k), linalg.Column(clean[k*n:][:n]), linalg.Column(b[k*m:][:m]))
	}
	if m == n {
		x := slices.Clone(b)
		require.NoError(t, solve(par, x, nil, a, x))
		require.Equal(t, clean, x)
	}

	linalg.Scale(linalg.Full, view(a.At(2)).From(0, n-1), 0)
	clear(a.At(2).Row(m - 1))
	a.At(9).Set(0, 0, T(math.Inf(1)))
	a.At(count-1).Set(n-1, n-1, T(math.NaN()))
	b[11*m] = T(math.NaN())
	for _, k := range []int{2, 9, 11, count - 1} {
		copy(clean[k*n:], slices.Repeat([]T{T(math.NaN())}, n))
	}
	for _, p := range mattest.Policies() {
		x := make([]T, count*n)
		err := solve(p, x, status, a, b)
		require.ErrorIs(t, err, singular)
		require.Regexp(t, `^4 of \d+ systems failed; the first is system 2:`, err.Error())
		mattest.SameBits(t, clean, x)
		requireColumn(t, status[2], singular, n-1)
		requireColumn(t, status[9], solver.ErrNotFinite, 0)
		requireColumn(t, status[count-1], solver.ErrNotFinite, n-1)
		require.ErrorIs(t, status[11], solver.ErrNotFinite)
	}
	require.ErrorIs(t, solve(par, clean[1:], status, a, b), policy.ErrInvalid)
	require.ErrorIs(t, solve(par, clean, status[1:], a, b), policy.ErrInvalid)
	require.ErrorIs(t, solve(par, clean, status, a, b[1:]), policy.ErrInvalid)
}

// Squares of these underflow or overflow, which the fast forms must notice.
func TestBatchesOfExtremeScale(t *testing.T) {
	for _, scale := range []float64{1e-300, 1e-160, 1e160, 1e300} {
		a := dense.Batch[float64]{Count: 1, Rows: 3, Cols: 1, Data: []float64{scale, 2 * scale, 2 * scale}}
		x := make([]float64, 1)
		require.NoError(t, dense.SolveBatchQR(par, x, nil, a, []float64{9 * scale, 0, 0}))
		require.InDelta(t, 1, x[0], 1e-14)
	}
}

func TestBatchCholeskyRefusesIndefinite(t *testing.T) {
	a := dense.Batch[float64]{Count: 1, Rows: 2, Cols: 2, Data: []float64{1, 2, 0, 1}}
	requireColumn(t, dense.SolveBatchCholesky(par, make([]float64, 2), nil, a, []float64{1, 1}), solver.ErrNotPositiveDefinite, 1)
}

func TestSmallestBatches(t *testing.T) {
	one := func(n int, data ...float64) dense.Batch[float64] {
		return dense.Batch[float64]{Count: 1, Rows: n, Cols: n, Data: data}
	}
	for _, solve := range []batchSolver[float64]{
		dense.SolveBatchLU[float64], dense.SolveBatchCholesky[float64], dense.SolveBatchQR[float64], asTridiagonal[float64],
	} {
		x := make([]float64, 2)
		require.NoError(t, solve(par, nil, nil, dense.Batch[float64]{}, nil))
		require.NoError(t, solve(par, nil, nil, one(0), nil))
		require.NoError(t, solve(par, x, nil, one(2, 2, 1, 1, 2), []float64{3, 3}))
		require.InDeltaSlice(t, []float64{1, 1}, x, 1e-15)
		// Rounding leaves a last pivot that is not quite zero.
		err := solve(par, x, nil, one(2, 0.1, 0.3, 0.3, 0.9), []float64{3, 3})
		require.True(t, errorsIsAny(err, solver.ErrSingular, solver.ErrNotPositiveDefinite), "got %v", err)
	}
}

// Products of integers, with an inner size of n-1, are exactly singular.
func TestBatchesRefuseSingularSystems(t *testing.T) {
	const count = 100
	source := rand.New(rand.NewPCG(1, 2))
	integer := func(int, int) float64 { return float64(source.IntN(19) - 9) }
	for _, n := range mattest.Sizes([]int{4}, 8, 20, 40) {
		a := dense.Batch[float64]{Count: count, Rows: n, Cols: n, Data: make([]float64, count*n*n)}
		gram := dense.Batch[float64]{Count: count, Rows: n, Cols: n, Data: make([]float64, count*n*n)}
		for k := range count {
			u := fill[float64](n, n-1, integer)
			require.NoError(t, dense.Mul(par, a.At(k), u, fill[float64](n-1, n, integer)))
			require.NoError(t, dense.RankK(par, gram.At(k), 1, u, dense.AsIs, 0))
		}
		x, b := make([]float64, count*n), randomVector[float64](1, count*n)
		require.ErrorContains(t, dense.SolveBatchLU(par, x, nil, a, b), "100 of 100")
		require.ErrorContains(t, dense.SolveBatchQR(par, x, nil, a, b), "100 of 100")
		require.ErrorContains(t, dense.SolveBatchCholesky(par, x, nil, gram, b), "100 of 100")
	}
}

func TestBatchesSolveBadlyScaledSystems(t *testing.T) {
	a := dense.Batch[float64]{Count: 1, Rows: 2, Cols: 2, Data: []float64{2, 1e-20, 1e-20, 2e-40}}
	for _, solve := range []batchSolver[float64]{dense.SolveBatchLU[float64], dense.SolveBatchCholesky[float64]} {
		x := make([]float64, 2)
		require.NoError(t, solve(par, x, nil, a, []float64{3, 3e-20}))
		require.InEpsilonSlice(t, []float64{1, 1e20}, x, 1e-14)
	}
}

func TestBatchesReportNoProgress(t *testing.T) {
	const n = 33 // too large for the lanes
	a, x := dense.Batch[float64]{Count: 1, Rows: n, Cols: n, Data: dense.Identity[float64](n).Data}, make([]float64, n)
	ctx := solver.WithProgress(t.Context(), func(r solver.Progress) { t.Errorf("got %+v", r) })
	require.NoError(t, dense.SolveBatchLU(par.WithContext(ctx), x, nil, a, x))
}
