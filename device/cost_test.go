package device_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
)

// requireLinear compares a cost at n and at 10n. The margin is for slices that grow in steps.
func requireLinear(t *testing.T, n int, cost func(n int) int) {
	t.Helper()
	require.Less(t, cost(10*n), 25*cost(n))
}

func TestCaptureCostsInProportionToItsCalls(t *testing.T) {
	d, nothing := withSMs(t, 1), do(func() {})
	var fork, e device.Event
	for name, step := range map[string]func(main, side *device.Stream) error{
		"one event many times": func(main, _ *device.Stream) error { return main.Wait(&fork) },
		"a wait for each node": func(main, side *device.Stream) error {
			return errors.Join(side.Call("", nothing), side.Record(&e), main.Wait(&e))
		},
		"streams that wait for each other": func(main, side *device.Stream) error {
			return errors.Join(main.Record(&e), side.Wait(&e), side.Record(&e), main.Wait(&e))
		},
		"each node after all before": func(main, side *device.Stream) error {
			return errors.Join(main.Record(&e), side.Wait(&e), side.Call("", nothing), side.Record(&e), main.Wait(&e))
		},
	} {
		t.Run(name, func(t *testing.T) {
			requireLinear(t, 3000, func(n int) int {
				main, side := stream(t, d), stream(t, d)
				return testkit.AllocatedBy(func() {
					err := errors.Join(main.BeginCapture(), main.Call("", nothing), main.Record(&fork), side.Wait(&fork))
					for i := 0; i < n && err == nil; i++ {
						err = step(main, side)
					}
					require.NoError(t, errors.Join(err, main.Call("", nothing)))
					g, err := main.EndCapture()
					require.NoError(t, err)
					require.NoError(t, d.LaunchGraph(instantiate(t, g)))
				})
			})
		})
	}
}

func TestDrawingOfAWideChildGraphIsLinear(t *testing.T) {
	d, nothing := withSMs(t, 1), do(func() {})
	requireLinear(t, 20, func(n int) int {
		child, g := d.NewGraph(), d.NewGraph()
		for range n {
			child.AddCall("", nothing)
		}
		node := g.AddChild(child)
		for range n {
			g.AddCall("", nothing, node)
		}
		return len(dot(t, g))
	})
}

func TestSanitizerMemoryDoesNotFollowALoop(t *testing.T) {
	d := sanitized(t)
	cost := func(turns int) int {
		return testkit.AllocatedBy(func() {
			require.NoError(t, d.LaunchThreads(line(1, 2), func(th *device.Thread) {
				s := device.Shared[int32](th, 0, 1)
				for s.Slice(); turns > 0; turns-- {
					s.At(0)
					th.Yield()
				}
			}))
		})
	}
	require.Less(t, cost(2000), 2*cost(200)+8*2000)
}

func TestWarpOperationsAllocateNothing(t *testing.T) {
	d := withSMs(t, 1)
	allocations := func(rounds int) float64 {
		return testing.AllocsPerRun(1, func() {
			require.NoError(t, d.LaunchThreads(line(1, 4), func(th *device.Thread) {
				w := th.Warp(device.FullMask)
				for i := range rounds {
					device.ShuffleXor(w.Tile(2), device.Shuffle(w, i, 0), 2)
					device.MatchAny(w, float64(th.ID()))
					device.WarpCollective(w, i, func([]int) {})
					device.BlockCollective(th, i, func([]int) {})
					w.Ballot(true)
				}
			}))
		})
	}
	require.Less(t, allocations(1000), allocations(1)+100)
}
