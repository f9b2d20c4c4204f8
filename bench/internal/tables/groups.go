package tables

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

// SumByInts sums by so many integers, of which one also takes the given share of the rows.
func SumByInts(groups int, heavy float64) func(s *rand.Rand, n int) Query {
	return func(s *rand.Rand, n int) Query {
		keys := draw(s, n, scatteredInts(s, groups))
		for i := range keys {
			if s.Float64() < heavy {
				keys[i] = 7
			}
		}
		return sumByKey(s, keys, numbers("t.k", keys), func(key int64) float64 { return float64(key) })
	}
}

// SumByStrings sums by the strings that format makes of the numbers below groups.
func SumByStrings(format string, groups int) func(s *rand.Rand, n int) Query {
	return func(s *rand.Rand, n int) Query {
		keys := drawStrings(s, n, format, groups)
		return sumByKey(s, unpack(keys), text("t.k", keys), digest)
	}
}

func sumByKey[K comparable](s *rand.Rand, keys []K, input Column, asNumber func(K) float64) Query {
	vals := amounts(s, len(keys))
	var distinct []K
	var sums []float64
	return Query{
		SQL: "SELECT k, sum(v) FROM t GROUP BY k", Columns: []Column{input, numbers("t.v", vals)}, UnorderedWidth: 2,
		Run: func(p policy.Policy) (err error) {
			distinct, sums, err = reduce.GroupBy(p, nil, nil, keys, vals, op.Sum[float64]())
			return err
		},
		Plain: func() {
			sums := make(map[K]float64)
			for i, key := range keys {
				sums[key] += vals[i]
			}
		},
		Answer: func() (all []float64) {
			for g, key := range distinct {
				all = append(all, asNumber(key), sums[g])
			}
			return all
		},
	}
}

// A groupKey is a column to group by, as godpp, SQL and an answer see it.
type groupKey struct {
	keys     reduce.KeyColumn
	input    Column
	asNumber func(row int) float64
}

func stringKey(s *rand.Rand, name string, n, groups int, packed bool) groupKey {
	all := drawStrings(s, n, "key-%d", groups)
	keys := reduce.PackedKey(all)
	if !packed {
		keys = reduce.Key(unpack(all))
	}
	return groupKey{keys, text(name, all), func(row int) float64 { return digest(all.At(row)) }}
}

// SumByPackedStrings sums by 100 packed strings.
func SumByPackedStrings(s *rand.Rand, n int) Query {
	return aggregating[int32](s, n, 1, stringKey(s, "t.k", n, 100, true))
}

// SumByTwoStrings sums by two columns of 100 strings.
func SumByTwoStrings(s *rand.Rand, n int) Query {
	return aggregating[int32](s, n, 1, stringKey(s, "t.a", n, 100, false), stringKey(s, "t.b", n, 100, false))
}

// AggregatesByInts takes a sum, a least and a greatest by 100 integers, with group numbers of type I.
func AggregatesByInts[I op.Integer](s *rand.Rand, n int) Query {
	keys := draw(s, n, scatteredInts(s, 100))
	return aggregating[I](s, n, 3, groupKey{reduce.Key(keys), numbers("t.k", keys), func(row int) float64 { return float64(keys[row]) }})
}

// AggregatesByStrings takes a sum, a least and a greatest by 100,000 strings.
func AggregatesByStrings(s *rand.Rand, n int) Query {
	return aggregating[int32](s, n, 3, stringKey(s, "t.k", n, 100_000, false))
}

// aggregating groups by the keys, and then applies so many of sum, min and max, each to a column of its own.
func aggregating[I op.Integer](s *rand.Rand, n, count int, keys ...groupKey) Query {
	ops := []op.Op[float64]{op.Sum[float64](), op.Min[float64](), op.Max[float64]()}
	ids, results := make([]I, n), make([][]float64, count)
	vals := tabulate(count, func(int) []float64 { return amounts(s, n) })
	columns := tabulate(len(keys), func(i int) reduce.KeyColumn { return keys[i].keys })
	inputs := tabulate(len(keys), func(i int) Column { return keys[i].input })
	for i := range vals {
		inputs = append(inputs, numbers(fmt.Sprint("t.v", i), vals[i]))
	}
	names := strings.Join(tabulate(len(keys), func(i int) string { return keys[i].input.Name }), ", ")
	var firstRows []int
	return Query{
		SQL:     fmt.Sprintf("SELECT %s, %s FROM t GROUP BY %[1]s", names, strings.Join([]string{"sum(v0)", "min(v1)", "max(v2)"}[:count], ", ")),
		Columns: inputs, UnorderedWidth: len(inputs),
		Run: func(p policy.Policy) (err error) {
			firstRows, err = reduce.GroupIDs(p, ids, columns...)
			for i := 0; i < count && err == nil; i++ {
				results[i] = make([]float64, len(firstRows))
				err = reduce.ByIndex(p, results[i], vals[i], ids, ops[i])
			}
			return err
		},
		Answer: func() (all []float64) {
			for g, row := range firstRows {
				for _, key := range keys {
					all = append(all, key.asNumber(row))
				}
				for _, result := range results {
					all = append(all, result[g])
				}
			}
			return all
		},
	}
}

// MinWithNulls finds the least of a column of which a tenth is null.
func MinWithNulls(s *rand.Rand, n int) Query {
	xs, valid := tabulate(n, func(int) int32 { return int32(s.Uint32()) }), column.NewBitmap(n)
	for i := range n {
		valid.Set(i, s.IntN(10) > 0)
	}
	xs[0] = -1 << 31 // which only a reduction that overlooks the bitmap finds
	valid.Set(0, false)
	input := numbers("t.v", xs)
	input.Buffers = append(input.Buffers, valid.Bytes)
	var least int32
	return Query{
		SQL: "SELECT min(v) FROM t", Columns: []Column{input},
		Run: func(p policy.Policy) (err error) {
			least, err = reduce.Masked(p, xs, valid, op.Min[int32]())
			return err
		},
		Answer: func() []float64 { return []float64{float64(least)} },
	}
}
