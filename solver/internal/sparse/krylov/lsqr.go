package krylov

import (
	"cmp"
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/accuracy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// LSQR minimizes ‖b - A·x‖² + damping²·‖x‖² by the method of Paige and Saunders (1982).
func LSQR[T Number](c *call.Call, p Problem[T], damping float64) (State, error) {
	// It works with the square of the condition number, and so needs more steps than the others.
	p.MaxIterations = cmp.Or(p.MaxIterations, 3*defaultIterations(len(p.X)))
	return run(c, p, func(e *engine[T]) error {
		m, n := len(p.B), len(p.X)
		if n == 0 {
			e.state.Residual = 1
			return nil
		}
		f := &fit[T]{engine: e, damping: damping, u: e.vector(m), spare: e.vector(m), v: e.vector(n), w: e.vector(n)}
		if e.operand = e.vector(n); damping > 0 {
			f.tail = e.vector(n)
		}
		f.findScaling()
		return f.solve()
	})
}

// A fit is a least-squares solve under way. It works on R·A·C stacked above damping·C.
type fit[T Number] struct {
	*engine[T]
	damping  float64
	scaling  *scaling[T] // the units by which it is judged
	uneven   bool        // whether the rows differ much in size
	rows     []T         // R, or nil
	colNorms []float64   // of A stacked above damping·I
	need     shortfall
	excused  bool // whether a heavy row met the tolerance only to within its rounding errors

	u, tail  []T // the two parts of the left vector, which at the start of a cycle is the residual
	v, w     []T // the right vector, and the direction for x
	spare    []T
	gradient []T // on the host
}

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
	f.uneven = rows != nil
	f.scaling = f.newScaling(rows, cols, f.Matrix != nil)
	exact := m <= n && f.damping == 0
	switch {
	case exact && m < n:
		if sizes := f.rowSizes(); !accuracy.Even(sizes) {
			f.rows = f.diagonal(sizes, unitScale[T])
		}
	case exact && f.uneven:
		f.rows, f.cols = f.diagonal(rows, same), f.diagonal(f.scaling.cols, same)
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

func (f *fit[T]) solve() error {
	for before := -1; ; before = f.cycle() {
		f.apply(f.A, f.u, f.X)
		norm := f.updateNorm(f.u, -1, 1, f.B)
		if f.state.Residual = norm / f.normB; f.err == nil && !scalar.IsFinite(norm) {
			return f.notFinite()
		}
		if f.damping > 0 {
			norm = math.Hypot(norm, f.updateNorm(f.tail, 0, complex(-f.damping, 0), f.X))
		}
		if f.err != nil || norm == 0 {
			return f.err
		}
		f.inspect(f.scaling, f.u)
		f.need = f.judge(norm)
		stuck := f.state.Count >= f.MaxIterations || f.state.Count == before
		switch converged := min(f.need.residual, f.need.gradient) <= 1; {
		case f.err != nil:
			return f.err
		case converged && (!f.watch.open || stuck):
			if err := f.checkSettled(); err != nil || !f.excused {
				return err
			}
			return f.checkSensitivity()
		case stuck:
			return f.fail(solver.ErrNoConvergence, "the residual is %.1e after %d iterations, and its gradient %.1e times too large",
				f.state.Residual, f.state.Count, f.need.gradient)
		}
	}
}

// A shortfall holds the factors by which two norms must fall. A fit is done when either has.
type shortfall struct {
	residual, gradient float64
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
	} else if f.uneven || f.watch.units != nil {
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
	tolerance, eps := f.Tolerance/gradientMargin, scalar.Epsilon[T]()
	discount := f.discount()
	allowed := f.sumColumns(func(i int) float64 {
		return scale * (tolerance*scalar.Abs1(s.r[i])*discount(i, tolerance) + 2*eps*s.terms[i]*discount(i, eps))
	})
	var level, sum float64
	for j, x := range s.x {
		allowed[j] += (tolerance + 2*eps) * f.damping * scale * f.damping * scalar.Abs1(x)
		if !f.uneven && f.colNorms[j] > 0 { // a floor, so that a solution that decays need not be right in its tail
			level += allowed[j] / f.colNorms[j] / float64(n)
		}
	}
	for j, g := range f.gradient {
		sum += square(ratio(scalar.Abs1(g), allowed[j]+level*f.colNorms[j]))
	}
	need.gradient = min(math.Sqrt(sum/float64(n)), 1/eps)
	return need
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
	f.need = shortfall{min(noiseFall*math.Sqrt(float64(len(s.b))), 1/rowRounding[T]()), math.Inf(1)}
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
	m, weight := len(f.B), func(i int) float64 { return 1 / f.scaling.rows[i] }
	// The rows that are heavier than this are too few to decide x by themselves.
	typical, trust := rankedSize(m, min((m+1)/2, max(m-len(f.X)+1, 1)), weight), min(f.trust(), 1)
	return func(i int, size float64) float64 { return min(1, max(trust/16/size, 1)*square(typical/weight(i))) }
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

// forward sets the left vector to the stacked matrix times v, less alpha times itself, and normalizes it.
func (f *fit[T]) forward(alpha float64) (norm float64) {
	x := f.v
	if f.cols != nil {
		f.mulEach(f.operand, x, f.cols)
		x = f.operand
	}
	if f.apply(f.A, f.spare, x); f.rows != nil {
		f.mulEach(f.spare, f.spare, f.rows)
	}
	norm = f.updateNorm(f.u, complex(-alpha, 0), 1, f.spare)
	if f.damping > 0 {
		norm = math.Hypot(norm, f.updateNorm(f.tail, complex(-alpha, 0), complex(f.damping, 0), x))
	}
	return f.normalize(norm, f.u, f.tail)
}

// backward sets v to the adjoint of the stacked matrix times the left vector, less beta times itself, and normalizes it.
func (f *fit[T]) backward(beta float64) (norm float64) {
	u := f.u
	if f.rows != nil {
		f.mulEach(f.spare, u, f.rows)
		u = f.spare
	}
	if f.apply(f.Adjoint, f.operand, u); f.damping > 0 {
		f.update(f.operand, 1, complex(f.damping, 0), f.tail)
	}
	if f.cols != nil {
		f.mulEach(f.operand, f.operand, f.cols)
	}
	return f.normalize(f.updateNorm(f.v, complex(-beta, 0), 1, f.operand), f.v)
}

func (f *fit[T]) normalize(norm float64, parts ...[]T) float64 {
	for _, part := range parts {
		if part != nil && norm > 0 {
			f.divide(part, norm)
		}
	}
	return norm
}

// cycle bidiagonalizes from the residual in the left vector, and returns the count of iterations before it.
func (f *fit[T]) cycle() (before int) {
	before = f.state.Count
	if f.rows != nil {
		f.mulEach(f.u, f.u, f.rows)
	}
	beta := f.norm(f.u)
	if f.damping > 0 {
		beta = math.Hypot(beta, f.norm(f.tail))
	}
	f.unit, f.relative = f.normalize(beta, f.u, f.tail), f.state.Residual
	alpha := f.backward(0)
	f.copy(f.w, f.v)
	f.startWatching(2 * min(f.need.residual, f.need.gradient))
	// left is the norm of the residual, and pivot the last entry of the bidiagonal matrix after its rotations.
	first, left, pivot, largest := alpha, 1.0, alpha, alpha
	for going := alpha > 0; going; {
		beta = f.forward(alpha)
		alpha = f.backward(beta)
		rho := math.Hypot(pivot, beta)
		if rho == 0 {
			break
		}
		cos, sin := pivot/rho, beta/rho
		f.advance(complex(cos*left/rho, 0), f.w)
		f.update(f.w, complex(-sin*alpha/rho, 0), 1, f.v)
		left, pivot, largest = sin*left, -cos*alpha, max(largest, alpha, beta)
		gradient := left * math.Abs(pivot) / first
		excess := f.need.gradient
		if !math.IsInf(excess, 1) {
			excess *= 2 * gradient / max(left, scalar.Epsilon[T]())
		}
		if f.damping == 0 {
			excess = min(excess, 2*left*f.need.residual)
		}
		exhausted := left <= rowRounding[T]() || math.Abs(pivot) <= scalar.Epsilon[T]()*largest
		going = f.count(left) && f.pursue(excess, exhausted) && f.err == nil && f.state.Count < f.MaxIterations
	}
	if f.rows != nil && f.need.residual > 1 && left > 0.5 { // no exact solution, so the weights must go
		f.rows = nil
		return -1
	}
	return before
}
