package rows

import "cmp"

//go:generate go tool godppgen

//godpp:compile
func odd(x int32) bool { return x&1 == 1 }

type saxpy struct {
	a    float32
	x, y []float32
}

//godpp:compile
func (s saxpy) at(i int) { s.y[i] += s.a * s.x[i] }

// An affine is the map from x to scale*x + shift. It has the layout of the harness's Affine.
type affine struct{ scale, shift float32 }

//godpp:compile
func compose(f, g affine) affine { return affine{f.scale * g.scale, f.shift*g.scale + g.shift} }

//godpp:compile
func byKey(a, b record) int { return cmp.Compare(a.key, b.key) }

// byScrambledKey is no order of fields, so it cannot become a radix sort.
//
//godpp:compile
func byScrambledKey(a, b record) int { return cmp.Compare(a.key*scramble, b.key*scramble) }

const scramble = 0x9E3779B97F4A7C15
