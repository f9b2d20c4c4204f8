package merge

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// checkMerges tries every pair of lengths around the vector steps, sorted and not.
func checkMerges[K int32 | uint32 | int64 | uint64](t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 90 * 90 {
		const guard = 7
		src, spread := make([]K, n/90+n%90), []uint64{3, 1000, 1<<64 - 1}[random.IntN(3)]
		for i := range src {
			src[i] = K(random.Uint64N(spread) - spread/2)
		}
		a, b, want := src[:n/90], src[n/90:], slices.Sorted(slices.Values(src))
		padded := slices.Repeat([]K{guard}, len(src)+2)
		dst := padded[1 : len(src)+1]

		Ordered[K]{}.Merge(dst, a, b)
		slices.Sort(dst)
		require.True(t, slices.Equal(want, dst), "%T, %d and %d unsorted keys: some were lost", dst, len(a), len(b))

		slices.Sort(a)
		slices.Sort(b)
		clear(dst)
		Ordered[K]{}.Merge(dst, a, b)
		require.True(t, slices.Equal(want, dst), "%T, %d and %d keys", dst, len(a), len(b))
		require.Equal(t, [2]K{guard, guard}, [2]K{padded[0], padded[len(src)+1]})
	}
}

func TestMergesIntegersOfEveryLength(t *testing.T) {
	checkMerges[int32](t)
	checkMerges[uint32](t)
	checkMerges[int64](t)
	checkMerges[uint64](t)
}
