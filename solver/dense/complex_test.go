package dense_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/exec/sched"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

type wideComplex = dense.Matrix[complex128]

func fillComplex[T dense.Number](rows, cols int, f func(i, j int) complex128) dense.Matrix[T] {
	return matrix(mattest.FillComplex[T](rows, cols, false, f))
}

// hermitian returns a random Hermitian matrix with shift added to its diagonal.
func hermitian[T dense.Number](seed uint64, n int, shift float64) dense.Matrix[T] {
	r := random[complex128](seed, n, n)
	return fillComplex[T](n, n, func(i, j int) complex128 {
		if i == j {
			return complex(real(r.At(i, i))+shift, 0)
		}
		return (r.At(i, j) + cmplx.Conj(r.At(j, i))) / 2
	})
}

func times[T dense.Number](a linalg.View[T], diagonal []T) linalg.View[complex128] {
	return mattest.FillComplex[complex128](a.Rows, len(diagonal), false, func(i, j int) complex128 { return scalar.Complex128(a.At(i, j) * diagonal[j]) })
}

func requireSolvesComplex[T dense.Number](t *testing.T, a, x, b linalg.View[T]) {
	t.Helper()
	mattest.Small[T](t, "solve", mattest.Distance(mattest.ProductComplex(a, x), b), mattest.Norm(a)*mattest.Norm(x), max(a.Rows, a.Cols))
}

func requireComplexSVD[T dense.Number](t *testing.T, a dense.Matrix[T], f dense.SVDFactors[T]) {
	t.Helper()
	mattest.Orthonormal(t, view(f.U))
	mattest.Orthonormal(t, view(f.V))
	mattest.Rebuilds(t, view(a), mattest.ProductComplex(times(view(f.U), f.Values), view(f.V).ColRange(0, len(f.Values)).H()))
	for i, v := range f.Values {
		require.True(t, scalar.Imag(v) == 0 && scalar.Real(v) >= 0 && scalar.Real(v) <= scalar.Real(f.Values[max(i-1, 0)]))
	}
}

func requireComplexEigen[T dense.Number](t *testing.T, a dense.Matrix[T]) []T {
	t.Helper()
	f := must(dense.Eigen(par, a))
	mattest.Orthonormal(t, view(f.Vectors))
	mattest.Rebuilds(t, view(a), mattest.ProductComplex(times(view(f.Vectors), f.Values), view(f.Vectors).H()))
	for i, v := range f.Values {
		require.True(t, scalar.Imag(v) == 0 && scalar.Real(v) >= scalar.Real(f.Values[max(i-1, 0)]))
	}
	return f.Values
}

func TestComplex(t *testing.T) {
	t.Run("complex64", testComplex[complex64])
	t.Run("complex128", testComplex[complex128])
}

func testComplex[T dense.Number](t *testing.T) {
	for _, n := range mattest.Sizes([]int{0, 1, 2, 9}, 33, 135) {
		t.Run(fmt.Sprint("general ", n), func(t *testing.T) { testComplexSquare[T](t, n) })
		t.Run(fmt.Sprint("Hermitian ", n), func(t *testing.T) { testHermitian[T](t, n) })
	}
	for _, s := range mattest.Sizes([][2]int{{1, 1}, {11, 4}, {4, 11}, {10, 9}}, [2]int{31, 70}, [2]int{90, 70}, [2]int{5000, 3}) {
		t.Run(fmt.Sprint(s), func(t *testing.T) { testComplexRectangle[T](t, s[0], s[1]) })
	}
	t.Run("products", testComplexProducts[T])
	t.Run("units", testComplexUnits[T])
}

func testComplexProducts[T dense.Number](t *testing.T) {
	a, b, c, x := random[T](1, 7, 7), random[T](2, 7, 7), dense.New[T](7, 7, nil), randomVector[T](3, 7)
	require.NoError(t, dense.MulAdd(par, c, 1, a, dense.Transposed, b, dense.AsIs, 0))
	mattest.Rebuilds(t, view(c), mattest.ProductComplex(view(a).T(), view(b)))
	require.NoError(t, dense.MulAddConjugate(par, c, 1, a, dense.AsIs, b, dense.Transposed, 0))
	mattest.Rebuilds(t, view(c), mattest.ProductComplex(view(a), view(b).H()))
	require.NoError(t, dense.MulVecAddConjugate(par, c.Row(0), 1, a, dense.Transposed, x, 0))
	mattest.Rebuilds(t, linalg.Column(c.Row(0)), mattest.ProductComplex(view(a).H(), linalg.Column(x)))
	require.NoError(t, dense.ConjugateTranspose(par, c, a))
	require.Zero(t, mattest.Distance(view(c), view(a).H()))
	require.NoError(t, dense.RankK(par, c, 1, a, dense.Transposed, 0))
	mattest.Rebuilds(t, view(upperOnly(c)), mattest.WideComplex(linalg.Upper, mattest.ProductComplex(view(a).H(), view(a))))

	u, y := upperOnly(hermitian[T](1, 7, 7)), clone(b)
	require.NoError(t, dense.SolveTriangularInPlace(par, y, u, dense.Triangular{Transposed: true, Conjugated: true}))
	requireSolvesComplex(t, view(u).H(), view(y), view(b))
	y = clone(b)
	require.NoError(t, dense.SolveTriangularInPlace(par, y, u, dense.Triangular{Right: true}))
	requireSolvesComplex(t, view(u).T(), view(y).T(), view(b).T())
}

func testComplexSquare[T dense.Number](t *testing.T, n int) {
	a, b := random[T](1, n, n), random[T](2, n, 3)
	x := must(dense.SolveMatrix(par, a, b))
	requireSolvesComplex(t, view(a), view(x), view(b))
	mattest.SameBits(t, x.Data, must(dense.SolveMatrix(policy.Seq, a, b)).Data)
	f := must(dense.LU(par, a))
	requireSolvesComplex(t, view(a), view(must(f.SolveMatrix(par, b))), view(b))
	x, y := clone(b), clone(b)
	require.NoError(t, errors.Join(f.SolveTransposedInPlace(par, x), f.SolveConjugateTransposedInPlace(par, y)))
	requireSolvesComplex(t, view(a).T(), view(x), view(b))
	requireSolvesComplex(t, view(a).H(), view(y), view(b))

	inverse := must(f.Inverse(par))
	requireSolvesComplex(t, view(a), view(inverse), view(dense.Identity[T](n)))
	exact, estimate := max(mattest.Norm(view(a))*mattest.Norm(view(inverse)), 1), must(f.Condition(par))
	require.True(t, estimate > exact/3 && estimate < exact*1.01, "condition %v, not %v", estimate, exact)
	log, sign := f.LogDet()
	logByQR, signByQR := must(dense.QR(par, a)).LogDet()
	require.Less(t, scalar.Abs(log-logByQR)+scalar.Abs(sign-signByQR), 1e-2)
}

func testHermitian[T dense.Number](t *testing.T, n int) {
	a, b, indefinite := hermitian[T](1, n, float64(n)+1), random[T](2, n, 3), hermitian[T](3, n, 0)
	f := must(dense.Cholesky(par, a))
	mattest.Rebuilds(t, view(a), mattest.ProductComplex(view(f.U()).H(), view(f.U())))
	mattest.SameBits(t, f.U().Data, must(dense.Cholesky(policy.Seq, upperOnly(a))).U().Data)
	requireSolvesComplex(t, view(a), view(must(f.SolveMatrix(par, b))), view(b))
	values := requireComplexEigen(t, indefinite)
	mattest.Rebuilds(t, linalg.Column(values), linalg.Column(must(dense.Eigenvalues(par, indefinite))))
	g := must(dense.GeneralizedEigen(par, indefinite, a))
	ax := mattest.ProductComplex(view(indefinite), view(g.Vectors))
	mattest.Small[T](t, "pencil", mattest.Distance(ax, mattest.ProductComplex(view(a), times(view(g.Vectors), g.Values))), mattest.Norm(ax), n)
}

func testComplexRectangle[T dense.Number](t *testing.T, m, n int) {
	a, b := random[T](1, m, n), random[T](2, m, 2)
	f := must(dense.QR(par, a))
	q := view(must(f.Q(par)))
	mattest.Orthonormal(t, q)
	mattest.Rebuilds(t, view(a), mattest.ProductComplex(q, view(f.R())))
	s := must(dense.SVD(par, a))
	requireComplexSVD(t, a, s)
	mattest.Rebuilds(t, linalg.Column(s.Values), linalg.Column(must(dense.SingularValues(par, a))))
	if m < 100 {
		requireComplexSVD(t, a, must(dense.FullSVD(par, a)))
	}

	for i := range s.Values {
		s.Values[i] = 1 / s.Values[i]
	}
	inverse := mattest.ProductComplex(times(view(s.V), s.Values), view(s.U).H())
	want := mattest.ProductComplex(inverse, view(b))
	x, rank, err := dense.LeastSquaresMatrix(par, a, b, 0)
	require.NoError(t, err)
	require.Equal(t, min(m, n), rank)
	mattest.Rebuilds(t, view(x), want)
	mattest.Rebuilds(t, view(must(must(dense.PivotedQR(par, a, 0)).SolveMatrix(par, b))), want)
	if m >= n {
		mattest.Rebuilds(t, view(must(f.SolveMatrix(par, b))), want)
		mattest.Rebuilds(t, view(must(f.Inverse(par))), inverse)
	}
}

// Each system is solved, and its spectrum found, in units of up to 2^±100.
func testComplexUnits[T dense.Number](t *testing.T) {
	type m = dense.Matrix[T]
	tolerance, widest, refused := math.Sqrt(scalar.Epsilon[T]()), 100, 0
	if !scalar.IsDouble[T]() {
		widest = 25
	}
	for seed := range uint64(seeds) {
		source, n := rand.New(rand.NewPCG(seed, 6)), []int{2, 3, 5, 8, 13, 36}[seed%6]
		base, want := hermitian[complex128](seed, n, float64(n)), fillComplex[complex128](n, 1, func(i, _ int) complex128 { return cmplx.Rect(1, float64(i)) })
		if seed%5 == 0 {
			base.Set(n/2, n/2, 1e15)
		}
		rhs, rows, cols := mattest.ProductComplex(view(base), view(want)), powers[float64](source, n, widest), powers[float64](source, n, widest)
		scaled := func(rows []float64) (a, b m) {
			return fillComplex[T](n, n, func(i, j int) complex128 { return scalar.Scale(base.At(i, j), rows[i]*cols[j]) }),
				fillComplex[T](n, 1, func(i, _ int) complex128 { return scalar.Scale(rhs.At(i, 0), rows[i]) })
		}
		check := func(x m, err error) {
			t.Helper()
			if isRefusal(err) {
				refused++
				return
			}
			require.NoError(t, err, "seed %d", seed)
			for j := range n {
				require.Less(t, cmplx.Abs(scalar.Scale(scalar.Complex128(x.At(j, 0)), cols[j])-want.At(j, 0)), tolerance, "seed %d", seed)
			}
		}
		with := func(f interface {
			SolveMatrix(policy.Policy, m) (m, error)
		}, err error) func(m) (m, error) {
			return func(b m) (m, error) {
				if err != nil {
					return m{}, err
				}
				return f.SolveMatrix(par, b)
			}
		}
		a, b := scaled(rows)
		check(dense.SolveMatrix(par, a, b))
		check(with(dense.LU(par, a))(b))
		check(with(dense.QR(par, a))(b))
		check(with(dense.PivotedQR(par, a, 0))(b))
		a, b = scaled(cols)
		check(with(dense.Cholesky(par, a))(b))

		logDet, _ := must(dense.Cholesky(par, a)).LogDet()
		s := must(dense.SVD(par, a))
		requireComplexSVD(t, a, s)
		for _, values := range [][]T{requireComplexEigen(t, a), s.Values} {
			sum := 0.0
			for _, v := range values {
				sum += math.Log(scalar.Real(v))
			}
			require.InDelta(t, scalar.Real(logDet), sum, 20*tolerance, "seed %d", seed)
		}
		pencil := must(dense.GeneralizedEigenvalues(par, a, fillComplex[T](n, n, hermitian[complex128](seed, n, 1e3).At)))
		require.Positive(t, scalar.Real(pencil[0]), "seed %d", seed)
	}
	require.Less(t, refused, seeds/2)
}

func TestComplexErrors(t *testing.T) {
	square := func(elements ...complex128) wideComplex { return dense.New(2, 2, elements) }
	b := []complex128{1, 1i}
	require.InDelta(t, 0, cmplx.Abs(must(dense.LU(par, square(1, 2i, 3, 4))).Det()-(4-6i)), 1e-14)
	for _, a := range []wideComplex{square(2, 1i, 1i, 2), square(2+1i, 1, 1, 2), square(2+1i, 1, 0, 2)} {
		require.ErrorContains(t, failure(dense.Cholesky(par, a)), "not Hermitian")
		require.ErrorIs(t, failure(dense.Eigen(par, a)), policy.ErrInvalid)
	}
	requireColumn(t, failure(dense.Cholesky(par, square(1, 2i, -2i, 1))), solver.ErrNotPositiveDefinite, 1)
	for _, bad := range []complex128{complex(1, math.NaN()), complex(0, math.Inf(1))} {
		a := square(2, bad, 0, 2)
		for _, err := range []error{
			failure(dense.Solve(par, a, b)), failure(dense.LU(par, a)), failure(dense.Cholesky(par, a)), failure(dense.QR(par, a)),
			failure(dense.LeastSquares(par, a, b)), failure(dense.SVD(par, a)), failure(dense.Eigen(par, a)),
		} {
			requireColumn(t, err, solver.ErrNotFinite, 1)
		}
	}

	dependent := square(0.3+0.7i, (0.3+0.7i)*1.1i, 0.9, 0.9*1.1i)
	require.True(t, isRefusal(failure(dense.Solve(par, dependent, b))))
	require.ErrorIs(t, failure(dense.LU(par, dependent)), solver.ErrSingular)
	require.Equal(t, 1, must(dense.PivotedQR(par, dependent, 0)).Rank())
	hilbert := fillComplex[complex128](16, 16, func(i, j int) complex128 { return cmplx.Rect(1/float64(i+j+1), float64(i-2*j)) })
	require.ErrorIs(t, failure(dense.Solve(par, hilbert, randomVector[complex128](1, 16))), solver.ErrIllConditioned)
}

// Multiplying a row or a column by a power of i changes no digit, so the real system gives the exact solution.
func TestComplexRefinement(t *testing.T) {
	const n = 10
	turn := func(k int) complex128 { return []complex128{1, 1i, -1, -1i}[k%4] }
	for _, m := range []int{n, 2 * n} {
		h, b := fill[float64](m, n, func(i, j int) float64 { return 1 / float64(i+j+1) }), randomVector[float64](1, m)
		a := fillComplex[complex128](m, n, func(i, j int) complex128 { return turn(i+3*j) * complex(h.At(i, j), 0) })
		solve := dense.LeastSquares[complex128]
		if m == n {
			solve = dense.Solve[complex128]
		}
		x := must(solve(par, a, mattest.FillComplex[complex128](m, 1, true, func(i, _ int) complex128 { return turn(i) * complex(b[i], 0) }).Data))
		for j, want := range exactFit(h, b) {
			require.Less(t, cmplx.Abs(x[j]*turn(3*j)/complex(want, 0)-1), 1e-9, "%d rows", m)
		}
	}
}

func TestComplexLUInMixedUnits(t *testing.T) {
	base, b := hermitian[complex128](1, 9, 9), random[complex128](2, 9, 2)
	a := fillComplex[complex128](9, 9, func(i, j int) complex128 { return scalar.Scale(base.At(i, j), math.Ldexp(1, 4*i)) })
	f, plain := must(dense.LU(par, a)), must(dense.LU(par, base))
	type factors = *dense.LUFactors[complex128]
	for _, solve := range []func(factors, policy.Policy, wideComplex) error{factors.SolveTransposedInPlace, factors.SolveConjugateTransposedInPlace} {
		x, want := clone(b), clone(b)
		require.NoError(t, errors.Join(solve(f, par, x), solve(plain, par, want)))
		for i := range x.Rows {
			micro.Scale(x.Row(i), complex(math.Ldexp(1, 4*i), 0))
		}
		require.Less(t, mattest.Distance(view(x), view(want)), 1e-15)
	}
	p, x := policy.Seq.WithScratch(new(policy.Scratch)), clone(b)
	require.Zero(t, testing.AllocsPerRun(3, func() {
		if errors.Join(f.Refactor(p, a), f.SolveInPlace(p, x)) != nil {
			t.Fail()
		}
	}))
}

// A trap is a GPU that fails the test if a call reaches for it.
type trap struct{ t *testing.T }

func (trap) Name() string             { return "gpu" }
func (trap) Workers(int) int          { return 1 }
func (trap) Execute(sched.Work) error { return errors.ErrUnsupported }

func (g trap) Begin(_ context.Context, fn string) backend.Backend {
	g.t.Fatal(fn, "sent a complex matrix to the GPU")
	return nil
}

func TestGPURefusesComplex(t *testing.T) {
	p, a, b := policy.On(sched.NewHandle(trap{t})), hermitian[complex64](1, 3, 3), randomVector[complex64](2, 3)
	for k, err := range []error{
		dense.Mul(p, clone(a), a, a), dense.MulVec(p, make([]complex64, 3), a, b), dense.RankK(p, clone(a), 1, a, dense.AsIs, 0),
		dense.ConjugateTranspose(p, clone(a), a), dense.SolveTriangularInPlace(p, clone(a), a, dense.Triangular{}),
		failure(dense.Solve(p, a, b)), failure(dense.LeastSquares(p, a, b)), failure(dense.Eigen(p, a)), failure(dense.SVD(p, a)),
		failure(dense.LU(p, a)), failure(dense.Cholesky(p, a)), failure(dense.QR(p, a)),
		failure(must(dense.LU(par, a)).Solve(p, b)), failure(must(dense.QR(par, a)).Solve(p, b)),
	} {
		require.ErrorIs(t, err, errors.ErrUnsupported, k)
	}
}
