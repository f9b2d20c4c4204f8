package compact

import (
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

func filterOnGPU[T any](p policy.Policy, fn string, dst, src []T, keep backend.Source) ([]T, error) {
	if err := checkInPlace(fn, dst, src); err != nil {
		return nil, err
	}
	err := backend.To(p, fn).Filter(backend.Into("dst", &dst), backend.Slice("src", src), keep)
	return orNil(dst, err)
}

// selectOnGPU has run put some elements of src in dst.
func selectOnGPU[T any](fn string, dst, src []T, run func(dst backend.Output, src backend.Array) error) ([]T, error) {
	if err := checkInPlace(fn, dst, src); err != nil {
		return nil, err
	}
	err := run(backend.Into("dst", &dst), backend.Named("src", src))
	return orNil(dst, err)
}

func indicesOnGPU[I op.Integer](p policy.Policy, fn string, dst []I, flags backend.Source) ([]I, error) {
	err := backend.To(p, fn).Filter(backend.Into("dst", &dst), backend.Indices[I](flags.Len), flags)
	return orNil(dst, err)
}

func maskedOnGPU[T any](p policy.Policy, fn string, dst []T, src backend.Source, mask column.Bitmap) ([]T, error) {
	err := backend.To(p, fn).FilterMasked(backend.Into("dst", &dst), src, backend.BitmapOf("mask", mask))
	return orNil(dst, err)
}

func uniqueByKeyOnGPU[K, V any](p policy.Policy, fn string, dstKeys []K, dstVals []V, keys []K, vals []V, runs kernel.Runs[K]) ([]K, []V, error) {
	err := backend.To(p, fn).FilterPairs(backend.Into("dstKeys", &dstKeys), backend.Into("dstVals", &dstVals), backend.RunsOf("keys", keys, runs), backend.Named("vals", vals))
	if err != nil {
		return nil, nil, err
	}
	return dstKeys, dstVals, nil
}

func fromIndexOnGPU[T any](p policy.Policy, fn string, dst []T, n int, f func(int) (T, bool)) ([]T, error) {
	err := backend.To(p, fn).Choose(backend.Into("dst", &dst), n, backend.FuncOf("f", f))
	return orNil(dst, err)
}

func generateOnGPU[T any](p policy.Policy, fn string, dst []T, n int, count func(int) int, write func(int, []T)) ([]T, error) {
	err := backend.To(p, fn).Generate(backend.Into("dst", &dst), backend.Tabulate(n, "count", count), backend.FuncOf("write", write))
	return orNil(dst, err)
}

func splitOnGPU[T any](p policy.Policy, fn string, dst, src []T, flags backend.Source) (trues int, err error) {
	return backend.To(p, fn).Split(backend.Named("dst", dst), backend.Named("src", src), flags)
}

func partitionOnGPU[T any](p policy.Policy, fn string, xs []T, pred func(T) bool) (trues int, err error) {
	return backend.To(p, fn).Split(backend.Named("xs", xs), backend.Named("xs", xs), backend.Map("xs", xs, "pred", pred))
}

func splitByOnGPU[T, I any](p policy.Policy, fn string, dst []T, offsets []I, buckets backend.Source) error {
	return backend.To(p, fn).SplitBy(backend.Named("dst", dst), backend.Named("offsets", offsets), buckets)
}

func split3OnGPU[T any](p policy.Policy, fn string, dst, src []T, class func(T) int) (zeroStart, positiveStart int, err error) {
	offsets := make([]int, 4)
	if err := splitByOnGPU(p, fn, dst, offsets, backend.Map("src", src, "class", class).As(backend.Signs)); err != nil {
		return 0, 0, err
	}
	return offsets[1], offsets[2], nil
}
