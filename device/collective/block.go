// Package collective holds what a warp or a block computes together, as in CUB:
// reduce, scan, sort and histogram.
//
// A kernel in the block form has the values of its threads in a slice, and calls
// [Reduce] and its like on it, or on values[w.Lo:w.Hi] for a warp w. A kernel in
// the thread form calls [BlockReduce], [WarpReduce] and their like from each
// thread. Those gather the values and call the former, so both forms give the
// same bits, for the cost of one barrier. Threads that have returned take no part.
//
// A bad argument ends the launch with an error that wraps [device.ErrInvalid].
package collective

import (
	"cmp"
	"slices"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/scratch"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
)

// Reduce combines the values in order, or returns o's identity for none.
func Reduce[T any](s device.Scope, values []T, o op.Op[T]) T {
	k, size := operator(s, "collective.Reduce", o), tiling.SizeFor[T]()
	total := k.Fold(values[:min(size, len(values))])
	for lo := size; lo < len(values); lo += size {
		total = k.Apply(total, k.Fold(values[lo:min(lo+size, len(values))]))
	}
	return total
}

// InclusiveScan sets values[i] to values[0] through values[i], combined by o.
func InclusiveScan[T any](s device.Scope, values []T, o op.Op[T]) {
	scan(operator(s, "collective.InclusiveScan", o), values, kernel.ScanTile[T]{}, kernel.Carry[T]{})
}

// ExclusiveScan sets values[i] to init and values[0] through values[i-1],
// combined by o. The total combines init and all the values.
func ExclusiveScan[T any](s device.Scope, values []T, init T, o op.Op[T]) (total T) {
	k := operator(s, "collective.ExclusiveScan", o)
	return scan(k, values, kernel.ScanTile[T]{Exclusive: true, Init: init}, kernel.Carry[T]{Value: init, Valid: true})
}

func scan[T any](k kernel.Operator[T], values []T, tile kernel.ScanTile[T], carry kernel.Carry[T]) T {
	for part := range slices.Chunk(values, tiling.SizeFor[T]()) {
		tile.Dst, tile.Src = part, part
		carry = k.Scan(tile, carry)
	}
	return carry.Value
}

func operator[T any](s device.Scope, fn string, o op.Op[T]) kernel.Operator[T] {
	k := kernel.Handle[T](o).Operator()
	must(s, kernel.CheckOperator(fn, k))
	return k
}

func must(s device.Scope, err error) {
	if err != nil {
		device.Abort(s, err)
	}
}

// Sort sorts keys in the order of [cmp.Compare], in O(n log n).
func Sort[K cmp.Ordered](_ device.Scope, keys []K) { slices.Sort(keys) }

// SortPairs is a stable [Sort] that moves each of vals with its key.
func SortPairs[K cmp.Ordered, V any](s device.Scope, keys []K, vals []V) {
	const fn = "collective.SortPairs"
	must(s, check.First(check.SameLen(fn, "keys", keys, "vals", vals), check.Disjoint(fn, "keys", keys, "vals", vals)))
	pairs := scratch.Borrow[pair[K, V]](nil, len(keys))
	defer pairs.Return()
	for i := range keys {
		pairs.Data[i] = pair[K, V]{key: keys[i], val: vals[i]}
	}
	sortPairs(pairs.Data)
	for i, p := range pairs.Data {
		keys[i], vals[i] = p.key, p.val
	}
}

type pair[K cmp.Ordered, V any] struct {
	key  K
	val  V
	rank int
}

// sortPairs breaks ties by rank, which is faster than the stable sort's rotations.
func sortPairs[K cmp.Ordered, V any](pairs []pair[K, V]) {
	for i := range pairs {
		pairs[i].rank = i
	}
	slices.SortFunc(pairs, func(a, b pair[K, V]) int {
		if order := cmp.Compare(a.key, b.key); order != 0 {
			return order
		}
		return a.rank - b.rank
	})
}

// Histogram sets counts[i] to how many of bins equal i. It skips a bin that is out of range.
func Histogram[C, I op.Integer](s device.Scope, counts []C, bins []I) {
	const fn = "collective.Histogram"
	must(s, check.First(check.Fits[C](fn, "counts", len(bins)), check.Disjoint(fn, "counts", counts, "bins", bins)))
	clear(counts)
	for _, bin := range bins {
		if bin >= 0 && uint64(bin) < uint64(len(counts)) {
			counts[bin]++
		}
	}
}
