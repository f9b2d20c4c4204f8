// Command neighbors counts each particle's neighbours within a radius. It sorts
// the particles into cells as wide as the radius, so each need only look at the
// 27 cells around it. The file has x, y and z on each line.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

type point [3]float64

func main() {
	radius := flag.Float64("radius", 0.03, "how near a neighbour is")
	demo.AddTableFlags()
	demo.Main("neighbors [flags] [points.csv]", func(p policy.Policy, file string) (string, error) { return run(p, file, *radius) })
}

func run(p policy.Policy, file string, radius float64) (string, error) {
	if radius <= 0 || math.IsNaN(radius) {
		return "", fmt.Errorf("-radius is %v, which is not positive", radius)
	}
	points, err := particles(p, file)
	if err != nil {
		return "", err
	}
	counts := countNeighbours(p, points, radius)
	return demo.Checked(slices.Equal(counts, countSerially(points, radius)), "%d particles form %d pairs within %v; the most crowded has %d neighbours.",
		len(points), demo.Must(reduce.Sum(p, counts))/2, radius, slices.Max(counts))
}

func particles(p policy.Policy, file string) (points []point, err error) {
	var table *demo.Table
	if file != "" {
		if table, err = demo.ReadTable(file, demo.Layout{Numbers: 3}); err != nil {
			return nil, err
		}
	}
	var columns []vector.Column[point]
	for axis := range 3 {
		values := make([]float64, 20_000)
		if table == nil {
			demo.Check(vector.FillUniform(p, values, 0, 1, uint64(axis)))
		} else {
			values = table.Numbers[axis]
		}
		points, columns = make([]point, len(values)), append(columns, vector.Field(values, func(q *point) *float64 { return &q[axis] }))
	}
	return points, vector.FromColumns(p, points, columns)
}

// cellOf packs three 21-bit cell numbers. Far cells merge into the outermost, which costs only time.
func cellOf(q point, radius float64) (cell int64) {
	for _, x := range q {
		const middle = 1 << 20
		cell = cell<<21 + middle + int64(max(min(math.Floor(x/radius/1.001), middle-3), 2-middle))
	}
	return cell
}

func near(a, b point, radius float64) bool {
	return math.Hypot(a[0]-b[0], math.Hypot(a[1]-b[1], a[2]-b[2])) <= radius
}

// countNeighbours reorders points by cell, and returns the counts in that order.
func countNeighbours(p policy.Policy, points []point, radius float64) []int {
	n := len(points)
	cells, wanted, starts, ends, counts := make([]int64, n), make([]int64, n), make([]int, n), make([]int, n), make([]int, n)
	demo.Check(vector.Transform(p, cells, points, func(q point) int64 { return cellOf(q, radius) }))
	demo.Check(sort.Pairs(p, cells, points))
	for column := range int64(9) { // three cells along z are next to each other in the sorted order
		shift := (column/3-1)<<42 + (column%3-1)<<21
		demo.Check(vector.Transform(p, wanted, cells, func(cell int64) int64 { return cell + shift - 1 }))
		demo.Check(sort.LowerBound(p, starts, cells, wanted))
		demo.Check(vector.Transform(p, wanted, cells, func(cell int64) int64 { return cell + shift + 1 }))
		demo.Check(sort.UpperBound(p, ends, cells, wanted))
		demo.Check(vector.ForEach(p, n, func(i int) {
			for j := starts[i]; j < ends[i]; j++ {
				if j != i && near(points[i], points[j], radius) {
					counts[i]++
				}
			}
		}))
	}
	return counts
}

// countSerially sweeps along x.
func countSerially(points []point, radius float64) []int {
	order, counts := make([]int, len(points)), make([]int, len(points))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(points[a][0], points[b][0]) })
	for k, i := range order {
		for _, j := range order[k+1:] {
			if points[j][0]-points[i][0] > radius {
				break
			}
			if near(points[i], points[j], radius) {
				counts[i]++
				counts[j]++
			}
		}
	}
	return counts
}
