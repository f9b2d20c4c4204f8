//go:build gpu

package cuda_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

func errOf[R any](_ R, err error) error { return err }

func TestOpenRefusesWhatIsNotThere(t *testing.T) {
	require.ErrorIs(t, errOf(cuda.Open(1000)), cuda.ErrNoGPU)
	testkit.Invalid(t, errOf(cuda.Open(-1)), "cuda.Open", "ordinal")
}

func TestZeroValuesAreRefused(t *testing.T) {
	testkit.Invalid(t, errOf(cuda.NewVector[int32](nil, 1)), "cuda.NewVector", "GPU")
	testkit.Invalid(t, errOf(new(cuda.GPU).NewStream()), "Open")
	testkit.Invalid(t, cuda.SortKeys[int32](nil, nil), "cuda.SortKeys", "stream")
	testkit.Invalid(t, new(cuda.Event).Synchronize(), "event")
	testkit.Invalid(t, sort.Keys(policy.On((*cuda.GPU)(nil)), []int{2, 1}), "target")
}

func TestBadCSR(t *testing.T) {
	bad := func(offsets, columns []int) error {
		return errOf(cuda.NewCSR(nil, 2, 3, offsets, columns, []float64{1, 2}))
	}
	testkit.Invalid(t, bad([]int{0, 2}, []int{0, 1}), "len(offsets) is 2")
	testkit.Invalid(t, bad([]int{0, 1, 1}, []int{0, 1}), "from 0 to 1")
	testkit.Invalid(t, bad([]int{0, 3, 2}, []int{0, 1}), "offsets[2] is 2")
	testkit.Invalid(t, bad([]int{0, 1, 2}, []int{0, -1}), "columns[1] is -1")
}

func TestNoSilentFallback(t *testing.T) {
	g := gpu(t)
	p, xs, words, bytes := policy.On(g), []int32{3, 1, 2}, []string{"b", "a", "c"}, []int8{3, 1, 2}
	require.Equal(t, "gpu", p.String())
	negate := func(x int32) int32 { return -x }
	for fn, err := range map[string]error{
		"sort.Keys":               sort.Keys(p, words),
		"sort.QuickSort":          sort.QuickSort(p, words),
		"sort.Pairs":              sort.Pairs(p, xs, words),
		"sort.By":                 sort.By(p, xs, negate),
		"sort.Func":               sort.Func(p, xs, func(a, b int32) int { return int(a - b) }),
		"scan.Inclusive":          scan.Inclusive(p, xs, xs, op.Func(0, func(a, b int32) int32 { return a + b })),
		"scan.InclusiveByKey":     scan.InclusiveByKey(p, xs, words, xs, op.Sum[int32]()),
		"scan.TransformInclusive": scan.TransformInclusive(p, xs, xs, negate, op.Sum[int32]()),
		"reduce.Count":            errOf(reduce.Count(p, words, "")),
		"reduce.ArgMin":           errOf(reduce.ArgMin(p, words)),
		"compact.If":              errOf(compact.If(p, xs[:0], xs, func(x int32) bool { return x < 3 })),
		"compact.Unique":          errOf(compact.Unique(p, nil, words)),
		"vector.Fill":             vector.Fill(p, words, ""),
		"vector.Transform":        vector.Transform(p, xs, xs, negate),
		"cuda.NewVector":          errOf(cuda.NewVector[string](g, 1)),
		"cuda.SortKeys":           cuda.SortKeys(g.Stream(), upload(t, bytes)),
	} {
		require.ErrorIs(t, err, errors.ErrUnsupported, fn)
		require.ErrorContains(t, err, fn)
		require.ErrorContains(t, err, "use ")
	}
	require.Equal(t, []any{[]int32{3, 1, 2}, []string{"b", "a", "c"}, []int8{3, 1, 2}}, []any{xs, words, bytes})
}

func TestBadArguments(t *testing.T) {
	g := gpu(t)
	xs := []int32{3, -1, 2, 0}
	p, s, v, w, sum := policy.On(g), g.Stream(), upload(t, xs), upload(t, xs), op.Sum[int32]()
	flags, counts := upload(t, make([]bool, 4)), upload(t, []int64{7})
	testkit.Invalid(t, cuda.Inclusive(s, v.View(0, 3), v, sum), "cuda.Inclusive", "len(dst) is 3 but len(src) is 4")
	testkit.Invalid(t, cuda.Inclusive(s, v.View(1, 4), v.View(0, 3), sum), "overlaps")
	testkit.Invalid(t, cuda.Inclusive(s, v, v, op.Op[int32]{}), "zero Op")
	testkit.Invalid(t, cuda.InclusiveByKey(s, v, v, w, sum), "overlaps keys")
	testkit.Invalid(t, cuda.SortPairs(s, v, v), "overlaps")
	testkit.Invalid(t, cuda.SortKeys[int32](s, nil), "keys is nil")
	testkit.Invalid(t, errOf(cuda.Flagged(s, v.View(0, 2), w, flags)), "at least len(src)")
	testkit.Invalid(t, errOf(cuda.Flagged(s, nil, w, flags)), "dst is nil")
	testkit.Invalid(t, errOf(cuda.Split(s, v, v, flags)), "overlaps")
	testkit.Invalid(t, cuda.ReduceInto(s, v, w, sum), "must be 1")
	testkit.Invalid(t, cuda.Gather(s, v, w, w), "index[1] is -1", "[0, 4)")
	testkit.Invalid(t, cuda.Scatter(s, v.View(0, 3), w, w), "index[0] is 3", "len(dst)")
	testkit.Invalid(t, cuda.Bincount(s, counts, v), "src[0] is 3")
	testkit.Invalid(t, cuda.Histogram(s, counts, v, 1, 1), "lo < hi")
	testkit.Invalid(t, v.Upload(s, xs[:3]), "len(src) is 3")
	testkit.Invalid(t, errOf(cuda.NewVector[int32](g, -1)), "negative")
	require.Equal(t, xs, download(t, v))
	require.Equal(t, []int64{7}, download(t, counts))
	require.Panics(t, func() { v.View(2, 5) })

	narrow := []int8{7}
	testkit.Invalid(t, reduce.Bincount(p, narrow, make([]int32, 200)), "too narrow")
	testkit.Invalid(t, vector.Scatter(p, xs, []int32{9, 9}, []int{0, 4}), "vector.Scatter", "index[1] is 4")
	testkit.Invalid(t, errOf(compact.Unique(p, xs[1:1], xs)), "overlaps")
	require.Equal(t, []any{[]int8{7}, []int32{3, -1, 2, 0}}, []any{narrow, xs})
}

func TestScatterOfRepeatedIndices(t *testing.T) {
	g, source := gpu(t), testkit.NewSource(1)
	for _, n := range []int{2, 100, 20_000} {
		for _, spread := range []int{1, 20, 256} { // each kind of table
			t.Run(fmt.Sprint(n, "x", spread), func(t *testing.T) {
				index, src := source.Perm(n), testkit.Make(n, func(i int) int32 { return int32(i + 1) })
				for i := range index {
					index[i] *= spread
				}
				want, dst := make([]int32, n*spread), upload(t, make([]int32, n*spread))
				require.NoError(t, vector.Scatter(policy.Seq, want, src, index))
				require.NoError(t, cuda.ScatterUnique(g.Stream(), dst, upload(t, src), upload(t, index)))

				index[n-1], index[n/2] = index[0], index[0]
				slices.Reverse(src)
				err := cuda.ScatterUnique(g.Stream(), dst, upload(t, src), upload(t, index))
				testkit.Invalid(t, err, "cuda.ScatterUnique", fmt.Sprint("are both ", index[0], ","), "distinct")
				testkit.Identical(t, want, download(t, dst))
				got := slices.Clone(want)
				testkit.Invalid(t, vector.ScatterUnique(policy.On(g), got, src, index), "vector.ScatterUnique", "distinct")
				testkit.Identical(t, want, got)

				require.NoError(t, vector.Scatter(policy.Seq, want, src, index))
				require.NoError(t, cuda.Scatter(g.Stream(), dst, upload(t, src), upload(t, index)))
				testkit.Identical(t, want, download(t, dst))
			})
		}
	}
}

func TestFreedAndClosed(t *testing.T) {
	first := gpu(t)
	g := ok(cuda.Open(0))(t)
	v, s := ok(cuda.FromSlice(g, []int32{2, 1}))(t), ok(g.NewStream())(t)
	testkit.Invalid(t, cuda.SortKeys(first.Stream(), v), "another GPU")
	view, kept, pinned := v.View(0, 1), ok(cuda.NewVector[int32](g, 2))(t), ok(cuda.NewPinned[int32](g, 2))(t)
	v.Free()
	v.Free()
	testkit.Invalid(t, cuda.SortKeys(s, view), "cuda.SortKeys", "keys", "freed")
	require.NoError(t, s.Close())
	require.NoError(t, s.Close())
	testkit.Invalid(t, cuda.SortKeys(s, kept), "stream is closed")
	testkit.Invalid(t, g.Stream().Close(), "belongs to the GPU")

	require.NoError(t, g.Close())
	require.NoError(t, g.Close())
	testkit.Invalid(t, sort.Keys(policy.On(g), []int32{2, 1}), "sort.Keys", "GPU is closed")
	kept.Free()
	pinned.Slice()[1] = 5
	pinned.Free()
	require.Equal(t, int32(3), ok(reduce.Sum(policy.On(first), []int32{2, 1}))(t))
}

func TestOutOfMemory(t *testing.T) {
	g := gpu(t)
	testkit.SkipIfShort(t)
	keys := testkit.Numbers[uint64](testkit.NewSource(1), 1<<25)
	before, v := slices.Clone(keys), upload(t, keys)
	var hogs []*cuda.Vector[[1 << 20]byte]
	for mib := 1 << 18; mib >= 64; {
		hog, err := cuda.NewVector[[1 << 20]byte](g, mib)
		if hogs = append(hogs, hog); err != nil {
			require.ErrorIs(t, err, cuda.ErrOutOfMemory)
			mib /= 2
		}
	}
	require.ErrorIs(t, sort.Keys(policy.On(g), keys), cuda.ErrOutOfMemory)
	require.ErrorIs(t, cuda.SortKeys(g.Stream(), v), cuda.ErrOutOfMemory)
	for _, hog := range hogs {
		hog.Free()
	}
	testkit.Identical(t, before, keys)
	testkit.Identical(t, before, download(t, v))
	require.NoError(t, sort.Keys(policy.On(g), keys), "the cache gives way")
	require.True(t, slices.IsSorted(keys))
	require.NoError(t, g.Trim())
}

func TestCancelledSortLosesNothing(t *testing.T) {
	g := gpu(t)
	testkit.SkipIfShort(t)
	keys := testkit.Numbers[uint32](testkit.NewSource(1), 1<<23)
	sorted := slices.Clone(keys)
	require.NoError(t, sort.Keys(policy.Par, sorted))
	for _, patience := range []time.Duration{0, 200 * time.Microsecond, time.Millisecond, 3 * time.Millisecond, time.Hour} {
		got := slices.Clone(keys)
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		if err := sort.Keys(policy.On(g).WithContext(ctx), got); err != nil || patience == 0 {
			require.ErrorIs(t, err, context.DeadlineExceeded)
			testkit.Identical(t, keys, got)
		} else {
			testkit.Identical(t, sorted, got)
		}
		cancel()
	}
}
