// Saxpy computes y = a*x + y with each of the virtual device's three kinds of launch.
package main

import (
	"errors"
	"fmt"
	"log"

	"github.com/godpp/godpp/device"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	const n, a = 100_000, 2
	x, y := make([]float32, n), make([]float32, n)
	for i := range x {
		x[i], y[i] = float32(i), 1
	}
	d := device.Default()
	shape := device.Shape{Grid: device.Dim{X: (n + 255) / 256}, Block: device.Dim{X: 256}}

	err := errors.Join(
		// CUDA's form: a call for each thread.
		d.LaunchThreads(shape, func(t *device.Thread) {
			if i := t.GlobalID(); i < n {
				y[i] += a * x[i]
			}
		}),
		// The fast form: a call for each block.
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
