package reduce

import (
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/policy"
)

// foldTiles reduces each tile by partial, then combines the results in order.
func foldTiles[T any](p policy.Policy, job policy.Job, o kernel.Operator[T], partial func(lo, hi int) kernel.Carry[T]) (result T, err error) {
	loan := policy.Borrow[kernel.Carry[T]](p, job.Tiles())
	defer loan.Return()
	partials := loan.Data
	if err := p.Run(job, func(t policy.Tile) { partials[t.Index] = partial(t.Lo, t.Hi) }); err != nil {
		return result, err
	}
	if n := len(partials); n > 1 && !o.Builtin() { // more calls of unknown cost: share them out too
		job = policy.Job{Name: job.Name, N: n, TileSize: max(min(n/16, tiling.Size()), 2)}
		return foldTiles(p, job, o, func(lo, hi int) kernel.Carry[T] { return joinAll(o, partials[lo:hi]) })
	}
	return joinAll(o, partials).Value, nil
}

func joinAll[T any](o kernel.Operator[T], partials []kernel.Carry[T]) kernel.Carry[T] {
	total := kernel.Carry[T]{Value: o.Identity()}
	for _, partial := range partials {
		total = o.Join(total, partial)
	}
	return total
}

// partialOf returns x as the result of a tile.
func partialOf[T any](x T) kernel.Carry[T] { return kernel.Carry[T]{Value: x, Valid: true} }
