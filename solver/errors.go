// Package solver holds what the dense and sparse solvers share: their errors,
// and [WithProgress].
//
// Test for a cause with [errors.Is]. Where a failure has a place in the matrix,
// [errors.As] finds a [*ColumnError]. A bad shape or argument wraps
// policy.ErrInvalid, as it does everywhere in the library.
package solver

import (
	"errors"
	"fmt"
)

var (
	// ErrSingular means that the matrix has no inverse, or lacks full rank.
	ErrSingular = errors.New("matrix is singular")
	// ErrNotPositiveDefinite means that a Cholesky factorization met a pivot that is not positive.
	ErrNotPositiveDefinite = errors.New("matrix is not positive definite")
	// ErrNotFinite means that an input holds a NaN or an infinity, or that a result overflowed.
	ErrNotFinite = errors.New("value is NaN or infinite")
	// ErrNoConvergence means that an iteration ran out of steps.
	ErrNoConvergence = errors.New("iteration did not converge")
	// ErrIllConditioned means that no digit of the solution can be trusted.
	// It is returned together with the solution. The measure is the estimated
	// condition number after scaling, beside the machine epsilon ε. Package dense
	// gives it from 1/ε on. Package sparse gives it from 2/ε on, and below that if a
	// trial solve shows that the estimate was too hopeful, unless the solution has
	// a small error bound of its own.
	ErrIllConditioned = errors.New("matrix is too ill-conditioned for its precision")
)

// A ColumnError is a failure at one column of a matrix.
type ColumnError struct {
	Func   string // the function that was called, such as "dense.Cholesky"
	Column int    // from 0, in the matrix as the caller gave it
	Err    error  // the cause, which is or wraps one of this package's errors

	_ struct{}
}

// Error names the function, the cause and the column.
func (e *ColumnError) Error() string {
	return fmt.Sprintf("%s: %v at column %d", e.Func, e.Err, e.Column)
}

// Unwrap returns the cause.
func (e *ColumnError) Unwrap() error { return e.Err }
