package krylov

import (
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A doubt is the state of a solve that met its tolerance while x was still far off. The watch misses an
// error that the method has not begun to work on, so the last residual is searched for one.
type doubt[T Number] struct {
	least     float64 // the smallest scaled residual that has been in doubt, or zero
	fruitless int     // how many cycles since have failed to lower it
	size      float64 // of the error that the latest one showed

	residual, step, image []T
}

// hidesError reports whether the residual in k.r, which meets the tolerance, shows an error in x that
// is worth another cycle. It fails the solve if the error is too large and no cycle can help.
func (k *system[T]) hidesError(stuck bool) bool {
	const (
		aim                = 1.0 / 16 // of the trust, since both estimates are on the low side
		gain, maxFruitless = 0.9, 2
	)
	d := &k.doubt
	if k.trust() >= 1 {
		return false
	}
	if stuck && d.least > 0 && k.copyScaledResidual() > 2*d.least {
		k.err = k.fail(solver.ErrNoConvergence, "after %d iterations, it was still working on an error that the residual hides", k.state.Count)
		return false
	}
	var size, plain float64
	if k.Matrix != nil {
		size = k.misplacement(k.r, k.kind != general)
	}
	// CG minimizes the error itself, so a whole window of it has shown the watch all that the preconditioner can.
	watched := k.kind == definite && k.state.Count > leastSteps && !stuck && d.least == 0
	if k.preconditioner != nil && !watched {
		var scaled float64
		scaled, plain = k.preconditionedError()
		size = max(size, scaled)
	}
	earlier := d.size
	if d.size = size; d.least > 0 && k.copyScaledResidual() > d.least/2 {
		size = max(size, earlier) // both residuals may be rounding errors, of which one can look harmless by chance
	}
	if k.err != nil || max(size, plain) <= aim*k.trust() {
		return false
	}
	if norm := k.copyScaledResidual(); d.least == 0 || norm < gain*d.least {
		d.least = norm
	} else {
		d.fruitless++
	}
	if !stuck && d.fruitless < maxFruitless {
		return true
	}
	if stuck {
		k.refuseError(size, solver.ErrNoConvergence)
	} else {
		k.refuseError(size, solver.ErrIllConditioned)
	}
	return false
}

// refuseError fails the solve if x has an error of the given relative size, and that is too large.
func (e *engine[T]) refuseError(size float64, cause error) {
	if limit := min(settledMargin*e.trust(), max(e.trust(), maxSensitivity)); e.err == nil && size > limit {
		e.err = e.fail(cause, "the residual is %.1e after %d iterations, but hides an error of about %.1e of x", e.state.Residual, e.state.Count, size)
	}
}

// copyScaledResidual sets the doubt's residual, and returns its norm.
func (k *system[T]) copyScaledResidual() float64 {
	d := &k.doubt
	if d.residual == nil {
		d.residual = k.work()
	}
	if k.scaling == nil {
		k.copy(d.residual, k.r)
	} else {
		k.mulEach(d.residual, k.r, k.rows)
	}
	return k.norm(d.residual)
}

// preconditionedError returns the length of the step, along the preconditioned residual, that would change the
// residual by its own size. It is relative to x, in the scaled units and in the caller's, as for the watch.
func (k *system[T]) preconditionedError() (scaled, plain float64) {
	d := &k.doubt
	if d.step == nil {
		d.step, d.image = k.work(), k.work()
	}
	norm := k.copyScaledResidual()
	k.scale(d.residual, unitScale[T](norm))
	k.apply(k.preconditioner, d.step, d.residual)
	k.apply(k.a, d.image, d.step)
	factor := norm / k.norm(d.image)
	scaled = factor * k.norm(d.step)
	if k.scaling == nil {
		scaled /= k.norm(k.X)
	} else {
		k.mulEach(d.image, k.X, k.watch.units)
		k.mulEach(d.step, d.step, k.cols)
		scaled, plain = scaled/k.norm(d.image), factor*k.norm(d.step)/k.norm(k.X)
	}
	if !scalar.IsFinite(scaled + plain) { // the preconditioner is singular or unstable, and tells nothing
		return 0, 0
	}
	return scaled, plain
}

// reachHiddenError readies a cycle that works on every row, and returns by what factor it should reduce the residual.
func (k *system[T]) reachHiddenError() float64 {
	if k.scaling != nil {
		k.scaling.done = func(int) bool { return false }
	}
	return cycleReduction[T](1 / (leastNoiseFall * math.Sqrt(float64(len(k.B)))))
}
