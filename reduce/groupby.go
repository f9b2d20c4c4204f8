package reduce

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/hashing"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/multisplit"
	"github.com/godpp/godpp/internal/tiling"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// GroupBy returns each distinct key, in order of first appearance, and its
// values combined by o in their order. The keys need not be sorted. As in a
// map, every NaN is a key of its own.
//
// The results are built as by append(dstKeys[:0], ...) and append(dstVals[:0], ...),
// and may be keys[:0] and vals[:0]. The expected work is O(n). Scratch memory is
// about one copy of the input, and a few words for each group.
//
// Rows are split by hash into buckets whose tables fit in cache. A key's rows
// all go to one worker, so a single key with most of the rows is mostly serial.
func GroupBy[K comparable, T any](p policy.Policy, dstKeys []K, dstVals []T, keys []K, vals []T, o op.Op[T]) ([]K, []T, error) {
	const fn, maxBuckets = "reduce.GroupBy", 512
	g := grouping[K, T]{name: fn, op: kernel.Handle[T](o).Operator(), hash: hashing.New[K]()}
	if err := check.First(check.KeyedOutputs(fn, dstKeys, dstVals, keys, vals), kernel.CheckOperator(fn, g.op)); err != nil {
		return nil, nil, err
	}
	n := len(keys)
	job := jobs.For[T](fn, n, g.op.Builtin())
	g.tables = make([]groupTable[K, T], min(job.Tiles()/2+1, maxBuckets))
	defer func() {
		for i := range g.tables {
			g.tables[i].release()
		}
	}()

	// A row takes a place and a bucket number too, so a long input goes in rounds.
	round := min(max(tiling.Count(n, 2), 16*tiling.Size()), n, math.MaxInt32)
	rows, ids := policy.Borrow[groupRow[K, T]](p, round), policy.Borrow[uint16](p, round)
	defer rows.Return()
	defer ids.Return()
	for lo := 0; lo < n; lo += round {
		hi := min(lo+round, n)
		if err := g.add(p, keys[lo:hi], vals[lo:hi], lo, rows.Data, ids.Data); err != nil {
			return nil, nil, err
		}
	}
	return g.results(p, dstKeys, dstVals, n)
}

type grouping[K comparable, T any] struct {
	name   string
	op     kernel.Operator[T]
	hash   hashing.Hasher[K]
	tables []groupTable[K, T] // one a bucket
}

type groupRow[K, T any] struct {
	val   T
	key   K
	place int32 // in its round
}

// add takes in one round of rows, the first of which is row number base.
func (g *grouping[K, T]) add(p policy.Policy, keys []K, vals []T, base int, rows []groupRow[K, T], ids []uint16) error {
	// The buckets are stored, because a NaN does not hash the same way twice.
	if err := p.Run(jobs.Builtin[K](g.name, len(keys)), func(t policy.Tile) {
		g.hash.Buckets(ids[t.Lo:t.Hi], keys[t.Lo:t.Hi], len(g.tables))
	}); err != nil {
		return err
	}
	plan, err := multisplit.Count(p, g.name, len(keys), len(g.tables), multisplit.Stored(ids))
	defer plan.Release()
	if err != nil {
		return err
	}
	if err := plan.Each(p, func(s multisplit.Stripe) {
		w := multisplit.NewWriter(s, rows, tiling.Streams[groupRow[K, T]](len(rows)))
		defer w.Close()
		chunk := policy.Borrow[groupRow[K, T]](p, multisplit.ChunkLen)
		defer chunk.Return()
		s.Chunks(func(lo int, ids []uint16) {
			built, keys, vals := chunk.Data[:len(ids)], keys[lo:][:len(ids)], vals[lo:][:len(ids)]
			for i := range built {
				built[i].val, built[i].key, built[i].place = vals[i], keys[i], int32(lo+i)
			}
			w.Scatter(built, ids)
		})
	}); err != nil {
		return err
	}
	return p.Run(policy.Job{Name: g.name, N: len(g.tables), TileSize: 1}, func(t policy.Tile) {
		g.tables[t.Index].add(p, g, rows[plan.Offsets[t.Lo]:plan.Offsets[t.Hi]], base)
	})
}

// results puts the groups in order of their first rows, by counting bits in a bitmap of those.
func (g *grouping[K, T]) results(p policy.Policy, dstKeys []K, dstVals []T, n int) ([]K, []T, error) {
	type word struct {
		firsts atomic.Uint64
		before int
	}
	loan := policy.Borrow[word](p, tiling.Count(n, 64))
	defer loan.Return()
	bitmap, buckets := loan.Data, policy.Job{Name: g.name, N: len(g.tables), TileSize: 1}
	clear(bitmap)
	if err := p.Run(buckets, func(t policy.Tile) {
		for _, row := range g.tables[t.Index].firstRows() {
			bitmap[row/64].firsts.Or(1 << (row % 64))
		}
	}); err != nil {
		return nil, nil, err
	}
	groups := 0
	for i := range bitmap {
		bitmap[i].before = groups
		groups += bits.OnesCount64(bitmap[i].firsts.Load())
	}
	dstKeys, dstVals = kernel.Grow(dstKeys, groups), kernel.Grow(dstVals, groups)
	if err := p.Run(buckets, func(t policy.Tile) {
		table := &g.tables[t.Index]
		for i, row := range table.firstRows() {
			w := &bitmap[row/64]
			at := w.before + bits.OnesCount64(w.firsts.Load()&(1<<(row%64)-1))
			dstKeys[at], dstVals[at] = table.keys.Data[i], table.totals.Data[i]
		}
	}); err != nil {
		return nil, nil, err
	}
	return dstKeys, dstVals, nil
}
