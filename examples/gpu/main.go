// Gpu groups 32M random rows by key on an NVIDIA card: it uploads them, sorts
// them, sums each key's values, downloads the sums, and checks them.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/op"
)

const rows, distinct = 32 << 20, 1 << 20

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	gpu, err := cuda.Open(0)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, gpu.Close()) }() // which frees the vectors too

	keys, vals, want := make([]uint32, rows), make([]uint32, rows), map[uint32]uint32{}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range keys {
		keys[i], vals[i] = random.Uint32N(distinct), random.Uint32N(100)
		want[keys[i]] += vals[i]
	}

	start := time.Now()
	groups, sums, err := groupSum(gpu, keys, vals)
	if err != nil {
		return err
	}
	fmt.Printf("%s: %d rows into %d groups in %v, copies and loading the kernels included\n",
		gpu.Properties().Name, rows, len(groups), time.Since(start).Round(time.Millisecond))

	if len(groups) != len(want) {
		return fmt.Errorf("there are %d groups, not %d", len(groups), len(want))
	}
	for i, key := range groups {
		if sums[i] != want[key] || i > 0 && key <= groups[i-1] {
			return fmt.Errorf("group %d, with key %d and sum %d, is wrong", i, key, sums[i])
		}
	}
	fmt.Println("every sum matches a Go map's")
	return nil
}

func groupSum(gpu *cuda.GPU, keys, vals []uint32) (groups, sums []uint32, err error) {
	k, err := cuda.FromSlice(gpu, keys)
	if err != nil {
		return nil, nil, err
	}
	v, err := cuda.FromSlice(gpu, vals)
	if err != nil {
		return nil, nil, err
	}
	s := gpu.Stream()
	if err := cuda.SortPairs(s, k, v); err != nil {
		return nil, nil, err
	}
	if k, v, err = cuda.ReduceByKey(s, k, v, k, v, op.Sum[uint32]()); err != nil {
		return nil, nil, err
	}
	groups, sums = make([]uint32, k.Len()), make([]uint32, v.Len())
	return groups, sums, errors.Join(k.Download(s, groups), v.Download(s, sums))
}
