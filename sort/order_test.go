package sort_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

func TestJoinRefusesUnsortedKeys(t *testing.T) {
	_, _, err := sort.Join[int32](policy.Par, nil, nil, []int32{3, 1, 2}, []int32{2, 3, 1})
	testkit.Invalid(t, err, "sort.Join", "a is unsorted: a[1] belongs before a[0]")
}

func TestUnsortedInputIsRefused(t *testing.T) {
	eachKeyType(t, checkUnsorted, checkUnsorted, checkUnsorted)
}

// checkUnsorted breaks the order of a sorted slice at one place.
func checkUnsorted[K cmp.Ordered](c testkit.Case, keys []K) {
	p, good := c.Policy, stablySorted(keys)
	n, bad := len(good), slices.Clone(good)
	if n == 0 || cmp.Compare(good[0], good[n-1]) == 0 {
		return
	}
	at := max(c.IntN(n), slices.IndexFunc(good, func(x K) bool { return cmp.Less(good[0], x) }))
	if bad[at] = good[0]; !cmp.Less(bad[at], bad[at-1]) {
		bad[at-1] = good[n-1]
	}
	a, b, side, run := good, bad, "b", "runs[2]"
	if c.IntN(2) == 0 {
		a, b, side, run = bad, good, "a", "runs[0]"
	}
	dst, dstIntact := testkit.Guarded(c, 2*n, good[n-1])
	places, placesIntact := testkit.Guarded(c, 2*n, int32(-1))
	refused := func(name string, err error) {
		testkit.Invalid(c, err, name+" is unsorted", fmt.Sprintf("%s[%d] belongs before", name, at))
		dstIntact(0)
		placesIntact(0)
	}
	tags := iota32(n)
	refused(side, sort.Merge(p, dst, a, b))
	refused(side, sort.MergeFunc(p, dst, a, b, cmp.Compare))
	refused(side+"Keys", sort.MergePairs(p, dst, places, a, tags, b, tags))
	refused(run, sort.MergeMany(p, dst, a, nil, b))
	refused(side, testkit.ErrorOf2(sort.Join(p, places, nil, a, b)))
	refused(side, testkit.ErrorOf(testkit.Pick(c.Source, sort.Union[K], sort.Intersection[K], sort.Difference[K], sort.SymmetricDifference[K])(p, dst, a, b)))
	refused(side, testkit.ErrorOf(sort.DifferenceFunc(p, dst, a, b, cmp.Compare)))
	refused(side+"Keys", testkit.ErrorOf2(sort.UnionPairs(p, dst, places, a, tags, b, tags)))
	refused("sorted", sort.LowerBound(p, places[:n], bad, good))
	refused("sorted", sort.Contains(p, make([]bool, n), bad, good))
}

func TestLargeMergeFindsDisorderAtEveryPlace(t *testing.T) {
	testkit.ShrinkTiles(t, 4) // so that 1024 keys count as large
	a, b, dst := iota32(600), iota32(500), make([]int32, 1100)
	for at := 1; at < len(b); at += 3 {
		b[at] -= 2
		testkit.Invalid(t, sort.Merge(policy.Par, dst, a, b), fmt.Sprintf("b[%d] belongs before", at))
		testkit.Invalid(t, sort.Merge(policy.Seq, dst, b, a), fmt.Sprintf("a[%d] belongs before", at))
		b[at] += 2
	}
	require.Equal(t, make([]int32, len(dst)), dst)
	testkit.Yields(t, stablySorted(slices.Concat(a, b)))(dst, sort.Merge(policy.Par, dst, a, b))
}

func TestFewSearchesSampleALongTable(t *testing.T) {
	table, place, calls := iota32(100_000), []int32{0}, 0
	compare := func(a, b int32) int { calls++; return cmp.Compare(a, b) }
	testkit.Yields(t, []int32{50_000})(place, sort.LowerBoundFunc(policy.Seq, place, table, []int32{50_000}, compare))
	require.Less(t, calls, 50)
	slices.Reverse(table)
	testkit.Invalid(t, sort.UpperBound(policy.Seq, place, table, []int32{5}), "sorted is unsorted")
	testkit.Invalid(t, sort.LowerBoundFunc(policy.Seq, place, table, []int32{50_000}, compare), "sorted is unsorted")
}

func TestOneWrongKeyMisleadsNoSearch(t *testing.T) {
	const n, untouched = 1000, -1
	table, compare := iota32(n), cmp.Compare[int32]
	for at := range int32(n) {
		for _, wrong := range []int32{-5, n + 5} {
			table[at] = wrong
			for _, query := range []int32{0, 250, 501, 700, n - 1} {
				if query == at {
					continue
				}
				rightOrRefused := func(want int32, search func(dst, queries []int32) error) {
					dst := []int32{untouched}
					if err := search(dst, []int32{query}); err != nil {
						testkit.Invalid(t, err, "sorted is unsorted")
						want = untouched
					}
					require.Equal(t, want, dst[0], "table[%d] is %d", at, wrong)
				}
				rightOrRefused(query, func(dst, q []int32) error { return sort.LowerBound(policy.Seq, dst, table, q) })
				rightOrRefused(query+1, func(dst, q []int32) error { return sort.UpperBound(policy.Seq, dst, table, q) })
				rightOrRefused(query, func(dst, q []int32) error { return sort.LowerBoundFunc(policy.Seq, dst, table, q, compare) })
				rightOrRefused(query+1, func(dst, q []int32) error { return sort.UpperBoundFunc(policy.Seq, dst, table, q, compare) })
			}
		}
		table[at] = at
	}
}
