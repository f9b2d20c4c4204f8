package krylov

import (
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A watch keeps a small residual from passing for a right answer when A is ill-conditioned.
// It measures how far x moves during a window, in which the residual makes the last
// of its fall. While that is too far, the method goes on for another window.
//
// It takes the residual as an excess: its norm over the norm that would end the cycle.
type watch[T Number] struct {
	off      bool
	open     bool    // whether a window is under way
	goal     float64 // the excess that ends it
	excess   float64 // the latest
	steps    int     // taken in it
	windows  int     // how many have ended with x still moving
	movedAt  float64 // the Residual at the end of the last of those
	movement float64 // how far it moved in the last one, beside its own size
	snapshot []T     // x at the start of the window
	units    []T     // if not nil, what x is multiplied by to be measured
}

const (
	windowFall, leastWindowFall = 30, 10
	// leastSteps carries a fast method, for which they cost little, a long way in one window: up to nearRounding errors.
	leastSteps, nearRounding = 3, 1024
	// maxWindows takes the default tolerance to the rounding errors, with two to spare.
	maxWindows = 8
	// settledMargin is how far past its trust a solve may end, when it can do no better.
	settledMargin = 8
)

// trust returns how far x may move in the last window. For the default tolerance it is 1.2e-4, or 2% in float32.
func (e *engine[T]) trust() float64 {
	root := math.Sqrt(scalar.Epsilon[T]())
	return math.Sqrt(root) * max(e.Tolerance/root, 1)
}

// startWatching begins a cycle at the given excess. What is left of a window carries over.
func (e *engine[T]) startWatching(excess float64) {
	w := &e.watch
	if w.open {
		w.goal, w.excess = min(w.goal/w.excess*excess, 1), excess
		return
	}
	w.goal = 1
	e.pursue(excess, false)
}

// pursue reports whether a cycle should go on. It is exhausted if only rounding errors are left of its residual.
func (e *engine[T]) pursue(excess float64, exhausted bool) bool {
	w := &e.watch
	w.excess, w.steps = excess, w.steps+1
	switch {
	case w.off || e.trust() >= 1 || exhausted && !w.open:
		return excess > 1 && !exhausted
	case !w.open && excess <= windowFall:
		e.openWindow(excess / leastWindowFall)
	case w.open && (excess <= w.goal && (w.steps >= leastSteps || e.state.Residual <= nearRounding*scalar.Epsilon[T]()) || exhausted):
		plain := e.measureMovement()
		if w.open = false; max(w.movement, plain) <= e.trust() || w.windows == maxWindows {
			return false
		}
		w.windows, w.movedAt = w.windows+1, e.state.Residual
		e.openWindow(excess / windowFall)
	}
	return !exhausted
}

func (e *engine[T]) openWindow(goal float64) {
	w := &e.watch
	if w.snapshot == nil {
		w.snapshot = e.vector(len(e.X))
	}
	e.bringUpToDate()
	e.copy(w.snapshot, e.X)
	if w.open, w.goal, w.steps = true, min(goal, 1), 0; goal == 0 {
		w.excess, w.goal = windowFall, 1
	}
}

// measureMovement sets the watch's movement, and returns it in the caller's own units.
// Those may be arbitrary, so they can prolong a solve but cannot fail it.
func (e *engine[T]) measureMovement() (plain float64) {
	w := &e.watch
	e.bringUpToDate()
	plain = ratio(e.updateNorm(w.snapshot, -1, 1, e.X), e.norm(e.X))
	if w.movement = plain; w.units != nil {
		e.mulEach(w.snapshot, w.snapshot, w.units)
		change := e.norm(w.snapshot)
		e.mulEach(w.snapshot, e.X, w.units)
		w.movement = ratio(change, e.norm(w.snapshot))
	}
	return plain
}

// checkSettled gives an error if x, whose residual is small enough, was still moving far when the solve had to end.
func (e *engine[T]) checkSettled() error {
	w, cause := &e.watch, solver.ErrIllConditioned
	if w.open {
		earlier := w.movement
		e.measureMovement()
		cause, w.movement = solver.ErrNoConvergence, max(w.movement, earlier)
	}
	if e.err != nil || w.movement <= settledMargin*e.trust() {
		return e.err
	}
	return e.fail(cause, "the residual is %.1e after %d iterations, but x was still changing by %.1e", e.state.Residual, e.state.Count, w.movement)
}

// ratio is x/y, but 0 for 0/0.
func ratio(x, y float64) float64 {
	if x == 0 {
		return 0
	}
	return x / y
}
