package jobs

import (
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
)

// waveTiles is the most tiles that a search has to skip after its find.
const waveTiles = 1 << 13

// Find returns the first index that search finds, or -1. search returns a
// place counted from lo, or -1, and is not called on tiles after a find.
func Find(p policy.Policy, job policy.Job, search func(lo, hi int) int) (int, error) {
	for base, wave := 0, job; ; base += wave.N {
		if wave.N = job.N - base; wave.Tiles() > waveTiles {
			wave.N = waveTiles * job.TileSize
		}
		if found, err := findInWave(p, wave, base, search); found >= 0 || err != nil || base+wave.N == job.N {
			return found, err
		}
	}
}

func findInWave(p policy.Policy, wave policy.Job, base int, search func(lo, hi int) int) (int, error) {
	var first atomic.Int64
	first.Store(int64(wave.N))
	err := p.Run(wave, func(t policy.Tile) {
		if int64(t.Lo) > first.Load() {
			return
		}
		if i := search(base+t.Lo, base+t.Hi); i >= 0 {
			Lower(&first, t.Lo+i)
		}
	})
	if found := int(first.Load()); err == nil && found < wave.N {
		return base + found, nil
	}
	return -1, err
}

// Lower sets least to x if that is less.
func Lower(least *atomic.Int64, x int) {
	for known := least.Load(); int64(x) < known && !least.CompareAndSwap(known, int64(x)); {
		known = least.Load()
	}
}

// Try returns the error of the first tile that has one. f is not called on tiles after that is known.
func Try(p policy.Policy, job policy.Job, f func(lo, hi int) error) error {
	var mu sync.Mutex
	failures := make(map[int]error)
	first, err := Find(p, job, func(lo, hi int) int {
		failure := f(lo, hi)
		if failure == nil {
			return -1
		}
		mu.Lock()
		defer mu.Unlock()
		failures[lo] = failure
		return 0
	})
	return check.First(err, failures[first])
}
