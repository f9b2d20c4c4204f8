package dense

import (
	"fmt"
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// trusted is the relative error above which a solution is refined with residuals in
// twice the precision. If that cannot bring it lower, it comes with ErrIllConditioned.
const trusted = 0x1p-10

// hasMixedUnits reports whether the scales of a system differ so much that they may have misled its pivoting.
func hasMixedUnits[T Number](rowScales, columnSums []T) bool {
	return linalg.Spread(rowScales)*linalg.Spread(columnSums) > harmlessSpread
}

// refine makes the small elements of x as accurate as its large ones, as far as the data
// allow (Skeel, 1980). correction sets step to the solution for the residual of x.
func refine[T Number](c *call.Call, x linalg.View[T], correction func(step linalg.View[T])) {
	const maxSteps = 4
	step, loan := linalg.Temp[T](c, x.Rows, x.Cols)
	defer loan.Return()
	for range maxSteps {
		if correction(step); c.Err() != nil || !isFinite(c, step) || advance(x, step) {
			return
		}
	}
}

// advance adds step to x, and reports whether every element kept half its digits.
func advance[T Number](x, step linalg.View[T]) (settled bool) {
	negligible := math.Sqrt(scalar.Epsilon[T]())
	settled = true
	for i := range x.Rows {
		row := x.Row(i)
		for j, change := range step.Row(i) {
			row[j] += change
			settled = settled && scalar.Abs1(change) <= negligible*scalar.Abs1(row[j])
		}
	}
	return settled
}

// A metric measures errors in the solutions of one system in two ways: in the caller's
// units, and weighted, in those that make the columns of the matrix alike.
type metric[T Number] struct {
	weights []T       // the sizes of the columns
	units   []T       // if not nil, what each unknown is yet to be multiplied by
	floors  []float64 // if not nil, for each solution the weighted size below which it is as good as zero
	mixed   bool      // the weights may mislead, so each element must settle
}

// weightAndUnit returns those of unknown i.
func (m metric[T]) weightAndUnit(i int) (weight, unit float64) {
	if m.units == nil {
		return scalar.Real(m.weights[i]), 1
	}
	return scalar.Real(m.weights[i]), scalar.Real(m.units[i])
}

// sizes returns the largest magnitude in each column of x, both ways. floors may be nil.
func (m metric[T]) sizes(x linalg.View[T], floors []float64) (weighted, plain []float64) {
	weighted, plain = make([]float64, x.Cols), make([]float64, x.Cols)
	heaviest := scalar.Real(micro.MaxAbs(m.weights))
	for j, floor := range floors {
		weighted[j], plain[j] = floor, floor/heaviest
	}
	for i := range x.Rows {
		weight, unit := m.weightAndUnit(i)
		for j, v := range x.Row(i) {
			weighted[j], plain[j] = max(weighted[j], scalar.Abs1(v)*weight), max(plain[j], scalar.Abs1(v)*unit)
		}
	}
	return weighted, plain
}

// largestRatio returns the largest of the ratios whose numerator is not zero.
func largestRatio(numerators, denominators []float64) (largest float64) {
	for j, numerator := range numerators {
		if numerator != 0 {
			largest = max(largest, numerator/denominators[j])
		}
	}
	return largest
}

// change returns the size of step beside x: weighted, and the worse of the two ways.
func (m metric[T]) change(step, x linalg.View[T]) (weighted, worst float64) {
	weightedStep, plainStep := m.sizes(step, nil)
	weightedX, plainX := m.sizes(x, m.floors)
	weighted = largestRatio(weightedStep, weightedX)
	return weighted, max(weighted, largestRatio(plainStep, plainX))
}

// distrusts reports whether a weighted relative error of amplification times ε is too much for x.
func (m metric[T]) distrusts(x linalg.View[T], amplification float64) bool {
	leverage := 0.0
	for i := range x.Rows {
		if weight, unit := m.weightAndUnit(i); weight > 0 {
			leverage = max(leverage, unit/weight)
		}
	}
	return !(amplification*scalar.Epsilon[T]()*max(1, leverage*largestRatio(m.sizes(x, m.floors))) <= trusted)
}

// converge is [refine] for a correction that finds the residual in twice the precision, which also
// undoes ill-conditioning (Demmel and others, 2006). It returns the relative error that is left,
// and whether each element has settled.
func (m metric[T]) converge(c *call.Call, x linalg.View[T], correction func(step linalg.View[T])) (left float64, settled bool) {
	const maxSteps, slowest = 30, 0.8
	step, previous := linalg.New[T](x.Rows, x.Cols), math.Inf(1)
	for steps := range maxSteps {
		if correction(step); c.Err() != nil || !isFinite(c, step) {
			return math.Inf(1), false
		}
		var weighted float64
		weighted, left = m.change(step, x)
		if settled = advance(x, step); settled || !m.mixed && left*left <= scalar.Epsilon[T]() || steps > 2 && weighted > slowest*previous {
			break
		}
		previous = weighted
	}
	return left, settled
}

// untrusted returns ErrIllConditioned if refinement has left too large an error.
func untrusted(fn string, left float64) error {
	if left <= trusted {
		return nil
	}
	return fmt.Errorf("%s: %w: refinement leaves a relative error of about %.2g", fn, solver.ErrIllConditioned, left)
}

// improve refines the solution x of a square system as much as its weighted condition number
// and its units call for, and returns the warning that comes with it, if any.
func (m metric[T]) improve(c *call.Call, x linalg.View[T], condition float64, correction func(step linalg.View[T], precisely bool)) (warning error) {
	if warning = illConditioned[T](c.Name(), condition); warning != nil || c.Err() != nil || !isFinite(c, x) {
		return warning
	}
	if m.distrusts(x, condition) {
		left, _ := m.converge(c, x, func(step linalg.View[T]) { correction(step, true) })
		return untrusted(c.Name(), left)
	}
	if m.mixed {
		refine(c, x, func(step linalg.View[T]) { correction(step, false) })
	}
	return nil
}

// fitMetric is the metric of a least-squares fit to b, by a matrix whose columns have the given sizes.
func fitMetric[T Number](weights []T, b linalg.View[T]) metric[T] {
	floors := columnSizes(b)
	micro.Scale(floors, math.Sqrt(scalar.Epsilon[T]()))
	return metric[T]{weights: weights, floors: floors}
}

// columnSizes returns the largest magnitude in each column of the row-major b.
func columnSizes[T Number](b linalg.View[T]) []float64 {
	sizes := make([]float64, b.Cols)
	for i := range b.Rows {
		for j := range sizes {
			sizes[j] = max(sizes[j], scalar.Abs1(b.Data[i*b.RowStride+j]))
		}
	}
	return sizes
}

// residual returns b - also - a*x from sums in twice the precision. also may be empty.
func residual[T Number](c *call.Call, b, also, a, x linalg.View[T]) linalg.View[T] {
	r := linalg.Clone(c, b)
	linalg.SubtractPrecisely(c, r, also, a, x)
	return r
}

// inRange returns Qᴴ*v, where Q*r holds the columns of a that order lists first, or all of them if
// order is nil. It goes by way of aᴴ*v, so that unlike Q it gives zero for the exact residual of a fit.
func inRange[T Number](c *call.Call, v, a linalg.View[T], order []int, r linalg.Triangle[T]) linalg.View[T] {
	scales, products, part := make([]T, v.Cols), linalg.New[T](a.Cols, v.Cols), linalg.New[T](r.Rows, v.Cols)
	for j, size := range columnSizes(v) {
		scales[j] = -scalar.UnitScale(scalar.FromFloat[T](size))
	}
	v = linalg.Clone(c, v)
	for i := range v.Rows {
		micro.ScaleEach(v.Row(i), scales)
	}
	linalg.SubtractPrecisely(c, products, linalg.View[T]{}, a.H(), v)
	for i := range part.Rows {
		if order == nil {
			copy(part.Row(i), products.Row(i))
		} else {
			copy(part.Row(i), products.Row(order[i]))
		}
	}
	linalg.Solve(c, r.H(), part)
	micro.Scale(scales, -1)
	for i := range part.Rows {
		micro.DivideEach(part.Row(i), scales)
	}
	return part
}
