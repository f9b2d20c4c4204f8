package amg

import (
	"math"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A strength tells which couplings are strong. The pull of j on i is -vᵢ·aᵢⱼ·vⱼ, where v is the smooth vector,
// so it does not depend on their units. It is strong for i if it is near the greatest on i, and mutual if it is strong for both.
type strength struct {
	*grid
	least []float64 // the least pull that is strong for each row, which is +Inf if none is
}

// The shares of the greatest pull from which one is strong. The first is above 1/4, which is the pull across a
// stretched bilinear element. Coarse rows have many more entries, and with the same share would make too many aggregates.
const fineShare, coarseShare = 0.3, 0.15

func measureStrength(c *call.Call, g *grid, depth int) *strength {
	share := fineShare
	if depth > 0 {
		share = coarseShare
	}
	s := &strength{g, make([]float64, g.Rows)}
	eachRow(c, g.matrix, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			var greatest, total float64
			for at := g.Ptr[i]; at < g.Ptr[i+1]; at++ {
				if pull := s.pull(i, at); pull > 0 {
					if total += pull; pull > greatest {
						greatest = pull
					}
				}
			}
			// Smoothing alone serves a row whose diagonal far outweighs its pulls.
			const dominant = 8
			if s.least[i] = share * greatest; s.least[i] == 0 || g.diagonal[i] == 0 || dominant*total < g.smooth[i]*g.diagonal[i]*g.smooth[i] {
				s.least[i] = math.Inf(1)
			}
		}
	})
	return s
}

// pull returns that of the entry at the given position in row i. On the diagonal it is negative.
func (s *strength) pull(i, at int) float64 { return -s.smooth[i] * s.Val[at] * s.smooth[s.Idx[at]] }

func (s *strength) mutual(i, at int) bool {
	pull := s.pull(i, at)
	return pull >= s.least[i] && pull >= s.least[s.Idx[at]]
}

// A partition puts most of the unknowns into aggregates.
type partition struct {
	of    []int32 // or csr.None
	count int
}

// aggregate first makes an aggregate of each unknown whose mutual neighbours are all
// still free, and them. The others then join the aggregate that pulls them most.
func aggregate(c *call.Call, s *strength) partition {
	const blockRows = 1 << 17
	n := s.Rows
	root := csr.Unset(nil, n)
	// Blocks are seeded in parallel, and then what lies across their edges.
	if n > blockRows {
		run(c, policy.Job{Name: c.Name(), N: n, TileSize: blockRows}, func(t policy.Tile) { s.seed(new(c.Serial()), root, t.Lo, t.Hi) })
	}
	s.seed(c, root, 0, n)

	// An unknown beside a stiff region may have no mutual neighbour, and wait for another such to join first.
	const rounds = 3
	joined := make([]int32, n)
	for range rounds {
		eachRow(c, s.matrix, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				if joined[i] = root[i]; root[i] == csr.None {
					joined[i] = s.strongestRoot(root, i)
				}
			}
		})
		root, joined = joined, root
	}
	if c.Err() != nil {
		return partition{}
	}
	p, number := partition{of: root}, joined
	for i, r := range root {
		if r == csr.None && !math.IsInf(s.least[i], 1) { // it pulls towards rows that smoothing serves, or along a long chain
			root[i] = s.pair(root, i)
		}
	}
	for i, r := range root {
		if int(r) == i {
			number[i] = int32(p.count)
			p.count++
		}
	}
	for i, r := range root {
		if r != csr.None {
			root[i] = number[r]
		}
	}
	return p
}

// seed makes aggregates that lie within the rows [lo, hi). Each unknown in one gets the index of its root.
func (s *strength) seed(c *call.Call, root []int32, lo, hi int) {
rows:
	for i := lo; i < hi; i++ {
		if root[i] != csr.None {
			continue
		}
		first, end, neighbours := s.Ptr[i], s.Ptr[i+1], 0
		if c.Spend(end-first) != nil {
			return
		}
		for at := first; at < end; at++ {
			if j := int(s.Idx[at]); s.mutual(i, at) {
				if j < lo || j >= hi || root[j] != csr.None {
					continue rows
				}
				neighbours++
			}
		}
		for at := first; at < end && neighbours > 0; at++ {
			if j := s.Idx[at]; int(j) == i || s.mutual(i, at) {
				root[j] = int32(i)
			}
		}
	}
}

// strongestRoot returns the root of the neighbour that pulls i most, among the strong ones that have one.
func (s *strength) strongestRoot(root []int32, i int) int32 {
	best, greatest := int32(csr.None), s.least[i]
	for at := s.Ptr[i]; at < s.Ptr[i+1]; at++ {
		if r := root[s.Idx[at]]; r != csr.None {
			if pull := s.pull(i, at); pull >= greatest {
				best, greatest = r, pull*(1+0x1p-20) // so that rounding does not break a tie
			}
		}
	}
	return best
}

// pair returns a root for i: that of a strong neighbour, which if it has none becomes one.
func (s *strength) pair(root []int32, i int) int32 {
	if r := s.strongestRoot(root, i); r != csr.None {
		return r
	}
	for at := s.Ptr[i]; at < s.Ptr[i+1]; at++ {
		if j := s.Idx[at]; s.pull(i, at) >= s.least[i] && !math.IsInf(s.least[j], 1) {
			root[j] = j
			return j
		}
	}
	return csr.None
}

// norms returns that of the smooth vector on each aggregate, weighted by the diagonal. They are the next level's smooth vector.
func (p partition) norms(g *grid) []float64 {
	norms := make([]float64, p.count)
	for i, group := range p.of {
		if group != csr.None {
			norms[group] += g.smooth[i] * g.diagonal[i] * g.smooth[i]
		}
	}
	for group, sum := range norms {
		norms[group] = math.Sqrt(sum)
	}
	return norms
}
