package reduce_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
)

func TestLongRunAmongShortOnes(t *testing.T) {
	for _, long := range []int{300, 511, 1500, 11_888, 30_000} {
		vals := slices.Repeat([]float32{0.09}, long+400)
		for _, first := range []int{0, 200} {
			keys := testkit.Make(len(vals), func(i int) int { return min(i, first) + max(i-first-long+1, 0) })
			_, sums, err := reduce.ByKey(policy.Par, nil, nil, keys, vals, op.Sum[float32]())
			require.NoError(t, err)
			require.Len(t, sums, 401)
			require.InEpsilon(t, float64(long)*float64(vals[0]), sums[first], 1e-5)
		}
	}
}

func TestFusedSumsAreAccurate(t *testing.T) {
	const n = 200_000
	src := slices.Repeat([]float32{0.09}, n)
	check := func(sum float32, err error) {
		require.NoError(t, err)
		require.InEpsilon(t, n*float64(src[0]), sum, 1e-5)
	}
	check(reduce.Dot(policy.Par, src, slices.Repeat([]float32{1}, n)))
	check(reduce.SumAs[float32](policy.Par, src))
	check(reduce.FromIndex(policy.Par, n, func(i int) float32 { return src[i] }, op.Sum[float32]()))
}

// In these inputs the running result stays in range, but that of a lane or a tile need not.
func TestRegroupingDoesNotLeaveTheRange(t *testing.T) {
	const big = 0x1p127
	testkit.Check(t, func(c testkit.Case) {
		terms := slices.Repeat([]float32{-big, 0, big, big, 0, -big}, c.N/6+1)[:c.N]
		want := serial(terms, op.Sum[float32]())
		testkit.Gives(c, want)(reduce.Dot(c.Policy, terms, slices.Repeat([]float32{1}, c.N)))
		checkOneRun(c, terms, op.Sum[float32]())

		factors := slices.Repeat([]float32{0x1p-100, 1, 0x1p100, 0x1p100, 1, 0x1p-100}, c.N/6+1)[:c.N]
		checkOneRun(c, factors, op.Prod[float32]())
		checkOneRun(c, append([]float32{0}, slices.Repeat([]float32{1e30}, c.N)...), op.Prod[float32]())
		turns := testkit.Make(c.N, func(i int) complex64 { return complex(0, factors[i]) })
		got, err := reduce.Reduce(c.Policy, turns, op.Prod[complex64]())
		require.NoError(c, err)
		require.Zero(c, serial(turns, op.Prod[complex64]())-got)
	})
}

func checkOneRun(c testkit.Case, src []float32, o op.Op[float32]) {
	want, keys := serial(src, o), make([]int, len(src))
	testkit.Gives(c, want)(reduce.Reduce(c.Policy, src, o))
	testkit.Gives(c, want)(reduce.FromIndex(c.Policy, len(src), func(i int) float32 { return src[i] }, o))
	segments := make([]float32, 2)
	require.NoError(c, reduce.Segmented(c.Policy, segments, src, []uint32{0, 0, uint32(len(src))}, o))
	testkit.Same(c, []float32{o.Identity(), want}, segments)
	_, runs, err := reduce.ByKey(c.Policy, nil, nil, keys, src, o)
	testkit.Yields(c, []float32{want}[:min(len(src), 1)])(runs, err)
}
