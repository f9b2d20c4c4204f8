//go:build gpu

package cuda_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// Each property compares both ways in, slices and vectors, with policy.Seq.

type id uint32

func TestConformance(t *testing.T) {
	conforms[int32, float64](t, integerOps[int32]())
	conforms[id, id](t, integerOps[id]())
	conforms[int64, float32](t, integerOps[int64]())
	conforms[uint64, int64](t, integerOps[uint64]())
	conforms[float32, int32](t, nil)
	conforms[float64, uint64](t, nil)
}

func integerOps[T op.Integer]() []op.Op[T] { return []op.Op[T]{op.And[T](), op.Or[T](), op.Xor[T]()} }

// A trial is one length, with elements of type T and a second type K.
type trial[T, K op.Real] struct {
	*testing.T
	*testkit.Source
	n      int
	on     policy.Policy
	stream *cuda.Stream
}

func conforms[T, K op.Real](t *testing.T, bitwise []op.Op[T]) {
	g := gpu(t)
	for _, n := range lengths() {
		t.Run(fmt.Sprintf("%T/n=%d", T(0), n), func(t *testing.T) {
			t.Parallel()
			stream := ok(g.NewStream())(t)
			defer func() { require.NoError(t, stream.Close()) }()
			c := trial[T, K]{t, testkit.NewSource(uint64(n)), n, policy.On(g), stream}
			if n%2 == 0 {
				c.on = policy.On(stream)
			}
			c.operator(op.Sum[T](), c.addends())
			c.operator(op.Prod[T](), c.factors())
			for _, o := range append([]op.Op[T]{op.Min[T](), op.Max[T]()}, bitwise...) {
				c.operator(o, testkit.Awkward[T](c.Source, n))
			}
			c.extremes()
			c.histogram()
			c.compaction()
			c.sorting()
			c.arithmetic()
			c.indexing()
		})
	}
}

func isFloat[T op.Real]() bool { return T(1)/2 != 0 }

// addends and factors give exact results in any grouping.
func (c trial[T, K]) addends() []T {
	if isFloat[T]() {
		return testkit.Small[T](c.Source, c.n, 4)
	}
	return testkit.Numbers[T](c.Source, c.n)
}

func (c trial[T, K]) factors() []T {
	return testkit.Make(c.n, func(int) T {
		if isFloat[T]() {
			return T(c.IntN(2)*2 - 1)
		}
		return T(c.Uint64() | 1)
	})
}

// keys returns runs, or awkward values whose runs test ==.
func (c trial[T, K]) keys() []K {
	if c.IntN(3) == 0 {
		return testkit.Awkward[K](c.Source, c.n)
	}
	return testkit.RunKeys[K](c.heads())
}

func (c trial[T, K]) heads() []bool {
	if c.IntN(4) == 0 {
		return testkit.Make(c.n, func(int) bool { return c.IntN(20_000) == 0 })
	}
	return c.Flags(c.n)
}

func (c trial[T, K]) fetch(v *cuda.Vector[T]) []T {
	require.NoError(c, c.stream.Synchronize())
	return download(c.T, v)
}

// writes compares what a call leaves in a dst that starts as before.
func (c trial[T, K]) writes(before []T, onSlice func(p policy.Policy, dst []T) error, onVector func(dst *cuda.Vector[T]) error) {
	c.Helper()
	want, got, resident := slices.Clone(before), slices.Clone(before), guarded(c.T, c.Source, before)
	require.NoError(c, onSlice(policy.Seq, want))
	require.NoError(c, onSlice(c.on, got))
	require.NoError(c, onVector(resident))
	testkit.Same(c, want, got)
	testkit.Same(c, want, c.fetch(resident))
}

func (c trial[T, K]) operator(o op.Op[T], src []T) {
	t, s, heads, keys, init := c.T, c.stream, c.heads(), c.keys(), T(1)
	v, vHeads, vKeys, noise := guarded(t, c.Source, src), guarded(t, c.Source, heads), guarded(t, c.Source, keys), testkit.Numbers[T](c.Source, c.n)

	total := ok(reduce.Reduce(policy.Seq, src, o))(t)
	testkit.Same(t, []T{total, total}, []T{ok(reduce.Reduce(c.on, src, o))(t), ok(cuda.Reduce(s, v, o))(t)})
	c.writes([]T{7}, func(_ policy.Policy, dst []T) error { dst[0] = total; return nil },
		func(dst *cuda.Vector[T]) error { return cuda.ReduceInto(s, dst, v, o) })

	c.writes(src, func(p policy.Policy, dst []T) error { return scan.Inclusive(p, dst, dst, o) },
		func(dst *cuda.Vector[T]) error { return cuda.Inclusive(s, dst, dst, o) })
	var totals []T
	c.writes(noise, func(p policy.Policy, dst []T) error {
		total, err := scan.Exclusive(p, dst, src, init, o)
		totals = append(totals, total)
		return err
	}, func(dst *cuda.Vector[T]) error { return cuda.Exclusive(s, dst, v, init, o) })
	testkit.Same(t, totals[:1], totals[1:])
	c.writes(noise, func(p policy.Policy, dst []T) error { return scan.SegmentedInclusive(p, dst, src, heads, o) },
		func(dst *cuda.Vector[T]) error { return cuda.SegmentedInclusive(s, dst, v, vHeads, o) })
	c.writes(noise, func(p policy.Policy, dst []T) error { return scan.SegmentedExclusive(p, dst, src, heads, init, o) },
		func(dst *cuda.Vector[T]) error { return cuda.SegmentedExclusive(s, dst, v, vHeads, init, o) })
	c.writes(noise, func(p policy.Policy, dst []T) error { return scan.InclusiveByKey(p, dst, keys, src, o) },
		func(dst *cuda.Vector[T]) error { return cuda.InclusiveByKey(s, dst, vKeys, v, o) })
	c.writes(src, func(p policy.Policy, dst []T) error { return scan.ExclusiveByKey(p, dst, keys, dst, init, o) },
		func(dst *cuda.Vector[T]) error { return cuda.ExclusiveByKey(s, dst, vKeys, dst, init, o) })

	wantKeys, wantVals, err := reduce.ByKey(policy.Seq, nil, nil, keys, src, o)
	require.NoError(t, err)
	gotKeys, gotVals, err := reduce.ByKey(c.on, nil, nil, keys, src, o)
	require.NoError(t, err)
	testkit.Identical(t, wantKeys, gotKeys)
	testkit.Same(t, wantVals, gotVals)
	runKeys, runVals, err := cuda.ReduceByKey(s, vKeys, v, vKeys, v, o)
	require.NoError(t, err)
	require.Equal(t, []int{len(wantKeys), len(wantKeys)}, []int{runKeys.Len(), runVals.Len()})
	testkit.Identical(t, append(wantKeys, keys[len(wantKeys):]...), download(t, vKeys))
	testkit.Same(t, append(wantVals, src[len(wantVals):]...), download(t, v))
}

func (c trial[T, K]) extremes() {
	lowest, highest := op.Max[T]().Identity(), op.Min[T]().Identity()
	for _, src := range [][]T{
		testkit.Awkward[T](c.Source, c.n), testkit.Awkward[T](c.Source, c.n), testkit.Awkward[T](c.Source, c.n),
		slices.Repeat([]T{lowest}, c.n), slices.Repeat([]T{highest}, c.n),
	} {
		t := c.T
		v, least, greatest := guarded(t, c.Source, src), ok(reduce.ArgMin(policy.Seq, src))(t), ok(reduce.ArgMax(policy.Seq, src))(t)
		require.Equal(t, []int{least, least, greatest, greatest}, []int{
			ok(reduce.ArgMin(c.on, src))(t), ok(cuda.ArgMin(c.stream, v))(t), ok(reduce.ArgMax(c.on, src))(t), ok(cuda.ArgMax(c.stream, v))(t),
		})
	}
}

func (c trial[T, K]) histogram() {
	counting := trial[int64, K](c)
	for _, r := range [][2]float64{{0, 12}, {-0.3, 7.1}, {-1e19, 2e19}, {-math.MaxFloat64, math.MaxFloat64}, {1e30, 1e31}} {
		src := slices.Concat(testkit.Awkward[T](c.Source, min(c.n, 2000)), testkit.Small[T](c.Source, c.n, 14))
		counting.writes(testkit.Numbers[int64](c.Source, testkit.Pick(c.Source, 1, 7, 256, 9000)),
			func(p policy.Policy, counts []int64) error { return reduce.Histogram(p, counts, src, r[0], r[1]) },
			func(counts *cuda.Vector[int64]) error {
				return cuda.Histogram(c.stream, counts, guarded(c.T, c.Source, src), r[0], r[1])
			})
	}
	for _, lo := range []float64{0.1, 1 << 24, 1 << 53, 1 << 62} { // where rounding would pick the next bin
		hi := lo + 3*max(1, lo/(1<<50))
		src := testkit.Make(min(c.n, 2000), func(i int) T { return T(lo) + T((hi-lo)*float64(i%20)/15) + T(c.IntN(3)) - 1 })
		counting.writes(make([]int64, 15), func(p policy.Policy, counts []int64) error { return reduce.Histogram(p, counts, src, lo, hi) },
			func(counts *cuda.Vector[int64]) error {
				return cuda.Histogram(c.stream, counts, guarded(c.T, c.Source, src), lo, hi)
			})
	}
	bins := testkit.Pick(c.Source, 3, 8192, 8193)
	src := testkit.Small[int32](c.Source, c.n, bins)
	counting.writes(testkit.Numbers[int64](c.Source, bins), func(p policy.Policy, counts []int64) error { return reduce.Bincount(p, counts, src) },
		func(counts *cuda.Vector[int64]) error {
			return cuda.Bincount(c.stream, counts, guarded(c.T, c.Source, src))
		})
}

func (c trial[T, K]) compaction() {
	for range 3 {
		t, s, src, flags := c.T, c.stream, testkit.Awkward[T](c.Source, c.n), c.Flags(c.n)
		vFlags := guarded(t, c.Source, flags)
		var counts []int
		kept := func(out []T, err error) error { counts = append(counts, len(out)); return err }
		keptVector := func(out *cuda.Vector[T], err error) error { counts = append(counts, out.Len()); return err }
		split := func(trues int, err error) error { counts = append(counts, trues); return err }
		c.writes(src, func(p policy.Policy, dst []T) error { return kept(compact.Flagged(p, dst[:0], dst, flags)) },
			func(dst *cuda.Vector[T]) error { return keptVector(cuda.Flagged(s, dst, dst, vFlags)) })
		c.writes(src, func(p policy.Policy, dst []T) error { return kept(compact.Unique(p, dst[:0], dst)) },
			func(dst *cuda.Vector[T]) error { return keptVector(cuda.Unique(s, dst, dst)) })
		c.writes(make([]T, c.n), func(p policy.Policy, dst []T) error { return split(compact.Split(p, dst, src, flags)) },
			func(dst *cuda.Vector[T]) error { return split(cuda.Split(s, dst, guarded(t, c.Source, src), vFlags)) })
		for three := range slices.Chunk(counts, 3) {
			require.Equal(t, []int{three[0], three[0]}, three[1:])
		}
		testkit.Identical(t, ok(compact.Flagged(policy.Seq, nil, src, flags))(t), ok(compact.Flagged(c.on, nil, src, flags))(t))
	}
}

func (c trial[T, K]) sorting() {
	for _, keys := range [][]T{testkit.Awkward[T](c.Source, c.n), testkit.Awkward[T](c.Source, c.n), testkit.Small[T](c.Source, c.n, 300), c.someBytesVary()} {
		c.sortsKeys(keys, sort.RadixSort[T], sort.Keys[T], cuda.SortKeys[T])
		c.sortsKeys(keys, func(p policy.Policy, keys []T) error { return sort.PairsDescending(p, keys, make([]byte, len(keys))) },
			sort.KeysDescending[T], cuda.SortKeysDescending[T])
		sortsPairs(c, keys, sort.Pairs[T, uint32], cuda.SortPairs[T, uint32])
		sortsPairs(c, keys, sort.PairsDescending[T, float64], cuda.SortPairsDescending[T, float64])

		want, got, before := make([]int32, c.n), make([]int32, c.n), slices.Clone(keys)
		require.NoError(c, sort.Indices(policy.Seq, want, keys))
		require.NoError(c, sort.Indices(c.on, got, keys))
		testkit.Identical(c, want, got)
		testkit.Identical(c, before, keys)
	}
}

// someBytesVary returns keys for which a sort leaves out passes.
func (c trial[T, K]) someBytesVary() []T {
	keys, size, varying := slices.Repeat(testkit.Numbers[T](c.Source, 1), c.n), raw.SizeOf[T](), c.Uint32()
	for i, bytes := 0, raw.Slice[byte](keys); i < len(bytes); i++ {
		if varying>>(i%size)&1 != 0 {
			bytes[i] = byte(c.Uint32())
		}
	}
	return keys
}

func (c trial[T, K]) sortsKeys(keys []T, stable, onSlice func(policy.Policy, []T) error, onVector func(*cuda.Stream, *cuda.Vector[T]) error) {
	want, got, v := slices.Clone(keys), slices.Clone(keys), guarded(c.T, c.Source, keys)
	require.NoError(c, stable(policy.Seq, want))
	require.NoError(c, onSlice(c.on, got))
	require.NoError(c, onVector(c.stream, v))
	testkit.Identical(c, want, got)
	testkit.Identical(c, want, c.fetch(v))
}

func sortsPairs[T, K, V op.Real](c trial[T, K], keys []T, onSlices func(policy.Policy, []T, []V) error,
	onVectors func(*cuda.Stream, *cuda.Vector[T], *cuda.Vector[V]) error,
) {
	vals := testkit.Make(c.n, func(i int) V { return V(i) })
	wantKeys, wantVals, gotKeys, gotVals := slices.Clone(keys), slices.Clone(vals), slices.Clone(keys), slices.Clone(vals)
	vKeys, vVals := guarded(c.T, c.Source, keys), guarded(c.T, c.Source, vals)
	require.NoError(c, onSlices(policy.Seq, wantKeys, wantVals))
	require.NoError(c, onSlices(c.on, gotKeys, gotVals))
	require.NoError(c, onVectors(c.stream, vKeys, vVals))
	testkit.Identical(c, wantKeys, gotKeys)
	testkit.Identical(c, wantVals, gotVals)
	testkit.Identical(c, wantKeys, c.fetch(vKeys))
	testkit.Identical(c, wantVals, download(c.T, vVals))
}

func (c trial[T, K]) arithmetic() {
	t, s, x, y, scalars := c.T, c.stream, testkit.Numbers[T](c.Source, c.n), testkit.Numbers[T](c.Source, c.n), testkit.Numbers[T](c.Source, 2)
	a, b, v := scalars[0], scalars[1], guarded(t, c.Source, x)
	c.writes(y, func(p policy.Policy, dst []T) error { return vector.Fill(p, dst, a) }, func(dst *cuda.Vector[T]) error { return cuda.Fill(s, dst, a) })
	c.writes(y, func(p policy.Policy, dst []T) error { return vector.Sequence(p, dst, a, b) },
		func(dst *cuda.Vector[T]) error { return cuda.Sequence(s, dst, a, b) })
	c.writes(y, func(p policy.Policy, dst []T) error { return vector.Axpy(p, dst, a, x) }, func(dst *cuda.Vector[T]) error { return cuda.Axpy(s, dst, a, v) })
	c.writes(y, func(_ policy.Policy, dst []T) error { copy(dst, x); return nil }, func(dst *cuda.Vector[T]) error { return cuda.Copy(s, dst, v) })

	x, y = c.addends(), c.addends()
	v = guarded(t, c.Source, x)
	dot, sum := ok(reduce.Dot(policy.Seq, x, y))(t), ok(reduce.Sum(policy.Seq, x))(t)
	testkit.Same(t, []T{dot, dot, sum, sum}, []T{
		ok(reduce.Dot(c.on, x, y))(t), ok(cuda.Dot(s, v, guarded(t, c.Source, y)))(t), ok(reduce.Sum(c.on, x))(t), ok(cuda.Sum(s, v))(t),
	})
}

func (c trial[T, K]) indexing() {
	t, s, long, short := c.T, c.stream, testkit.Numbers[T](c.Source, c.n), testkit.Numbers[T](c.Source, c.n/3+1)
	index, permutation := testkit.Small[int32](c.Source, c.n, len(short)), c.Perm(c.n)
	vLong, vShort, vIndex := guarded(t, c.Source, long), guarded(t, c.Source, short), guarded(t, c.Source, index)
	c.writes(long, func(p policy.Policy, dst []T) error { return vector.Gather(p, dst, short, index) },
		func(dst *cuda.Vector[T]) error { return cuda.Gather(s, dst, vShort, vIndex) })
	c.writes(short, func(p policy.Policy, dst []T) error { return vector.Scatter(p, dst, long, index) },
		func(dst *cuda.Vector[T]) error { return cuda.Scatter(s, dst, vLong, vIndex) })
	c.writes(long, func(p policy.Policy, dst []T) error { return vector.ScatterUnique(p, dst, long, permutation) },
		func(dst *cuda.Vector[T]) error {
			return cuda.ScatterUnique(s, dst, vLong, guarded(t, c.Source, permutation))
		})
}
