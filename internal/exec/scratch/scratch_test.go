//go:build !race

// Under the race detector sync.Pool drops items at random, so nothing here would hold.

package scratch

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

const mebibyte = 1 << 20

func heapAfter(collections int) int {
	for range collections {
		runtime.GC()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestOutgrownBlocksAreNotKept(t *testing.T) {
	for name, owner := range map[string]*Held{"shared": nil, "held": new(Held)} {
		idle := heapAfter(3)
		const largest = 8 * mebibyte
		for n := 2 * mebibyte; n <= largest; n += n / 50 {
			keys, vals := Borrow[byte](owner, n), Borrow[byte](owner, n)
			keys.Return()
			vals.Return()
		}
		if kept := heapAfter(1) - idle; kept > 3*largest {
			t.Errorf("%s: %d bytes are live for two loans of %d", name, kept, largest)
		}
		runtime.KeepAlive(owner)
	}
}

func TestAnIdleBlockGoesWhileSmallerCallsGoOn(t *testing.T) {
	const large, small, callers = 64 * mebibyte, 2 * mebibyte, 4
	idle := heapAfter(3)
	var stop atomic.Bool
	var running sync.WaitGroup
	defer running.Wait()
	defer stop.Store(true)
	for range callers {
		running.Go(func() {
			for !stop.Load() {
				Borrow[byte](nil, small).Return()
				runtime.Gosched()
			}
		})
	}
	Borrow[byte](nil, large).Return()
	if kept := heapAfter(3) - idle; kept > large/2 {
		t.Errorf("%d bytes are live for %d loans of %d", kept, callers, small)
	}
}

func TestASteadyLoopReusesItsBlocks(t *testing.T) {
	loop := func() {
		for _, n := range []int{2 * mebibyte, 3 * mebibyte, 9 * mebibyte} {
			Borrow[byte](nil, n).Return()
		}
	}
	for range 3 {
		loop()
	}
	if allocations := testing.AllocsPerRun(100, loop); allocations > 0 {
		t.Errorf("each turn allocates %v times", allocations)
	}
}
