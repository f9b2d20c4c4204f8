package bench

import (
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
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

func gpuOpen(b *testing.B) *cuda.GPU {
	g, err := cuda.Open(0)
	if errors.Is(err, cuda.ErrNoGPU) {
		b.Skip(err)
	}
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, g.Close()) })
	return g
}

func gpuVector[T any](b *testing.B, g *cuda.GPU, n int, element func(i int) T) *cuda.Vector[T] {
	v, err := cuda.FromSlice(g, testkit.Make(n, element))
	require.NoError(b, err)
	return v
}

// gpuMedian reports the median of the times that timed returns, after one call to warm up.
func gpuMedian(b *testing.B, timed func() time.Duration) {
	timed()
	var times []time.Duration
	for b.Loop() {
		times = append(times, timed())
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2]), "ns/op")
}

// BenchmarkGPU times resident data with events. peers/cub does the same with CUB.
func BenchmarkGPU(b *testing.B) {
	const n = 1 << 28
	g, source := gpuOpen(b), testkit.NewSource(1)
	s, sum, floatSum := g.Stream(), op.Sum[uint32](), op.Sum[float32]()
	words, runs := gpuVector(b, g, n, func(int) uint32 { return source.Uint32() }), gpuVector(b, g, n, func(i int) uint32 { return uint32(i / 100) })
	longs, floats := gpuVector(b, g, n, func(int) uint64 { return source.Uint64() }), gpuVector(b, g, n, func(int) float32 { return source.Float32() })
	flags := gpuVector(b, g, n, func(int) bool { return source.IntN(8) == 0 })
	out, err1 := cuda.NewVector[uint32](g, n)
	out2, err2 := cuda.NewVector[uint32](g, n)
	longsOut, err3 := cuda.NewVector[uint64](g, n)
	floatsOut, err4 := cuda.NewVector[float32](g, n)
	start, err5 := g.NewEvent()
	stop, err6 := g.NewEvent()
	require.NoError(b, errors.Join(err1, err2, err3, err4, err5, err6))

	measure := func(name string, prepare, work func() error) {
		b.Run("work="+name+"/by=godpp", func(b *testing.B) {
			gpuMedian(b, func() time.Duration {
				if prepare != nil {
					require.NoError(b, errors.Join(prepare(), s.Synchronize()))
				}
				require.NoError(b, errors.Join(s.Record(start), work(), s.Record(stop)))
				elapsed, err := stop.Since(start)
				require.NoError(b, err)
				return elapsed
			})
		})
	}
	copyWords := func() error { return cuda.Copy(s, out, words) }
	measure("copy", nil, copyWords)
	measure("sum-uint32", nil, func() error { return cuda.ReduceInto(s, out.View(0, 1), words, sum) })
	measure("sum-float32", nil, func() error { return cuda.ReduceInto(s, floatsOut.View(0, 1), floats, floatSum) })
	measure("sum-to-host", nil, func() error { _, err := cuda.Sum(s, words); return err })
	measure("scan-uint32", nil, func() error { return cuda.Inclusive(s, out, words, sum) })
	measure("scan-float32", nil, func() error { return cuda.Inclusive(s, floatsOut, floats, floatSum) })
	measure("scanbykey-uint32", nil, func() error { return cuda.InclusiveByKey(s, out, runs, words, sum) })
	measure("scanbykey-float32", nil, func() error { return cuda.InclusiveByKey(s, floatsOut, runs, floats, floatSum) })
	measure("flagged-uint32", nil, func() error { _, err := cuda.Flagged(s, out, words, flags); return err })
	measure("reducebykey-uint32", nil, func() error { _, _, err := cuda.ReduceByKey(s, out2, out, runs, words, sum); return err })
	measure("reducebykey-float32", nil, func() error { _, _, err := cuda.ReduceByKey(s, out2, floatsOut, runs, floats, floatSum); return err })
	measure("scan-uint64", nil, func() error { return cuda.Inclusive(s, longsOut, longs, op.Sum[uint64]()) })
	measure("argmin-float32", nil, func() error { _, err := cuda.ArgMin(s, floats); return err })
	bins := gpuVector(b, g, 256, func(int) int64 { return 0 })
	measure("histogram-float32", nil, func() error { return cuda.Histogram(s, bins, floats, 0, 1) })
	measure("unique-uint32", nil, func() error { _, err := cuda.Unique(s, out, runs); return err })
	measure("split-uint32", nil, func() error { _, err := cuda.Split(s, out, words, flags); return err })
	measure("fill-uint32", nil, func() error { return cuda.Fill(s, out, 1) })
	measure("axpy-float32", nil, func() error { return cuda.Axpy(s, floatsOut, 2, floats) })
	measure("dot-float32", nil, func() error { _, err := cuda.Dot(s, floatsOut, floats); return err })
	measure("sort-float32", func() error { return cuda.Copy(s, floatsOut, floats) }, func() error { return cuda.SortKeys(s, floatsOut) })
	measure("sort-uint32", copyWords, func() error { return cuda.SortKeys(s, out) })
	measure("sort-uint64", func() error { return cuda.Copy(s, longsOut, longs) }, func() error { return cuda.SortKeys(s, longsOut) })
	small := gpuVector(b, g, n, func(int) uint64 { return source.Uint64() >> 32 })
	measure("sort-uint64-of-32-bits", func() error { return cuda.Copy(s, longsOut, small) }, func() error { return cuda.SortKeys(s, longsOut) })
	measure("sort-pairs", copyWords, func() error { return cuda.SortPairs(s, out, out2) })
}

// gpuResident returns a copy of xs where p runs.
func gpuResident[T any](b *testing.B, p policy.Policy, xs []T) []T {
	placed, err := vector.Alloc[T](p, len(xs))
	require.NoError(b, errors.Join(err, vector.Copy(p, placed, xs)))
	return placed
}

// BenchmarkGPUCompiled times marked functions on resident slices, by the clock. peers/cub does the same with Thrust.
func BenchmarkGPUCompiled(b *testing.B) {
	const most = 1 << 28
	g, source := gpuOpen(b), testkit.NewSource(1)
	hostWords, floats := testkit.Make(most, func(int) uint32 { return source.Uint32() }), testkit.Make(most, func(int) float32 { return source.Float32() })
	hostMaps := testkit.Make(most, func(i int) gpuAffine { return gpuAffine{floats[i], 1 - floats[i]} })
	for _, p := range []policy.Policy{policy.On(g), policy.Par} {
		words, kept, x, y := gpuResident(b, p, hostWords), gpuResident(b, p, hostWords), gpuResident(b, p, floats), gpuResident(b, p, floats)
		maps, scanned := gpuResident(b, p, hostMaps), gpuResident(b, p, hostMaps)
		compose, upperHalf := op.Func(gpuAffine{1, 0}, gpuCompose), op.GreaterOrEqual[uint32](1<<31)
		for _, n := range []int{1 << 10, 1 << 26, most} {
			measure := func(name string, work func() error) {
				b.Run("work="+name+"/n="+sizeName(n)+"/by="+p.String(), func(b *testing.B) { gpuMedian(b, func() time.Duration { return gpuClock(b, work) }) })
			}
			measure("foreach", func() error { return vector.ForEach(p, n, gpuSaxpy{2, x, y}.at) })
			measure("count", func() error { _, err := reduce.CountIf(p, words[:n], gpuOdd); return err })
			measure("filter", func() error { _, err := compact.If(p, kept, words[:n], gpuOdd); return err })
			measure("scan-struct", func() error { return scan.Inclusive(p, scanned[:n], maps[:n], compose) })
			measure("transform", func() error { return vector.Transform(p, y[:n], x[:n], gpuSquare) })
			measure("transform-reduce", func() error { _, err := reduce.Transform(p, x[:n], gpuSquare, op.Sum[float32]()); return err })
			measure("countwhere", func() error { _, err := reduce.CountWhere(p, words[:n], upperHalf); return err })
			measure("where", func() error { _, err := compact.Where(p, kept, words[:n], upperHalf); return err })
		}
	}
}

// BenchmarkGPUFirstCall times the first use of a marked function on a newly opened GPU, with its code in the cache on disk.
func BenchmarkGPUFirstCall(b *testing.B) {
	gpuMedian(b, func() time.Duration {
		g := gpuOpen(b)
		defer func() { require.NoError(b, g.Close()) }()
		p := policy.On(g)
		words := gpuResident(b, p, make([]uint32, 1000))
		return gpuClock(b, func() error { _, err := compact.If(p, words, words, gpuOdd); return err })
	})
}

func gpuClock(b *testing.B, work func() error) time.Duration {
	start := time.Now()
	err := work()
	elapsed := time.Since(start)
	require.NoError(b, err)
	return elapsed
}

// gpuBesidePar times work by the clock under both policies, each time after prepare.
func gpuBesidePar(b *testing.B, g *cuda.GPU, name string, prepare func(), work func(policy.Policy) error) {
	for _, p := range []policy.Policy{policy.Par, policy.On(g)} {
		b.Run(name+"/policy="+p.String(), func(b *testing.B) {
			gpuMedian(b, func() time.Duration {
				prepare()
				return gpuClock(b, func() error { return work(p) })
			})
		})
	}
}

// BenchmarkGPUSlices includes the copies to and from the card.
func BenchmarkGPUSlices(b *testing.B) {
	g, all := gpuOpen(b), testkit.Numbers[uint32](testkit.NewSource(1), 1<<27)
	work := slices.Clone(all)
	for _, n := range []int{1 << 13, 1 << 15, 1 << 17, 1 << 20, 1 << 22, 1 << 24, 1 << 27} {
		src, dst, size := all[:n], work[:n], "/n="+sizeName(n)
		gpuBesidePar(b, g, "work=sort"+size, func() { copy(dst, src) }, func(p policy.Policy) error { return sort.Keys(p, dst) })
		gpuBesidePar(b, g, "work=scan"+size, func() {}, func(p policy.Policy) error { return scan.Inclusive(p, dst, src, op.Sum[uint32]()) })
		gpuBesidePar(b, g, "work=sum"+size, func() {}, func(p policy.Policy) error { _, err := reduce.Sum(p, src); return err })
	}
}

// BenchmarkGPUDense is in float64, and includes the copies and the checks.
func BenchmarkGPUDense(b *testing.B) {
	g, source := gpuOpen(b), testkit.NewSource(1)
	for _, n := range []int{128, 256, 512, 1024, 4096} {
		a, c := dense.New(n, n, testkit.Make(n*n, func(int) float64 { return source.Float64() })), dense.New[float64](n, n, nil)
		for i := range n {
			a.Set(i, i, float64(n))
			for j := range i {
				a.Set(i, j, a.At(j, i))
			}
		}
		run := func(name string, work func(policy.Policy) error) {
			gpuBesidePar(b, g, fmt.Sprint("work=", name, "/n=", n), func() {}, work)
		}
		run("mul", func(p policy.Policy) error { return dense.Mul(p, c, a, a) })
		run("cholesky", func(p policy.Policy) error { _, err := dense.Cholesky(p, a); return err })
		run("lu", func(p policy.Policy) error { _, err := dense.LU(p, a); return err })
		run("solve", func(p policy.Policy) error { _, err := dense.Solve(p, a, a.Row(0)); return err })
		run("qr", func(p policy.Policy) error { _, err := dense.QR(p, a); return err })
	}
}
