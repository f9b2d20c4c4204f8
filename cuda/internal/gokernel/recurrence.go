package gokernel

import (
	"math"
	"math/cmplx"

	"github.com/godpp/godpp/device"
)

// A recurrence is cut into stretches. Summarize makes one affine map of each, Enter carries the value
// through those in turn, and Recur steps through all of them at once. The guards are those of package scan.

// A Gauge gives the magnitude of a T.
type Gauge[T Number] interface{ magnitude(x T) float64 }

type (
	// OfIntegers is the Gauge of numbers that do not round, and so need no guards.
	OfIntegers[T Unit] struct{}
	// OfFloats is the Gauge of floats.
	OfFloats[T Float] struct{}
	// OfComplex is the Gauge of complex numbers.
	OfComplex[T Complex] struct{}
)

func (OfIntegers[T]) magnitude(T) float64  { return 0 }
func (OfFloats[T]) magnitude(x T) float64  { return math.Abs(float64(x)) }
func (OfComplex[T]) magnitude(x T) float64 { return cmplx.Abs(complex128(x)) }

// LongestStretch keeps a stretch of terms below Limits.Huge from overflowing.
const LongestStretch = 2048

// mostGrowth is how much a product of neighbouring factors may magnify rounding.
const mostGrowth = 1024

// Limits says how far floats may go before regrouping could change a result by more than rounding.
type Limits struct{ Epsilon, Tiny, Huge float64 }

// A Stretch is many steps as the map x -> scale*x + shift.
type Stretch[T Number] struct {
	scale, shift, start T
	serial              bool // the map cannot stand for the steps
}

// Steps are x -> A[i]*x + B[i]. If Horner, A has one element, and B is taken from its end.
type Steps[T Number, G Gauge[T]] struct {
	A, B      []T
	Stretches []Stretch[T]
	Length    int // of a stretch
	Limits    Limits
	Horner    bool
}

// load returns the terms of some steps from first on, and how many of them are in the stretch.
func (s Steps[T, G]) load(stretch, first int) (terms [Few][2]T, n int) {
	n = min((stretch+1)*s.Length, len(s.B)) - first
	for j := range Few {
		a, b := first+j, first+j
		if s.Horner {
			a, b = 0, len(s.B)-1-b
		}
		if j < n {
			terms[j] = [2]T{s.A[a], s.B[b]}
		}
	}
	return terms, n
}

// take returns x after the steps of a stretch. It writes each value to dst, unless that is empty.
func (s Steps[T, G]) take(stretch int, x T, dst device.Array[T]) T {
	for first, more := stretch*s.Length, true; more; first += Few {
		terms, n := s.load(stretch, first)
		for j := range Few {
			if j < n {
				if x = T(terms[j][0]*x) + terms[j][1]; dst.Len() > 0 {
					dst.Set(first+j, x)
				}
			}
		}
		more = n > Few
	}
	return x
}

// jump returns x after a stretch's map, and whether that is what its steps would give, within rounding.
func (s Steps[T, G]) jump(f Stretch[T], x T) (after T, trusted bool) {
	var g G
	scaled := T(f.scale * x)
	after = scaled + f.shift
	from, to, scale := g.magnitude(x), g.magnitude(after), g.magnitude(f.scale)
	inRange := from < s.Limits.Huge && to < s.Limits.Huge // which NaN is not
	underflowed := scale < s.Limits.Tiny && from*s.Limits.Tiny > to*s.Limits.Epsilon
	cancelled := g.magnitude(f.shift) > mostGrowth*to
	magnifies := scale > 1 && g.magnitude(scaled) > to
	return after, !f.serial && inRange && !underflowed && !cancelled && !magnifies
}

// Summarize has a thread for each stretch.
type Summarize[T Number, G Gauge[T]] struct{ Steps Steps[T, G] }

//godpp:compile
func (k Summarize[T, G]) run(t *device.Thread) {
	s, stretch := k.Steps, t.GlobalID()
	if stretch >= len(s.Stretches) {
		return
	}
	var g G
	f, growth := Stretch[T]{scale: 1}, 1.0
	for first, more := stretch*s.Length, true; more && !f.serial; first += Few {
		terms, n := s.load(stretch, first)
		for j := range Few {
			if a, b := terms[j][0], terms[j][1]; j < n {
				if growth < 1 {
					growth = 1
				}
				growth *= g.magnitude(a)
				f.scale, f.shift = a*f.scale, T(a*f.shift)+b
				f.serial = f.serial || !(growth <= mostGrowth && g.magnitude(b) < s.Limits.Huge)
			}
		}
		more = n > Few
	}
	device.Global(t, s.Stretches).Set(stretch, f)
}

// Enter carries the one element of Carry through the stretches [Lo, Hi), and notes it before each.
// The lanes of a warp load a stretch each, and then all work out the same values.
type Enter[T Number, G Gauge[T]] struct {
	Steps  Steps[T, G]
	Carry  []T
	Lo, Hi int
}

//godpp:compile
func (k Enter[T, G]) run(t *device.Thread) {
	if t.WarpID() > 0 {
		return
	}
	s, lanes, stretches, carry := k.Steps, t.Warp(device.FullMask), device.Global(t, k.Steps.Stretches), device.Global(t, k.Carry)
	x := carry.At(0)
	for first := k.Lo; first < k.Hi; first += 32 {
		own := stretches.At(min(first+t.Lane(), k.Hi-1))
		for lane := range min(k.Hi-first, 32) {
			if lane == t.Lane() {
				own.start = x
			}
			if after, trusted := s.jump(device.Shuffle(lanes, own, lane), x); trusted {
				x = after
			} else if x == x { // a NaN stays one
				x = s.take(first+lane, x, device.Global(t, s.B[:0]))
			}
		}
		if lanes.Sync(); first+t.Lane() < k.Hi {
			stretches.Set(first+t.Lane(), own)
		}
	}
	if t.Lane() == 0 {
		carry.Set(0, x)
	}
}

// Recur has a thread for each stretch. Dst may be A or B.
type Recur[T Number, G Gauge[T]] struct {
	Steps Steps[T, G]
	Dst   []T
}

//godpp:compile
func (k Recur[T, G]) run(t *device.Thread) {
	if stretch := t.GlobalID(); stretch < len(k.Steps.Stretches) {
		k.Steps.take(stretch, k.Steps.Stretches[stretch].start, device.Global(t, k.Dst))
	}
}
