package dense

import (
	"fmt"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// condition estimates the 1-norm condition number of a matrix of order n from
// solves with it and the square root of its norm.
func condition[T Number](c *call.Call, n int, rootNorm float64, solve func(x []T, transposed bool)) float64 {
	if n == 0 {
		return 1
	}
	return linalg.EstimateNorm(c, n, n, rootNorm, func(y, x []T, transposed bool) {
		copy(y, x)
		solve(y, transposed)
	})
}

// triangleCondition estimates the condition number of the upper triangle of r.
// If balance is set, its columns are first scaled to equal norms.
func triangleCondition[T Number](c *call.Call, r linalg.View[T], balance bool) float64 {
	u := copyOf(linalg.Upper, r).view()
	if balance {
		scales := make([]T, u.Cols)
		linalg.Normalize(c, linalg.Upper, u)
		normPass[T]{src: u}.run(c, scales)
		for j, sum := range scales {
			scales[j] = scalar.UnitScale(sum)
		}
		for i := range u.Rows {
			micro.ScaleEach(u.Row(i), scales)
		}
	}
	return condition(c, u.Rows, normPass[T]{src: u}.check(c, "R", make([]T, u.Cols)), func(x []T, transposed bool) {
		if transposed {
			linalg.Solve(c, u.Upper().H(), linalg.Column(x))
		} else {
			linalg.Solve(c, u.Upper(), linalg.Column(x))
		}
	})
}

// illConditioned returns ErrIllConditioned if a condition number leaves no correct digit.
func illConditioned[T Number](fn string, condition float64) error {
	if condition*scalar.Epsilon[T]() < 1 {
		return nil
	}
	return fmt.Errorf("%s: %w: its condition number is about %.2g", fn, solver.ErrIllConditioned, condition)
}
