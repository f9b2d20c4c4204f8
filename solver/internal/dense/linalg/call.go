// Package linalg holds the products and triangular solves that every solver is
// built on. Arguments are not checked, and an output must not overlap an input.
//
// Under policy.Seq, and for small work under any policy, nothing is allocated:
// scratch is borrowed. The bits of a result depend on the shapes and layouts of
// the operands, never on the policy or the number of workers.
package linalg

import (
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/progress"
)

// A Call is one goroutine's run of routines under a policy. It keeps the first
// error, such as a cancelled context. Routines return early after that, with
// unspecified outputs, so a caller need check only at the end.
type Call struct {
	policy policy.Policy
	name   string
	err    error
	team   *team // which this call leads, if any
}

// Begin starts a call. name is for errors and a device's launches.
func Begin(p policy.Policy, name string) *Call {
	return &Call{policy: p, name: name, err: enter(p, name)}
}

// enter takes a turn on p's device, which may be closed or have earlier work
// queued. After that, small steps can stay on the caller.
func enter(p policy.Policy, name string) error {
	if p.Inline() {
		return nil
	}
	return p.Run(policy.Job{Name: name, N: 1}, func(policy.Tile) {})
}

// Name returns the name given to Begin.
func (c *Call) Name() string { return c.name }

// Policy returns the policy given to Begin.
func (c *Call) Policy() policy.Policy { return c.policy }

// Err returns the call's first error.
func (c *Call) Err() error {
	if c.err == nil {
		c.err = c.policy.Context().Err()
	}
	return c.err
}

// Fail records an error, unless there is one already.
func (c *Call) Fail(err error) {
	if c.Err() == nil {
		c.err = err
	}
}

// Serial returns a call under Seq with the context and scratch of c.
func (c *Call) Serial() Call {
	serial := *c
	serial.team = nil
	serial.Fail(serial.policy.Set("seq"))
	return serial
}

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
		c.share(ceilDiv(n, tileSize), func(i int) {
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

// Report passes progress to the callback in the context, if there is one.
func (c *Call) Report(stage string, done, total int) {
	if report, name := progress.From(c.policy.Context()), c.name; report != nil && c.Err() == nil {
		// As a tile, a callback that panics is reported like any other.
		c.Fail(policy.Seq.Run(policy.Job{Name: name, N: 1}, func(policy.Tile) { report(name, stage, done, total) }))
	}
}

// Quiet returns a copy of c that reports no progress, for factorizations that run side by side.
func (c *Call) Quiet() Call {
	quiet := *c
	if ctx := c.policy.Context(); progress.From(ctx) != nil {
		quiet.policy = c.policy.WithContext(progress.With(ctx, nil))
	}
	return quiet
}

// Borrow lends n elements of the policy's scratch.
func Borrow[T any](c *Call, n int) policy.Loan[T] { return policy.Borrow[T](c.policy, n) }
