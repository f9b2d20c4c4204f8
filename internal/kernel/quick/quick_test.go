package quick

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
)

// underEachSet runs a test on each instruction set that the processor has.
func underEachSet(t *testing.T, test func(t *testing.T)) {
	if assembly() == nil {
		t.Skip("this build or processor has no vector quicksort")
	}
	for _, set := range isa.Supported() {
		defer isa.Use(set)()
		t.Run(set.String(), test)
	}
}

// randomWords draws from any bits, or from a few that include every type's extremes.
func randomWords[W Word](random *rand.Rand, n int) []W {
	infinity := highest[W]() - positiveNaNs[W]()
	edges := []W{0, 1, -1, highest[W](), ^highest[W](), infinity, infinity + 1, infinity | ^highest[W](), ^infinity}
	words, share, few := make([]W, n), random.IntN(3), 1+random.IntN(len(edges))
	for i := range words {
		if words[i] = W(random.Uint64()); random.IntN(2) < share {
			words[i] = edges[random.IntN(few)]
		}
	}
	return words
}

func checkSorts[W Word, K cmp.Ordered](t *testing.T) {
	random, spare := rand.New(rand.NewPCG(1, 2)), make([]W, SampleLen)
	lengths := []int{1000, 2047, 2048, 5000, 40_000}
	for n := range 600 {
		lengths = append(lengths, n)
	}
	for _, n := range lengths {
		descending := random.IntN(2) == 0
		padded := randomWords[W](random, n+2)
		before, words := slices.Clone(padded), padded[1:n+1]
		s := New[W, K](descending)
		s.Sort(t.Context(), words, Unbounded[W](), spare)

		keys := slices.Clone(raw.Slice[K](words))
		if descending {
			slices.Reverse(keys)
		}
		require.True(t, slices.IsSorted(keys), "%T, n = %d", keys, n)
		require.Equal(t, []W{before[0], before[n+1]}, []W{padded[0], padded[n+1]}, "the neighbours")
		slices.Sort(before)
		slices.Sort(padded)
		require.True(t, slices.Equal(before, padded), "%T, n = %d: bits were lost", keys, n)
	}
}

func TestSortsEveryLength(t *testing.T) {
	underEachSet(t, func(t *testing.T) {
		checkSorts[int32, int32](t)
		checkSorts[int32, uint32](t)
		checkSorts[int32, float32](t)
		checkSorts[int64, int64](t)
		checkSorts[int64, uint64](t)
		checkSorts[int64, float64](t)
	})
}

func TestHalvingTheBoundsSorts(t *testing.T) {
	underEachSet(t, func(t *testing.T) {
		words, b := randomWords[int64](rand.New(rand.NewPCG(3, 4)), 9000), Unbounded[int64]()
		for i := range words {
			words[i] >>= i % 64
		}
		b.lopsided = maxLopsided
		want, s := slices.Sorted(slices.Values(words)), New[int64, int64](false)
		s.Sort(t.Context(), words, b, make([]int64, 4096))
		require.Equal(t, want, words)
	})
}

func TestCancellationLosesNothing(t *testing.T) {
	underEachSet(t, func(t *testing.T) {
		s := New[int32, int32](false)
		for asks := range 60 {
			words := randomWords[int32](rand.New(rand.NewPCG(5, uint64(asks))), 3000)
			want := slices.Sorted(slices.Values(words))
			var left atomic.Int64
			left.Store(int64(asks))
			s.Sort(testkit.Countdown(t.Context(), &left), words, Unbounded[int32](), make([]int32, SampleLen))
			slices.Sort(words)
			require.Equal(t, want, words)
		}
	})
}

func TestPivotOfALargeInputIsNearItsMedian(t *testing.T) {
	underEachSet(t, func(t *testing.T) {
		const period = 1 << 10 // which divides the stride of the sample
		words, s := make([]int32, 1<<20), New[int32, int32](false)
		for i := range words {
			words[i] = int32(i % period)
		}
		pivot := s.Pivot(words, Unbounded[int32](), make([]int32, SampleLen))
		require.Less(t, math.Abs(float64(pivot)/period-0.5), 0.15)
	})
}

func TestOrderedPrefix(t *testing.T) {
	underEachSet(t, func(t *testing.T) {
		checkOrderedPrefix[uint32](t)
		checkOrderedPrefix[float32](t)
		checkOrderedPrefix[int64](t)
		checkOrderedPrefix[float64](t)
	})
}

func checkOrderedPrefix[K uint32 | float32 | int64 | float64](t *testing.T) {
	const n, widest = 100, 16
	for fall := range n {
		keys := make([]K, n)
		for i := range keys {
			keys[i] = K(i/2) - 20
		}
		slices.Sort(keys)
		if descending := fall%2 == 0; fall < n-1 {
			if keys[fall+1] = keys[0]; descending {
				slices.Reverse(keys)
			}
			want := 0
			for want < n-1 && (keys[want] == keys[want+1] || keys[want] > keys[want+1] == descending) {
				want++
			}
			got := OrderedPrefix(keys, descending)
			require.True(t, want-widest <= got && got <= want, "%T: %d, where the order ends at %d", keys, got, want)
		}
	}
}
