package policy

import "github.com/godpp/godpp/internal/exec/scratch"

// A Scratch holds temporary memory from call to call, so that a steady loop
// makes no large allocation. Without one, the library keeps its temporary
// memory until two garbage collections have found it idle.
//
// The zero value is ready for use, by any number of calls at once.
type Scratch struct{ held scratch.Held }

// Bytes returns how much memory s holds that no call is using.
func (s *Scratch) Bytes() int { return s.held.Bytes() }

// Release lets go of the memory that no call is using. s stays usable.
func (s *Scratch) Release() { s.held.Release() }

// A Loan is temporary memory from [Borrow].
type Loan[T any] struct {
	// Data starts with unspecified contents.
	Data []T

	loan scratch.Loan[T]
}

// Borrow lends n elements of p's temporary memory. Like make, it panics if n is negative.
func Borrow[T any](p Policy, n int) Loan[T] {
	var owner *scratch.Held
	if p.scratch != nil {
		owner = &p.scratch.held
	}
	loan := scratch.Borrow[T](owner, n)
	return Loan[T]{Data: loan.Data, loan: loan}
}

// Return gives the memory back for reuse. Call it once, and use Data no more.
func (l Loan[T]) Return() { l.loan.Return() }
