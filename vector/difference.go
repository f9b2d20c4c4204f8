package vector

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// AdjacentDifference sets dst[0] to src[0], and each later dst[i] to
// src[i]-src[i-1]. It undoes an inclusive sum. dst may be src.
func AdjacentDifference[T op.Number](p policy.Policy, dst, src []T) error {
	const fn = "vector.AdjacentDifference"
	if err := check.First(jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)), check.Elementwise(fn, dst, "src", src)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Differences(backend.Named("dst", dst), backend.Named("src", src))
	}
	return differences(p, jobs.Builtin[T](fn, len(src)), dst, src, func(out, in []T, previous T) {
		for i, x := range in[:len(out)] {
			out[i], previous = x-previous, x
		}
	})
}

// AdjacentDifferenceFunc is [AdjacentDifference] with f(src[i], src[i-1]) for the subtraction.
func AdjacentDifferenceFunc[T any](p policy.Policy, dst, src []T, f func(x, previous T) T) error {
	const fn = "vector.AdjacentDifferenceFunc"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Func("f", f)); err != nil {
		return err
	}
	if err := check.First(check.NotNil(fn, "f", f == nil), check.Elementwise(fn, dst, "src", src)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Store(backend.Named("dst", dst), backend.DifferencesOf(src, f))
	}
	subtract := callback.Of(f)
	return differences(p, jobs.Callback[T](fn, len(src)), dst, src, func(out, in []T, previous T) { callback.Differences(subtract, out, in, previous) })
}

// differences passes each tile its left neighbour by look-back, which is safe in place.
func differences[T any](p policy.Policy, job policy.Job, dst, src []T, subtract func(out, in []T, previous T)) error {
	var none T
	_, err := policy.Chain(p, job, none, func(_, last T) T { return last }, func(t policy.Tile, link policy.Link[T]) {
		lo, previous := t.Lo, link.LookBack(src[t.Hi-1])
		if lo == 0 {
			dst[0], previous, lo = src[0], src[0], 1
		}
		subtract(dst[lo:t.Hi], src[lo:t.Hi], previous)
	})
	return err
}
