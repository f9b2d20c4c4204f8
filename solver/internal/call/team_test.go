package call_test

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/mattest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func inTeam(p policy.Policy, f func(*call.Call)) error {
	c := mattest.Begin(p)
	c.Team(1000, 1000, 1000, f)
	return c.Err()
}

func TestTeamRunsEveryTileOnce(t *testing.T) {
	const rounds, n = 50, 37
	for _, p := range mattest.Policies() {
		front, back := make([]int, n), make([]int, n)
		require.NoError(t, inTeam(p, func(c *call.Call) {
			for range rounds {
				c.Overlap(func() {
					c.Each(n, 1, func(_ *call.Call, i, _ int) { front[i]++ })
				}, n, func(_ *call.Call, i int) { back[i]++ })
			}
		}))
		require.Equal(t, slices.Repeat([]int{rounds}, 2*n), slices.Concat(front, back))
	}
}

func TestTeamWorksBehindItsLeader(t *testing.T) {
	var started atomic.Bool
	require.NoError(t, inTeam(policy.Par.WithWorkers(2), func(c *call.Call) {
		c.Overlap(func() {
			for !started.Load() {
				runtime.Gosched()
			}
		}, 1, func(*call.Call, int) { started.Store(true) })
	}))
}

func TestTeamEndsOnPanicAndCancellation(t *testing.T) {
	for _, p := range mattest.Policies() {
		func() {
			defer func() { require.Equal(t, "tile", recover().(*policy.PanicError).Value) }()
			require.NoError(t, inTeam(p, func(c *call.Call) {
				c.Overlap(func() {}, 9, func(*call.Call, int) { panic("tile") })
			}))
		}()
		ctx, cancel := context.WithCancel(t.Context())
		var tiles atomic.Int64
		require.ErrorIs(t, inTeam(p.WithContext(ctx), func(c *call.Call) {
			c.Each(1000, 1, func(*call.Call, int, int) { cancel(); tiles.Add(1) })
		}), context.Canceled)
		require.LessOrEqual(t, int(tiles.Load()), p.Workers())
		cancel()
	}
}
