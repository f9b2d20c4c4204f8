package sort

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/merge"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

func rows[K, V any](keys []K, vals []V) radix.Columns[K, V] {
	return radix.Columns[K, V]{Keys: keys, Vals: vals}
}

// keysOnly returns keys with values of no size, and the same capacity.
func keysOnly[K any](keys []K) radix.Columns[K, struct{}] {
	return rows(keys, make([]struct{}, len(keys), cap(keys)))
}

// callbackOf returns the comparator of an order, if it has one, for jobs.Reach.
func callbackOf[T any](order merge.Order[T]) jobs.Argument {
	cmp, _ := merge.Comparator(order)
	return jobs.Func("cmp", cmp)
}

// checkCallback refuses the order of a nil function.
func checkCallback[T any](fn string, order merge.Picker[T]) error {
	cmp, isFunc := merge.Comparator(order)
	return check.NotNil(fn, "cmp", isFunc && cmp == nil)
}

func combineKeys[T any](p policy.Policy, fn string, dst, a, b []T, order merge.Picker[T], rule merge.Rule) ([]T, error) {
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("a", a), jobs.Slice("b", b), callbackOf(order)); err != nil {
		return nil, err
	}
	room := check.Room(dst, largestResult(len(a), len(b), rule))
	if err := check.First(checkCallback(fn, order), check.Disjoint(fn, "dst", room, "a", a), check.Disjoint(fn, "dst", room, "b", b)); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return combineKeysOnGPU(p, fn, dst, a, b, order, rule)
	}
	if err := checkBothSorted(p, fn, plainInputs, a, b, order); err != nil {
		return nil, err
	}
	out, err := combine(p, fn, keysOnly(dst), keysOnly(a), keysOnly(b), order, rule)
	return out.Keys, err
}

func combinePairs[K, V any](p policy.Policy, fn string, dst, a, b radix.Columns[K, V], order merge.Picker[K], rule merge.Rule) ([]K, []V, error) {
	most := largestResult(len(a.Keys), len(b.Keys), rule)
	if err := check.First(checkCallback(fn, order), checkMergedPairs(fn, rows(check.Room(dst.Keys, most), check.Room(dst.Vals, most)), a, b), reachPairs(p, fn, dst, a, b, order)); err != nil {
		return nil, nil, err
	}
	if p.IsGPU() {
		return combinePairsOnGPU(p, fn, dst, a, b, order, rule)
	}
	if err := checkBothSorted(p, fn, pairedInputs, a.Keys, b.Keys, order); err != nil {
		return nil, nil, err
	}
	out, err := combine(p, fn, dst, a, b, order, rule)
	return out.Keys, out.Vals, err
}

func checkMergedPairs[K, V any](fn string, dst, a, b radix.Columns[K, V]) error {
	apart := func(side string, in radix.Columns[K, V]) error {
		keys, vals := side+"Keys", side+"Vals"
		return check.First(
			check.SameLen(fn, keys, in.Keys, vals, in.Vals),
			check.Disjoint(fn, "dstKeys", dst.Keys, keys, in.Keys), check.Disjoint(fn, "dstKeys", dst.Keys, vals, in.Vals),
			check.Disjoint(fn, "dstVals", dst.Vals, keys, in.Keys), check.Disjoint(fn, "dstVals", dst.Vals, vals, in.Vals),
		)
	}
	return check.First(apart("a", a), apart("b", b), check.Disjoint(fn, "dstKeys", dst.Keys, "dstVals", dst.Vals))
}

func largestResult(a, b int, rule merge.Rule) int {
	switch rule {
	case intersectionRule:
		return min(a, b)
	case differenceRule:
		return a
	default:
		return a + b
	}
}

// combine cuts a and b into tiles that keep matches together. Each tile lists
// what it keeps, looks back for its place in the output, and gathers.
func combine[K, V any](p policy.Policy, fn string, dst, a, b radix.Columns[K, V], order merge.Picker[K], rule merge.Rule) (out radix.Columns[K, V], err error) {
	job := mergeJob[K](fn, len(a.Keys)+len(b.Keys), order)
	type place struct{ a, b int }
	cuts := make([]place, job.Tiles()+1)
	if err := p.Run(job, func(t policy.Tile) {
		cut := &cuts[t.Index+1]
		cut.a, cut.b = merge.BalancedPath(order, a.Keys, b.Keys, t.Hi)
	}); err != nil {
		return out, err
	}
	for i := range job.Tiles() { // an inconsistent order must not make a tile negative or huge
		const slack = 2
		before, cut := cuts[i], &cuts[i+1]
		cut.a, cut.b = min(max(cut.a, before.a), before.a+job.TileSize+slack), min(max(cut.b, before.b), before.b+job.TileSize+slack)
	}
	withPicks := func(tile int, use func(picks []int32, a, b radix.Columns[K, V])) {
		from, to := cuts[tile], cuts[tile+1]
		a, b := a.Slice(from.a, to.a), b.Slice(from.b, to.b)
		picks := policy.Borrow[int32](p, len(a.Keys)+len(b.Keys))
		defer picks.Return()
		use(picks.Data[:order.PickSet(picks.Data, a.Keys, b.Keys, rule)], a, b)
	}

	length := largestResult(len(a.Keys), len(b.Keys), rule)
	if min(cap(dst.Keys), cap(dst.Vals)) < length {
		if length, err = jobs.Count(p, job, func(lo, _ int) (n int) {
			withPicks(lo/job.TileSize, func(picks []int32, _, _ radix.Columns[K, V]) { n = len(picks) })
			return n
		}); err != nil {
			return out, err
		}
	}
	dst = rows(kernel.Grow(dst.Keys, length), kernel.Grow(dst.Vals, length))
	total, err := jobs.Append(p, job, func(t policy.Tile, link policy.Link[int]) {
		withPicks(t.Index, func(picks []int32, a, b radix.Columns[K, V]) {
			at := link.LookBack(len(picks))
			lo, hi := min(at, length), min(at+len(picks), length) // an inconsistent order may pick more the second time
			gatherPicks(p, dst.Slice(lo, hi), picks[:hi-lo], a, b)
		})
	})
	if err != nil {
		return out, err
	}
	return dst.Slice(0, min(total, length)), nil
}

func gatherPicks[K, V any](p policy.Policy, dst radix.Columns[K, V], picks []int32, a, b radix.Columns[K, V]) {
	n := len(a.Keys) + len(b.Keys)
	keys, vals := policy.Borrow[K](p, n), policy.Borrow[V](p, n)
	defer keys.Return()
	defer vals.Return()
	merge.Gather(dst.Keys, picks, a.Keys, b.Keys, keys.Data)
	merge.Gather(dst.Vals, picks, a.Vals, b.Vals, vals.Data)
}
