package krylov

import (
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// findScaling scales only what leaves the answer as it is. Weights on the rows would change
// a fit, unless it is exact; and on the columns, they would change which x has the least norm.
func (f *fit[T]) findScaling() {
	m, n := len(f.B), len(f.X)
	f.colNorms = f.columnNorms()
	var rows, cols []float64
	if f.Matrix != nil {
		rows, cols = f.equilibrate()
	} else {
		rows, cols = f.probeBothSides()
	}
	f.uneven = rows != nil || cols != nil
	f.scaling = f.newScaling(rows, cols, f.Matrix != nil)
	exact := m <= n && f.damping == 0
	switch {
	case m < n:
		if exact && f.uneven {
			f.rows = f.diagonal(f.rowSizes(), unitScale[T])
		}
	case exact && f.uneven:
		f.rows, f.cols = f.diagonal(f.scaling.rows, same), f.diagonal(f.scaling.cols, same)
	case !accuracy.Even(f.colNorms):
		f.cols = f.diagonal(f.colNorms, unitScale[T])
	}
	if cols != nil {
		f.watch.units = f.diagonal(cols, reciprocal)
	}
}

func (f *fit[T]) rowSizes() []float64 {
	sizes := f.floats.borrow(len(f.B))
	if f.Matrix == nil {
		f.probe(sizes, f.A, nil, len(f.X), maxProbes, nil)
	} else {
		f.eachRow(func(i int, _ []int32, values []T) { sizes[i] = csr.MaxAbs(values) })
	}
	return sizes
}

func (f *fit[T]) columnNorms() []float64 {
	norms := make([]float64, len(f.X))
	if f.Matrix == nil {
		f.probe(norms, f.Adjoint, nil, len(f.B), maxProbes, nil)
	} else {
		f.eachRow(func(_ int, columns []int32, values []T) {
			for at, j := range columns {
				norms[j] = math.Hypot(norms[j], scalar.Abs1(values[at]))
			}
		})
	}
	for j, norm := range norms {
		norms[j] = math.Hypot(norm, f.damping)
	}
	return norms
}

// probeBothSides is equilibrate for an operator. It too prefers to blame the rows alone, and then the columns alone.
func (f *fit[T]) probeBothSides() (rows, cols []float64) {
	m, n := len(f.B), len(f.X)
	rowSizes, colSizes := f.floats.borrow(m), f.floats.borrow(n)
	if !f.probe(rowSizes, f.A, nil, n, maxProbes, accuracy.Even) {
		rows = accuracy.Reciprocals(rowSizes)
	}
	if f.probe(colSizes, f.Adjoint, rows, m, maxProbes, accuracy.Even) {
		return rows, nil
	}
	cols = accuracy.Reciprocals(f.colNorms)
	if f.probe(rowSizes, f.A, cols, n, maxProbes, accuracy.Even) {
		return nil, cols
	}
	return accuracy.Reciprocals(rowSizes), cols
}

// A shortfall holds the factors by which two norms must fall. A fit is done when either has.
type shortfall struct {
	residual, gradient float64
	noise              float64 // the share of the gradient's allowance that is rounding error, below which a dependent column would take over x
}

// gradientMargin is how much smaller than the tolerance the gradient must be, since
// the error in x is that times the square of the condition number.
const gradientMargin = 1024

// judge returns what is still needed of x, whose residual has the given norm and has been inspected.
func (f *fit[T]) judge(norm float64) shortfall {
	s, n := f.scaling, len(f.X)
	need := shortfall{residual: norm / f.normB / f.Tolerance}
	if f.damping > 0 {
		need.residual = math.Inf(1) // the solution is unique, and only the gradient finds it
	} else if f.uneven {
		scaled, plain := s.measure(f.normB, f.Tolerance, func(int) bool { return false })
		if f.excused = plain > f.Tolerance && f.rows != nil; f.excused {
			scaled, plain = s.measure(f.normB, f.Tolerance, s.exact)
		}
		need.residual = max(scaled, plain) / f.Tolerance
	}

	// The gradient of each column is compared with the sum of its terms, and with their rounding errors.
	scale := unitScale[T](norm)
	f.update(f.spare, 0, complex(scale, 0), f.u)
	f.apply(f.Adjoint, f.v, f.spare)
	if f.damping > 0 {
		f.update(f.v, 1, complex(f.damping*scale, 0), f.tail)
	}
	f.gradient = f.download(f.gradient, f.v)
	// A column's sum is kept in float64, where many equal terms can all round the same way.
	eps, m := scalar.Epsilon[T](), float64(len(s.b))
	tolerance := max(f.Tolerance/gradientMargin, scalar.Epsilon[float64]()*m/4)
	discount := f.discount()
	var wanted, rounding float64
	allowed := f.sumColumns(func(i int) float64 {
		own, errors := scale*tolerance*scalar.Abs1(s.r[i])*discount(i, tolerance), scale*2*eps*s.terms[i]*discount(i, eps)
		wanted, rounding = wanted+own, rounding+errors
		return own + errors
	})
	longSums := max(eps*math.Sqrt(m), scalar.Epsilon[float64]()*m/4) / tolerance
	need.noise = min(max(ratio(rounding, wanted+rounding)/8, longSums), 1)
	var level, sum float64 // level gives a floor, so that a solution that decays need not be right in its tail
	for j, x := range s.x {
		allowed[j] += (tolerance + 2*eps) * f.damping * scale * f.damping * scalar.Abs1(x)
		if !f.uneven {
			level += ratio(allowed[j], f.colNorms[j]) / float64(n)
		}
	}
	for j, g := range f.gradient {
		sum += square(ratio(scalar.Abs1(g), allowed[j]+level*f.colNorms[j]))
	}
	need.gradient = min(math.Sqrt(sum/float64(n)), 1/eps)
	return need
}

// checkFit gives an error if x, which has met the tolerance, cannot be trusted.
func (f *fit[T]) checkFit() error {
	if f.checkBodies(); f.err != nil {
		return f.err
	}
	if f.excused {
		return f.checkSensitivity()
	}
	if f.need.residual > 1 && scalar.Epsilon[T]()*micro.Norm(f.scaling.terms) > maxSensitivity*f.normB {
		return f.fail(solver.ErrIllConditioned, "x is so large that the rounding errors of A·x hide b")
	}
	return nil
}

// checkBodies fails the fit of a square matrix that has left a body out of place. The bound takes the system to have an
// exact solution. A large residual may instead mean that it has none, so then only an enormous bound counts.
func (f *fit[T]) checkBodies() {
	if f.err != nil || f.Matrix == nil || len(f.B) != len(f.X) || f.damping > 0 || f.trust() >= 1 {
		return
	}
	size := f.misplacement(f.u, false)
	if f.need.residual <= 1 || size*math.Sqrt(scalar.Epsilon[T]()) > 1 && scalar.IsFinite(size) {
		f.refuseError(size, solver.ErrIllConditioned)
	}
}

// checkSensitivity is that of a square system: it solves for the rounding errors of the rows, and sees how far x moves.
func (f *fit[T]) checkSensitivity() error {
	s, state := f.scaling, f.state
	csr.FillRandom(s.r, 0)
	for i, terms := range s.terms {
		s.r[i] *= scalar.FromFloat[T](terms * scalar.Epsilon[T]())
	}
	f.upload(f.u, s.r)
	x := f.X
	f.openWindow(1)
	f.X, f.state, f.Callback = f.vector(len(x)), State{}, nil
	f.copy(f.X, x)
	f.watch.off, f.watch.open = true, false
	f.need = shortfall{residual: min(noiseFall*math.Sqrt(float64(len(s.b))), 1/rowRounding[T]()), gradient: math.Inf(1)}
	f.cycle()
	f.measureMovement()
	finished := f.watch.excess <= 2
	switch f.X, f.state = x, state; {
	case f.err != nil:
		return f.err
	case !(f.watch.movement <= min(f.trust(), maxSensitivity)):
		return f.fail(solver.ErrIllConditioned, "the rounding errors of its heaviest rows decide the solution")
	case !finished:
		return f.fail(solver.ErrNoConvergence, "the rounding errors of its heaviest rows may decide the solution")
	}
	return nil
}

// discount returns the part of a row's error, of the given relative size, that the gradient
// may hold. It is less than 1 for a row so heavy that the error would hide the other rows.
func (f *fit[T]) discount() func(i int, size float64) float64 {
	if !f.uneven {
		return func(int, float64) float64 { return 1 }
	}
	s, m := f.scaling, len(f.B)
	// The rows above this rank are too few to decide x by themselves.
	rank, trust := min((m+1)/2, max(m-len(f.X)+1, 1)), min(f.trust(), 1)
	weight, size := rankedSize(m, rank, func(i int) float64 { return 1 / s.rows[i] }), s.size
	terms := rankedSize(m, rank, size)
	return func(i int, relative float64) float64 {
		return min(1, max(trust/16/relative, 1)*square(min(weight*s.rows[i], terms/size(i))))
	}
}

// sumColumns returns |A|ᵀ·weights, or for an operator an estimate of that.
func (f *fit[T]) sumColumns(weight func(i int) float64) []float64 {
	sums := make([]float64, len(f.X))
	if f.Matrix != nil {
		f.eachRow(func(i int, columns []int32, values []T) {
			w := weight(i)
			for at, j := range columns {
				sums[j] += w * scalar.Abs1(values[at])
			}
		})
		return sums
	}
	weights := make([]float64, len(f.B))
	for i := range weights {
		weights[i] = weight(i)
	}
	f.probe(sums, f.Adjoint, weights, len(weights), termProbes, nil)
	for j := range sums {
		sums[j] *= 4
	}
	return sums
}
