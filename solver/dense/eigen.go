package dense

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/dense/spectral"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// EigenFactors holds the solutions of a symmetric or Hermitian eigenproblem.
type EigenFactors[T Number] struct {
	Values  []T       // ascending; if T is complex, their imaginary parts are zero
	Vectors Matrix[T] // column j belongs to Values[j]

	_ struct{}
}

// Eigen returns the eigenvalues and orthonormal eigenvectors of the symmetric or
// Hermitian matrix in the upper triangle of a. It takes at most 5n³ operations, by divide
// and conquer, and 5n² elements of scratch. Each value's error is a small multiple
// of the machine epsilon times the largest magnitude among them. Where mixed units or a
// penalty would so cost the small values half their digits, a slower method keeps
// them. It can fail as [SVD] can.
func Eigen[T Number](p policy.Policy, a Matrix[T]) (EigenFactors[T], error) {
	return eigen(p, "dense.Eigen", a, nil, true)
}

// Eigenvalues is [Eigen] without the vectors, in 4n³/3 operations.
func Eigenvalues[T Number](p policy.Policy, a Matrix[T]) ([]T, error) {
	f, err := eigen(p, "dense.Eigenvalues", a, nil, false)
	return f.Values, err
}

// GeneralizedEigen solves a*x = λ*b*x for the symmetric or Hermitian matrices in the upper
// triangles of a and b. b must be positive definite, as for [Cholesky], and errors
// grow with the condition number that it has once its diagonal is scaled to ones. The
// vectors satisfy Xᴴ*b*X = I. It takes 10n³/3 operations more than [Eigen], and keeps
// small values beside a penalty as that does.
func GeneralizedEigen[T Number](p policy.Policy, a, b Matrix[T]) (EigenFactors[T], error) {
	return eigen(p, "dense.GeneralizedEigen", a, &b, true)
}

// GeneralizedEigenvalues is [GeneralizedEigen] without the vectors.
func GeneralizedEigenvalues[T Number](p policy.Policy, a, b Matrix[T]) ([]T, error) {
	f, err := eigen(p, "dense.GeneralizedEigenvalues", a, &b, false)
	return f.Values, err
}

func eigen[T Number](p policy.Policy, fn string, a Matrix[T], b *Matrix[T], vectors bool) (f EigenFactors[T], err error) {
	n := a.Rows
	if err = call.Refusal(p, a.validSquare(fn, "a")); b != nil {
		err = call.Refusal(p, err, b.validShape(fn, "b", n, n))
	}
	if p.IsGPU() {
		if err := onGPU(p, fn, func(g card[T]) error { f = g.eigen(a, b, vectors); return nil }, err); err != nil {
			return EigenFactors[T]{}, err
		}
		return f, nil
	}
	c, err := call.Begin(p, fn, err)
	if err != nil {
		return f, err
	}
	work, loan := linalg.Temp[T](c, n, n)
	defer loan.Return()
	normPass[T]{src: a.view(), part: linalg.Upper, dst: work}.check(c, "a", make([]T, n))
	var u linalg.Triangle[T]
	var order []int
	if b != nil {
		u, order = toStandardForm(c, work, b.view())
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
	if order != nil && vectors {
		f.Vectors = matrixOf(unpermuted(f.Vectors.view(), order))
	}
	return result(c, f)
}

// toStandardForm overwrites a with U⁻ᴴ*a*U⁻¹, where b = Uᴴ*U, and returns U. If order
// is not nil, that is with the rows and columns of both matrices taken in that order.
func toStandardForm[T Number](c *call.Call, a, b linalg.View[T]) (u linalg.Triangle[T], order []int) {
	f := blankCholesky(linalg.NewPadded[T](b.Rows, b.Cols))
	u, diagonal := f.a.Upper(), make([]T, b.Rows)
	if f.factorCopy(c, "b", b); c.Err() != nil {
		return u, nil
	}
	for i := range diagonal {
		diagonal[i] = b.At(i, i)
	}
	units := requireDefinite(c, f.method, diagonal)
	// U⁻¹ spreads each index over the later ones, so a penalty must come last.
	if order = stiffestLast(a, units); order != nil {
		linalg.Copy(c, a, reordered(a, order))
		f.factorCopy(c, "b", reordered(b, order))
	}
	for i := range a.Rows {
		a.Set(i, i, scalar.FromFloat[T](scalar.Real(a.At(i, i))))
	}
	linalg.CopyPart(linalg.Upper, a.H(), a)
	linalg.Solve(c, u.H(), a)
	linalg.Solve(c, u.T(), a.T())
	requireNoOverflow(c, a)
	return u, order
}

// requireDefinite fails the call if the b that has the given factors and diagonal is singular
// to within rounding. It overwrites the diagonal with the units in which that is ones, and returns those.
func requireDefinite[T Number](c *call.Call, f factored[T], diagonal []T) (units []T) {
	units = diagonal
	for i, entry := range diagonal {
		units[i] = scalar.FromFloat[T](1 / math.Sqrt(scalar.Real(entry)))
	}
	if amplification(c, f, units, units, nil, false)*scalar.Epsilon[T]() >= 1 {
		c.Fail(fmt.Errorf("%s: %w: b is singular to within rounding", c.Name(), solver.ErrNotPositiveDefinite))
	}
	return units
}

// stiffestLast orders the indices of the Hermitian a by their size in the given
// units. It returns nil if they are too much alike for their order to matter.
func stiffestLast[T Number](a linalg.View[T], units []T) []int {
	balanced, scales := copyOf(linalg.Upper, a), make([]T, a.Rows)
	for i, unit := range units {
		micro.Scale(balanced.Row(i), unit)
		micro.ScaleEach(balanced.Row(i), units)
	}
	linalg.SymmetricScales(balanced.view(), scales, make([]T, a.Rows))
	return byStiffness(scales)
}

// byStiffness is stiffestLast for the scales of the indices.
func byStiffness[T Number](scales []T) []int {
	if spread := linalg.Spread(scales); spread*spread <= harmlessSpread {
		return nil
	}
	order := make([]int, len(scales))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(scalar.Real(scales[i]), scalar.Real(scales[j])) })
	return order
}

// reordered returns the upper triangle of the Hermitian a, with its indices in the given order.
func reordered[T Number](a linalg.View[T], order []int) linalg.View[T] {
	dst := linalg.New[T](a.Rows, a.Rows)
	for i, p := range order {
		for j, q := range order[i:] {
			if p <= q {
				dst.Set(i, i+j, a.At(p, q))
			} else {
				dst.Set(i, i+j, scalar.Conj(a.At(q, p)))
			}
		}
	}
	return dst
}
