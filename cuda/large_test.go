//go:build gpu

package cuda_test

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
)

func TestFloatsRepeatTheirBits(t *testing.T) {
	g, source := gpu(t), testkit.NewSource(1)
	testkit.SkipIfShort(t)
	const n = 1<<23 + 77
	s, sum, src := g.Stream(), op.Sum[float64](), testkit.Numbers[float64](source, n)
	keys := testkit.RunKeys[int32](testkit.Make(n, func(int) bool { return source.IntN(300_000) == 0 }))
	plain, keyed := make([]float64, n), make([]float64, n)
	require.NoError(t, scan.Inclusive(policy.On(g), plain, src, sum))
	require.NoError(t, scan.InclusiveByKey(policy.On(g), keyed, keys, src, sum))
	_, runs, err := reduce.ByKey(policy.On(g), nil, nil, keys, src, sum)
	require.NoError(t, err)
	total := ok(reduce.Sum(policy.On(g), src))(t)

	vKeys, dstKeys, dst := upload(t, keys), upload(t, keys), upload(t, src)
	for range 8 {
		v := guarded(t, source, src)
		require.NoError(t, cuda.Inclusive(s, dst, v, sum))
		testkit.Identical(t, plain, download(t, dst))
		require.NoError(t, cuda.InclusiveByKey(s, dst, vKeys, v, sum))
		testkit.Identical(t, keyed, download(t, dst))
		_, vRuns, err := cuda.ReduceByKey(s, dstKeys, dst, vKeys, v, sum)
		require.NoError(t, err)
		testkit.Identical(t, runs, download(t, vRuns))
		require.Equal(t, total, ok(cuda.Sum(s, v))(t))
	}
}

func TestFloatSumsAreAccurateAndMonotone(t *testing.T) {
	p, source := policy.On(gpu(t)), testkit.NewSource(2)
	testkit.SkipIfShort(t)
	const n = 1 << 25
	heads := testkit.Make(n, func(int) bool { return source.IntN(50_000) == 0 })
	for _, element := range []func(int) float32{
		func(int) float32 { return 1 },
		func(int) float32 { return 0.1 },
		func(int) float32 {
			return float32(math.Ldexp(source.Float64(), source.IntN(40)-20)) * float32(source.IntN(2))
		},
	} {
		src, plain, segmented := testkit.Make(n, element), make([]float32, n), make([]float32, n)
		require.NoError(t, scan.Inclusive(p, plain, src, op.Sum[float32]()))
		require.NoError(t, scan.SegmentedInclusive(p, segmented, src, heads, op.Sum[float32]()))
		exact := 0.0
		for i, x := range src {
			exact += float64(x)
			if math.Abs(float64(plain[i])-exact) > 1e-4*exact || i > 0 && (plain[i] < plain[i-1] || !heads[i] && segmented[i] < segmented[i-1]) {
				require.FailNow(t, "a running sum is off, or fell", "at %d", i)
			}
		}
		require.InEpsilon(t, exact, ok(reduce.Sum(p, src))(t), 1e-5)
	}
}

func TestFloatSumsOfSkewedRuns(t *testing.T) {
	p := policy.On(gpu(t))
	for _, long := range []int{33, 8191, 11_888, 3_000_000} {
		for _, x := range []float32{0.09, 0.1, 0x1p-24} { // after a 1, each of the last is lost to rounding
			keys, vals := testkit.Make(long+400, func(i int) int32 { return int32(max(i+1-long, 0)) }), slices.Repeat([]float32{x}, long+400)
			vals[0] = 1
			want := 1 + float64(long-1)*float64(x)
			_, sums, err := reduce.ByKey(p, nil, nil, keys, vals, op.Sum[float32]())
			require.NoError(t, err)
			require.InEpsilon(t, want, sums[0], 1e-5)
			require.InEpsilon(t, want, ok(reduce.Sum(p, vals[:long]))(t), 1e-5)

			// The same as one long row among empty ones, so that single threads add up its parts.
			rows, g := long, gpu(t)
			offsets := append([]int{0}, slices.Repeat([]int{long}, rows)...)
			a, y := ok(cuda.NewCSR(g, rows, 1, offsets, make([]int, long), vals[:long]))(t), upload(t, make([]float32, rows))
			require.NoError(t, cuda.MulVec(g.Stream(), y, a, upload(t, []float32{1})))
			require.InEpsilon(t, want, download(t, y)[0], 1e-6)
			a.Free()
		}
	}
}

func TestProductsStayInRangeWhereTheLoopDoes(t *testing.T) {
	productsStayInRange[float32](t, 120)
	productsStayInRange[float64](t, 1000)
}

// productsStayInRange swings a running product between 2^reach and 2^-reach, within a thread's elements and across tiles.
func productsStayInRange[T op.Float](t *testing.T, reach int) {
	p, prod := policy.On(gpu(t)), op.Prod[T]()
	for _, gap := range []int{1, 5, 100, 4096, 30_000} {
		src := slices.Repeat([]T{1}, 400_000)
		for k := 0; k*gap < len(src); k++ {
			src[k*gap] = T(math.Ldexp(-1, []int{reach, -reach, -reach, reach}[k%4]))
		}
		want, got, keys := slices.Clone(src), make([]T, len(src)), make([]int32, len(src))
		for i := 1; i < len(want); i++ {
			want[i] *= want[i-1]
		}
		require.NoError(t, scan.Inclusive(p, got, src, prod))
		testkit.Identical(t, want, got)
		require.NoError(t, scan.InclusiveByKey(p, got, keys, src, prod))
		testkit.Identical(t, want, got)
		_, runs, err := reduce.ByKey(p, nil, nil, keys, src, prod)
		require.NoError(t, err)
		total := want[len(want)-1]
		require.Equal(t, []T{total, total, total}, append(runs, ok(reduce.Reduce(p, src, prod))(t), ok(cuda.Reduce(gpu(t).Stream(), upload(t, src), prod))(t)))
	}

	// A product that has left the range for good stays out, and NaN is never dropped.
	halves, twos := slices.Repeat([]T{0.5}, 100_000), slices.Repeat([]T{2}, 100_000)
	nan, inf := T(math.NaN()), T(math.Inf(1))
	var got []T
	for _, src := range [][]T{slices.Concat(halves, twos), slices.Concat(twos, halves), append(halves, nan), append(twos, 1.5), {0, inf}, {3, -5, 0.75}} {
		got = append(got, ok(reduce.Reduce(p, src, prod))(t))
	}
	testkit.Same(t, []T{0, inf, nan, inf, nan, -11.25}, got)
}

func TestNegativeZeroSurvivesASum(t *testing.T) {
	p, zeros := policy.On(gpu(t)), slices.Repeat([]float64{math.Copysign(0, -1)}, 9000)
	dst := make([]float64, len(zeros))
	require.NoError(t, scan.Inclusive(p, dst, zeros, op.Sum[float64]()))
	testkit.Identical(t, zeros, dst)
	testkit.Identical(t, []float64{zeros[0], 0}, []float64{ok(reduce.Sum(p, zeros))(t), ok(reduce.Sum(p, zeros[:0]))(t)})
}

func TestSortInPortions(t *testing.T) {
	g := gpu(t)
	cuda.ShrinkPortions(t, 3)
	c := trial[int32, int32]{t, testkit.NewSource(3), 200_001, policy.On(g), g.Stream()}
	c.sorting()
}

func TestManyPieces(t *testing.T) {
	g := gpu(t)
	testkit.SkipIfShort(t)
	c := trial[uint64, int32]{t, testkit.NewSource(4), 9_000_001, policy.On(g), g.Stream()}
	c.operator(op.Sum[uint64](), c.addends())
	c.compaction()
	c.arithmetic()
	sortsPairs(c, c.addends(), sort.Pairs[uint64, uint32], cuda.SortPairs[uint64, uint32])
}

func TestSixtyFourGoroutines(t *testing.T) {
	g := gpu(t)
	var wg sync.WaitGroup
	for worker := range 64 {
		p := policy.On(g)
		if worker%4 == 0 {
			p = policy.On(g.Stream())
		}
		wg.Go(func() {
			source := testkit.NewSource(uint64(worker))
			for range 4 {
				keys := testkit.Numbers[int64](source, source.IntN(150_000))
				want := slices.Sorted(slices.Values(keys))
				err := sort.Keys(p, keys)
				runtime.Gosched()
				v, uploadErr := cuda.FromSlice(g, keys)
				err = errors.Join(err, uploadErr, cuda.Inclusive(g.Stream(), v, v, op.Sum[int64]()))
				runtime.Gosched()
				err = errors.Join(err, v.Download(g.Stream(), keys), scan.Inclusive(policy.Seq, want, want, op.Sum[int64]()))
				v.Free()
				assert.True(t, slices.Equal(want, keys))
				assert.NoError(t, err)
			}
		})
	}
	wg.Wait()
}

func TestPast32Bits(t *testing.T) {
	g := gpu(t)
	testkit.SkipUnlessHuge(t)
	if g.Properties().Memory < 60<<30 {
		t.Skip("needs 60 GiB on the card")
	}
	past := int64(1)<<32 + 5
	n, s, sum := int(past), g.Stream(), op.Sum[uint32]()
	v, w, flags := ok(cuda.NewVector[uint32](g, n))(t), ok(cuda.NewVector[uint32](g, n))(t), ok(cuda.NewVector[bool](g, n))(t)
	defer func() { v.Free(); w.Free(); flags.Free(); require.NoError(t, g.Trim()) }()
	// holds checks every element on the card, through a count of the wrong ones.
	holds := func(v *cuda.Vector[uint32], expression string) {
		t.Helper()
		wrong := w.View(0, v.Len())
		require.NoError(t, cuda.Transform(s, wrong, v, "x != ("+expression+")"))
		require.Zero(t, ok(cuda.Reduce(s, wrong, op.Max[uint32]()))(t), expression)
	}

	require.NoError(t, cuda.Fill(s, v, 1))
	require.Equal(t, uint32(5), ok(cuda.Sum(s, v))(t))
	counts := upload(t, []int64{9, 9})
	require.NoError(t, cuda.Bincount(s, counts, v))
	require.Equal(t, []int64{0, past}, download(t, counts))
	require.NoError(t, cuda.Fill(s, v.View(n-2, n), 2))
	require.Equal(t, n-2, ok(cuda.ArgMax(s, v))(t))
	require.NoError(t, cuda.Fill(s, v, 1))
	require.NoError(t, cuda.Inclusive(s, v, v, sum))
	holds(v, "unsigned(i + 1)")
	require.Equal(t, n, ok(cuda.Unique(s, v, v))(t).Len())

	require.NoError(t, cuda.Transform(s, flags, v, "i != 1"))
	kept := ok(cuda.Flagged(s, v, v, flags))(t)
	require.Equal(t, n-1, kept.Len())
	holds(kept, "unsigned(i + 1 + (i > 0))")

	require.NoError(t, cuda.Sequence(s, v, 0, 1))
	require.NoError(t, cuda.Fill(s, w, 3))
	keys, totals, err := cuda.ReduceByKey(s, v, w, v, w, sum)
	require.NoError(t, err)
	require.Equal(t, n, keys.Len())
	holds(totals, "3")
	holds(keys, "unsigned(i)")

	require.NoError(t, cuda.Transform(s, v, v, "i < 1ll << 32 ? x * 2654435761u : 0")) // every uint32, and five more zeros
	require.NoError(t, cuda.SortKeys(s, v))
	holds(v, "i < 5 ? 0 : i - 5")
}
