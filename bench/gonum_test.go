package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	gonumlapack "gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/blas"
	"github.com/godpp/godpp/solver/lapack"
)

// BenchmarkUse times gonum's own types as they come, and on this library's BLAS and LAPACK.
func BenchmarkUse(b *testing.B) {
	for _, n := range []int{3, 10, 40, 100, 1000} {
		random := rand.New(rand.NewPCG(1, 2))
		a, out, x, y := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil), mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
		a.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, a)
		var gram mat.SymDense
		gram.SymOuterK(1, a)
		for _, work := range []struct {
			name string
			run  func()
		}{
			{"Mul", func() { out.Mul(a, a) }},
			{"MulVec", func() { y.MulVec(a, x) }},
			{"Cholesky", func() { new(mat.Cholesky).Factorize(&gram) }},
			{"LU", func() { new(mat.LU).Factorize(a) }},
			{"Inverse", func() { _ = out.Inverse(a) }},
			{"QR", func() { new(mat.QR).Factorize(a) }},
			{"EigenSym", func() { new(mat.EigenSym).Factorize(&gram, true) }},
			{"SVD", func() { new(mat.SVD).Factorize(a, mat.SVDThin) }},
			{"PC", func() { new(stat.PC).PrincipalComponents(a, nil) }},
			{"Eigen", func() { new(mat.Eigen).Factorize(a, mat.EigenRight) }},
		} {
			for _, on := range []string{"gonum", "godpp"} {
				b.Run(fmt.Sprintf("n=%d/work=%s/on=%s", n, work.name, on), func(b *testing.B) {
					defer blas64.Use(blas64.Implementation())
					defer lapack64.Use(gonumlapack.Implementation{})
					if on == "godpp" {
						blas64.Use(blas.New(policy.Par))
						lapack64.Use(lapack.New(policy.Par))
					}
					for b.Loop() {
						work.run()
					}
				})
			}
		}
	}
}
