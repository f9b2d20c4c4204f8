package sparse_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/sparse"
)

// A structure is a stiffness and a mass matrix.
type structure struct{ stiffness, mass *testmatrix.Triplets }

// rods returns some equal free rods, which are not joined, each of so many linear elements with consistent masses.
func rods(count, elements int) structure {
	n := count * (elements + 1)
	s := structure{&testmatrix.Triplets{Rows: n, Cols: n}, &testmatrix.Triplets{Rows: n, Cols: n}}
	for i := range n {
		if i%(elements+1) > 0 {
			withSpring(s.stiffness, i-1, i, 1)
			withSpring(s.mass, i-1, i, -1.0/6)
			s.mass.Add(i-1, i-1, 0.5)
			s.mass.Add(i, i, 0.5)
		}
	}
	return s
}

// inUnits returns D·K·D and D·M·D.
func (s structure) inUnits(d []float64) structure {
	both := func(m testmatrix.Triplets) *testmatrix.Triplets {
		m.V = testkit.Make(len(m.V), func(k int) float64 { return m.V[k] * d[m.I[k]] * d[m.J[k]] })
		return &m
	}
	return structure{both(*s.stiffness), both(*s.mass)}
}

// spectrum returns the finite eigenvalues, rising, from the dense eigenvalues of (K + M)⁻¹·M.
func (s structure) spectrum(t *testing.T) (values []float64) {
	var sum, inverted mat.Dense
	mass := build[float64](s.mass).Mat()
	sum.Add(build[float64](s.stiffness).Mat(), mass)
	require.NoError(t, inverted.Solve(&sum, mass))
	var eigen mat.Eigen
	require.True(t, eigen.Factorize(&inverted, mat.EigenNone))
	for _, theta := range eigen.Values(nil) {
		if math.Abs(real(theta)) > 1e-6 {
			values = append(values, 1/real(theta)-1)
		}
	}
	slices.Sort(values)
	return values
}

// requireModes solves s in the units d, and checks the result in its own.
func (s structure) requireModes(t *testing.T, d, spectrum []float64, shift float64, k int) {
	t.Helper()
	u, stiffness, mass := s.inUnits(d), build[float64](s.stiffness), build[float64](s.mass)
	values, vectors, err := sparse.GeneralizedEigenNear(par, build[float64](u.stiffness), build[float64](u.mass), shift, k, eigenDefaults)
	require.NoError(t, err, "shift %v, k %d", shift, k)
	require.Len(t, values, k)
	want := slices.SortedFunc(slices.Values(spectrum), func(a, b float64) int { return cmp.Compare(math.Abs(a-shift), math.Abs(b-shift)) })
	for i, x := range vectors {
		require.InDelta(t, math.Abs(want[i]-shift), math.Abs(values[i]-shift), 1e-9*(1+math.Abs(want[i])), "value %d at shift %v", i, shift)
		floats.Mul(x, d)
		inertia := times(mass, x)
		for j, y := range vectors[:i+1] {
			require.InDelta(t, map[bool]float64{true: 1}[i == j], floats.Dot(y, inertia), 1e-9)
		}
		floats.Scale(values[i], inertia)
		require.Less(t, floats.Distance(times(stiffness, x), inertia, 2), 1e-7*(1+math.Abs(values[i])))
	}
}

func structures(side int) map[string]structure {
	n := side * side
	grid := func() *testmatrix.Triplets { return testmatrix.Laplacian(side, side) }
	every := func(step int) *testmatrix.Triplets {
		return diagonalOf(testkit.Make(n, func(i int) float64 { return map[bool]float64{true: 1 + float64(i%5)}[i%step == 0] })...)
	}
	// Each mass sits between two unknowns, so the null space is along no axis.
	offset := &testmatrix.Triplets{Rows: n, Cols: n}
	for i := 0; i+1 < n; i += 2 {
		withSpring(offset, i, i+1, -1)
		offset.Add(i, i, 2)
		offset.Add(i+1, i+1, 2)
	}
	constrained := structure{grid(), every(1)}
	for i := range 3 {
		for _, entry := range [][2]int{{5 * i, 1}, {5*i + 7, -1}} {
			constrained.stiffness.Add(n+i, entry[0], float64(entry[1]))
			constrained.stiffness.Add(entry[0], n+i, float64(entry[1]))
		}
	}
	for _, m := range []*testmatrix.Triplets{constrained.stiffness, constrained.mass} {
		m.Rows, m.Cols = n+3, n+3
	}
	return map[string]structure{
		"free rod": rods(1, n), "seven free rods": rods(7, n/7), "lumped": {grid(), every(2)}, "few masses": {grid(), every(n/10 + 1)},
		"offset masses": {grid(), offset}, "multipliers": constrained, "indefinite": {grid().Shifted(2.1), every(1)},
	}
}

func TestGeneralizedEigenNearInAnyUnits(t *testing.T) {
	for _, side := range []int{5, 13}[:serialSize(1, 2)] {
		for name, s := range structures(side) {
			t.Run(fmt.Sprint(name, side), func(t *testing.T) {
				spectrum, n := s.spectrum(t), s.mass.Rows
				for seed, d := range [][]float64{ones(n), powersOfTwo(uint64(side), n, 100)}[size(1, 0):] {
					for _, shift := range []float64{0, 0.7, spectrum[3], -2, 40}[:serialSize(2, 5)] {
						s.requireModes(t, d, spectrum, shift, min(9+7*seed, len(spectrum)))
					}
					u := s.inUnits(d)
					for _, box := range [][2]float64{{-1e-9, 0.513}, {0.3001, math.Inf(1)}, {math.Inf(-1), math.Inf(1)}} {
						count, err := sparse.CountGeneralizedEigenvalues(par, build[float64](u.stiffness), build[float64](u.mass), box[0], box[1], eigenDefaults)
						require.NoError(t, err, "in %v", box)
						require.Equal(t, inBox(asComplex(spectrum...), complex(box[0], 0), complex(box[1], 0)), count, "in %v", box)
					}
				}
				if len(spectrum) < n {
					require.Error(t, errOf2(sparse.GeneralizedEigenNear(par, build[float64](s.stiffness), build[float64](s.mass), 0, len(spectrum)+1, eigenDefaults)))
				}
			})
		}
	}
}

// A penalty on the stiffness holds a node still. So does one on the mass, which adds a mode at about zero.
func TestModesBesidePenalties(t *testing.T) {
	const elements = 100
	clamped := testkit.Make(3, func(j int) float64 {
		cos := math.Cos((float64(j) + 0.5) * math.Pi / elements)
		return 6 * (1 - cos) / (2 + cos)
	})
	for _, weight := range []float64{1e14, 1e30} {
		stiff, heavy := rods(1, elements), rods(1, elements)
		stiff.stiffness.Add(0, 0, weight)
		heavy.mass.Add(0, 0, weight)
		for s, want := range map[structure][]float64{stiff: clamped, heavy: append([]float64{0}, clamped...)} {
			stiffness, mass := build[float64](s.stiffness), build[float64](s.mass)
			values, _, err := sparse.GeneralizedEigenNear(par, stiffness, mass, 0, len(want), eigenDefaults)
			require.NoError(t, err)
			requireNear(t, want, values, 1e-10)
			require.Equal(t, len(want), must(sparse.CountGeneralizedEigenvalues(par, stiffness, mass, -1e-5, 1.01*clamped[2], eigenDefaults)))
			narrow, _, err := sparse.GeneralizedEigenNear(par, build[float32](s.stiffness), build[float32](s.mass), 0, len(want), eigenDefaults)
			require.NoError(t, err)
			requireNear(t, want, widen(narrow), 1e-5)
		}
	}
	tied := rods(1, elements)
	withSpring(tied.stiffness, 3, 50, 1e20)
	require.True(t, refused(t, errOf2(sparse.GeneralizedEigenNear(par, build[float64](tied.stiffness), build[float64](tied.mass), 0, 3, eigenDefaults)), true))
}

func TestGeneralizedEigenRefusals(t *testing.T) {
	pair := func(a, b, c, d float64) *sparse.CSR[float64] { return literal([]float64{a, b}, []float64{c, d}) }
	unit := pair(1, 0, 0, 1)
	for i, c := range []struct {
		stiffness, mass *sparse.CSR[float64]
		want            error
	}{
		{unit, nil, policy.ErrInvalid},
		{nil, unit, policy.ErrInvalid},
		{unit, literal([]float64{1}), policy.ErrInvalid},
		{pair(1, 1, 0, 1), unit, sparse.ErrNotSymmetric},
		{unit, pair(1, 1, 0, 1), sparse.ErrNotSymmetric},
		{pair(1, 0, 0, math.Inf(1)), unit, solver.ErrNotFinite},
		{unit, pair(1, 0, 0, math.NaN()), solver.ErrNotFinite},
		{unit, pair(1, 0, 0, -1e-30), solver.ErrNotPositiveDefinite},
		{unit, pair(1, 1e-9, 1e-9, 0), solver.ErrNotPositiveDefinite},
		{unit, pair(1, 1.001, 1.001, 1), solver.ErrNotPositiveDefinite},
		{unit, pair(1e-300, 1e300, 1e300, 1e-300), solver.ErrNotPositiveDefinite},
		{pair(1, 0, 0, 0), pair(1, 0, 0, 0), solver.ErrSingular},
	} {
		require.ErrorIs(t, errOf2(sparse.GeneralizedEigenNear(par, c.stiffness, c.mass, 0, 1, eigenDefaults)), c.want, "case %d", i)
		require.ErrorIs(t, errOf(sparse.CountGeneralizedEigenvalues(par, c.stiffness, c.mass, 0, 1, eigenDefaults)), c.want, "case %d", i)
	}
	require.ErrorContains(t, errOf2(sparse.GeneralizedEigenNear(par, unit, pair(1, 0, 0, 0), 0, 2, eigenDefaults)), "only 1 rows have mass")
	require.ErrorContains(t, errOf2(sparse.GeneralizedEigenNear(par, unit, pair(1, 1, 1, 1), 0, 2, eigenDefaults)), "a rank of 1")
	require.ErrorIs(t, errOf2(sparse.GeneralizedEigenNear(par, scaled(unit, 1e300), scaled(unit, 1e-300), 0, 1, eigenDefaults)), solver.ErrNotFinite)
	require.ErrorIs(t, errOf(sparse.CountGeneralizedEigenvalues(par, unit, unit, 1, 0, eigenDefaults)), policy.ErrInvalid)
	require.Zero(t, must(sparse.CountGeneralizedEigenvalues(par, new(sparse.CSR[float64]), new(sparse.CSR[float64]), 0, 1, eigenDefaults)))

	s := rods(1, 200)
	stiffness, mass := build[float64](s.stiffness), build[float64](s.mass)
	require.ErrorIs(t, errOf2(sparse.GeneralizedEigenNear(par, stiffness, mass, -9, 2, sparse.EigenOptions{MaxIterations: 2})), solver.ErrNoConvergence)
	require.ErrorIs(t, errOf2(sparse.GeneralizedEigenNear(par, stiffness, mass, 0, 2, sparse.EigenOptions{MemoryLimit: 100})), sparse.ErrMemoryLimit)
}

// The grid is large enough for the passes over the basis to be shared out.
func TestEigenvectorsHaveTheSameBits(t *testing.T) {
	side := serialSize(12, 90)
	n := side * side
	stiffness, windy := build[float64](testmatrix.Laplacian(side, side)), build[float64](testmatrix.Convection(0.02, side, side))
	mass := build[float64](testmatrix.Laplacian(side, side).Shifted(-3))
	spread := build[float64](penalized(testmatrix.Laplacian(side, side), 3, 5))
	var want []any
	for _, p := range []policy.Policy{policy.Seq, par.WithWorkers(3)} {
		stages := map[string]bool{}
		p = p.WithContext(solver.WithProgress(context.Background(), func(at solver.Progress) { stages[at.Stage] = true }))
		modes, shapes, err := sparse.GeneralizedEigenNear(p, stiffness, mass, 0, 6, eigenDefaults)
		require.NoError(t, err)
		require.True(t, stages["iterate"])
		near, right, err := sparse.EigenNear(p, windy, 0, 3, eigenDefaults)
		require.NoError(t, err)
		largest, vectors, err := sparse.SymmetricEigenExtreme(p, spread, n, sparse.LargestReal, 2, eigenDefaults)
		require.NoError(t, err)
		if got := []any{modes, shapes, near, right, largest, vectors}; want == nil {
			want = got
		} else {
			require.Equal(t, want, got)
		}
	}
}
