package policy_test

import (
	"context"
	"flag"
	"io"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

func TestNamesAndFlag(t *testing.T) {
	require.Zero(t, policy.Seq)
	require.Same(t, device.ErrInvalid, policy.ErrInvalid)
	require.Equal(t, "device", policy.On(device.Default()).String())

	p := policy.Seq.WithWorkers(5).WithContext(t.Context())
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Var(&p, "policy", "")
	for _, name := range []string{"device", "seq", "par"} {
		require.NoError(t, flags.Parse([]string{"-policy", name}))
		require.Equal(t, name, p.String())
	}
	testkit.Invalid(t, p.Set("gpu"), `"gpu"`, "seq, par or device")
	require.Equal(t, 5, p.Workers())
	require.Equal(t, t.Context(), p.Sequential().Context())
	require.Equal(t, 1, p.Sequential().Workers())
	require.Equal(t, context.Background(), policy.Par.Context())
}

func TestWorkersFollowGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	require.Equal(t, 1, policy.Par.Workers())
	require.Equal(t, 1, policy.Device.Workers())
	require.Equal(t, 9, policy.Par.WithWorkers(9).Workers())
	runtime.GOMAXPROCS(3)
	require.Equal(t, 3, policy.Par.WithWorkers(9).WithWorkers(-1).Workers())
	require.Equal(t, 2, policy.Par.WorkersFor(policy.Job{N: 100, TileSize: 1, MinPerWorker: 40}))
}

func TestRunCoversEachIndexOnceWithinItsWorkers(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		job := policy.Job{N: c.N, TileSize: c.IntN(9)}
		visits, busy := make([]int, c.N), make([]atomic.Bool, c.Policy.WorkersFor(job))
		seen := make([]bool, job.Tiles())
		require.NoError(c, c.Policy.Run(job, func(tile policy.Tile) {
			assert.False(t, busy[tile.Worker].Swap(true), "two tiles share a worker")
			defer busy[tile.Worker].Store(false)
			seen[tile.Index] = tile.Lo < tile.Hi
			for i := tile.Lo; i < tile.Hi; i++ {
				visits[i]++
			}
		}))
		testkit.Identical(c, slices.Repeat([]int{1}, c.N), visits)
		require.NotContains(c, seen, false)
	})
}

func TestChainFoldsFromTheLeft(t *testing.T) {
	join := func(state, aggregate uint64) uint64 { return state*31 + aggregate } // which does not associate
	testkit.Check(t, func(c testkit.Case) {
		n := c.N % 500
		want, got := []uint64{7}, make([]uint64, n)
		for i := range n {
			want = append(want, join(want[i], uint64(i)))
		}
		last, err := policy.Chain(c.Policy, policy.Job{N: n, TileSize: 1}, 7, join, func(tile policy.Tile, link policy.Link[uint64]) {
			if tile.Index%5 == 0 {
				runtime.Gosched()
			}
			if state, known := link.Peek(); known && tile.Index%2 == 0 {
				got[tile.Index] = state
				link.Publish(join(state, uint64(tile.Index)))
			} else {
				got[tile.Index] = link.LookBack(uint64(tile.Index))
			}
		})
		require.NoError(c, err)
		testkit.Identical(c, want, append(got, last))
	})
}

// The clock of a bubble moves only when every goroutine in it is parked.
func TestWaitersParkAndAreReleasedByAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		defer func() {
			failure, ok := recover().(*policy.PanicError)
			require.True(t, ok)
			require.Equal(t, "slow tile", failure.Value)
		}()
		add := func(a, b int) int { return a + b }
		_, _ = policy.Chain(policy.Par.WithWorkers(5), policy.Job{N: 50, TileSize: 1}, 0, add, func(tile policy.Tile, link policy.Link[int]) {
			if tile.Index == 3 {
				time.Sleep(time.Hour)
				panic("slow tile")
			}
			link.LookBack(1)
			assert.Less(t, tile.Index, 3, "a tile went on without its state")
		})
	})
}

func TestSchedulesRefuseMisuse(t *testing.T) {
	nothing, add := func(policy.Tile) {}, func(a, b int) int { return a + b }
	testkit.Invalid(t, policy.Par.Run(policy.Job{N: -1}, nothing), "policy.Run", "N is -1")
	testkit.Invalid(t, policy.Par.Run(policy.Job{Name: "mine", TileSize: -2}, nothing), "mine", "TileSize is -2")
	testkit.Invalid(t, policy.Par.Run(policy.Job{}, nil), "f is nil")
	_, err := policy.Chain(policy.Par, policy.Job{N: 1}, 0, add, nil)
	testkit.Invalid(t, err, "policy.Chain", "f is nil")

	defer func() { require.Contains(t, recover().(error).Error(), "neither LookBack nor Publish") }()
	_, _ = policy.Chain(policy.Par, policy.Job{N: 9}, 0, add, func(policy.Tile, policy.Link[int]) {})
}
