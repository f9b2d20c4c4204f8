package sparse_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/sparse"
)

type iterativeMethod[T sparse.Float] = func(policy.Policy, []T, sparse.Operator[T], []T, sparse.IterativeOptions[T]) (sparse.Iteration, error)

func iterative[T sparse.Float]() map[string]iterativeMethod[T] {
	return map[string]iterativeMethod[T]{"CG": sparse.CG[T], "MINRES": sparse.MINRES[T], "BiCGStab": sparse.BiCGStab[T], "GMRES": sparse.GMRES[T]}
}

func needsSymmetry(method string) bool { return method == "CG" || method == "MINRES" }

var iterativeMethods = iterative[float64]()

func relativeResidual[T sparse.Float](a *sparse.CSR[T], x, b []T) float64 {
	return floats.Distance(times(a, x), widen(b), 2) / floats.Norm(widen(b), 2)
}

func TestIterativeConverges(t *testing.T) {
	t.Run("float32", iterativeConverges[float32])
	t.Run("float64", iterativeConverges[float64])
}

func iterativeConverges[T sparse.Float](t *testing.T) {
	side := size(8, 24)
	for name, iterate := range iterative[T]() {
		t.Run(name, func(t *testing.T) {
			wind, incomplete := 0.4, sparse.ILU0[T]
			if needsSymmetry(name) {
				wind, incomplete = 0, sparse.IC0[T]
			}
			triplets := testmatrix.Convection(wind, side, side)
			for k := range triplets.V { // rows and columns of unequal sizes, which Jacobi evens out
				triplets.V[k] *= float64((1 + triplets.I[k]%5) * (1 + triplets.J[k]%5))
			}
			a, b := build[T](triplets), random[T](1, side*side)
			var counts []int
			for _, preconditioner := range []sparse.Operator[T]{nil, must(sparse.Jacobi(par, a)), must(incomplete(par, a))} {
				x, calls := make([]T, len(b)), 0
				result := must(iterate(par, x, a, b, sparse.IterativeOptions[T]{Preconditioner: preconditioner, Callback: func(at sparse.Iteration) error {
					calls++
					require.Equal(t, calls, at.Count)
					return nil
				}}))
				require.Equal(t, calls, result.Count)
				require.Less(t, result.Residual, math.Sqrt(eps[T]()))
				require.InEpsilon(t, relativeResidual(a, x, b), result.Residual, 0.05)
				require.Zero(t, must(iterate(par, x, a, b, sparse.IterativeOptions[T]{})).Count, "x is the first guess")
				counts = append(counts, calls)
			}
			require.IsDecreasing(t, counts)
		})
	}
}

func TestIterativeOnAFunction(t *testing.T) {
	n := size(100, 300_000)
	a := sparse.OperatorFunc[float64](func(_ policy.Policy, y, x []float64) error {
		for i := range y {
			y[i] = float64(1+i%3) * x[i]
		}
		return nil
	})
	for name, iterate := range iterativeMethods {
		for _, scale := range []float64{1e-200, 1e200} {
			b := testkit.Make(n, func(i int) float64 { return scale * float64(1+i%3) })
			var first []float64
			for _, p := range []policy.Policy{policy.Seq, policy.Device} {
				x := make([]float64, n)
				require.LessOrEqual(t, must(iterate(p, x, a, b, sparse.IterativeOptions[float64]{})).Count, 3, "%s: one for each eigenvalue", name)
				if first == nil {
					first = x
				}
				require.True(t, floats.Equal(first, x))
			}
			floats.Scale(1/scale, first)
			requireNear(t, ones(n), first, 1e-9)
		}
	}
}

func TestIterativeAtExtremeScales(t *testing.T) {
	for name, iterate := range iterativeMethods {
		for _, scale := range []float64{1e-200, 1e200} {
			a, x := scaled(build[float64](testmatrix.Laplacian(5, 5)), scale), make([]float64, 25)
			require.NoError(t, errOf(iterate(par, x, a, times(a, ones(25)), sparse.IterativeOptions[float64]{})), name)
			requireNear(t, ones(25), x, 1e-6)
		}
	}
}

// Without fill, an incomplete factorization is the complete one.
func TestIncompleteFactorsAreExactOnABand(t *testing.T) {
	band := testmatrix.Laplacian(40)
	for i := range 38 {
		band.Add(i, i+2, 0.3)
	}
	unsymmetric, symmetric, b := build[float64](band.Dominant()), build[float64](band.Symmetrized().Dominant()), random[float64](1, 40)
	for a, preconditioner := range map[*sparse.CSR[float64]]sparse.Operator[float64]{
		unsymmetric: must(sparse.ILU0(par, unsymmetric)), symmetric: must(sparse.IC0(par, symmetric)),
	} {
		x := make([]float64, len(b))
		require.NoError(t, preconditioner.Apply(par, x, b))
		require.Less(t, backwardError(a, x, b), 1e-15)
	}
}

func TestPreconditionerFaults(t *testing.T) {
	// Kershaw's matrix is positive definite, but plain IC(0) breaks down on it.
	kershaw := literal([]float64{3, -2, 0, 2}, []float64{-2, 3, -2, 0}, []float64{0, -2, 3, -2}, []float64{2, 0, -2, 3})
	x := make([]float64, 4)
	must(sparse.CG(par, x, kershaw, times(kershaw, ones(4)), sparse.IterativeOptions[float64]{Preconditioner: must(sparse.IC0(par, kershaw))}))
	requireNear(t, ones(4), x, 1e-7)

	hollow := literal([]float64{1, 1}, []float64{1, 0})
	requireColumn(t, errOf(sparse.Jacobi(par, hollow)), solver.ErrSingular, 1)
	requireColumn(t, errOf(sparse.ILU0(par, hollow)), solver.ErrSingular, 1)
	requireColumn(t, errOf(sparse.ILU0(par, literal([]float64{1, 1}, []float64{1, 1}))), solver.ErrSingular, 1)
	requireColumn(t, errOf(sparse.IC0(par, hollow)), solver.ErrNotPositiveDefinite, 1)
	requireColumn(t, errOf(sparse.IC0(par, literal([]float64{1, 100}, []float64{100, 1}))), solver.ErrNotPositiveDefinite, 1)
}

func TestIterativeFaults(t *testing.T) {
	a, b, stop := build[float64](testmatrix.Laplacian(100)), ones(100), errors.New("stop")
	type options = sparse.IterativeOptions[float64]
	for name, iterate := range iterativeMethods {
		t.Run(name, func(t *testing.T) {
			x := make([]float64, 100)
			result, err := iterate(par, x, a, b, options{MaxIterations: 5})
			require.ErrorIs(t, err, solver.ErrNoConvergence)
			require.Equal(t, 5, result.Count)
			require.InEpsilon(t, relativeResidual(a, x, b), result.Residual, 1e-9)

			stopped := make([]float64, 100)
			_, err = iterate(par, stopped, a, b, options{Callback: func(at sparse.Iteration) error { return map[int]error{5: stop}[at.Count] }})
			require.ErrorIs(t, err, stop)
			require.Equal(t, x, stopped, "x is the last iterate")

			operator := func(f func(y []float64) error) sparse.OperatorFunc[float64] {
				return func(_ policy.Policy, y, _ []float64) error { return f(y) }
			}
			require.ErrorIs(t, errOf(iterate(par, x, operator(func([]float64) error { return stop }), b, options{})), stop)
			require.ErrorIs(t, errOf(iterate(par, x, a, b, options{Preconditioner: operator(func(y []float64) error {
				floats.AddConst(math.NaN(), y)
				return nil
			})})), solver.ErrNotFinite)
			func() {
				defer func() { require.IsType(t, &policy.PanicError{}, recover()) }()
				_, _ = iterate(par, ones(100), operator(func([]float64) error { panic(stop) }), b, options{})
			}()
			require.Error(t, errOf(iterate(par, make([]float64, 2), literal([]float64{1, 0}, []float64{0, 0}), ones(2), options{})), "there is no solution")
		})
	}
	require.ErrorIs(t, errOf(sparse.CG(par, make([]float64, 100), scaled(a, -1), b, options{})), solver.ErrNotPositiveDefinite)
}

// For a rotation, A·r is orthogonal to r, which breaks the textbook BiCGStab at once.
func TestBreakdown(t *testing.T) {
	rotation := literal([]float64{0, 1}, []float64{-1, 0})
	for _, name := range []string{"BiCGStab", "GMRES"} {
		x := make([]float64, 2)
		require.NoError(t, errOf(iterativeMethods[name](par, x, rotation, []float64{1, -1}, sparse.IterativeOptions[float64]{})), fmt.Sprint(name, x))
		requireNear(t, ones(2), x, 1e-7)
	}
}
