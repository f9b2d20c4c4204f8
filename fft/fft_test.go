package fft_test

import (
	"context"
	"math"
	"math/cmplx"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/fft"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestEveryEntryPointOnASmallArray(t *testing.T) {
	type phasor complex64
	signal := []float32{1, 2, 3, 4, 0, 1, 0, 0}
	numbers := testkit.Make(8, func(i int) phasor { return phasor(complex(signal[i], 0)) })
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		for _, c := range []struct {
			forward, inverse func(policy.Policy, []phasor, []phasor, ...int) error
			forwardReal      func(policy.Policy, []phasor, []float32, ...int) error
			inverseReal      func(policy.Policy, []float32, []phasor, ...int) error
			shape            []int
			want             []phasor
		}{
			{fft.ForwardBatch[phasor], fft.InverseBatch[phasor], fft.ForwardRealBatch[phasor, float32], fft.InverseRealBatch[float32, phasor],
				[]int{4}, []phasor{10, -2 + 2i, -2, -2 - 2i, 1, -1i, -1, 1i}},
			{fft.ForwardND[phasor], fft.InverseND[phasor], fft.ForwardRealND[phasor, float32], fft.InverseRealND[float32, phasor],
				[]int{2, 4}, []phasor{11, -2 + 1i, -3, -2 - 1i, 9, -2 + 3i, -1, -2 - 3i}},
		} {
			got, half, back := make([]phasor, 8), make([]phasor, 6), make([]float32, 8)
			require.NoError(t, c.forward(p, got, numbers, c.shape...))
			assert.Equal(t, c.want, got)
			require.NoError(t, c.inverse(p, got, got, c.shape...))
			assert.Equal(t, numbers, got)
			require.NoError(t, c.forwardReal(p, half, signal, c.shape...))
			assert.Equal(t, append(c.want[:3:3], c.want[4:7]...), half)
			require.NoError(t, c.inverseReal(p, back, half, c.shape...))
			assert.Equal(t, signal, back)
		}
	})
}

func TestALongToneHasOneFrequency(t *testing.T) {
	testkit.SkipIfShort(t)
	for _, n := range []int{1 << 19, 3 * 5 * 7 * 11 * 13 * 17, 100_003} {
		const frequency = 12345
		tone := testkit.Make(n, func(j int) complex128 {
			return cmplx.Rect(1, 2*math.Pi*float64(int64(j)*frequency%int64(n))/float64(n))
		})
		require.NoError(t, fft.Forward(policy.Par, tone, tone))
		tone[frequency] -= complex(float64(n), 0)
		var rest float64
		for _, z := range tone {
			rest += real(z)*real(z) + imag(z)*imag(z)
		}
		assert.Less(t, math.Sqrt(rest)/float64(n), 2*0x1p-52*math.Log2(float64(n)), n)
	}
}

func TestInverseRealIgnoresImpossibleParts(t *testing.T) {
	even, odd := make([]float64, 2), make([]float64, 1)
	testkit.Yields(t, []float64{2, 1})(even, fft.InverseReal(policy.Seq, even, []complex128{3 + 5i, 1 + 7i}))
	testkit.Yields(t, []float64{3})(odd, fft.InverseReal(policy.Seq, odd, []complex128{3 + 5i}))
}

func TestNothingToTransform(t *testing.T) {
	assert.NoError(t, fft.Forward[complex64](policy.Par, nil, nil))
	assert.NoError(t, fft.ForwardReal[complex64, float32](policy.Par, nil, nil))
	assert.NoError(t, fft.InverseBatch[complex64](policy.Par, nil, nil, 8))
	assert.NoError(t, fft.ForwardND[complex64](policy.Par, nil, nil, 8, 0))
	assert.NoError(t, fft.Convolve(policy.Par, nil, nil, []float32{1}))
}

func TestBadArgumentsAreNamed(t *testing.T) {
	p, z, x := policy.Par, make([]complex128, 13), make([]float64, 12)
	src := testkit.Make(12, func(int) complex128 { return 1 })
	for words, err := range map[string]error{
		"len(dst) is 13 but len(src) is 12":    fft.Forward(p, z, src),
		"overlap":                              fft.Inverse(p, z[1:], z[:12]),
		"not a whole number of arrays":         fft.ForwardBatch(p, z[:12], src, 5),
		"arrays of the shape [0]":              fft.ForwardBatch(p, z[:12], src, 0),
		"the shape is missing":                 fft.ForwardND(p, z[:12], src),
		"the shape [2 3] has 6 elements":       fft.InverseND(p, z[:12], src, 2, 3),
		"no array has the shape [-3 -4]":       fft.ForwardND(p, z[:12], src, -3, -4),
		"no array has the shape [4 ":           fft.ForwardND(p, z[:12], src, 4, math.MaxInt/2+4),
		"len(src) is 12, which needs 7":        fft.ForwardReal(p, z[:6], x),
		"len(dst) is 12, which needs 9":        fft.InverseRealND(p, x, src, 3, 4),
		"differ in precision":                  fft.ForwardReal(p, make([]complex64, 7), x),
		"pair float32 with complex64":          fft.ForwardReal(p, z[:2], []float32{1, 2}),
		"the convolution of 12 and 12 element": fft.Convolve(p, z, src, src),
		"overlaps b (2 elements)":              fft.Convolve(p, z, src, z[:2]),
	} {
		testkit.Invalid(t, err, "fft.", words)
	}
	assert.Equal(t, make([]complex128, 13), z)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, fft.Forward(p.WithContext(cancelled), z[:12], src), context.Canceled)
}

func TestWaitsForItsStream(t *testing.T) {
	s, err := device.Default().NewStream()
	require.NoError(t, err)
	z := make([]complex64, 2)
	require.NoError(t, policy.Enqueue(s, func(policy.Policy) error { z[1] = 1; return nil }))
	testkit.Yields(t, []complex64{1, -1})(z, fft.Forward(policy.On(s), z, z))
}

func TestASteadyLoopAllocatesNothing(t *testing.T) {
	p := policy.Seq.WithScratch(new(policy.Scratch))
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection allocates too, to watch the tables
	z, x := make([]complex64, 67<<9), make([]float32, 64*60)
	assert.Zero(t, testing.AllocsPerRun(3, func() {
		_ = fft.Forward(p, z[:1000], z[:1000])
		_ = fft.Inverse(p, z, z)
		_ = fft.ForwardND(p, z, z, 67, 512)
		_ = fft.InverseRealND(p, x, z[:64*31], 64, 60)
		_ = fft.Convolve(p, z[:2099], z[3000:][:2000], z[6000:][:100])
	}))
}
