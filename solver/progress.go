package solver

import (
	"context"

	"github.com/godpp/godpp/solver/internal/call"
)

// Progress says how far a factorization has come. A call may pass through
// several stages, or through one again, and Done rises to Total in each.
type Progress struct {
	Func        string // the function that was called, such as "dense.LU"
	Stage       string // for display, such as "factor"
	Done, Total int    // columns

	_ struct{}
}

// WithProgress returns a context for a policy, under which dense and sparse
// factorizations call report as they finish columns. A nil report turns that off.
//
// One call's reports come in order and one at a time, on any of its goroutines,
// and hold it up. They are part of its work, so must not wait for its stream or
// close its device. To stop the call, cancel ctx.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	if report == nil {
		return call.WithProgress(ctx, nil)
	}
	return call.WithProgress(ctx, func(fn, stage string, done, total int) {
		report(Progress{Func: fn, Stage: stage, Done: done, Total: total})
	})
}
