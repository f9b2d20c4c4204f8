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
	serial.Fail(serial.policy.Set("seq"))
	return serial
}

// minParallelWork is about 100 µs of multiply-adds, the time to wake a core.
const minParallelWork = 1 << 21

// ElementWork is the cost of a pass over one element, in multiply-adds of a matrix product.
const ElementWork = 8

// Parallel reports whether to share out work that costs as much as a product of
// the given sizes.
func (c *Call) Parallel(m, n, k int) bool {
	return float64(m)*float64(n)*float64(k) >= minParallelWork && c.policy.Workers() > 1
}

// Each calls f on the tiles of [0, n), which start in order and run
// concurrently, each with a serial call of its own. It allocates.
func (c *Call) Each(n, tileSize int, f func(c *Call, lo, hi int)) {
	if c.Err() != nil {
		return
	}
	serial := c.Serial()
	c.Fail(c.policy.Run(policy.Job{Name: c.name, N: n, TileSize: tileSize}, func(t policy.Tile) {
		own := serial
		f(&own, t.Lo, t.Hi)
	}))
}

// Report passes progress to the callback in the context, if there is one.
func (c *Call) Report(stage string, done, total int) {
	if report, name := progress.From(c.policy.Context()), c.name; report != nil && c.Err() == nil {
		// As a tile, a callback that panics is reported like any other.
		c.Fail(policy.Seq.Run(policy.Job{Name: name, N: 1}, func(policy.Tile) { report(name, stage, done, total) }))
	}
}

// Borrow lends n elements of the policy's scratch.
func Borrow[T any](c *Call, n int) policy.Loan[T] { return policy.Borrow[T](c.policy, n) }
