package dense

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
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
