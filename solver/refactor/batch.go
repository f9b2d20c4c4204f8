package refactor

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/sparse"
)

// A Batch holds the factors of many matrices of one pattern, and works on them
// in parallel. Each system pivots afresh by itself if it must.
//
// A system that fails gets its error in status[k], and spoils no other; the rest
// of status is set to nil. status itself may be nil. If any system fails, the
// error that a method returns counts them and wraps the first.
type Batch[T sparse.Number] struct {
	pattern csr.Pattern
	systems []*Solver[T]
}

// NewBatch returns a batch of n systems, each of which starts as a clone of s.
func NewBatch[T sparse.Number](p policy.Policy, s *Solver[T], n int) (*Batch[T], error) {
	const fn = "refactor.NewBatch"
	c, err := call.Begin(p, fn, check.NotNil(fn, "s", s == nil), check.Allocatable[Solver[T]](fn, "n", n))
	if err != nil {
		return nil, err
	}
	b := &Batch[T]{s.pattern, make([]*Solver[T], n)}
	err = c.EachSystem(n, nil, func(_ *call.Call, k int) error {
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
	reached := make([]bool, s.Len())
	defer func() {
		for k, system := range s.systems {
			if !reached[k] {
				system.outcome.Set(call.ErrInterrupted)
			}
		}
	}()
	c, err := call.Begin(p, fn, call.ValidStatus(fn, status, s.Len()))
	if err != nil {
		return err
	}
	if err := csr.Batch(c, "values", values, s.Len(), len(s.pattern.Idx)); err != nil {
		return err
	}
	return c.EachSystem(s.Len(), status, func(c *call.Call, k int) error {
		reached[k] = true
		return s.systems[k].outcome.Record(func() error { return s.systems[k].refactor(c, values[k]) })
	})
}

// SolveInto is [Solver.SolveInto] for each system k, from b[k] into x[k]. One that
// fails gets NaN. x[k] may be b[k], but must not overlap any other of the vectors.
func (s *Batch[T]) SolveInto(p policy.Policy, x [][]T, status []error, b [][]T) error {
	const fn = "refactor.Batch.SolveInto"
	c, err := call.Begin(p, fn, call.ValidStatus(fn, status, s.Len()))
	if err != nil {
		return err
	}
	if err := check.First(csr.Batch(c, "x", x, s.Len(), s.pattern.Rows), csr.Batch(c, "b", b, s.Len(), s.pattern.Rows)); err != nil {
		return err
	}
	return c.EachSystem(s.Len(), status, func(c *call.Call, k int) error {
		return call.NaNOnError(x[k], s.systems[k].substitute(c, x[k], b[k], false))
	})
}
