package rows

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/bench/internal/tables"
	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/policy"
)

// Tables is the section of queries.
const Tables Section = "Tables"

func tableRows() []Row {
	row := func(name string, query func(s *rand.Rand, n int) tables.Query) Row {
		return work{"tables/" + name, func(b *bench) { querying(b, query(rand.New(rand.NewPCG(1, 1)), b.n)) }}.at(Tables, 10_000_000, Aim{Speed: 1.5})
	}
	return []Row{
		row("tpch-q1", tables.Q1),
		row("tpch-q3", tables.Q3),
		row("tpch-q6", tables.Q6),
		row("sum/100-strings", tables.SumByStrings("key-%d", 100)),
		row("sum/two-strings", tables.SumByTwoStrings),
		row("aggregates/100-ints", tables.AggregatesByInts[int32]),
		row("aggregates/100000-strings", tables.AggregatesByStrings),
		row("join/a-thousandth", tables.Join(1000, 2)),
		row("join/a-quarter", tables.Join(4, 1)),
		row("order/numbers", tables.OrderByNumbers),
		row("order/100-strings", tables.OrderByStrings(100)),
		row("min-with-nulls", tables.MinWithNulls),
	}
}

// querying shares the arrays that harness/duckdb.cc describes. The answer to match is that of Seq,
// so the library and DuckDB check each other.
func querying(b *bench, q tables.Query) {
	must(0, q.Run(policy.Seq))
	want := inRowOrder(q.Answer(), q.UnorderedWidth)
	script := q.SQL + "\n"
	for _, c := range q.Columns {
		script += fmt.Sprintln(c.Name, c.Type, c.Rows, len(c.Buffers))
	}
	share := func(bytes []byte) { copy(shared[byte](b, len(bytes)), bytes) }
	share([]byte(script + "\x00"))
	length, answer := shared[int64](b, 1), shared[float64](b, len(want)+1)
	for _, c := range q.Columns {
		for _, buffer := range c.Buffers {
			share(buffer)
		}
	}
	b.libraryThen(func(p policy.Policy, _ int) error { return q.Run(p) }, func() error {
		length[0] = int64(copy(answer, q.Answer()))
		return nil
	})
	b.natives("query", native.DuckDB)
	b.Reset = func() { length[0] = int64(len(answer)); spoil(answer) }
	b.Check = func() error {
		if length[0] != int64(len(want)) {
			return fmt.Errorf("it does not have %d values", len(want))
		}
		for i, got := range inRowOrder(answer[:len(want)], q.UnorderedWidth) {
			if agrees := math.Abs(got-want[i]) <= 1e-11*math.Abs(want[i]); !agrees {
				return fmt.Errorf("value %d is %v, not %v", i, got, want[i])
			}
		}
		return nil
	}
}

// inRowOrder sorts rows of the given width, unless that is 0.
func inRowOrder(values []float64, width int) []float64 {
	if width == 0 {
		return values
	}
	return slices.Concat(slices.SortedFunc(slices.Chunk(values, width), slices.Compare)...)
}
