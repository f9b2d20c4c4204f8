package sparse_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/sparse"
)

// A restated is a system with a known solution, in other units.
type restated struct {
	a       *sparse.CSR[float64]
	b, want []float64
	cols    []float64 // an unknown times this is in the first units
}

// powersOfTwo returns n random ones between 2^-limit and 2^limit.
func powersOfTwo(seed uint64, n, limit int) []float64 {
	rng := rand.New(rand.NewPCG(seed, 7))
	return testkit.Make(n, func(int) float64 { return math.Ldexp(1, rng.IntN(2*limit+1)-limit) })
}

// restate multiplies the rows and columns of t by the given factors.
func restate(t *testmatrix.Triplets, want, rows, cols []float64) restated {
	u := *t
	u.V = testkit.Make(len(t.V), func(k int) float64 { return t.V[k] * rows[t.I[k]] * cols[t.J[k]] })
	a := build[float64](&u)
	return restated{a, times(a, testkit.Make(len(want), func(j int) float64 { return want[j] / cols[j] })), want, cols}
}

// requireSolution requires x to be the known solution in the first units.
func (s restated) requireSolution(t *testing.T, x []float64, tolerance float64) {
	t.Helper()
	requireNear(t, s.want, testkit.Make(len(x), func(j int) float64 { return x[j] * s.cols[j] }), tolerance)
}

// penalized adds a weight to the first n diagonal entries of t.
func penalized(t *testmatrix.Triplets, n int, weight float64) *testmatrix.Triplets {
	for i := range n {
		t.Add(i, i, weight)
	}
	return t
}

// inEveryUnits runs f on t with its rows, its columns and both scaled by up to 2^±100.
func inEveryUnits(t *testing.T, m *testmatrix.Triplets, seed uint64, f func(t *testing.T, kind string, s restated)) {
	rows, cols, want := powersOfTwo(seed, m.Rows, 100), powersOfTwo(seed+100, m.Cols, 100), random[float64](seed, m.Cols)
	kinds := map[string][2][]float64{"rows": {rows, ones(m.Cols)}, "columns": {ones(m.Rows), cols}, "both": {rows, cols}}
	if m.Rows == m.Cols {
		kinds["symmetric"] = [2][]float64{cols, cols}
	}
	for kind, units := range kinds {
		t.Run(fmt.Sprint(kind, seed), func(t *testing.T) { f(t, kind, restate(m, want, units[0], units[1])) })
	}
}

func squareProblems(seed uint64) []*testmatrix.Triplets {
	return []*testmatrix.Triplets{
		testmatrix.Laplacian(7, 6), testmatrix.Convection(0.4, 6, 7), testmatrix.Random(seed, 30, 30, 3).Dominant().Shuffled(1, 2),
		testmatrix.Random(seed, 4, 4, 4).Dominant(), penalized(testmatrix.Laplacian(6, 6), 6, 1e30),
	}
}

func TestDirectSolversInAnyUnits(t *testing.T) {
	for seed := range uint64(serialSize(1, 8)) {
		for k, m := range squareProblems(seed) {
			inEveryUnits(t, m, seed, func(t *testing.T, kind string, s restated) {
				s.requireSolution(t, must(sparse.Solve(par, s.a, s.b)), 1e-12)
				if k == 0 && kind == "symmetric" {
					s.requireSolution(t, must(must(sparse.Cholesky(par, s.a)).Solve(par, s.b)), 1e-12)
				}
				// Factors are made before any units can be told from a solution, so they may refuse.
				for name, factor := range map[string]func() (factors, error){
					"LU": func() (factors, error) { return sparse.LU(par, s.a) }, "QR": func() (factors, error) { return sparse.QR(par, s.a) },
				} {
					var x []float64
					f, err := factor()
					if err == nil {
						x, err = f.Solve(par, s.b)
					}
					// QR mixes a penalty's rows with the rest, and whether refinement undoes that is down to rounding.
					mayRefuse := kind != map[string]string{"LU": "rows", "QR": "columns"}[name] || name == "QR" && k == 4
					if err == nil || !mayRefuse {
						require.NoError(t, err, name)
						s.requireSolution(t, x, 1e-9)
					} else {
						requireSingular(t, err)
					}
				}
			})
		}
	}
}

func requireSingular(t *testing.T, err error) {
	t.Helper()
	require.True(t, errors.Is(err, solver.ErrSingular) || errors.Is(err, solver.ErrIllConditioned) ||
		errors.Is(err, solver.ErrNotPositiveDefinite), "%v", err)
}

func TestLeastSquaresInAnyUnits(t *testing.T) {
	for seed := range uint64(serialSize(1, 8)) {
		inEveryUnits(t, testmatrix.Random(seed, 40, 12, 3).Dominant(), seed, func(t *testing.T, kind string, s restated) {
			x, report, err := sparse.LeastSquaresWith(par, s.a, s.b, sparse.Options{})
			if err != nil && kind != "columns" { // weights so far apart can leave a row's rounding error above all the next row
				requireSingular(t, err)
				return
			}
			require.NoError(t, err)
			require.Equal(t, 12, report.Rank)
			s.requireSolution(t, x, 1e-9)
		})
	}
}

// asFunction hides a's entries.
func asFunction(a *sparse.CSR[float64]) sparse.Operator[float64] {
	return sparse.OperatorFunc[float64](a.Apply)
}

func TestIterativeSolversInAnyUnits(t *testing.T) {
	for seed := range uint64(serialSize(1, 3)) {
		for k, m := range squareProblems(seed) {
			inEveryUnits(t, m, seed, func(t *testing.T, kind string, s restated) {
				for name, iterate := range iterativeMethods {
					if needsSymmetry(name) && (kind != "symmetric" || k != 0 && k != 4) {
						continue
					}
					for _, a := range []sparse.Operator[float64]{s.a, asFunction(s.a)} {
						x := make([]float64, len(s.b))
						_, err := iterate(seq, x, a, s.b, sparse.IterativeOptions[float64]{})
						_, visible := a.(*sparse.CSR[float64])
						// Shuffled rows defeat these methods in any units, and a function's columns cannot be seen.
						if err != nil && (k == 2 || !visible && kind != "rows" && !needsSymmetry(name)) {
							require.ErrorIs(t, err, solver.ErrNoConvergence)
							continue
						}
						require.NoError(t, err, "%s of problem %d as %T", name, k, a)
						s.requireSolution(t, x, 1e-5)
					}
				}
			})
		}
	}
}

// Scaling the rows alone makes all the maxima alike here, and yet leaves the two halves in different units.
func TestIterativeWithHalfTheUnknownsInOtherUnits(t *testing.T) {
	const n = 64
	units := testkit.Make(n, func(j int) float64 { return math.Ldexp(1, 2*j/n*60) })
	for _, rows := range [][]float64{ones(n), units} {
		s := restate(testmatrix.Convection(0.4, 8, 8), random[float64](1, n), rows, units)
		x := make([]float64, n)
		require.NoError(t, errOf(sparse.GMRES(seq, x, s.a, s.b, sparse.IterativeOptions[float64]{})))
		s.requireSolution(t, x, 1e-5)
	}
}

func TestIterativeWithAPenaltyBoundary(t *testing.T) {
	side := serialSize(8, 30)
	n := side * side
	for _, weight := range []float64{1e8, 1e30} {
		a := build[float64](penalized(testmatrix.Laplacian(side, side), side, weight))
		source := make([]float64, n) // which leaves the edge at nearly zero
		source[n/2] = 1
		for name, iterate := range iterativeMethods {
			for _, b := range [][]float64{times(a, ones(n)), source} {
				want := must(sparse.Solve(par, a, b))
				for _, c := range [][2]sparse.Operator[float64]{{a, nil}, {asFunction(a), nil}, {a, anywhere(must(sparse.IC0(par, a)))}} {
					x := make([]float64, n)
					require.NoError(t, errOf(iterate(par, x, c[0], b, sparse.IterativeOptions[float64]{Preconditioner: c[1]})), name)
					requireNear(t, want, x, 1e-5)
				}
			}
			requireNear(t, ones(n), must(sparse.Solve(par, a, times(a, ones(n)))), 1e-12)
		}
	}
}

// A step of the heat equation spreads a point source only a little way, and the rest of x need not be resolved.
func TestADecayingSolutionTakesFewIterations(t *testing.T) {
	const n = 400
	a, b := build[float64](penalized(testmatrix.Laplacian(n).Shifted(-10), 1, 1e30)), make([]float64, n)
	b[n/2] = 1
	for name, iterate := range iterativeMethods {
		x := make([]float64, n)
		require.Less(t, must(iterate(par, x, a, b, sparse.IterativeOptions[float64]{})).Count, 15, name)
		requireNear(t, must(sparse.Solve(par, a, b)), x, 1e-7)
	}
}

// design returns the matrix with the given columns, as functions of the row.
func design(rows int, columns ...func(i float64) float64) *testmatrix.Triplets {
	t := &testmatrix.Triplets{Rows: rows, Cols: len(columns)}
	for i := range rows {
		for j, column := range columns {
			if v := column(float64(i)); v != 0 {
				t.Add(i, j, v)
			}
		}
	}
	return t
}

func power(k float64) func(float64) float64 { return func(i float64) float64 { return math.Pow(i, k) } }

func TestRankDoesNotFollowTheRows(t *testing.T) {
	for _, rows := range []int{1000, serialSize(20_000, 1_000_000)} {
		step := 10 / float64(rows)
		one, stamp := func(float64) float64 { return 1 }, func(i float64) float64 { return 1.7e9 + i*step }
		b := testkit.Make(rows, func(i int) float64 { return 5 + 2*float64(i)*step })
		require.InDelta(t, 2, must(sparse.Solve(par, build[float64](design(rows, one, stamp)), b))[1], 1e-6)
	}
	for _, rows := range []int{100, serialSize(10_000, 100_000)} {
		step := 1 / float64(rows)
		tenth, year := func(float64) float64 { return 0.1 }, func(i float64) float64 { return float64(float32(2023 + i*step)) }
		b := testkit.Make(rows, func(i int) float32 { return float32(1 + 3*(year(float64(i))-2023)) })
		require.InDelta(t, 3, must(sparse.LeastSquares(par, build[float32](design(rows, tenth, year)), b))[1], 1e-2)

		// The rounding errors of a repeated column do not grow with the rows either.
		x, report, err := sparse.LeastSquaresWith(par, build[float32](design(rows, tenth, year, tenth)), b, sparse.Options{})
		require.NoError(t, err)
		require.Equal(t, 2, report.Rank)
		require.InDelta(t, 3, x[1], 1e-2)
		require.InEpsilon(t, x[0], x[2], 1e-3)
	}
}

func TestADependentColumnKeepsTheFit(t *testing.T) {
	const rows = 1000
	powers := testkit.Make(6, func(k int) func(float64) float64 { return power(float64(k)) })
	want := testkit.Make(6, func(k int) float64 { return math.Pow(rows, -float64(k)) })
	b := times(build[float64](design(rows, powers...)), want)
	for name, extra := range map[string]func(float64) float64{
		"zero": func(float64) float64 { return 0 }, "the smallest again": powers[0], "the largest again": powers[5],
		"the largest in other units": func(i float64) float64 { return 0.3 * powers[5](i) },
		"one far larger":             func(i float64) float64 { return 0x1p100 * i },
	} {
		for _, at := range []int{0, 6} {
			a := build[float64](design(rows, slices.Insert(slices.Clone(powers), at, extra)...))
			x, report, err := sparse.LeastSquaresWith(par, a, b, sparse.Options{Ordering: sparse.OrderNatural})
			require.NoError(t, err, name)
			require.Equal(t, 6, report.Rank, name)
			requireNear(t, b, times(a, x), 1e-14)
			if name == "the largest again" {
				require.InEpsilon(t, want[5]/2, x[at], 1e-9)
			}
		}
	}
}

// A heavy row is a constraint, x₀ + x₁ = 1 here, and the other rows are fitted under it.
func TestLeastSquaresWithAPenaltyRow(t *testing.T) {
	const rows = 30
	b := random[float64](1, rows)
	columns := [][]float64{random[float64](2, rows), random[float64](3, rows), random[float64](4, rows)}
	at := func(j int) func(float64) float64 { return func(i float64) float64 { return columns[j][int(i)] } }
	reduced := must(sparse.LeastSquares(par, build[float64](design(rows, func(i float64) float64 { return at(0)(i) - at(1)(i) }, at(2))),
		testkit.Make(rows, func(i int) float64 { return b[i] - columns[1][i] })))
	for _, weight := range []float64{1e10, 1e30, 1e100} {
		for _, repeated := range []bool{false, true} {
			m, want := design(rows, at(0), at(1), at(2)), []float64{reduced[0], 1 - reduced[0], reduced[1]}
			if repeated {
				m, want = design(rows, at(0), at(1), at(2), at(2)), append(want[:2], reduced[1]/2, reduced[1]/2)
			}
			m.Rows++
			m.Add(rows, 0, weight)
			m.Add(rows, 1, weight)
			requireNear(t, want, must(sparse.LeastSquares(par, build[float64](m), append(b, weight))), 1e-12)
		}
	}
}

// A penalty on the diagonal does not make the rest of its row count as rounding error.
func TestSymmetryBesideAPenalty(t *testing.T) {
	a := literal([]float64{1e30, 0}, []float64{-1, 2})
	require.ErrorIs(t, errOf(sparse.Cholesky(par, a)), sparse.ErrNotSymmetric)
	requireNear(t, ones(2), must(sparse.Solve(par, a, []float64{1e30, 1})), 1e-15)
}

// Where the weight of a penalty row cannot be kept from the others, the fit is refused.
func TestLeastSquaresWithAPenaltyBoundary(t *testing.T) {
	const side, n = 6, 36
	for _, weight := range []float64{1e4, 1e8, 1e16, 1e30} {
		m, want := penalized(testmatrix.Laplacian(side, side), side, weight), random[float64](1, n)
		m.Rows += n / 2
		for k := range n / 2 {
			m.Add(n+k, 2*k, 1)
		}
		a := build[float64](m)
		b, batched := times(a, want), make([]float64, n)
		x, err := sparse.LeastSquares(par, a, b)
		y, factorsErr := must(sparse.QR(par, a)).Solve(par, b)
		batchErr := must(sparse.AnalyzeQR(par, a, sparse.Options{})).SolveBatch(par, [][]float64{batched}, nil, [][]float64{a.Values()}, [][]float64{b})
		for k, err := range []error{err, factorsErr, batchErr} {
			if err != nil && weight > 1e8 {
				require.ErrorIs(t, err, solver.ErrIllConditioned)
				continue
			}
			require.NoError(t, err)
			requireNear(t, want, [][]float64{x, y, batched}[k], 1e-6)
		}
	}
}

func TestABatchReportsRanks(t *testing.T) {
	a, ranks := literal([]float64{1, 2}, []float64{1, 3}, []float64{1, 4}), make([]int, 2)
	x, values := [][]float64{ones(2), ones(2)}, [][]float64{a.Values(), ones(6)}
	require.NoError(t, must(sparse.AnalyzeQR(par, a, sparse.Options{})).SolveBatchRanks(par, x, ranks, nil, values, [][]float64{ones(3), ones(3)}))
	require.Equal(t, []int{2, 1}, ranks)
	requireNear(t, []float64{1, 0, 0.5, 0.5}, slices.Concat(x...), 1e-14)
}

// Indicators of two groupings each add up to the intercept, however many rows they have.
func TestDummyVariablesLoseTwoRanks(t *testing.T) {
	const groups = 20
	for _, rows := range []int{200, serialSize(2000, 200_000)} {
		m, b := &testmatrix.Triplets{Rows: rows, Cols: 1 + groups + 3}, make([]float32, rows)
		for i := range rows {
			m.Add(i, 0, 1)
			m.Add(i, 1+i%groups, 1)
			m.Add(i, 1+groups+i%3, 1)
			b[i] = float32(i%groups + i%3)
		}
		a := build[float32](m)
		x, report, err := sparse.LeastSquaresWith(par, a, b, sparse.Options{})
		require.NoError(t, err)
		require.Equal(t, m.Cols-2, report.Rank)
		requireNear(t, widen(b), times(a, x), 1e-5)
	}
}

// A large system in other units is solved as well as a small one.
func TestManyRowsInAnyUnits(t *testing.T) {
	for _, n := range []int{20, serialSize(200, 20_000)} {
		inEveryUnits(t, testmatrix.Convection(0.4, n).Shifted(-0.5), 1, func(t *testing.T, _ string, s restated) {
			s.requireSolution(t, must(sparse.Solve(par, s.a, s.b)), 1e-10)
			x := make([]float64, n)
			if _, err := sparse.BiCGStab(par, x, s.a, s.b, sparse.IterativeOptions[float64]{MaxIterations: 300}); err == nil {
				s.requireSolution(t, x, 1e-4)
			} else {
				require.ErrorIs(t, err, solver.ErrNoConvergence)
			}
		})
	}
}

// A float32 tolerance leaves so few digits that even a mild penalty would use them up.
func TestIterativeWithAMildPenalty(t *testing.T) {
	const side = 6
	a, want, b := build[float32](penalized(testmatrix.Laplacian(side, side), side, 1000)), random[float32](5, side*side), make([]float32, side*side)
	require.NoError(t, sparse.MulVec(par, b, a, want))
	for name, iterate := range iterative[float32]() {
		x := make([]float32, len(b))
		require.NoError(t, errOf(iterate(par, x, a, b, sparse.IterativeOptions[float32]{})), name)
		requireNear(t, widen(want), widen(x), 0.01)
	}
}

// Bad units lead to the second factorizations, the trials and the error bounds.
func TestChecksSeeInterruptions(t *testing.T) {
	const n = 16
	s := restate(testmatrix.Convection(0.4, 4, 4), ones(n), powersOfTwo(1, n, 100), powersOfTwo(2, n, 100))
	deficient := build[float64](design(n, power(0), power(5), power(5)))
	verdict := func(x []float64, err error) ([]float64, error) {
		if errors.Is(err, solver.ErrIllConditioned) {
			return nil, nil
		}
		return x, err
	}
	for name, call := range map[string]func(policy.Policy) ([]float64, error){
		"Solve":        func(p policy.Policy) ([]float64, error) { return sparse.Solve(p, s.a, s.b) },
		"LeastSquares": func(p policy.Policy) ([]float64, error) { return sparse.LeastSquares(p, deficient, ones(n)) },
		"LU": func(p policy.Policy) ([]float64, error) {
			f, err := sparse.LU(p, s.a)
			if err != nil {
				return nil, err
			}
			return verdict(f.Solve(p, s.b))
		},
		"GMRES": func(p policy.Policy) ([]float64, error) {
			x := make([]float64, n)
			return x, errOf(sparse.GMRES(p, x, s.a, s.b, sparse.IterativeOptions[float64]{}))
		},
	} {
		t.Run(name, func(t *testing.T) { testkit.Interrupt(t, int64(serialSize(10, 100)), call) })
	}
}
