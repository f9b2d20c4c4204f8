package spectrum

import (
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/multifrontal"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
	"github.com/godpp/godpp/solver/internal/sparse/subspace"
)

// An eigenvalue of a pencil that is infinite times its largest row comes from the mass's null space, as far as rounding can tell.
const infinite = 0x1p33

const tooFewFinite = "fewer than k eigenvalues can be told from infinity"

// NewPencil prepares A·x = λ·M·x, for finite matrices of one size that are symmetric up to rounding. It scales
// the rows and columns until M's diagonal is near 1, which removes their units. precision is the ε of M's entries.
func NewPencil(c *call.Call, a, mass *sparse, precision float64, method ordering.Method) (*Matrix, error) {
	m := &Matrix{call: c, ordering: method, similarity: make([]int, a.Rows)}
	a, mass = m.keep(a, nil), m.keep(mass, nil)
	if err := c.Err(); err != nil {
		return nil, err
	}
	union, err := a.Union(c, nil, &mass.Pattern)
	if err == nil {
		union, err = union.Symmetrized(c)
	}
	if err != nil {
		return nil, err
	}
	m.balanced, m.mass = m.spread(a, union), &subspace.Mass{Matrix: m.spread(mass, union)}
	m.chooseUnits()
	if err := c.Err(); err != nil {
		return nil, err
	}
	m.scale(m.mass.Matrix, func(i int) int { return m.similarity[i] }, m.similarity)
	m.normalize(1)
	if err := m.measure(true); err != nil {
		return nil, err
	}
	return m, m.checkMass(precision)
}

// spread returns the symmetric part of a, on a symmetric pattern that includes its own.
func (m *Matrix) spread(a *sparse, pattern *csr.Pattern) *sparse {
	b := &sparse{Pattern: *pattern, Val: make([]float64, len(pattern.Idx))}
	mirrored := csr.Mirrors(m.call, a)
	m.eachRow(b, func(i int, columns []int32, values []float64) {
		at := a.Ptr[i]
		for k, j := range columns {
			if at < a.Ptr[i+1] && a.Idx[at] == j {
				values[k] = a.Val[at]
				at++
			}
			if !mirrored {
				values[k] = float64(values[k]/2) + float64(a.At(int(j), i)/2)
			}
		}
	})
	return b
}

// chooseUnits sets the exponents of S. A row with no mass is made as stiff as the softest that has some.
func (m *Matrix) chooseUnits() {
	softest, chosen := math.MaxInt, make([]bool, m.balanced.Rows)
	m.eachRow(m.balanced, func(i int, _ []int32, values []float64) {
		own, stiffness := m.mass.At(i, i), m.balanced.At(i, i)
		switch {
		case own > 0:
			if chosen[i], m.similarity[i] = true, -((ilogb(own) + 1) >> 1); stiffness != 0 {
				softest = min(softest, ilogb(stiffness)+2*m.similarity[i])
			}
		case csr.MaxAbs(m.mass.RowValues(i)) != 0:
			m.call.Fail(csr.AtColumn(m.call.Name()+": the mass matrix", int32(i), solver.ErrNotPositiveDefinite))
		case csr.MaxAbs(values) == 0:
			m.call.Fail(csr.AtColumn(m.call.Name()+": both matrices are zero", int32(i), solver.ErrSingular))
		default:
			m.mass.Massless = append(m.mass.Massless, int32(i))
		}
	})
	if softest == math.MaxInt {
		softest = 0
	}
	for _, i := range m.mass.Massless {
		if stiffness := m.balanced.At(int(i), int(i)); stiffness != 0 {
			chosen[i], m.similarity[i] = true, (softest-ilogb(stiffness))>>1
		}
	}
	// What is left is like a Lagrange multiplier, and takes its unit from the unknowns that it constrains.
	m.eachRow(m.balanced, func(i int, columns []int32, values []float64) {
		largest := math.MinInt
		for k := 0; k < len(columns) && !chosen[i]; k++ {
			if j := columns[k]; chosen[j] && values[k] != 0 {
				largest = max(largest, ilogb(values[k])+m.similarity[j])
			}
		}
		if largest != math.MinInt {
			m.similarity[i] = softest - largest
		}
	})
}

// checkMass sums the rows of the mass, and refuses one that has a negative eigenvalue beyond rounding.
func (m *Matrix) checkMass(precision float64) error {
	errIndefinite := fmt.Errorf("%s: %w: the mass matrix has a negative eigenvalue", m.call.Name(), solver.ErrNotPositiveDefinite)
	m.weights = make([]float64, m.mass.Rows)
	lifted, dominant := &sparse{Pattern: m.mass.Pattern, Val: slices.Clone(m.mass.Val)}, true
	m.eachRow(lifted, func(i int, _ []int32, values []float64) {
		at, _ := lifted.Find(i, i)
		if m.weights[i] = csr.SumAbs(values); csr.MaxAbs(values) > 4 { // no entry exceeds the largest on the diagonal
			m.call.Fail(errIndefinite)
		}
		lifted.Val[at] += 32 * precision * max(m.weights[i], 1)
		dominant = dominant && m.weights[i] <= 2*lifted.Val[at]
	})
	if dominant || m.call.Err() != nil {
		return m.call.Err()
	}
	fronts, err := m.analyzeInertia()
	if err != nil {
		return err
	}
	negative, err := multifrontal.CountNegative(m.call, fronts, lifted)
	if err == nil && negative > 0 {
		return errIndefinite
	}
	return err
}

// weight returns the sum of the magnitudes in a row of the mass.
func (m *Matrix) weight(i int) float64 {
	if m.mass == nil {
		return 1
	}
	return m.weights[i]
}

// finite moves the ends of an interval in to where the eigenvalues of a pencil count as infinite.
func (m *Matrix) finite(x interval) interval {
	radius := min(infinite*max(csr.NormInf(m.balanced), 1), ldexp(1, maxExponent))
	return interval{min(max(x.lo, -radius), radius), min(max(x.hi, -radius), radius)}
}

func (s *search) orthogonalizeByMass(x []float64) {
	row, weighed := linalg.Column(x).T(), linalg.New[float64](1, len(x))
	s.mass.Mul(s.call, weighed, row)
	for i := 0; i < len(s.found) && s.call.Spend(len(x)) == nil; i++ {
		micro.AddScaled(x, -micro.Dot(s.found[i].Real, weighed.Data), s.found[i].Real)
	}
	s.mass.Mul(s.call, weighed, row)
	micro.Divide(x, math.Sqrt(micro.PairwiseDot(x, weighed.Data)))
}

// modes returns the pairs of a pencil, once inertia has shown that they skip no eigenvalue.
func (s *search) modes(target float64) ([]Pair, error) {
	k := s.problem.Wanted
	if massive := s.mass.Rows - len(s.mass.Massless); k > massive {
		return nil, check.Invalid(s.call.Name(), "k is %d, but only %d rows have mass", k, massive)
	}
	for {
		if err := s.find(s.finite(interval{target, target}).lo); err != nil {
			return nil, err
		}
		missed, err := s.countMissed()
		if err != nil {
			return nil, err
		}
		if missed <= 0 {
			break
		}
		if s.problem.Width > k {
			return nil, fmt.Errorf("%s: %w: the search misses %d eigenvalues", s.call.Name(), solver.ErrNoConvergence, missed)
		}
		s.problem.Width = k + 2
	}
	pairs := make([]Pair, k)
	for i := 0; i < k && s.call.Spend(s.mass.Rows) == nil; i++ {
		x := s.found[i]
		for j, v := range x.Real {
			x.Real[j] = ldexp(v, s.similarity[j])
		}
		pairs[i] = Pair{Value: s.fromBalanced(x.Value), Real: x.Real}
	}
	return pairs, s.call.Err()
}

// countMissed returns how many more eigenvalues are surely nearer than the last one found, than were found so.
func (s *search) countMissed() (missed int, err error) {
	last, target := s.found[len(s.found)-1], s.problem.Target
	reach := s.distance(last.Value)
	margin := max(1e-8, 10*s.problem.Tolerance)*reach + 4*rounding*(last.size+math.Abs(target))
	if reach -= 2 * margin; reach <= 0 {
		return 0, nil
	}
	fronts, err := s.analyzeInertia()
	if err != nil {
		return 0, err
	}
	for _, side := range [...]int{1, -1} {
		edge := target + float64(side)*reach
		if edge <= s.floor {
			continue
		}
		e, err := s.equilibrate(edge)
		if err != nil {
			return 0, err
		}
		count, err := s.below(fronts, e, edge, float64(side))
		if err != nil {
			return 0, err
		}
		missed += side * count
	}
	for _, x := range s.found {
		if s.distance(x.Value) < reach+margin {
			missed--
		}
	}
	return missed, nil
}
