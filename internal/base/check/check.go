// Package check words the errors for bad arguments. Each function takes the
// name of the public function that the user called.
package check

import (
	"errors"
	"fmt"
	"math"

	"golang.org/x/exp/constraints"

	"github.com/godpp/godpp/internal/base/raw"
)

// ErrInvalid is wrapped by every error from this package.
var ErrInvalid = errors.New("invalid argument")

// Invalid returns an error that wraps ErrInvalid.
func Invalid(fn, format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", fn, ErrInvalid, fmt.Sprintf(format, args...))
}

// First returns the first of errs that is not nil. Go evaluates them all, so only
// the first may come from a launch: a later one would run after a refusal.
func First(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// SameLen refuses two slices of different lengths.
func SameLen[A, B any](fn, nameA string, a []A, nameB string, b []B) error {
	if len(a) != len(b) {
		return Invalid(fn, "len(%s) is %d but len(%s) is %d", nameA, len(a), nameB, len(b))
	}
	return nil
}

// NotNil refuses an argument that is nil.
func NotNil(fn, name string, isNil bool) error {
	if isNil {
		return Invalid(fn, "%s is nil", name)
	}
	return nil
}

// NotNegative refuses a count below zero.
func NotNegative(fn, name string, n int) error {
	if n < 0 {
		return Invalid(fn, "%s is %d, which is negative", name, n)
	}
	return nil
}

// Disjoint refuses two slices that share memory.
func Disjoint[A, B any](fn, nameA string, a []A, nameB string, b []B) error {
	if raw.Overlap(a, b) {
		return Invalid(fn, "%s (%d elements) overlaps %s (%d elements)", nameA, len(a), nameB, len(b))
	}
	return nil
}

// InPlaceOrDisjoint refuses an output that shares memory with its input
// without starting at the input's first element.
func InPlaceOrDisjoint[A, B any](fn, nameOut string, out []A, nameIn string, in []B) error {
	if raw.Overlap(out, in) && !raw.SameStart(out, in) {
		return Invalid(fn, "%s (%d elements) overlaps %s (%d elements) but does not start at %s[0]",
			nameOut, len(out), nameIn, len(in), nameIn)
	}
	return nil
}

// Elementwise refuses a dst that cannot take one result for each element of src.
func Elementwise[A, B any](fn string, dst []A, nameSrc string, src []B) error {
	return First(SameLen(fn, "dst", dst, nameSrc, src), InPlaceOrDisjoint(fn, "dst", dst, nameSrc, src))
}

// Apart refuses a dst that is not as long as src, or shares memory with it.
func Apart[A, B any](fn string, dst []A, src []B) error {
	return First(SameLen(fn, "dst", dst, "src", src), Disjoint(fn, "dst", dst, "src", src))
}

// Room returns the part of dst that a result of up to n elements could fill.
func Room[T any](dst []T, n int) []T {
	return dst[:min(n, cap(dst))]
}

// KeyedOutputs refuses outputs for keys and values that are neither in place nor apart.
func KeyedOutputs[K, V any](fn string, dstKeys []K, dstVals []V, keys []K, vals []V) error {
	dstKeys, dstVals = Room(dstKeys, len(keys)), Room(dstVals, len(keys))
	return First(
		SameLen(fn, "keys", keys, "vals", vals),
		InPlaceOrDisjoint(fn, "dstKeys", dstKeys, "keys", keys),
		InPlaceOrDisjoint(fn, "dstVals", dstVals, "vals", vals),
		Disjoint(fn, "dstKeys", dstKeys, "vals", vals),
		Disjoint(fn, "dstVals", dstVals, "keys", keys),
		Disjoint(fn, "dstKeys", dstKeys, "dstVals", dstVals),
	)
}

// Fits refuses an element type I that cannot hold the value n, which is not negative.
func Fits[I constraints.Integer](fn, name string, n int) error {
	if narrowed := I(n); narrowed < 0 || uint64(narrowed) != uint64(n) {
		return Invalid(fn, "the element type of %s, %T, is too narrow for %d", name, narrowed, n)
	}
	return nil
}

// maxBytes is under the largest allocation that Go attempts on any platform.
const maxBytes = min(1<<40, math.MaxInt)

// Allocatable refuses a length that no slice of T can have.
func Allocatable[T any](fn, name string, n int) error {
	return AllocatableBytes(fn, name, n, raw.SizeOf[T]())
}

// AllocatableBytes is Allocatable for elements of the given size.
func AllocatableBytes(fn, name string, n, size int) error {
	if n > maxBytes/max(size, 1) {
		return Invalid(fn, "%s is %d elements of %d bytes, past the limit of %d bytes", name, n, size, maxBytes)
	}
	return NotNegative(fn, name, n)
}
