package reduce

import (
	"slices"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/grouping"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// ByIndex sets dst[g] to the elements src[i] for which ids[i] is g, combined by o in their
// order, or to o's identity if there are none. ids is as long as src, and dst overlaps neither.
// An id outside [0, len(dst)) is an error.
//
// The work is O(len(src) + len(dst)). Scratch memory is at most half a copy of
// src, and as much again, or a copy of dst, for a float32 sum.
func ByIndex[T any, I op.Integer](p policy.Policy, dst, src []T, ids []I, o op.Op[T]) error {
	return byIndex(p, "reduce.ByIndex", dst, src, ids, column.Ones(len(ids)), o)
}

// ByIndexMasked is [ByIndex] of the rows that have a one in mask. The ids and elements of the others may be anything.
func ByIndexMasked[T any, I op.Integer](p policy.Policy, dst, src []T, ids []I, mask column.Bitmap, o op.Op[T]) error {
	return byIndex(p, "reduce.ByIndexMasked", dst, src, ids, mask, o)
}

func byIndex[T any, I op.Integer](p policy.Policy, fn string, dst, src []T, ids []I, mask column.Bitmap, o op.Op[T]) error {
	operator := kernel.Handle[T](o).Operator()
	rows, err := checkIndexed(p, fn, dst, src, ids, mask)
	if err := check.First(err, kernel.CheckOperator(fn, operator), jobs.Reach(p, fn, jobs.Op(operator))); err != nil {
		return err
	}
	if p.IsGPU() {
		return byIndexOnGPU(p, fn, dst, src, maskedIDs(ids, mask), operator)
	}
	return combineByIndex(rows, dst, src, operator)
}

func combineByIndex[T any](rows indexedRows, dst, src []T, o kernel.Operator[T]) error {
	return indexedFold[T, T]{rows, dst, src, o, func(_, vals []T) []T { return vals }}.run()
}

// SumByIndex is [ByIndex] for a sum in the type W, such as int32 in int64. W is at least as wide as T, and is a float if T is.
func SumByIndex[W, T op.Real, I op.Integer](p policy.Policy, dst []W, src []T, ids []I) error {
	return sumByIndex(p, "reduce.SumByIndex", dst, src, ids, column.Ones(len(ids)))
}

// SumByIndexMasked is [SumByIndex] of the rows that have a one in mask.
func SumByIndexMasked[W, T op.Real, I op.Integer](p policy.Policy, dst []W, src []T, ids []I, mask column.Bitmap) error {
	return sumByIndex(p, "reduce.SumByIndexMasked", dst, src, ids, mask)
}

func sumByIndex[W, T op.Real, I op.Integer](p policy.Policy, fn string, dst []W, src []T, ids []I, mask column.Bitmap) error {
	rows, err := checkIndexed(p, fn, dst, src, ids, mask)
	if err != nil {
		return err
	}
	if raw.SizeOf[W]() < raw.SizeOf[T]() || isFloat[T]() && !isFloat[W]() {
		return check.Invalid(fn, "the element type of dst, %T, is too narrow for that of src, %T", W(0), T(0))
	}
	if p.IsGPU() {
		return byIndexOnGPU(p, fn, dst, src, maskedIDs(ids, mask), kernel.Sum[W]())
	}
	return indexedFold[W, T]{rows, dst, src, kernel.Sum[W](), func(buffer []W, vals []T) []W {
		if raw.KindOf[W]() == raw.KindOf[T]() {
			return raw.Slice[W](vals)
		}
		grouping.Convert(buffer, vals)
		return buffer
	}}.run()
}

// CountByIndex sets dst[g] to the number of rows whose id is g. An id outside [0, len(dst)), or a count
// that C cannot hold, is an error. The work is as for [ByIndex], with an int of scratch memory for each group.
func CountByIndex[C, I op.Integer](p policy.Policy, dst []C, ids []I) error {
	return countByIndex(p, "reduce.CountByIndex", dst, ids, column.Ones(len(ids)))
}

// CountByIndexMasked is [CountByIndex] of the rows that have a one in mask.
func CountByIndexMasked[C, I op.Integer](p policy.Policy, dst []C, ids []I, mask column.Bitmap) error {
	return countByIndex(p, "reduce.CountByIndexMasked", dst, ids, mask)
}

func countByIndex[C, I op.Integer](p policy.Policy, fn string, dst []C, ids []I, mask column.Bitmap) error {
	rows, err := checkIndexed(p, fn, dst, make([]struct{}, len(ids)), ids, mask)
	if err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).CountByIndex(backend.Named("dst", dst), maskedIDs(ids, mask), func(largest int) error { return check.Fits[C](fn, "dst", largest) })
	}
	counts := policy.Borrow[int](p, len(dst))
	defer counts.Return()
	largest, err := countRows(rows, counts.Data)
	if err := check.First(err, check.Fits[C](fn, "dst", max(largest, 0))); err != nil {
		return err
	}
	return p.Run(rows.overGroups(1), func(t policy.Tile) { narrow(dst[t.Lo:t.Hi], counts.Data[t.Lo:t.Hi]) })
}

// countRows sets counts, and returns the largest.
func countRows(rows indexedRows, counts []int) (int, error) {
	ones := slices.Repeat([]int{1}, min(indexBatch, rows.mask.Len))
	fold := indexedFold[int, struct{}]{rows, counts, make([]struct{}, rows.mask.Len), kernel.Sum[int](), func(_ []int, rows []struct{}) []int { return ones[:len(rows)] }}
	if err := fold.run(); err != nil {
		return 0, err
	}
	return foldTiles(rows.policy, rows.overGroups(1), kernel.Max[int](), func(lo, hi int) kernel.Carry[int] { return partialOf(kernel.Greatest(counts[lo:hi])) })
}
