package krylov

import (
	"cmp"
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A structure is what a method assumes of A, and so what a scaling must keep.
type structure int

const (
	general structure = iota
	hermitian
	definite
)

// A system is the solve of a square system, under way.
type system[T Number] struct {
	*engine[T]
	kind              structure
	a, preconditioner Product[T]  // after any scaling
	scaling           *scaling[T] // nil if A needs none, or not yet
	rows              []T         // its rows, in the space
	restarts          bool        // whether the method minimizes the residual in short cycles
	r                 []T         // the residual, from which a cycle starts
	goal              float64     // the norm of r at which the cycle may end
	doubt             doubt[T]

	// A later cycle sums its steps apart from x, where each would be rounded to x's own precision.
	start, correction []T
	trueResidual      []T // for a look in the middle of a cycle
}

// solveSystem runs cycles of a method until the true residual is small enough.
func solveSystem[T Number](c *call.Call, p Problem[T], kind structure, method func(*system[T]) (cycle func())) (State, error) {
	return run(c, p, func(e *engine[T]) error {
		k := &system[T]{engine: e, kind: kind, a: p.A, preconditioner: p.Preconditioner, r: e.vector(len(p.B))}
		s := k.findScaling(kind)
		k.audit.due = k.needsAudit(s != nil)
		return k.solve(s, method(k))
	})
}

func (k *system[T]) solve(s *scaling[T], cycle func()) error {
	for before, previous := -1, math.Inf(1); ; {
		norm := k.findResidual(k.r)
		if k.err != nil {
			return k.err
		}
		if k.state.Residual = norm / k.normB; !scalar.IsFinite(norm) {
			return k.notFinite()
		}
		if s != nil && k.scaling == nil && !k.staysUnscaled(s, previous) {
			k.adopt(s)
			before = -1
		}
		previous = k.state.Residual
		converged, reduction, measure := k.state.Residual <= k.Tolerance, k.Tolerance/k.state.Residual, ""
		stuck := k.state.Count >= k.MaxIterations || k.state.Count == before // the last cycle broke down at once
		if k.scaling != nil && norm > 0 {
			if converged {
				measure = ", which some rows miss by their own scale"
			}
			converged, reduction = k.judgeByRows(k.r, norm)
		}
		if converged && norm > 0 && (!k.watch.open || stuck) && k.hidesError(stuck) {
			converged, reduction = false, k.reachHiddenError()
		}
		if k.scaling != nil && norm > 0 && (!converged || k.watch.open && !stuck) {
			norm = k.scaleResidual()
		}
		switch {
		case k.err != nil || k.state.Residual == 0:
			return k.err
		case converged && (!k.watch.open || stuck || norm == 0):
			if k.err = k.checkSettled(); k.err == nil && k.auditCorrects(cycle) {
				before = -1
				continue
			}
			if k.err != nil || k.scaling == nil {
				return k.err
			}
			return k.checkSensitivity(cycle)
		case stuck || norm == 0:
			return k.fail(solver.ErrNoConvergence, "the residual is %.1e after %d iterations, and the tolerance %.1e%s",
				k.state.Residual, k.state.Count, k.Tolerance, measure)
		}
		if k.state.Count > 0 {
			k.startCorrection()
		}
		before = k.state.Count
		k.reduce(cycle, norm, reduction)
	}
}

// reduce runs a cycle that aims to multiply the residual in k.r, which has the given norm, by reduction.
func (k *system[T]) reduce(cycle func(), norm, reduction float64) {
	scale := unitScale[T](norm)
	k.scale(k.r, scale)
	start := norm * scale
	k.unit, k.relative, k.goal = 1/scale, k.state.Residual/start, reduction*start
	k.startWatching(1 / reduction)
	cycle()
	if scalar.IsFinite(k.state.Residual) {
		stopped := k.err // by the callback, perhaps, which is no reason to lose the cycle's work
		k.err = nil
		k.bringUpToDate()
		k.err = cmp.Or(stopped, k.err)
	}
}

// startCorrection has the next cycle sum its steps apart from x. A method that restarts does so anyway.
func (k *system[T]) startCorrection() {
	if k.restarts {
		return
	}
	if k.correction == nil {
		k.start, k.correction = k.work(), k.work()
	}
	k.copy(k.start, k.X)
	k.clear(k.correction)
	k.commit = func() {
		k.copy(k.X, k.start)
		k.engine.advance(1, k.correction)
	}
}

// advance adds alpha·d to the solution, or to its correction.
func (k *system[T]) advance(alpha complex128, d []T) {
	if k.correction == nil {
		k.engine.advance(alpha, d)
	} else {
		k.update(k.correction, 1, alpha, d)
	}
}

// unitScale returns the power of two that brings a positive size into [1, 2), or as near as a T and its reciprocal can.
func unitScale[T Number](size float64) float64 { return inRange[T](scalar.UnitScale(size)) }

func inRange[T Number](scale float64) float64 {
	return min(max(scale, scalar.Tiny[T]()), 1/scalar.Tiny[T]())
}

// step counts an iteration that left a residual of the given norm, and reports whether the cycle should go on.
func (k *system[T]) step(norm float64) bool {
	const longSums = 1024 // how much more rounding can leave when a method ends at one stroke
	exhausted := norm <= rowRounding[T]() || !k.watch.open && norm <= min(k.goal, longSums*rowRounding[T]())
	if k.Callback != nil && !k.restarts {
		k.bringUpToDate()
	}
	return k.count(norm) && k.observe(norm*k.unit) && (k.pursue(norm/k.goal, exhausted) || !exhausted && k.lowerGoal(norm)) &&
		k.err == nil && k.state.Count < k.MaxIterations
}

// lowerGoal reports whether a cycle that has reached its goal should go on, because some rows need more
// and the given estimate of the residual is still true. A new cycle would forget all that this one has learned of A.
func (k *system[T]) lowerGoal(norm float64) bool {
	if k.scaling == nil || k.restarts || k.watch.off {
		return false
	}
	if k.trueResidual == nil {
		k.trueResidual = k.work()
	}
	r := k.trueResidual
	k.bringUpToDate()
	converged, reduction := k.judgeByRows(r, k.findResidual(r))
	if k.mulEach(r, r, k.rows); converged || !(k.norm(r) <= 2*norm*k.unit) {
		return false
	}
	k.goal = reduction * norm
	k.startWatching(1 / reduction)
	return true
}

// work returns a vector for a method's own use.
func (k *system[T]) work() []T { return k.vector(len(k.X)) }

// precondition returns the preconditioner times x, in z, or x itself if there is none.
func (k *system[T]) precondition(z, x []T) []T {
	if k.preconditioner == nil {
		return x
	}
	k.apply(k.preconditioner, z, x)
	return z
}

// notDefinite stops the solve, because of A or the preconditioner.
func (k *system[T]) notDefinite(culprit string) {
	if k.err == nil {
		k.err = k.fail(solver.ErrNotPositiveDefinite, "%s, at iteration %d", culprit, k.state.Count+1)
	}
}
