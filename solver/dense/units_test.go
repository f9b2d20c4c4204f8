package dense_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

const seeds = 60

// A way is one means of solving a system.
type way[T dense.Float] struct {
	name                    string
	symmetric, banded, tall bool // it needs the first two, and allows the third
	shortest                bool // it solves a singular system
	solve                   func(a dense.Matrix[T], b []T) ([]T, error)
}

func ways[T dense.Float]() []way[T] {
	type vectorSolver interface {
		Solve(policy.Policy, []T) ([]T, error)
	}
	with := func(f vectorSolver, err error) func([]T) ([]T, error) {
		return func(b []T) ([]T, error) {
			if err != nil {
				return nil, err
			}
			return f.Solve(par, b)
		}
	}
	batched := func(solve batchSolver[T]) func(dense.Matrix[T], []T) ([]T, error) {
		return func(a dense.Matrix[T], b []T) ([]T, error) {
			x := make([]T, a.Cols)
			return x, solve(par, x, nil, dense.Batch[T]{Count: 1, Rows: a.Rows, Cols: a.Cols, Data: linalg.Clone(mattest.Begin(par), view(a)).Data}, b)
		}
	}
	type m = dense.Matrix[T]
	all := []way[T]{
		{name: "Solve", solve: func(a m, b []T) ([]T, error) { return dense.Solve(par, a, b) }},
		{name: "LU", solve: func(a m, b []T) ([]T, error) { return with(dense.LU(par, a))(b) }},
		{name: "LU transposed", solve: func(a m, b []T) ([]T, error) {
			f, err := dense.LU(par, matrix(linalg.Clone(mattest.Begin(par), view(a).T())))
			if b = slices.Clone(b); err == nil {
				err = f.SolveTransposedInPlace(par, dense.New(len(b), 1, b))
			}
			return b, err
		}},
		{name: "Cholesky", symmetric: true, solve: func(a m, b []T) ([]T, error) { return with(dense.Cholesky(par, a))(b) }},
		{name: "BunchKaufman", symmetric: true, solve: func(a m, b []T) ([]T, error) { return with(dense.BunchKaufman(par, a))(b) }},
		{name: "QR", tall: true, solve: func(a m, b []T) ([]T, error) { return with(dense.QR(par, a))(b) }},
		{name: "PivotedQR", tall: true, shortest: true, solve: func(a m, b []T) ([]T, error) { return with(dense.PivotedQR(par, a, 0))(b) }},
		{name: "LeastSquares", tall: true, shortest: true, solve: func(a m, b []T) ([]T, error) { return dense.LeastSquares(par, a, b) }},
		{name: "SolveBatchLU", solve: batched(dense.SolveBatchLU[T])},
		{name: "SolveBatchCholesky", symmetric: true, solve: batched(dense.SolveBatchCholesky[T])},
		{name: "SolveBatchQR", tall: true, solve: batched(dense.SolveBatchQR[T])},
		{name: "SolveBatchTridiagonal", banded: true, solve: batched(asTridiagonal[T])},
	}
	if mixed, ok := any(solveMixed).(func(m, []T) ([]T, error)); ok {
		all = append(all, way[T]{name: "SolveMixed", solve: mixed})
	}
	return all
}

func solveMixed(a wide, b []float64) ([]float64, error) {
	x, _, err := dense.SolveMixed(par, a, b)
	return x, err
}

func isRefusal(err error) bool {
	return errorsIsAny(err, solver.ErrSingular, solver.ErrIllConditioned, solver.ErrNotPositiveDefinite)
}

// powers returns n powers of two, whose exponents are up to ±100, or a quarter of that in float32.
func powers[T dense.Float](source *rand.Rand, n, widest int) []float64 {
	if scalar.Epsilon[T]() > 1e-10 {
		widest /= 4
	}
	units := make([]float64, n)
	for i := range units {
		units[i] = math.Ldexp(1, source.IntN(2*widest+1)-widest)
	}
	return units
}

// wellConditioned returns a matrix with a large diagonal, and the given share of the other elements.
func wellConditioned(source *rand.Rand, rows, cols int, symmetric, banded bool, density float64) wide {
	a := fill[float64](rows, cols, func(i, j int) float64 {
		if banded && max(i-j, j-i) > 1 || source.Float64() > density {
			return 0
		}
		return 2*source.Float64() - 1
	})
	if symmetric {
		linalg.CopyPart(linalg.Upper, view(a).T(), view(a))
	}
	for i := range rows {
		a.Set(i, i%cols, 1+micro.AddAbs(make([]float64, cols), a.Row(i)))
	}
	return a
}

// solveInUnits scales a, solves it for a known solution, and returns the largest relative error.
func solveInUnits[T dense.Float](w way[T], a wide, rows, cols []float64) (worst float64, err error) {
	want := fill[float64](a.Cols, 1, func(j, _ int) float64 { return 1.1 + math.Sin(float64(j))/2 })
	b := mattest.Product(view(a), view(want))
	x, err := w.solve(fill[T](a.Rows, a.Cols, func(i, j int) float64 { return rows[i] * a.At(i, j) * cols[j] }),
		firstColumn(fill[T](a.Rows, 1, func(i, _ int) float64 { return rows[i] * b.At(i, 0) })))
	for j, v := range x {
		worst = max(worst, math.Abs(float64(v)*cols[j]/want.At(j, 0)-1))
	}
	return worst, err
}

func TestSolutionsIgnoreUnits(t *testing.T) {
	bothTypes(t, testSolutionsIgnoreUnits[float32], testSolutionsIgnoreUnits[float64])
}

func testSolutionsIgnoreUnits[T dense.Float](t *testing.T) {
	for _, w := range ways[T]() {
		for _, change := range []string{"none", "rows", "columns", "both", "penalty", "heavy row"} {
			if w.symmetric && (change == "rows" || change == "columns" || change == "heavy row") {
				continue
			}
			tolerance, refused := math.Sqrt(scalar.Epsilon[T]()), 0
			if w.name == "LU" || w.name == "LU transposed" || w.name == "Solve" {
				tolerance = 100 * scalar.Epsilon[T]()
			}
			for seed := range uint64(seeds) {
				source := rand.New(rand.NewPCG(seed, 1))
				n := []int{2, 3, 5, 8, 13, 36}[seed%6]
				m := n
				if w.tall {
					m += source.IntN(3) * n
				}
				a := wellConditioned(source, m, n, w.symmetric, w.banded, []float64{1, 0.3}[source.IntN(2)])
				widest, rows, cols := []int{100, 20}[source.IntN(2)], powers[T](source, m, 0), powers[T](source, n, 0)
				switch k := source.IntN(n); change {
				case "rows":
					rows = powers[T](source, m, widest)
				case "columns":
					cols = powers[T](source, n, widest)
				case "both":
					if rows, cols = powers[T](source, m, widest), powers[T](source, n, widest); w.symmetric {
						rows = cols
					}
				case "penalty":
					a.Set(k, k, 1e30)
				case "heavy row":
					rows[source.IntN(m)] = 0x1p100
				}
				worst, err := solveInUnits(w, a, rows, cols)
				if err != nil {
					require.True(t, change != "none" && isRefusal(err), "%s, %s, seed %d: %v", w.name, change, seed, err)
					refused++
					continue
				}
				require.Less(t, worst, tolerance, "%s, %s, seed %d", w.name, change, seed)
			}
			require.Less(t, refused, seeds/3, "%s, %s", w.name, change)
		}
	}
}

func TestDependentColumnsInAnyUnits(t *testing.T) {
	bothTypes(t, testDependentColumns[float32], testDependentColumns[float64])
}

// A zero, repeated or summed column changes neither the fit nor the rank, however many rows there are.
func testDependentColumns[T dense.Float](t *testing.T) {
	for seed := range uint64(seeds) {
		source := rand.New(rand.NewPCG(seed, 2))
		n := 2 + source.IntN(11)
		m, kind := n+1+source.IntN(10), seed%3
		base, units, place := wellConditioned(source, m, n, false, false, 1), powers[T](source, n+1, 100), source.IntN(n+1)
		if seed%10 == 0 {
			m *= 1000
		}
		a := fill[T](m, n+1, func(i, j int) float64 {
			row, k := base.Row(i%base.Rows), (j+place)%(n+1)
			if k < n {
				return row[k] * units[j]
			}
			return [...]float64{0, row[0], row[0] + 0.3*row[1]}[kind] * units[j]
		})
		sums := mattest.Product(view(base), linalg.Column(slices.Repeat([]float64{1.1}, n)))
		b := fill[T](m, 1, func(i, _ int) float64 { return sums.At(i%base.Rows, 0) })
		x, rank, err := dense.LeastSquaresMatrix(par, a, b, 0)
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, []int{n, n}, []int{rank, must(dense.PivotedQR(par, a, 0)).Rank()}, "seed %d", seed)
		require.Less(t, mattest.Distance(mattest.Product(view(a), view(x)), view(b)), 300*scalar.Epsilon[T]()*mattest.Norm(view(b)), "seed %d", seed)
		for _, w := range ways[T]() {
			if w.tall && !w.shortest {
				require.True(t, isRefusal(failure(w.solve(a, firstColumn(b)))), "%s, seed %d", w.name, seed)
			}
		}
	}
}

func TestSingularSystemsAreRefused(t *testing.T) {
	bothTypes(t, testSingularSystems[float32], testSingularSystems[float64])
}

// These are graphs with uneven weights, whose rows sum to zero.
func testSingularSystems[T dense.Float](t *testing.T) {
	for _, w := range ways[T]() {
		for seed := range uint64(seeds) {
			source := rand.New(rand.NewPCG(seed, 3))
			n := []int{3, 4, 7, 12, 30, 70}[seed%6]
			a, units := dense.New[float64](n, n, nil), powers[T](source, n, 50*source.IntN(2))
			for i := range n {
				for j := range i {
					if j == i-1 || !w.banded && seed%4 == 0 {
						weight := math.Exp(2 * source.NormFloat64())
						a.Set(i, j, -weight)
						a.Set(j, i, -weight)
						a.Set(i, i, a.At(i, i)+weight)
						a.Set(j, j, a.At(j, j)+weight)
					}
				}
			}
			scaled := fill[T](n, n, func(i, j int) float64 { return units[i] * a.At(i, j) * units[j] })
			b := firstColumn(fill[T](n, 1, func(i, _ int) float64 { return units[i] }))
			if w.shortest {
				_, rank, err := dense.LeastSquaresMatrix(par, scaled, dense.New(n, 1, b), 0)
				require.NoError(t, err)
				require.Less(t, rank, n, "seed %d", seed)
			} else {
				require.True(t, isRefusal(failure(w.solve(scaled, b))), "%s, seed %d", w.name, seed)
			}
		}
	}
}

func TestSpectraIgnoreUnits(t *testing.T) {
	bothTypes(t, testSpectraIgnoreUnits[float32], testSpectraIgnoreUnits[float64])
}

// The product of the values is the determinant, so it shows an error in the least as much as in the largest.
func testSpectraIgnoreUnits[T dense.Float](t *testing.T) {
	logProduct := func(values []T) (sum float64) {
		for _, v := range values {
			sum += math.Log(math.Abs(float64(v)))
		}
		return sum
	}
	for seed := range uint64(seeds) {
		source := rand.New(rand.NewPCG(seed, 4))
		n := []int{2, 3, 5, 8, 13, 36}[seed%6]
		a, units := wellConditioned(source, n, n, true, source.IntN(3) == 0, 1), powers[T](source, n, []int{100, 20}[source.IntN(2)])
		for i := 0; i < n && source.IntN(2) == 0; i += 2 {
			a.Set(i, i, -a.At(i, i))
		}
		if source.IntN(4) == 0 {
			units = powers[T](source, n, 0)
			a.Set(n/2, n/2, 1e30)
		}
		logDet, _ := must(dense.LU(par, a)).LogDet()
		logUnits, tolerance := 0.0, 20*math.Sqrt(scalar.Epsilon[T]())
		for _, unit := range units {
			logUnits += math.Log(unit)
		}
		symmetric := fill[T](n, n, func(i, j int) float64 { return units[i] * a.At(i, j) * units[j] })
		byRows := fill[T](n, n, func(i, j int) float64 { return units[i] * a.At(i, j) })
		byColumns := fill[T](n, n, func(i, j int) float64 { return a.At(i, j) * units[j] })
		require.InDelta(t, logDet+2*logUnits, logProduct(requireEigen(t, symmetric)), tolerance, "seed %d", seed)
		require.InDelta(t, logDet+2*logUnits, logProduct(must(dense.SingularValues(par, symmetric))), tolerance, "seed %d", seed)
		for _, scaled := range []dense.Matrix[T]{byRows, byColumns} {
			f := must(dense.SVD(par, scaled))
			requireSVD(t, scaled, f)
			require.InDelta(t, logDet+logUnits, logProduct(f.Values), tolerance, "seed %d", seed)
		}
		mass := fill[T](n, n, func(i, j int) float64 { return float64(dense.Identity[T](n).At(i, j)) / units[i] / units[j] })
		values := must(dense.GeneralizedEigenvalues(par, fill[T](n, n, a.At), mass))
		require.InDelta(t, logDet+2*logUnits, logProduct(values), tolerance, "seed %d", seed)
	}
}

func TestSpectraBesideAPenalty(t *testing.T) {
	const n = 102
	a := fill[float64](n, n, func(i, j int) float64 { return map[int]float64{0: 2, 1: -1, -1: -1}[i-j] })
	a.Set(0, 0, 1e24)
	a.Set(n-1, n-1, 1e24)
	least := 2 - 2*math.Cos(math.Pi/(n-1))
	require.InEpsilon(t, least, must(dense.Eigenvalues(par, a))[0], 1e-10)
	require.InEpsilon(t, least, must(dense.SingularValues(par, a))[n-1], 1e-10)
}

func TestMixedUnitsHaveOneAnswer(t *testing.T) {
	a := mixedUnits(slices.Max(mattest.Sizes([]int{20}, 200)))
	eachEntry(t, func(t *testing.T, _ string, run entry) {
		want, wantErr := run(policy.Seq, a)
		got, err := run(par.WithWorkers(3), a)
		require.Equal(t, wantErr, err)
		mattest.SameBits(t, want, got)
	})
}

// A row of great weight is a constraint, which here fixes the sum of the unknowns.
func TestFitWithAConstraint(t *testing.T) {
	for _, m := range []int{20, 20_000} {
		free, b := random[float64](1, m, 3), randomVector[float64](2, m)
		rest := make([]float64, m)
		for i := range rest {
			rest[i] = b[i] - free.At(i, 2)
		}
		want := must(dense.LeastSquares(par, fill[float64](m, 2, func(i, j int) float64 { return free.At(i, j) - free.At(i, 2) }), rest))
		want = append(want, 1-want[0]-want[1])
		for _, weight := range []float64{1e9, 1e14, 1e30} {
			for _, copies := range []int{1, 2} {
				a := fill[float64](m+copies, 3, func(i, j int) float64 {
					if i >= m {
						return weight
					}
					return free.At(i, j)
				})
				x := must(dense.LeastSquares(par, a, slices.Concat(b, slices.Repeat([]float64{weight}, copies))))
				require.InDeltaSlice(t, want, x, 1e-12, "%d rows, %d of weight %g", m, copies, weight)
			}
		}
	}
}

func TestWideSystemsIgnoreUnits(t *testing.T) {
	for seed := range uint64(seeds) {
		source := rand.New(rand.NewPCG(seed, 5))
		m := 2 + source.IntN(8)
		n := m + 1 + source.IntN(8)
		base, rows, cols := random[float64](seed, m, n), powers[float64](source, m, 100), powers[float64](source, n, 100)
		b := randomVector[float64](seed, m)
		scaledB := firstColumn(fill[float64](m, 1, func(i, _ int) float64 { return rows[i] * b[i] }))
		byRows := fill[float64](m, n, func(i, j int) float64 { return rows[i] * base.At(i, j) })
		require.InDeltaSlice(t, must(dense.LeastSquares(par, base, b)), must(dense.LeastSquares(par, byRows, scaledB)), 1e-10, "seed %d", seed)

		// The units of the columns decide which solution is the shortest, but it is still a solution.
		byColumns := scaleColumns(view(base), cols)
		x := must(dense.LeastSquares(par, matrix(byColumns), b))
		require.Less(t, mattest.Distance(mattest.Product(byColumns, linalg.Column(x)), linalg.Column(b)), 1e-10, "seed %d", seed)
	}
}
