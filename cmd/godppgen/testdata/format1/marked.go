// Package format1 holds what godppgen wrote in format 1, as a user would have committed it.
// It must go on working as it is: never edit or generate it again.
package format1

import (
	"cmp"

	"github.com/godpp/godpp/cmd/godppgen/testdata/format1/helpers"
	"github.com/godpp/godpp/device"
)

//godpp:compile
func odd(x int32) bool { return x&1 == 1 }

type saxpy struct {
	a    float32
	x, y []float32
}

//godpp:compile
func (s saxpy) at(i int) { s.y[i] += s.a * s.x[i] }

//godpp:compile
func (s saxpy) kernel(t *device.Thread) {
	if i := t.GlobalID(); i < len(s.y) {
		s.at(i)
	}
}

type pair struct{ a, b int32 }

//godpp:compile
func add(p, q pair) pair { return pair{p.a + q.a, p.b + q.b} }

//godpp:compile
func byA(p, q pair) int { return cmp.Compare(q.a, p.a) }

//godpp:compile
func byLastDigit(p, q pair) int { return cmp.Compare(helpers.LastDigit(p.b), helpers.LastDigit(q.b)) }
