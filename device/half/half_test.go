package half_test

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/device/half"
	"github.com/godpp/godpp/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var everyHalf = testkit.Make(1<<16, func(i int) half.Float16 { return half.Float16(i) })

func TestBulkWideningMatchesScalar(t *testing.T) {
	got := make([]float32, len(everyHalf))
	require.NoError(t, half.ToFloat32(got, everyHalf))
	testkit.Identical(t, testkit.Make(len(got), func(i int) float32 { return everyHalf[i].Float32() }), got)
}

func TestBulkNarrowingMatchesScalar(t *testing.T) {
	src := testkit.Awkward[float32](testkit.NewSource(1), 1000)
	for i, h := range everyHalf[1:] {
		tie := math.Float32bits((h.Float32() + everyHalf[i].Float32()) / 2)
		src = append(src, h.Float32(), math.Float32frombits(tie-1), math.Float32frombits(tie), math.Float32frombits(tie+1))
	}
	src = append(src, 65519.996, 65520)
	got := make([]half.Float16, len(src))
	require.NoError(t, half.FromFloat32(got, src))
	testkit.Identical(t, testkit.Make(len(src), func(i int) half.Float16 { return half.From(src[i]) }), got)
}

func TestConversionsStayInBounds(t *testing.T) {
	for n := range 50 {
		narrow, wide := make([]half.Float16, n+2), make([]float32, n+2)
		require.NoError(t, half.FromFloat32(narrow[1:n+1], slices.Repeat([]float32{1}, n)))
		require.NoError(t, half.ToFloat32(wide[1:n+1], narrow[1:n+1]))
		require.Equal(t, slices.Concat([]float32{0}, slices.Repeat([]float32{1}, n), []float32{0}), wide)
		require.Zero(t, narrow[0]|narrow[n+1])
	}
	testkit.Invalid(t, half.FromFloat32(nil, []float32{1}), "len(dst) is 0")
	testkit.Invalid(t, half.ToFloat32([]float32{1}, nil), "len(dst) is 1")
}

func TestFMARoundsOnce(t *testing.T) {
	exact := func(h half.Float16) *big.Float { return big.NewFloat(float64(h.Float32())).SetPrec(200) }
	source := testkit.NewSource(2)
	// 3 * 683 lies halfway between 2048 and 2050, so the least addend decides.
	triples := [][3]half.Float16{{half.From(3), half.From(683), 1}, {half.From(7), half.From(293), 0x8001}}
	for range 2000 {
		triples = append(triples, [3]half.Float16(testkit.Make(3, func(int) half.Float16 { return half.Float16(source.IntN(0x5800) | source.IntN(2)<<15) })))
	}
	for _, x := range triples {
		want := exact(x[0])
		want.Add(want.Mul(want, exact(x[1])), exact(x[2]))
		if rounded, _ := want.SetPrec(11).Float32(); math.Abs(float64(rounded)) > 0x1p-14 {
			require.Equal(t, rounded, half.FMA(x[0], x[1], x[2]).Float32(), "%v", x)
		}
	}
	infinity := half.From(1e9)
	require.Equal(t, infinity, half.FMA(infinity, half.From(1), 0))
	require.True(t, half.FMA(infinity, 0, 0).IsNaN())
}

func TestHalf2(t *testing.T) {
	a, b := half.Pack(half.From(6), half.From(-1)), half.Pack(half.From(4), half.From(0.5))
	require.Equal(t, "(10, -0.5) (2, -1.5) (24, -0.5) (1.5, -2) (30, -1.5)", fmt.Sprint(a.Add(b), a.Sub(b), a.Mul(b), a.Div(b), a.FMA(b, a)))
}

func TestAtomicAdd(t *testing.T) {
	d, err := device.New(device.Config{SMs: 4})
	require.NoError(t, err)
	one := half.From(1)
	var sums [3]half.Float16
	var pair half.Half2
	require.NoError(t, d.LaunchN(2000, func(i int) {
		half.AtomicAdd(&sums[i%2], one)
		half.AtomicAdd2(&pair, half.Pack(one, half.From(-0.5)))
	}))
	require.Equal(t, "[1000 1000 0] (2000, -1000)", fmt.Sprint(sums, pair))
	require.Equal(t, half.From(1000), half.AtomicAdd(&sums[0], one))
	require.NoError(t, d.Close())
}

func ExampleFromFloat32() {
	halves := make([]half.Float16, 3)
	err := half.FromFloat32(halves, []float32{0.5, 2049, 1e5})
	fmt.Println(halves, err)
	// Output: [0.5 2048 +Inf] <nil>
}
