package reduce

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// CountIf returns the number of elements for which pred, called once for each, is true.
func CountIf[T any](p policy.Policy, src []T, pred func(T) bool) (int, error) {
	const fn = "reduce.CountIf"
	if err := jobs.Reach(p, fn, jobs.Slice("src", src), jobs.Func("pred", pred)); err != nil {
		return 0, err
	}
	if err := check.NotNil(fn, "pred", pred == nil); err != nil {
		return 0, err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Count(backend.Map("src", src, "pred", pred))
	}
	test := callback.Of(pred)
	return jobs.Count(p, jobs.Callback[T](fn, len(src)), func(lo, hi int) int { return callback.Count(test, src[lo:hi]) })
}

// Count returns the number of elements that are == value.
func Count[T comparable](p policy.Policy, src []T, value T) (int, error) {
	const fn = "reduce.Count"
	if err := jobs.Reach(p, fn, jobs.Slice("src", src)); err != nil {
		return 0, err
	}
	if p.IsGPU() {
		return backend.To(p, fn).CountEqual(backend.Named("src", src), backend.BytesOf(value))
	}
	return jobs.Count(p, jobs.Builtin[T](fn, len(src)), func(lo, hi int) (count int) {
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
	if err := jobs.Reach(p, fn, jobs.Slice("src", src)); err != nil {
		return 0, err
	}
	interval := kernel.Interval[T](test)
	if err := interval.Check(fn); err != nil {
		return 0, err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Count(backend.Passing(src, interval))
	}
	return jobs.CountFlags(p, jobs.Builtin[T](fn, len(src)), func(flags []bool, lo int) []bool {
		interval.Mark(flags, src[lo:][:len(flags)])
		return flags
	})
}
