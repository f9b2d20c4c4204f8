package kernel

import (
	"cmp"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
)

// An Interval is the test (lo <= x && x <= hi) == inside. op.Test is defined as one.
type Interval[T cmp.Ordered] struct {
	lo, hi  T
	inside  bool
	defined bool
}

// NewInterval returns the test for being inside or outside [lo, hi], which may be empty.
func NewInterval[T cmp.Ordered](lo, hi T, inside bool) Interval[T] {
	return Interval[T]{lo, hi, inside, true}
}

// Check refuses the zero Interval.
func (in Interval[T]) Check(fn string) error {
	if !in.defined {
		return check.Invalid(fn, "test is the zero Test")
	}
	return nil
}

// Not returns the opposite test.
func (in Interval[T]) Not() Interval[T] {
	in.inside = !in.inside
	return in
}

// Bounds returns the arguments of NewInterval.
func (in Interval[T]) Bounds() (lo, hi T, inside bool) { return in.lo, in.hi, in.inside }

// Holds reports whether x passes the test.
func (in Interval[T]) Holds(x T) bool { return (in.lo <= x && x <= in.hi) == in.inside && in.defined }

// Mark sets flags[i] to whether src[i] passes the test.
func (in Interval[T]) Mark(flags []bool, src []T) {
	flags = flags[:len(src)]
	done := 0
	if r := routinesOf[T](false); r != nil && in.lo <= in.hi {
		done = wholeVectors[T](len(src))
		r.markRange(flags[:done], src, in.lo, in.hi, in.inside)
	}
	for i := done; i < len(src); i++ {
		flags[i] = Bit(in.lo <= src[i])&Bit(src[i] <= in.hi) == Bit(in.inside)
	}
}

// A Filter marks and compresses in one pass. The zero Filter does not run.
type Filter[T any] struct {
	routine filterRoutine[T]
	lo, hi  T
	inside  bool
}

// Filter returns the filter for the test, which runs if there is assembly for it.
func (in Interval[T]) Filter() Filter[T] {
	if r := routinesOf[T](false); r != nil && in.lo <= in.hi {
		return Filter[T]{r.filter, in.lo, in.hi, in.inside}
	}
	return Filter[T]{}
}

// Runs reports whether Pack may be called.
func (f Filter[T]) Runs() bool { return f.routine != nil }

// Takes returns how many of n elements Pack can take.
func (Filter[T]) Takes(n int) int { return wholeVectors[T](n) }

// Pack is CompressWarming for the elements that pass the test.
func (f Filter[T]) Pack(dst, src, next []T) int {
	return f.routine(dst[:len(src)], src, f.lo, f.hi, f.inside, raw.Address(next))
}
