package godpp_test

// These examples are the code of docs/guide.md, and a test keeps the two the same.

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

var p = policy.Par

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example_filter() {
	prices := []float32{12, 80, 7, 45, 99}
	items := []uint32{101, 102, 103, 104, 105}

	cheap, err := compact.Where(p, nil, prices, op.Less[float32](20))
	check(err)

	keep := make([]bool, len(prices)) // a test on one column selects from another
	check(vector.Mark(p, keep, prices, op.InRange[float32](40, 90)))
	middling, err := compact.Flagged(p, nil, items, keep)
	check(err)

	odd, err := compact.If(p, nil, items, func(id uint32) bool { return id%2 == 1 })
	check(err)
	fmt.Println(cheap, middling, odd)
	// Output: [12 7] [102 104] [101 103 105]
}

func Example_group() {
	shops := []uint32{7, 3, 7, 3, 9}
	sales := []float32{1, 2, 3, 4, 5}

	distinct, totals, err := reduce.GroupBy(p, nil, nil, shops, sales, op.Sum[float32]())
	check(err)
	fmt.Println(distinct, totals)
	// Output: [7 3 9] [4 6 5]
}

func Example_groupBySeveralColumns() {
	shops := []uint32{3, 3, 3, 7, 7}
	days := []uint32{1, 1, 2, 2, 2}
	sales := []float32{1, 2, 4, 8, 16}

	offsets, err := reduce.RunOffsets[int](p, nil, reduce.Key(shops), reduce.Key(days))
	check(err)
	totals := make([]float32, len(offsets)-1)
	check(reduce.Segmented(p, totals, sales, offsets, op.Sum[float32]()))
	fmt.Println(offsets, totals)
	// Output: [0 2 3 5] [3 4 24]
}

func Example_join() {
	customers, customerRows := []uint32{30, 10, 20}, []uint32{0, 1, 2}
	orders, orderRows := []uint32{20, 30, 20, 40}, []uint32{0, 1, 2, 3}
	check(sort.Pairs(p, customers, customerRows))
	check(sort.Pairs(p, orders, orderRows))

	i, j, err := sort.Join[int](p, nil, nil, customers, orders)
	check(err)
	for k := range i {
		fmt.Println("customer", customerRows[i[k]], "made order", orderRows[j[k]])
	}
	// Output:
	// customer 2 made order 0
	// customer 2 made order 2
	// customer 0 made order 1
}

func Example_sortBySeveralColumns() {
	shops := []uint32{7, 3, 7, 3}
	units := []uint32{5, 1, 8, 2}

	rows := make([]uint32, len(shops))
	check(sort.IndicesBy(p, rows, sort.Asc(shops), sort.Desc(units)))
	fmt.Println(rows)
	// Output: [3 1 2 0]
}

func Example_topK() {
	scores := []uint32{40, 95, 10, 70, 85}

	best, rows := make([]uint32, 3), make([]uint32, 3)
	check(sort.TopK(p, best, scores))
	check(sort.TopKIndices(p, rows, scores))
	median, err := sort.Kth(p, scores, len(scores)/2)
	check(err)
	fmt.Println(best, rows, median)
	// Output: [95 85 70] [1 4 3] 70
}

func Example_ownFunction() {
	readings := []float32{3, 0, 0, 4, 0}

	latest := op.Func(0, func(a, b float32) float32 {
		if b == 0 {
			return a
		}
		return b
	})
	filled := make([]float32, len(readings))
	check(scan.Inclusive(p, filled, readings, latest))

	squares, err := reduce.FromTiles(p, len(readings), func(tile []float32, lo int) {
		for i, x := range readings[lo : lo+len(tile)] {
			tile[i] = x * x
		}
	}, op.Sum[float32]())
	check(err)
	fmt.Println(filled, math.Sqrt(float64(squares)))
	// Output: [3 3 3 4 4] 5
}

func Example_ownAlgorithm() {
	words := []string{"tiles", "look", "back"}
	starts := make([]int, len(words))

	job := policy.Job{Name: "starts", N: len(words), TileSize: 2}
	add := func(a, b int) int { return a + b }
	total, err := policy.Chain(p, job, 0, add, func(t policy.Tile, link policy.Link[int]) {
		bytes := 0
		for i := t.Lo; i < t.Hi; i++ {
			starts[i], bytes = bytes, bytes+len(words[i])
		}
		before := link.LookBack(bytes) // the bytes of all earlier tiles
		for i := t.Lo; i < t.Hi; i++ {
			starts[i] += before
		}
	})
	fmt.Println(starts, total, err)
	// Output: [0 5 9] 13 <nil>
}

func Example_reusingMemory() {
	var scratch policy.Scratch
	defer scratch.Release()
	p := policy.Par.WithScratch(&scratch)

	var kept []float32
	for _, batch := range [][]float32{{1, -2, 3}, {-4, 5}} {
		var err error
		kept, err = compact.Where(p, kept, batch, op.Greater[float32](0))
		check(err)
		fmt.Println(kept)
	}
	// Output:
	// [1 3]
	// [5]
}

func Example_errors() {
	keys := []uint32{3, 1, 2}
	err := sort.Pairs(p, keys, []float32{1, 2})
	fmt.Println(errors.Is(err, policy.ErrInvalid), err)

	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	err = sort.Keys(p.WithContext(ctx), keys)
	fmt.Println(errors.Is(err, context.Canceled))
	// Output:
	// true sort.Pairs: invalid argument: len(keys) is 3 but len(vals) is 2
	// true
}

func Example_solve() {
	a, err := sparse.FromTriplets(p, 2, 2, []int{0, 0, 1}, []int{0, 1, 1}, []float64{2, 1, 4})
	check(err)
	x, err := sparse.Solve(p, a, []float64{4, 8})
	check(err)

	first, err := refactor.New(p, a)
	check(err)
	batch, err := refactor.NewBatch(p, first, 2) // two more systems with a's pattern
	check(err)
	check(batch.Refactor(p, nil, [][]float64{{4, 2, 8}, {1, 0, 1}}))
	xs := [][]float64{{0, 0}, {0, 0}}
	check(batch.SolveInto(p, xs, nil, [][]float64{{4, 8}, {4, 8}}))
	fmt.Println(x, xs)
	// Output: [1 2] [[0.5 1] [4 8]]
}

func Example_gpu() {
	p := policy.Par
	if gpu, err := cuda.Open(0); err == nil {
		defer func() { check(gpu.Close()) }()
		p = policy.On(gpu)
	} else if !errors.Is(err, cuda.ErrNoGPU) {
		log.Fatal(err)
	}
	keys := []uint32{7, 3, 9}
	check(sort.Keys(p, keys))
	fmt.Println(keys)
	// Output: [3 7 9]
}
