package reduce

import (
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/tiling"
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
	return joinAll(o, partials), nil
}

// cachedTiles is about how many tiles stay in a core's own cache.
const cachedTiles = 32

// foldFromMemory is foldTiles for a built-in operator on a slice. It folds a tile
// as one run, which prefetches the worker's next.
func foldFromMemory[T any](p policy.Policy, job policy.Job, o kernel.Operator[T], src []T) (result T, err error) {
	partials := policy.Borrow[T](p, job.Tiles())
	defer partials.Return()
	ahead := p.WorkersFor(job) * job.TileSize
	whole, last := []int32{0, int32(job.TileSize)}, []int32{0, int32((job.N-1)%job.TileSize + 1)}
	if err := p.Run(job, func(t policy.Tile) {
		bounds := whole
		if t.Hi == job.N {
			bounds = last
		}
		o.FoldRuns(partials.Data[t.Index:][:1], src[t.Lo:t.Hi], bounds, ahead)
	}); err != nil {
		return result, err
	}
	return joinAll(o, partials.Data), nil
}

func joinAll[T any](o kernel.Operator[T], partials []T) T {
	total := kernel.Carry[T]{Value: o.Identity()}
	for _, value := range partials {
		total = o.Join(total, kernel.Carry[T]{Value: value, Valid: true})
	}
	return total.Value
}
