package dense_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

func requireRefused(t *testing.T, err error) {
	t.Helper()
	require.True(t, errorsIsAny(err, solver.ErrSingular, solver.ErrIllConditioned), "got %v", err)
}

func TestSolve(t *testing.T) { bothTypes(t, testSolve[float32], testSolve[float64]) }

func testSolve[T dense.Float](t *testing.T) {
	eachSample(t, general, squares(), func(t *testing.T, s sample[T]) {
		b := rightSides(s.a, 2)
		x, err := dense.SolveMatrix(par, s.a, b)
		switch {
		case s.fullRank:
			require.NoError(t, err)
			requireSolves(t, s.a, view(x), view(b))
		case s.a.Rows > 2:
			requireRefused(t, err)
		}
	})
}

func TestSolveIgnoresUnits(t *testing.T) {
	const n = 12
	base, unit := dominant[float64](1, n), func(i int) float64 { return math.Pow(1e20, float64(i%5-2)) }
	a := fill[float64](n, n, func(i, j int) float64 { return unit(i) * base.At(i, j) * math.Pow(1e6, float64(j%4)) })
	want := fill[float64](n, 1, func(j, _ int) float64 { return math.Pow(1e-6, float64(j%4)) })
	x := must(dense.Solve(par, a, mattest.Product(view(a), view(want)).Data))
	require.InEpsilonSlice(t, firstColumn(want), x, 1e-12)
}

func hilbert(n int) dense.Matrix[float64] {
	return fill[float64](n, n, func(i, j int) float64 { return 1 / float64(i+j+1) })
}

func TestIllConditionedComesWithTheSolution(t *testing.T) {
	must(dense.Solve(par, hilbert(9), randomVector[float64](1, 9)))
	b := randomVector[float64](1, 14)
	x, err := dense.Solve(par, hilbert(14), b)
	require.ErrorIs(t, err, solver.ErrIllConditioned)
	requireSolves(t, hilbert(14), linalg.Column(x), linalg.Column(b))
}

func TestSolveSurvivesPivotGrowth(t *testing.T) {
	bothTypes(t, testPivotGrowth[float32], testPivotGrowth[float64])
}

// wilkinson returns a matrix in which elimination doubles the last column at each step.
func wilkinson[T dense.Float](n int) dense.Matrix[T] {
	return fill[T](n, n, func(i, j int) float64 {
		if j == i || j == n-1 {
			return 1
		}
		return min(0, max(-1, float64(j-i)))
	})
}

func testPivotGrowth[T dense.Float](t *testing.T) {
	const n = 140 // enough to overflow a float32
	a := wilkinson[T](n)
	b := randomVector[T](1, n)
	requireSolves(t, a, linalg.Column(must(dense.Solve(par, a, b))), linalg.Column(b))
}

func TestSolveMixed(t *testing.T) {
	eachSample(t, general, squares(), func(t *testing.T, s sample[float64]) {
		b := firstColumn(rightSides(s.a, 1))
		x, how, err := dense.SolveMixed(par, s.a, b)
		if !s.fullRank {
			if s.a.Rows > 2 {
				requireRefused(t, err)
				require.True(t, how.FellBack)
			}
			return
		}
		require.NoError(t, err)
		requireSolves(t, s.a, linalg.Column(x), linalg.Column(b))
		if n := len(b); n > 0 && s.values[0] < 100*s.values[n-1] {
			require.False(t, how.FellBack)
			require.InDelta(t, 3, how.Steps, 2)
		}
	})
	b := randomVector[float64](1, 9)
	x, how, err := dense.SolveMixed(par, hilbert(9), b)
	require.NoError(t, err)
	require.True(t, how.FellBack)
	require.Equal(t, must(dense.Solve(par, hilbert(9), b)), x)
}

func TestLeastSquares(t *testing.T) {
	bothTypes(t, testLeastSquares[float32], testLeastSquares[float64])
}

// The oracle is the pseudoinverse, from the vectors that made the sample.
func testLeastSquares[T dense.Float](t *testing.T) {
	// The tall shapes are compressed once and twice.
	eachSample(t, general, append(rectangles(), mattest.Sizes(nil, [2]int{700, 33}, [2]int{4500, 30})...), func(t *testing.T, s sample[T]) {
		m, n, k := s.a.Rows, s.a.Cols, len(s.values)
		rank := slices.Index(append(slices.Clone(s.values), 0), 0)
		if rank > 0 && s.values[0] > 100*s.values[rank-1] {
			b := rightSides(s.a, 1)
			requireSolves(t, s.a, linalg.Column(must(dense.LeastSquares(par, s.a, firstColumn(b)))), view(b))
			return
		}
		b, reciprocals := random[T](3, m, 2), make([]float64, k)
		for i, v := range s.values[:rank] {
			reciprocals[i] = 1 / v
		}
		want := mattest.Product(scaleColumns(orthonormal(2, n, k), reciprocals), mattest.Product(orthonormal(1, m, k).T(), view(b)))
		x, gotRank, err := dense.LeastSquaresMatrix(par, s.a, b, 0)
		require.NoError(t, err)
		require.Equal(t, rank, gotRank)
		mattest.Small[T](t, "solution", mattest.Distance(want, view(x)), 10*micro.MaxAbs(reciprocals)*mattest.Norm(view(b)), max(m, n))
	})
}

func TestLeastSquaresTolerance(t *testing.T) {
	a, b := dense.New(3, 2, []float64{1, 0, 0, 1e-20, 0, 0}), dense.New(3, 1, []float64{1, 1, 1})
	for tolerance, want := range map[float64][]float64{0: {1, 1e20}, 1e-30: {1, 1e20}, 1e-3: {1, 0}} {
		x, _, err := dense.LeastSquaresMatrix(par, a, b, tolerance)
		require.NoError(t, err)
		require.InDeltaSlice(t, want, x.Data, 1e-15*slices.Max(want))
	}
	_, _, err := dense.LeastSquaresMatrix(par, hilbert(16), random[float64](1, 16, 1), 1e-300)
	require.ErrorIs(t, err, solver.ErrIllConditioned)
}

func TestLongDependentColumns(t *testing.T) {
	bothTypes(t, testLongDependentColumns[float32], testLongDependentColumns[float64])
}

func testLongDependentColumns[T dense.Float](t *testing.T) {
	m := slices.Max(mattest.Sizes([]int{5000}, 200_000))
	a, b := fill[T](m, 3, func(i, j int) float64 { return [...]float64{0.1, 0.3, float64(i % 7)}[j] }), random[T](1, m, 1)
	requireColumn(t, failure(must(dense.QR(par, a)).SolveMatrix(par, b)), solver.ErrSingular, 1)
	_, rank, err := dense.LeastSquaresMatrix(par, a, b, 0)
	require.NoError(t, err)
	require.Equal(t, 2, rank)
}

func TestTallLeastSquaresFormsNoSquareQ(t *testing.T) {
	m := slices.Max(mattest.Sizes([]int{5000}, 200_000))
	a := random[float64](1, m, 3)
	b := mattest.Product(view(a), linalg.Column([]float64{1, 2, 3})).Data
	bytes := testkit.AllocatedBy(func() { require.InDeltaSlice(t, []float64{1, 2, 3}, must(dense.LeastSquares(par, a, b)), 1e-12) })
	require.Less(t, bytes, 8*8*3*m)
}

func TestSolveWithColumnsInFarApartUnits(t *testing.T) {
	x, err := dense.Solve(par, dense.New(3, 3, []float64{1e20, 1, 2, 1e20, 2, 1, 0, 1, 1}), []float64{4, 4, 2})
	require.NoError(t, err)
	require.InEpsilonSlice(t, []float64{1e-20, 1, 1}, x, 1e-14)

	y, err := dense.Solve(par, dense.New(2, 2, []float32{1e25, 1e-25, 1e25, 2e-25}), []float32{2, 3})
	require.NoError(t, err)
	require.InEpsilonSlice(t, []float32{1e-25, 1e25}, y, 1e-5)
}

func TestTallLeastSquaresHasOneAnswer(t *testing.T) {
	a, b := random[float64](1, 9001, 7), randomVector[float64](2, 9001)
	x := must(dense.LeastSquares(policy.Seq, a, b))
	require.InDeltaSlice(t, must(must(dense.QR(par, a)).Solve(par, b)), x, 1e-15)
	for _, p := range mattest.Policies() {
		reports := 0
		ctx := solver.WithProgress(t.Context(), func(solver.Progress) { reports++ })
		mattest.SameBits(t, x, must(dense.LeastSquares(p.WithContext(ctx), a, b)))
		require.Equal(t, 1, reports)
	}
}
