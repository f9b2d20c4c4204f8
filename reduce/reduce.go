// Package reduce combines many elements into few.
//
// The work is O(n) and is shared out by elements. Operands keep their order, and
// are grouped by lengths alone, so a result has the same bits under every policy.
// A float32 sum of non-negative elements is within 1e-5 of the exact sum at any length.
package reduce

import (
	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Reduce combines the elements of src by o, or returns o's identity for none.
func Reduce[T any](p policy.Policy, src []T, o op.Op[T]) (T, error) {
	return reduceSlice(p, "reduce.Reduce", src, kernel.Handle[T](o).Operator())
}

// Sum adds up src. Integers wrap.
func Sum[T op.Number](p policy.Policy, src []T) (T, error) {
	return reduceSlice(p, "reduce.Sum", src, kernel.Sum[T]())
}

func reduceSlice[T any](p policy.Policy, fn string, src []T, o kernel.Operator[T]) (result T, err error) {
	if err := kernel.CheckOperator(fn, o); err != nil {
		return result, err
	}
	job := jobs.For[T](fn, len(src), o.Builtin())
	if o.Builtin() && jobs.FitsInline(p, job) {
		return o.Fold(src), nil
	}
	if p.IsGPU() {
		return reduceOnGPU(p, fn, src, o)
	}
	return foldTiles(p, job, o, func(lo, hi int) T { return o.Fold(src[lo:hi]) })
}

// Transform is [Reduce] on f of each element, with no temporary slice. f is
// called once for each element.
func Transform[T, U any](p policy.Policy, src []T, f func(T) U, o op.Op[U]) (result U, err error) {
	const fn = "reduce.Transform"
	if err := check.NotNil(fn, "f", f == nil); err != nil {
		return result, err
	}
	return reduceFilled(p, fn, len(src), "f", func(tile []U, lo int) {
		for i, x := range src[lo:][:len(tile)] {
			tile[i] = f(x)
		}
	}, o)
}

// CountIf returns the number of elements for which pred, called once for each, is true.
func CountIf[T any](p policy.Policy, src []T, pred func(T) bool) (int, error) {
	const fn = "reduce.CountIf"
	if err := check.NotNil(fn, "pred", pred == nil); err != nil {
		return 0, err
	}
	return jobs.Count(p, jobs.Callback[T](fn, len(src)), func(lo, hi int) int {
		count := 0
		for _, x := range src[lo:hi] {
			count += kernel.Bit(pred(x))
		}
		return count
	})
}

// Dot returns the sum of x[i]*y[i]. Complex elements are not conjugated.
func Dot[T op.Number](p policy.Policy, x, y []T) (T, error) {
	const fn = "reduce.Dot"
	if err := check.SameLen(fn, "x", x, "y", y); err != nil {
		return 0, err
	}
	job := jobs.Builtin[T](fn, len(x))
	if jobs.FitsInline(p, job) {
		return kernel.Dot(x, y), nil
	}
	if p.IsGPU() {
		return dotOnGPU(p, fn, x, y)
	}
	return foldTiles(p, job, kernel.Sum[T](), func(lo, hi int) T { return kernel.Dot(x[lo:hi], y[lo:hi]) })
}
