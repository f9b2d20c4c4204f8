package device

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/godpp/godpp/device/internal/fault"
	"github.com/godpp/godpp/device/internal/sanitize"
	"github.com/godpp/godpp/device/internal/simt"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/devmem"
)

var (
	// ErrInvalid is wrapped by every error for a bad argument.
	ErrInvalid = check.ErrInvalid
	// ErrOutOfMemory is wrapped by the error for an allocation past a device's limit.
	ErrOutOfMemory = devmem.ErrOutOfMemory
	// ErrDeadlock is wrapped by the error of a launch whose threads wait for
	// something that can never happen.
	ErrDeadlock = simt.ErrDeadlock
	// ErrSanitizer is wrapped by the error of a launch in which the sanitizer found a bug.
	ErrSanitizer = sanitize.ErrBug
)

// A PanicError is a panic from a callback or a kernel. It is raised again on
// the goroutine that made the call, once every worker has stopped.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // of the goroutine that panicked

	Kernel string // the name of the launch; empty outside a kernel
	Block  *Dim   // the block's index; nil outside a kernel
	Thread *Dim   // the thread's index; nil unless the kernel runs once a thread
}

// Error prints the value, where it was raised, and the stack.
func (e *PanicError) Error() string {
	var text strings.Builder
	text.WriteString("panic")
	if e.Kernel != "" {
		fmt.Fprintf(&text, " in kernel %q", e.Kernel)
	}
	if e.Block != nil {
		fmt.Fprintf(&text, ", block %v", *e.Block)
	}
	if e.Thread != nil {
		fmt.Fprintf(&text, ", thread %v", *e.Thread)
	}
	fmt.Fprintf(&text, ": %v\n\n%s", e.Value, e.Stack)
	return text.String()
}

// Unwrap returns Value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// raise ends on the calling goroutine as the failed work did: it returns its
// error, panics with a *PanicError, or calls runtime.Goexit. For nil it returns nil.
func raise(f *fault.Fault) error {
	switch {
	case f == nil:
		return nil
	case f.Err != nil:
		return f.Err
	case f.Value == nil:
		runtime.Goexit()
	}
	if nested, ok := f.Value.(*PanicError); ok {
		panic(nested)
	}
	panic(&PanicError{Value: f.Value, Stack: f.Stack, Kernel: f.Kernel, Block: (*Dim)(f.Block), Thread: (*Dim)(f.Thread)})
}
