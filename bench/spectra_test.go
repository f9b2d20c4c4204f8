package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/sparse"
)

// fading returns a random matrix whose row i is divided by 1 + rate*i.
func fading(n int, rate float64) dense.Matrix[float64] {
	a, random := dense.New[float64](n, n, nil), rand.New(rand.NewPCG(1, 2))
	for k := range a.Data {
		a.Data[k] = random.NormFloat64() / (1 + rate*float64(k/n))
	}
	return a
}

func repeatedly[R any](b *testing.B, name string, f func() (R, error)) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			_, err := f()
			require.NoError(b, err)
		}
	})
}

func BenchmarkUnsymmetric(b *testing.B) {
	a := fading(1000, 0)
	repeatedly(b, "values", func() ([]complex128, error) { return dense.UnsymmetricEigenvalues(policy.Par, a) })
	repeatedly(b, "vectors", func() (dense.UnsymmetricEigenFactors, error) { return dense.UnsymmetricEigen(policy.Par, a) })
	repeatedly(b, "Schur", func() (dense.SchurFactors[float64], error) { return dense.Schur(policy.Par, a) })
}

func BenchmarkTruncated(b *testing.B) {
	type factors = dense.SVDFactors[float64]
	for rate, name := range []string{"flat", "falling"} {
		a := fading(2000, float64(rate))
		repeatedly(b, name+"/k=all", func() (factors, error) { return dense.SVD(policy.Par, a) })
		for _, k := range []int{10, 100} {
			repeatedly(b, fmt.Sprint(name, "/k=", k), func() (factors, error) { return dense.TruncatedSVD(policy.Par, a, k) })
		}
	}
	const m, n, perRow = 100_000, 20_000, 10
	random := rand.New(rand.NewPCG(1, 2))
	rows, cols, values := make([]int, m*perRow), make([]int, m*perRow), make([]float64, m*perRow)
	for i := range values { // ratings, of which a few columns get many
		rows[i], cols[i], values[i] = i/perRow, int(n*random.Float64()*random.Float64()*random.Float64()), float64(1+random.IntN(5))
	}
	a, err := sparse.FromTriplets(policy.Par, m, n, rows, cols, values)
	require.NoError(b, err)
	repeatedly(b, "sparse/k=10", func() (factors, error) { return sparse.TruncatedSVD(policy.Par, a, 10, sparse.SVDOptions{}) })
}
