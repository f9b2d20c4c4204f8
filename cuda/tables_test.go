package cuda

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/bitmap"
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/hashmap"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/vector"
)

// These are calls for goKernelCalls, on bitmaps, groups and joins.

// mask returns a bitmap of n rows, of which about three in four are ones. It has rubbish around them.
func (r *run) mask(offset, n int) column.Bitmap {
	bytes := testkit.Make((offset+n)/8+2, func(i int) byte { return byte(scrambled(i+offset) | scrambled(i)>>8) })
	return column.Bitmap{Bytes: put(r, bytes), Offset: offset, Len: n}
}

func bitmaps(r *run) {
	p, n := r.p, r.n
	a, b, dst, flags := r.mask(3, n), r.mask(16, n), r.mask(13, n), room[bool](r, n)
	filled(r, "And", dst.Bytes, bitmap.And(p, dst, a, b))
	filled(r, "Xor in place", dst.Bytes, bitmap.Xor(p, dst, dst, r.mask(7, n)))
	filled(r, "Not", b.Bytes, bitmap.Not(p, b, a))
	filled(r, "ToFlags", flags, bitmap.ToFlags(p, flags, a))
	filled(r, "FromFlags", dst.Bytes, bitmap.FromFlags(p, dst, flags))
	r.gave("Count")(bitmap.Count(p, a))
	r.gave("Count of ones")(bitmap.Count(p, column.Ones(n)))
	kept[int32](r, "IndicesMasked")(compact.IndicesMasked(p, room[int32](r, n), a))

	index := put(r, testkit.Make(n, func(i int) int16 { return int16(max(scrambled(i)%min(n, 30_000)-i%2*n, -1)) }))
	filled(r, "Gather", dst.Bytes, bitmap.Gather(p, dst, a, index))
	filled(r, "Gather of ones", dst.Bytes, bitmap.Gather(p, dst, column.Ones(n), index))
	values := room[int32](r, n)
	filled(r, "GatherOr", values, vector.GatherOr(p, values, put(r, testkit.Make(n, func(i int) int32 { return int32(i) })), index, -9))
}

// keyed has the calls that hash keys.
func keyed[K comparable](made func(int) K) func(*run) {
	return func(r *run) {
		p, n := r.p, r.n
		keys, ids := put(r, testkit.Make(n, func(i int) K { return made(scrambled(i) % (n/3 + 1)) })), room[int32](r, n)
		second := reduce.Key(put(r, testkit.Make(n, func(i int) int8 { return int8(i / 7 % 3) })))
		for _, columns := range [][]reduce.KeyColumn{{reduce.Key(keys)}, {second, reduce.Key(keys).Nullable(r.mask(5, n))}} {
			kept[int](r, "GroupIDs")(reduce.GroupIDs(p, ids, columns...))
			wrote(r, "ids", ids)
		}
		runs := reduce.Key(put(r, testkit.Make(n, func(i int) K { return made(i / 5) })))
		kept[int32](r, "RunOffsets")(reduce.RunOffsets(p, room[int32](r, n+1), runs.Nullable(r.mask(7, n)), second.Nullable(r.mask(0, n))))

		for _, copies := range []int{1, 3} {
			m := min(n/4, 60)
			b, maskA, maskB := put(r, testkit.Make(m, func(i int) K { return made(i % (m/copies + 1)) })), r.mask(1, n), r.mask(2, m)
			keptPairs[int32, int32](r, "Join")(hashmap.Join[int32](p, nil, nil, keys, b))
			keptPairs[int64, int64](r, "LeftJoinMasked")(hashmap.LeftJoinMasked(p, room[int64](r, 30*n), room[int64](r, 30*n), keys, b, maskA, maskB))
			kept[int32](r, "SemiJoin")(hashmap.SemiJoin(p, ids, keys, b))
			kept[int32](r, "AntiJoinMasked")(hashmap.AntiJoinMasked(p, ids, keys, b, maskA, maskB))
		}
		wide := room[int64](r, n)
		kept[K](r, "DictionaryEncode")(reduce.DictionaryEncode(p, wide, nil, keys))
		wrote(r, "codes", wide)
		kept[K](r, "Distinct in place")(reduce.Distinct(p, keys[:0], keys))
	}
}

// byIndex has a group that fills whole tiles, small ones, and empty ones.
func byIndex(r *run) {
	p, n, groups := r.p, r.n+2100, 3+r.n/20
	ids := put(r, testkit.Make(n, func(i int) int32 { return int32(max(1, scrambled(i)%(groups-1)*min(i%64/63, 1))) }))
	mask, small := r.mask(6, n), put(r, testkit.Make(n, func(i int) int32 { return int32(scrambled(i)%2001 - 1000) }))
	counts, sums, floats := room[int32](r, groups), room[int64](r, groups), room[float64](r, groups)
	filled(r, "CountByIndexMasked", counts, reduce.CountByIndexMasked(p, counts, ids, mask))
	filled(r, "SumByIndexMasked", sums, reduce.SumByIndexMasked(p, sums, small, ids, mask))
	filled(r, "SumByIndex in floats", floats, reduce.SumByIndex(p, floats, small, ids))

	moment := func(name string, err error) {
		require.NoError(r, err, name)
		near(r, name, floats, 1e-14, 0, func(x float64) complex128 { return complex(x, 0) })
	}
	times := put(r, testkit.Make(n, func(i int) int64 { return 1<<62 + int64(scrambled(i)%5000) }))
	huge := put(r, testkit.Make(n, func(i int) float64 { return math.MaxFloat64 / float64(1+i%3) }))
	spread := put(r, testkit.Make(n, func(i int) float64 { return 1e153 * float64(i%7) }))
	moment("MeanByIndexMasked", reduce.MeanByIndexMasked(p, floats, small, ids, mask))
	moment("a mean whose sum overflows", reduce.MeanByIndex(p, floats, huge, ids))
	moment("VarianceByIndex", reduce.VarianceByIndex(p, floats, times, ids))
	moment("a variance whose squares overflow", reduce.VarianceByIndex(p, floats, spread, ids))
	nearlyEqual := put(r, testkit.Make(n, func(i int) int64 { return 1_700_000_000_000_000_123 + int64(i/max(n-1, 1)) }))
	moment("a variance below the rounding of its mean", reduce.VarianceByIndex(p, floats, nearlyEqual, ids))
}

// badTables is badData for groups and joins.
func badTables(r *run) {
	p, n := r.p, r.n+300
	counting := put(r, testkit.Make(n, func(i int) int32 { return int32(i) }))
	dst, narrow, bits := room[int32](r, n), room[int8](r, n), r.mask(3, 2)
	r.refused("narrow ids", testkit.ErrorOf(reduce.GroupIDs(p, narrow, reduce.Key(counting))))
	r.refused("narrow codes", testkit.ErrorOf(reduce.DictionaryEncode(p, narrow, dst, counting)))
	r.refused("narrow counts", reduce.CountByIndex(p, narrow[:2], room[uint8](r, n)))
	r.refused("a large id", reduce.ByIndexMasked(p, dst[:9], counting, counting, r.mask(0, n), op.Sum[int32]()))
	r.refused("a negative id", reduce.CountByIndex(p, dst, put(r, []int8{1, -1})))
	r.refused("an index below -1", vector.GatherOr(p, dst[:2], counting, put(r, []int64{-1, -2}), 5))
	r.refused("an unsigned index", bitmap.Gather(p, bits, r.mask(0, 9), put(r, []uint64{1, math.MaxUint64})))
	r.refused("outputs that overlap", testkit.ErrorOf2(hashmap.Join(p, dst, dst, counting, counting)))
	r.refused("offsets that start late and fall", compact.SegmentIDs(p, dst, put(r, []int64{5, math.MinInt64})))
	r.refused("offsets that start late and stop short", compact.SegmentIDs(p, dst, put(r, []int{5, 9})))
	wrote(r, "dst", dst)
	wrote(r, "narrow", narrow)
	wrote(r, "bits", bits.Bytes)
	filled(r, "offsets that start late", dst, compact.SegmentIDs(p, dst, put(r, []int{5, 5, 9, n})))
}

func TestKeysThatAGPUCannotHoldAreRefused(t *testing.T) {
	p, ids, names := policy.On(newEmulator(t).GPU), []int32{7}, []string{"a"}
	for _, err := range []error{
		testkit.ErrorOf(reduce.GroupIDs(p, ids, reduce.Key(names))),
		testkit.ErrorOf(reduce.GroupIDs(p, ids, reduce.PackedKey(column.Strings[int32]{Offsets: []int32{0, 0}}))),
		testkit.ErrorOf(reduce.DictionaryEncode(p, ids, nil, names)),
		testkit.ErrorOf2(hashmap.Join(p, ids, nil, names, names)),
		testkit.ErrorOf(hashmap.SemiJoin(p, ids, names, names)),
		vector.GatherOr(p, []string{""}, names, []int{-1}, ""),
	} {
		require.ErrorContains(t, err, "unsupported operation on a GPU")
	}
	assert.Equal(t, []int32{7}, ids)
}
