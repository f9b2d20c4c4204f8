// Package refactor solves a sequence of sparse systems that share a pattern, as
// in circuit simulation and Newton's method.
//
// The first matrix gets a full LU factorization. Later ones reuse its ordering,
// its pivots and its memory, so they cost the arithmetic alone. When new values
// make the old pivots unsafe, a solver notices and pivots afresh.
package refactor

import (
	"errors"
	"fmt"
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
	"github.com/godpp/godpp/solver/internal/sparse/sparselu"
	"github.com/godpp/godpp/solver/sparse"
)

// ErrNotFactored is the error of a solve after a refactorization that failed. It comes wrapped with that failure.
var ErrNotFactored = errors.New("the last refactorization failed")

// A Solver holds the LU factors of the latest matrix. Solves may run
// concurrently, but [Solver.Refactor] needs exclusive use. Make one with [New],
// [NewWith] or [FromFactors]; it keeps no reference to a matrix's values.
type Solver[T sparse.Float] struct {
	pattern     csr.Pattern
	factors     *sparselu.Replay[T]
	memoryLimit int64
	repivots    int
	failure     error
}

func open[T sparse.Float](a *sparse.CSR[T]) *csr.Matrix[T] { return csr.Open((*csr.Sealed[T])(a)) }

// New analyzes and factors the square matrix a, as [sparse.LU] does, and with its errors.
func New[T sparse.Float](p policy.Policy, a *sparse.CSR[T]) (*Solver[T], error) {
	return newSolver("refactor.New", p, open(a), sparse.Options{})
}

// NewWith is [New] with options for the ordering, the pivots and the memory.
func NewWith[T sparse.Float](p policy.Policy, a *sparse.CSR[T], o sparse.Options) (*Solver[T], error) {
	return newSolver("refactor.NewWith", p, open(a), o)
}

func newSolver[T sparse.Float](fn string, p policy.Policy, a *csr.Matrix[T], o sparse.Options) (*Solver[T], error) {
	if err := check.First(csr.Enter(fn, p), csr.FiniteSquare(fn, a)); err != nil {
		return nil, err
	}
	method, given, err := ordering.Settings{
		Ordering: ordering.Method(o.Ordering), Permutation: o.Permutation, PivotThreshold: o.PivotThreshold, MemoryLimit: o.MemoryLimit,
	}.Resolve(fn, a.Cols)
	if err != nil {
		return nil, err
	}
	analysis, err := sparselu.Analyze(fn, p, a, method, given)
	if err != nil {
		return nil, err
	}
	analysis.Keep()
	first, err := sparselu.Factor(p, analysis, a, o.PivotThreshold, csr.Control{Func: fn, MemoryLimit: o.MemoryLimit})
	if err != nil {
		return nil, err
	}
	factors, err := sparselu.NewReplay(p, first)
	if err != nil {
		return nil, err
	}
	return &Solver[T]{pattern: a.Pattern, factors: factors, memoryLimit: o.MemoryLimit}, nil
}

// FromFactors returns a solver that starts from a factorization made elsewhere,
// without factoring: sparse.Permute(p, a, rows, cols) must equal L·U. l is lower
// triangular, and its diagonal of ones need not be stored; u is upper triangular.
// They may lack entries that are zero. A nil permutation is the identity.
//
// The factors are copied, and refused if a trial solve shows that they are not a's.
func FromFactors[T sparse.Float](p policy.Policy, a, l, u *sparse.CSR[T], rows, cols []int) (*Solver[T], error) {
	const fn = "refactor.FromFactors"
	m := open(a)
	if err := check.First(csr.Enter(fn, p), csr.FiniteSquare(fn, m)); err != nil {
		return nil, err
	}
	rowOrder, errRows := csr.Permutation(fn, "rows", rows, m.Rows)
	colOrder, errCols := csr.Permutation(fn, "cols", cols, m.Cols)
	if err := check.First(errRows, errCols, checkTriangle(fn, "l", open(l), m.Rows, true), checkTriangle(fn, "u", open(u), m.Rows, false)); err != nil {
		return nil, err
	}
	factors, err := sparselu.FromFactors(p, m, open(l), open(u), rowOrder, colOrder, csr.Control{Func: fn})
	if err != nil {
		return nil, err
	}

	x, b := make([]T, m.Rows), make([]T, m.Rows)
	for i := range x {
		x[i] = T(2 + math.Sin(float64(i)))
	}
	if err := sparse.MulVec(p, b, a, x); err != nil {
		return nil, err
	}
	if err := factors.Solve(p, x, b); err != nil {
		return nil, err
	}
	backward, err := sparse.BackwardError(p, a, x, b)
	if err != nil {
		return nil, err
	}
	if !(backward <= math.Sqrt(micro.Epsilon[T]())) {
		return nil, check.Invalid(fn, "l and u are not the factors of a under rows and cols: a solve has a backward error of %.1e", backward)
	}
	return &Solver[T]{pattern: m.Pattern, factors: factors}, nil
}

func checkTriangle[T sparse.Float](fn, name string, t *csr.Matrix[T], n int, unitLower bool) error {
	if t == nil {
		return check.NotNil(fn, name, true)
	}
	if t.Rows != n || t.Cols != n {
		return check.Invalid(fn, "%s is %dx%d but a is %dx%d", name, t.Rows, t.Cols, n, n)
	}
	for i := range n {
		for k, j := range t.Row(i) {
			switch v, j := t.RowValues(i)[k], int(j); {
			case i == j && unitLower && v != 1:
				return check.Invalid(fn, "%s has %v at (%d, %d), not 1", name, v, i, j)
			case i != j && (j > i) == unitLower && v != 0:
				return check.Invalid(fn, "%s has %v at (%d, %d), outside its triangle", name, v, i, j)
			}
		}
	}
	return csr.Finite(fn, t)
}

// Refactor replaces the factors by those of a, which has the first matrix's
// pattern and new values. It runs on the caller, and does not allocate.
//
// If a pivot has become zero, or ten times too small for the threshold, or the
// entries of U have grown large, it factors a with fresh pivots instead, which
// allocates, and counts that in [Solver.Repivots].
//
// The errors are sparse.ErrPatternChanged, sparse.ErrMemoryLimit,
// solver.ErrNotFinite and solver.ErrSingular. After any error, solves give
// [ErrNotFactored] until a call succeeds.
func (s *Solver[T]) Refactor(p policy.Policy, a *sparse.CSR[T]) error {
	const fn = "refactor.Solver.Refactor"
	m := open(a)
	if s.failure = check.First(csr.Enter(fn, p), csr.SamePattern(fn, m, &s.pattern)); s.failure != nil {
		return s.failure
	}
	return s.refactor(fn, p, m.Val)
}

var errInterrupted = errors.New("it did not finish")

func (s *Solver[T]) refactor(fn string, p policy.Policy, values []T) error {
	s.failure = errInterrupted // stands if a progress callback panics
	ok, err := s.factors.Refactor(p, values)
	if err == nil && !ok {
		err = s.repivot(fn, p, values)
	}
	s.failure = err
	return err
}

func (s *Solver[T]) repivot(fn string, p policy.Policy, values []T) error {
	a := &csr.Matrix[T]{Pattern: s.pattern, Val: values}
	if err := csr.Finite(fn, a); err != nil {
		return err
	}
	factors, err := s.factors.Repivot(p, a, csr.Control{Func: fn, MemoryLimit: s.memoryLimit})
	if err != nil {
		return err
	}
	s.factors = factors
	s.repivots++
	return nil
}

// Repivots returns how many calls of Refactor have had to choose fresh pivots.
func (s *Solver[T]) Repivots() int { return s.repivots }

// Entries returns the number of entries in the factors, which fresh pivots can change.
func (s *Solver[T]) Entries() int64 { return s.factors.Entries() }

// Solve returns the solution of A·x = b for the latest matrix, in one pass over
// the factors. It does not refine, or notice a matrix that is singular to within
// rounding; [sparse.BackwardError] checks an answer, and [sparse.Solve] does both.
// A b or x that is not finite gives solver.ErrNotFinite.
func (s *Solver[T]) Solve(p policy.Policy, b []T) ([]T, error) {
	x := make([]T, s.pattern.Rows)
	if err := s.solve("refactor.Solver.Solve", p, x, b, (*sparselu.Factors[T]).Solve); err != nil {
		return nil, err
	}
	return x, nil
}

// SolveInto is Solve into x, which may be b, without allocating.
func (s *Solver[T]) SolveInto(p policy.Policy, x, b []T) error {
	return s.solve("refactor.Solver.SolveInto", p, x, b, (*sparselu.Factors[T]).Solve)
}

// SolveTransposedInto is SolveInto for Aᵀ·x = b.
func (s *Solver[T]) SolveTransposedInto(p policy.Policy, x, b []T) error {
	return s.solve("refactor.Solver.SolveTransposedInto", p, x, b, (*sparselu.Factors[T]).SolveTransposed)
}

func (s *Solver[T]) solve(fn string, p policy.Policy, x, b []T, solve func(*sparselu.Factors[T], policy.Policy, []T, []T) error) error {
	if err := csr.Enter(fn, p); err != nil { // earlier work on a stream may replace the factors
		return err
	}
	if s.failure != nil {
		return fmt.Errorf("%s: %w: %w", fn, ErrNotFactored, s.failure)
	}
	return csr.Solve(fn, p.Sequential(), x, s.pattern.Rows, b, s.pattern.Rows, func(p policy.Policy, x, b []T) error {
		return solve(&s.factors.Factors, p, x, b)
	})
}

// Clone returns an independent solver in the same state. The two share the
// analysis and the factors' pattern, so it costs a copy of the values.
func (s *Solver[T]) Clone() *Solver[T] {
	clone := *s
	clone.factors = s.factors.Clone()
	return &clone
}
