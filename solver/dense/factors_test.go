package dense_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

type squareFactors[T dense.Float] interface {
	Solve(policy.Policy, []T) ([]T, error)
	SolveMatrix(policy.Policy, dense.Matrix[T]) (dense.Matrix[T], error)
	SolveInPlace(policy.Policy, dense.Matrix[T]) error
	Inverse(policy.Policy) (dense.Matrix[T], error)
	Condition(policy.Policy) (float64, error)
	Refactor(policy.Policy, dense.Matrix[T]) error
	Det() T
	LogDet() (log, sign T)
}

func checkSolves[T dense.Float](t *testing.T, s sample[T], f squareFactors[T]) (inverse dense.Matrix[T]) {
	t.Helper()
	b := rightSides(s.a, 7)
	requireSolves(t, s.a, linalg.Column(must(f.Solve(par, firstColumn(b)))), linalg.Column(firstColumn(b)))
	requireSolves(t, s.a, view(must(f.SolveMatrix(par, b))), view(b))
	x := clone(b)
	require.NoError(t, f.SolveInPlace(par, x))
	requireSolves(t, s.a, view(x.Slice(0, s.a.Cols, 0, 7)), view(b))
	inverse = must(f.Inverse(par))
	requireSolves(t, s.a, view(inverse), identityOrProjection(s.a, inverse))
	return inverse
}

// identityOrProjection returns what a times its pseudoinverse must be.
func identityOrProjection[T dense.Float](a, inverse dense.Matrix[T]) linalg.View[T] {
	if a.Rows == a.Cols {
		return view(dense.Identity[T](inverse.Rows))
	}
	q := orthonormal(1, a.Rows, a.Cols)
	return view(fill[T](a.Rows, a.Rows, mattest.Product(q, q.T()).At))
}

func checkSquare[T dense.Float](t *testing.T, s sample[T], f squareFactors[T]) {
	t.Helper()
	inverse := checkSolves(t, s, f)
	if s.a.Rows == 0 {
		require.Equal(t, T(1), f.Det())
		return
	}
	exact, estimate := mattest.Norm(view(s.a))*mattest.Norm(view(inverse)), must(f.Condition(par))
	require.Less(t, estimate, 1.01*exact)
	require.Greater(t, estimate, exact/5)

	checkDeterminant(t, s, f, exact)
}

func checkDeterminant[T dense.Float](t *testing.T, s sample[T], f squareFactors[T], condition float64) {
	t.Helper()
	wantLog, wantSign := mat.LogDet(must(dense.ToGonum(matrix(mattest.Wide(linalg.Full, view(s.a))))))
	log, sign := f.LogDet()
	require.InDelta(t, wantLog, float64(log), 30*(condition+math.Abs(wantLog))*scalar.Epsilon[T]())
	require.Equal(t, T(wantSign), sign)
	if math.Abs(wantLog) < 80 {
		require.InEpsilon(t, wantSign*math.Exp(wantLog), float64(f.Det()), 300*condition*scalar.Epsilon[T]())
	}
}

func TestCholesky(t *testing.T) { bothTypes(t, testCholesky[float32], testCholesky[float64]) }

func testCholesky[T dense.Float](t *testing.T) {
	eachSample(t, definite, squares(), func(t *testing.T, s sample[T]) {
		f, err := dense.Cholesky(par, upperOnly(s.a))
		if err != nil && !s.fullRank {
			require.ErrorIs(t, err, solver.ErrNotPositiveDefinite)
			return
		}
		require.NoError(t, err)
		mattest.Rebuilds(t, view(s.a), mattest.Product(view(f.U()).T(), view(f.U())))
		own, want := clone(s.a), clone(s.a)
		linalg.CopyPart(linalg.Upper, view(want), view(f.U()))
		must(dense.CholeskyInPlace(par, own))
		mattest.SameBits(t, want.Data, own.Data)
		if s.fullRank {
			checkSquare(t, s, f)
		}
	})
}

func requireLU[T dense.Float](t *testing.T, a dense.Matrix[T], f *dense.LUFactors[T]) {
	t.Helper()
	order := f.Permutation()
	permuted := fill[T](a.Rows, a.Cols, func(i, j int) float64 { return float64(a.At(order[i], j)) })
	mattest.Rebuilds(t, view(permuted), mattest.Product(view(f.L()), view(f.U())))
	require.LessOrEqual(t, micro.MaxAbs(f.L().Data), T(1))
}

func TestLU(t *testing.T) { bothTypes(t, testLU[float32], testLU[float64]) }

func testLU[T dense.Float](t *testing.T) {
	eachSample(t, general, squares(), func(t *testing.T, s sample[T]) {
		f, err := dense.LU(par, s.a)
		if err != nil && !s.fullRank {
			require.ErrorIs(t, err, solver.ErrSingular)
			return
		}
		require.NoError(t, err)
		requireLU(t, s.a, f)
		mattest.SameBits(t, f.U().Data, must(dense.LUInPlace(par, clone(s.a))).U().Data)
		if s.fullRank {
			checkSquare(t, s, f)
			turned := fill[T](s.a.Cols, s.a.Rows, mattest.Wide(linalg.Full, view(s.a).T()).At)
			b := rightSides(turned, 3)
			x := clone(b)
			require.NoError(t, f.SolveTransposedInPlace(par, x))
			requireSolves(t, turned, view(x), view(b))
		}
	})
}

func requireLDL[T dense.Float](t *testing.T, a dense.Matrix[T], f *dense.BunchKaufmanFactors[T]) {
	t.Helper()
	order, l := f.Permutation(), view(f.L())
	diagonal, off := f.D()
	d := linalg.New[T](a.Rows, a.Rows)
	for i, v := range diagonal {
		if d.Set(i, i, v); i > 0 {
			d.Set(i, i-1, off[i-1])
			d.Set(i-1, i, off[i-1])
		}
	}
	permuted := fill[T](a.Rows, a.Cols, func(i, j int) float64 { return float64(a.At(order[i], order[j])) })
	mattest.Rebuilds(t, view(permuted), mattest.Product(mattest.Product(l, d), l.T()))
}

func TestBunchKaufman(t *testing.T) {
	bothTypes(t, testBunchKaufman[float32], testBunchKaufman[float64])
}

func testBunchKaufman[T dense.Float](t *testing.T) {
	eachSample(t, indefinite, squares(), func(t *testing.T, s sample[T]) {
		f, err := dense.BunchKaufman(par, upperOnly(s.a))
		if err != nil {
			require.False(t, s.fullRank, "%v", err)
			require.ErrorIs(t, err, solver.ErrSingular)
			require.ErrorIs(t, failure(f.Solve(par, make([]T, s.a.Rows))), solver.ErrSingular)
			require.Zero(t, f.Det())
		}
		requireLDL(t, s.a, f)
		if s.fullRank {
			checkSquare(t, s, f)
			positive, negative, zero := f.Inertia()
			require.Equal(t, []int{(s.a.Rows + 1) / 2, s.a.Rows / 2, 0}, []int{positive, negative, zero})
			mattest.SameBits(t, f.L().Data, must(dense.BunchKaufmanInPlace(par, upperOnly(s.a))).L().Data)
		}
	})
}

func TestQR(t *testing.T) { bothTypes(t, testQR[float32], testQR[float64]) }

func testQR[T dense.Float](t *testing.T) {
	eachSample(t, general, rectangles(), func(t *testing.T, s sample[T]) {
		f := must(dense.QR(par, s.a))
		q, full := view(must(f.Q(par))), view(must(f.FullQ(par)))
		mattest.Rebuilds(t, view(s.a), mattest.Product(q, view(f.R())))
		mattest.Rebuilds(t, view(s.a), mattest.Product(full.ColRange(0, q.Cols), view(f.R())))
		mattest.Orthonormal(t, full)
		mattest.SameBits(t, f.R().Data, must(dense.QRInPlace(par, clone(s.a))).R().Data)

		b := random[T](3, s.a.Rows, 5)
		turned := clone(b)
		require.NoError(t, f.MulQInPlace(par, turned, dense.Transposed))
		mattest.Rebuilds(t, view(b), mattest.Product(full, view(turned)))
		require.NoError(t, f.MulQInPlace(par, turned, dense.AsIs))
		mattest.Rebuilds(t, view(b), mattest.Wide(linalg.Full, view(turned)))

		if s.a.Cols > s.a.Rows {
			require.ErrorIs(t, failure(f.SolveMatrix(par, b)), solver.ErrSingular)
		} else if n := s.a.Cols; s.fullRank && n > 0 {
			if inverse := checkSolves(t, s, f); s.a.Rows == n {
				checkDeterminant(t, s, f, mattest.Norm(view(s.a))*mattest.Norm(view(inverse)))
			}
			ratio := must(f.Condition(par)) / (s.values[0] / s.values[n-1])
			require.Less(t, max(ratio, 1/ratio), 1.01*float64(n))
		}
	})
}

func TestPivotedQR(t *testing.T) { bothTypes(t, testPivotedQR[float32], testPivotedQR[float64]) }

func testPivotedQR[T dense.Float](t *testing.T) {
	eachSample(t, general, rectangles(), func(t *testing.T, s sample[T]) {
		f := must(dense.PivotedQR(par, s.a, 0))
		q, r, order := view(must(f.Q(par))), f.R(), f.Permutation()
		permuted := fill[T](s.a.Rows, s.a.Cols, func(i, j int) float64 { return float64(s.a.At(i, order[j])) })
		mattest.Rebuilds(t, view(permuted), mattest.Product(q, view(r)))
		mattest.Orthonormal(t, q)
		for i := 1; i < f.Rank(); i++ {
			require.LessOrEqual(t, micro.Abs(r.At(i, i)), 1.01*micro.Abs(r.At(i-1, i-1)))
		}
		if rank := slices.Index(s.values, 0); rank >= 0 {
			require.Equal(t, rank, f.Rank())
		}
		b := rightSides(s.a, 3)
		requireSolves(t, s.a, view(must(f.SolveMatrix(par, b))), view(b))
	})
}

func TestInertiaOfSingularMatrix(t *testing.T) {
	f, err := dense.BunchKaufman(par, dense.New(3, 3, []float64{0.1, 0.3, 0, 0.3, 0.9, 0, 0, 0, -1}))
	require.ErrorIs(t, err, solver.ErrSingular)
	positive, negative, zero := f.Inertia()
	require.Equal(t, []int{1, 1, 1}, []int{positive, negative, zero})
}

func TestDeterminants(t *testing.T) {
	a := dense.New(3, 3, []float64{0, 2, 1, 2, 0, 3, 1, 3, 4})
	require.InDelta(t, -4, must(dense.LU(par, a)).Det(), 1e-14)
	require.InDelta(t, -4, must(dense.QR(par, a)).Det(), 1e-14)
	require.InDelta(t, -4, must(dense.BunchKaufman(par, a)).Det(), 1e-14)

	// The running product would overflow.
	wild := dense.New(4, 4, []float64{1e300, 0, 0, 0, 0, 1e300, 0, 0, 0, 0, 1e-300, 0, 0, 0, 0, 1e-300})
	require.InDelta(t, 1, must(dense.Cholesky(par, wild)).Det(), 1e-14)
}

func TestConditionWhereTheNormOverflows(t *testing.T) {
	a := dense.New(2, 2, []float64{1e308, 0, 1e308, 1e308})
	require.InDelta(t, 3.5, must(must(dense.LU(par, a)).Condition(par)), 1)
}

func TestRefactorAndSolveAllocateNothing(t *testing.T) {
	const n = 70
	p, a, b := policy.Seq.WithScratch(new(policy.Scratch)), dominant[float64](1, n), random[float64](2, n, 3)
	for _, f := range []squareFactors[float64]{
		must(dense.Cholesky(p, a)), must(dense.LU(p, a)), must(dense.BunchKaufman(p, a)), must(dense.QR(p, a)),
	} {
		other, x := dominant[float64](3, n), clone(b)
		require.Zero(t, testing.AllocsPerRun(2, func() {
			copy(x.Data, b.Data)
			if f.Refactor(p, other) != nil || f.SolveInPlace(p, x) != nil {
				t.Fail()
			}
		}), "%T", f)
		requireSolves(t, other, view(x), view(b))

		other.Set(4, 5, math.NaN())
		requireColumn(t, f.Refactor(p, other), solver.ErrNotFinite, 5)
		require.ErrorIs(t, f.SolveInPlace(p, x), solver.ErrNotFinite)
		require.NoError(t, f.Refactor(p, a))
		requireSolves(t, a, view(must(f.SolveMatrix(p, b))), view(b))
	}
}

// dominant returns a symmetric matrix that is positive definite by its large diagonal.
func dominant[T dense.Float](seed uint64, n int) dense.Matrix[T] {
	a := random[T](seed, n, n)
	linalg.CopyPart(linalg.Upper, view(a).T(), view(a))
	for i := range n {
		a.Set(i, i, T(n))
	}
	return a
}
