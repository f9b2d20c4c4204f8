// Matmul multiplies two matrices through tiles in shared memory, with a
// two-dimensional grid whose edge does not fit the matrices.
package main

import (
	"fmt"
	"log"

	"github.com/godpp/godpp/device"
)

const tile = 16

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// multiply sets c to a times b, all n by n and row-major.
func multiply(d *device.Device, c, a, b []float32, n int) error {
	tiles := (n + tile - 1) / tile
	shape := device.Shape{Grid: device.Dim{X: tiles, Y: tiles}, Block: device.Dim{X: tile, Y: tile}, Name: "matmul"}
	at := func(m []float32, row, col int) float32 {
		if row >= n || col >= n {
			return 0
		}
		return m[row*n+col]
	}
	return d.LaunchThreads(shape, func(t *device.Thread) {
		tileA, tileB := device.Shared[float32](t, 0, tile*tile), device.Shared[float32](t, 1, tile*tile)
		x, y := t.ThreadIdx().X, t.ThreadIdx().Y
		col, row := t.GlobalIdx().X, t.GlobalIdx().Y
		var sum float32
		for start := 0; start < n; start += tile {
			tileA.Set(y*tile+x, at(a, row, start+x))
			tileB.Set(y*tile+x, at(b, start+y, col))
			t.Sync()
			for k := range tile {
				sum += tileA.At(y*tile+k) * tileB.At(k*tile+x)
			}
			t.Sync()
		}
		if row < n && col < n {
			c[row*n+col] = sum
		}
	})
}

func run() error {
	const n = 70
	a, b, c := make([]float32, n*n), make([]float32, n*n), make([]float32, n*n)
	for i := range a {
		a[i], b[i] = float32(i%13-6), float32(i%11-5) // small integers, so sums are exact
	}
	if err := multiply(device.Default(), c, a, b, n); err != nil {
		return err
	}
	for i, got := range c {
		var want float32
		for k := range n {
			want += a[i/n*n+k] * b[k*n+i%n]
		}
		if got != want {
			return fmt.Errorf("c[%d][%d] is %v, not %v", i/n, i%n, got, want)
		}
	}
	fmt.Println("the product starts with", c[:4])
	return nil
}
