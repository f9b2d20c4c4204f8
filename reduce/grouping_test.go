package reduce_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

func ExampleGroupIDs() {
	cities, years := []string{"Oslo", "Lima", "Oslo", "Oslo"}, []int{2025, 2025, 2026, 2025}
	sales := []float64{1, 2, 4, 8}
	ids := make([]int32, len(sales))
	firstRows, _ := reduce.GroupIDs(policy.Par, ids, reduce.Key(cities), reduce.Key(years))
	most, mean := make([]float64, len(firstRows)), make([]float64, len(firstRows))
	_ = reduce.ByIndex(policy.Par, most, sales, ids, op.Max[float64]())
	_ = reduce.MeanByIndex(policy.Par, mean, sales, ids)
	for g, row := range firstRows {
		fmt.Println(cities[row], years[row], most[g], mean[g])
	}
	// Output:
	// Oslo 2025 8 4.5
	// Lima 2025 2 2
	// Oslo 2026 4 4
}

func ExampleMasked() {
	valid := column.Bitmap{Bytes: []byte{0b101}, Len: 3}
	fmt.Println(reduce.Masked(policy.Par, []int{7, -99, 5}, valid, op.Min[int]()))
	// Output: 5 <nil>
}

// drawColumn returns a column of some type, and a value for each row that is == where the keys are equal.
func drawColumn(c testkit.Case) (keys reduce.KeyColumn, values []any) {
	numbers, words := c.Keys(c.N), c.Words()
	switch c.IntN(9) {
	case 0:
		keys, values = columnOf(numbers, func(x int) uint8 { return uint8(x) })
	case 1:
		keys, values = columnOf(numbers, func(x int) int64 { return int64(x) << 31 })
	case 2:
		keys, values = columnOf(numbers, func(x int) [3]int32 { return [3]int32{int32(x % 3), 0, int32(x / 3)} })
	case 3:
		specials := []float32{0, float32(math.Copysign(0, -1)), float32(math.NaN()), 1}
		keys, values = columnOf(numbers, func(x int) float32 { return specials[x%4] * float32(x) })
	case 4: // the runtime gives these the same hash under every seed
		keys, values = columnOf(numbers, func(x int) any { return []any{x / 4, uint(x / 4), nil, math.NaN()}[x%4] })
	case 5:
		keys, values = columnOf(numbers, func(x int) int32 { return int32(x) })
	case 6:
		packed := column.Strings[int32]{Offsets: []int32{2}, Bytes: []byte("..")}
		for _, x := range numbers {
			packed.Bytes = append(packed.Bytes, words(x)...)
			packed.Offsets = append(packed.Offsets, int32(len(packed.Bytes)))
		}
		_, values = columnOf(numbers, words)
		keys = reduce.PackedKey(packed)
	default:
		keys, values = columnOf(numbers, words)
	}
	if c.IntN(3) == 0 {
		type null struct{}
		valid := c.Bitmap(c.N)
		for i := range values {
			if !valid.At(i) {
				values[i] = null{}
			}
		}
		keys = keys.Nullable(valid)
	}
	return keys, values
}

func columnOf[K comparable](numbers []int, key func(int) K) (reduce.KeyColumn, []any) {
	keys := testkit.Make(len(numbers), func(i int) K { return key(numbers[i]) })
	return reduce.Key(keys), testkit.Make(len(keys), func(i int) any { return keys[i] })
}

func TestGroupIDsAgainstAMap(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		columns, rows := make([]reduce.KeyColumn, testkit.Pick(c.Source, 1, 1, 1, 2, 6)), make([][6]any, c.N)
		for k := range columns {
			var values []any
			columns[k], values = drawColumn(c)
			for i, value := range values {
				rows[i][k] = value
			}
		}
		var wantIDs, wantFirsts, wantRuns []int
		groups := map[[6]any]int{}
		for i, row := range rows {
			g, known := groups[row]
			if !known {
				g, groups[row], wantFirsts = len(wantFirsts), len(wantFirsts), append(wantFirsts, i)
			}
			if wantIDs = append(wantIDs, g); i == 0 || row != rows[i-1] {
				wantRuns = append(wantRuns, i)
			}
		}
		checkGroupIDs[int32](c, columns, wantIDs, wantFirsts)
		checkGroupIDs[int8](c, columns, wantIDs, wantFirsts)
		testkit.Yields(c, append(wantRuns, c.N))(reduce.RunOffsets[int](c.Policy, nil, columns...))
	})
}

func checkGroupIDs[I int8 | int32](c testkit.Case, columns []reduce.KeyColumn, wantIDs, wantFirsts []int) {
	ids, intact := testkit.Guarded[I](c, c.N, -7)
	firsts, err := reduce.GroupIDs(c.Policy, ids, columns...)
	if len(wantFirsts)-1 > int(op.Min[I]().Identity()) {
		testkit.Invalid(c, err, "ids", "too narrow")
		intact(0)
		return
	}
	testkit.Yields(c, wantFirsts)(firsts, err)
	testkit.Identical(c, wantIDs, testkit.Make(c.N, func(i int) int { return int(ids[i]) }))
	intact(c.N)
}

func TestDictionaryEncodeAndDistinct(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		numbers, words := c.Keys(c.N), c.Words()
		keys, ids := testkit.Make(c.N, func(i int) string { return words(numbers[i]) }), make([]int32, c.N)
		seen := map[string]bool{}
		want := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { defer func() { seen[key] = true }(); return seen[key] })
		testkit.Yields(c, want)(reduce.DictionaryEncode(c.Policy, ids, testkit.Output(c, len(want), c.N, "?"), keys))
		testkit.Identical(c, keys, testkit.Make(c.N, func(i int) string { return want[ids[i]] }))
		testkit.Yields(c, want)(reduce.Distinct(c.Policy, keys[:0], keys))
	})
}

// Tables past the cache, and the write buffers of a large split, need real sizes.
func TestGroupByOnLargeInputs(t *testing.T) {
	testkit.SkipIfShort(t)
	const n = 1_600_000
	for _, groups := range []int{50_000, n} {
		s := testkit.NewSource(1)
		keys := testkit.Make(n, func(int) int { return s.IntN(groups) })
		want := make([]int, groups)
		for _, key := range keys {
			want[key] += key
		}
		distinct, sums, err := reduce.GroupBy(policy.Par, nil, nil, keys, keys, op.Sum[int]())
		require.NoError(t, err)
		got := make([]int, groups)
		for g, key := range distinct {
			got[key] = sums[g]
		}
		testkit.Identical(t, want, got)
	}
}

// drawIDs returns ids and a mask, under whose zeros the ids are out of range.
func drawIDs(c testkit.Case) (ids []int, mask column.Bitmap, groups int) {
	groups, mask = testkit.Pick(c.Source, 1, 3, c.N/5+1, 2*c.N+1), c.Bitmap(c.N)
	return testkit.Make(c.N, func(i int) int {
		if !mask.At(i) {
			return testkit.Pick(c.Source, -1, groups, math.MinInt)
		}
		return c.IntN(groups)
	}), mask, groups
}

func checkByIndex[T comparable](c testkit.Case, src []T, o op.Op[T]) {
	ids, mask, groups := drawIDs(c)
	byGroup, kept := make([][]T, groups), []T(nil)
	for i, id := range ids {
		if mask.At(i) {
			byGroup[id], kept = append(byGroup[id], src[i]), append(kept, src[i])
		}
	}
	want, dst := testkit.Make(groups, func(g int) T { return serial(byGroup[g], o) }), make([]T, groups)
	require.NoError(c, reduce.ByIndexMasked(c.Policy, dst, src, ids, mask, o))
	testkit.Same(c, want, dst)
	testkit.Gives(c, serial(kept, o))(reduce.Masked(c.Policy, src, mask, o))

	if bad := slices.IndexFunc(ids, func(id int) bool { return id < 0 || id >= groups }); bad >= 0 {
		testkit.Invalid(c, reduce.ByIndex(c.Policy, dst, src, ids, o), fmt.Sprintf("ids[%d] is %d", bad, ids[bad]))
		testkit.Same(c, want, dst)
	}
}

func TestByIndexAndMaskedAgainstSerial(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		checkByIndex(c, c.Affines(c.N), testkit.Compose())
		checkByIndex(c, testkit.Numbers[int32](c.Source, c.N), testkit.Pick(c.Source, op.Sum[int32](), op.Min[int32](), op.Xor[int32]()))
		checkByIndex(c, testkit.Awkward[float64](c.Source, c.N), testkit.Pick(c.Source, op.Min[float64](), op.Max[float64]()))
		checkByIndex(c, testkit.Small[float32](c.Source, c.N, 100), op.Sum[float32]())
	})
}

func TestStatisticsByIndex(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		ids, mask, groups := drawIDs(c)
		src, counts, sums, squares := testkit.Numbers[int8](c.Source, c.N), make([]int32, groups), make([]int64, groups), make([]int64, groups)
		for i, id := range ids {
			if x := int64(src[i]); mask.At(i) {
				counts[id], sums[id], squares[id] = counts[id]+1, sums[id]+x, squares[id]+x*x
			}
		}
		gotCounts, gotSums, means, variances := make([]int32, groups), make([]int64, groups), make([]float64, groups), make([]float64, groups)
		require.NoError(c, reduce.CountByIndexMasked(c.Policy, gotCounts, ids, mask))
		require.NoError(c, reduce.SumByIndexMasked(c.Policy, gotSums, src, ids, mask))
		require.NoError(c, reduce.MeanByIndexMasked(c.Policy, means, src, ids, mask))
		require.NoError(c, reduce.VarianceByIndexMasked(c.Policy, variances, src, ids, mask))
		testkit.Identical(c, counts, gotCounts)
		testkit.Identical(c, sums, gotSums)
		testkit.Same(c, testkit.Make(groups, func(g int) float64 { return float64(sums[g]) / float64(counts[g]) }), means)
		for g, got := range variances {
			n := int64(counts[g])
			if want := float64(n*squares[g]-sums[g]*sums[g]) / float64(n*(n-1)); math.IsNaN(want) != math.IsNaN(got) || math.Abs(got-want) > 1e-14*want {
				c.Fatalf("the variance of group %d is %v, not %v", g, got, want)
			}
		}
	})
}

func TestMomentsOfBadlyScaledColumns(t *testing.T) {
	testkit.ShrinkTiles(t, 8)
	const n = 3000
	p, ids, got := policy.Par, make([]int, n), make([]float64, 1)
	moments := func(mean, variance float64, values ...float64) {
		src := slices.Repeat(values, n/len(values))
		require.NoError(t, reduce.MeanByIndex(p, got, src, ids))
		testkit.Same(t, []float64{mean}, got)
		require.NoError(t, reduce.VarianceByIndex(p, got, src, ids))
		if variance *= float64(n) / (n - 1); got[0] != variance {
			require.InEpsilon(t, variance, got[0], 1e-14)
		}
	}
	moments(0.1, 0, 0.1)
	moments(1e15+1, 1, 1e15, 1e15+2)
	moments(1.0/3, 2e60/3, 1e30, 1, -1e30)
	moments(0x1p1023, 0, 0x1p1023)
	moments(0, 1e306, 1e153, -1e153)
	moments(0, math.Inf(1), 1e200, -1e200)
	moments(math.Inf(1), math.NaN(), math.Inf(1), 1)

	nanoseconds := slices.Repeat([]int64{1<<62 + 101, 1<<62 + 103}, n/2)
	require.NoError(t, reduce.VarianceByIndex(p, got, nanoseconds, ids))
	require.InEpsilon(t, float64(n)/(n-1), got[0], 1e-14)

	for _, most := range []int64{1_700_000_000_000_000_123, math.MaxInt64 - 500, math.MinInt64 + 300} {
		nanoseconds = append(slices.Repeat([]int64{most}, n-1), most+1) // the spread is far below the rounding of the mean
		require.NoError(t, reduce.VarianceByIndex(p, got, nanoseconds, ids))
		require.InEpsilon(t, 1.0/n, got[0], 1e-14)
	}
}

func TestGroupedFloatsHaveTheSameBitsEverywhere(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		ids, mask, groups := drawIDs(c)
		singles, doubles := testkit.Numbers[float32](c.Source, c.N), testkit.Numbers[float64](c.Source, c.N)
		results := func(p policy.Policy) ([]float32, []float64) {
			narrow, wide := make([]float32, groups), make([]float64, 3*groups)
			require.NoError(c, reduce.SumByIndexMasked(p, narrow, singles, ids, mask))
			require.NoError(c, reduce.SumByIndexMasked(p, wide[:groups], doubles, ids, mask))
			require.NoError(c, reduce.MeanByIndexMasked(p, wide[groups:2*groups], doubles, ids, mask))
			require.NoError(c, reduce.VarianceByIndexMasked(p, wide[2*groups:], doubles, ids, mask))
			return narrow, wide
		}
		narrow, wide := results(c.Policy)
		defer isa.Use(isa.Portable)()
		wantNarrow, wantWide := results(policy.Seq)
		testkit.Same(c, wantNarrow, narrow)
		testkit.Same(c, wantWide, wide)
	})
}

func TestGroupsStayInRangeWhereTheSerialLoopDoes(t *testing.T) {
	testkit.ShrinkTiles(t, 1)
	ids, got := make([]int, 64), make([]float64, 1)
	src := make([]float64, 64)
	src[0], src[62], src[63] = -0x1p1023, 0x1p1023, 0x1p1023
	require.NoError(t, reduce.ByIndex(policy.Par, got, src, ids, op.Sum[float64]()))
	require.Equal(t, 0x1p1023, got[0])
	src = slices.Repeat([]float64{1}, 64)
	src[0], src[62], src[63] = 0x1p-1000, 0x1p1000, 0x1p1000
	require.NoError(t, reduce.ByIndex(policy.Par, got, src, ids, op.Prod[float64]()))
	require.Equal(t, 0x1p1000, got[0])
}

func TestOneHeavyKeyUsesEveryWorker(t *testing.T) {
	const workers, n = 4, 4000
	var inside atomic.Int64
	met := make(chan struct{})
	add := op.Func(0, func(a, b int32) int32 {
		if inside.Add(1) == workers {
			close(met)
		}
		<-met
		return a + b
	})
	_, sums, err := reduce.GroupBy(policy.Par.WithWorkers(workers), nil, nil, make([]int, n), slices.Repeat([]int32{1}, n), add)
	testkit.Yields(t, []int32{n})(sums, err)
}

func TestGroupingRefusesBadInput(t *testing.T) {
	p, ids, keys, sum := policy.Par, []int32{7, 7}, []int32{0, 1}, op.Sum[int32]()
	refused := func(words string, columns ...reduce.KeyColumn) {
		testkit.Invalid(t, testkit.ErrorOf(reduce.GroupIDs(p, ids, columns...)), strings.Split(words, "|")...)
	}
	packed := func(offsets ...int32) reduce.KeyColumn {
		return reduce.PackedKey(column.Strings[int32]{Offsets: offsets, Bytes: []byte("abc")})
	}
	refused("no columns")
	refused("has 1 keys|len(ids) is 2", reduce.Key(keys[:1]))
	refused("columns[1] has 0 keys", reduce.Key(keys), reduce.KeyColumn{})
	refused("ids overlaps columns[0]", reduce.Key(ids))
	refused("Offsets[0] is -1", packed(-1, 0, 1))
	refused("columns[1]|Offsets[2] is 1, below", reduce.Key(keys), packed(0, 2, 1))
	refused("len(Bytes) is 3", packed(0, 2, 4))
	refused("bitmap of columns[0] has 3 rows", reduce.Key(keys).Nullable(column.NewBitmap(3)))
	refused("too few", reduce.Key(keys).Nullable(column.Bitmap{Bytes: []byte{0}, Offset: 7, Len: 2}))
	refused("Offset -1", reduce.Key(keys).Nullable(column.Bitmap{Bytes: []byte{0}, Offset: -1, Len: 2}))
	testkit.Invalid(t, reduce.ByIndex(p, ids, keys[:1], keys, sum), "len(src) is 1")
	testkit.Invalid(t, reduce.ByIndex(p, ids, ids, keys, sum), "overlaps src")
	testkit.Invalid(t, reduce.ByIndex(p, ids[:0], keys, keys, sum), "ids[0] is 0")
	testkit.Invalid(t, reduce.SumByIndex(p, ids, []int64{1, 2}, keys), "too narrow")
	testkit.Invalid(t, reduce.CountByIndex(p, make([]int8, 1), make([]int, 128)), "too narrow for 128")
	testkit.Invalid(t, testkit.ErrorOf(reduce.Masked(p, keys, column.Bitmap{}, sum)), "mask has 0 rows but src has 2")
	require.Equal(t, []int32{7, 7}, ids)
}
