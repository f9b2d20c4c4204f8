package accuracy

import (
	"fmt"
	"math"
	"sync"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// An Assessment is what is known of a matrix before any right-hand side.
type Assessment struct {
	Condition   float64 // the estimate for the scaled matrix
	Trusted     bool    // whether every solution with a small backward error has a correct digit
	swamped     bool    // whether, in a fit, the rounding errors of heavy rows spill into light ones
	rankInDoubt bool    // see [Verifier.doubtRank]
}

func (s Assessment) illConditioned(c *call.Call) error {
	if s.rankInDoubt {
		return fmt.Errorf("%s: %w: its rank is in doubt, since no gap parts the singular values that rounding hides from the others", c.Name(), solver.ErrIllConditioned)
	}
	if s.swamped {
		return fmt.Errorf("%s: %w: the rounding errors of its heaviest rows swamp the others", c.Name(), solver.ErrIllConditioned)
	}
	return fmt.Errorf("%s: %w: its condition number is %.1e or more after scaling", c.Name(), solver.ErrIllConditioned, s.Condition)
}

// assess estimates the condition number of a, which f inverts.
//
// The estimate is of the matrix that was factored, which rounding may have moved
// well away from a singular one. So where it is large, assess also solves for an
// arbitrary right-hand side, and a step of refinement measures the error. That
// trial lets the limit be the full 2/ε.
func (f *Inverse[T]) assess(c *call.Call, a *csr.Matrix[T]) (Assessment, error) {
	const digit = 0.1
	roundoff := scalar.Epsilon[T]() / 2
	condition, err := f.Condition(c)
	if err == nil && condition*roundoff >= digit && f.invertible() {
		// Where rows differ much in size, as across a jump in a coefficient, the 1-norm makes too much of that.
		var byRows float64
		byRows, err = f.conditionByRows(c, a)
		condition = min(condition, byRows)
	}
	s := Assessment{Condition: condition, Trusted: condition*math.Sqrt(roundoff) < 1}
	if err != nil || s.Trusted || condition*roundoff >= 1 || !f.invertible() {
		return s, err
	}
	n := f.Rows
	loan := call.Borrow[T](c, 3*n)
	defer loan.Return()
	b, x, correction := loan.Data[:n], loan.Data[n:2*n], loan.Data[2*n:]
	csr.FillRandom(b, 2)
	for i, v := range b {
		b[i] = (1 + v/2) * scalar.FromFloat[T](sizeAt(f.RowSize, i))
	}
	if err := f.Solve(*c, x, b); err != nil {
		return s, err
	}
	preciseResidual(correction, a, x, b)
	if err := f.Solve(*c, correction, correction); err != nil {
		return s, err
	}
	// Where the estimate promises a digit, it is enough that refinement converges.
	limit := digit
	if condition*roundoff < digit {
		limit = 0.5
	} else if !scalar.IsDouble[T]() { // which Verify sharpens
		limit = 0.25
	}
	s.Trusted = scaledMax(correction, f.ColSize) < limit*scaledMax(x, f.ColSize)
	return s, nil
}

// maxError is the largest bound on its relative error that a solution may have. A
// matrix that only rounding keeps from being singular can give bounds as low as 0.1.
const maxError = 0.02

// A Verifier refines and verifies solutions with the matrix A, whose factors it has. It is safe for concurrent use.
type Verifier[T csr.Number] struct {
	Inverse[T]
	A          csr.Matrix[T]
	Assessment Assessment // which only Verify needs
	// If A is a scaled copy, CallerUnits holds what its columns were multiplied by.
	CallerUnits []T
	// MixesRows is for factors, such as a QR without row pivoting, that let one row's rounding errors into any other.
	MixesRows bool

	mu         sync.Mutex
	units      []T // see neutralUnits
	unitsKnown bool
}

// Assess sets the assessment.
func (v *Verifier[T]) Assess(c *call.Call) (err error) {
	s := &v.Assessment
	if *s, err = v.assess(c, &v.A); err != nil || v.Rank == v.Rows {
		return err
	}
	if s.rankInDoubt, err = v.doubtRank(c); s.rankInDoubt || err != nil {
		s.Trusted = false
		return err
	}
	// Heavy rows inflate their columns' norms, by which the condition number weighs the unknowns.
	stable, err := v.stableByRows(c, &v.A, s.Condition)
	if stable || err != nil || v.rowsAlike(c) {
		return err
	}
	units, err := v.neutralUnits(c)
	if err != nil {
		return err
	}
	backward, err := v.trialBackward(c, &v.A, units)
	if s.swamped = !harmless[T](backward, s.Condition); s.swamped {
		s.Trusted = false
	}
	return err
}

// AssessQuickly is Assess for a caller that has no use for the condition number. Two trials
// then stand in for its estimate, if both find many digits, which single precision cannot show.
func (v *Verifier[T]) AssessQuickly(c *call.Call) error {
	if !scalar.IsDouble[T]() || !v.invertible() {
		return v.Assess(c)
	}
	for seed := range uint64(2) {
		miss, err := v.trial(c, &v.A, v.ColSize, seed)
		if err != nil {
			return err
		}
		if !(miss <= trialTolerance[T]()) {
			return v.Assess(c)
		}
	}
	v.Assessment = Assessment{Trusted: true}
	return nil
}

// rowsAlike reports whether no row is heavy, either as A stands or with its columns scaled.
func (v *Verifier[T]) rowsAlike(c *call.Call) bool {
	loan := call.Borrow[T](c, v.Rows+v.Cols)
	defer loan.Return()
	rowMax, colMax := loan.Data[:v.Rows], loan.Data[v.Rows:]
	if maxima(rowMax, colMax, &v.A, nil, nil); !Even(rowMax) {
		return false
	}
	maxima(rowMax, colMax, &v.A, nil, Reciprocals(colMax))
	return Even(rowMax)
}

// stableByRows reports whether QR factors of a, with about the given condition number, serve every row in the caller's units.
func (f *Inverse[T]) stableByRows(c *call.Call, a *csr.Matrix[T], condition float64) (bool, error) {
	if harmless[T](spread(f.ColSize)*scalar.Epsilon[T](), condition) {
		return true, nil
	}
	backward, err := f.trialBackward(c, a, nil)
	return backward <= stableError[T](), err // the caller's units may hide most of an instability, so none is allowed
}

// harmless reports whether a backward error is as small as can be asked, or leaves the solution several digits.
func harmless[T csr.Number](backward, condition float64) bool {
	return backward <= 1000*scalar.Epsilon[T]() || backward*condition <= trialTolerance[T]()
}

// Verify returns solver.ErrIllConditioned unless x, which was refined, can be trusted. In single precision it may sharpen x.
func (v *Verifier[T]) Verify(c *call.Call, x, b []T, refined Refinement) error {
	if refined.Unstable {
		return fmt.Errorf("%s: %w: its factors are unstable, and refinement does not mend the solution", c.Name(), solver.ErrIllConditioned)
	}
	if v.Assessment.Trusted {
		return v.sharpen(c, x, b)
	}
	if v.Assessment.rankInDoubt {
		return v.Assessment.illConditioned(c)
	}
	loan := call.Borrow[T](c, v.Rows)
	defer loan.Return()
	r := loan.Data
	preciseResidual(r, &v.A, x, b)
	if !v.invertible() && !v.Assessment.swamped && v.normwiseTrusted(x, r, v.Assessment.Condition) {
		return nil
	}
	if bound, err := v.componentwiseBound(c, &v.A, x, b, r); err != nil || bound < maxError {
		return err
	}
	return v.Assessment.illConditioned(c)
}

// fitError bounds the relative error of a least-squares solution, given its backward error,
// its condition number, and its residual relative to the terms of A·x (Wedin 1973).
func fitError(backward, condition, residual float64) float64 {
	return condition * backward * (1 + condition*residual)
}

// normwiseTrusted reports whether the norms of the scaled matrix promise a digit of the least-squares solution x, whose residual is r.
func (f *Inverse[T]) normwiseTrusted(x, r []T, condition float64) bool {
	eps := scalar.Epsilon[T]()
	if !(condition*eps < maxError) || f.Rank == f.Rows {
		return condition*eps < maxError
	}
	var squaresR, squaresX float64
	unit := scaledMax(x, f.ColSize)
	for i, v := range r {
		relative := ratio(scalar.Abs(v)/sizeAt(f.RowSize, i), unit)
		squaresR += relative * relative
	}
	for j, v := range x {
		relative := ratio(scalar.Abs(v)*sizeAt(f.ColSize, j), unit)
		squaresX += relative * relative
	}
	return fitError(eps, condition, math.Sqrt(ratio(squaresR, squaresX))) < 0.5 // the residual's term is seldom sharp
}

// componentwiseBound bounds the relative error of x in the scaling that x itself
// defines, which is the same in any units (after Skeel 1979). A row's size is the
// sum of its terms, and an unknown's is the least that would match that in some row.
func (f *Inverse[T]) componentwiseBound(c *call.Call, a *csr.Matrix[T], x, b, r []T) (float64, error) {
	loan := call.Borrow[T](c, f.Rows+f.Cols)
	defer loan.Return()
	rowSize, colSize := loan.Data[:f.Rows], loan.Data[f.Rows:] // the latter is 1 over the unknown's size
	TermSizes(rowSize, a, x, b)
	clear(colSize)
	eps, residual := scalar.Epsilon[T](), 0.0
	for i, size := range rowSize {
		if scalar.Real(size) < scalar.Tiny[T]()/eps {
			rowSize[i] = 0
			continue
		}
		values := a.RowValues(i)
		for k, j := range a.Row(i) {
			colSize[j] = scalar.FromFloat[T](max(scalar.Real(colSize[j]), scalar.Abs1(values[k])/scalar.Real(size)))
		}
		if f.Rank < f.Rows {
			residual = max(residual, scalar.Abs1(r[i]/size))
		} else {
			rowSize[i] += scalar.FromFloat[T](scalar.Abs1(r[i]) / eps)
		}
	}
	f.fillZeroSizes(rowSize, colSize)
	if f.Rank < f.Rows { // the residual of a fit does not show its backward error
		backward, err := f.trialBackward(c, a, colSize)
		if err != nil {
			return 0, err
		}
		eps = max(eps, backward)
	}
	// The bound is in the infinity norm, which is the 1-norm of the transpose.
	transpose := f.ofTranspose(rowSize, colSize)
	condition, err := transpose.Condition(c)
	return fitError(eps, condition, residual), err
}

// trialBackward returns the backward error, row by row, with which f solves a
// system that has an exact solution. Unknown j is drawn in units of 1/colSize[j].
func (f *Inverse[T]) trialBackward(c *call.Call, a *csr.Matrix[T], colSize []T) (float64, error) {
	loan := call.Borrow[T](c, 2*f.Rows+2*f.Cols)
	defer loan.Return()
	b, r, want, x := loan.Data[:f.Rows], loan.Data[f.Rows:2*f.Rows], loan.Data[2*f.Rows:][:f.Cols], loan.Data[2*f.Rows+f.Cols:]
	csr.FillRandom(want, 0)
	micro.DivideEach(want[:len(colSize)], colSize)
	multiply(b, a, want)
	err := f.Solve(*c, x, b)
	Residual(r, a, x, b)
	return rowwiseError(r, a, want, b, colSize), err
}

// fillZeroSizes sizes the part of a system where the solution is zero, so that it
// is still found out if it is singular. It gets f's own scaling, at the level of the smallest other unknown.
func (f *Inverse[T]) fillZeroSizes(rowSize, colSize []T) {
	level := math.Inf(1)
	for j, size := range colSize {
		if scalar.Real(size) > 0 {
			level = min(level, sizeAt(f.ColSize, j)/scalar.Real(size))
		}
	}
	if math.IsInf(level, 1) || level == 0 {
		level = 1
	}
	for i, size := range rowSize {
		if size == 0 {
			rowSize[i] = scalar.FromFloat[T](level * sizeAt(f.RowSize, i))
		}
	}
	for j, size := range colSize {
		if size == 0 {
			colSize[j] = scalar.FromFloat[T](sizeAt(f.ColSize, j) / level)
		}
	}
}
