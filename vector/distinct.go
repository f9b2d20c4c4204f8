package vector

import (
	"math/bits"
	"math/rand/v2"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// checkDistinct refuses an index that occurs twice. All the indices are in used.
func checkDistinct[I op.Integer](p policy.Policy, fn string, index []I, used span) error {
	// Past this many bits an index, a hash table is the smaller.
	const mostBits = 256
	if len(index) < 2 {
		return nil
	}
	if (used.hi-used.lo)/mostBits <= len(index) {
		if n, err := countDistinct(p, fn, index, used); err != nil || n == len(index) {
			return err
		}
	}
	return findRepeat(p, fn, index)
}

// countDistinct marks the indices in a bitmap for each worker, and counts the bits of their union.
func countDistinct[I op.Integer](p policy.Policy, fn string, index []I, used span) (int, error) {
	job, words := jobs.Builtin[I](fn, len(index)), tiling.Count(used.hi-used.lo, 64)
	workers := min(p.WorkersFor(job), max(len(index)/2/words, 1))
	loan := policy.Borrow[uint64](p, workers*words)
	defer loan.Return()
	bitmaps := loan.Data
	if jobs.FitsInline(p, job) {
		clear(bitmaps)
		mark(bitmaps, index, used.lo)
		return countUnion(bitmaps, words, 0, words), nil
	}
	if err := p.Run(jobs.Builtin[uint64](fn, len(bitmaps)), func(t policy.Tile) { clear(bitmaps[t.Lo:t.Hi]) }); err != nil {
		return 0, err
	}
	if err := p.WithWorkers(workers).Run(job, func(t policy.Tile) { mark(bitmaps[t.Worker*words:], index[t.Lo:t.Hi], used.lo) }); err != nil {
		return 0, err
	}
	return jobs.Count(p, jobs.Builtin[uint64](fn, words), func(lo, hi int) int { return countUnion(bitmaps, words, lo, hi) })
}

func mark[I op.Integer](bitmap []uint64, index []I, first int) {
	for _, i := range index {
		place := uint(int(i) - first)
		bitmap[place/64] |= 1 << (place % 64)
	}
}

// countUnion counts the bits of the words [lo, hi) that are set in any of the bitmaps, which lie stride apart.
func countUnion(bitmaps []uint64, stride, lo, hi int) (n int) {
	for i := lo; i < hi; i++ {
		var union uint64
		for at := i; at < len(bitmaps); at += stride {
			union |= bitmaps[at]
		}
		n += bits.OnesCount64(union)
	}
	return n
}

// findRepeat refuses the first index that has occurred before. It puts them in a hash table, in order.
func findRepeat[I op.Integer](p policy.Policy, fn string, index []I) error {
	loan := policy.Borrow[int](p, 2*len(index))
	defer loan.Return()
	slots := loan.Data // a place in index plus one, or 0
	if err := p.Run(jobs.Builtin[int](fn, len(slots)), func(t policy.Tile) { clear(slots[t.Lo:t.Hi]) }); err != nil {
		return err
	}
	seed := rand.Uint64()
	return jobs.Try(p.WithWorkers(1), jobs.Builtin[I](fn, len(index)), func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			slot := int(below(uint64(len(slots)), mix(seed+uint64(index[i]))))
			for ; slots[slot] != 0; slot = (slot + 1) % len(slots) {
				if earlier := slots[slot] - 1; index[earlier] == index[i] {
					return check.Invalid(fn, "index[%d] and index[%d] are both %d, but the indices must be distinct", earlier, i, index[i])
				}
			}
			slots[slot] = i + 1
		}
		return nil
	})
}
