package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/segments"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// SegmentedTopK is [TopK] within each segment keys[offsets[i]:offsets[i+1]]. It returns the k greatest of each,
// or all of one that is shorter, end to end as by append(dst[:0], ...). It sets dstOffsets, which is as long
// as offsets, to the bounds of each segment's result. The outputs overlap neither each other nor an input.
//
// offsets rises to len(keys). For a small k it is one pass over keys, however the segments' lengths vary.
func SegmentedTopK[K cmp.Ordered, I op.Integer](p policy.Policy, dst []K, dstOffsets []I, keys []K, offsets []I, k int) ([]K, error) {
	return selectInSegments(p, request{name: "sort.SegmentedTopK", descending: true}, dst, dstOffsets, keys, offsets, k, false, storeKeys[K])
}

// SegmentedBottomK is [SegmentedTopK] for the least keys, least first.
func SegmentedBottomK[K cmp.Ordered, I op.Integer](p policy.Policy, dst []K, dstOffsets []I, keys []K, offsets []I, k int) ([]K, error) {
	return selectInSegments(p, request{name: "sort.SegmentedBottomK"}, dst, dstOffsets, keys, offsets, k, false, storeKeys[K])
}

// SegmentedTopKIndices is [SegmentedTopK] for the keys' indices, which count from the start of keys and not of the segment.
func SegmentedTopKIndices[I op.Integer, K cmp.Ordered](p policy.Policy, dst, dstOffsets []I, keys []K, offsets []I, k int) ([]I, error) {
	return selectInSegments(p, request{name: "sort.SegmentedTopKIndices", descending: true}, dst, dstOffsets, keys, offsets, k, true, storeIndices[I, K])
}

// SegmentedBottomKIndices is [SegmentedTopKIndices] for the least keys, least first.
func SegmentedBottomKIndices[I op.Integer, K cmp.Ordered](p policy.Policy, dst, dstOffsets []I, keys []K, offsets []I, k int) ([]I, error) {
	return selectInSegments(p, request{name: "sort.SegmentedBottomKIndices"}, dst, dstOffsets, keys, offsets, k, true, storeIndices[I, K])
}

func storeKeys[K any](dst, best []K, _ []int, _ int) { copy(dst, best) }

func storeIndices[I op.Integer, K any](dst []I, _ []K, places []int, start int) {
	for i, place := range places {
		dst[i] = I(start + place)
	}
}

// selectInSegments has store write each segment's result from its best keys, their places in it, and its start.
func selectInSegments[T any, K cmp.Ordered, I op.Integer](p policy.Policy, r request, dst []T, dstOffsets []I, keys []K, offsets []I, k int,
	wantsIndices bool, store func(dst []T, best []K, places []int, start int),
) ([]T, error) {
	if err := checkSegmentSelection(p, r.name, dst, dstOffsets, keys, offsets, k); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return selectInSegmentsOnGPU(p, r, dst, dstOffsets, backend.Named("keys", keys), offsets, k, wantsIndices)
	}
	if err := segments.CheckOffsets(p, r.name, offsets, "keys", len(keys)); err != nil {
		return nil, err
	}
	total, err := boundResults(p, r.name, dstOffsets, offsets, k)
	if err != nil {
		return nil, err
	}
	dst = kernel.Grow(dst, total)
	selectLong := func(p policy.Policy, i int) error {
		out := dst[dstOffsets[i]:dstOffsets[i+1]]
		return selectRows(p, r, nil, nil, keys[offsets[i]:offsets[i+1]], len(out), asIndex[int], func(best []K, places []int) { store(out, best, places, int(offsets[i])) })
	}
	shared := max(leafLen(), len(keys)/(4*p.Workers())) // the length above which workers share a segment
	job := policy.Job{Name: r.name, N: segments.Steps(offsets), TileSize: tiling.Size()}
	long := make([]int, job.Tiles()) // one more than the index of a shared segment, of which a tile can end only one
	err = p.Run(job, func(t policy.Tile) {
		best, places := policy.Borrow[K](p, min(leafLen(), len(keys))), policy.Borrow[int](p, min(leafLen(), len(keys)))
		defer best.Return()
		defer places.Return()
		first, _ := segments.After(offsets, t.Lo)
		last, _ := segments.After(offsets, t.Hi)
		for i := first; i < last; i++ {
			switch segment, out := keys[offsets[i]:offsets[i+1]], dst[dstOffsets[i]:dstOffsets[i+1]]; {
			case len(out) == 0:
			case len(segment) > shared:
				long[t.Index] = i + 1
			case selectLeaf(p, r, best.Data, places.Data, segment, len(out)):
				store(out, best.Data[:len(out)], places.Data[:len(out)], int(offsets[i]))
			default:
				_ = selectLong(p.Sequential(), i) // only the context can stop it, and Run reports that
			}
		}
	})
	for _, after := range long {
		if after > 0 && err == nil {
			err = selectLong(p, after-1)
		}
	}
	if err != nil {
		return nil, err
	}
	return dst, nil
}

func checkSegmentSelection[T, K any, I op.Integer](p policy.Policy, fn string, dst []T, dstOffsets []I, keys []K, offsets []I, k int) error {
	most := len(keys)
	if count := len(offsets) - 1; count <= 0 || k <= most/count {
		most = max(count, 0) * max(k, 0)
	}
	room := check.Room(dst, most)
	return check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("dstOffsets", dstOffsets), jobs.Slice("keys", keys), jobs.Slice("offsets", offsets)),
		check.NotNegative(fn, "k", k),
		check.SameLen(fn, "dstOffsets", dstOffsets, "offsets", offsets),
		check.Disjoint(fn, "dst", room, "dstOffsets", dstOffsets),
		check.Disjoint(fn, "dst", room, "keys", keys),
		check.Disjoint(fn, "dst", room, "offsets", offsets),
		check.Disjoint(fn, "dstOffsets", dstOffsets, "keys", keys),
		check.Disjoint(fn, "dstOffsets", dstOffsets, "offsets", offsets),
	)
}

// boundResults sets dstOffsets to the bounds of up to k elements of each segment, and returns the last.
func boundResults[I op.Integer](p policy.Policy, fn string, dstOffsets, offsets []I, k int) (int, error) {
	return jobs.Append(p, jobs.Builtin[I](fn, len(offsets)), func(t policy.Tile, link policy.Link[int]) {
		own := 0
		for i := t.Lo; i < t.Hi; i++ {
			own += min(int(offsets[i]-offsets[max(i-1, 0)]), k)
			dstOffsets[i] = I(own)
		}
		before := I(link.LookBack(own))
		for i := t.Lo; i < t.Hi; i++ {
			dstOffsets[i] += before
		}
	})
}

// selectLeaf starts best and places with the first k keys of the stable order and their indices, if keys fits in them and k suits a simple method.
func selectLeaf[K cmp.Ordered](p policy.Policy, r request, best []K, places []int, keys []K, k int) (done bool) {
	const mostInserted, leastSortedShare = 32, 16
	switch n := len(keys); {
	case n > len(best):
		return false
	case k <= mostInserted:
		insertBest(best[:k], places[:k], keys, r.descending)
	case k >= n/leastSortedShare:
		numberKeys(places, best, keys, 0, n)
		leaf := part[K, int]{dst: rows(best[:n], places[:n]), order: r.order()}
		leaf.sortLeaf(p, r, false)
	default:
		return false
	}
	return true
}

// insertBest is an insertion sort that keeps only the first len(best) keys, with their indices.
func insertBest[K cmp.Ordered](best []K, places []int, keys []K, descending bool) {
	last := len(best) - 1
	for i := 0; i < len(keys); i++ {
		if i > last { // pass over those that are no better, as far as that shows without a test for NaN
			if worst := best[last]; descending {
				for i < len(keys) && keys[i] <= worst {
					i++
				}
			} else {
				for i < len(keys) && keys[i] >= worst {
					i++
				}
			}
			if i == len(keys) || !precedes(keys[i], best[last], descending) {
				continue
			}
		}
		at := min(i, last)
		for ; at > 0 && precedes(keys[i], best[at-1], descending); at-- {
			best[at], places[at] = best[at-1], places[at-1]
		}
		best[at], places[at] = keys[i], i
	}
}

func precedes[K cmp.Ordered](a, b K, descending bool) bool {
	if descending {
		return cmp.Less(b, a)
	}
	return cmp.Less(a, b)
}
