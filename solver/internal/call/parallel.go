package call

import "github.com/godpp/godpp/policy"

// In multiply-adds, minParallelWork is about the time to wake a core, some 100 µs,
// and minTeamWork a few times that to reach one that is waiting.
const minParallelWork, minTeamWork = 1 << 22, 1 << 18

func work(m, n, k int) float64 { return float64(m) * float64(n) * float64(k) }

// Workers returns how many tiles may run at once.
func (c *Call) Workers() int {
	if c.team != nil {
		return c.team.size
	}
	return c.policy.Workers()
}

// ElementWork is the cost of a pass over one element, in multiply-adds of a matrix product.
const ElementWork = 8

// Parallel reports whether to share out work that costs as much as a product of
// the given sizes.
func (c *Call) Parallel(m, n, k int) bool {
	if c.team != nil {
		return work(m, n, k) >= minTeamWork && !c.team.background.Load().open()
	}
	return work(m, n, k) >= minParallelWork && c.policy.Workers() > 1
}

// Each calls f on the tiles of [0, n), which run concurrently, each with a
// serial call of its own. It allocates.
func (c *Call) Each(n, tileSize int, f func(c *Call, lo, hi int)) {
	if c.Err() != nil {
		return
	}
	serial := c.Serial()
	if c.team != nil {
		c.share((n+tileSize-1)/tileSize, func(i int) {
			own := serial
			f(&own, i*tileSize, min((i+1)*tileSize, n))
		})
		return
	}
	c.Fail(c.policy.Run(policy.Job{Name: c.name, N: n, TileSize: tileSize}, func(t policy.Tile) {
		own := serial
		f(&own, t.Lo, t.Hi)
	}))
}

// Split is [Call.Each] for indices that cost about the given multiply-adds, and
// stays on the caller if they are too few. The tiles are the same either way.
func (c *Call) Split(n, tileSize, cost int, f func(lo, hi int)) {
	if n > tileSize && c.Parallel(n, cost, 1) {
		c.Each(n, tileSize, func(_ *Call, lo, hi int) { f(lo, hi) })
		return
	}
	for lo := 0; lo < n && c.Err() == nil; lo += tileSize {
		f(lo, min(lo+tileSize, n))
	}
}

// FixWorkers keeps the number of workers from changing with GOMAXPROCS, and
// returns it. It comes before state is kept for each worker.
func (c *Call) FixWorkers() int {
	c.policy = c.policy.WithWorkers(c.policy.Workers())
	return c.policy.Workers()
}
