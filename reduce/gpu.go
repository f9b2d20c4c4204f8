package reduce

import (
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

func reduceOnGPU[T any](p policy.Policy, fn string, src backend.Source, o kernel.Operator[T]) (T, error) {
	result, err := backend.To(p, fn).Reduce(src, backend.OpOf(o))
	return backend.FromBytes[T](result), err
}

// madeOnGPU is reduceOnGPU for elements that a function makes, with the checks of reduceFilled.
func madeOnGPU[T any](p policy.Policy, fn string, src backend.Source, o op.Op[T]) (result T, err error) {
	operator := kernel.Handle[T](o).Operator()
	if err := check.First(check.NotNegative(fn, "n", src.Len), kernel.CheckOperator(fn, operator)); err != nil {
		return result, err
	}
	return reduceOnGPU(p, fn, src, operator)
}

func findOnGPU(p policy.Policy, fn string, flags backend.Source, answer bool) (int, error) {
	if !answer {
		flags = flags.Not()
	}
	return indexOrNone(backend.To(p, fn).Find(flags))
}

func indexOrNone(i int, err error) (int, error) {
	if err != nil {
		return -1, err
	}
	return i, nil
}

func argExtremeOnGPU[T any](p policy.Policy, fn string, src []T, greatest bool) (int, error) {
	return indexOrNone(backend.To(p, fn).ArgExtreme(backend.Named("src", src), greatest))
}

func argExtremesOnGPU[T any](p policy.Policy, fn string, src []T, cmp func(a, b T) int, wantLeast, wantGreatest bool) (winners, error) {
	least, greatest, err := backend.To(p, fn).ArgExtremesFunc(backend.Named("src", src), backend.FuncOf("cmp", cmp), wantLeast, wantGreatest)
	if err != nil {
		return winners{-1, -1}, err
	}
	return winners{least, greatest}, nil
}

func histogramOnGPU[C op.Integer, T any](p policy.Policy, fn string, counts []C, src []T, lo, hi float64) error {
	if err := check.Disjoint(fn, "counts", counts, "src", src); err != nil {
		return err
	}
	return backend.To(p, fn).Histogram(describeCounts(fn, counts), backend.Named("src", src), lo, hi)
}

func bincountOnGPU[C op.Integer, T any](p policy.Policy, fn string, counts []C, src []T) error {
	if err := check.Disjoint(fn, "counts", counts, "src", src); err != nil {
		return err
	}
	return backend.To(p, fn).Bincount(describeCounts(fn, counts), backend.Named("src", src))
}

func describeCounts[C op.Integer](fn string, counts []C) backend.Counts {
	return backend.Counts{Array: backend.Named("counts", counts), Fits: func(count int) error { return check.Fits[C](fn, "counts", count) }}
}

func segmentedOnGPU[T, I any](p policy.Policy, fn string, dst, src []T, offsets []I, o kernel.Operator[T]) error {
	return backend.To(p, fn).ReduceSegments(backend.Named("dst", dst), backend.Named("src", src), backend.Named("offsets", offsets), backend.OpOf(o))
}

// byKeyOnGPU reduces runs of keys, or if runs is nil, groups of them.
func byKeyOnGPU[K, T any](p policy.Policy, fn string, dstKeys []K, dstVals []T, keys []K, vals []T, runs kernel.Runs[K], o kernel.Operator[T]) (_ []K, _ []T, err error) {
	gpu, outKeys, outVals := backend.To(p, fn), backend.Into("dstKeys", &dstKeys), backend.Into("dstVals", &dstVals)
	if runs == nil {
		err = gpu.GroupBy(outKeys, outVals, backend.Named("keys", keys), backend.Named("vals", vals), backend.OpOf(o))
	} else {
		err = gpu.ReduceByKey(outKeys, outVals, backend.RunsOf("keys", keys, runs), backend.Named("vals", vals), backend.OpOf(o))
	}
	if err != nil {
		return nil, nil, err
	}
	return dstKeys, dstVals, nil
}

// describeColumns takes columns that have been checked.
func describeColumns(columns []KeyColumn) []backend.MaskedArray {
	described := make([]backend.MaskedArray, len(columns))
	for i, c := range columns {
		described[i] = backend.MaskedArray{Array: c.describe(columnName(i)), Mask: backend.BitmapOf("the bitmap of "+columnName(i), c.field.Valid)}
	}
	return described
}

func runOffsetsOnGPU[I op.Integer](p policy.Policy, fn string, dst []I, columns []KeyColumn) ([]I, error) {
	if err := backend.To(p, fn).RunOffsets(backend.Into("dst", &dst), describeColumns(columns)); err != nil {
		return nil, err
	}
	return dst, nil
}

// idsFit returns the check that I can number so many groups.
func idsFit[I op.Integer](fn string) func(groups int) error {
	return func(groups int) error { return check.Fits[I](fn, "ids", max(groups-1, 0)) }
}

func groupIDsOnGPU[I op.Integer](p policy.Policy, fn string, ids []I, columns []KeyColumn) (firstRows []int, err error) {
	if err := backend.To(p, fn).GroupIDs(backend.Named("ids", ids), backend.Into("firstRows", &firstRows), describeColumns(columns), idsFit[I](fn)); err != nil {
		return nil, err
	}
	return firstRows, nil
}

func encodeOnGPU[I op.Integer, K any](p policy.Policy, fn string, ids backend.Array, dst, keys []K) ([]K, error) {
	if err := backend.To(p, fn).DictionaryEncode(ids, backend.Into("dst", &dst), backend.Named("keys", keys), idsFit[I](fn)); err != nil {
		return nil, err
	}
	return dst, nil
}

func maskedIDs[I op.Integer](ids []I, mask column.Bitmap) backend.MaskedArray {
	return backend.MaskedArray{Array: backend.Named("ids", ids), Mask: backend.BitmapOf("mask", mask)}
}

func byIndexOnGPU[W, T any](p policy.Policy, fn string, dst []W, src []T, ids backend.MaskedArray, o kernel.Operator[W]) error {
	return backend.To(p, fn).ReduceByIndex(backend.Named("dst", dst), backend.Named("src", src), ids, backend.OpOf(o))
}
