package incomplete

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

// A preparation puts entries near 1 on the diagonal, leaves none much larger, and orders them for little fill.
type preparation struct {
	rows, cols         []float64 // powers of two
	rowOrder, colOrder []int32
}

func prepare[T csr.Number](c *call.Call, a *csr.Matrix[T]) (p preparation, err error) {
	// A matching leaves much of the scaling free, so the units are taken out first.
	sizes := csr.Magnitudes(a)
	if p.rows, p.cols, err = accuracy.Equilibrate(c, sizes); err != nil {
		return p, err
	}
	sizes = accuracy.Scaled(sizes, p.rows, p.cols)
	rowOf, exponents, err := match(c, sizes)
	if err != nil {
		return p, err
	}
	if p.cols == nil {
		p.cols = slices.Repeat([]float64{1}, a.Cols)
	}
	inRange := func(scale float64) float64 { return min(max(scale, scalar.Tiny[T]()), 1/scalar.Tiny[T]()) }
	for j, exponent := range exponents {
		p.cols[j] = inRange(math.Ldexp(p.cols[j], int(exponent)))
	}
	p.rows = make([]float64, a.Rows)
	matched := csr.Empty[T](a.Cols, len(a.Idx)).Pattern
	for _, i := range rowOf {
		columns, values, largest := a.Row(int(i)), a.RowValues(int(i)), 0.0
		for at, j := range columns {
			largest = max(largest, scalar.Abs1(values[at])*p.cols[j])
		}
		p.rows[i] = inRange(scalar.UnitScale(largest))
		matched.Idx = append(matched.Idx, columns...)
		matched.Rows, matched.Ptr = matched.Rows+1, append(matched.Ptr, len(matched.Idx))
		if err := c.Spend(len(columns)); err != nil {
			return p, err
		}
	}
	order, err := ordering.OfMatrix(c, &matched, ordering.AMD)
	p.colOrder, p.rowOrder = order.Order, make([]int32, a.Rows)
	for k, j := range p.colOrder {
		p.rowOrder[k] = rowOf[j]
	}
	return p, err
}

// match returns each column's row, and the power of two that multiplies the column.
func match(c *call.Call, a *csr.Matrix[float64]) (rowOf, exponents []int32, err error) {
	m, err := ordering.MatchWeighted(c, a, ordering.AnyDrift)
	switch {
	case err != nil:
		return nil, nil, err
	case m != nil:
		return m.RowOf, m.ColExponents, nil
	}
	if rowOf, err = ordering.Match(c, nil, a); err != nil {
		return nil, nil, err
	}
	if j := slices.Index(rowOf, csr.None); j >= 0 {
		return nil, nil, csr.AtColumn(c.Name(), int32(j), solver.ErrSingular)
	}
	return rowOf, make([]int32, a.Cols), nil
}
