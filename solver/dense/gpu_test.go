package dense_test

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
	"github.com/godpp/godpp/solver/internal/gputest"
)

// These tests run on a card under the build tag gpu, and otherwise on a stand-in.

func TestGPUHasTheProperties(t *testing.T) {
	tests := []func(*testing.T){
		TestQRBesideAPenalty, TestStiffSpringIsRefused, TestNoMethodTrustsHilbert12, TestGeneralizedEigenBesideAPenalty,
		TestTriangularSolveChecksItsAccuracy, TestBarelyIndependentColumnIsRightOrDropped, TestSpectraBesideAPenalty,
		TestInertiaOfSingularMatrix, TestDeterminants, TestConditionWhereTheNormOverflows, TestFailureNamesTheColumn,
		TestBlocksOfOneMatrix, TestSymmetryIsChecked, TestFactorsCheckEachMatrixAnew, TestBadMatrices,
		TestIllConditionedComesWithTheSolution, TestSolveSurvivesPivotGrowth, TestLeastSquaresTolerance, TestWideSystemsIgnoreUnits,
		TestQRBesideALargeResidual,
	}
	if gputest.Thorough {
		tests = append(tests,
			TestSolutionsIgnoreUnits, TestDependentColumnsInAnyUnits, TestSingularSystemsAreRefused, TestSpectraIgnoreUnits, TestChainSolvesInAnyUnits,
			TestNoErrorMeansCorrectDigits, TestCholeskyTakesAComputedInverse, TestFitWithAConstraint, TestCholesky, TestLU, TestBunchKaufman, TestQR, TestSolve, TestSolveIgnoresUnits, TestLeastSquares,
			TestLongDependentColumns, TestSolveWithColumnsInFarApartUnits, TestEigen, TestSVD, TestGeneralizedEigen, TestSVDOfColumnsThatUnderflow,
			TestProducts, TestSolveTriangular, TestBatchesOfExtremeScale, TestBatchCholeskyRefusesIndefinite, TestSmallestBatches,
			TestBatchesRefuseSingularSystems, TestBatchesSolveBadlyScaledSystems, TestSlopeDoesNotDependOnTheRows, TestZeroColumnBesidePowers,
			TestIndicatorsBesideAnIntercept, TestGrowthGivesTheSolutionOrAnError, TestLargeInverseBehindGoodPivots, TestWellScaledSystemsStillSolve)
	}
	gputest.Rerun(t, []*policy.Policy{&par}, tests...)
}

type reusableFactors interface {
	SolveMatrix(policy.Policy, wide) (wide, error)
	SolveInPlace(policy.Policy, wide) error
	Refactor(policy.Policy, wide) error
	LogDet() (log, sign float64)
}

type factorizer = func(policy.Policy, wide) (reusableFactors, error)

func factorizerOf[F reusableFactors](factor func(policy.Policy, wide) (F, error)) factorizer {
	return func(p policy.Policy, a wide) (reusableFactors, error) { return factor(p, a) }
}

// factorizers has each factorization, and its form in place.
var factorizers = map[string][2]factorizer{
	"Cholesky":     {factorizerOf(dense.Cholesky[float64]), factorizerOf(dense.CholeskyInPlace[float64])},
	"LU":           {factorizerOf(dense.LU[float64]), factorizerOf(dense.LUInPlace[float64])},
	"BunchKaufman": {factorizerOf(dense.BunchKaufman[float64]), factorizerOf(dense.BunchKaufmanInPlace[float64])},
	"QR":           {factorizerOf(dense.QR[float64]), factorizerOf(dense.QRInPlace[float64])},
}

func onCard(t *testing.T, p policy.Policy, m wide) wide {
	m.Data = gputest.Resident(t, p, m.Data)
	return m
}

func fromCard(t *testing.T, p policy.Policy, m wide) wide {
	m.Data = gputest.Fetch(t, p, m.Data)
	return m
}

func TestFactorsMoveBetweenTheHostAndAGPU(t *testing.T) {
	const n = 70
	gpu, a, b := gputest.Policy(t), dominant[float64](1, n), random[float64](2, n, 3)
	for name, factor := range factorizers {
		t.Run(name, func(t *testing.T) {
			want, _ := must(factor[0](par, a)).LogDet()
			for _, f := range []reusableFactors{must(factor[0](gpu, onCard(t, gpu, a))), must(factor[0](par, a)), must(factor[1](gpu, clone(a)))} {
				var solves sync.WaitGroup
				for _, p := range []policy.Policy{gpu, policy.Seq, gpu, par} {
					solves.Go(func() {
						got, _ := f.LogDet()
						assert.InEpsilon(t, want, got, 1e-12)
						if x, err := f.SolveMatrix(p, b); assert.NoError(t, err) {
							assert.Less(t, mattest.Distance(mattest.Product(view(a), view(x)), view(b)), 1e-12)
						}
					})
				}
				solves.Wait()
				for seed, order := range [][2]policy.Policy{{gpu, par}, {par, gpu}, {gpu, gpu}} {
					other := dominant[float64](uint64(3+seed), n)
					require.NoError(t, f.Refactor(order[0], other))
					requireSolves(t, other, view(must(f.SolveMatrix(order[1], b))), view(b))
				}
			}
		})
	}
}

// The gaps of these matrices hold NaN, which must be neither read nor overwritten.
func TestResidentMatricesInPlace(t *testing.T) {
	const n = 70
	gpu, a, b := gputest.Policy(t), dominant[float64](1, n), random[float64](2, n, 3)
	for name, factor := range factorizers {
		t.Run(name, func(t *testing.T) {
			storage, x, want := onCard(t, gpu, a), onCard(t, gpu, b), clone(a)
			f := must(factor[1](gpu, storage))
			must(factor[1](par, want))
			got := fromCard(t, gpu, storage)
			require.Equal(t, slices.IndexFunc(a.Data, math.IsNaN), slices.IndexFunc(got.Data, math.IsNaN))
			for i := range n {
				for j := i; j < n; j++ {
					require.InDelta(t, math.Abs(want.At(i, j)), math.Abs(got.At(i, j)), 1e-10)
				}
			}
			require.NoError(t, f.SolveInPlace(gpu, x))
			requireSolves(t, a, view(fromCard(t, gpu, x)), view(b))
			requireSolves(t, a, view(must(f.SolveMatrix(par, b))), view(b))
			require.ErrorIs(t, f.SolveInPlace(gpu, storage), policy.ErrInvalid)
			require.ErrorIs(t, f.Refactor(par, a), policy.ErrInvalid)
		})
	}
}

func TestOnlyVectorsCrossTheBus(t *testing.T) {
	const n = 300
	g, gpu := gputest.New(t)
	a, b := onCard(t, gpu, dominant[float64](1, n)), onCard(t, gpu, random[float64](2, n, 1))
	requireFewBytes := func(name string, work func()) {
		before := g.Uploaded.Load() + g.Downloaded.Load()
		work()
		require.Less(t, g.Uploaded.Load()+g.Downloaded.Load()-before, int64(8*n*n/8), name)
	}
	requireFewBytes("Solve", func() { must(dense.SolveMatrix(gpu, a, b)) })
	for name, factor := range factorizers {
		requireFewBytes(name, func() {
			f := must(factor[0](gpu, a))
			must(f.SolveMatrix(gpu, b))
			f.LogDet()
		})
	}
}
