package scan_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
)

func TestSummedArea(t *testing.T) {
	t.Run("int32", testSummedArea[int32])
	t.Run("float32", testSummedArea[float32])
}

func testSummedArea[T op.Real](t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		cols := testkit.Pick(c.Source, 1, 5, 40, 300)
		src := testkit.Small[T](c.Source, c.N/cols*cols, 50)
		want, _ := serial(src, testkit.Make(len(src), func(i int) bool { return i%cols == 0 }), nil, op.Sum[T]().Apply)
		for i := cols; i < len(want); i++ {
			want[i] += want[i-cols]
		}
		require.NoError(c, scan.SummedArea(c.Policy, src, src, cols))
		testkit.Identical(c, want, src)
	})
}

func TestRecurrenceAndPolynomial(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		a, b := testkit.Make(c.N, func(int) int { return int(c.Int64()) | 1 }), testkit.Numbers[int](c.Source, c.N)
		x, value := int(c.Int64())|1, 0
		for _, coefficient := range slices.Backward(b) {
			value = value*x + coefficient
		}
		testkit.Gives(c, value)(scan.Polynomial(c.Policy, b, x))

		previous := x
		want := testkit.Make(c.N, func(i int) int { previous = a[i]*previous + b[i]; return previous })
		dst := testkit.Pick(c.Source, a, b, make([]int, c.N))
		require.NoError(c, scan.LinearRecurrence(c.Policy, dst, a, b, x))
		testkit.Identical(c, want, dst)
	})
}

func TestFloatRecurrence(t *testing.T) {
	const n = 30_000
	ones, got := slices.Repeat([]float64{1}, n), make([]float64, n)
	require.NoError(t, scan.LinearRecurrence(policy.Par, got, slices.Repeat([]float64{0.999}, n), ones, 0))
	for i := 0; i < n; i += 997 {
		require.InEpsilon(t, (1-math.Pow(0.999, float64(i+1)))/0.001, got[i], 1e-10)
	}
	value, err := scan.Polynomial(policy.Par, ones, 0.999)
	require.NoError(t, err)
	require.InEpsilon(t, got[n-1], value, 1e-10)

	// The factors overflow, but only ever multiply zero.
	zeros := make([]float64, n)
	require.NoError(t, scan.LinearRecurrence(policy.Par, got, slices.Repeat([]float64{2}, n), zeros, 0))
	require.Equal(t, zeros, got)
	zeros[1] = 3
	testkit.Gives(t, 3*0x1p300)(scan.Polynomial(policy.Par, zeros, 0x1p300))
}

func TestListRank(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		n := c.N + 1
		order := testkit.Pick(c.Source, c.Perm(n), testkit.Make(n, func(i int) int { return i }))
		next, want := make([]int32, n), make([]int32, n)
		for rank, node := range order {
			want[node], next[node] = int32(rank), int32(order[min(rank+1, n-1)])
		}
		if c.IntN(2) == 0 {
			next[order[n-1]] = -1
		}
		dst, intact := testkit.Guarded(c, n, int32(-7))
		if at := c.IntN(n); n > 2 {
			broken := slices.Clone(next)
			broken[order[at]] = int32(order[(at+2+c.IntN(n-2))%n]) // a short cut, or a cycle
			testkit.Invalid(c, scan.ListRank(c.Policy, dst, broken, order[0]), "not one list")
			testkit.Invalid(c, scan.ListRank(c.Policy, dst, next, order[1]), "not one list")
			intact(0)
		}
		require.NoError(c, scan.ListRank(c.Policy, dst, next, order[0]))
		testkit.Identical(c, want, dst)
	})
}

func TestComposedRefuseBadArguments(t *testing.T) {
	p, a, sum := policy.Par, []int{1, 2, 3, 4}, op.Sum[int]()
	testkit.Invalid(t, scan.InclusiveRows(p, a, a, 3, sum), "scan.InclusiveRows", "cols is 3")
	testkit.Invalid(t, scan.SummedArea(p, a, a, 0), "scan.SummedArea", "cols is 0")
	testkit.Invalid(t, scan.InclusiveByOffsets(p, a, a, []int{0, 3}, sum), "len(src) is 4")
	testkit.Invalid(t, scan.InclusiveByOffsets(p, a, a, []int(nil), sum), "len(offsets) is 0")
	testkit.Invalid(t, scan.InclusiveBackward(p, a, a, op.Op[int]{}), "zero Op")
	testkit.Invalid(t, scan.InclusiveFromIndex(p, a, nil, sum), "f is nil")
	testkit.Invalid(t, scan.InclusiveFromTiles(p, a, nil, sum), "fill is nil")
	testkit.Invalid(t, scan.InclusiveByKeyFunc(p, a, []int{0, 0, 0, 0}, a, nil, sum), "equal is nil")
	testkit.Invalid(t, scan.LinearRecurrence(p, a, a, a[1:], 0), "len(b) is 3")
	testkit.Invalid(t, scan.ListRank(p, a, []int{1, 2, 4, -1}, 0), "next[2] is 4")
	testkit.Invalid(t, scan.ListRank(p, a, []int{1, 2, 3, -1}, 4), "head is 4")
	require.Equal(t, []int{1, 2, 3, 4}, a)
}

func TestFloatRecurrenceOutOfRange(t *testing.T) {
	const n = 20_000
	repeat, inf := func(x float32) []float32 { return slices.Repeat([]float32{x}, n) }, float32(math.Inf(1))
	dip := repeat(1)
	for i := range 160 {
		dip[i], dip[160+i] = 0.5, 2
	}
	for name, c := range map[string]struct {
		a, b []float32
		init float32
	}{
		"an infinity outlasts factors that underflow": {repeat(-0.5), repeat(0), inf},
		"the factors underflow and come back":         {dip, repeat(0), 1e30},
		"growth cancels":                              {repeat(1.5), repeat(-0.5), 1},
		"the result overflows":                        {repeat(1.01), repeat(1), 0},
	} {
		x := c.init
		want := testkit.Make(n, func(i int) float32 { x = float32(c.a[i]*x) + c.b[i]; return x })
		t.Run(name, func(t *testing.T) {
			testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
				got := slices.Clone(c.a)
				testkit.Yields(t, want)(got, scan.LinearRecurrence(p, got, got, c.b, c.init))
			})
		})
	}

	coefficients := make([]float64, n)
	coefficients[n-1] = math.Inf(1)
	testkit.Gives(t, math.Inf(1))(scan.Polynomial(policy.Par, coefficients, 0.5))
	coefficients[n-1], coefficients[13_000] = 0, 1e-300
	value, err := scan.Polynomial(policy.Par, coefficients, 1.1)
	require.NoError(t, err)
	require.InEpsilon(t, math.Exp(13_000*math.Log(1.1)-300*math.Ln10), value, 1e-9)
}
