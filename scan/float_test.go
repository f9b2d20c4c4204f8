package scan_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
)

func TestSameBitsEverywhere(t *testing.T) {
	t.Run("float32", testSameBits[float32])
	t.Run("float64", testSameBits[float64])
}

func testSameBits[T op.Float](t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		src, heads, newOp := testkit.Numbers[T](c.Source, c.N), c.Flags(c.N), op.Sum[T]
		if c.IntN(4) == 0 {
			src, newOp = testkit.Make(c.N, func(int) T { return T(1 + c.NormFloat64()/1000) }), op.Prod[T]
		}
		scans := func(p policy.Policy) []T {
			out, _ := testkit.Guarded(c, 3*c.N, T(0))
			require.NoError(c, scan.Inclusive(p, out[:c.N], src, newOp()))
			require.NoError(c, scan.SegmentedExclusive(p, out[c.N:2*c.N], src, heads, 0.3, newOp()))
			total, err := scan.TransformExclusive(p, out[2*c.N:], src, func(x T) T { return x }, 0.7, newOp())
			require.NoError(c, err)
			return append(out, total)
		}
		got := scans(c.Policy)
		defer isa.Use(isa.Portable)()
		testkit.Same(c, scans(policy.Seq), got)
	})
}

func TestOneKeyRepeatsItsBits(t *testing.T) {
	const n = 250_000
	src, keys, want := slices.Repeat([]float32{0.1}, n), make([]int32, n), make([]float32, n)
	require.NoError(t, scan.InclusiveByKey(policy.Seq, want, keys, src, op.Sum[float32]()))
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		got := make([]float32, n)
		require.NoError(t, scan.InclusiveByKey(p, got, keys, src, op.Sum[float32]()))
		testkit.Identical(t, want, got)
	})
}

func TestRunningSumNeverDecreases(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		src := testkit.Make(c.N, func(int) float32 { return testkit.Pick(c.Source, 0, 0, 1, 1, 0.1, c.Float32(), 3) })
		heads, dst := c.Flags(c.N), make([]float32, c.N)
		for range min(c.N, 3) {
			src[c.IntN(c.N)] = 1 << 24
		}
		require.NoError(c, scan.Inclusive(c.Policy, dst, src, op.Sum[float32]()))
		require.True(c, slices.IsSorted(dst))
		total, err := scan.Exclusive(c.Policy, dst, src, 0.5, op.Sum[float32]())
		require.NoError(c, err)
		require.True(c, slices.IsSorted(append(dst, total)))
		require.NoError(c, scan.SegmentedInclusive(c.Policy, dst, src, heads, op.Sum[float32]()))
		for i := 1; i < c.N; i++ {
			if !heads[i] && dst[i] < dst[i-1] {
				c.Fatalf("the sum falls at %d", i)
			}
		}
	})
}

func TestFloat32Accuracy(t *testing.T) {
	testkit.SkipIfShort(t)
	const n = 1 << 22
	inputs := map[string]func(i int) float32{
		"tenths": func(int) float32 { return 0.1 },
		// Each block of 8 adds half a unit in the last place, which rounds to nothing.
		"every addition is lost": func(i int) float32 { return []float32{0.125, 1 << 24}[kernel.Bit(i%tiling.Size() == 0)] },
		"every tile is lost":     func(i int) float32 { return []float32{0x1p-14, 1 << 24}[kernel.Bit(i == 0)] },
	}
	for name, f := range inputs {
		dst := testkit.Make(n, f)
		require.NoError(t, scan.Inclusive(policy.Par, dst, dst, op.Sum[float32]()))
		exact, worst := 0.0, 0.0
		for i, got := range dst {
			exact += float64(f(i))
			worst = max(worst, math.Abs(float64(got)-exact)/exact)
		}
		require.Less(t, worst, 1e-4, name)
	}
}

func TestFloat32DoesNotStall(t *testing.T) {
	testkit.SkipIfShort(t)
	ones, dst := slices.Repeat([]float32{1}, 1<<25), make([]float32, 1<<25)
	require.NoError(t, scan.Inclusive(policy.Par, dst, ones, op.Sum[float32]()))
	require.Equal(t, float32(1<<25), dst[len(dst)-1])
}

func TestSpecialValuesPassThroughTheCarry(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		src := slices.Repeat([]float64{math.Copysign(0, -1)}, c.N)
		for range min(c.N, c.IntN(4)) {
			src[c.IntN(c.N)] = testkit.Pick(c.Source, math.Inf(1), math.Inf(-1), math.NaN(), 0, 1)
		}
		want, _ := serial(src, nil, nil, func(a, b float64) float64 { return a + b })
		require.NoError(c, scan.Inclusive(c.Policy, src, src, op.Sum[float64]()))
		testkit.Same(c, want, src)
	})
}
