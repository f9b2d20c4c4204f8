package sparse_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/sparse"
)

// plate returns a square grid with the given stiffness of each link along an axis, held by springs at one edge.
func plate(side int, held float64, stiffness func(x, y, axis int) float64) *testmatrix.Triplets {
	t := penalized(&testmatrix.Triplets{Rows: side * side, Cols: side * side}, side, held)
	for i := range t.Rows {
		if x, y := i%side, i/side; x > 0 {
			tie(t, i, i-1, stiffness(x, y, 0))
		}
		if x, y := i%side, i/side; y > 0 {
			tie(t, i, i-side, stiffness(x, y, 1))
		}
	}
	return t
}

func uniform(_, _, _ int) float64 { return 1 }

func solveByAMG[T sparse.Float](t *testing.T, a *sparse.CSR[T], b []T) (x []T, steps int) {
	t.Helper()
	x = make([]T, len(b))
	result, err := sparse.CG(par, x, a, b, sparse.IterativeOptions[T]{Preconditioner: must(sparse.AMG(par, a))})
	require.NoError(t, err)
	return x, result.Count
}

func TestAMGTakesFewSteps(t *testing.T) {
	side, rng := serialSize(24, 64), rand.New(rand.NewPCG(1, 1))
	network := penalized(&testmatrix.Triplets{Rows: 1000, Cols: 1000}, 1, 1)
	for i := 1; i < network.Rows; i++ {
		tie(network, i, int(math.Pow(float64(i), rng.Float64()))-1, 1)
		tie(network, i, rng.IntN(i), 1)
	}
	for name, m := range map[string]*testmatrix.Triplets{
		"chain":       testmatrix.Laplacian(1000),
		"cube":        testmatrix.Laplacian(side/3, side/3, side/3),
		"shuffled":    plate(side, 1, uniform).Shuffled(1, 1),
		"penalty":     plate(side, 1e30, uniform),
		"anisotropic": plate(side, 1, func(_, _, axis int) float64 { return math.Pow(1e-3, float64(axis)) }),
		"checkered":   plate(side, 1, func(x, y, _ int) float64 { return math.Pow(1e6, float64((x/5+y/5)%2)) }),
		"inclusion":   inclusion(side, 1e6),
		"time step":   testmatrix.Laplacian(side, side).Shifted(-100),
		"network":     network,
	} {
		t.Run(name, func(t *testing.T) {
			// In such units the heavy rows must be solved to their rounding errors, which takes twice the digits.
			for limit, most := range map[int]int{0: 18, 100: 50} {
				units := powersOfTwo(1, m.Rows, limit)
				s := restate(m, random[float64](1, m.Rows), units, units)
				x, steps := solveByAMG(t, s.a, s.b)
				s.requireSolution(t, x, 1e-4)
				require.LessOrEqual(t, steps, most, "in units up to 2^%d", limit)
			}
		})
	}
}

func TestAMGWithNothingHeld(t *testing.T) {
	m := plate(30, 0, uniform)
	m.Rows, m.Cols = 903, 903 // a body of two nodes, and a node with no entries
	tie(m, 900, 901, 1)
	a := build[float64](m)
	b := times(a, random[float64](1, 903))
	x, steps := solveByAMG(t, a, b)
	require.Less(t, relativeResidual(a, x, b), 2e-8)
	require.LessOrEqual(t, steps, 20)
}

func TestAMGInFloat32(t *testing.T) {
	a := build[float32](testmatrix.Laplacian(30, 30))
	x, steps := solveByAMG(t, a, slices.Repeat([]float32{1}, 900))
	requireNear(t, must(sparse.Solve(par, sparse.Convert[float64](a), ones(900))), widen(x), 1e-4)
	require.LessOrEqual(t, steps, 10)
}

func TestAMGIsSymmetricAndTheSameUnderEveryPolicy(t *testing.T) {
	side := size(30, serialSize(170, 370)) // enough for several blocks of each kind
	a, u, v := build[float64](testmatrix.Laplacian(side, side)), random[float64](1, side*side), random[float64](2, side*side)
	m, mu, mv := must(sparse.AMG(policy.Seq, a)), slices.Clone(u), make([]float64, len(v))
	require.NoError(t, m.Apply(policy.Seq, mu, mu))
	require.NoError(t, m.Apply(policy.Seq, mv, v))
	require.InDelta(t, floats.Dot(v, mu), floats.Dot(u, mv), 1e-10*floats.Dot(u, mu))
	for _, p := range []policy.Policy{par.WithWorkers(7), policy.Device}[:serialSize(1, 2)] {
		require.NoError(t, must(sparse.AMG(p, a)).Apply(p, mv, u))
		require.True(t, slices.Equal(mu, mv))
	}
}

func TestAMGFaults(t *testing.T) {
	require.ErrorIs(t, errOf(sparse.AMG(par, build[float64](testmatrix.Convection(0.4, 5, 5)))), sparse.ErrNotSymmetric)
	require.ErrorIs(t, errOf(sparse.AMG(par, build[float64](testmatrix.Laplacian(20, 20).Shifted(1)))), solver.ErrNotPositiveDefinite)
	requireColumn(t, errOf(sparse.AMG(par, literal([]float64{1, 1}, []float64{1, 0}))), solver.ErrNotPositiveDefinite, 1)
	require.NoError(t, must(sparse.AMG(par, new(sparse.CSR[float64]))).Apply(par, nil, nil))
	a := build[float64](testmatrix.Laplacian(35, 35))
	testkit.Interrupt(t, int64(serialSize(10, 60)), func(p policy.Policy) ([]float64, error) {
		m, err := sparse.AMG(p, a)
		if err != nil {
			return nil, err
		}
		x := ones(35 * 35)
		return x, m.Apply(p, x, x)
	})
}
