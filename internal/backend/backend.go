// Package backend is how the algorithms reach a GPU without importing cuda. An
// algorithm checks its arguments, describes its arrays and functions with their
// types erased, and hands them to the method of its family.
//
// So a back end trusts lengths and overlaps. It checks what only it can: where
// memory is, whether it can run a type or a function, and the values of indices.
package backend

import (
	"context"
	"errors"
	"fmt"

	"github.com/godpp/godpp/internal/exec/sched"
)

// An Executor is a GPU or one of its streams.
type Executor interface {
	sched.Executor
	// Begin returns the back end for one call of the named public function.
	Begin(ctx context.Context, fn string) Backend
}

// A Place is where a policy runs. A policy embeds one, which keeps its executor out of its API.
type Place struct{ executor sched.Executor }

// NewPlace returns the place of e, which may be nil.
func NewPlace(e sched.Executor) Place { return Place{e} }

// ExecutorAt undoes NewPlace.
func ExecutorAt(p Place) sched.Executor { return p.executor }

func (p Place) gpu() Executor { return p.executor.(Executor) } //nolint:unused // To calls it, through Policy

// A Policy is a policy.Policy whose IsGPU is true.
type Policy interface {
	Context() context.Context
	gpu() Executor
}

// To returns the back end for one call of fn under p.
func To[P Policy](p P, fn string) Backend { return p.gpu().Begin(p.Context(), fn) }

// A Backend runs algorithms on host and resident slices, and returns when they are done.
type Backend interface {
	Memory
	Vector
	Scan
	Reduce
	Compact
	Sort
	Tables
	Dense
	Sparse

	// Wait waits for a stream's turn, as every other method does before it touches its data.
	Wait() error
}

// NoForm returns the error for a function that does not run on a GPU.
func NoForm(fn string) error { return Unsupported(fn, "it has no form for one: use policy.Par") }

// Unsupported returns the error for what a GPU cannot do. The message should say what to use instead.
func Unsupported(fn, format string, args ...any) error {
	return fmt.Errorf("%s: %w on a GPU: %s", fn, errors.ErrUnsupported, fmt.Sprintf(format, args...))
}
