package sparse_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/sparse"
)

type iterativeOptions = sparse.IterativeOptions[float64]

// magnetic returns a Hermitian Laplacian less a shift, whose unknowns have units of any phase and of sizes up to 2^±limit.
func magnetic(shift complex128, limit int) (a *sparse.CSR[complex128], units []float64) {
	m, phases := testmatrix.Laplacian(7, 6), randomPhasors(1, 42)
	units = powersOfTwo(1, 42, limit)
	values := testkit.Make(len(m.V), func(k int) complex128 {
		i, j, v := m.I[k], m.J[k], complex(m.V[k], 0)
		switch {
		case i == j:
			v -= shift
		case i < j:
			v *= complex(math.Cos(real(phases[i])), math.Sin(real(phases[i])))
		default:
			v *= complex(math.Cos(real(phases[j])), -math.Sin(real(phases[j])))
		}
		return v * complex(units[i]*units[j], 0)
	})
	return must(sparse.FromTriplets(par, 42, 42, m.I, m.J, values)), units
}

func TestComplexIterative(t *testing.T) {
	type method = func(policy.Policy, []complex128, sparse.Operator[complex128], []complex128, sparse.IterativeOptions[complex128]) (sparse.Iteration, error)
	type matrix = *sparse.CSR[complex128]
	type preconditioner = func(policy.Policy, matrix) (sparse.Operator[complex128], error)
	none := func(policy.Policy, matrix) (sparse.Operator[complex128], error) { return nil, nil }
	ilut := func(p policy.Policy, a matrix) (sparse.Operator[complex128], error) {
		return sparse.ILUT(p, a, sparse.ILUTOptions{DropTolerance: 0.01})
	}
	lsqr := func(p policy.Policy, x []complex128, a sparse.Operator[complex128], b []complex128, _ sparse.IterativeOptions[complex128]) (sparse.Iteration, error) {
		return sparse.LSQR(p, x, a, b, sparse.LSQROptions[complex128]{})
	}
	want := randomPhasors(2, 42)
	for name, c := range map[string]struct {
		iterate         method
		shift           complex128
		preconditioners []preconditioner // each better than the last
	}{
		"CG":       {sparse.CG[complex128], 0, []preconditioner{sparse.Jacobi[complex128], sparse.IC0[complex128]}},
		"MINRES":   {sparse.MINRES[complex128], 1.5, []preconditioner{none}},
		"BiCGStab": {sparse.BiCGStab[complex128], 0.5 + 1i, []preconditioner{none, sparse.ILU0[complex128], ilut}},
		"GMRES":    {sparse.GMRES[complex128], 0.5 + 1i, []preconditioner{none, sparse.ILU0[complex128], ilut}},
		"LSQR":     {lsqr, 0.5 + 1i, []preconditioner{none}},
	} {
		for _, limit := range []int{0, 100} {
			a, units := magnetic(c.shift, limit)
			b := plainProduct(a.CMat(), testkit.Make(42, func(j int) complex128 { return want[j] / complex(units[j], 0) }))
			var counts []int
			for _, build := range c.preconditioners {
				x := make([]complex128, 42)
				result, err := c.iterate(par, x, a, b, sparse.IterativeOptions[complex128]{Preconditioner: must(build(par, a))})
				require.NoError(t, err, name)
				requireSamePhasors(t, want, testkit.Make(42, func(j int) complex128 { return x[j] * complex(units[j], 0) }), 1e-6)
				counts = append(counts, result.Count)
			}
			require.IsDecreasing(t, counts, name)
		}
	}
	symmetric, _ := magnetic(1i, 0)
	require.ErrorIs(t, errOf(sparse.CG(par, make([]complex128, 42), symmetric, want, sparse.IterativeOptions[complex128]{})), sparse.ErrNotSymmetric)
}

func TestMINRESAtASaddlePoint(t *testing.T) {
	for _, regularization := range []float64{0, 1e-12} {
		m := testmatrix.Stokes(regularization, 5, 6)
		for _, order := range []*testmatrix.Triplets{m, m.Shuffled(1, 1)} {
			units := powersOfTwo(1, m.Rows, 100)
			s, x := restate(order, random[float64](1, m.Rows), units, units), make([]float64, m.Rows)
			require.NoError(t, errOf(sparse.MINRES(par, x, s.a, s.b, iterativeOptions{})))
			s.requireSolution(t, x, 1e-5)
		}
	}
	a := build[float64](testmatrix.Stokes(0, 5, 6))
	n, _ := a.Dims()
	b, x := random[float64](1, n), make([]float64, n)
	weights := func(sign float64) sparse.OperatorFunc[float64] {
		return func(_ policy.Policy, y, x []float64) error {
			for i := range y {
				y[i] = sign * x[i] / max(a.At(i, i), 1)
			}
			return nil
		}
	}
	var last sparse.Iteration
	result, err := sparse.MINRES(par, x, a, b, iterativeOptions{Preconditioner: weights(1), MaxIterations: 20, Callback: func(at sparse.Iteration) error {
		last = at
		return nil
	}})
	require.ErrorIs(t, err, solver.ErrNoConvergence)
	require.InEpsilon(t, result.Residual, last.Residual, 1e-9, "the estimate is of the plain norm")
	require.NoError(t, errOf(sparse.MINRES(par, x, a, b, iterativeOptions{Preconditioner: weights(1)})))
	requireNear(t, must(sparse.Solve(par, a, b)), x, 1e-6)
	require.ErrorIs(t, errOf(sparse.MINRES(par, ones(n), a, b, iterativeOptions{Preconditioner: weights(-1)})), solver.ErrNotPositiveDefinite)
}

// The constraints' rows are small, and so are their multipliers' columns, which a function does not show.
func TestASaddlePointAsAFunction(t *testing.T) {
	m := testmatrix.Stokes(0, 6, 6)
	n, velocities := m.Rows, m.Rows-35
	for _, width := range []float64{1, 0.02, 0.001} {
		units := slices.Concat(ones(velocities), slices.Repeat([]float64{width}, n-velocities))
		s := restate(m, random[float64](1, n), units, units)
		a, b := sparse.Convert[float32](s.a), testkit.Make(n, func(i int) float32 { return float32(s.b[i]) })
		for _, name := range []string{"MINRES", "BiCGStab", "GMRES"} {
			x := make([]float32, n)
			require.NoError(t, errOf(iterative[float32]()[name](par, x, sparse.OperatorFunc[float32](a.Apply), b, sparse.IterativeOptions[float32]{})), name, width)
			s.requireSolution(t, widen(x), 0.02)
		}
	}
}

// A beam's smooth modes hardly show in the residual.
func TestASmallResidualIsNotEnough(t *testing.T) {
	n := serialSize(150, 400)
	chain := build[float64](testmatrix.Laplacian(n))
	beam, want := must(sparse.Mul(par, chain, chain)), random[float64](1, n)
	for _, name := range []string{"CG", "MINRES"} {
		x := make([]float64, n)
		require.NoError(t, errOf(iterativeMethods[name](par, x, beam, times(beam, want), iterativeOptions{MaxIterations: 100 * n})), name)
		requireNear(t, want, x, 2e-4)
	}
}

func TestCGOnAPublicStiffnessMatrix(t *testing.T) {
	a := must(mtx.ReadFile(filepath.Join(testmatrix.Folder(t, "matrices"), "bcsstk19.mtx")))
	n, _ := a.Dims()
	for _, want := range [][]float64{ones(n), random[float64](1, n)} {
		x := make([]float64, n)
		require.NoError(t, errOf(sparse.CG(par, x, a, times(a, want), iterativeOptions{})))
		requireNear(t, want, x, 1e-4)
	}
}

func TestIterativeProgress(t *testing.T) {
	var stages []string
	var dones []int
	ctx := solver.WithProgress(context.Background(), func(at solver.Progress) { stages, dones = append(stages, at.Stage), append(dones, at.Done) })
	a, p := build[float64](testmatrix.Laplacian(20, 20)), par.WithContext(ctx)
	must(sparse.ILUT(p, a, sparse.ILUTOptions{}))
	m := must(sparse.AMG(p, a))
	dones = nil
	must(sparse.CG(p, make([]float64, 400), a, ones(400), iterativeOptions{Preconditioner: m}))
	require.Equal(t, []string{"factor", "coarsen", "iterate"}, slices.Compact(stages))
	require.IsNonDecreasing(t, dones)
	require.Greater(t, len(dones), 5)
	require.Equal(t, 400, dones[len(dones)-1])
}

func TestILUT(t *testing.T) {
	hollow := &testmatrix.Triplets{Rows: 50, Cols: 50}
	for i := range 50 {
		hollow.Add(i, (i+1)%50, 2)
		hollow.Add(i, (i+7)%50, 1)
	}
	for _, m := range append(squareProblems(1), testmatrix.Stokes(0, 5, 6), hollow) {
		inEveryUnits(t, m, 1, func(t *testing.T, _ string, s restated) {
			x := make([]float64, len(s.b))
			result := must(sparse.GMRES(par, x, s.a, s.b, iterativeOptions{Preconditioner: must(sparse.ILUT(par, s.a, sparse.ILUTOptions{}))}))
			s.requireSolution(t, x, 1e-6)
			require.Less(t, result.Count, 20)

			require.NoError(t, must(sparse.ILUT(par, s.a, sparse.ILUTOptions{DropTolerance: 1e-300, MaxFill: 100})).Apply(par, x, s.b))
			s.requireSolution(t, x, 1e-6)
		})
	}
	require.ErrorIs(t, errOf(sparse.ILUT(par, literal([]float64{1, 1}, []float64{0, 0}), sparse.ILUTOptions{})), solver.ErrSingular)
	require.ErrorIs(t, errOf(sparse.ILUT(par, literal([]float64{1}), sparse.ILUTOptions{DropTolerance: math.NaN()})), policy.ErrInvalid)
	require.NoError(t, must(sparse.ILUT(par, new(sparse.CSR[float64]), sparse.ILUTOptions{})).Apply(par, nil, nil))
}

func TestILUTOptionsTradeFillForSteps(t *testing.T) {
	a, b := build[float64](testmatrix.Convection(0.4, 7, 7, 7)), ones(343)
	var counts []int
	for _, o := range []sparse.ILUTOptions{{MaxFill: 0.5}, {DropTolerance: 0.01}, {}} {
		counts = append(counts, must(sparse.GMRES(par, make([]float64, 343), a, b, iterativeOptions{Preconditioner: must(sparse.ILUT(par, a, o))})).Count)
	}
	require.IsDecreasing(t, counts)
}

// fitBothWays runs LSQR on a as it is and as a function, and calls check on each result.
func fitBothWays(a *sparse.CSR[float64], b []float64, damping float64, check func(x []float64, err error)) {
	_, n := a.Dims()
	x := make([]float64, n)
	check(x, errOf(sparse.LSQR(par, x, a, b, sparse.LSQROptions[float64]{Damping: damping})))
	clear(x)
	check(x, errOf(sparse.LSQR(par, x, asFunction(a), b, sparse.LSQROptions[float64]{Damping: damping, Adjoint: must(sparse.Transpose(par, a))})))
}

func TestLSQR(t *testing.T) {
	tall, repeated := testmatrix.Random(1, 40, 12, 3).Dominant(), design(30, power(0), math.Sin, math.Sin, func(float64) float64 { return 0 })
	for _, m := range []*testmatrix.Triplets{tall, tall.Transposed(), repeated, repeated.Transposed(), testmatrix.Laplacian(5, 5)} {
		for _, scale := range []float64{1, 1e-200, 1e200} {
			a := build[float64](m)
			for _, damping := range []float64{0, 0.7} {
				b := random[float64](2, m.Rows)
				stacked := must(sparse.FromBlocks(par, [][]*sparse.CSR[float64]{{a}, {scaled(must(sparse.Identity[float64](m.Cols)), damping)}}))
				want := must(sparse.LeastSquares(par, stacked, append(slices.Clone(b), make([]float64, m.Cols)...)))
				fitBothWays(scaled(a, scale), testkit.Make(len(b), func(i int) float64 { return scale * b[i] }), scale*damping, func(x []float64, err error) {
					require.NoError(t, err, "%dx%d at %g, damped by %g", m.Rows, m.Cols, scale, damping)
					requireNear(t, want, x, 1e-6)
				})
			}
		}
	}
	a := build[float64](tall)
	require.ErrorContains(t, errOf(sparse.LSQR(par, ones(12), asFunction(a), ones(40), sparse.LSQROptions[float64]{})), "Adjoint")
	require.ErrorIs(t, errOf(sparse.LSQR(par, ones(12), a, ones(40), sparse.LSQROptions[float64]{Damping: -1})), policy.ErrInvalid)
	require.ErrorIs(t, errOf(sparse.LSQR(par, ones(40), a, ones(40), sparse.LSQROptions[float64]{})), policy.ErrInvalid)
	require.ErrorIs(t, errOf(sparse.LSQR(par, ones(12), a, ones(40), sparse.LSQROptions[float64]{MaxIterations: 2})), solver.ErrNoConvergence)
}

func requireGaveUp(t *testing.T, err error) {
	t.Helper()
	require.True(t, errors.Is(err, solver.ErrNoConvergence) || errors.Is(err, solver.ErrIllConditioned), "%v", err)
}

func TestLSQRInAnyUnits(t *testing.T) {
	for seed := range uint64(serialSize(1, 2)) {
		for _, m := range append(squareProblems(seed), testmatrix.Random(seed, 40, 12, 3).Dominant()) {
			inEveryUnits(t, m, seed, func(t *testing.T, kind string, s restated) {
				mustSolve := m.Rows == m.Cols || kind == "columns"
				fitBothWays(s.a, s.b, 0, func(x []float64, err error) {
					if err == nil || mustSolve {
						require.NoError(t, err)
						s.requireSolution(t, x, 1e-4)
					} else {
						requireGaveUp(t, err)
					}
					mustSolve = false // a function may hide its units
				})
			})
		}
	}
}

// Once the gradient is down to its rounding errors, another step would follow them along the null space.
func TestLSQRWithDummyVariables(t *testing.T) {
	m, b := &testmatrix.Triplets{Rows: 3000, Cols: 24}, make([]float64, 3000)
	for i := range m.Rows {
		m.Add(i, 0, 1)
		m.Add(i, 1+i%20, 1)
		m.Add(i, 21+i%3, 1)
	}
	b[1500] = 1
	a := build[float64](m)
	fitBothWays(a, b, 0, func(x []float64, err error) {
		require.NoError(t, err)
		requireNear(t, must(sparse.LeastSquares(par, a, b)), x, 1e-8)
	})
}

func TestLSQRIsRightOrRefuses(t *testing.T) {
	const rows = 200
	noise := random[float64](1, rows+1)
	for _, weight := range []float64{1, 1e3, 1e6, 1e10, 1e30} {
		m := design(rows, power(0), math.Sin, math.Cos)
		m.Rows++
		m.Add(rows, 0, weight)
		m.Add(rows, 1, weight)
		a, b := build[float64](m), append(slices.Clone(noise[:rows]), weight)
		fitBothWays(a, b, 0, func(x []float64, err error) {
			if err == nil || weight <= 1e3 {
				require.NoError(t, err, weight)
				requireNear(t, must(sparse.LeastSquares(par, a, b)), x, 1e-4)
			} else {
				requireGaveUp(t, err)
			}
		})
	}
	stamps := build[float64](design(rows, power(0), func(i float64) float64 { return 1.7e9 + i/20 }))
	fitBothWays(stamps, testkit.Make(rows, func(i int) float64 { return 5 + 2*float64(i)/20 }), 0, func(x []float64, err error) {
		if err == nil {
			require.InDelta(t, 2, x[1], 1e-3)
		} else {
			requireGaveUp(t, err)
		}
	})
}
