// Package krylov has the Krylov methods, written once for every element type and
// for vectors on a CPU or a GPU, and the checks that keep them right on a badly scaled system.
//
// A solve is a series of cycles. Each starts from the true residual, and runs a
// method's recurrences until their own estimate of it is small enough.
package krylov

import (
	"cmp"
	"fmt"
	"math"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Number is the element type of a vector.
type Number = scalar.Number

// A Product overwrites y with a matrix times x. Both are in the problem's [Space].
type Product[T Number] = func(y, x []T) error

// A Problem is a system whose shapes are valid and whose data is finite.
type Problem[T Number] struct {
	Space          Space[T]
	A              Product[T]
	Adjoint        Product[T]     // Aᴴ, which only LSQR needs
	Preconditioner Product[T]     // or nil
	Matrix         *csr.Matrix[T] // A's entries on the host, or nil if they cannot be seen
	WellScaled     bool           // A is known to need no scaling, so a square system does not look at Matrix
	X, B           []T            // in Space; X holds the first guess

	Tolerance     float64 // zero is √ε
	MaxIterations int     // zero is ten for each unknown, and at least 100
	Callback      func(State) error
}

// A State says how far a solve has come.
type State struct {
	Count    int
	Residual float64 // ‖b - A·x‖₂ / ‖b‖₂
}

// An engine is what all the methods share. Its operations do nothing once err is set.
type engine[T Number] struct {
	Problem[T]
	call   *call.Call
	host   *Host[T]
	floats *Host[float64]
	staged [2][]T // in Space, for products of vectors that are on the host
	state  State
	err    error
	normB  float64
	digits float64 // the most that the residual has gained, as far as progress has been reported
	watch  watch[T]
	audit  audit[T]

	defaultTolerance bool // whether the caller left it at zero

	// A cycle's residual is scaled to a norm near 1, so that no inner product
	// leaves the range of T. A step is multiplied by unit and by any cols to move x.
	unit     float64
	cols     []T
	operand  []T     // room for that product
	relative float64 // turns a norm on the cycle's scale into a Residual

	// commit, if not nil, brings x up to date, for a cycle that puts that off.
	commit func()
}

// run sets up an engine for p, and calls solve unless the solution is zero.
func run[T Number](c *call.Call, p Problem[T], solve func(*engine[T]) error) (State, error) {
	p.MaxIterations = cmp.Or(p.MaxIterations, defaultIterations(len(p.X)))
	e := &engine[T]{Problem: p, call: c, host: NewHost[T](c), floats: NewHost[float64](c), defaultTolerance: p.Tolerance == 0}
	e.Tolerance = cmp.Or(p.Tolerance, math.Sqrt(scalar.Epsilon[T]()))
	defer e.host.Release()
	defer e.floats.Release()
	if e.normB = e.norm(p.B); e.normB == 0 || e.err != nil {
		e.clear(p.X)
		return State{}, cmp.Or(e.err, c.Err())
	}
	c.StartStage("iterate", len(p.X), max(-math.Log10(e.Tolerance), 1))
	err := solve(e)
	if err == nil {
		c.FinishStage()
	}
	return e.state, err
}

func defaultIterations(unknowns int) int { return max(10*min(unknowns, math.MaxInt/64), 100) }

// count notes an iteration that left a residual of the given norm, and reports whether the solve is still alive.
func (e *engine[T]) count(norm float64) bool {
	if e.err != nil {
		return false
	}
	e.state.Count++
	if e.state.Residual = norm * e.relative; !scalar.IsFinite(norm) {
		e.err = e.notFinite()
	} else if e.Callback != nil {
		call.Callback(func() { e.err = e.Callback(e.state) })
	}
	if digits := -math.Log10(e.state.Residual); digits > e.digits {
		e.call.Advance(digits - e.digits)
		e.digits = digits
	}
	return e.err == nil
}

func (e *engine[T]) fail(cause error, format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", e.call.Name(), cause, fmt.Sprintf(format, args...))
}

func (e *engine[T]) notFinite() error {
	return e.fail(solver.ErrNotFinite, "the residual, after %d iterations", e.state.Count)
}

// advance adds alpha·d, which is on the cycle's scale, to the solution.
func (e *engine[T]) advance(alpha complex128, d []T) {
	if e.cols != nil {
		e.mulEach(e.operand, d, e.cols)
		d = e.operand
	}
	e.update(e.X, 1, alpha*complex(e.unit, 0), d)
}

// findResidual sets r = b - A·x, and returns its norm.
func (e *engine[T]) findResidual(r []T) float64 {
	e.apply(e.A, r, e.X)
	return e.updateNorm(r, -1, 1, e.B)
}

func (e *engine[T]) bringUpToDate() {
	if e.commit != nil {
		e.commit()
	}
}

// vector returns one in the space, with unspecified contents.
func (e *engine[T]) vector(n int) (v []T) {
	if e.err == nil {
		v, e.err = e.Space.New(n)
	}
	return v
}

func (e *engine[T]) apply(a Product[T], y, x []T) {
	if e.err == nil {
		call.Callback(func() { e.err = a(y, x) })
	}
}

func (e *engine[T]) copy(dst, src []T) {
	if e.err == nil {
		e.err = e.Space.Copy(dst, src)
	}
}

func (e *engine[T]) mulEach(dst, x, scales []T) {
	if e.err == nil {
		e.err = e.Space.MulEach(dst, x, scales)
	}
}

func (e *engine[T]) dot(x, y []T) (sum complex128) {
	if e.err == nil {
		sum, e.err = e.Space.Dot(x, y)
	}
	return sum
}

// update sets y = beta·y + alpha·x.
func (e *engine[T]) update(y []T, beta, alpha complex128, x []T) {
	if e.err == nil {
		e.err = e.Space.Update(y, beta, alpha, x)
	}
}

// updateNorm is update, and returns the new norm of y.
func (e *engine[T]) updateNorm(y []T, beta, alpha complex128, x []T) float64 {
	var square float64
	if e.err == nil {
		square, e.err = e.Space.UpdateSquare(y, beta, alpha, x)
	}
	return e.root(y, square)
}

func (e *engine[T]) clear(x []T) { e.update(x, 0, 0, x) }

func (e *engine[T]) scale(x []T, factor float64) { e.update(x, complex(factor, 0), 0, x) }

// divide divides x by a positive size, whose reciprocal may be out of range.
func (e *engine[T]) divide(x []T, size float64) {
	if size < scalar.Tiny[T]() {
		size = math.Sqrt(size)
		e.scale(x, 1/size)
	}
	e.scale(x, 1/size)
}

func (e *engine[T]) norm(x []T) float64 { return e.root(x, real(e.dot(x, x))) }

// root returns the norm of x from its square, unless that was out of the range of T.
func (e *engine[T]) root(x []T, square float64) float64 {
	if e.err != nil || square >= scalar.Tiny[T]()/scalar.Epsilon[T]() && scalar.IsFinite(square) {
		return math.Sqrt(square)
	}
	return scalar.Real(micro.Norm(e.download(nil, x)))
}

// download returns x where Go code can read it: x itself, or a copy, which reuses any earlier one.
func (e *engine[T]) download(earlier, x []T) []T {
	if e.Space.OnHost() {
		return x
	}
	if earlier == nil {
		earlier = make([]T, len(x))
	}
	e.copy(earlier, x)
	return earlier
}

// upload undoes download, after a change to its result.
func (e *engine[T]) upload(x, downloaded []T) {
	if !e.Space.OnHost() {
		e.copy(x, downloaded)
	}
}

// resident returns a vector in the space that holds v, and may be v itself.
func (e *engine[T]) resident(v []T) []T {
	if e.Space.OnHost() {
		return v
	}
	x := e.vector(len(v))
	e.copy(x, v)
	return x
}

// diagonal returns a vector in the space that holds f of each scale.
func (e *engine[T]) diagonal(scales []float64, f func(float64) float64) []T {
	v := e.host.borrow(len(scales))
	for i, scale := range scales {
		v[i] = scalar.FromFloat[T](f(scale))
	}
	return e.resident(v)
}

func same(x float64) float64       { return x }
func reciprocal(x float64) float64 { return 1 / x }
func square(x float64) float64     { return x * x }

// applyOnHost is apply for vectors on the host.
func (e *engine[T]) applyOnHost(a Product[T], y, x []T) {
	if e.Space.OnHost() {
		e.apply(a, y, x)
		return
	}
	if n := max(len(e.X), len(e.B)); e.staged[0] == nil {
		e.staged = [2][]T{e.vector(n), e.vector(n)}
	}
	if e.err == nil {
		in, out := e.staged[0][:len(x)], e.staged[1][:len(y)]
		e.copy(in, x)
		e.apply(a, out, in)
		e.copy(y, out)
	}
}
