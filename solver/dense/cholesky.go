package dense

import (
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// CholeskyFactors holds A = Uᵀ*U, or if it is complex Uᴴ*U, for an upper triangular U.
type CholeskyFactors[T Number] struct{ square[T] }

// Cholesky factors the symmetric or Hermitian positive definite matrix in the upper
// triangle of a, in n³/3 operations. A pivot that is not positive, or is within a few
// rounding errors of zero, gives [solver.ErrNotPositiveDefinite] with its column.
// If rounding hides that, a solve gives [solver.ErrIllConditioned].
func Cholesky[T Number](p policy.Policy, a Matrix[T]) (*CholeskyFactors[T], error) {
	return newCholesky(p, "dense.Cholesky", a, false)
}

// CholeskyInPlace is [Cholesky], but overwrites the upper triangle of a with U,
// which the result refers to. Its scratch is a few panels.
func CholeskyInPlace[T Number](p policy.Policy, a Matrix[T]) (*CholeskyFactors[T], error) {
	return newCholesky(p, "dense.CholeskyInPlace", a, true)
}

func newCholesky[T Number](p policy.Policy, fn string, a Matrix[T], inPlace bool) (*CholeskyFactors[T], error) {
	if err := call.Refusal(p, a.validSquare(fn, "a")); err != nil {
		return nil, err
	}
	s := newPlacement(p, linalg.Upper, a, inPlace)
	f := blankCholesky(s.host)
	f.place(s)
	if err := f.factor(p, fn, a); err != nil {
		return nil, err
	}
	return f, nil
}

func blankCholesky[T Number](u linalg.View[T]) *CholeskyFactors[T] {
	return &CholeskyFactors[T]{square[T]{a: u, part: linalg.Upper, method: cholesky[T]{u}, accuracy: newAccuracy[T](linalg.Upper, u.Rows)}}
}

// U returns a copy of the factor.
func (f *CholeskyFactors[T]) U() Matrix[T] { return copyOf(linalg.Upper, f.onHost()) }

type cholesky[T Number] struct{ u linalg.View[T] }

func (m cholesky[T]) factor(c call.Call, _ float64) error {
	diagonal := call.Borrow[T](&c, m.u.Rows)
	defer diagonal.Return()
	for i := range diagonal.Data {
		diagonal.Data[i] = m.u.At(i, i)
	}
	if failed := factor.Cholesky(&c, m.u); failed != factor.Success {
		failAt(&c, failed, solver.ErrNotPositiveDefinite)
	}
	for i := 0; i < m.u.Rows && c.Err() == nil; i++ {
		if root := m.u.At(i, i); isNoise(root, scalar.Real(diagonal.Data[i])/scalar.Real(root)) {
			failAt(&c, i, solver.ErrNotPositiveDefinite)
		}
	}
	return c.Err()
}

func (m cholesky[T]) solve(c call.Call, b linalg.View[T], _ bool) error {
	factor.SolveCholesky(&c, m.u, b)
	return c.Err()
}

func (m cholesky[T]) termSizes(c call.Call, sizes, x []T, _ bool) {
	rowNorms(&c, sizes, m.u.Upper(), x)
	rowMaxima(&c, x, m.u.Upper().T(), sizes)
	copy(sizes, x)
}

func (m cholesky[T]) determinant(i int) (x, y T) { return m.u.At(i, i), m.u.At(i, i) }
