package reduce

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// ByKey reduces each run of neighbouring keys that are ==, and returns each
// run's first key and its values combined by o. To group all equal keys, sort first.
//
// The results are built as by append(dstKeys[:0], ...) and append(dstVals[:0], ...),
// so nil works, and keys[:0] and vals[:0] work in place. Capacity for len(keys)
// results saves a pass over the keys.
func ByKey[K comparable, T any](p policy.Policy, dstKeys []K, dstVals []T, keys []K, vals []T, o op.Op[T]) ([]K, []T, error) {
	return byKey(p, "reduce.ByKey", dstKeys, dstVals, keys, vals, kernel.EqualRuns[K]{}, o)
}

// ByKeyFunc is [ByKey] with runs of neighbours for which equal, given the earlier key first, is true.
func ByKeyFunc[K, T any](p policy.Policy, dstKeys []K, dstVals []T, keys []K, vals []T, equal func(a, b K) bool, o op.Op[T]) ([]K, []T, error) {
	const fn = "reduce.ByKeyFunc"
	if err := check.NotNil(fn, "equal", equal == nil); err != nil {
		return nil, nil, err
	}
	return byKey(p, fn, dstKeys, dstVals, keys, vals, kernel.FuncRuns(equal), o)
}

func byKey[K, T any](p policy.Policy, fn string, dstKeys []K, dstVals []T, keys []K, vals []T, runs kernel.Runs[K], o op.Op[T]) ([]K, []T, error) {
	if err := jobs.Reach(p, fn, jobs.Slice("dstKeys", dstKeys), jobs.Slice("dstVals", dstVals), jobs.Slice("keys", keys), jobs.Slice("vals", vals), jobs.Op(kernel.Handle[T](o).Operator()), jobs.Func("equal", kernel.EqualityOf(runs))); err != nil {
		return nil, nil, err
	}
	n := len(keys)
	r := keyedRuns[K, T]{check.Room(dstKeys, n), check.Room(dstVals, n), keys, vals, runs, kernel.Handle[T](o).Operator()}
	if err := check.First(check.KeyedOutputs(fn, dstKeys, dstVals, keys, vals), kernel.CheckOperator(fn, r.op)); err != nil {
		return nil, nil, err
	}
	if p.IsGPU() {
		return byKeyOnGPU(p, fn, dstKeys, dstVals, keys, vals, runs, r.op)
	}
	job := jobs.Chained[T](fn, n, r.op.Builtin() && runs.Builtin())
	job.TileSize = min(job.TileSize, tiling.SizeFor[K]())
	if n > 0 && r.op.Builtin() && runs.CannotPanic() && jobs.FitsInline(p, job) {
		t := r.fold(p, 0, n, 0)
		defer t.release()
		r.grow(t.boundaries)
		r.write(&t, progress[T]{})
		r.finish(t.progress)
		return r.dstKeys, r.dstVals, nil
	}
	return r.chain(p, job)
}

type keyedRuns[K, T any] struct {
	dstKeys []K
	dstVals []T
	keys    []K
	vals    []T
	runs    kernel.Runs[K]
	op      kernel.Operator[T]
}

func (r keyedRuns[K, T]) chain(p policy.Policy, job policy.Job) ([]K, []T, error) {
	if min(len(r.dstKeys), len(r.dstVals)) < job.N {
		runs, err := countRuns(p, job, r.keys, r.runs)
		if err != nil {
			return nil, nil, err
		}
		r.grow(runs)
	}
	ahead := p.WorkersFor(job) * job.TileSize
	last, err := policy.Chain(p, job, progress[T]{}, joinProgress(r.op), func(tile policy.Tile, link policy.Link[progress[T]]) {
		t := r.fold(p, tile.Lo, tile.Hi, min(ahead, job.N-tile.Hi))
		defer t.release()
		r.write(&t, link.LookBack(t.progress))
	})
	if err != nil {
		return nil, nil, err
	}
	r.finish(last)
	return r.dstKeys, r.dstVals, nil
}

// A foldedTile holds all that a tile will write, so that it has finished
// reading before a later tile overwrites its input. Its boundaries are heads.
type foldedTile[K, T any] struct {
	progress[T]
	hi        int
	lead      kernel.Carry[T]
	firstKeys policy.Loan[K] // one for each head
	results   policy.Loan[T] // of the whole runs
}

func (t *foldedTile[K, T]) release() {
	t.firstKeys.Return()
	t.results.Return()
}

// shortRunBytes is the mean size of a run below which a scan of the whole tile beats a fold of each run.
const shortRunBytes = 128

// fold reduces a tile, and meanwhile prefetches the one that this worker is likely to take next.
func (r *keyedRuns[K, T]) fold(p policy.Policy, lo, hi, ahead int) (t foldedTile[K, T]) {
	heads := policy.Borrow[bool](p, hi-lo)
	defer heads.Return()
	r.runs.MarkHeads(heads.Data, r.keys, lo)
	t.hi, t.boundaries = hi, kernel.CountTrue(heads.Data)
	if r.op.Builtin() && t.boundaries*shortRunBytes > (hi-lo)*raw.SizeOf[T]() && scanIsAccurate[T](heads.Data) {
		r.scanRuns(p, &t, heads.Data, lo, ahead)
	} else {
		r.foldRuns(p, &t, heads.Data, lo, ahead)
	}
	return t
}

// scanIsAccurate reports whether a scan sums every run of a tile within the promised 1e-5. In single
// precision it rounds once for each vector of a run, where a fold spreads that over many accumulators.
func scanIsAccurate[T any](heads []bool) bool {
	const block = 256 // a run of twice as many covers a whole block
	if !kernel.IsSingle[T]() {
		return true
	}
	for ; len(heads) >= block; heads = heads[block:] {
		if kernel.FirstTrue(heads[:block]) == block {
			return false
		}
	}
	return true
}

func (r *keyedRuns[K, T]) foldRuns(p policy.Policy, t *foldedTile[K, T], heads []bool, lo, ahead int) {
	positions := policy.Borrow[int32](p, len(heads))
	defer positions.Return()
	keys, vals := r.keys[lo:t.hi], r.vals[lo:t.hi]
	starts := positions.Data[:kernel.PositionsWarming(positions.Data, heads, r.keys[lo+ahead:])]
	if len(starts) == 0 {
		t.open = kernel.Aggregate(r.op, vals)
		return
	}
	t.firstKeys, t.results = policy.Borrow[K](p, len(starts)), policy.Borrow[T](p, len(starts)-1)
	for i, start := range starts {
		t.firstKeys.Data[i] = keys[start]
	}
	t.lead = kernel.Aggregate(r.op, vals[:starts[0]])
	r.op.FoldRuns(t.results.Data, vals, starts, ahead)
	t.open = kernel.Aggregate(r.op, vals[starts[len(starts)-1]:])
}

// scanRuns is foldRuns with no branch on a run's length: it keeps the result before each head.
func (r *keyedRuns[K, T]) scanRuns(p policy.Policy, t *foldedTile[K, T], heads []bool, lo, ahead int) {
	keys, vals := r.keys[lo:t.hi], r.vals[lo:t.hi]
	first, last := kernel.FirstTrue(heads), kernel.LastTrue(heads)
	t.firstKeys, t.results = policy.Borrow[K](p, len(keys)), policy.Borrow[T](p, len(vals))
	kernel.CompressWarming(t.firstKeys.Data, keys, heads, true, r.keys[lo+ahead:])
	if scanned := t.results.Data[:last-first]; len(scanned) > 0 {
		r.op.Scan(kernel.ScanTile[T]{Dst: scanned, Src: vals[first:last], Heads: heads[first:last]}, kernel.Carry[T]{})
		kernel.CompressWarming(scanned, scanned, heads[first+1:], true, r.vals[lo+ahead:])
	}
	t.lead, t.open = kernel.Aggregate(r.op, vals[:first]), kernel.Aggregate(r.op, vals[last:])
}

func (r *keyedRuns[K, T]) write(t *foldedTile[K, T], before progress[T]) {
	if t.boundaries == 0 {
		return
	}
	at := before.boundaries
	if at > 0 {
		r.dstVals[at-1] = closeRun(r.op, before.open, t.lead)
	}
	copy(r.dstVals[at:], t.results.Data[:t.boundaries-1])
	kernel.Place(r.dstKeys, at, t.firstKeys.Data[:t.boundaries], r.keys, t.hi)
}

func (r *keyedRuns[K, T]) grow(runs int) {
	r.dstKeys, r.dstVals = kernel.Grow(r.dstKeys, runs), kernel.Grow(r.dstVals, runs)
}

// finish closes the last run, and cuts the outputs to length.
func (r *keyedRuns[K, T]) finish(last progress[T]) {
	runs := last.boundaries
	if runs > 0 {
		r.dstVals[runs-1] = closeRun(r.op, kernel.Carry[T]{}, last.open)
	}
	r.dstKeys, r.dstVals = r.dstKeys[:runs], r.dstVals[:runs]
}
