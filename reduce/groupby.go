package reduce

import (
	"math"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/grouping"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// GroupBy returns each distinct key, in order of first appearance, and its
// values combined by o in their order. The keys need not be sorted. As in a
// map, every NaN is a key of its own.
//
// The results are built as by append(dstKeys[:0], ...) and append(dstVals[:0], ...),
// and may be keys[:0] and vals[:0].
//
// The work is as for [GroupIDs], from which to start for several aggregates or key columns.
// So is scratch memory, with a copy of vals and 4 bytes a row more at most.
func GroupBy[K comparable, T any](p policy.Policy, dstKeys []K, dstVals []T, keys []K, vals []T, o op.Op[T]) ([]K, []T, error) {
	const fn = "reduce.GroupBy"
	if err := jobs.Reach(p, fn, jobs.Slice("dstKeys", dstKeys), jobs.Slice("dstVals", dstVals), jobs.Slice("keys", keys), jobs.Slice("vals", vals), jobs.Op(kernel.Handle[T](o).Operator())); err != nil {
		return nil, nil, err
	}
	operator := kernel.Handle[T](o).Operator()
	if err := check.First(check.KeyedOutputs(fn, dstKeys, dstVals, keys, vals), kernel.CheckOperator(fn, operator)); err != nil {
		return nil, nil, err
	}
	if p.IsGPU() {
		return byKeyOnGPU(p, fn, dstKeys, dstVals, keys, vals, nil, operator)
	}
	split := &splitValues[K, T]{firstKeys: firstKeys[K]{policy: p, fn: fn, keys: keys, dst: dstKeys}, op: operator, vals: vals, totals: dstVals}
	defer split.release()
	done, err := grouping.Aggregate(p, fn, grouping.Single(keys), split)
	if done && err == nil {
		err = split.finish()
	}
	switch {
	case err != nil:
		return nil, nil, err
	case done:
		return split.dst, split.totals, nil
	case len(keys) <= math.MaxInt32:
		return groupBy[int32](p, fn, dstKeys, dstVals, keys, vals, operator)
	default:
		return groupBy[int](p, fn, dstKeys, dstVals, keys, vals, operator)
	}
}

// groupBy numbers the rows, and then reduces by index.
func groupBy[I op.Integer, K comparable, T any](p policy.Policy, fn string, dstKeys []K, dstVals []T, keys []K, vals []T, o kernel.Operator[T]) ([]K, []T, error) {
	ids := policy.Borrow[I](p, len(keys))
	defer ids.Return()
	dstKeys, err := encode(p, fn, ids.Data, dstKeys, keys)
	if err != nil {
		return nil, nil, err
	}
	dstVals = kernel.Grow(dstVals, len(dstKeys))
	rows := indexedRows{p, fn, idsOf(ids.Data), column.Ones(len(keys)), len(dstKeys), true}
	if err := combineByIndex(rows, dstVals, vals, o); err != nil {
		return nil, nil, err
	}
	return dstKeys, dstVals, nil
}

// Distinct returns each distinct key, in order of first appearance, as by append(dst[:0], ...).
// dst may be keys[:0]. It costs what [GroupIDs] does, and 4 bytes of scratch memory a row.
func Distinct[K comparable](p policy.Policy, dst, keys []K) ([]K, error) {
	if len(keys) <= math.MaxInt32 {
		return distinct[int32](p, dst, keys)
	}
	return distinct[int](p, dst, keys)
}

func distinct[I op.Integer, K comparable](p policy.Policy, dst, keys []K) ([]K, error) {
	const fn = "reduce.Distinct"
	if err := checkDistinct(p, fn, dst, keys); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return encodeOnGPU[I](p, fn, backend.Array{}, dst, keys)
	}
	ids := policy.Borrow[I](p, len(keys))
	defer ids.Return()
	return encode(p, fn, ids.Data, dst, keys)
}

// DictionaryEncode is [Distinct], and also sets ids[i] to the place of keys[i] in the result.
// ids is as long as keys, and overlaps nothing. I need only hold the last place. It costs what [GroupIDs] does.
func DictionaryEncode[I op.Integer, K comparable](p policy.Policy, ids []I, dst, keys []K) ([]K, error) {
	const fn = "reduce.DictionaryEncode"
	if err := check.First(
		checkDistinct(p, fn, dst, keys),
		jobs.Reach(p, fn, jobs.Slice("ids", ids)),
		check.SameLen(fn, "ids", ids, "keys", keys),
		check.Disjoint(fn, "ids", ids, "keys", keys),
		check.Disjoint(fn, "ids", ids, "dst", check.Room(dst, len(keys))),
	); err != nil {
		return nil, err
	}
	if p.IsGPU() {
		return encodeOnGPU[I](p, fn, backend.Named("ids", ids), dst, keys)
	}
	return encode(p, fn, ids, dst, keys)
}

func checkDistinct[K any](p policy.Policy, fn string, dst, keys []K) error {
	return check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("keys", keys)),
		check.InPlaceOrDisjoint(fn, "dst", check.Room(dst, len(keys)), "keys", keys),
	)
}

func encode[I op.Integer, K comparable](p policy.Policy, fn string, ids []I, dst, keys []K) ([]K, error) {
	firsts := &firstKeys[K]{policy: p, fn: fn, keys: keys, dst: dst}
	defer firsts.release()
	_, err := grouping.Number(p, fn, ids, grouping.Single(keys), firsts)
	if err == nil {
		err = firsts.finish()
	}
	if err != nil {
		return nil, err
	}
	return firsts.dst, nil
}

// firstKeys collects the key of each group's first row.
type firstKeys[K any] struct {
	policy    policy.Policy
	fn        string
	keys, dst []K
	staged    policy.Loan[K] // takes them first, if dst is in keys
}

func (f *firstKeys[K]) Reserve(groups int) {
	if f.dst = kernel.Grow(f.dst, groups); raw.Overlap(f.dst, f.keys) {
		f.staged = policy.Borrow[K](f.policy, groups)
	}
}

func (f *firstKeys[K]) Put(group int, rows []int) {
	dst := f.dst
	if f.staged.Data != nil {
		dst = f.staged.Data
	}
	for i, row := range rows {
		dst[group+i] = f.keys[row]
	}
}

func (f *firstKeys[K]) finish() error {
	if f.staged.Data == nil {
		return nil
	}
	return copyTiles(f.policy, f.fn, f.dst, f.staged.Data)
}

func (f *firstKeys[K]) release() { f.staged.Return() }

func copyTiles[T any](p policy.Policy, fn string, dst, src []T) error {
	return p.Run(jobs.Builtin[T](fn, len(dst)), func(t policy.Tile) { copy(dst[t.Lo:t.Hi], src[t.Lo:t.Hi]) })
}
