package csr

import (
	"context"
	"fmt"
	"sync"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/progress"
)

// Enter comes before the caller itself touches any data. It waits its turn on a
// stream, and fails if the context is cancelled or the target cannot run Go code.
//
// If one of the refusals is not nil, it returns that and takes no turn, which
// would collect the failure of earlier work in the stream and lose it.
func Enter(fn string, p policy.Policy, refusals ...error) error {
	if err := check.First(refusals...); err != nil {
		return err
	}
	return linalg.Begin(p, fn).Err()
}

// A Poller lets a serial loop notice cancellation at little cost.
type Poller struct {
	ctx   context.Context
	spent int
}

// PollWork is the number of inner-loop steps, about 100 µs, between looks at the context.
const PollWork = 1 << 16

// NewPoller returns a poller for p's context, which looks at it on the first call.
func NewPoller(p policy.Policy) Poller { return Poller{ctx: p.Context(), spent: PollWork} }

// Spend notes some steps of work, and now and then returns the context's error.
func (c *Poller) Spend(steps int) error {
	if c.spent += steps + 1; c.spent < PollWork {
		return nil
	}
	c.spent = 0
	return c.ctx.Err()
}

// Call runs a user's callback on this goroutine, and raises its panic as a *policy.PanicError.
func Call(f func()) {
	_ = policy.Seq.Run(policy.Job{N: 1}, func(policy.Tile) { f() }) // it has no context, so no error
}

// A Control holds what a caller sets for one factorization.
type Control struct {
	Func        string // names the public function in errors and progress
	MemoryLimit int64  // in bytes; 0 for none
}

// Afford refuses a factor of the given size if it is past the limit.
func (c Control) Afford(bytes int64) error {
	limit := c.MemoryLimit
	if limit == 0 || limit > maxFactorBytes {
		limit = maxFactorBytes
	}
	if bytes > limit {
		return fmt.Errorf("%s: %w: it needs at least %d bytes, and the limit is %d", c.Func, ErrMemoryLimit, bytes, limit)
	}
	return nil
}

// maxFactorBytes is 1 TiB, or 2 GiB on a 32-bit platform.
const maxFactorBytes = min(1<<40, int64(^uint(0)>>1))

// A Meter turns work done by many goroutines into reports for the callback in
// a policy's context. They come one at a time, and at least a hundredth apart.
type Meter struct {
	report             progress.Func // nil if there is none
	fn, stage          string
	columns            int
	mu                 sync.Mutex
	total, done, shown float64
}

// Begin reports the start of a stage, which has the given work to do on so many columns.
func (c Control) Begin(p policy.Policy, stage string, columns int, work float64) *Meter {
	m := &Meter{report: progress.From(p.Context()), fn: c.Func, stage: stage, columns: columns, total: work}
	m.show(0)
	return m
}

// Add notes some finished work.
func (m *Meter) Add(work float64) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += work
	if share := m.done / m.total; share >= m.shown+0.01 && share < 1 {
		m.show(share)
	}
}

// Finish reports that all the work is done.
func (m *Meter) Finish() { m.show(1) }

func (m *Meter) show(share float64) {
	if m.shown = share; m.report != nil {
		Call(func() { m.report(m.fn, m.stage, int(share*float64(m.columns)), m.columns) })
	}
}

// A Workspace is one worker's scratch, which grows on demand. The zero value is empty.
type Workspace[T any] struct{ loan policy.Loan[T] }

// Get returns n elements with unspecified contents, which are valid until the next call.
func (w *Workspace[T]) Get(p policy.Policy, n int) []T {
	if n > len(w.loan.Data) {
		w.loan.Return()
		w.loan = policy.Borrow[T](p, n+n/4)
	}
	return w.loan.Data[:n]
}

// Release gives the memory back.
func (w *Workspace[T]) Release() {
	w.loan.Return()
	w.loan = policy.Loan[T]{}
}
