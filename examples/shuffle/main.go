// Shuffle sums an array with warp shuffles, and prints the launch's profile. With
// -gpu it runs on a card, which the profiler does not see.
package main

//go:generate go run github.com/godpp/godpp/cmd/godppgen

import (
	"fmt"
	"os"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/examples/internal/kerneldemo"
)

const n, warps = 100_000, 8

func main() { kerneldemo.Main(run) }

// warpSum returns the sum of v over the warp, in lane 0.
func warpSum(t *device.Thread, v int64) int64 {
	for offset := device.WarpSize / 2; offset > 0; offset /= 2 {
		v += device.ShuffleDown(t.Warp(device.FullMask), v, offset)
	}
	return v
}

// A summation adds x to total[0].
type summation struct{ x, total []int64 }

//godpp:compile
func (s summation) kernel(t *device.Thread) {
	var sum int64
	for i := range t.GridStride(len(s.x)) {
		sum += s.x[i]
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
			device.AtomicAdd(&s.total[0], sum)
		}
	}
}

func run(on kerneldemo.Launcher) error {
	x, total := make([]int64, n), []int64{0}
	for i := range x {
		x[i] = int64(i)
	}
	profiler, err := device.StartProfiler(device.Default())
	if err != nil {
		return err
	}
	defer profiler.Stop()

	shape := device.Shape{Grid: device.Dim{X: 16}, Block: device.Dim{X: warps * device.WarpSize}, Name: "sum"}
	if err := on.LaunchThreads(shape, summation{x, total}.kernel); err != nil {
		return err
	}
	if want := int64(n * (n - 1) / 2); total[0] != want {
		return fmt.Errorf("the sum is %d, not %d", total[0], want)
	}
	fmt.Printf("the sum is %d\n", total[0])
	if on != device.Default() {
		return nil
	}
	fmt.Println()
	return profiler.WriteSummary(os.Stdout)
}
