package dense_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
)

// everyEntry is entries, and the functions that take more than one matrix. Each reads all its input from a.
func everyEntry() map[string]entry {
	into := func(f func(p policy.Policy, x []float64, a wide) error) entry {
		return func(p policy.Policy, a wide) ([]float64, error) {
			x := make([]float64, a.Rows*a.Cols)
			return x, f(p, x, a)
		}
	}
	batch := func(solve func(policy.Policy, []float64, []error, dense.Batch[float64], []float64) error) entry {
		return into(func(p policy.Policy, x []float64, a wide) error {
			return solve(p, x[:a.Rows], nil, dense.Batch[float64]{Count: 1, Rows: a.Rows, Cols: a.Cols, Data: a.Data}, a.Row(0))
		})
	}
	f := must(dense.LU(par, dominant[float64](1, 2)))
	all := map[string]entry{
		"SolveBatchLU":       batch(dense.SolveBatchLU[float64]),
		"SolveBatchCholesky": batch(dense.SolveBatchCholesky[float64]),
		"SolveBatchQR":       batch(dense.SolveBatchQR[float64]),
		"SolveBatchTridiagonal": into(func(p policy.Policy, x []float64, a wide) error {
			beside := a.Data[1:2]
			return dense.SolveBatchTridiagonal(p, x[:2], nil, dense.TridiagonalBatch[float64]{Count: 1, N: 2, Lower: beside, Diagonal: a.Data[:2], Upper: beside}, a.Data[:2])
		}),
		"Mul": into(func(p policy.Policy, x []float64, a wide) error {
			return dense.Mul(p, dense.New(a.Rows, a.Cols, x), a, a)
		}),
		"RankK": into(func(p policy.Policy, x []float64, a wide) error {
			return dense.RankK(p, dense.New(a.Rows, a.Cols, x), 1, a, dense.AsIs, 0)
		}),
		"MulVec": into(func(p policy.Policy, x []float64, a wide) error { return dense.MulVec(p, x[:a.Rows], a, a.Row(0)) }),
		"Transpose": into(func(p policy.Policy, x []float64, a wide) error {
			return dense.Transpose(p, dense.New(a.Rows, a.Cols, x), a)
		}),
		"SolveTriangularInPlace": into(func(p policy.Policy, x []float64, a wide) error {
			x[a.Rows-1] = 1
			return dense.SolveTriangularInPlace(p, dense.New(a.Rows, 1, x[:a.Rows]), a, dense.Triangular{})
		}),
		"right-hand side":     func(p policy.Policy, a wide) ([]float64, error) { return f.Solve(p, a.Data[:2]) },
		"Solve's vector":      func(p policy.Policy, a wide) ([]float64, error) { return dense.Solve(p, a, a.Row(0)) },
		"LeastSquares vector": func(p policy.Policy, a wide) ([]float64, error) { return dense.LeastSquares(p, a, a.Row(0)) },
	}
	maps.Copy(all, entries)
	return all
}

// packed returns a symmetric positive definite matrix with no gaps between its rows.
func packed(n int) wide {
	a := dense.New[float64](n, n, nil)
	for k := range a.Data {
		a.Data[k] = 1 / float64(1+max(k/n-k%n, k%n-k/n))
	}
	return a
}

func TestCallsWaitForEarlierStreamWork(t *testing.T) {
	d := must(device.New(device.Config{SMs: 2}))
	defer func() { require.NoError(t, d.Close()) }()
	s, ready := must(d.NewStream()), packed(3)
	for name, run := range everyEntry() {
		t.Run(name, func(t *testing.T) {
			a := dense.New[float64](3, 3, nil)
			arrive := func(policy.Policy) error {
				time.Sleep(time.Millisecond) // time for a call that does not wait to go wrong
				copy(a.Data, ready.Data)
				return nil
			}
			require.NoError(t, policy.Enqueue(s, arrive))
			got := must(run(policy.On(s), a))
			testkit.Same(t, must(run(par, ready)), got)
			testkit.CancelledBehind(t, s, arrive, func(p policy.Policy) error { return failure(run(p, a)) })
		})
	}
}

// Each function is stopped at every look on a small matrix, and in every phase on one that is done in blocks.
func TestCancellationAndPanics(t *testing.T) {
	for name, run := range everyEntry() {
		t.Run(name, func(t *testing.T) {
			for n, most := range map[int]int64{3: 1000, largeOrder(): 3} {
				a := packed(n)
				testkit.Interrupt(t, most, func(p policy.Policy) ([]float64, error) { return run(p, a) })
			}
		})
	}
}
