package godpp_test

import (
	"fmt"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/compiled"
	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/vector"
)

//go:generate go run github.com/godpp/godpp/cmd/godppgen

//godpp:compile
func odd(x int32) bool { return x&1 == 1 }

type saxpy struct {
	a    float32
	x, y []float32
}

//godpp:compile
func (s saxpy) at(i int) { s.y[i] += s.a * s.x[i] }

func Example_compiledFunctions() {
	xs, x, y := []int32{4, 7, 9}, []float32{1, 2}, []float32{10, 20}

	kept, err := compact.If(p, nil, xs, odd)
	check(err)
	check(vector.ForEach(p, len(y), saxpy{2, x, y}.at))
	fmt.Println(kept, y, compiled.Check(odd))
	// Output: [7 9] [12 24] <nil>
}

type histogram struct {
	text   []byte
	counts []int32
}

//godpp:compile
func (h histogram) kernel(t *device.Thread) {
	for i := range t.GridStride(len(h.text)) {
		device.AtomicAdd(&h.counts[h.text[i]], 1)
	}
}

func Example_kernel() {
	text := []byte("abracadabra")

	shape, h := device.Shape{Grid: device.Dim{X: 8}, Block: device.Dim{X: 256}}, histogram{text, make([]int32, 256)}
	if gpu, err := cuda.Open(0); err == nil {
		check(gpu.LaunchThreads(shape, h.kernel))
		check(gpu.Close())
	} else {
		check(device.Default().LaunchThreads(shape, h.kernel))
	}
	fmt.Println(h.counts['a':'e'])
	// Output: [5 2 1 1]
}
