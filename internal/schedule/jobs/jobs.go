// Package jobs holds the small schedules that the algorithm packages share.
package jobs

import (
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/policy"
)

// Builtin returns the job for n elements of T, with no callback.
func Builtin[T any](fn string, n int) policy.Job {
	size := tiling.SizeFor[T]()
	return policy.Job{Name: fn, N: n, TileSize: size, MinPerWorker: tiling.TilesPerWorker * size}
}

// Callback returns the job for n elements of T that each cost a call.
func Callback[T any](fn string, n int) policy.Job {
	return policy.Job{Name: fn, N: n, TileSize: tiling.CallbackSize[T](n)}
}

// For returns a Builtin or a Callback job.
func For[T any](fn string, n int, builtin bool) policy.Job {
	if builtin {
		return Builtin[T](fn, n)
	}
	return Callback[T](fn, n)
}

// Chained is For, for a chain that is joined by an operator. A tile may join the
// aggregates of all before it, so there are no more tiles than elements in one.
func Chained[T any](fn string, n int, builtin bool) policy.Job {
	job := For[T](fn, n, builtin)
	if !builtin {
		job.TileSize = min(max(job.TileSize, int(math.Sqrt(float64(n)))), tiling.SizeFor[T]())
	}
	return job
}

// FitsInline reports whether a job that cannot panic can skip the scheduler.
func FitsInline(p policy.Policy, job policy.Job) bool {
	return job.N <= job.TileSize && p.Inline()
}

// Count returns the sum of count over the tiles.
func Count(p policy.Policy, job policy.Job, count func(lo, hi int) int) (int, error) {
	var total atomic.Int64
	if err := p.Run(job, func(t policy.Tile) { total.Add(int64(count(t.Lo, t.Hi))) }); err != nil {
		return 0, err
	}
	return int(total.Load()), nil
}

// Append is a Chain whose state is the number of outputs so far: a tile looks
// back with the number that it has, to learn where they start.
func Append(p policy.Policy, job policy.Job, f func(policy.Tile, policy.Link[int])) (outputs int, err error) {
	return policy.Chain(p, job, 0, func(a, b int) int { return a + b }, f)
}

// Alone reports whether the caller can do a job that cannot panic by [Serially], since no other worker would join.
func Alone(p policy.Policy, job policy.Job) bool {
	return p.Inline() && (job.N <= job.TileSize || p.WorkersFor(job) == 1)
}

// Serially is Run for a job that is done [Alone]. It allocates nothing.
func Serially(p policy.Policy, job policy.Job, f func(lo, hi int)) error {
	for lo, hi := 0, 0; hi < job.N; lo = hi {
		if lo > 0 && !p.Inline() {
			return p.Context().Err()
		}
		hi = lo + min(job.TileSize, job.N-lo)
		f(lo, hi)
	}
	return nil
}
