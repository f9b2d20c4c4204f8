package dense_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
)

func errorsIsAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

type wide = dense.Matrix[float64]

// An entry is a public function, reduced to the numbers that it gives.
type entry func(policy.Policy, wide) ([]float64, error)

func through[F any](first func(policy.Policy, wide) (F, error), then func(policy.Policy, F, []float64) ([]float64, error)) entry {
	return func(p policy.Policy, a wide) ([]float64, error) {
		f, err := first(p, a)
		if err != nil {
			return nil, err
		}
		return then(p, f, randomVector[float64](1, max(a.Rows, 0)))
	}
}

func solving[F interface {
	Solve(policy.Policy, []float64) ([]float64, error)
}](factor func(policy.Policy, wide) (F, error)) entry {
	return through(factor, func(p policy.Policy, f F, b []float64) ([]float64, error) { return f.Solve(p, b) })
}

func unchanged(_ policy.Policy, a wide) (wide, error) { return a, nil }

func eigenNumbers(_ policy.Policy, f dense.EigenFactors[float64], _ []float64) ([]float64, error) {
	return slices.Concat(f.Values, f.Vectors.Data), nil
}

var entries = map[string]entry{
	"Cholesky":     solving(dense.Cholesky[float64]),
	"LU":           solving(dense.LU[float64]),
	"QR":           solving(dense.QR[float64]),
	"BunchKaufman": solving(dense.BunchKaufman[float64]),
	"PivotedQR": solving(func(p policy.Policy, a wide) (*dense.PivotedQRFactors[float64], error) {
		return dense.PivotedQR(p, a, 0)
	}),
	"Solve":        through(unchanged, dense.Solve[float64]),
	"LeastSquares": through(unchanged, dense.LeastSquares[float64]),
	"SolveMixed": through(unchanged, func(p policy.Policy, a wide, b []float64) ([]float64, error) {
		x, _, err := dense.SolveMixed(p, a, b)
		return x, err
	}),
	"Eigenvalues":    dense.Eigenvalues[float64],
	"SingularValues": dense.SingularValues[float64],
	"Eigen":          through(dense.Eigen[float64], eigenNumbers),
	"GeneralizedEigen": through(func(p policy.Policy, a wide) (dense.EigenFactors[float64], error) {
		return dense.GeneralizedEigen(p, a, dominant[float64](2, max(a.Rows, 0)))
	}, eigenNumbers),
	"SVD": through(dense.SVD[float64], func(_ policy.Policy, f dense.SVDFactors[float64], _ []float64) ([]float64, error) {
		return slices.Concat(f.Values, f.U.Data, f.V.Data), nil
	}),
}

func eachEntry(t *testing.T, f func(t *testing.T, name string, run entry)) {
	t.Helper()
	for name, run := range entries {
		t.Run(name, func(t *testing.T) { f(t, name, run) })
	}
}

// largeOrder is enough for the factorizations to run in parallel.
func largeOrder() int { return slices.Max(mattest.Sizes([]int{20}, 270)) }

func TestSameBitsUnderEveryPolicy(t *testing.T) {
	eachEntry(t, func(t *testing.T, name string, run entry) {
		n := largeOrder()
		if n > 20 && name != "Eigen" && name != "GeneralizedEigen" && name != "SVD" {
			n = 770 // for the wider panels, and products with a vector in parallel
		}
		a := dominant[float64](1, n)
		for i := 0; i < n && name != "Cholesky"; i++ {
			a.Set(i, i, 0)
		}
		want := must(run(policy.Seq, a))
		for _, p := range mattest.Policies()[2:] {
			mattest.SameBits(t, want, must(run(p, a)))
		}
	})
}

func TestBadMatrices(t *testing.T) {
	eachEntry(t, func(t *testing.T, name string, run entry) {
		for _, a := range []wide{
			dense.New(2, 2, make([]float64, 3)), dense.New[float64](-1, -1, nil),
			{Rows: 2, Cols: 2, Data: make([]float64, 4), Stride: 1}, {Rows: 3, Cols: 3, Data: make([]float64, 9), Stride: math.MaxInt},
		} {
			err := failure(run(par, a))
			require.ErrorIs(t, err, policy.ErrInvalid)
			require.ErrorContains(t, err, "dense."+name+":")
		}
		for _, n := range []int{3, largeOrder()} {
			for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
				a := fill[float64](n, n, func(_, _ int) float64 { return 1 })
				a.Set(n/2, n-1, bad)
				requireColumn(t, failure(run(par, a)), solver.ErrNotFinite, n-1)
			}
		}
	})
}

func TestBadArguments(t *testing.T) {
	a, tall, v := dominant[float64](1, 3), random[float64](1, 3, 2), make([]float64, 2)
	f, own := must(dense.LU(par, a)), clone(a)
	for words, err := range map[string]error{
		"a is 3x2, which is not square":   failure(dense.Cholesky(par, tall)),
		"b is 2x1 but must be 3x1":        failure(dense.Solve(par, a, v)),
		"dense.Solve: invalid":            failure(f.Solve(par, v)),
		"b is 3x2 but must be 3x3":        failure(dense.GeneralizedEigen(par, a, tall)),
		"a is 3x2 but must be 3x3":        f.Refactor(par, tall),
		"zero value":                      failure(new(dense.LUFactors[float64]).Inverse(par)),
		"tolerance is NaN":                failure(dense.PivotedQR(par, a, math.NaN())),
		"cannot multiply b":               dense.Mul(par, tall, tall, a),
		"c is 3x3 but must be 3x2":        dense.Mul(par, clone(a), a, tall),
		"row 0 of c overlaps row 0 of a":  dense.Mul(par, a, a, clone(a)),
		"row 0 of dst overlaps":           dense.Transpose(par, a, a),
		"overlaps row 0 of the factors":   must(dense.LUInPlace(par, own)).SolveInPlace(par, own),
		"dense.FullSVD: invalid argument": failure(dense.FullSVD(par, dense.New[float64](math.MaxInt32, 0, nil))),
	} {
		require.ErrorIs(t, err, policy.ErrInvalid, words)
		require.ErrorContains(t, err, words)
	}
	require.ErrorIs(t, failure(f.Solve(par, []float64{1, math.NaN(), 1})), solver.ErrNotFinite)
	require.ErrorIs(t, failure(dense.Solve(par, dense.New(1, 1, []float64{1e-300}), []float64{1e300})), solver.ErrNotFinite)
	const huge = math.MaxFloat64
	requireColumn(t, failure(dense.BunchKaufman(par, dense.New(2, 2, []float64{huge, huge, 0, -huge}))), solver.ErrNotFinite, 1)
	big := fill[float64](3, 3, func(_, _ int) float64 { return math.MaxFloat64 })
	for _, name := range []string{"Eigen", "SVD", "QR", "PivotedQR"} {
		require.ErrorIs(t, failure(entries[name](par, big)), solver.ErrNotFinite, name)
	}
}

func TestFailureNamesTheColumn(t *testing.T) {
	requireColumn(t, failure(dense.Cholesky(par, dense.New(2, 2, []float64{1, 0, 0, math.NaN()}))), solver.ErrNotFinite, 1)
	twos := dense.New(2, 2, []float64{2, 2, 2, 2})
	requireColumn(t, failure(dense.Cholesky(par, twos)), solver.ErrNotPositiveDefinite, 1)
	requireColumn(t, failure(dense.GeneralizedEigen(par, twos, twos)), solver.ErrNotPositiveDefinite, 1)
	requireColumn(t, failure(dense.LU(par, dense.New(3, 3, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}))), solver.ErrSingular, 2)
	n := largeOrder()
	for _, name := range []string{"LU", "QR", "BunchKaufman", "Solve", "SolveMixed", "Cholesky"} {
		cause := solver.ErrSingular
		if name == "Cholesky" {
			cause = solver.ErrNotPositiveDefinite
		}
		requireColumn(t, failure(entries[name](par, twos)), cause, 1)
		for _, column := range []int{0, n / 2, n - 1} {
			a := dominant[float64](1, n)
			for i := range n {
				a.Set(i, column, 0)
				a.Set(column, i, 0)
			}
			requireColumn(t, failure(entries[name](par.WithWorkers(5), a)), cause, column)
		}
	}
}

func TestProgressAndCancellation(t *testing.T) {
	a := dominant[float64](1, largeOrder())
	eachEntry(t, func(t *testing.T, name string, run entry) {
		var reports []solver.Progress
		must(run(par.WithContext(solver.WithProgress(t.Context(), func(r solver.Progress) { reports = append(reports, r) })), a))
		for i, r := range reports {
			require.Equal(t, "dense."+name, r.Func)
			if i+1 < len(reports) && reports[i+1].Stage == r.Stage {
				require.Less(t, r.Done, reports[i+1].Done)
			} else {
				require.Equal(t, r.Total, r.Done)
			}
		}
		for _, p := range mattest.Policies() {
			ctx, cancel := context.WithCancel(t.Context())
			calls := 0
			ctx = solver.WithProgress(ctx, func(solver.Progress) { calls++; cancel() })
			require.ErrorIs(t, failure(run(p.WithContext(ctx), a)), context.Canceled)
			require.ErrorIs(t, failure(run(p.WithContext(ctx), a)), context.Canceled)
			require.Equal(t, 1, calls)

			func() {
				defer func() { require.IsType(t, new(policy.PanicError), recover()) }()
				must(run(p.WithContext(solver.WithProgress(t.Context(), func(solver.Progress) { panic("stop") })), a))
			}()
		}
	})
}

func TestClosedDevice(t *testing.T) {
	d := must(device.New(device.Config{SMs: 2}))
	require.NoError(t, d.Close())
	eachEntry(t, func(t *testing.T, _ string, run entry) {
		require.ErrorIs(t, failure(run(policy.On(d), dominant[float64](1, 2))), policy.ErrInvalid)
	})
	own := dominant[float64](1, 2)
	require.ErrorIs(t, failure(dense.LUInPlace(policy.On(d), own)), policy.ErrInvalid)
	require.ErrorIs(t, failure(dense.QRInPlace(policy.On(d), own)), policy.ErrInvalid)
	mattest.SameBits(t, dominant[float64](1, 2).Data, own.Data)
}

// A launch that has begun runs to its end, so the call may still succeed, but never with a part left out.
func TestDeviceClosedMidway(t *testing.T) {
	if testing.Short() {
		t.Skip("the matrix must be large enough to be shared out")
	}
	a := dominant[float64](1, 600)
	eachEntry(t, func(t *testing.T, _ string, run entry) {
		d := must(device.New(device.Config{SMs: 2}))
		var closing sync.WaitGroup
		defer closing.Wait()
		closeOnce := sync.OnceFunc(func() { closing.Go(func() { assert.NoError(t, d.Close()) }) })
		defer closeOnce()
		got, err := run(policy.On(d).WithContext(solver.WithProgress(t.Context(), func(solver.Progress) { closeOnce() })), a)
		if err != nil {
			require.ErrorIs(t, err, policy.ErrInvalid)
		} else {
			mattest.SameBits(t, must(run(par, a)), got)
		}
	})
}

func TestConcurrentSolves(t *testing.T) {
	a, b := dominant[float64](1, 40), randomVector[float64](2, 40)
	for _, f := range []squareFactors[float64]{must(dense.LU(par, a)), must(dense.QR(par, a)), must(dense.BunchKaufman(par, a))} {
		want := must(f.Solve(par, b))
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() { assert.Equal(t, want, must(f.Solve(par, b))) })
		}
		group.Wait()
	}
}

func TestInPlaceNeedsOnlyPanels(t *testing.T) {
	if testing.Short() {
		t.Skip("the matrix must be many panels wide")
	}
	const n = 1536
	a := dominant[float64](1, n)
	for name, factor := range map[string]func(policy.Policy, wide) error{
		"Cholesky":     func(p policy.Policy, a wide) error { return failure(dense.CholeskyInPlace(p, a)) },
		"LU":           func(p policy.Policy, a wide) error { return failure(dense.LUInPlace(p, a)) },
		"QR":           func(p policy.Policy, a wide) error { return failure(dense.QRInPlace(p, a)) },
		"BunchKaufman": func(p policy.Policy, a wide) error { return failure(dense.BunchKaufmanInPlace(p, a)) },
	} {
		own, p := clone(a), par.WithWorkers(2).WithScratch(new(policy.Scratch))
		require.Less(t, testkit.AllocatedBy(func() { require.NoError(t, factor(p, own)) }), 8*n*n/2, name)
	}
}
