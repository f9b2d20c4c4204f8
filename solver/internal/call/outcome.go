package call

import (
	"errors"
	"sync/atomic"

	"github.com/godpp/godpp/policy"
)

// ErrInterrupted is the outcome of a refactorization that a panic ended, or that was never reached.
var ErrInterrupted = errors.New("it did not finish")

// An Outcome says whether factors that are overwritten in place can be used. The
// zero value says that they can. It is atomic because a call that is cancelled
// before its turn sets it while earlier work in the stream may be reading it.
type Outcome struct{ failure atomic.Pointer[error] }

// Err returns why the factors cannot be used, or nil.
func (o *Outcome) Err() error {
	if failure := o.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Set replaces the outcome.
func (o *Outcome) Set(err error) {
	if err == nil {
		o.failure.Store(nil)
		return
	}
	o.failure.Store(new(err))
}

// Record runs f, which overwrites the factors. Its error becomes the outcome, or
// [ErrInterrupted] if it does not return.
func (o *Outcome) Record(f func() error) error {
	err := ErrInterrupted
	defer func() { o.Set(err) }()
	err = f()
	return err
}

// Run is [Outcome.Record] for a whole call, which may also fail in [Begin]. It stays
// out of line, because a copy of its closure would not inline Begin, and so would allocate.
//
//go:noinline
func (o *Outcome) Run(p policy.Policy, name string, refusal error, f func(c Call) error) error {
	return o.Record(func() error {
		c, err := Begin(p, name, refusal)
		if err != nil {
			return err
		}
		return f(*c)
	})
}
