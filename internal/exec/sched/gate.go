package sched

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A wait spins for about as long as a few tiles take, because waking a parked
// core takes far longer. It yields between rounds, in case the goroutine that
// it waits for has no core.
const (
	spinRounds    = 64
	spinsPerRound = 256
)

// A Gate is where goroutines wait for a condition on atomic variables. The
// zero value is ready for use.
type Gate struct {
	sleepers atomic.Int32
	mu       sync.Mutex
	changed  sync.Cond
}

// Await returns once ready reports true. It spins briefly, then parks.
func (g *Gate) Await(ready func() bool) {
	for range spinRounds {
		for range spinsPerRound {
			if ready() {
				return
			}
		}
		runtime.Gosched()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.changed.L == nil {
		g.changed.L = &g.mu
	}
	g.sleepers.Add(1)
	for !ready() {
		g.changed.Wait()
	}
	g.sleepers.Add(-1)
}

// Wake must follow each change that can make a condition true.
func (g *Gate) Wake() {
	if g.sleepers.Load() > 0 {
		g.mu.Lock()
		g.changed.Broadcast()
		g.mu.Unlock()
	}
}
