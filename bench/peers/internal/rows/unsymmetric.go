package rows

import (
	"errors"
	"math/cmplx"

	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
)

// unsymmetricEigen times the eigenvalues and right eigenvectors of a general matrix.
func unsymmetricEigen(b *bench) {
	n := b.n
	a, source := square(b, general)
	values, vectors := shared[complex128](b, n), shared[complex128](b, n*n)
	b.Reset = func() { restore(a.Data, source); spoil(values); spoil(vectors) }
	b.Check = func() error {
		// With a random r, rᵀ*A*x = λ*rᵀ*x shows a pair to be right. The trace shows that none is missing.
		r := probe(n)
		got, want, lengths, ones := make([]complex128, n), make([]complex128, n), make([]float64, n), make([]float64, n)
		var sum, trace float64
		for i, weight := range transposedTimes(source, r) {
			for j, x := range vectors[i*n:][:n] {
				got[j] += complex(weight, 0) * x
				want[j] += values[j] * complex(r[i], 0) * x
				lengths[j] += real(x * cmplx.Conj(x))
			}
			sum, trace, ones[i] = sum+real(values[i]), trace+source[i*n+i], 1
		}
		return errors.Join(
			near("a*x", raw.Slice[float64](got), raw.Slice[float64](want), tolerance64),
			near("the lengths", lengths, ones, tolerance64),
			near("the trace", []float64{sum}, []float64{trace}, tolerance64))
	}
	var found dense.UnsymmetricEigenFactors
	b.libraryThen(func(p policy.Policy, _ int) (err error) {
		found, err = dense.UnsymmetricEigen(p, a)
		return err
	}, func() error {
		copy(values, found.Values)
		copy(vectors, found.Vectors.Data)
		return nil
	})
	b.natives("eigen/unsymmetric", native.OpenBLAS)
}
