package dense_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

func requireValues[T, W dense.Float](t require.TestingT, want []W, got []T) {
	require.Len(t, got, len(want))
	mattest.Small[T](t, "values", mattest.Distance(linalg.Column(want).T(), linalg.Column(got).T()), float64(micro.MaxAbs(want)), len(want))
}

func requireEigen[T dense.Float](t require.TestingT, a dense.Matrix[T]) []T {
	f := must(dense.Eigen(par, upperOnly(a)))
	require.True(t, slices.IsSorted(f.Values))
	mattest.Orthonormal(t, view(f.Vectors))
	mattest.Rebuilds(t, view(a), mattest.Product(scaleColumns(view(f.Vectors), f.Values), view(f.Vectors).T()))
	requireValues(t, f.Values, must(dense.Eigenvalues(par, upperOnly(a))))
	return f.Values
}

func requireSVD[T dense.Float](t require.TestingT, a dense.Matrix[T], f dense.SVDFactors[T]) {
	mattest.Orthonormal(t, view(f.U))
	mattest.Orthonormal(t, view(f.V))
	mattest.Rebuilds(t, view(a), mattest.Product(scaleColumns(view(f.U), f.Values), view(f.V).ColRange(0, len(f.Values)).T()))
	for i, v := range f.Values {
		require.True(t, v >= 0 && v <= f.Values[max(i-1, 0)])
	}
	requireValues(t, f.Values, must(dense.SingularValues(par, a)))
}

func TestEigen(t *testing.T) { bothTypes(t, testEigen[float32], testEigen[float64]) }

func testEigen[T dense.Float](t *testing.T) {
	eachSample(t, indefinite, squares(), func(t *testing.T, s sample[T]) {
		requireValues(t, slices.Sorted(slices.Values(s.values)), requireEigen(t, s.a))
	})
}

func TestSVD(t *testing.T) { bothTypes(t, testSVD[float32], testSVD[float64]) }

func testSVD[T dense.Float](t *testing.T) {
	eachSample(t, general, rectangles(), func(t *testing.T, s sample[T]) {
		m, n := s.a.Rows, s.a.Cols
		thin := must(dense.SVD(par, s.a))
		require.Equal(t, []int{min(m, n), min(m, n)}, []int{thin.U.Cols, thin.V.Cols})
		requireSVD(t, s.a, thin)
		requireValues(t, s.values, thin.Values)
		if m != n {
			full := must(dense.FullSVD(par, s.a))
			require.Equal(t, []int{m, n}, []int{full.U.Cols, full.V.Cols})
			requireSVD(t, s.a, full)
		}
	})
}

// These are large enough that each step of a reduction is summed from several slabs.
func TestSpectraInSlabs(t *testing.T) {
	for _, n := range mattest.Sizes([]int{10}, 371) {
		r := random[float32](1, n+9, n)
		requireSVD(t, r, must(dense.SVD(par, r)))
		requireEigen(t, fill[float32](n, n, func(i, j int) float64 { return float64(r.At(i, j) + r.At(j, i)) }))
	}
}

func TestSVDOfColumnsThatUnderflow(t *testing.T) {
	r := view(random[float64](1, 6, 6))
	for _, tiny := range []float64{1e-150, 1e-290, 1e-305, 1e-320} {
		a := matrix(scaleColumns(r, []float64{tiny, 1, tiny, tiny, 1, 1}))
		requireSVD(t, a, must(dense.SVD(par, a)))
	}
}

// requireBand checks the tridiagonal and the bidiagonal matrix with the given diagonals.
func requireBand(t require.TestingT, n int, diagonal, next func(i int) float64) {
	a := dense.New[float64](n, n, nil)
	for i := range n {
		if a.Set(i, i, diagonal(i)); i > 0 {
			a.Set(i-1, i, next(i))
		}
	}
	requireSVD(t, a, must(dense.SVD(par, a)))
	linalg.CopyPart(linalg.Upper, view(a).T(), view(a))
	requireEigen(t, a)
}

func TestHardBands(t *testing.T) {
	constant := func(v float64) func(int) float64 { return func(int) float64 { return v } }
	wilkinson := func(i int) float64 { return math.Abs(float64(i%21 - 10)) }
	for _, n := range mattest.Sizes([]int{21, 25}, 168) {
		falling := func(i int) float64 { return math.Pow(1e-300, float64(i)/float64(n)) }
		for name, band := range map[string][2]func(int) float64{
			"Toeplitz":        {constant(2), constant(-1)},
			"shift":           {constant(0), constant(1)},
			"nearly diagonal": {constant(1), constant(1e-15)},
			"Clement":         {constant(0), func(i int) float64 { return math.Sqrt(float64(i * (n - i))) }},
			"glued Wilkinson": {wilkinson, func(i int) float64 { return min(1, 1e-9+float64(i%21)) }},
			"falling":         {falling, falling},
			"rising":          {func(i int) float64 { return falling(n - i) }, func(i int) float64 { return falling(n - i) }},
		} {
			t.Run(name, func(t *testing.T) { requireBand(t, n, band[0], band[1]) })
		}
	}
}

func TestBandsOfMixedMagnitudes(t *testing.T) {
	element := rapid.Custom(func(t *rapid.T) float64 {
		magnitude := rapid.SampledFrom([]float64{1, 0, 1e-3, 1e-8, 1e-15, 1e-17, 1e-160, 1e-300}).Draw(t, "magnitude")
		return rapid.SampledFrom([]float64{0, 1, -1}).Draw(t, "base") + magnitude*float64(rapid.IntRange(-9, 9).Draw(t, "digit"))
	})
	for seed := range slices.Max(mattest.Sizes([]int{5}, 400)) {
		e := rapid.SliceOfN(element, 2+seed%100, 120).Example(seed)
		requireBand(t, len(e)/2, func(i int) float64 { return e[2*i] }, func(i int) float64 { return e[2*i+1] })
	}
}

func TestBandWhoseSquaresUnderflow(t *testing.T) {
	d, e := []float64{1e-161, 1e-161, 0, 1e-200}, []float64{0, 1e-158, 1, 1e-158}
	for _, n := range []int{4, 28} { // by iteration, and by divide and conquer
		requireBand(t, n, func(i int) float64 { return d[i%4] }, func(i int) float64 { return e[i%4] })
	}
}

func TestRepeatedEigenvaluesOfACycle(t *testing.T) {
	const n = 20
	laplacian := dense.Identity[float64](n)
	for i := range n {
		laplacian.Set(i, (i+1)%n, -0.5)
		laplacian.Set((i+1)%n, i, -0.5)
	}
	require.InDeltaSlice(t, []float64{1.80902, 1.80902, 1.95106, 1.95106, 2}, requireEigen(t, laplacian)[n-5:], 1e-5)
}

func TestGeneralizedEigen(t *testing.T) {
	bothTypes(t, testGeneralizedEigen[float32], testGeneralizedEigen[float64])
}

func testGeneralizedEigen[T dense.Float](t *testing.T) {
	for _, n := range mattest.Sizes([]int{0, 1, 2, 9}, 65, 140) {
		r, b := random[T](1, n, n), dominant[T](2, n)
		a := fill[T](n, n, func(i, j int) float64 { return float64(r.At(i, j) + r.At(j, i)) })
		f := must(dense.GeneralizedEigen(par, upperOnly(a), upperOnly(b)))
		x := view(f.Vectors)
		residual := mattest.Distance(mattest.Product(view(a), x), mattest.Product(view(b), scaleColumns(x, f.Values)))
		mattest.Small[T](t, "residual", residual, mattest.Norm(view(a))*mattest.Norm(x), n)
		mattest.Rebuilds(t, view(dense.Identity[T](n)), mattest.Product(x.T(), mattest.Product(view(b), x)))
		requireValues(t, f.Values, must(dense.GeneralizedEigenvalues(par, a, b)))
	}
}
