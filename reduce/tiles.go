package reduce

import (
	"sync/atomic"

	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/policy"
)

// foldTiles reduces each tile by partial, then joins the results from left to right.
func foldTiles[T any](p policy.Policy, job policy.Job, o kernel.Operator[T], partial func(lo, hi int) T) (result T, err error) {
	partials := policy.Borrow[T](p, job.Tiles())
	defer partials.Return()
	var pending atomic.Int64
	pending.Store(int64(job.Tiles()))

	total := kernel.Carry[T]{Value: o.Identity()}
	err = p.Run(job, func(t policy.Tile) {
		partials.Data[t.Index] = partial(t.Lo, t.Hi)
		if pending.Add(-1) > 0 {
			return
		}
		// The last tile to finish joins them, so that a panic in o is caught like any other.
		for _, value := range partials.Data {
			total = o.Join(total, kernel.Carry[T]{Value: value, Valid: true})
		}
	})
	if err != nil {
		return result, err
	}
	return total.Value, nil
}
