package godpp_test

import (
	"fmt"
	"log"

	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/sort"
)

func Example() {
	keys := []uint32{7, 3, 7, 3, 9}
	vals := []float32{1, 2, 3, 4, 5}

	p := policy.Par // or policy.Seq, policy.Device, policy.On(gpu)
	if err := sort.Pairs(p, keys, vals); err != nil {
		log.Fatal(err)
	}
	keys, sums, err := reduce.ByKey(p, nil, nil, keys, vals, op.Sum[float32]())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(keys, sums)
	// Output: [3 7 9] [6 4 5]
}
