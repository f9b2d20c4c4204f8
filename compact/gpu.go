package compact

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/policy"
)

func flaggedOnGPU[T any](p policy.Policy, fn string, dst, src []T, keep []bool) ([]T, error) {
	return selectOnGPU(fn, dst, src, func(out backend.Output) error {
		return backend.To(p, fn).Flagged(out, backend.Named("src", src), backend.Named("keep", keep))
	})
}

func uniqueOnGPU[T any](p policy.Policy, fn string, dst, src []T) ([]T, error) {
	return selectOnGPU(fn, dst, src, func(out backend.Output) error { return backend.To(p, fn).Unique(out, backend.Named("src", src)) })
}

func selectOnGPU[T any](fn string, dst, src []T, run func(backend.Output) error) ([]T, error) {
	if err := checkInPlace(fn, dst, src); err != nil {
		return nil, err
	}
	if err := run(backend.Into("dst", &dst)); err != nil {
		return nil, err
	}
	return dst, nil
}

func splitOnGPU[T any](p policy.Policy, fn string, dst, src []T, flags []bool) (trues int, err error) {
	return backend.To(p, fn).Split(backend.Named("dst", dst), backend.Named("src", src), backend.Named("flags", flags))
}
