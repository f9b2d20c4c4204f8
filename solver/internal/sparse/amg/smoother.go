package amg

import (
	"math"
	"math/bits"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
)

// A smoother is Gauss-Seidel within blocks of rows, and Jacobi between them. The blocks
// depend only on the matrix, so any number of workers gives the same bits. A diagonal entry is
// raised where its row reaches far outside the block, so that a sweep always converges
// (Baker, Falgout, Kolev and Yang 2011).
//
// It works on a vector of twice the length, whose second half is x as it was before the sweep.
// So a column outside the row's block has n added to it.
type smoother struct {
	n, block    int
	lower, rest part      // the entries left of the diagonal in their own block, and the others but the diagonal
	inverse     []float64 // of the diagonal, after raising
	raised      []float64 // the share of that which was added
}

func newSmoother(c *call.Call, g *grid) smoother {
	// More blocks weaken the sweep, so their number grows as the square root of the work.
	blocks := 1 << ((bits.Len(uint(len(g.Idx)/tileEntries)|1) - 1) / 2)
	n := g.Rows
	s := smoother{n: n, block: (n + blocks - 1) / blocks, inverse: make([]float64, n), raised: make([]float64, n)}
	s.lower.ptr, s.rest.ptr = make([]int, n+1), make([]int, n+1)
	eachRow(c, g.matrix, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			first, lower, rest := i/s.block*s.block, 0, 0
			for _, j := range g.Row(i) {
				if uint(int(j)-first) < uint(i-first) {
					lower++
				} else if int(j) != i {
					rest++
				}
			}
			s.lower.ptr[i+1], s.rest.ptr[i+1] = lower, rest
		}
	})
	for _, t := range []*part{&s.lower, &s.rest} {
		for i := range n {
			t.ptr[i+1] += t.ptr[i]
		}
		t.idx, t.val = make([]uint32, t.ptr[n]), make([]float64, t.ptr[n])
	}
	eachRow(c, g.matrix, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			s.splitRow(g, i)
		}
	})
	return s
}

// splitRow fills row i of both parts.
func (s *smoother) splitRow(g *grid, i int) {
	first, values, d := i/s.block*s.block, g.RowValues(i), g.diagonal[i]
	lower, rest, outside := s.lower.ptr[i], s.rest.ptr[i], 0.0
	for k, column := range g.Row(i) {
		switch j := int(column); {
		case j == i:
		case first <= j && j < i:
			s.lower.idx[lower], s.lower.val[lower] = uint32(j), values[k]
			lower++
		default:
			s.rest.idx[rest], s.rest.val[rest] = uint32(j), values[k]
			if uint(j-first) >= uint(s.block) {
				s.rest.idx[rest] += uint32(s.n)
				if other := g.diagonal[j]; other > 0 {
					outside += math.Abs(values[k]) / math.Sqrt(other)
				}
			}
			rest++
		}
	}
	if d > 0 {
		const damping = 2.0 / 3 // anything above 1/2 converges
		factor := max(damping*(1+outside/math.Sqrt(d)), 1)
		s.inverse[i], s.raised[i] = 1/(factor*d), 1-1/factor
	}
}

func (s *smoother) eachBlock(c *call.Call, f func(lo, hi int)) {
	run(c, policy.Job{Name: c.Name(), N: s.n, TileSize: s.block}, func(t policy.Tile) { f(t.Lo, t.Hi) })
}

// forward sweeps from x = 0 towards A·x = b, and sets r to the residual.
func (s *smoother) forward(c *call.Call, x, r, b []float64) {
	s.eachBlock(c, func(lo, hi int) { s.forwardRows(x, r, b, lo, hi) })
	s.eachBlock(c, func(lo, hi int) { s.rest.addProducts(r, -1, x, lo, hi) })
}

// backward sweeps from x, both of whose halves are equal, and copies the result to y, which may be b.
func (s *smoother) backward(c *call.Call, y, x, b []float64) {
	s.eachBlock(c, func(lo, hi int) { s.backwardRows(y, x, b, lo, hi) })
}

// residual sets r = b - A·y, with the help of x.
func (s *smoother) residual(c *call.Call, r, x, y, b []float64) {
	copy(x, y)
	copy(x[s.n:], y)
	s.eachBlock(c, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if r[i] = b[i]; s.inverse[i] > 0 {
				r[i] -= (1 - s.raised[i]) / s.inverse[i] * y[i]
			}
		}
		s.lower.addProducts(r, -1, x, lo, hi)
		s.rest.addProducts(r, -1, x, lo, hi)
	})
}
