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
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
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
type Solver[T sparse.Number] struct {
	pattern     csr.Pattern
	factors     *sparselu.Replay[T]
	screen      screen[T]
	memoryLimit int64
	repivots    int
	outcome     call.Outcome
}

func open[T sparse.Number](a *sparse.CSR[T]) *csr.Matrix[T] { return csr.Open((*csr.Sealed[T])(a)) }

// New analyzes and factors the square matrix a, as [sparse.LU] does, and with its errors.
func New[T sparse.Number](p policy.Policy, a *sparse.CSR[T]) (*Solver[T], error) {
	return newSolver("refactor.New", p, open(a), sparse.Options{})
}

// NewWith is [New] with options for the ordering, the pivots and the memory.
func NewWith[T sparse.Number](p policy.Policy, a *sparse.CSR[T], o sparse.Options) (*Solver[T], error) {
	return newSolver("refactor.NewWith", p, open(a), o)
}

func newSolver[T sparse.Number](fn string, p policy.Policy, a *csr.Matrix[T], o sparse.Options) (*Solver[T], error) {
	settings := ordering.Settings{
		Ordering: ordering.Method(o.Ordering), Permutation: o.Permutation, PivotThreshold: o.PivotThreshold, MemoryLimit: o.MemoryLimit,
	}
	c, err := csr.BeginSquare(p, fn, a, settings.Valid(fn))
	if err != nil {
		return nil, err
	}
	method, given, err := settings.Resolve(c, a.Cols)
	if err != nil {
		return nil, err
	}
	analysis, err := sparselu.Analyze(c, a, method, given)
	if err != nil {
		return nil, err
	}
	analysis.Keep()
	first, err := sparselu.Factor(c, analysis, a, o.PivotThreshold)
	if err != nil {
		return nil, err
	}
	factors, err := sparselu.NewReplay(c, first)
	if err != nil {
		return nil, err
	}
	return start(c, a, factors, o.MemoryLimit)
}

// start returns a solver that has the given factors of a.
func start[T sparse.Number](c *call.Call, a *csr.Matrix[T], factors *sparselu.Replay[T], memoryLimit int64) (*Solver[T], error) {
	s := &Solver[T]{pattern: a.Pattern, memoryLimit: memoryLimit}
	if err := s.adopt(c, a, factors); err != nil {
		return nil, err
	}
	return s, nil
}

// adopt takes over factors of a whose pivots are new.
func (s *Solver[T]) adopt(c *call.Call, a *csr.Matrix[T], factors *sparselu.Replay[T]) error {
	s.factors = factors
	s.screen.attach(&factors.Factors)
	return s.screen.judge(c, &factors.Factors, a)
}

// FromFactors returns a solver that starts from a factorization made elsewhere,
// without factoring: sparse.Permute(p, a, rows, cols) must equal L·U. l is lower
// triangular, and its diagonal of ones need not be stored; u is upper triangular.
// They may lack entries that are zero. A nil permutation is the identity.
//
// The factors are copied, and refused if a trial solve shows that they are not a's.
func FromFactors[T sparse.Number](p policy.Policy, a, l, u *sparse.CSR[T], rows, cols []int) (*Solver[T], error) {
	const fn = "refactor.FromFactors"
	m := open(a)
	c, err := csr.BeginSquare(p, fn, m, csr.Readable(fn, "l", open(l)), csr.Readable(fn, "u", open(u)))
	if err != nil {
		return nil, err
	}
	rowOrder, errRows := csr.Permutation(c, "rows", rows, m.Rows)
	colOrder, errCols := csr.Permutation(c, "cols", cols, m.Cols)
	if err := check.First(errRows, errCols, checkTriangle(c, "l", open(l), m.Rows, true), checkTriangle(c, "u", open(u), m.Rows, false)); err != nil {
		return nil, err
	}
	factors, err := sparselu.FromFactors(c, m, open(l), open(u), rowOrder, colOrder)
	if err != nil {
		return nil, err
	}

	x, b := make([]T, m.Rows), make([]T, m.Rows)
	for i := range x {
		x[i] = scalar.FromFloat[T](2 + math.Sin(float64(i)))
	}
	if err := sparse.MulVec(p, b, a, x); err != nil {
		return nil, err
	}
	if err := factors.Solve(*c, x, b); err != nil {
		return nil, err
	}
	backward, err := sparse.BackwardError(p, a, x, b)
	if err != nil {
		return nil, err
	}
	if !(backward <= math.Sqrt(scalar.Epsilon[T]())) {
		return nil, check.Invalid(fn, "l and u are not the factors of a under rows and cols: a solve has a backward error of %.1e", backward)
	}
	return start(c, m, factors, 0)
}

func checkTriangle[T sparse.Number](c *call.Call, name string, t *csr.Matrix[T], n int, unitLower bool) error {
	fn := c.Name()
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
	return csr.Finite(c, t)
}

// Refactor replaces the factors by those of a, which has the first matrix's
// pattern and new values. It runs on the caller, and does not allocate
// unless the matrix is near to singular or badly scaled.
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
	return s.outcome.Run(p, fn, csr.SamePattern(fn, m, &s.pattern), func(c call.Call) error { return s.refactor(&c, m.Val) })
}

func (s *Solver[T]) refactor(c *call.Call, values []T) error {
	ok, err := s.factors.Refactor(c, values)
	switch {
	case err != nil:
		return err
	case ok:
		return s.screen.update(c, &s.factors.Factors, &csr.Matrix[T]{Pattern: s.pattern, Val: values})
	}
	return s.repivot(*c, values)
}

// repivot takes its call by value, which keeps that of a plain refactorization off the heap.
func (s *Solver[T]) repivot(c call.Call, values []T) error {
	a := &csr.Matrix[T]{Pattern: s.pattern, Val: values}
	if err := csr.Finite(&c, a); err != nil {
		return err
	}
	c.SetMemoryLimit(s.memoryLimit)
	factors, err := s.factors.Repivot(&c, a)
	if err != nil {
		return err
	}
	s.repivots++
	return s.adopt(&c, a, factors)
}

// Repivots returns how many calls of Refactor have had to choose fresh pivots.
func (s *Solver[T]) Repivots() int { return s.repivots }

// Entries returns the number of entries in the factors, which fresh pivots can change.
func (s *Solver[T]) Entries() int64 { return s.factors.Entries() }

// Solve returns the solution of A·x = b for the latest matrix, in one pass over the
// factors. If A is near to singular or badly scaled, it also refines and checks x, and may
// return it with solver.ErrIllConditioned. A b or x that is not finite gives solver.ErrNotFinite.
func (s *Solver[T]) Solve(p policy.Policy, b []T) ([]T, error) {
	x := make([]T, s.pattern.Rows)
	err := s.solve("refactor.Solver.Solve", p, x, b, false)
	if err != nil && !errors.Is(err, solver.ErrIllConditioned) {
		return nil, err
	}
	return x, err
}

// SolveInto is Solve into x, which may be b, without allocating.
func (s *Solver[T]) SolveInto(p policy.Policy, x, b []T) error {
	return s.solve("refactor.Solver.SolveInto", p, x, b, false)
}

// SolveTransposedInto is SolveInto for Aᵀ·x = b.
func (s *Solver[T]) SolveTransposedInto(p policy.Policy, x, b []T) error {
	return s.solve("refactor.Solver.SolveTransposedInto", p, x, b, true)
}

func (s *Solver[T]) solve(fn string, p policy.Policy, x, b []T, transposed bool) error {
	c, err := call.Begin(p, fn)
	if err != nil {
		return err
	}
	return s.substitute(c, x, b, transposed)
}

func (s *Solver[T]) substitute(c *call.Call, x, b []T, transposed bool) error {
	if err := s.outcome.Err(); err != nil {
		return fmt.Errorf("%s: %w: %w", c.Name(), ErrNotFactored, err)
	}
	if err := csr.ValidVectors(c.Name(), x, s.pattern.Rows, b, s.pattern.Rows); err != nil {
		return err
	}
	return s.screen.solve(c, x, b, transposed)
}

// Clone returns an independent solver in the same state. The two share the
// analysis and the factors' pattern, so it costs a copy of the values.
func (s *Solver[T]) Clone() *Solver[T] {
	clone := &Solver[T]{pattern: s.pattern, factors: s.factors.Clone(), memoryLimit: s.memoryLimit, repivots: s.repivots}
	clone.screen.attach(&clone.factors.Factors)
	clone.screen.copyFrom(&s.screen)
	clone.outcome.Set(s.outcome.Err())
	return clone
}

// As in package sparse, an instance here lets a program inline the small functions of internal packages.
var _ = New[float64]
