package refactor

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/sparselu"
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
func (s *Batch[T]) Len() int { return len(s.systems) }

// System returns system k itself, not a copy. It panics if k is out of range.
func (s *Batch[T]) System(k int) *Solver[T] { return s.systems[k] }

// Refactor is [Solver.Refactor] for each system k, with the values values[k],
// which are in the order of [sparse.CSR.Values]. If the call is refused or
// cancelled, each system that it did not finish gives [ErrNotFactored] in a solve.
func (s *Batch[T]) Refactor(p policy.Policy, status []error, values [][]T) error {
	const fn = "refactor.Batch.Refactor"
	err := check.First(csr.Enter(fn, p), csr.Batch(fn, "values", values, s.Len(), len(s.pattern.Idx)))
	for _, system := range s.systems {
		system.failure = errInterrupted // for those that the call does not reach
	}
	if err != nil {
		return err
	}
	return csr.EachSystem(fn, p, s.Len(), status, func(p policy.Policy, k int) error { return s.systems[k].refactor(fn, p, values[k]) })
}

// SolveInto is [Solver.SolveInto] for each system k, from b[k] into x[k]. One that
// fails gets NaN. x[k] may be b[k], but must not overlap any other of the vectors.
func (s *Batch[T]) SolveInto(p policy.Policy, x [][]T, status []error, b [][]T) error {
	const fn = "refactor.Batch.SolveInto"
	if err := check.First(csr.Enter(fn, p), csr.Batch(fn, "x", x, s.Len(), s.pattern.Rows), csr.Batch(fn, "b", b, s.Len(), s.pattern.Rows)); err != nil {
		return err
	}
	return csr.EachSystem(fn, p, s.Len(), status, func(p policy.Policy, k int) error {
		return csr.Spoil(x[k], s.systems[k].solve(fn, p, x[k], b[k], (*sparselu.Factors[T]).Solve))
	})
}
