package sparse

import (
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Jacobi returns the preconditioner that divides by a's diagonal, in parallel.
// A zero there gives solver.ErrSingular. Like [IC0] and [ILU0], it copies what it
// needs of a, is safe for concurrent use, and can be applied in place.
func Jacobi[T Number](p policy.Policy, a *CSR[T]) (Operator[T], error) {
	const fn = "sparse.Jacobi"
	diagonal, err := diagonalOf(p, fn, a.open())
	if err != nil {
		return nil, err
	}
	if i := slices.Index(diagonal, 0); i >= 0 {
		return nil, zeroPivot(fn, i)
	}
	return jacobi[T](diagonal), nil
}

func diagonalOf[T Number](p policy.Policy, fn string, a *csr.Matrix[T]) ([]T, error) {
	if p.IsGPU() {
		return diagonalOnGPU(p, fn, a)
	}
	if _, err := csr.BeginSquare(p, fn, a); err != nil {
		return nil, err
	}
	diagonal := make([]T, a.Rows)
	for i := range diagonal {
		diagonal[i] = a.At(i, i)
	}
	return diagonal, nil
}

// A jacobi is a diagonal to divide by.
type jacobi[T Number] []T

func (diagonal jacobi[T]) Apply(p policy.Policy, y, x []T) error {
	const fn = "sparse.Jacobi"
	if err := checkApply(p, fn, len(diagonal), y, x); err != nil {
		return err
	}
	if p.IsGPU() {
		return divideOnGPU(p, fn, y, x, diagonal)
	}
	return p.Run(entryJob(fn, len(y)), func(t policy.Tile) {
		for i := t.Lo; i < t.Hi; i++ {
			y[i] = x[i] / diagonal[i]
		}
	})
}

func checkApply[T Number](p policy.Policy, fn string, n int, y, x []T) error {
	return call.Refusal(p, csr.Length(fn, "y", y, n), csr.Length(fn, "x", x, n), check.InPlaceOrDisjoint(fn, "y", y, "x", x))
}

func zeroPivot(fn string, i int) error {
	return csr.AtColumn(fn, int32(i), fmt.Errorf("the preconditioner's %w", solver.ErrSingular))
}

func preconditioner[T Number](fn string, n int, apply OperatorFunc[T]) OperatorFunc[T] {
	return func(p policy.Policy, y, x []T) error {
		if err := checkApply(p, fn, n, y, x); err != nil {
			return err
		}
		return apply(p, y, x)
	}
}

// twoSolves returns the preconditioner that solves with two triangles of s in turn.
func twoSolves[T Number](fn string, s substitution[T], first, second Triangular) Operator[T] {
	return preconditioner(fn, s.Rows, func(p policy.Policy, y, x []T) error {
		c, err := call.Begin(p, fn)
		if err != nil {
			return err
		}
		copy(y, x)
		if err := s.solve(c, y, first); err != nil {
			return err
		}
		return s.solve(c, y, second)
	})
}

// ILU0 returns the preconditioner from an LU factorization that keeps to a's own
// pattern and does not pivot. Making and applying it run on the caller. A pivot
// that is missing or zero gives solver.ErrSingular; [Match] can cure the first.
func ILU0[T Number](p policy.Policy, a *CSR[T]) (Operator[T], error) {
	const fn = "sparse.ILU0"
	c, err := csr.BeginSquare(p, fn, a.open())
	if err != nil {
		return nil, err
	}
	m := a.Clone().open()
	s := substitution[T]{m, make([]int, m.Rows)}
	place := make([]int, m.Rows) // one past the position of each column's latest entry
	for i := range m.Rows {
		start := m.Ptr[i]
		for k, j := range m.Row(i) {
			place[j] = start + k + 1
		}
		if place[i] <= start {
			return nil, zeroPivot(fn, i)
		}
		s.diagonal[i] = place[i] - 1
		for at := start; at < s.diagonal[i]; at++ {
			j := m.Idx[at]
			m.Val[at] /= m.Val[s.diagonal[j]]
			if err := c.Spend(s.eliminate(i, at, place)); err != nil {
				return nil, err
			}
		}
		if m.Val[s.diagonal[i]] == 0 {
			return nil, zeroPivot(fn, i)
		}
	}
	if err := check.First(csr.Finite(c, m), c.Err()); err != nil {
		return nil, err
	}
	return twoSolves(fn, s, Triangular{Lower: true, UnitDiagonal: true}, Triangular{}), nil
}

// searchRatio is how much longer than another a row must be for a search to beat a scan of it.
// Without searches, one dense row would make an incomplete factorization quadratic.
const searchRatio = 16

// eliminate takes the multiplier at the given position in row i times its row of U from the
// rest of row i, and returns the work done. place is one past the position of each column in row i.
func (s substitution[T]) eliminate(i, at int, place []int) (work int) {
	j, multiplier := int(s.Idx[at]), s.Val[at]
	first, end, rest := s.diagonal[j]+1, s.Ptr[j+1], s.Ptr[i+1]-at-1
	if (end-first)/searchRatio > rest {
		for to := at + 1; to < s.Ptr[i+1]; to++ {
			if from, found := s.Find(j, int(s.Idx[to])); found {
				s.Val[to] -= multiplier * s.Val[from]
			}
		}
		return searchRatio * rest
	}
	for from := first; from < end; from++ {
		if to := place[s.Idx[from]]; to > s.Ptr[i] {
			s.Val[to-1] -= multiplier * s.Val[from]
		}
	}
	return end - first
}

// IC0 returns the preconditioner from a Cholesky factorization that keeps to the
// pattern of the symmetric or Hermitian matrix a. Making and applying it run on the caller.
//
// That factorization can fail even for a positive definite matrix, and then IC0
// enlarges the diagonal until it succeeds (Manteuffel 1980). It gives
// solver.ErrNotPositiveDefinite only for a matrix that is certainly not.
func IC0[T Number](p policy.Policy, a *CSR[T]) (Operator[T], error) {
	const fn = "sparse.IC0"
	m := a.open()
	c, err := csr.BeginHermitian(p, fn, m)
	if err != nil {
		return nil, err
	}
	l := csr.Empty[T](m.Cols, (len(m.Val)+m.Rows)/2)
	s := substitution[T]{&l, make([]int, m.Rows)}
	for i := range m.Rows {
		at, found := m.Find(i, i)
		if !found || scalar.Real(m.Val[at]) <= 0 {
			return nil, csr.AtColumn(fn, int32(i), solver.ErrNotPositiveDefinite)
		}
		l.Idx, l.Val = append(l.Idx, m.Idx[m.Ptr[i]:at+1]...), append(l.Val, m.Val[m.Ptr[i]:at+1]...)
		l.Rows, l.Ptr, s.diagonal[i] = i+1, append(l.Ptr, len(l.Idx)), len(l.Idx)-1
	}
	lower := slices.Clone(l.Val)
	for shift := 0.0; ; shift = max(4*shift, 1e-3) {
		bad, err := s.incompleteCholesky(c, scalar.FromFloat[T](1+shift))
		switch {
		case err != nil:
			return nil, err
		case bad == csr.None:
			return twoSolves(fn, s, Triangular{Lower: true}, Triangular{Lower: true, Transposed: true, Conjugated: true}), nil
		case shift > float64(m.Rows): // a positive definite matrix would be diagonally dominant by now
			return nil, csr.AtColumn(fn, int32(bad), solver.ErrNotPositiveDefinite)
		}
		copy(l.Val, lower)
	}
}

// incompleteCholesky factors a lower triangle in place, with its diagonal times
// boost. It returns the first row whose pivot is not positive, or csr.None.
func (s substitution[T]) incompleteCholesky(c *call.Call, boost T) (bad int, err error) {
	row := make([]T, s.Rows) // the conjugate of the part of row i that is done
	for i, d := range s.diagonal {
		pivot := boost * s.Val[d]
		for at := s.Ptr[i]; at < d; at++ {
			j := int(s.Idx[at])
			overlap, work := s.overlap(i, at, row)
			v := (s.Val[at] - scalar.Conj(overlap)) / s.Val[s.diagonal[j]]
			s.Val[at], row[j], pivot = v, scalar.Conj(v), pivot-v*scalar.Conj(v)
			if err := c.Spend(work); err != nil {
				return 0, err
			}
		}
		if !(scalar.Real(pivot) > 0) {
			return i, nil
		}
		s.Val[d] = scalar.FromFloat[T](math.Sqrt(scalar.Real(pivot)))
		for _, j := range s.Row(i) {
			row[j] = 0
		}
	}
	return csr.None, c.Err()
}

// overlap returns the product of the conjugate of row i, before the given position, with the row that
// the entry there names, and the work done. row holds that part of row i, spread out.
func (s substitution[T]) overlap(i, end int, row []T) (sum T, work int) {
	j, done := int(s.Idx[end]), end-s.Ptr[i]
	if length := len(s.Row(j)); length/searchRatio <= done {
		return csr.Dot(s.Matrix, j, row), length
	}
	for at := s.Ptr[i]; at < end; at++ {
		sum += s.At(j, int(s.Idx[at])) * scalar.Conj(s.Val[at])
	}
	return sum, searchRatio * done
}
