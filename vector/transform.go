package vector

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Tabulate sets dst[i] to f(i).
func Tabulate[T any](p policy.Policy, dst []T, f func(i int) T) error {
	const fn = "vector.Tabulate"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Func("f", f)); err != nil {
		return err
	}
	if err := check.NotNil(fn, "f", f == nil); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Store(backend.Named("dst", dst), backend.Tabulate(len(dst), "f", f))
	}
	element := callback.Of(f)
	return p.Run(jobs.Callback[T](fn, len(dst)), func(t policy.Tile) { callback.Tabulate(element, dst[t.Lo:t.Hi], t.Lo) })
}

// Transform sets dst[i] to f(src[i]). dst may be src.
func Transform[T, U any](p policy.Policy, dst []U, src []T, f func(T) U) error {
	const fn = "vector.Transform"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src), jobs.Func("f", f)); err != nil {
		return err
	}
	if err := check.First(check.Elementwise(fn, dst, "src", src), check.NotNil(fn, "f", f == nil)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Store(backend.Named("dst", dst), backend.Map("src", src, "f", f))
	}
	transform := callback.Of(f)
	return p.Run(jobs.Callback[U](fn, len(dst)), func(t policy.Tile) { callback.Map(transform, dst[t.Lo:t.Hi], src[t.Lo:t.Hi]) })
}

// Transform2 sets dst[i] to f(a[i], b[i]). dst may be a or b.
func Transform2[A, B, U any](p policy.Policy, dst []U, a []A, b []B, f func(A, B) U) error {
	const fn = "vector.Transform2"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("a", a), jobs.Slice("b", b), jobs.Func("f", f)); err != nil {
		return err
	}
	if err := check.First(
		check.Elementwise(fn, dst, "a", a),
		check.Elementwise(fn, dst, "b", b),
		check.NotNil(fn, "f", f == nil),
	); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Store(backend.Named("dst", dst), backend.Map2(a, b, "f", f))
	}
	transform := callback.Of(f)
	return p.Run(jobs.Callback[U](fn, len(dst)), func(t policy.Tile) { callback.Map2(transform, dst[t.Lo:t.Hi], a[t.Lo:t.Hi], b[t.Lo:t.Hi]) })
}
