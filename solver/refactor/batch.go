package refactor

import (
	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/csr"
	"github.com/godpp/godpp/solver/internal/sparselu"
	"github.com/godpp/godpp/solver/sparse"
)

// A Batch holds the factors of many matrices of one pattern, and works on them
// in parallel. Each system pivots afresh by itself if it must.
//
// A system that fails gets its error in status[k], and spoils no other; the rest
// of status is set to nil. status itself may be nil. If any system fails, the
// error that a method returns counts them and wraps the first.
type Batch[T sparse.Float] struct {
	pattern csr.Pattern
	systems []*Solver[T]
}

// NewBatch returns a batch of n systems, each of which starts as a clone of s.
func NewBatch[T sparse.Float](p policy.Policy, s *Solver[T], n int) (*Batch[T], error) {
	const fn = "refactor.NewBatch"
	if err := check.First(check.NotNil(fn, "s", s == nil), check.Allocatable[Solver[T]](fn, "n", n)); err != nil {
		return nil, err
	}
	b := &Batch[T]{s.pattern, make([]*Solver[T], n)}
	err := csr.EachSystem(fn, p, n, nil, func(_ policy.Policy, k int) error {
		b.systems[k] = s.Clone()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Len returns the number of systems.
func (b *Batch[T]) Len() int { return len(b.systems) }

// System returns system k itself, not a copy. It panics if k is out of range.
func (b *Batch[T]) System(k int) *Solver[T] { return b.systems[k] }

// Refactor is [Solver.Refactor] for each system k, with the values values[k],
// which are in the order of [sparse.CSR.Values].
func (b *Batch[T]) Refactor(p policy.Policy, status []error, values [][]T) error {
	const fn = "refactor.Batch.Refactor"
	err := check.First(csr.Enter(fn, p), csr.Batch(fn, "values", values, b.Len(), len(b.pattern.Idx)))
	for _, s := range b.systems {
		s.failure = errInterrupted // for those that the call does not reach
	}
	if err != nil {
		return err
	}
	return csr.EachSystem(fn, p, b.Len(), status, func(p policy.Policy, k int) error { return b.systems[k].refactor(fn, p, values[k]) })
}

// SolveInto is [Solver.SolveInto] for each system k, from rhs[k] into x[k]. One that
// fails gets NaN. x[k] may be rhs[k], but must not overlap any other of the vectors.
func (b *Batch[T]) SolveInto(p policy.Policy, x [][]T, status []error, rhs [][]T) error {
	const fn = "refactor.Batch.SolveInto"
	if err := check.First(csr.Enter(fn, p), csr.Batch(fn, "x", x, b.Len(), b.pattern.Rows), csr.Batch(fn, "rhs", rhs, b.Len(), b.pattern.Rows)); err != nil {
		return err
	}
	return csr.EachSystem(fn, p, b.Len(), status, func(p policy.Policy, k int) error {
		return csr.Spoil(x[k], b.systems[k].solve(fn, p, x[k], rhs[k], (*sparselu.Factors[T]).Solve))
	})
}
