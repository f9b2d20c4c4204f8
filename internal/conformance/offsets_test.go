package conformance

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
)

// Offsets that start later give the same results later, and what is before them is left alone.
func TestOffsetsNeedNotStartAtZero(t *testing.T) {
	const marker = -7
	testkit.Check(t, func(c testkit.Case) {
		p, sum, values, fromZero := c.Policy, op.Sum[int32](), testkit.Numbers[int32](c.Source, c.N), c.Offsets(c.Flags(c.N))
		results := func(start int) (all [][]int32) {
			before := slices.Repeat([]int32{marker}, start)
			src, offsets := slices.Concat(before, values), testkit.Make(len(fromZero), func(i int) int32 { return int32(int(fromZero[i]) + start) })
			for _, call := range []func(dst []int32) error{
				func(dst []int32) error { return scan.InclusiveByOffsets(p, dst, src, offsets, sum) },
				func(dst []int32) error { return scan.ExclusiveByOffsets(p, dst, src, offsets, 3, sum) },
				func(dst []int32) error { return sort.SegmentedDescending(p, dst, offsets) },
				func(dst []int32) error { return compact.SegmentIDs(p, dst, offsets) },
				func(dst []int32) error {
					return compact.LoadBalance(p, offsets, func(segment, lo, hi int) {
						for i := lo; i < hi; i++ {
							dst[i] += int32(segment + 1)
						}
					})
				},
			} {
				dst := slices.Clone(src)
				require.NoError(c, call(dst))
				testkit.Identical(c, before, dst[:start])
				all = append(all, dst[start:])
			}
			sums := make([]int32, len(offsets)-1)
			require.NoError(c, reduce.Segmented(p, sums, src, offsets, sum))
			return append(all, sums)
		}
		testkit.Identical(c, slices.Concat(results(0)...), slices.Concat(results(1+c.IntN(2*c.N+9))...))
	})
}
