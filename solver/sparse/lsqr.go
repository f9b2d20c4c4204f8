package sparse

import (
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/krylov"
)

// LSQROptions adjusts [LSQR]. The zero value gives the defaults.
type LSQROptions[T Number] struct {
	// Damping is the weight of ‖x‖₂ in what is minimized, as in ridge regression.
	Damping float64
	// Adjoint applies Aᵀ, or Aᴴ if A is complex. It is needed unless A is a [*CSR], for
	// which the result of [ConjugateTranspose] is faster than the default on many cores.
	Adjoint Operator[T]
	// Tolerance is as in [IterativeOptions] where an exact solution exists. Otherwise Aᴴ·(b - A·x)
	// must fall to a thousandth of it, beside the size of its terms, or to their rounding errors.
	Tolerance float64
	// MaxIterations is, with zero, thirty times the number of unknowns, and at least 300.
	MaxIterations int
	// Callback is as in [IterativeOptions].
	Callback func(Iteration) error

	_ struct{}
}

// LSQR finds the x that minimizes ‖b - A·x‖₂² + Damping²·‖x‖₂², for an A of any shape, by the
// method of Paige and Saunders (1982). An iteration costs one product with A and one with
// its adjoint, and it keeps seven vectors. x holds the first guess, and the errors are those of [BiCGStab].
//
// Where many x fit equally well, it gives the nearest to the first guess, and so from zeros
// the one of least norm. If A is not wide and its columns differ much in size, it
// scales them, and that distance is in the scaled units. Rows of very unequal
// weight can give solver.ErrNoConvergence; [LeastSquares] takes those.
func LSQR[T Number](p policy.Policy, x []T, a Operator[T], b []T, o LSQROptions[T]) (Iteration, error) {
	const fn = "sparse.LSQR"
	if !(o.Damping >= 0) || math.IsInf(o.Damping, 1) {
		return Iteration{}, check.Invalid(fn, "Damping is %v, not a finite number of zero or more", o.Damping)
	}
	if stored, ok := a.(*CSR[T]); ok && o.Adjoint == nil {
		o.Adjoint = OperatorFunc[T](func(p policy.Policy, y, x []T) error { return MulVecConjugateTransposed(p, y, stored, x) })
	}
	if err := check.First(check.NotNil(fn, "a", a == nil), check.NotNil(fn, "Adjoint", o.Adjoint == nil || isNilFunc(o.Adjoint))); err != nil {
		return Iteration{}, err
	}
	solve := func(c *call.Call, problem krylov.Problem[T]) (krylov.State, error) {
		return krylov.LSQR(c, problem, o.Damping)
	}
	options := IterativeOptions[T]{Tolerance: o.Tolerance, MaxIterations: o.MaxIterations, Callback: o.Callback}
	return solveIteratively(fn, p, x, a, b, options, krylovMethod[T]{solve: solve, adjoint: o.Adjoint})
}
