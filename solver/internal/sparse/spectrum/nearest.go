package spectrum

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/subspace"
)

// A Pair is an eigenvalue and its vector.
type Pair = subspace.Pair

// A search finds eigenpairs by shift-invert: a Krylov method on the inverse of A - pole·M.
type search struct {
	*Matrix
	rows    *equilibration // of the matrix without a shift
	problem subspace.Problem
	found   []checkedPair
	// rejection is why the pairs that were found cannot be trusted, if they cannot.
	rejection error
	floor     float64 // no eigenvalue is below it
}

const (
	// An eigenvalue that is over maxSpread times as far from the pole as the nearest
	// is swamped by the rounding errors of that one, and needs a pole of its own.
	maxSpread = 1e5
	// Past maxSeen times as far, the Krylov method sees only rounding errors.
	maxSeen = 1e13
	// The target stays within maxRemove times the size of the eigenvalues, so that subtracting it leaves their digits.
	maxRemove = 1024
)

// Nearest returns the k eigenpairs that are nearest to shift, nearest first. k is at least 1.
func (m *Matrix) Nearest(shift float64, k int, tolerance float64, maxIterations int) (pairs []Pair, err error) {
	err = m.orUnbalanced(func(m *Matrix) (err error) {
		pairs, err = m.nearest(shift, k, tolerance, maxIterations)
		return err
	})
	return pairs, err
}

func (m *Matrix) nearest(shift float64, k int, tolerance float64, maxIterations int) ([]Pair, error) {
	rows, err := m.equilibrate(0)
	if err != nil {
		return nil, err
	}
	s := &search{Matrix: m, rows: rows, floor: math.Inf(-1), problem: subspace.Problem{
		N: m.balanced.Rows, Wanted: k, Symmetric: m.symmetric, Tolerance: tolerance, MaxIterations: maxIterations,
		Goal: subspace.NearTarget, Mass: m.mass,
	}}
	target := m.toBalanced(shift)
	if m.mass != nil {
		return s.modes(target)
	}
	if m.symmetric { // all targets past one end of the spectrum put it in the same order
		lo, hi := m.gershgorin()
		target = min(max(target, lo-rows.least/64), hi+rows.least/64)
	} else {
		radius := maxRemove * csr.NormInf(m.balanced)
		target = min(max(target, -radius), radius)
	}
	if s.takeIsolated(target) {
		return s.restore(tolerance)
	}
	if err := s.find(target); err != nil {
		return nil, err
	}
	return s.restore(tolerance)
}

// find leaves the checked pairs in s.found, nearest first.
func (s *search) find(target float64) error {
	err := s.approach(target)
	if err == nil && s.rejection != nil {
		err = s.retry()
	}
	slices.SortStableFunc(s.found, func(a, b checkedPair) int { return cmp.Compare(s.distance(a.Value), s.distance(b.Value)) })
	return err
}

// takeIsolated looks for enough blocks of one row whose entries are on the target. They
// need no search, which a defective eigenvalue of another block could spoil there.
func (s *search) takeIsolated(target float64) bool {
	var rows []int
	for i, v := range s.diagonal {
		if s.isolated(i) && math.Abs(v-target) <= rounding*s.rows.least {
			rows = append(rows, i)
		}
	}
	if len(rows) < s.problem.Wanted {
		return false
	}
	slices.SortStableFunc(rows, func(i, j int) int {
		return cmp.Compare(math.Abs(s.diagonal[i]-target), math.Abs(s.diagonal[j]-target))
	})
	for _, i := range rows[:s.problem.Wanted] {
		pair := Pair{Value: complex(s.diagonal[i], 0), Real: make([]float64, s.problem.N)}
		pair.Real[i] = 1
		s.found = append(s.found, checkedPair{Pair: pair, size: s.rows.sizes[i]})
	}
	return true
}

// retry collects rejected pairs again. A defective or sensitive eigenvalue needs all the digits, and a pole that is not on it.
func (s *search) retry() error {
	s.problem.Tolerance = min(s.problem.Tolerance, epsilon)
	rejection, target, reach := s.rejection, s.problem.Target, s.reach()
	onTarget := func() bool { return s.distance(s.found[len(s.found)-1].Value) <= s.doubleZero() }
	again := !s.symmetric && onTarget()
	err := s.collect(target, reach/32)
	if err == nil && s.rejection != nil && again {
		// From so far off the search could pass over a nearer eigenvalue, unless those that it finds are on the target.
		if err = s.collect(target, s.rows.least/64); err == nil && !onTarget() {
			return rejection
		}
	}
	if errors.Is(err, solver.ErrNoConvergence) {
		return rejection
	}
	return cmp.Or(err, s.rejection)
}

func (s *search) distance(value complex128) float64 {
	return cmplx.Abs(value - complex(s.problem.Target, 0))
}

// reach returns the distance from the target to the last eigenvalue found, or if that is lost in rounding, its size.
func (s *search) reach() float64 {
	last := s.found[len(s.found)-1]
	if distance := s.distance(last.Value); distance > 1e-4*last.size {
		return distance
	}
	return max(s.distance(last.Value), min(last.size, last.gap*1e3))
}

// approach collects the pairs. If they are tiny beside the target, and so are some
// rows, it moves the target towards them and collects them again.
func (s *search) approach(target float64) error {
	for {
		if err := s.collect(target, 0); err != nil {
			return err
		}
		largest := math.Abs(target) * min(max(1e-10, s.problem.Tolerance), 1e-5) // what the search cannot tell from zero
		for _, pair := range s.found {
			largest = max(largest, cmplx.Abs(pair.Value))
		}
		if math.Abs(target) <= 16*maxRemove*max(largest, s.rows.least) {
			return nil
		}
		target = math.Copysign(maxRemove*largest, target)
	}
}

// collect finds the pairs from a pole that is offset below the target. It keeps those that the
// pole resolves, and moves it away for the rest, until they no longer span too many orders of magnitude.
func (s *search) collect(target, offset float64) error {
	s.found, s.rejection, s.problem.Target = nil, nil, target
	k := s.problem.Wanted
	for range 2*k + 64 { // enough to cross the range of float64
		if s.mass != nil && !(offset < infinite*s.rows.most) {
			return fmt.Errorf("%s: %w: %s", s.call.Name(), solver.ErrIllConditioned, tooFewFinite)
		}
		s.problem.Pole = target - offset
		result, inverse, err := s.solveAtPole()
		if err != nil {
			return err
		}
		distances := make([]float64, k)
		for i, pair := range result.Pairs {
			distances[i] = s.distance(pair.Value)
		}
		nearest := max(result.Nearest, epsilon*math.Abs(s.problem.Pole), 0x1p-1022)
		resolved := resolvedCount(distances, len(s.found), maxSpread*nearest)
		if err := s.accept(result, resolved, inverse); err != nil {
			return err
		}
		if resolved == k {
			return s.checkNoneHidden(inverse, nearest)
		}
		next := min(distances[resolved], maxSeen*nearest)
		offset = max(3*offset, min(max(1e-4*distances[k-1], 1e-3*next), 1e-2*next), 2*epsilon*math.Abs(target))
	}
	return fmt.Errorf("%s: %w: no pole resolves all the eigenvalues", s.call.Name(), solver.ErrNoConvergence)
}

// resolvedCount returns how many of the rising distances to take, given that the first
// few are taken already and that none may pass the limit. It stops at the widest
// gap, because vectors from different poles are only independent across a gap.
func resolvedCount(distances []float64, taken int, limit float64) int {
	if distances[len(distances)-1] <= limit {
		return len(distances)
	}
	count, widest := taken, 1.0
	for i := taken; distances[i] <= limit; i++ {
		// A gap of four is wide enough, so the last such wins.
		if gap := min(distances[i+1]/max(distances[i], epsilon*limit), 4); gap >= widest {
			count, widest = i+1, gap
		}
	}
	return count
}

// solveAtPole factors the matrix and runs the Krylov method.
func (s *search) solveAtPole() (result subspace.Result, f inverse, err error) {
	e := s.rows
	if s.problem.Pole != 0 {
		if e, err = s.equilibrate(s.problem.Pole); err != nil {
			return result, f, err
		}
	}
	for _, nudge := range nudges {
		if f, err = s.invert(s.balanced, s.symmetric, s.problem.Pole, nudge, e); err == nil {
			s.problem.Apply, s.problem.Resolution = f.solve, 32*min(nudge, rounding)*e.least
			result, err = subspace.Find(s.call, s.problem)
			if s.problem.Width = max(s.problem.Width, result.Width); f.definite {
				s.floor = max(s.floor, s.problem.Pole)
			}
		}
		// A pole that rounding cannot tell from an eigenvalue may be any amount nearer to it, and swamp all the others.
		if !tooSingular(err) && (err != nil || result.Nearest >= epsilon*math.Abs(s.problem.Pole)/16) {
			return result, f, err
		}
	}
	return result, f, fmt.Errorf("%s: %w: every pole near the shift makes the matrix singular", s.call.Name(), solver.ErrNoConvergence)
}
