package reduce

import (
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/masks"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/masked"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Masked is [Reduce] of the elements that have a one in mask, such as those of a column that are
// not null. The others may be anything, and o never sees them. mask has a row for each element.
//
// Sums, minima and maxima of 4- and 8-byte numbers take about as long as with no mask.
func Masked[T any](p policy.Policy, src []T, mask column.Bitmap, o op.Op[T]) (result T, err error) {
	const fn = "reduce.Masked"
	operator := kernel.Handle[T](o).Operator()
	if err := check.First(jobs.Reach(p, fn, jobs.Slice("src", src), jobs.Op(operator)), masked.Check(p, fn, "mask", mask, "src", len(src)), kernel.CheckOperator(fn, operator)); err != nil {
		return result, err
	}
	if p.IsGPU() {
		total, err := backend.To(p, fn).ReduceMasked(backend.Named("src", src), backend.BitmapOf("mask", mask), backend.OpOf(operator))
		return backend.FromBytes[T](total), err
	}
	return foldTiles(p, jobs.For[T](fn, len(src), operator.Builtin()), operator, func(lo, hi int) kernel.Carry[T] {
		buffer, flags := policy.Borrow[T](p, hi-lo), policy.Borrow[bool](p, hi-lo)
		defer buffer.Return()
		defer flags.Return()
		return masks.Aggregate(operator, src[lo:hi], mask.Slice(lo, hi), buffer.Data, flags.Data)
	})
}
