package conformance

import (
	"bytes"
	"math"

	"github.com/godpp/godpp/bitmap"
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/hashmap"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// bits views a column as a bitmap with a row for each element.
func (d *data) bits(of []int32, offset int) column.Bitmap {
	return column.Bitmap{Bytes: raw.Slice[byte](of), Offset: offset, Len: d.n}
}

// dense returns a bitmap that lacks one row in eight.
func (d *data) dense() column.Bitmap {
	return column.Bitmap{Bytes: bytes.Repeat([]byte{0x7F}, d.n/8+1), Len: d.n}
}

// wideKey returns a key whose halves both vary.
func wideKey(x int32) [16]byte { return [16]byte{0: byte(x), 9: byte(x >> 8), 15: byte(x >> 16)} }

// tableCalls has the calls on bitmaps, groups, hash tables and orders.
func (d *data) tableCalls() map[string]call {
	n, sum := d.n, op.Sum[int32]()
	mask, other, out := d.bits(d.src, 3), d.bits(d.some, 9), d.bits(d.dst, 5)
	moments := make([]float64, len(d.bins))
	moment := func(err error) error { return d.keep(int64(math.Float64bits(moments[0])), err) }
	few, bounds, ids := d.order[:n/4], make([]int32, len(d.offsets)), make([][16]byte, n)
	unsortedIDs := func() [][16]byte {
		for i := range ids {
			ids[i] = wideKey(int32(i * i))
		}
		return ids
	}
	table, err := hashmap.Build(policy.Seq, []int32{2, 0, 5, 2})
	if err != nil {
		panic(err)
	}
	sized := func(t *hashmap.Table[int32], err error) error {
		if err != nil {
			return err
		}
		return d.keep(t.Len(), nil)
	}
	return map[string]call{
		"bitmap.Where":     func(p policy.Policy) error { return bitmap.Where(p, out, d.src, op.Less[int32](8)) },
		"bitmap.FromFlags": func(p policy.Policy) error { return bitmap.FromFlags(p, out, d.flags) },
		"bitmap.ToFlags":   func(p policy.Policy) error { return bitmap.ToFlags(p, d.marks, mask) },
		"bitmap.Gather":    func(p policy.Policy) error { return bitmap.Gather(p, out, mask, d.order) },
		"bitmap.Count":     func(p policy.Policy) error { return d.keep(bitmap.Count(p, mask)) },
		"bitmap.And":       func(p policy.Policy) error { return bitmap.And(p, out, mask, other) },
		"bitmap.Or":        func(p policy.Policy) error { return bitmap.Or(p, out, mask, other) },
		"bitmap.Xor":       func(p policy.Policy) error { return bitmap.Xor(p, out, mask, other) },
		"bitmap.AndNot":    func(p policy.Policy) error { return bitmap.AndNot(p, out, mask, other) },
		"bitmap.Not":       func(p policy.Policy) error { return bitmap.Not(p, out, mask) },
		"bitmap.Copy":      func(p policy.Policy) error { return bitmap.Copy(p, out, mask) },

		"vector.GatherOr":       func(p policy.Policy) error { return vector.GatherOr(p, d.dst, d.src, d.order, 0) },
		"compact.Masked":        func(p policy.Policy) error { return d.keep(compact.Masked(p, d.dst, d.order, mask)) },
		"compact.IndicesMasked": func(p policy.Policy) error { return d.keep(compact.IndicesMasked(p, d.dst, mask)) },

		"reduce.GroupIDs": func(p policy.Policy) error {
			firstRows, err := reduce.GroupIDs(p, d.dst, reduce.Key(d.keys), reduce.Key(d.ones).Nullable(mask))
			return d.keep(len(firstRows), err)
		},
		"reduce.Distinct":           func(p policy.Policy) error { return d.keep(reduce.Distinct(p, d.dst, d.twoRuns)) },
		"reduce.DictionaryEncode":   func(p policy.Policy) error { return d.keep(reduce.DictionaryEncode(p, d.more, d.dst, d.src)) },
		"reduce.SumByIndex":         func(p policy.Policy) error { return reduce.SumByIndex(p, d.dst, d.src, d.order) },
		"reduce.SumByIndexMasked":   func(p policy.Policy) error { return reduce.SumByIndexMasked(p, d.bins, d.order, d.keys, mask) },
		"reduce.CountByIndex":       func(p policy.Policy) error { return reduce.CountByIndex(p, d.bins, d.keys) },
		"reduce.CountByIndexMasked": func(p policy.Policy) error { return reduce.CountByIndexMasked(p, d.bins, d.keys, mask) },
		"reduce.MeanByIndex":        func(p policy.Policy) error { return moment(reduce.MeanByIndex(p, moments, d.src, d.keys)) },
		"reduce.MeanByIndexMasked":  func(p policy.Policy) error { return moment(reduce.MeanByIndexMasked(p, moments, d.src, d.keys, mask)) },
		"reduce.VarianceByIndex":    func(p policy.Policy) error { return moment(reduce.VarianceByIndex(p, moments, d.order, d.keys)) },
		"reduce.VarianceByIndexMasked": func(p policy.Policy) error {
			return moment(reduce.VarianceByIndexMasked(p, moments, d.order, d.keys, mask))
		},
		"reduce.ByIndexMasked": func(p policy.Policy) error { return reduce.ByIndexMasked(p, d.bins, d.order, d.keys, mask, sum) },

		"sort.IndicesBy": func(p policy.Policy) error {
			return sort.IndicesBy(p, d.dst, sort.Desc(d.keys), sort.Asc(d.ones), sort.Asc(d.src))
		},
		"sort.KeysWide":           func(p policy.Policy) error { return sort.KeysWide(p, unsortedIDs()) },
		"sort.KeysWideDescending": func(p policy.Policy) error { return sort.KeysWideDescending(p, unsortedIDs()) },
		"sort.KthMany":            func(p policy.Policy) error { return sort.KthMany(p, d.dst[:n/99], d.src, d.order[:n/99]) },
		"sort.SegmentedTopK":      func(p policy.Policy) error { return d.keep(sort.SegmentedTopK(p, d.dst, bounds, d.src, d.offsets, 3)) },
		"sort.SegmentedBottomK": func(p policy.Policy) error {
			return d.keep(sort.SegmentedBottomK(p, d.dst, bounds, d.src, d.offsets, n/9))
		},
		"sort.SegmentedTopKIndices": func(p policy.Policy) error {
			return d.keep(sort.SegmentedTopKIndices(p, d.dst, bounds, d.src, d.offsets, n/9))
		},
		"sort.SegmentedBottomKIndices": func(p policy.Policy) error {
			return d.keep(sort.SegmentedBottomKIndices(p, d.dst, bounds, d.src, d.offsets, 3))
		},

		"hashmap.Build":        func(p policy.Policy) error { return sized(hashmap.Build(p, few)) },
		"hashmap.BuildMasked":  func(p policy.Policy) error { return sized(hashmap.BuildMasked(p, d.keys[:n/4], mask.Slice(0, n/4))) },
		"hashmap.Lookup":       func(p policy.Policy) error { return hashmap.Lookup(p, d.dst, table, d.keys) },
		"hashmap.LookupMasked": func(p policy.Policy) error { return hashmap.LookupMasked(p, d.dst, table, d.keys, mask) },
		"hashmap.LookupAll":    func(p policy.Policy) error { return d.keepBoth(hashmap.LookupAll(p, d.dst, d.more, table, d.order)) },
		"hashmap.LookupAllMasked": func(p policy.Policy) error {
			return d.keepBoth(hashmap.LookupAllMasked(p, d.dst, d.more, table, d.order, mask))
		},
		"hashmap.Join":     func(p policy.Policy) error { return d.keepBoth(hashmap.Join(p, d.dst, d.more, d.twoRuns, few)) },
		"hashmap.LeftJoin": func(p policy.Policy) error { return d.keepBoth(hashmap.LeftJoin(p, d.dst, d.more, d.twoRuns, few)) },
		"hashmap.SemiJoin": func(p policy.Policy) error { return d.keep(hashmap.SemiJoin(p, d.dst, d.twoRuns, few)) },
		"hashmap.AntiJoin": func(p policy.Policy) error { return d.keep(hashmap.AntiJoin(p, d.dst, d.twoRuns, few)) },
		"hashmap.JoinMasked": func(p policy.Policy) error {
			return d.keepBoth(hashmap.JoinMasked(p, d.dst, d.more, d.twoRuns, few, mask, other.Slice(0, n/4)))
		},
		"hashmap.LeftJoinMasked": func(p policy.Policy) error {
			return d.keepBoth(hashmap.LeftJoinMasked(p, d.dst, d.more, d.twoRuns, few, mask, other.Slice(0, n/4)))
		},
		"hashmap.SemiJoinMasked": func(p policy.Policy) error {
			return d.keep(hashmap.SemiJoinMasked(p, d.dst, d.twoRuns, few, mask, other.Slice(0, n/4)))
		},
		"hashmap.AntiJoinMasked": func(p policy.Policy) error {
			return d.keep(hashmap.AntiJoinMasked(p, d.dst, d.twoRuns, few, mask, other.Slice(0, n/4)))
		},
	}
}
