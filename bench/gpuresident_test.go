package bench

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/orders"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// These benchmarks time whole calls on resident slices by the clock. The programs in peers/cub do the same work on the same inputs.

// A gpuBench has inputs of n elements where p runs.
type gpuBench struct {
	*testing.B
	p policy.Policy
	n int
}

// gpuBeside runs rows on the card, on n elements and on few, and under Par.
func gpuBeside(b *testing.B, n int, rows func(gpuBench)) {
	gpu := policy.On(gpuOpen(b))
	for _, g := range []gpuBench{{p: gpu, n: n}, {p: gpu, n: 1 << 10}, {p: policy.Par, n: n}} {
		b.Run("by="+g.p.String()+"/n="+sizeName(g.n), func(b *testing.B) { g.B = b; rows(g) })
	}
}

// measure calls prepare before each timed call of work, unless it is nil.
func (g gpuBench) measure(name string, prepare, work func() error) {
	g.Run("work="+name, func(b *testing.B) {
		gpuMedian(b, func() time.Duration {
			if prepare != nil {
				require.NoError(b, prepare())
			}
			return gpuClock(b, work)
		})
	})
}

// splitMix is SplitMix64's i-th number.
func splitMix(i int) uint64 {
	x := uint64(i+1) * 0x9E3779B97F4A7C15
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

func gpuZeros[T any](g gpuBench, n int) []T {
	xs, err := vector.Alloc[T](g.p, n)
	require.NoError(g, err)
	g.Cleanup(func() { require.NoError(g, vector.Free(g.p, xs)) })
	return xs
}

func gpuInput[T any](g gpuBench, n int, element func(i int) T) []T {
	xs := make([]T, n)
	require.NoError(g, vector.ForEach(policy.Par, n, func(i int) { xs[i] = element(i) }))
	if !g.p.IsGPU() {
		return xs
	}
	placed := gpuZeros[T](g, n)
	require.NoError(g, vector.Copy(g.p, placed, xs))
	return placed
}

func gpuCopy[T any](g gpuBench, dst, src []T) func() error {
	return func() error { return vector.Copy(g.p, dst, src) }
}

// evenSegments returns the offsets of segments of one length, but for the last.
func (g gpuBench) evenSegments(length int) []int64 {
	return gpuInput(g, (g.n+length-1)/length+1, func(i int) int64 { return int64(min(i*length, g.n)) })
}

// skewedSegments returns offsets for lengths from 1 to 2^16, where those above L are one in L.
func (g gpuBench) skewedSegments() []int64 {
	offsets := []int64{0}
	for end := 0; end < g.n; {
		end = min(end+1<<16/int(splitMix(len(offsets))%(1<<16)+1), g.n)
		offsets = append(offsets, int64(end))
	}
	return gpuInput(g, len(offsets), func(i int) int64 { return offsets[i] })
}

func (g gpuBench) words() []uint32 {
	return gpuInput(g, g.n, func(i int) uint32 { return uint32(splitMix(i)) })
}

func (g gpuBench) floats() []float32 {
	return gpuInput(g, g.n, func(i int) float32 { return float32(splitMix(i)>>40) / (1 << 24) })
}

func (g gpuBench) runs() []uint32 {
	return gpuInput(g, g.n, func(i int) uint32 { return uint32(i / 100) })
}

func (g gpuBench) flags() []bool {
	return gpuInput(g, g.n, func(i int) bool { return splitMix(i)%8 == 0 })
}

// BenchmarkGPUBuiltin stands beside cub.cu.
func BenchmarkGPUBuiltin(b *testing.B) {
	gpuBeside(b, 1<<28, func(g gpuBench) {
		p, n, sum, floatSum := g.p, g.n, op.Sum[uint32](), op.Sum[float32]()
		words, floats, runs, flags, longs := g.words(), g.floats(), g.runs(), g.flags(), gpuInput(g, n, splitMix)
		out, out2, floatsOut, longsOut, bins := gpuZeros[uint32](g, n), gpuZeros[uint32](g, n), gpuZeros[float32](g, n), gpuZeros[uint64](g, n), gpuZeros[int64](g, 256)
		g.measure("copy", nil, gpuCopy(g, out, words))
		g.measure("sum-uint32", nil, func() error { return testkit.ErrorOf(reduce.Sum(p, words)) })
		g.measure("sum-float32", nil, func() error { return testkit.ErrorOf(reduce.Sum(p, floats)) })
		g.measure("scan-uint32", nil, func() error { return scan.Inclusive(p, out, words, sum) })
		g.measure("scan-uint64", nil, func() error { return scan.Inclusive(p, longsOut, longs, op.Sum[uint64]()) })
		g.measure("scan-float32", nil, func() error { return scan.Inclusive(p, floatsOut, floats, floatSum) })
		g.measure("scanbykey-uint32", nil, func() error { return scan.InclusiveByKey(p, out, runs, words, sum) })
		g.measure("scanbykey-float32", nil, func() error { return scan.InclusiveByKey(p, floatsOut, runs, floats, floatSum) })
		g.measure("reducebykey-uint32", nil, func() error { return testkit.ErrorOf2(reduce.ByKey(p, out2, out, runs, words, sum)) })
		g.measure("reducebykey-float32", nil, func() error { return testkit.ErrorOf2(reduce.ByKey(p, out2, floatsOut, runs, floats, floatSum)) })
		g.measure("flagged", nil, func() error { return testkit.ErrorOf(compact.Flagged(p, out, words, flags)) })
		g.measure("unique", nil, func() error { return testkit.ErrorOf(compact.Unique(p, out, runs)) })
		g.measure("split", nil, func() error { return testkit.ErrorOf(compact.Split(p, out, words, flags)) })
		g.measure("argmin", nil, func() error { return testkit.ErrorOf(reduce.ArgMin(p, floats)) })
		g.measure("histogram", nil, func() error { return reduce.Histogram(p, bins, floats, 0, 1) })
		g.eachSegmenting("sums", func(name string, offsets []int64) {
			g.measure(name, nil, func() error { return reduce.Segmented(p, floatsOut[:len(offsets)-1], floats, offsets, floatSum) })
		})
		g.measure("sort-uint32", gpuCopy(g, out, words), func() error { return sort.Keys(p, out) })
		g.measure("sort-float32", gpuCopy(g, floatsOut, floats), func() error { return sort.Keys(p, floatsOut) })
		g.measure("sort-uint64", gpuCopy(g, longsOut, longs), func() error { return sort.Keys(p, longsOut) })
		g.measure("sort-pairs", gpuCopy(g, out, words), func() error { return sort.Pairs(p, out, out2) })
	})
}

func (g gpuBench) eachSegmenting(name string, f func(name string, offsets []int64)) {
	for _, length := range []int{32, 200, 1000, 50_000} {
		f(fmt.Sprint(name, "-of-", length), g.evenSegments(length))
	}
	f(name+"-skewed", g.skewedSegments())
}

// BenchmarkGPUCompiled has marked functions, and stands beside thrust.cu.
func BenchmarkGPUCompiled(b *testing.B) {
	gpuBeside(b, 1<<28, func(g gpuBench) {
		p, n, compose := g.p, g.n, op.Func(gpuAffine{1, 0}, gpuCompose)
		words, kept, x, y, scanned := g.words(), gpuZeros[uint32](g, n), g.floats(), gpuZeros[float32](g, n), gpuZeros[gpuAffine](g, n)
		maps := gpuInput(g, n, func(i int) gpuAffine {
			scale := float32(splitMix(i)>>40) / (1 << 24)
			return gpuAffine{scale, 1 - scale}
		})
		g.measure("foreach", nil, func() error { return vector.ForEach(p, n, gpuSaxpy{2, x, y}.at) })
		g.measure("count", nil, func() error { return testkit.ErrorOf(reduce.CountIf(p, words, gpuOdd)) })
		g.measure("filter", nil, func() error { return testkit.ErrorOf(compact.If(p, kept, words, gpuOdd)) })
		g.measure("scan-struct", nil, func() error { return scan.Inclusive(p, scanned, maps, compose) })
		g.measure("transform", nil, func() error { return vector.Transform(p, y, x, gpuSquare) })
		g.measure("transform-reduce", nil, func() error { return testkit.ErrorOf(reduce.Transform(p, x, gpuSquare, op.Sum[float32]())) })
	})
}

// BenchmarkGPUSort stands beside sort.cu.
func BenchmarkGPUSort(b *testing.B) {
	gpuBeside(b, 1<<26, func(g gpuBench) {
		p, n := g.p, g.n
		given := gpuInput(g, n, func(i int) orders.Point {
			bits := uint32(splitMix(i))
			return orders.Point{X: int32(bits & 0x7FFF), Y: int32(bits >> 17), ID: int64(i)}
		})
		words := gpuInput(g, n, func(i int) uint32 { return uint32(splitMix(i)>>32) % uint32(n) })
		points, keys, out, out2 := gpuZeros[orders.Point](g, n), gpuZeros[uint32](g, n), gpuZeros[uint32](g, n), gpuZeros[uint32](g, n)
		copyPoints, copyWords := gpuCopy(g, points, given), gpuCopy(g, keys, words)
		g.measure("func", copyPoints, func() error { return sort.StableFunc(p, points, orders.ByDistance) })
		g.measure("func-by-field", copyPoints, func() error { return sort.StableFunc(p, points, orders.ByX) })
		g.measure("pairsfunc", copyPoints, func() error { return sort.PairsFunc(p, points, out, orders.ByDistance) })
		g.measure("pairs-16-byte-values", copyWords, func() error { return sort.Pairs(p, keys, points) })
		g.eachSegmenting("segments", func(name string, offsets []int64) {
			g.measure(name, copyWords, func() error { return sort.Segmented(p, keys, offsets) })
		})
		g.measure("top-100", nil, func() error { return sort.TopK(p, out[:100], words) })
		g.measure("median", nil, func() error { return testkit.ErrorOf(sort.Kth(p, words, n/2)) })

		require.NoError(g, copyWords())
		a, b := keys[:n/2], keys[n/2:]
		require.NoError(g, errors.Join(sort.Keys(p, a), sort.Keys(p, b), sort.Func(p, given[:n/2], orders.ByDistance), sort.Func(p, given[n/2:], orders.ByDistance)))
		g.measure("mergefunc", nil, func() error { return sort.MergeFunc(p, points, given[:n/2], given[n/2:], orders.ByDistance) })
		g.measure("merge", nil, func() error { return sort.Merge(p, out, a, b) })
		g.measure("mergepairs", nil, func() error { return sort.MergePairs(p, out, out2, a, words[:n/2], b, words[n/2:]) })
		g.measure("union", nil, func() error { return testkit.ErrorOf(sort.Union(p, out, a, b)) })
		g.measure("intersection", nil, func() error { return testkit.ErrorOf(sort.Intersection(p, out, a, b)) })
		g.measure("difference", nil, func() error { return testkit.ErrorOf(sort.Difference(p, out, a, b)) })
		g.measure("symmetric-difference", nil, func() error { return testkit.ErrorOf(sort.SymmetricDifference(p, out, a, b)) })
		g.measure("join", nil, func() error { return testkit.ErrorOf2(sort.Join(p, out, out2, a, b)) })
		g.measure("lowerbound", nil, func() error { return sort.LowerBound(p, out, a, words) })
		g.measure("issorted", nil, func() error { return testkit.ErrorOf(sort.IsSorted(p, a)) })
	})
}

// BenchmarkGPUPipeline filters rows, sorts them by key, sums each key's values and scans the sums, on slices and on vectors.
func BenchmarkGPUPipeline(b *testing.B) {
	const n = 1 << 26
	gpu, sum := gpuOpen(b), op.Sum[uint32]()
	g, s := gpuBench{b, policy.On(gpu), n}, gpu.Stream()
	keys, vals := gpuVector(b, gpu, n, func(i int) uint32 { return uint32(splitMix(i) >> 44) }), gpuVector(b, gpu, n, func(i int) uint32 { return uint32(i) })
	keep, zero := gpuVector(b, gpu, n, func(i int) bool { return splitMix(i)%2 == 0 }), func(int) uint32 { return 0 }
	room := testkit.Make(4, func(int) *cuda.Vector[uint32] { return gpuVector(b, gpu, n, zero) })
	g.measure("slices", nil, func() error {
		k, err1 := compact.Flagged(g.p, room[0].Slice(), keys.Slice(), keep.Slice())
		v, err2 := compact.Flagged(g.p, room[1].Slice(), vals.Slice(), keep.Slice())
		err3 := sort.Pairs(g.p, k, v)
		_, sums, err4 := reduce.ByKey(g.p, room[2].Slice(), room[3].Slice(), k, v, sum)
		return errors.Join(err1, err2, err3, err4, scan.Inclusive(g.p, sums, sums, sum))
	})
	g.measure("vectors", nil, func() error {
		k, err1 := cuda.Flagged(s, room[0], keys, keep)
		v, err2 := cuda.Flagged(s, room[1], vals, keep)
		err3 := cuda.SortPairs(s, k, v)
		_, sums, err4 := cuda.ReduceByKey(s, room[2], room[3], k, v, sum)
		return errors.Join(err1, err2, err3, err4, cuda.Inclusive(s, sums, sums, sum), s.Synchronize())
	})
}
