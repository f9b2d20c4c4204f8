package device_test

import (
	"context"
	"io"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/exec/sched"
	"github.com/godpp/godpp/internal/testkit"
)

func stream(t *testing.T, d *device.Device) *device.Stream {
	t.Helper()
	s, err := d.NewStream()
	require.NoError(t, err)
	return s
}

func do(f func()) func() error {
	return func() error {
		f()
		return nil
	}
}

func TestStreamRunsLaterAndInOrder(t *testing.T) {
	d := withSMs(t, 2)
	s := stream(t, d)
	x, y, sum := make([]int, 3000), make([]int, 3000), 0
	resume := testkit.Stall(t, s)
	require.NoError(t, device.FillAsync(s, x, 1))
	require.NoError(t, s.Launch(line(3000, 1), func(b *device.Block) { x[b.ID()] += 2 }))
	require.NoError(t, s.LaunchThreads(line(30, 100), func(th *device.Thread) { x[th.GlobalID()] *= 5 }))
	require.NoError(t, s.LaunchN(3000, func(i int) { x[i]-- }))
	require.NoError(t, device.CopyAsync(s, y, x))
	require.NoError(t, s.LaunchCooperative(line(2, 1), func(th *device.Thread) {
		th.SyncGrid()
		y[th.GlobalID()] = 0
	}))
	require.NoError(t, s.Call("", do(func() { sum = y[1] + y[2] + y[2999] })))
	require.False(t, s.Done())
	require.Zero(t, x[0])

	resume()
	require.NoError(t, s.Synchronize())
	require.True(t, s.Done())
	require.Equal(t, slices.Repeat([]int{14}, 3000), x)
	require.Equal(t, 28, sum)
	require.Equal(t, int64(3000*strconv.IntSize/8), d.Counters().BytesCopied)
}

func TestStreamsRunTogether(t *testing.T) {
	d := withSMs(t, 1)
	var together sync.WaitGroup
	together.Add(3)
	for range 3 {
		require.NoError(t, stream(t, d).Launch(line(1, 1), func(*device.Block) {
			together.Done()
			together.Wait()
		}))
	}
	require.NoError(t, d.Synchronize())
	require.EqualValues(t, 3, d.Counters().Launches)
}

func TestStreamFromManyGoroutines(t *testing.T) {
	s, count := stream(t, withSMs(t, 2)), 0
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for i := range 100 {
				err := s.Call("", do(func() { count++ }))
				if err == nil && i%10 == 9 {
					err = s.Synchronize()
				}
				assert.NoError(t, err)
			}
		})
	}
	callers.Wait()
	require.Equal(t, 800, count)
}

func TestFailureSurfacesAtSynchronize(t *testing.T) {
	s := stream(t, withSMs(t, 2))
	skipped := func() { require.NoError(t, s.Call("", do(func() { t.Error("ran after a failure") }))) }

	require.NoError(t, s.Call("", func() error { return io.EOF }))
	skipped()
	require.ErrorIs(t, s.Synchronize(), io.EOF)

	require.NoError(t, s.LaunchThreads(named("faulty", 2, 2), func(*device.Thread) { panic("in a kernel") }))
	skipped()
	require.Equal(t, "faulty", raised(t, func() { _ = s.Synchronize() }).Kernel)

	require.NoError(t, s.Call("", func() error { panic("on the host") }))
	require.Equal(t, "on the host", raised(t, func() { _ = s.Device().Synchronize() }).Value)

	resume := testkit.Stall(t, s)
	require.NoError(t, s.Launch(line(2, 1), func(*device.Block) { runtime.Goexit() }))
	skipped()
	resume()
	require.True(t, exits(func() { _ = s.Synchronize() }))

	ran := false
	require.NoError(t, s.Call("", do(func() { ran = true })))
	require.NoError(t, s.Synchronize())
	require.True(t, ran)
	require.True(t, s.Done())
}

func TestCloseDrainsStreams(t *testing.T) {
	d := withSMs(t, 2)
	s, other, ran := stream(t, d), stream(t, d), false
	require.NoError(t, other.Call("", func() error { return io.ErrClosedPipe }))
	require.ErrorIs(t, other.Close(), io.ErrClosedPipe)
	require.NoError(t, other.Close())
	requireInvalid(t, other.LaunchN(1, func(int) {}), "stream 2 is closed")
	requireInvalid(t, other.Synchronize(), "stream 2 is closed")

	require.NoError(t, s.Call("", do(func() { time.Sleep(5 * time.Millisecond) })))
	require.NoError(t, s.LaunchN(1, func(int) { ran = true }))
	require.NoError(t, s.Call("", func() error { return io.EOF }))
	require.ErrorIs(t, d.Close(), io.EOF)
	require.True(t, ran)
	requireInvalid(t, s.LaunchN(1, func(int) {}), "the device is closed")
	requireInvalid(t, d.Synchronize(), "the device is closed")
	_, err := d.NewStream()
	requireInvalid(t, err, "the device is closed")
}

func TestStreamRefusesBadArguments(t *testing.T) {
	s, x := stream(t, withSMs(t, 1)), make([]int, 4)
	for words, shape := range badShapes {
		requireInvalid(t, s.Launch(shape, func(*device.Block) {}), words)
	}
	requireInvalid(t, s.Call("", nil), "f is nil")
	requireInvalid(t, device.CopyAsync(s, x, x[:3]), "len(dst) is 4")
	requireInvalid(t, device.CopyAsync(s, x[1:], x[:3]), "overlaps")
	requireInvalid(t, s.Record(nil), "event is nil")
	requireInvalid(t, s.Wait(nil), "event is nil")
	requireInvalid(t, s.LaunchGraph(nil), "graph is nil")
	require.NoError(t, device.FillAsync(s, x[:0], 1))
	require.NoError(t, s.Synchronize())
	for _, unmade := range []*device.Stream{nil, {}} {
		requireInvalid(t, unmade.LaunchN(1, func(int) {}), "NewStream")
		requireInvalid(t, unmade.LaunchCooperative(line(1, 1), (*device.Thread).Sync), "NewStream")
		requireInvalid(t, device.FillAsync(unmade, x, 1), "NewStream")
		requireInvalid(t, unmade.Synchronize(), "NewStream")
		requireInvalid(t, unmade.Close(), "NewStream")
	}
}

func TestEventOrdersStreamsOfTwoDevices(t *testing.T) {
	producer, consumer := stream(t, withSMs(t, 1)), stream(t, withSMs(t, 1))
	var e device.Event
	require.NoError(t, consumer.Wait(&e))
	require.NoError(t, consumer.Synchronize())
	require.NoError(t, e.Synchronize())

	made, seen := 0, 0
	resume := testkit.Stall(t, producer)
	require.NoError(t, producer.Call("", do(func() { made = 7 })))
	require.NoError(t, producer.Record(&e))
	require.NoError(t, consumer.Wait(&e))
	require.NoError(t, consumer.Call("", do(func() { seen = made })))
	require.False(t, e.Done())

	testkit.Stall(t, producer) // recording again must not extend the earlier wait
	require.NoError(t, producer.Record(&e))
	resume()
	require.NoError(t, consumer.Synchronize())
	require.Equal(t, 7, seen)
}

func TestEventTiming(t *testing.T) {
	s := stream(t, withSMs(t, 1))
	var start, end device.Event
	require.NoError(t, s.Record(&start))
	_, err := end.Since(&start)
	requireInvalid(t, err, "not been recorded")

	require.NoError(t, s.Call("", do(func() { time.Sleep(5 * time.Millisecond) })))
	require.NoError(t, s.Record(&end))
	elapsed, err := end.Since(&start)
	require.NoError(t, err)
	require.GreaterOrEqual(t, elapsed, 5*time.Millisecond)
	require.True(t, end.Done())
}

func TestFailureCrossesAnEvent(t *testing.T) {
	d := withSMs(t, 1)
	producer, consumer := stream(t, d), stream(t, d)
	var e device.Event
	require.NoError(t, producer.Call("", func() error { return io.EOF }))
	require.NoError(t, producer.Record(&e))
	require.NoError(t, consumer.Wait(&e))
	require.NoError(t, consumer.Call("", do(func() { t.Error("ran on a failed input") })))
	require.ErrorIs(t, e.Synchronize(), io.EOF)
	require.ErrorIs(t, consumer.Synchronize(), io.EOF)
	require.ErrorIs(t, producer.Synchronize(), io.EOF)
}

type panicsInDone struct{ context.Context }

func (panicsInDone) Done() <-chan struct{} { panic(testkit.ErrInjected) }

func TestStreamOutlivesAPanicOfACallThatWaitsForItsTurn(t *testing.T) {
	s := stream(t, withSMs(t, 1))
	resume := testkit.Stall(t, s)
	work := sched.Work{Context: panicsInDone{t.Context()}, Tickets: 1, Workers: 1, Do: func(int, int) { t.Error("it ran") }}
	require.PanicsWithValue(t, testkit.ErrInjected, func() { _ = sched.ExecutorOf(s).Execute(work) })
	resume()
	require.NoError(t, s.Synchronize())
}
