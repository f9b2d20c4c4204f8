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

// BenchmarkGPUFirstCall times the first use of a marked function on a newly opened GPU, with its code in the cache on disk.
func BenchmarkGPUFirstCall(b *testing.B) {
	gpuMedian(b, func() time.Duration {
		g := gpuOpen(b)
		defer func() { require.NoError(b, g.Close()) }()
		p := policy.On(g)
		words := gpuVector(b, g, 1000, func(int) uint32 { return 0 }).Slice()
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

// gpuResident returns a copy of xs where p runs.
func gpuResident[T any](b *testing.B, p policy.Policy, xs []T) []T {
	placed, err := vector.Alloc[T](p, len(xs))
	require.NoError(b, errors.Join(err, vector.Copy(p, placed, xs)))
	return placed
}
