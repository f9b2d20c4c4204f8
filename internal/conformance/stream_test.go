package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

// spoil sets the operands to values that are refused, or give a wrong result.
func (d *data) spoil() *data {
	for _, column := range d.columns() {
		for i := range column {
			column[i] = int32(-1 - i)
		}
	}
	clear(d.flags)
	d.results = [2]result{}
	return d
}

func (d *data) load(from *data) {
	for i, column := range d.columns() {
		copy(column, from.columns()[i])
	}
	copy(d.flags, from.flags)
	d.results = [2]result{}
}

// The operands are wrong until earlier work in the stream loads them.
func TestNothingIsTouchedBeforeTheStreamsTurn(t *testing.T) {
	testkit.ShrinkTiles(t, 8)
	d, err := device.New(device.Config{SMs: 2})
	require.NoError(t, err)
	s, err := d.NewStream()
	require.NoError(t, err)
	for _, n := range []int{0, 1, 3, 100} {
		fresh, spoiled, want, got := newData(n), newData(n).spoil(), newData(n), newData(n)
		fresh.unsorted()
		queueLoad := func() {
			got.spoil()
			require.NoError(t, s.Call("load", func() error { got.load(fresh); return nil }))
		}
		reference := want.everyCall(func() {})
		for name, call := range got.everyCall(func() {}) {
			want.load(fresh)
			require.NoError(t, reference[name](policy.Seq))

			resume := testkit.Stall(t, s) // until the call waits for its turn
			queueLoad()
			require.NoError(t, call(policy.On(s).WithContext(hookedContext{Context: t.Context(), onDone: resume})), name)
			require.True(t, s.Done(), name)
			require.Equal(t, want, got, "%s under On", name)

			resume = testkit.Stall(t, s)
			queueLoad()
			require.NoError(t, policy.Enqueue(s, call))
			resume()
			require.NoError(t, s.Synchronize(), name)
			require.Equal(t, want, got, "%s enqueued", name)

			require.NoError(t, s.BeginCapture())
			queueLoad()
			require.NoError(t, policy.Enqueue(s, call))
			testkit.Invalid(t, call(policy.On(s)), name, "is capturing")
			require.Equal(t, spoiled.columns(), got.columns(), "%s refused", name)
			replayTwice(t, s)
			require.Equal(t, want, got, "%s replayed", name)
		}
	}
	require.NoError(t, d.Close())
}

func replayTwice(t *testing.T, capturing *device.Stream) {
	graph, err := capturing.EndCapture()
	require.NoError(t, err)
	exec, err := graph.Instantiate()
	require.NoError(t, err)
	require.NoError(t, capturing.LaunchGraph(exec))
	require.NoError(t, capturing.LaunchGraph(exec))
	require.NoError(t, capturing.Synchronize())
}
