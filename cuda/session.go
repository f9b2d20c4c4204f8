package cuda

import (
	"context"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/exec/sched"
)

// An executor is what policy.On holds.
type executor struct {
	gpu    *GPU
	stream *Stream // nil for a queue of the call's own
}

func (executor) Name() string { return "gpu" }

func (executor) Workers(int) int { return 1 }

// Execute refuses tiles, so every function without a GPU form refuses before it writes.
func (executor) Execute(w sched.Work) error { return backend.NoForm(w.Name) }

func (e executor) Begin(ctx context.Context, fn string) backend.Backend { return session{e, ctx, fn} }

// A session is the back end for one call under a policy. Its methods are in the file of their family.
type session struct {
	executor
	ctx context.Context
	fn  string
}

// do makes one call, and waits for it. On a stream, f runs only once the earlier work is done,
// since that work may be writing to the slices.
func (b session) do(fn string, f func(*call)) error {
	whole := func(c *call) {
		f(c)
		if c.wait(); c.usesResident {
			c.drain() // even a cancelled call must not write to the caller's memory after it returns
		}
	}
	if b.stream == nil {
		return b.gpu.do(b.ctx, fn, whole)
	}
	return b.stream.doContext(b.ctx, fn, func(c *call) {
		c.notCapturing("works on slices")
		if c.wait(); c.err == nil {
			whole(c)
		}
	})
}

// run is do under the session's name.
func (b session) run(f func(*call)) error { return b.do(b.fn, f) }

func (b session) Wait() error { return b.run(func(*call) {}) }
