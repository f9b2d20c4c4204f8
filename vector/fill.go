package vector

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Fill sets every element of dst to value.
func Fill[T any](p policy.Policy, dst []T, value T) error {
	if err := jobs.Reach(p, "vector.Fill", jobs.Slice("dst", dst)); err != nil {
		return err
	}
	if fitsInline[T](p, len(dst)) {
		kernel.Fill(dst, value)
		return nil
	}
	if p.IsGPU() {
		return backend.To(p, "vector.Fill").Fill(backend.Named("dst", dst), backend.BytesOf(value))
	}
	return fillTiles(p, dst, value)
}

// fillTiles stands apart so that a large value escapes only here.
func fillTiles[T any](p policy.Policy, dst []T, value T) error {
	return p.Run(jobs.Builtin[T]("vector.Fill", len(dst)), func(t policy.Tile) { kernel.Fill(dst[t.Lo:t.Hi], value) })
}

// Sequence sets dst[i] to first + step*T(i). Integers wrap.
func Sequence[T op.Real](p policy.Policy, dst []T, first, step T) error {
	const fn = "vector.Sequence"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst)); err != nil {
		return err
	}
	if fitsInline[T](p, len(dst)) {
		sequence(dst, 0, first, step)
		return nil
	}
	if p.IsGPU() {
		return backend.To(p, fn).Sequence(backend.Named("dst", dst), backend.Bits(first), backend.Bits(step))
	}
	return p.Run(jobs.Builtin[T](fn, len(dst)), func(t policy.Tile) { sequence(dst[t.Lo:t.Hi], t.Lo, first, step) })
}

func sequence[T op.Real](dst []T, lo int, first, step T) {
	for i := range dst {
		dst[i] = first + T(step*T(lo+i)) // the conversion forbids fused multiply-add
	}
}

// Axpy adds a*x[i] to y[i]. The product is rounded first, on every platform. y may be x.
func Axpy[T op.Number](p policy.Policy, y []T, a T, x []T) error {
	const fn = "vector.Axpy"
	if err := jobs.Reach(p, fn, jobs.Slice("y", y), jobs.Slice("x", x)); err != nil {
		return err
	}
	if err := check.First(check.SameLen(fn, "y", y, "x", x), check.InPlaceOrDisjoint(fn, "y", y, "x", x)); err != nil {
		return err
	}
	if fitsInline[T](p, len(y)) {
		kernel.Axpy(y, x, a)
		return nil
	}
	if p.IsGPU() {
		return backend.To(p, fn).Axpy(backend.Named("y", y), backend.BytesOf(a), backend.Named("x", x))
	}
	return p.Run(jobs.Builtin[T](fn, len(y)), func(t policy.Tile) { kernel.Axpy(y[t.Lo:t.Hi], x[t.Lo:t.Hi], a) })
}

// fitsInline reports whether built-in work on n elements can skip the scheduler.
func fitsInline[T any](p policy.Policy, n int) bool {
	return jobs.FitsInline(p, jobs.Builtin[T]("", n))
}
