// Package offload is how the ordinary packages reach a GPU without importing
// cuda. Types are erased here, and a scalar travels as its bits.
package offload

import (
	"context"
	"errors"
	"fmt"

	"github.com/godpp/godpp/internal/exec/sched"
)

// A Policy is a policy.Policy whose IsGPU is true.
type Policy interface{ Context() context.Context }

// An Executor is a GPU or one of its streams.
type Executor interface {
	sched.Executor
	// Begin returns the backend for one call of the named public function.
	Begin(ctx context.Context, fn string) Backend
}

// ExecutorOf is set by package policy, which keeps a policy's target out of its API.
var ExecutorOf func(Policy) Executor

// To returns the backend for one call of fn under p.
func To(p Policy, fn string) Backend { return ExecutorOf(p).Begin(p.Context(), fn) }

// A Backend runs algorithms on host memory, and returns when they are done. The
// caller has checked lengths and overlap, and the backend checks types and indices.
type Backend interface {
	Reduce(src Array, o Op) (uint64, error)
	Dot(x, y Array) (uint64, error)
	ArgExtreme(src Array, greatest bool) (int, error)
	Histogram(counts []int64, src Array, lo, hi float64) error
	Bincount(counts []int64, src Array) error
	ReduceByKey(dstKeys, dstVals Grow, keys, vals Array, o Op) error
	// Scan takes flags, keys or the zero Array as segments. It is inclusive if init is nil.
	Scan(dst, src, segments Array, init *uint64, o Op) (total uint64, err error)

	Flagged(dst Grow, src, keep Array) error
	Unique(dst Grow, src Array) error
	Split(dst, src, flags Array) (trues int, err error)
	// Sort is stable. It ignores values of no size.
	Sort(keys, vals Array, descending bool) error
	SortIndices(dst, keys Array, descending bool) error

	Fill(dst Array, value uint64) error
	Sequence(dst Array, first, step uint64) error
	Axpy(y Array, a uint64, x Array) error
	Gather(dst, src, index Array) error
	// Scatter refuses equal indices if unique, and otherwise lets the last win.
	Scatter(dst, src, index Array, unique bool) error

	// MulVec multiplies by a valid matrix in compressed rows.
	MulVec(y Array, offsets []int, columns []int32, values, x Array) error
	Dense

	// Wait waits for a stream's turn, as every other method does before it touches its data.
	Wait() error
}

// Dense is cuBLAS and cuSOLVER, with LAPACK's conventions. No matrix is empty.
type Dense interface {
	// Mul sets c = alpha*a*b + beta*c.
	Mul(c Matrix, alpha uint64, a, b Matrix, beta uint64) error
	// Cholesky factors the lower triangle. It returns the first column that failed, or -1.
	Cholesky(a Matrix) (failed int, err error)
	SolveCholesky(l, b Matrix) error
	// LU counts pivots from 1, and carries on past a zero one.
	LU(a Matrix, pivots []int32) error
	SolveLU(lu Matrix, pivots []int32, b Matrix, transposed bool) error
	QR(a Matrix, tau Array) error
	// SolveQR multiplies b by Qᵀ, and then its first rows by R⁻¹.
	SolveQR(qr Matrix, tau Array, b Matrix) error
}

// A Matrix is column-major, with no gaps.
type Matrix struct {
	Array
	Rows, Cols int
}

// Unsupported returns the error for what a GPU cannot do. The message should say what to use instead.
func Unsupported(fn, format string, args ...any) error {
	return fmt.Errorf("%s: %w on a GPU: %s", fn, errors.ErrUnsupported, fmt.Sprintf(format, args...))
}
