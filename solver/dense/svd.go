package dense

import (
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/spectral"
)

// SVDFactors holds A = U*diag(Values)*Vᵀ, with Vᴴ if it is complex. U and V have orthonormal columns.
type SVDFactors[T Number] struct {
	U      Matrix[T]
	Values []T // min(m, n) of them, descending; if T is complex, their imaginary parts are zero
	V      Matrix[T]

	_ struct{}
}

// SVD returns the thin singular value decomposition of the m×n a: with
// k = min(m, n), U is m×k and V is n×k. It takes O(mnk) operations, by divide and
// conquer, and mn + 6k² elements of scratch. Each value's error is a small
// multiple of the machine epsilon times the largest. Where the scales of the rows or
// columns would so cost the small values half their digits, a slower method keeps
// them. An iteration that does not end gives [solver.ErrNoConvergence].
func SVD[T Number](p policy.Policy, a Matrix[T]) (SVDFactors[T], error) {
	k := min(a.Rows, a.Cols)
	return svd(p, "dense.SVD", a, true, k, k)
}

// FullSVD is [SVD] with U and V completed to squares, m×m and n×n.
func FullSVD[T Number](p policy.Policy, a Matrix[T]) (SVDFactors[T], error) {
	return svd(p, "dense.FullSVD", a, true, a.Rows, a.Cols)
}

// SingularValues is [SVD] without the vectors, in 8n³/3 operations for a square a.
func SingularValues[T Number](p policy.Policy, a Matrix[T]) ([]T, error) {
	f, err := svd(p, "dense.SingularValues", a, false, 0, 0)
	return f.Values, err
}

func svd[T Number](p policy.Policy, fn string, a Matrix[T], vectors bool, uCols, vCols int) (f SVDFactors[T], err error) {
	refusal := call.Refusal(p, a.valid(fn, "a"), allocatable[T](fn, a.Rows, uCols), allocatable[T](fn, a.Cols, vCols))
	if p.IsGPU() {
		if err := onGPU(p, fn, func(g card[T]) error { f = g.svd(a, vectors, uCols, vCols); return nil }, refusal); err != nil {
			return SVDFactors[T]{}, err
		}
		return f, nil
	}
	c, err := call.Begin(p, fn, refusal)
	if err != nil {
		return f, err
	}
	if requireFinite(c, "a", a.view()); c.Err() != nil {
		return f, c.Err()
	}
	if f.Values = make([]T, min(a.Rows, a.Cols)); vectors {
		f.U, f.V = New[T](a.Rows, uCols, nil), New[T](a.Cols, vCols, nil)
	}
	tall, long, short := a.view(), f.U.view(), f.V.view()
	if a.Cols > a.Rows {
		tall, long, short = tall.H(), short, long
	}
	work, loan := linalg.Temp[T](c, tall.Rows, tall.Cols)
	defer loan.Return()
	linalg.Copy(c, work, tall)
	spectral.SVD(c, f.Values, long, short, work)
	requireNoOverflow(c, linalg.Column(f.Values))
	return result(c, f)
}
