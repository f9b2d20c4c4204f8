package reduce

import (
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/policy"
)

// foldTiles reduces each tile by partial, then combines the results in order.
func foldTiles[T any](p policy.Policy, job policy.Job, o kernel.Operator[T], partial func(lo, hi int) T) (result T, err error) {
	loan := policy.Borrow[T](p, job.Tiles())
	defer loan.Return()
	partials := loan.Data
	if err := p.Run(job, func(t policy.Tile) { partials[t.Index] = partial(t.Lo, t.Hi) }); err != nil {
		return result, err
	}
	if n := len(partials); n > 1 && !o.Builtin() { // more calls of unknown cost: share them out too
		job = policy.Job{Name: job.Name, N: n, TileSize: max(min(n/16, tiling.Size()), 2)}
		return foldTiles(p, job, o, func(lo, hi int) T { return o.Fold(partials[lo:hi]) })
	}
	total := kernel.Carry[T]{Value: o.Identity()}
	for _, value := range partials {
		total = o.Join(total, kernel.Carry[T]{Value: value, Valid: true})
	}
	return total.Value, nil
}
