package compact_test

import (
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

func filter[T any](src []T, flags []bool, want bool) (out []T) {
	for i, x := range src {
		if flags[i] == want {
			out = append(out, x)
		}
	}
	return out
}

func TestAgainstSerial(t *testing.T) {
	t.Run("uint8", testType(func(i int) uint8 { return uint8(i) }))
	t.Run("int32", testType(func(i int) int32 { return int32(i) }))
	t.Run("int", testType(func(i int) int { return i }))
	t.Run("small struct", testType(func(i int) [2]int32 { return [2]int32{int32(i), 1} }))
	t.Run("large struct", testType(func(i int) [9]int { return [9]int{8: i} }))
	t.Run("interface", testType(func(i int) any { return i }))
	t.Run("no size", testType(func(int) struct{} { return struct{}{} }))
}

func testType[T comparable](element func(i int) T) func(*testing.T) {
	return func(t *testing.T) {
		testkit.Check(t, func(c testkit.Case) {
			p, src, flags, marker := c.Policy, testkit.Make(c.N, element), c.Flags(c.N), element(-1)
			try := func(src, want []T, inPlace bool, call func(dst, src []T) ([]T, error)) {
				dst, intact := testkit.Guarded(c, testkit.Pick(c.Source, 0, max(len(want)-1, 0), len(want), len(want)+c.N), marker)
				in := slices.Clone(src)
				if inPlace {
					dst = in
				}
				got, err := call(dst[:c.IntN(len(dst)+1)], in)
				require.NoError(c, err)
				testkit.Identical(c, want, got)
				switch {
				case inPlace:
					testkit.Identical(c, src[len(want):], in[len(want):])
				case len(dst) < len(want):
					intact(0)
				default:
					testkit.Identical(c, want, dst[:len(want)])
					intact(len(want))
				}
			}
			coin := func() bool { return c.IntN(2) == 0 }
			try(src, filter(src, flags, true), coin(), func(dst, src []T) ([]T, error) { return compact.Flagged(p, dst, src, flags) })

			keys := testkit.RunKeys[int](flags)
			runs := testkit.Make(c.N, func(i int) T { return element(keys[i]) })
			try(runs, slices.Compact(slices.Clone(runs)), coin(), func(dst, src []T) ([]T, error) { return compact.Unique(p, dst, src) })

			var calls atomic.Int64
			zero := element(0)
			try(runs, slices.DeleteFunc(slices.Clone(runs), func(x T) bool { return x == zero }), coin(), func(dst, src []T) ([]T, error) {
				return compact.If(p, dst, src, func(x T) bool { calls.Add(1); return x != zero })
			})
			require.EqualValues(c, c.N, calls.Load())

			counts := testkit.Small[uint16](c.Source, c.N, testkit.Pick(c.Source, 1, 2, 7))
			if c.N > 0 && coin() {
				counts[c.IntN(c.N)] = 3000
			}
			var repeated []T
			for i, n := range counts {
				repeated = append(repeated, slices.Repeat(src[i:i+1], int(n))...)
			}
			try(src, repeated, false, func(dst, src []T) ([]T, error) { return compact.Expand(p, dst, src, counts) })

			dst, intact := testkit.Guarded(c, c.N, marker)
			trues, err := compact.Split(p, dst, src, flags)
			require.NoError(c, err)
			testkit.Identical(c, filter(src, flags, true), dst[:trues])
			testkit.Identical(c, filter(src, flags, false), dst[trues:])
			intact(c.N)
		})
	}
}

func TestSplitByParityAtEveryEdge(t *testing.T) {
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		for _, n := range slices.Concat(testkit.EdgeSizes(32, 1024), testkit.EdgeSizes(tiling.Size(), 3*tiling.Size())) {
			src, dst := testkit.Make(n, func(i int) int32 { return int32(i + 1) }), make([]int32, n)
			even := testkit.Make(n, func(i int) bool { return src[i]%2 == 0 })
			trues, err := compact.Split(p, dst, src, even)
			require.NoError(t, err)
			require.Equal(t, n/2, trues)
			testkit.Identical(t, append(filter(src, even, true), filter(src, even, false)...), dst)
		}
	})
}

func TestPublishedSplit(t *testing.T) {
	dst := make([]int, 8)
	trues, err := compact.Split(policy.Device, dst, []int{3, 1, 7, 0, 4, 1, 6, 3}, []bool{0: true, 3: true, 6: true, 7: false})
	require.NoError(t, err)
	require.Equal(t, 3, trues)
	require.Equal(t, []int{3, 0, 6, 1, 7, 4, 1, 3}, dst)
}

func TestUniqueFollowsEquality(t *testing.T) {
	negativeZero, nan := float32(math.Copysign(0, -1)), float32(math.NaN())
	got, err := compact.Unique(policy.Par, nil, slices.Repeat([]float32{negativeZero, 0, nan, nan, 1}, 9))
	require.NoError(t, err)
	testkit.Identical(t, slices.Repeat([]float32{negativeZero, nan, nan, 1}, 9), got)
}

func TestBadArguments(t *testing.T) {
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		a, flags := []int{1, 2, 3, 4, 5, 6}, []bool{true, false, true}
		failure := func(_ []int, err error) error { return err }
		testkit.Invalid(t, failure(compact.Flagged(p, nil, a, flags)), "compact.Flagged", "len(keep) is 3", "len(src) is 6")
		testkit.Invalid(t, failure(compact.Flagged(p, a[:0], a[2:5], flags)), "overlaps src")
		testkit.Invalid(t, failure(compact.If(p, nil, a, nil)), "compact.If", "keep is nil")
		testkit.Invalid(t, failure(compact.Unique(p, a[1:1], a)), "compact.Unique", "overlaps src")
		testkit.Invalid(t, failure(compact.Expand(p, nil, a[:2], []int{1})), "compact.Expand", "len(counts) is 1")
		testkit.Invalid(t, failure(compact.Expand(p, a[:0], a[4:], []int{2, -1})), "counts[1] is -1")
		testkit.Invalid(t, failure(compact.Expand(p, a[:0], a[4:], []int{2, 3})), "overlaps src")
		testkit.Invalid(t, failure(compact.Expand(p, nil, a[:2], []uint64{math.MaxUint64, 2})), "sum of counts")
		testkit.Invalid(t, failure(compact.Expand(p, nil, a[:1], []int{math.MaxInt / 2})), "past the limit")
		_, err := compact.Split(p, a[:3], a[:3], flags)
		testkit.Invalid(t, err, "compact.Split", "overlaps src")
		_, err = compact.Flagged(p, flags[:0], []bool{false, false, false}, flags)
		testkit.Invalid(t, err, "overlaps keep")
		require.Equal(t, []int{1, 2, 3, 4, 5, 6}, a)

		got, err := compact.Flagged(p, a[:0], a[3:], flags)
		require.NoError(t, err, "capacity that no result could reach may overlap")
		require.Equal(t, []int{4, 6}, got)
	})
}
