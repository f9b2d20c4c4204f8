package reduce

import (
	"slices"

	"github.com/godpp/godpp/internal/backend/offload"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

func reduceOnGPU[T any](p policy.Policy, fn string, src []T, o kernel.Operator[T]) (T, error) {
	bits, err := offload.To(p, fn).Reduce(offload.Of(src), offload.OpOf(o))
	return offload.FromBits[T](bits), err
}

func dotOnGPU[T any](p policy.Policy, fn string, x, y []T) (T, error) {
	bits, err := offload.To(p, fn).Dot(offload.Of(x), offload.Of(y))
	return offload.FromBits[T](bits), err
}

func argExtremeOnGPU[T any](p policy.Policy, fn string, src []T, greatest bool) (int, error) {
	i, err := offload.To(p, fn).ArgExtreme(offload.Of(src), greatest)
	if err != nil {
		return -1, err
	}
	return i, nil
}

func histogramOnGPU[C op.Integer, T any](p policy.Policy, fn string, counts []C, src []T, lo, hi float64) error {
	return tallyOnGPU(fn, counts, src, func(bins []int64) error { return offload.To(p, fn).Histogram(bins, offload.Of(src), lo, hi) })
}

func bincountOnGPU[C op.Integer, T any](p policy.Policy, fn string, counts []C, src []T) error {
	return tallyOnGPU(fn, counts, src, func(bins []int64) error { return offload.To(p, fn).Bincount(bins, offload.Of(src)) })
}

func tallyOnGPU[C op.Integer, T any](fn string, counts []C, src []T, count func(bins []int64) error) error {
	if err := check.Disjoint(fn, "counts", counts, "src", src); err != nil {
		return err
	}
	bins := make([]int64, len(counts))
	if err := count(bins); err != nil || len(bins) == 0 {
		return err
	}
	if err := check.Fits[C](fn, "counts", int(slices.Max(bins))); err != nil {
		return err
	}
	for i, n := range bins {
		counts[i] = C(n)
	}
	return nil
}

func byKeyOnGPU[K, T any](p policy.Policy, fn string, dstKeys []K, dstVals []T, keys []K, vals []T, o kernel.Operator[T]) ([]K, []T, error) {
	if err := check.First(check.KeyedOutputs(fn, dstKeys, dstVals, keys, vals), kernel.CheckOperator(fn, o)); err != nil {
		return nil, nil, err
	}
	err := offload.To(p, fn).ReduceByKey(offload.Into(&dstKeys), offload.Into(&dstVals), offload.Of(keys), offload.Of(vals), offload.OpOf(o))
	if err != nil {
		return nil, nil, err
	}
	return dstKeys, dstVals, nil
}
