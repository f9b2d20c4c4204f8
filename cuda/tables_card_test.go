//go:build gpu

package cuda

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/bitmap"
	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/hashmap"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
)

// underMasks has the calls on tables that take more C++ kernels than the emulator stands in for.
func underMasks[T op.Real](r *run) {
	p, n := r.p, r.n
	src, dst, mask := put(r, testkit.Make(n, func(i int) T { return T(scrambled(i) % 9) })), room[T](r, n), r.mask(9, n)
	filled(r, "Where", mask.Bytes, bitmap.Where(p, mask.Slice(n/2, n), src[n/2:], op.Less[T](5)))
	kept[T](r, "Masked")(compact.Masked(p, dst, src, mask))
	r.gave("reduce.Masked")(reduce.Masked(p, src, mask, op.Sum[T]()))
	r.gave("reduce.Masked by ones")(reduce.Masked(p, src, column.Ones(n), op.Max[T]()))
	for _, groups := range []int{3, n/50 + 1, 2*n + 1} {
		ids, totals, means := put(r, testkit.Make(n, func(i int) int { return scrambled(i) % groups })), room[T](r, groups), room[float64](r, groups)
		filled(r, "ByIndex", totals, reduce.ByIndex(p, totals, src, ids, op.Min[T]()))
		filled(r, "SumByIndexMasked", totals, reduce.SumByIndexMasked(p, totals, src, ids, mask))
		require.NoError(r, reduce.VarianceByIndexMasked(p, means, src, ids, mask))
		near(r, "VarianceByIndexMasked", means, 1e-14, 0, func(x float64) complex128 { return complex(x, 0) })
	}
	kept[T](r, "Masked in place")(compact.Masked(p, src[:0], src, mask))
}

// longJoins has a table as long as its queries, and one key with most of the pairs.
func longJoins(r *run) {
	keys := func(step int) []uint64 {
		return put(r, testkit.Make(r.n, func(i int) uint64 { return uint64(scrambled(i*step)%(r.n+1)*min(i/500, 1)) << 33 }))
	}
	keptPairs[int32, int32](r, "LeftJoin")(hashmap.LeftJoin[int32](r.p, nil, nil, keys(1), keys(3)))
}

func lateOffsets(r *run) {
	p, n, sum := r.p, r.n, op.Sum[int32]()
	for _, length := range []int{5, 5000, n + 1} {
		for _, start := range []int{n/3 | min(n, 1), n} {
			var starts []int32
			for at := start; at < n; at += length {
				starts = append(starts, int32(at))
			}
			elements := testkit.Make(n, func(i int) int32 { return int32(scrambled(i)) })
			offsets, src, dst, sums := put(r, append(starts, int32(n))), put(r, elements), put(r, slices.Clone(elements)), room[int32](r, len(starts))
			filled(r, "Segmented", sums, reduce.Segmented(p, sums, src, offsets, sum))
			filled(r, "ExclusiveByOffsets", dst, scan.ExclusiveByOffsets(p, dst, src, offsets, 3, sum))
			filled(r, "SegmentedPairs", src, sort.SegmentedPairs(p, src, dst, offsets))
			wrote(r, "its values", dst)
			filled(r, "InclusiveByOffsets in place", dst, scan.InclusiveByOffsets(p, dst, dst, offsets, sum))
			filled(r, "SegmentIDs", dst, compact.SegmentIDs(p, dst, offsets))
		}
	}
}
