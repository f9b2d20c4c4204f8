package rows

import (
	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
)

func randomComplex[T complex64 | complex128](s []T, stream int) []T {
	return fill(s, func(i int) T { return T(complex(uniform(stream, 2*i), uniform(stream, 2*i+1))) })
}

// timesComplex is [times] for complex numbers.
func timesComplex[T complex64 | complex128](a []T, x []complex128) []complex128 {
	return fill(make([]complex128, len(x)), func(i int) (sum complex128) {
		for j, v := range a[i*len(x):][:len(x)] {
			sum += complex128(v) * x[j]
		}
		return sum
	})
}

func nearComplex(what string, got, want []complex128, tolerance float64) error {
	return near(what, raw.Slice[float64](got), raw.Slice[float64](want), tolerance)
}

func multiplyingComplex[T complex64 | complex128](b *bench) {
	n, task, tolerance := b.n, typed[T]("multiply"), tolerance64
	if raw.SizeOf[T]() == 8 {
		tolerance = tolerance32
	}
	x, y, z := randomComplex(shared[T](b, n*n), 0), randomComplex(shared[T](b, n*n), 1), shared[T](b, n*n)
	r := randomComplex(make([]complex128, n), 9)
	want := timesComplex(x, timesComplex(y, r))
	b.library(func(p policy.Policy, _ int) error {
		return dense.Mul(p, dense.New(n, n, z), dense.New(n, n, x), dense.New(n, n, y))
	})
	b.natives(task, native.OpenBLAS)
	b.Reset = func() { spoil(z) }
	b.Check = func() error { return nearComplex("the product", timesComplex(z, r), want, tolerance) }
}

// factoringComplex is [factoring] for a complex LU.
func factoringComplex(b *bench) {
	n := b.n
	source := randomComplex(private[complex128](b, n*n), 0)
	a, x := shared[complex128](b, n*n), shared[complex128](b, n)
	rhs := timesComplex(source, randomComplex(make([]complex128, n), 9))
	b.Reset = func() { restore(a, source); copy(x, rhs) }
	b.Check = func() error { return nearComplex("the residual", timesComplex(source, x), rhs, tolerance64) }
	var factors *dense.LUFactors[complex128]
	b.libraryThen(func(p policy.Policy, _ int) (err error) {
		factors, err = dense.LUInPlace(p, dense.New(n, n, a))
		return err
	}, func() error { return factors.SolveInPlace(policy.Par, dense.New(n, 1, x)) })
	b.natives("lu/complex128", native.OpenBLAS)
}
