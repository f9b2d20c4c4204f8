package device_test

import (
	"context"
	"io"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

// perThread returns what kernel gives for each thread, by global ID.
func perThread[T any](t *testing.T, blocks, threads int, kernel func(*device.Thread) T) []T {
	t.Helper()
	out := make([]T, blocks*threads)
	require.NoError(t, withSMs(t, 2).LaunchThreads(line(blocks, threads), func(th *device.Thread) {
		out[th.GlobalID()] = kernel(th)
	}))
	return out
}

func table[T any](n int, f func(i int) T) []T {
	out := make([]T, n)
	for i := range out {
		out[i] = f(i)
	}
	return out
}

func TestThreadIndices(t *testing.T) {
	shape := device.Shape{Grid: device.Dim{X: 2, Y: 3, Z: 2}, Block: device.Dim{X: 5, Y: 4, Z: 3}}
	var calls [6][12][10]int
	d := withSMs(t, 3)
	require.NoError(t, d.LaunchThreads(shape, func(th *device.Thread) {
		in, block, at := th.ThreadIdx(), th.BlockIdx(), th.GlobalIdx()
		id := in.X + 5*in.Y + 20*in.Z
		calls[at.Z][at.Y][at.X]++
		assert.Equal(t,
			[]int{id, (block.X+2*block.Y+6*block.Z)*60 + id, id % 32, id / 32, 720, block.Y*4 + in.Y},
			[]int{th.ID(), th.GlobalID(), th.Lane(), th.WarpID(), th.GridSize(), at.Y})
		assert.Equal(t, []device.Dim{shape.Grid, shape.Block}, []device.Dim{th.GridDim(), th.BlockDim()})
		assert.Same(t, d, th.Block().Device())
	}))
	for _, plane := range calls {
		for _, row := range plane {
			require.Equal(t, slices.Repeat([]int{1}, 10), row[:])
		}
	}
}

func TestThreadLaunchRefusesBadArguments(t *testing.T) {
	d := withSMs(t, 2)
	never := func(*device.Thread) { t.Error("called") }
	for words, shape := range badShapes {
		requireInvalid(t, d.LaunchThreads(shape, never), words)
		requireInvalid(t, d.LaunchCooperative(shape, never), words)
	}
	requireInvalid(t, d.LaunchThreads(line(1, 1), nil), "kernel is nil")
	require.NoError(t, d.LaunchThreads(device.Shape{}, never))
	require.NoError(t, d.LaunchCooperative(device.Shape{}, never))
}

func TestGridStride(t *testing.T) {
	for _, n := range []int{-1, 0, 1, 11, 12, 13, 100} {
		got := slices.Concat(perThread(t, 3, 4, func(th *device.Thread) []int { return slices.Collect(th.GridStride(n)) })...)
		slices.Sort(got)
		require.True(t, slices.Equal(table(max(n, 0), func(i int) int { return i }), got), "n = %d", n)
	}
	second := perThread(t, 1, 2, func(th *device.Thread) int {
		for i := range th.GridStride(math.MaxInt) {
			if i != th.ID() {
				return i
			}
		}
		return -1
	})
	require.Equal(t, []int{2, 3}, second)
}

func TestLaunchN(t *testing.T) {
	d := withSMs(t, 3)
	for _, n := range []int{0, 1, 23, 24, 1000, 50_001} {
		calls := make([]int, n)
		require.NoError(t, d.LaunchN(n, func(i int) { calls[i]++ }))
		require.True(t, slices.Equal(slices.Repeat([]int{1}, n), calls), "n = %d", n)
	}
	require.Equal(t, line(8, 1), d.ShapeFor(8))
	require.Equal(t, line(1024, 1024), d.ShapeFor(1<<20))
	requireInvalid(t, d.LaunchN(-1, func(int) {}), "n is -1")
	requireInvalid(t, d.LaunchN(1, nil), "kernel is nil")
}

func TestSyncOrdersSharedMemory(t *testing.T) {
	for _, n := range []int{1, 2, 33, 1024} {
		got := perThread(t, 3, n, func(th *device.Thread) int {
			s, v := device.Shared[int](th, 0, n), th.GlobalID()
			for range 3 {
				s.Set(th.ID(), v)
				th.Sync()
				v = s.At((th.ID() + 1) % n)
				th.Sync()
			}
			return v
		})
		require.Equal(t, table(3*n, func(i int) int { return i/n*n + (i+3)%n }), got)
	}
}

func TestReturnedThreadsCountAsArrived(t *testing.T) {
	for _, rounds := range []func(id int) int{
		func(id int) int { return id % 4 },
		func(id int) int { return 3 - id%4 },
		func(id int) int { return 3 - id/16 },
	} {
		got := perThread(t, 4, 64, func(th *device.Thread) (sum int) {
			for range rounds(th.ID()) {
				sum += th.SyncCount(true)
			}
			return sum
		})
		require.Equal(t, table(256, func(i int) int { return []int{0, 48, 80, 96}[rounds(i%64)] }), got)
	}
}

func TestSyncVotes(t *testing.T) {
	got := perThread(t, 2, 40, func(th *device.Thread) [4]bool {
		return [4]bool{th.SyncAny(th.ID() == 39), th.SyncAny(false), th.SyncAll(true), th.SyncAll(th.ID() != 7)}
	})
	require.Equal(t, slices.Repeat([][4]bool{{true, false, true, false}}, 80), got)
}

func TestBlockCollectiveSkipsReturnedThreads(t *testing.T) {
	got := perThread(t, 1, 6, func(th *device.Thread) int {
		if th.ID()%3 == 2 {
			return -1
		}
		return device.BlockCollective(th, th.ID(), slices.Reverse[[]int])
	})
	require.Equal(t, []int{4, 3, -1, 1, 0, -1}, got)
}

func TestConstantIsACopy(t *testing.T) {
	values := []int{4, 5, 6}
	c := device.NewConstant(values)
	clear(values)
	require.Equal(t, []int{4, 5, 6, 4}, perThread(t, 1, 4, func(th *device.Thread) int { return c.At(th.ID() % c.Len()) }))
}

func TestThreadsThatNeverWaitCostNoAllocation(t *testing.T) {
	d := withSMs(t, 1)
	kernel := func(th *device.Thread) {
		for range th.GridStride(1 << 16) {
			device.Shared[int](th, 0, 4).Set(0, 1)
		}
	}
	allocations := func(blocks, threads int) float64 {
		return testing.AllocsPerRun(5, func() { _ = d.LaunchThreads(line(blocks, threads), kernel) })
	}
	require.LessOrEqual(t, allocations(64, 1024), allocations(2, 1))
}

func TestGoroutinesFollowResidentThreads(t *testing.T) {
	const runtimes = 2 // goroutines that run cleanups count while they do
	peak := func(wait func(*device.Thread)) (most int) {
		before := runtime.NumGoroutine()
		require.NoError(t, withSMs(t, 1).LaunchThreads(line(20, 256), func(th *device.Thread) {
			wait(th)
			most = max(most, runtime.NumGoroutine()-before)
		}))
		return most
	}
	require.LessOrEqual(t, peak(func(*device.Thread) {}), runtimes)
	require.LessOrEqual(t, peak(func(th *device.Thread) { th.Warp(device.FullMask).Sync() }), 33+runtimes)
	require.LessOrEqual(t, peak((*device.Thread).Sync), 256+runtimes)
}

func TestThreadPanicUnwindsItsBlock(t *testing.T) {
	d := withSMs(t, 2)
	shape := device.Shape{Grid: device.Dim{X: 6}, Block: device.Dim{X: 8, Y: 5}, Name: "faulty"}
	for _, faulty := range []int{0, 1, 21, 39} {
		for phase := range 3 {
			var open atomic.Int32
			fault := raised(t, func() {
				_ = d.LaunchThreads(shape, func(th *device.Thread) {
					open.Add(1)
					defer open.Add(-1)
					defer th.Sync()
					for p := range 3 {
						if p == phase && th.GlobalID() == 80+faulty {
							panic(io.EOF)
						}
						th.Sync()
					}
				})
			})
			require.Zero(t, open.Load())
			require.ErrorIs(t, fault, io.EOF)
			require.Equal(t, device.Dim{X: 2}, *fault.Block)
			require.Equal(t, device.Dim{X: faulty % 8, Y: faulty / 8}, *fault.Thread)
			require.Contains(t, string(fault.Stack), "TestThreadPanicUnwindsItsBlock")
		}
	}
	require.NoError(t, d.LaunchThreads(shape, (*device.Thread).Sync))
}

func TestThreadGoexitEndsTheCaller(t *testing.T) {
	d := withSMs(t, 2)
	for _, exiting := range []func(id int) bool{
		func(id int) bool { return id == 0 },
		func(id int) bool { return id == 45 },
		func(id int) bool { return id%3 == 1 },
	} {
		for phase := range 4 {
			require.True(t, exits(func() {
				_ = d.LaunchThreads(line(4, 10), func(th *device.Thread) {
					for range phase {
						th.Sync()
					}
					defer func() {
						if exiting(th.GlobalID()) || exiting(th.GlobalID()+10) {
							runtime.Goexit()
						}
					}()
					th.Sync()
				})
			}))
		}
	}
	require.NoError(t, d.LaunchThreads(line(4, 10), (*device.Thread).Sync))
}

func TestAbort(t *testing.T) {
	err := withSMs(t, 2).LaunchThreads(named("picky", 3, 4), func(th *device.Thread) {
		th.Sync()
		if th.GlobalID() == 6 {
			device.Abort(th, io.EOF)
		}
		th.Sync()
	})
	require.ErrorIs(t, err, io.EOF)
	require.ErrorContains(t, err, `kernel "picky", block (1, 0, 0), thread (2, 0, 0)`)
}

func TestCancelStopsThreadsThatLoop(t *testing.T) {
	for _, wait := range []func(*device.Thread){
		(*device.Thread).Sync,
		(*device.Thread).Yield,
		func(th *device.Thread) { th.Tile(4).Sync() },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		shape := line(8, 8)
		shape.Context = ctx
		require.ErrorIs(t, withSMs(t, 2).LaunchThreads(shape, func(th *device.Thread) {
			for turn := 0; ; turn++ {
				if wait(th); turn == 3 {
					cancel()
				}
			}
		}), context.Canceled)
		cancel()
	}
}

func TestLaunchFromALockedOSThread(t *testing.T) {
	d := withSMs(t, 2)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for range 3 {
		require.NoError(t, d.LaunchThreads(line(4, 8), func(th *device.Thread) {
			th.Sync()
			runtime.LockOSThread()
			assert.NoError(t, d.LaunchThreads(line(2, 3), (*device.Thread).Sync))
			runtime.UnlockOSThread()
			assert.Equal(t, 8, th.SyncCount(true))
		}))
	}
}

func TestThreadsLaunchKernels(t *testing.T) {
	d := withSMs(t, 2)
	var leaves atomic.Int32
	var descend func(depth int) error
	descend = func(depth int) error {
		return d.LaunchThreads(line(2, 2), func(th *device.Thread) {
			th.Sync()
			if depth == 0 {
				leaves.Add(1)
			} else if err := descend(depth - 1); err != nil {
				device.Abort(th, err)
			}
			th.Sync()
		})
	}
	require.NoError(t, descend(3))
	require.EqualValues(t, 256, leaves.Load())
}
