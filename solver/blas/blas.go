// Package blas speeds up programs that use gonum, with one line:
//
//	blas64.Use(blas.New(policy.Par))
//
// It replaces the routines in which gonum's matrix products and factorizations
// spend their time: gemm, syrk, syr2k, trsm, trmm, gemv, ger, swap, scal and
// iamax. The rest are gonum's own, and so are the panics for bad arguments.
package blas

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// Implementation is a BLAS for blas64.Use and blas32.Use. Each method has the
// contract and cost of the standard routine of its name. It is safe for concurrent
// use, and the zero value runs under policy.Seq.
type Implementation struct {
	fallback
	policy policy.Policy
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
	return Implementation{policy: p.WithContext(context.Background())}
}

// run does f as a call under p, and panics with its error.
func run(p policy.Policy, name string, f func(c call.Call) error) {
	c, err := call.Begin(p, name)
	if err == nil {
		err = f(*c)
	}
	if err != nil {
		panic(err)
	}
}

// operands turns the arguments of a routine into views. It marks as declined
// those that are invalid or empty, which are left to gonum.
type operands[T linalg.Float] struct{ declined bool }

func (o *operands[T]) require(ok bool) { o.declined = o.declined || !ok }

// matrix returns a view that is rows×cols after the transposition.
func (o *operands[T]) matrix(t blas.Transpose, rows, cols int, data []T, stride int) linalg.View[T] {
	if t == blas.Trans || t == blas.ConjTrans {
		return o.matrix(blas.NoTrans, cols, rows, data, stride).T()
	}
	o.require(t == blas.NoTrans && rows > 0 && cols > 0 && stride >= cols && len(data) >= cols && (len(data)-cols)/stride >= rows-1)
	return linalg.RowMajor(rows, cols, data, stride)
}

// vector returns a view of one column.
func (o *operands[T]) vector(n int, data []T, inc int) linalg.View[T] {
	return o.matrix(blas.NoTrans, n, 1, data, inc)
}

// input is vector, but copies one that runs backwards. Given those, gonum's ger
// and its float32 gemv go outside their operands.
func (o *operands[T]) input(n int, data []T, inc int) linalg.View[T] {
	v := o.vector(n, data, max(inc, -inc))
	if inc > 0 || o.declined {
		return v
	}
	forwards := make([]T, n)
	for i := range forwards {
		forwards[i] = v.At(n-1-i, 0)
	}
	return linalg.Column(forwards)
}

func (o *operands[T]) part(uplo blas.Uplo) linalg.Part {
	if uplo == blas.Upper {
		return linalg.Upper
	}
	o.require(uplo == blas.Lower)
	return linalg.Lower
}
