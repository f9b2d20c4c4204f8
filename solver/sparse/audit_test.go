package sparse_test

import (
	"errors"
	"math"
	"math/cmplx"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/gputest"
	"github.com/godpp/godpp/solver/sparse"
)

// hanging returns two plates of 64 nodes, the second of which is held only by one link to the first.
func hanging(link float64) *testmatrix.Triplets {
	m, free := plate(8, 1, uniform), plate(8, 0, uniform)
	m.Rows, m.Cols = 128, 128
	for k, v := range free.V {
		m.Add(free.I[k]+64, free.J[k]+64, v)
	}
	tie(m, 40, 90, link)
	return m
}

func nearOne(n int) []float64 {
	noise := random[float64](1, n)
	return testkit.Make(n, func(i int) float64 { return 1 + noise[i] })
}

// withLSQR returns every method, for a matrix with the given transpose.
func withLSQR[T sparse.Float](transpose sparse.Operator[T]) map[string]iterativeMethod[T] {
	methods := iterative[T]()
	methods["LSQR"] = func(p policy.Policy, x []T, a sparse.Operator[T], b []T, _ sparse.IterativeOptions[T]) (sparse.Iteration, error) {
		return sparse.LSQR(p, x, a, b, sparse.LSQROptions[T]{Adjoint: transpose})
	}
	return methods
}

func requireNearOrGaveUp(t *testing.T, want, x []float64, tolerance float64, err error) {
	t.Helper()
	if err == nil {
		requireNear(t, want, x, tolerance)
	} else {
		requireGaveUp(t, err)
	}
}

func TestABarelyHeldRegionOutOfSight(t *testing.T) {
	gpu := gputest.Policy(t)
	for _, m := range []*testmatrix.Triplets{hanging(1e-6), hanging(1e-9), sealedPlate(1e-10)} {
		a, want := build[float64](m), nearOne(m.Rows)
		mixed := restate(m, want, powersOfTwo(1, m.Rows, 30), ones(m.Rows))
		for name, iterate := range withLSQR[float64](a) {
			t.Run(name, func(t *testing.T) {
				check := func(p policy.Policy, a sparse.Operator[float64], b []float64) {
					x := make([]float64, len(b))
					_, err := iterate(p, x, a, b, iterativeOptions{})
					if requireNearOrGaveUp(t, want, x, 1e-3, err); needsSymmetry(name) {
						require.NoError(t, err)
					}
				}
				check(par, asFunction(a), times(a, want))
				if needsSymmetry(name) {
					check(gpu, a, times(a, want))
				} else if name != "LSQR" {
					check(par, mixed.a, mixed.b)
				}
			})
		}
	}
}

func TestABarelyHeldRegionWithPhases(t *testing.T) {
	m, phase := hanging(1e-9), func(i int) complex128 { return cmplx.Rect(1, float64(i)) }
	values := testkit.Make(len(m.V), func(k int) complex128 { return complex(m.V[k], 0) * phase(m.I[k]-m.J[k]) })
	a, want := must(sparse.FromTriplets(par, m.Rows, m.Cols, m.I, m.J, values)), testkit.Make(m.Rows, phase)
	x := make([]complex128, m.Rows)
	require.NoError(t, errOf(sparse.CG(par, x, a, plainProduct(a.CMat(), want), sparse.IterativeOptions[complex128]{})))
	requireSamePhasors(t, want, x, 1e-3)

	// A load on the free plate leaves a large residual with almost no gradient.
	b := want
	clear(x)
	if _, err := sparse.LSQR(par, x, a, b, sparse.LSQROptions[complex128]{}); err == nil {
		require.InEpsilon(t, 64e9, cmplx.Abs(x[100]), 1e-3)
	} else {
		requireGaveUp(t, err)
	}
}

func TestFloat32IsRightOrRefuses(t *testing.T) {
	hilbert := &testmatrix.Triplets{Rows: 10, Cols: 10}
	for k := range 100 {
		hilbert.Add(k/10, k%10, 1/float64(k/10+k%10+1))
	}
	chain := build[float32](testmatrix.Laplacian(120))
	for problem, a := range map[string]*sparse.CSR[float32]{
		"Hilbert": build[float32](hilbert), "beam": must(sparse.Mul(par, chain, chain)), "inclusion": build[float32](inclusion(12, 1e3)),
	} {
		n, _ := a.Dims()
		want, b := random[float32](1, n), make([]float32, n)
		require.NoError(t, sparse.MulVec(par, b, a, want))
		for name, iterate := range withLSQR[float32](a) {
			t.Run(problem+"/"+name, func(t *testing.T) {
				x := make([]float32, n)
				_, err := iterate(seq, x, a, b, sparse.IterativeOptions[float32]{})
				if problem != "Hilbert" || !errors.Is(err, solver.ErrNotPositiveDefinite) { // which it is not, in float32
					requireNearOrGaveUp(t, widen(want), widen(x), 0.04, err)
				}
			})
		}
	}
}

func TestASingularFunctionStillSolves(t *testing.T) {
	a := build[float64](plate(12, 0, uniform))
	for _, imbalance := range []float64{0, 1e-10} {
		b := times(a, nearOne(144))
		b[0] += imbalance
		for name, iterate := range withLSQR[float64](a) {
			if imbalance == 0 || needsSymmetry(name) || name == "LSQR" {
				x := make([]float64, len(b))
				require.NoError(t, errOf(iterate(par, x, asFunction(a), b, iterativeOptions{})), "%s, out of balance by %g", name, imbalance)
				require.Less(t, relativeResidual(a, x, b), 2e-8)
			}
		}
	}
}

func TestWhatPaysForASecondSolve(t *testing.T) {
	even, stiff := build[float64](testmatrix.Laplacian(20, 20)), build[float64](inclusion(20, 1e6))
	extraSteps := func(a sparse.Operator[float64], tolerance float64) float64 {
		steps := 0
		counter := sparse.OperatorFunc[float64](func(_ policy.Policy, y, x []float64) error {
			steps++
			copy(y, x)
			return nil
		})
		o := iterativeOptions{Preconditioner: counter, Tolerance: tolerance}
		count := must(sparse.CG(par, make([]float64, 400), a, nearOne(400), o)).Count
		return float64(steps-count) / float64(count)
	}
	require.Zero(t, extraSteps(even, 0))
	require.Equal(t, extraSteps(stiff, math.Sqrt(eps[float64]())), extraSteps(stiff, 0))
	require.Zero(t, extraSteps(asFunction(even), 1e-8))
	require.InDelta(t, 0.8, extraSteps(asFunction(even), 0), 0.5)
}
