package cuda_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

// The same call runs on a card if there is one, and otherwise on every core.
func Example() {
	p := policy.Par
	if gpu, err := cuda.Open(0); err == nil {
		defer func() { _ = gpu.Close() }()
		p = policy.On(gpu)
	}
	keys := []uint32{3, 1, 7, 0, 4}
	fmt.Println(sort.Keys(p, keys), keys)
	// Output: <nil> [0 1 3 4 7]
}

// A pipeline on vectors never leaves the card.
func ExampleVector() {
	gpu, err := cuda.Open(0)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = gpu.Close() }()

	xs := []int32{3, 1, 7, 0, 4}
	v, err := cuda.FromSlice(gpu, xs)
	if err == nil {
		s := gpu.Stream()
		err = errors.Join(cuda.SortKeys(s, v), cuda.Inclusive(s, v, v, op.Sum[int32]()), v.Download(s, xs))
	}
	fmt.Println(xs, err)
}
