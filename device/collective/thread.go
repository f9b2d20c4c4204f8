package collective

import (
	"cmp"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/exec/scratch"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
)

// BlockReduce returns, to every thread, the block's values combined in order of ID.
func BlockReduce[T any](t *device.Thread, v T, o op.Op[T]) T {
	return device.BlockCollective(t, v, func(values []T) { kernel.Fill(values, Reduce(t, values, o)) })
}

// WarpReduce returns, to every lane, the lanes' values combined in order of rank.
func WarpReduce[T any](l device.Lanes, v T, o op.Op[T]) T {
	return device.WarpCollective(l, v, func(values []T) { kernel.Fill(values, Reduce(l.Thread(), values, o)) })
}

// BlockInclusiveScan returns the values of the threads up to and including the caller, combined.
func BlockInclusiveScan[T any](t *device.Thread, v T, o op.Op[T]) T {
	return device.BlockCollective(t, v, func(values []T) { InclusiveScan(t, values, o) })
}

// WarpInclusiveScan returns the values of the lanes up to and including the caller, combined.
func WarpInclusiveScan[T any](l device.Lanes, v T, o op.Op[T]) T {
	return device.WarpCollective(l, v, func(values []T) { InclusiveScan(l.Thread(), values, o) })
}

// BlockExclusiveScan returns init combined with the values of the threads before
// the caller, and with those of all threads. Every thread passes the same init.
func BlockExclusiveScan[T any](t *device.Thread, v, init T, o op.Op[T]) (prefix, total T) {
	got := device.BlockCollective(t, [2]T{v}, func(slots [][2]T) { scanWithTotal(t, slots, init, o) })
	return got[0], got[1]
}

// WarpExclusiveScan is [BlockExclusiveScan] for lanes.
func WarpExclusiveScan[T any](l device.Lanes, v, init T, o op.Op[T]) (prefix, total T) {
	got := device.WarpCollective(l, [2]T{v}, func(slots [][2]T) { scanWithTotal(l.Thread(), slots, init, o) })
	return got[0], got[1]
}

func scanWithTotal[T any](t *device.Thread, slots [][2]T, init T, o op.Op[T]) {
	values := scratch.Borrow[T](nil, len(slots))
	defer values.Return()
	for i := range slots {
		values.Data[i] = slots[i][0]
	}
	total := ExclusiveScan(t, values.Data, init, o)
	for i, prefix := range values.Data {
		slots[i] = [2]T{prefix, total}
	}
}

// BlockSort returns the least key to the first thread, the next to the second, and so on.
func BlockSort[K cmp.Ordered](t *device.Thread, key K) K {
	return device.BlockCollective(t, key, func(keys []K) { Sort(t, keys) })
}

// WarpSort is [BlockSort] for lanes.
func WarpSort[K cmp.Ordered](l device.Lanes, key K) K {
	return device.WarpCollective(l, key, func(keys []K) { Sort(l.Thread(), keys) })
}

// BlockSortPairs is a stable [BlockSort] that moves each val with its key.
func BlockSortPairs[K cmp.Ordered, V any](t *device.Thread, key K, val V) (K, V) {
	got := device.BlockCollective(t, pair[K, V]{key: key, val: val}, func(pairs []pair[K, V]) { sortPairs(pairs) })
	return got.key, got.val
}

// WarpSortPairs is [BlockSortPairs] for lanes.
func WarpSortPairs[K cmp.Ordered, V any](l device.Lanes, key K, val V) (K, V) {
	got := device.WarpCollective(l, pair[K, V]{key: key, val: val}, func(pairs []pair[K, V]) { sortPairs(pairs) })
	return got.key, got.val
}

// BlockHistogram is [Histogram] of one bin from each thread. All pass the same
// counts, usually in shared memory, and may read them afterwards.
func BlockHistogram[C, I op.Integer](t *device.Thread, counts []C, bin I) {
	device.BlockCollective(t, bin, func(bins []I) { Histogram(t, counts, bins) })
}

// WarpHistogram is [BlockHistogram] for lanes.
func WarpHistogram[C, I op.Integer](l device.Lanes, counts []C, bin I) {
	device.WarpCollective(l, bin, func(bins []I) { Histogram(l.Thread(), counts, bins) })
}
