// Package blas speeds up programs that use gonum, with one line:
//
//	blas64.Use(blas.New(policy.Par))
//
// It replaces the routines in which gonum's matrix products and factorizations
// spend their time: gemm, syrk, syr2k, trsm, trmm, gemv, ger, swap, scal and
// iamax. The rest are gonum's own, and so are the panics for bad arguments, and
// calls that are too small to gain.
// Package solver/lapack does the same for whole factorizations.
package blas

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/dense/adapter"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// Implementation is a BLAS for blas64.Use and blas32.Use. Each method has the
// contract and cost of the standard routine of its name. It is safe for concurrent
// use, and the zero value runs under policy.Seq.
type Implementation struct {
	fallback
	runner adapter.Runner
}

type fallback = gonum.Implementation

var (
	_ blas.Float64 = Implementation{}
	_ blas.Float32 = Implementation{}
)

// New returns an implementation that runs under p. A BLAS cannot return an error,
// so it ignores p's context, and panics if p is a GPU or a closed device. gonum's
// own code does not wait for a stream, so synchronize one before calling gonum.
func New(p policy.Policy) Implementation {
	return Implementation{runner: adapter.NewRunner(p)}
}

// operands adds vectors to the arguments that a routine reads.
type operands[T linalg.Float] struct{ adapter.Operands[T] }

// vector returns a view of one column.
func (o *operands[T]) vector(n int, data []T, inc int) linalg.View[T] {
	return o.Matrix(blas.NoTrans, n, 1, data, inc)
}

// input is vector, but copies one that runs backwards. Given those, gonum's ger
// and its float32 gemv go outside their operands.
func (o *operands[T]) input(n int, data []T, inc int) linalg.View[T] {
	v := o.vector(n, data, max(inc, -inc))
	if inc > 0 || o.Declined {
		return v
	}
	forwards := make([]T, n)
	for i := range forwards {
		forwards[i] = v.At(n-1-i, 0)
	}
	return linalg.Column(forwards)
}
