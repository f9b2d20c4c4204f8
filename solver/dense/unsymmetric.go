package dense

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/schur"
)

// UnsymmetricEigenvalues returns the eigenvalues of any square matrix, by ascending real part.
// A conjugate pair is adjacent, with the one above the real axis first. It takes about 10n³
// operations, by the multishift QR algorithm in float64, and 2n² of those as scratch.
//
// Each irreducible block of a is balanced by a diagonal similarity, so the units of the unknowns
// do not matter. A value's error is then about the machine epsilon times the norm of its
// block and its own condition number, which is large if it is nearly defective. An iteration that
// does not end gives [solver.ErrNoConvergence].
func UnsymmetricEigenvalues[T Float](p policy.Policy, a Matrix[T]) ([]complex128, error) {
	const fn = "dense.UnsymmetricEigenvalues"
	c, err := call.Begin(p, fn, a.validSquare(fn, "a"))
	if err != nil {
		return nil, err
	}
	values, _ := sortedValues(c, schur.Eigen(c, finiteFloat64(c, "a", a.view()), false, false).Values)
	return result(c, values)
}

// sortedValues returns the values in the public order, and where each came from.
func sortedValues(c *call.Call, values []complex128) (sorted []complex128, order []int) {
	sorted, order = make([]complex128, len(values)), make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Or(cmp.Compare(real(values[i]), real(values[j])), cmp.Compare(math.Abs(imag(values[i])), math.Abs(imag(values[j]))))
	})
	for j, i := range order {
		if sorted[j] = values[i]; cmplx.IsInf(sorted[j]) {
			c.Fail(fmt.Errorf("%s: %w", c.Name(), errOverflow))
		}
	}
	return sorted, order
}

// UnsymmetricEigenFactors holds the solutions of an unsymmetric eigenproblem. Column j of each
// matrix belongs to Values[j], has length 1, and has a largest element that is real and positive.
// Where a repeated value lacks independent vectors, its columns are nearly parallel.
type UnsymmetricEigenFactors struct {
	Values      []complex128       // in the order of [UnsymmetricEigenvalues], and with the same bits
	Vectors     Matrix[complex128] // A*x = λ*x
	LeftVectors Matrix[complex128] // yᴴ*A = λ*yᴴ; empty unless from [TwoSidedEigen]

	_ struct{}
}

// UnsymmetricEigen is [UnsymmetricEigenvalues] with the right eigenvectors, in about 25n³ operations
// and 5n² float64 of scratch. Where balancing changed the units, each vector is checked against a
// itself, and refined by inverse iteration if its residual is more than a few rounding errors.
func UnsymmetricEigen[T Float](p policy.Policy, a Matrix[T]) (UnsymmetricEigenFactors, error) {
	return unsymmetricEigen(p, "dense.UnsymmetricEigen", a, false)
}

// TwoSidedEigen is [UnsymmetricEigen] with the left eigenvectors too, in 2n³ operations more.
// The condition number of a simple eigenvalue is 1/|yᴴ*x|.
func TwoSidedEigen[T Float](p policy.Policy, a Matrix[T]) (UnsymmetricEigenFactors, error) {
	return unsymmetricEigen(p, "dense.TwoSidedEigen", a, true)
}

func unsymmetricEigen[T Float](p policy.Policy, fn string, a Matrix[T], left bool) (f UnsymmetricEigenFactors, err error) {
	c, err := call.Begin(p, fn, a.validSquare(fn, "a"), allocatable[complex128](fn, a.Rows, a.Cols))
	if err != nil {
		return f, err
	}
	e := schur.Eigen(c, finiteFloat64(c, "a", a.view()), left, true)
	values, order := sortedValues(c, e.Values)
	if c.Err() != nil {
		return f, c.Err()
	}
	if f.Values, f.Vectors = values, complexColumns(c, e.Right, e.Values, order); left {
		f.LeftVectors = complexColumns(c, e.Left, e.Values, order)
	}
	return result(c, f)
}

// complexColumns unpacks the vectors in the rows of vt, in the given order.
func complexColumns(c *call.Call, vt linalg.View[float64], values []complex128, order []int) Matrix[complex128] {
	const band = 32
	n := len(order)
	columns := New[complex128](n, n, nil)
	c.Split(n, band, 4*n*call.ElementWork, func(lo, hi int) {
		for j, k := range order {
			for i := lo; i < hi; i++ {
				v := complex(vt.At(k, i), 0)
				if imag(values[k]) > 0 {
					v = complex(real(v), vt.At(k+1, i))
				} else if imag(values[k]) < 0 {
					v = complex(vt.At(k-1, i), -real(v))
				}
				columns.Data[i*n+j] = v
			}
		}
	})
	return columns
}
