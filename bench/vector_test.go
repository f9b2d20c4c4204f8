package bench

import (
	"runtime"
	"sync"
	"testing"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

// BenchmarkCopy's policy=go, which is copy split over the cores, is the
// yardstick for everything that is bound by memory.
func BenchmarkCopy(b *testing.B) {
	compete(b, "type=int32", sizes, func(s *testkit.Source, n int) contest {
		src, dst := testkit.Numbers[int32](s, n), make([]int32, n)
		return contest{bytes: 8,
			library: func(p policy.Policy) error { return vector.Copy(p, dst, src) },
			plain: func() {
				var wg sync.WaitGroup
				cores := runtime.GOMAXPROCS(0)
				for i := range cores {
					wg.Go(func() { copy(dst[n/cores*i:], src[n/cores*i:n-n/cores*(cores-1-i)]) })
				}
				wg.Wait()
			}}
	})
}

func BenchmarkFill(b *testing.B) {
	compete(b, "type=int32", sizes, func(_ *testkit.Source, n int) contest {
		dst := make([]int32, n)
		return contest{bytes: 4,
			library: func(p policy.Policy) error { return vector.Fill(p, dst, 7) },
			plain: func() {
				for i := range dst {
					dst[i] = 7
				}
			}}
	})
}

func BenchmarkAxpy(b *testing.B) {
	compete(b, "type=float32", sizes, func(s *testkit.Source, n int) contest {
		x, y := testkit.Numbers[float32](s, n), make([]float32, n)
		return contest{bytes: 12,
			library: func(p policy.Policy) error { return vector.Axpy(p, y, 0.5, x) },
			plain: func() {
				for i := range y {
					y[i] += 0.5 * x[i]
				}
			}}
	})
}

// square is a variable so that the plain loop calls it too.
var square = func(x float32) float32 { return x * x }

func BenchmarkTransform(b *testing.B) {
	compete(b, "type=float32", sizes, func(s *testkit.Source, n int) contest {
		src, dst := testkit.Numbers[float32](s, n), make([]float32, n)
		return contest{bytes: 8,
			library: func(p policy.Policy) error { return vector.Transform(p, dst, src, square) },
			plain: func() {
				for i, x := range src {
					dst[i] = square(x)
				}
			}}
	})
}

func BenchmarkGather(b *testing.B) {
	compete(b, "type=int32", sizes, func(s *testkit.Source, n int) contest {
		src, dst, index := testkit.Numbers[int32](s, n), make([]int32, n), testkit.Small[int32](s, n, n)
		return contest{bytes: 12,
			library: func(p policy.Policy) error { return vector.Gather(p, dst, src, index) },
			plain: func() {
				for i, from := range index {
					dst[i] = src[from]
				}
			}}
	})
}

func BenchmarkScatter(b *testing.B) {
	compete(b, "type=int32", sizes, func(s *testkit.Source, n int) contest {
		src, dst, index := testkit.Numbers[int32](s, n), make([]int32, n), testkit.Small[int32](s, n, n)
		return contest{bytes: 12,
			library: func(p policy.Policy) error { return vector.Scatter(p, dst, src, index) },
			plain: func() {
				for i, to := range index {
					dst[to] = src[i]
				}
			}}
	})
}
