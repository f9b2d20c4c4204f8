package amg

import (
	"math"
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// findSmooth sets g.smooth to a vector that the finest matrix takes nearly to zero. That is a constant if all the
// unknowns are in one unit, and otherwise the diagonal is the best guide to their units. A sweep then bends
// it to the boundaries.
func (g *grid) findSmooth(c *call.Call, s *smoother) {
	v, byDiagonal := slices.Repeat([]float64{1 / math.Sqrt(slices.Max(g.diagonal))}, g.Rows), make([]float64, g.Rows)
	for i, d := range g.diagonal {
		if d > 0 {
			byDiagonal[i] = 1 / math.Sqrt(d)
		} else {
			v[i] = 0
		}
	}
	if rough, other := roughness(c, g, v), roughness(c, g, byDiagonal); other < rough {
		const scrambled, exact = 0.25, 0x1p-30
		v, g.unitsGuessed = byDiagonal, rough > scrambled*float64(g.Rows)+other && other > exact*float64(g.Rows)
	}
	work := call.Borrow[float64](c, 3*g.Rows)
	defer work.Return()
	x, zeros := work.Data[:2*g.Rows], work.Data[2*g.Rows:]
	clear(zeros)
	copy(x, v)
	copy(x[g.Rows:], v)
	s.backward(c, v, x, zeros)
	g.smooth = v
}

// adaptations is how many times the set-up starts again, with a better smooth vector, where the units were guessed.
const adaptations = 2

// improve returns a rough solution of A·v = D·smooth. The diagonal D also changes where the coefficients do,
// which spoils it as a guide to the units; but any solution is smooth in the true ones (Brezina and others 2004).
func (h *Hierarchy) improve(c *call.Call, g *grid) []float64 {
	const cycles = 6
	n, v := g.Rows, make([]float64, g.Rows)
	work := call.Borrow[float64](c, 4*n)
	defer work.Return()
	load, r, x := work.Data[:n], work.Data[n:2*n], work.Data[2*n:]
	for i, d := range g.diagonal {
		load[i] = d * g.smooth[i]
	}
	for range cycles {
		h.levels[0].residual(c, r, x, v, load)
		if h.Apply(c, r, r) == nil {
			micro.AddScaled(v, 1, r)
		}
	}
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
