// Package mattest makes test matrices and measures errors in them. Its
// arithmetic is gonum's, in float64, and shares nothing with the code under test.
package mattest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// Threshold is LAPACK's bound on a scaled residual.
const Threshold = 30

// Policies returns one policy for each way in which work can be shared out.
func Policies() []policy.Policy {
	return []policy.Policy{policy.Seq, policy.Par.WithWorkers(2), policy.Par.WithWorkers(7), policy.Device}
}

// Sizes returns small, and unless the test is short, large too.
func Sizes[S any](small []S, large ...S) []S {
	if testing.Short() {
		return small
	}
	return append(small, large...)
}

// Fill returns a matrix with elements f(i, j). Its rows, or its columns if
// colMajor, have gaps of NaN between them, which show up any stray read.
func Fill[T micro.Float](rows, cols int, colMajor bool, f func(i, j int) float64) linalg.View[T] {
	if colMajor {
		return Fill[T](cols, rows, false, func(j, i int) float64 { return f(i, j) }).T()
	}
	const gap = 3
	a := linalg.RowMajor(rows, cols, make([]T, max(rows*(cols+gap)-gap, 0)), cols+gap)
	for k := range a.Data {
		a.Data[k] = T(math.NaN())
		if i, j := k/a.RowStride, k%a.RowStride; j < cols {
			a.Data[k] = T(f(i, j))
		}
	}
	return a
}

// Random returns a matrix as [Fill] does, with elements uniform on [-1, 1).
func Random[T micro.Float](seed uint64, rows, cols int, colMajor bool) linalg.View[T] {
	r := rand.New(rand.NewPCG(seed, uint64(rows*cols)))
	return Fill[T](rows, cols, colMajor, func(_, _ int) float64 { return 2*r.Float64() - 1 })
}

// Clone returns a copy of a, with its layout and its gaps.
func Clone[T micro.Float](a linalg.View[T]) linalg.View[T] {
	a.Data = append([]T(nil), a.Data...)
	return a
}

// Wide returns a part of a in float64, with zeros elsewhere.
func Wide[T micro.Float](part linalg.Part, a linalg.View[T]) linalg.View[float64] {
	w := linalg.New[float64](a.Rows, a.Cols)
	for i := range a.Rows {
		for j, hi := part.Span(i, a.Cols); j < hi; j++ {
			w.Set(i, j, float64(a.At(i, j)))
		}
	}
	return w
}

// Product returns a*b.
func Product[A, B micro.Float](a linalg.View[A], b linalg.View[B]) linalg.View[float64] {
	x, y, z := Wide(linalg.Full, a), Wide(linalg.Full, b), linalg.New[float64](a.Rows, b.Cols)
	if x.Empty() || y.Empty() {
		return z
	}
	gonum.Implementation{}.Dgemm(blas.NoTrans, blas.NoTrans, z.Rows, z.Cols, x.Cols, 1, x.Data, x.RowStride, y.Data, y.RowStride, 0, z.Data, z.RowStride)
	return z
}

// Norm returns the 1-norm of a.
func Norm[T micro.Float](a linalg.View[T]) float64 {
	return Distance(a, linalg.New[T](a.Rows, a.Cols))
}

// Distance returns the 1-norm of a-b, which is NaN if any element is.
func Distance[A, B micro.Float](a linalg.View[A], b linalg.View[B]) (norm float64) {
	for j := range a.Cols {
		sum := 0.0
		for i := range a.Rows {
			sum += math.Abs(float64(a.At(i, j)) - float64(b.At(i, j)))
		}
		norm = max(norm, sum)
	}
	return norm
}

// Small requires LAPACK's ratio, err / (scale * n * unit roundoff of T), to be under the threshold.
func Small[T micro.Float](t require.TestingT, what string, err, scale float64, n int) {
	if h, ok := t.(interface{ Helper() }); ok {
		h.Helper()
	}
	if err != 0 {
		require.Less(t, err/scale/float64(max(n, 1))/(micro.Epsilon[T]()/2), float64(Threshold), what)
	}
}

// Rebuilds requires got to be a, to within rounding in T.
func Rebuilds[T micro.Float](t require.TestingT, a linalg.View[T], got linalg.View[float64]) {
	require.Equal(t, [2]int{a.Rows, a.Cols}, [2]int{got.Rows, got.Cols})
	Small[T](t, "residual", Distance(a, got), Norm(a), max(a.Rows, a.Cols))
}

// Orthonormal requires the columns of q to be so, to within rounding in T.
func Orthonormal[T micro.Float](t require.TestingT, q linalg.View[T]) {
	gram := Product(q.T(), q)
	for i := range gram.Rows {
		gram.Set(i, i, gram.At(i, i)-1)
	}
	Small[T](t, "orthogonality", Norm(gram), 1, q.Rows)
}

// SameBits requires two slices to be identical, but for the bits of a NaN.
func SameBits[T micro.Float](t require.TestingT, want, got []T) {
	require.Len(t, got, len(want))
	for i, w := range want {
		if g := got[i]; math.Float64bits(float64(w)) != math.Float64bits(float64(g)) && (w == w || g == g) {
			require.Failf(t, "bits differ", "element %d is %v, not %v", i, g, w)
		}
	}
}

// Begin starts a call under p, which must be usable.
func Begin(p policy.Policy) *call.Call {
	c, err := call.Begin(p, "test")
	if err != nil {
		panic(err)
	}
	return c
}
