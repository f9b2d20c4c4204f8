package sort_test

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

type uuid [16]byte

// drawColumn returns a column of a drawn type, direction and number of distinct keys, and its order of two rows.
func drawColumn(s *testkit.Source, n int) (c sort.Column, compare func(i, j int) int) {
	keys, descending, word := s.Keys(n), s.IntN(2) == 0, s.Words()
	either := func(asc, desc sort.Column) sort.Column { return []sort.Column{asc, desc}[kernel.Bit(descending)] }
	text := testkit.Make(n, func(i int) string { return word(keys[i]) })
	ascending := func(i, j int) int { return strings.Compare(text[i], text[j]) }
	switch s.IntN(8) {
	case 0:
		xs := testkit.Make(n, func(i int) int8 { return int8(keys[i] - 2) })
		c, ascending = either(sort.Asc(xs), sort.Desc(xs)), func(i, j int) int { return cmp.Compare(xs[i], xs[j]) }
	case 1:
		xs := testkit.Awkward[int64](s, n)
		c, ascending = either(sort.Asc(xs), sort.Desc(xs)), func(i, j int) int { return cmp.Compare(xs[i], xs[j]) }
	case 2:
		xs := testkit.Awkward[float64](s, n)
		c, ascending = either(sort.Asc(xs), sort.Desc(xs)), func(i, j int) int { return cmp.Compare(xs[i], xs[j]) }
	case 3:
		c = either(sort.Asc(text), sort.Desc(text))
	case 4:
		xs := column.Strings[int32]{Offsets: []int32{1}, Bytes: []byte("?" + strings.Join(text, ""))}
		for i, key := range text {
			xs.Offsets = append(xs.Offsets, xs.Offsets[i]+int32(len(key)))
		}
		c = either(sort.AscPacked(xs), sort.DescPacked(xs))
	case 5:
		xs := testkit.Make(n, func(i int) []byte { return []byte(text[i]) })
		c = either(sort.AscWide(xs), sort.DescWide(xs))
	case 6:
		xs := testkit.Make(n, func(i int) uuid {
			return uuid{0: byte(keys[i] % 2 * 255), 7: byte(keys[i] % 3), 8: byte(keys[i] % 5 * 60), 15: byte(keys[i])}
		})
		c, ascending = either(sort.AscWide(xs), sort.DescWide(xs)), func(i, j int) int { return bytes.Compare(xs[i][:], xs[j][:]) }
	default:
		zone := time.FixedZone("", 3600)
		xs := testkit.Make(n, func(i int) time.Time {
			t := time.Unix(int64(keys[i]%7-3)<<(keys[i]%3*20), int64(keys[i]%5)*249_999_999)
			return testkit.Pick(s, t.UTC(), t.In(zone), time.Time{})
		})
		c, ascending = either(sort.AscWide(xs), sort.DescWide(xs)), func(i, j int) int { return xs[i].Compare(xs[j]) }
	}
	valid, validFirst := column.Ones(n), 1
	switch s.IntN(4) {
	case 0:
		valid, validFirst = s.Bitmap(n), -1
		c = c.NullsFirst(valid)
	case 1:
		valid = s.Bitmap(n)
		c = c.NullsLast(valid)
	}
	return c, func(i, j int) int {
		if !valid.At(i) || !valid.At(j) {
			return validFirst * (kernel.Bit(valid.At(j)) - kernel.Bit(valid.At(i)))
		}
		return ascending(i, j) * (1 - 2*kernel.Bit(descending))
	}
}

func sortedRows(lo, hi int, compare func(i, j int) int) []int {
	order := testkit.Make(hi-lo, func(i int) int { return lo + i })
	slices.SortStableFunc(order, compare)
	return order
}

func TestIndicesByIsAStableSortOfTheRows(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		for range 3 {
			columns := make([]sort.Column, c.IntN(5))
			compares := make([]func(i, j int) int, len(columns))
			for i := range columns {
				columns[i], compares[i] = drawColumn(c.Source, c.N)
			}
			got := make([]int, c.N)
			require.NoError(c, sort.IndicesBy(c.Policy, got, columns...))
			testkit.Identical(c, sortedRows(0, c.N, func(i, j int) (order int) {
				for k := 0; k < len(compares) && order == 0; k++ {
					order = compares[k](i, j)
				}
				return order
			}), got)
		}
	})
}

func TestIndicesByCanBeStoppedAnywhere(t *testing.T) {
	testkit.ShrinkTiles(t, 8)
	const n = 400
	s := testkit.NewSource(1)
	few, many := testkit.Make(n, func(i int) string { return fmt.Sprint(i % 20 / 19) }), testkit.Make(n, func(i int) string { return fmt.Sprint(i / 3) })
	columns := []sort.Column{sort.Asc(few), sort.Desc(many), sort.Asc(testkit.Numbers[int64](s, n))}
	testkit.Interrupt(t, 100, func(p policy.Policy) ([]float64, error) {
		order := make([]int, n)
		err := sort.IndicesBy(p, order, columns...)
		return testkit.Make(n, func(i int) float64 { return float64(order[i]) }), err
	})
}

func TestWideKeysSortInPlace(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		keys := c.Keys(c.N)
		key := func(i int) uuid { return uuid{3: byte(keys[i] % 3), 12: byte(keys[i])} }
		for sign, sorts := range map[int]struct {
			by   func(policy.Policy, []int, func(int) uuid) error
			keys func(policy.Policy, []uuid) error
		}{1: {sort.ByWide[int, uuid], sort.KeysWide[uuid]}, -1: {sort.ByWideDescending[int, uuid], sort.KeysWideDescending[uuid]}} {
			want := sortedRows(0, c.N, func(i, j int) int { a, b := key(i), key(j); return sign * bytes.Compare(a[:], b[:]) })
			rows, ids := testkit.Make(c.N, func(i int) int { return i }), testkit.Make(c.N, key)
			require.NoError(c, sorts.by(c.Policy, rows, key))
			require.NoError(c, sorts.keys(c.Policy, ids))
			testkit.Identical(c, want, rows)
			testkit.Identical(c, testkit.Make(c.N, func(i int) uuid { return key(want[i]) }), ids)
		}
	})
}

func TestSegmentedSelectionStartsEachStableOrder(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		start, k := c.IntN(3), testkit.Pick(c.Source, 0, 1, 3, 32, 33, 100, 1<<30)
		keys, bounds := testkit.Awkward[float64](c.Source, start+c.N), c.Offsets(c.Flags(c.N))
		offsets := testkit.Make(len(bounds), func(i int) int { return start + int(bounds[i]) })
		sign, selectKeys, selectIndices := 1, sort.SegmentedBottomK[float64, int], sort.SegmentedBottomKIndices[int, float64]
		if c.IntN(2) == 0 {
			sign, selectKeys, selectIndices = -1, sort.SegmentedTopK[float64, int], sort.SegmentedTopKIndices[int, float64]
		}
		want, wantOffsets, gotOffsets := []int{}, []int{0}, make([]int, len(offsets))
		for i, end := range offsets[1:] {
			order := sortedRows(offsets[i], end, func(i, j int) int { return sign * cmp.Compare(keys[i], keys[j]) })
			want = append(want, order[:min(k, len(order))]...)
			wantOffsets = append(wantOffsets, len(want))
		}
		testkit.Yields(c, want)(selectIndices(c.Policy, testkit.Output(c, len(want), len(keys), -1), gotOffsets, keys, offsets, k))
		testkit.Identical(c, wantOffsets, gotOffsets)
		testkit.Yields(c, testkit.Make(len(want), func(i int) float64 { return keys[want[i]] }))(selectKeys(c.Policy, nil, gotOffsets, keys, offsets, k))
	})
}

func checkKthMany[K cmp.Ordered](c testkit.Case, keys []K) {
	sorted := slices.Sorted(slices.Values(keys))
	ranks := testkit.Make(testkit.Pick(c.Source, 0, 2, 4, 4, 5, 9, 100), func(int) int { return testkit.Pick(c.Source, 0, len(keys)-1, c.IntN(len(keys)), c.IntN(len(keys))) })
	got := make([]K, len(ranks))
	require.NoError(c, sort.KthMany(c.Policy, got, keys, ranks))
	for i, rank := range ranks {
		require.Zero(c, cmp.Compare(sorted[rank], got[i]), "rank %d", rank)
	}
}

func TestKthManyAgreesWithASort(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		n := c.N + testkit.Pick(c.Source, 1, 700)
		keys, word := c.Keys(n), c.Words()
		checkKthMany(c, testkit.Awkward[float64](c.Source, n))
		checkKthMany(c, testkit.Make(n, func(i int) string { return word(keys[i]) }))
	})
}

func TestBadTablesAreRefusedWithNothingWritten(t *testing.T) {
	p, dst, keys, bounds := policy.Par, []int{7, 7}, []float64{2, 1}, []int{7, 7}
	testkit.Invalid(t, sort.IndicesBy(p, dst, sort.Asc(keys), sort.Asc(keys[:1])), "columns[1] has 1 keys")
	testkit.Invalid(t, sort.IndicesBy(p, dst, sort.Column{}), "zero Column")
	testkit.Invalid(t, sort.IndicesBy(p, dst, sort.Asc(dst)), "dst overlaps columns[0]")
	testkit.Invalid(t, sort.IndicesBy(p, dst, sort.Asc(keys).NullsLast(column.NewBitmap(3))), "bitmap of columns[0]")
	testkit.Invalid(t, sort.IndicesBy(p, dst, sort.AscPacked(column.Strings[int32]{Offsets: []int32{0, 1, 5}})), "columns[0]", "Offsets[2]")
	testkit.Invalid(t, sort.IndicesBy(p, make([]int8, 129)), "dst")
	testkit.Invalid(t, sort.ByWide[int, uuid](p, dst, nil), "key")
	testkit.Invalid(t, testkit.ErrorOf(sort.SegmentedTopKIndices(p, dst, bounds, keys, []int{0, 2}, -1)), "k is -1")
	testkit.Invalid(t, testkit.ErrorOf(sort.SegmentedTopKIndices(p, dst, bounds, keys, []int{0, 3}, 1)), "offsets[1]")
	testkit.Invalid(t, testkit.ErrorOf(sort.SegmentedTopKIndices(p, dst, dst, keys, []int{0, 2}, 1)), "dstOffsets")
	found := []float64{7, 7}
	testkit.Invalid(t, sort.KthMany(p, found, keys, []int{0, -1}), "ranks[1] is -1")
	testkit.Invalid(t, sort.KthMany(p, found, keys, []int{2, 0}), "ranks[0] is 2")
	require.Equal(t, []any{[]int{7, 7}, []int{7, 7}, []float64{7, 7}}, []any{dst, bounds, found})
}

func ExampleIndicesBy() {
	cities, sales := []string{"Oslo", "Lima", "Oslo", "Lima"}, []float64{3, 1, 5, 0}
	known := column.Bitmap{Bytes: []byte{0b0111}, Len: 4}
	rows := make([]int, 4)
	err := sort.IndicesBy(policy.Par, rows, sort.Asc(cities), sort.Desc(sales).NullsFirst(known))
	fmt.Println(rows, err)
	// Output: [3 1 2 0] <nil>
}

func ExampleSegmentedTopK() {
	scores, offsets := []float64{1, 9, 4, 7, 2, 8, 3}, []int{0, 3, 4, 7}
	bounds := make([]int, len(offsets))
	best, err := sort.SegmentedTopK(policy.Par, nil, bounds, scores, offsets, 2)
	fmt.Println(best, bounds, err)
	// Output: [9 4 7 8 3] [0 2 3 5] <nil>
}

func ExampleKthMany() {
	quartiles := make([]float64, 3)
	err := sort.KthMany(policy.Par, quartiles, []float64{50, 10, 40, 20, 30}, []int{1, 2, 3})
	fmt.Println(quartiles, err)
	// Output: [20 30 40] <nil>
}
