package dense

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// condition estimates the 1-norm condition number of a matrix of order n from
// solves with it (Higham, 1988). Half of the norm goes in before each solve and
// half after, so that only a condition number near overflow can overflow.
func condition[T Float](c *linalg.Call, n int, rootNorm float64, solve func(x []T, transposed bool)) float64 {
	if n == 0 {
		return 1
	}
	var (
		x, best, signs, operand = make([]float64, n), make([]float64, n), make([]int, n), make([]T, n)
		state                   [3]int
		estimate                float64
		request                 int
	)
	const done, transposed = 0, 2
	for c.Err() == nil {
		if estimate, request = (gonum.Implementation{}).Dlacn2(n, best, x, signs, estimate, request, &state); request == done {
			break
		}
		for i, v := range x {
			operand[i] = T(v * rootNorm)
		}
		if solve(operand, request == transposed); !allFinite(operand) {
			return math.Inf(1)
		}
		for i, v := range operand {
			x[i] = float64(v) * rootNorm
		}
	}
	return estimate
}

// triangleCondition estimates the condition number of the upper triangle of r.
// If balance is set, its columns are first scaled to equal norms.
func triangleCondition[T Float](c *linalg.Call, r linalg.View[T], balance bool) float64 {
	u := copyOf(linalg.Upper, r).view()
	if balance {
		scales := make([]T, u.Cols)
		linalg.Normalize(c, linalg.Upper, u)
		survey[T]{src: u}.run(c, scales)
		for j, sum := range scales {
			scales[j] = micro.UnitScale(sum)
		}
		for i := range u.Rows {
			micro.ScaleEach(u.Row(i), scales)
		}
	}
	return condition(c, u.Rows, admit(c, "R", linalg.Full, linalg.View[T]{}, u), func(x []T, transposed bool) {
		if transposed {
			linalg.Solve(c, u.Upper().T(), linalg.Column(x))
		} else {
			linalg.Solve(c, u.Upper(), linalg.Column(x))
		}
	})
}

// trust returns ErrIllConditioned if a condition number leaves no correct digit.
func trust[T Float](fn string, condition float64) error {
	if condition*micro.Epsilon[T]() < 1 {
		return nil
	}
	return fmt.Errorf("%s: %w: its condition number is about %.2g", fn, solver.ErrIllConditioned, condition)
}
