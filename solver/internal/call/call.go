// Package call holds the state of one call of a solver: its name, policy, first
// error, progress and memory limit.
//
// [Begin] is the only source of a [Call], and gives none until the policy's stream
// has reached it. Every routine that reads or writes a caller's data takes a Call,
// so none can run early.
package call

import (
	"errors"
	"fmt"
	"math"

	"github.com/godpp/godpp/policy"
)

// A Call is one goroutine's run of routines under a policy. Another goroutine
// needs a copy of its own. Pass it by value through an interface or a function
// value, where a pointer would move it to the heap.
//
// It keeps the first error, such as a cancelled context. Dense routines return
// early after that, with unspecified outputs, so their caller need check only at the end.
type Call struct {
	policy      policy.Policy
	name        string
	err         error
	untilLook   int    // steps of work before Spend looks at the context again
	memoryLimit int64  // in bytes; 0 for the default
	stage       *stage // whose progress is being reported, if any
	team        *team  // which this call leads, if any
}

// Begin starts the call of the public function with the given name. It waits its
// turn on a stream, and fails if the context is cancelled or the target cannot run Go code.
//
// The refusals are the results of checks that read no data, such as those of
// shapes. If one is not nil, Begin returns it and takes no turn, which would
// collect the failure of earlier work in the stream and lose it.
func Begin(p policy.Policy, name string, refusals ...error) (*Call, error) {
	return new(Call).begin(p, name, refusals) // short enough to inline, so the Call can stay on the stack
}

func (c *Call) begin(p policy.Policy, name string, refusals []error) (*Call, error) {
	err := Refusal(p, refusals...)
	if err == nil && !p.Inline() {
		err = p.Run(policy.Job{Name: name, N: 1}, func(policy.Tile) {})
	}
	if err != nil {
		return nil, err
	}
	c.policy, c.name = p, name
	return c, nil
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

// PollWork is the number of inner-loop steps, about 100 µs, between looks at the context.
const PollWork = 1 << 16

// Spend is a cheap [Call.Err] for a serial loop. It notes some steps of work, and
// looks at the context only on its first use and after every [PollWork] steps.
func (c *Call) Spend(steps int) error {
	if c.untilLook -= steps + 1; c.untilLook > 0 {
		return nil
	}
	return c.look()
}

// look stays out of line, so that Spend is short enough to inline.
//
//go:noinline
func (c *Call) look() error {
	if c.untilLook = 0; c.Err() == nil {
		c.untilLook = PollWork
	}
	return c.err
}

// Serial returns a copy of c under Seq, for the work inside one tile.
func (c *Call) Serial() Call {
	serial := *c
	serial.policy, serial.team = c.policy.Sequential(), nil
	return serial
}

// ErrMemoryLimit is sparse.ErrMemoryLimit.
var ErrMemoryLimit = errors.New("factor is larger than the memory limit")

// maxFactorBytes is 1 TiB, or 2 GiB on a 32-bit platform.
const maxFactorBytes = min(1<<40, math.MaxInt)

// SetMemoryLimit sets the most bytes that [Call.Afford] allows. Zero is the default.
func (c *Call) SetMemoryLimit(bytes int64) { c.memoryLimit = bytes }

// MemoryLimit returns the most bytes that [Call.Afford] allows.
func (c *Call) MemoryLimit() int64 {
	if c.memoryLimit == 0 {
		return min(maxFactorBytes, machineBytes())
	}
	return min(c.memoryLimit, maxFactorBytes)
}

// Afford refuses a factor of the given size if it is past the limit.
func (c *Call) Afford(bytes int64) error {
	if limit := c.MemoryLimit(); bytes > limit {
		return fmt.Errorf("%s: %w: it needs at least %d bytes, and the limit is %d", c.name, ErrMemoryLimit, bytes, limit)
	}
	return nil
}

// Callback runs a user's function on this goroutine, and raises its panic as a *policy.PanicError.
func Callback(f func()) {
	_ = policy.Seq.Run(policy.Job{N: 1}, func(policy.Tile) { f() }) // it has no context, so no error
}
