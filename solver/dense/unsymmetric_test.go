package dense_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
)

func scattered[T dense.Float](rows, cols int) dense.Matrix[T] {
	v := mattest.Random[T](7, rows, cols, false)
	return dense.Matrix[T]{Rows: rows, Cols: cols, Data: v.Data, Stride: v.RowStride}
}

func testTwoSided[T dense.Float](t *testing.T) {
	for _, n := range mattest.Sizes([]int{0, 1, 2, 11}, 70) {
		a := scattered[T](n, n)
		f := must(dense.TwoSidedEigen(par, a))
		require.Equal(t, f.Values, must(dense.UnsymmetricEigenvalues(par, a)))
		require.Equal(t, dense.UnsymmetricEigenFactors{Values: f.Values, Vectors: f.Vectors}, must(dense.UnsymmetricEigen(par, a)))
		require.Len(t, f.Values, n)
		worst := 0.0
		for k, value := range f.Values {
			require.True(t, k == 0 || real(f.Values[k-1]) <= real(value))
			require.True(t, imag(value) >= 0 || f.Values[k-1] == cmplx.Conj(value))
			var squares complex128
			for i := range n {
				x, y := f.Vectors.At(i, k), cmplx.Conj(f.LeftVectors.At(i, k))
				right, left := -value*x, -value*y
				for j := range n {
					right += complex(float64(a.At(i, j)), 0) * f.Vectors.At(j, k)
					left += cmplx.Conj(f.LeftVectors.At(j, k)) * complex(float64(a.At(j, i)), 0)
				}
				worst, squares = max(worst, cmplx.Abs(right), cmplx.Abs(left)), squares+x*cmplx.Conj(x)+y*cmplx.Conj(y)
			}
			require.InDelta(t, 2, real(squares), 1e-14)
		}
		require.Less(t, worst, 1e-13)
	}
}

func testSchurForm[T dense.Float](t *testing.T) {
	for _, n := range []int{0, 1, 14} {
		a := scattered[T](n, n)
		f := must(dense.Schur(par, a))
		stable := make([]bool, n)
		for i, v := range f.Values {
			stable[i] = real(v) < 0
		}
		g, count, err := f.Reorder(par, stable)
		require.NoError(t, err)
		for i, v := range g.Values {
			require.Equal(t, i < count, real(v) < 0)
		}
		for _, form := range []dense.SchurFactors[T]{f, g} {
			mattest.Orthonormal(t, view(form.Z))
			mattest.Rebuilds(t, view(a), mattest.Product(view(form.Z), mattest.Product(view(form.T), view(form.Z).T())))
		}
	}
}

func testTruncated[T dense.Float](t *testing.T) {
	for _, shape := range mattest.Sizes([][3]int{{0, 4, 0}, {5, 4, 0}, {5, 9, 2}, {9, 5, 5}}, [3]int{210, 230, 3}, [3]int{260, 210, 3}) {
		m, n, k := shape[0], shape[1], shape[2]
		a := scattered[T](m, n)
		for i := 0; i < m && m > n; i++ { // falling values need no help from the full SVD
			linalg.Scale(linalg.Full, view(a).RowRange(i, i+1), 1/T(i+1))
		}
		f, want := must(dense.TruncatedSVD(par, a, k)), must(dense.SingularValues(par, a))[:k]
		require.Equal(t, []int{m, k, k, n, k}, []int{f.U.Rows, f.U.Cols, len(f.Values), f.V.Rows, f.V.Cols})
		mattest.Orthonormal(t, view(f.U))
		mattest.Orthonormal(t, view(f.V))
		values := mattest.Product(view(f.U).T(), mattest.Product(view(a), view(f.V)))
		for i, v := range want {
			mattest.Small[T](t, "value", math.Abs(float64(f.Values[i]-v))+math.Abs(values.At(i, i)-float64(v)), float64(v), m)
		}
	}
}

func TestUnsymmetricAndTruncated(t *testing.T) {
	t.Run("eigen float64", testTwoSided[float64])
	t.Run("eigen float32", testTwoSided[float32])
	t.Run("Schur float64", testSchurForm[float64])
	t.Run("Schur float32", testSchurForm[float32])
	t.Run("truncated float64", testTruncated[float64])
	t.Run("truncated float32", testTruncated[float32])
}

func parts(values ...[]complex128) (all []float64) {
	for _, v := range slices.Concat(values...) {
		all = append(all, real(v), imag(v))
	}
	return all
}

var generalSpectra = map[string]entry{
	"UnsymmetricEigenvalues": func(p policy.Policy, a wide) ([]float64, error) {
		values, err := dense.UnsymmetricEigenvalues(p, a)
		return parts(values), err
	},
	"TwoSidedEigen": func(p policy.Policy, a wide) ([]float64, error) {
		f, err := dense.TwoSidedEigen(p, a)
		return parts(f.Values, f.Vectors.Data, f.LeftVectors.Data), err
	},
	"Schur": func(p policy.Policy, a wide) ([]float64, error) {
		f, err := dense.Schur(p, a)
		if err == nil {
			f, _, err = f.Reorder(p, append(make([]bool, a.Rows-1), true))
		}
		return slices.Concat(f.T.Data, f.Z.Data), err
	},
	"TruncatedSVD": func(p policy.Policy, a wide) ([]float64, error) {
		f, err := dense.TruncatedSVD(p, a, 2)
		return slices.Concat(f.Values, f.U.Data, f.V.Data), err
	},
}

func TestGeneralSpectraKeepTheContract(t *testing.T) {
	for name, run := range generalSpectra {
		t.Run(name, func(t *testing.T) {
			a := scattered[float64](6, 6)
			testkit.Interrupt(t, 200, func(p policy.Policy) ([]float64, error) { return run(p, a) })
			mattest.SameBits(t, scattered[float64](6, 6).Data, a.Data)

			var last solver.Progress
			must(run(par.WithContext(solver.WithProgress(t.Context(), func(p solver.Progress) { last = p })), a))
			require.Equal(t, []int{6, 6}, []int{last.Done, last.Total})

			require.ErrorIs(t, failure(run(par, dense.New(3, 3, make([]float64, 8)))), policy.ErrInvalid)
			require.ErrorIs(t, failure(run(par, dense.New(3, 3, slices.Repeat([]float64{1e308}, 9)))), solver.ErrNotFinite)
			a.Set(4, 2, math.NaN())
			require.ErrorIs(t, failure(run(par, a)), solver.ErrNotFinite)
		})
	}
	a := scattered[float64](3, 3)
	require.ErrorIs(t, failure(dense.UnsymmetricEigenvalues(par, a.Slice(0, 2, 0, 3))), policy.ErrInvalid)
	require.ErrorIs(t, failure(dense.TruncatedSVD(par, a, 4)), policy.ErrInvalid)
	_, _, err := dense.SchurFactors[float64]{T: a, Z: a}.Reorder(par, make([]bool, 3))
	require.ErrorContains(t, err, "not in real Schur form")
	_, _, err = must(dense.Schur(par, a)).Reorder(par, nil)
	require.ErrorIs(t, err, policy.ErrInvalid)
}

func TestTruncatedSVDHasOneAnswer(t *testing.T) {
	if testing.Short() {
		t.Skip("only a large matrix is shared out")
	}
	a := scattered[float64](600, 300)
	for i := range a.Rows {
		linalg.Scale(linalg.Full, view(a).RowRange(i, i+1), 1e-300/float64(i+1))
	}
	run := generalSpectra["TruncatedSVD"]
	want := must(run(policy.Seq, a))
	require.InEpsilonSlice(t, must(dense.SingularValues(par, a))[:2], want[:2], 1e-13)
	for _, p := range mattest.Policies() {
		mattest.SameBits(t, want, must(run(p, a)))
	}
}

func ExampleUnsymmetricEigen() {
	// A damped spring, x'' + 2x' + 5x = 0, as a first-order system.
	a := dense.New(2, 2, []float64{0, 1, -5, -2})
	f, err := dense.UnsymmetricEigen(policy.Par, a)
	fmt.Printf("%.3f %.3f %v\n", f.Values, f.Vectors.At(1, 0)/f.Vectors.At(0, 0), err)
	// Output: [(-1.000+2.000i) (-1.000-2.000i)] (-1.000+2.000i) <nil>
}

func ExampleSchurFactors_Reorder() {
	f, _ := dense.Schur(policy.Par, dense.New(2, 2, []float64{3, 1, 0, -2}))
	f, stable, err := f.Reorder(policy.Par, []bool{real(f.Values[0]) < 0, real(f.Values[1]) < 0})
	fmt.Println(f.Values, stable, err)
	// Output: [(-2+0i) (3+0i)] 1 <nil>
}

func ExampleTruncatedSVD() {
	a := dense.New[float64](400, 300, nil)
	for i := range a.Cols {
		a.Set(i, i, 1/float64(i+1))
	}
	f, err := dense.TruncatedSVD(policy.Par, a, 3)
	fmt.Printf("%.4f %dx%d %v\n", f.Values, f.U.Rows, f.U.Cols, err)
	// Output: [1.0000 0.5000 0.3333] 400x3 <nil>
}
