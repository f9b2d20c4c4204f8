package sparse

import (
	"cmp"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/krylov"
)

// CG solves A·x = b by conjugate gradients (Hestenes and Stiefel 1952), where A and the
// preconditioner are positive definite, and symmetric or if complex Hermitian. An
// iteration costs one product with each, and it keeps four vectors.
//
// If A's rows or columns differ much in size, as with a penalty boundary, the method
// runs on a scaled copy of the system, and keeps about ten more vectors. For an operator that
// is not a [*CSR], a few products with random vectors find that out. The second solve
// that the default Tolerance can call for keeps four more.
//
// x holds the first guess, and then the last iterate, whatever the error. Success
// is judged on the true residual, which the result holds. The errors are
// solver.ErrNoConvergence, solver.ErrNotPositiveDefinite and solver.ErrNotFinite;
// solver.ErrIllConditioned if x never settles, or keeps an error that the residual hides, or the
// rounding errors of heavy rows decide it, which takes a second solve to find out; and for a [*CSR], [ErrNotSymmetric].
func CG[T Number](p policy.Policy, x []T, a Operator[T], b []T, o IterativeOptions[T]) (Iteration, error) {
	return solveIteratively("sparse.CG", p, x, a, b, o, krylovMethod[T]{solve: krylov.CG[T], hermitian: true})
}

// MINRES solves A·x = b by the method of Paige and Saunders (1975), where A is symmetric, or if
// complex Hermitian, and may be indefinite, as at a saddle point. The preconditioner must
// still be positive definite. An iteration costs one product with each, and it keeps seven
// vectors, or nine with a preconditioner. The rest is as for [CG].
func MINRES[T Number](p policy.Policy, x []T, a Operator[T], b []T, o IterativeOptions[T]) (Iteration, error) {
	return solveIteratively("sparse.MINRES", p, x, a, b, o, krylovMethod[T]{solve: krylov.MINRES[T], hermitian: true})
}

// BiCGStab solves A·x = b for any square A, by van der Vorst's method (1992),
// preconditioned on the right. An iteration costs two products with each
// operator, and it keeps seven vectors. If it breaks down, it starts again from the
// latest x. The rest is as for [CG].
func BiCGStab[T Number](p policy.Policy, x []T, a Operator[T], b []T, o IterativeOptions[T]) (Iteration, error) {
	return solveIteratively("sparse.BiCGStab", p, x, a, b, o, krylovMethod[T]{solve: krylov.BiCGStab[T]})
}

// GMRES solves A·x = b for any square A, by the restarted method of Saad and
// Schultz (1986), preconditioned on the right. Its residual never grows. An
// iteration costs one product with each operator and a pass over up to Restart
// vectors, and x changes only at a restart or near the end. The rest is as for [CG].
func GMRES[T Number](p policy.Policy, x []T, a Operator[T], b []T, o IterativeOptions[T]) (Iteration, error) {
	const defaultRestart = 30
	solve := func(c *call.Call, problem krylov.Problem[T]) (krylov.State, error) {
		return krylov.GMRES(c, problem, cmp.Or(o.Restart, defaultRestart))
	}
	return solveIteratively("sparse.GMRES", p, x, a, b, o, krylovMethod[T]{solve: solve})
}
