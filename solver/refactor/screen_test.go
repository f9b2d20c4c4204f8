package refactor_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

func times(a matrix, x []float64) []float64 {
	y := make([]float64, len(x))
	if err := sparse.MulVec(par, y, a, x); err != nil {
		panic(err)
	}
	return y
}

// everyRoute solves with a in each way that the package has, starting where it can from first, which has a's pattern.
func everyRoute(first, a matrix, b []float64) map[string]func() ([]float64, error) {
	solveWith := func(s *refactor.Solver[float64], err error) ([]float64, error) {
		if err != nil {
			return nil, err
		}
		return s.Solve(par, b)
	}
	return map[string]func() ([]float64, error){
		"New": func() ([]float64, error) { return solveWith(refactor.New(par, a)) },
		"Refactor and Clone": func() ([]float64, error) {
			s := must(refactor.New(par, first))
			err := s.Refactor(par, a)
			return solveWith(s.Clone(), err)
		},
		"Refactor twice": func() ([]float64, error) {
			s := must(refactor.New(par, first))
			return solveWith(s, errors.Join(s.Refactor(par, a), s.Refactor(par, a)))
		},
		"Batch": func() ([]float64, error) {
			batch, x := must(refactor.NewBatch(par, must(refactor.New(par, first)), 1)), make([]float64, len(b))
			return x, errors.Join(batch.Refactor(par, nil, [][]float64{a.Values()}), batch.SolveInto(par, [][]float64{x}, nil, [][]float64{b}))
		},
	}
}

func requireRefused(t *testing.T, err error, route string) {
	t.Helper()
	require.True(t, errors.Is(err, solver.ErrSingular) || errors.Is(err, solver.ErrIllConditioned), "%s: %v", route, err)
}

const ladderNodes = 50

// ladder returns a chain of uneven conductances, whose first node leaks to ground.
func ladder(seed uint64, leak float64) matrix {
	const n = ladderNodes
	rng, t := rand.New(rand.NewPCG(seed, 0)), &testmatrix.Triplets{Rows: n, Cols: n}
	t.Add(0, 0, leak)
	for i := range n - 1 {
		g := math.Exp(2 * rng.NormFloat64())
		t.Add(i, i, g)
		t.Add(i+1, i+1, g)
		t.Add(i, i+1, -g)
		t.Add(i+1, i, -g)
	}
	return build(t)
}

func TestAFloatingCircuitIsRefused(t *testing.T) {
	for seed := range uint64(30) {
		floating, ramp := ladder(seed, 0), testkit.Make(ladderNodes, func(i int) float64 { return float64(i) })
		for _, b := range [][]float64{ramp, times(floating, ramp)} {
			for route, solve := range everyRoute(ladder(seed, 1), floating, b) {
				_, err := solve()
				requireRefused(t, err, route)
			}
		}
		s := must(refactor.New(par, ladder(seed, 1)))
		requireRefused(t, errors.Join(s.Refactor(par, floating), s.SolveTransposedInto(par, ramp, ramp)), "transposed")
		require.NoError(t, s.Refactor(par, ladder(seed, 1)))
		requireSolves(t, s, ladder(seed, 1), 1e-15)
	}
}

// The pivots of this bidiagonal matrix stay as they are, while its inverse comes to double along each row.
func TestIllConditioningThatNoPivotShows(t *testing.T) {
	const n = 70
	bidiagonal := func(above float64) matrix {
		t := &testmatrix.Triplets{Rows: n, Cols: n}
		for i := range n {
			if t.Add(i, i, 1.1); i > 0 {
				t.Add(i-1, i, above)
			}
		}
		return build(t)
	}
	a := bidiagonal(-2.3)
	for route, solve := range everyRoute(bidiagonal(-0.5), a, times(a, testkit.Make(n, func(i int) float64 { return math.Sin(float64(i)) }))) {
		_, err := solve()
		requireRefused(t, err, route)
	}
}

func TestAnyUnits(t *testing.T) {
	const n = 42
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 1))
		units := func(limit int) []float64 {
			return testkit.Make(n, func(int) float64 { return math.Ldexp(1, rng.IntN(2*limit+1)-limit) })
		}
		for _, limits := range [][2]int{{100, 0}, {0, 10}, {0, 100}, {100, 100}} {
			m, rows, cols := testmatrix.Convection(0.4, 6, 7), units(limits[0]), units(limits[1])
			m.Add(0, 0, 1e30*float64(seed%2)) // a penalty
			first, want := build(m), testkit.Make(n, func(int) float64 { return rng.NormFloat64() })
			for k := range m.V {
				m.V[k] *= rows[m.I[k]] * cols[m.J[k]]
			}
			a := build(m)
			for route, solve := range everyRoute(first, a, times(a, testkit.Make(n, func(j int) float64 { return want[j] / cols[j] }))) {
				x, err := solve()
				if err != nil && limits[1] == 100 {
					requireRefused(t, err, route)
					continue
				}
				require.NoError(t, err, route)
				require.InDeltaSlice(t, want, testkit.Make(n, func(j int) float64 { return x[j] * cols[j] }), 1e-8, route)
			}
		}
	}
}

// Values that move the pivots are screened again, and a badly scaled matrix has each solution refined.
func TestScreeningDoesNotAllocate(t *testing.T) {
	const n = 100
	m := testmatrix.Convection(0.3, 10, 10)
	for _, unit := range []float64{1, 1e-14} {
		for k, j := range m.J {
			if j == 0 {
				m.V[k] *= unit
			}
		}
		a, b, x := build(m), slices.Repeat([]float64{1}, n), make([]float64, n)
		s, larger, held := must(refactor.New(par, a)), must(sparse.Add(par, 10, a, 0, a)), par.WithScratch(new(policy.Scratch))
		require.Zero(t, testing.AllocsPerRun(3, func() {
			if s.Refactor(held, larger) != nil || s.Refactor(held, a) != nil || s.SolveInto(held, x, b) != nil {
				t.Fail()
			}
		}))
	}
}
