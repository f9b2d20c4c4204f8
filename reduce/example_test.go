package reduce_test

import (
	"fmt"
	"log"

	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

func ExampleSum() {
	total, err := reduce.Sum(policy.Par, []float32{0.5, 1.25, 2})
	fmt.Println(total, err)
	// Output: 3.75 <nil>
}

func ExampleByKey() {
	cities := []string{"Lima", "Lima", "Oslo", "Pune", "Pune"}
	rain := []int{1, 2, 40, 7, 8}
	cities, totals, err := reduce.ByKey(policy.Par, nil, nil, cities, rain, op.Sum[int]())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cities, totals)
	// Output: [Lima Oslo Pune] [3 40 15]
}

func ExampleHistogram() {
	counts := make([]int, 4)
	if err := reduce.Histogram(policy.Par, counts, []float64{0.1, 0.2, 0.5, 0.99, 1}, 0, 1); err != nil {
		log.Fatal(err)
	}
	fmt.Println(counts)
	// Output: [2 0 1 1]
}

// The loop is the caller's own, so its arithmetic is inlined, and no slice of squares is made.
func ExampleFromTiles() {
	x, y := []float32{1, 2, 3}, []float32{1, 5, 7}
	fmt.Println(reduce.FromTiles(policy.Par, len(x), func(tile []float32, lo int) {
		x, y := x[lo:][:len(tile)], y[lo:][:len(tile)]
		for i := range tile {
			d := x[i] - y[i]
			tile[i] = d * d
		}
	}, op.Sum[float32]()))
	// Output: 25 <nil>
}

func ExampleGroupBy() {
	fmt.Println(reduce.GroupBy(policy.Par, nil, nil, []string{"tea", "rice", "tea"}, []int{2, 5, 4}, op.Sum[int]()))
	// Output: [tea rice] [6 5] <nil>
}
