package cuda

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

func shapeOf(grid, block device.Dim) device.Shape { return device.Shape{Grid: grid, Block: block} }

func TestLaunchThreadsRefusesBeforeCompiling(t *testing.T) {
	g, one := newFakeGPU(t), device.Dim{X: 1}
	for _, s := range []device.Shape{
		shapeOf(one, device.Dim{}),
		shapeOf(one, device.Dim{X: 33, Y: 32}),
		shapeOf(one, device.Dim{X: 1, Y: 1 << 30, Z: 1 << 30}),
		shapeOf(one, device.Dim{X: 1, Z: 65}),
		shapeOf(one, device.Dim{X: 1, Y: -1}),
		shapeOf(device.Dim{X: -1}, one),
		shapeOf(device.Dim{X: 1, Y: 1 << 16}, one),
	} {
		require.ErrorIs(t, g.LaunchThreads(s, BadTile), device.ErrInvalid, "%v of %v", s.Grid, s.Block)
	}
	s := shapeOf(one, one)
	require.ErrorIs(t, g.LaunchThreads(s, nil), device.ErrInvalid)
	require.ErrorIs(t, (*GPU)(nil).LaunchThreads(s, BadTile), device.ErrInvalid)
	require.ErrorIs(t, (*Stream)(nil).LaunchThreads(s, BadTile), device.ErrInvalid)

	err := g.LaunchThreads(s, func(*device.Thread) {})
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, "//godpp:compile")
	require.Regexp(t, `threads_marked_test.go:\d+: a call of device.Thread.SyncGrid`, g.LaunchThreads(s, WholeGrid))

	var cancel context.CancelFunc
	s.Context, cancel = context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, g.LaunchThreads(s, BadTile), context.Canceled)
	require.NoError(t, g.LaunchThreads(device.Shape{}, BadTile))
	require.Zero(t, g.modules.Load())
}

// TestKernelsCompileOnceForEachBlock needs NVRTC, but no card.
func TestKernelsCompileOnceForEachBlock(t *testing.T) {
	if _, err := loadNVRTC(); err != nil {
		t.Skip(err)
	}
	t.Setenv("GODPP_CUDA_CACHE", t.TempDir())
	g := newFakeGPU(t)
	for blocks := 1; blocks <= 2; blocks++ {
		for _, block := range []device.Dim{{X: 1024}, {X: 3, Y: 5}} {
			require.NoError(t, g.LaunchThreads(shapeOf(device.Dim{X: blocks}, block), Lookup{}.Sum))
		}
	}
	require.EqualValues(t, 2, g.modules.Load())
}
