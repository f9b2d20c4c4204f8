// Package amg is algebraic multigrid by smoothed aggregation (Vaněk, Mandel and Brezina 1996),
// as a preconditioner for symmetric positive definite or semidefinite matrices.
//
// Each level has a vector that its matrix takes nearly to zero, and that smoothing therefore
// cannot damp. Strongly coupled unknowns are gathered into aggregates, and the
// pieces of that vector on them, once smoothed, are the basis of the next level.
//
// It works in float64 whatever the caller's type, since the coarse matrices are what is left when large terms cancel.
package amg

import (
	"fmt"
	"math"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

type matrix = csr.Matrix[float64]

// A Hierarchy is a matrix at ever coarser levels. It never changes once built.
type Hierarchy struct {
	levels   []*level
	coarsest *semidefinite // nil if the last level has nothing left to coarsen
}

type level struct {
	smoother
	prolong, restrict *matrix // from the next level, and to it; nil on the last
	twice             bool    // whether the next is so much cheaper that a cycle visits it twice
}

const (
	// directSize is the most unknowns that are solved for by a dense factorization.
	directSize = 128
	// maxGrowth bounds the entries of a level by those of the one above. Smoothing passes it on a graph that is unlike any mesh.
	maxGrowth = 1.25
	// cheapLevel is the ratio of entries from which a level is visited twice.
	cheapLevel = 4
)

// A grid is a level during the set-up.
type grid struct {
	*matrix
	diagonal []float64 // zero where it is only rounding error
	smooth   []float64 // the vector that the matrix takes nearly to zero
	gross    []float64 // the size of the terms that each diagonal entry is the sum of

	unitsGuessed bool // whether the unknowns are in many units, of which smooth is only a guess
}

// Build sets up the hierarchy of a symmetric matrix, and keeps no reference to it. Its entries are right to within eps.
func Build(c *call.Call, a *matrix, eps float64) (*Hierarchy, error) {
	c.FixWorkers()
	finest := &grid{matrix: a}
	c.StartStage("coarsen", a.Rows, float64(a.Rows))
	h := build(c, finest, eps)
	for round := 0; round < adaptations && finest.unitsGuessed && c.Err() == nil; round++ {
		finest = &grid{matrix: a, smooth: h.improve(c, finest), unitsGuessed: true}
		h = build(c, finest, eps)
	}
	if c.FinishStage(); c.Err() != nil {
		return nil, c.Err()
	}
	return h, nil
}

func build(c *call.Call, g *grid, eps float64) *Hierarchy {
	h := &Hierarchy{}
	for c.Err() == nil {
		if g.findDiagonal(c, eps); g.Rows <= directSize {
			h.coarsest = factor(c, g, eps)
			break
		}
		l := &level{smoother: newSmoother(c, g)}
		if h.levels = append(h.levels, l); g.smooth == nil {
			g.findSmooth(c, &l.smoother)
		}
		next := l.coarsen(c, g, len(h.levels)-1)
		if next == nil {
			break
		}
		c.Advance(float64(g.Rows - next.Rows))
		l.twice, g = next.Rows > directSize && cheapLevel*len(next.Idx) <= len(g.Idx), next
	}
	return h
}

// coarsen sets l's transfers and returns the next grid, or nil if there is none or c has failed.
func (l *level) coarsen(c *call.Call, g *grid, depth int) *grid {
	s := measureStrength(c, g, depth)
	groups := aggregate(c, s)
	if c.Err() != nil || groups.count == 0 {
		return nil
	}
	next := &grid{smooth: groups.norms(g)}
	for _, smoothed := range []bool{true, false} {
		budget := math.MaxInt // plain aggregates never add entries
		if smoothed {
			budget = int(min(maxGrowth*float64(len(g.Idx)), math.MaxInt/2))
		}
		if l.prolong = prolongator(c, s, groups, next.smooth, smoothed); c.Err() != nil {
			return nil
		}
		restrict, err := csr.TransposeWithin(c, l.prolong)
		if err != nil {
			return nil
		}
		l.restrict = &restrict
		if next.matrix = galerkin(c, l.restrict, g.matrix, l.prolong, budget); next.matrix != nil {
			break
		}
	}
	if c.Err() != nil {
		return nil
	}
	next.gross = make([]float64, groups.count)
	eachRow(c, l.restrict, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			for k, j := range l.restrict.Row(i) {
				weight := l.restrict.RowValues(i)[k]
				next.gross[i] += weight * g.gross[j] * weight
			}
		}
	})
	return next
}

// noise is the most rounding errors that a sum of large terms is taken to hold.
const noise = 16

// findDiagonal sets g.diagonal, and fails c if that shows the matrix to be indefinite.
func (g *grid) findDiagonal(c *call.Call, eps float64) {
	g.diagonal = make([]float64, g.Rows)
	eachRow(c, g.matrix, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			for k, j := range g.Row(i) {
				if int(j) == i {
					g.diagonal[i] = g.RowValues(i)[k]
				}
			}
		}
	})
	finest := g.gross == nil
	if finest {
		g.gross = g.diagonal
	}
	for i, d := range g.diagonal {
		switch {
		case finest && (d < 0 || d == 0 && csr.MaxAbs(g.RowValues(i)) > 0):
			c.Fail(csr.AtColumn(c.Name(), int32(i), solver.ErrNotPositiveDefinite))
			return
		case !definite(c, d, g.gross[i], eps):
			g.diagonal[i] = 0
		}
	}
}

// definite reports whether a pivot, which is a sum of terms of the given size, is above
// their rounding errors. It fails c if the pivot is further below zero than the matrix's own errors explain.
func definite(c *call.Call, pivot, gross, eps float64) bool {
	switch {
	case pivot-pivot != 0:
		c.Fail(fmt.Errorf("%s: %w: a coarse matrix overflows", c.Name(), solver.ErrNotFinite))
	case pivot < -noise*eps*gross:
		c.Fail(fmt.Errorf("%s: %w", c.Name(), solver.ErrNotPositiveDefinite))
	}
	return pivot > noise*0x1p-52*gross
}

// tileEntries is the number of entries in a tile: about 30 µs of work.
const tileEntries = 1 << 15

func rowJob(c *call.Call, a *matrix) policy.Job {
	size := max(tileEntries/(len(a.Idx)/max(a.Rows, 1)+1), 1)
	return policy.Job{Name: c.Name(), N: a.Rows, TileSize: size, MinPerWorker: 4 * size}
}

func run(c *call.Call, job policy.Job, f func(policy.Tile)) {
	if c.Err() == nil {
		c.Fail(c.Policy().Run(job, f))
	}
}

// eachRow calls f on tiles of a's rows, in parallel, unless c has failed.
func eachRow(c *call.Call, a *matrix, f func(lo, hi int)) {
	run(c, rowJob(c, a), func(t policy.Tile) { f(t.Lo, t.Hi) })
}
