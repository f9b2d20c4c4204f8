package sparse

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Triangular says which triangular system [SolveTriangular] takes from a matrix.
// As in package dense, the zero value is the upper triangle with its stored diagonal.
type Triangular struct {
	Lower        bool // use the lower triangle
	UnitDiagonal bool // take the diagonal as ones, whatever is stored
	Transposed   bool // solve with the triangle's transpose
	Conjugated   bool // solve with its conjugate, or if Transposed is set too, its conjugate transpose

	_ struct{}
}

// SolveTriangular solves T·x = b by substitution, where T is a triangle of the
// square matrix a; entries in the other triangle are ignored. x may be b. It
// runs on the caller, in linear time. A zero on the diagonal gives [solver.ErrSingular].
func SolveTriangular[T Number](p policy.Policy, x []T, a *CSR[T], b []T, t Triangular) error {
	const fn = "sparse.SolveTriangular"
	m := a.open()
	if err := call.Refusal(p, csr.Square(fn, m)); err != nil {
		return err
	}
	c, err := call.Begin(p, fn, check.Disjoint(fn, "x", x, "the values of a", m.Val), csr.ValidVectors(fn, x, m.Rows, b, m.Rows))
	if err != nil {
		return err
	}
	loan := call.Borrow[int](c, m.Rows)
	defer loan.Return()
	s := substitution[T]{m, loan.Data}
	for i := range m.Rows {
		at, found := m.Find(i, i)
		if !t.UnitDiagonal && (!found || m.Val[at] == 0) {
			return csr.AtColumn(fn, int32(i), solver.ErrSingular)
		}
		s.diagonal[i] = at
	}
	return csr.Solve(c, x, b, func(c call.Call, x, b []T) error {
		copy(x, b)
		return s.solve(&c, x, t)
	})
}

// A substitution is a square matrix that knows where its rows meet the diagonal.
type substitution[T Number] struct {
	*csr.Matrix[T]
	diagonal []int // the position of entry (i, i), or where it would be
}

func (s substitution[T]) solve(c *call.Call, x []T, t Triangular) error {
	if t.Conjugated {
		csr.Conjugate(x)
		defer csr.Conjugate(x)
	}
	return s.substitute(c, x, t)
}

func (s substitution[T]) substitute(c *call.Call, x []T, t Triangular) error {
	i, step := 0, 1
	if t.Lower == t.Transposed {
		i, step = s.Rows-1, -1
	}
	for ; i >= 0 && i < s.Rows; i += step {
		d := s.diagonal[i]
		lo, hi := s.Ptr[i], d
		if !t.Lower {
			if lo, hi = d, s.Ptr[i+1]; lo < hi && int(s.Idx[lo]) == i {
				lo++
			}
		}
		columns, values, xi := s.Idx[lo:hi], s.Val[lo:hi], x[i]
		switch {
		case t.Transposed:
		case !scalar.IsDouble[T]() && len(columns) > shortSum:
			xi -= wideDot(columns, values, x)
		default:
			for k, j := range columns {
				xi -= values[k] * x[j]
			}
		}
		if !t.UnitDiagonal {
			xi /= s.Val[d]
		}
		x[i] = xi
		if t.Transposed {
			for k, j := range columns {
				x[j] -= values[k] * xi
			}
		}
		if err := c.Spend(hi - lo); err != nil {
			return err
		}
	}
	return nil
}
