package krylov

import (
	"errors"
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// An audit finds an error that the residual hides, with no look at A's entries. It solves
// A·d = b - A·x until only rounding errors are left, and x passes if d is small beside it.
// All its residuals are norms in the scaled system.
type audit[T Number] struct {
	due     bool    // x has yet to pass
	erratic bool    // the method can throw d far off for a while
	rounds  int     // how many times it has corrected x
	movedAt float64 // the least residual at which x was seen to move, or zero

	residual, step []T // b - A·x, and d
	best           []T // d when its residual last reached a new low
	spare          []T

	auditRound
}

// An auditRound is the state of one solve for d.
type auditRound struct {
	running       bool
	floor         float64 // the residual that rounding leaves
	productFloor  float64 // the part of that which comes from A·x
	normX, plainX float64 // in the scaled units, and in the caller's
	low           float64 // the residual of best
	patience      int     // about how many steps a whole solve takes
	singular      bool    // d ran off in a direction in which A is zero, to within rounding
	fitted        bool    // no d can lower the residual further
}

const (
	// The residual goes pastFloor times below the floor, since any one direction holds little of the rounding errors.
	// It goes up to farPastFloor times below, so that it falls by quietFall after x last moved.
	pastFloor, farPastFloor, quietFall = 8, 64, 1024
	lowFall                            = 4 // how far it must fall to be a new low
	maxAuditRounds                     = 3
)

// needsAudit reports whether misplacement could miss a hidden error. It needs the entries, more digits than float32
// has, and columns whose sums cancel, which phases and mixed units spoil.
func (e *engine[T]) needsAudit(uneven bool) bool {
	return e.defaultTolerance && (e.Matrix == nil || scalar.IsComplex[T]() || scalar.Epsilon[T]() > scalar.Epsilon[float64]() || uneven && !e.conserves())
}

// conserves reports whether the matrix is square and no column's sum opposes its diagonal, as in diffusion with every equation in one unit.
func (e *engine[T]) conserves() bool {
	n, work := len(e.X), NewHost[float64](e.call)
	defer work.Release()
	if len(e.B) != n {
		return false
	}
	sums, diagonal := work.borrow(n), work.borrow(n)
	clear(sums)
	clear(diagonal)
	e.eachRow(func(i int, columns []int32, values []T) {
		for at, j := range columns {
			if sums[j] += scalar.Real(values[at]); int(j) == i {
				diagonal[j] = scalar.Real(values[at])
			}
		}
	})
	for j, sum := range sums {
		if diagonal[j] == 0 || sum/diagonal[j] < -16*rowRounding[T]() {
			return false
		}
	}
	return true
}

// startAudit sets the audit's residual, and the norms of x.
func (e *engine[T]) startAudit() {
	a := &e.audit
	if a.residual == nil {
		a.residual, a.step, a.best, a.spare = e.vector(len(e.B)), e.vector(len(e.X)), e.vector(len(e.X)), e.vector(len(e.X))
	}
	e.findResidual(a.residual)
	a.auditRound = auditRound{}
	a.normX, a.plainX = e.normsOf(e.X)
}

// normsOf returns the norm of a vector of unknowns in the scaled units, and in the caller's.
func (e *engine[T]) normsOf(x []T) (scaled, plain float64) {
	a := &e.audit
	if plain = e.norm(x); e.watch.units == nil {
		return plain, plain
	}
	e.mulEach(a.spare, x, e.watch.units)
	return e.norm(a.spare), plain
}

// sizeOf returns the size of d beside x in the scaled units, and the greater of that and its size in the caller's.
func (e *engine[T]) sizeOf(d []T) (scaled, either float64) {
	a := &e.audit
	if e.watch.units == nil { // without norm, which would bring a d of zeros to the host
		scale := unitScale[T](a.plainX)
		e.copy(a.spare, d)
		e.scale(a.spare, scale)
		size := ratio(math.Sqrt(real(e.dot(a.spare, a.spare))), scale*a.plainX)
		return size, size
	}
	scaled, plain := e.normsOf(d)
	scaled = ratio(scaled, a.normX)
	return scaled, max(scaled, ratio(plain, a.plainX))
}

// floorFromTerms sets the floor from the terms of the rows, times any weights. A few heavy rows would
// hide the rest, so it leaves out their share, and drops their rounding errors from the audit's residual.
func (e *engine[T]) floorFromTerms(s *scaling[T], weights []T) {
	const heavy = 1024
	a, weight := &e.audit, func(int) float64 { return 1 }
	if weights != nil {
		weights = e.download(nil, weights)
		weight = func(i int) float64 { return scalar.Real(weights[i]) }
	}
	r := e.download(nil, a.residual)
	if e.err != nil {
		return
	}
	typical := typicalSize(len(r), func(i int) float64 { return weight(i) * s.sizes[i] })
	var whole, product float64
	for i, terms := range s.terms {
		share := weight(i) * terms / typical
		if share > heavy {
			if share = 1; scalar.Abs1(r[i]) <= rowRounding[T]()*terms {
				r[i] = 0
			}
		}
		whole, product = whole+square(share), product+square(share*ratio(terms-scalar.Abs1(s.b[i]), terms))
	}
	e.upload(a.residual, r)
	unit := scalar.Epsilon[T]() / 2 * typical
	a.floor, a.productFloor = unit*math.Sqrt(whole), unit*math.Sqrt(product)
}

// A corrector is a method as an audit uses it.
type corrector struct {
	restart func() float64           // readies a cycle from the true residual, and returns the norm of that
	cycle   func(norm, goal float64) // calls observe at each step
}

// runAudit follows startAudit and the floor, and reports whether it has corrected x, which must then be judged again.
// It fails the solve if x cannot be trusted. Its steps are not counted.
func (e *engine[T]) runAudit(method corrector) (corrected bool) {
	a, x, b, state, limit, callback := &e.audit, e.X, e.B, e.state, e.MaxIterations, e.Callback
	const leastSteps = 1000 // a good first guess shortens the solve, but not its audit
	e.X, e.B, e.state.Count, e.MaxIterations, e.Callback = a.step, a.residual, 0, max(2*min(limit, math.MaxInt/2), leastSteps), nil
	a.running, e.watch.off, e.watch.open = true, true, false
	a.patience = max(state.Count, leastSteps/16)
	start := e.solveForError(method)
	e.X, e.B, e.state, e.MaxIterations, e.Callback = x, b, state, limit, callback
	a.due, a.running, e.watch.off = false, false, false

	size, either := e.sizeOf(a.best)
	switch {
	case e.err != nil:
	case (a.singular || a.fitted && len(b) == len(x)) && a.movedNearFloor():
		e.err = e.fail(solver.ErrIllConditioned, "the residual is %.1e after %d iterations, but x moves for as long as that falls", state.Residual, state.Count)
	case !a.singular && !a.fitted && a.low > 2*lowFall*max(a.floor, size*a.productFloor):
		e.err = e.fail(solver.ErrNoConvergence, "the residual is %.1e after %d iterations, but stalls above its rounding errors, and may hide a large error; a Tolerance of your own accepts that",
			state.Residual, state.Count)
	case either <= e.trust()/2:
	case a.rounds == maxAuditRounds || a.rounds > 0 && start <= lowFall*a.floor:
		e.refuseError(size, solver.ErrIllConditioned)
	default:
		e.update(e.X, 1, 1, a.best)
		a.rounds, a.due = a.rounds+1, !a.singular
		return true
	}
	return false
}

// movedNearFloor reports whether A has no gap between the directions that it holds and any that it leaves free.
func (a *audit[T]) movedNearFloor() bool { return a.movedAt > 0 && a.movedAt < quietFall*a.floor }

// solveForError sets the audit's best, and returns the residual at the start.
func (e *engine[T]) solveForError(method corrector) (start float64) {
	const stalled = 1e-3 // a cycle that changes the residual by less will be no better next time
	a := &e.audit
	e.clear(a.step)
	e.clear(a.best)
	start = method.restart()
	// The cost stays near that of a solve, even where x decays to nothing and so sets no floor.
	a.low, a.floor = start, max(a.floor, start*math.Sqrt(scalar.Epsilon[T]())/pastFloor)
	if a.rounds == 0 && e.watch.windows > 0 {
		a.movedAt = start * min(windowFall, e.watch.movedAt/e.state.Residual)
	}
	if start <= lowFall*a.floor {
		e.MaxIterations = min(e.MaxIterations, 2*a.patience)
	}
	goal := a.floor / pastFloor
	if a.movedNearFloor() {
		goal = max(min(goal, a.movedAt/quietFall), a.floor/farPastFloor)
	}
	for left := start; left > 2*goal && e.err == nil && e.state.Count < e.MaxIterations; {
		method.cycle(left, goal)
		switch {
		case errors.Is(e.err, solver.ErrNotPositiveDefinite): // rounding gives a singular matrix either sign
			e.err, a.singular = nil, true
		case !scalar.IsFinite(e.state.Residual): // the method diverged, which leaves best as it was
			e.err = nil
			return start
		}
		if a.singular || a.fitted {
			break
		}
		earlier := left
		left = method.restart()
		done := left <= 2*goal || e.atOwnFloor(left/lowFall)
		if e.look(left, done); done || a.singular || !(math.Abs(left-earlier) > stalled*earlier) {
			break
		}
	}
	return start
}

// observe notes the residual after a step, and reports whether the cycle may go on.
func (e *engine[T]) observe(norm float64) bool {
	const interval = 16
	if a := &e.audit; !a.running || norm > a.low/lowFall && e.state.Count%interval != 0 {
		return true
	}
	e.bringUpToDate()
	return e.look(norm, false)
}

// look measures how far d has moved since the last low, given its residual, and reports whether to go on.
// The last d counts as a new low.
func (e *engine[T]) look(norm float64, last bool) bool {
	a := &e.audit
	e.copy(a.spare, a.step)
	e.update(a.spare, 1, -1, a.best)
	change, either := e.sizeOf(a.spare)
	moved, rounding := either > e.trust()/4, change*a.productFloor // of A times the change
	if moved && rounding >= a.low/2 && (!a.erratic || norm <= pastFloor*rounding) {
		a.singular = true
		return false
	}
	if last || norm <= a.low/lowFall {
		if moved {
			a.movedAt = max(norm, a.floor/farPastFloor)
		}
		if a.low > lowFall*a.floor && norm <= lowFall*a.floor { // a singular system may get no further
			e.MaxIterations = min(e.MaxIterations, 3*e.state.Count+a.patience)
		}
		e.copy(a.best, a.step)
		a.low = norm
		return !e.atOwnFloor(norm)
	}
	return true
}

// atOwnFloor reports whether d is larger than x, and a residual of the given norm is only its rounding errors.
func (e *engine[T]) atOwnFloor(norm float64) bool {
	size, _ := e.sizeOf(e.audit.step)
	return size > 1 && norm <= size*e.audit.productFloor
}

// auditCorrects runs the audit if that is due, and reports whether it has changed x.
func (k *system[T]) auditCorrects(cycle func()) bool {
	if !k.audit.due {
		return false
	}
	k.startAudit()
	k.findFloor()
	corrected := k.runAudit(corrector{
		restart: func() float64 {
			if k.findResidual(k.r); k.scaling != nil {
				k.mulEach(k.r, k.r, k.rows)
			}
			return k.norm(k.r)
		},
		cycle: func(norm, goal float64) {
			if k.correction != nil {
				k.startCorrection()
			}
			k.reduce(cycle, norm, goal/norm)
		},
	})
	if !corrected && k.scaling != nil {
		k.findResidual(k.r) // for checkSensitivity
	}
	return corrected
}

// findFloor sets the audit's floor. Without a scaling, the
// size of A comes from the power method, which needs no vector from the host.
func (k *system[T]) findFloor() {
	const powers = 3
	if k.scaling != nil {
		k.floorFromTerms(k.scaling, k.rows)
		return
	}
	v, image, normA := k.audit.step, k.audit.best, 0.0
	norm := k.updateNorm(v, 0, 1, k.audit.residual)
	for i := 0; i < powers && norm > 0; i++ {
		k.divide(v, norm)
		k.apply(k.A, image, v)
		v, image, norm = image, v, k.norm(image)
		normA = max(normA, norm)
	}
	unit := scalar.Epsilon[T]() / 2
	k.audit.productFloor = unit * normA * k.audit.normX
	k.audit.floor = k.audit.productFloor + float64(unit*k.normB)
}

// auditCorrects is that of a square system. It passes a fit of another shape that has no exact solution.
func (f *fit[T]) auditCorrects() bool {
	if !f.audit.due || f.need.residual > 1 && len(f.B) != len(f.X) {
		return false
	}
	f.startAudit()
	f.floorFromTerms(f.scaling, f.rows)
	need := f.need
	corrected := f.runAudit(corrector{
		restart: func() float64 {
			if norm := f.findResidual(f.u); f.rows == nil {
				return norm
			}
			f.mulEach(f.spare, f.u, f.rows)
			return f.norm(f.spare)
		},
		cycle: func(norm, goal float64) {
			f.need = shortfall{residual: norm / goal / 2, gradient: math.Inf(1)}
			f.cycle()
		},
	})
	f.need = need
	f.findResidual(f.u) // for checkFit
	return corrected
}
