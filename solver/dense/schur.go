package dense

import (
	"fmt"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/schur"
)

// SchurFactors holds the real Schur form A = Z*T*Zᵀ. Z is orthogonal. T is upper triangular but
// for a 2×2 block on the diagonal for each conjugate pair, which has equal diagonal elements.
type SchurFactors[T Float] struct {
	T, Z   Matrix[T]
	Values []complex128 // along the diagonal of T; of a pair, the one above the real axis is first

	_ struct{}
}

// Schur returns the real Schur form of the square a, at the cost of [UnsymmetricEigen] and with
// its errors. Z must stay orthogonal, so a is permuted but not scaled: if its units
// are mixed, [UnsymmetricEigenvalues] gives more accurate values.
func Schur[T Float](p policy.Policy, a Matrix[T]) (SchurFactors[T], error) {
	const fn = "dense.Schur"
	c, err := call.Begin(p, fn, a.validSquare(fn, "a"))
	if err != nil {
		return SchurFactors[T]{}, err
	}
	return schurFactors[T](c, schur.Decompose(c, finiteFloat64(c, "a", a.view())))
}

// Reorder returns the Schur form in which the values that are flagged come first, and their
// number. So many columns of its Z span their invariant subspace. A pair moves if either of its values
// is flagged. It takes O(n) operations for each two values that pass each other. If two
// are too close for that to be accurate, the error is [solver.ErrIllConditioned].
func (f SchurFactors[T]) Reorder(p policy.Policy, first []bool) (reordered SchurFactors[T], count int, err error) {
	const fn = "dense.SchurFactors.Reorder"
	n := f.T.Rows
	if err = call.Refusal(p, f.T.validSquare(fn, "T"), f.Z.validShape(fn, "Z", n, n)); err == nil && len(first) != n {
		err = check.Invalid(fn, "first has %d flags, but there are %d values", len(first), n)
	}
	c, err := call.Begin(p, fn, err, call.OnHost(fn, "first", first))
	if err != nil {
		return reordered, 0, err
	}
	t, z := finiteFloat64(c, "T", f.T.view()), finiteFloat64(c, "Z", f.Z.view())
	form := schur.Form{T: linalg.Clone(c, t), Zt: linalg.Clone(c, z.T())}
	if row := form.FirstMalformedRow(); row >= 0 {
		c.Fail(check.Invalid(fn, "T is not in real Schur form at row %d", row))
	}
	count, ok := form.Reorder(c, first)
	if !ok {
		c.Fail(fmt.Errorf("%s: %w: two eigenvalues are too close to exchange", fn, solver.ErrIllConditioned))
	}
	if reordered, err = schurFactors[T](c, form); err != nil {
		count = 0
	}
	return reordered, count, err
}

func schurFactors[T Float](c *call.Call, form schur.Form) (f SchurFactors[T], err error) {
	if c.Err() != nil {
		return f, c.Err()
	}
	f.T, f.Z, f.Values = matrixOf(converted[T](c, form.T)), matrixOf(converted[T](c, form.Zt.T())), form.Values()
	requireNoOverflow(c, f.T.view())
	return result(c, f)
}

// finiteFloat64 returns the argument called name in float64, for reading, and fails the call unless it is finite.
func finiteFloat64[T Float](c *call.Call, name string, a linalg.View[T]) linalg.View[float64] {
	requireFinite(c, name, a)
	if same, ok := any(a).(linalg.View[float64]); ok {
		return same
	}
	return converted[float64](c, a)
}

// converted returns a row-major copy of a in another precision.
func converted[D, S Float](c *call.Call, a linalg.View[S]) linalg.View[D] {
	if same, ok := any(a).(linalg.View[D]); ok {
		return linalg.Clone(c, same)
	}
	dst := linalg.New[D](a.Rows, a.Cols)
	linalg.EachBand(c, dst, func(lo, hi int) { linalg.Convert(dst.RowRange(lo, hi), a.RowRange(lo, hi)) })
	return dst
}
