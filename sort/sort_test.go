package sort_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

func iota32(n int) []int32 { return testkit.Make(n, func(i int) int32 { return int32(i) }) }

func permute[T any](src []T, order []int32) []T {
	return testkit.Make(len(order), func(i int) T { return src[order[i]] })
}

// stableOrder is the reference: the indices of keys in stably sorted order.
func stableOrder[K cmp.Ordered](keys []K, sign int) []int32 {
	order := iota32(len(keys))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(sign*cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
	return order
}

// sameKeys requires got to be want, but for the order of equal keys that differ in their bits.
func sameKeys[K cmp.Ordered](t require.TestingT, want, got []K) {
	require.Zero(t, slices.Compare(want, got))
	switch raw.SizeOf[K]() {
	case 4:
		testkit.Identical(t, slices.Sorted(slices.Values(raw.Slice[uint32](want))), slices.Sorted(slices.Values(raw.Slice[uint32](got))))
	case 8:
		if !raw.HasPointers[K]() {
			testkit.Identical(t, slices.Sorted(slices.Values(raw.Slice[uint64](want))), slices.Sorted(slices.Values(raw.Slice[uint64](got))))
		}
	}
}

// arrange leaves keys shuffled, or puts them in one of the orders that sorts treat specially.
func arrange[K cmp.Ordered](s *testkit.Source, keys []K) []K {
	if s.IntN(3) > 0 || len(keys) == 0 {
		return keys
	}
	slices.Sort(keys)
	if s.IntN(2) == 0 {
		slices.Reverse(keys)
	}
	if s.IntN(2) == 0 {
		i, j := s.IntN(len(keys)), s.IntN(len(keys))
		keys[i], keys[j] = keys[j], keys[i]
	}
	return keys
}

func checkEverySort[K cmp.Ordered](c testkit.Case, keys []K) {
	p, n := c.Policy, len(keys)
	up, down := stableOrder(keys, 1), stableOrder(keys, -1)
	alone := func(f func(policy.Policy, []K) error) []K {
		got, intact := testkit.Guarded(c, n, *new(K))
		copy(got, keys)
		require.NoError(c, f(p, got))
		intact(n)
		return got
	}
	sameKeys(c, permute(keys, up), alone(sort.Keys))
	sameKeys(c, permute(keys, down), alone(sort.KeysDescending))
	testkit.Identical(c, permute(keys, up), alone(sort.RadixSort))
	testkit.Identical(c, permute(keys, up), alone(sort.MergeSort))

	paired := func(order []int32, f func(policy.Policy, []K, []int32) error) {
		vals := iota32(n)
		testkit.Identical(c, permute(keys, order), alone(func(p policy.Policy, keys []K) error { return f(p, keys, vals) }))
		testkit.Identical(c, order, vals)
	}
	paired(up, testkit.Pick(c.Source, sort.Pairs[K, int32], sort.RadixSortPairs[K, int32], sort.MergeSortPairs[K, int32]))
	paired(down, sort.PairsDescending)
	paired(down, func(p policy.Policy, keys []K, vals []int32) error {
		return sort.PairsFunc(p, keys, vals, func(a, b K) int { return cmp.Compare(b, a) })
	})

	var calls atomic.Int64
	key := func(i int32) K { calls.Add(1); return keys[i] }
	compare := func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) }
	indirect := func(want []int32, f func(order []int32) error) {
		got := iota32(n)
		require.NoError(c, f(got))
		testkit.Identical(c, want, got)
	}
	indirect(up, func(order []int32) error { return sort.By(p, order, key) })
	indirect(down, func(order []int32) error { return sort.ByDescending(p, order, key) })
	require.EqualValues(c, 2*n, calls.Load())
	indirect(up, func(order []int32) error { clear(order); return sort.Indices(p, order, keys) })
	indirect(down, func(order []int32) error { return sort.IndicesDescending(p, order, keys) })
	indirect(up, func(order []int32) error { return sort.StableFunc(p, order, compare) })
	sameKeys(c, permute(keys, up), alone(func(p policy.Policy, keys []K) error { return sort.Func(p, keys, cmp.Compare) }))

	cut := c.IntN(n + 1)
	a, b := permute(keys[:cut], stableOrder(keys[:cut], 1)), permute(keys[cut:], stableOrder(keys[cut:], 1))
	testkit.Identical(c, permute(keys, up), alone(func(p policy.Policy, dst []K) error { return sort.Merge(p, dst, a, b) }))
	testkit.Identical(c, permute(keys, up), alone(func(p policy.Policy, dst []K) error { return sort.MergeFunc(p, dst, a, b, cmp.Compare) }))
}

type name string

// Each key type compiles the algorithms anew. So only an integer, a float and a
// string go through every sort, and the other widths through the code that depends on the width.
func TestAgainstSerial(t *testing.T) {
	eachKeyType(t, checkEverySort, checkEverySort, checkEverySort)
}

func TestKeysOfEveryWidth(t *testing.T) {
	type id uint64
	t.Run("int8", testKeys[int8])
	t.Run("uint16", testKeys[uint16])
	t.Run("float32", testKeys[float32])
	t.Run("int", testKeys[int])
	t.Run("named uint64", testKeys[id])
}

func testKeys[K op.Real](t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		keys := arrange(c.Source, numbers[K](c.Source, c.N%5000))
		got, intact := testkit.Guarded(c, len(keys), K(0))
		sorted := func(f func(policy.Policy, []K) error) []K {
			require.NoError(c, f(c.Policy, got[:copy(got, keys)]))
			intact(len(keys))
			return got
		}
		want := stablySorted(keys)
		sameKeys(c, want, sorted(sort.Keys))
		testkit.Identical(c, want, sorted(sort.RadixSort))
		slices.Reverse(want)
		sameKeys(c, want, sorted(sort.KeysDescending))
	})
}

func numbers[K op.Real](s *testkit.Source, n int) []K {
	base := testkit.Numbers[K](s, 1)[0]
	switch s.IntN(5) {
	case 0:
		return testkit.Make(n, func(int) K { return K(s.IntN(7) - 3) })
	case 1: // of every magnitude
		return testkit.Make(n, func(int) K { return K(s.Uint64() >> s.IntN(64)) })
	case 2: // in tight clusters
		return testkit.Make(n, func(int) K { return base*K(s.IntN(3)) + K(s.IntN(5000)) })
	default:
		return testkit.Awkward[K](s, n)
	}
}

// names returns strings that share long prefixes, are prefixes of each other, and hold the extreme bytes.
func names(s *testkit.Source, n int) []name {
	prefix, rare := strings.Repeat("https://", s.IntN(4)), testkit.Pick(s, 2, 300)
	longest, alphabet := testkit.Pick(s, 1, 4, 9, 30), testkit.Pick(s, "a", "\x00\xff", "\x00\x01abcxyz\xfe\xff")
	return testkit.Make(n, func(int) name {
		tail := testkit.Make(s.IntN(longest+1), func(int) byte { return alphabet[s.IntN(len(alphabet))] })
		if s.IntN(rare) == 0 {
			return name(prefix[:s.IntN(len(prefix)+1)] + string(tail))
		}
		return name(prefix + string(tail))
	})
}

func TestValuesOfAnyType(t *testing.T) {
	t.Run("odd size", testValues(func(i int32) [11]byte { return [11]byte{9: byte(i), byte(i >> 8)} }))
	t.Run("large, with pointers", testValues(func(i int32) [3]any { return [3]any{2: i} }))
	t.Run("no size", testValues(func(int32) struct{} { return struct{}{} }))
}

func testValues[V comparable](value func(i int32) V) func(*testing.T) {
	return func(t *testing.T) {
		testkit.Check(t, func(c testkit.Case) {
			keys := numbers[float64](c.Source, c.N%5000)
			order := stableOrder(keys, 1)
			want := permute(keys, order)
			vals := testkit.Make(len(keys), func(i int) V { return value(int32(i)) })
			require.NoError(c, sort.Pairs(c.Policy, keys, vals))
			testkit.Identical(c, want, keys)
			testkit.Identical(c, testkit.Make(len(keys), func(i int) V { return value(order[i]) }), vals)
		})
	}
}

func TestComparingElementsOfNoSize(t *testing.T) {
	testkit.ShrinkTiles(t, 8)
	require.NoError(t, sort.StableFunc(policy.Par, make([]struct{}, 500), func(_, _ struct{}) int { return rand.IntN(3) - 1 }))
}

// TestRealSizes reaches full leaves, write combining and streaming stores.
func TestRealSizes(t *testing.T) {
	testkit.SkipIfShort(t)
	s := testkit.NewSource(3)
	for _, n := range []int{61439, 61440, 61441, 1_600_001} {
		source := testkit.Make(n, func(int) float64 { return math.Round(s.NormFloat64()*1e6) / 1e3 })
		want := slices.Sorted(slices.Values(source))
		testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
			keys, vals := slices.Clone(source), iota32(n)
			require.NoError(t, sort.Keys(p, keys))
			require.True(t, slices.Equal(want, keys))
			copy(keys, source)
			require.NoError(t, sort.Pairs(p, keys, vals))
			require.True(t, slices.Equal(want, keys))
			testkit.Identical(t, permute(source, vals), keys)
			for i := 1; i < n; i++ {
				if keys[i-1] == keys[i] && vals[i-1] >= vals[i] {
					require.FailNow(t, "not stable", "at %d", i)
				}
			}
		})
	}
}

func TestNegativeNaNComesFirst(t *testing.T) {
	const negativeNaN = 0xFFC00000
	sizes := []int{32, 129, 1_000_000}
	if testing.Short() {
		sizes = sizes[:2]
	}
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		for _, n := range sizes {
			for _, bits := range []uint32{negativeNaN, negativeNaN &^ (1 << 31)} {
				keys := testkit.Numbers[float32](testkit.NewSource(1), n)
				keys[n/2] = math.Float32frombits(bits)
				require.NoError(t, sort.Keys(p, keys))
				require.Equal(t, bits, math.Float32bits(keys[0]))
				require.True(t, slices.IsSorted(keys))
			}
		}
	})
}

func TestSignedZerosAreStable(t *testing.T) {
	keys, vals := []float64{1, 0, math.Copysign(0, -1), 0}, []int32{3, 0, 1, 2}
	require.NoError(t, sort.Pairs(policy.Par, keys, vals))
	require.Equal(t, []int32{0, 1, 2, 3}, vals)
	testkit.Identical(t, []float64{0, math.Copysign(0, -1), 0, 1}, keys)
}

func TestBadArguments(t *testing.T) {
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		a := []int32{4, 3, 2, 1}
		testkit.Invalid(t, sort.Pairs(p, a, []int32{1}), "sort.Pairs", "len(keys) is 4", "len(vals) is 1")
		testkit.Invalid(t, sort.MergeSortPairs(p, a, a), "sort.MergeSortPairs", "overlaps vals")
		testkit.Invalid(t, sort.By[int32, int32](p, a, nil), "sort.By", "key is nil")
		testkit.Invalid(t, sort.StableFunc(p, a, nil), "sort.StableFunc", "cmp is nil")
		testkit.Invalid(t, sort.Indices(p, a, a), "sort.Indices", "overlaps keys")
		testkit.Invalid(t, sort.Indices(p, make([]int8, 129), make([]int32, 129)), "int8", "too narrow for 128")
		testkit.Invalid(t, sort.Merge(p, a, []int32{1}, []int32{2}), "sort.Merge", "len(dst) is 4", "1+1")
		testkit.Invalid(t, sort.Merge(p, a, []int32{1, 2}, a[2:]), "overlaps b")
		require.Equal(t, []int32{4, 3, 2, 1}, a)
		require.NoError(t, sort.Indices(p, make([]int8, 128), make([]int32, 128)))
	})
}

func TestLengthPast32Bits(t *testing.T) {
	testkit.SkipUnlessHuge(t)
	keys := testkit.Make(min(1<<32+5, math.MaxInt), func(i int) int8 { return int8(uint32(i) * 2654435761 >> 24) })
	count := func() (counts [256]int) {
		for _, x := range keys {
			counts[uint8(x)]++
		}
		return counts
	}
	want := count()
	require.NoError(t, sort.Keys(policy.Par, keys))
	require.True(t, slices.IsSorted(keys))
	require.Equal(t, want, count())
}

func TestStringsThatArePrefixesOfEachOther(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		long := strings.Repeat("a", 600) + "b" + strings.Repeat("a", 50)
		checkEverySort(c, testkit.Make(c.N%900, func(int) name { return name(testkit.Pick(c.Source, long[:c.IntN(600)], long[c.IntN(600):])) }))
	})
}

func TestPrefixesTakeOneCopyAndFewPasses(t *testing.T) {
	testkit.SkipIfShort(t)
	const tile, n, plenty = 1024, 1 << 19, 1 << 40
	testkit.ShrinkTiles(t, tile)
	s, long := testkit.NewSource(1), name(strings.Repeat("a", 2000)+"b")
	for shape, key := range map[string]func(int) name{
		"prefixes": func(int) name { return long[:s.IntN(len(long))] },
		"suffixes": func(int) name { return long[s.IntN(len(long)):] },
	} {
		var held policy.Scratch
		var left atomic.Int64
		left.Store(plenty)
		keys := testkit.Make(n, key)
		require.NoError(t, sort.Pairs(policy.Seq.WithScratch(&held).WithContext(testkit.Countdown(t.Context(), &left)), keys, iota32(n)))
		require.True(t, slices.IsSorted(keys))
		require.Less(t, held.Bytes(), n*(raw.SizeOf[name]()+4)*5/4, "%s: one copy, and the samples", shape)
		require.Less(t, plenty-left.Load(), int64(15*n/tile), "%s: a split looks at the context twice a tile", shape)
	}
}
