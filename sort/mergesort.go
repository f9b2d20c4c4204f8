package sort

import (
	"cmp"
	"math/bits"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/merge"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Func sorts xs by cmp, which is called concurrently, O(n log n) times, and
// returns a negative number if a goes before b. Equal elements end up in any
// order. If cmp is not a consistent order, xs still keeps all its elements.
//
// A compiled cmp that only compares fields is not called. The sort is then by
// radix, and takes scratch memory as [By] does, and for two indices an element.
func Func[T any](p policy.Policy, xs []T, cmp func(a, b T) int) error {
	return sortFunc(p, "sort.Func", xs, cmp)
}

// StableFunc is [Func], with equal elements kept in their order.
func StableFunc[T any](p policy.Policy, xs []T, cmp func(a, b T) int) error {
	return sortFunc(p, "sort.StableFunc", xs, cmp)
}

// PairsFunc is [StableFunc] on keys, and moves vals[i] with keys[i]. The two have
// the same length and do not overlap. It takes scratch memory for two copies of the data.
func PairsFunc[K, V any](p policy.Policy, keys []K, vals []V, cmp func(a, b K) int) error {
	const fn = "sort.PairsFunc"
	if err := jobs.Reach(p, fn, jobs.Slice("keys", keys), jobs.Slice("vals", vals), jobs.Func("cmp", cmp)); err != nil {
		return err
	}
	if err := check.First(checkPairs(fn, keys, vals), check.NotNil(fn, "cmp", cmp == nil)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).SortFunc(keysAndVals(keys, vals), comparator(cmp))
	}
	if done, err := sortByFields(p, fn, keys, vals, cmp); done || err != nil {
		return err
	}
	return sortAsRows(p, fn, keys, vals, callbackBlockLen[merge.Row[K, V]](p, len(keys)), merge.RowOrderOf[K, V](cmp))
}

// callbackBlockLen shares out even a short slice, since a comparison's cost is
// unknown. The sort is stable, so its result does not depend on the blocks.
func callbackBlockLen[T any](p policy.Policy, n int) int {
	return min(tiling.SizeFor[T](), max(n/(2*p.Workers()), 2))
}

func sortFunc[T any](p policy.Policy, fn string, xs []T, cmp func(a, b T) int) error {
	if err := jobs.Reach(p, fn, jobs.Slice("xs", xs), jobs.Func("cmp", cmp)); err != nil {
		return err
	}
	if err := check.NotNil(fn, "cmp", cmp == nil); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).SortFunc(keysAlone("xs", xs), comparator(cmp))
	}
	if done, err := sortByFields(p, fn, xs, make([]struct{}, len(xs)), cmp); done || err != nil {
		return err
	}
	return mergeSort(p, fn, xs, merge.OrderOf(cmp), callbackBlockLen[T](p, len(xs)))
}

// MergeSort stably sorts keys by merge sort, in O(n log n).
func MergeSort[K cmp.Ordered](p policy.Policy, keys []K) error {
	const fn = "sort.MergeSort"
	if err := jobs.Reach(p, fn, jobs.Slice("keys", keys)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).SortFunc(keysAlone("keys", keys), nil)
	}
	if len(keys) <= tiling.SizeFor[K]() && p.Inline() {
		sortBlock(p, keys, keys, merge.Ordered[K]{})
		return nil
	}
	return mergeSort(p, fn, keys, merge.Ordered[K]{}, tiling.SizeFor[K]())
}

// MergeSortPairs is [Pairs] by merge sort. It takes scratch memory for two copies of the data.
func MergeSortPairs[K cmp.Ordered, V any](p policy.Policy, keys []K, vals []V) error {
	const fn = "sort.MergeSortPairs"
	if err := jobs.Reach(p, fn, jobs.Slice("keys", keys), jobs.Slice("vals", vals)); err != nil {
		return err
	}
	if err := checkPairs(fn, keys, vals); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).SortFunc(keysAndVals(keys, vals), nil)
	}
	byKey := merge.Func[merge.Row[K, V]](func(a, b merge.Row[K, V]) int { return cmp.Compare(a.Key, b.Key) })
	return sortAsRows(p, fn, keys, vals, tiling.SizeFor[merge.Row[K, V]](), byKey)
}

// sortAsRows merge-sorts a copy in which each key lies beside its value.
func sortAsRows[K, V any](p policy.Policy, fn string, keys []K, vals []V, blockLen int, byKey merge.Order[merge.Row[K, V]]) error {
	loan := policy.Borrow[merge.Row[K, V]](p, len(keys))
	defer loan.Return()
	rows, job := loan.Data, jobs.Builtin[merge.Row[K, V]](fn, len(keys))
	if err := p.Run(job, func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			rows[i] = merge.Row[K, V]{Val: vals[i], Key: keys[i]}
		}
	}); err != nil {
		return err
	}
	if err := mergeSort(p, fn, rows, byKey, blockLen); err != nil {
		return err
	}
	return jobs.Commit(p, job, func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			keys[i], vals[i] = rows[i].Key, rows[i].Val
		}
	})
}

// mergeSort sorts a power of two of equal blocks in cache, then merges them in
// rounds, back and forth between xs and a copy. A round only reads its source,
// so that always holds every element.
func mergeSort[T any](p policy.Policy, fn string, xs []T, order merge.Order[T], blockLen int) error {
	n := len(xs)
	if done, err := finishPresorted(p, policy.Job{Name: fn, N: n, TileSize: blockLen}, xs, order); done || err != nil {
		return err
	}
	rounds := bits.Len(uint(tiling.Count(n, blockLen) - 1))
	blocks := policy.Job{Name: fn, N: 1 << rounds, TileSize: 1}
	edge := func(block int) int { return block*(n>>rounds) + min(block, n%blocks.N) }

	spare := policy.Borrow[T](p, n)
	defer spare.Return()
	from, to := xs, spare.Data
	if rounds%2 == 1 {
		from, to = to, from
	}
	if err := p.Run(blocks, func(t policy.Tile) {
		sortBlock(p, from[edge(t.Lo):edge(t.Hi)], xs[edge(t.Lo):edge(t.Hi)], order)
	}); err != nil {
		return err
	}
	return jobs.Guard(func() error {
		for width := 1; width < blocks.N; width *= 2 {
			if err := mergePieces(p, blocks, order, func(t policy.Tile) piece[T] {
				first := t.Index &^ (2*width - 1)
				lo, middle, hi := edge(first), edge(first+width), edge(first+2*width)
				return piece[T]{to[lo:hi], from[lo:middle], from[middle:hi], edge(t.Lo) - lo, edge(t.Hi) - lo}
			}); err != nil {
				return err
			}
			from, to = to, from
		}
		return nil
	}, func() { copy(xs, from) })
}

// sortBlock sorts src into dst, which may be src. It writes dst only after the last comparison.
func sortBlock[T any](p policy.Policy, dst, src []T, order merge.Order[T]) {
	buffers := policy.Borrow[T](p, 2*len(src))
	defer buffers.Return()
	sorted, spare := buffers.Data[:len(src)], buffers.Data[len(src):]
	merge.Sort(order, sorted, spare, src)
	copy(dst, sorted)
}

// finishPresorted finishes a slice that is in order, or strictly in reverse.
func finishPresorted[T any](p policy.Policy, job policy.Job, xs []T, order merge.Order[T]) (done bool, err error) {
	for _, reversed := range []bool{false, true} {
		done, err = holdsThroughout(p, job, func(lo, hi int) bool {
			for i := lo + 1; i < hi; i++ {
				if order.Less(xs[i], xs[i-1]) != reversed {
					return false
				}
			}
			return true
		})
		if done && reversed {
			err = p.Run(jobs.Builtin[T](job.Name, len(xs)/2), func(t policy.Tile) { kernel.Mirror(xs, t.Lo, t.Hi) })
		}
		if done || err != nil {
			break
		}
	}
	return done, err
}
