package reduce_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

func checkGroupBy[T comparable](c testkit.Case, vals []T, o op.Op[T]) {
	checkGroups(c, groupNumbers(c, len(vals)), vals, o)
}

func groupNumbers(c testkit.Case, n int) []int {
	return c.Keys(n)
}

func TestGroupByStructKeys(t *testing.T) {
	type key struct {
		name  string
		value float64
	}
	specials := []float64{math.NaN(), 0, math.Copysign(0, -1)}
	testkit.Check(t, func(c testkit.Case) {
		numbers := groupNumbers(c, c.N)
		keys := testkit.Make(c.N, func(i int) key { return key{strconv.Itoa(numbers[i] / 3), specials[numbers[i]%3]} })
		checkGroups(c, keys, c.Affines(c.N), testkit.Compose())
	})
}

func checkGroups[K, T comparable](c testkit.Case, keys []K, vals []T, o op.Op[T]) {
	var wantKeys []K
	var wantVals []T
	groups := map[K]int{}
	for i, key := range keys {
		if g, known := groups[key]; known {
			wantVals[g] = o.Apply(wantVals[g], vals[i])
		} else {
			groups[key], wantKeys, wantVals = len(wantKeys), append(wantKeys, key), append(wantVals, vals[i])
		}
	}
	vals = slices.Clone(vals)
	gotKeys, gotVals, err := reduce.GroupBy(c.Policy, testkit.Pick(c.Source, nil, keys[:0]), testkit.Pick(c.Source, nil, vals[:0]), keys, vals, o)
	require.NoError(c, err)
	testkit.Same(c, wantKeys, gotKeys)
	testkit.Same(c, wantVals, gotVals)
}

func TestSearchesAgainstSerial(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		p, flags := c.Policy, c.Flags(c.N)
		first, itself := slices.Index(flags, true), func(b bool) bool { return b }
		testkit.Gives(c, first)(reduce.Find(p, flags, true))
		testkit.Gives(c, first)(reduce.FindIf(p, flags, itself))
		testkit.Gives(c, first >= 0)(reduce.Any(p, flags, itself))
		testkit.Gives(c, first < 0)(reduce.None(p, flags, itself))
		testkit.Gives(c, !slices.Contains(flags, false))(reduce.All(p, flags, itself))
		testkit.Gives(c, kernel.CountTrue(flags))(reduce.Count(p, flags, true))

		falses, equal := make([]bool, c.N+c.IntN(2)), func(a, b bool) bool { return a == b }
		if first < 0 && len(falses) > c.N {
			first = c.N
		}
		testkit.Gives(c, first)(reduce.Mismatch(p, flags, falses))
		testkit.Gives(c, first)(reduce.MismatchFunc(p, falses, flags, equal))
		testkit.Gives(c, first < 0)(reduce.Equal(p, falses, flags))
		testkit.Gives(c, first < 0)(reduce.EqualFunc(p, flags, falses, equal))
	})
}

func TestSearchStopsEarly(t *testing.T) {
	calls := 0
	testkit.Gives(t, 5)(reduce.FindIf(policy.Seq, make([]int, 100_000), func(int) bool { calls++; return calls > 5 }))
	require.Equal(t, 6, calls)
}

func TestNumbersAgainstSerial(t *testing.T) {
	t.Run("int", testNumbers[int])
	t.Run("float32", testNumbers[float32])
}

func testNumbers[T op.Real](t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		p, src := c.Policy, testkit.Awkward[T](c.Source, c.N)
		least, greatest, err := reduce.MinMax(p, src)
		require.NoError(c, err)
		testkit.Same(c, []T{serial(src, op.Min[T]()), serial(src, op.Max[T]())}, []T{least, greatest})

		edges := slices.Compact(slices.Sorted(slices.Values(append(testkit.Numbers[T](c.Source, c.IntN(40)), 0, 1))))
		want, inRange := make([]int, len(edges)-1), 0
		for _, x := range src {
			for i := range want {
				want[i] += kernel.Bit(edges[i] <= x && x < edges[i+1])
			}
			inRange += kernel.Bit(edges[0] <= x && x < edges[len(want)])
		}
		got := make([]int, len(want))
		require.NoError(c, reduce.HistogramEdges(p, got, src, edges))
		require.Equal(c, want, got)
		testkit.Gives(c, inRange)(reduce.CountWhere(p, src, op.InRange(edges[0], edges[len(want)])))
	})
}

func TestSumAs(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		src, want := testkit.Numbers[int32](c.Source, c.N), int64(0)
		for _, x := range src {
			want += int64(x)
		}
		testkit.Gives(c, want)(reduce.SumAs[int64](c.Policy, src))
		testkit.Gives(c, float64(want))(reduce.SumAs[float64](c.Policy, src))
	})
}

func TestRunOffsets(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		first, second := c.Flags(c.N), c.Flags(c.N)
		var want []int32
		for i := range c.N + 1 {
			if i == 0 || i == c.N || first[i] || second[i] {
				want = append(want, int32(i))
			}
		}
		keys := testkit.RunKeys[int32](first)
		testkit.Gives(c, len(slices.Compact(slices.Clone(keys))))(reduce.CountRuns(c.Policy, keys))
		testkit.Gives(c, len(slices.Compact(slices.Clone(keys))))(reduce.CountRunsFunc(c.Policy, keys, func(a, b int32) bool { return b != (a+1)%3 }))
		dst := testkit.Output(c, len(want), c.N+1, int32(-1))
		testkit.Yields(c, want)(reduce.RunOffsets(c.Policy, dst, reduce.Key(testkit.RunKeys[uint8](first)), reduce.Key(testkit.RunKeys[float64](second))))
	})
}

func TestComposedRefuseBadArguments(t *testing.T) {
	p, a, sum := policy.Par, []int{1, 2, 3}, op.Sum[int]()
	testkit.Invalid(t, testkit.ErrorOf(reduce.SumAs[int16](p, a)), "reduce.SumAs", "int16 is too narrow")
	testkit.Invalid(t, testkit.ErrorOf(reduce.SumAs[int64](p, []float32{1})), "too narrow")
	testkit.Invalid(t, testkit.ErrorOf(reduce.All(p, a, nil)), "reduce.All", "pred is nil")
	testkit.Invalid(t, testkit.ErrorOf(reduce.FromIndex(p, -1, func(i int) int { return i }, sum)), "n is -1")
	testkit.Invalid(t, testkit.ErrorOf(reduce.CountWhere(p, a, op.Test[int]{})), "zero Test")
	testkit.Invalid(t, reduce.HistogramEdges(p, a, []int{0}, []int{0, 1}), "len(edges) is 2")
	testkit.Invalid(t, reduce.HistogramEdges(p, a[:1], nil, []float64{0, math.NaN()}), "edges[1] is NaN")
	testkit.Invalid(t, testkit.ErrorOf(reduce.RunOffsets(p, a)), "no columns")
	testkit.Invalid(t, testkit.ErrorOf(reduce.RunOffsets[int](p, nil, reduce.Key(a), reduce.Key(a[1:]))), "columns[1] has 2")
	testkit.Invalid(t, testkit.ErrorOf(reduce.RunOffsets(p, a, reduce.Key(a))), "overlaps columns[0]")
	testkit.Invalid(t, testkit.ErrorOf(reduce.RunOffsets[uint8](p, nil, reduce.Key(make([]int, 256)))), "too narrow for 256")
	testkit.Invalid(t, testkit.ErrorOf2(reduce.GroupBy(p, nil, nil, a, a[1:], sum)), "reduce.GroupBy", "len(vals) is 2")
	require.Equal(t, []int{1, 2, 3}, a)
}

func TestSearchAcrossVeryManyTiles(t *testing.T) {
	testkit.ShrinkTiles(t, 2)
	src := testkit.Make(40_001, func(i int) int { return i })
	for _, at := range []int{1<<14 - 1, 1 << 14, 1 << 15, 40_000} {
		testkit.Gives(t, at)(reduce.Find(policy.Par, src, at))
		testkit.Gives(t, at)(reduce.FindIf(policy.Par, src, func(x int) bool { return x >= at }))
	}
	testkit.Gives(t, -1)(reduce.Find(policy.Par, src, -5))
}
