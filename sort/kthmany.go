package sort

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// KthMany sets dst[i] to the key that would be at index ranks[i] if keys were sorted, and leaves keys alone.
// The ranks may repeat and be in any order: those of the percentiles are i*(len(keys)-1)/100.
// dst has the length of ranks, and overlaps neither input.
//
// It counts the keys in a few thousand ranges, and sorts only the ranges that hold a rank. So
// a hundred ranks cost about as much as four calls of [Kth], and no number much more than a sort.
// Scratch memory is two bytes a key, and what a sort of a copy of those ranges takes.
func KthMany[K cmp.Ordered, I op.Integer](p policy.Policy, dst, keys []K, ranks []I) error {
	const fn = "sort.KthMany"
	if err := check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("keys", keys), jobs.Slice("ranks", ranks)),
		check.SameLen(fn, "dst", dst, "ranks", ranks),
		check.Disjoint(fn, "dst", dst, "keys", keys),
		check.Disjoint(fn, "dst", dst, "ranks", ranks),
	); err != nil {
		return err
	}
	if p.IsGPU() {
		return kthManyOnGPU(p, fn, backend.Named("dst", dst), backend.Named("keys", keys), backend.Named("ranks", ranks))
	}
	places := policy.Borrow[int](p, len(ranks))
	defer places.Return()
	if err := jobs.Try(p, jobs.Builtin[I](fn, len(ranks)), func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			if uint64(ranks[i]) >= uint64(len(keys)) {
				return check.Invalid(fn, "ranks[%d] is %d, outside [0, len(keys)), which is [0, %d)", i, ranks[i], len(keys))
			}
			places.Data[i] = int(ranks[i])
		}
		return nil
	}); err != nil {
		return err
	}
	return kthMany(p, fn, dst, keys, places.Data)
}

// fewRanks is how many calls of kth cost no more than counting the keys in buckets.
const fewRanks = 3

// kthMany overwrites places.
func kthMany[K cmp.Ordered](p policy.Policy, fn string, dst, keys []K, places []int) (err error) {
	if len(places) <= fewRanks {
		for i := 0; i < len(places) && err == nil; i++ {
			dst[i], err = kth(p, fn, keys, places[i])
		}
		return err
	}
	var kept policy.Loan[K]
	defer func() { kept.Return() }()
	if buckets := min(len(keys)/(4*samplesPerBucket), maxBuckets); len(keys) > leafLen() && len(places) < buckets {
		err = keepBuckets(p, fn, &kept, keys, places, buckets)
	} else {
		kept = policy.Borrow[K](p, len(keys))
		err = p.Run(jobs.Builtin[K](fn, len(keys)), func(t policy.Tile) { copy(kept.Data[t.Lo:t.Hi], keys[t.Lo:]) })
	}
	if err == nil {
		err = sortKeys(p, request{name: fn}, kept.Data)
	}
	if err != nil {
		return err
	}
	return p.Run(jobs.Builtin[K](fn, len(dst)), func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			dst[i] = kept.Data[places[i]]
		}
	})
}

// keepBuckets borrows kept, fills it with the keys of the buckets that hold a place, and makes the places count only those.
func keepBuckets[K cmp.Ordered](p policy.Policy, fn string, kept *policy.Loan[K], keys []K, places []int, buckets int) error {
	ids := policy.Borrow[uint16](p, len(keys))
	defer ids.Return()
	counts, err := countBuckets(p, fn, ids.Data, keys, buckets)
	if err != nil {
		return err
	}
	starts, skipped, wanted := make([]int, len(counts)+1), make([]int, len(counts)+1), make([]bool, len(counts))
	for id, count := range counts {
		starts[id+1] = starts[id] + count
	}
	bucketOf := func(place int) int {
		next, _ := slices.BinarySearch(starts, place+1)
		return next - 1
	}
	for _, place := range places {
		wanted[bucketOf(place)] = true
	}
	for id, count := range counts {
		skipped[id+1] = skipped[id] + count*kernel.Bit(!wanted[id])
	}
	for i, place := range places {
		places[i] -= skipped[bucketOf(place)]
	}
	*kept = policy.Borrow[K](p, len(keys)-skipped[len(counts)])
	_, err = jobs.Append(p, jobs.Builtin[K](fn, len(keys)), func(t policy.Tile, link policy.Link[int]) {
		loan := policy.Borrow[bool](p, t.Hi-t.Lo)
		defer loan.Return()
		flags, wanted := loan.Data, wanted
		for i, id := range ids.Data[t.Lo:t.Hi] {
			flags[i] = wanted[id]
		}
		buffer := policy.Borrow[K](p, len(flags))
		defer buffer.Return()
		own := buffer.Data[:kernel.Compress(buffer.Data, keys[t.Lo:t.Hi], flags, true)]
		copy(kept.Data[link.LookBack(len(own)):], own)
	})
	return err
}

// countBuckets divides the keys by their order into about so many buckets. It sets ids to the bucket of each, and returns their sizes.
func countBuckets[K cmp.Ordered](p policy.Policy, fn string, ids []uint16, keys []K, buckets int) ([]int, error) {
	loan := policy.Borrow[radix.Splitter](p, 1)
	defer loan.Return()
	splitter, stem := &loan.Data[0], radix.Stem{}
	if err := p.Run(policy.Job{Name: fn, N: 1}, func(policy.Tile) {
		sample, ranks := policy.Borrow[K](p, buckets*samplesPerBucket), policy.Borrow[uint64](p, buckets*samplesPerBucket)
		defer sample.Return()
		defer ranks.Return()
		drawSample(p, sample.Data, keys, rand.New(rand.NewPCG(1, uint64(len(keys)))))
		stem = radix.StemOf(sample.Data, radix.Order{})
		radix.Ranks(ranks.Data, sample.Data, radix.Order{}, stem)
		splitter.Fit(ranks.Data, buckets)
	}); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	counts := make([]int, splitter.Buckets)
	return counts, p.Run(policy.Job{Name: fn, N: len(keys), TileSize: 16 * tiling.Size()}, func(t policy.Tile) {
		own, ranks := policy.Borrow[int](p, len(counts)), policy.Borrow[uint64](p, tiling.Size())
		defer own.Return()
		defer ranks.Return()
		clear(own.Data)
		jobs.Within(p, t.Hi-t.Lo, func(lo, hi int) {
			part := ids[t.Lo+lo : t.Lo+hi]
			radix.Classify(splitter, part, keys[t.Lo+lo:t.Lo+hi], ranks.Data[:len(part)], radix.Order{}, stem)
			radix.Count(own.Data, part)
		})
		mu.Lock()
		defer mu.Unlock()
		for id, count := range own.Data {
			counts[id] += count
		}
	})
}
