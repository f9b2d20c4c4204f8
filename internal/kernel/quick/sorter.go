package quick

import (
	"reflect"

	"github.com/godpp/godpp/internal/base/raw"
)

// A Word holds the bits of a key.
type Word interface{ int32 | int64 }

// routines is the assembly for one instruction set and one size of word. flip,
// last and float are a Sorter's.
type routines[W Word] struct {
	lanes int
	// partition moves the words of src that rank above pivot to the back of gap
	// and the others to its front, and returns how many went to the back. It may
	// overwrite the rest of gap. src holds two vectors or more, and only whole
	// ones if it is read backward. It may lie in gap if it is read from its outer
	// end, and as much is free at the gap's other end.
	partition func(gap, src []W, backward bool, pivot, flip W, float bool) int
	// network sorts up to networkRows vectors from src into dst, which may be src.
	network func(dst, src []W, flip, last W, float bool)
	// ordered returns an index up to which the ranks never fall. It is within a vector of the last such.
	ordered func(words []W, flip W, float bool) int
	// merge merges integers in steps until a or b has less than a step left, and
	// returns how many it took. Each holds a step or more.
	merge func(dst, a, b []W, flip W, stream bool) (fromA, fromB int)
}

const networkRows = 16

type routineSet struct {
	narrow routines[int32]
	wide   routines[int64]
}

// assembly returns the routines of the active instruction set, or nil.
func assembly() *routineSet { return routineSets.Active() }

// Handles reports whether this processor can sort the ordered type K here.
func Handles[K any]() bool {
	size := raw.SizeOf[K]()
	return assembly() != nil && (size == 4 || size == 8) && reflect.TypeFor[K]().Kind() != reflect.String
}

// A Sorter sorts one type of key in one direction.
type Sorter[W Word] struct {
	*routines[W]
	flip  W // the bits of a rank to invert, for the direction and for an unsigned key
	last  W // the word of the highest rank
	float bool
}

// New returns the sorter for keys of a type K that the package handles, and that is as wide as W.
func New[W Word, K any](descending bool) Sorter[W] {
	s := Sorter[W]{routines: raw.Pointer[routines[W]](&assembly().wide)}
	if raw.SizeOf[W]() == 4 {
		s.routines = raw.Pointer[routines[W]](&assembly().narrow)
	}
	if descending {
		s.flip = -1
	}
	switch kind := reflect.TypeFor[K]().Kind(); {
	case kind >= reflect.Float32:
		s.float = true
	case kind >= reflect.Uint:
		s.flip ^= ^highest[W]()
	}
	s.last = s.unrank(highest[W]())
	return s
}

// asIntegers returns a faster sorter for floats that are bounded to one sign, and so order as their bits do.
func (s *Sorter[W]) asIntegers(b Bounds[W]) (plain Sorter[W], narrowed Bounds[W], ok bool) {
	first, last := s.unrank(b.least), s.unrank(b.greatest)
	flip := s.flip ^ signs(first)
	narrowed = Bounds[W]{first ^ flip, last ^ flip, b.lopsided}
	ok = s.float && first^last >= 0 && narrowed.least <= narrowed.greatest // not so from a positive NaN to a positive number
	return Sorter[W]{routines: s.routines, flip: flip, last: highest[W]() ^ flip}, narrowed, ok
}

// signs returns x's sign in every bit.
func signs[W Word](x W) W { return x >> (8*raw.SizeOf[W]() - 1) }

func highest[W Word]() W { return ^(W(-1) << (8*raw.SizeOf[W]() - 1)) }

// positiveNaNs is how many bit patterns lie above +Inf. Adding it wraps them
// round to the bottom, beside the negative NaNs.
func positiveNaNs[W Word]() W {
	fraction := 52
	if raw.SizeOf[W]() == 4 {
		fraction = 23
	}
	return W(1)<<fraction - 1
}

// invertNegative makes the bits of floats order as integers, and is its own inverse.
func invertNegative[W Word](x W) W { return x ^ signs(x)&highest[W]() }

// rank maps words one to one onto integers that rise in the order to sort by.
func (s *Sorter[W]) rank(x W) W {
	if s.float {
		x = invertNegative(x) + positiveNaNs[W]()
	}
	return x ^ s.flip
}

func (s *Sorter[W]) unrank(rank W) W {
	if s.float {
		return invertNegative(rank ^ s.flip - positiveNaNs[W]())
	}
	return rank ^ s.flip
}

// networkLen is the most words that are sorted in registers.
func (s *Sorter[W]) networkLen() int { return networkRows * s.lanes }
