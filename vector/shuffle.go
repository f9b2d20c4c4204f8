package vector

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/multisplit"
	"github.com/godpp/godpp/policy"
)

// Shuffle copies src to dst in a uniformly random order that depends only on
// seed and the length. dst may be src, which takes scratch memory for a copy;
// it then keeps all its elements, however the call is stopped.
//
// Elements go to random buckets, and each bucket is shuffled in cache (Rao, 1961; Sandelius, 1962).
func Shuffle[T any](p policy.Policy, dst, src []T, seed uint64) error {
	const fn, maxBuckets = "vector.Shuffle", 1024
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("src", src)); err != nil {
		return err
	}
	if err := check.Elementwise(fn, dst, "src", src); err != nil {
		return err
	}
	key, buckets := mix(seed), min(len(src)/(2*tiling.Size())+1, maxBuckets)
	if p.IsGPU() {
		return backend.To(p, fn).Shuffle(backend.Named("dst", dst), backend.Named("src", src), buckets, key)
	}
	plan, err := multisplit.Count(p, fn, len(src), buckets, func(ids []uint16, lo int) []uint16 {
		for i := range ids { // any odds give a uniform shuffle
			ids[i] = uint16(randomAt(key, lo+i) >> 32 * uint64(buckets) >> 32)
		}
		return ids
	})
	defer plan.Release()
	if err != nil {
		return err
	}
	split := dst
	if raw.SameStart(dst, src) {
		spare := policy.Borrow[T](p, len(src))
		defer spare.Return()
		split = spare.Data
	}
	if err := multisplit.MoveSlice(p, plan, split, src); err != nil {
		return err
	}
	shuffleBucket := func(t policy.Tile) {
		lo, hi := plan.Offsets[t.Lo], plan.Offsets[t.Hi]
		out := dst[lo:hi]
		for i, x := range split[lo:hi] { // Fisher and Yates, inside out
			j := below(uint64(i+1), randomAt(key, len(src)+lo+i))
			out[i] = out[j]
			out[j] = x
		}
	}
	return jobs.Guard(func() error { return p.Run(policy.Job{Name: fn, N: buckets, TileSize: 1}, shuffleBucket) }, func() {
		if raw.SameStart(dst, src) {
			copy(dst, split)
		}
	})
}
