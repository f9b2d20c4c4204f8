//go:build gpu

package cuda_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
)

func denseGPU(t *testing.T) policy.Policy {
	p := policy.On(gpu(t))
	skipIfMissing(t, errOf(dense.LU(p, dense.Identity[float64](1))))
	return p
}

func TestDense(t *testing.T) {
	p := denseGPU(t)
	for _, n := range []int{0, 1, 2, 67, 300} {
		t.Run(fmt.Sprint("n=", n), func(t *testing.T) {
			checkDense[float32](t, p, n, 1e-3)
			checkDense[float64](t, p, n, 1e-11)
		})
	}
}

func checkDense[T dense.Float](t *testing.T, p policy.Policy, n int, tolerance float64) {
	source := testkit.NewSource(uint64(n))
	random := func(rows, cols int) dense.Matrix[T] { // with gaps between the rows
		return dense.New(rows, cols+3, testkit.Make(rows*(cols+3), func(int) T { return T(source.NormFloat64()) })).Slice(0, rows, 0, cols)
	}
	agree := func(f func(p policy.Policy) (dense.Matrix[T], error)) {
		t.Helper()
		want, got := ok(f(policy.Par))(t), ok(f(p))(t)
		require.Equal(t, []int{want.Rows, want.Cols}, []int{got.Rows, got.Cols})
		var distance, norm float64
		for i := range want.Rows {
			for j, x := range want.Row(i) {
				distance, norm = math.Hypot(distance, float64(x-got.At(i, j))), math.Hypot(norm, float64(x))
			}
		}
		require.LessOrEqual(t, distance, tolerance*norm)
	}

	tall, b, tallB, square, spd := random(2*n, n), random(n, 5), random(2*n, 3), random(n, n), dense.Identity[T](n)
	require.NoError(t, dense.RankK(policy.Par, spd, 1, tall, dense.Transposed, 1))
	for i := range n {
		square.Set(i, n-1-i, T(3*math.Sqrt(float64(n))+4)) // well conditioned, and in need of pivoting
		clear(spd.Row(i)[:i])
	}
	agree(func(p policy.Policy) (dense.Matrix[T], error) {
		c := dense.New(2*n, 5, slices.Repeat([]T{T(math.NaN())}, 10*n))
		return c, dense.Mul(p, c, tall, b)
	})
	agree(func(p policy.Policy) (dense.Matrix[T], error) {
		c := dense.New(n, 4, slices.Repeat([]T{7}, 4*n)).Slice(0, n, 0, 3)
		return c, dense.MulAdd(p, c, 2, tall, dense.Transposed, tallB, dense.AsIs, -1)
	})
	x := testkit.Numbers[T](source, n)
	agree(func(p policy.Policy) (dense.Matrix[T], error) {
		y := make([]T, 2*n)
		return dense.New(2*n, 1, y), dense.MulVec(p, y, tall, x)
	})
	agree(func(p policy.Policy) (dense.Matrix[T], error) { return dense.SolveMatrix(p, square, b) })
	for _, a := range []dense.Matrix[T]{tall, random(n, 2*n)} {
		rhs := random(a.Rows, 2)
		agree(func(p policy.Policy) (dense.Matrix[T], error) {
			x, _, err := dense.LeastSquaresMatrix(p, a, rhs, 0)
			return x, err
		})
	}
	for _, solveOn := range []policy.Policy{p, policy.Seq} { // factors work under any policy
		agree(func(p policy.Policy) (dense.Matrix[T], error) {
			return ok(dense.Cholesky(p, spd))(t).SolveMatrix(solveOn, b)
		})
		agree(func(p policy.Policy) (dense.Matrix[T], error) {
			return ok(dense.LU(p, square))(t).SolveMatrix(solveOn, b)
		})
		agree(func(p policy.Policy) (dense.Matrix[T], error) {
			return ok(dense.QR(p, tall))(t).SolveMatrix(solveOn, tallB)
		})
	}
	cholesky, lu, qr := ok(dense.Cholesky(policy.Seq, spd))(t), ok(dense.LU(policy.Seq, square))(t), ok(dense.QR(policy.Seq, tall))(t)
	agree(cholesky.Inverse)
	agree(lu.Inverse)
	agree(func(p policy.Policy) (dense.Matrix[T], error) { return qr.SolveMatrix(p, tallB) })
	require.InEpsilon(t, ok(lu.Condition(policy.Seq))(t), ok(lu.Condition(p))(t), 0.01)
}

// cuSOLVER's own product with Q cannot size its workspace from 2^23 rows on.
func TestLeastSquaresOfManyRows(t *testing.T) {
	p := denseGPU(t)
	testkit.SkipIfShort(t)
	fitsLine[float64](t, p, 1e-12)
	fitsLine[float32](t, p, 1e-4)
}

func fitsLine[T dense.Float](t *testing.T, p policy.Policy, tolerance float64) {
	const rows = 1<<23 + 5
	a, b := dense.New(rows, 2, make([]T, 2*rows)), make([]T, rows)
	for i := range rows {
		x := T(i%1000) / 128
		a.Data[2*i], a.Data[2*i+1], b[i] = 1, x, 5+2*x
	}
	assert.InEpsilonSlice(t, []T{5, 2}, ok(ok(dense.QR(p, a))(t).Solve(p, b))(t), tolerance)
	assert.InEpsilonSlice(t, []T{5, 2}, ok(dense.LeastSquares(p, a, b))(t), tolerance)
}

func TestQRWithColumnsThatNeedNoReflector(t *testing.T) {
	p, a := denseGPU(t), dense.New(4, 3, []float64{2, 1, 1, 0, 3, 1, 0, 4, 1, 0, 0, 5})
	require.InEpsilonSlice(t, []float64{1, 2, 3}, ok(ok(dense.QR(p, a))(t).Solve(p, []float64{7, 9, 11, 15}))(t), 1e-14)
}

func TestDensePast31Bits(t *testing.T) {
	p := denseGPU(t)
	testkit.SkipUnlessHuge(t)
	if gpu(t).Properties().Memory < 60<<30 {
		t.Skip("needs 60 GiB on the card")
	}
	n, source := 46_400, testkit.NewSource(1)
	// A = 64·I + u·uᵀ/n is positive definite and full.
	u, want := testkit.Make(n, func(int) float32 { return float32(source.NormFloat64()) }), testkit.Make(n, func(i int) float32 { return float32(1 + i%7) })
	a, b := dense.New(n, n, make([]float32, n*n)), make([]float32, n)
	require.NoError(t, dense.MulAdd(p, a, 1/float32(n), dense.New(n, 1, u), dense.AsIs, dense.New(1, n, u), dense.AsIs, 0))
	for i := range n {
		a.Data[i*n+i] += 64
	}
	require.NoError(t, dense.MulVec(policy.Par, b, a, want))
	assert.InEpsilonSlice(t, want, ok(ok(dense.Cholesky(p, a))(t).Solve(p, b))(t), 1e-3)
	runtime.GC()
	assert.InEpsilonSlice(t, want, ok(ok(dense.LU(p, a))(t).Solve(p, b))(t), 1e-3)
	runtime.GC()
	assert.InEpsilonSlice(t, want, ok(ok(dense.QR(p, a))(t).Solve(p, b))(t), 1e-3)
	require.NoError(t, gpu(t).Trim())
}

func TestDenseErrors(t *testing.T) {
	p := denseGPU(t)
	failsAt := func(column int, cause, err error) {
		t.Helper()
		var at *solver.ColumnError
		require.ErrorIs(t, err, cause)
		require.ErrorAs(t, err, &at)
		require.Equal(t, column, at.Column)
	}
	of := func(data ...float64) dense.Matrix[float64] { return dense.New(2, 2, data) }
	failsAt(1, solver.ErrNotPositiveDefinite, errOf(dense.Cholesky(p, of(1, 2, 2, 1))))
	failsAt(1, solver.ErrNotFinite, errOf(dense.Cholesky(p, of(1, 0, 0, math.NaN()))))
	failsAt(1, solver.ErrSingular, errOf(dense.LU(p, of(2, 2, 2, 2))))
	failsAt(1, solver.ErrSingular, errOf(dense.Solve(p, of(2, 2, 2, 2), []float64{1, 1})))
	failsAt(1, solver.ErrSingular, errOf(ok(dense.QR(p, of(1, 2, 1, 2)))(t).Solve(p, []float64{1, 1})))

	a := of(4, 2, 2, 5)
	require.NoError(t, errOf(dense.CholeskyInPlace(p, a)))
	require.Equal(t, []float64{2, 1, 2, 2}, a.Data, "the lower triangle is left alone")
	require.ErrorIs(t, errOf(dense.PivotedQR(p, a, 0)), errors.ErrUnsupported)
	require.ErrorIs(t, errOf(dense.LU(p, dense.Identity[complex128](2))), errors.ErrUnsupported)
}

func TestFactorsOutliveTheirGPU(t *testing.T) {
	p, own := denseGPU(t), ok(cuda.Open(0))(t)
	a, b := dense.New(2, 2, []float64{1, 2, 4, 2}), []float64{5, 8}
	first, second := ok(dense.LU(policy.On(own), a))(t), ok(dense.QR(policy.On(own), a))(t)
	require.InDeltaSlice(t, []float64{1, 2}, ok(first.Solve(p, b))(t), 1e-14)
	require.NoError(t, own.Close())
	require.InDeltaSlice(t, []float64{1, 2}, ok(second.Solve(p, b))(t), 1e-14)
	require.Equal(t, []float64{4, 2, 0, 1.5}, first.U().Data)
}

// No system of a sound batch may come to the host, whose errors would differ from the card's in the last bits.
func TestBatchesAreSolvedOnTheCard(t *testing.T) {
	const count, n = 1000, 8
	p, source := denseGPU(t), testkit.NewSource(1)
	for name, solve := range map[string]func(policy.Policy, []float64, []error, dense.Batch[float64], []float64) error{
		"LU": dense.SolveBatchLU[float64], "Cholesky": dense.SolveBatchCholesky[float64], "QR": dense.SolveBatchQR[float64],
	} {
		rows := map[bool]int{false: n, true: 2 * n}[name == "QR"]
		a := dense.Batch[float64]{Count: count, Rows: rows, Cols: n, Data: testkit.Make(count*rows*n, func(k int) float64 {
			switch i, j := k/n%rows, k%n; {
			case i%n == j:
				return n
			case i > j && name == "Cholesky":
				return 0
			}
			return source.Float64()
		})}
		b, got, want := testkit.Make(count*rows, func(int) float64 { return source.Float64() }), make([]float64, count*n), make([]float64, count*n)
		require.NoError(t, errors.Join(solve(p, got, nil, a, b), solve(policy.Par, want, nil, a, b)))
		require.InDeltaSlice(t, want, got, 1e-14, name)
		same := 0
		for k := range count {
			if slices.Equal(want[k*n:][:n], got[k*n:][:n]) {
				same++
			}
		}
		require.Less(t, same, count/2, name)
	}
}

func TestDenseWaitsForItsStream(t *testing.T) {
	denseGPU(t)
	g := gpu(t)
	s, entries, busy := g.Stream(), ok(cuda.NewPinned[float64](g, 1))(t), upload(t, testkit.Numbers[uint64](testkit.NewSource(1), 1<<22))
	defer entries.Free()
	four := upload(t, []float64{4})
	require.NoError(t, errors.Join(cuda.SortKeys(s, busy), four.DownloadAsync(s, entries)))
	require.Equal(t, []float64{2}, ok(dense.Solve(policy.On(s), dense.New(1, 1, entries.Slice()), []float64{8}))(t))
}
