package reduce

import (
	"math"

	"github.com/godpp/godpp/column"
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
// It is [DictionaryEncode] and then [ByIndex], and costs what they do, and 4 bytes
// of scratch memory a row. For several aggregates or key columns, start from [GroupIDs].
func GroupBy[K comparable, T any](p policy.Policy, dstKeys []K, dstVals []T, keys []K, vals []T, o op.Op[T]) ([]K, []T, error) {
	const fn = "reduce.GroupBy"
	if err := jobs.Reach(p, fn, jobs.Slice("dstKeys", dstKeys), jobs.Slice("dstVals", dstVals), jobs.Slice("keys", keys), jobs.Slice("vals", vals)); err != nil {
		return nil, nil, err
	}
	operator := kernel.Handle[T](o).Operator()
	if err := check.First(check.KeyedOutputs(fn, dstKeys, dstVals, keys, vals), kernel.CheckOperator(fn, operator)); err != nil {
		return nil, nil, err
	}
	if p.IsGPU() {
		return byKeyOnGPU(p, fn, dstKeys, dstVals, keys, vals, nil, operator)
	}
	if len(keys) <= math.MaxInt32 {
		return groupBy[int32](p, fn, dstKeys, dstVals, keys, vals, operator)
	}
	return groupBy[int](p, fn, dstKeys, dstVals, keys, vals, operator)
}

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
	return encode(p, fn, ids, dst, keys)
}

func checkDistinct[K any](p policy.Policy, fn string, dst, keys []K) error {
	return check.First(
		jobs.Reach(p, fn, jobs.Slice("dst", dst), jobs.Slice("keys", keys)),
		check.InPlaceOrDisjoint(fn, "dst", check.Room(dst, len(keys)), "keys", keys),
	)
}

func encode[I op.Integer, K comparable](p policy.Policy, fn string, ids []I, dst, keys []K) ([]K, error) {
	firsts := &firstKeys[K]{policy: p, keys: keys, dst: dst}
	defer func() { firsts.staged.Return() }()
	_, err := grouping.Number(p, fn, ids, grouping.Single(keys), firsts)
	if staged := firsts.staged.Data; err == nil && staged != nil {
		err = copyTiles(p, fn, firsts.dst, staged)
	}
	if err != nil {
		return nil, err
	}
	return firsts.dst, nil
}

// firstKeys collects the key of each group's first row.
type firstKeys[K any] struct {
	policy    policy.Policy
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

func copyTiles[T any](p policy.Policy, fn string, dst, src []T) error {
	return p.Run(jobs.Builtin[T](fn, len(dst)), func(t policy.Tile) { copy(dst[t.Lo:t.Hi], src[t.Lo:t.Hi]) })
}
