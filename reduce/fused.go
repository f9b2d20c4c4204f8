package reduce

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// FromIndex is [Reduce] on f(0) to f(n-1), with no temporary slice. f is called once for each index.
func FromIndex[T any](p policy.Policy, n int, f func(i int) T, o op.Op[T]) (result T, err error) {
	const fn = "reduce.FromIndex"
	if err := jobs.Reach(p, fn, jobs.Func("f", f), jobs.Op(kernel.Handle[T](o).Operator())); err != nil {
		return result, err
	}
	if p.IsGPU() && f != nil {
		return madeOnGPU(p, fn, backend.Tabulate(n, "f", f), o)
	}
	return reduceFilled(p, fn, n, "f", callback.Tabulator(f), o)
}

// FromTiles is [Reduce] on n elements that fill makes a tile at a time: it sets
// each tile[i] to element lo+i. The loop is the caller's own, so its arithmetic
// is inlined. tile starts with unspecified contents, and must not be kept.
func FromTiles[T any](p policy.Policy, n int, fill func(tile []T, lo int), o op.Op[T]) (T, error) {
	return reduceFilled(p, "reduce.FromTiles", n, "fill", fill, o)
}

func reduceFilled[T any](p policy.Policy, fn string, n int, name string, fill func(tile []T, lo int), o op.Op[T]) (result T, err error) {
	operator := kernel.Handle[T](o).Operator()
	if err := check.First(check.NotNegative(fn, "n", n), check.NotNil(fn, name, fill == nil), kernel.CheckOperator(fn, operator)); err != nil {
		return result, err
	}
	return foldFilled(p, jobs.Callback[T](fn, n), operator, fill)
}

func foldFilled[T any](p policy.Policy, job policy.Job, o kernel.Operator[T], fill func(tile []T, lo int)) (T, error) {
	return foldTiles(p, job, o, func(lo, hi int) kernel.Carry[T] {
		tile := policy.Borrow[T](p, hi-lo)
		defer tile.Return()
		fill(tile.Data, lo)
		return kernel.Aggregate(o, tile.Data)
	})
}
