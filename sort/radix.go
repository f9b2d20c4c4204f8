package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/quick"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/policy"
)

// Radix sort splits its input by the leading bits of the keys, from memory to
// memory, until a bucket fits in cache, and then finishes each bucket there.
// One split is enough for about 2^26 keys, however they are distributed.

// leafLen is the most rows that are sorted in cache.
func leafLen() int { return min(5*tiling.Size(), radix.MaxLeaf) }

// A part is some rows to be sorted into home. away is the same rows of the scratch copy.
type part[K cmp.Ordered, V any] struct {
	home, away radix.Columns[K, V]
	isAway     bool // where the rows are now
	order      radix.Order
}

func (pt *part[K, V]) len() int { return len(pt.home.Keys) }

// sides returns the side that has the rows, and the other.
func (pt *part[K, V]) sides() (from, to radix.Columns[K, V]) {
	if pt.isAway {
		return pt.away, pt.home
	}
	return pt.home, pt.away
}

// abandon brings the rows home as they are.
func (pt *part[K, V]) abandon() {
	if pt.isAway {
		pt.home.CopyFrom(pt.away)
	}
}

func sortRows[K cmp.Ordered, V any](p policy.Policy, r request, keys []K, vals []V) error {
	whole := part[K, V]{home: radix.Columns[K, V]{Keys: keys, Vals: vals}, order: r.order()}
	if len(keys) <= leafLen() && p.Inline() {
		whole.sortLeaf(p, r, false)
		return p.Context().Err()
	}
	return whole.sort(p, r, tiling.Streams[K](len(keys)))
}

// sort sorts the part. Even on an error, its rows end up at home.
func (pt part[K, V]) sort(p policy.Policy, r request, stream bool) error {
	if pt.len() <= leafLen() {
		return p.Run(policy.Job{Name: r.name, N: min(pt.len(), 1)}, func(policy.Tile) { pt.sortLeaf(p, r, stream) })
	}
	if pt.suitsVectors(p, r) {
		pt.abandon()
		pt.isAway = false
		return pt.sortByVectors(p, r)
	}
	if radix.Stalled[K](pt.order) {
		pt.abandon()
		return mergeSortPairs(p, r, pt.home.Keys, pt.home.Vals)
	}
	plan := policy.Borrow[radix.Splitter](p, 1)
	defer plan.Return()
	s := split[K, V]{name: r.name, part: pt, splitter: &plan.Data[0], stream: stream}
	sample, err := s.fit(p)
	if err == nil && sample != mixed {
		var done bool
		if done, err = pt.finishMonotone(p, r, sample); done {
			return nil
		}
	}
	if pt.away.Keys == nil && err == nil {
		keys, vals := policy.Borrow[K](p, pt.len()), policy.Borrow[V](p, pt.len())
		defer keys.Return()
		defer vals.Return()
		s.away = radix.Columns[K, V]{Keys: keys.Data, Vals: vals.Data}
	}
	var buckets []part[K, V]
	if err == nil {
		buckets, err = s.run(p)
	}
	if err != nil {
		pt.abandon()
		return err
	}
	return sortBuckets(p, r, buckets, pt.len()/(4*p.Workers()), stream)
}

// sortBuckets gives each small bucket to one worker, and each large one to them all.
func sortBuckets[K cmp.Ordered, V any](p policy.Policy, r request, buckets []part[K, V], small int, stream bool) error {
	small = max(small, leafLen())
	err := p.Run(policy.Job{Name: r.name, N: len(buckets), TileSize: 1}, func(t policy.Tile) {
		switch b := &buckets[t.Index]; {
		case b.len() <= leafLen():
			b.sortLeaf(p, r, stream)
		case b.len() <= small:
			_ = b.sort(p.Sequential(), r, stream) // only the context can stop it, and Run reports that
		default:
			return
		}
		buckets[t.Index].isAway = false
	})
	for _, b := range buckets {
		if err == nil && b.len() > small {
			err = b.sort(p, r, stream)
		} else {
			b.abandon()
		}
	}
	return err
}

// sortLeaf sorts a part that fits in cache.
func (pt *part[K, V]) sortLeaf(p policy.Policy, r request, stream bool) {
	n := pt.len()
	from, _ := pt.sides()
	stable := pt.stable(r)
	if !stable && !r.byDigits && quick.InRegisters[K](n) {
		quick.SortKeys(pt.home.Keys, from.Keys, nil, r.descending)
		return
	}
	if radix.InOrder(from.Keys, r.descending, false) {
		pt.abandon()
		return
	}
	if radix.InOrder(from.Keys, !r.descending, stable) {
		pt.abandon()
		mirror(pt.home, 0, n/2)
		return
	}
	if radix.IsNumber[K]() && !stable {
		spare := policy.Borrow[K](p, n)
		defer spare.Return()
		radix.SortKeys(pt.home.Keys, from.Keys, spare.Data, pt.order, stream)
		return
	}
	if !pt.isAway {
		keys, vals := policy.Borrow[K](p, n), policy.Borrow[V](p, n)
		defer keys.Return()
		defer vals.Return()
		from = radix.Columns[K, V]{Keys: keys.Data, Vals: vals.Data}
		from.CopyFrom(pt.home)
	}
	words := policy.Borrow[uint64](p, 2*n)
	defer words.Return()
	radix.SortPairs(pt.home, from, words.Data[:n], words.Data[n:], pt.order)
}
