package accuracy

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A Refinement says how iterative refinement went.
type Refinement struct {
	Steps    int
	Unstable bool // whether it left a backward error far above rounding
}

const maxSteps = 10

// stableError is the largest backward error that counts as rounding. Residuals are
// summed in float64, which leaves far less in those of float32.
func stableError[T csr.Number]() float64 {
	return max(1000*scalar.Epsilon[float64](), 32*scalar.Epsilon[T]())
}

// Refine corrects x, which the factors found for A·x = b, until its backward error is at most goal or no longer halves.
func (v *Verifier[T]) Refine(c *call.Call, x, b []T, goal float64) (done Refinement, err error) {
	loan := call.Borrow[T](c, v.Rows+v.Cols)
	defer loan.Return()
	r, next, limit := loan.Data[:v.Rows], loan.Data[v.Rows:], stableError[T]()
	if v.Rank < v.Rows {
		done.Steps, err = v.refineFit(c, x, b, r, next, goal, goal)
		return done, err
	}
	e, err := v.refineExact(c, &done.Steps, x, b, r, next, v.ColSize, goal)
	if err == nil && e.componentwise > limit && e.rowwise <= limit && v.invertible() {
		// Either rounding errors stand where x should be zero, or elements that only
		// seem small are wrong. Units that the caller's do not affect tell which.
		var units []T
		if units, err = v.neutralUnits(c); err == nil {
			e, err = v.refineExact(c, &done.Steps, x, b, r, next, units, goal)
		}
	}
	if err == nil && e.componentwise > limit && e.rowwise <= limit && v.invertible() {
		// Any scaling inflates the unknowns under a penalty, beside which all others seem to be zero.
		e, err = v.refineExact(c, &done.Steps, x, b, r, next, v.CallerUnits, goal)
	}
	done.Unstable = !(e.rowwise <= limit)
	return done, err
}

// sharpen goes on refining an ill-conditioned solution in single precision. Its backward error
// cannot fall further, but residuals in float64 bring back the digits that the condition number took.
func (v *Verifier[T]) sharpen(c *call.Call, x, b []T) error {
	if scalar.IsDouble[T]() || !v.invertible() || v.Assessment.Condition*scalar.Epsilon[T]() <= trialTolerance[T]() {
		return nil
	}
	loan := call.Borrow[T](c, 2*v.Rows)
	defer loan.Return()
	_, err := v.refineFit(c, x, b, loan.Data[:v.Rows], loan.Data[v.Rows:], 0, trialTolerance[T]())
	return err
}

// neutralUnits returns the sizes of A's columns after equilibration, or nil if they are alike.
func (v *Verifier[T]) neutralUnits(c *call.Call) ([]T, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.unitsKnown {
		_, cols, err := equilibrate(c, &v.A, false)
		if err != nil {
			return nil, err
		}
		for j, scale := range cols {
			cols[j] = 1 / scale
		}
		v.units, v.unitsKnown = cols, true
	}
	return v.units, nil
}

// refineExact is Refine for a system that has a solution. r and next are work vectors.
func (v *Verifier[T]) refineExact(c *call.Call, steps *int, x, b, r, next, colSize []T, goal float64) (backward, error) {
	measure := func(x []T) backward {
		e := Residual(r, &v.A, x, b)
		if e <= goal {
			return backward{e, e}
		}
		return backward{e, rowwiseError(r, &v.A, x, b, colSize)}
	}
	best := measure(x)
	for last, going := *steps+maxSteps, best.componentwise > goal; going && *steps < last; *steps++ {
		if v.MixesRows {
			dropRounding(r, &v.A, x, b)
		}
		if err := v.Solve(*c, next, r); err != nil {
			return best, err
		}
		micro.AddScaled(next, 1, x)
		e := measure(next)
		if !(e.rowwise < best.rowwise || e.rowwise <= goal && e.componentwise < best.componentwise) {
			break
		}
		going = e.componentwise > goal && 2*e.componentwise <= best.componentwise || e.rowwise > goal && 2*e.rowwise <= best.rowwise
		best = e
		copy(x, next)
	}
	return best, nil
}

// dropRounding zeroes the residuals that are only rounding error. Those of heavy rows would spill into the corrections of light ones.
func dropRounding[T csr.Number](r []T, a *csr.Matrix[T], x, b []T) {
	for i := range r {
		terms := scalar.Abs1(b[i])
		for at := a.Ptr[i]; at < a.Ptr[i+1]; at++ {
			terms += scalar.Abs1(a.Val[at]) * scalar.Abs1(x[a.Idx[at]])
		}
		if scalar.Abs1(r[i]) <= scalar.Epsilon[T]()*terms {
			r[i] = 0
		}
	}
}

// refineFit is Refine for a system that may have no exact solution. Its residual
// need not shrink, so progress is judged by the size of the corrections, until they are at most enough of x.
func (v *Verifier[T]) refineFit(c *call.Call, x, b, r, correction []T, goal, enough float64) (steps int, err error) {
	for previous := math.MaxFloat64; steps < maxSteps && Residual(r, &v.A, x, b) > goal; steps++ {
		if err := v.Solve(*c, correction, r); err != nil {
			return steps, err
		}
		size := scaledMax(correction, v.ColSize)
		if !(2*size <= previous) {
			break
		}
		if micro.AddScaled(x, 1, correction); size <= enough*scaledMax(x, v.ColSize) {
			return steps + 1, nil
		}
		previous = size
	}
	return steps, nil
}
