package sparse_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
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

func drawRandom(t *rapid.T, rows, cols int) *testmatrix.Triplets {
	return testmatrix.Random(rapid.Uint64().Draw(t, "seed"), rows, cols, rapid.SampledFrom([]int{1, 2, 3, 8}).Draw(t, "perRow"))
}

func drawOptions(t *rapid.T) sparse.Options {
	return sparse.Options{Ordering: rapid.SampledFrom(orderings).Draw(t, "ordering")}
}

func TestCholeskyRebuilds(t *testing.T) {
	t.Run("float32", choleskyRebuilds[float32])
	t.Run("float64", choleskyRebuilds[float64])
}

func choleskyRebuilds[T sparse.Float](t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, serialSize(12, 70)).Draw(t, "n")
		triplets := drawRandom(t, n, n)
		if rapid.Bool().Draw(t, "supernodal") { // a dense corner makes the columns long enough for supernodes
			const corner = 45
			n += corner
			triplets.Rows, triplets.Cols = n, n
			for k, v := range random[float64](1, corner*corner) {
				triplets.Add(n-2-k/corner, n-2-k%corner, v)
			}
		}
		a := build[T](triplets.Symmetrized().Dominant())
		f := must(must(sparse.AnalyzeCholesky(par, a, drawOptions(t))).Factor(par, a))
		l := f.L().Mat()
		requireClose(t, must(sparse.Permute(par, a, f.Permutation(), f.Permutation())).Mat(), product(l, l.T()), 30*eps[T]())
		logDet, _ := mat.LogDet(a.Mat())
		got, sign := f.LogDet()
		require.InDelta(t, logDet, float64(sign*got), 30*float64(n)*eps[T]())
		b := random[T](1, n)
		require.Less(t, backwardError(a, must(f.Solve(par, b)), b), 30*eps[T]())
	})
}

func TestLURebuilds(t *testing.T) {
	t.Run("float32", luRebuilds[float32])
	t.Run("float64", luRebuilds[float64])
}

func luRebuilds[T sparse.Float](t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, serialSize(12, 70)).Draw(t, "n")
		a, o := build[T](drawRandom(t, n, n).Shifted(0.3).Shuffled(1, 2)), drawOptions(t)
		o.PivotThreshold = rapid.SampledFrom([]float64{0.3, 1}).Draw(t, "threshold")
		f := must(must(sparse.AnalyzeLU(par, a, o)).Factor(par, a))
		parts := f.Parts()
		var want mat.Dense
		want.Apply(func(i, _ int, v float64) float64 { return v * float64(parts.RowScale[parts.Rows[i]]) },
			must(sparse.Permute(par, a, parts.Rows, parts.Cols)).Mat())
		requireClose(t, &want, must(sparse.Add(par, 1, must(sparse.Mul(par, parts.L, parts.U)), 1, parts.F)).Mat(), 200*eps[T]())
		require.LessOrEqual(t, math.Abs(float64(max(slices.Max(parts.L.Values()), -slices.Min(parts.L.Values())))), 1.000001/o.PivotThreshold)

		if condition := must(f.Condition(par)); condition*eps[T]() < 1e-3 {
			wantLog, wantSign := mat.LogDet(a.Mat())
			log, sign := f.LogDet()
			require.Equal(t, wantSign, float64(sign))
			require.InDelta(t, wantLog, float64(log), 10*float64(n)*(condition+10)*eps[T]())
		}

		b, x := random[T](1, n), make([]T, n)
		require.Less(t, backwardError(a, must(f.Solve(par, b)), b), 200*eps[T]())
		require.NoError(t, f.SolveTransposedInto(par, x, b))
		require.Less(t, backwardError(must(sparse.Transpose(par, a)), x, b), 200*eps[T]())
	})
}

// The column ordering overlooks a dense row, which would fill U if it became a pivot early.
func TestLUAvoidsADensePivotRow(t *testing.T) {
	n := serialSize(200, 1000)
	triplets := testmatrix.Convection(0.5, n)
	for j := range n {
		triplets.Add(n/2, j, 30)
	}
	a := build[float64](triplets.Shuffled(1, 2))
	f := must(must(sparse.AnalyzeLU(par, a, sparse.Options{Ordering: sparse.OrderColumnAMD})).Factor(par, a))
	require.Less(t, f.Stats().Entries, int64(2*a.NNZ()))
	b := random[float64](1, n)
	require.Less(t, backwardError(a, must(f.Solve(par, b)), b), 1e-13)
}

func TestLUFactorsOnlyTheBlocks(t *testing.T) {
	const n = 200
	triangular := &testmatrix.Triplets{Rows: n, Cols: n}
	for i := range n {
		triangular.Add(i, i, 4)
		triangular.Add(i, i/2, 1)
		triangular.Add(i, 0, 1)
	}
	a := build[float64](triangular.Shuffled(1, 2))
	analysis := must(sparse.AnalyzeLU(par, a, sparse.Options{}))
	require.Equal(t, n, analysis.Blocks())
	stats := must(analysis.Factor(par, a)).Stats()
	require.EqualValues(t, a.NNZ(), stats.Entries)
	require.Zero(t, stats.Flops)
}

// Sparse random matrices are often rank-deficient, in every way that a pattern can be.
func TestLeastSquaresAgreesWithSVD(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, n := rapid.IntRange(1, serialSize(10, 50)).Draw(t, "m"), rapid.IntRange(1, serialSize(10, 50)).Draw(t, "n")
		triplets := drawRandom(t, m, n)
		for k, v := range triplets.V {
			triplets.V[k] = math.Round(v) // so that values cancel too, and some stored ones are zero
		}
		triplets.Add(0, 0, 100)
		a, b := build[float64](triplets), random[float64](2, m)
		want, rank := pseudoinverse(t, a.Mat(), b)
		f := must(must(sparse.AnalyzeQR(par, a, drawOptions(t))).Factor(par, a))
		require.Equal(t, rank, f.Rank())
		require.Len(t, f.Dependent(), min(m, n)-rank)
		requireClose(t, want, column(must(f.Solve(par, b))), 1e-8)
		requireClose(t, want, column(must(sparse.LeastSquares(par, a, b))), 1e-8)

		if m < n {
			a = must(sparse.Transpose(par, a))
		}
		permuted, r := must(sparse.Permute(par, a, nil, f.Permutation())).Mat(), f.R().Mat()
		requireClose(t, product(permuted.T(), permuted), product(r.T(), r), 1e-13)
	})
}

// A Laplacian with free edges has the constants as its null space, and nothing else.
func TestOneDependentColumnCostsLittle(t *testing.T) {
	side := serialSize(8, 60)
	fixed, n := testmatrix.Laplacian(side, side), side*side
	a := build[float64](fixed)
	for i, sum := range times(a, ones(n)) {
		fixed.Add(i, i, -sum)
	}
	free, want := build[float64](fixed), random[float64](1, n)
	floats.AddConst(-floats.Sum(want)/float64(n), want)
	f := must(sparse.QR(par, free))
	require.Equal(t, n-1, f.Rank())
	requireNear(t, want, must(f.Solve(par, times(free, want))), 1e-10)
	require.Less(t, f.Stats().Bytes, must(sparse.QR(par, a)).Stats().Bytes*11/10)
}

// The last column is 1e10 times the first, so the solution that leaves it out is far from the one of least norm.
func TestLeastNormWithLargeWeights(t *testing.T) {
	a := literal([]float64{1e-10, 1, 1}, []float64{2e-10, 0, 2}, []float64{3e-10, -1, 3}, []float64{0, 1, 0})
	b := []float64{1, 2, 4, 8}
	want, _ := pseudoinverse(t, a.Mat(), b)
	f := must(must(sparse.AnalyzeQR(par, a, sparse.Options{Ordering: sparse.OrderNatural})).Factor(par, a))
	require.Equal(t, []int{2}, f.Dependent())
	requireClose(t, want, column(must(f.Solve(par, b))), 1e-13)
}

func TestQRBatch(t *testing.T) {
	a := literal([]float64{1, 1, 0}, []float64{0, 1, 1}, []float64{0, 1, 2}, []float64{0, 3, 1})
	analysis := must(sparse.AnalyzeQR(par, a, sparse.Options{}))
	values := testkit.Make(9, func(k int) []float64 { return random[float64](uint64(k), a.NNZ()) })
	values[3][2] = math.NaN()
	values[5][0] = 0 // the analysis counted on this entry
	b := testkit.Make(9, func(k int) []float64 { return random[float64](uint64(k), 4) })
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		x := testkit.Make(9, func(int) []float64 { return make([]float64, 3) })
		status := make([]error, 9)
		require.ErrorIs(t, analysis.SolveBatch(p, x, status, values, b), solver.ErrNotFinite)
		for k, err := range status {
			if k == 3 {
				require.ErrorIs(t, err, solver.ErrNotFinite)
				continue
			}
			require.NoError(t, err)
			want, _ := pseudoinverse(t, must(a.WithValues(values[k])).Mat(), b[k])
			requireClose(t, want, column(x[k]), 1e-12)
		}
		testkit.Invalid(t, analysis.SolveBatch(p, b, status, values, b), "len(x[0]) is 4")
	})
}

// The grids are large enough for cut supernodes, a tree of tasks, and QR's parallel fronts.
func TestSameBitsUnderEveryPolicy(t *testing.T) {
	side := size(5, 17)
	spd := build[float32](testmatrix.Laplacian(side, side, side).Shuffled(1, 1))
	unsymmetric := build[float32](testmatrix.Convection(0.3, side-2, side-2, side-2))
	for method, a := range map[sparse.Method]*sparse.CSR[float32]{sparse.MethodCholesky: spd, sparse.MethodLDL: spd, sparse.MethodLU: unsymmetric, sparse.MethodQR: unsymmetric} {
		n, _ := a.Dims()
		b := random[float32](1, n)
		for _, o := range []sparse.Ordering{sparse.OrderAMD, sparse.OrderNestedDissection} {
			var first []float32
			for _, p := range []policy.Policy{policy.Seq, policy.Par.WithWorkers(7), policy.Device} {
				x, report, err := sparse.SolveWith(p, a, b, sparse.Options{Method: method, Ordering: o})
				require.NoError(t, err)
				require.Equal(t, []int{int(method), int(o), n}, []int{int(report.Method), int(report.Ordering), report.Rank})
				if first == nil {
					first = x
				}
				testkit.Identical(t, first, x)
			}
			require.Less(t, backwardError(a, first, b), 2*eps[float32]())
		}
	}
}

type factors interface {
	Solve(policy.Policy, []float64) ([]float64, error)
	SolveInto(p policy.Policy, x, b []float64) error
	SolveMatrix(policy.Policy, dense.Matrix[float64]) (dense.Matrix[float64], error)
	Condition(policy.Policy) (float64, error)
}

func TestFactorsAreReusable(t *testing.T) {
	side := size(4, 16)
	a := build[float64](testmatrix.Laplacian(side, side, side/2))
	n, _ := a.Dims()
	b, doubled := random[float64](1, n), scaled(a, 2)
	for name, f := range map[string]factors{
		"Cholesky": must(must(sparse.AnalyzeCholesky(par, doubled, sparse.Options{Ordering: sparse.OrderRCM})).Factor(par, a)),
		"LU":       must(must(sparse.AnalyzeLU(par, doubled, sparse.Options{})).Factor(par, a)),
		"LDL":      must(must(sparse.AnalyzeLDL(par, doubled, sparse.Options{})).Factor(par, a)),
		"QR":       must(must(sparse.AnalyzeQR(par, doubled, sparse.Options{})).Factor(par, a)),
	} {
		t.Run(name, func(t *testing.T) {
			want := must(f.Solve(par, b))
			require.Less(t, backwardError(a, want, b), 1e-14, "with no refinement")
			var group sync.WaitGroup
			for range 4 {
				group.Go(func() {
					x := slices.Clone(b)
					if assert.NoError(t, f.SolveInto(par, x, x)) {
						assert.Equal(t, want, x)
					}
				})
			}
			group.Wait()
			held := policy.Par.WithScratch(new(policy.Scratch))
			require.Zero(t, testing.AllocsPerRun(2, func() { _ = f.SolveInto(held, want, b) }))
			testkit.Invalid(t, f.SolveInto(par, want[1:], b), "len(x)")
		})
	}
}

func TestConditionEstimates(t *testing.T) {
	a := build[float64](testmatrix.Laplacian(12, 12))
	want := mat.Cond(a.Mat(), 1)
	tiny := scaled(a, 1e-150)
	for _, f := range []factors{must(sparse.Cholesky(par, tiny)), must(sparse.LU(par, tiny)), must(sparse.LDL(par, tiny)), must(sparse.QR(par, tiny))} {
		require.InEpsilon(t, want, must(f.Condition(par)), 0.15)
	}
}

func TestSolvePicksTheMethod(t *testing.T) {
	// Partial pivoting doubles the last column of this one at every step.
	const n = 120
	growing := &testmatrix.Triplets{Rows: n, Cols: n}
	for i := range n {
		growing.Add(i, i, 1)
		growing.Add(i, n-1, 0.1+0.001*float64(i))
		for j := range i {
			growing.Add(i, j, -1)
		}
	}
	lopsidedZero := testmatrix.Laplacian(5)
	lopsidedZero.Add(0, 4, 0)
	for name, c := range map[string]struct {
		a    *testmatrix.Triplets
		want sparse.Method
	}{
		"definite":                {testmatrix.Laplacian(9, 9), sparse.MethodCholesky},
		"a zero on one side only": {lopsidedZero, sparse.MethodCholesky},
		"symmetric to rounding":   {testmatrix.Convection(1e-16, 9, 9), sparse.MethodCholesky},
		"indefinite":              {testmatrix.Laplacian(9, 9).Shifted(1.1), sparse.MethodLDL},
		"zero diagonal":           {testmatrix.Laplacian(10).Shifted(2), sparse.MethodLDL},
		"unsymmetric":             {testmatrix.Convection(3, 9, 9).Shuffled(1, 2), sparse.MethodLU},
		"growth":                  {growing, sparse.MethodQR},
		"tall":                    {testmatrix.Random(1, 40, 20, 3).Dominant(), sparse.MethodQR},
		"wide":                    {testmatrix.Random(1, 20, 40, 3).Dominant(), sparse.MethodQR},
	} {
		for _, scale := range []float64{1, 1e-200, 1e200} {
			t.Run(fmt.Sprint(name, "/", scale), func(t *testing.T) {
				a := scaled(build[float64](c.a), scale)
				b, values := times(a, random[float64](1, c.a.Cols)), slices.Clone(a.Values())
				x, report, err := sparse.SolveWith(par, a, b, sparse.Options{Ordering: sparse.OrderNatural})
				require.NoError(t, err)
				require.Equal(t, c.want, report.Method)
				require.Less(t, backwardError(a, x, b), 1e-15)
				require.InDelta(t, backwardError(a, x, b), report.BackwardError, 3e-16)
				require.InDelta(t, report.BackwardError, must(sparse.BackwardError(par, a, x, b)), 3e-16)
				require.Equal(t, values, a.Values())
			})
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	triplets := testmatrix.Convection(0.5, 8, 8)
	for k, i := range triplets.I {
		triplets.V[k] *= math.Pow(10, float64(i%9*20-80))
	}
	a := build[float64](triplets)
	requireNear(t, ones(64), must(sparse.Solve(par, a, times(a, ones(64)))), 1e-13)
}

func TestSmallestSizes(t *testing.T) {
	for _, a := range []*sparse.CSR[float64]{literal(), literal([]float64{3}), literal([]float64{2, 1}, []float64{1, 2})} {
		n, _ := a.Dims()
		b := times(a, ones(n))
		for method := range sparse.MethodLDL + 1 {
			x, _, err := sparse.SolveWith(par, a, b, sparse.Options{Method: method})
			require.NoError(t, err)
			requireNear(t, ones(n), x, 1e-15)
		}
		for _, iterate := range iterativeMethods {
			x := make([]float64, n)
			require.NoError(t, errOf(iterate(par, x, a, b, sparse.IterativeOptions[float64]{})))
			requireNear(t, ones(n), x, 1e-15)
		}
		require.Equal(t, n, must(sparse.CountEigenvalues(par, a, 0, 4, sparse.EigenOptions{})))
		values, _, err := sparse.EigenNear(par, a, 0, n, sparse.EigenOptions{})
		require.NoError(t, err)
		require.Len(t, values, n)
	}
	require.Equal(t, []float64{0, 0}, must(sparse.LeastSquares(par, build[float64](&testmatrix.Triplets{Rows: 3, Cols: 2}), ones(3))))
	require.Equal(t, []float64{0, 0}, must(sparse.LeastSquares(par, build[float64](&testmatrix.Triplets{Cols: 2}), nil)))
}

func TestTallLeastSquaresStaysSmall(t *testing.T) {
	a := build[float64](testmatrix.Random(1, serialSize(500, 200_000), 3, 3))
	x, report, err := sparse.SolveWith(par, a, times(a, ones(3)), sparse.Options{})
	require.NoError(t, err)
	requireNear(t, ones(3), x, 1e-14)
	require.Less(t, report.Bytes, int64(32*a.NNZ()))
}

func TestMillionUnknowns(t *testing.T) {
	if os.Getenv("GODPP_HUGE") == "" {
		t.Skip("needs about 1 GiB: set GODPP_HUGE=1")
	}
	a := build[float64](testmatrix.Laplacian(1000, 1000))
	requireNear(t, ones(1e6), must(sparse.Solve(par, a, times(a, ones(1e6)))), 1e-9)
}
