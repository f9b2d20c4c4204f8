package sort

import (
	"cmp"
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// TopK sets dst to the len(dst) greatest of keys, greatest first, as a stable
// descending sort would start. It leaves keys alone, which is at least as long
// and does not overlap dst. For a small dst it is one pass over keys.
func TopK[K cmp.Ordered](p policy.Policy, dst, keys []K) error {
	const fn = "sort.TopK"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("keys", keys)); err != nil {
		return err
	}
	return selectKeys(p, request{name: fn, descending: true}, dst, keys)
}

// BottomK is [TopK] for the least keys, least first.
func BottomK[K cmp.Ordered](p policy.Policy, dst, keys []K) error {
	const fn = "sort.BottomK"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("keys", keys)); err != nil {
		return err
	}
	return selectKeys(p, request{name: fn}, dst, keys)
}

// TopKIndices is [TopK] for the keys' indices. I must hold len(keys)-1. For a
// large dst it takes the scratch memory that [Indices] would for as many.
func TopKIndices[I op.Integer, K cmp.Ordered](p policy.Policy, dst []I, keys []K) error {
	const fn = "sort.TopKIndices"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("keys", keys)); err != nil {
		return err
	}
	return selectIndices(p, request{name: fn, descending: true}, dst, keys)
}

// BottomKIndices is [TopKIndices] for the least keys, least first.
func BottomKIndices[I op.Integer, K cmp.Ordered](p policy.Policy, dst []I, keys []K) error {
	const fn = "sort.BottomKIndices"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("keys", keys)); err != nil {
		return err
	}
	return selectIndices(p, request{name: fn}, dst, keys)
}

// Partial moves the k least keys to the front, in order, and leaves the rest
// after them in any order. k is from 0 to len(keys). It costs as [BottomK] for a
// small k, and as a whole sort from len(keys)/32 up.
func Partial[K cmp.Ordered](p policy.Policy, keys []K, k int) error {
	const fn = "sort.Partial"
	if err := jobs.Reach(p, fn, jobs.Slice("keys", keys)); err != nil {
		return err
	}
	r := request{name: fn}
	if k < 0 || k > len(keys) {
		return check.Invalid(r.name, "k is %d, outside 0 to len(keys), which is %d", k, len(keys))
	}
	if k > len(keys)/32 || p.IsGPU() { // sorting them all is as fast
		return sortKeys(p, r, keys)
	}
	return selectRows(p, r, nil, nil, keys, k, asIndex[int], func(least []K, places []int) {
		// Front keys that are not among the least go to the places that the least leave.
		stays, displaced := make([]bool, k), 0
		for _, place := range places {
			if place < k {
				stays[place] = true
			}
		}
		for _, place := range places {
			if place >= k {
				displaced += slices.Index(stays[displaced:], false)
				keys[place] = keys[displaced]
				displaced++
			}
		}
		copy(keys, least)
	})
}

func selectKeys[K cmp.Ordered](p policy.Policy, r request, dst, keys []K) error {
	if err := checkSelection(r.name, dst, keys); err != nil {
		return err
	}
	if p.IsGPU() {
		return selectKeysOnGPU(p, r, dst, keys, 0)
	}
	return selectRows(p, r, dst, nil, keys, len(dst), func(int) struct{} { return struct{}{} }, func(best []K, _ []struct{}) { copy(dst, best) })
}

func selectIndices[I op.Integer, K cmp.Ordered](p policy.Policy, r request, dst []I, keys []K) error {
	if err := check.First(checkSelection(r.name, dst, keys), check.Fits[I](r.name, "dst", max(len(keys)-1, 0))); err != nil {
		return err
	}
	if p.IsGPU() {
		return selectIndicesOnGPU(p, r, dst, keys)
	}
	return selectRows(p, r, nil, dst, keys, len(dst), asIndex[I], func(_ []K, places []I) { copy(dst, places) })
}

func asIndex[I op.Integer](i int) I { return I(i) }

func checkSelection[T, K any](fn string, dst []T, keys []K) error {
	if len(dst) > len(keys) {
		return check.Invalid(fn, "len(dst) is %d, more than len(keys), which is %d", len(dst), len(keys))
	}
	return check.Disjoint(fn, "dst", dst, "keys", keys)
}

// selectRows gives use the first k keys of the stable order, each with the tag of its index.
// It sorts the keys that beat a threshold, and as few that equal it as make up k,
// in the given room if they fit.
func selectRows[K cmp.Ordered, V any](p policy.Policy, r request, keyRoom []K, tagRoom []V, keys []K, k int, tag func(i int) V, use func([]K, []V)) error {
	if k == 0 {
		return p.Run(policy.Job{Name: r.name}, func(policy.Tile) {})
	}
	// Short tiles keep most of them free of the best keys. The result does not depend on their size.
	const tilesPerKey, shortestTile = 16, 32
	job := jobs.Builtin[K](r.name, len(keys))
	if size := max(len(keys)/tilesPerKey/k, shortestTile); k <= len(keys)/size/4 {
		job.TileSize = min(job.TileSize, size)
	}
	winners := policy.Borrow[K](p, job.Tiles())
	defer winners.Return()
	if err := jobs.Winners(p, job, winners.Data, keys, r.descending); err != nil {
		return err
	}
	// The k-th best of the tiles' winners is a threshold too, and rules out most tiles.
	pool := keys
	if k <= job.Tiles()/4 {
		pool = winners.Data
	}
	rank := k - 1
	if r.descending {
		rank = len(pool) - k
	}
	key, err := kth(p, r.name, pool, rank)
	if err != nil {
		return err
	}
	cutoff := threshold[K]{key: key, descending: r.descending}

	type tally struct{ better, equal int }
	tallies := make([]tally, job.Tiles()+1)
	if err := p.Run(job, func(t policy.Tile) {
		if cutoff.compare(winners.Data[t.Index]) <= 0 {
			own := &tallies[t.Index+1]
			own.better, own.equal = cutoff.count(keys[t.Lo:t.Hi])
		}
	}); err != nil {
		return err
	}
	for i := range tallies[1:] {
		tallies[i+1] = tally{tallies[i].better + tallies[i+1].better, tallies[i].equal + tallies[i+1].equal}
	}
	better := tallies[len(tallies)-1].better
	best, tags := roomOrLoan(p, keyRoom, max(better, k)), roomOrLoan(p, tagRoom, max(better, k))
	defer best.Return()
	defer tags.Return()
	if err := p.Run(job, func(t policy.Tile) {
		next, end := tallies[t.Index], tallies[t.Index+1]
		for i := t.Lo; next.better < end.better || next.equal < min(end.equal, k-better); i++ {
			switch c := cutoff.compare(keys[i]); {
			case c < 0:
				best.Data[next.better], tags.Data[next.better] = keys[i], tag(i)
				next.better++
			case c == 0 && better+next.equal < k:
				best.Data[better+next.equal], tags.Data[better+next.equal] = keys[i], tag(i)
				next.equal++
			}
		}
	}); err != nil {
		return err
	}
	if err := sortRows(p, r, best.Data[:better], tags.Data[:better]); err != nil {
		return err
	}
	use(best.Data[:k], tags.Data[:k])
	return nil
}

func roomOrLoan[T any](p policy.Policy, room []T, n int) policy.Loan[T] {
	if len(room) >= n {
		return policy.Loan[T]{Data: room}
	}
	return policy.Borrow[T](p, n)
}

type threshold[K cmp.Ordered] struct {
	key        K
	descending bool
}

// compare returns a negative number if x goes before the threshold.
func (t threshold[K]) compare(x K) int {
	if t.descending {
		return cmp.Compare(t.key, x)
	}
	return cmp.Compare(x, t.key)
}

// count returns how many of keys go before the threshold, and how many equal it.
func (t threshold[K]) count(keys []K) (better, equal int) {
	above := 0
	if key := t.key; key != key {
		for _, x := range keys {
			equal += kernel.Bit(x != x)
		}
		above = len(keys) - equal
	} else {
		for _, x := range keys {
			above, equal = above+kernel.Bit(x > key), equal+kernel.Bit(x == key)
		}
	}
	if t.descending {
		return above, equal
	}
	return len(keys) - above - equal, equal
}
