package device_test

import (
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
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
	none, err := device.Alloc[int32](d, -1)
	requireInvalid(t, err, "n is -1")
	none.Free()

	b.Free()
	b.Free()
	require.Nil(t, b.Slice())
	require.Zero(t, d.Counters().MemoryInUse)
	alloc[int32](t, d, 250)
	alloc[struct{}](t, d, 1<<20)
}

func TestGarbageBufferIsReleased(t *testing.T) {
	for _, sanitize := range []bool{false, true} {
		d := open(t, device.Config{Sanitize: sanitize})
		_, err := device.Alloc[byte](d, 4096)
		require.NoError(t, err)
		require.Eventually(t, func() bool {
			runtime.GC()
			return d.Counters().MemoryInUse == 0
		}, 30*time.Second, time.Millisecond)
	}
}

func TestCacheReusesMemory(t *testing.T) {
	d := open(t, device.Config{MemoryLimit: 10_000})
	first, err := device.AllocCached[int32](d, 1000)
	require.NoError(t, err)
	address := &first.Slice()[0]
	*address = 7
	first.Free()
	require.EqualValues(t, 4096, d.Counters().MemoryCached)

	second, err := device.AllocCached[int32](d, 990)
	require.NoError(t, err)
	require.Same(t, address, &second.Slice()[0])
	require.Equal(t, make([]int32, 990), second.Slice())
	c := d.Counters()
	require.Equal(t, []int64{4096, 0, 1}, []int64{c.MemoryInUse, c.MemoryCached, c.CacheHits})

	second.Free()
	d.TrimCache()
	require.Zero(t, d.Counters().MemoryInUse)
}

func TestCacheGivesWayUnderTheLimit(t *testing.T) {
	d := open(t, device.Config{MemoryLimit: 10_000})
	b, err := device.AllocCached[byte](d, 8000)
	require.NoError(t, err)
	b.Free()
	alloc[byte](t, d, 10_000).Free()

	b, err = device.AllocCached[byte](d, 10_000) // which could not be rounded up
	require.NoError(t, err)
	b.Free()
	require.Zero(t, d.Counters().MemoryInUse)
	for _, n := range []int{10_001, math.MaxInt} {
		_, err = device.AllocCached[byte](d, n)
		require.ErrorIs(t, err, device.ErrOutOfMemory)
	}
}

func TestCacheDropsPointers(t *testing.T) {
	b, err := device.AllocCached[*int](withSMs(t, 1), 4)
	require.NoError(t, err)
	stale := b.Slice()
	stale[3] = new(int)
	b.Free()
	require.Nil(t, stale[3])
}

func TestPeerCopies(t *testing.T) {
	near, far := withSMs(t, 1), withSMs(t, 1)
	a, b, c := alloc[int32](t, near, 3), alloc[int32](t, far, 3), alloc[int32](t, far, 3)
	copy(a.Slice(), []int32{1, 2, 3})
	s := stream(t, near)
	require.NoError(t, device.CopyPeerAsync(s, b, a))
	require.NoError(t, s.Synchronize())
	require.NoError(t, device.CopyPeer(c, b))
	require.Equal(t, []int32{1, 2, 3}, c.Slice())
	require.Equal(t, []int64{24, 12, 0}, []int64{far.Counters().BytesCopied, far.Counters().PeerBytes, near.Counters().BytesCopied})

	requireInvalid(t, device.CopyPeer(alloc[int32](t, far, 2), a), "len(dst) is 2")
	requireInvalid(t, device.CopyPeer(nil, a), "dst is nil")
	resume := testkit.Stall(t, s)
	require.NoError(t, device.CopyPeerAsync(s, b, a))
	a.Free()
	resume()
	requireInvalid(t, s.Synchronize(), "src is freed")
}
