package sparse_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/gputest"
	"github.com/godpp/godpp/solver/sparse"
	"github.com/godpp/godpp/vector"
)

// These tests run on a card under the build tag gpu, and otherwise on a stand-in.

func TestGPUHasTheProperties(t *testing.T) {
	tests := []func(*testing.T){TestMulDense, TestBreakdown, TestIterativeAtExtremeScales, TestIterativeWithHalfTheUnknownsInOtherUnits, TestSymmetryBesideAPenalty}
	if gputest.Thorough {
		tests = append(tests, TestIterativeSolversInAnyUnits, TestIterativeWithAPenaltyBoundary, TestIterativeWithAMildPenalty,
			TestADecayingSolutionTakesFewIterations, TestIterativeWithTwoUnknownsTied, TestAnInclusionTooStiffForFloat32)
	}
	gputest.Rerun(t, []*policy.Policy{&par, &seq}, tests...)
}

// anywhere returns an operator of the host's as one that takes resident vectors too.
func anywhere[T sparse.Float](a sparse.Operator[T]) sparse.Operator[T] {
	return sparse.OperatorFunc[T](func(p policy.Policy, y, x []T) error {
		in, out := make([]T, len(x)), make([]T, len(y))
		return errors.Join(vector.Copy(p, in, x), a.Apply(policy.Seq, out, in), vector.Copy(p, y, out))
	})
}

func onCard(t *testing.T, p policy.Policy, a *sparse.CSR[float64]) *sparse.CSR[float64] {
	return must(a.WithValues(gputest.Resident(t, p, a.Values())))
}

func TestIterativeOnResidentData(t *testing.T) {
	gpu, a := gputest.Policy(t), build[float64](testmatrix.Laplacian(13, 11))
	want := random[float64](1, 13*11)
	kept, b := onCard(t, gpu, a), gputest.Resident(t, gpu, times(a, want))
	for name, iterate := range iterativeMethods {
		for _, operator := range []sparse.Operator[float64]{a, kept, asFunction(kept)} {
			for _, preconditioner := range []sparse.Operator[float64]{nil, must(sparse.Jacobi(gpu, kept)), must(sparse.Jacobi(par, a))} {
				x := gputest.Resident(t, gpu, make([]float64, len(want)))
				_, err := iterate(gpu, x, operator, b, sparse.IterativeOptions[float64]{Preconditioner: preconditioner, Tolerance: 1e-10})
				require.NoError(t, err, name)
				requireNear(t, want, gputest.Fetch(t, gpu, x), 1e-7)
			}
		}
		_, err := iterate(gpu, make([]float64, len(want)), kept, b, sparse.IterativeOptions[float64]{Preconditioner: must(sparse.ILU0(par, a))})
		require.ErrorIs(t, err, errors.ErrUnsupported, name)
	}
}

func TestIterativeFaultsOnAGPU(t *testing.T) {
	gpu, o := gputest.Policy(t), sparse.IterativeOptions[float64]{}
	cg := func(a *sparse.CSR[float64], b ...float64) error {
		return errOf(sparse.CG(gpu, make([]float64, 2), onCard(t, gpu, a), gputest.Resident(t, gpu, b), o))
	}
	spoiled := literal([]float64{2, 1}, []float64{1, 2})
	require.ErrorIs(t, cg(spoiled, 1, math.Inf(1)), solver.ErrNotFinite)
	require.NoError(t, cg(spoiled, 1e200, 3e200))
	spoiled.Values()[1] = math.Nextafter(1, 2)
	require.NoError(t, cg(spoiled, 1, 3))
	spoiled.Values()[1] = math.NaN()
	require.ErrorIs(t, cg(spoiled, 1, 3), solver.ErrNotFinite)
	require.ErrorIs(t, errOf(sparse.Jacobi(gpu, onCard(t, gpu, spoiled))), solver.ErrNotFinite)
	require.ErrorIs(t, cg(literal([]float64{2, 1}, []float64{0, 2}), 1, 3), sparse.ErrNotSymmetric)
	require.ErrorIs(t, cg(literal([]float64{1, 2}, []float64{2, 1}), 1, -1), solver.ErrNotPositiveDefinite)
	require.ErrorIs(t, errOf(sparse.Jacobi(gpu, literal([]float64{1, 2}, []float64{2, 0}))), solver.ErrSingular)
}

func TestIterativeKeepsItsVectorsOnTheCard(t *testing.T) {
	g, gpu := gputest.New(t)
	a := onCard(t, gpu, build[float64](testmatrix.Laplacian(13, 11)))
	b, live := gputest.Resident(t, gpu, random[float64](1, 13*11)), g.Live.Load()
	for name, iterate := range iterativeMethods {
		x, before := make([]float64, len(b)), g.Uploaded.Load()+g.Downloaded.Load()
		require.NoError(t, errOf(iterate(gpu, x, a, b, sparse.IterativeOptions[float64]{})))
		require.Equal(t, int64(2*8*len(x)), g.Uploaded.Load()+g.Downloaded.Load()-before, "%s moves only x, up and down", name)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	x, o := make([]float64, len(b)), sparse.IterativeOptions[float64]{Callback: func(sparse.Iteration) error { cancel(); return nil }}
	require.ErrorIs(t, errOf(sparse.CG(gpu.WithContext(ctx), x, a, b, o)), context.Canceled)
	require.NotZero(t, slices.Max(x), "the last iterate")
	require.Equal(t, live, g.Live.Load())
}

func TestDirectSolversOnAGPU(t *testing.T) {
	gpu := gputest.Policy(t)
	for k, m := range squareProblems(1) {
		inEveryUnits(t, m, 1, func(t *testing.T, kind string, s restated) {
			x, report, err := sparse.SolveWith(gpu, onCard(t, gpu, s.a), gputest.Resident(t, gpu, s.b), sparse.Options{})
			require.NoError(t, err)
			s.requireSolution(t, x, 1e-11)
			require.Equal(t, kind == "symmetric" && (k == 0 || k == 4), report.Method == sparse.MethodCholesky)
		})
	}
	tall := testmatrix.Random(1, 40, 12, 3).Dominant()
	inEveryUnits(t, tall, 1, func(t *testing.T, kind string, s restated) {
		if x, err := sparse.LeastSquares(gpu, s.a, s.b); err == nil || kind == "columns" {
			require.NoError(t, err)
			s.requireSolution(t, x, 1e-9)
		} else if !errors.Is(err, errors.ErrUnsupported) {
			requireSingular(t, err)
		}
	})
	indefinite := literal([]float64{1, 2}, []float64{2, 1})
	for _, a := range []*sparse.CSR[float64]{build[float64](tall), must(sparse.Transpose(par, build[float64](tall))), indefinite, new(sparse.CSR[float64])} {
		rows, _ := a.Dims()
		want := must(sparse.Solve(par, a, random[float64](2, rows)))
		require.InDeltaSlice(t, want, must(sparse.Solve(gpu, a, random[float64](2, rows))), 1e-11)
		require.InDeltaSlice(t, want, must(sparse.Solve(gpu, sparse.Convert[float32](a), random[float32](2, rows))), 1e-4)
	}
	_, _, err := sparse.SolveWith(gpu, indefinite, ones(2), sparse.Options{Method: sparse.MethodCholesky})
	require.ErrorIs(t, err, solver.ErrNotPositiveDefinite)
	_, _, err = sparse.SolveWith(gpu, indefinite, ones(2), sparse.Options{Method: sparse.MethodLU})
	require.ErrorIs(t, err, errors.ErrUnsupported)
}

func TestLargeQRIsRefusedOnAGPU(t *testing.T) {
	gpu, arrow, tall := gputest.Policy(t), testmatrix.Laplacian(6000), testmatrix.Laplacian(6000)
	tall.Rows *= 2
	for j := range arrow.Cols {
		arrow.Add(0, j, 1)     // R is full
		tall.Add(6000+j, j, 1) // R is a band, but the reflectors are long
	}
	for m, cause := range map[*testmatrix.Triplets]string{testmatrix.Convection(0.4, 22, 22, 22): "operations", arrow: "factors", tall: "factors"} {
		_, _, err := sparse.SolveWith(gpu, build[float64](m), ones(m.Rows), sparse.Options{Permutation: testkit.Make(m.Cols, func(j int) int { return j })})
		require.ErrorIs(t, err, errors.ErrUnsupported)
		require.ErrorContains(t, err, cause+", and it has")
	}
}

func TestSingularMatricesOnAGPU(t *testing.T) {
	gpu := gputest.Policy(t)
	for n := 2; n < 60; n += 5 { // a chain of uneven springs, with free ends
		weights, chain := random[float64](uint64(n), n), &testmatrix.Triplets{Rows: n, Cols: n}
		for i := range n - 1 {
			weight := math.Exp(2 * weights[i])
			chain.Add(i, i, weight)
			chain.Add(i+1, i+1, weight)
			chain.Add(i, i+1, -weight)
			chain.Add(i+1, i, -weight)
		}
		requireSingular(t, errOf(sparse.Solve(gpu, build[float64](chain), ones(n))))
		requireSingular(t, errOf(sparse.Solve(gpu, build[float32](chain), slices.Repeat([]float32{1}, n))))
	}
	require.ErrorIs(t, errOf(sparse.Solve(gpu, literal([]float64{1, 0}, []float64{2, 0}), ones(2))), solver.ErrSingular)
	require.ErrorIs(t, errOf(sparse.LeastSquares(gpu, literal([]float64{1, 2}, []float64{2, 4}, []float64{3, 6}), ones(3))), errors.ErrUnsupported)
}

func TestComplexNumbersAreRefusedOnAGPU(t *testing.T) {
	gpu, x := gputest.Policy(t), []complex128{1}
	a := must(sparse.FromTriplets(policy.Seq, 1, 1, []int{0}, []int{0}, x))
	for k, err := range []error{
		sparse.MulVec(gpu, []complex128{0}, a, x), errOf(sparse.Solve(gpu, a, x)), errOf(sparse.Jacobi(gpu, a)),
		errOf(sparse.CG(gpu, []complex128{0}, a, x, sparse.IterativeOptions[complex128]{})),
	} {
		require.ErrorIs(t, err, errors.ErrUnsupported, "call %d", k)
	}
}
