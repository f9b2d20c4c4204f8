package refactor

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/sparselu"
	"github.com/godpp/godpp/solver/sparse"
)

// A screen decides when new values need the screening that sparse.LU gives every
// matrix, which can cost a third as much as refactoring. A matrix that nears a singular
// one shows it in its pivots or in the size of its solutions, so the last verdict
// stands for as long as both stay near what they were.
type screen[T sparse.Number] struct {
	accuracy.Guard[T]
	inversePivots []T           // at the last screening
	inherited     bool          // whether the verdict is on earlier values
	maxGain       atomic.Uint64 // the bits of the largest ‖x‖/‖b‖ that needs no second look
}

// The factors by which a pivot or the gain may change. The second is for a matrix that was near to singular already.
const drift, nearSingularDrift = 4, 1.5

// attach has s solve with f.
func (s *screen[T]) attach(f *sparselu.Factors[T]) {
	n := f.Pattern.Rows
	s.Rows, s.Cols, s.Rank, s.Solve, s.Transposed = n, n, n, f.Solve, f.SolveTransposed
}

// judge screens f, the factors of a.
func (s *screen[T]) judge(c *call.Call, f *sparselu.Factors[T], a *csr.Matrix[T]) error {
	s.inversePivots, s.inherited = s.inversePivots[:0], false
	s.maxGain.Store(0)
	if err := s.ScreenLU(c, a, f.MinDiagonalPivot(), false); err != nil {
		return err
	}
	s.Keep(a)
	s.inversePivots = f.InversePivots(s.inversePivots)
	return nil
}

// update is judge for new values under the same pivots.
func (s *screen[T]) update(c *call.Call, f *sparselu.Factors[T], a *csr.Matrix[T]) error {
	limit := float64(drift)
	if s.Checking() {
		limit = nearSingularDrift
	}
	if len(s.inversePivots) == 0 || !f.PivotsWithin(s.inversePivots, limit) {
		return s.judge(c, f, a)
	}
	s.inherited = true
	s.Keep(a)
	return nil
}

// solve is SolveInto, with a second look at an inherited verdict if x is unusually large.
func (s *screen[T]) solve(c *call.Call, x, b []T, transposed bool) error {
	normB := scalar.Real(micro.MaxAbs(b))
	if err := s.SolveInto(c, x, b, transposed); err != nil {
		return err
	}
	gain := scalar.Real(micro.MaxAbs(x)) / normB
	if !(gain > math.Float64frombits(s.maxGain.Load())) {
		return nil
	}
	if bounded := s.Checking() && !s.Assessment.Trusted; s.inherited && !bounded { // bounded solutions have proved themselves
		if err := s.Recheck(c); err != nil {
			return err
		}
	}
	s.maxGain.Store(math.Float64bits(drift * gain))
	return nil
}

// copyFrom gives s the state of a screen whose factors are equal to its own.
func (s *screen[T]) copyFrom(from *screen[T]) {
	s.CopyFrom(&from.Guard)
	s.inversePivots, s.inherited = slices.Clone(from.inversePivots), from.inherited
	s.maxGain.Store(from.maxGain.Load())
}
