package call

import (
	"context"
	"sync"
)

// A ProgressFunc is told that the public function fn has finished done of total steps in a stage.
type ProgressFunc func(fn, stage string, done, total int)

type progressKey struct{}

// WithProgress returns a context that carries f.
func WithProgress(ctx context.Context, f ProgressFunc) context.Context {
	return context.WithValue(ctx, progressKey{}, f)
}

func (c *Call) progress() ProgressFunc {
	f, _ := c.policy.Context().Value(progressKey{}).(ProgressFunc)
	return f
}

// Report passes progress to the callback in the context, if there is one.
func (c *Call) Report(stage string, done, total int) {
	if report, name := c.progress(), c.name; report != nil && c.Err() == nil {
		Callback(func() { report(name, stage, done, total) })
	}
}

// Quiet returns a copy of c that reports no progress, for factorizations that run side by side.
func (c *Call) Quiet() Call {
	quiet := *c
	if quiet.stage = nil; c.progress() != nil {
		quiet.policy = c.policy.WithContext(WithProgress(c.policy.Context(), nil))
	}
	return quiet
}

// A stage adds up the work that the copies of a call have done.
type stage struct {
	name               string
	columns            int
	mu                 sync.Mutex
	total, done, shown float64
}

// StartStage reports the start of a stage, which has the given work to do on so many columns.
func (c *Call) StartStage(name string, columns int, work float64) {
	if c.stage = nil; c.progress() != nil {
		c.stage = &stage{name: name, columns: columns, total: work}
		c.Report(name, 0, columns)
	}
}

// Advance notes some finished work of the stage. Copies of c made since the stage
// started may call it at once: reports come one at a time, and at least a hundredth apart.
func (c *Call) Advance(work float64) {
	if c.stage != nil {
		c.advance(work)
	}
}

func (c *Call) advance(work float64) {
	s := c.stage
	s.mu.Lock()
	defer s.mu.Unlock()
	s.done += work
	if share := s.done / s.total; share >= s.shown+0.01 && share < 1 {
		s.shown = share
		c.Report(s.name, int(share*float64(s.columns)), s.columns)
	}
}

// FinishStage reports that all the work of the stage is done.
func (c *Call) FinishStage() {
	if s := c.stage; s != nil {
		c.stage = nil
		c.Report(s.name, s.columns, s.columns)
	}
}
