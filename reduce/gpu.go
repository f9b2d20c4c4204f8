package reduce

import (
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

func reduceOnGPU[T any](p policy.Policy, fn string, src []T, o kernel.Operator[T]) (T, error) {
	bits, err := backend.To(p, fn).Reduce(backend.Named("src", src), backend.OpOf(o))
	return backend.FromBits[T](bits), err
}

func dotOnGPU[T any](p policy.Policy, fn string, x, y []T) (T, error) {
	bits, err := backend.To(p, fn).Dot(backend.Named("x", x), backend.Named("y", y))
	return backend.FromBits[T](bits), err
}

func argExtremeOnGPU[T any](p policy.Policy, fn string, src []T, greatest bool) (int, error) {
	i, err := backend.To(p, fn).ArgExtreme(backend.Named("src", src), greatest)
	if err != nil {
		return -1, err
	}
	return i, nil
}

func histogramOnGPU[C op.Integer, T any](p policy.Policy, fn string, counts []C, src []T, lo, hi float64) error {
	return tallyOnGPU(p, fn, counts, src, func(bins []int64) error { return backend.To(p, fn).Histogram(bins, backend.Named("src", src), lo, hi) })
}

func bincountOnGPU[C op.Integer, T any](p policy.Policy, fn string, counts []C, src []T) error {
	return tallyOnGPU(p, fn, counts, src, func(bins []int64) error { return backend.To(p, fn).Bincount(bins, backend.Named("src", src)) })
}

func tallyOnGPU[C op.Integer, T any](p policy.Policy, fn string, counts []C, src []T, count func(bins []int64) error) error {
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
	narrowed := make([]C, len(bins))
	for i, n := range bins {
		narrowed[i] = C(n)
	}
	return backend.To(p, fn).Copy(backend.Named("counts", counts), backend.Of(narrowed))
}

func byKeyOnGPU[K, T any](p policy.Policy, fn string, dstKeys []K, dstVals []T, keys []K, vals []T, o kernel.Operator[T]) ([]K, []T, error) {
	if err := check.First(check.KeyedOutputs(fn, dstKeys, dstVals, keys, vals), kernel.CheckOperator(fn, o)); err != nil {
		return nil, nil, err
	}
	err := backend.To(p, fn).ReduceByKey(backend.Into("dstKeys", &dstKeys), backend.Into("dstVals", &dstVals), backend.Named("keys", keys), backend.Named("vals", vals), backend.OpOf(o))
	if err != nil {
		return nil, nil, err
	}
	return dstKeys, dstVals, nil
}
