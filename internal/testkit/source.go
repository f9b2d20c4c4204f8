package testkit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/op"
)

// A Source makes seeded inputs.
type Source struct{ *rand.Rand }

// NewSource returns the source for a seed.
func NewSource(seed uint64) *Source { return &Source{rand.New(rand.NewPCG(seed, 1))} }

// Pick returns one of the choices.
func Pick[T any](s *Source, choices ...T) T { return choices[s.IntN(len(choices))] }

// Make returns f(0) to f(n-1).
func Make[T any](n int, f func(i int) T) []T {
	out := make([]T, n)
	for i := range out {
		out[i] = f(i)
	}
	return out
}

func isFloat[T op.Real]() bool { return T(1)/2 != 0 }

// Numbers returns integers from T's whole range, or finite floats of many magnitudes.
func Numbers[T op.Real](s *Source, n int) []T {
	return Make(n, func(int) T {
		if isFloat[T]() {
			return T(math.Ldexp(s.NormFloat64(), s.IntN(20)-10))
		}
		return T(s.Uint64())
	})
}

// Small returns whole numbers in [0, limit), which every type adds exactly.
func Small[T op.Real](s *Source, n, limit int) []T {
	return Make(n, func(int) T { return T(s.IntN(limit)) })
}

// Awkward is Numbers with none, few or most replaced by zeros of both signs,
// extremes and, in floats, infinities and NaNs of both signs.
func Awkward[T op.Real](s *Source, n int) []T {
	special := []T{0, 1, op.Min[T]().Identity(), op.Max[T]().Identity()}
	if isFloat[T]() {
		special = append(special, T(math.Copysign(0, -1)), T(math.Float32frombits(1)), T(math.NaN()), T(math.Float64frombits(0xFFF8_1234<<32)))
	}
	s.Shuffle(len(special), func(i, j int) { special[i], special[j] = special[j], special[i] })
	special = special[:1+s.IntN(len(special))]
	out, share := Numbers[T](s, n), Pick(s, 0, 0.01, 0.3, 1)
	for i := range out {
		if s.Float64() < share {
			out[i] = Pick(s, special...)
		}
	}
	return out
}

// Flags returns flags of a drawn density, from none to all.
func (s *Source) Flags(n int) []bool {
	density := Pick(s, 0, 0.002, 0.02, 0.2, 0.5, 0.98, 1)
	return Make(n, func(int) bool { return s.Float64() < density })
}

// RunKeys returns keys that change exactly where heads is true, and recur.
func RunKeys[K op.Real](heads []bool) []K {
	run := 0
	return Make(len(heads), func(i int) K {
		if heads[i] {
			run++
		}
		return K(run % 3)
	})
}

// An Affine is the map x -> A*x + B. Composing them associates exactly, but does not commute.
type Affine struct{ A, B uint32 }

// Then returns the map that applies f, then g.
func (f Affine) Then(g Affine) Affine { return Affine{f.A * g.A, f.B*g.A + g.B} }

// Compose is composition as an operator. Its identity is a marker, on which it panics.
func Compose() op.Op[Affine] {
	return op.Func(Affine{}, func(f, g Affine) Affine {
		if f.A%2 == 0 || g.A%2 == 0 {
			panic("the operator was given its identity, or padding")
		}
		return f.Then(g)
	})
}

// Affines returns operands for Compose.
func (s *Source) Affines(n int) []Affine {
	return Make(n, func(int) Affine { return Affine{s.Uint32() | 1, s.Uint32()} })
}

// Offsets returns the bounds of the runs that heads start, with empty segments among them.
func (s *Source) Offsets(heads []bool) []uint32 {
	offsets := []uint32{0}
	for i := 1; i <= len(heads); i++ {
		if i == len(heads) || heads[i] {
			offsets = append(offsets, uint32(i))
		}
	}
	for range s.IntN(4) {
		at := s.IntN(len(offsets))
		offsets = slices.Insert(offsets, at, slices.Repeat(offsets[at:at+1], s.IntN(100))...)
	}
	return offsets
}
