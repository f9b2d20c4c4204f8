package compact_test

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

func TestFiltersAgainstSerial(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		p, flags := c.Policy, c.Flags(c.N)
		all := testkit.Make(c.N, func(i int) int32 { return int32(i) })
		src := testkit.Make(c.N, func(i int) int32 { return int32((i + 1) * kernel.Bit(flags[i])) })
		want, places := filter(src, flags, true), filter(all, flags, true)
		out := func() []int32 { return testkit.Output(c, len(want), c.N, int32(-1)) }
		isKept := func(x int32) bool { return x > 0 }

		testkit.Yields(c, want)(compact.Where(p, out(), src, op.Greater[int32](0)))
		testkit.Yields(c, want)(compact.Remove(p, out(), src, 0))
		testkit.Yields(c, want)(compact.RemoveIf(p, out(), src, func(x int32) bool { return x == 0 }))
		testkit.Yields(c, filter(all, flags, false))(compact.RemoveFlagged(p, nil, all, flags))
		testkit.Yields(c, want)(compact.FromIndex(p, out(), c.N, func(i int) (int32, bool) { return src[i], flags[i] }))
		testkit.Yields(c, places)(compact.Indices(p, out(), flags))
		testkit.Yields(c, places)(compact.IndicesIf(p, out(), src, isKept))
		testkit.Yields(c, places)(compact.IndicesWhere(p, out(), src, op.NotEqual[int32](0)))

		split := slices.Concat(places, filter(all, flags, false))
		parts := make([]int32, c.N)
		testkit.Gives(c, len(want))(compact.SplitIf(p, parts, all, func(i int32) bool { return flags[i] }))
		testkit.Identical(c, split, parts)
		testkit.Gives(c, len(want))(compact.Partition(p, all, func(i int32) bool { return flags[i] }))
		testkit.Identical(c, split, all)
		testkit.Gives(c, true)(compact.IsPartitioned(p, all, func(i int32) bool { return flags[i] }))
		testkit.Gives(c, slices.IsSorted(split))(compact.IsPartitioned(p, src, isKept))
	})
}

func TestSplitsAgainstSerial(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		buckets := testkit.Pick(c.Source, 1, 3, 3, 500, compact.MaxBuckets)
		ids, src := testkit.Small[int](c.Source, c.N, buckets), testkit.Make(c.N, func(i int) int { return i })
		want, wantOffsets := slices.Clone(src), make([]uint32, buckets+1)
		slices.SortStableFunc(want, func(a, b int) int { return ids[a] - ids[b] })
		for _, id := range ids {
			wantOffsets[id+1]++
		}
		for i := range buckets {
			wantOffsets[i+1] += wantOffsets[i]
		}
		dst, intact := testkit.Guarded(c, c.N, -1)
		offsets := make([]uint32, buckets+1)
		require.NoError(c, compact.SplitBy(c.Policy, dst, offsets, src, func(i int) int { return ids[i] }))
		testkit.Identical(c, want, dst)
		testkit.Identical(c, wantOffsets, offsets)
		if buckets == 3 {
			clear(dst)
			zeros, positives, err := compact.Split3(c.Policy, dst, src, func(i int) int { return 9 * (ids[i] - 1) })
			testkit.Yields(c, wantOffsets[1:3])([]uint32{uint32(zeros), uint32(positives)}, err)
			testkit.Identical(c, want, dst)
		}
		intact(c.N)
	})
}

func TestRunsAgainstSerial(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		p, heads := c.Policy, c.Flags(c.N)
		keys, all := testkit.RunKeys[int64](heads), testkit.Make(c.N, func(i int) int { return i })
		copy(heads, []bool{true})
		firsts, starts := filter(keys, heads, true), filter(all, heads, true)
		lengths := testkit.Make(len(starts), func(i int) int { return append(starts[i+1:], c.N)[0] - starts[i] })
		outputs := func() (in, dst []int64, more []int) {
			in = slices.Clone(keys)
			return in, testkit.Pick(c.Source, in[:0], testkit.Output(c, len(starts), c.N, int64(-1))), testkit.Output(c, len(starts), c.N, -1)
		}

		in, dst, more := outputs()
		gotKeys, gotStarts, err := compact.UniqueByKey(p, dst, more, in, all)
		testkit.Yields(c, firsts)(gotKeys, err)
		testkit.Identical(c, starts, gotStarts)

		in, dst, more = outputs()
		gotKeys, gotLengths, err := compact.RunLengthEncode(p, dst, more, in)
		testkit.Yields(c, firsts)(gotKeys, err)
		testkit.Identical(c, lengths, gotLengths)
		testkit.Yields(c, keys)(compact.RunLengthDecode(p, nil, firsts, lengths))

		_, narrow, err := compact.RunLengthEncode[int64, int8](p, nil, nil, keys)
		if longest := slices.Max(append(lengths, 0)); longest > math.MaxInt8 {
			testkit.Invalid(c, err, fmt.Sprint("too narrow for ", longest))
		} else {
			testkit.Yields(c, testkit.Make(len(lengths), func(i int) int8 { return int8(lengths[i]) }))(narrow, err)
		}

		follows := func(a, b int) bool { return b == a+1 && !heads[b] }
		in, dst, more = outputs()
		gotStarts, gotKeys, err = compact.UniqueByKeyFunc(p, more, dst, all, in, follows)
		testkit.Yields(c, firsts)(gotKeys, err)
		testkit.Identical(c, starts, gotStarts)
		testkit.Yields(c, starts)(compact.UniqueFunc(p, all[:0], all, follows))
	})
}

func TestVariableOutputAgainstSerial(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		p, offsets := c.Policy, c.Offsets(c.Flags(c.N))
		inputs, count := len(offsets)-1, func(i int) int { return int(offsets[i+1] - offsets[i]) }
		emit := func(out []int, lo, hi int) []int {
			for i := lo; i < hi; i++ {
				out = append(out, slices.Repeat([]int{i}, count(i))...)
			}
			return out
		}
		want := emit(nil, 0, inputs)
		testkit.Yields(c, want)(compact.FromTiles(p, testkit.Output(c, c.N, c.N, -1), inputs, emit))
		var calls atomic.Int64
		testkit.Yields(c, want)(compact.Generate(p, testkit.Output(c, c.N, c.N, -1), inputs, count, func(i int, out []int) {
			calls.Add(1)
			kernel.Fill(out[:cap(out)], i)
		}))
		require.EqualValues(c, inputs, calls.Load())

		ids := make([]int, c.N)
		testkit.Yields(c, want)(ids, compact.SegmentIDs(p, ids, offsets))
		testkit.Yields(c, make([]int, c.N))(ids, compact.LoadBalance(p, offsets, func(segment, lo, hi int) {
			for i := lo; i < hi; i++ {
				ids[i] -= segment
			}
		}))
	})
}

func TestComposedRefuseBadArguments(t *testing.T) {
	p, a, b := policy.Par, []int{1, 2, 3}, []int{4, 5, 6}
	itself := func(x int) int { return x }
	testkit.Invalid(t, testkit.ErrorOf(compact.Where(p, a, b, op.Test[int]{})), "compact.Where", "zero Test")
	testkit.Invalid(t, testkit.ErrorOf(compact.Indices[uint8](p, nil, make([]bool, 257))), "too narrow for 256")
	testkit.Invalid(t, testkit.ErrorOf(compact.Partition(p, a, nil)), "pred is nil")
	testkit.Invalid(t, compact.SplitBy(p, a, make([]int, 7), b, itself), "bucket(src[2]) is 6, outside [0, 6)")
	testkit.Invalid(t, compact.SplitBy(p, a, make([]int, compact.MaxBuckets+2), b, itself), "len(offsets)")
	testkit.Invalid(t, testkit.ErrorOf2(compact.Split3(p, a, a, itself)), "overlaps src")
	testkit.Invalid(t, testkit.ErrorOf2(compact.RunLengthEncode(p, a, a, b)), "dstCounts", "overlaps dst")
	testkit.Invalid(t, testkit.ErrorOf(compact.Generate(p, a, 3, func(i int) int { return 1 - i }, func(int, []int) {})), "counts[2] is -1")
	testkit.Invalid(t, testkit.ErrorOf(compact.SplitIf(p, a, a, func(int) bool { return true })), "overlaps src")
	testkit.Invalid(t, testkit.ErrorOf2(compact.UniqueByKeyFunc(p, a, b, a, b, nil)), "equal is nil")
	testkit.Invalid(t, compact.SegmentIDs(p, a, []int{0, 2}), "len(dst) is 3")
	testkit.Invalid(t, compact.LoadBalance(p, []int{0, 2, 1}, func(int, int, int) {}), "offsets[2] is 1")
	require.Equal(t, []int{1, 2, 3, 4, 5, 6}, append(a, b...))
}
