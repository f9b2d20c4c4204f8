package sparse

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
	"github.com/godpp/godpp/solver/internal/sparse/spectrum"
)

// EigenOptions adjusts the eigenvalue functions. The zero value gives the defaults.
type EigenOptions struct {
	// Tolerance is the residual of each pair relative to its eigenvalue: as a pair of the
	// shifted inverse, if there is a shift. With zero it is ε^(2/3): 3.7e-11, or 2.4e-5 in float32.
	Tolerance float64
	// MaxIterations limits each search, with zero to 500, or to 10,000 for an [Operator].
	// An iteration is k+2 solves or products.
	MaxIterations int
	// Ordering and MemoryLimit are for the factorizations, as in [Options].
	// For an [Operator] there are none, and MemoryLimit is for the vectors.
	Ordering    Ordering
	MemoryLimit int64

	_ struct{}
}

func (o EigenOptions) valid(fn string) error {
	return Options{Ordering: o.Ordering, MemoryLimit: o.MemoryLimit}.valid(fn)
}

func (o EigenOptions) validSearch(fn string, n, k int, shift float64) error {
	switch {
	case k < 0 || k > n:
		return check.Invalid(fn, "k is %d, outside [0, %d]", k, n)
	case !scalar.IsFinite(shift):
		return check.Invalid(fn, "shift is %v", shift)
	case !(o.Tolerance >= 0):
		return check.Invalid(fn, "Tolerance is %v, not zero or more", o.Tolerance)
	}
	return check.NotNegative(fn, "MaxIterations", o.MaxIterations)
}

const defaultEigenIterations = 500

func (o EigenOptions) tolerance(epsilon float64) float64 {
	return cmp.Or(o.Tolerance, math.Pow(epsilon, 2.0/3))
}

func (o EigenOptions) prepare(c *call.Call, a *csr.Matrix[float64], symmetric bool) (*spectrum.Matrix, error) {
	c.SetMemoryLimit(o.MemoryLimit)
	return spectrum.New(c, a, symmetric, ordering.Method(o.Ordering))
}

// SymmetricEigenNear returns the k eigenvalues of a symmetric matrix that are
// nearest to shift, nearest first, and an orthonormal eigenvector for each. A
// repeated eigenvalue appears as often as it occurs. The shift may be an eigenvalue.
//
// It factors A - shift·I and runs a restarted block Krylov method on the inverse,
// in float64, with about 8·k + 40 vectors, or up to eight times as many if it stalls. It
// factors again for about every factor of 1e5 between the distances of the k from the shift.
// A shift far from a tight cluster of eigenvalues is the slowest case.
//
// Each pair is checked against each row at that row's own size, so huge entries
// do not swamp small eigenvalues. If rounding leaves a value uncertain, or could
// hide a nearer one, the error is solver.ErrIllConditioned, with no result. The others
// are [ErrNotSymmetric], [ErrMemoryLimit], solver.ErrNotFinite and solver.ErrNoConvergence.
func SymmetricEigenNear[T Float](p policy.Policy, a *CSR[T], shift float64, k int, o EigenOptions) (values []T, vectors [][]T, err error) {
	const fn = "sparse.SymmetricEigenNear"
	c, err := csr.BeginSymmetric(p, fn, a.open(), o.valid(fn))
	if err != nil {
		return nil, nil, err
	}
	pairs, err := eigenNear(c, csr.Convert[float64](a.open()), true, shift, k, o, scalar.Epsilon[T]())
	return realPairs[T](fn, pairs, err)
}

// realPairs rounds the result of a search, unless that failed.
func realPairs[T Float](fn string, pairs []spectrum.Pair, failure error) (values []T, vectors [][]T, err error) {
	if failure != nil {
		return nil, nil, failure
	}
	for _, pair := range pairs {
		value, vector := T(real(pair.Value)), make([]T, len(pair.Real))
		for i, v := range pair.Real {
			vector[i] = T(v)
		}
		if !scalar.IsFinite(value) || !scalar.IsFinite(csr.MaxAbs(vector)) {
			return nil, nil, errEigenvalueOverflows(fn)
		}
		values, vectors = append(values, value), append(vectors, vector)
	}
	return values, vectors, nil
}

// EigenNear is [SymmetricEigenNear] for any square matrix. The vectors are right
// eigenvectors of unit norm. Of a conjugate pair, the one above the real axis comes first.
// Rounding can turn a repeated real eigenvalue into such a pair, close to the axis.
//
// The values come from the irreducible blocks of a, balanced by a diagonal similarity, so
// the units of its rows and columns do not matter. A second search finds the left eigenvectors,
// which tell each value's error and correct it. If about 1e-5 of the value and of its distance
// from the shift stays uncertain, as for a highly defective one, the error is solver.ErrIllConditioned.
// If a is reducible or far from normal, a vector can cost one more factorization.
func EigenNear[T Float](p policy.Policy, a *CSR[T], shift float64, k int, o EigenOptions) (values []complex128, vectors [][]complex128, err error) {
	const fn = "sparse.EigenNear"
	c, err := csr.BeginSquare(p, fn, a.open(), o.valid(fn))
	if err != nil {
		return nil, nil, err
	}
	pairs, err := eigenNear(c, csr.Convert[float64](a.open()), false, shift, k, o, scalar.Epsilon[T]())
	return complexPairs(fn, pairs, err)
}

// complexPairs is [realPairs] for a matrix that may not be symmetric.
func complexPairs(fn string, pairs []spectrum.Pair, failure error) (values []complex128, vectors [][]complex128, err error) {
	if failure != nil {
		return nil, nil, failure
	}
	for _, pair := range pairs {
		if cmplx.IsInf(pair.Value) {
			return nil, nil, errEigenvalueOverflows(fn)
		}
		vector := make([]complex128, len(pair.Real))
		for i, v := range pair.Real {
			if vector[i] = complex(v, 0); pair.Imag != nil {
				vector[i] = complex(v, pair.Imag[i])
			}
		}
		values, vectors = append(values, pair.Value), append(vectors, vector)
	}
	return values, vectors, nil
}

func errEigenvalueOverflows(fn string) error {
	return fmt.Errorf("%s: %w: an eigenvalue or its vector overflows", fn, solver.ErrNotFinite)
}

func eigenNear(c *call.Call, a *csr.Matrix[float64], symmetric bool, shift float64, k int, o EigenOptions, epsilon float64) ([]spectrum.Pair, error) {
	if err := o.validSearch(c.Name(), a.Rows, k, shift); err != nil || k == 0 {
		return nil, cmp.Or(err, c.Err())
	}
	m, err := o.prepare(c, a, symmetric)
	if err != nil {
		return nil, err
	}
	return m.Nearest(shift, k, o.tolerance(epsilon), cmp.Or(o.MaxIterations, defaultEigenIterations))
}

// CountEigenvalues returns how many eigenvalues of a square matrix, with their
// multiplicities, lie in the closed box whose bottom left and top right corners
// in the complex plane are lo and hi. The box may be flat, or infinite. Of the
// options it uses Ordering and MemoryLimit.
//
// For a symmetric matrix it reads the inertia of an L·D·Lᵀ factorization at each
// finite edge, or of two if the rows differ greatly in size. For any other it balances the
// irreducible blocks, and follows the phase of det(A - z·I) round the box. That takes
// tens to thousands of complex LU factorizations, more as more eigenvalues lie near the edge.
//
// So that rounding loses no eigenvalue on an edge, one counts if it is outside by less
// than 1e-14 of the size of the rows in which its vector lives. For an unsymmetric matrix
// that is 1e-12, and up to 1e-7 of the eigenvalue.
// If large rows cancel, so that this margin matters and is not small beside the box, the error is
// solver.ErrIllConditioned. If an eigenvalue is too sensitive to be placed, it is solver.ErrNoConvergence.
func CountEigenvalues[T Float](p policy.Policy, a *CSR[T], lo, hi complex128, o EigenOptions) (int, error) {
	const fn = "sparse.CountEigenvalues"
	c, err := csr.BeginSquare(p, fn, a.open(), o.valid(fn))
	if err != nil {
		return 0, err
	}
	if !(real(lo) <= real(hi) && imag(lo) <= imag(hi)) {
		return 0, check.Invalid(fn, "lo is %v and hi is %v, which are not the bottom left and top right of a box", lo, hi)
	}
	m, err := o.prepare(c, csr.Convert[float64](a.open()), csr.Symmetric(c, a.open()) == nil)
	if err != nil {
		return 0, err
	}
	return m.Count(lo, hi)
}
