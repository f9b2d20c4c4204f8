package tables

import (
	"math/rand/v2"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

// OrderByNumbers orders rows by one of 100 integers, then by one of 2406 days with the latest first, and then by a price.
func OrderByNumbers(s *rand.Rand, n int) Query {
	keys := tabulate(n, func(int) int32 { return s.Int32N(100) })
	return ordering(s, n, sort.Asc(keys), numbers("t.k", keys))
}

// OrderByStrings is OrderByNumbers with one of so many strings in place of the integer.
func OrderByStrings(groups int) func(s *rand.Rand, n int) Query {
	return func(s *rand.Rand, n int) Query {
		keys := drawStrings(s, n, "key-%d", groups)
		return ordering(s, n, sort.AscPacked(keys), text("t.k", keys))
	}
}

// ordering draws prices that are all but sure to differ, since SQL leaves the order of ties open.
func ordering(s *rand.Rand, n int, first sort.Column, input Column) Query {
	days, prices := tabulate(n, func(int) int32 { return s.Int32N(lastOrderDay + 1) }), tabulate(n, func(int) float64 { return 1e5 * s.Float64() })
	rows := make([]int32, n)
	return Query{
		SQL:     "SELECT rowid::INTEGER FROM t ORDER BY k, placed DESC, price",
		Columns: []Column{input, numbers("t.placed", days), numbers("t.price", prices)},
		Run:     func(p policy.Policy) error { return sort.IndicesBy(p, rows, first, sort.Desc(days), sort.Asc(prices)) },
		Answer:  func() []float64 { return asFloats(rows) },
	}
}
