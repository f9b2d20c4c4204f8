// Package marked has a compiled function for each kind of callback. Its tests hold
// every algorithm to giving the same result with one as with the plain function.
package marked

import (
	"cmp"
	"errors"
	"strings"
)

//go:generate go run ../../../cmd/godppgen

//godpp:compile
func odd(x int32) bool { return x&1 == 1 }

//godpp:compile
func square(x int32) float64 { return float64(x) * float64(x) }

//godpp:compile
func hundredOver(x int32) int32 { return 100 / x }

//godpp:compile
func residue(x int32) int { return int(uint32(x) % 3) }

//godpp:compile
func sameTen(a, b int32) bool { return a/10 == b/10 }

//godpp:compile
func hash(i int) uint32 { return uint32(i) * 2654435761 }

//godpp:compile
func everyThird(i int) (uint32, bool) { return hash(i), i%3 == 0 }

//godpp:compile
func repeats(i int) int { return i & 3 }

//godpp:compile
func repeat(i int, out []uint32) {
	for k := range out {
		out[k] = uint32(10*i + k)
	}
}

var errUnlucky = errors.New("unlucky")

//godpp:compile
func failFrom13(i int) error {
	if i >= 13 {
		return errUnlucky
	}
	return nil
}

type saxpy struct {
	a    float32
	x, y []float32
}

//godpp:compile
func (s saxpy) at(i int) { s.y[i] += float32(s.a * s.x[i]) }

// An affine is the map from x to scale*x + shift. Composing them associates, and does not commute.
type affine struct{ scale, shift uint32 }

//godpp:compile
func compose(f, g affine) affine { return affine{f.scale * g.scale, f.shift*g.scale + g.shift} }

type point struct {
	x  float32
	id int32
}

//godpp:compile
func idOf(p *point) *int32 { return &p.id }

//godpp:compile
func xOf(p point) float32 { return p.x }

//godpp:compile
func byX(a, b point) int { return cmp.Compare(b.x, a.x) }

// byLess has no place for a NaN.
//
//godpp:compile
func byLess(a, b point) int {
	if a.x < b.x {
		return -1
	}
	return 1
}

//godpp:compile
func byLastDigit(a, b point) int { return cmp.Compare(a.id%10, b.id%10) }

// byNothing is not consistent.
//
//godpp:compile
func byNothing(a, b point) int { return int(hash(int(a.id*3+b.id))>>30) - 2 }

//godpp:compile
func lastDigitWith(p point, digit int32) int { return int(p.id%10 - digit) }

type person struct {
	name   string
	height float64
	age    int8
	floor  uint16
}

//godpp:compile
func byEverything(a, b *person) int {
	return cmp.Or(cmp.Compare(a.age, b.age), cmp.Compare(b.floor, a.floor), strings.Compare(b.name, a.name), cmp.Compare(a.height, b.height))
}
