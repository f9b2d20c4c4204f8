package multifrontal

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// CountNegative returns the number of negative eigenvalues of the Hermitian matrix a, which is
// equilibrated. By Sylvester's law they are as many as those of D. It keeps no factors.
func CountNegative[T scalar.Number](c *call.Call, s *Analysis, a *csr.Matrix[T]) (int, error) {
	scales, err := lightenLongRows(c, s, a, slices.Repeat([]float64{1}, a.Rows))
	if err != nil {
		return 0, err
	}
	return countNegative(c, s, a, scales, nil)
}

func countNegative[T scalar.Number](c *call.Call, s *Analysis, a *csr.Matrix[T], scales scaling[T], shifts []float64) (int, error) {
	e := &elimination[T]{plan: plan[T]{Analysis: s, scaling: scales, a: a, shifts: shifts, threshold: goodShare, maxGrowth: math.MaxFloat64}}
	err := e.run(c)
	return int(e.negative.Load()), err
}

// Inertia returns the numbers of eigenvalues of the Hermitian matrix a that are surely positive and surely negative: those
// that keep their sign if each diagonal entry changes by the rounding error of its scaled row. It takes two eliminations.
func Inertia[T scalar.Number](c *call.Call, s *Analysis, a *csr.Matrix[T]) (positive, negative int, err error) {
	const rounding = 32 // in units of ε
	c.StartStage("factor", a.Rows, 2*s.climb.Total)
	scales, err := scale(c, s, a, true)
	if err != nil {
		return 0, 0, err
	}
	byColumn, shifts := make([]float64, a.Rows), make([]float64, a.Rows)
	for v, j := range s.colOrder {
		byColumn[j] = scalar.Real(scales.colScale[v])
	}
	for v, i := range s.rowOrder {
		_, sum := measureRow(a, int(i), byColumn)
		if shifts[v] = rounding * scalar.Epsilon[T]() * sum * byColumn[i]; sum == 0 {
			shifts[v] = 1
		}
	}
	if negative, err = countNegative(c, s, a, scales, shifts); err != nil {
		return 0, 0, err
	}
	for v := range shifts {
		shifts[v] = -shifts[v]
	}
	notPositive, err := countNegative(c, s, a, scales, shifts)
	if err != nil {
		return 0, 0, err
	}
	c.FinishStage()
	return a.Rows - max(notPositive, negative), negative, nil
}
