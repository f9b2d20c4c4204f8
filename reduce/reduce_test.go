package reduce_test

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

func serial[T any](src []T, o op.Op[T]) T {
	if len(src) == 0 {
		return o.Identity()
	}
	acc := src[0]
	for _, x := range src[1:] {
		acc = o.Apply(acc, x)
	}
	return acc
}

// checkEveryForm compares each reduction of src with the serial loop.
func checkEveryForm[T comparable](c testkit.Case, src []T, o op.Op[T]) {
	whole, err := reduce.Reduce(c.Policy, src, o)
	require.NoError(c, err)
	mapped, err := reduce.Transform(c.Policy, testkit.Make(len(src), func(i int) int { return i }), func(i int) T { return src[i] }, o)
	require.NoError(c, err)
	testkit.Same(c, []T{serial(src, o), serial(src, o)}, []T{whole, mapped})

	testkit.Gives(c, whole)(reduce.FromIndex(c.Policy, len(src), func(i int) T { return src[i] }, o))
	testkit.Gives(c, whole)(reduce.FromTiles(c.Policy, len(src), func(tile []T, lo int) { copy(tile, src[lo:]) }, o))
	checkGroupBy(c, src, o)

	heads := c.Flags(len(src))
	keys, offsets := testkit.RunKeys[int](heads), c.Offsets(heads)
	var wantSegments, wantVals []T
	var wantKeys []int
	for i, lo := range offsets[:len(offsets)-1] {
		wantSegments = append(wantSegments, serial(src[lo:offsets[i+1]], o))
		if lo < offsets[i+1] {
			wantKeys, wantVals = append(wantKeys, keys[lo]), append(wantVals, wantSegments[i])
		}
	}
	marker := *new(T)
	if len(src) > 0 {
		marker = src[0]
	}
	dst, intact := testkit.Guarded(c, len(wantSegments), marker)
	require.NoError(c, reduce.Segmented(c.Policy, dst, src, offsets, o))
	testkit.Same(c, wantSegments, dst)
	intact(len(dst))

	byFuncKeys, byFuncVals, err := reduce.ByKeyFunc(c.Policy, nil, nil, keys, src, func(a, b int) bool { return a == b }, o)
	testkit.Yields(c, wantKeys)(byFuncKeys, err)
	testkit.Same(c, wantVals, byFuncVals)

	runs, vals := len(wantKeys), slices.Clone(src)
	dstKeys, keysIntact := testkit.Guarded(c, testkit.Pick(c.Source, runs, len(src)), -1)
	dstVals, valsIntact := testkit.Guarded(c, testkit.Pick(c.Source, runs, len(src)), marker)
	dstKeys, dstVals = testkit.Pick(c.Source, nil, keys[:0], dstKeys, dstKeys[:0]), testkit.Pick(c.Source, nil, vals[:0], dstVals)
	gotKeys, gotVals, err := reduce.ByKey(c.Policy, dstKeys, dstVals, keys, vals, o)
	require.NoError(c, err)
	testkit.Same(c, wantKeys, gotKeys)
	testkit.Same(c, wantVals, gotVals)
	keysIntact(runs)
	valsIntact(runs)
	if runs > 0 && dstKeys != nil {
		require.Same(c, &dstKeys[:1][0], &gotKeys[0], "a dst with room is used")
	}
}

// Each type compiles the reductions anew. The tests of package kernel cover the assembly of the others.
type celsius float32

func TestAgainstSerial(t *testing.T) {
	t.Run("uint16", testReals[uint16])
	t.Run("int", testReals[int])
	t.Run("named", testReals[celsius])
	t.Run("not commutative", func(t *testing.T) {
		testkit.Check(t, func(c testkit.Case) { checkEveryForm(c, c.Affines(c.N), testkit.Compose()) })
	})
	t.Run("strings", func(t *testing.T) {
		testkit.Check(t, func(c testkit.Case) {
			src := testkit.Make(c.N%500, func(int) string { return strconv.Itoa(c.IntN(50)) })
			checkEveryForm(c, src, op.Func("none", func(a, b string) string { return a + b }))
			checkExtremes(c, src)
		})
	})
}

func testReals[T op.Real](t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		src := testkit.Awkward[T](c.Source, c.N)
		checkEveryForm(c, src, testkit.Pick(c.Source, op.Min[T], op.Max[T])())
		checkExtremes(c, src)

		other := testkit.Numbers[T](c.Source, c.N)
		if T(1)/2 != 0 { // floats are exact on small whole numbers
			src, other = testkit.Small[T](c.Source, c.N, 20), testkit.Small[T](c.Source, c.N, 20)
		}
		checkEveryForm(c, src, op.Sum[T]())
		var wantSum, wantDot T
		wantCount := 0
		for i, x := range src {
			wantSum, wantDot, wantCount = wantSum+x, wantDot+x*other[i], wantCount+kernel.Bit(x > 9)
		}
		sum, err := reduce.Sum(c.Policy, src)
		require.NoError(c, err)
		dot, err := reduce.Dot(c.Policy, src, other)
		require.NoError(c, err)
		testkit.Same(c, []T{wantSum, wantDot}, []T{sum, dot})
		count, err := reduce.CountIf(c.Policy, src, func(x T) bool { return x > 9 })
		require.NoError(c, err)
		require.Equal(c, wantCount, count)
	})
}

func checkExtremes[T cmp.Ordered](c testkit.Case, src []T) {
	wantMin, wantMax := -1, -1
	for i, x := range src {
		if i == 0 || cmp.Less(x, src[wantMin]) {
			wantMin = i
		}
		if i == 0 || cmp.Less(src[wantMax], x) {
			wantMax = i
		}
	}
	gotMin, err := reduce.ArgMin(c.Policy, src)
	require.NoError(c, err)
	gotMax, err := reduce.ArgMax(c.Policy, src)
	require.NoError(c, err)
	require.Equal(c, []int{wantMin, wantMax}, []int{gotMin, gotMax})

	testkit.Gives(c, wantMin)(reduce.ArgMinFunc(c.Policy, src, cmp.Compare))
	testkit.Gives(c, wantMax)(reduce.ArgMaxFunc(c.Policy, src, cmp.Compare))
	gotMin, gotMax, err = reduce.ArgMinMax(c.Policy, src)
	testkit.Yields(c, []int{wantMin, wantMax})([]int{gotMin, gotMax}, err)
	gotMin, gotMax, err = reduce.ArgMinMaxFunc(c.Policy, src, cmp.Compare)
	testkit.Yields(c, []int{wantMin, wantMax})([]int{gotMin, gotMax}, err)
}

func TestSameBitsEverywhere(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		src, heads := testkit.Numbers[float32](c.Source, c.N), c.Flags(c.N)
		keys, offsets := testkit.RunKeys[int](heads), c.Offsets(heads)
		reductions := func(p policy.Policy) (out []float32) {
			keep := func(x float32, err error) {
				require.NoError(c, err)
				out = append(out, x)
			}
			out = make([]float32, len(offsets)-1)
			require.NoError(c, reduce.Segmented(p, out, src, offsets, op.Sum[float32]()))
			keep(reduce.Sum(p, src))
			keep(reduce.Dot(p, src, src))
			keep(reduce.Reduce(p, src, op.Func(0, func(a, b float32) float32 { return a + b })))
			keep(reduce.Transform(p, src, func(x float32) float32 { return x / 3 }, op.Sum[float32]()))
			_, sums, err := reduce.ByKey(p, nil, nil, keys, src, op.Sum[float32]())
			require.NoError(c, err)
			_, groups, err := reduce.GroupBy(p, nil, nil, keys, src, op.Sum[float32]())
			require.NoError(c, err)
			return slices.Concat(out, sums, groups)
		}
		got := reductions(c.Policy)
		defer isa.Use(isa.Portable)()
		testkit.Same(c, reductions(policy.Seq), got)
	})
}

func TestFloat32Accuracy(t *testing.T) {
	testkit.SkipIfShort(t)
	sum, err := reduce.Sum(policy.Par, slices.Repeat([]float32{1}, 1<<25))
	require.NoError(t, err)
	require.Equal(t, float32(1<<25), sum)

	for _, n := range []int{511, 12288, 1 << 20} {
		for _, small := range []float32{0.1, 0.25, 1, 0x1p-14} {
			src := slices.Repeat([]float32{small}, n)
			src[0] = 1 << 24 // which swallows the rest, one at a time
			exact := 1<<24 + float64(n-1)*float64(small)
			sum, err := reduce.Sum(policy.Par, src)
			require.NoError(t, err)
			_, byKey, err := reduce.ByKey(policy.Par, nil, nil, make([]int, n), src, op.Sum[float32]())
			require.NoError(t, err)
			segment := []float32{0}
			require.NoError(t, reduce.Segmented(policy.Par, segment, src, []uint32{0, uint32(n)}, op.Sum[float32]()))
			_, group, err := reduce.GroupBy(policy.Par, nil, nil, make([]int, n), src, op.Sum[float32]())
			require.NoError(t, err)
			imaginary := testkit.Make(n, func(i int) complex64 { return complex(0, src[i]) })
			_, pair, err := reduce.GroupBy(policy.Par, nil, nil, make([]int, n), imaginary, op.Sum[complex64]())
			require.NoError(t, err)
			for _, got := range []float32{sum, byKey[0], segment[0], group[0], imag(pair[0])} {
				require.InEpsilon(t, exact, got, 1e-5)
			}
		}
	}
}

func TestPublishedAnswers(t *testing.T) {
	testkit.ShrinkTiles(t, 2)
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		keys, sums, err := reduce.ByKey(p, nil, nil, []int{1, 3, 3, 3, 2, 2, 1}, []int{9, 8, 7, 6, 5, 4, 3}, op.Sum[int]())
		require.NoError(t, err)
		require.Equal(t, [][]int{{1, 3, 2, 1}, {9, 21, 9, 3}}, [][]int{keys, sums})

		require.NoError(t, reduce.Segmented(p, sums, []int{1, 2, 3}, []int{0, 2, 2, 3, 3}, op.Sum[int]()))
		require.Equal(t, []int{3, 0, 3, 0}, sums)

		product, err := reduce.Dot(p, []complex64{1i, 2, 3}, []complex64{1i, 1i, 1})
		require.NoError(t, err)
		require.Equal(t, complex64(2+2i), product)
	})
}

func TestRunsYieldTheirFirstKey(t *testing.T) {
	negativeZero, nan := math.Copysign(0, -1), math.NaN()
	keys, counts, err := reduce.ByKey(policy.Par, nil, nil, []float64{negativeZero, 0, nan, nan}, []int{1, 1, 1, 1}, op.Sum[int]())
	require.NoError(t, err)
	testkit.Identical(t, []float64{negativeZero, nan, nan}, keys)
	require.Equal(t, []int{2, 1, 1}, counts)
}

func TestBadArguments(t *testing.T) {
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		a, b, sum := []int{1, 2, 3, 4}, []int{5, 6, 7, 8}, op.Sum[int]()
		second := func(_ int, err error) error { return err }
		third := func(_, _ []int, err error) error { return err }
		testkit.Invalid(t, second(reduce.Reduce(p, a, op.Op[int]{})), "reduce.Reduce", "zero Op")
		testkit.Invalid(t, second(reduce.Transform(p, a, nil, sum)), "reduce.Transform", "f is nil")
		testkit.Invalid(t, second(reduce.CountIf(p, a, nil)), "pred is nil")
		testkit.Invalid(t, second(reduce.Dot(p, a, b[:3])), "len(x) is 4", "len(y) is 3")
		testkit.Invalid(t, third(reduce.ByKey(p, nil, nil, a, b[:3], sum)), "reduce.ByKey", "len(vals) is 3")
		testkit.Invalid(t, third(reduce.ByKey(p, a[1:1], nil, a, b, sum)), "dstKeys", "keys[0]")
		testkit.Invalid(t, third(reduce.ByKey(p, b[:0], nil, a, b, sum)), "dstKeys", "overlaps vals")
		testkit.Invalid(t, third(reduce.ByKey(p, a[:0], a[:0], a, a, sum)), "overlaps")
		testkit.Invalid(t, reduce.Segmented(p, a[:2], b, []int{0, 4}, sum), "reduce.Segmented", "len(offsets) is 2")
		testkit.Invalid(t, reduce.Segmented(p, a[:2], b, []int{-1, 2, 4}, sum), "offsets[0] is -1")
		testkit.Invalid(t, reduce.Segmented(p, a[:2], b, []int{0, 5, 4}, sum), "offsets[2] is 4, below")
		testkit.Invalid(t, reduce.Segmented(p, a[:2], b, []int{0, 2, 3}, sum), "len(src) is 4")
		testkit.Invalid(t, reduce.Segmented(p, a[:1], a, []int{0, 4}, sum), "overlaps src")
		require.Equal(t, [][]int{{1, 2, 3, 4}, {5, 6, 7, 8}}, [][]int{a, b})
	})
}
