package refactor_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var par = policy.Par

type matrix = *sparse.CSR[float64]

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func build(t *testmatrix.Triplets) matrix {
	return must(sparse.FromTriplets(par, t.Rows, t.Cols, t.I, t.J, t.V))
}

// full returns the 2x2 matrix with the given values, zeros stored too.
func full(values ...float64) matrix {
	return must(sparse.Wrap(par, 2, 2, []int{0, 2, 4}, []int{0, 1, 0, 1}, values))
}

// perturbed returns a with each value multiplied by a random factor within e^±spread.
func perturbed[T sparse.Float](a *sparse.CSR[T], seed uint64, spread float64) *sparse.CSR[T] {
	rng, b := rand.New(rand.NewPCG(seed, 0)), a.Clone()
	for k := range b.Values() {
		b.Values()[k] *= T(math.Exp(spread * (2*rng.Float64() - 1)))
	}
	return b
}

func requireSolves[T sparse.Float](t require.TestingT, s *refactor.Solver[T], a *sparse.CSR[T], tolerance float64) {
	n, _ := a.Dims()
	b := testkit.Make(n, func(i int) T { return T(i%5 + 1) })
	x := must(s.Solve(par, b))
	require.LessOrEqual(t, must(sparse.BackwardError(par, a, x, b)), tolerance)
	require.NoError(t, s.SolveTransposedInto(par, x, b))
	require.LessOrEqual(t, must(sparse.BackwardError(par, must(sparse.Transpose(par, a)), x, b)), tolerance)
}

func TestAnyNewValues(t *testing.T) {
	repivots := 0
	rapid.Check(t, func(t *rapid.T) {
		n, seed := rapid.IntRange(0, 40).Draw(t, "n"), rapid.Uint64().Draw(t, "seed")
		first := build(testmatrix.Random(seed, n, n, 3).Shifted(0.2).Shuffled(1, 2))
		s := must(refactor.NewWith(par, first, sparse.Options{PivotThreshold: 0.5}))
		for step, spread := range []float64{0.01, 3, 0} {
			a := perturbed(first, seed+uint64(step), spread)
			require.NoError(t, s.Refactor(par, a))
			requireSolves(t, s, a, 1e-12)
		}
		repivots += s.Repivots()
	})
	require.Positive(t, repivots)
}

func TestSteadyLoop(t *testing.T) {
	first := sparse.Convert[float32](build(testmatrix.Convection(0.3, 20, 20)))
	s, a := must(refactor.New(par, first)), perturbed(first, 1, 0.01)
	held, x := par.WithScratch(new(policy.Scratch)), make([]float32, 400)
	require.Zero(t, testing.AllocsPerRun(3, func() {
		if s.Refactor(held, a) != nil || s.SolveInto(held, x, x) != nil {
			t.Fail()
		}
	}))
	require.Zero(t, s.Repivots())
	requireSolves(t, s, a, 1e-6)
}

// The separators of a grid make runs of columns with the same rows, which are applied four at a time.
func TestLongColumns(t *testing.T) {
	for _, wind := range []float64{0.3, 30} { // the stronger takes the pivots off the diagonal
		first := build(testmatrix.Convection(wind, 6, 6, 6))
		s := must(refactor.NewWith(par, first, sparse.Options{PivotThreshold: 0.5}))
		requireSolves(t, s, first, 1e-14)
		a := perturbed(first, 1, 0.001)
		require.NoError(t, s.Refactor(par, a))
		require.Zero(t, s.Repivots())
		requireSolves(t, s, a, 1e-14)
	}
}

func TestStalePivots(t *testing.T) {
	for _, pivot := range []float64{1e-20, 0} {
		s := must(refactor.NewWith(par, full(2, 1, 1, 3), sparse.Options{Ordering: sparse.OrderNatural}))
		for range 2 {
			require.NoError(t, s.Refactor(par, full(pivot, 1, 1, 3)))
			require.Equal(t, []float64{1, 1}, must(s.Solve(par, []float64{1, 4})))
			require.Equal(t, 1, s.Repivots(), "the new pivots are kept")
		}
	}

	// Every multiplier is modest here, but together they make the last column grow a hundredfold a step.
	chain := func(pivot float64) matrix {
		const n = 12
		t := &testmatrix.Triplets{Rows: n, Cols: n}
		for i := range n - 1 {
			t.Add(i, i, pivot)
			t.Add(i+1, i, -1)
			t.Add(i, n-1, 0.7)
		}
		t.Add(n-1, n-1, 0.3)
		return build(t)
	}
	s := must(refactor.NewWith(par, chain(2), sparse.Options{Ordering: sparse.OrderNatural}))
	require.NoError(t, s.Refactor(par, chain(0.01)))
	require.Equal(t, 1, s.Repivots())
	requireSolves(t, s, chain(0.01), 1e-14)
}

func TestFailureStopsSolvesUntilSuccess(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	good := full(2, 1, 1, 3)
	s := must(refactor.New(par, good))
	for _, c := range []struct {
		p    policy.Policy
		a    matrix
		want error
	}{
		{par, full(2, 2, 2, 2), solver.ErrSingular},
		{par, full(2, math.NaN(), 1, 3), solver.ErrNotFinite},
		{par, must(sparse.Identity[float64](2)), sparse.ErrPatternChanged},
		{par, nil, policy.ErrInvalid},
		{par.WithContext(cancelled), good, context.Canceled},
	} {
		require.ErrorIs(t, s.Refactor(c.p, c.a), c.want)
		_, err := s.Solve(par, []float64{1, 1})
		require.ErrorIs(t, err, refactor.ErrNotFactored)
		require.ErrorIs(t, err, c.want)
		require.NoError(t, s.Refactor(par, good))
		requireSolves(t, s, good, 1e-16)
	}
	_, err := refactor.NewWith(par, good, sparse.Options{MemoryLimit: 8})
	require.ErrorIs(t, err, sparse.ErrMemoryLimit)
}

func sparsified(m mat.Matrix) matrix {
	rows, _ := m.Dims()
	return build(testmatrix.FromRows(testkit.Make(rows, func(i int) []float64 { return mat.Row(nil, i, m) })...))
}

func TestFromFactors(t *testing.T) {
	const n = 30
	first, cols := build(testmatrix.Random(1, n, n, 3).Shifted(0.2)), rand.New(rand.NewPCG(1, 1)).Perm(n)
	// Some stored entries are zero at first, so gonum's factors lack the fill that they cause later.
	a := first.Clone()
	for i := range n {
		a.Values()[3*i] *= float64(min(i%10, 1))
	}
	var lu mat.LU
	var lower, upper mat.TriDense
	lu.Factorize(must(sparse.Permute(par, a, nil, cols)).Mat())
	lu.LTo(&lower)
	lu.UTo(&upper)
	l, u, rows := sparsified(&lower), sparsified(&upper), make([]int, n)
	for i, k := range lu.RowPivots(nil) {
		rows[k] = i
	}
	s := must(refactor.FromFactors(par, a, l, u, rows, cols))
	requireSolves(t, s, a, 1e-15)
	require.Greater(t, s.Entries(), int64(l.NNZ()+u.NNZ()-n))
	next := must(sparse.Add(par, 1, a, 1e-4, first))
	require.NoError(t, s.Refactor(par, next))
	require.Zero(t, s.Repivots())
	requireSolves(t, s, next, 1e-15)

	for words, parts := range map[string][2]matrix{
		"not the factors": {l, perturbed(u, 1, 0.01)}, "outside its triangle": {l, l}, "not 1": {u, u}, "u is nil": {l, nil}, "l is 2x2": {full(1, 0, 0, 1), u},
	} {
		_, err := refactor.FromFactors(par, a, parts[0], parts[1], rows, cols)
		testkit.Invalid(t, err, words)
	}
	_, err := refactor.FromFactors(par, full(1, 1, 1, 1), full(1, 0, 1, 1), full(1, 1, 0, 0), nil, nil)
	require.ErrorIs(t, err, solver.ErrSingular)
}

func TestBatch(t *testing.T) {
	s := must(refactor.NewWith(par, full(2, 1, 1, 3), sparse.Options{Ordering: sparse.OrderNatural}))
	values := testkit.Make(40, func(k int) []float64 { return []float64{float64(k + 2), 1, 1, 4} })
	values[7], values[9] = []float64{0, 1, 1, 3}, []float64{2, 2, 2, 2}
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		batch := must(refactor.NewBatch(p, s, len(values)))
		x := testkit.Make(len(values), func(k int) []float64 { return []float64{values[k][0] + values[k][1], values[k][2] + values[k][3]} })
		factored, solved := make([]error, batch.Len()), make([]error, batch.Len())
		require.ErrorContains(t, batch.Refactor(p, factored, values), "1 of 40 systems failed; the first is system 9")
		require.ErrorIs(t, batch.SolveInto(p, x, solved, x), solver.ErrSingular)
		require.True(t, math.IsNaN(x[9][0]))
		for k := range batch.Len() {
			if k == 9 {
				require.ErrorIs(t, factored[k], solver.ErrSingular)
				require.ErrorIs(t, solved[k], refactor.ErrNotFactored)
				continue
			}
			require.NoError(t, factored[k])
			require.NoError(t, solved[k])
			require.InDeltaSlice(t, []float64{1, 1}, x[k], 1e-15)
			require.Equal(t, k == 7, batch.System(k).Repivots() == 1)
		}
		testkit.Invalid(t, batch.Refactor(p, nil, slices.Concat(values[1:], x[:1])), "len(values[39]) is 2")
	})
	requireSolves(t, s, full(2, 1, 1, 3), 1e-16)
}

// The first refactorization keeps the pivots, and the second chooses fresh ones.
func TestCancellationAndPanics(t *testing.T) {
	first, b := full(2, 1, 1, 3), []float64{1, 4}
	testkit.Interrupt(t, 1000, func(p policy.Policy) ([]float64, error) {
		s, x := must(refactor.New(par, first)), make([]float64, 4)
		batch := must(refactor.NewBatch(par, s, 1))
		for _, a := range []matrix{full(3, 1, 1, 2), full(1e-20, 1, 1, 3)} {
			if err := s.Refactor(p, a); err != nil {
				require.ErrorIs(t, s.SolveInto(par, x[:2], b), refactor.ErrNotFactored)
				return nil, err
			}
			if err := batch.Refactor(p, nil, [][]float64{a.Values()}); err != nil {
				return nil, err
			}
		}
		if err := s.SolveInto(p, x[:2], b); err != nil {
			return nil, err
		}
		return x, batch.SolveInto(p, [][]float64{x[2:]}, nil, [][]float64{b})
	})
}
