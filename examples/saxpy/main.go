// Saxpy computes y = a*x + y with a kernel in CUDA's form, on the virtual device or,
// with -gpu, on a card. Then it does so with the virtual device's two other kinds of launch.
package main

//go:generate go run github.com/godpp/godpp/cmd/godppgen

import (
	"errors"
	"fmt"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/examples/internal/kerneldemo"
)

func main() { kerneldemo.Main(run) }

// A kernel's receiver holds its data.
type saxpy struct {
	a    float32
	x, y []float32
}

//godpp:compile
func (s saxpy) kernel(t *device.Thread) {
	if i := t.GlobalID(); i < len(s.y) {
		s.y[i] += s.a * s.x[i]
	}
}

func run(on kerneldemo.Launcher) error {
	const n, a = 100_000, 2
	x, y := make([]float32, n), make([]float32, n)
	for i := range x {
		x[i], y[i] = float32(i), 1
	}
	d := device.Default()
	shape := device.Shape{Grid: device.Dim{X: (n + 255) / 256}, Block: device.Dim{X: 256}}

	err := errors.Join(
		// CUDA's form: a call for each thread.
		on.LaunchThreads(shape, saxpy{a, x, y}.kernel),
		// The virtual device's fast form: a call for each block.
		d.Launch(shape, func(b *device.Block) {
			lo, hi := b.Range(n)
			for i := lo; i < hi; i++ {
				y[i] += a * x[i]
			}
		}),
		// The device picks the shape.
		d.LaunchN(n, func(i int) { y[i] += a * x[i] }),
	)
	if err != nil {
		return err
	}
	for i, got := range y {
		if want := float32(3*a*i + 1); got != want {
			return fmt.Errorf("y[%d] is %v, not %v", i, got, want)
		}
	}
	fmt.Println("after three launches, y ends with", y[n-1])
	return nil
}
