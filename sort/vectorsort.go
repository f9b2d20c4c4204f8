package sort

import (
	"cmp"
	"slices"

	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/quick"
	"github.com/godpp/godpp/internal/radix"
	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/internal/tiling"
	"github.com/godpp/godpp/policy"
)

// The vector quicksort works in place. The workers partition together, in rounds,
// until there are a few spans for each of them, and then sort those alone.

// maxVectorWorkers is how many workers can partition memory before they wait on
// it. More are better served by one radix split, which stands for ten partitions.
const maxVectorWorkers = 7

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

// A span is words that belong between those before and those after.
type span[W quick.Word] struct {
	words  []W
	bounds quick.Bounds[W]
}

func (v vectorSort[W]) run(words []W) (err error) {
	workers := v.policy.WorkersFor(policy.Job{N: len(words), TileSize: 1, MinPerWorker: 2 * quick.SpareLen()})
	v.policy = v.policy.WithWorkers(workers)
	spans := []span[W]{{words, quick.Unbounded[W]()}}
	for share := len(words) / workers; workers > 1; {
		slices.SortFunc(spans, func(a, b span[W]) int { return len(b.words) - len(a.words) })
		large := 0
		for large < len(spans) && len(spans[large].words) > share/3 {
			large++
		}
		if large == 0 {
			break
		}
		halves, err := v.halve(spans[:large], share)
		if err != nil {
			return err
		}
		spans = append(spans[large:], slices.DeleteFunc(halves, func(s span[W]) bool { return s.bounds.AllEqual() })...)
	}
	err = v.each(len(spans), 0, func(i int, spare []W) { v.sorter.Sort(v.policy.Context(), spans[i].words, spans[i].bounds, spare) })
	return cmp.Or(err, v.policy.Context().Err())
}

// each runs n tasks with scratch memory. If they make one pass over so many words, that may not need every worker.
func (v vectorSort[W]) each(n, words int, f func(i int, spare []W)) error {
	p := v.policy
	if words > 0 {
		p = p.WithWorkers(p.WorkersFor(jobs.Builtin[W](v.name, words/2)))
	}
	return p.Run(policy.Job{Name: v.name, N: n, TileSize: 1}, func(t policy.Tile) {
		spare := policy.Borrow[W](p, quick.SpareLen())
		defer spare.Return()
		f(t.Index, spare.Data)
	})
}

// A stripe is a stretch of a span that one worker partitions.
type stripe[W quick.Word] struct {
	words []W
	pivot W
	lows  int
}

// halve partitions each span. One that is more than a worker's share is
// partitioned in stripes, and then the words on the wrong side trade places.
func (v vectorSort[W]) halve(spans []span[W], share int) ([]span[W], error) {
	var stripes []stripe[W]
	ends, total, sample := make([]int, len(spans)), 0, make([]W, quick.SampleLen)
	for i, s := range spans {
		n, count, pivot := len(s.words), 1, v.sorter.Pivot(s.words, s.bounds, sample)
		if n > share+share/4 {
			count = n / (share / 8)
		}
		for k := range count {
			stripes = append(stripes, stripe[W]{words: s.words[n/count*k+min(k, n%count) : n/count*(k+1)+min(k+1, n%count)], pivot: pivot})
		}
		ends[i], total = len(stripes), total+n
	}
	if err := v.each(len(stripes), total, func(i int, spare []W) {
		s := &stripes[i]
		s.lows = v.sorter.Partition(v.policy.Context(), s.words, s.pivot, spare)
	}); err != nil {
		return nil, err
	}

	var halves []span[W]
	var trades [][2][]W
	start := 0
	for i, s := range spans {
		own, lows := stripes[start:ends[i]], 0
		for _, stripe := range own {
			lows += stripe.lows
		}
		low, high := s.bounds.Split(own[0].pivot, lows, len(s.words)-lows)
		halves = append(halves, span[W]{s.words[:lows], low}, span[W]{s.words[lows:], high})
		trades, start = appendTrades(trades, own, lows), ends[i]
	}
	if len(trades) == 0 {
		return halves, nil
	}
	return halves, v.each(len(trades), total, func(i int, spare []W) {
		a, b := trades[i][0], trades[i][1]
		copy(spare, a)
		copy(a, b)
		copy(b, spare)
	})
}

// appendTrades pairs the high words before the boundary with the low words after it, a tile at a time.
func appendTrades[W quick.Word](trades [][2][]W, stripes []stripe[W], boundary int) [][2][]W {
	var early, late [][]W
	for _, s := range stripes {
		if cut := min(max(boundary, 0), len(s.words)); cut > s.lows {
			early = append(early, s.words[s.lows:cut])
		} else if cut < s.lows {
			late = append(late, s.words[cut:s.lows])
		}
		boundary -= len(s.words)
	}
	for len(early) > 0 {
		n := min(len(early[0]), len(late[0]), quick.SpareLen())
		trades = append(trades, [2][]W{early[0][:n], late[0][:n]})
		if early[0] = early[0][n:]; len(early[0]) == 0 {
			early = early[1:]
		}
		if late[0] = late[0][n:]; len(late[0]) == 0 {
			late = late[1:]
		}
	}
	return trades
}
