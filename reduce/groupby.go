package reduce

import (
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/kernel/hashing"
	"github.com/godpp/godpp/internal/kernel/radix"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/internal/schedule/multisplit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// GroupBy returns each distinct key, in order of first appearance, and its
// values combined by o in their order. The keys need not be sorted. As in a
// map, every NaN is a key of its own.
//
// The results are built as by append(dstKeys[:0], ...) and append(dstVals[:0], ...),
// and may be keys[:0] and vals[:0]. The expected work is O(n). Scratch memory is
// a copy of the input and nine bits a row, however many groups there are.
//
// Rows are split by hash into buckets whose tables fit in cache. A key's rows
// all go to one worker, so a single key with most of the rows is mostly serial.
func GroupBy[K comparable, T any](p policy.Policy, dstKeys []K, dstVals []T, keys []K, vals []T, o op.Op[T]) ([]K, []T, error) {
	const fn, maxBuckets = "reduce.GroupBy", math.MaxUint8 + 1
	if err := jobs.Reach(p, fn, jobs.Slice("dstKeys", dstKeys), jobs.Slice("dstVals", dstVals), jobs.Slice("keys", keys), jobs.Slice("vals", vals)); err != nil {
		return nil, nil, err
	}
	g := grouping[K, T]{op: kernel.Handle[T](o).Operator(), hash: hashing.New[K]()}
	if err := check.First(check.KeyedOutputs(fn, dstKeys, dstVals, keys, vals), kernel.CheckOperator(fn, g.op)); err != nil {
		return nil, nil, err
	}
	if p.IsGPU() {
		return byKeyOnGPU(p, fn, dstKeys, dstVals, keys, vals, nil, g.op)
	}
	n := len(keys)
	buckets := min(jobs.For[T](fn, n, g.op.Builtin()).Tiles()/2+1, maxBuckets)
	ids, splitKeys, splitVals, firsts := policy.Borrow[uint8](p, n), policy.Borrow[K](p, n), policy.Borrow[T](p, n), policy.Borrow[atomic.Uint64](p, n/64+1)
	defer ids.Return()
	defer splitKeys.Return()
	defer splitVals.Return()
	defer firsts.Return()
	g.rows, g.firsts = radix.Columns[K, T]{Keys: splitKeys.Data, Vals: splitVals.Data}, firsts.Data
	clear(g.firsts)

	// The buckets are stored, because a NaN does not hash the same way twice.
	if err := p.Run(jobs.Builtin[K](fn, n), func(t policy.Tile) { g.hash.Buckets(ids.Data[t.Lo:t.Hi], keys[t.Lo:t.Hi], buckets) }); err != nil {
		return nil, nil, err
	}
	plan, err := multisplit.Count(p, fn, n, buckets, multisplit.StoredBytes(ids.Data))
	defer plan.Release()
	if err == nil {
		err = multisplit.Move(p, plan, g.rows, radix.Columns[K, T]{Keys: keys, Vals: vals}, tiling.Streams[K](n) || tiling.Streams[T](n))
	}
	if err == nil {
		err = p.Run(policy.Job{Name: fn, N: buckets, TileSize: 1}, func(t policy.Tile) { g.combine(p, plan.Offsets[t.Lo], plan.Offsets[t.Hi]) })
	}
	if err != nil {
		return nil, nil, err
	}
	return g.results(p, plan, dstKeys, dstVals)
}

type grouping[K comparable, T any] struct {
	op     kernel.Operator[T]
	hash   hashing.Hasher[K]
	rows   radix.Columns[K, T] // split into buckets
	firsts bitmap              // of the rows that start a group, which end up with its total
}

// combine reduces the bucket of the rows [lo, hi).
func (g *grouping[K, T]) combine(p policy.Policy, lo, hi int) {
	var table groupTable[K, T]
	defer table.release()
	table.add(p, g.hash, g.op, g.rows.Keys[lo:hi], g.rows.Vals[lo:hi])
	for group, row := range table.firsts.Data[:table.groups] {
		g.rows.Vals[lo+row] = table.totals.Data[group]
		g.firsts.set(lo + row)
	}
}

// results retraces the split, to meet the groups' first rows in their original order.
func (g *grouping[K, T]) results(p policy.Policy, plan *multisplit.Plan, dstKeys []K, dstVals []T) ([]K, []T, error) {
	starts := make([]int, plan.Stripes()+1) // of each stripe's groups
	if err := plan.Each(p, func(s multisplit.Stripe) {
		groups := 0
		for id := range len(plan.Offsets) - 1 {
			groups += g.firsts.count(plan.Span(s, id))
		}
		starts[s.Index+1] = groups
	}); err != nil {
		return nil, nil, err
	}
	for i := range plan.Stripes() {
		starts[i+1] += starts[i]
	}
	dstKeys, dstVals = kernel.Grow(dstKeys, starts[plan.Stripes()]), kernel.Grow(dstVals, starts[plan.Stripes()])
	if err := plan.Each(p, func(s multisplit.Stripe) {
		at, end := starts[s.Index], starts[s.Index+1]
		s.Retrace(func(places []int) (more bool) {
			for _, row := range g.firsts.filter(places) {
				dstKeys[at], dstVals[at] = g.rows.Keys[row], g.rows.Vals[row]
				at++
			}
			return at < end
		})
	}); err != nil {
		return nil, nil, err
	}
	return dstKeys, dstVals, nil
}
