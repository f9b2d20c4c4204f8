package sort

import (
	"cmp"
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel/quick"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/policy"
)

// The vector quicksort works in place. The workers partition together, in rounds,
// until there is about a span for each. Then each goes on alone, and leaves halves
// on a stack for any that runs out.

// tilesPerWorker is how many tiles' worth of bytes take long enough to sort that waking a core pays.
const tilesPerWorker = 16

// sortByVectors sorts the part by the vector quicksort.
func (pt *part[K, V]) sortByVectors(p policy.Policy, r request) error {
	if err := pt.copyBackByTiles(p, r); err != nil {
		return err
	}
	keys, sample := pt.dst.Keys, mixed
	if err := p.Run(policy.Job{Name: r.name, N: 1}, func(policy.Tile) { sample = sampleTrend(keys, pt.order) }); err != nil {
		return err
	}
	if done, err := pt.finishMonotone(p, r, sample); done || err != nil {
		return err
	}
	if raw.SizeOf[K]() == 4 {
		return vectorSort[int32]{p, r.name, quick.New[int32, K](r.descending)}.run(raw.Slice[int32](keys))
	}
	return vectorSort[int64]{p, r.name, quick.New[int64, K](r.descending)}.run(raw.Slice[int64](keys))
}

// sampleTrend returns the trend of a few of the keys.
func sampleTrend[K cmp.Ordered](keys []K, o radix.Order) trend {
	var sample [16]K
	for i := range sample {
		sample[i] = keys[(len(keys)-1)/(len(sample)-1)*i]
	}
	return trendOf(sample[:], o)
}

type vectorSort[W quick.Word] struct {
	policy policy.Policy
	name   string
	sorter quick.Sorter[W]
}

func (v vectorSort[W]) run(words []W) error {
	workers := v.policy.WorkersFor(policy.Job{N: len(words), TileSize: 1, MinPerWorker: tilesPerWorker * quick.SpareLen() / raw.SizeOf[W]()})
	v.policy = v.policy.WithWorkers(workers)
	share := len(words) / workers
	together := max(share+share/4, 4*tilesPerWorker*quick.SpareLen()) // a shorter partition ends before a helper wakes

	var stack spanStack[W]
	for spans := []span[W]{{words, quick.Unbounded[W]()}}; len(spans) > 0; {
		spans = slices.DeleteFunc(spans, func(s span[W]) bool {
			alone := len(s.words) <= together || s.bounds.AllEqual()
			if alone {
				stack.push(s)
			}
			return alone
		})
		var err error
		if spans, err = v.halve(spans, share); err != nil {
			return err
		}
	}
	return v.each(workers, func(_ int, spare []W) {
		for s, ok := stack.take(); ok; s, ok = stack.take() {
			v.finish(s, &stack, max(share/32, len(spare)), spare)
		}
	})
}

// finish sorts s, but for the halves longer than own that it leaves on the stack.
func (v vectorSort[W]) finish(s span[W], stack *spanStack[W], own int, spare []W) {
	defer stack.done() // even on a panic, or the other workers would wait for ever
	ctx := v.policy.Context()
	for len(s.words) > own && !s.bounds.AllEqual() && ctx.Err() == nil {
		pivot := v.sorter.Pivot(s.words, s.bounds, spare)
		low, high := s.split(pivot, v.sorter.Partition(ctx, s.words, pivot, spare))
		stack.push(high)
		s = low
	}
	v.sorter.Sort(ctx, s.words, s.bounds, spare)
}

// each runs n tasks with scratch memory.
func (v vectorSort[W]) each(n int, f func(i int, spare []W)) error {
	if n == 0 {
		return nil
	}
	return v.policy.Run(policy.Job{Name: v.name, N: n, TileSize: 1}, func(t policy.Tile) {
		spare := policy.Borrow[W](v.policy, quick.SpareLen())
		defer spare.Return()
		f(t.Index, spare.Data)
	})
}
