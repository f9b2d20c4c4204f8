package vector_test

import (
	"fmt"
	"log"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

// The loop is the caller's own, so the compiler sees its arithmetic.
func ExampleForEachRange() {
	squares := make([]int, 6)
	err := vector.ForEachRange(policy.Par, len(squares), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			squares[i] = i * i
		}
	})
	fmt.Println(squares, err)
	// Output: [0 1 4 9 16 25] <nil>
}

func ExampleVector() {
	v, err := vector.New[float32](device.Default(), 4)
	if err != nil {
		log.Fatal(err)
	}
	defer v.Free()
	err = vector.Sequence(policy.Device, v.Slice(), 1, 0.5)
	fmt.Println(v.Slice(), err)
	// Output: [1 1.5 2 2.5] <nil>
}
