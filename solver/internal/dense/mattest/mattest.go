// Package mattest makes test matrices and measures errors in them. Its
// arithmetic is gonum's, in double precision, and shares nothing with the code under test.
package mattest

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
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
func Fill[T scalar.Number](rows, cols int, colMajor bool, f func(i, j int) float64) linalg.View[T] {
	return FillComplex[T](rows, cols, colMajor, func(i, j int) complex128 { return complex(f(i, j), 0) })
}

// FillComplex is [Fill] for complex elements. A real T drops their imaginary parts.
func FillComplex[T scalar.Number](rows, cols int, colMajor bool, f func(i, j int) complex128) linalg.View[T] {
	if colMajor {
		return FillComplex[T](cols, rows, false, func(j, i int) complex128 { return f(i, j) }).T()
	}
	const gap = 3
	a := linalg.RowMajor(rows, cols, make([]T, max(rows*(cols+gap)-gap, 0)), cols+gap)
	for k := range a.Data {
		a.Data[k] = scalar.FromFloat[T](math.NaN())
		if i, j := k/a.RowStride, k%a.RowStride; j < cols {
			a.Data[k] = scalar.FromComplex[T](f(i, j))
		}
	}
	return a
}

// Random returns a matrix as [Fill] does, with each part of each element uniform on [-1, 1).
func Random[T scalar.Number](seed uint64, rows, cols int, colMajor bool) linalg.View[T] {
	r := rand.New(rand.NewPCG(seed, uint64(rows*cols)))
	return FillComplex[T](rows, cols, colMajor, func(_, _ int) complex128 {
		if scalar.IsComplex[T]() {
			return complex(2*r.Float64()-1, 2*r.Float64()-1)
		}
		return complex(2*r.Float64()-1, 0)
	})
}

// Clone returns a copy of a, with its layout and its gaps.
func Clone[T scalar.Number](a linalg.View[T]) linalg.View[T] {
	a.Data = append([]T(nil), a.Data...)
	return a
}

// Wide returns a part of a in float64, with zeros elsewhere.
func Wide[T linalg.Float](part linalg.Part, a linalg.View[T]) linalg.View[float64] {
	w := linalg.New[float64](a.Rows, a.Cols)
	for i := range a.Rows {
		for j, hi := part.Span(i, a.Cols); j < hi; j++ {
			w.Set(i, j, float64(a.At(i, j)))
		}
	}
	return w
}

// Product returns a*b.
func Product[A, B linalg.Float](a linalg.View[A], b linalg.View[B]) linalg.View[float64] {
	x, y, z := Wide(linalg.Full, a), Wide(linalg.Full, b), linalg.New[float64](a.Rows, b.Cols)
	if x.Empty() || y.Empty() {
		return z
	}
	gonum.Implementation{}.Dgemm(blas.NoTrans, blas.NoTrans, z.Rows, z.Cols, x.Cols, 1, x.Data, x.RowStride, y.Data, y.RowStride, 0, z.Data, z.RowStride)
	return z
}

// At returns element (i, j) of a, which may be conjugated.
func At[T scalar.Number](a linalg.View[T], i, j int) complex128 {
	if a.IsConjugated() {
		return cmplx.Conj(scalar.Complex128(a.At(i, j)))
	}
	return scalar.Complex128(a.At(i, j))
}

// WideComplex is [Wide] for any element type.
func WideComplex[T scalar.Number](part linalg.Part, a linalg.View[T]) linalg.View[complex128] {
	w := linalg.New[complex128](a.Rows, a.Cols)
	for i := range a.Rows {
		for j, hi := part.Span(i, a.Cols); j < hi; j++ {
			w.Set(i, j, At(a, i, j))
		}
	}
	return w
}

// ProductComplex is [Product] for any element types.
func ProductComplex[A, B scalar.Number](a linalg.View[A], b linalg.View[B]) linalg.View[complex128] {
	x, y, z := WideComplex(linalg.Full, a), WideComplex(linalg.Full, b), linalg.New[complex128](a.Rows, b.Cols)
	if x.Empty() || y.Empty() {
		return z
	}
	gonum.Implementation{}.Zgemm(blas.NoTrans, blas.NoTrans, z.Rows, z.Cols, x.Cols, 1, x.Data, x.RowStride, y.Data, y.RowStride, 0, z.Data, z.RowStride)
	return z
}

// Norm returns the 1-norm of a.
func Norm[T scalar.Number](a linalg.View[T]) float64 {
	return Distance(a, linalg.New[T](a.Rows, a.Cols))
}

// Distance returns the 1-norm of a-b, which is NaN if any element is.
func Distance[A, B scalar.Number](a linalg.View[A], b linalg.View[B]) (norm float64) {
	for j := range a.Cols {
		sum := 0.0
		for i := range a.Rows {
			sum += scalar.Abs(At(a, i, j) - At(b, i, j))
		}
		norm = max(norm, sum)
	}
	return norm
}

// Small requires LAPACK's ratio, err / (scale * n * unit roundoff of T), to be under the threshold.
func Small[T scalar.Number](t require.TestingT, what string, err, scale float64, n int) {
	if h, ok := t.(interface{ Helper() }); ok {
		h.Helper()
	}
	if err != 0 {
		require.Less(t, err/scale/float64(max(n, 1))/(scalar.Epsilon[T]()/2), float64(Threshold), what)
	}
}

// Rebuilds requires got to be a, to within rounding in T.
func Rebuilds[T, W scalar.Number](t require.TestingT, a linalg.View[T], got linalg.View[W]) {
	require.Equal(t, [2]int{a.Rows, a.Cols}, [2]int{got.Rows, got.Cols})
	Small[T](t, "residual", Distance(a, got), Norm(a), max(a.Rows, a.Cols))
}

// Orthonormal requires the columns of q to be so, to within rounding in T.
func Orthonormal[T scalar.Number](t require.TestingT, q linalg.View[T]) {
	gram := ProductComplex(q.H(), q)
	for i := range gram.Rows {
		gram.Set(i, i, gram.At(i, i)-1)
	}
	Small[T](t, "orthogonality", Norm(gram), 1, q.Rows)
}

// SameBits requires two slices to be identical, but for the bits of a NaN.
func SameBits[T scalar.Number](t require.TestingT, want, got []T) {
	require.Len(t, got, len(want))
	for i, w := range want {
		if g := got[i]; bits(w) != bits(g) && (w == w || g == g) {
			require.Failf(t, "bits differ", "element %d is %v, not %v", i, g, w)
		}
	}
}

func bits[T scalar.Number](x T) [2]uint64 {
	return [2]uint64{math.Float64bits(scalar.Real(x)), math.Float64bits(scalar.Imag(x))}
}

// Begin starts a call under p, which must be usable.
func Begin(p policy.Policy) *call.Call {
	c, err := call.Begin(p, "test")
	if err != nil {
		panic(err)
	}
	return c
}
