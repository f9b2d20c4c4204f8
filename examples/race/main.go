// Race leaves the barrier out of a kernel that reverses an array, and lets the
// sanitizer find that. Go's race detector cannot: the threads take turns.
package main

import (
	"errors"
	"fmt"
	"log"
	"slices"

	"github.com/godpp/godpp/device"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func reverse(d *device.Device, x []int32, withBarrier bool) error {
	shape := device.Shape{Grid: device.Dim{X: 1}, Block: device.Dim{X: len(x)}, Name: "reverse"}
	return d.LaunchThreads(shape, func(t *device.Thread) {
		s := device.Shared[int32](t, 0, len(x))
		s.Set(t.ID(), x[t.ID()])
		if withBarrier {
			t.Sync()
		}
		x[t.ID()] = s.At(len(x) - 1 - t.ID())
	})
}

func run() error {
	d, err := device.New(device.Config{Sanitize: true})
	if err != nil {
		return err
	}
	fmt.Println(reverse(d, []int32{1, 2, 3, 4}, false))
	if !slices.ContainsFunc(d.Findings(), func(f device.Finding) bool { return f.Kind == device.Race }) {
		return errors.New("the sanitizer has missed the race")
	}

	x := []int32{1, 2, 3, 4}
	if err := reverse(d, x, true); err != nil {
		return err
	}
	if !slices.Equal(x, []int32{4, 3, 2, 1}) {
		return fmt.Errorf("the reverse is %v", x)
	}
	fmt.Println("with the barrier:", x)
	return d.Close()
}
