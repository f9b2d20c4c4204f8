package dense

import (
	"math"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// LUFactors holds P*A = L*U, for a unit lower triangular L and an upper triangular U.
type LUFactors[T Number] struct {
	square[T]
	pivots []int
}

// LU factors the square a with partial pivoting, in 2n³/3 operations. A pivot
// that is zero, or within a few rounding errors of it, gives [solver.ErrSingular]
// with its column. If rounding hides that, or the elements grow too much, a solve
// gives [solver.ErrIllConditioned].
//
// Rows or columns of very different sizes mislead the pivoting. For such a matrix it
// keeps a copy, with which solves refine their solutions, in about three times the time.
func LU[T Number](p policy.Policy, a Matrix[T]) (*LUFactors[T], error) {
	return newLU(p, "dense.LU", a, false)
}

// LUInPlace is [LU], but overwrites a with L and U, which the result refers to.
// Its scratch is a few panels, unless it needs that copy.
func LUInPlace[T Number](p policy.Policy, a Matrix[T]) (*LUFactors[T], error) {
	return newLU(p, "dense.LUInPlace", a, true)
}

func newLU[T Number](p policy.Policy, fn string, a Matrix[T], inPlace bool) (*LUFactors[T], error) {
	if err := call.Refusal(p, a.validSquare(fn, "a")); err != nil {
		return nil, err
	}
	s := newPlacement(p, linalg.Full, a, inPlace)
	m := lu[T]{s.host, make([]int, a.Rows)}
	f := &LUFactors[T]{square[T]{a: m.a, method: m, refines: true, accuracy: newAccuracy[T](linalg.Full, a.Rows)}, m.pivots}
	f.place(s)
	if err := f.factor(p, fn, a); err != nil {
		return nil, err
	}
	return f, nil
}

// SolveTransposedInPlace is SolveInPlace for Aᵀ*x = b.
func (f *LUFactors[T]) SolveTransposedInPlace(p policy.Policy, b Matrix[T]) error {
	return f.solveInPlace(p, "dense.SolveTransposedInPlace", b.view().Conj(), b, Transposed)
}

// SolveConjugateTransposedInPlace is SolveInPlace for Aᴴ*x = b.
func (f *LUFactors[T]) SolveConjugateTransposedInPlace(p policy.Policy, b Matrix[T]) error {
	return f.solveInPlace(p, "dense.SolveConjugateTransposedInPlace", b.view(), b, Transposed)
}

// L returns a copy of the lower factor.
func (f *LUFactors[T]) L() Matrix[T] { return unitLower(f.onHost()) }

// U returns a copy of the upper factor.
func (f *LUFactors[T]) U() Matrix[T] { return copyOf(linalg.Upper, f.onHost()) }

// Permutation returns P as a list: row i of L*U is row Permutation()[i] of A.
func (f *LUFactors[T]) Permutation() []int { return permutation(f.pivots) }

type lu[T Number] struct {
	a      linalg.View[T]
	pivots []int
}

// eliminate fails only if a pivot is exactly zero or overflows.
func (m lu[T]) eliminate(c *call.Call) {
	switch failed := factor.LU(c, m.a, m.pivots); {
	case failed == factor.Success:
	case m.a.At(failed, failed) == 0:
		failAt(c, failed, solver.ErrSingular)
	default:
		failAt(c, failed, errOverflow)
	}
}

func (m lu[T]) factor(c call.Call, rootNorm float64) error {
	m.eliminate(&c)
	for k := 0; k < m.a.Rows && c.Err() == nil; k++ {
		pivot := m.a.At(k, k)
		if !isNoise(pivot, float64(k)*rootNorm*rootNorm) {
			continue
		}
		terms := 0.0
		for j, l := range m.a.Row(k)[:k] {
			terms += scalar.Abs1(l) * scalar.Abs1(m.a.At(j, k))
		}
		if isNoise(pivot, min(terms, math.MaxFloat64)) {
			failAt(&c, k, solver.ErrSingular)
		}
	}
	return c.Err()
}

func (m lu[T]) solve(c call.Call, b linalg.View[T], transposed bool) error {
	if transposed {
		linalg.Solve(&c, m.a.Upper().H(), b)
		linalg.Solve(&c, m.a.UnitLower().H(), b)
		factor.Restore(b, m.pivots)
	} else {
		factor.SolveLU(&c, m.a, m.pivots, b)
	}
	return c.Err()
}

func (m lu[T]) termSizes(c call.Call, sizes, x []T, transposed bool) {
	if transposed {
		factor.Exchange(linalg.Column(x), m.pivots, 0, len(x))
		rowNorms(&c, sizes, m.a.UnitLower().T(), x)
		rowMaxima(&c, x, m.a.Upper().T(), sizes)
	} else {
		rowNorms(&c, sizes, m.a.Upper(), x)
		rowMaxima(&c, x, m.a.UnitLower(), sizes)
		factor.Restore(linalg.Column(x), m.pivots)
	}
	copy(sizes, x)
}

func (m lu[T]) determinant(i int) (x, y T) {
	if m.pivots[i] != i {
		return m.a.At(i, i), -1
	}
	return m.a.At(i, i), 1
}
