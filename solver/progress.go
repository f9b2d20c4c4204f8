package solver

import (
	"context"

	"github.com/godpp/godpp/solver/internal/progress"
)

// Progress says how far a factorization has come. A call may pass through
// several stages, and Done rises to Total in each.
type Progress struct {
	Func        string // the function that was called, such as "dense.LU"
	Stage       string // for display, such as "factor"
	Done, Total int    // columns

	_ struct{}
}

// WithProgress returns a context for a policy, under which the dense
// factorizations call report after each panel of columns. One call's reports
// come in order and one at a time, on any of its goroutines, and hold it up.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	if report == nil {
		return progress.With(ctx, nil)
	}
	return progress.With(ctx, func(fn, stage string, done, total int) {
		report(Progress{Func: fn, Stage: stage, Done: done, Total: total})
	})
}
