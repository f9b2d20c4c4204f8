package sort

import (
	"cmp"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel/merge"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Merge merges the sorted slices a and b into dst, which is as long as both
// and overlaps neither. Of equal keys, those of a come first. The work is O(n).
// Unsorted input is an error.
func Merge[K cmp.Ordered](p policy.Policy, dst, a, b []K) error {
	const fn = "sort.Merge"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("a", a), jobs.Slice("b", b)); err != nil {
		return err
	}
	if err := checkMerge(fn, dst, a, b); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Merge(keysAlone("dst", dst), keysAlone("a", a), keysAlone("b", b), nil)
	}
	job, order := jobs.Builtin[K](fn, len(dst)), merge.Ordered[K]{}
	if err := checkBothSorted(p, fn, plainInputs, a, b, order); err != nil {
		return err
	}
	if jobs.FitsInline(p, job) {
		order.Merge(dst, a, b)
		return nil
	}
	if tiling.Streams[K](len(dst)) {
		job.TileSize *= 8 // each tile's search misses the cache at every step
		return mergeTiles(p, job, dst, a, b, merge.Streamed[K]{})
	}
	return mergeTiles(p, job, dst, a, b, order)
}

// MergeFunc is [Merge] for slices sorted by cmp.
func MergeFunc[T any](p policy.Policy, dst, a, b []T, cmp func(a, b T) int) error {
	const fn = "sort.MergeFunc"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("a", a), jobs.Slice("b", b), jobs.Func("cmp", cmp)); err != nil {
		return err
	}
	if err := check.First(checkMerge(fn, dst, a, b), check.NotNil(fn, "cmp", cmp == nil)); err != nil {
		return err
	}
	if p.IsGPU() {
		return backend.To(p, fn).Merge(keysAlone("dst", dst), keysAlone("a", a), keysAlone("b", b), comparator(cmp))
	}
	order := merge.OrderOf(cmp)
	if err := checkBothSorted(p, fn, plainInputs, a, b, order); err != nil {
		return err
	}
	return mergeTiles(p, mergeJob[T](fn, len(dst), order), dst, a, b, order)
}

// MergePairs is [Merge] with a value for each key. No output overlaps anything.
func MergePairs[K cmp.Ordered, V any](p policy.Policy, dstKeys []K, dstVals []V, aKeys []K, aVals []V, bKeys []K, bVals []V) error {
	return mergePairs(p, "sort.MergePairs", rows(dstKeys, dstVals), rows(aKeys, aVals), rows(bKeys, bVals), merge.Ordered[K]{})
}

// MergePairsFunc is [MergePairs] for keys sorted by cmp.
func MergePairsFunc[K, V any](p policy.Policy, dstKeys []K, dstVals []V, aKeys []K, aVals []V, bKeys []K, bVals []V, cmp func(a, b K) int) error {
	return mergePairs(p, "sort.MergePairsFunc", rows(dstKeys, dstVals), rows(aKeys, aVals), rows(bKeys, bVals), merge.OrderOf(cmp))
}

// reachPairs is jobs.Reach for the arguments of a merge or a set operation.
func reachPairs[K, V any](p policy.Policy, fn string, dst, a, b radix.Columns[K, V], order merge.Order[K]) error {
	return jobs.Reach(p, fn, callbackOf(order), jobs.Slice("dstKeys", dst.Keys), jobs.Slice("dstVals", dst.Vals),
		jobs.Slice("aKeys", a.Keys), jobs.Slice("aVals", a.Vals), jobs.Slice("bKeys", b.Keys), jobs.Slice("bVals", b.Vals))
}

func mergePairs[K, V any](p policy.Policy, fn string, dst, a, b radix.Columns[K, V], order merge.Picker[K]) error {
	if err := check.First(
		checkCallback(fn, order),
		checkMergedPairs(fn, dst, a, b),
		reachPairs(p, fn, dst, a, b, order),
		check.SameLen(fn, "dstKeys", dst.Keys, "dstVals", dst.Vals),
	); err != nil {
		return err
	}
	if len(dst.Keys) != len(a.Keys)+len(b.Keys) {
		return check.Invalid(fn, "len(dstKeys) is %d but len(aKeys)+len(bKeys) is %d+%d", len(dst.Keys), len(a.Keys), len(b.Keys))
	}
	if p.IsGPU() {
		return backend.To(p, fn).Merge(side("dst", dst), side("a", a), side("b", b), comparatorOf(order))
	}
	if err := checkBothSorted(p, fn, pairedInputs, a.Keys, b.Keys, order); err != nil {
		return err
	}
	whole := func(t policy.Tile) piece[K] { return piece[K]{dst.Keys, a.Keys, b.Keys, t.Lo, t.Hi} }
	return eachPiece(p, mergeJob[K](fn, len(dst.Keys), order), order, whole, func(pc piece[K], loA, hiA int) {
		a, b := a.Slice(loA, hiA), b.Slice(pc.lo-loA, pc.hi-hiA)
		picks := policy.Borrow[int32](p, pc.hi-pc.lo)
		defer picks.Return()
		order.PickMerge(picks.Data, a.Keys, b.Keys)
		gatherPicks(p, dst.Slice(pc.lo, pc.hi), picks.Data, a, b)
	})
}

// MergeMany is [Merge] for any number of sorted runs. Of equal keys, those of
// an earlier run come first. It takes scratch memory for a copy of dst.
func MergeMany[K cmp.Ordered](p policy.Policy, dst []K, runs ...[]K) error {
	const fn, mostMerged = "sort.MergeMany", 32
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst)); err != nil {
		return err
	}
	offsets := make([]int, 1, len(runs)+1)
	for i, run := range runs {
		if raw.Overlap(dst, run) {
			return check.Invalid(fn, "dst overlaps runs[%d]", i)
		}
		if err := jobs.Reach(p, fn, jobs.Slice("a run", run)); err != nil {
			return err
		}
		offsets = append(offsets, offsets[i]+len(run))
	}
	if total := offsets[len(runs)]; total != len(dst) {
		return check.Invalid(fn, "len(dst) is %d but the runs have %d keys", len(dst), total)
	}
	if p.IsGPU() {
		return mergeManyOnGPU(p, fn, dst, runs)
	}
	if err := checkRuns(p, fn, runs, offsets); err != nil {
		return err
	}
	if 2 <= len(runs) && len(runs) <= mostMerged {
		spare := policy.Borrow[K](p, len(dst))
		defer spare.Return()
		_, err := mergeTree(p, fn, dst, spare.Data, runs, offsets)
		return err
	}
	// Past five rounds of merging, a radix sort is faster.
	if err := p.Run(jobs.Builtin[K](fn, len(dst)), func(t policy.Tile) {
		eachRun(offsets, t.Lo, t.Hi, func(run, from, to int) bool {
			copy(dst[offsets[run]+from:], runs[run][from:to])
			return true
		})
	}); err != nil {
		return err
	}
	return sortKeys(p, request{name: fn}, dst)
}

// mergeTree returns the merged runs, which are in dst unless there is only one.
func mergeTree[K cmp.Ordered](p policy.Policy, fn string, dst, spare []K, runs [][]K, offsets []int) ([]K, error) {
	if len(runs) == 1 {
		return runs[0], nil
	}
	half := len(runs) / 2
	cut := offsets[half] - offsets[0]
	a, err := mergeTree(p, fn, spare[:cut], dst[:cut], runs[:half], offsets)
	if err != nil {
		return nil, err
	}
	b, err := mergeTree(p, fn, spare[cut:], dst[cut:], runs[half:], offsets[half:])
	if err != nil {
		return nil, err
	}
	return dst, mergeTiles(p, jobs.Builtin[K](fn, len(dst)), dst, a, b, merge.Ordered[K]{})
}

// mergeJob returns the job for n outputs. A tile starts with a binary search, so it is never tiny.
func mergeJob[T any](fn string, n int, order merge.Order[T]) policy.Job {
	job := jobs.For[T](fn, n, !isCallback(order))
	job.TileSize = max(job.TileSize, min(16, tiling.Size()))
	return job
}

func isCallback[T any](order merge.Order[T]) bool {
	_, is := merge.Comparator(order)
	return is
}

func checkMerge[T any](fn string, dst, a, b []T) error {
	if len(dst) != len(a)+len(b) {
		return check.Invalid(fn, "len(dst) is %d but len(a)+len(b) is %d+%d", len(dst), len(a), len(b))
	}
	return check.First(check.Disjoint(fn, "dst", dst, "a", a), check.Disjoint(fn, "dst", dst, "b", b))
}

func mergeTiles[T any](p policy.Policy, job policy.Job, dst, a, b []T, order merge.Order[T]) error {
	return mergePieces(p, job, order, func(t policy.Tile) piece[T] { return piece[T]{dst, a, b, t.Lo, t.Hi} })
}

// A piece is the stretch dst[lo:hi] of the merge of a and b.
type piece[T any] struct {
	dst, a, b []T
	lo, hi    int
}

// A cut says how many elements of a a piece's search found before its end.
type cut struct {
	fromA    int
	pieceLen int
	first    bool // whether the piece starts a merge
}

func mergePieces[T any](p policy.Policy, job policy.Job, order merge.Order[T], pieceOf func(policy.Tile) piece[T]) error {
	return eachPiece(p, job, order, pieceOf, func(pc piece[T], loA, hiA int) {
		order.Merge(pc.dst[pc.lo:pc.hi], pc.a[loA:hiA], pc.b[pc.lo-loA:pc.hi-hiA])
	})
}

// eachPiece does one piece a tile, by merge path (Odeh and others, 2012): a
// binary search finds where the piece ends in a and b, and look-back tells it
// where the piece before it ended. The piece has a[loA:hiA], and the rest from b.
func eachPiece[T any](p policy.Policy, job policy.Job, order merge.Order[T], pieceOf func(policy.Tile) piece[T], do func(pc piece[T], loA, hiA int)) error {
	_, err := policy.Chain(p, job, cut{}, nextCut, func(t policy.Tile, link policy.Link[cut]) {
		pc := pieceOf(t)
		found := cut{merge.Path(order, pc.a, pc.b, pc.hi), pc.hi - pc.lo, pc.lo == 0}
		start := link.LookBack(found)
		end := nextCut(start, found)
		if found.first {
			start = cut{}
		}
		do(pc, start.fromA, end.fromA)
	})
	return err
}

// nextCut keeps cuts from crossing, as they could with an inconsistent order,
// so that every element falls in exactly one piece.
func nextCut(previous, found cut) cut {
	if !found.first {
		found.fromA = min(max(found.fromA, previous.fromA), previous.fromA+found.pieceLen)
	}
	return found
}
