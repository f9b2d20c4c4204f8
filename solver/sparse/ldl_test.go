package sparse_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/sparse"
)

func ExampleLDL() {
	// The least x² + y² with x + y = 2, by a Lagrange multiplier.
	a, _ := sparse.FromTriplets(policy.Par, 3, 3, []int{0, 1, 0, 1, 2, 2}, []int{0, 1, 2, 2, 0, 1}, []float64{2, 2, 1, 1, 1, 1})
	f, _ := sparse.LDL(policy.Par, a)
	x, _ := f.Solve(policy.Par, []float64{0, 0, 2})
	fmt.Println(x)
	fmt.Println(f.Inertia())
	// Output:
	// [1 1 -2]
	// 2 1 0
}

func inertiaOf(f *sparse.LDLFactors[float64]) [3]int {
	positive, negative, zero := f.Inertia()
	return [3]int{positive, negative, zero}
}

func TestSaddlePoints(t *testing.T) {
	side := serialSize(5, 40)
	for _, regularization := range []float64{0, 1e-8} {
		m := testmatrix.Stokes(regularization, side, side)
		a, want, pressures := build[float64](m), random[float64](1, m.Rows), side*side-1
		x, report, err := sparse.SolveWith(par, a, times(a, want), sparse.Options{})
		require.NoError(t, err)
		require.Equal(t, sparse.MethodLDL, report.Method)
		requireNear(t, want, x, 1e-9)
		planned := must(sparse.AnalyzeCholesky(par, a, sparse.Options{})).Stats().Entries
		require.Less(t, report.Entries, 2*planned, "delayed pivots add little")
		require.Less(t, must(sparse.LU(par, a)).Stats().Entries, 5*planned)
		require.Equal(t, [3]int{m.Rows - pressures, pressures, 0}, inertiaOf(must(sparse.LDL(par, a))))
	}
}

func TestLDLInAnyUnits(t *testing.T) {
	for seed := range uint64(serialSize(1, 6)) {
		for _, m := range []*testmatrix.Triplets{
			testmatrix.Stokes(0, 5, 4), testmatrix.Laplacian(7, 6).Shifted(4), penalized(testmatrix.Laplacian(6, 6).Shifted(1.3), 6, 1e30),
		} {
			want := inertiaOf(must(sparse.LDL(par, build[float64](m))))
			require.Zero(t, want[2])
			inEveryUnits(t, m, seed, func(t *testing.T, kind string, s restated) {
				s.requireSolution(t, must(sparse.Solve(par, s.a, s.b)), 1e-10)
				if kind == "symmetric" {
					f := must(sparse.LDL(par, s.a))
					require.Equal(t, want, inertiaOf(f))
					s.requireSolution(t, must(f.Solve(par, s.b)), 1e-9)
				}
			})
		}
	}
}

func TestLDLRebuilds(t *testing.T) {
	for _, shift := range []float64{-1, 1.3, 2.9, 4} {
		a := build[float64](testmatrix.Laplacian(7, 6).Shifted(shift))
		wantLog, wantSign := mat.LogDet(a.Mat())
		f := must(sparse.LDL(par, a))
		parts := f.Parts()
		var want mat.Dense
		want.Apply(func(i, j int, v float64) float64 {
			return v * parts.Scale[parts.Order[i]] * parts.Scale[parts.Order[j]]
		},
			must(sparse.Permute(par, a, parts.Order, parts.Order)).Mat())
		requireClose(t, &want, product(product(parts.L.Mat(), parts.D.Mat()), parts.L.Mat().T()), 1e-13)
		log, sign := f.LogDet()
		require.Equal(t, wantSign, sign)
		require.InDelta(t, wantLog, log, 1e-10)
	}
}

func TestInertiaOfSingularMatrices(t *testing.T) {
	f := must(sparse.LDL(par, literal([]float64{0, 1, 0}, []float64{1, 0, 0}, []float64{0, 0, 0})))
	require.Equal(t, [3]int{1, 1, 1}, inertiaOf(f))
	requireColumn(t, errOf(f.Solve(par, ones(3))), solver.ErrSingular, 2)
	log, sign := f.LogDet()
	require.Equal(t, []float64{math.Inf(-1), 0, math.Inf(1)}, []float64{log, sign, must(f.Condition(par))})

	// The grid's eigenvalue 4 has as many vectors as its side is long.
	require.Equal(t, [3]int{36, 36, 9}, inertiaOf(must(sparse.LDL(par, build[float64](testmatrix.Laplacian(9, 9).Shifted(4))))))

	// Rounding hides these.
	for seed := range uint64(serialSize(2, 10)) {
		m := floating(seed, 1, 9, 9)
		units := powersOfTwo(seed, m.Rows, 100)
		for _, a := range []*sparse.CSR[float64]{build[float64](m), restate(m, ones(m.Rows), units, units).a} {
			f := must(sparse.LDL(par, a))
			require.Equal(t, [3]int{80, 0, 1}, inertiaOf(f))
			requireSingular(t, errOf(f.Solve(par, random[float64](1, m.Rows))))
		}
	}
}
