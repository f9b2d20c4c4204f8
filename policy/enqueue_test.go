package policy_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
)

func newStream(t *testing.T) *device.Stream {
	t.Helper()
	d, err := device.New(device.Config{SMs: 2})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	s, err := d.NewStream()
	require.NoError(t, err)
	return s
}

// appendDigit is an algorithm whose result shows the order of its calls.
func appendDigit(p policy.Policy, x []int, digit int) error {
	return p.Run(policy.Job{Name: "appendDigit", N: len(x), TileSize: 1}, func(t policy.Tile) { x[t.Lo] = 10*x[t.Lo] + digit })
}

func TestEnqueueAndOnKeepStreamOrder(t *testing.T) {
	s, x := newStream(t), make([]int, 3)
	require.NoError(t, appendDigit(policy.On(s), x, 1))
	resume := testkit.Stall(t, s)
	require.NoError(t, policy.Enqueue(s, func(p policy.Policy) error {
		assert.Equal(t, "device", p.String())
		assert.NoError(t, appendDigit(p, x, 2))
		return appendDigit(p, x, 3)
	}))
	require.NoError(t, s.LaunchN(3, func(i int) { x[i] = 10*x[i] + 4 }))
	require.Equal(t, []int{1, 1, 1}, x)
	go resume()
	require.NoError(t, appendDigit(policy.On(s), x, 5))
	require.Equal(t, []int{12345, 12345, 12345}, x)
	require.EqualValues(t, 4, s.Device().Counters().LaunchesByName["appendDigit"])
}

func TestOnStreamExcludesOtherCallers(t *testing.T) {
	s, count := newStream(t), 0
	var callers sync.WaitGroup
	for range 6 {
		callers.Go(func() {
			for range 50 {
				assert.NoError(t, policy.On(s).Run(policy.Job{N: 1}, func(policy.Tile) { count++ }))
				assert.NoError(t, s.LaunchN(1, func(int) { count++ }))
			}
		})
	}
	callers.Wait()
	require.NoError(t, s.Synchronize())
	require.Equal(t, 600, count)
}

func TestEnqueuedFailureSurfacesAtTheNextBlockingCall(t *testing.T) {
	s, x := newStream(t), make([]int, 1)
	require.NoError(t, policy.Enqueue(s, func(policy.Policy) error { return io.EOF }))
	require.ErrorIs(t, appendDigit(policy.On(s), x, 1), io.EOF)
	require.NoError(t, policy.Enqueue(s, func(policy.Policy) error { panic("enqueued") }))
	require.Panics(t, func() { _ = s.Synchronize() })
	require.Panics(t, func() { _ = policy.On(s).Run(policy.Job{N: 1}, func(policy.Tile) { panic("own") }) })
	require.NoError(t, appendDigit(policy.On(s), x, 2))
	require.Equal(t, []int{2}, x)
}

func TestCancelStopsTheWaitForAStream(t *testing.T) {
	s, x := newStream(t), make([]int, 1)
	resume := testkit.Stall(t, s)
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	require.ErrorIs(t, appendDigit(policy.On(s).WithContext(ctx), x, 1), context.Canceled)
	resume()
	require.NoError(t, s.Synchronize())
	require.Zero(t, x[0])
}

func TestEnqueueIsCaptured(t *testing.T) {
	s, x := newStream(t), make([]int, 2)
	require.NoError(t, s.BeginCapture())
	require.NoError(t, policy.Enqueue(s, func(p policy.Policy) error { return appendDigit(p, x, 7) }))
	err := appendDigit(policy.On(s), x, 1)
	require.ErrorIs(t, err, policy.ErrInvalid)
	require.ErrorContains(t, err, "is capturing")
	g, err := s.EndCapture()
	require.NoError(t, err)
	exec, err := g.Instantiate()
	require.NoError(t, err)
	require.Equal(t, []int{0, 0}, x)

	require.NoError(t, s.Device().LaunchGraph(exec))
	require.NoError(t, s.LaunchGraph(exec))
	require.NoError(t, s.Synchronize())
	require.Equal(t, []int{77, 77}, x)
}

func TestEnqueueRefusesBadArguments(t *testing.T) {
	s := newStream(t)
	nothing := func(policy.Policy) error { return nil }
	require.ErrorIs(t, policy.Enqueue(nil, nothing), policy.ErrInvalid)
	require.ErrorIs(t, policy.Enqueue(new(device.Stream), nothing), policy.ErrInvalid)
	require.ErrorIs(t, policy.Enqueue(s, nil), policy.ErrInvalid)
	require.NoError(t, s.Close())
	require.ErrorContains(t, policy.Enqueue(s, nothing), "stream 1 is closed")
	require.ErrorContains(t, appendDigit(policy.On(s), []int{0}, 1), "stream 1 is closed")
}

func TestThreadsCallAlgorithms(t *testing.T) {
	d := newStream(t).Device()
	sums := make([]int, 8)
	require.NoError(t, d.LaunchThreads(device.Shape{Grid: device.Dim{X: 2}, Block: device.Dim{X: 4}}, func(th *device.Thread) {
		x := slices.Repeat([]int{th.GlobalID()}, 100_000)
		th.Sync()
		if err := scan.Inclusive(policy.On(d), x, x, op.Sum[int]()); err != nil {
			device.Abort(th, err)
		}
		th.Sync()
		sums[th.GlobalID()] = x[len(x)-1] / len(x)
	}))
	require.Equal(t, []int{0, 1, 2, 3, 4, 5, 6, 7}, sums)
}

func ExampleEnqueue() {
	s, _ := device.Default().NewStream()
	x := make([]int, 5)
	_ = device.FillAsync(s, x, 2)
	_ = policy.Enqueue(s, func(p policy.Policy) error { return scan.Inclusive(p, x, x, op.Sum[int]()) })
	err := s.Synchronize()
	fmt.Println(x, err)
	// Output: [2 4 6 8 10] <nil>
}
