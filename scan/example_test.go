package scan_test

import (
	"fmt"
	"log"

	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
)

// An exclusive sum turns sizes into offsets.
func ExampleExclusive() {
	sizes := []int32{3, 1, 7, 0, 4}
	offsets := make([]int32, len(sizes))
	total, err := scan.Exclusive(policy.Par, offsets, sizes, 0, op.Sum[int32]())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(offsets, total)
	// Output: [0 3 4 11 11] 15
}

// An operator need not commute, and a scan may work in place.
func ExampleInclusive() {
	paths := []string{"usr", "local", "go"}
	join := op.Func("", func(a, b string) string { return a + "/" + b })
	if err := scan.Inclusive(policy.Par, paths, paths, join); err != nil {
		log.Fatal(err)
	}
	fmt.Println(paths)
	// Output: [usr usr/local usr/local/go]
}

func ExampleInclusiveByKey() {
	days := []string{"Mon", "Mon", "Mon", "Tue", "Tue"}
	prices := []float64{10, 12, 11, 9, 13}
	highs := make([]float64, len(prices))
	if err := scan.InclusiveByKey(policy.Device, highs, days, prices, op.Max[float64]()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(highs)
	// Output: [10 12 12 9 13]
}
