package bench

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/vector"
)

// BenchmarkGPUElements times whole calls on resident slices, and the same under Par. peers/cub/elements.cu does the same with Thrust and CUB.
func BenchmarkGPUElements(b *testing.B) {
	const n, side, pieces, run, bins = 1 << 26, 1 << 13, 1 << 10, 100, 256
	g, source := gpuOpen(b), testkit.NewSource(1)
	hostWords := testkit.Make(n, func(int) uint32 { return source.Uint32N(8) })
	hostFloats, hostFlags := testkit.Make(n, func(int) float32 { return source.Float32() }), testkit.Make(n, func(i int) bool { return hostWords[i]&1 == 0 })
	hostIndex := testkit.Make(n, func(i int) int32 { return int32(uint32(i) * 2654435761 % n) }) // a permutation
	hostRuns, hostList := testkit.Make(n, func(i int) uint32 { return uint32(i / run) }), make([]int32, n)
	for i, node := range hostIndex {
		hostList[node] = hostIndex[min(i+1, n-1)]
	}
	for _, p := range []policy.Policy{policy.On(g), policy.Par} {
		words, copied, out, runs := gpuResident(b, p, hostWords), gpuResident(b, p, hostWords), gpuResident(b, p, hostWords), gpuResident(b, p, hostRuns)
		floats, floatsOut, flags := gpuResident(b, p, hostFloats), gpuResident(b, p, hostFloats), gpuResident(b, p, hostFlags)
		index, list, ints := gpuResident(b, p, hostIndex), gpuResident(b, p, hostList), gpuResident(b, p, hostList)
		counts := gpuResident(b, p, slices.Repeat([]int32{run}, n/run))
		edges := gpuResident(b, p, testkit.Make(bins+1, func(i int) float32 { return float32(math.Pow(float64(i)/bins, 2)) }))
		dsts, srcs := slices.Collect(slices.Chunk(out, n/pieces)), slices.Collect(slices.Chunk(words, n/pieces))
		slices.Reverse(srcs)
		measure := func(name string, work func() error) {
			b.Run("work="+name+"/by="+p.String(), func(b *testing.B) { gpuMedian(b, func() time.Duration { return gpuClock(b, work) }) })
		}
		measure("reverse", func() error { return vector.Reverse(p, out, words) })
		measure("reverse-in-place", func() error { return vector.Reverse(p, out, out) })
		measure("replace", func() error { return vector.Replace(p, out, words, 3, 9) })
		measure("difference", func() error { return vector.AdjacentDifference(p, out, words) })
		measure("swap", func() error { return vector.Swap(p, floatsOut, floats) })
		measure("count", func() error { return testkit.ErrorOf(reduce.Count(p, words, 3)) })
		measure("find", func() error { return testkit.ErrorOf(reduce.Find(p, words, 9)) })
		measure("equal", func() error { return testkit.ErrorOf(reduce.Equal(p, words, copied)) })
		measure("minmax", func() error { return testkit.ErrorOf2(reduce.ArgMinMax(p, floats)) })
		measure("sum-as", func() error { return testkit.ErrorOf(reduce.SumAs[uint64](p, words)) })
		measure("remove", func() error { return testkit.ErrorOf(compact.Remove(p, out, words, 3)) })
		measure("remove-flagged", func() error { return testkit.ErrorOf(compact.RemoveFlagged(p, out, words, flags)) })
		measure("encode", func() error { return testkit.ErrorOf2(compact.RunLengthEncode(p, out, ints, runs)) })
		measure("gather-if", func() error { return vector.GatherFlagged(p, out, words, index, flags) })
		measure("scatter-if", func() error { return vector.ScatterFlagged(p, out, words, index, flags) })
		measure("copy-batch", func() error { return vector.CopyBatch(p, dsts, srcs) })
		measure("histogram-edges", func() error { return reduce.HistogramEdges(p, ints[:bins], floats, edges) })
		measure("shuffle", func() error { return vector.Shuffle(p, out, words, 1) })
		measure("decode", func() error { return testkit.ErrorOf(compact.RunLengthDecode(p, out, words[:n/run], counts)) })
		measure("transpose", func() error { return vector.Transpose(p, out, words, side, side) })
		measure("summed-area", func() error { return scan.SummedArea(p, out, words, side) })
		measure("recurrence", func() error { return scan.LinearRecurrence(p, floatsOut, floats, floats, 0) })
		measure("list-rank", func() error { return scan.ListRank(p, ints, list, 0) })
		measure("uniform", func() error { return vector.FillUniform(p, floatsOut, 0, 1, 1) })
		measure("normal", func() error { return vector.FillNormal(p, floatsOut, 0, 1, 1) })
	}
}
