package reduce_test

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

// exactHistogram finds each bin by comparing with the edges, at a precision where nothing rounds.
func exactHistogram[T op.Real](bins int, src []T, lo, hi float64) []int {
	wide := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(2300) }
	edges := testkit.Make(bins+1, func(k int) *big.Float { // times bins
		left, right := wide(lo), wide(hi)
		return left.Add(left.Mul(left, wide(float64(bins-k))), right.Mul(right, wide(float64(k))))
	})
	counts := make([]int, bins)
	for _, x := range src {
		if x != x {
			continue
		}
		v := wide(float64(x))
		if isInteger := T(1)/2 == 0; isInteger && x < 0 {
			v.SetInt64(int64(x))
		} else if isInteger {
			v.SetUint64(uint64(x))
		}
		k, onEdge := slices.BinarySearchFunc(edges, v.Mul(v, wide(float64(bins))), (*big.Float).Cmp)
		if !onEdge {
			k--
		}
		if k >= 0 && k < bins {
			counts[k]++
		}
	}
	return counts
}

func TestHistogramIsExact(t *testing.T) {
	t.Run("int8", testHistogram[int8])
	t.Run("int", testHistogram[int])
	t.Run("uint64", testHistogram[uint64])
	t.Run("float32", testHistogram[float32])
	t.Run("float64", testHistogram[float64])
}

func testHistogram[T op.Real](t *testing.T) {
	ranges := [][2]float64{
		{0, 1}, {0, 12}, {0.1, 0.7}, {-100, 100}, {-128, 128}, {-3.5, 90.25}, {200, 300}, {-1e30, 1e30}, {-0x1p63, 0x1p63}, {0, 0x1p64},
		{0x1p60, 0x1p60 + 1024}, {-0x1p40, 0x1p40 + 1}, {-math.MaxFloat64, math.MaxFloat64}, {0, 2e-323}, {-1e-300, 1e300},
		{-1e-320, math.MaxFloat64}, {-0x1p1000, 0x1p1001}, {-1e-310, 3e-310}, {0x1p-890, 0x1.00000001p-890},
	}
	testkit.Check(t, func(c testkit.Case) {
		bounds, bins := testkit.Pick(c.Source, ranges...), testkit.Pick(c.Source, 1, 2, 3, 7, 10, 12, 49, 256)
		src := testkit.Awkward[T](c.Source, c.N%700)
		for i := range src[:len(src)*3/4] { // on and beside the edges
			share := float64(c.IntN(bins+1)) / float64(bins)
			edge := bounds[0]*(1-share) + bounds[1]*share
			src[i] = T(testkit.Pick(c.Source, edge, math.Nextafter(edge, bounds[0]), math.Nextafter(edge, bounds[1])))
			if T(1)/2 == 0 {
				src[i] += T(c.IntN(3) - 1)
			}
		}
		counts, intact := testkit.Guarded(c, bins, 99)
		require.NoError(c, reduce.Histogram(c.Policy, counts, src, bounds[0], bounds[1]))
		require.Equal(c, exactHistogram(bins, src, bounds[0], bounds[1]), counts, bounds)
		intact(bins)
	})
}

func TestExtremeBoundsAllocateNothing(t *testing.T) {
	src, counts := slices.Repeat([]float64{-1, -5e-324, 0, 5e-324, 1e308}, 100), make([]int, 4)
	histogram := func(lo, hi float64) {
		require.Less(t, testing.AllocsPerRun(1, func() { require.NoError(t, reduce.Histogram(policy.Seq, counts, src, lo, hi)) }), 10.0)
	}
	histogram(-math.MaxFloat64, math.MaxFloat64)
	require.Equal(t, []int{0, 200, 200, 100}, counts)
	histogram(-1e-323, 1e-323)
	require.Equal(t, []int{0, 100, 100, 100}, counts)
}

func TestBinEdgesAreNotRounded(t *testing.T) {
	counts := make([]uint8, 7)
	require.NoError(t, reduce.Histogram(policy.Par, counts, []int{0, 2, 3, 6, 11}, 0, 12))
	require.Equal(t, []uint8{1, 2, 0, 1, 0, 0, 1}, counts)
}

func TestBincount(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		bins := testkit.Pick(c.Source, 1, 10, 1000)
		src, want := testkit.Small[int16](c.Source, c.N, bins), make([]uint32, bins)
		for _, v := range src {
			want[v]++
		}
		counts, intact := testkit.Guarded(c, bins, uint32(7))
		if c.N > 0 {
			bad := slices.Clone(src)
			bad[c.N-1], bad[c.N/2] = int16(bins), -1
			testkit.Invalid(c, reduce.Bincount(c.Policy, counts, bad), "reduce.Bincount", "is -1")
			intact(0)
		}
		require.NoError(c, reduce.Bincount(c.Policy, counts, src))
		require.Equal(c, want, counts)
	})
}

func TestHistogramBadArguments(t *testing.T) {
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		counts, src := []int8{5, 5}, make([]int8, 128)
		for _, bounds := range [][2]float64{{1, 1}, {2, 1}, {math.NaN(), 1}, {0, math.Inf(1)}} {
			testkit.Invalid(t, reduce.Histogram(p, counts, src, bounds[0], bounds[1]), "reduce.Histogram", "lo < hi")
		}
		testkit.Invalid(t, reduce.Histogram(p, counts[:0], src, 0, 1), "no bins")
		testkit.Invalid(t, reduce.Histogram(p, counts, src, 0, 1), "int8", "too narrow for 128")
		testkit.Invalid(t, reduce.Bincount(p, counts, counts), "overlaps")
		testkit.Invalid(t, reduce.Bincount(p, counts, []int{0, 2}), "src[1] is 2")
		require.Equal(t, []int8{5, 5}, counts)
		require.NoError(t, reduce.Bincount(p, counts[:0], src[:0]))
	})
}
