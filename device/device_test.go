package device_test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/godpp/godpp/device"
)

func TestNewRefusesBadConfig(t *testing.T) {
	for words, c := range map[string]device.Config{
		"SMs is -1":                  {SMs: -1},
		"SMs is 4097":                {SMs: device.MaxSMs + 1},
		"MemoryLimit is -1":          {MemoryLimit: -1},
		"SharedMemoryPerBlock is -1": {SharedMemoryPerBlock: -1},
	} {
		_, err := device.New(c)
		requireInvalid(t, err, words)
	}
}

func TestProperties(t *testing.T) {
	p := open(t, device.Config{SMs: 3, MemoryLimit: 1000, SharedMemoryPerBlock: 48}).Properties()
	require.Equal(t, []int{3, 32, 1024, 48}, []int{p.SMs, p.WarpSize, p.MaxThreadsPerBlock, p.SharedMemoryPerBlock})
	require.EqualValues(t, 1000, p.MemoryLimit)

	p = device.Default().Properties()
	require.GreaterOrEqual(t, p.SMs, runtime.NumCPU())
	require.Positive(t, p.MemoryLimit)
	require.Equal(t, 256<<10, p.SharedMemoryPerBlock)
}

func TestCounters(t *testing.T) {
	d := withSMs(t, 2)
	for _, shape := range []device.Shape{named("a", 3, 1), named("a", 4, 32), line(5, 1)} {
		require.NoError(t, d.Launch(shape, func(*device.Block) {}))
	}
	c := d.Counters()
	require.EqualValues(t, 3, c.Launches)
	require.Equal(t, map[string]int64{"a": 2, "kernel": 1}, c.LaunchesByName)
	require.EqualValues(t, 12, c.BlocksPerSM[0]+c.BlocksPerSM[1])
}

func TestHostSizedDeviceFollowsGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var running atomic.Int32
	require.NoError(t, open(t, device.Config{}).Launch(line(100, 1), func(*device.Block) {
		assert.EqualValues(t, 1, running.Add(1))
		runtime.Gosched()
		running.Add(-1)
	}))
}

func TestCloseWaitsThenRefuses(t *testing.T) {
	d := withSMs(t, 2)
	started := make(chan struct{})
	var finished atomic.Bool
	go func() {
		assert.NoError(t, d.Launch(line(1, 1), func(*device.Block) {
			close(started)
			time.Sleep(10 * time.Millisecond)
			finished.Store(true)
		}))
	}()
	<-started
	require.NoError(t, d.Close())
	require.True(t, finished.Load())

	requireInvalid(t, d.Launch(line(1, 1), func(*device.Block) {}), "closed")
	_, err := device.Alloc[int](d, 1)
	requireInvalid(t, err, "closed")
	requireInvalid(t, device.Default().Close(), "default device")
}

func TestIdleWorkersExit(t *testing.T) {
	d := withSMs(t, 4)
	for range 2 {
		var calls atomic.Int32
		require.NoError(t, d.Launch(line(64, 1), func(*device.Block) {
			runtime.Gosched()
			calls.Add(1)
		}))
		require.EqualValues(t, 64, calls.Load())
		goleak.VerifyNone(t)
	}
}
