package vector

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Copy copies src to dst, which has the same length and does not overlap it.
// Under a GPU, either or both may be resident: see [Alloc].
func Copy[T any](p policy.Policy, dst, src []T) error {
	const fn = "vector.Copy"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)); err != nil {
		return err
	}
	if err := check.Apart(fn, dst, src); err != nil {
		return err
	}
	if fitsInline[T](p, len(dst)) {
		copy(dst, src)
		return nil
	}
	if p.IsGPU() {
		return backend.To(p, fn).Copy(backend.Named("dst", dst), backend.Named("src", src))
	}
	return copyTiles(p, fn, dst, src)
}

func copyTiles[T any](p policy.Policy, fn string, dst, src []T) error {
	stream := tiling.Streams[T](len(src))
	return p.Run(jobs.Builtin[T](fn, len(src)), func(t policy.Tile) { kernel.Copy(dst[t.Lo:t.Hi], src[t.Lo:t.Hi], stream) })
}

// CopyStrided sets dst[i*dstStride] to src[i*srcStride] for each i in [0, n).
// Strides are positive, and the stretches that they span do not overlap.
func CopyStrided[T any](p policy.Policy, dst []T, dstStride int, src []T, srcStride, n int) error {
	const fn = "vector.CopyStrided"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)); err != nil {
		return err
	}
	dst, dstErr := strided(fn, "dst", dst, dstStride, n)
	src, srcErr := strided(fn, "src", src, srcStride, n)
	if err := check.First(check.NotNegative(fn, "n", n), dstErr, srcErr, check.Disjoint(fn, "dst", dst, "src", src)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).CopyStrided(backend.Named("dst", dst), dstStride, backend.Named("src", src), srcStride, n)
	}
	return p.Run(jobs.Builtin[T](fn, n), func(t policy.Tile) {
		kernel.CopyStrided(dst[t.Lo*dstStride:], dstStride, src[t.Lo*srcStride:], srcStride, t.Hi-t.Lo)
	})
}

// strided returns the stretch of s that n elements span.
func strided[T any](fn, name string, s []T, stride, n int) ([]T, error) {
	switch {
	case stride <= 0:
		return nil, check.Invalid(fn, "%sStride is %d, which is not positive", name, stride)
	case n <= 0:
		return nil, nil
	case len(s) == 0 || n-1 > (len(s)-1)/stride:
		return nil, check.Invalid(fn, "len(%s) is %d, too short for %d elements with a stride of %d", name, len(s), n, stride)
	}
	return s[:(n-1)*stride+1], nil
}
