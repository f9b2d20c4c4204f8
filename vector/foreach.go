package vector

import (
	"sync/atomic"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/policy"
)

// ForEach calls f(i) for each i in [0, n).
func ForEach(p policy.Policy, n int, f func(i int)) error {
	const fn = "vector.ForEach"
	if err := check.First(check.NotNegative(fn, "n", n), check.NotNil(fn, "f", f == nil)); err != nil {
		return err
	}
	return p.Run(jobs.Callback[byte](fn, n), func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			f(i)
		}
	})
}

// TryForEach is [ForEach] for an f that can fail. It returns the error of the
// lowest index that fails. f is called for every index below that one, and
// for those above only until it has failed.
func TryForEach(p policy.Policy, n int, f func(i int) error) error {
	const fn = "vector.TryForEach"
	if err := check.First(check.NotNegative(fn, "n", n), check.NotNil(fn, "f", f == nil)); err != nil {
		return err
	}
	var failed atomic.Int64 // the lowest index so far
	failed.Store(int64(n))
	return jobs.Try(p, jobs.Callback[byte](fn, n), func(lo, hi int) error {
		for i := lo; i < hi && int64(i) < failed.Load(); i++ {
			if err := f(i); err != nil {
				jobs.Lower(&failed, i)
				return err
			}
		}
		return nil
	})
}

// ForEachRange calls f on ranges [lo, hi) that together cover [0, n) once. The
// loop is the caller's own, so it saves the call that [ForEach] makes for each
// index. The ranges depend on n alone.
func ForEachRange(p policy.Policy, n int, f func(lo, hi int)) error {
	const fn = "vector.ForEachRange"
	if err := check.First(check.NotNegative(fn, "n", n), check.NotNil(fn, "f", f == nil)); err != nil {
		return err
	}
	return p.Run(jobs.Callback[byte](fn, n), func(t policy.Tile) { f(t.Lo, t.Hi) })
}

// Tabulate sets dst[i] to f(i).
func Tabulate[T any](p policy.Policy, dst []T, f func(i int) T) error {
	const fn = "vector.Tabulate"
	if err := check.NotNil(fn, "f", f == nil); err != nil {
		return err
	}
	return p.Run(jobs.Callback[T](fn, len(dst)), func(t policy.Tile) {
		out := dst[t.Lo:t.Hi]
		for i := range out {
			out[i] = f(t.Lo + i)
		}
	})
}

// Transform sets dst[i] to f(src[i]). dst may be src.
func Transform[T, U any](p policy.Policy, dst []U, src []T, f func(T) U) error {
	const fn = "vector.Transform"
	if err := check.First(check.Elementwise(fn, dst, "src", src), check.NotNil(fn, "f", f == nil)); err != nil {
		return err
	}
	return p.Run(jobs.Callback[U](fn, len(dst)), func(t policy.Tile) {
		out := dst[t.Lo:t.Hi]
		for i, x := range src[t.Lo:t.Hi] {
			out[i] = f(x)
		}
	})
}

// Transform2 sets dst[i] to f(a[i], b[i]). dst may be a or b.
func Transform2[A, B, U any](p policy.Policy, dst []U, a []A, b []B, f func(A, B) U) error {
	const fn = "vector.Transform2"
	if err := check.First(
		check.Elementwise(fn, dst, "a", a),
		check.Elementwise(fn, dst, "b", b),
		check.NotNil(fn, "f", f == nil),
	); err != nil {
		return err
	}
	return p.Run(jobs.Callback[U](fn, len(dst)), func(t policy.Tile) {
		out, second := dst[t.Lo:t.Hi], b[t.Lo:t.Hi]
		for i, x := range a[t.Lo:t.Hi] {
			out[i] = f(x, second[i])
		}
	})
}
