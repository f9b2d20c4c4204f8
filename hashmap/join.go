package hashmap

import (
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/grouping"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Join returns every pair of indices i and j at which a and b have equal keys, in order of i
// and then j. Neither need be sorted. The results are built as by append(dstA[:0], ...)
// and append(dstB[:0], ...), and overlap nothing. I must hold every index of a and b.
//
// It builds a [Table] of b, which should be the shorter, and must have fewer than 2^31 keys. It counts the
// pairs before it writes one, and refuses a result that is larger than the machine's memory.
// Work is shared by inputs and pairs together, so one key with many copies uses every
// core. Scratch memory is the table, and 5 bytes for each key of a, or 8 if keys repeat in b.
func Join[I op.Integer, K comparable](p policy.Policy, dstA, dstB []I, a, b []K) ([]I, []I, error) {
	return join(p, "hashmap.Join", dstA, dstB, a, b, column.Ones(len(a)), column.Ones(len(b)), false)
}

// JoinMasked is [Join] in which a row with a zero in its mask, such as a null, matches nothing.
func JoinMasked[I op.Integer, K comparable](p policy.Policy, dstA, dstB []I, a, b []K, maskA, maskB column.Bitmap) ([]I, []I, error) {
	return join(p, "hashmap.JoinMasked", dstA, dstB, a, b, maskA, maskB, false)
}

// LeftJoin is [Join], with the pair of i and -1 for each key of a that matches nothing. I is signed.
func LeftJoin[I op.Integer, K comparable](p policy.Policy, dstA, dstB []I, a, b []K) ([]I, []I, error) {
	return join(p, "hashmap.LeftJoin", dstA, dstB, a, b, column.Ones(len(a)), column.Ones(len(b)), true)
}

// LeftJoinMasked is [LeftJoin] with masks as for [JoinMasked]. So a null in a is paired with -1.
func LeftJoinMasked[I op.Integer, K comparable](p policy.Policy, dstA, dstB []I, a, b []K, maskA, maskB column.Bitmap) ([]I, []I, error) {
	return join(p, "hashmap.LeftJoinMasked", dstA, dstB, a, b, maskA, maskB, true)
}

// SemiJoin returns, in order, the indices of the keys of a that are in b, as by append(dst[:0], ...).
// dst overlaps nothing, and I holds every index of a. b is as for [Join]. Scratch memory is its table, and a byte for each key of a.
func SemiJoin[I op.Integer, K comparable](p policy.Policy, dst []I, a, b []K) ([]I, error) {
	return filter(p, "hashmap.SemiJoin", dst, a, b, column.Ones(len(a)), column.Ones(len(b)), isFound)
}

// SemiJoinMasked is [SemiJoin] with masks as for [JoinMasked].
func SemiJoinMasked[I op.Integer, K comparable](p policy.Policy, dst []I, a, b []K, maskA, maskB column.Bitmap) ([]I, error) {
	return filter(p, "hashmap.SemiJoinMasked", dst, a, b, maskA, maskB, isFound)
}

// AntiJoin returns the indices of a that [SemiJoin] does not.
func AntiJoin[I op.Integer, K comparable](p policy.Policy, dst []I, a, b []K) ([]I, error) {
	return filter(p, "hashmap.AntiJoin", dst, a, b, column.Ones(len(a)), column.Ones(len(b)), isFound.Not())
}

// AntiJoinMasked returns the indices of a that [SemiJoinMasked] does not. So it keeps the nulls of a, as SQL's NOT EXISTS does.
func AntiJoinMasked[I op.Integer, K comparable](p policy.Policy, dst []I, a, b []K, maskA, maskB column.Bitmap) ([]I, error) {
	return filter(p, "hashmap.AntiJoinMasked", dst, a, b, maskA, maskB, isFound.Not())
}

func join[I op.Integer, K comparable](p policy.Policy, fn string, dstA, dstB []I, a, b []K, maskA, maskB column.Bitmap, left bool) ([]I, []I, error) {
	j := joiner[I, K]{p, fn, [2]string{"dstA", "dstB"}, dstA, dstB, side[K]{"a", "maskA", a, maskA}, side[K]{"b", "maskB", b, maskB}, left}
	if err := check.First(j.check(len(b)), j.b.check(p, fn), j.b.checkIndexable(fn)); err != nil {
		return nil, nil, err
	}
	if p.IsGPU() {
		return j.onGPU()
	}
	var t Table[K]
	defer t.release()
	if err := t.build(grouping.Lender{Policy: p}, fn, j.b, true); err != nil {
		return nil, nil, err
	}
	return j.pairs(&t)
}

// filter returns the indices of a whose groups in b pass test.
func filter[I op.Integer, K comparable](p policy.Policy, fn string, dst []I, a, b []K, maskA, maskB column.Bitmap, test kernel.Interval[int32]) ([]I, error) {
	queries, known, room := side[K]{"a", "maskA", a, maskA}, side[K]{"b", "maskB", b, maskB}, check.Room(dst, len(a))
	if err := check.First(jobs.Reach(p, fn, jobs.Slice("dst", dst)), queries.check(p, fn), known.check(p, fn), known.checkIndexable(fn)); err != nil {
		return nil, err
	}
	if err := check.First(checkRows[I](fn, "dst", len(a), false), checkApart(fn, "dst", room, queries), checkApart(fn, "dst", room, known)); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return filterOnGPU(p, fn, dst, queries, known, test != isFound)
	}
	var t Table[K]
	defer t.release()
	if err := t.build(grouping.Lender{Policy: p}, fn, known, false); err != nil {
		return nil, err
	}
	keep := policy.Borrow[bool](p, len(a))
	defer keep.Return()
	if err := p.Run(grouping.Tiles(fn, len(a)), func(tile policy.Tile) {
		ids := policy.Borrow[int32](p, tile.Hi-tile.Lo)
		defer ids.Return()
		t.find(p, ids.Data, queries, tile.Lo)
		test.Mark(keep.Data[tile.Lo:tile.Hi], ids.Data)
	}); err != nil {
		return nil, err
	}
	return jobs.Indices(p, jobs.Builtin[I](fn, len(a)), dst, 0, jobs.Stored(keep.Data))
}
