package compact

import (
	"github.com/godpp/godpp/internal/backend/offload"
	"github.com/godpp/godpp/policy"
)

func flaggedOnGPU[T any](p policy.Policy, fn string, dst, src []T, keep []bool) ([]T, error) {
	return selectOnGPU(fn, dst, src, func(out offload.Grow) error { return offload.To(p, fn).Flagged(out, offload.Of(src), offload.Of(keep)) })
}

func uniqueOnGPU[T any](p policy.Policy, fn string, dst, src []T) ([]T, error) {
	return selectOnGPU(fn, dst, src, func(out offload.Grow) error { return offload.To(p, fn).Unique(out, offload.Of(src)) })
}

func selectOnGPU[T any](fn string, dst, src []T, run func(offload.Grow) error) ([]T, error) {
	if err := checkInPlace(fn, dst, src); err != nil {
		return nil, err
	}
	if err := run(offload.Into(&dst)); err != nil {
		return nil, err
	}
	return dst, nil
}

func splitOnGPU[T any](p policy.Policy, fn string, dst, src []T, flags []bool) (trues int, err error) {
	return offload.To(p, fn).Split(offload.Of(dst), offload.Of(src), offload.Of(flags))
}
