package spectrum

import (
	"fmt"
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/multifrontal"
)

// Count returns the number of eigenvalues in the closed box with the bottom left
// corner lo and the top right corner hi. One that is within its own rounding
// error of the box counts as inside. If such an error is not small beside the
// box, and could change the count, the error is solver.ErrIllConditioned.
func (m *Matrix) Count(lo, hi complex128) (int, error) {
	x := interval{m.toBalanced(real(lo)), m.toBalanced(real(hi))}
	y := interval{m.toBalanced(imag(lo)), m.toBalanced(imag(hi))}
	radius := 2 * csr.NormInf(m.balanced) // no eigenvalue comes near it
	if m.mass != nil && m.balanced.Rows > 0 {
		return m.countByInertia(m.finite(x), math.Inf(1))
	}
	if x.lo > radius || x.hi < -radius || y.lo > radius || y.hi < -radius || m.balanced.Rows == 0 {
		return 0, nil
	}
	if !m.symmetric {
		count, err := m.countByWinding(x.clip(radius), y.clip(radius))
		if err != nil {
			return 0, err
		}
		return count + m.countIsolated(x, y), nil
	}
	if y.lo > 0 || y.hi < 0 {
		return 0, nil
	}
	return m.countByInertia(x, radius)
}

// countIsolated counts in the blocks of one row, whose eigenvalues are known exactly.
func (m *Matrix) countIsolated(x, y interval) (count int) {
	for i, v := range m.diagonal {
		if slack := rowClearance * math.Abs(v); m.isolated(i) && x.lo-slack <= v && v <= x.hi+slack && y.fromZero() <= slack {
			count++
		}
	}
	return count
}

type interval struct{ lo, hi float64 }

func (v interval) clip(radius float64) interval {
	return interval{max(v.lo, -radius), min(v.hi, radius)}
}

func (v interval) nearerEnd() float64  { return min(math.Abs(v.lo), math.Abs(v.hi)) }
func (v interval) fartherEnd() float64 { return max(math.Abs(v.lo), math.Abs(v.hi)) }
func (v interval) fromZero() float64   { return max(v.lo, -v.hi, 0) }

// edgeShare is the most by which an eigenvalue that counts can be outside an edge, relative to
// that edge's distance from zero. It comes so far only where large rows cancel.
const edgeShare = 0x1p-14

// zeroScale stands in for that distance if it is zero, for a box that reaches as far as extent.
func (e *equilibration) zeroScale(extent float64) float64 {
	if extent <= 8*epsilon*e.least {
		return e.least
	}
	return min(e.least, 1024*extent)
}

func (m *Matrix) errUnplaced() error {
	return fmt.Errorf("%s: %w: the rounding error of an eigenvalue is too large to tell whether it is in the box",
		m.call.Name(), solver.ErrIllConditioned)
}

// analyzeInertia plans eliminations of a symmetric matrix that keep no factor.
func (m *Matrix) analyzeInertia() (*multifrontal.Analysis, error) {
	tree, err := m.order()
	if err != nil {
		return nil, err
	}
	return multifrontal.Analyze(m.call, tree, nil, multifrontal.Hermitian, 0)
}

// below returns how many eigenvalues may be less than shift if bias is -1, and how many surely
// are if it is 1. For a pencil, the rows with no mass add a number that no shift changes.
func (m *Matrix) below(fronts *multifrontal.Analysis, e *equilibration, shift, bias float64) (int, error) {
	a := m.shifted(m.balanced, shift, e.exponents, func(i int) float64 { return bias * rounding * e.sums[i] })
	if err := m.call.Err(); err != nil {
		return 0, err
	}
	return multifrontal.CountNegative(m.call, fronts, a)
}

func (m *Matrix) countByInertia(x interval, radius float64) (int, error) {
	fronts, err := m.analyzeInertia()
	if err != nil {
		return 0, err
	}
	count := m.balanced.Rows
	for _, side := range [...]struct{ edge, opposite, outward float64 }{{x.lo, x.hi, -1}, {x.hi, x.lo, 1}} {
		if math.Abs(side.edge) > radius {
			continue
		}
		outside, err := m.countBeyond(fronts, side.edge, side.opposite, side.outward)
		if err != nil {
			return 0, err
		}
		count -= outside
	}
	return count, nil
}

// countBeyond returns how many eigenvalues lie past an edge, in the direction of outward, which is 1 or -1.
func (m *Matrix) countBeyond(fronts *multifrontal.Analysis, edge, opposite, outward float64) (int, error) {
	e, err := m.equilibrate(edge)
	if err != nil {
		return 0, err
	}
	// With a bias of 1 it counts the eigenvalues that are surely past the shift, and with -1 all that may be.
	beyond := func(shift, bias float64) (int, error) {
		negative, err := m.below(fronts, e, shift, -outward*bias)
		if outward > 0 {
			return m.balanced.Rows - negative, err
		}
		return negative, err
	}
	surely, err := beyond(edge, 1)
	if err != nil {
		return 0, err
	}
	tolerance, margin := edgeShare*math.Abs(edge), 0.0
	if m.mass != nil { // a vector of unit mass can be of any length
		margin = math.Inf(1)
	}
	for i, sum := range e.sums {
		margin = max(margin, rounding*ldexp(sum, -2*e.exponents[i]))
	}
	if 2*margin <= tolerance {
		return surely, nil
	}
	if edge != 0 {
		if e, err = m.equilibrate(0); err != nil {
			return 0, err
		}
	}
	if tolerance <= 4*rounding*e.least { // every row takes the edge for zero
		tolerance = max(tolerance, edgeShare*e.zeroScale(math.Abs(opposite)))
	}
	if 2*margin <= tolerance {
		return surely, nil
	}
	if e, err = m.equilibrate(edge + outward*tolerance); err != nil {
		return 0, err
	}
	possibly, err := beyond(edge+outward*tolerance, -1)
	if err == nil && possibly > surely {
		err = m.errUnplaced()
	}
	return surely, err
}
