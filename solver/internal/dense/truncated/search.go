package truncated

import (
	"math"
	"math/rand/v2"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/dense/spectral"
)

// A search is block Lanczos bidiagonalization with thick restarts (Baglama and Reichel, 2006).
//
// It goes in stages, each from new random vectors and on what the earlier ones left of A. A stage
// ends above values that its rounding errors would blur, and after as many equal
// values as it has vectors in a block, since it cannot see whether there are more.
type search struct {
	Operator
	Limits
	wanted             int
	values             []float64 // those found, whose vectors are the first rows of ut and vt
	ut, vt             matrix    // orthonormal rows
	random             *rand.Rand
	restarts, products int
}

// A ritz is the SVD of A between the bases of a stage.
type ritz struct {
	values      []float64
	left, right matrix
}

// stage finds at least one more triplet, unless it passes a limit.
func (s *search) stage(c *call.Call) bool {
	found, width := len(s.values), s.Width
	ut, vt := s.ut.From(found, 0), s.vt.From(found, 0)
	room, wanted := ut.Rows-width, s.wanted-found
	// A*V = U*projected, and Aᵀ*U = V*projectedᵀ but for the last block of tail, which is in the next block of V.
	projected, tail := linalg.New[float64](room, room), linalg.New[float64](ut.Rows, width)
	for i := range width {
		s.randomize(c, vt.Row(i))
	}
	s.orthonormalize(c, s.vt.RowRange(0, found+width), tail.RowRange(0, width), 0)
	noise, work := s.noise(c), 0.0
	for size, coupled := 0, 0; s.products < s.Products; s.products += width {
		next := size + width
		s.multiply(c, ut.RowRange(size, next), vt.RowRange(size, next), false)
		s.orthonormalize(c, s.ut.RowRange(0, found+next), projected.Sub(0, size, next, width), coupled)
		s.multiply(c, vt.RowRange(next, next+width), ut.RowRange(size, next), true)
		s.orthonormalize(c, s.vt.RowRange(0, found+next+width), tail.RowRange(0, next+width), width)
		if c.Err() != nil {
			return false
		}
		size, coupled = next, width
		work += 2 * float64(width) * (s.Cost + float64(size)*float64(s.Rows+s.Cols))
		full := size+width > room
		if order := float64(size); size < wanted || !full && work < 200*order*order*order {
			continue
		}
		work = 0
		r := decompose(c, projected.Sub(0, 0, size, size))
		if c.Err() != nil {
			return false
		}
		converged, done := s.judge(c, r, tail.RowRange(size, size+width), noise)
		c.Report("iterate", found+converged, s.wanted)
		if done {
			s.keep(c, r, converged)
			s.accept(c, r.values[:converged])
			return c.Err() == nil
		}
		if !full {
			continue
		}
		if s.restarts++; s.restarts >= s.Restarts {
			return false
		}
		kept := room - (room-wanted)*2/3/width*width
		s.keep(c, r, kept)
		linalg.Copy(c, vt.RowRange(kept, kept+width), vt.RowRange(size, size+width))
		clear(projected.Data)
		micro.Scatter(projected.Data, projected.RowStride+1, r.values[:kept])
		size, coupled = kept, kept
	}
	return false
}

func decompose(c *call.Call, projected matrix) ritz {
	n, quiet := projected.Rows, c.Quiet()
	r := ritz{make([]float64, n), linalg.New[float64](n, n), linalg.New[float64](n, n)}
	spectral.SVD(&quiet, r.values, r.left, r.right, linalg.Clone(c, projected))
	c.Fail(quiet.Err())
	return r
}

// judge returns how many of the leading triplets have converged, and whether the stage ends with them.
func (s *search) judge(c *call.Call, r ritz, tail matrix, noise float64) (converged int, done bool) {
	const blurred, indistinct = 0x1p-13, 64
	size, wanted := len(r.values), s.wanted-len(s.values)
	residuals := linalg.New[float64](wanted, s.Width)
	linalg.Mul(c, residuals, 1, r.left.Sub(size-s.Width, 0, s.Width, wanted).T(), tail.T(), 0)
	floor, crowded := max(noise, epsilon*r.values[0]), false
	for i, value := range r.values[:wanted] {
		tolerance := max(s.Tolerance*value, floor)
		alike := func(j int) bool { return j >= 0 && r.values[j]-value <= indistinct*tolerance }
		if value < blurred*r.values[0] && noise < blurred*r.values[0] || crowded && !alike(i-1) {
			return i, true
		}
		if !(micro.Norm(residuals.Row(i)) <= tolerance) {
			return i, false
		}
		crowded = crowded || alike(i+1-s.Width)
	}
	return wanted, true
}

// keep replaces the first vectors of the stage by those of the leading triplets.
func (s *search) keep(c *call.Call, r ritz, count int) {
	const tile = 256
	for _, side := range [][2]matrix{{s.ut, r.left}, {s.vt, r.right}} {
		basis, weights := side[0].From(len(s.values), 0).RowRange(0, len(r.values)), linalg.Clone(c, side[1].ColRange(0, count).T())
		c.Each(basis.Cols, tile, func(c *call.Call, lo, hi int) {
			mixed, loan := linalg.Temp[float64](c, count, hi-lo)
			defer loan.Return()
			linalg.Mul(c, mixed, 1, weights, basis.ColRange(lo, hi), 0)
			linalg.Copy(c, basis.Sub(0, lo, count, hi-lo), mixed)
		})
	}
}

// accept ends a stage. If another follows, a step of the power method first cleans the
// small elements of the vectors, on which any far smaller values depend.
func (s *search) accept(c *call.Call, values []float64) {
	lo, hi := len(s.values), len(s.values)+len(values)
	if s.values = append(s.values, values...); hi == s.wanted {
		return
	}
	unused := linalg.New[float64](len(values), len(values))
	s.multiply(c, s.vt.RowRange(lo, hi), s.ut.RowRange(lo, hi), true)
	s.orthonormalize(c, s.vt.RowRange(0, hi), unused, 0)
	s.multiply(c, s.ut.RowRange(lo, hi), s.vt.RowRange(lo, hi), false)
	s.orthonormalize(c, s.ut.RowRange(0, hi), unused, 0)
}

// noise measures the rounding error of a product with what the earlier stages left of
// A, by how far from linear it is on the first vector of this one.
func (s *search) noise(c *call.Call) float64 {
	const factor, margin = 0.7, 16
	found := len(s.values)
	if found == 0 {
		return 0
	}
	xt, yt := linalg.New[float64](2, s.Cols), s.ut.RowRange(found, found+2)
	copy(xt.Row(0), s.vt.Row(found))
	micro.AddScaled(xt.Row(1), factor, xt.Row(0))
	s.multiply(c, yt, xt, false)
	micro.AddScaled(yt.Row(1), -factor, yt.Row(0))
	lengths := linalg.New[float64](1, 1)
	copy(yt.Row(0), yt.Row(1))
	s.orthonormalize(c, s.ut.RowRange(0, found+1), lengths, 0)
	return margin * lengths.At(0, 0)
}

func (s *search) randomize(c *call.Call, x []float64) {
	for i := 0; i < len(x) && c.Spend(4) == nil; i++ {
		x[i] = s.random.NormFloat64()
	}
}

// orthonormalize makes the last weights.Cols rows of basis orthonormal, to each other and to the
// rest, with a random vector for any that has nothing left. Column j of weights is set to old row j
// in terms of the last weights.Rows rows. They lie mostly along the coupled rows just before them.
func (s *search) orthonormalize(c *call.Call, basis, weights matrix, coupled int) {
	const mostPasses, settled = 24, 0.7
	width, total := weights.Cols, basis.Rows
	first := total - width
	block, found := basis.RowRange(first, total), basis.RowRange(0, min(len(s.values), first))
	purge(c, block, found)
	// The old block is always sum*basis, and a pass finds the block before it as step*basis.
	sum, step, carried := linalg.New[float64](width, total), linalg.New[float64](width, total), linalg.New[float64](width, width)
	linalg.SetIdentity(c, sum.From(0, first))
	for pass, again := 0, true; again && c.Err() == nil; pass++ {
		from := 0
		if pass == 0 && coupled > 0 {
			from = first - coupled
		}
		again = from > 0
		clear(step.Data)
		linalg.Mul(c, step.ColRange(from, first).T(), 1, basis.RowRange(from, first), block.T(), 0)
		linalg.Mul(c, block, -1, step.ColRange(from, first), basis.RowRange(from, first), 1)
		for i := 0; i < width && c.Spend(block.Cols) == nil; i++ {
			x, row := block.Row(i), step.Row(i)
			linalg.MulVec(c, row[first:first+i], 1, block.RowRange(0, i), x, 0)
			linalg.MulVec(c, x, -1, block.RowRange(0, i).T(), row[first:first+i], 1)
			length := micro.Norm(x)
			lost := length < settled*micro.Norm(row)
			if length < 0x1p-1000 || lost && pass%mostPasses == mostPasses-1 {
				s.randomize(c, x)
				again = true
				continue
			}
			micro.Scale(x, 1/length)
			row[first+i], again = length, again || lost
		}
		linalg.Copy(c, carried, sum.From(0, first))
		linalg.Scale(linalg.Full, sum.From(0, first), 0)
		linalg.Mul(c, sum, 1, carried, step, 1)
	}
	linalg.Copy(c, weights, sum.From(0, total-weights.Rows).T())
	purge(c, block, found)
}

// purge projects the vectors of earlier stages out of the block for as long as that gains
// digits. A magnifies what is left of them by their values, which may be far over 1/epsilon of this stage's.
func purge(c *call.Call, block, found matrix) {
	const leastGain = 0x1p10
	weights := linalg.New[float64](found.Rows, block.Rows)
	for before, size := math.Inf(1), 0x1p1000; size > 0 && leastGain*size < before && c.Err() == nil; {
		linalg.Mul(c, weights, 1, found, block.T(), 0)
		linalg.Mul(c, block, -1, weights.T(), found, 1)
		before, size = size, micro.MaxAbs(weights.Data)
	}
}
