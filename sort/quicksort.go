package sort

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// QuickSort is [Keys] by the segmented-scan quicksort of CUDPP (Sengupta, Harris,
// Zhang and Owens, 2007). Each round splits every unsorted segment about its own
// pivot, all at once, with one segmented scan to place the elements. Segments that
// fit a tile are finished in cache. It is here to be studied and compared:
// [Keys] is several times faster, and is what a GPU runs.
func QuickSort[K cmp.Ordered](p policy.Policy, keys []K) error {
	const fn = "sort.QuickSort"
	if err := jobs.Reach(p, fn, jobs.Slice("keys", keys)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Sort(keysAlone("keys", keys), false)
	}
	spare := policy.Borrow[K](p, len(keys))
	defer spare.Return()
	var short []quickSegment[K]
	for next := []quickSegment[K]{{hi: len(keys)}}; len(next) > 0; {
		var long []quickSegment[K]
		for _, s := range next {
			if s.hi-s.lo > tiling.Size() {
				long = append(long, s)
			} else {
				short = append(short, s)
			}
		}
		var err error
		if next, err = quickRound(p, fn, keys, spare.Data, long); err != nil {
			return err
		}
	}
	return p.Run(policy.Job{Name: fn, N: len(short), TileSize: 1}, func(t policy.Tile) { slices.Sort(keys[short[t.Index].lo:short[t.Index].hi]) })
}

type quickSegment[K cmp.Ordered] struct {
	lo, hi int
	pivot  K
	// least says that the last round found nothing below pivot. This one splits
	// off the keys equal to it, which are then done.
	least bool
	lows  int // how many went left
}

// quickRound splits each segment in two, and returns the parts that are not done.
func quickRound[K cmp.Ordered](p policy.Policy, fn string, keys, spare []K, active []quickSegment[K]) (next []quickSegment[K], err error) {
	if err := p.Run(policy.Job{Name: fn, N: len(active)}, func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			active[i].choosePivot(keys)
		}
	}); err != nil {
		return nil, err
	}
	type tile struct {
		*quickSegment[K]
		from, to int
	}
	var tiles []tile
	for i := range active {
		for s, from := &active[i], active[i].lo; from < s.hi; from += tiling.Size() {
			tiles = append(tiles, tile{s, from, min(from+tiling.Size(), s.hi)})
		}
	}

	// The scan counts the keys that have gone left, and starts again at each segment.
	job, sum := policy.Job{Name: fn, N: len(tiles), TileSize: 1}, kernel.Sum[int]()
	if _, err := policy.Chain(p, job, kernel.Carry[int]{}, sum.Join, func(t policy.Tile, link policy.Link[kernel.Carry[int]]) {
		s := tiles[t.Index]
		in := keys[s.from:s.to]
		left, packed := policy.Borrow[bool](p, len(in)), policy.Borrow[K](p, len(in))
		defer left.Return()
		defer packed.Return()
		s.markLeft(left.Data, in)
		lows, head := kernel.Compress(packed.Data, in, left.Data, true), s.from == s.lo
		before := link.LookBack(kernel.Carry[int]{Value: lows, Valid: true, Tile: kernel.Tile{Restarts: head}}).Value * kernel.Bit(!head)
		copy(spare[s.lo+before:], packed.Data[:lows])
		// The rest fill the segment from its far end, so no total is needed.
		highs := kernel.Compress(packed.Data, in, left.Data, false)
		copy(spare[s.hi-(s.from-s.lo-before)-highs:], packed.Data[:highs])
		if s.to == s.hi {
			s.lows = before + lows
		}
	}); err != nil {
		return nil, err
	}
	for _, s := range active {
		next = append(next, quickSegment[K]{lo: s.lo + s.lows, hi: s.hi, pivot: s.pivot, least: s.lows == 0})
		if !s.least && s.lows > 0 {
			next = append(next, quickSegment[K]{lo: s.lo, hi: s.lo + s.lows})
		}
	}
	return next, jobs.Commit(p, job, func(t policy.Tile) { copy(keys[tiles[t.Index].from:tiles[t.Index].to], spare[tiles[t.Index].from:]) })
}

// choosePivot takes the median of a scattered sample. That is fixed by the
// segment's bounds, so that -0 and +0 end in the same order on every run.
func (s *quickSegment[K]) choosePivot(keys []K) {
	if s.least {
		return
	}
	var sample [15]K
	places := rand.New(rand.NewPCG(uint64(s.lo), uint64(s.hi)))
	for i := range sample {
		sample[i] = keys[s.lo+places.IntN(s.hi-s.lo)]
	}
	slices.Sort(sample[:])
	s.pivot = sample[len(sample)/2]
}

func (s *quickSegment[K]) markLeft(left []bool, keys []K) {
	pivot := s.pivot
	switch {
	case s.least:
		for i, x := range keys {
			left[i] = !cmp.Less(pivot, x)
		}
	case pivot != pivot:
		clear(left)
	default:
		for i, x := range keys {
			left[i] = kernel.Bit(x >= pivot) == 0 // which a NaN is too
		}
	}
}
