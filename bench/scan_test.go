package bench

import (
	"testing"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
)

func BenchmarkScan(b *testing.B) {
	benchScan[int32](b)
	benchScan[float32](b)
	benchScan[int64](b)
	benchScan[float64](b)
}

func benchScan[T op.Real](b *testing.B) {
	compete(b, typeName[T](), sizes, func(s *testkit.Source, n int) contest {
		src, dst := testkit.Small[T](s, n, 100), make([]T, n)
		return contest{bytes: 2 * raw.SizeOf[T](),
			library: func(p policy.Policy) error { return scan.Inclusive(p, dst, src, op.Sum[T]()) },
			plain: func() {
				var sum T
				for i, x := range src {
					sum += x
					dst[i] = sum
				}
			}}
	})
}

// add is a variable so that the plain loop calls it too.
var add = func(a, b int32) int32 { return a + b }

func BenchmarkScanFunc(b *testing.B) {
	compete(b, "type=int32", sizes, func(s *testkit.Source, n int) contest {
		src, dst := testkit.Numbers[int32](s, n), make([]int32, n)
		return contest{bytes: 8,
			library: func(p policy.Policy) error { return scan.Inclusive(p, dst, src, op.Func(0, add)) },
			plain: func() {
				var sum int32
				for i, x := range src {
					sum = add(sum, x)
					dst[i] = sum
				}
			}}
	})
}

func BenchmarkSegmentedScan(b *testing.B) {
	benchSegmentedScan[int32](b)
	benchSegmentedScan[float32](b)
}

func benchSegmentedScan[T op.Real](b *testing.B) {
	compete(b, typeName[T](), sizes, func(s *testkit.Source, n int) contest {
		src, dst, heads := testkit.Small[T](s, n, 100), make([]T, n), runsOf(s, n, 100)
		return contest{bytes: 2*raw.SizeOf[T]() + 1,
			library: func(p policy.Policy) error { return scan.SegmentedInclusive(p, dst, src, heads, op.Sum[T]()) },
			plain: func() {
				var sum T
				for i, x := range src {
					if heads[i] {
						sum = 0
					}
					sum += x
					dst[i] = sum
				}
			}}
	})
}

func BenchmarkScanByKey(b *testing.B) {
	compete(b, "type=int32", sizes, func(s *testkit.Source, n int) contest {
		src, dst, keys := testkit.Numbers[int32](s, n), make([]int32, n), testkit.RunKeys[int32](runsOf(s, n, 100))
		return contest{bytes: 12,
			library: func(p policy.Policy) error { return scan.InclusiveByKey(p, dst, keys, src, op.Sum[int32]()) },
			plain: func() {
				var sum int32
				for i, x := range src {
					if i > 0 && keys[i] != keys[i-1] {
						sum = 0
					}
					sum += x
					dst[i] = sum
				}
			}}
	})
}
