package format1

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/compiled"
	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/kernel/callback"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

func TestItIsStillCompiled(t *testing.T) {
	require.NoError(t, compiled.Check(byLastDigit))
	_, order := callback.Loops[callback.OrderLoops[pair]](callback.Of(byLastDigit))
	_, operator := callback.Loops[callback.OperatorLoops[pair]](callback.Of(add))
	_, interleaved := callback.Loops[callback.InterleavedLoops[pair]](callback.Of(add))
	require.True(t, order && operator && interleaved)
}

func TestItStillRuns(t *testing.T) {
	const n = 100_000
	policies := []policy.Policy{policy.Par}
	if gpu, err := cuda.Open(0); !errors.Is(err, cuda.ErrNoGPU) {
		require.NoError(t, err)
		defer func() { require.NoError(t, gpu.Close()) }()
		policies = append(policies, policy.On(gpu))

		s := saxpy{2, []float32{3}, []float32{4}}
		require.NoError(t, gpu.LaunchThreads(device.Shape{Grid: device.Dim{X: 1}, Block: device.Dim{X: 32}}, s.kernel))
		require.Equal(t, []float32{10}, s.y)
	}
	for _, p := range policies {
		ints, pairs, s := make([]int32, n), make([]pair, n), saxpy{2, make([]float32, n), make([]float32, n)}
		for i := range n {
			ints[i], pairs[i], s.x[i] = int32(i), pair{1, 3}, float32(i)
		}
		kept, err := compact.If(p, nil, ints, odd)
		require.NoError(t, err)
		require.Equal(t, []int32{n - 3, n - 1}, kept[n/2-2:])
		require.NoError(t, vector.ForEach(p, n, s.at))
		require.Equal(t, float32(2*777), s.y[777])
		require.NoError(t, scan.Inclusive(p, pairs, pairs, op.Func(pair{}, add)))
		require.Equal(t, pair{n, 3 * n}, pairs[n-1])
		for _, order := range []func(p, q pair) int{byA, byLastDigit} {
			want := slices.Clone(pairs)
			slices.SortStableFunc(want, order)
			require.NoError(t, sort.StableFunc(p, pairs, order))
			require.True(t, slices.Equal(want, pairs))
		}
	}
}
