package reduce

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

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
	if err := jobs.Reach(p, fn, jobs.Slice("a", a), jobs.Slice("b", b)); err != nil {
		return -1, err
	}
	if p.IsGPU() {
		n := min(len(a), len(b))
		i, err := indexOrNone(backend.To(p, fn).Mismatch(backend.Named("a", a[:n]), backend.Named("b", b[:n])))
		return orEnd(i, err, n, len(a) != len(b))
	}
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
	if err := jobs.Reach(p, fn, jobs.Slice("a", a), jobs.Slice("b", b), jobs.Func("equal", equal)); err != nil {
		return -1, err
	}
	if err := check.NotNil(fn, "equal", equal == nil); err != nil {
		return -1, err
	}
	if p.IsGPU() {
		i, err := findOnGPU(p, fn, backend.Map2(a, b, "equal", equal), false)
		return orEnd(i, err, min(len(a), len(b)), len(a) != len(b))
	}
	test := callback.Of(equal)
	return findMismatch(p, jobs.Callback[A](fn, min(len(a), len(b))), len(a) != len(b), func(lo, hi int) int {
		return callback.Mismatch(test, a[lo:hi], b[lo:hi])
	})
}

func findMismatch(p policy.Policy, job policy.Job, lengthsDiffer bool, search func(lo, hi int) int) (int, error) {
	i, err := jobs.Find(p, job, search)
	return orEnd(i, err, job.N, lengthsDiffer)
}

// orEnd returns the mismatch at i, or if there is none but only one slice ends at n, that.
func orEnd(i int, err error, n int, lengthsDiffer bool) (int, error) {
	if i < 0 && err == nil && lengthsDiffer {
		return n, nil
	}
	return i, err
}
