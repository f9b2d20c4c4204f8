package spectral

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A support says in which halves of a basis a vector may be nonzero.
type support int8

const (
	firstHalf support = iota
	bothHalves
	secondHalf
)

// A basis holds one vector in each row. Its first half ends at column split.
type basis struct {
	linalg.View[float64]
	split int
}

// A merge joins two solved halves (Gu and Eisenstat, 1995). In the bases of the
// halves, the matrix is diag(d) + z*zᵀ; or, for singular values, diag(d) with z
// in place of the row at the tip, where d is zero.
type merge struct {
	d, z     []float64
	supports []support
	right    basis // eigenvectors, or right singular vectors
	left     basis
	singular bool
	tip      int
}

func newMerge(d []float64, split int) merge {
	m := merge{d: d, z: make([]float64, len(d)), supports: make([]support, len(d))}
	for i := split; i < len(d); i++ {
		m.supports[i] = secondHalf
	}
	return m
}

// rotate turns (x, y) into (cos*x + sin*y, cos*y - sin*x).
func rotate[T Number](x, y []T, cos, sin T) {
	back := scalar.Conj(sin)
	for i, u := range x {
		x[i], y[i] = cos*u+sin*y[i], cos*y[i]-back*u
	}
}

// deflate returns, in rising order of d, the vectors that the merge changes by
// more than rounding. The matrix has a norm near 1.
func (m *merge) deflate() (active []int) {
	const tolerance = 2 * epsilon
	coupling := 1.0
	if m.singular {
		m.z[m.tip] = math.Copysign(max(math.Abs(m.z[m.tip]), tolerance), m.z[m.tip])
		active = append(active, m.tip)
	} else {
		coupling = micro.Norm(m.z)
	}
	fixed := len(active)
	for _, i := range ascending(m.d) {
		if m.singular && i == m.tip || math.Abs(m.z[i])*coupling <= tolerance {
			continue
		}
		if m.singular {
			m.d[i] = max(m.d[i], tolerance)
		}
		if len(active) == fixed || m.d[i]-m.d[active[len(active)-1]] > tolerance {
			active = append(active, i)
			continue
		}
		k := active[len(active)-1]
		r := math.Hypot(m.z[k], m.z[i])
		rotate(m.right.Row(k), m.right.Row(i), m.z[k]/r, m.z[i]/r)
		if m.singular {
			rotate(m.left.Row(k), m.left.Row(i), m.z[k]/r, m.z[i]/r)
		}
		if m.z[k] = r; m.supports[k] != m.supports[i] {
			m.supports[k] = bothHalves
		}
	}
	return active
}

// ascending returns the indices of d in rising order of value.
func ascending(d []float64) []int {
	order := make([]int, len(d))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(d[i], d[j]), i-j) })
	return order
}

// run replaces d and the bases with those of the whole, in no order. scale is a
// power of two that brings the norm of the matrix near 1; z has it already.
func (m *merge) run(c *call.Call, scale float64) (converged bool) {
	micro.Scale(m.d, scale)
	defer micro.Divide(m.d, scale)
	active := m.deflate()
	k := len(active)
	if k == 0 {
		return true
	}
	s := secular{make([]float64, k), make([]float64, k), m.singular}
	for j, i := range active {
		s.d[j], s.z[j] = m.d[i], m.z[i]
	}
	distances, loan := linalg.Temp[float64](c, k+k/vectorsAtOnce+1, k) // and a spare row for each tile
	defer loan.Return()
	roots := make([]float64, k)
	var failed atomic.Bool
	c.Split(k, vectorsAtOnce, 8*k*divisionWork, func(lo, hi int) {
		for j := lo; j < hi; j++ {
			var ok bool
			if roots[j], ok = s.root(j, distances.Row(j), distances.Row(k+lo/vectorsAtOnce)); !ok {
				failed.Store(true)
			}
		}
	})
	c.Split(k, weightsAtOnce, 2*k*divisionWork, func(lo, hi int) { s.matchWeights(distances, lo, hi) })

	plan := m.plan(active)
	m.transform(c, m.right, plan, distances, s, false)
	if m.singular {
		m.transform(c, m.left, plan, distances, s, true)
	}
	for _, move := range plan.moves {
		m.d[move.to] = m.d[move.from]
	}
	copy(m.d, roots)
	return !failed.Load()
}

// The tiles of a merge, and the cost of a division in multiply-adds of a product.
const vectorsAtOnce, weightsAtOnce, divisionWork = 16, 128, 16

// matchWeights sets z[lo:hi] to the weights for which the computed roots are
// exact, by Löwner's formula. That is what keeps the vectors orthogonal.
func (s secular) matchWeights(distances linalg.View[float64], lo, hi int) {
	var space [3][weightsAtOnce]float64
	products, gaps, ratios := space[0][:hi-lo], space[1][:hi-lo], space[2][:hi-lo]
	micro.Shift(products, -1)
	for j := range s.d {
		if s.gaps(gaps, ratios, lo, j); lo <= j && j < hi {
			gaps[j-lo] = 1
		}
		copy(ratios, distances.Row(j)[lo:])
		micro.DivideEach(ratios, gaps)
		micro.ScaleEach(products, ratios)
	}
	for i, product := range products {
		s.z[lo+i] = math.Copysign(math.Sqrt(product), s.z[lo+i])
	}
}

// A plan groups the active vectors by support, so that products skip their zeros,
// and moves deflated vectors out of the leading rows, where the new ones go.
type plan struct {
	active []int
	slot   []int // of each active vector, once grouped
	ends   [3]int
	moves  []struct{ from, to int }
}

func (m *merge) plan(active []int) plan {
	p := plan{active: active, slot: make([]int, len(active))}
	next := 0
	for group := range p.ends {
		for j, i := range active {
			if m.supports[i] == support(group) {
				p.slot[j] = next
				next++
			}
		}
		p.ends[group] = next
	}
	isActive := make([]bool, len(m.d))
	for _, i := range active {
		isActive[i] = true
	}
	from := 0
	for _, to := range active {
		if to >= len(active) {
			from += slices.Index(isActive[from:], false)
			p.moves = append(p.moves, struct{ from, to int }{from, to})
			from++
		}
	}
	return p
}

// transform multiplies the active vectors of b by those of the merged matrix.
func (m *merge) transform(c *call.Call, b basis, p plan, distances linalg.View[float64], s secular, left bool) {
	k := len(p.active)
	space, loan := linalg.Temp[float64](c, k, k+b.Cols)
	defer loan.Return()
	vectors, old := space.ColRange(0, k), space.From(0, k)
	c.Split(k, vectorsAtOnce, 4*k*divisionWork, func(lo, hi int) {
		for j, vector := lo, distances.Row(k+lo/vectorsAtOnce); j < hi; j++ {
			copy(old.Row(p.slot[j]), b.Row(p.active[j]))
			copy(vector, s.z)
			if micro.DivideEach(vector, distances.Row(j)); left {
				micro.ScaleEach(vector, s.d)
				vector[0] = -1
			}
			micro.Divide(vector, micro.Norm(vector))
			grouped := vectors.Row(j)
			for i, slot := range p.slot {
				grouped[slot] = vector[i]
			}
		}
	})
	for _, move := range p.moves {
		copy(b.Row(move.to), b.Row(move.from))
	}
	end, start := p.ends[bothHalves], p.ends[firstHalf]
	linalg.Mul(c, b.Sub(0, 0, k, b.split), 1, vectors.ColRange(0, end), old.Sub(0, 0, end, b.split), 0)
	linalg.Mul(c, b.Sub(0, b.split, k, b.Cols-b.split), 1, vectors.From(0, start), old.From(start, b.split), 0)
}
