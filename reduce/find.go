package reduce

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Find returns the index of the first element that is == value, or -1. It stops early.
func Find[T comparable](p policy.Policy, src []T, value T) (int, error) {
	const fn = "reduce.Find"
	if err := jobs.Reach(p, fn, jobs.Slice("src", src)); err != nil {
		return -1, err
	}
	if p.IsGPU() {
		return indexOrNone(backend.To(p, fn).FindEqual(backend.Named("src", src), backend.BytesOf(value)))
	}
	return jobs.Find(p, jobs.Builtin[T](fn, len(src)), func(lo, hi int) int { return kernel.IndexEqual(src[lo:hi], value) })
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
	if err := jobs.Reach(p, fn, jobs.Slice("src", src), jobs.Func("pred", pred)); err != nil {
		return -1, err
	}
	if err := check.NotNil(fn, "pred", pred == nil); err != nil {
		return -1, err
	}
	if p.IsGPU() {
		return findOnGPU(p, fn, backend.Map("src", src, "pred", pred), answer)
	}
	test := callback.Of(pred)
	return jobs.Find(p, jobs.Callback[T](fn, len(src)), func(lo, hi int) int { return callback.Find(test, src[lo:hi], answer) })
}
