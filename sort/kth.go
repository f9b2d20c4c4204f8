package sort

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Kth returns the key that would be at index k if keys were sorted, and leaves
// keys alone. The median is at len(keys)/2.
//
// It brackets the answer from a sample, and in one pass counts the keys below
// the bracket and keeps the few inside (Floyd and Rivest, 1975). If the bracket
// misses, which is rare, it sorts a copy. Otherwise scratch memory is a quarter of keys.
func Kth[K cmp.Ordered](p policy.Policy, keys []K, k int) (key K, err error) {
	const fn = "sort.Kth"
	if err := jobs.Reach(p, fn, jobs.Slice("keys", keys)); err != nil {
		return key, err
	}
	if k < 0 || k >= len(keys) {
		return key, check.Invalid(fn, "k is %d, outside [0, len(keys)), which is [0, %d)", k, len(keys))
	}
	if p.IsGPU() {
		found := make([]K, 1)
		err = selectKeysOnGPU(p, request{name: fn}, found, keys, k)
		return found[0], err
	}
	return kth(p, fn, keys, k)
}

func kth[K cmp.Ordered](p policy.Policy, fn string, keys []K, k int) (key K, err error) {
	if len(keys) > leafLen()/2 {
		key, found, err := kthByBracket(p, fn, keys, k)
		if found || err != nil {
			return key, err
		}
	}
	sorted := policy.Borrow[K](p, len(keys))
	defer sorted.Return()
	if err = p.Run(jobs.Builtin[K](fn, len(keys)), func(t policy.Tile) { copy(sorted.Data[t.Lo:t.Hi], keys[t.Lo:]) }); err == nil {
		err = sortKeys(p, request{name: fn}, sorted.Data)
	}
	if err != nil {
		return key, err
	}
	return sorted.Data[k], nil
}

// A rankCount counts keys by where they are against a bracket.
type rankCount struct{ below, atLow, inside, atHigh int }

func (a rankCount) plus(b rankCount) rankCount {
	return rankCount{a.below + b.below, a.atLow + b.atLow, a.inside + b.inside, a.atHigh + b.atHigh}
}

func kthByBracket[K cmp.Ordered](p policy.Policy, fn string, keys []K, k int) (key K, found bool, err error) {
	low, high, err := bracket(p, fn, keys, k)
	if err != nil {
		return key, false, err
	}
	kept := policy.Borrow[K](p, len(keys)/4)
	defer kept.Return()
	total, err := policy.Chain(p, jobs.Builtin[K](fn, len(keys)), rankCount{}, rankCount.plus, func(t policy.Tile, link policy.Link[rankCount]) {
		buffer := policy.Borrow[K](p, t.Hi-t.Lo)
		defer buffer.Return()
		own := countRanks(p, buffer.Data, keys[t.Lo:t.Hi], low, high)
		copy(kept.Data[min(link.LookBack(own).inside, len(kept.Data)):], buffer.Data[:own.inside])
	})
	switch k -= total.below; {
	case err != nil || k < 0 || total.inside > len(kept.Data):
		return key, false, err
	case k < total.atLow:
		return low, true, nil
	case k < total.atLow+total.inside:
		key, err = kth(p, fn, kept.Data[:total.inside], k-total.atLow)
		return key, true, err
	default:
		return high, k < total.atLow+total.inside+total.atHigh, nil
	}
}

// bracket returns two keys that the k-th is all but sure to lie between. The
// sample is fixed, so that which of -0 and +0 is found does not vary.
func bracket[K cmp.Ordered](p policy.Policy, fn string, keys []K, k int) (low, high K, err error) {
	n := min(len(keys)/8+1, 2*tiling.Size(), leafLen())
	share := (float64(k) + 0.5) / float64(len(keys))
	margin := 4.5*math.Sqrt(float64(n)*share*(1-share)) + 8
	first, last := int(math.Floor(float64(n)*share-margin)), int(float64(n)*share+margin)
	err = p.Run(policy.Job{Name: fn, N: 1}, func(policy.Tile) {
		sample := policy.Borrow[K](p, n)
		defer sample.Return()
		drawSample(p, sample.Data, keys, rand.New(rand.NewPCG(1, uint64(len(keys)))))
		_ = sortKeys(p.Sequential(), request{name: fn}, sample.Data) // only the context can stop it, and Run reports that
		low, high = sample.Data[max(first, 0)], sample.Data[min(last, n-1)]
	})
	if err == nil && first < 0 {
		low, err = extremeKey(p, fn, keys, false)
	}
	if err == nil && last >= n {
		high, err = extremeKey(p, fn, keys, true)
	}
	return low, high, err
}

func extremeKey[K cmp.Ordered](p policy.Policy, fn string, keys []K, greatest bool) (key K, err error) {
	// The first such key, since the kernels may return either zero.
	at, err := jobs.ArgExtreme(p, jobs.Builtin[K](fn, len(keys)), keys, greatest)
	if err != nil {
		return key, err
	}
	return keys[at], nil
}

// countRanks counts a tile, and puts the keys strictly inside the bracket in buffer.
func countRanks[K cmp.Ordered](p policy.Policy, buffer, tile []K, low, high K) (c rankCount) {
	if low != low { // NaNs come first, and no interval holds them
		for _, x := range tile {
			buffer[c.inside] = x
			c.atLow, c.inside, c.atHigh = c.atLow+kernel.Bit(x != x), c.inside+kernel.Bit(x < high), c.atHigh+kernel.Bit(x == high)
		}
		return c
	}
	flags := policy.Borrow[bool](p, len(tile))
	defer flags.Return()
	kernel.NewInterval(low, kernel.Greatest(tile), false).Mark(flags.Data, tile)
	c.below = kernel.CountTrue(flags.Data)
	kernel.NewInterval(low, high, true).Mark(flags.Data, tile)
	for _, x := range buffer[:kernel.Compress(buffer, tile, flags.Data, true)] {
		isLow, isHigh := kernel.Bit(x == low), kernel.Bit(x == high)
		buffer[c.inside] = x
		c.atLow, c.atHigh, c.inside = c.atLow+isLow, c.atHigh+isHigh&^isLow, c.inside+1-(isLow|isHigh)
	}
	return c
}
