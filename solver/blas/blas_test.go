package blas_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	gonumblas "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/blas/testblas"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/blas"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// clearsNaN meets the one demand of gonum's suite that the reference BLAS does not:
// that zero times NaN or infinity is zero. TestScalingByZeroKeepsNaN has those cases.
type clearsNaN struct{ blas.Implementation }

func (impl clearsNaN) Dscal(n int, alpha float64, x []float64, inc int) {
	impl.Implementation.Dscal(n, alpha, x, inc)
	for i := 0; i < n && alpha == 0 && inc > 0; i++ {
		if math.IsNaN(x[i*inc]) {
			x[i*inc] = 0
		}
	}
}

func TestGonumSuite(t *testing.T) {
	blas.TakeEverySize(t)
	for _, p := range mattest.Sizes([]policy.Policy{policy.Par}, policy.Seq, policy.Device) {
		t.Run(p.String(), func(t *testing.T) {
			impl := blas.New(p)
			testblas.TestDgemm(t, impl)
			testblas.DsyrkTest(t, impl)
			testblas.Dsyr2kTest(t, impl)
			testblas.DtrsmTest(t, impl)
			testblas.DtrmmTest(t, impl)
			testblas.DsymmTest(t, impl)
			testblas.DgemvTest(t, impl)
			testblas.DgerTest(t, impl)
			testblas.DswapTest(t, impl)
			testblas.DscalTest(t, clearsNaN{impl})
			testblas.IdamaxTest(t, impl)
		})
	}
}

// arguments serve any routine. Some draws are invalid.
type arguments struct {
	ta, tb              gonumblas.Transpose
	uplo                gonumblas.Uplo
	side                gonumblas.Side
	diag                gonumblas.Diag
	m, n, k, ld, ix, iy int
	alpha, beta         float64
}

func drawArguments(t *rapid.T) arguments {
	transpose := rapid.SampledFrom([]gonumblas.Transpose{gonumblas.NoTrans, gonumblas.Trans, gonumblas.NoTrans, gonumblas.ConjTrans, 0})
	size, inc := rapid.SampledFrom([]int{7, 19, 2, 1, 24, 13, 0, -1}), rapid.SampledFrom([]int{1, 2, 1, -1, 0})
	scalar := rapid.SampledFrom([]float64{-0.5, 1, 0})
	return arguments{
		transpose.Draw(t, "ta"), transpose.Draw(t, "tb"),
		rapid.SampledFrom([]gonumblas.Uplo{gonumblas.Upper, gonumblas.Lower, gonumblas.All}).Draw(t, "uplo"),
		rapid.SampledFrom([]gonumblas.Side{gonumblas.Left, gonumblas.Right, 0}).Draw(t, "side"),
		rapid.SampledFrom([]gonumblas.Diag{gonumblas.NonUnit, gonumblas.Unit, 0}).Draw(t, "diag"),
		size.Draw(t, "m"), size.Draw(t, "n"), size.Draw(t, "k"), rapid.SampledFrom([]int{24, 25, 19, 40}).Draw(t, "ld"),
		inc.Draw(t, "ix"), inc.Draw(t, "iy"), scalar.Draw(t, "alpha"), scalar.Draw(t, "beta"),
	}
}

// gemvOutput cuts y to length: with a zero beta, gonum's portable gemv clears a longer slice to its end.
func gemvOutput[T any](r arguments, y []T) []T {
	if r.ta != gonumblas.NoTrans && r.iy == 1 && r.n > 0 {
		return y[:r.n]
	}
	return y
}

func (r arguments) wide(impl gonumblas.Float64, a, b, c []float64) []func() {
	return []func(){
		func() { impl.Dgemm(r.ta, r.tb, r.m, r.n, r.k, r.alpha, a, r.ld, b, r.ld, r.beta, c, r.ld) },
		func() { impl.Dsyrk(r.uplo, r.ta, r.n, r.k, r.alpha, a, r.ld, r.beta, c, r.ld) },
		func() { impl.Dsyr2k(r.uplo, r.ta, r.n, r.k, r.alpha, a, r.ld, b, r.ld, r.beta, c, r.ld) },
		func() { impl.Dtrsm(r.side, r.uplo, r.ta, r.diag, r.m, r.n, r.alpha, a, r.ld, c, r.ld) },
		func() { impl.Dtrmm(r.side, r.uplo, r.ta, r.diag, r.m, r.n, r.alpha, a, r.ld, c, r.ld) },
		func() { impl.Dgemv(r.ta, r.m, r.n, r.alpha, a, r.ld, b, r.ix, r.beta, gemvOutput(r, c), r.iy) },
		// gonum's ger reads outside a vector that runs backwards: see TestInputsThatRunBackwards.
		func() { impl.Dger(r.m, r.n, r.alpha, a, max(r.ix, 0), b, max(r.iy, 0), c, r.ld) },
		func() { impl.Dswap(r.n, b, r.ix, c, r.iy) },
		func() { impl.Dscal(r.n, r.alpha, c, r.ix) },
		func() { c[0] = float64(impl.Idamax(r.n, b, r.ix)) },
	}
}

func (r arguments) narrow(impl gonumblas.Float32, a, b, c []float32) []func() {
	alpha, beta := float32(r.alpha), float32(r.beta)
	return []func(){
		func() { impl.Sgemm(r.ta, r.tb, r.m, r.n, r.k, alpha, a, r.ld, b, r.ld, beta, c, r.ld) },
		func() { impl.Ssyrk(r.uplo, r.ta, r.n, r.k, alpha, a, r.ld, beta, c, r.ld) },
		func() { impl.Ssyr2k(r.uplo, r.ta, r.n, r.k, alpha, a, r.ld, b, r.ld, beta, c, r.ld) },
		func() { impl.Strsm(r.side, r.uplo, r.ta, r.diag, r.m, r.n, alpha, a, r.ld, c, r.ld) },
		func() { impl.Strmm(r.side, r.uplo, r.ta, r.diag, r.m, r.n, alpha, a, r.ld, c, r.ld) },
		func() { impl.Sgemv(r.ta, r.m, r.n, alpha, a, r.ld, b, r.ix, beta, gemvOutput(r, c), r.iy) },
		func() { impl.Sger(r.m, r.n, alpha, a, max(r.ix, 0), b, max(r.iy, 0), c, r.ld) },
		func() { impl.Sswap(r.n, b, r.ix, c, r.iy) },
		func() { impl.Sscal(r.n, alpha, c, r.ix) },
		func() { c[0] = float32(impl.Isamax(r.n, b, r.ix)) },
	}
}

func panicOf(f func()) (value string) {
	defer func() { value = fmt.Sprint(recover()) }()
	f()
	return ""
}

func requireAgreement[T linalg.Float, B any](t *testing.T, r arguments, ours, theirs B, routines func(B, []T, []T, []T) []func()) {
	t.Helper()
	numbers := func(seed uint64) []T { return mattest.Random[T](seed, 1, 24*25, false).Data }
	a := numbers(1)
	for i := 0; i < len(a); i += r.ld + 1 {
		a[i] = 4
	}
	for i := range routines(ours, nil, nil, nil) {
		want, got := numbers(2), numbers(2)
		require.Equal(t, panicOf(routines(theirs, a, numbers(3), want)[i]), panicOf(routines(ours, slices.Clone(a), numbers(3), got)[i]))
		row, gotRow := linalg.Column(want).T(), linalg.Column(got).T()
		mattest.Small[T](t, fmt.Sprintf("routine %d on %+v", i, r), mattest.Distance(row, gotRow), mattest.Norm(row), 8)
	}
}

func TestResultsAndPanicsAreGonums(t *testing.T) {
	for seed := range slices.Max(mattest.Sizes([]int{10}, 400)) {
		if seed == 5 {
			blas.TakeEverySize(t)
		}
		r := rapid.Custom(drawArguments).Example(seed)
		requireAgreement[float64, gonumblas.Float64](t, r, blas.New(policy.Par), gonum.Implementation{}, r.wide)
		requireAgreement[float32, gonumblas.Float32](t, r, blas.New(policy.Par), gonum.Implementation{}, r.narrow)
	}
}

func TestTinyResultsAndPanicsAreGonums(t *testing.T) {
	for seed := range slices.Max(mattest.Sizes([]int{40}, 400)) {
		r := rapid.Custom(drawArguments).Example(seed)
		r.m, r.n, r.k, r.ld = 1+seed%4, 1+seed/4%4, 1+seed/16%4, []int{4, 7, 3}[seed%3]
		requireAgreement[float64, gonumblas.Float64](t, r, blas.New(policy.Par), gonum.Implementation{}, r.wide)
		requireAgreement[float32, gonumblas.Float32](t, r, blas.New(policy.Par), gonum.Implementation{}, r.narrow)
	}
}

func TestTinyOperandsMustBeLongEnough(t *testing.T) {
	r := arguments{gonumblas.Trans, gonumblas.NoTrans, gonumblas.Upper, gonumblas.Left, gonumblas.Unit, 3, 3, 3, 3, 4, 4, 1, 1}
	for short := range 3 {
		lengths := [3]int{9, 9, 9}
		lengths[short]--
		a, b, c := make([]float64, lengths[0]), make([]float64, lengths[1]), make([]float64, lengths[2])
		for i, routine := range r.wide(gonum.Implementation{}, a, b, c) {
			require.Equal(t, panicOf(routine), panicOf(r.wide(blas.New(policy.Par), a, b, c)[i]), "routine %d, lengths %v", i, lengths)
		}
	}
}

func TestInputsThatRunBackwards(t *testing.T) {
	impl, a := blas.New(policy.Par), make([]float32, 6)
	impl.Sger(2, 3, 1, []float32{1, 99, 2}, -2, []float32{3, 4, 5}, -1, a, 3)
	require.Equal(t, []float32{10, 8, 6, 5, 4, 3}, a)

	wide := make([]float64, 6)
	impl.Dger(2, 3, 1, []float64{1, 99, 2}, -2, []float64{3, 4, 5}, -1, wide, 3)
	require.Equal(t, []float64{10, 8, 6, 5, 4, 3}, wide)

	y := []float32{9, 9, 9, 9}
	impl.Sgemv(gonumblas.Trans, 2, 3, 1, a, 3, []float32{1, 2}, -1, 0, y, 1)
	require.Equal(t, []float32{25, 20, 15, 9}, y)

	wideY := []float64{9, 9, 9, 9}
	impl.Dgemv(gonumblas.Trans, 2, 3, 1, wide, 3, []float64{1, 2}, -1, 0, wideY, 1)
	require.Equal(t, []float64{25, 20, 15, 9}, wideY)
	impl.Dgemv(gonumblas.Trans, 2, 3, 1, wide, 3, []float64{1, 2}, -1, 1, wideY, -1)
	require.Equal(t, []float64{40, 40, 40, 9}, wideY)
}

func TestSmallGemvWritesOnlyItsOutput(t *testing.T) {
	y := []float32{9, 9, 9}
	blas.New(policy.Par).Sgemv(gonumblas.Trans, 1, 2, 1, []float32{3, 4}, 2, []float32{2}, 1, 0, y, 1)
	require.Equal(t, []float32{6, 8, 9}, y)
}

func TestScalingByZeroKeepsNaN(t *testing.T) {
	impl, nan, inf := blas.New(policy.Par), math.NaN(), math.Inf(1)
	for _, n := range []int{3, 30} {
		wide, narrow := slices.Repeat([]float64{nan, inf, 1}, n/3), slices.Repeat([]float32{float32(nan), 7, float32(inf), 7, 1, 7}, n/3)
		impl.Dscal(n, 0, wide, 1)
		impl.Sscal(n, 0, narrow, 2)
		mattest.SameBits(t, slices.Repeat([]float64{nan, nan, 0}, n/3), wide)
		mattest.SameBits(t, slices.Repeat([]float32{float32(nan), 7, float32(nan), 7, 0, 7}, n/3), narrow)
	}
}

// A zero element is multiplied like any other. Only a zero alpha or beta leaves an operand unread.
func TestProductsKeepNaN(t *testing.T) {
	const no, yes = gonumblas.NoTrans, gonumblas.Trans
	impl, nan := blas.New(policy.Par), math.NaN()
	a, zeros := slices.Repeat([]float64{nan}, 4), make([]float64, 4)
	for name, product := range map[string]func(alpha float64, c []float64){
		"gemm":           func(alpha float64, c []float64) { impl.Dgemm(no, no, 2, 2, 2, alpha, zeros, 2, a, 2, 0, c, 2) },
		"gemv":           func(alpha float64, c []float64) { impl.Dgemv(yes, 2, 2, alpha, a, 2, zeros, 1, 0, c, 1) },
		"gemv backwards": func(alpha float64, c []float64) { impl.Dgemv(yes, 2, 2, alpha, a, 2, zeros, 1, 0, c, -1) },
		"syr2k": func(alpha float64, c []float64) {
			impl.Dsyr2k(gonumblas.Upper, yes, 2, 2, alpha, zeros, 2, a, 2, 0, c, 2)
		},
	} {
		c := []float64{1, 1, 1, 1}
		product(1, c)
		require.True(t, math.IsNaN(c[0]), name)
		product(0, c)
		require.Zero(t, c[0], name)
	}
}

func TestGonumFactorizations(t *testing.T) {
	n := slices.Max(mattest.Sizes([]int{12}, 170))
	a := mat.NewDense(n, n, mattest.Random[float64](1, 1, n*n, false).Data)
	results := func() []mat.Matrix {
		var (
			gram       mat.SymDense
			cholesky   mat.Cholesky
			qr         mat.QR
			inverse, q mat.Dense
		)
		gram.SymOuterK(1, a)
		require.True(t, cholesky.Factorize(&gram))
		require.NoError(t, inverse.Inverse(a))
		qr.Factorize(a)
		qr.QTo(&q)
		return []mat.Matrix{cholesky.RawU(), &inverse, &q}
	}
	want := results()
	defer blas64.Use(blas64.Implementation())
	blas64.Use(blas.New(policy.Par))
	for i, got := range results() {
		require.True(t, mat.EqualApprox(want[i], got, 1e-8), "result %d", i)
	}
}

func TestContextIsIgnoredAndClosedDevicePanics(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	a := []float64{1}
	blas.New(policy.Par.WithContext(ctx)).Dger(1, 1, 2, []float64{3}, 1, []float64{4}, 1, a, 1)
	require.Equal(t, []float64{25}, a)

	d, err := device.New(device.Config{})
	require.NoError(t, err)
	require.NoError(t, d.Close())
	require.Contains(t, panicOf(func() { blas.New(policy.On(d)).Dger(1, 1, 2, []float64{3}, 1, []float64{4}, 1, a, 1) }), "closed")
}

func ExampleNew() {
	defer blas64.Use(blas64.Implementation())
	blas64.Use(blas.New(policy.Par))

	var square mat.Dense
	a := mat.NewDense(2, 2, []float64{1, 2, 3, 4})
	square.Mul(a, a)
	fmt.Println(square.RawMatrix().Data)
	// Output: [7 10 15 22]
}
