package sort

import (
	"cmp"
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/quick"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/policy"
)

// The vector quicksort works in place. The workers partition together, in rounds,
// until there is about a span for each. Then each goes on alone, and leaves halves
// on a stack for any that runs out.

// maxVectorWorkers is how many workers can partition memory before they wait on
// it. More are better served by one radix split, which stands for ten partitions.
const maxVectorWorkers = 7

// tilesPerWorker is how many tiles' worth of bytes take long enough to sort that waking a core pays.
const tilesPerWorker = 16

// suitsVectors reports whether the part is for the vector quicksort, and not for a radix split.
func (pt *part[K, V]) suitsVectors(p policy.Policy, r request) bool {
	return quick.Handles[K]() && !pt.stable(r) && !r.byDigits && (p.Workers() <= maxVectorWorkers || !tiling.Streams[K](pt.len()))
}

// sortByVectors sorts a part that is at home.
func (pt *part[K, V]) sortByVectors(p policy.Policy, r request) error {
	keys, sample := pt.home.Keys, mixed
	if err := p.Run(policy.Job{Name: r.name, N: 1}, func(policy.Tile) { sample = glance(keys, pt.order) }); err != nil {
		return err
	}
	if sample != mixed {
		if done, err := pt.finishMonotone(p, r, sample); done || err != nil {
			return err
		}
	}
	if raw.SizeOf[K]() == 4 {
		return vectorSort[int32]{p, r.name, quick.New[int32, K](r.descending)}.run(raw.Slice[int32](keys))
	}
	return vectorSort[int64]{p, r.name, quick.New[int64, K](r.descending)}.run(raw.Slice[int64](keys))
}

// glance returns the trend of a few of the keys.
func glance[K cmp.Ordered](keys []K, o radix.Order) trend {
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
			stack.done()
		}
	})
}

// finish sorts s, but for the halves longer than own that it leaves on the stack.
func (v vectorSort[W]) finish(s span[W], stack *spanStack[W], own int, spare []W) {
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
