package scan_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
)

// These tests hold floats to the serial loop where regrouping could overflow, underflow or lose a NaN.

func requireClose(t require.TestingT, want, got []float32, tolerance float64) {
	for i, w := range want {
		if g := got[i]; g != w && (g == g || w == w) && !(kernel.IsFinite(w) && math.Abs(float64(g-w)) <= tolerance*math.Abs(float64(w))+1e-33) {
			require.FailNow(t, "not close", "at %d of %d: want %v, got %v", i, len(want), w, g)
		}
	}
}

func serialRecurrence(a, b []float32, x float32) []float32 {
	return testkit.Make(len(a), func(i int) float32 { x = float32(a[i]*x) + b[i]; return x })
}

func TestRecurrenceKeepsNaN(t *testing.T) {
	a, nan := slices.Repeat([]float64{0.5}, 12), math.NaN()
	a[1] = nan
	require.NoError(t, scan.LinearRecurrence(policy.Par, a, a, make([]float64, 12), 0))
	testkit.Same(t, append([]float64{0}, slices.Repeat([]float64{nan}, 11)...), a)
}

func TestRecurrenceComesBackFromSmallFactors(t *testing.T) {
	a := slices.Concat(slices.Repeat([]float32{1e-4}, 12), slices.Repeat([]float32{1e4}, 12), slices.Repeat([]float32{1}, 1000))
	require.NoError(t, scan.LinearRecurrence(policy.Par, a, a, make([]float32, len(a)), 1e20))
	requireClose(t, slices.Repeat([]float32{1e20}, 1000), a[24:], 1e-5)
}

func TestRecurrenceStaysAtAnUnstableBalance(t *testing.T) {
	const n, loan = 60_000, 1000
	for _, rate := range []float32{0x1p-8, 0x1p-10, 0x1p-14} { // only the interest is paid
		a, b := slices.Repeat([]float32{1 + rate}, n), slices.Repeat([]float32{-rate * loan}, n)
		testkit.Yields(t, slices.Repeat([]float32{loan}, n))(a, scan.LinearRecurrence(policy.Par, a, a, b, loan))
	}
}

// swings returns powers of two whose running product, from 1, roams over the range of float32.
func swings(s *testkit.Source, n int) []float32 {
	exponent, target, pace := 0, 0, testkit.Pick(s, 1, 8, 100)
	return testkit.Make(n, func(int) float32 {
		if exponent == target && s.IntN(8) == 0 {
			target = testkit.Pick(s, -100, 0, 120)
		}
		step := min(max(target-exponent, -pace), pace)
		exponent += step
		return float32(math.Ldexp(1, step))
	})
}

func TestRecurrenceAndProductOverTheWholeRange(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		a, b, got := swings(c.Source, c.N), make([]float32, c.N), make([]float32, c.N)
		special := testkit.Pick(c.Source, 0, float32(math.NaN()), float32(math.Inf(1)))
		if c.N > 0 && c.IntN(2) == 0 {
			a[c.IntN(c.N)] = special
		}
		require.NoError(c, scan.Inclusive(c.Policy, got, a, op.Prod[float32]()))
		testkit.Same(c, serialRecurrence(a, b, 1), got)

		if c.N > 0 {
			b[c.IntN(c.N)] = testkit.Pick(c.Source, 0, 1, special)
		}
		init := testkit.Pick[float32](c.Source, 0, 1, 0x1p20)
		require.NoError(c, scan.LinearRecurrence(c.Policy, got, a, b, init))
		requireClose(c, serialRecurrence(a, b, init), got, 1e-5)
	})
}

func TestSumOverflowsOnlyWhereTheSerialLoopDoes(t *testing.T) {
	const big = 0x1p127
	testkit.Check(t, func(c testkit.Case) {
		heads, level := c.Flags(c.N), 0
		src := testkit.Make(c.N, func(i int) float32 { // the running sum is -big, 0 or big
			level *= kernel.Bit(!heads[i])
			step := min(max(level+c.IntN(3)-1, -1), 1) - level
			level += step
			return float32(step) * big
		})
		want, _ := serial(src, heads, nil, op.Sum[float32]().Apply)
		dst := testkit.Pick(c.Source, src, make([]float32, c.N))
		testkit.Yields(c, want)(dst, scan.SegmentedInclusive(c.Policy, dst, src, heads, op.Sum[float32]()))

		src = slices.Repeat([]float32{-big, 0, big, big, 0, -big}, c.N/6)
		want, _ = serial(src, nil, nil, op.Sum[float32]().Apply)
		testkit.Yields(c, want)(src, scan.Inclusive(c.Policy, src, src, op.Sum[float32]()))
	})

	src := make([]float32, 2*tiling.Size())
	src[0], src[len(src)-100], src[len(src)-1] = -big, big, big
	want, _ := serial(src, nil, nil, op.Sum[float32]().Apply)
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		dst := make([]float32, len(src))
		testkit.Yields(t, want)(dst, scan.Inclusive(p, dst, src, op.Sum[float32]()))
	})
}

func TestScanFindsAnOverflowThatLeavesNoTraceInTheTotal(t *testing.T) {
	const big = 0x1p127
	testkit.Check(t, func(c testkit.Case) {
		defer isa.Use(testkit.Pick(c.Source, append(isa.Supported(), isa.Portable)...))()
		sum, tile := op.Sum[float32](), tiling.Size()
		at := tile + 1 + c.IntN(tile)
		src := make([]float32, at+2+c.IntN(2*tile))
		src[0], src[tile], src[at], src[at+1] = -big, big, big, -big // from the tile's start, the sum at one place is 2*big
		want, _ := serial(src, nil, nil, sum.Apply)
		dst := make([]float32, len(src))
		testkit.Yields(c, want)(dst, scan.Inclusive(c.Policy, dst, src, sum))
		testkit.Yields(c, want[:len(src)-1])(dst[1:], testkit.ErrorOf(scan.Exclusive(c.Policy, dst, src, 0, sum)))
	})
}

func TestPolynomialWithPowersOutOfRange(t *testing.T) {
	testkit.ShrinkTiles(t, 32)
	for _, c := range []struct {
		degree               int
		coefficient, x, want float64
	}{
		{4, 0x1p1000, 0x1p-300, 0x1p-200},
		{40, 0x1p1000, 0x1p-40, 0x1p-600},
		{40, 0x1p-1000, 0x1p40, 0x1p600},
		{70, math.NaN(), 0, math.NaN()},
	} {
		coefficients := make([]float64, 100)
		coefficients[c.degree] = c.coefficient
		testkit.Gives(t, c.want)(scan.Polynomial(policy.Par, coefficients, c.x))
	}

	const n = 50_000
	x := float32(1.00003)
	value, err := scan.Polynomial(policy.Par, slices.Repeat([]float32{1}, n), x)
	require.NoError(t, err)
	require.InEpsilon(t, (math.Pow(float64(x), n)-1)/(float64(x)-1), value, 1e-6)
}

func TestRunningSumsOfSkewedSegments(t *testing.T) {
	const long, n = 30_000, 31_000
	p, sum, got := policy.Par, op.Sum[float32](), make([]float32, n)
	src, heads := slices.Repeat([]float32{0.09}, n), testkit.Make(n, func(i int) bool { return i >= long })
	want := testkit.Make(n, func(i int) float32 { return float32(float64(src[0]) * float64(1+i*kernel.Bit(i < long))) })
	check := func(n int, err error) {
		require.NoError(t, err)
		requireClose(t, want[:n], got, 1e-4)
		clear(got)
	}
	check(n, scan.SegmentedInclusive(p, got, src, heads, sum))
	check(n, scan.InclusiveByKey(p, got, testkit.RunKeys[int32](heads), src, sum))
	check(n, scan.InclusiveByOffsets(p, got, src, testkit.NewSource(1).Offsets(heads), sum))
	check(long, scan.InclusiveRows(p, got, src, n, sum))
	check(long, scan.InclusiveFromIndex(p, got, func(i int) float32 { return src[i] }, sum))
	check(long, scan.SummedArea(p, got, src, n))
	check(long, scan.SummedArea(p, got, src, 1))
}

func TestManyEmptySegments(t *testing.T) {
	offsets := slices.Concat([]uint32{0}, slices.Repeat([]uint32{2}, 2000), []uint32{3}, slices.Repeat([]uint32{5}, 2000))
	xs := []int{1, 1, 1, 1, 1}
	testkit.Yields(t, []int{1, 2, 1, 1, 2})(xs, scan.InclusiveByOffsets(policy.Par, xs, xs, offsets, op.Sum[int]()))
}
