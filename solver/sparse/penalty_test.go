package sparse_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/sparse"
)

// tie joins two unknowns by a spring.
func tie(t *testmatrix.Triplets, i, j int, stiffness float64) {
	t.Add(i, i, stiffness)
	t.Add(j, j, stiffness)
	t.Add(i, j, -stiffness)
	t.Add(j, i, -stiffness)
}

func TestIterativeWithTwoUnknownsTied(t *testing.T) {
	const side, i, j = 10, 43, 77
	want := testkit.Make(side*side, func(k int) float64 { return 2 + math.Sin(float64(k)) })
	want[j] = want[i]
	for _, boundary := range []float64{0, 1e30} {
		for _, stiffness := range []float64{1e8, 1e13, 1e14, 1e15, 1e16, 1e20, 1e30} {
			m := penalized(testmatrix.Laplacian(side, side), side, boundary)
			b := times(build[float64](m), want)
			tie(m, i, j, stiffness)
			a := build[float64](m)
			jacobi := must(sparse.Jacobi(par, a))
			for name, iterate := range iterativeMethods {
				for _, c := range [][2]sparse.Operator[float64]{{a, nil}, {a, jacobi}, {asFunction(a), jacobi}} {
					x := make([]float64, len(b))
					_, err := iterate(seq, x, c[0], b, sparse.IterativeOptions[float64]{Preconditioner: c[1], MaxIterations: 200})
					if err == nil || stiffness == 1e8 && name == "CG" {
						require.NoError(t, err)
						requireNear(t, want, x, 1e-4)
					} else if !errors.Is(err, solver.ErrNoConvergence) {
						requireSingular(t, err)
					}
				}
			}
		}
	}
}

// inclusion returns a grid that is held along one edge, and whose middle ninth is stiffer.
func inclusion(side int, stiffness float64) *testmatrix.Triplets {
	t := penalized(&testmatrix.Triplets{Rows: side * side, Cols: side * side}, side, 1)
	for i := range t.Rows {
		x, y, weight := i%side, i/side, 1.0
		if 3*min(x, y) > side && 3*max(x, y) < 2*side {
			weight = stiffness
		}
		if x > 0 {
			tie(t, i, i-1, weight)
		}
		if y > 0 {
			tie(t, i, i-side, weight)
		}
	}
	return t
}

func TestAnInclusionTooStiffForFloat32(t *testing.T) {
	a, b := build[float32](inclusion(30, 1e6)), slices.Repeat([]float32{1}, 900)
	o := sparse.IterativeOptions[float32]{Preconditioner: anywhere(must(sparse.IC0(par, a)))}
	require.ErrorIs(t, errOf(sparse.CG(seq, make([]float32, len(b)), a, b, o)), solver.ErrIllConditioned)
}

func TestPreconditionedGMRESWithJumpingCoefficients(t *testing.T) {
	skipIfSlow(t)
	a, x := build[float64](inclusion(30, 1e4)), make([]float64, 900)
	o := sparse.IterativeOptions[float64]{Preconditioner: anywhere(must(sparse.ILU0(par, a))), MaxIterations: 1000}
	require.NoError(t, errOf(sparse.GMRES(seq, x, a, times(a, ones(900)), o)))
	requireNear(t, ones(900), x, 1e-5)
}

// With a load only on the boundary, every other unknown is tiny once the columns are scaled.
func TestQRWithOnlyAPenaltysLoad(t *testing.T) {
	const side, weight = 16, 1e30
	m, b := penalized(testmatrix.Laplacian(side, side), side, weight), make([]float32, side*side)
	for i := range side {
		b[i] = weight
	}
	want, a := must(sparse.Solve(par, build[float64](m), widen(b))), build[float32](m)
	for _, solve := range []func() ([]float32, error){
		func() ([]float32, error) { return sparse.LeastSquares(par, a, b) },
		func() ([]float32, error) { return must(sparse.QR(par, a)).Solve(par, b) },
	} {
		if x, err := solve(); err != nil {
			requireSingular(t, err)
		} else {
			requireNear(t, want, widen(x), 1e-4)
		}
	}
}

func TestARepeatedColumnOfTimestamps(t *testing.T) {
	const rows, start = 10000, 1.7e9
	stamp := func(i float64) float64 { return start + 20*math.Floor(i/2)/rows }
	a := build[float64](design(rows, func(float64) float64 { return 1 }, stamp, stamp))
	x, report, err := sparse.LeastSquaresWith(par, a, testkit.Make(rows, func(i int) float64 { return 5 + 2*(stamp(float64(i))-start) }), sparse.Options{})
	require.NoError(t, err)
	require.Equal(t, 2, report.Rank)
	requireNear(t, []float64{1, 1}, x[1:], 1e-6)
}
