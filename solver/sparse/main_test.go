package sparse_test

import (
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/sparse"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// The tests on a GPU replace these.
var par, seq = policy.Par, policy.Seq

// must unwraps a call that the test does not expect to fail.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// size returns small in a short test, and otherwise large.
func size(small, large int) int {
	if testing.Short() {
		return small
	}
	return large
}

// racing is set under the race detector, which makes these loops twenty times slower.
var racing = func() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}()

// serialSize is size for a test whose point is not concurrency, and is small under the race detector too.
func serialSize(small, large int) int {
	if racing {
		return small
	}
	return size(small, large)
}

// skipIfSlow skips a large test whose point is not concurrency, if the run is short or under the race detector.
func skipIfSlow(t *testing.T) {
	t.Helper()
	if racing || testing.Short() {
		t.Skip("too large for a short run or the race detector")
	}
}

func build[T sparse.Float](t *testmatrix.Triplets) *sparse.CSR[T] {
	return sparse.Convert[T](must(sparse.FromTriplets(policy.Par, t.Rows, t.Cols, t.I, t.J, t.V)))
}

func literal(rows ...[]float64) *sparse.CSR[float64] {
	return build[float64](testmatrix.FromRows(rows...))
}

func scaled(a *sparse.CSR[float64], factor float64) *sparse.CSR[float64] {
	return must(sparse.Add(policy.Par, factor, a, 0, a))
}

func random[T sparse.Float](seed uint64, n int) []T {
	rng := rand.New(rand.NewPCG(seed, 0))
	return testkit.Make(n, func(int) T { return T(rng.NormFloat64()) })
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

func widen[T sparse.Float](v []T) []float64 {
	return testkit.Make(len(v), func(i int) float64 { return float64(v[i]) })
}

// times returns A·x by the plain loop, in float64.
func times[T sparse.Float](a *sparse.CSR[T], x []T) []float64 {
	rows, _ := a.Dims()
	y := make([]float64, rows)
	for i := range y {
		for j, v := range a.Row(i) {
			y[i] += float64(v) * float64(x[j])
		}
	}
	return y
}

// backwardError shares no code with sparse.BackwardError.
func backwardError[T sparse.Float](a *sparse.CSR[T], x, b []T) float64 {
	var normR, normA, normX, normB float64
	for i, y := range times(a, x) {
		sum := 0.0
		for _, v := range a.Row(i) {
			sum += math.Abs(float64(v))
		}
		normR, normA, normB = max(normR, math.Abs(y-float64(b[i]))), max(normA, sum), max(normB, math.Abs(float64(b[i])))
	}
	for _, v := range x {
		normX = max(normX, math.Abs(float64(v)))
	}
	return normR / (normA*normX + normB)
}

func eps[T sparse.Float]() float64 { return scalar.Epsilon[T]() }

// requireClose requires two matrices to agree, relative to the largest entry of the first.
func requireClose(t require.TestingT, want, got mat.Matrix, tolerance float64) {
	var difference mat.Dense
	difference.Sub(want, got)
	require.LessOrEqual(t, mat.Norm(&difference, math.Inf(1)), tolerance*mat.Norm(want, math.Inf(1)))
}

func column[T sparse.Float](v []T) mat.Matrix { return mat.NewVecDense(len(v), widen(v)) }

func product(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(mat.DenseCopyOf(a), mat.DenseCopyOf(b))
	return &c
}

// pseudoinverse returns the least-squares solution of least norm and the rank, from gonum's SVD.
func pseudoinverse(t require.TestingT, a mat.Matrix, b []float64) (x mat.Matrix, rank int) {
	var svd mat.SVD
	require.True(t, svd.Factorize(a, mat.SVDThin))
	var solution mat.Dense
	rank = svd.Rank(1e-11)
	svd.SolveTo(&solution, column(b), rank)
	return &solution, rank
}

func requirePermutation(t require.TestingT, perm []int, n int) {
	require.Equal(t, testkit.Make(n, func(i int) int { return i }), append([]int{}, slices.Sorted(slices.Values(perm))...))
}

var orderings = []sparse.Ordering{
	sparse.OrderAuto, sparse.OrderNatural, sparse.OrderAMD, sparse.OrderAMF,
	sparse.OrderColumnAMD, sparse.OrderRCM, sparse.OrderNestedDissection,
}

// requireNear is requireClose for vectors, which may be empty.
func requireNear(t require.TestingT, want, got []float64, tolerance float64) {
	require.Len(t, got, len(want))
	require.False(t, floats.HasNaN(got))
	require.LessOrEqual(t, floats.Distance(want, got, math.Inf(1)), tolerance*floats.Norm(want, math.Inf(1)))
}

func requireColumn(t require.TestingT, err, cause error, column int) {
	require.ErrorIs(t, err, cause)
	var at *solver.ColumnError
	require.ErrorAs(t, err, &at)
	require.Equal(t, column, at.Column)
}

// errOf returns the error of a call that has one result.
func errOf[T any](_ T, err error) error { return err }

// errOf2 returns the error of a call that has two results.
func errOf2[T, U any](_ T, _ U, err error) error { return err }
