package device_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
)

func TestMutexExcludesThreadsOfEveryLaunch(t *testing.T) {
	d := withSMs(t, 3)
	var mu device.Mutex
	count := 0
	var launches sync.WaitGroup
	for range 2 {
		launches.Go(func() {
			assert.NoError(t, d.LaunchThreads(line(6, 20), func(th *device.Thread) {
				if th.ID()%2 == 0 {
					mu.Lock(th)
				} else {
					for !mu.TryLock(th) { //nolint:revive // TryLock yields
					}
				}
				defer mu.Unlock(th)
				seen := count
				th.Yield()
				count = seen + 1
			}))
		})
	}
	launches.Wait()
	require.Equal(t, 240, count)
}

func TestLaneWaitsForALaterLaneOfItsWarp(t *testing.T) {
	got := perThread(t, 3, 32, func(th *device.Thread) int {
		done, sums := device.Shared[device.Flag](th, 0, 32).Slice(), device.Shared[int](th, 1, 33)
		lane := th.Lane()
		switch {
		case lane == 31:
		case lane%2 == 0:
			done[lane+1].Wait(th)
		default:
			for !done[lane+1].IsSet(th) { //nolint:revive // IsSet yields
			}
		}
		sums.Set(lane, sums.At(lane+1)+1)
		done[lane].Set(th)
		return sums.At(lane)
	})
	require.Equal(t, table(96, func(i int) int { return 32 - i%32 }), got)
}

func TestBlockWaitsForALaterBlock(t *testing.T) {
	d := withSMs(t, 1)
	var flags [20]device.Flag
	for range 2 {
		var order []int
		require.NoError(t, d.LaunchThreads(line(len(flags), 1), func(th *device.Thread) {
			i := th.GlobalID()
			if i+1 < len(flags) {
				flags[i+1].Wait(th)
			}
			order = append(order, i)
			flags[i].Set(th)
		}))
		require.Equal(t, table(20, func(i int) int { return 19 - i }), order)
		for i := range flags {
			flags[i].Clear()
		}
	}
}

func TestSyncGrid(t *testing.T) {
	for _, blocks := range []int{1, 2, 64} {
		n := blocks * 5
		values := table(n, func(i int) int { return i })
		require.NoError(t, withSMs(t, 2).LaunchCooperative(line(blocks, 5), func(th *device.Thread) {
			for range 7 {
				v := values[(th.GlobalID()+5)%n]
				th.SyncGrid()
				values[th.GlobalID()] = v
				th.SyncGrid()
			}
		}))
		require.Equal(t, table(n, func(i int) int { return (i + 35) % n }), values)
	}
}

func TestSyncGridCountsReturnedThreads(t *testing.T) {
	var arrivals [8]int32
	seen := make([]int32, 24)
	require.NoError(t, withSMs(t, 2).LaunchCooperative(line(8, 3), func(th *device.Thread) {
		for round := range th.GlobalID() / 4 {
			device.AtomicAdd(&arrivals[round], 1)
			th.SyncGrid()
			seen[th.GlobalID()] = arrivals[round]
		}
	}))
	require.Equal(t, slices.Concat(make([]int32, 4), table(20, func(i int) int32 { return int32(20 - i/4*4) })), seen)
}

func TestCooperativeGridMustBeResident(t *testing.T) {
	d := open(t, device.Config{SMs: 2, SharedMemoryPerBlock: 1000})
	requireInvalid(t, d.LaunchCooperative(line(5, 1024), (*device.Thread).SyncGrid), "5 blocks of 1024 threads cannot be resident at once: 2 SMs hold 4")
	requireInvalid(t, d.LaunchCooperative(line(3, 1), func(th *device.Thread) { device.Shared[byte](th, 0, 501) }), "cannot be resident")
	require.NoError(t, d.LaunchCooperative(line(4, 1), func(th *device.Thread) { device.Shared[byte](th, 0, 500) }))
	requireInvalid(t, d.LaunchThreads(line(1, 1), (*device.Thread).SyncGrid), "not cooperative")
}

func TestPanicReleasesBlocksThatWait(t *testing.T) {
	d := withSMs(t, 2)
	var mu device.Mutex
	fault := raised(t, func() {
		_ = d.LaunchCooperative(line(6, 4), func(th *device.Thread) {
			th.SyncGrid()
			if th.GlobalID() == 13 {
				mu.Lock(th)
				panic("with the lock")
			}
			th.SyncGrid()
		})
	})
	require.Equal(t, "with the lock", fault.Value)
	require.NoError(t, d.LaunchThreads(line(1, 1), func(th *device.Thread) {
		mu.Lock(th)
		mu.Unlock(th)
	}))
}

func TestUnlockByAnotherThreadIsRefused(t *testing.T) {
	var mu device.Mutex
	requireInvalid(t, withSMs(t, 1).LaunchThreads(line(1, 1), mu.Unlock), "does not hold the mutex")
}

func TestDeadlocksNameTheirThreads(t *testing.T) {
	var locks [2]device.Mutex
	var flags [2]device.Flag
	d := open(t, device.Config{SMs: 2, Watchdog: 20 * time.Millisecond})
	for name, c := range map[string]struct {
		blocks int
		kernel func(*device.Thread)
		words  []string
	}{
		"barrier against ballot": {1, func(th *device.Thread) {
			if th.ID() < 16 {
				th.Sync()
			} else {
				th.Warp(device.FullMask).Ballot(true)
			}
		}, []string{"threads 0-15 wait in Thread.Sync, at locks_test.go:", "threads 16-31 wait in a vote with mask 0xffffffff, at locks_test.go:"}},
		"masks differ": {50, func(th *device.Thread) {
			th.Warp([]uint32{device.FullMask, 0xaaaaaaab}[th.ID()%2]).Sync()
		}, []string{"threads 0, 2, 4,", "Lanes.Sync with mask 0xaaaaaaab"}},
		"types differ": {1, func(th *device.Thread) {
			if th.ID() == 5 {
				device.Shuffle(th.Warp(device.FullMask), 1.5, 0)
			} else {
				device.Shuffle(th.Warp(device.FullMask), 1, 0)
			}
		}, []string{"threads 0-4, 6-31 wait in a shuffle", "thread 5 waits in a shuffle"}},
		"barriers differ": {1, func(th *device.Thread) {
			if th.ID() == 0 {
				th.SyncGrid()
			} else {
				th.Sync()
			}
		}, []string{"thread 0 waits in Thread.SyncGrid", "threads 1-31 wait in Thread.Sync"}},
		"barrier under a lock": {3, func(th *device.Thread) {
			locks[0].Lock(th)
			defer locks[0].Unlock(th)
			th.Sync()
		}, []string{"thread 0 waits in Thread.Sync", "threads 1-31 wait in Mutex.Lock for a mutex held by thread 0 of block"}},
		"locked twice": {1, func(th *device.Thread) {
			if th.ID() == 3 {
				locks[0].Lock(th)
				locks[0].Lock(th)
			}
		}, []string{"thread 3 waits in Mutex.Lock for a mutex held by thread 3"}},
		"never unlocked": {1, locks[0].Lock, []string{"thread (0, 0, 0) has returned with a mutex locked"}},
		"locks in opposite orders": {2, func(th *device.Thread) {
			if own := th.BlockIdx().X; th.ID() == own {
				locks[own].Lock(th)
				flags[own].Set(th)
				flags[1-own].Wait(th)
				locks[1-own].Lock(th)
			}
		}, []string{"held by thread 0 of block (0, 0, 0)", "held by thread 1 of block (1, 0, 0)"}},
		"flag never set": {5, func(th *device.Thread) {
			if th.GlobalID() == 40 {
				new(device.Flag).Wait(th)
			}
		}, []string{"block (1, 0, 0):\n\tthread 8 waits in Flag.Wait"}},
		"lock held by the parent": {1, func(th *device.Thread) {
			locks[0].Lock(th)
			device.Abort(th, d.LaunchThreads(line(1, 1), locks[0].Lock))
		}, []string{`another launch, of kernel "stuck"`}},
	} {
		t.Run(name, func(t *testing.T) {
			err := d.LaunchCooperative(named("stuck", c.blocks, 32), c.kernel)
			require.ErrorIs(t, err, device.ErrDeadlock)
			for _, words := range c.words {
				require.ErrorContains(t, err, words)
			}
		})
	}
}

func TestWaitForABlockThatCannotBeResident(t *testing.T) {
	var last device.Flag
	err := withSMs(t, 1).LaunchThreads(line(device.MaxBlocksPerSM+1, 1), func(th *device.Thread) {
		if th.GlobalID() == device.MaxBlocksPerSM {
			last.Set(th)
		}
		last.Wait(th)
	})
	require.ErrorIs(t, err, device.ErrDeadlock)
	require.ErrorContains(t, err, "and 28 more blocks\nthe remaining blocks cannot become resident")
}

func TestSlowBlockIsNotADeadlock(t *testing.T) {
	var flag device.Flag
	require.NoError(t, open(t, device.Config{SMs: 2, Watchdog: time.Nanosecond}).LaunchThreads(line(3, 1), func(th *device.Thread) {
		if th.GlobalID() == 1 {
			time.Sleep(10 * time.Millisecond)
			flag.Set(th)
		}
		flag.Wait(th)
	}))
}

func TestBlocksOfALargeGridWaitForEarlierOnes(t *testing.T) {
	const blocks = 1000
	d, flags, sum := withSMs(t, 2), make([]device.Flag, blocks+1), 0
	chain := func(th *device.Thread) {
		i := th.GlobalID()
		if i > 0 {
			flags[i].Wait(th)
		}
		sum += i
		flags[i+1].Set(th)
	}
	require.NoError(t, d.LaunchThreads(line(blocks, 1), chain))
	require.Equal(t, blocks*(blocks-1)/2, sum)

	for _, stuck := range []int{0, 500, blocks - 2} {
		require.ErrorIs(t, d.LaunchThreads(line(blocks, 1), func(th *device.Thread) {
			if th.GlobalID() == stuck {
				flags[0].Wait(th)
			}
		}), device.ErrDeadlock)
	}
}

// bounded gives a launch that would hang a deadline, so that its test fails instead.
func bounded(t *testing.T, s device.Shape) device.Shape {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	t.Cleanup(cancel)
	s.Context = ctx
	return s
}

func TestLoopThatPollsUnderAMutexLetsOthersRun(t *testing.T) {
	var mu device.Mutex
	for _, lock := range []func(*device.Thread){
		mu.Lock,
		func(th *device.Thread) {
			for !mu.TryLock(th) { //nolint:revive // TryLock yields
			}
		},
	} {
		turn := 3*8 - 1
		require.NoError(t, withSMs(t, 1).LaunchThreads(bounded(t, line(3, 8)), func(th *device.Thread) {
			for mine := false; !mine; mu.Unlock(th) {
				lock(th)
				if mine = turn == th.GlobalID(); mine {
					turn--
				}
			}
		}))
		require.Equal(t, -1, turn)
	}
}

func TestLoopThatPollsASetFlagLetsOthersRun(t *testing.T) {
	var busy device.Flag
	require.NoError(t, withSMs(t, 1).LaunchThreads(bounded(t, line(1, 2)), func(th *device.Thread) {
		if th.ID() == 1 {
			busy.Clear()
			return
		}
		for busy.Set(th); busy.IsSet(th); { //nolint:revive // IsSet yields
		}
	}))
}

func TestGridBarrierOfAtomics(t *testing.T) {
	d := withSMs(t, 2)
	for _, launch := range []func(device.Shape, func(*device.Thread)) error{d.LaunchThreads, d.LaunchCooperative} {
		const blocks = 2 * device.MaxBlocksPerSM
		var arrived int32
		require.NoError(t, launch(bounded(t, line(blocks, 3)), func(th *device.Thread) {
			if th.ID() == 0 {
				for device.AtomicAdd(&arrived, 1); device.AtomicLoad(&arrived) < blocks; {
					th.Yield()
				}
			}
			th.Sync()
			assert.EqualValues(t, blocks, device.AtomicLoad(&arrived))
		}))
	}
}

// What a failed thread's lock guarded may be half written, and a waiter's own failure would hide the first.
func TestFailedLaunchHandsNoLockOn(t *testing.T) {
	d, broken := withSMs(t, 2), errors.New("broken")
	for range 300 {
		var lock device.Mutex
		var held, waiting device.Flag
		var entered atomic.Bool
		err := d.LaunchCooperative(line(2, 1), func(th *device.Thread) {
			if th.GlobalID() == 0 {
				lock.Lock(th)
				held.Set(th)
				waiting.Wait(th)
				device.Abort(th, broken)
			}
			held.Wait(th)
			waiting.Set(th)
			lock.Lock(th)
			entered.Store(true)
		})
		require.ErrorIs(t, err, broken)
		require.False(t, entered.Load())
	}
}

func TestThreadUnlocksManyMutexesInAnyOrder(t *testing.T) {
	const n = 200
	d, locks, order := withSMs(t, 1), make([]device.Mutex, n), rand.New(rand.NewPCG(1, 2))
	err := d.LaunchThreads(line(1, 1), func(th *device.Thread) {
		for _, unlocked := range []int{n, n, n / 2} {
			for i := range locks {
				locks[i].Lock(th)
			}
			for _, i := range order.Perm(n)[:unlocked] {
				locks[i].Unlock(th)
			}
		}
	})
	require.ErrorContains(t, err, "has returned with a mutex locked")
	require.NoError(t, d.LaunchThreads(line(1, n), func(th *device.Thread) {
		if m := &locks[th.ID()]; assert.True(t, m.TryLock(th), "the failed launch has kept mutex %d", th.ID()) {
			m.Unlock(th)
		}
	}))
}

func TestLaunchEndsCleanlyAtEveryLookAtItsContext(t *testing.T) {
	d := withSMs(t, 2)
	var mu device.Mutex
	for _, panics := range []bool{false, true} {
		for look := int64(0); ; look++ {
			var left atomic.Int64
			left.Store(look)
			shape := line(3, 2)
			if shape.Context = testkit.Countdown(t.Context(), &left); panics {
				shape.Context = testkit.PanicCountdown(t.Context(), &left)
			}
			var alive atomic.Int32
			var last device.Flag
			var err error
			var panicked any
			func() {
				defer func() { panicked = recover() }()
				err = d.LaunchCooperative(shape, func(th *device.Thread) {
					alive.Add(1)
					defer alive.Add(-1)
					mu.Lock(th) // a lock that an earlier launch had kept would end this one
					th.Yield()
					mu.Unlock(th)
					switch th.GlobalID() {
					case 0:
						last.Wait(th)
					case 2:
						th.SyncGrid()
					case 5:
						last.Set(th)
					}
				})
			}()
			require.Zero(t, alive.Load())
			if left.Load() >= 0 {
				require.NoError(t, err)
				require.Nil(t, panicked)
				break
			}
			if panics {
				require.NotNil(t, panicked, "look %d", look)
			} else {
				require.ErrorIs(t, err, context.Canceled, "look %d", look)
			}
		}
	}
}
