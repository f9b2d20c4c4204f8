// Matmul multiplies two matrices through tiles in shared memory, with a two-dimensional
// grid whose edge does not fit the matrices. With -gpu it runs on a card.
package main

//go:generate go run github.com/godpp/godpp/cmd/godppgen

import (
	"fmt"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/examples/internal/kerneldemo"
)

const tile = 16

func main() { kerneldemo.Main(run) }

// A product is c = a times b, all n by n and row-major.
type product struct {
	c, a, b []float32
	n       int
}

func (p product) at(m []float32, row, col int) float32 {
	if row >= p.n || col >= p.n {
		return 0
	}
	return m[row*p.n+col]
}

//godpp:compile
func (p product) kernel(t *device.Thread) {
	tileA, tileB := device.Shared[float32](t, 0, tile*tile), device.Shared[float32](t, 1, tile*tile)
	x, y := t.ThreadIdx().X, t.ThreadIdx().Y
	col, row := t.GlobalIdx().X, t.GlobalIdx().Y
	var sum float32
	for start := 0; start < p.n; start += tile {
		tileA.Set(y*tile+x, p.at(p.a, row, start+x))
		tileB.Set(y*tile+x, p.at(p.b, start+y, col))
		t.Sync()
		for k := range tile {
			sum += tileA.At(y*tile+k) * tileB.At(k*tile+x)
		}
		t.Sync()
	}
	if row < p.n && col < p.n {
		p.c[row*p.n+col] = sum
	}
}

func run(on kerneldemo.Launcher) error {
	const n = 70
	const tiles = (n + tile - 1) / tile
	a, b, c := make([]float32, n*n), make([]float32, n*n), make([]float32, n*n)
	for i := range a {
		a[i], b[i] = float32(i%13-6), float32(i%11-5) // small integers, so sums are exact
	}
	shape := device.Shape{Grid: device.Dim{X: tiles, Y: tiles}, Block: device.Dim{X: tile, Y: tile}, Name: "matmul"}
	if err := on.LaunchThreads(shape, product{c, a, b, n}.kernel); err != nil {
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
