package sort_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

// eachKeyType tests a property on integers, floats with their special values, and strings.
func eachKeyType(t *testing.T, ints func(testkit.Case, []int32), floats func(testkit.Case, []float64), texts func(testkit.Case, []name)) {
	t.Run("int32", func(t *testing.T) {
		testkit.Check(t, func(c testkit.Case) { ints(c, arrange(c.Source, numbers[int32](c.Source, c.N%5000))) })
	})
	t.Run("float64", func(t *testing.T) {
		testkit.Check(t, func(c testkit.Case) { floats(c, arrange(c.Source, numbers[float64](c.Source, c.N%5000))) })
	})
	t.Run("string", func(t *testing.T) {
		testkit.Check(t, func(c testkit.Case) { texts(c, arrange(c.Source, names(c.Source, c.N%2000))) })
	})
}

func stablySorted[K cmp.Ordered](keys []K) []K { return permute(keys, stableOrder(keys, 1)) }

func TestSelection(t *testing.T) { eachKeyType(t, checkSelection, checkSelection, checkSelection) }

func checkSelection[K cmp.Ordered](c testkit.Case, keys []K) {
	p, n, original := c.Policy, len(keys), slices.Clone(keys)
	up, down, sorted := stableOrder(keys, 1), stableOrder(keys, -1), stablySorted(keys)
	k := min(testkit.Pick(c.Source, 0, 1, 3, n/40, c.IntN(n+1), n), n)
	best, places := make([]K, k), make([]int32, k)
	testkit.Yields(c, permute(keys, down[:k]))(best, sort.TopK(p, best, keys))
	testkit.Yields(c, sorted[:k])(best, sort.BottomK(p, best, keys))
	testkit.Yields(c, down[:k])(places, sort.TopKIndices(p, places, keys))
	testkit.Yields(c, up[:k])(places, sort.BottomKIndices(p, places, keys))
	if at := min(k, n-1); n > 0 {
		got, err := sort.Kth(p, keys, at)
		require.NoError(c, err)
		require.Zero(c, cmp.Compare(sorted[at], got))
		restore := isa.Use(isa.Portable)
		testkit.Gives(c, got)(func() (K, error) { defer restore(); return sort.Kth(policy.Seq, keys, at) }())
	}
	testkit.Identical(c, original, keys)

	until := 0
	for until < n && slices.IsSorted(keys[max(until-1, 0):until+1]) {
		until++
	}
	testkit.Gives(c, until)(sort.IsSortedUntil(p, keys))
	testkit.Gives(c, until)(sort.IsSortedUntilFunc(p, keys, cmp.Compare))
	testkit.Gives(c, until == n)(sort.IsSorted(p, keys))
	testkit.Gives(c, until == n)(sort.IsSortedFunc(p, keys, cmp.Compare))

	require.NoError(c, sort.Partial(p, keys, k))
	require.Zero(c, slices.Compare(sorted[:k], keys[:k]))
	sameKeys(c, sorted, stablySorted(keys))
	require.NoError(c, sort.QuickSort(p, original))
	sameKeys(c, sorted, original)
}

func TestSegments(t *testing.T) { eachKeyType(t, checkSegments, checkSegments, checkSegments) }

func checkSegments[K cmp.Ordered](c testkit.Case, keys []K) {
	offsets, sign := c.Offsets(c.Flags(len(keys))), testkit.Pick(c.Source, 1, -1)
	var order []int32
	var runs [][]K
	for i, lo := range offsets[:len(offsets)-1] {
		segment := keys[lo:offsets[i+1]]
		runs = append(runs, stablySorted(segment))
		for _, place := range stableOrder(segment, sign) {
			order = append(order, place+int32(lo))
		}
	}
	alone, paired := sort.Segmented[K, uint32], sort.SegmentedPairs[K, int32, uint32]
	if sign < 0 {
		alone, paired = sort.SegmentedDescending, sort.SegmentedPairsDescending
	}
	got, vals := slices.Clone(keys), iota32(len(keys))
	testkit.Yields(c, permute(keys, order))(got, paired(c.Policy, got, vals, offsets))
	testkit.Identical(c, order, vals)
	require.NoError(c, alone(c.Policy, got[:copy(got, keys)], offsets))
	sameKeys(c, permute(keys, order), got)
	testkit.Yields(c, stablySorted(keys))(got, sort.MergeMany(c.Policy, got, runs...))
}

func TestSortedInputs(t *testing.T) {
	eachKeyType(t, checkSortedInputs, checkSortedInputs, checkSortedInputs)
}

func checkSortedInputs[K cmp.Ordered](c testkit.Case, keys []K) {
	p, cut := c.Policy, c.IntN(len(keys)+1)
	a, b := stablySorted(keys[:cut]), stablySorted(keys[cut:])
	both, tags := slices.Concat(a, b), iota32(len(keys))
	bound := func(s []K, x K, sign int) int32 {
		i, _ := slices.BinarySearchFunc(s, x, func(e, x K) int { return cmp.Or(cmp.Compare(e, x), -sign) })
		return int32(i)
	}

	lower, upper := testkit.Make(len(keys), func(i int) int32 { return bound(b, keys[i], 0) }), testkit.Make(len(keys), func(i int) int32 { return bound(b, keys[i], 1) })
	present := testkit.Make(len(keys), func(i int) bool { return lower[i] < upper[i] })
	places, found := make([]int32, len(keys)), make([]bool, len(keys))
	testkit.Yields(c, lower)(places, sort.LowerBound(p, places, b, keys))
	testkit.Yields(c, upper)(places, sort.UpperBound(p, places, b, keys))
	testkit.Yields(c, lower)(places, sort.LowerBoundFunc(p, places, b, keys, cmp.Compare))
	testkit.Yields(c, upper)(places, sort.UpperBoundFunc(p, places, b, keys, cmp.Compare))
	testkit.Yields(c, present)(found, sort.Contains(p, found, b, keys))
	clear(found)
	testkit.Yields(c, present)(found, sort.ContainsFunc(p, found, b, keys, cmp.Compare))

	merged, order := make([]K, len(keys)), stableOrder(both, 1)
	testkit.Yields(c, order)(places, sort.MergePairs(p, merged, places, a, tags[:cut], b, tags[cut:]))
	testkit.Identical(c, permute(both, order), merged)
	clear(places)
	clear(merged)
	testkit.Yields(c, order)(places, sort.MergePairsFunc(p, merged, places, a, tags[:cut], b, tags[cut:], cmp.Compare))
	testkit.Identical(c, permute(both, order), merged)

	// An element is matched if the other side has at least as many copies as it has up to itself.
	matched := testkit.Make(len(both), func(i int) bool {
		own, other, place := a, b, i
		if i >= cut {
			own, other, place = b, a, i-cut
		}
		return int32(place)-bound(own, both[i], 0) < bound(other, both[i], 1)-bound(other, both[i], 0)
	})
	check := func(keep func(fromA, matched bool) bool,
		plain func(p policy.Policy, dst, a, b []K) ([]K, error),
		byFunc func(p policy.Policy, dst, a, b []K, cmp func(a, b K) int) ([]K, error),
		pairs func(policy.Policy, []K, []int32, []K, []int32, []K, []int32) ([]K, []int32, error),
		pairsByFunc func(policy.Policy, []K, []int32, []K, []int32, []K, []int32, func(a, b K) int) ([]K, []int32, error),
	) {
		picks := slices.DeleteFunc(slices.Clone(order), func(i int32) bool { return !keep(int(i) < cut, matched[i]) })
		want, out := permute(both, picks), func() []K { return testkit.Output(c, len(picks), len(keys), *new(K)) }
		testkit.Yields(c, want)(plain(p, out(), a, b))
		testkit.Yields(c, want)(byFunc(p, out(), a, b, cmp.Compare))
		gotKeys, gotTags, err := pairs(p, out(), nil, a, tags[:cut], b, tags[cut:])
		testkit.Yields(c, want)(gotKeys, err)
		testkit.Identical(c, picks, gotTags)
		gotKeys, gotTags, err = pairsByFunc(p, out(), nil, a, tags[:cut], b, tags[cut:], cmp.Compare)
		testkit.Yields(c, want)(gotKeys, err)
		testkit.Identical(c, picks, gotTags)

		if err := testkit.ErrorOf(byFunc(p, nil, a, b, func(K, K) int { return rand.IntN(3) - 1 })); err != nil {
			testkit.Invalid(c, err, "unsorted")
		}
		// An order that passes the check, and is inconsistent after it.
		var calls atomic.Int64
		require.NoError(c, testkit.ErrorOf(byFunc(p, nil, a, b, func(K, K) int {
			return (rand.IntN(3) - 1) * kernel.Bit(calls.Add(1) > int64(len(keys)))
		})))
	}
	check(func(fromA, matched bool) bool { return fromA || !matched }, sort.Union, sort.UnionFunc, sort.UnionPairs, sort.UnionPairsFunc)
	check(func(fromA, matched bool) bool { return fromA && matched }, sort.Intersection, sort.IntersectionFunc, sort.IntersectionPairs, sort.IntersectionPairsFunc)
	check(func(fromA, matched bool) bool { return fromA && !matched }, sort.Difference, sort.DifferenceFunc, sort.DifferencePairs, sort.DifferencePairsFunc)
	check(func(_, matched bool) bool { return !matched }, sort.SymmetricDifference, sort.SymmetricDifferenceFunc, sort.SymmetricDifferencePairs, sort.SymmetricDifferencePairsFunc)

	a, b = stablySorted(keys[:min(cut, 150)]), stablySorted(keys[max(cut, len(keys)-300):])
	var wantA, wantB []int32
	for i, x := range a {
		for j := bound(b, x, 0); j < bound(b, x, 1); j++ {
			wantA, wantB = append(wantA, int32(i)), append(wantB, j)
		}
	}
	gotA, gotB, err := sort.Join(p, testkit.Output(c, len(wantA), len(wantA)+9, int32(-1)), nil, a, b)
	testkit.Yields(c, wantA)(gotA, err)
	testkit.Identical(c, wantB, gotB)
}

func TestComposedRefuseBadArguments(t *testing.T) {
	p, a, b := policy.Par, []int32{3, 2, 1}, []int32{4, 5, 6}
	testkit.Invalid(t, testkit.ErrorOf(sort.Kth(p, a, 3)), "sort.Kth", "k is 3")
	testkit.Invalid(t, sort.Partial(p, a, -1), "k is -1")
	testkit.Invalid(t, sort.TopK(p, a, b[1:]), "len(dst) is 3, more than len(keys)")
	testkit.Invalid(t, sort.BottomKIndices(p, a[:1], a), "overlaps keys")
	testkit.Invalid(t, sort.Segmented(p, a, []uint32{0, 2}), "len(keys) is 3")
	testkit.Invalid(t, sort.LowerBound(p, []uint8{0}, make([]int32, 256), []int32{1}), "too narrow for 256")
	testkit.Invalid(t, sort.UpperBound(p, a, b, a), "overlaps queries")
	testkit.Invalid(t, sort.MergeMany(p, a, b, b), "the runs have 6")
	testkit.Invalid(t, sort.MergeMany(p, a, b[:2], a[:1]), "overlaps runs[1]")
	testkit.Invalid(t, testkit.ErrorOf(sort.Union(p, a[:0], a, b)), "sort.Union", "overlaps a")
	testkit.Invalid(t, testkit.ErrorOf2(sort.DifferencePairs(p, nil, nil, a, b[1:], b, b)), "len(aVals) is 2")
	testkit.Invalid(t, testkit.ErrorOf(sort.UnionFunc(p, nil, a, b, nil)), "cmp is nil")
	testkit.Invalid(t, testkit.ErrorOf2(sort.UnionPairsFunc(p, nil, nil, a, a, b, b, nil)), "cmp is nil")
	testkit.Invalid(t, sort.MergePairsFunc(p, nil, nil, a, a, b, b, cmp.Compare), "len(dstKeys) is 0")
	testkit.Invalid(t, testkit.ErrorOf2(sort.Join(p, a, a, b, b)), "dstA", "overlaps dstB")
	require.Equal(t, []int32{3, 2, 1, 4, 5, 6}, append(a, b...))
}

func TestQuickSortRepeatsItsZeros(t *testing.T) {
	testkit.ShrinkTiles(t, 16)
	source := testkit.Make(3000, func(i int) float64 { return math.Copysign(float64(i%5), float64(i%2)-0.5) })
	want := slices.Clone(source)
	require.NoError(t, sort.QuickSort(policy.Seq, want))
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		got := slices.Clone(source)
		testkit.Yields(t, want)(got, sort.QuickSort(p, got))
	})
}

func TestJoinInTheNarrowestIndexType(t *testing.T) {
	gotA, gotB, err := sort.Join[uint8](policy.Par, nil, nil, []int32{0, 1}, make([]int32, 256))
	testkit.Yields(t, make([]uint8, 256))(gotA, err)
	testkit.Identical(t, testkit.Make(256, func(j int) uint8 { return uint8(j) }), gotB)
	testkit.Invalid(t, testkit.ErrorOf2(sort.Join[uint8](policy.Par, nil, nil, nil, make([]int32, 257))), "dstB", "too narrow for 256")
}
