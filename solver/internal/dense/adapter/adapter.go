// Package adapter holds what the implementations of gonum's BLAS and LAPACK
// interfaces share: running under a policy with no error to return, and reading arguments.
package adapter

import (
	"context"

	"gonum.org/v1/gonum/blas"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// A Runner runs routines under a policy, or if it is zero under policy.Seq. It is one
// pointer, so that an interface holds it directly and calls its methods with no wrapper.
type Runner struct{ target *target }

type target struct {
	policy policy.Policy
	queued bool // whether a call must take a turn on a device, which may refuse it
}

// NewRunner returns a Runner for p without its context.
func NewRunner(p policy.Policy) Runner {
	p = p.WithContext(context.Background())
	return Runner{&target{p, !p.Inline()}}
}

// Run does f as a call, and panics with its error.
func (r Runner) Run(name string, f func(c call.Call) error) {
	p := policy.Seq
	if r.target != nil {
		p = r.target.policy
	}
	c, err := call.Begin(p, name)
	if err == nil {
		err = f(*c)
	}
	if err != nil {
		panic(err)
	}
}

// Small returns its argument, which says that a routine is too small to be worth a call
// to [Runner.Run]. Then it takes the routine's turn on a device, so that size changes nothing else.
func (r Runner) Small(small bool) bool {
	if small && r.target != nil && r.target.queued {
		r.takeTurn()
	}
	return small
}

//go:noinline
func (r Runner) takeTurn() { r.Run("gonum", func(call.Call) error { return nil }) }

// Operands turns the arguments of a routine into views. It declines those that are
// invalid or empty, which are left to gonum.
type Operands[T linalg.Float] struct{ Declined bool }

// Require declines the arguments unless ok.
func (o *Operands[T]) Require(ok bool) { o.Declined = o.Declined || !ok }

// Matrix returns a view that is rows×cols after the transposition.
func (o *Operands[T]) Matrix(t blas.Transpose, rows, cols int, data []T, stride int) linalg.View[T] {
	if t == blas.Trans || t == blas.ConjTrans {
		return o.Matrix(blas.NoTrans, cols, rows, data, stride).T()
	}
	o.Require(t == blas.NoTrans && rows > 0 && cols > 0 && stride >= cols && len(data) >= cols && (len(data)-cols)/stride >= rows-1)
	if err := call.OnHost("BLAS or LAPACK", "an operand", data); err != nil {
		panic(err)
	}
	return linalg.RowMajor(rows, cols, data, stride)
}

// Part returns the triangle that uplo names.
func (o *Operands[T]) Part(uplo blas.Uplo) linalg.Part {
	if uplo == blas.Upper {
		return linalg.Upper
	}
	o.Require(uplo == blas.Lower)
	return linalg.Lower
}

// Triangle returns a triangular matrix of order n, after the transposition.
func (o *Operands[T]) Triangle(uplo blas.Uplo, t blas.Transpose, diag blas.Diag, n int, data []T, stride int) linalg.Triangle[T] {
	o.Require(diag == blas.Unit || diag == blas.NonUnit)
	part := o.Part(uplo)
	if t != blas.NoTrans {
		part = part.T()
	}
	return linalg.Triangle[T]{View: o.Matrix(t, n, n, data, stride), Part: part, Unit: diag == blas.Unit}
}
