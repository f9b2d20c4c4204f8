package gokernel

import (
	"math"
	"math/bits"

	"github.com/godpp/godpp/device"
)

// These kernels draw the words that package vector draws on a CPU, from a Key that is its mixed seed.

const golden = 0x9E3779B97F4A7C15

func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// randomAt returns the first word of element i, and redraw the word after another.
func randomAt(key uint64, i int) uint64 { return mix(key + uint64(i+1)*golden) }
func redraw(word uint64) uint64         { return mix(word + golden) }

// below returns a uniform number in [0, n).
func below(n, word uint64) uint64 {
	for ; ; word = redraw(word) {
		if high, low := bits.Mul64(word, n); low >= n || low >= -n%n {
			return high
		}
	}
}

// UniformIntegers is vector.FillUniform for integers.
type UniformIntegers[U Unit] struct {
	Dst    []U
	Lo, Hi U
	Key    uint64
}

//godpp:compile
func (k UniformIntegers[U]) run(t *device.Thread) {
	for i := range t.GridStride(len(k.Dst)) {
		device.Global(t, k.Dst).Set(i, k.Lo+U(below(uint64(k.Hi-k.Lo), randomAt(k.Key, i))))
	}
}

// UniformFloats is vector.FillUniform for floats.
type UniformFloats[T Float] struct {
	Dst    []T
	Lo, Hi T
	Key    uint64
}

//godpp:compile
func (k UniformFloats[T]) run(t *device.Thread) {
	for i := range t.GridStride(len(k.Dst)) {
		x := k.Hi
		for word := randomAt(k.Key, i); x < k.Lo || x >= k.Hi; word = redraw(word) {
			part := float64(int64(word>>11)) * 0x1p-53
			x = T(float64(float64(k.Lo)*(1-part)) + float64(float64(k.Hi)*part))
		}
		device.Global(t, k.Dst).Set(i, x)
	}
}

// A Layer is one of the rectangles of equal area that cover the normal density (Marsaglia and Tsang, 2000).
type Layer struct {
	Inner         uint32  // a draw of less than this magnitude is under the curve at any height
	Width, Height float32 // of one step of a draw, and of the curve at the layer's edge
}

const (
	layers    = 128
	tailStart = 3.442619855899
)

// Ziggurat returns the layers of math/rand's NormFloat64. The first is the base, with the tail.
func Ziggurat() []Layer {
	const area, steps = 9.91256303526217e-3, 1 << 31
	density := func(x float64) float64 { return math.Exp(-x * x / 2) }
	table, edge, base := make([]Layer, layers), tailStart, area/density(tailStart)
	table[0] = Layer{uint32(edge / base * steps), float32(base / steps), 1}
	for i := layers - 1; i > 0; i-- {
		inner := 0.0
		if i > 1 {
			inner = math.Sqrt(-2 * math.Log(area/edge+density(edge)))
		}
		table[i], edge = Layer{uint32(inner / edge * steps), float32(edge / steps), float32(density(edge))}, inner
	}
	return table
}

// Normal is vector.FillNormal.
type Normal[T Float] struct {
	Dst             []T
	Ziggurat        []Layer
	Mean, Deviation T
	Key             uint64
}

//godpp:compile
func (k Normal[T]) run(t *device.Thread) {
	for i := range t.GridStride(len(k.Dst)) {
		device.Global(t, k.Dst).Set(i, k.Mean+T(k.Deviation*T(normal(k.Ziggurat, randomAt(k.Key, i)))))
	}
}

func fraction(word uint64) float64 { return float64(word&(1<<53-1)) * 0x1p-53 }

func normal(ziggurat []Layer, word uint64) float64 {
	for ; ; word = redraw(word) {
		draw, level := int64(int32(word)), word>>32%layers
		layer := ziggurat[level]
		x := float64(draw) * float64(layer.Width)
		if max(draw, -draw) < int64(layer.Inner) {
			return x
		}
		if word = redraw(word); level == 0 {
			return math.Copysign(tail(word), x)
		}
		height := layer.Height + float32(float32(fraction(word))*(ziggurat[level-1].Height-layer.Height))
		if height < float32(math.Exp(-x*x/2)) {
			return x
		}
	}
}

// tail draws from the part of the distribution that is past the base layer.
func tail(word uint64) float64 {
	for ; ; word = redraw(word) {
		excess := float64(math.Log(fraction(word)) * (-1 / tailStart))
		if word = redraw(word); -2*math.Log(fraction(word)) >= excess*excess {
			return tailStart + excess
		}
	}
}

// Deal starts a shuffle: it draws a bucket for each row, by which the rows are then stably sorted.
type Deal[I Unit] struct {
	Buckets    []uint32
	Rows       []I
	Count, Key uint64
}

//godpp:compile
func (k Deal[I]) run(t *device.Thread) {
	for i := range t.GridStride(len(k.Rows)) {
		device.Global(t, k.Buckets).Set(i, uint32(randomAt(k.Key, i)>>32*k.Count>>32))
		device.Global(t, k.Rows).Set(i, I(i))
	}
}

// FindBuckets sets Starts for each of the sorted Buckets that occurs.
type FindBuckets struct {
	Starts  []int64
	Buckets []uint32
}

//godpp:compile
func (k FindBuckets) run(t *device.Thread) {
	for i := range t.GridStride(len(k.Buckets)) {
		if i == 0 || k.Buckets[i] != k.Buckets[i-1] {
			device.Global(t, k.Starts).Set(int(k.Buckets[i]), int64(i))
		}
	}
}

// Swaps are the steps of Fisher and Yates's shuffle, inside out, within each bucket. Step i draws
// a place up to i, moves what is there to i, and puts element i there.
type Swaps[I Unit] struct {
	Buckets []uint32
	Starts  []int64
	// The steps that draw each place are a linked list, in any order. They count from 1, and 0 ends a list.
	Heads, Links []I
	Key          uint64
}

func (s Swaps[I]) place(step int) int {
	start := int(s.Starts[s.Buckets[step]])
	return start + int(below(uint64(step-start+1), randomAt(s.Key, len(s.Buckets)+step)))
}

// LinkSwaps builds the lists. Heads starts as zeros.
type LinkSwaps[I uint32 | uint64] struct{ Swaps Swaps[I] }

//godpp:compile
func (k LinkSwaps[I]) run(t *device.Thread) {
	if s, step := k.Swaps, t.GlobalID(); step < len(s.Links) {
		device.Global(t, s.Links).Set(step, device.AtomicExchange(device.Global(t, s.Heads).Addr(s.place(step)), I(step+1)))
	}
}

// TraceSwaps finds the row that the steps would leave at each place, without taking them in turn. That is the
// element of the last step to draw the place. If none did, it is what the place's own step moved there.
type TraceSwaps[I Unit] struct {
	Order, Rows []I
	Swaps       Swaps[I]
}

//godpp:compile
func (k TraceSwaps[I]) run(t *device.Thread) {
	if t.GlobalID() >= len(k.Order) {
		return
	}
	var last I
	for place, before := t.GlobalID(), len(k.Order); ; place, before = k.Swaps.place(place), place {
		for step := k.Swaps.Heads[place]; step != 0; step = k.Swaps.Links[step-1] {
			if int(step) <= before {
				last = max(last, step)
			}
		}
		if last != 0 {
			break
		}
	}
	device.Global(t, k.Order).Set(t.GlobalID(), k.Rows[last-1])
}
