package dense

import (
	"fmt"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/dense/spectral"
)

// EigenFactors holds the solutions of a symmetric eigenproblem.
type EigenFactors[T Float] struct {
	Values  []T       // ascending
	Vectors Matrix[T] // column j belongs to Values[j]

	_ struct{}
}

// Eigen returns the eigenvalues and orthonormal eigenvectors of the symmetric
// matrix in the upper triangle of a. It takes at most 5n³ operations, by divide
// and conquer, and 5n² elements of scratch. Each value's error is a small multiple
// of the machine epsilon times the largest magnitude among them. Where mixed units or a
// penalty would so cost the small values half their digits, a slower method keeps
// them. It can fail as [SVD] can.
func Eigen[T Float](p policy.Policy, a Matrix[T]) (EigenFactors[T], error) {
	return eigen(p, "dense.Eigen", a, nil, true)
}

// Eigenvalues is [Eigen] without the vectors, in 4n³/3 operations.
func Eigenvalues[T Float](p policy.Policy, a Matrix[T]) ([]T, error) {
	f, err := eigen(p, "dense.Eigenvalues", a, nil, false)
	return f.Values, err
}

// GeneralizedEigen solves a*x = λ*b*x for the symmetric matrices in the upper
// triangles of a and b. b must be positive definite, as for [Cholesky], and errors
// grow with its condition number. The vectors satisfy Xᵀ*b*X = I. It takes 10n³/3
// operations more than [Eigen].
func GeneralizedEigen[T Float](p policy.Policy, a, b Matrix[T]) (EigenFactors[T], error) {
	return eigen(p, "dense.GeneralizedEigen", a, &b, true)
}

// GeneralizedEigenvalues is [GeneralizedEigen] without the vectors.
func GeneralizedEigenvalues[T Float](p policy.Policy, a, b Matrix[T]) ([]T, error) {
	f, err := eigen(p, "dense.GeneralizedEigenvalues", a, &b, false)
	return f.Values, err
}

func eigen[T Float](p policy.Policy, fn string, a Matrix[T], b *Matrix[T], vectors bool) (f EigenFactors[T], err error) {
	n := a.Rows
	if err = a.validSquare(fn, "a"); b != nil {
		err = check.First(err, b.validShape(fn, "b", n, n))
	}
	c, err := call.Begin(p, fn, err)
	if err != nil {
		return f, err
	}
	work, loan := linalg.Temp[T](c, n, n)
	defer loan.Return()
	normPass[T]{src: a.view(), part: linalg.Upper, dst: work}.check(c, "a", make([]T, n))
	var u linalg.Triangle[T]
	if b != nil {
		u = toStandardForm(c, work, b.view())
	}
	if err := c.Err(); err != nil {
		return f, err
	}
	if f.Values = make([]T, n); vectors {
		f.Vectors = New[T](n, n, nil)
	}
	spectral.Eigen(c, f.Values, f.Vectors.view(), work)
	requireNoOverflow(c, linalg.Column(f.Values))
	if b != nil {
		linalg.Solve(c, u, f.Vectors.view())
		requireNoOverflow(c, f.Vectors.view())
	}
	return result(c, f)
}

// toStandardForm overwrites a with U⁻ᵀ*a*U⁻¹, where b = Uᵀ*U, and returns U.
func toStandardForm[T Float](c *call.Call, a, b linalg.View[T]) linalg.Triangle[T] {
	f := blankCholesky(linalg.NewPadded[T](b.Rows, b.Cols))
	u, units := f.a.Upper(), make([]T, b.Rows)
	if f.factorCopy(c, "b", b); c.Err() != nil {
		return u
	}
	// In these units b has a diagonal of ones.
	for i := range units {
		units[i] = 1 / micro.Sqrt(b.At(i, i))
	}
	if amplification(c, f.method, units, units, nil, false)*micro.Epsilon[T]() >= 1 {
		c.Fail(fmt.Errorf("%s: %w: b is singular to within rounding", c.Name(), solver.ErrNotPositiveDefinite))
	}
	linalg.CopyPart(linalg.Upper, a.T(), a)
	linalg.Solve(c, u.T(), a)
	linalg.Solve(c, u.T(), a.T())
	requireNoOverflow(c, a)
	return u
}
