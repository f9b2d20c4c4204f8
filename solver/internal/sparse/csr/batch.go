package csr

import (
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/progress"
)

// Batch refuses anything but count vectors of n elements each.
func Batch[T any](fn, name string, vectors [][]T, count, n int) error {
	for k, v := range vectors {
		if len(v) != n {
			return check.Invalid(fn, "len(%s[%d]) is %d but must be %d", name, k, len(v), n)
		}
	}
	return Length(fn, name, vectors, count)
}

// EachSystem calls f for each of n systems, in parallel, with a policy that is
// sequential and reports no progress. Their errors go to status, unless that is
// nil, and the result counts them and wraps the first.
func EachSystem(fn string, p policy.Policy, n int, status []error, f func(p policy.Policy, k int) error) error {
	if status == nil {
		status = make([]error, n)
	} else if err := Length(fn, "status", status, n); err != nil {
		return err
	}
	inner := p.Sequential()
	if progress.From(p.Context()) != nil {
		inner = inner.WithContext(progress.With(p.Context(), nil))
	}
	err := p.Run(policy.Job{Name: fn, N: n}, func(t policy.Tile) {
		for k := t.Lo; k < t.Hi; k++ {
			status[k] = f(inner, k)
		}
	})
	failed, first := 0, 0
	for k, err := range slices.Backward(status) {
		if err != nil {
			failed, first = failed+1, k
		}
	}
	if err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("%s: %d of %d systems failed, and the first is number %d: %w", fn, failed, n, first, status[first])
}

// Spoil fills the solution x with NaN if err is not nil, and returns err.
func Spoil[T Float](x []T, err error) error {
	if err != nil {
		for i := range x {
			x[i] = T(math.NaN())
		}
	}
	return err
}
