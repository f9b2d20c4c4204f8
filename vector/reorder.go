package vector

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Reverse copies src to dst in reverse order. dst may be src.
func Reverse[T any](p policy.Policy, dst, src []T) error {
	const fn = "vector.Reverse"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)); err != nil {
		return err
	}
	if err := check.Elementwise(fn, dst, "src", src); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Reverse(backend.Named("dst", dst), backend.Named("src", src))
	}
	if raw.SameStart(dst, src) {
		return mirror(p, fn, dst)
	}
	n := len(src)
	return p.Run(jobs.Builtin[T](fn, n), func(t policy.Tile) { kernel.Reverse(dst[t.Lo:t.Hi], src[n-t.Hi:n-t.Lo]) })
}

func mirror[T any](p policy.Policy, fn string, s []T) error {
	return p.Run(jobs.Builtin[T](fn, len(s)/2), func(t policy.Tile) { kernel.Mirror(s, t.Lo, t.Hi) })
}

// Rotate copies src to dst starting from src[first], and wrapping round. first
// is from 0 to len(src). dst may be src.
func Rotate[T any](p policy.Policy, dst, src []T, first int) error {
	const fn = "vector.Rotate"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)); err != nil {
		return err
	}
	if first < 0 || first > len(src) {
		return check.Invalid(fn, "first is %d, outside 0 to len(src), which is %d", first, len(src))
	}
	if err := check.Elementwise(fn, dst, "src", src); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Rotate(backend.Named("dst", dst), backend.Named("src", src), first)
	}
	if !raw.SameStart(dst, src) {
		wrap, stream := len(src)-first, tiling.Streams[T](len(src))
		return p.Run(jobs.Builtin[T](fn, len(src)), func(t policy.Tile) {
			cut := min(max(wrap, t.Lo), t.Hi)
			if t.Lo < cut {
				kernel.Copy(dst[t.Lo:], src[first+t.Lo:first+cut], stream)
			}
			if cut < t.Hi {
				kernel.Copy(dst[cut:], src[cut-wrap:t.Hi-wrap], stream)
			}
		})
	}
	for _, part := range [][]T{dst[:first], dst[first:], dst} {
		if err := mirror(p, fn, part); err != nil {
			return err
		}
	}
	return nil
}

// Swap exchanges the elements of a and b, which have the same length and do not overlap.
func Swap[T any](p policy.Policy, a, b []T) error {
	const fn = "vector.Swap"
	if err := jobs.Reach(p, fn, jobs.Slice("a", a), jobs.Slice("b", b)); err != nil {
		return err
	}
	if err := check.First(check.SameLen(fn, "a", a, "b", b), check.Disjoint(fn, "a", a, "b", b)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Swap(backend.Named("a", a), backend.Named("b", b))
	}
	return p.Run(jobs.Builtin[T](fn, len(a)), func(t policy.Tile) {
		held := policy.Borrow[T](p, t.Hi-t.Lo)
		defer held.Return()
		copy(held.Data, a[t.Lo:])
		copy(a[t.Lo:t.Hi], b[t.Lo:])
		copy(b[t.Lo:], held.Data)
	})
}
