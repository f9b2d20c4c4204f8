package sched

import (
	"context"
	"reflect"
)

// Work is one launch of an algorithm's tiles.
type Work struct {
	Name    string
	Context context.Context // may be nil
	Tickets int
	Workers int // at least 1; every worker number is below it
	Do      func(ticket, worker int)
}

// An Executor runs work somewhere other than on goroutines started for the call.
type Executor interface {
	// Name is the name of a policy on this executor.
	Name() string
	// Workers is the most tickets that it runs at once, given a call's limit, or 0 for none.
	Workers(limit int) int
	// Execute returns when the work is done, and raises a ticket's panic on the caller.
	Execute(Work) error
}

// A Target is a public type that has an Executor. It embeds a Handle, which
// keeps the Executor out of its own API.
type Target interface {
	executor() Executor
}

// A Handle makes the type that embeds it a Target.
type Handle struct{ exec Executor }

// NewHandle returns the handle of e.
func NewHandle(e Executor) Handle { return Handle{e} }

func (h Handle) executor() Executor { return h.exec }

// ExecutorOf returns t's executor, or nil if t is nil or a zero value.
func ExecutorOf(t Target) Executor {
	if t == nil {
		return nil
	}
	if v := reflect.ValueOf(t); v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	return t.executor()
}
