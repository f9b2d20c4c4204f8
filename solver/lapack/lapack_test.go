package lapack_test

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"gonum.org/v1/gonum/blas"
	gonumlapack "gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
	"github.com/godpp/godpp/solver/lapack"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func random(rows, cols int) *mat.Dense {
	return mat.NewDense(rows, cols, mattest.Random[float64](1, 1, rows*cols, false).Data)
}

func magnitudes(a mat.Matrix) *mat.Dense {
	var b mat.Dense
	b.Apply(func(_, _ int, v float64) float64 { return math.Abs(v) }, a)
	return &b
}

func row(x ...float64) mat.Matrix { return mat.NewDense(1, len(x), x) }

// results returns what gonum's types compute, in forms that do not depend on signs or order.
func results(t *testing.T, n int) map[string]mat.Matrix {
	t.Helper()
	a, tall, b := random(n, n), random(n+n/2, n), random(n, 3)
	all := map[string]mat.Matrix{}
	into := func(name string) *mat.Dense {
		m := new(mat.Dense)
		all[name] = m
		return m
	}
	var (
		gram, inverse mat.SymDense
		triangle      mat.TriDense
		cholesky      mat.Cholesky
		lu            mat.LU
		qr            mat.QR
		lq            mat.LQ
		symmetric     mat.EigenSym
		eigen         mat.Eigen
		components    stat.PC
	)
	gram.SymOuterK(1, tall.T())
	require.True(t, cholesky.Factorize(&gram))
	require.NoError(t, cholesky.SolveTo(into("Cholesky solve"), b))
	require.NoError(t, cholesky.InverseTo(&inverse))
	require.NoError(t, triangle.InverseTri(cholesky.RawU()))
	all["U"], all["Cholesky inverse"], all["inverse of U"] = cholesky.RawU(), &inverse, &triangle

	lu.Factorize(a)
	qr.Factorize(tall)
	lq.Factorize(tall.T())
	require.NoError(t, into("inverse").Inverse(a))
	qr.QTo(into("Q of QR"))
	lq.QTo(into("Q of LQ"))
	for transposed, right := range map[bool][2]*mat.Dense{false: {random(n+n/2, 2), b}, true: {b, random(n+n/2, 1)}} {
		require.NoError(t, lu.SolveTo(into(fmt.Sprint("LU solve ", transposed)), transposed, b))
		require.NoError(t, qr.SolveTo(into(fmt.Sprint("QR solve ", transposed)), transposed, right[0]))
		require.NoError(t, lq.SolveTo(into(fmt.Sprint("LQ solve ", transposed)), transposed, right[1]))
	}
	all["conditions"] = row(cholesky.Cond(), lu.Cond(), qr.Cond(), lq.Cond(), mat.Cond(a, 1))
	all["norms"] = row(mat.Norm(tall, 1), mat.Norm(tall, math.Inf(1)), mat.Norm(&gram, 1))

	require.True(t, symmetric.Factorize(&gram, true))
	all["symmetric values"], all["symmetric vectors"] = row(symmetric.Values(nil)...), magnitudes(symmetric.RawQ())
	for name, x := range map[string]mat.Matrix{"square": a, "tall": tall, "wide": tall.T()} {
		for _, kind := range []mat.SVDKind{mat.SVDNone, mat.SVDThin, mat.SVDFullU, mat.SVDFullV} {
			var svd mat.SVD
			require.True(t, svd.Factorize(x, kind))
			all[fmt.Sprint(name, " values ", kind)] = row(svd.Values(nil)...)
			for side, to := range map[mat.SVDKind]func(*mat.Dense){mat.SVDThinU | mat.SVDFullU: svd.UTo, mat.SVDThinV | mat.SVDFullV: svd.VTo} {
				if q := new(mat.Dense); kind&side != 0 {
					to(q)
					all[fmt.Sprint(name, " vectors ", kind, side)] = magnitudes(q.Slice(0, q.RawMatrix().Rows, 0, n))
					into(fmt.Sprint(name, " identity ", kind, side)).Mul(q.T(), q)
				}
			}
		}
	}
	require.True(t, components.PrincipalComponents(tall, nil))
	all["variances"] = row(components.VarsTo(nil)...)

	require.True(t, eigen.Factorize(a, mat.EigenBoth))
	var left, right mat.CDense
	eigen.LeftVectorsTo(&left)
	eigen.VectorsTo(&right)
	var pairs [][]float64
	for j, v := range eigen.Values(nil) {
		pair := []float64{real(v), imag(v)}
		for i := range n {
			pair = append(pair, cmplx.Abs(left.At(i, j)), cmplx.Abs(right.At(i, j)), imag(left.At(i, j)/left.At(0, j)), imag(right.At(i, j)/right.At(0, j)))
		}
		pairs = append(pairs, pair)
	}
	slices.SortFunc(pairs, func(x, y []float64) int { return cmp.Or(cmp.Compare(x[0], y[0]), cmp.Compare(x[1], y[1])) })
	all["eigenpairs"] = row(slices.Concat(pairs...)...)
	return all
}

func TestGonumTypesGiveTheSameResults(t *testing.T) {
	lapack.TakeEverySize(t)
	defer lapack64.Use(gonum.Implementation{})
	for _, n := range mattest.Sizes([]int{4, 7}, 90) {
		lapack64.Use(gonum.Implementation{})
		want := results(t, n)
		lapack64.Use(lapack.New(policy.Par))
		for name, got := range results(t, n) {
			require.True(t, mat.EqualApprox(want[name], got, 1e-8), "%s, n = %d", name, n)
		}
	}
}

func TestFailures(t *testing.T) {
	const n = 50
	defer lapack64.Use(gonum.Implementation{})
	lapack64.Use(lapack.New(policy.Par))
	a := random(n, n)
	require.False(t, new(mat.Cholesky).Factorize(mat.NewSymDense(n, a.RawMatrix().Data)))

	a.SetCol(7, make([]float64, n))
	var lu mat.LU
	lu.Factorize(a)
	require.True(t, mat.EqualApprox(a, &lu, 1e-12), "a singular matrix is factored to the end")
	require.True(t, math.IsInf(lu.Cond(), 1))
	require.Error(t, new(mat.Dense).Inverse(a))

	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		a.Set(3, 4, bad)
		require.False(t, new(mat.SVD).Factorize(a, mat.SVDThin))
		require.False(t, new(mat.Eigen).Factorize(a, mat.EigenRight))
		require.False(t, new(mat.EigenSym).Factorize(mat.NewSymDense(n, a.RawMatrix().Data), true))
	}
}

func TestPanicsAreGonums(t *testing.T) {
	const n = 100
	a, x, pivots := make([]float64, n*n), make([]float64, 8*n), make([]int, n)
	for i, bad := range []func(gonumlapack.Float64){
		func(l gonumlapack.Float64) { l.Dgetrf(n, n, a[1:], n, pivots) },
		func(l gonumlapack.Float64) { l.Dgetrs(0, n, 1, a, n, pivots, x, 1) },
		func(l gonumlapack.Float64) { l.Dpotrf(blas.All, n, a, n) },
		func(l gonumlapack.Float64) { l.Dgeqrf(n, n, a, n, x[:n], x[n:], n-1) },
		func(l gonumlapack.Float64) { l.Dormqr(0, blas.Trans, n, 1, n, a, n, x[:n], x, 1, x, n) },
		func(l gonumlapack.Float64) { l.Dgecon(gonumlapack.Frobenius, n, a, n, 1, x, pivots) },
		func(l gonumlapack.Float64) { l.Dsyev(gonumlapack.EVNone, blas.Upper, n, a, n-1, x, x, len(x)) },
		func(l gonumlapack.Float64) {
			l.Dgesvd('?', gonumlapack.SVDNone, n, n, a, n, x, nil, 1, nil, 1, x, len(x))
		},
		func(l gonumlapack.Float64) { l.Dgeev('N', 'V', n, a, n, x[:n], x[:n], nil, 1, nil, n, x, len(x)) },
	} {
		var want any
		func() {
			defer func() { want = recover() }()
			bad(gonum.Implementation{})
		}()
		require.PanicsWithValue(t, want, func() { bad(lapack.Implementation{}) }, "call %d", i)
	}
}

func TestClosedDevicePanicsAtEverySize(t *testing.T) {
	d, err := device.New(device.Config{})
	require.NoError(t, err)
	require.NoError(t, d.Close())
	for _, n := range []int{1, 50} {
		require.Panics(t, func() { lapack.New(policy.On(d)).Dpotrf(blas.Upper, n, make([]float64, n*n), n) })
	}
}

func ExampleNew() {
	defer lapack64.Use(gonum.Implementation{})
	lapack64.Use(lapack.New(policy.Par))

	ones := mat.NewDense(100, 100, slices.Repeat([]float64{1}, 100*100))
	var svd mat.SVD
	ok := svd.Factorize(ones, mat.SVDThin)
	fmt.Printf("%v %.3f\n", ok, svd.Values(nil)[:2])
	// Output: true [100.000 0.000]
}
