package dense_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
)

// chain returns a symmetric tridiagonal matrix with constant diagonals.
func chain(n int, diagonal, beside float64) wide {
	return fill[float64](n, n, func(i, j int) float64 { return map[int]float64{0: diagonal, 1: beside, -1: beside}[i-j] })
}

// This is a string with fixed ends and a consistent mass matrix.
func TestGeneralizedEigenBesideAPenalty(t *testing.T) {
	const n = 40
	for _, penalty := range []float64{1e12, 1e16, 1e30} {
		a, b := chain(n, 2, -1), chain(n, 4, 1)
		a.Set(0, 0, penalty)
		a.Set(n-1, n-1, penalty)
		f, narrow := must(dense.GeneralizedEigen(par, a, upperOnly(b))), must(dense.GeneralizedEigenvalues(par, fill[float32](n, n, a.At), fill[float32](n, n, b.At)))
		for k := range n - 2 {
			angle := float64(k+1) * math.Pi / (n - 1)
			want := (1 - math.Cos(angle)) / (2 + math.Cos(angle))
			require.InEpsilon(t, want, f.Values[k], 1e-9, "penalty %g", penalty)
			require.InEpsilon(t, want, narrow[k], 1e-3, "penalty %g", penalty)
			for i := range n {
				require.InDelta(t, f.Vectors.At(1, k)*math.Sin(float64(i)*angle)/math.Sin(angle), f.Vectors.At(i, k), 1e-8)
			}
		}
	}
}

func TestQRBesideAPenalty(t *testing.T) {
	for n := 3; n < 10; n++ {
		a := chain(n, 2, -1)
		a.Set(n/2, n/2, -1e30)
		f, lu := must(dense.QRInPlace(par, clone(a))), must(dense.LU(par, a))
		require.InEpsilon(t, lu.Det(), f.Det(), 1e-12)
		require.InDeltaSlice(t, must(lu.Inverse(par)).Data, must(f.Inverse(par)).Data, 1e-12)
		require.NoError(t, f.Refactor(par, chain(n, 2, -1)))
		require.InEpsilon(t, n+1, f.Det(), 1e-12)
	}

	// The last row makes the unknowns equal, and the others ask for 1 and 3.
	b := dense.New(3, 1, []float64{1, 3, 0})
	require.NoError(t, must(dense.QR(par, dense.New(3, 2, []float64{1, 0, 0, 1, 1e20, -1e20}))).SolveInPlace(par, b))
	require.InDeltaSlice(t, []float64{2, 2, math.Sqrt2}, []float64{b.Data[0], b.Data[1], math.Abs(b.Data[2])}, 1e-14)
}

// A spring so stiff that its neighbours are rounded away leaves no correct digit.
func TestStiffSpringIsRefused(t *testing.T) {
	for _, w := range ways[float64]() {
		for n := 4; n < 40 && !w.shortest; n += 3 {
			for _, k := range []float64{1e16, 1e30} {
				a := chain(n, 2, -1)
				linalg.Copy(mattest.Begin(par), view(a).Sub(1, 1, 2, 2), view(chain(2, 2+k, -1-k)))
				require.True(t, isRefusal(failure(w.solve(a, slices.Repeat([]float64{1}, n)))), "%s, order %d", w.name, n)
			}
		}
	}
}

func TestChainSolvesInAnyUnits(t *testing.T) {
	for _, w := range ways[float64]() {
		for seed := range uint64(seeds) {
			source, n := rand.New(rand.NewPCG(seed, 6)), 2+int(seed%19)
			rows, cols := powers[float64](source, n, 100), powers[float64](source, n, 100)
			if w.symmetric {
				rows = cols
			}
			worst, err := solveInUnits(w, chain(n, 2, -1), rows, cols)
			require.NoError(t, err, "%s, seed %d", w.name, seed)
			require.Less(t, worst, 1e-9, "%s, seed %d", w.name, seed)
		}
	}
}

// The cube of a year is within a few rounding errors of a parabola in float32.
func TestBarelyIndependentColumnIsRightOrDropped(t *testing.T) {
	for _, span := range []float64{40, 70, 100, 140, 200, 400} {
		const m = 100
		a := fill[float32](m, 4, func(i, j int) float64 { return math.Pow(1950+span*float64(i)/m, float64(j)) })
		b := fill[float32](m, 1, func(i, _ int) float64 { return math.Pow(float64(i)/m, 3) })
		want := must(dense.LeastSquares(par, fill[float64](m, 4, func(i, j int) float64 { return float64(a.At(i, j)) }),
			firstColumn(fill[float64](m, 1, func(i, _ int) float64 { return float64(b.At(i, 0)) }))))
		x, rank, err := dense.LeastSquaresMatrix(par, a, b, 0)
		if require.NoError(t, err); rank == 4 || span == 400 {
			require.InEpsilon(t, want[3], x.Data[3], 0.05, "span %g", span)
		}
	}
}

func TestNoMethodTrustsHilbert12(t *testing.T) {
	for _, w := range ways[float64]() {
		if !w.banded && !w.shortest {
			require.True(t, isRefusal(failure(w.solve(hilbert(12), firstColumn(rightSides(hilbert(12), 1))))), w.name)
		}
	}
}

func TestTriangularSolveChecksItsAccuracy(t *testing.T) {
	const n = 70
	units := powers[float64](rand.New(rand.NewPCG(1, 7)), n, 100)
	for bits := range 8 {
		form := dense.Triangular{Lower: bits&1 != 0, Transposed: bits&2 != 0, Right: bits&4 != 0}
		// solve is given the upper triangle, and a solution of 1.1 in the units of each unknown.
		solve := func(units []float64, above float64) ([]float64, error) {
			u := view(fill[float64](n, n, func(i, j int) float64 { return map[int]float64{0: 1, 1: above}[j-i] * units[i] * units[j] }))
			if form.Lower {
				u = u.T()
			}
			triangle := matrix(linalg.Clone(mattest.Begin(par), u))
			if form.Transposed != form.Right {
				u = u.T()
			}
			x := firstColumn(fill[float64](n, 1, mattest.Product(u, view(fill[float64](n, 1, func(i, _ int) float64 { return 1.1 / units[i] }))).At))
			if form.Right {
				return x, dense.SolveTriangularInPlace(par, dense.New(1, n, x), triangle, form)
			}
			return x, dense.SolveTriangularInPlace(par, dense.New(n, 1, x), triangle, form)
		}
		require.ErrorIs(t, failure(solve(slices.Repeat([]float64{1}, n), -2.1)), solver.ErrIllConditioned, "%+v", form)
		for i, v := range must(solve(units, -0.9)) {
			require.InEpsilon(t, 1.1, v*units[i], 1e-12, "%+v", form)
		}
	}
}
