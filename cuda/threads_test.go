//go:build gpu

package cuda_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
)

const lookupBlocks = 12

func newLookup() cuda.Lookup {
	s := testkit.NewSource(1)
	table := testkit.Make(100, func(int) float32 { return 1e6 * s.Float32() })
	return cuda.Lookup{
		Sums:  make([]int64, lookupBlocks),
		Table: device.NewConstant(table),
		Index: testkit.Make(30_000, func(int) int32 { return s.Int32N(100) }),
	}
}

func lookupShape(block device.Dim) device.Shape {
	return device.Shape{Grid: device.Dim{X: 2, Y: 3, Z: 2}, Block: block, Name: "lookup"}
}

func TestLaunchThreadsMatchesTheVirtualDevice(t *testing.T) {
	g := gpu(t)
	skipIfMissing(t, g.LaunchThreads(lookupShape(device.Dim{X: 1}), newLookup().Sum))
	for _, block := range []device.Dim{{X: 1}, {X: 1024}, {X: 7, Y: 5, Z: 2}} {
		want, staged, onCard := newLookup(), newLookup(), newLookup()
		require.NoError(t, device.Default().LaunchThreads(lookupShape(block), want.Sum))
		require.NoError(t, g.LaunchThreads(lookupShape(block), staged.Sum))
		require.Equal(t, want.Sums, staged.Sums)

		sums := upload(t, make([]int64, lookupBlocks))
		onCard.Sums = sums.Slice()
		require.NoError(t, cuda.Fill(g.Stream(), sums, 0))
		require.NoError(t, g.Stream().LaunchThreads(lookupShape(block), onCard.Sum))
		require.Equal(t, want.Sums, download(t, sums))
	}
}

func TestAPanicBeforeABarrierLeavesTheGPUUsable(t *testing.T) {
	g, shape, data := gpu(t), lookupShape(device.Dim{X: 256}), newLookup()
	skipIfMissing(t, g.LaunchThreads(shape, newLookup().Sum))
	data.Index[777] = 100
	var raised *device.PanicError
	func() {
		defer func() { raised, _ = recover().(*device.PanicError) }()
		require.NoError(t, g.LaunchThreads(shape, data.Sum))
	}()
	require.NotNil(t, raised)
	require.ErrorAs(t, raised, new(runtime.Error))
	require.Regexp(t, `(?s)kernel "lookup".*index out of range \[100\] with length 100.*threads_marked_test.go:\d+`, raised.Error())
	require.Equal(t, make([]int64, lookupBlocks), data.Sums)

	require.ErrorIs(t, g.LaunchThreads(shape, cuda.BadTile), device.ErrInvalid)
	require.ErrorIs(t, g.LaunchThreads(shape, cuda.TooMuchShared), device.ErrInvalid)
	data.Index[777] = 0
	require.NoError(t, g.LaunchThreads(shape, data.Sum))
	require.Positive(t, data.Sums[0])
}
