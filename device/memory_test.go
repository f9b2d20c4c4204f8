package device_test

import (
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

func alloc[T any](t *testing.T, d *device.Device, n int) *device.Buffer[T] {
	t.Helper()
	b, err := device.Alloc[T](d, n)
	require.NoError(t, err)
	t.Cleanup(b.Free)
	return b
}

func TestMemoryLimit(t *testing.T) {
	d := open(t, device.Config{MemoryLimit: 1000})
	b := alloc[int32](t, d, 200)
	require.Equal(t, make([]int32, 200), b.Slice())
	require.EqualValues(t, 800, d.Counters().MemoryInUse)

	_, err := device.Alloc[int32](d, 51)
	require.ErrorIs(t, err, device.ErrOutOfMemory)
	require.ErrorContains(t, err, "800 of 1000 bytes")
	_, err = device.Alloc[int64](d, math.MaxInt)
	require.ErrorIs(t, err, device.ErrOutOfMemory)
	_, err = device.Alloc[int32](d, -1)
	requireInvalid(t, err, "n is -1")

	b.Free()
	b.Free()
	require.Nil(t, b.Slice())
	require.Zero(t, d.Counters().MemoryInUse)
	alloc[int32](t, d, 250)
	alloc[struct{}](t, d, 1<<20)
}

func TestGarbageBufferIsReleased(t *testing.T) {
	d := open(t, device.Config{})
	_, err := device.Alloc[byte](d, 4096)
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		runtime.GC()
		return d.Counters().MemoryInUse == 0
	}, 30*time.Second, time.Millisecond)
}
