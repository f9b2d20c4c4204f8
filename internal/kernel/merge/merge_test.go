package merge

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// checkMerges tries every pair of lengths around the vector steps. Unsorted keys must at least stay within dst.
func checkMerges[K int32 | uint32 | int64 | uint64](t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 100 * 100 {
		const guard, guards = 7, 16
		src, spread := make([]K, n/100+n%100), []uint64{3, 1000, 1<<64 - 1}[random.IntN(3)]
		for i := range src {
			src[i] = K(random.Uint64N(spread) - spread/2)
		}
		a, b, want := src[:n/100], src[n/100:], slices.Sorted(slices.Values(src))
		padded := slices.Repeat([]K{guard}, len(src)+guards+1)
		dst := padded[guards : guards+len(src)]
		Ordered[K]{}.Merge(dst, a, b)

		slices.Sort(a)
		slices.Sort(b)
		for _, order := range []Order[K]{Ordered[K]{}, Streamed[K]{}} {
			clear(dst)
			order.Merge(dst, a, b)
			require.True(t, slices.Equal(want, dst), "%T, %d and %d keys", order, len(a), len(b))
		}
		require.Equal(t, [2]K{guard, guard}, [2]K{padded[guards-1], padded[guards+len(src)]})
	}
}

func TestSkewedMergeIsStable(t *testing.T) {
	zeros, negative := make([]float64, 2*skewedRatio), []float64{math.Copysign(0, -1)}
	dst := make([]float64, len(zeros)+1)
	mergeSkewed(dst, negative, zeros)
	require.Equal(t, 0, slices.IndexFunc(dst, math.Signbit))
	mergeSkewed(dst, zeros, negative)
	require.Equal(t, len(zeros), slices.IndexFunc(dst, math.Signbit))
}

func TestMergesIntegersOfEveryLength(t *testing.T) {
	checkMerges[int32](t)
	checkMerges[uint32](t)
	checkMerges[int64](t)
	checkMerges[uint64](t)
}
