package sparse

import (
	"cmp"
	"fmt"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/subspace"
)

// A SpectrumEnd says which eigenvalues [SymmetricEigenExtreme] and [EigenExtreme] find.
type SpectrumEnd int

// The ends of a spectrum. For the eigenvalues of least magnitude, which lie inside it, call [EigenNear].
const (
	LargestMagnitude SpectrumEnd = iota
	LargestReal                  // the rightmost
	SmallestReal                 // the leftmost
)

// SymmetricEigenExtreme returns the k eigenvalues at one end of the spectrum of a symmetric n×n operator, the
// most extreme first, and an orthonormal eigenvector for each. A repeated eigenvalue appears as often as it occurs.
//
// It factors nothing. It runs the block Lanczos method with thick restarts, in float64, with about 4·k + 40 vectors,
// or twice as many if it is slow, and applies a to one vector at a time. The products are the more, the
// closer the wanted eigenvalues lie beside the width of the spectrum. If a can be factored, [SymmetricEigenNear] is then faster.
//
// Each residual is checked with a fresh product. If rounding leaves an eigenvalue uncertain by 1e-5 of itself (or 100 times
// the tolerance) and by 1e-8 of the smallest row (1e-5 in float32), as huge entries can, the error is solver.ErrIllConditioned, with no
// result. The others are a's own, [ErrNotSymmetric], [ErrMemoryLimit], solver.ErrNotFinite and solver.ErrNoConvergence.
func SymmetricEigenExtreme[T Float](p policy.Policy, a Operator[T], n int, end SpectrumEnd, k int, o EigenOptions) (values []T, vectors [][]T, err error) {
	const fn = "sparse.SymmetricEigenExtreme"
	pairs, err := eigenExtreme(p, fn, a, subspace.Problem{N: n, Wanted: k, Goal: subspace.Goal(end), Symmetric: true}, o)
	return realPairs[T](fn, pairs, err)
}

// EigenExtreme is [SymmetricEigenExtreme] for any square operator, by the Krylov-Schur method. The vectors are
// right eigenvectors of unit norm. Of a conjugate pair, the one above the real axis comes first.
//
// A small residual does not prove an eigenvalue of such an operator, so a second search, from other random vectors, must
// agree with the first. An operator that is far from normal fails that, with solver.ErrIllConditioned.
// [EigenNear] can balance a matrix, and so solves many of those.
func EigenExtreme[T Float](p policy.Policy, a Operator[T], n int, end SpectrumEnd, k int, o EigenOptions) (values []complex128, vectors [][]complex128, err error) {
	const fn = "sparse.EigenExtreme"
	pairs, err := eigenExtreme(p, fn, a, subspace.Problem{N: n, Wanted: k, Goal: subspace.Goal(end)}, o)
	return complexPairs(fn, pairs, err)
}

func eigenExtreme[T Float](p policy.Policy, fn string, a Operator[T], problem subspace.Problem, o EigenOptions) ([]subspace.Pair, error) {
	const defaultIterations = 10_000
	n := problem.N
	c, err := call.Begin(p, fn, validExtreme(fn, a, n, SpectrumEnd(problem.Goal)), o.valid(fn), o.validSearch(fn, n, problem.Wanted, 0))
	if err != nil {
		return nil, err
	}
	if stored, ok := a.(*CSR[T]); ok {
		if err := checkValues(c, nil, stored.open(), nil, problem.Symmetric); err != nil {
			return nil, err
		}
	}
	if problem.Wanted == 0 {
		return nil, c.Err()
	}
	var in, out []T // made by the first product, once the size is known to be affordable
	problem.Apply = func(c call.Call, y, x []float64) error {
		if in == nil {
			in, out = make([]T, n), make([]T, n)
		}
		linalg.Convert(linalg.Column(in).T(), linalg.Column(x).T())
		if err := a.Apply(p, out, in); err != nil {
			return err
		}
		linalg.Convert(linalg.Column(y).T(), linalg.Column(out).T())
		return csr.FiniteVector(&c, "a product", y)
	}
	problem.Precision = scalar.Epsilon[T]()
	problem.Tolerance, problem.MaxIterations = o.tolerance(problem.Precision), cmp.Or(o.MaxIterations, defaultIterations)
	c.SetMemoryLimit(o.MemoryLimit)
	return subspace.Extreme(c, problem, fmt.Errorf("%s: %w", fn, ErrNotSymmetric))
}

func validExtreme[T Float](fn string, a Operator[T], n int, end SpectrumEnd) error {
	if end < LargestMagnitude || end > SmallestReal {
		return check.Invalid(fn, "end is %d, which is not a SpectrumEnd", end)
	}
	switch a := a.(type) {
	case *CSR[T]:
		if err := csr.Square(fn, a.open()); err != nil {
			return err
		}
		if rows := a.open().Rows; rows != n {
			return check.Invalid(fn, "n is %d, but a has %d rows", n, rows)
		}
	case OperatorFunc[T]:
		if a == nil {
			return check.NotNil(fn, "a", true)
		}
	}
	return check.First(check.NotNil(fn, "a", a == nil), check.NotNegative(fn, "n", n))
}
