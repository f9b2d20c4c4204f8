package device_test

import (
	"errors"
	"fmt"

	"github.com/godpp/godpp/device"
)

func ExampleDevice_Launch() {
	squares := make([]int, 6)
	shape := device.Shape{Grid: device.Dim{X: 2}, Block: device.Dim{X: 4}}
	err := device.Default().Launch(shape, func(b *device.Block) {
		lo, hi := b.Range(len(squares))
		for i := lo; i < hi; i++ {
			squares[i] = i * i
		}
	})
	fmt.Println(squares, err)
	// Output: [0 1 4 9 16 25] <nil>
}

func ExampleDevice_LaunchThreads() {
	x := []int{1, 2, 3, 4, 5, 6}
	shape := device.Shape{Grid: device.Dim{X: 2}, Block: device.Dim{X: 3}}
	err := device.Default().LaunchThreads(shape, func(t *device.Thread) {
		tile := device.Shared[int](t, 0, 3)
		tile.Set(t.ID(), x[t.GlobalID()])
		t.Sync()
		x[t.GlobalID()] = tile.At(2 - t.ID())
	})
	fmt.Println(x, err)
	// Output: [3 2 1 6 5 4] <nil>
}

func ExampleShuffleXor() {
	x := []int{1, 2, 3, 4, 10, 20, 30, 40}
	shape := device.Shape{Grid: device.Dim{X: 1}, Block: device.Dim{X: len(x)}}
	err := device.Default().LaunchThreads(shape, func(t *device.Thread) {
		tile := t.Tile(4)
		for flip := 1; flip < tile.Size(); flip *= 2 {
			x[t.ID()] += device.ShuffleXor(tile, x[t.ID()], flip)
		}
	})
	fmt.Println(x, err)
	// Output: [10 10 10 10 100 100 100 100] <nil>
}

func ExampleStream() {
	s, _ := device.Default().NewStream()
	x, y := make([]int, 4), make([]int, 4)
	err := errors.Join(
		device.FillAsync(s, x, 10),
		s.LaunchN(len(x), func(i int) { x[i] += i }),
		device.CopyAsync(s, y, x),
		s.Synchronize(),
	)
	fmt.Println(y, err)
	// Output: [10 11 12 13] <nil>
}

func ExampleGraph() {
	d, x := device.Default(), []int{1, 2, 3}
	g := d.NewGraph()
	double := g.AddThreadKernel(d.ShapeFor(len(x)), func(t *device.Thread) { x[t.GlobalID()] *= 2 })
	g.AddCall("print", func() error {
		_, err := fmt.Println(x)
		return err
	}, double)

	exec, _ := g.Instantiate()
	for range 2 {
		_ = d.LaunchGraph(exec)
	}
	// Output:
	// [2 4 6]
	// [4 8 12]
}

func ExampleStartProfiler() {
	d, _ := device.New(device.Config{SMs: 1})
	profiler, _ := device.StartProfiler(d)
	shape := device.Shape{Grid: device.Dim{X: 3}, Block: device.Dim{X: 32}, Name: "quarters"}
	_ = d.LaunchThreads(shape, func(t *device.Thread) { t.Tile(8).Sync() })
	profiler.Stop()

	kernel := profiler.Spans()[0]
	fmt.Println(kernel.Name, kernel.Blocks, "blocks,", kernel.ActiveLanes/kernel.WarpOperations, "lanes")
	// Output: quarters 3 blocks, 8 lanes
}

func ExampleDevice_Findings() {
	d, _ := device.New(device.Config{Sanitize: true})
	shape := device.Shape{Grid: device.Dim{X: 1}, Block: device.Dim{X: 32}}
	_ = d.LaunchThreads(shape, func(t *device.Thread) {
		device.Shared[float32](t, 0, 32*32).Set(t.ID()*32, 1)
	})
	for _, f := range d.Findings() {
		fmt.Printf("%s: %s\n", f.Kind, f.Detail)
	}
	// Output: bank conflict: its warp needs 32 passes over shared slot 0, where 1 would do
}
