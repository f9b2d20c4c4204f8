// Command query runs, on columns,
//
//	SELECT name, SUM(amount) FROM sales WHERE amount >= min GROUP BY name ORDER BY 2 DESC LIMIT k
//
// The file has a name and an amount on each line.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/examples/internal/gpudemo"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

func main() {
	least, limit := flag.Float64("min", 10, "the least amount that counts"), flag.Int("k", 5, "how many names to print")
	demo.AddTableFlags()
	gpudemo.Main("query [flags] [sales.csv]", func(p policy.Policy, file string) (string, error) { return run(p, file, *least, *limit) })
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
	return demo.Checked(slices.EqualFunc(best, querySerially(names, amounts, least, limit), isClose), "The greatest totals in %d rows:%s", len(names), &lines)
}

// query works on a number for each name, so that every policy can run it.
func query(p policy.Policy, names []string, allAmounts []float64, least float64, limit int) []total {
	dictionary, allIDs := encode(names)
	ids, amounts, keep := demo.CopyFor(p, allIDs), demo.CopyFor(p, allAmounts), demo.Must(vector.Alloc[bool](p, len(names)))
	demo.Check(vector.Mark(p, keep, amounts, op.GreaterOrEqual(least)))
	ids, amounts = demo.Must(compact.Flagged(p, ids[:0], ids, keep)), demo.Must(compact.Flagged(p, amounts[:0], amounts, keep))
	ids, amounts = demo.Must2(reduce.GroupBy(p, ids[:0], amounts[:0], ids, amounts, op.Sum[float64]()))
	k := min(limit, len(ids))
	top, topIDs, topAmounts := make([]int, k), make([]int32, k), make([]float64, k)
	demo.Check(sort.TopKIndices(p, top, amounts))
	demo.Check(vector.Gather(p, topIDs, ids, top))
	demo.Check(vector.Gather(p, topAmounts, amounts, top))
	demo.Check(errors.Join(vector.Free(p, ids), vector.Free(p, amounts), vector.Free(p, keep)))
	best := make([]total, k)
	for i, id := range topIDs {
		best[i] = total{dictionary[id], topAmounts[i]}
	}
	return best
}

// encode returns the distinct names, and the place of each name among them.
func encode(names []string) (dictionary []string, ids []int32) {
	places := map[string]int32{}
	for _, name := range names {
		if _, known := places[name]; !known {
			places[name], dictionary = int32(len(dictionary)), append(dictionary, name)
		}
		ids = append(ids, places[name])
	}
	return dictionary, ids
}

// isClose allows for sums that are grouped differently from the serial loop's.
func isClose(a, b total) bool {
	return a == b || a.name == b.name && math.Abs(a.amount-b.amount) <= 1e-9*max(math.Abs(a.amount), 1)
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
		for i, product := range products {
			names[i] = "product " + strconv.Itoa(product)
		}
		return names, amounts, vector.FillUniform(p, amounts, 0, 100, 2)
	}
	table, err := demo.ReadTable(file, demo.Layout{Named: true, Numbers: 1})
	if err != nil {
		return nil, nil, err
	}
	return table.Names, table.Numbers[0], nil
}
