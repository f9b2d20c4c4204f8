package linalg

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// EstimateNorm returns a lower bound on scale² times the 1-norm of a matrix, from
// about five products with it (Hager 1984; Higham 1988). For an inverse, that gives
// a condition number. The result is +Inf if a product overflows.
//
// apply sets y to the matrix, or its conjugate transpose, times x, which it may overwrite. One
// factor of scale goes in before each product and one after, to keep both in range.
func EstimateNorm[T Number](c *call.Call, rows, cols int, scale float64, apply func(y, x []T, transposed bool)) float64 {
	space := call.Borrow[T](c, cols+2*rows)
	defer space.Return()
	clear(space.Data)
	x, y, signs := space.Data[:cols:cols], space.Data[cols:][:rows:rows], space.Data[cols+rows:]
	norm := 0.0
	// forward multiplies by x, whose norm is size·scale, and reports whether that raised the estimate.
	forward := func(size float64) bool {
		apply(y, x, false)
		estimate := sumAbs(y) / size * scale
		if !scalar.IsFinite(estimate) {
			estimate = math.Inf(1)
		}
		raised := estimate > norm
		norm = max(norm, estimate)
		return raised
	}

	for j := range x {
		x[j] = scalar.FromFloat[T](scale / float64(cols))
	}
	const maxSteps = 5
	for step, last := 0, -1; step < maxSteps && c.Err() == nil; step++ {
		if raised := forward(1); math.IsInf(norm, 1) || !raised && step > 0 {
			break
		}
		changed := step == 0
		for i, v := range y {
			y[i] = scalar.Sign(v) * scalar.FromFloat[T](scale)
			changed, signs[i] = changed || signs[i] != y[i], y[i]
		}
		if !changed {
			break
		}
		apply(x, y, true)
		next := micro.IndexMaxAbs(x)
		if !scalar.IsFinite(x[next]) || math.IsNaN(sumAbs(x)) {
			return math.Inf(1)
		}
		if last >= 0 && scalar.Abs(x[next]) <= scalar.Abs(x[last]) {
			break
		}
		clear(x)
		x[next], last = scalar.FromFloat[T](scale), next
	}
	if c.Err() == nil {
		size := 0.0
		for j := range x { // a vector that the search is known to miss
			v := 1 + float64(j)/float64(max(cols-1, 1))
			x[j], size = scalar.FromFloat[T](float64(1-2*(j%2))*v*scale), size+v
		}
		forward(size)
	}
	return norm
}

func sumAbs[T Number](x []T) (sum float64) {
	for _, v := range x {
		if scalar.IsComplex[T]() {
			sum += scalar.Abs(v)
		} else {
			sum += math.Abs(scalar.Real(v))
		}
	}
	return sum
}
