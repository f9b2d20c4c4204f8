package sparse

import (
	"cmp"
	"fmt"
	"math"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// An Operator is a square matrix that is known by its products. A [*CSR] is one.
type Operator[T Number] interface {
	// Apply overwrites y with the product of the operator and x, which it must not change or keep.
	Apply(p policy.Policy, y, x []T) error
}

// OperatorFunc makes a function an [Operator].
type OperatorFunc[T Number] func(p policy.Policy, y, x []T) error

// Apply calls f.
func (f OperatorFunc[T]) Apply(p policy.Policy, y, x []T) error { return f(p, y, x) }

// Apply is [MulVec], and makes a an [Operator].
func (a *CSR[T]) Apply(p policy.Policy, y, x []T) error { return MulVec(p, y, a, x) }

// IterativeOptions adjusts [CG], [BiCGStab] and [GMRES]. The zero value gives the defaults.
type IterativeOptions[T Float] struct {
	// Tolerance is the ‖b - A·x‖₂ / ‖b‖₂ to reach. With zero it is √ε: 1.5e-8, or 3.5e-4 in float32.
	// If A's rows or columns differ much in size, it must also be reached with each row divided
	// by the size of its own terms, and a row that is right to within their rounding counts as exact,
	// unless that rounding could move x.
	Tolerance float64
	// MaxIterations is, with zero, ten times the number of unknowns, and at least 100.
	MaxIterations int
	// Restart is the number of vectors that GMRES keeps. With zero it is 30.
	Restart int
	// Preconditioner, if not nil, applies an approximate inverse of A, such as [Jacobi], [IC0] or [ILU0].
	Preconditioner Operator[T]
	// Callback, if not nil, is called after each iteration with the method's own
	// estimate of the residual. If it returns an error, the solver stops and returns that.
	Callback func(Iteration) error

	_ struct{}
}

// An Iteration says how far an iterative solver has come.
type Iteration struct {
	Count    int
	Residual float64 // ‖b - A·x‖₂ / ‖b‖₂

	_ struct{}
}

// A krylov is an iterative solve under way. Its methods do nothing once err is set.
type krylov[T Float] struct {
	IterativeOptions[T]
	call     *call.Call
	a        Operator[T]    // after any scaling, as is the preconditioner
	matrix   *csr.Matrix[T] // A itself, if its entries can be seen
	scaling  *scaling[T]    // nil if A needs none, or not yet
	restarts bool           // whether the method minimizes the residual in short cycles
	x        []T
	state    Iteration
	err      error

	// A cycle of a method starts from the true residual, in r, scaled to a norm
	// near 1 so that no inner product leaves the range of T. x is unit times larger.
	r        []T
	unit     T
	relative float64 // turns a norm on r's scale into a Residual
	goal     float64 // the norm on r's scale at which the cycle ends
	partial  []float64
	loans    []policy.Loan[T]
}

// iterate runs cycles of a method until the true residual is small enough.
func iterate[T Float](fn string, p policy.Policy, x []T, a Operator[T], b []T, o IterativeOptions[T],
	symmetric bool, method func(*krylov[T]) (cycle func()),
) (Iteration, error) {
	c, err := call.Begin(p, fn, checkIterative(fn, x, a, b, o))
	if err != nil {
		return Iteration{}, err
	}
	if err := checkValues(c, x, a, b, symmetric); err != nil {
		return Iteration{}, err
	}
	o.Tolerance = cmp.Or(o.Tolerance, math.Sqrt(micro.Epsilon[T]()))
	o.MaxIterations = cmp.Or(o.MaxIterations, max(10*min(len(b), math.MaxInt/10), 100))
	normB := float64(micro.Norm(b))
	if normB == 0 {
		clear(x)
		return Iteration{}, c.Err()
	}
	k := &krylov[T]{IterativeOptions: o, call: c, a: a, x: x, partial: make([]float64, entryJob(fn, len(b)).Tiles())}
	defer func() {
		for _, loan := range k.loans {
			loan.Return()
		}
	}()
	k.r = k.vector()
	if stored, ok := a.(*CSR[T]); ok {
		k.matrix = stored.open()
	}
	scaling, cycle := k.findScaling(symmetric), method(k)
	for before, previous := -1, math.Inf(1); ; {
		k.apply(a, k.r, x)
		k.update(k.r, -1, 1, b)
		if k.err != nil {
			return k.state, k.err
		}
		norm := micro.Norm(k.r)
		if k.state.Residual = float64(norm) / normB; !micro.IsFinite(norm) {
			return k.state, k.notFinite()
		}
		if scaling != nil && k.scaling == nil && !k.staysUnscaled(scaling, previous) {
			k.adopt(scaling)
			before = -1
		}
		previous = k.state.Residual
		converged, reduction, measure := k.state.Residual <= o.Tolerance, o.Tolerance/k.state.Residual, ""
		if k.scaling != nil && norm > 0 {
			if converged {
				measure = ", which some rows miss by their own scale"
			}
			converged, reduction = k.judgeByRows(k.scaling, b, normB)
			norm = micro.Norm(k.r)
		}
		switch {
		case converged && k.err == nil && k.scaling != nil:
			return k.state, k.checkSensitivity(b, cycle)
		case converged || k.err != nil:
			return k.state, k.err
		case k.state.Count >= o.MaxIterations || k.state.Count == before || norm == 0: // the last cycle broke down at once
			return k.state, fmt.Errorf("%s: %w: the residual is %.1e after %d iterations, and the tolerance %.1e%s",
				fn, solver.ErrNoConvergence, k.state.Residual, k.state.Count, o.Tolerance, measure)
		}
		before = k.state.Count
		k.reduce(cycle, norm, reduction)
	}
}

// reduce runs a cycle that aims to multiply the residual in k.r, which has the given norm, by reduction.
func (k *krylov[T]) reduce(cycle func(), norm T, reduction float64) {
	scale := micro.UnitScale(norm)
	micro.Scale(k.r, scale)
	start := float64(norm * scale)
	k.unit, k.relative, k.goal = 1/scale, k.state.Residual/start, reduction*start
	cycle()
}

func checkIterative[T Float](fn string, x []T, a Operator[T], b []T, o IterativeOptions[T]) error {
	if !(o.Tolerance >= 0) {
		return check.Invalid(fn, "Tolerance is %v, not zero or more", o.Tolerance)
	}
	switch a := a.(type) {
	case *CSR[T]:
		if err := csr.Square(fn, a.open()); err != nil {
			return err
		}
		if err := csr.Length(fn, "b", b, a.open().Rows); err != nil {
			return err
		}
	case OperatorFunc[T]:
		if a == nil {
			return check.NotNil(fn, "a", true)
		}
	}
	return check.First(check.NotNil(fn, "a", a == nil), check.SameLen(fn, "x", x, "b", b), check.Disjoint(fn, "x", x, "b", b),
		check.NotNegative(fn, "MaxIterations", o.MaxIterations), check.NotNegative(fn, "Restart", o.Restart))
}

// checkValues refuses data that is not finite, and if symmetric is set, a stored matrix that is not symmetric.
func checkValues[T Float](c *call.Call, x []T, a Operator[T], b []T, symmetric bool) error {
	if a, stored := a.(*CSR[T]); stored {
		err := csr.Finite(c, a.open())
		if err == nil && symmetric {
			err = csr.Symmetric(c, a.open())
		}
		if err != nil {
			return err
		}
	}
	return check.First(csr.FiniteVector(c, "b", b), csr.FiniteVector(c, "x", x))
}

func (k *krylov[T]) notFinite() error {
	return fmt.Errorf("%s: %w: the residual, after %d iterations", k.call.Name(), solver.ErrNotFinite, k.state.Count)
}

// step counts an iteration that left a residual of the given norm, and reports whether to go on.
func (k *krylov[T]) step(norm float64) bool {
	if k.err != nil {
		return false
	}
	k.state.Count++
	if k.state.Residual = norm * k.relative; !micro.IsFinite(norm) {
		k.err = k.notFinite()
	} else if k.Callback != nil {
		call.Callback(func() { k.err = k.Callback(k.state) })
	}
	return k.err == nil && norm > k.goal && k.state.Count < k.MaxIterations
}

// vector borrows a vector, with unspecified contents, until the solve ends.
func (k *krylov[T]) vector() []T {
	k.loans = append(k.loans, call.Borrow[T](k.call, len(k.x)))
	return k.loans[len(k.loans)-1].Data
}

func (k *krylov[T]) apply(a Operator[T], y, x []T) {
	if k.err == nil {
		call.Callback(func() { k.err = a.Apply(k.call.Policy(), y, x) })
	}
}

// precondition returns the preconditioner times x, in z, or x itself if there is none.
func (k *krylov[T]) precondition(z, x []T) []T {
	if k.Preconditioner == nil {
		return x
	}
	k.apply(k.Preconditioner, z, x)
	return z
}

// sweep calls f on tiles of the vectors, and returns the sum of its results, in the tiles' order.
func (k *krylov[T]) sweep(f func(lo, hi int) T) (sum float64) {
	if k.err == nil {
		k.err = k.call.Policy().Run(entryJob(k.call.Name(), len(k.x)), func(t policy.Tile) { k.partial[t.Index] = float64(f(t.Lo, t.Hi)) })
	}
	for _, part := range k.partial {
		sum += part
	}
	return sum
}

func (k *krylov[T]) dot(x, y []T) float64 {
	return k.sweep(func(lo, hi int) T { return micro.Dot(x[lo:hi], y[lo:]) })
}

func (k *krylov[T]) norm(x []T) float64 { return root(x, k.dot(x, x)) }

// root returns the norm of x from its square, unless that was out of the range of T.
func root[T Float](x []T, square float64) float64 {
	if square < micro.Tiny[T]()/micro.Epsilon[T]() || math.IsInf(square, 1) {
		return float64(micro.Norm(x))
	}
	return math.Sqrt(square)
}

// update sets y = beta·y + alpha·x, and returns its norm.
func (k *krylov[T]) update(y []T, beta, alpha float64, x []T) float64 {
	return root(y, k.sweep(func(lo, hi int) T {
		if beta != 1 {
			micro.Scale(y[lo:hi], T(beta))
		}
		micro.AddScaled(y[lo:hi], T(alpha), x[lo:])
		return micro.Dot(y[lo:hi], y[lo:])
	}))
}

// advance adds alpha·d, which is on the residual's scale, to the solution.
func (k *krylov[T]) advance(alpha float64, d []T) {
	if s := k.scaling; s != nil {
		copy(s.operand, d)
		micro.ScaleEach(s.operand, s.cols)
		d = s.operand
	}
	k.update(k.x, 1, alpha*float64(k.unit), d)
}
