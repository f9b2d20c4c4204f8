package sparse_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/sparse"
)

// differences returns copies of the (n-1)×n matrix of first differences, along a
// diagonal. Its singular values are 2·sin(jπ/2n), each once for every copy.
func differences[T sparse.Float](n, copies int, weight T) *sparse.CSR[T] {
	a := dense.New[T]((n-1)*copies, n*copies, nil)
	for i := range a.Rows {
		copy(a.Row(i)[i+i/(n-1):], []T{-weight, weight})
	}
	m, _ := sparse.FromDense(policy.Seq, a)
	return m
}

func TestTruncatedSVD(t *testing.T) {
	const k = 7
	for _, shape := range [][2]int{{9, 1}, {150, 1}, {30, 6}} {
		for _, weight := range []float64{1, 1e-300} {
			n, copies := shape[0], shape[1]
			a := differences(n, copies, weight)
			f, err := sparse.TruncatedSVD(policy.Par, a, k, sparse.SVDOptions{})
			require.NoError(t, err)
			product := dense.New[float64](f.U.Rows, k, nil)
			require.NoError(t, sparse.MulDense(policy.Par, product, a, f.V))
			for j, value := range f.Values {
				require.InEpsilon(t, 2*weight*math.Cos(float64(j/copies+1)*math.Pi/float64(2*n)), value, 1e-12)
				for i := range product.Rows {
					product.Set(i, j, product.At(i, j)/value)
				}
			}
			require.InDeltaSlice(t, f.U.Data, product.Data, 1e-11)
		}
	}
}

func TestTruncatedSVDFailures(t *testing.T) {
	a := differences(150, 1, 1.0)
	run := func(a *sparse.CSR[float64], k int, o sparse.SVDOptions) error {
		return testkit.ErrorOf(sparse.TruncatedSVD(policy.Par, a, k, o))
	}
	require.NoError(t, run(a, 0, sparse.SVDOptions{}))
	require.ErrorIs(t, run(nil, 1, sparse.SVDOptions{}), policy.ErrInvalid)
	require.ErrorIs(t, run(a, 150, sparse.SVDOptions{}), policy.ErrInvalid)
	require.ErrorIs(t, run(a, 1, sparse.SVDOptions{Tolerance: math.NaN()}), policy.ErrInvalid)
	require.ErrorIs(t, run(a, 1, sparse.SVDOptions{MaxIterations: 1}), solver.ErrNoConvergence)
	require.ErrorIs(t, run(a, 1, sparse.SVDOptions{MemoryLimit: 1000}), sparse.ErrMemoryLimit)
	require.ErrorIs(t, run(differences(9, 1, 1.7e308), 1, sparse.SVDOptions{}), solver.ErrNotFinite)
	testkit.Interrupt(t, 10, func(p policy.Policy) ([]float64, error) {
		f, err := sparse.TruncatedSVD(p, a, 1, sparse.SVDOptions{Tolerance: 1e-3})
		return slices.Concat(f.Values, f.U.Data, f.V.Data), err
	})
	a.Values()[5] = math.Inf(1)
	require.ErrorIs(t, run(a, 1, sparse.SVDOptions{}), solver.ErrNotFinite)
}

func ExampleTruncatedSVD() {
	f, err := sparse.TruncatedSVD(policy.Par, differences[float32](120, 1, 1), 2, sparse.SVDOptions{})
	fmt.Printf("%.4f %v\n", f.Values, err)
	// Output: [1.9998 1.9993] <nil>
}
