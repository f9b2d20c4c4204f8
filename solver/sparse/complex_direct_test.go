package sparse_test

import (
	"math"
	"math/cmplx"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

// turned returns t with each entry (i, j) turned through the angle that is given for it.
func turned(t *testmatrix.Triplets, angle func(i, j float64) float64) *sparse.CSR[complex128] {
	values := testkit.Make(len(t.V), func(k int) complex128 { return cmplx.Rect(t.V[k], angle(float64(t.I[k]), float64(t.J[k]))) })
	return must(sparse.FromTriplets(par, t.Rows, t.Cols, t.I, t.J, values))
}

func hermitianAngle(i, j float64) float64 { return math.Sin(i-j) * (2 + math.Cos(i+j)) }
func anyAngle(i, j float64) float64       { return i*i + 2*j*i + j }

func phasors(n int) []complex128 {
	return testkit.Make(n, func(i int) complex128 { return cmplx.Rect(1+float64(i%3), float64(i)) })
}

func applied(a *sparse.CSR[complex128], x []complex128) []complex128 {
	rows, _ := a.Dims()
	y := make([]complex128, rows)
	for i := range y {
		for j, v := range a.Row(i) {
			y[i] += v * x[j]
		}
	}
	return y
}

func TestComplexSolvePicksTheMethod(t *testing.T) {
	side := serialSize(4, 10)
	grid, values := testmatrix.Helmholtz(3*side, 3*side)
	for name, c := range map[string]struct {
		a    *sparse.CSR[complex128]
		want sparse.Method
	}{
		"a chain":     {turned(testmatrix.Laplacian(30), hermitianAngle), sparse.MethodCholesky},
		"definite":    {turned(testmatrix.Laplacian(side, side, side), hermitianAngle), sparse.MethodCholesky},
		"indefinite":  {turned(testmatrix.Stokes(0, side, side), hermitianAngle), sparse.MethodLDL},
		"Helmholtz":   {must(sparse.FromTriplets(par, grid.Rows, grid.Cols, grid.I, grid.J, values)), sparse.MethodLDL},
		"unsymmetric": {turned(testmatrix.Convection(0.3, side, side, side), anyAngle), sparse.MethodLU},
		"a circuit":   {turned(testmatrix.Random(1, 50, 50, 2).Dominant().Shuffled(1, 2), anyAngle), sparse.MethodLU},
		"tall":        {turned(testmatrix.Random(1, 60, 40, 3).Dominant(), anyAngle), sparse.MethodQR},
	} {
		t.Run(name, func(t *testing.T) {
			rows, cols := c.a.Dims()
			want := phasors(cols)
			b := applied(c.a, want)
			x, report, err := sparse.SolveWith(par, c.a, b, sparse.Options{})
			require.NoError(t, err)
			require.Equal(t, c.want, report.Method)
			require.LessOrEqual(t, report.Refinements, 2)
			require.Less(t, report.BackwardError, 1e-15)
			requireSamePhasors(t, want, x, 1e-10)
			if rows != cols {
				return
			}
			f := must(sparse.LU(par, c.a))
			require.NoError(t, f.SolveTransposedInto(par, x, applied(must(sparse.Transpose(par, c.a)), want)))
			requireSamePhasors(t, want, x, 1e-9)
			requireSamePhasors(t, want, must(must(refactor.New(par, c.a)).Solve(par, b)), 1e-9)
			if c.want == sparse.MethodCholesky {
				g := must(sparse.Cholesky(par, c.a))
				requireSamePhasors(t, want, must(g.Solve(par, b)), 1e-12)
				requireSamePhasors(t, applied(must(sparse.Permute(par, c.a, g.Permutation(), g.Permutation())), want),
					applied(g.L(), applied(must(sparse.ConjugateTranspose(par, g.L())), want)), 1e-13)
				wantLog, _ := g.LogDet()
				log, sign := f.LogDet()
				requireSamePhasors(t, []complex128{wantLog, 1}, []complex128{log, sign}, 1e-12)
			}
		})
	}
	require.ErrorIs(t, errOf(sparse.LDL(par, must(sparse.FromTriplets(par, grid.Rows, grid.Cols, grid.I, grid.J, values)))), sparse.ErrNotSymmetric)
}

// The dependent columns are few in one matrix and many in the other, which takes the two ways to the least norm.
func TestComplexLeastSquares(t *testing.T) {
	for _, copies := range []int{0, 2, 60} {
		const rows, cols = 150, 70
		m := testmatrix.Random(1, rows, cols, 1).Dominant()
		for k, j := range m.J {
			if j < copies {
				m.Add(m.I[k], cols+j, 2*m.V[k])
			}
		}
		m.Cols += copies
		tall := turned(m, func(i, j float64) float64 { return anyAngle(i, math.Mod(j, cols)) + j })
		for _, a := range []*sparse.CSR[complex128]{tall, must(sparse.Transpose(par, tall))} {
			height, width := a.Dims()
			full, b := dense.New(height, width, make([]complex128, height*width)), phasors(height)
			for i := range height {
				for j, v := range a.Row(i) {
					full.Data[i*full.Stride+j] = v
				}
			}
			f := must(sparse.QR(par, a))
			require.Equal(t, cols, f.Rank())
			requireSamePhasors(t, must(dense.LeastSquares(par, full, b)), must(f.Solve(par, b)), 1e-11)
		}
	}
}

func TestComplexSafeguards(t *testing.T) {
	const n = 42
	rows, cols := powersOfTwo(1, n, 100), powersOfTwo(2, n, 100)
	m := testmatrix.Convection(0.4, 6, 7)
	for k := range m.V {
		m.V[k] *= rows[m.I[k]] * cols[m.J[k]]
	}
	a, want := turned(m, anyAngle), phasors(n)
	x := must(sparse.Solve(par, a, applied(a, testkit.Make(n, func(j int) complex128 { return want[j] / complex(cols[j], 0) }))))
	requireSamePhasors(t, want, testkit.Make(n, func(j int) complex128 { return x[j] * complex(cols[j], 0) }), 1e-12)

	// Turning whole rows and columns leaves a matrix singular.
	for _, other := range []float64{-1, 1, 2} {
		a := turned(floating(1, 1, 6, 7), func(i, j float64) float64 { return i + other*j })
		requireSingular(t, errOf(sparse.Solve(par, a, want)))
	}
}
