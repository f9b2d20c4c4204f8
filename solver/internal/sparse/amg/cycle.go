package amg

import (
	"github.com/godpp/godpp/solver/internal/call"
)

// Apply sets y to one cycle's approximation of A⁻¹·b. y may be b. The
// cycle is symmetric and positive definite, and safe for concurrent use.
func (h *Hierarchy) Apply(c *call.Call, y, b []float64) error {
	size := 0
	for _, l := range h.levels {
		if size += 3 * l.n; l.prolong != nil {
			size += 3 * l.prolong.Cols
		}
	}
	work := call.Borrow[float64](c, size)
	defer work.Return()
	h.cycle(c, 0, y, b, work.Data)
	return c.Err()
}

func (h *Hierarchy) cycle(c *call.Call, depth int, y, b, work []float64) {
	if depth == len(h.levels) {
		h.coarsest.solve(y, b)
		return
	}
	take := func(n int) (v []float64) {
		v, work = work[:n], work[n:]
		return v
	}
	l := h.levels[depth]
	x, r := take(2*l.n), take(l.n)
	l.forward(c, x, r, b)
	if l.prolong != nil {
		n := l.prolong.Cols
		coarseB, coarseX := take(n), take(n)
		eachRow(c, l.restrict, func(lo, hi int) {
			clear(coarseB[lo:hi])
			partOf(l.restrict).addProducts(coarseB, 1, r, lo, hi)
		})
		again := take(n)
		if h.cycle(c, depth+1, coarseX, coarseB, work); l.twice {
			h.levels[depth+1].residual(c, again, work[:2*n], coarseX, coarseB)
			h.cycle(c, depth+1, again, again, work)
			for i, v := range again {
				coarseX[i] += v
			}
		}
		eachRow(c, l.prolong, func(lo, hi int) {
			partOf(l.prolong).addProducts(x, 1, coarseX, lo, hi)
			copy(x[l.n+lo:], x[lo:hi])
		})
	}
	l.backward(c, y, x, b)
}
