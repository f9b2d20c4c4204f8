package bench

import (
	"testing"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

func BenchmarkSum(b *testing.B) {
	benchSum[int32](b)
	benchSum[float32](b)
	benchSum[float64](b)
}

func benchSum[T op.Real](b *testing.B) {
	compete(b, typeName[T](), sizes, func(s *testkit.Source, n int) contest {
		src, result := testkit.Small[T](s, n, 100), new(T)
		return contest{bytes: raw.SizeOf[T](),
			library: func(p policy.Policy) (err error) { *result, err = reduce.Sum(p, src); return err },
			plain: func() {
				var sum T
				for _, x := range src {
					sum += x
				}
				*result = sum
			}}
	})
}

func BenchmarkDot(b *testing.B) {
	compete(b, "type=float32", sizes, func(s *testkit.Source, n int) contest {
		x, y, result := testkit.Small[float32](s, n, 100), testkit.Small[float32](s, n, 100), new(float32)
		return contest{bytes: 8,
			library: func(p policy.Policy) (err error) { *result, err = reduce.Dot(p, x, y); return err },
			plain: func() {
				var sum float32
				for i := range x {
					sum += x[i] * y[i]
				}
				*result = sum
			}}
	})
}

func BenchmarkArgMin(b *testing.B) {
	compete(b, "type=float32", sizes, func(s *testkit.Source, n int) contest {
		src, result := testkit.Numbers[float32](s, n), new(int)
		return contest{bytes: 4,
			library: func(p policy.Policy) (err error) { *result, err = reduce.ArgMin(p, src); return err },
			plain: func() {
				best, least := 0, src[0]
				for i, x := range src {
					if x < least {
						best, least = i, x
					}
				}
				*result = best
			}}
	})
}

func BenchmarkReduceByKey(b *testing.B)          { benchReduceByKey(b, 100) }
func BenchmarkReduceByKeyShortRuns(b *testing.B) { benchReduceByKey(b, 4) }

func benchReduceByKey(b *testing.B, runLength int) {
	compete(b, "type=int32", sizes, func(s *testkit.Source, n int) contest {
		keys, vals := testkit.RunKeys[int32](runsOf(s, n, runLength)), testkit.Numbers[int32](s, n)
		dstKeys, dstVals := make([]int32, n), make([]int32, n)
		return contest{bytes: 8,
			library: func(p policy.Policy) error {
				_, _, err := reduce.ByKey(p, dstKeys, dstVals, keys, vals, op.Sum[int32]())
				return err
			},
			plain: func() {
				run, key, sum := 0, keys[0], int32(0)
				for i, k := range keys {
					if k != key {
						dstKeys[run], dstVals[run] = key, sum
						run, key, sum = run+1, k, 0
					}
					sum += vals[i]
				}
				dstKeys[run], dstVals[run] = key, sum
			}}
	})
}

func BenchmarkSegmentedReduce(b *testing.B) {
	compete(b, "type=float32", sizes, func(s *testkit.Source, n int) contest {
		src, offsets := testkit.Small[float32](s, n, 100), []int{0}
		for i, head := range runsOf(s, n, 100) {
			if head || i == n-1 {
				offsets = append(offsets, i+1)
			}
		}
		dst := make([]float32, len(offsets)-1)
		return contest{bytes: 4,
			library: func(p policy.Policy) error { return reduce.Segmented(p, dst, src, offsets, op.Sum[float32]()) },
			plain: func() {
				for i := range dst {
					var sum float32
					for _, x := range src[offsets[i]:offsets[i+1]] {
						sum += x
					}
					dst[i] = sum
				}
			}}
	})
}

func BenchmarkHistogram(b *testing.B) {
	compete(b, "type=float32", sizes, func(s *testkit.Source, n int) contest {
		src, counts := testkit.Make(n, func(int) float32 { return s.Float32() }), make([]int, 100)
		return contest{bytes: 4,
			library: func(p policy.Policy) error { return reduce.Histogram(p, counts, src, 0, 1) },
			plain: func() {
				clear(counts)
				for _, x := range src {
					if x >= 0 && x < 1 {
						counts[int(float64(x)*100)]++
					}
				}
			}}
	})
}

func BenchmarkBincount(b *testing.B) {
	compete(b, "type=uint8", sizes, func(s *testkit.Source, n int) contest {
		src, counts := testkit.Numbers[uint8](s, n), make([]int, 256)
		return contest{bytes: 1,
			library: func(p policy.Policy) error { return reduce.Bincount(p, counts, src) },
			plain: func() {
				clear(counts)
				for _, x := range src {
					counts[x]++
				}
			}}
	})
}
