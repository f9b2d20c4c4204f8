package sort_test

import (
	"fmt"
	"log"
	"math"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

func ExampleKeys() {
	keys := []float64{2.5, math.NaN(), -1, math.Inf(1)}
	if err := sort.Keys(policy.Par, keys); err != nil {
		log.Fatal(err)
	}
	fmt.Println(keys)
	// Output: [NaN -1 2.5 +Inf]
}

func ExampleBy() {
	type planet struct {
		name  string
		moons int
	}
	planets := []planet{{"Mars", 2}, {"Mercury", 0}, {"Earth", 1}, {"Venus", 0}}
	if err := sort.By(policy.Par, planets, func(p planet) int { return p.moons }); err != nil {
		log.Fatal(err)
	}
	fmt.Println(planets)
	// Output: [{Mercury 0} {Venus 0} {Earth 1} {Mars 2}]
}

func ExampleIndices() {
	order := make([]int32, 3)
	if err := sort.Indices(policy.Par, order, []string{"pear", "apple", "fig"}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(order)
	// Output: [1 2 0]
}
