package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/godpp/godpp/bench/internal/tables"
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/sort"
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

// query is onTable for a query.
func query(b *testing.B, name string, setup func(s *rand.Rand, n int) tables.Query) {
	onTable(b, name, func(s *testkit.Source) contest {
		q := setup(s.Rand, tableRows)
		return contest{library: q.Run, plain: q.Plain}
	})
}

func BenchmarkSumByKey(b *testing.B) {
	for _, groups := range []int{4, 100, 3000, 100_000, 1_000_000} {
		query(b, fmt.Sprint("int/", groups), tables.SumByInts(groups, 0))
		query(b, fmt.Sprint("string/", groups), tables.SumByStrings("key-%d", groups))
	}
	query(b, "string20/100", tables.SumByStrings("Customer#%011d", 100))
	query(b, "string40/100", tables.SumByStrings("Customer#%031d", 100))
	query(b, "string80/100", tables.SumByStrings("Customer#%071d", 100))
	query(b, "skewed/1000000", tables.SumByInts(1_000_000, 0.8))
}

func BenchmarkGroupIDs(b *testing.B) {
	query(b, "sum/packed100", tables.SumByPackedStrings)
	query(b, "sum/twoStrings", tables.SumByTwoStrings)
	query(b, "three/int100", tables.AggregatesByInts[int32])
	query(b, "three/int100narrow", tables.AggregatesByInts[uint8])
	query(b, "three/string100000", tables.AggregatesByStrings)
}

func BenchmarkHashJoin(b *testing.B) {
	query(b, "rows=10000", tables.Join(1000, 2))
	query(b, "rows=2500000", tables.Join(4, 1))
}

func BenchmarkTPCH(b *testing.B) {
	query(b, "Q1", tables.Q1)
	query(b, "Q3", tables.Q3)
	query(b, "Q6", tables.Q6)
}

func BenchmarkIndicesBy(b *testing.B) {
	query(b, "numbers", tables.OrderByNumbers)
	query(b, "string/100", tables.OrderByStrings(100))
	query(b, "string/1000000", tables.OrderByStrings(1_000_000))
	query(b, "string/10000000", tables.OrderByStrings(10_000_000))
}

// BenchmarkKthMany finds evenly spaced ranks, and one by itself.
func BenchmarkKthMany(b *testing.B) {
	for _, count := range []int{3, 9, 99, 999} {
		onTable(b, fmt.Sprint("ranks=", count), func(s *testkit.Source) contest {
			keys, dst := testkit.Make(tableRows, func(int) float64 { return s.NormFloat64() }), make([]float64, count)
			ranks := testkit.Make(count, func(i int) int { return (i + 1) * (tableRows / (count + 1)) })
			return contest{library: func(p policy.Policy) error { return sort.KthMany(p, dst, keys, ranks) }}
		})
	}
	onTable(b, "Kth", func(s *testkit.Source) contest {
		keys := testkit.Make(tableRows, func(int) float64 { return s.NormFloat64() })
		return contest{library: func(p policy.Policy) error { return testkit.ErrorOf(sort.Kth(p, keys, tableRows/4)) }}
	})
}

func BenchmarkSegmentedTopK(b *testing.B) {
	for _, shape := range [][2]int{{3, 32}, {10, 1000}, {100, 1000}, {10, 100_000}} {
		k, length := shape[0], shape[1]
		onTable(b, fmt.Sprintf("k=%d/of=%d", k, length), func(s *testkit.Source) contest {
			keys, offsets := testkit.Numbers[float32](s, tableRows), testkit.Make(tableRows/length+1, func(i int) int32 { return int32(i * length) })
			dst, bounds := make([]int32, k*len(offsets)), make([]int32, len(offsets))
			return contest{library: func(p policy.Policy) error {
				return testkit.ErrorOf(sort.SegmentedTopKIndices(p, dst, bounds, keys, offsets, k))
			}}
		})
	}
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
