package device_test

import (
	"context"
	"io"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

func TestLaunchRunsEachBlockOnce(t *testing.T) {
	for _, sms := range []int{1, 2, 7} {
		shape := device.Shape{Grid: device.Dim{X: 5, Y: 3, Z: 2}, Block: device.Dim{X: 4, Y: 2}}
		var calls [30]atomic.Int32
		require.NoError(t, withSMs(t, sms).Launch(shape, func(b *device.Block) {
			at := b.BlockIdx()
			calls[b.ID()].Add(1)
			assert.Equal(t, at.X+5*at.Y+15*at.Z, b.ID())
			assert.Equal(t, shape.Grid, b.GridDim())
			assert.Equal(t, device.Dim{X: 4, Y: 2, Z: 1}, b.BlockDim())
			assert.Equal(t, 8, b.Size())
			assert.Less(t, b.SM(), sms)
		}))
		for i := range calls {
			require.EqualValues(t, 1, calls[i].Load())
		}
	}
}

func TestLaunchUsesEverySM(t *testing.T) {
	d := withSMs(t, 4)
	var together sync.WaitGroup
	together.Add(4)
	require.NoError(t, d.Launch(line(4, 1), func(*device.Block) {
		together.Done()
		together.Wait()
	}))
	require.Equal(t, []int64{1, 1, 1, 1}, d.Counters().BlocksPerSM)
}

func TestEmptyGridDoesNothing(t *testing.T) {
	require.NoError(t, withSMs(t, 2).Launch(device.Shape{}, func(*device.Block) { t.Error("called") }))
}

var badShapes = map[string]device.Shape{
	"Grid is (-1, 0, 0), which has a negative size":  line(-1, 1),
	"Block is (-1, 0, 0), which has a negative size": line(1, -1),
	"has no threads": line(1, 0),
	"(1025, 0, 0), which is more than 1024 threads": line(1, 1025),
	"(32, 32, 2), which is more than 1024 threads":  {Grid: device.Dim{X: 1}, Block: device.Dim{X: 32, Y: 32, Z: 2}},
	"threads in all": {Grid: device.Dim{X: math.MaxInt, Y: math.MaxInt, Z: 2}, Block: device.Dim{X: 1}},
}

func TestLaunchRefusesBadArguments(t *testing.T) {
	d := withSMs(t, 2)
	never := func(*device.Block) { t.Error("called") }
	for words, shape := range badShapes {
		requireInvalid(t, d.Launch(shape, never), words)
	}
	requireInvalid(t, d.Launch(line(1, 1), nil), "kernel is nil")
	requireInvalid(t, (*device.Device)(nil).Launch(line(1, 1), never), "device.New")
	requireInvalid(t, new(device.Device).Launch(line(1, 1), never), "device.New")
}

func TestRangeAndWarps(t *testing.T) {
	ranges := make([][2]int, 3)
	require.NoError(t, withSMs(t, 2).Launch(line(3, 70), func(b *device.Block) {
		lo, hi := b.Range(100)
		ranges[b.ID()] = [2]int{lo, hi}
		want := []device.Warp{{Index: 0, Lo: 0, Hi: 32}, {Index: 1, Lo: 32, Hi: 64}, {Index: 2, Lo: 64, Hi: 70}}
		assert.Equal(t, want, slices.Collect(b.Warps()))
	}))
	require.Equal(t, [][2]int{{0, 70}, {70, 100}, {100, 100}}, ranges)
}

func TestSharedIsZeroAndPrivateInEachBlock(t *testing.T) {
	require.NoError(t, withSMs(t, 2).Launch(line(50, 8), func(b *device.Block) {
		n := 1 + b.ID()%7
		a := device.Shared[int](b, 3, n)
		assert.Equal(t, make([]int, n), a.Slice())
		a.Set(n-1, b.ID()+1)
		device.Shared[string](b, 0, 1).Set(0, "another slot")
		runtime.Gosched()
		again := device.Shared[int](b, 3, n)
		assert.Equal(t, n, again.Len())
		assert.Equal(t, b.ID()+1, again.At(n-1))
	}))
}

func TestSharedRefusesMisuse(t *testing.T) {
	d := open(t, device.Config{SMs: 2, SharedMemoryPerBlock: 64})
	for words, kernel := range map[string]func(*device.Block){
		"slot is -1":   func(b *device.Block) { device.Shared[int32](b, -1, 1) },
		"slot is 256":  func(b *device.Block) { device.Shared[int32](b, device.MaxSharedSlots, 1) },
		"n is -2":      func(b *device.Block) { device.Shared[int32](b, 0, -2) },
		"the 64 bytes": func(b *device.Block) { device.Shared[int32](b, 0, 9); device.Shared[int32](b, 1, 8) },
		"of float32":   func(b *device.Block) { device.Shared[int32](b, 0, 1); device.Shared[float32](b, 0, 1) },
		"as 2 of":      func(b *device.Block) { device.Shared[int32](b, 0, 1); device.Shared[int32](b, 0, 2) },
	} {
		requireInvalid(t, d.Launch(line(4, 1), kernel), words)
	}
	require.NoError(t, d.Launch(line(4, 1), func(b *device.Block) { device.Shared[int32](b, 0, 16) }))
}

func TestPanicNamesItsBlock(t *testing.T) {
	d := withSMs(t, 3)
	shape := device.Shape{Grid: device.Dim{X: 4, Y: 4}, Block: device.Dim{X: 1}, Name: "faulty"}
	var running atomic.Int32
	fault := raised(t, func() {
		_ = d.Launch(shape, func(b *device.Block) {
			running.Add(1)
			defer running.Add(-1)
			runtime.Gosched()
			if b.ID() == 6 {
				panic(io.EOF)
			}
		})
	})
	require.Zero(t, running.Load())
	require.ErrorIs(t, fault, io.EOF)
	require.ErrorContains(t, fault, `kernel "faulty", block (2, 1, 0): EOF`)
	require.Contains(t, string(fault.Stack), "TestPanicNamesItsBlock")
	require.Nil(t, fault.Thread)
	require.NoError(t, d.Launch(shape, func(*device.Block) {}))
}

func TestNestedPanicIsWrappedOnce(t *testing.T) {
	d := withSMs(t, 2)
	fault := raised(t, func() {
		_ = d.Launch(named("outer", 4, 1), func(*device.Block) {
			_ = d.Launch(named("inner", 4, 1), func(*device.Block) { panic("deep") })
		})
	})
	require.Equal(t, "deep", fault.Value)
	require.Equal(t, "inner", fault.Kernel)
}

func TestGoexitEndsTheCaller(t *testing.T) {
	d := withSMs(t, 3)
	for exiting := range 3 {
		var together sync.WaitGroup
		together.Add(3)
		require.True(t, exits(func() {
			_ = d.Launch(line(3, 1), func(b *device.Block) {
				together.Done()
				together.Wait()
				if b.ID() == exiting {
					runtime.Goexit()
				}
			})
		}))
	}
}

func TestCancelStopsBetweenBlocks(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	shape := line(1<<20, 1)
	shape.Context = ctx
	var calls atomic.Int32
	require.ErrorIs(t, withSMs(t, 2).Launch(shape, func(*device.Block) {
		cancel()
		calls.Add(1)
	}), context.Canceled)
	require.LessOrEqual(t, calls.Load(), int32(2))
}

func TestNestedLaunchesUnderALock(t *testing.T) {
	for _, sms := range []int{1, 2, 5} {
		d := withSMs(t, sms)
		var mu sync.Mutex
		var calls atomic.Int32
		require.NoError(t, d.Launch(line(10, 1), func(*device.Block) {
			mu.Lock()
			defer mu.Unlock()
			assert.NoError(t, d.Launch(line(10, 1), func(*device.Block) {
				assert.NoError(t, d.Launch(line(3, 1), func(*device.Block) { calls.Add(1) }))
			}))
		}))
		require.EqualValues(t, 300, calls.Load())
	}
}

func TestLaunchFromManyGoroutines(t *testing.T) {
	d := withSMs(t, 3)
	var calls atomic.Int32
	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() {
			for range 50 {
				assert.NoError(t, d.Launch(line(5, 1), func(*device.Block) { calls.Add(1) }))
			}
		})
	}
	callers.Wait()
	require.EqualValues(t, 16*50*5, calls.Load())
}

func TestLargeGridIsBatchedWithoutLoss(t *testing.T) {
	d := withSMs(t, 2)
	calls := make([]int, 10_007)
	require.NoError(t, d.Launch(line(len(calls), 1), func(b *device.Block) { calls[b.ID()]++ }))
	require.NoError(t, d.LaunchThreads(line(len(calls), 1), func(th *device.Thread) { calls[th.GlobalID()]++ }))
	require.True(t, slices.Equal(slices.Repeat([]int{2}, len(calls)), calls))
	perSM := d.Counters().BlocksPerSM
	require.EqualValues(t, 2*len(calls), perSM[0]+perSM[1])

	fault := raised(t, func() {
		_ = d.Launch(line(len(calls), 1), func(b *device.Block) { _ = 1 / (b.ID() - 4321) })
	})
	require.Equal(t, device.Dim{X: 4321}, *fault.Block)
}
