package dense_test

import (
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
)

func TestSlopeDoesNotDependOnTheRows(t *testing.T) {
	for _, m := range mattest.Sizes([]int{100, 10_000}, 1_000_000) {
		years := fill[float32](m, 2, func(i, j int) float64 { return math.Pow(2023+float64(i)/float64(m), float64(j)) })
		y := firstColumn(fill[float32](m, 1, func(i, _ int) float64 { return 5 + 3*(float64(years.At(i, 1))-2023) }))
		require.InDelta(t, 3, must(dense.LeastSquares(par, years, y))[1], 0.01)
		require.InDelta(t, 3, must(must(dense.PivotedQR(par, years, 0)).Solve(par, y))[1], 0.01)
		require.InDelta(t, 3, must(must(dense.QR(par, years)).Solve(par, y))[1], 0.01)

		stamps := fill[float64](m, 2, func(i, j int) float64 { return math.Pow(1.7e9+10*float64(i)/float64(m), float64(j)) })
		z := firstColumn(fill[float64](m, 1, func(i, _ int) float64 { return 5 + 2*(stamps.At(i, 1)-1.7e9) }))
		require.InDelta(t, 2, must(dense.LeastSquares(par, stamps, z))[1], 1e-5)
	}
}

func TestZeroColumnBesidePowers(t *testing.T) {
	a := fill[float64](1000, 7, func(i, j int) float64 { return math.Pow(float64(i), float64(j)) * float64(1-j/6) })
	want := []float64{1, 1e-3, 1e-6, 1e-9, 1e-12, 1e-15, 0}
	b := mattest.Product(view(a), linalg.Column(want))
	x, rank, err := dense.LeastSquaresMatrix(par, a, matrix(b), 0)
	require.NoError(t, err)
	require.Equal(t, 6, rank)
	require.InEpsilonSlice(t, want[:6], x.Data[:6], 1e-10)
	require.Zero(t, x.Data[6])
	require.Less(t, mattest.Distance(mattest.Product(view(a), view(x)), b), 2e-15*mattest.Norm(b))
}

func TestIndicatorsBesideAnIntercept(t *testing.T) {
	bothTypes(t, testIndicators[float32], testIndicators[float64])
}

// Sums of equal terms have rounding errors that do not cancel.
func testIndicators[T dense.Float](t *testing.T) {
	for _, m := range mattest.Sizes([]int{100, 500, 2000}, 60_000) {
		for _, groups := range []int{1, 3, 11} {
			a := fill[T](m, groups+1, func(i, j int) float64 {
				return map[bool]float64{true: 0.1 * float64(j+1)}[j == groups || j == i*groups/m]
			})
			_, rank, err := dense.LeastSquaresMatrix(par, a, random[T](1, m, 1), 0)
			require.NoError(t, err)
			require.Equal(t, groups, rank, "%d rows", m)
			requireRefused(t, failure(must(dense.QR(par, a)).Solve(par, randomVector[T](1, m))))
		}
	}
}

func TestGrowthGivesTheSolutionOrAnError(t *testing.T) {
	for _, w := range ways[float32]() {
		for n := 2; n <= 40 && !w.symmetric && !w.banded; n++ {
			a := wilkinson[float32](n)
			want := slices.Repeat([]float32{1.1}, n)
			x, err := w.solve(a, firstColumn(fill[float32](n, 1, mattest.Product(view(a), linalg.Column(want)).At)))
			if w.name != "LU" || !isRefusal(err) {
				require.NoError(t, err, "%s, order %d", w.name, n)
				require.InDeltaSlice(t, want, x, 1e-3, "%s, order %d", w.name, n)
			}
		}
	}
}

// No pivot of this matrix is small, but its inverse has elements of 2ⁿ.
func TestLargeInverseBehindGoodPivots(t *testing.T) {
	const n = 32
	a := fill[float32](n, n, func(i, j int) float64 { return map[int]float64{0: 1, 1: -2.1}[j-i] })
	b := firstColumn(rightSides(a, 1))
	for _, w := range ways[float32]() {
		if !w.symmetric && !w.shortest {
			require.True(t, isRefusal(failure(w.solve(a, b))), w.name)
		}
	}
	require.Equal(t, n-1, must(dense.PivotedQR(par, a, 0)).Rank())
}

func TestFactorsCheckEachMatrixAnew(t *testing.T) {
	const n = 14
	good, b := dominant[float64](1, n), randomVector[float64](1, n)
	for _, f := range []squareFactors[float64]{must(dense.LU(par, good)), must(dense.QR(par, good)), must(dense.BunchKaufman(par, good))} {
		must(f.Solve(par, b))
		if err := f.Refactor(par, hilbert(n)); err != nil {
			requireRefused(t, err)
		}
		for range 2 {
			requireRefused(t, failure(f.Solve(par, b)))
			requireRefused(t, failure(f.Inverse(par)))
			requireRefused(t, f.SolveInPlace(par, random[float64](1, n, 3)))
		}
		require.NoError(t, f.Refactor(par, good))
		must(f.Solve(par, b))
	}
	x, err := must(dense.Cholesky(par, hilbert(13))).Solve(par, b[:13])
	require.ErrorIs(t, err, solver.ErrIllConditioned)
	requireSolves(t, hilbert(13), linalg.Column(x), linalg.Column(b[:13]))
	require.ErrorIs(t, failure(dense.GeneralizedEigen(par, dominant[float64](1, 13), hilbert(13))), solver.ErrNotPositiveDefinite)
}

func TestWellScaledSystemsStillSolve(t *testing.T) {
	for _, w := range ways[float64]() {
		if !w.banded {
			require.NoError(t, failure(w.solve(hilbert(10), randomVector[float64](1, 10))), w.name)
		}
	}
	n := slices.Max(mattest.Sizes([]int{100}, 1200))
	a, b := random[float32](1, n, n), randomVector[float32](2, n)
	must(must(dense.LU(par, a)).Solve(par, b))
	must(must(dense.QR(par, a)).Solve(par, b))
	linalg.CopyPart(linalg.Upper, view(a).T(), view(a))
	must(must(dense.BunchKaufman(par, a)).Solve(par, b))
}

func TestSymmetryIsChecked(t *testing.T) {
	require.ErrorContains(t, failure(dense.Eigenvalues(par, dense.New(2, 2, []float64{0, 1, -2, -3}))), "a is not symmetric: (0, 1) is 1 and (1, 0) is -2")
	uses := map[string]entry{
		"as b": func(p policy.Policy, b wide) ([]float64, error) {
			return dense.GeneralizedEigenvalues(p, dense.Identity[float64](b.Rows), b)
		},
		"Refactor": func(p policy.Policy, a wide) ([]float64, error) {
			return nil, must(dense.CholeskyInPlace(p, dense.Identity[float64](a.Rows))).Refactor(p, a)
		},
		"Eigenvalues": entries["Eigenvalues"], "Eigen": entries["Eigen"], "GeneralizedEigen": entries["GeneralizedEigen"],
	}
	for _, w := range ways[float64]() {
		if w.symmetric {
			uses[w.name] = func(_ policy.Policy, a wide) ([]float64, error) { return w.solve(a, make([]float64, a.Rows)) }
		}
	}
	for name, run := range uses {
		for _, n := range mattest.Sizes([]int{3, 18}, 150) {
			for _, at := range [][2]int{{1, 0}, {n - 1, 0}, {n - 1, n - 2}} {
				i, j, a := at[0], at[1], dominant[float64](1, n)
				a.Set(i, j, math.Nextafter(a.At(j, i), 2))
				require.Equal(t, must(run(par, upperOnly(a))), must(run(par, a)), name)
				a.Set(i, j, 0)
				require.ErrorIs(t, failure(run(par, a)), policy.ErrInvalid, name)
				a.Set(j, j, 1e30)
				require.ErrorIs(t, failure(run(par, a)), policy.ErrInvalid, name)
				a.Set(i, j, math.NaN())
				require.ErrorIs(t, failure(run(par, a)), solver.ErrNotFinite, name)
			}
		}
	}
}

// mixedUnits returns a definite matrix that takes every function's careful path.
func mixedUnits(n int) wide {
	a := dominant[float64](1, n)
	return fill[float64](n, n, func(i, j int) float64 { return math.Ldexp(a.At(i, j), 20*(i%3+j%3)) })
}

func TestCancellationAndPanicsInMixedUnits(t *testing.T) {
	a := matrix(linalg.Clone(mattest.Begin(par), view(mixedUnits(4))))
	for name, run := range everyEntry() {
		t.Run(name, func(t *testing.T) {
			testkit.Interrupt(t, 100, func(p policy.Policy) ([]float64, error) {
				x, err := run(p, a)
				if errors.Is(err, solver.ErrIllConditioned) {
					err = nil
				}
				return x, err
			})
		})
	}
}

func TestInterruptedSolveDoesNotPassTheFactors(t *testing.T) {
	f, b := must(dense.Cholesky(par, hilbert(13))), randomVector[float64](1, 13)
	var left atomic.Int64
	for looks := int64(0); left.Load() <= 0; looks++ {
		require.NoError(t, f.Refactor(par, hilbert(13)))
		left.Store(looks)
		require.Error(t, failure(f.Solve(par.WithContext(testkit.Countdown(t.Context(), &left)), b)))
		require.ErrorIs(t, failure(f.Solve(par, b)), solver.ErrIllConditioned)
	}
}

func TestMemoryIsInProportion(t *testing.T) {
	// Each function of size returns work on an input with about that many elements.
	works := map[string]func(size int) func(policy.Policy) error{
		"tall and deficient": func(size int) func(policy.Policy) error {
			a := fill[float64](size/4, 4, func(i, j int) float64 { return math.Pow(float64(i), float64(j%3)) })
			return func(p policy.Policy) error { return failure(dense.LeastSquares(p, a, make([]float64, a.Rows))) }
		},
		"wide and deficient": func(size int) func(policy.Policy) error {
			a := fill[float64](4, size/4, func(i, j int) float64 { return math.Pow(float64(j), float64(i%3)) })
			return func(p policy.Policy) error { return failure(dense.LeastSquares(p, a, make([]float64, 4))) }
		},
		"tridiagonal with a penalty": func(size int) func(policy.Policy) error {
			ones, x := slices.Repeat([]float64{1}, size), make([]float64, size+1)
			a := dense.TridiagonalBatch[float64]{Count: 1, N: size + 1, Lower: ones, Upper: ones, Diagonal: append(slices.Repeat([]float64{4}, size), 1e30)}
			return func(p policy.Policy) error { return dense.SolveBatchTridiagonal(p, x, nil, a, x) }
		},
	}
	for name, run := range entries {
		for kind, system := range map[string]func(int) wide{"plain": func(n int) wide { return dominant[float64](1, n) }, "mixed units": mixedUnits} {
			works[name+", "+kind] = func(size int) func(policy.Policy) error {
				a := system(int(math.Sqrt(float64(size))))
				return func(p policy.Policy) error { return failure(run(p, a)) }
			}
		}
	}
	for name, work := range works {
		bytes := func(size int) int {
			run := work(size)
			return testkit.AllocatedBy(func() {
				err := run(policy.Seq.WithScratch(new(policy.Scratch)))
				require.True(t, err == nil || isRefusal(err), "%s: %v", name, err)
			})
		}
		require.Less(t, bytes(50_000), 25*bytes(5000), name)
	}
}
