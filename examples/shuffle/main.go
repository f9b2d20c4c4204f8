// Shuffle sums an array with warp shuffles, and prints the launch's profile.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/godpp/godpp/device"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// warpSum returns the sum of v over the warp, in lane 0.
func warpSum(t *device.Thread, v int64) int64 {
	for offset := device.WarpSize / 2; offset > 0; offset /= 2 {
		v += device.ShuffleDown(t.Warp(device.FullMask), v, offset)
	}
	return v
}

func run() error {
	const n, warps = 100_000, 8
	x := make([]int64, n)
	for i := range x {
		x[i] = int64(i)
	}
	d := device.Default()
	profiler, err := device.StartProfiler(d)
	if err != nil {
		return err
	}
	defer profiler.Stop()

	var total int64
	shape := device.Shape{Grid: device.Dim{X: 16}, Block: device.Dim{X: warps * device.WarpSize}, Name: "sum"}
	err = d.LaunchThreads(shape, func(t *device.Thread) {
		var sum int64
		for i := range t.GridStride(n) {
			sum += x[i]
		}
		partial := device.Shared[int64](t, 0, warps)
		if sum = warpSum(t, sum); t.Lane() == 0 {
			partial.Set(t.WarpID(), sum)
		}
		t.Sync()
		if t.WarpID() == 0 {
			sum = 0
			if t.Lane() < warps {
				sum = partial.At(t.Lane())
			}
			if sum = warpSum(t, sum); t.Lane() == 0 {
				device.AtomicAdd(&total, sum)
			}
		}
	})
	if err != nil {
		return err
	}
	if want := int64(n * (n - 1) / 2); total != want {
		return fmt.Errorf("the sum is %d, not %d", total, want)
	}
	fmt.Printf("the sum is %d\n\n", total)
	return profiler.WriteSummary(os.Stdout)
}
