// Package lapack speeds up gonum's factorizations, with one line:
//
//	lapack64.Use(lapack.New(policy.Par))
//
// That reaches mat.SVD, EigenSym, Eigen, Cholesky, LU, QR and LQ, the solves, inverses and
// condition numbers that come from them, and so stat.PC. Products do not go through lapack64:
// for those, use package solver/blas too.
//
// The routines for band matrices, pivoted QR and Cholesky, the generalized SVD, gels, and the LU of a
// matrix that is singular or not square are gonum's own. So is any call on a
// small matrix, any workspace query, and the panic for a bad argument.
package lapack

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/adapter"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// Implementation is a LAPACK for lapack64.Use. Each method has the contract and cost of
// gonum's routine of its name, but borrows its own workspace. Results can differ from gonum's
// by rounding, in the signs of vectors, and in the order of unsymmetric eigenvalues.
// It is safe for concurrent use, and the zero value runs under policy.Seq.
type Implementation struct {
	fallback
	runner adapter.Runner
}

type fallback = gonum.Implementation

var _ lapack.Float64 = Implementation{}

// New returns an implementation that runs under p. These routines cannot return an error,
// so it ignores p's context, and panics if p is a GPU or a closed device. gonum's
// own code does not wait for a stream, so synchronize one before calling gonum.
func New(p policy.Policy) Implementation { return Implementation{runner: adapter.NewRunner(p)} }

type matrix = linalg.View[float64]

// The orders from which these routines are faster than gonum's.
const (
	fromSolves  = 16
	fromFactors = 36 // and their inverses, norms and condition numbers
	fromSpectra = 48
	fromQR      = 88
)

// everySize is for tests, and leaves no matrix to gonum for being small.
var everySize bool

// under reports whether an m×n matrix is smaller than a square of the given order.
func (impl Implementation) under(order int64, m, n int) bool {
	return impl.runner.Small(int64(m)*int64(n) < order*order && !everySize)
}

// run does f as a call, and panics if that fails.
func (impl Implementation) run(name string, f func(c *call.Call)) {
	impl.runner.Run(name, func(c call.Call) error {
		f(&c)
		return c.Err()
	})
}

// operands adds the kinds of argument that a BLAS does not have.
type operands struct{ adapter.Operands[float64] }

func (o *operands) general(m, n int, a []float64, lda int) matrix {
	return o.Matrix(blas.NoTrans, m, n, a, lda)
}

// upper returns a view whose upper triangle is the one that uplo names, or its transpose.
func (o *operands) upper(uplo blas.Uplo, n int, a []float64, lda int) matrix {
	if o.Part(uplo) == linalg.Lower {
		return o.Matrix(blas.Trans, n, n, a, lda)
	}
	return o.general(n, n, a, lda)
}

// workspace declines a query, or less room than the routine's contract demands.
// It comes last, since it sets work[0] for a call that goes ahead.
func (o *operands) workspace(work []float64, lwork, least int) {
	if o.Require(lwork >= max(least, 1) && len(work) >= lwork); !o.Declined {
		work[0] = float64(lwork)
	}
}
