package op_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
)

func TestIdentityAndApply(t *testing.T) {
	for name, c := range map[string]struct {
		op               op.Op[int8]
		identity, result int8
	}{
		"Sum":  {op.Sum[int8](), 0, -116},
		"Prod": {op.Prod[int8](), 1, -96},
		"Min":  {op.Min[int8](), 127, 40},
		"Max":  {op.Max[int8](), -128, 100},
		"And":  {op.And[int8](), -1, 32},
		"Or":   {op.Or[int8](), 0, 108},
		"Xor":  {op.Xor[int8](), 0, 76},
		"Func": {op.Func(9, func(a, _ int8) int8 { return a }), 9, 100},
	} {
		require.False(t, c.op.IsZero(), name)
		require.Equal(t, c.identity, c.op.Identity(), name)
		require.Equal(t, c.result, c.op.Apply(100, 40), name)
	}
	require.True(t, op.Op[int]{}.IsZero())
	require.True(t, op.Func[int](0, nil).IsZero())
}

func TestExtremesOfEachKind(t *testing.T) {
	require.Equal(t, uint64(math.MaxUint64), op.Min[uint64]().Identity())
	require.Zero(t, op.Max[uint64]().Identity())
	require.Equal(t, math.MinInt, op.Max[int]().Identity())
	require.Equal(t, math.Inf(1), op.Min[float64]().Identity())
	require.Equal(t, float32(math.Inf(-1)), op.Max[float32]().Identity())

	negativeZero := math.Copysign(0, -1)
	require.True(t, math.Signbit(op.Min[float64]().Apply(0, negativeZero)))
	require.False(t, math.Signbit(op.Max[float64]().Apply(negativeZero, 0)))
	require.True(t, math.IsNaN(op.Max[float64]().Apply(1, math.NaN())))
}

func TestComparisonsFollowGo(t *testing.T) {
	testComparisons(t, []int8{-128, -127, -1, 0, 1, 126, 127})
	testComparisons(t, []uint64{0, 1, 1 << 63, math.MaxUint64 - 1, math.MaxUint64})
	floats := []float64{math.NaN(), math.Inf(-1), -math.MaxFloat32, -1, math.Copysign(0, -1), 0, 1e-45, 1, math.MaxFloat32, math.Inf(1)}
	testComparisons(t, floats)
	testComparisons(t, testkit.Make(len(floats), func(i int) float32 { return float32(floats[i]) }))
}

func testComparisons[T op.Real](t *testing.T, values []T) {
	for _, x := range values {
		for _, c := range values {
			tests := []op.Test[T]{op.Equal(c), op.NotEqual(c), op.Less(c), op.LessOrEqual(c), op.Greater(c), op.GreaterOrEqual(c)}
			want := []bool{x == c, x != c, x < c, x <= c, x > c, x >= c}
			for _, hi := range values {
				tests, want = append(tests, op.InRange(c, hi)), append(want, c <= x && x < hi)
			}
			for i, test := range tests {
				require.Equal(t, want[i], test.Holds(x), "test %d of %v with %v", i, x, c)
				require.Equal(t, !want[i], test.Not().Holds(x))
				require.False(t, op.Test[T]{}.Holds(x))
			}
		}
	}
}
