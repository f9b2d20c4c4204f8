package accuracy

import (
	"slices"
	"sync"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A Guard solves with factors. If they failed their screening, it also refines and
// verifies each solution. Solves may run concurrently, and the other methods need exclusive use.
type Guard[T csr.Number] struct {
	Verifier[T] // whose matrix is set only by Keep
	checking    bool

	transposeMu sync.Mutex
	transpose   *Verifier[T] // made by the first transposed solve that is checked
}

// Checking reports whether each solution is refined and verified.
func (g *Guard[T]) Checking() bool { return g.checking }

// Keep copies the matrix that was factored, into the memory of the last one.
func (g *Guard[T]) Keep(a *csr.Matrix[T]) {
	g.A, g.transpose = csr.Matrix[T]{Pattern: a.Pattern, Val: append(g.A.Val[:0], a.Val...)}, nil
}

// check has every solution with a refined and verified from now on.
func (g *Guard[T]) check(a *csr.Matrix[T], s Assessment) {
	g.checking, g.Assessment, g.unitsKnown = true, s, false
	g.Keep(a)
}

// ScreenLU screens new LU factors of a. minPivot is the smallest magnitude of a pivot, or zero
// if one was off the diagonal. scaled says that [Inverse.ScaleRowsThenColumns] has seen these values.
func (g *Guard[T]) ScreenLU(c *call.Call, a *csr.Matrix[T], minPivot float64, scaled bool) error {
	if g.checking = false; safelyDominant(c, a, minPivot) {
		return nil
	}
	if passed, err := g.passesUnscaled(c, a); passed || err != nil {
		return err
	}
	if !scaled {
		g.ScaleRowsThenColumns(a)
	}
	s, err := g.assessByTrials(c, a, 1)
	g.check(a, s)
	return err
}

// ScreenLDL screens new L·D·Lᵀ factors of a, whose scaling is set.
func (g *Guard[T]) ScreenLDL(c *call.Call, a *csr.Matrix[T]) error {
	if passed, err := g.passesUnscaled(c, a); passed || err != nil {
		return err
	}
	s, err := g.assessByTrials(c, a, 1)
	g.check(a, s)
	return err
}

// passesUnscaled tries factors whose pivots depend on a scaling. They must prove themselves in the caller's units.
func (g *Guard[T]) passesUnscaled(c *call.Call, a *csr.Matrix[T]) (bool, error) {
	miss, err := g.trial(c, a, nil, 0)
	return miss <= trialTolerance[T]() && !hasLongRow(a), err
}

// ScreenCholesky screens new Cholesky factors of a, whose scaling is set.
func (g *Guard[T]) ScreenCholesky(c *call.Call, a *csr.Matrix[T], minPivot float64) error {
	if safelyDominant(c, a, minPivot) {
		return nil
	}
	s, err := g.assessByTrials(c, a, 0)
	if !s.Trusted || hasLongRow(a) { // otherwise there is nothing to check, since Cholesky is stable in any units
		g.check(a, s)
	}
	return err
}

// ScreenQR screens new QR factors of a, whose scaling is set. amplification
// estimates the norm of the scaled matrix's pseudoinverse.
func (g *Guard[T]) ScreenQR(c *call.Call, a *csr.Matrix[T], amplification float64) error {
	miss := amplification * scalar.Epsilon[T]()
	if g.Rows > g.Cols {
		miss *= max(amplification/64, 1) // a fit's error can grow with its square
	}
	if g.Rank == min(g.Rows, g.Cols) && miss <= trialTolerance[T]() {
		if stable, err := g.stableByRows(c, a, amplification); stable || err != nil {
			return err
		}
	}
	if g.invertible() {
		s, err := g.assessByTrials(c, a, 0)
		g.check(a, s)
		return err
	}
	g.check(a, Assessment{})
	return g.Assess(c)
}

// Recheck gives solver.ErrIllConditioned if the kept matrix, whose factors were not
// screened, cannot be trusted. It changes nothing, so it may run beside solves.
func (g *Guard[T]) Recheck(c *call.Call) error {
	if miss, err := g.trial(c, &g.A, nil, 0); miss <= trialTolerance[T]() || err != nil {
		return err
	}
	f := g.Inverse
	f.RowSize, f.ColSize = nil, nil
	f.ScaleRowsThenColumns(&g.A)
	s, err := f.assessByTrials(c, &g.A, 1)
	if err != nil || s.Trusted {
		return err
	}
	return s.illConditioned(c)
}

// CopyFrom gives g the state of a guard whose factors are equal to its own.
func (g *Guard[T]) CopyFrom(from *Guard[T]) {
	g.RowSize, g.ColSize, g.Norm = slices.Clone(from.RowSize), slices.Clone(from.ColSize), from.Norm
	g.checking, g.Assessment = from.checking, from.Assessment
	g.Keep(&from.A)
}

// SolveInto solves A·x = b, or Aᵀ·x = b if transposed, and checks the vectors as
// [csr.Solve] does. With solver.ErrIllConditioned, x holds the solution.
func (g *Guard[T]) SolveInto(c *call.Call, x, b []T, transposed bool) error {
	switch {
	case g.checking && transposed:
		v, err := g.transposed(c)
		if err != nil {
			return err
		}
		return v.solve(c, x, b)
	case g.checking:
		return g.solve(c, x, b)
	case transposed:
		return csr.Solve(c, x, b, g.Transposed)
	}
	return csr.Solve(c, x, b, g.Solve)
}

func (g *Guard[T]) transposed(c *call.Call) (*Verifier[T], error) {
	g.transposeMu.Lock()
	defer g.transposeMu.Unlock()
	if g.transpose == nil {
		a, err := csr.TransposeWithin(c, &g.A)
		if err != nil {
			return nil, err
		}
		g.transpose = &Verifier[T]{Inverse: g.ofTranspose(g.RowSize, g.ColSize), A: a, Assessment: g.Assessment}
	}
	return g.transpose, nil
}

// solve solves, refines and verifies.
func (v *Verifier[T]) solve(c *call.Call, x, b []T) error {
	kept := call.Borrow[T](c, len(b)) // since x may be b
	defer kept.Return()
	copy(kept.Data, b)
	if err := csr.Solve(c, x, b, v.Solve); err != nil {
		return err
	}
	// The backward error need only be small enough to leave x a few digits.
	goal := min(max(trialTolerance[T]()/v.Assessment.Condition, 8*scalar.Epsilon[T]()), stableError[T]())
	refined, err := v.Refine(c, x, kept.Data, goal)
	if err != nil {
		return err
	}
	return v.Verify(c, x, kept.Data, refined)
}
