package spectrum

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/sparselu"
)

const (
	// The contour keeps away from the box by clearance times a point's magnitude or
	// the box's size, whichever is less, and by rowClearance times the size of each row.
	clearance    = 1e-8
	rowClearance = 1e-12
)

// A contour counts eigenvalues by the argument principle: they are as many as
// the turns of det(A - z·I) while z goes round them.
type contour struct {
	*Matrix
	*equilibration
	analysis *sparselu.Analysis
}

// A point on a contour stands for the matrix A - z·I - push·diag(sizes). The push
// is outward, so each eigenvalue sees a margin in proportion to the rows in which it lives.
type point struct{ z, push complex128 }

func (p point) towards(q point, share float64) point {
	return point{p.z + (q.z-p.z)*complex(share, 0), p.push + (q.push-p.push)*complex(share, 0)}
}

func (m *Matrix) countByWinding(x, y interval) (int, error) {
	// closest is how near the box's edge comes to zero.
	closest := min(math.Hypot(x.nearerEnd(), y.fromZero()), math.Hypot(x.fromZero(), y.nearerEnd()))
	e, err := m.equilibrate(0)
	if err != nil {
		return 0, err
	}
	scale := closest
	if closest <= rowClearance*e.least { // every row takes the edge for zero
		scale = e.zeroScale(max(x.fartherEnd(), y.fartherEnd()))
	} else if e, err = m.equilibrate(closest); err != nil {
		return 0, err
	}
	// With every value a one, the analysis keeps the diagonal.
	shape := &sparse{Pattern: m.balanced.Pattern, Val: slices.Repeat([]float64{1}, len(m.balanced.Val))}
	analysis, err := sparselu.Analyze(m.call, shape, m.ordering, nil)
	if err != nil {
		return 0, err
	}
	analysis.Keep()
	c := &contour{m, e, analysis}
	size := math.Hypot(x.hi-x.lo, y.hi-y.lo)
	clearOf := func(least float64) func(complex128) float64 {
		return func(z complex128) float64 {
			return clearance*min(cmplx.Abs(z), size) + rowClearance*cmplx.Abs(z) + least
		}
	}
	if margin := rowClearance * e.most; margin <= 10*clearance*scale || e.most <= alike*e.least && margin <= edgeShare*scale {
		count, err := c.turns(polygon(x, y, clearOf(margin), 0))
		if wider := min(clearance*size, edgeShare*scale); errors.Is(err, solver.ErrNoConvergence) && wider > 4*margin {
			return c.turns(polygon(x, y, clearOf(wider), 0)) // for a defective eigenvalue on the edge
		}
		return count, err
	}
	if err := c.checkCancellation(scale); err != nil {
		return 0, err
	}
	// With a margin for each row, rounding loses no eigenvalue. The count stands if it is the same without them.
	narrow := clearOf(rowClearance * e.least)
	count, err := c.turns(polygon(x, y, narrow, rowClearance))
	if err != nil {
		return 0, err
	}
	wide := func(z complex128) float64 { return narrow(z) + edgeShare*max(cmplx.Abs(z), scale) }
	for _, margin := range []func(complex128) float64{narrow, wide} {
		again, err := c.turns(polygon(x, y, margin, 0))
		if err != nil && !errors.Is(err, solver.ErrNoConvergence) {
			return 0, err
		}
		if err == nil && again == count {
			return count, nil
		}
	}
	return 0, m.errUnplaced()
}

// checkCancellation fails if large rows cancel, to leave an eigenvalue whose rounding error
// is as large as scale. Then changing them by their rounding errors changes the determinant greatly.
func (c *contour) checkCancellation(scale float64) error {
	const maxChange = 0.25
	s, z := c.side(), complex(0.3*scale, 0.9*scale) // off the real axis, where eigenvalues gather
	plain, err := s.logDet(point{z, 0})
	var pushed complex128
	if err == nil {
		pushed, err = s.logDet(point{z, 4 * rounding})
	}
	if errors.Is(err, solver.ErrSingular) || err == nil && !(cmplx.Abs(withinHalfTurn(pushed-plain)) <= maxChange) {
		return c.errUnplaced()
	}
	return err
}

// polygon returns the corners of a contour round a box, anticlockwise. It also has
// a corner where a side crosses an axis, if the margin is much less there than at the side's ends.
func polygon(x, y interval, margin func(z complex128) float64, push float64) []point {
	var corners []point
	add := func(z, outward complex128) {
		corners = append(corners, point{z + outward*complex(margin(z), 0), outward * complex(push, 0)})
	}
	box := [...]complex128{complex(x.lo, y.lo), complex(x.hi, y.lo), complex(x.hi, y.hi), complex(x.lo, y.hi)}
	crossings := [...]complex128{complex(0, y.lo), complex(x.hi, 0), complex(0, y.hi), complex(x.lo, 0)}
	outward := -1i
	for k, corner := range box {
		add(corner, outward*(1-1i))
		along := [...]interval{x, y}[k%2]
		if along.lo < 0 && 0 < along.hi && 2*margin(crossings[k]) < max(margin(corner), margin(box[(k+1)%len(box)])) {
			add(crossings[k], outward)
		}
		outward *= 1i
	}
	return corners
}

// turns returns how often the determinant goes round zero along a polygon.
func (c *contour) turns(corners []point) (int, error) {
	phases := make([]float64, len(corners))
	err := jobs.Try(c.call.Policy(), policy.Job{Name: c.call.Name(), N: len(corners), TileSize: 1}, func(k, _ int) (err error) {
		s := c.side()
		from, to := corners[k], corners[(k+1)%len(corners)]
		phases[k], err = s.phaseChange(&sample{point: from}, &sample{point: to})
		return err
	})
	if errors.Is(err, solver.ErrSingular) {
		err = c.errOnEdge()
	}
	total := 0.0
	for _, phase := range phases {
		total += phase
	}
	if err != nil {
		return 0, err
	}
	return int(math.Round(total / (2 * math.Pi))), nil
}

func (c *contour) errOnEdge() error {
	return fmt.Errorf("%s: %w: an eigenvalue is within its rounding error of the box's edge", c.call.Name(), solver.ErrNoConvergence)
}

// A side follows log det(A - z·I) along one side of a polygon. Its imaginary part
// is known only up to whole turns, so a step is trusted only where the
// derivative is smooth and predicts it.
type side struct {
	*contour
	serial call.Call
	values []complex128
	scales []float64
}

func (c *contour) side() *side {
	return &side{c, c.call.Serial(), make([]complex128, len(c.balanced.Val)), make([]float64, c.balanced.Rows)}
}

type sample struct {
	point
	log, slope complex128
	spacing    float64 // of the difference that gave slope; 0 before there is one
}

// logDet factors the matrix at a point, with the rows and columns scaled alike to unit size.
func (s *side) logDet(at point) (complex128, error) {
	a, size, exponents := s.balanced, cmplx.Abs(at.z), 0
	for i := range s.scales {
		if !s.isolated(i) {
			exponent := -ilogb(s.sizes[i]+size) / 2
			s.scales[i], exponents = ldexp(1, exponent), exponents+2*exponent
		}
	}
	for i, scale := range s.scales {
		if s.isolated(i) { // it is counted apart
			s.values[a.Ptr[i]] = 1
			continue
		}
		for k := a.Ptr[i]; k < a.Ptr[i+1]; k++ {
			j, v := a.Idx[k], complex(a.Val[k], 0)
			if int(j) == i {
				v = v - at.z - at.push*complex(s.sizes[i], 0)
			}
			s.values[k] = complex(real(v)*scale*s.scales[j], imag(v)*scale*s.scales[j])
		}
	}
	log, err := sparselu.LogDet(&s.serial, s.analysis, s.values)
	return log - complex(float64(exponents)*math.Ln2, 0), err
}

// measure makes the slope at a sample good enough for a step from a to b.
func (s *side) measure(at *sample, a, b point) (err error) {
	length := cmplx.Abs(b.z - a.z)
	if at.spacing == 0 {
		if at.log, err = s.logDet(at.point); err != nil {
			return err
		}
	} else if at.spacing < length/64 {
		return nil
	}
	// Rounding the diagonal blurs z, so a short step takes a difference over more of its length.
	share := complex(min(max(rowClearance*(s.most+cmplx.Abs(at.z))/8/length, 1.0/8192), 1.0/128), 0)
	beside := point{at.z + (b.z-a.z)*share, at.push + (b.push-a.push)*share}
	log, err := s.logDet(beside)
	at.slope, at.spacing = withinHalfTurn(log-at.log)/(beside.z-at.z), cmplx.Abs(beside.z-at.z)
	return err
}

func withinHalfTurn(z complex128) complex128 {
	return complex(real(z), math.Remainder(imag(z), 2*math.Pi))
}

// phaseChange returns how far the determinant turns from a to b.
func (s *side) phaseChange(a, b *sample) (float64, error) {
	const (
		split     = 0.4472 // off centre, so that a symmetric spectrum cannot hide
		maxBend   = 0.5    // one eigenvalue beside the step bends the slope by 5 or more
		maxMisfit = 0.25
	)
	step := b.z - a.z
	if cmplx.Abs(step) < rowClearance*(s.least+cmplx.Abs(a.z))/64 {
		return 0, s.errOnEdge()
	}
	mid := &sample{point: a.towards(b.point, split)}
	for _, at := range [...]*sample{a, mid, b} {
		if err := s.measure(at, a.point, b.point); err != nil {
			return 0, err
		}
	}
	trusted, total := cmplx.Abs((mid.slope-(1-split)*a.slope-split*b.slope)*step) < maxBend, 0.0
	for _, half := range [2][2]*sample{{a, mid}, {mid, b}} {
		predicted := (half[0].slope + half[1].slope) / 2 * (half[1].z - half[0].z)
		misfit := withinHalfTurn(half[1].log - half[0].log - predicted)
		trusted, total = trusted && cmplx.Abs(misfit) < maxMisfit, total+imag(predicted+misfit)
	}
	if trusted {
		return total, nil
	}
	first, err := s.phaseChange(a, mid)
	if err != nil {
		return 0, err
	}
	second, err := s.phaseChange(mid, b)
	return first + second, err
}
