package bench

import (
	"fmt"
	"sync"
	"testing"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/hashmap"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

const tableRows = 10_000_000

// onTable runs a contest on ten million rows, under Par and in plain Go.
func onTable(b *testing.B, name string, setup func(s *testkit.Source) contest) {
	b.Run(name, func(b *testing.B) {
		c := setup(testkit.NewSource(1))
		b.Run("policy=par", func(b *testing.B) { c.measure(b, tableRows, true, func() error { return c.library(policy.Par) }) })
		if c.plain != nil {
			b.Run("policy=go", func(b *testing.B) { c.measure(b, tableRows, false, func() error { c.plain(); return nil }) })
		}
	})
}

// tableInts returns keys drawn from so many that are scattered over all 64 bits.
func tableInts(s *testkit.Source, groups int) []int64 {
	distinct := testkit.Numbers[int64](s, groups)
	return testkit.Make(tableRows, func(int) int64 { return testkit.Pick(s, distinct...) })
}

// tableStrings returns strings that each have their own bytes, as those read from a file do.
func tableStrings(s *testkit.Source, format string, groups int) column.Strings[int32] {
	distinct := testkit.Make(groups, func(i int) string { return fmt.Sprintf(format, i) })
	packed := column.Strings[int32]{Offsets: make([]int32, tableRows+1)}
	for i := range tableRows {
		packed.Bytes = append(packed.Bytes, testkit.Pick(s, distinct...)...)
		packed.Offsets[i+1] = int32(len(packed.Bytes))
	}
	return packed
}

func unpacked(s column.Strings[int32]) []string { return testkit.Make(s.Len(), s.At) }

func sumByKey[K comparable](s *testkit.Source, keys []K) contest {
	vals := testkit.Small[float64](s, tableRows, 100)
	return contest{
		library: func(p policy.Policy) error {
			return testkit.ErrorOf2(reduce.GroupBy(p, nil, nil, keys, vals, op.Sum[float64]()))
		},
		plain: func() {
			sums := make(map[K]float64)
			for i, key := range keys {
				sums[key] += vals[i]
			}
		}}
}

func BenchmarkSumByKey(b *testing.B) {
	for _, groups := range []int{4, 100, 3000, 100_000, 1_000_000} {
		onTable(b, fmt.Sprint("int/", groups), func(s *testkit.Source) contest { return sumByKey(s, tableInts(s, groups)) })
		onTable(b, fmt.Sprint("string/", groups), func(s *testkit.Source) contest { return sumByKey(s, unpacked(tableStrings(s, "key-%d", groups))) })
	}
	onTable(b, "string20/100", func(s *testkit.Source) contest { return sumByKey(s, unpacked(tableStrings(s, "Customer#%011d", 100))) })
	onTable(b, "string40/100", func(s *testkit.Source) contest { return sumByKey(s, unpacked(tableStrings(s, "Customer#%031d", 100))) })
	onTable(b, "string80/100", func(s *testkit.Source) contest { return sumByKey(s, unpacked(tableStrings(s, "Customer#%071d", 100))) })
	onTable(b, "skewed/1000000", func(s *testkit.Source) contest {
		keys := tableInts(s, 1_000_000)
		for i := range keys {
			keys[i] = testkit.Pick(s, 7, 7, 7, 7, keys[i])
		}
		return sumByKey(s, keys)
	})
}

// aggregating groups by the columns, and then applies each operator to a column of its own.
func aggregating[I op.Integer](s *testkit.Source, ops []op.Op[float64], columns ...reduce.KeyColumn) contest {
	ids := make([]I, tableRows)
	vals := testkit.Make(len(ops), func(int) []float64 { return testkit.Small[float64](s, tableRows, 100) })
	return contest{library: func(p policy.Policy) error {
		firstRows, err := reduce.GroupIDs(p, ids, columns...)
		for i := 0; i < len(ops) && err == nil; i++ {
			err = reduce.ByIndex(p, make([]float64, len(firstRows)), vals[i], ids, ops[i])
		}
		return err
	}}
}

func BenchmarkGroupIDs(b *testing.B) {
	one, three := []op.Op[float64]{op.Sum[float64]()}, []op.Op[float64]{op.Sum[float64](), op.Min[float64](), op.Max[float64]()}
	onTable(b, "sum/packed100", func(s *testkit.Source) contest {
		return aggregating[int32](s, one, reduce.PackedKey(tableStrings(s, "key-%d", 100)))
	})
	onTable(b, "sum/twoStrings", func(s *testkit.Source) contest {
		return aggregating[int32](s, one, reduce.Key(unpacked(tableStrings(s, "key-%d", 100))), reduce.Key(unpacked(tableStrings(s, "key-%d", 100))))
	})
	onTable(b, "three/int100", func(s *testkit.Source) contest { return aggregating[int32](s, three, reduce.Key(tableInts(s, 100))) })
	onTable(b, "three/int100narrow", func(s *testkit.Source) contest { return aggregating[uint8](s, three, reduce.Key(tableInts(s, 100))) })
	onTable(b, "three/string100000", func(s *testkit.Source) contest {
		return aggregating[int32](s, three, reduce.Key(unpacked(tableStrings(s, "key-%d", 100_000))))
	})
}

// BenchmarkHashJoin's plain Go builds a map, and probes it from one goroutine for the long table and two for the short.
func BenchmarkHashJoin(b *testing.B) {
	for rows, goroutines := range map[int]int{10_000: 2, 2_500_000: 1} {
		onTable(b, fmt.Sprint("rows=", rows), func(s *testkit.Source) contest {
			short := testkit.Numbers[int64](s, rows)
			long := testkit.Make(tableRows, func(int) int64 { return testkit.Pick(s, short...) })
			dstA, dstB := make([]int32, tableRows), make([]int32, tableRows)
			return contest{
				library: func(p policy.Policy) error { return testkit.ErrorOf2(hashmap.Join(p, dstA, dstB, long, short)) },
				plain:   func() { joinPlainly(dstA, dstB, long, short, goroutines) },
			}
		})
	}
}

func joinPlainly(dstA, dstB []int32, long, short []int64, goroutines int) {
	rows := make(map[int64]int32, len(short))
	for j, key := range short {
		rows[key] = int32(j)
	}
	var wg sync.WaitGroup
	for g := range goroutines {
		wg.Go(func() {
			at := g * len(long) / goroutines
			for i, end := at, (g+1)*len(long)/goroutines; i < end; i++ {
				if j, found := rows[long[i]]; found {
					dstA[at], dstB[at] = int32(i), j
					at++
				}
			}
		})
	}
	wg.Wait()
}

// BenchmarkMasked sets each reduction with a tenth of its rows null beside the same with no bitmap.
func BenchmarkMasked(b *testing.B) {
	s, valid := testkit.NewSource(1), column.NewBitmap(tableRows+3).Slice(3, tableRows+3)
	for i := range tableRows {
		valid.Set(i, s.IntN(10) > 0)
	}
	ints, floats, ids := testkit.Numbers[int32](s, tableRows), testkit.Small[float64](s, tableRows, 100), testkit.Small[int32](s, tableRows, 100)
	sums, sum, least := make([]float64, 100), op.Sum[float64](), op.Min[int32]()
	run := func(name string, call func(p policy.Policy) error) {
		onTable(b, name, func(*testkit.Source) contest { return contest{library: call} })
	}
	run("min/plain", func(p policy.Policy) error { return testkit.ErrorOf(reduce.Reduce(p, ints, least)) })
	run("min/masked", func(p policy.Policy) error { return testkit.ErrorOf(reduce.Masked(p, ints, valid, least)) })
	run("sum/plain", func(p policy.Policy) error { return testkit.ErrorOf(reduce.Reduce(p, floats, sum)) })
	run("sum/masked", func(p policy.Policy) error { return testkit.ErrorOf(reduce.Masked(p, floats, valid, sum)) })
	run("byIndex/plain", func(p policy.Policy) error { return reduce.ByIndex(p, sums, floats, ids, sum) })
	run("byIndex/masked", func(p policy.Policy) error { return reduce.ByIndexMasked(p, sums, floats, ids, valid, sum) })
}
