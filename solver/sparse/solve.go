package sparse

import (
	"time"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Solve returns the solution of A·x = b. It picks a method as [MethodAuto]
// says, refines the answer, and checks it in a way that does not depend on the
// units of a row or a column. For a rectangular matrix it is [LeastSquares].
//
// A singular matrix gives solver.ErrSingular, or if rounding hides that,
// solver.ErrIllConditioned, which means that no digit can be trusted and comes
// together with the solution.
func Solve[T Number](p policy.Policy, a *CSR[T], b []T) ([]T, error) {
	x, _, err := solve("sparse.Solve", p, a.open(), b, Options{unreported: true}, true)
	return x, err
}

// SolveWith is [Solve] with options, and a report of what it did, for a few more solves. After an
// error, the report holds what was known by then. If [Options.Method] asks for
// Cholesky, LDL or LU and that proves unstable, x comes with solver.ErrIllConditioned.
func SolveWith[T Number](p policy.Policy, a *CSR[T], b []T, o Options) ([]T, Report, error) {
	return solve("sparse.SolveWith", p, a.open(), b, o, true)
}

// LeastSquares returns, of the x that minimize ‖A·x - b‖₂, the one of least
// norm, by [QR]. a may be tall, wide or rank-deficient. As with [Solve],
// solver.ErrIllConditioned comes together with the solution.
func LeastSquares[T Number](p policy.Policy, a *CSR[T], b []T) ([]T, error) {
	x, _, err := solve("sparse.LeastSquares", p, a.open(), b, Options{Method: MethodQR}, false)
	return x, err
}

// LeastSquaresWith is [LeastSquares] with options, and a report that holds the rank. It ignores [Options.Method].
func LeastSquaresWith[T Number](p policy.Policy, a *CSR[T], b []T, o Options) ([]T, Report, error) {
	o.Method = MethodQR
	return solve("sparse.LeastSquaresWith", p, a.open(), b, o, false)
}

// A Report says how [SolveWith] or [LeastSquaresWith] went.
type Report struct {
	Stats
	// BackwardError is ‖b - A·x‖ / (‖A‖·‖x‖ + ‖b‖) in the infinity norm. For least
	// squares it is ‖Aᵀ·r‖ / (‖Aᵀ‖·‖r‖), where r is the residual, if that is less.
	BackwardError float64
	// Condition is the factors' estimate. It is of the scaled matrix, and bounds the error of
	// x in the same scaling: an unknown whose column is tiny can be less accurate.
	Condition   float64
	Refinements int
	// The time in each phase, with that of methods that were tried and given up.
	AnalyzeTime, FactorTime, SolveTime, ConditionTime time.Duration

	_ struct{}
}

func solve[T Number](fn string, p policy.Policy, a *csr.Matrix[T], b []T, o Options, needInverse bool) ([]T, Report, error) {
	if a == nil {
		return nil, Report{}, check.NotNil(fn, "a", true)
	}
	if p.IsGPU() {
		return solveOnGPU(fn, p, a, b, o, needInverse)
	}
	c, err := csr.BeginFinite(p, fn, a, csr.Length(fn, "b", b, a.Rows), o.valid(fn))
	if err != nil {
		return nil, Report{}, err
	}
	if err := csr.FiniteVector(c, "b", b); err != nil {
		return nil, Report{}, err
	}
	s := &system[T]{call: c, a: a, b: b, options: o, needInverse: needInverse && a.Rows == a.Cols, clock: time.Now()}
	return s.finish(s.solve())
}

// finish completes the report.
func (s *system[T]) finish(x []T, err error) ([]T, Report, error) {
	if x != nil {
		s.report.BackwardError = accuracy.NormwiseError(s.call, s.a, x, s.b, s.report.Rank < s.a.Rows)
	}
	return x, s.report, err
}

// BackwardError returns ‖b - A·x‖ / (‖A‖·‖x‖ + ‖b‖) in the infinity norm: the
// least relative change in A and b that makes x exact. It takes linear time.
func BackwardError[T Number](p policy.Policy, a *CSR[T], x, b []T) (float64, error) {
	const fn = "sparse.BackwardError"
	if err := call.Refusal(p, csr.Readable(fn, "a", a.open())); err != nil {
		return 0, err
	}
	m := a.open()
	c, err := call.Begin(p, fn, csr.Length(fn, "x", x, m.Cols), csr.Length(fn, "b", b, m.Rows))
	if err != nil {
		return 0, err
	}
	return accuracy.NormwiseError(c, m, x, b, false), nil
}

// A program compiles its own copy of generic code, and can inline a plain function of
// an internal package there only if this package has inlined it too. Without these
// instances the solvers' inner loops would be full of calls, and every solve would allocate.
var _, _ = Solve[float64], GMRES[float64]
