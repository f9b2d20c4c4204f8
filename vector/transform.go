package vector

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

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
