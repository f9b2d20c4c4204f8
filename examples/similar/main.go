// Command similar finds the vectors that are most like each query, by the cosine of their angle.
// Once all have length 1, the cosines are one matrix product, and the answers are the top k of each of its rows.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"
	"time"

	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

func main() {
	p := policy.Par
	flag.Var(&p, "policy", "seq, par or device")
	n, queries := flag.Int("n", 50_000, "how many vectors are searched"), flag.Int("queries", 200, "how many are searched for")
	width, k := flag.Int("width", 128, "the length of a vector"), flag.Int("k", 10, "how many matches a query gets")
	flag.Parse()
	if min(*n, *queries, *width, *k) < 1 || *k > *n {
		log.Fatal("-n, -queries, -width and -k must be positive, and -k at most -n")
	}
	report, err := run(p, unitVectors(p, *queries, *width, 1), unitVectors(p, *n, *width, 2), *k)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report)
}

func run(p policy.Policy, queries, corpus dense.Matrix[float32], k int) (string, error) {
	start := time.Now()
	matches := search(p, queries, corpus, k)
	fast := time.Since(start)
	want := searchSerially(queries, corpus, k)
	slow := time.Since(start) - fast

	// The two round differently, so near ties may change places. Their cosines must agree.
	agrees := len(matches) == len(want)
	for i := 0; i < len(want) && agrees; i++ {
		query := queries.Row(i / k)
		agrees = math.Abs(float64(dot(query, corpus.Row(matches[i]))-dot(query, corpus.Row(want[i])))) < 1e-5
	}
	return demo.Checked(agrees, "The best %d of %d vectors for %d queries took %v, and %v by a plain loop.\nQuery 0 is most like %v.",
		k, corpus.Rows, queries.Rows, fast.Round(time.Millisecond), slow.Round(time.Millisecond), matches[:k])
}

// unitVectors returns rows of length 1 that point in random directions.
func unitVectors(p policy.Policy, rows, width int, seed uint64) dense.Matrix[float32] {
	values := make([]float32, rows*width)
	demo.Check(vector.FillNormal(p, values, 0, 1, seed))
	m := dense.New(rows, width, values)
	demo.Check(vector.ForEach(p, rows, func(i int) {
		row := m.Row(i)
		length := float32(math.Sqrt(float64(dot(row, row))))
		for j := range row {
			row[j] /= length
		}
	}))
	return m
}

// search returns k rows of the corpus for each query, the best first. It takes the queries in batches, to bound the memory for cosines.
func search(p policy.Policy, queries, corpus dense.Matrix[float32], k int) (matches []int) {
	n, batch := corpus.Rows, min(queries.Rows, 128)
	cosines, offsets, bounds := make([]float32, batch*n), make([]int, batch+1), make([]int, batch+1)
	demo.Check(vector.Sequence(p, offsets, 0, n))
	for first := 0; first < queries.Rows; first += batch {
		rows := min(batch, queries.Rows-first)
		some := queries.Slice(first, first+rows, 0, queries.Cols)
		demo.Check(dense.MulAdd(p, dense.New(rows, n, cosines[:rows*n]), 1, some, dense.AsIs, corpus, dense.Transposed, 0))
		for _, place := range demo.Must(sort.SegmentedTopKIndices(p, nil, bounds[:rows+1], cosines[:rows*n], offsets[:rows+1], k)) {
			matches = append(matches, place%n)
		}
	}
	return matches
}

// searchSerially keeps each query's best matches in a sorted slice.
func searchSerially(queries, corpus dense.Matrix[float32], k int) (matches []int) {
	type match struct {
		row    int
		cosine float32
	}
	for q := range queries.Rows {
		var best []match
		for row := range corpus.Rows {
			if m := (match{row, dot(queries.Row(q), corpus.Row(row))}); len(best) < k || m.cosine > best[k-1].cosine {
				at, _ := slices.BinarySearchFunc(best, m, func(a, b match) int { return cmp.Compare(b.cosine, a.cosine) })
				best = slices.Insert(best[:min(len(best), k-1)], at, m)
			}
		}
		for _, m := range best {
			matches = append(matches, m.row)
		}
	}
	return matches
}

func dot(x, y []float32) (sum float32) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}
