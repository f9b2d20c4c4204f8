package bench

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/internal/testkit/orders"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

func gpuSortInput[T any](b *testing.B, p policy.Policy, host []T) []T {
	xs, err := vector.Alloc[T](p, len(host))
	require.NoError(b, err)
	require.NoError(b, vector.Copy(p, xs, host))
	return xs
}

// BenchmarkGPUSort times whole calls on resident slices by the clock. peers/cub/sort.cu does the same with Thrust.
func BenchmarkGPUSort(b *testing.B) {
	const n = 1 << 26
	p, source := policy.On(gpuOpen(b)), testkit.NewSource(1)
	measure := func(name string, prepare, work func() error) {
		b.Run("work="+name+"/by=godpp", func(b *testing.B) {
			gpuMedian(b, func() time.Duration {
				if prepare != nil {
					require.NoError(b, prepare())
				}
				start := time.Now()
				require.NoError(b, work())
				return time.Since(start)
			})
		})
	}
	given := gpuSortInput(b, p, testkit.Make(n, func(i int) orders.Point {
		bits := source.Uint32()
		return orders.Point{X: int32(bits & 0x7FFF), Y: int32(bits >> 17), ID: int64(i)}
	}))
	words := gpuSortInput(b, p, testkit.Make(n, func(int) uint32 { return source.Uint32N(n) }))
	points, err := vector.Alloc[orders.Point](p, n)
	require.NoError(b, err)
	zeros := make([]uint32, n)
	keys, out, out2 := gpuSortInput(b, p, zeros), gpuSortInput(b, p, zeros), gpuSortInput(b, p, zeros)
	copyPoints, copyWords := func() error { return vector.Copy(p, points, given) }, func() error { return vector.Copy(p, keys, words) }

	measure("func", copyPoints, func() error { return sort.StableFunc(p, points, orders.ByDistance) })
	measure("func-by-field", copyPoints, func() error { return sort.StableFunc(p, points, orders.ByX) })
	measure("pairsfunc", copyPoints, func() error { return sort.PairsFunc(p, points, out, orders.ByDistance) })
	measure("pairs-16-byte-values", copyWords, func() error { return sort.Pairs(p, keys, points) })
	offsets := gpuSortInput(b, p, testkit.Make(n/32+1, func(i int) int32 { return int32(32 * i) }))
	measure("segments-of-32", copyWords, func() error { return sort.Segmented(p, keys, offsets) })
	measure("top-100", nil, func() error { return sort.TopK(p, out[:100], words) })
	measure("median", nil, func() error { return testkit.ErrorOf(sort.Kth(p, words, n/2)) })

	require.NoError(b, copyWords())
	for half := range slices.Chunk(given, n/2) {
		require.NoError(b, sort.Func(p, half, orders.ByDistance))
	}
	for half := range slices.Chunk(keys, n/2) {
		require.NoError(b, sort.Keys(p, half))
	}
	first, second := keys[:n/2], keys[n/2:]
	measure("mergefunc", nil, func() error { return sort.MergeFunc(p, points, given[:n/2], given[n/2:], orders.ByDistance) })
	measure("merge", nil, func() error { return sort.Merge(p, out, first, second) })
	measure("union", nil, func() error { return testkit.ErrorOf(sort.Union(p, out, first, second)) })
	measure("intersection", nil, func() error { return testkit.ErrorOf(sort.Intersection(p, out, first, second)) })
	measure("join", nil, func() error { return testkit.ErrorOf2(sort.Join(p, out, out2, first, second)) })
	measure("lowerbound", nil, func() error { return sort.LowerBound(p, out, first, words) })
	measure("issorted", nil, func() error { return testkit.ErrorOf(sort.IsSorted(p, first)) })
}
