package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/quick"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// A part is some rows to be sorted into dst, which is the caller's memory.
// Radix sort moves them back and forth between dst and the same rows of a scratch copy.
type part[K cmp.Ordered, V any] struct {
	dst, scratch radix.Columns[K, V]
	// inScratch says which side holds every row. It is right at each point where the sort can be stopped.
	inScratch bool
	order     radix.Order
}

func (pt *part[K, V]) len() int { return len(pt.dst.Keys) }

// sides returns the side that has the rows, and the other.
func (pt *part[K, V]) sides() (from, to radix.Columns[K, V]) {
	if pt.inScratch {
		return pt.scratch, pt.dst
	}
	return pt.dst, pt.scratch
}

// copyBack puts the rows in dst as they are.
func (pt *part[K, V]) copyBack() {
	if pt.inScratch {
		pt.dst.CopyFrom(pt.scratch)
		pt.inScratch = false
	}
}

// copyBackByTiles is copyBack for a large part.
func (pt *part[K, V]) copyBackByTiles(p policy.Policy, r request) error {
	if !pt.inScratch {
		return nil
	}
	err := p.Run(jobs.Builtin[K](r.name, pt.len()), func(t policy.Tile) { pt.dst.Slice(t.Lo, t.Hi).CopyFrom(pt.scratch.Slice(t.Lo, t.Hi)) })
	pt.inScratch = err != nil
	return err
}

func sortRows[K cmp.Ordered, V any](p policy.Policy, r request, keys []K, vals []V) error {
	if len(keys) <= leafLen() && p.Inline() { // this part stays off the heap
		leaf := part[K, V]{dst: rows(keys, vals), order: r.order()}
		leaf.sortLeaf(p, r, false)
		return p.Context().Err()
	}
	whole := &part[K, V]{dst: rows(keys, vals), order: r.order()}
	return whole.sort(p, r, tiling.Streams[K](len(keys)))
}

// sort sorts the part into dst. If it is stopped, the rows are where inScratch says.
func (pt *part[K, V]) sort(p policy.Policy, r request, stream bool) error {
	switch chooseMethod[K, V](p, r, pt.len()) {
	case parallelQuick:
		return pt.sortByVectors(p, r)
	case radixSplit:
		return pt.sortBySplit(p, r, stream)
	default:
		return p.Run(policy.Job{Name: r.name, N: min(pt.len(), 1)}, func(policy.Tile) { pt.sortLeaf(p, r, stream) })
	}
}

// sortLeaf sorts a part that fits in cache. Nothing stops it half way.
func (pt *part[K, V]) sortLeaf(p policy.Policy, r request, stream bool) {
	n := pt.len()
	from, _ := pt.sides()
	switch method := chooseMethod[K, V](p, r, n); {
	case method == vectorNetwork:
		quick.SortKeys(pt.dst.Keys, from.Keys, nil, r.descending)
	case method == scalarNetwork:
		radix.SortKeys(pt.dst.Keys, from.Keys, nil, r.descending, false)
	case radix.InOrder(from.Keys, r.descending, false):
		pt.copyBack()
	case radix.InOrder(from.Keys, !r.descending, needsStable[K, V](r)):
		pt.copyBack()
		mirror(pt.dst, 0, n/2)
	case method == stableLeaf:
		pt.sortStably(p)
	default:
		spare := policy.Borrow[K](p, n)
		if method == quickLeaf {
			quick.SortKeys(pt.dst.Keys, from.Keys, spare.Data, r.descending)
		} else {
			radix.SortKeys(pt.dst.Keys, from.Keys, spare.Data, r.descending, stream)
		}
		spare.Return()
	}
	pt.inScratch = false
}

func (pt *part[K, V]) sortStably(p policy.Policy) {
	n, from := pt.len(), pt.scratch
	if !pt.inScratch {
		keys, vals := policy.Borrow[K](p, n), policy.Borrow[V](p, n)
		defer keys.Return()
		defer vals.Return()
		from = rows(keys.Data, vals.Data)
		from.CopyFrom(pt.dst)
	}
	words := policy.Borrow[uint64](p, 2*n)
	defer words.Return()
	radix.SortPairs(pt.dst, from, words.Data[:n], words.Data[n:], pt.order)
}
