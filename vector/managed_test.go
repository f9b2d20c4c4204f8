package vector_test

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

const page = vector.PageSize

func deviceOfPages(t *testing.T, pages int64) *device.Device {
	t.Helper()
	d, err := device.New(device.Config{SMs: 2, MemoryLimit: pages * page})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return d
}

func managedBytes(t *testing.T, n int) *vector.Managed[byte] {
	t.Helper()
	m, err := vector.NewManaged[byte](n)
	require.NoError(t, err)
	t.Cleanup(m.Free)
	return m
}

// touch acquires and releases the pages [lo, hi).
func touch(t *testing.T, m *vector.Managed[byte], at vector.Place, lo, hi int, access vector.Access) {
	t.Helper()
	view, err := m.Acquire(at, lo*page, hi*page, access)
	require.NoError(t, err)
	view.Release()
}

func TestManagedPagesFollowAcquire(t *testing.T) {
	first, second := deviceOfPages(t, 8), deviceOfPages(t, 8)
	m := managedBytes(t, 2*page+100)
	profiler, err := device.StartProfiler(first)
	require.NoError(t, err)

	view, err := m.Acquire(vector.On(first), page-1, m.Len(), vector.ReadWrite)
	require.NoError(t, err)
	require.NoError(t, vector.Fill(policy.On(first), view.Data, 7))
	view.Release()
	view.Release()
	touch(t, m, vector.On(first), 0, 2, vector.Read)
	require.Equal(t, vector.ManagedStats{Faults: 3, BytesToDevice: 2*page + 100}, m.Stats())
	require.EqualValues(t, 2*page+100, first.Counters().MemoryInUse)

	touch(t, m, vector.On(second), 1, 2, vector.Read)
	view, err = m.Acquire(vector.Host, page-2, page, vector.Read)
	require.NoError(t, err)
	require.Equal(t, []byte{0, 7}, view.Data)
	require.Equal(t, vector.ManagedStats{Faults: 5, BytesToDevice: 3*page + 100, BytesToHost: page}, m.Stats())
	require.Equal(t, []int64{page, 100, page}, []int64{m.Resident(vector.Host), m.Resident(vector.On(first)), m.Resident(vector.On(second))})

	var moves []string
	for _, s := range profiler.Spans() {
		if s.Kind == device.SpanMigration {
			moves = append(moves, fmt.Sprint(s.Name, " ", s.Bytes))
		}
	}
	require.Equal(t, []string{"pages to device 131172", "pages to host 65536"}, moves)

	m.Free()
	view.Release()
	require.Zero(t, first.Counters().MemoryInUse+second.Counters().MemoryInUse)
}

func TestPrefetchAvoidsFaults(t *testing.T) {
	at, m := vector.On(deviceOfPages(t, 8)), managedBytes(t, 4*page)
	require.NoError(t, m.Prefetch(at, 0, 3*page))
	touch(t, m, at, 0, 4, vector.ReadWrite)
	require.Equal(t, vector.ManagedStats{Faults: 1, Prefetches: 3, BytesToDevice: 4 * page}, m.Stats())
}

func TestReadMostlyPagesAreCopied(t *testing.T) {
	at, m := vector.On(deviceOfPages(t, 2)), managedBytes(t, 3*page)
	require.NoError(t, m.SetReadMostly(0, m.Len(), true))
	for range 3 {
		touch(t, m, at, 0, 2, vector.Read)
		touch(t, m, vector.Host, 0, 2, vector.Read)
	}
	touch(t, m, at, 2, 3, vector.Read) // evicts a copy, which need not be written back
	require.Equal(t, vector.ManagedStats{Faults: 3, Evictions: 1, BytesToDevice: 3 * page}, m.Stats())

	touch(t, m, at, 2, 3, vector.ReadWrite)
	require.EqualValues(t, 2*page, m.Resident(vector.Host))
	require.NoError(t, m.SetReadMostly(0, m.Len(), false))
	require.EqualValues(t, 3*page, m.Resident(vector.Host)+m.Resident(at))
}

func TestPreferredPagesStay(t *testing.T) {
	at, m := vector.On(deviceOfPages(t, 2)), managedBytes(t, 4*page)
	require.NoError(t, m.SetPreferred(at, 0, page))
	for i := range 4 {
		touch(t, m, at, i, i+1, vector.ReadWrite)
	}
	touch(t, m, vector.Host, 0, 1, vector.ReadWrite)
	require.Equal(t, vector.ManagedStats{Faults: 4, Evictions: 2, RemoteAccesses: 1, BytesToDevice: 4 * page, BytesToHost: 2 * page}, m.Stats())

	require.NoError(t, m.UnsetPreferred(0, page))
	touch(t, m, vector.Host, 0, 1, vector.Read)
	require.EqualValues(t, 5, m.Stats().Faults)
}

func TestOversubscriptionEvictsTheLeastRecentlyUsed(t *testing.T) {
	d := deviceOfPages(t, 3)
	at, m, other := vector.On(d), managedBytes(t, 5*page), managedBytes(t, page)
	touch(t, other, at, 0, 1, vector.Read)
	touch(t, m, at, 0, 2, vector.Read)
	touch(t, other, at, 0, 1, vector.Read)
	touch(t, m, at, 2, 4, vector.Read)
	require.Equal(t, []int64{2, 0}, []int64{m.Stats().Evictions, other.Stats().Evictions})

	buffer, err := device.Alloc[byte](d, 3*page)
	require.NoError(t, err)
	require.Zero(t, m.Resident(at)+other.Resident(at))
	buffer.Free()
}

func TestHeldPagesDoNotMove(t *testing.T) {
	d := deviceOfPages(t, 3)
	at, m := vector.On(d), managedBytes(t, 5*page)
	touch(t, m, at, 2, 3, vector.Read)
	view, err := m.Acquire(at, 0, 2*page, vector.ReadWrite)
	require.NoError(t, err)
	before := m.Stats()

	_, err = m.Acquire(at, 3*page, 5*page, vector.Read)
	require.ErrorIs(t, err, device.ErrOutOfMemory)
	_, err = device.Alloc[byte](d, page+1)
	require.ErrorIs(t, err, device.ErrOutOfMemory)
	require.Equal(t, before, m.Stats())

	touch(t, m, vector.Host, 1, 2, vector.ReadWrite)
	require.EqualValues(t, 1, m.Stats().RemoteAccesses)
	view.Release()
	touch(t, m, at, 2, 5, vector.Read)
}

func TestSweepPastHeldAndPreferredPagesCostsAStepForEach(t *testing.T) {
	allocations := func(pages int) float64 {
		quarter := pages / 4
		at, m := vector.On(deviceOfPages(t, int64(2*quarter+1))), managedBytes(t, pages*page)
		held, err := m.Acquire(at, 0, quarter*page, vector.Read)
		require.NoError(t, err)
		defer held.Release()
		require.NoError(t, m.SetPreferred(at, quarter*page, 2*quarter*page))
		perSweep := testing.AllocsPerRun(1, func() { // which sweeps twice
			for i := range pages {
				touch(t, m, at, i, i+1, vector.ReadWrite)
				require.EqualValues(t, pages*page, m.Resident(at)+m.Resident(vector.Host))
			}
		})
		stats := m.Stats()
		require.Equal(t, []int64{6 * int64(quarter), 4*int64(quarter) - 1}, []int64{stats.Faults, stats.Evictions})
		require.EqualValues(t, (2*quarter+1)*page, m.Resident(at))
		return perSweep
	}
	require.Less(t, allocations(400), 15*allocations(40))
}

func TestManagedBooksBalanceUnderConcurrentUse(t *testing.T) {
	const pages = 12
	devices := []*device.Device{deviceOfPages(t, 8), deviceOfPages(t, 8)}
	places, m := []vector.Place{vector.Host, vector.On(devices[0]), vector.On(devices[1])}, managedBytes(t, pages*page)
	var users sync.WaitGroup
	for seed := range uint64(4) {
		users.Go(func() {
			source := testkit.NewSource(seed)
			for range 500 {
				lo, at := source.IntN(pages-1)*page, testkit.Pick(source, places...)
				view, err := m.Acquire(at, lo, lo+2*page, vector.Access(source.IntN(2)))
				err = errors.Join(err, m.SetReadMostly(lo, lo+page, source.IntN(2) == 0), m.SetPreferred(testkit.Pick(source, places...), lo, lo+1))
				view.Release()
				assert.NoError(t, err)
			}
		})
	}
	users.Wait()
	require.NoError(t, m.SetReadMostly(0, m.Len(), false))
	total := m.Resident(vector.Host)
	for _, d := range devices {
		require.Equal(t, d.Counters().MemoryInUse, m.Resident(vector.On(d)))
		total += d.Counters().MemoryInUse
	}
	require.EqualValues(t, pages*page, total)
}

func TestGarbageManagedVectorIsReleased(t *testing.T) {
	d := deviceOfPages(t, 2)
	m, err := vector.NewManaged[int32](100)
	require.NoError(t, err)
	require.NoError(t, m.Prefetch(vector.On(d), 0, 100))
	require.Eventually(t, func() bool {
		runtime.GC()
		return d.Counters().MemoryInUse == 0
	}, 30*time.Second, time.Millisecond)
}

func TestManagedRefusesBadArguments(t *testing.T) {
	d, m := deviceOfPages(t, 1), managedBytes(t, 10)
	none, err := vector.NewManaged[int](-1)
	none.Free()
	testkit.Invalid(t, err, "n is -1")
	_, err = m.Acquire(vector.Host, 0, 1, 2)
	testkit.Invalid(t, err, "access is 2")
	testkit.Invalid(t, m.Prefetch(vector.Host, 3, 11), "[3, 11)")
	testkit.Invalid(t, m.Prefetch(vector.Host, 3, 2), "[3, 2)")
	testkit.Invalid(t, m.Prefetch(vector.On(nil), 0, 1), "device is nil")
	testkit.Invalid(t, new(vector.Managed[int]).Prefetch(vector.Host, 0, 0), "NewManaged")
	require.NoError(t, m.Prefetch(vector.On(d), 10, 10))
	require.NoError(t, d.Close())
	testkit.Invalid(t, m.Prefetch(vector.On(d), 0, 1), "closed")
	m.Free()
	testkit.Invalid(t, m.Prefetch(vector.Host, 0, 0), "freed")
}

func ExampleManaged() {
	small, _ := device.New(device.Config{MemoryLimit: 4 * vector.PageSize})
	m, _ := vector.NewManaged[byte](16 * vector.PageSize)
	defer m.Free()

	// The vector is four times the size of the device, so it passes through in parts.
	for lo, step := 0, 2*vector.PageSize; lo < m.Len(); lo += step {
		part, _ := m.Acquire(vector.On(small), lo, lo+step, vector.ReadWrite)
		_ = vector.Fill(policy.On(small), part.Data, 1)
		part.Release()
	}
	fmt.Println(m.Stats().Faults, "faults,", m.Stats().Evictions, "evictions")
	// Output: 16 faults, 12 evictions
}

func TestANilManagedIsEmpty(t *testing.T) {
	var m *vector.Managed[int]
	require.Zero(t, m.Len())
	require.Zero(t, m.Resident(vector.Host))
	require.Zero(t, m.Stats())
}
