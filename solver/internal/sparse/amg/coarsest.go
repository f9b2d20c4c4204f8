package amg

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// A semidefinite is the Cholesky factor of a small matrix. An unknown whose pivot is
// only rounding error is held at zero, as a body that nothing holds in place needs.
type semidefinite struct {
	rows    [][]float64 // left of the diagonal
	inverse []float64   // of the diagonal, or zero
}

func factor(c *call.Call, g *grid, eps float64) *semidefinite {
	n := g.Rows
	f := &semidefinite{make([][]float64, n), make([]float64, n)}
	for i := 0; i < n && c.Err() == nil; i++ {
		row := make([]float64, i)
		for k, j := range g.Row(i) {
			if int(j) < i {
				row[j] = g.RowValues(i)[k]
			}
		}
		f.forward(row)
		pivot := g.diagonal[i] - micro.Dot(row, row)
		// The pivot is the energy of the smoothest vector that is 1 here, and all that vector's terms add to its error.
		f.rows[i] = row
		shape, gross := append([]float64{}, row...), g.gross[i]
		f.backward(shape)
		for j, v := range shape {
			gross += v * g.gross[j] * v
		}
		if definite(c, pivot, gross, eps) {
			f.inverse[i] = 1 / math.Sqrt(pivot)
		}
	}
	return f
}

// forward solves with as much of the factor as x is long.
func (f *semidefinite) forward(x []float64) {
	for i := range x {
		x[i] = (x[i] - micro.Dot(f.rows[i], x[:i])) * f.inverse[i]
	}
}

// backward is forward for the transpose.
func (f *semidefinite) backward(x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		x[i] *= f.inverse[i]
		micro.AddScaled(x[:i], -x[i], f.rows[i])
	}
}

func (f *semidefinite) solve(x, b []float64) {
	copy(x, b)
	f.forward(x)
	f.backward(x)
}
