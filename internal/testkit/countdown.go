package testkit

import (
	"context"
	"sync/atomic"
)

// Countdown returns a context that takes one from left at each look at it, and
// is cancelled once that is negative. It reaches every phase of a call.
func Countdown(parent context.Context, left *atomic.Int64) context.Context {
	return countdown{parent, left}
}

type countdown struct {
	context.Context
	left *atomic.Int64
}

func (c countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}
