package krylov

import (
	"cmp"
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// LSQR minimizes ‖b - A·x‖² + damping²·‖x‖² by the method of Paige and Saunders (1982).
func LSQR[T Number](c *call.Call, p Problem[T], damping float64) (State, error) {
	// It works with the square of the condition number, and so needs more steps than the others.
	p.MaxIterations = cmp.Or(p.MaxIterations, 3*defaultIterations(len(p.X)))
	return run(c, p, func(e *engine[T]) error {
		m, n := len(p.B), len(p.X)
		if n == 0 {
			e.state.Residual = 1
			return nil
		}
		f := &fit[T]{engine: e, damping: damping, u: e.vector(m), spare: e.vector(m), v: e.vector(n), w: e.vector(n)}
		if e.operand = e.vector(n); damping > 0 {
			f.tail = e.vector(n)
		}
		f.findScaling()
		f.audit.due = damping == 0 && f.needsAudit(f.uneven)
		return f.solve()
	})
}

// A fit is a least-squares solve under way. It works on R·A·C stacked above damping·C.
type fit[T Number] struct {
	*engine[T]
	damping  float64
	scaling  *scaling[T] // the units by which it is judged
	uneven   bool        // whether the rows or columns differ much in size
	rows     []T         // R, or nil
	colNorms []float64   // of A stacked above damping·I
	need     shortfall
	excused  bool // whether a heavy row met the tolerance only to within its rounding errors

	u, tail  []T // the two parts of the left vector, which at the start of a cycle is the residual
	v, w     []T // the right vector, and the direction for x
	spare    []T
	gradient []T // on the host
}

func (f *fit[T]) solve() error {
	for before := -1; ; {
		norm := f.findResidual(f.u)
		if f.state.Residual = norm / f.normB; f.err == nil && !scalar.IsFinite(norm) {
			return f.notFinite()
		}
		if f.damping > 0 {
			norm = math.Hypot(norm, f.updateNorm(f.tail, 0, complex(-f.damping, 0), f.X))
		}
		if f.err != nil || norm == 0 {
			return f.err
		}
		f.inspect(f.scaling, f.u)
		f.need = f.judge(norm)
		stuck := f.state.Count >= f.MaxIterations || f.state.Count == before
		switch converged := min(f.need.residual, f.need.gradient) <= 1; {
		case f.err != nil:
			return f.err
		case converged && (!f.watch.open || stuck):
			if f.err = f.checkSettled(); f.err == nil && f.auditCorrects() {
				before = -1
				continue
			}
			return f.checkFit()
		case stuck:
			return f.fail(solver.ErrNoConvergence, "the residual is %.1e after %d iterations, and its gradient %.1e times too large",
				f.state.Residual, f.state.Count, f.need.gradient)
		case f.rows != nil:
			f.leaveOutDone(f.scaling, f.u)
		}
		before = f.cycle()
	}
}

// forward sets the left vector to the stacked matrix times v, less alpha times itself, and normalizes it.
func (f *fit[T]) forward(alpha float64) (norm float64) {
	x := f.v
	if f.cols != nil {
		f.mulEach(f.operand, x, f.cols)
		x = f.operand
	}
	if f.apply(f.A, f.spare, x); f.rows != nil {
		f.mulEach(f.spare, f.spare, f.rows)
	}
	norm = f.updateNorm(f.u, complex(-alpha, 0), 1, f.spare)
	if f.damping > 0 {
		norm = math.Hypot(norm, f.updateNorm(f.tail, complex(-alpha, 0), complex(f.damping, 0), x))
	}
	return f.normalize(norm, f.u, f.tail)
}

// backward sets v to the adjoint of the stacked matrix times the left vector, less beta times itself, and normalizes it.
func (f *fit[T]) backward(beta float64) (norm float64) {
	u := f.u
	if f.rows != nil {
		f.mulEach(f.spare, u, f.rows)
		u = f.spare
	}
	if f.apply(f.Adjoint, f.operand, u); f.damping > 0 {
		f.update(f.operand, 1, complex(f.damping, 0), f.tail)
	}
	if f.cols != nil {
		f.mulEach(f.operand, f.operand, f.cols)
	}
	return f.normalize(f.updateNorm(f.v, complex(-beta, 0), 1, f.operand), f.v)
}

func (f *fit[T]) normalize(norm float64, parts ...[]T) float64 {
	for _, part := range parts {
		if part != nil && norm > 0 {
			f.divide(part, norm)
		}
	}
	return norm
}

// cycle bidiagonalizes from the residual in the left vector, and returns the count of iterations before it.
func (f *fit[T]) cycle() (before int) {
	before = f.state.Count
	if f.rows != nil {
		f.mulEach(f.u, f.u, f.rows)
	}
	beta := f.norm(f.u)
	if f.damping > 0 {
		beta = math.Hypot(beta, f.norm(f.tail))
	}
	f.unit, f.relative = f.normalize(beta, f.u, f.tail), f.state.Residual
	alpha := f.backward(0)
	f.audit.fitted = alpha == 0
	f.copy(f.w, f.v)
	f.startWatching(2 * min(f.need.residual, f.need.gradient))
	// left is the norm of the residual, and pivot the last entry of the bidiagonal matrix after its rotations.
	first, left, pivot, largest := alpha, 1.0, alpha, alpha
	for going := alpha > 0; going; {
		beta = f.forward(alpha)
		alpha = f.backward(beta)
		rho := math.Hypot(pivot, beta)
		if rho == 0 {
			break
		}
		cos, sin := pivot/rho, beta/rho
		f.advance(complex(cos*left/rho, 0), f.w)
		f.update(f.w, complex(-sin*alpha/rho, 0), 1, f.v)
		left, pivot, largest = sin*left, -cos*alpha, max(largest, alpha, beta)
		gradient := left * math.Abs(pivot) / first
		excess := f.need.gradient
		if !math.IsInf(excess, 1) {
			excess *= 2 * gradient / max(left, scalar.Epsilon[T]())
		}
		f.audit.fitted = math.Abs(pivot) <= scalar.Epsilon[T]()*largest && left > rowRounding[T]()
		exhausted := left <= rowRounding[T]() || excess <= f.need.noise || f.audit.fitted
		if f.damping == 0 {
			excess = min(excess, 2*left*f.need.residual)
		}
		going = f.count(left) && f.observe(left*f.unit) && f.pursue(excess, exhausted) && f.err == nil && f.state.Count < f.MaxIterations
	}
	if f.rows != nil && f.need.residual > 1 && left > 0.5 && !f.audit.running { // no exact solution, so the weights must go
		f.rows = nil
		return -1
	}
	return before
}
