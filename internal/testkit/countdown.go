package testkit

import (
	"context"
	"errors"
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

// ErrInjected is the value that a [PanicCountdown] panics with.
var ErrInjected = errors.New("injected panic")

// PanicCountdown is like [Countdown], but the one look that takes left below
// zero panics with [ErrInjected]. The context is never cancelled.
func PanicCountdown(parent context.Context, left *atomic.Int64) context.Context {
	return panicCountdown{parent, left}
}

type panicCountdown struct {
	context.Context
	left *atomic.Int64
}

func (c panicCountdown) Err() error {
	if c.left.Add(-1) == -1 {
		panic(ErrInjected)
	}
	return nil
}
