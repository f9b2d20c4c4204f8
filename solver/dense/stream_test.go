package dense_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
)

func TestCallsWaitForEarlierStreamWork(t *testing.T) {
	d := must(device.New(device.Config{SMs: 2}))
	defer func() { require.NoError(t, d.Close()) }()
	s := must(d.NewStream())
	f := must(dense.LU(par, dense.New(2, 2, []float64{2, 1, 1, 2})))
	type call = func(p policy.Policy, a wide, b []float64) ([]float64, error)
	for name, solve := range map[string]call{
		"Solve":          dense.Solve[float64],
		"LeastSquares":   dense.LeastSquares[float64],
		"Eigenvalues":    func(p policy.Policy, a wide, _ []float64) ([]float64, error) { return dense.Eigenvalues(p, a) },
		"SingularValues": func(p policy.Policy, a wide, _ []float64) ([]float64, error) { return dense.SingularValues(p, a) },
		"factors":        func(p policy.Policy, _ wide, b []float64) ([]float64, error) { return f.Solve(p, b) },
		"batch": func(p policy.Policy, a wide, b []float64) ([]float64, error) {
			return b, dense.SolveBatchLU(p, b, nil, dense.Batch[float64]{Count: 1, Rows: 2, Cols: 2, Data: a.Data}, b)
		},
	} {
		a, b := dense.New[float64](2, 2, nil), make([]float64, 2)
		require.NoError(t, s.Call("fill", func() error {
			time.Sleep(time.Millisecond)
			copy(a.Data, []float64{2, 1, 1, 2})
			copy(b, []float64{3, 3})
			return nil
		}))
		want := must(solve(par, dense.New(2, 2, []float64{2, 1, 1, 2}), []float64{3, 3}))
		require.Equal(t, want, must(solve(policy.On(s), a, b)), name)
	}
}
