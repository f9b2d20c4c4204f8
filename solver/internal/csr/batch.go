package csr

import (
	"github.com/godpp/godpp/internal/check"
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

// EachSystem calls f for each of n systems, in parallel, and returns their
// errors. f's policy has one worker, and reports no progress.
func EachSystem(fn string, p policy.Policy, n int, f func(p policy.Policy, k int) error) (status []error, err error) {
	status = make([]error, n)
	inner := p.WithWorkers(1)
	if progress.From(p.Context()) != nil {
		inner = inner.WithContext(progress.With(p.Context(), nil))
	}
	err = p.Run(policy.Job{Name: fn, N: n}, func(t policy.Tile) {
		for k := t.Lo; k < t.Hi; k++ {
			status[k] = f(inner, k)
		}
	})
	if err != nil {
		return nil, err
	}
	return status, nil
}
