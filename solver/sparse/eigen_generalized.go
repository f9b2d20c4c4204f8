package sparse

import (
	"cmp"
	"fmt"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
	"github.com/godpp/godpp/solver/internal/sparse/spectrum"
)

// GeneralizedEigenNear returns the k eigenvalues of K·x = λ·M·x that are nearest to shift, nearest
// first, and vectors for which xᵢᵀ·M·xⱼ is 1 if i = j and otherwise 0. With a shift of zero they are a
// structure's lowest modes of vibration, and each λ is the square of an angular frequency.
//
// Both matrices are symmetric. The mass M is positive semidefinite, so unknowns may have no
// mass; k is then at most the number of finite eigenvalues. The stiffness K may be singular,
// as for a free body, or indefinite, as with Lagrange multipliers. The units of the unknowns do not matter.
//
// The method, cost, checks and errors are those of [SymmetricEigenNear]. In addition, the inertia of one or two
// more factorizations shows that no nearer eigenvalue is missed, and unless M is diagonally
// dominant one more checks it. If it has a negative eigenvalue, the error is solver.ErrNotPositiveDefinite.
// An unknown with neither stiffness nor mass gives solver.ErrSingular.
func GeneralizedEigenNear[T Float](p policy.Policy, stiffness, mass *CSR[T], shift float64, k int, o EigenOptions) (values []T, vectors [][]T, err error) {
	const fn = "sparse.GeneralizedEigenNear"
	c, err := beginPencil(p, fn, stiffness.open(), mass.open(), o)
	if err != nil {
		return nil, nil, err
	}
	if err := o.validSearch(fn, mass.open().Rows, k, shift); err != nil || k == 0 {
		return nil, nil, cmp.Or(err, c.Err())
	}
	m, err := newPencil(c, stiffness.open(), mass.open(), o)
	if err != nil {
		return nil, nil, err
	}
	pairs, err := m.Nearest(shift, k, o.tolerance(scalar.Epsilon[T]()), cmp.Or(o.MaxIterations, defaultEigenIterations))
	return realPairs[T](fn, pairs, err)
}

// CountGeneralizedEigenvalues returns how many finite eigenvalues of K·x = λ·M·x lie in [lo, hi], with their
// multiplicities. The matrices are as for [GeneralizedEigenNear], and the margins and errors as for
// [CountEigenvalues]. It takes two L·D·Lᵀ factorizations for each end, which may be infinite.
//
// Once M's diagonal is scaled to 1, an eigenvalue counts as infinite if it is some 1e10 times the largest row of K.
func CountGeneralizedEigenvalues[T Float](p policy.Policy, stiffness, mass *CSR[T], lo, hi float64, o EigenOptions) (int, error) {
	const fn = "sparse.CountGeneralizedEigenvalues"
	c, err := beginPencil(p, fn, stiffness.open(), mass.open(), o)
	if err != nil {
		return 0, err
	}
	if !(lo <= hi) {
		return 0, check.Invalid(fn, "lo is %v and hi is %v, which are not the ends of an interval", lo, hi)
	}
	m, err := newPencil(c, stiffness.open(), mass.open(), o)
	if err != nil {
		return 0, err
	}
	return m.Count(complex(lo, 0), complex(hi, 0))
}

func beginPencil[T Float](p policy.Policy, fn string, stiffness, mass *csr.Matrix[T], o EigenOptions) (*call.Call, error) {
	shapes := check.First(csr.Readable(fn, "stiffness", stiffness), csr.Readable(fn, "mass", mass))
	if shapes == nil && (stiffness.Rows != stiffness.Cols || mass.Rows != stiffness.Rows || mass.Cols != stiffness.Rows) {
		shapes = check.Invalid(fn, "stiffness is %dx%d and mass is %dx%d, but they must be square and of one size", stiffness.Rows, stiffness.Cols, mass.Rows, mass.Cols)
	}
	c, err := csr.BeginSymmetric(p, fn, stiffness, shapes, o.valid(fn))
	if err != nil {
		return nil, err
	}
	if err = csr.Finite(c, mass); err == nil {
		err = csr.Symmetric(c, mass)
	}
	if err != nil {
		return nil, fmt.Errorf("%w, in the mass matrix", err)
	}
	return c, nil
}

func newPencil[T Float](c *call.Call, stiffness, mass *csr.Matrix[T], o EigenOptions) (*spectrum.Matrix, error) {
	c.SetMemoryLimit(o.MemoryLimit)
	return spectrum.NewPencil(c, csr.Convert[float64](stiffness), csr.Convert[float64](mass), scalar.Epsilon[T](), ordering.Method(o.Ordering))
}
