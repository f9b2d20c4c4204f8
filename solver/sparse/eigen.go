package sparse

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/subspace"
)

// EigenOptions adjusts the eigenvalue functions. The zero value gives the defaults.
type EigenOptions struct {
	// Tolerance is the residual of each pair as one of (A - shift·I)⁻¹, relative to
	// its eigenvalue there. With zero it is ε^(2/3): 3.7e-11, or 2.4e-5 in float32.
	Tolerance float64
	// MaxIterations is, with zero, 500. An iteration is up to k+2 solves.
	MaxIterations int
	// Ordering and MemoryLimit are for the factorization, as in [Options].
	Ordering    Ordering
	MemoryLimit int64

	_ struct{}
}

// SymmetricEigenNear returns the k eigenvalues of a symmetric matrix that are
// nearest to shift, nearest first, and an orthonormal eigenvector for each. A
// repeated eigenvalue appears as often as it occurs. The shift may be an eigenvalue.
//
// It factors A - shift·I and runs a restarted block Krylov method on the inverse,
// in float64, with about 12·k vectors, or up to eight times as many if it stalls.
// The errors are those of [LU], and [ErrNotSymmetric] and solver.ErrNoConvergence.
// A shift far from a tight cluster of eigenvalues is the slowest case.
func SymmetricEigenNear[T Float](p policy.Policy, a *CSR[T], shift float64, k int, o EigenOptions) (values []T, vectors [][]T, err error) {
	const fn = "sparse.SymmetricEigenNear"
	c, err := csr.BeginSymmetric(p, fn, a.open())
	if err != nil {
		return nil, nil, err
	}
	pairs, err := eigenNear(c, a, shift, k, o, true)
	for _, pair := range pairs {
		vector := make([]T, len(pair.Real))
		for i, v := range pair.Real {
			vector[i] = T(v)
		}
		values, vectors = append(values, T(real(pair.Value))), append(vectors, vector)
	}
	return values, vectors, err
}

// EigenNear is [SymmetricEigenNear] for any square matrix. The vectors are right
// eigenvectors of unit norm. Of a conjugate pair, the one above the real axis comes first.
// Rounding can turn a repeated real eigenvalue into such a pair, close to the axis.
//
// If a is reducible, the values come from the blocks of its triangular form, and
// each vector costs one more factorization. Within a block that is far from
// normal, a small residual does not mean an accurate value; [CountEigenvalues] can check one.
func EigenNear[T Float](p policy.Policy, a *CSR[T], shift float64, k int, o EigenOptions) (values []complex128, vectors [][]complex128, err error) {
	const fn = "sparse.EigenNear"
	c, err := csr.BeginSquare(p, fn, a.open())
	if err != nil {
		return nil, nil, err
	}
	pairs, err := generalNear(c, a, shift, k, o)
	for _, pair := range pairs {
		vector := make([]complex128, len(pair.Real))
		for i, v := range pair.Real {
			if vector[i] = complex(v, 0); pair.Imag != nil {
				vector[i] = complex(v, pair.Imag[i])
			}
		}
		values, vectors = append(values, pair.Value), append(vectors, vector)
	}
	return values, vectors, err
}

// normalized returns a in float64, times the power of two that brings its entries to at most 2.
func normalized[T Float](a *CSR[T]) (_ *CSR[float64], scale float64) {
	wide := Convert[float64](a)
	scale = micro.UnitScale(micro.MaxAbs(wide.Values()))
	micro.Scale(wide.Values(), scale)
	return wide, scale
}

// minusShift returns A - shift·I, with the whole diagonal stored.
func minusShift(c *call.Call, a *CSR[float64], shift float64) (*csr.Matrix[float64], error) {
	identity, err := Identity[float64](a.open().Rows)
	if err != nil {
		return nil, err
	}
	shifted, err := Add(c.Policy(), 1, a, -shift, identity)
	return shifted.open(), err
}

const (
	// If the nearest eigenvalue is maxSpread times nearer to the pole than the
	// last, its rounding errors swamp that one, and the pole steps back.
	maxSpread = 1e5
	stepBack  = 1e-4 // of the distance to the last
	maxPoles  = 8
)

func eigenNear[T Float](c *call.Call, a *CSR[T], shift float64, k int, o EigenOptions, symmetric bool) ([]subspace.Pair, error) {
	fn, n, options := c.Name(), a.open().Rows, Options{Ordering: o.Ordering, MemoryLimit: o.MemoryLimit}
	err := check.First(options.valid(fn), check.NotNegative(fn, "MaxIterations", o.MaxIterations))
	switch {
	case err != nil:
		return nil, err
	case k < 0 || k > n:
		return nil, check.Invalid(fn, "k is %d, outside [0, %d]", k, n)
	case !micro.IsFinite(shift):
		return nil, check.Invalid(fn, "shift is %v", shift)
	case !(o.Tolerance >= 0):
		return nil, check.Invalid(fn, "Tolerance is %v, not zero or more", o.Tolerance)
	case k == 0:
		return nil, c.Err()
	}
	wide, scale := normalized(a)
	problem := subspace.Problem{
		N: n, Wanted: k, Symmetric: symmetric, Target: shift * scale, Pole: shift * scale,
		Tolerance:     cmp.Or(o.Tolerance, math.Pow(micro.Epsilon[T](), 2.0/3)),
		MaxIterations: cmp.Or(o.MaxIterations, 500),
	}
	nudge := 1e-14 * max(math.Abs(problem.Pole), 1)
	for range maxPoles {
		var pairs []subspace.Pair
		if problem.Solve, err = invertShifted(c, wide, problem.Pole, options); err == nil {
			pairs, err = subspace.Nearest(c, problem)
		}
		if errors.Is(err, solver.ErrSingular) || errors.Is(err, solver.ErrNotFinite) {
			problem.Pole, nudge = problem.Pole-nudge, 100*nudge
			continue
		} else if err != nil {
			return nil, err
		}
		near, far := math.Inf(1), 0.0
		for i, pair := range pairs {
			distance := cmplx.Abs(pair.Value - complex(problem.Pole, 0))
			near, far = min(near, distance), max(far, distance)
			pairs[i].Value = complex(real(pair.Value)/scale, imag(pair.Value)/scale)
		}
		if far <= maxSpread*near {
			return pairs, nil
		}
		problem.Pole -= max(stepBack*min(far, 1+math.Abs(problem.Pole)), nudge)
	}
	return nil, fmt.Errorf("%s: %w: every shift near %v makes the matrix singular", fn, solver.ErrNoConvergence, shift)
}

// invertShifted factors A - shift·I, and returns the function that solves with it.
func invertShifted(c *call.Call, a *CSR[float64], shift float64, o Options) (csr.SolveFunc[float64], error) {
	shifted, err := minusShift(c, a, shift)
	if err != nil {
		return nil, err
	}
	o.PivotThreshold = 0.1 // there is no refinement to make up for lax pivots
	s := &system[float64]{call: c, a: shifted, options: o}
	f, err := s.factor(firstMethod(c, shifted))
	if errors.Is(err, solver.ErrNotPositiveDefinite) {
		f, err = s.factor(MethodLU)
	}
	if err != nil {
		return nil, err
	}
	return f.Solve, nil
}
