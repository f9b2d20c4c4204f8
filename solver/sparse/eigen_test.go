package sparse_test

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/sparse"
)

// gridSpectrum returns the eigenvalues of testmatrix.Laplacian(side, side, side), most of which repeat.
func gridSpectrum(side int) []float64 {
	one := func(i int) float64 { return 2 - 2*math.Cos(float64(i%side+1)*math.Pi/float64(side+1)) }
	return testkit.Make(side*side*side, func(i int) float64 { return one(i) + one(i/side) + one(i/side/side) })
}

func cycle(n int) *sparse.CSR[float64] {
	t := &testmatrix.Triplets{Rows: n, Cols: n}
	for i := range n {
		t.Add(i, (i+1)%n, -0.5)
	}
	return build[float64](t.Symmetrized().Shifted(-1))
}

func requireSymmetricPairs[T sparse.Float](t *testing.T, a *sparse.CSR[T], spectrum []float64, shift float64, k int, tolerance float64) {
	t.Helper()
	values, vectors, err := sparse.SymmetricEigenNear(par, a, shift, k, sparse.EigenOptions{})
	require.NoError(t, err)
	require.Len(t, values, k)
	distances := testkit.Make(len(spectrum), func(i int) float64 { return math.Abs(spectrum[i] - shift) })
	slices.Sort(distances)
	for i, v := range vectors {
		require.InDelta(t, distances[i], math.Abs(float64(values[i])-shift), tolerance, "shift %v", shift)
		require.Less(t, floats.Distance(times(a, v), floats.ScaleTo(widen(v), float64(values[i]), widen(v)), 2), 100*tolerance)
		for j, u := range vectors[:i+1] {
			require.InDelta(t, map[bool]float64{true: 1}[i == j], floats.Dot(widen(u), widen(v)), tolerance)
		}
	}
}

func TestSymmetricEigenNear(t *testing.T) {
	side := serialSize(4, 8)
	spectrum, grid := gridSpectrum(side), testmatrix.Laplacian(side, side, side)
	for _, shift := range []float64{0, -3, 3.3, 13, spectrum[0], spectrum[side+2] + 1e-13} {
		requireSymmetricPairs(t, build[float64](grid), spectrum, shift, 9, 1e-10)
	}
	requireSymmetricPairs(t, build[float32](grid), spectrum, 1, 4, 1e-5)

	for _, n := range []int{20, size(40, 400)} { // the shifts are eigenvalues, exactly
		spectrum = testkit.Make(n, func(i int) float64 { return 1 - math.Cos(2*math.Pi*float64(i)/float64(n)) })
		requireSymmetricPairs(t, cycle(n), spectrum, 2, 5, 1e-10)
		requireSymmetricPairs(t, cycle(n), spectrum, 0, 1, 1e-10)
	}
	requireSymmetricPairs(t, must(sparse.Identity[float64](50)), ones(50), 1, 3, 1e-10)
	require.ErrorIs(t, errOf2(sparse.SymmetricEigenNear(par, cycle(100), 9, 2, sparse.EigenOptions{MaxIterations: 2})), solver.ErrNoConvergence)
}

// Random vectors span copies of a much repeated eigenvalue long before they show a single nearer one.
func TestEigenNearBesideManyCopies(t *testing.T) {
	for _, repeated := range [][]float64{{1}, {1, 0.9}} {
		spectrum := append(slices.Repeat(repeated, 300), 2)
		requireSymmetricPairs(t, build[float64](diagonalOf(spectrum...)), spectrum, 1.51, 2, 1e-10)
	}
}

// All but two eigenvalues of a star are zero, and rounding spreads them into a cluster that need not be resolved.
func TestEigenNearInALargeNullSpace(t *testing.T) {
	const n = 1000
	star := &testmatrix.Triplets{Rows: n, Cols: n}
	for i := 1; i < n; i++ {
		star.Add(0, i, 1+float64(i)/n)
	}
	values, _, err := sparse.SymmetricEigenNear(par, build[float64](star.Symmetrized()), 0, 3, sparse.EigenOptions{MaxIterations: 3})
	require.NoError(t, err)
	require.InDeltaSlice(t, make([]float64, 3), values, 1e-14)
}

func denseSpectrum(t require.TestingT, a *sparse.CSR[float64]) []complex128 {
	var eigen mat.Eigen
	require.True(t, eigen.Factorize(a.Mat(), mat.EigenNone))
	return eigen.Values(nil)
}

func TestEigenNear(t *testing.T) {
	n := size(40, 120)
	for seed := range uint64(serialSize(1, 4)) {
		a := build[float64](testmatrix.Random(seed, n, n, 8))
		spectrum := denseSpectrum(t, a)
		onAxis := real(spectrum[slices.IndexFunc(spectrum, func(z complex128) bool { return imag(z) == 0 })])
		for k, shift := range map[int]float64{5: 0.3, 4: onAxis} {
			distance := func(z complex128) float64 { return cmplx.Abs(z - complex(shift, 0)) }
			slices.SortStableFunc(spectrum, func(u, v complex128) int { return cmp.Compare(distance(u), distance(v)) })
			values, vectors, err := sparse.EigenNear(par, a, shift, k, sparse.EigenOptions{})
			require.NoError(t, err)
			require.Len(t, values, k)
			requirePairs(t, a, spectrum, values, vectors)
		}
	}
}

func requirePairs(t *testing.T, a *sparse.CSR[float64], want, values []complex128, vectors [][]complex128) {
	t.Helper()
	for j, v := range vectors {
		require.Less(t, cmplx.Abs(values[j]-want[j]), 1e-7)
		norm := 0.0
		for i := range v {
			r := -values[j] * v[i]
			for column, entry := range a.Row(i) {
				r += complex(entry, 0) * v[column]
			}
			require.Less(t, cmplx.Abs(r), 1e-8)
			norm = math.Hypot(norm, cmplx.Abs(v[i]))
		}
		require.InDelta(t, 1, norm, 1e-12)
	}
}

// Rounding errors grow tenfold at each block of these chains, so that any number nearby is almost an eigenvalue.
func TestEigenNearOfReducible(t *testing.T) {
	const n = 60
	rotations, jordan := &testmatrix.Triplets{Rows: n, Cols: n}, &testmatrix.Triplets{Rows: n, Cols: n}
	for i := range n {
		rotations.Add(i, i, 1+float64(i/2)/8)
		rotations.Add(i, i^1, float64(2*(i%2)-1)/4)
		jordan.Add(i, i, 1)
		if i+2 < n {
			rotations.Add(i+2, i, 10)
			jordan.Add(i, i+1, 10)
			jordan.Add(i+1, i, 0)
		}
	}
	for triplets, want := range map[*testmatrix.Triplets][]complex128{
		rotations: {1 + 0.25i, 1 - 0.25i, 1.125 + 0.25i},
		jordan:    {1, 1, 1},
	} {
		a := build[float64](triplets.Shuffled(1, 1))
		values, vectors, err := sparse.EigenNear(par, a, 0.5, len(want), sparse.EigenOptions{})
		require.NoError(t, err)
		require.Len(t, values, len(want))
		requirePairs(t, a, want, values, vectors)
	}

	// A repeated eigenvalue that is not defective has independent vectors.
	_, v, err := sparse.EigenNear(par, literal([]float64{1, 0, 0}, []float64{0, 1, 0}, []float64{1, 1, 3}), 0, 2, sparse.EigenOptions{})
	require.NoError(t, err)
	require.Greater(t, cmplx.Abs(v[0][0]*v[1][1]-v[0][1]*v[1][0]), 0.5)
}

func inBox(spectrum []complex128, lo, hi complex128) (count int) {
	for _, z := range spectrum {
		if real(lo) <= real(z) && real(z) <= real(hi) && imag(lo) <= imag(z) && imag(z) <= imag(hi) {
			count++
		}
	}
	return count
}

func TestCountAgreesWithDense(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, serialSize(6, 40)).Draw(t, "n")
		triplets := drawRandom(t, n, n) // with mostly zeros on the diagonal, which need 2x2 and delayed pivots
		if rapid.IntRange(0, 2).Draw(t, "kind") > 0 {
			triplets = triplets.Symmetrized()
		}
		corner := func(name string) float64 { return float64(rapid.IntRange(-20, 20).Draw(t, name))/10 + 0.013 }
		x0, x1, y0, y1 := corner("x0"), corner("x1"), corner("y0"), corner("y1")
		lo, hi := complex(min(x0, x1), min(y0, y1, -0.1)), complex(max(x0, x1), max(y0, y1))
		a := build[float64](triplets)
		require.Equal(t, inBox(denseSpectrum(t, a), lo, hi), must(sparse.CountEigenvalues(par, a, lo, hi, sparse.EigenOptions{})))
	})
}

func TestCountOnGrids(t *testing.T) {
	side := size(3, 13)
	a := build[float64](testmatrix.Laplacian(side, side, side))
	values := gridSpectrum(side)
	spectrum := testkit.Make(len(values), func(i int) complex128 { return complex(values[i], 0) })
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		// 6 is an eigenvalue many times over, and makes the whole diagonal zero.
		require.Equal(t, inBox(spectrum, 6-1e-9, 8.1), must(sparse.CountEigenvalues(p, a, 6, 8.1, sparse.EigenOptions{})))
	})
	inf := math.Inf(1)
	require.Equal(t, len(spectrum), must(sparse.CountEigenvalues(par, a, complex(-inf, -inf), complex(inf, inf), sparse.EigenOptions{})))
	require.Zero(t, must(sparse.CountEigenvalues(par, a, 1i, 12+2i, sparse.EigenOptions{})))
	require.Equal(t, 1, must(sparse.CountEigenvalues(par, cycle(20), 0, 0, sparse.EigenOptions{})), "the box is closed")

	// Rounding alone moves the eigenvalues of a rotated Jordan block by 1e-4, so a smaller box cannot be judged.
	var q mat.Dense
	var qr mat.QR
	qr.Factorize(mat.NewDense(4, 4, random[float64](1, 16)))
	qr.QTo(&q)
	jordan := literal([]float64{0, 1, 0, 0}, []float64{0, 0, 1, 0}, []float64{0, 0, 0, 1}, make([]float64, 4))
	blurred := must(sparse.FromDense(par, dense.FromGonum(product(&q, product(jordan.Mat(), q.T())))))
	require.Equal(t, 4, must(sparse.CountEigenvalues(par, blurred, -0.1-0.1i, 0.1+0.1i, sparse.EigenOptions{})))
	require.ErrorIs(t, errOf(sparse.CountEigenvalues(par, blurred, -5e-5-5e-5i, 5e-5+5e-5i, sparse.EigenOptions{})), solver.ErrNoConvergence)

	// The eigenvalues are 2 ± i·√8·cos(jπ/(n+1)), so a box can be flat, or have them all on one edge.
	n := size(5, 21)
	windy := build[float64](testmatrix.Convection(math.Sqrt(3), n))
	require.Equal(t, 1, must(sparse.CountEigenvalues(par, windy, 0, 4, sparse.EigenOptions{})))
	require.Equal(t, n/2+1, must(sparse.CountEigenvalues(par, windy, 2, complex(3, inf), sparse.EigenOptions{})))
}
