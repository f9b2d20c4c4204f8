package amg

import (
	"math"
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
)

// findSmooth returns a vector that the finest matrix takes nearly to zero. That is a constant if all the
// unknowns are in one unit, and otherwise the diagonal is the best guide to their units. A sweep then bends
// it to the boundaries.
func findSmooth(c *call.Call, g *grid, s *smoother) []float64 {
	v, byDiagonal := slices.Repeat([]float64{1 / math.Sqrt(slices.Max(g.diagonal))}, g.Rows), make([]float64, g.Rows)
	for i, d := range g.diagonal {
		if d > 0 {
			byDiagonal[i] = 1 / math.Sqrt(d)
		} else {
			v[i] = 0
		}
	}
	if roughness(c, g, byDiagonal) < roughness(c, g, v) {
		v = byDiagonal
	}
	work := call.Borrow[float64](c, 3*g.Rows)
	defer work.Return()
	x, zeros := work.Data[:2*g.Rows], work.Data[2*g.Rows:]
	clear(zeros)
	copy(x, v)
	copy(x[g.Rows:], v)
	s.backward(c, v, x, zeros)
	return v
}

// roughness sums, over the rows, the share of their terms that does not cancel in A·v. No units change it.
func roughness(c *call.Call, g *grid, v []float64) (total float64) {
	job := rowJob(c, g.matrix)
	partial := make([]float64, job.Tiles())
	run(c, job, func(t policy.Tile) {
		var share float64
		for i := t.Lo; i < t.Hi; i++ {
			var sum, terms float64
			values := g.RowValues(i)
			for k, j := range g.Row(i) {
				term := values[k] * v[j]
				sum, terms = sum+term, terms+math.Abs(term)
			}
			if terms > 0 {
				share += math.Abs(sum) / terms
			}
		}
		partial[t.Index] = share
	})
	for _, share := range partial {
		total += share
	}
	return total
}
