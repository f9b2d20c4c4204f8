// Command query runs, on columns,
//
//	SELECT name, SUM(amount) FROM sales WHERE amount >= min GROUP BY name ORDER BY 2 DESC LIMIT k
//
// The file has a name and an amount on each line.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

func main() {
	least, limit := flag.Float64("min", 10, "the least amount that counts"), flag.Int("k", 5, "how many names to print")
	demo.AddTableFlags()
	demo.Main("query [flags] [sales.csv]", func(p policy.Policy, file string) (string, error) { return run(p, file, *least, *limit) })
}

type total struct {
	name   string
	amount float64
}

func run(p policy.Policy, file string, least float64, limit int) (string, error) {
	if limit < 0 {
		return "", fmt.Errorf("-k is %d, which is negative", limit)
	}
	names, amounts, err := sales(p, file)
	if err != nil {
		return "", err
	}
	best := query(p, names, amounts, least, limit)
	var lines strings.Builder
	for _, t := range best {
		fmt.Fprintf(&lines, "\n%14.2f  %s", t.amount, demo.Printable(t.name))
	}
	return demo.Checked(slices.Equal(best, querySerially(names, amounts, least, limit)), "The greatest totals in %d rows:%s", len(names), &lines)
}

func query(p policy.Policy, names []string, amounts []float64, least float64, limit int) []total {
	keep := make([]bool, len(amounts))
	demo.Check(vector.Mark(p, keep, amounts, op.GreaterOrEqual(least)))
	names, amounts = demo.Must(compact.Flagged(p, nil, names, keep)), demo.Must(compact.Flagged(p, nil, amounts, keep))
	names, amounts = demo.Must2(reduce.GroupBy(p, names[:0], amounts[:0], names, amounts, op.Sum[float64]()))

	top := make([]int, min(limit, len(names)))
	demo.Check(sort.TopKIndices(p, top, amounts))
	best := make([]total, len(top))
	demo.Check(vector.Transform(p, best, top, func(i int) total { return total{names[i], amounts[i]} }))
	return best
}

func querySerially(names []string, amounts []float64, least float64, limit int) (totals []total) {
	place := map[string]int{}
	for i, name := range names {
		if amounts[i] >= least {
			if _, known := place[name]; !known {
				place[name], totals = len(totals), append(totals, total{name: name})
			}
			totals[place[name]].amount += amounts[i]
		}
	}
	slices.SortStableFunc(totals, func(a, b total) int { return cmp.Compare(b.amount, a.amount) })
	return totals[:min(limit, len(totals))]
}

func sales(p policy.Policy, file string) (names []string, amounts []float64, err error) {
	if file == "" {
		products := make([]int, 300_000)
		names, amounts = make([]string, len(products)), make([]float64, len(products))
		demo.Check(vector.FillUniform(p, products, 0, 5000, 1))
		demo.Check(vector.Transform(p, names, products, func(i int) string { return "product " + strconv.Itoa(i) }))
		return names, amounts, vector.FillUniform(p, amounts, 0, 100, 2)
	}
	table, err := demo.ReadTable(file, demo.Layout{Named: true, Numbers: 1})
	if err != nil {
		return nil, nil, err
	}
	return table.Names, table.Numbers[0], nil
}
