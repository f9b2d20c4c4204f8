// Package fault carries the failure of a piece of work from the goroutine that
// ran it to the caller that waits for it. The device's parts return a Fault,
// and only package device turns one back into an error, a panic or a Goexit.
package fault

import (
	"runtime/debug"

	"github.com/godpp/godpp/device/internal/grid"
)

// A Fault is how work failed: with the error Err, with a panic of Value, or, if
// both are nil, with runtime.Goexit. A nil *Fault is success.
type Fault struct {
	Err   error
	Value any
	Stack []byte // of the panic

	// Where the panic was raised, if that was in a kernel.
	Kernel        string
	Block, Thread *grid.Dim
}

// Of returns the fault for err, or nil if err is nil.
func Of(err error) *Fault {
	if err == nil {
		return nil
	}
	return &Fault{Err: err}
}

// Attempt calls work, and then failed if work returns a fault, panics or calls
// runtime.Goexit. In the last case Attempt does not return.
func Attempt(work func() *Fault, failed func(*Fault)) {
	returned := false
	defer func() {
		if !returned {
			failed(&Fault{Value: recover(), Stack: debug.Stack()})
		}
	}()
	f := work()
	returned = true
	if f != nil {
		failed(f)
	}
}
