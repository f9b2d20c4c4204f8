package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	gonumblas "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/blas"
	"github.com/godpp/godpp/solver/dense"
)

func denseRandom[T dense.Float](rows, cols int) dense.Matrix[T] {
	a, random := dense.New[T](rows, cols, nil), rand.New(rand.NewPCG(1, 2))
	for i := range a.Data {
		a.Data[i] = T(2*random.Float64() - 1)
	}
	return a
}

func denseSymmetric(n int) dense.Matrix[float64] {
	a := denseRandom[float64](n, n)
	for i := range n {
		for j := range i {
			a.Set(i, j, a.At(j, i))
		}
	}
	return a
}

func denseDefinite(n int) dense.Matrix[float64] {
	a := denseSymmetric(n)
	for i := range n {
		a.Set(i, i, float64(n))
	}
	return a
}

func denseGonum(a dense.Matrix[float64]) *mat.Dense { return mat.NewDense(a.Rows, a.Cols, a.Data) }

func denseError[V any](_ V, err error) error { return err }

func denseTime(b *testing.B, name string, flops float64, f func() error) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if err := f(); err != nil {
				b.Fatal(err)
			}
		}
		if flops > 0 {
			b.ReportMetric(flops*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		}
	})
}

// densePolicies times the library under each policy, and then gonum, unless that is nil.
func densePolicies(b *testing.B, flops float64, library func(policy.Policy) error, gonum func()) {
	for _, p := range []policy.Policy{policy.Seq, policy.Par, policy.Device} {
		denseTime(b, "policy="+p.String(), flops, func() error { return library(p) })
	}
	if gonum != nil {
		denseTime(b, "policy=gonum", flops, func() error { gonum(); return nil })
	}
}

// denseOrders calls f with each order and its cube.
func denseOrders(b *testing.B, orders []int, f func(b *testing.B, n int, cube float64)) {
	for _, n := range orders {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) { f(b, n, float64(n)*float64(n)*float64(n)) })
	}
}

var denseSizes = []int{8, 64, 256, 1000, 1024, 2048}

func BenchmarkMul(b *testing.B) {
	b.Run("type=float64", func(b *testing.B) {
		denseOrders(b, denseSizes, func(b *testing.B, n int, cube float64) {
			x, y, z := denseRandom[float64](n, n), denseRandom[float64](n, n), denseRandom[float64](n, n)
			gx, gy, gz := denseGonum(x), denseGonum(y), denseGonum(z)
			densePolicies(b, 2*cube, func(p policy.Policy) error { return dense.Mul(p, z, x, y) }, func() { gz.Mul(gx, gy) })
		})
	})
	b.Run("type=float32", func(b *testing.B) {
		denseOrders(b, denseSizes, func(b *testing.B, n int, cube float64) {
			x, y, z := denseRandom[float32](n, n), denseRandom[float32](n, n), denseRandom[float32](n, n)
			densePolicies(b, 2*cube, func(p policy.Policy) error { return dense.Mul(p, z, x, y) }, nil)
		})
	})
}

func BenchmarkMulSkinny(b *testing.B) {
	for _, s := range [][3]int{{2048, 1, 2048}, {2048, 4, 2048}, {4, 2048, 2048}, {2048, 2048, 4}, {16, 16, 200_000}, {200_000, 16, 16}} {
		b.Run(fmt.Sprintf("shape=%dx%dx%d", s[0], s[1], s[2]), func(b *testing.B) {
			x, y, z := denseRandom[float64](s[0], s[2]), denseRandom[float64](s[2], s[1]), denseRandom[float64](s[0], s[1])
			densePolicies(b, 2*float64(s[0]*s[1]*s[2]), func(p policy.Policy) error { return dense.Mul(p, z, x, y) },
				func() { denseGonum(z).Mul(denseGonum(x), denseGonum(y)) })
		})
	}
}

// A denseFactorization has two forms in each library. The copying one is what
// most programs call; gonum's also estimates the condition number.
type denseFactorization struct {
	flops            float64 // over n³
	matrix           func(n int) dense.Matrix[float64]
	copying, inPlace func(policy.Policy, dense.Matrix[float64]) error
	mat, lapack      func(dense.Matrix[float64])
}

func (f denseFactorization) run(b *testing.B) {
	denseOrders(b, denseSizes, func(b *testing.B, n int, cube float64) {
		a := f.matrix(n)
		b.Run("form=copy", func(b *testing.B) {
			densePolicies(b, f.flops*cube, func(p policy.Policy) error { return f.copying(p, a) }, func() { f.mat(a) })
		})
		// The time includes restoring the matrix.
		b.Run("form=inplace", func(b *testing.B) {
			own := dense.New[float64](n, n, nil)
			fresh := func() dense.Matrix[float64] { copy(own.Data, a.Data); return own }
			densePolicies(b, f.flops*cube, func(p policy.Policy) error { return f.inPlace(p, fresh()) }, func() { f.lapack(fresh()) })
		})
	})
}

func denseSquare(n int) dense.Matrix[float64] { return denseRandom[float64](n, n) }

func denseDiscard[F any](f func(policy.Policy, dense.Matrix[float64]) (F, error)) func(policy.Policy, dense.Matrix[float64]) error {
	return func(p policy.Policy, a dense.Matrix[float64]) error { return denseError(f(p, a)) }
}

func BenchmarkCholesky(b *testing.B) {
	denseFactorization{
		1.0 / 3, denseDefinite, denseDiscard(dense.Cholesky[float64]), denseDiscard(dense.CholeskyInPlace[float64]),
		func(a dense.Matrix[float64]) { new(mat.Cholesky).Factorize(mat.NewSymDense(a.Rows, a.Data)) },
		func(a dense.Matrix[float64]) { lapack64.Potrf(mat.NewSymDense(a.Rows, a.Data).RawSymmetric()) },
	}.run(b)
}

func BenchmarkLU(b *testing.B) {
	denseFactorization{
		2.0 / 3, denseSquare, denseDiscard(dense.LU[float64]), denseDiscard(dense.LUInPlace[float64]),
		func(a dense.Matrix[float64]) { new(mat.LU).Factorize(denseGonum(a)) },
		func(a dense.Matrix[float64]) { lapack64.Getrf(blas64.General(a), make([]int, a.Rows)) },
	}.run(b)
}

func BenchmarkQR(b *testing.B) {
	denseFactorization{
		4.0 / 3, denseSquare, denseDiscard(dense.QR[float64]), denseDiscard(dense.QRInPlace[float64]),
		func(a dense.Matrix[float64]) { new(mat.QR).Factorize(denseGonum(a)) },
		func(a dense.Matrix[float64]) {
			lapack64.Geqrf(blas64.General(a), make([]float64, a.Rows), make([]float64, 64*a.Rows), 64*a.Rows)
		},
	}.run(b)
}

func BenchmarkPivotedQR(b *testing.B) {
	denseOrders(b, []int{1000}, func(b *testing.B, n int, cube float64) {
		a := denseRandom[float64](n, n)
		densePolicies(b, 4*cube/3, func(p policy.Policy) error { return denseError(dense.PivotedQR(p, a, 0)) }, nil)
	})
}

func BenchmarkBunchKaufman(b *testing.B) {
	denseOrders(b, denseSizes[3:], func(b *testing.B, n int, cube float64) {
		a := denseSymmetric(n)
		densePolicies(b, cube/3, func(p policy.Policy) error { return denseError(dense.BunchKaufman(p, a)) }, nil)
	})
}

func BenchmarkLeastSquares(b *testing.B) {
	for _, s := range [][2]int{{200_000, 3}, {20_000, 100}, {4000, 1000}} {
		b.Run(fmt.Sprintf("shape=%dx%d", s[0], s[1]), func(b *testing.B) {
			a, y := denseRandom[float64](s[0], s[1]), denseRandom[float64](1, s[0]).Data
			densePolicies(b, 0, func(p policy.Policy) error { return denseError(dense.LeastSquares(p, a, y)) }, nil)
		})
	}
}

// The rates of the spectral problems are nominal, from the counts of divide and conquer without deflation.

func BenchmarkEigen(b *testing.B) {
	denseOrders(b, denseSizes[1:5], func(b *testing.B, n int, cube float64) {
		a := denseSymmetric(n)
		densePolicies(b, 14*cube/3, func(p policy.Policy) error { return denseError(dense.Eigen(p, a)) }, func() {
			require.True(b, new(mat.EigenSym).Factorize(mat.NewSymDense(n, a.Data), true))
		})
	})
}

func BenchmarkSVD(b *testing.B) {
	denseOrders(b, denseSizes[1:5], func(b *testing.B, n int, cube float64) {
		a := denseRandom[float64](n, n)
		densePolicies(b, 28*cube/3, func(p policy.Policy) error { return denseError(dense.SVD(p, a)) }, func() {
			require.True(b, new(mat.SVD).Factorize(denseGonum(a), mat.SVDThin))
		})
	})
}

func BenchmarkSolveMixed(b *testing.B) {
	const n = 4096
	a, y := denseRandom[float64](n, n), denseRandom[float64](1, n).Data
	denseTime(b, "n=4096/factors=float64", 2.0/3*n*n*n, func() error { return denseError(dense.Solve(policy.Par, a, y)) })
	denseTime(b, "n=4096/factors=float32", 2.0/3*n*n*n, func() error {
		_, how, err := dense.SolveMixed(policy.Par, a, y)
		require.False(b, how.FellBack)
		return err
	})
}

func BenchmarkSolveBatch(b *testing.B) {
	const count, n = 100_000, 8
	a := dense.Batch[float64]{Count: count, Rows: n, Cols: n, Data: denseRandom[float64](count, n*n).Data}
	x, y, status := make([]float64, count*n), denseRandom[float64](count, n).Data, make([]error, count)
	b.Run("method=LU", func(b *testing.B) {
		lu, pivots := blas64.General(dense.New[float64](n, n, nil)), make([]int, n)
		densePolicies(b, count*(2.0/3*n*n*n+2*n*n), func(p policy.Policy) error { return dense.SolveBatchLU(p, x, status, a, y) }, func() {
			copy(x, y)
			for k := range count {
				copy(lu.Data, a.At(k).Data)
				lapack64.Getrf(lu, pivots)
				lapack64.Getrs(gonumblas.NoTrans, lu, blas64.General{Rows: n, Cols: 1, Stride: 1, Data: x[k*n:]}, pivots)
			}
		})
	})
	b.Run("method=QR", func(b *testing.B) {
		densePolicies(b, 0, func(p policy.Policy) error { return dense.SolveBatchQR(p, x, status, a, y) }, nil)
	})
	b.Run("method=Cholesky", func(b *testing.B) {
		definite := dense.Batch[float64]{Count: count, Rows: n, Cols: n, Data: slices.Repeat(denseDefinite(n).Data, count)}
		densePolicies(b, 0, func(p policy.Policy) error { return dense.SolveBatchCholesky(p, x, status, definite, y) }, nil)
	})
	b.Run("method=Tridiagonal", func(b *testing.B) {
		const short = count * (n - 1)
		bands := dense.TridiagonalBatch[float64]{Count: count, N: n, Lower: a.Data[:short], Upper: a.Data[short : 2*short], Diagonal: a.Data[2*short:][:count*n]}
		densePolicies(b, 0, func(p policy.Policy) error { return dense.SolveBatchTridiagonal(p, x, status, bands, y) }, nil)
	})
}

// BenchmarkGonum times gonum's own routines, on its own BLAS and on the library's.
func BenchmarkGonum(b *testing.B) {
	own := blas64.Implementation()
	defer blas64.Use(own)
	denseOrders(b, []int{2000, 2048}, func(b *testing.B, n int, cube float64) {
		a, out := denseGonum(denseSquare(n)), mat.NewDense(n, n, nil)
		both := func(name string, flops float64, f func()) {
			blas64.Use(blas.New(policy.Par))
			denseTime(b, name+"/blas=godpp", flops, func() error { f(); return nil })
			blas64.Use(own)
			denseTime(b, name+"/blas=gonum", flops, func() error { f(); return nil })
		}
		both("work=Mul", 2*cube, func() { out.Mul(a, a) })
		both("work=LU", 2*cube/3, func() { new(mat.LU).Factorize(a) })
		both("work=Getrf", 2*cube/3, func() { out.Copy(a); lapack64.Getrf(out.RawMatrix(), make([]int, n)) })
	})
}
