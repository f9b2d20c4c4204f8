package rows

import (
	"errors"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
)

const gonum = "gonum"

// The tolerances are far above rounding, and far below what any wrong element would cause.
const (
	tolerance32 = 1e-4
	tolerance64 = 1e-9
)

type matrix = dense.Matrix[float64]

// An element gives the entries of an n×n matrix.
type element func(i, j, n int) float64

func general(i, j, n int) float64   { return uniform(0, i*n+j) }
func symmetric(i, j, n int) float64 { return general(min(i, j), max(i, j), n) }

func definite(i, j, n int) float64 {
	if i == j {
		return float64(n)
	}
	return symmetric(i, j, n)
}

// probe returns a random vector. Two matrices that treat it alike are equal.
func probe(n int) []float64 {
	return fill(make([]float64, n), func(i int) float64 { return uniform(9, i) })
}

// times returns the product of a square matrix, by rows, and x.
func times[T dense.Float](a []T, x []float64) []float64 {
	return fill(make([]float64, len(x)), func(i int) (sum float64) {
		for j, v := range a[i*len(x):][:len(x)] {
			sum += float64(v) * x[j]
		}
		return sum
	})
}

func transposedTimes(a, x []float64) []float64 {
	y := make([]float64, len(x))
	for i, v := range x {
		floats.AddScaled(y, v, a[i*len(x):][:len(x)])
	}
	return y
}

func multiplying[T float32 | float64](b *bench) {
	n := b.n
	input := func(stream int) []T { return fill(shared[T](b, n*n), func(i int) T { return T(uniform(stream, i)) }) }
	x, y, z := input(0), input(1), shared[T](b, n*n)
	r, tolerance := probe(n), tolerance64
	want := times(x, times(y, r))
	b.library(func(p policy.Policy, _ int) error {
		return dense.Mul(p, dense.New(n, n, z), dense.New(n, n, x), dense.New(n, n, y))
	})
	b.natives(typed[T]("multiply"), native.OpenBLAS)
	if raw.SizeOf[T]() == 4 {
		tolerance = tolerance32
		view := func(s []T) blas32.General {
			return blas32.General{Rows: n, Cols: n, Stride: n, Data: raw.Slice[float32](s)}
		}
		b.goPeer(gonum, func(int) { blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, view(x), view(y), 0, view(z)) })
	} else {
		view := func(s []T) *mat.Dense { return mat.NewDense(n, n, raw.Slice[float64](s)) }
		b.goPeer(gonum, func(int) { view(z).Mul(view(x), view(y)) })
	}
	b.Reset = func() { spoil(z) }
	b.Check = func() error { return near("the product", times(z, r), want, tolerance) }
}

// square returns a matrix that contestants may overwrite, and its entries, from which it is restored.
func square(b *bench, entry element) (a matrix, source []float64) {
	n := b.n
	source = fill(private[float64](b, n*n), func(k int) float64 { return entry(k/n, k%n, n) })
	return dense.New(n, n, shared[float64](b, n*n)), source
}

type solver interface {
	Solve(p policy.Policy, b []float64) ([]float64, error)
}

// A gonumFactorization gets its workspace, and returns the steps that factor a and then solve in x.
type gonumFactorization func(a, x blas64.General) (factor, solve func())

// factoring times a factorization in place, and checks it by solving a system afterwards.
func factoring[F solver](task string, entry element, library func(policy.Policy, matrix) (F, error), peer gonumFactorization) func(*bench) {
	return func(b *bench) {
		a, source := square(b, entry)
		x, rhs := shared[float64](b, b.n), times(source, probe(b.n))
		b.Reset = func() { restore(a.Data, source); copy(x, rhs) }
		b.Check = func() error { return near("the residual", times(source, x), rhs, tolerance64) }
		var factors F
		b.libraryThen(func(p policy.Policy, _ int) (err error) {
			factors, err = library(p, a)
			return err
		}, func() error {
			solution, err := factors.Solve(policy.Par, x)
			copy(x, solution)
			return err
		})
		b.natives(task, native.OpenBLAS)
		if peer != nil {
			factor, solve := peer(mat.NewDense(b.n, b.n, a.Data).RawMatrix(), blas64.General{Rows: b.n, Cols: 1, Stride: 1, Data: x})
			b.goPeerThen(gonum, func(int) { factor() }, func() error { solve(); return nil })
		}
	}
}

func upper(a blas64.General) blas64.Triangular {
	return blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: a.Rows, Stride: a.Stride, Data: a.Data}
}

func gonumCholesky(a, x blas64.General) (factor, solve func()) {
	return func() { lapack64.Potrf(mat.NewSymDense(a.Rows, a.Data).RawSymmetric()) }, func() { lapack64.Potrs(upper(a), x) }
}

func gonumLU(a, x blas64.General) (factor, solve func()) {
	pivots := make([]int, a.Rows)
	return func() { lapack64.Getrf(a, pivots) }, func() { lapack64.Getrs(blas.NoTrans, a, x, pivots) }
}

func gonumQR(a, x blas64.General) (factor, solve func()) {
	tau, work := make([]float64, a.Rows), make([]float64, 256*a.Rows)
	return func() { lapack64.Geqrf(a, tau, work, len(work)) }, func() {
		lapack64.Ormqr(blas.Left, blas.Trans, a, tau, x, work, len(work))
		lapack64.Trtrs(blas.NoTrans, upper(a), x)
	}
}

// A spectrum is a matrix as u*diag(values)*vᵀ, with u and v orthogonal and stored by rows.
type spectrum struct{ values, u, v []float64 }

func (s spectrum) set(to spectrum) error {
	copy(s.values, to.values)
	copy(s.u, to.u)
	copy(s.v, to.v)
	return nil
}

func (s spectrum) check(a []float64) error {
	r := probe(len(s.values))
	scaled := floats.MulTo(make([]float64, len(r)), s.values, r)
	return errors.Join(
		near("a*v", times(a, times(s.v, r)), times(s.u, scaled), tolerance64),
		near("uᵀu", transposedTimes(s.u, times(s.u, r)), r, tolerance64),
		near("vᵀv", transposedTimes(s.v, times(s.v, r)), r, tolerance64))
}

// gonum takes many seconds for a larger spectrum.
const gonumSpectrumOrder = 256

func decomposing(task string, entry element, library func(policy.Policy, matrix) (spectrum, error), peer func(matrix) spectrum) func(*bench) {
	return func(b *bench) {
		a, source := square(b, entry)
		out := spectrum{shared[float64](b, b.n), shared[float64](b, b.n*b.n), shared[float64](b, b.n*b.n)}
		b.Reset = func() { restore(a.Data, source); spoil(out.values); spoil(out.u); spoil(out.v) }
		b.Check = func() error { return out.check(source) }
		var found spectrum
		keep := func() error { return out.set(found) }
		b.libraryThen(func(p policy.Policy, _ int) (err error) {
			found, err = library(p, a)
			return err
		}, keep)
		b.natives(task, native.OpenBLAS)
		if b.n <= gonumSpectrumOrder {
			b.goPeerThen(gonum, func(int) { found = peer(a) }, keep)
		}
	}
}

var eigen = decomposing("eigen", symmetric, func(p policy.Policy, a matrix) (spectrum, error) {
	f, err := dense.Eigen(p, a)
	return spectrum{f.Values, f.Vectors.Data, f.Vectors.Data}, err
}, func(a matrix) spectrum {
	var f mat.EigenSym
	var v mat.Dense
	f.Factorize(mat.NewSymDense(a.Rows, a.Data), true)
	f.VectorsTo(&v)
	return spectrum{f.Values(nil), v.RawMatrix().Data, v.RawMatrix().Data}
})

var svd = decomposing("svd", general, func(p policy.Policy, a matrix) (spectrum, error) {
	f, err := dense.SVD(p, a)
	return spectrum{f.Values, f.U.Data, f.V.Data}, err
}, func(a matrix) spectrum {
	var f mat.SVD
	var u, v mat.Dense
	f.Factorize(mat.NewDense(a.Rows, a.Cols, a.Data), mat.SVDThin)
	f.UTo(&u)
	f.VTo(&v)
	return spectrum{f.Values(nil), u.RawMatrix().Data, v.RawMatrix().Data}
})
