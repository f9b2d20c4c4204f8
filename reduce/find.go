package reduce

import (
	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// The searches stop handing out tiles at the first find, so a callback is
// called on every element before it, and on a few after.

// Find returns the index of the first element that is == value, or -1.
func Find[T comparable](p policy.Policy, src []T, value T) (int, error) {
	return jobs.Find(p, jobs.Builtin[T]("reduce.Find", len(src)), func(lo, hi int) int { return kernel.IndexEqual(src[lo:hi], value) })
}

// FindIf returns the index of the first element for which pred is true, or -1. It stops early.
func FindIf[T any](p policy.Policy, src []T, pred func(T) bool) (int, error) {
	return findAnswer(p, "reduce.FindIf", src, pred, true)
}

// All reports whether pred is true for every element. It stops early.
func All[T any](p policy.Policy, src []T, pred func(T) bool) (bool, error) {
	return notFound(findAnswer(p, "reduce.All", src, pred, false))
}

// Any reports whether pred is true for some element. It stops early.
func Any[T any](p policy.Policy, src []T, pred func(T) bool) (bool, error) {
	i, err := findAnswer(p, "reduce.Any", src, pred, true)
	return i >= 0, err
}

// None reports whether pred is false for every element. It stops early.
func None[T any](p policy.Policy, src []T, pred func(T) bool) (bool, error) {
	return notFound(findAnswer(p, "reduce.None", src, pred, true))
}

func notFound(i int, err error) (bool, error) { return i < 0 && err == nil, err }

func findAnswer[T any](p policy.Policy, fn string, src []T, pred func(T) bool, answer bool) (int, error) {
	if err := check.NotNil(fn, "pred", pred == nil); err != nil {
		return -1, err
	}
	return jobs.Find(p, jobs.Callback[T](fn, len(src)), func(lo, hi int) int {
		for i, x := range src[lo:hi] {
			if pred(x) == answer {
				return i
			}
		}
		return -1
	})
}

// Mismatch returns the first index at which a and b are not ==, or at which
// only one has ended. It returns -1 if they are equal, and stops early.
func Mismatch[T comparable](p policy.Policy, a, b []T) (int, error) {
	return mismatch(p, "reduce.Mismatch", a, b)
}

// MismatchFunc is [Mismatch] by equal.
func MismatchFunc[A, B any](p policy.Policy, a []A, b []B, equal func(A, B) bool) (int, error) {
	return mismatchFunc(p, "reduce.MismatchFunc", a, b, equal)
}

// Equal reports whether a and b have the same length and elements that are ==. It stops early.
func Equal[T comparable](p policy.Policy, a, b []T) (bool, error) {
	a, b = cutIfUnequal(a, b)
	return notFound(mismatch(p, "reduce.Equal", a, b))
}

// EqualFunc is [Equal] by equal.
func EqualFunc[A, B any](p policy.Policy, a []A, b []B, equal func(A, B) bool) (bool, error) {
	a, b = cutIfUnequal(a, b)
	return notFound(mismatchFunc(p, "reduce.EqualFunc", a, b, equal))
}

// cutIfUnequal empties the shorter slice, so that the mismatch is found at once.
func cutIfUnequal[A, B any](a []A, b []B) ([]A, []B) {
	switch {
	case len(a) < len(b):
		return nil, b
	case len(b) < len(a):
		return a, nil
	}
	return a, b
}

func mismatch[T comparable](p policy.Policy, fn string, a, b []T) (int, error) {
	return findMismatch(p, jobs.Builtin[T](fn, min(len(a), len(b))), len(a) != len(b), func(lo, hi int) int {
		other := b[lo:hi]
		for i, x := range a[lo:hi] {
			if x != other[i] {
				return i
			}
		}
		return -1
	})
}

func mismatchFunc[A, B any](p policy.Policy, fn string, a []A, b []B, equal func(A, B) bool) (int, error) {
	if err := check.NotNil(fn, "equal", equal == nil); err != nil {
		return -1, err
	}
	return findMismatch(p, jobs.Callback[A](fn, min(len(a), len(b))), len(a) != len(b), func(lo, hi int) int {
		other := b[lo:hi]
		for i, x := range a[lo:hi] {
			if !equal(x, other[i]) {
				return i
			}
		}
		return -1
	})
}

func findMismatch(p policy.Policy, job policy.Job, lengthsDiffer bool, search func(lo, hi int) int) (int, error) {
	i, err := jobs.Find(p, job, search)
	if i < 0 && err == nil && lengthsDiffer {
		return job.N, nil
	}
	return i, err
}

// Count returns the number of elements that are == value.
func Count[T comparable](p policy.Policy, src []T, value T) (int, error) {
	return jobs.Count(p, jobs.Builtin[T]("reduce.Count", len(src)), func(lo, hi int) (count int) {
		value := value
		for _, x := range src[lo:hi] {
			count += kernel.Bit(x == value)
		}
		return count
	})
}

// CountWhere returns the number of elements that pass test, with no callback.
func CountWhere[T op.Real](p policy.Policy, src []T, test op.Test[T]) (int, error) {
	const fn = "reduce.CountWhere"
	interval := kernel.Interval[T](test)
	if err := interval.Check(fn); err != nil {
		return 0, err
	}
	return jobs.CountFlags(p, jobs.Builtin[T](fn, len(src)), func(flags []bool, lo int) []bool {
		interval.Mark(flags, src[lo:][:len(flags)])
		return flags
	})
}
