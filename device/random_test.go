package device_test

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

// Threads follow one random program, from which a few stray. Whatever that
// does, the launch must end with every thread unwound and every lock free.
func TestRandomKernelsAlwaysEnd(t *testing.T) {
	programs := uint64(200)
	if testing.Short() {
		programs = 40
	}
	var locks [2]device.Mutex
	outcomes := make(map[string]int)
	for _, d := range []*device.Device{withSMs(t, 1), open(t, device.Config{SMs: 3, Sanitize: true})} {
		for seed := range programs {
			random := rand.New(rand.NewPCG(seed, 0))
			blocks, threads := 1+random.IntN(4), 1+random.IntN(40)
			var flag device.Flag
			steps := []func(*device.Thread){
				(*device.Thread).Sync, (*device.Thread).SyncGrid, (*device.Thread).Yield,
				func(th *device.Thread) { th.SyncCount(true) },
				func(th *device.Thread) { th.Tile(4).Ballot(true) },
				func(th *device.Thread) { device.Shuffle(th.Warp(device.FullMask), 1, th.Lane()) },
				func(th *device.Thread) {
					locks[0].Lock(th)
					th.Yield()
					locks[0].Unlock(th)
				},
				func(th *device.Thread) {
					if th.GlobalID() == blocks*threads-1 {
						flag.Set(th)
					}
					flag.Wait(th)
				},
			}
			program := table(random.IntN(8), func(int) int { return random.IntN(len(steps)) })
			strays := append([]func(*device.Thread){nil, nil, nil, locks[1].Lock, func(*device.Thread) { panic(1) }, func(*device.Thread) { runtime.Goexit() }}, steps...)
			stray, strayAt, every := strays[random.IntN(len(strays))], random.IntN(8), 1+random.IntN(50)

			var alive atomic.Int32
			var err error
			outcome := "exit"
			exits(func() {
				defer func() {
					if recover() != nil {
						outcome = "panic"
					}
				}()
				err = d.LaunchCooperative(line(blocks, threads), func(th *device.Thread) {
					alive.Add(1)
					defer alive.Add(-1)
					for i, step := range program {
						if i == strayAt && th.GlobalID()%every == every-1 {
							if stray == nil {
								return
							}
							stray(th)
						}
						steps[step](th)
					}
				})
				outcome = map[bool]string{true: "done", false: "deadlock"}[err == nil]
			})
			outcomes[outcome]++
			require.Zero(t, alive.Load(), "seed %d", seed)
			require.True(t, err == nil || errors.Is(err, device.ErrDeadlock) && strayAt < len(program), "seed %d: %v", seed, err)
		}
	}
	require.Positive(t, outcomes["deadlock"])
	require.Greater(t, outcomes["done"], outcomes["deadlock"])
}
