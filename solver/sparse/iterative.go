package sparse

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/krylov"
)

// An Operator is a matrix that is known by its products. A [*CSR] is one. It is square, except for [LSQR].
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

// IterativeOptions adjusts [CG], [MINRES], [BiCGStab] and [GMRES]. The zero value gives the defaults.
type IterativeOptions[T Number] struct {
	// Tolerance is the ‖b - A·x‖₂ / ‖b‖₂ to reach. With zero it is √ε: 1.5e-8, or 3.5e-4 in float32.
	// If A's rows or columns differ much in size, it must also be reached with each row divided
	// by the size of its own terms, and a row that is right to within their rounding counts as exact,
	// unless that rounding could move x.
	//
	// A method goes past it while x is still changing: by more than 1e-4 (2% in float32) as the
	// residual falls thirtyfold, and while the residual shows signs of a larger error in x.
	// A tolerance above the default allows more, in proportion.
	//
	// With zero, a second solve checks x where A's entries cannot vouch for it: for an operator
	// that is not a [*CSR], in float32, for complex numbers, for most badly scaled matrices and on a GPU.
	// That about doubles the work. MaxIterations, Callback and the result's Count leave it out.
	Tolerance float64
	// MaxIterations is, with zero, ten times the number of unknowns, and at least 100.
	MaxIterations int
	// Restart is the number of vectors that GMRES keeps. With zero it is 30.
	Restart int
	// Preconditioner, if not nil, applies an approximate inverse of A, such as [Jacobi], [IC0], [ILU0], [ILUT] or [AMG].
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

// A krylovMethod is one of package krylov's, and what it asks of A.
type krylovMethod[T Number] struct {
	solve     func(*call.Call, krylov.Problem[T]) (krylov.State, error)
	hermitian bool
	adjoint   Operator[T] // Aᴴ, for a method that takes any shape
}

// solveIteratively checks the arguments of an iterative solver, and runs it.
func solveIteratively[T Number](fn string, p policy.Policy, x []T, a Operator[T], b []T, o IterativeOptions[T], method krylovMethod[T]) (Iteration, error) {
	refusal := call.Refusal(p, checkOperator(p, fn, x, a, b, method.adjoint == nil), o.valid(fn))
	if p.IsGPU() {
		return iterateOnGPU(fn, p, x, a, b, o, method, refusal)
	}
	c, err := call.Begin(p, fn, refusal)
	if err != nil {
		return Iteration{}, err
	}
	space := krylov.NewHost[T](c)
	defer space.Release()
	problem := describe(p, space, x, a, b, o)
	problem.Adjoint = productOf(p, method.adjoint)
	if err := checkValues(c, x, problem.Matrix, b, method.hermitian); err != nil {
		return Iteration{}, err
	}
	state, err := method.solve(c, problem)
	return Iteration{Count: state.Count, Residual: state.Residual}, err
}

func describe[T Number](p policy.Policy, space krylov.Space[T], x []T, a Operator[T], b []T, o IterativeOptions[T]) krylov.Problem[T] {
	problem := krylov.Problem[T]{
		Space: space, A: productOf(p, a), Preconditioner: productOf(p, o.Preconditioner), X: x, B: b,
		Tolerance: o.Tolerance, MaxIterations: o.MaxIterations,
	}
	if stored, ok := a.(*CSR[T]); ok {
		problem.Matrix = stored.open()
	}
	if o.Callback != nil {
		problem.Callback = func(s krylov.State) error { return o.Callback(Iteration{Count: s.Count, Residual: s.Residual}) }
	}
	return problem
}

func productOf[T Number](p policy.Policy, a Operator[T]) krylov.Product[T] {
	if a == nil {
		return nil
	}
	return func(y, x []T) error { return a.Apply(p, y, x) }
}

func (o IterativeOptions[T]) valid(fn string) error {
	if !(o.Tolerance >= 0) {
		return check.Invalid(fn, "Tolerance is %v, not zero or more", o.Tolerance)
	}
	return check.First(check.NotNegative(fn, "MaxIterations", o.MaxIterations), check.NotNegative(fn, "Restart", o.Restart),
		check.NotNil(fn, "the function in Preconditioner", isNilFunc(o.Preconditioner)))
}

func isNilFunc[T Number](a Operator[T]) bool {
	f, ok := a.(OperatorFunc[T])
	return ok && f == nil
}

func checkOperator[T Number](p policy.Policy, fn string, x []T, a Operator[T], b []T, square bool) error {
	var shape, lengths error
	if square {
		lengths = check.SameLen(fn, "x", x, "b", b)
	}
	switch a := a.(type) {
	case *CSR[T]:
		m := a.open()
		if square || m == nil {
			shape = call.Refusal(p, csr.Square(fn, m))
		}
		if shape == nil {
			shape = call.Refusal(p, csr.Readable(fn, "a", m), csr.Length(fn, "b", b, m.Rows), lengths, csr.Length(fn, "x", x, m.Cols))
		}
	case OperatorFunc[T]:
		shape = check.NotNil(fn, "a", a == nil)
	}
	return call.Refusal(p, shape, check.NotNil(fn, "a", a == nil), lengths, check.Disjoint(fn, "x", x, "b", b),
		call.OnHost(fn, "x", x), call.OnHost(fn, "b", b))
}

// checkValues refuses data that is not finite, and if hermitian is set, a matrix that is not. The matrix may be nil.
func checkValues[T Number](c *call.Call, x []T, a *csr.Matrix[T], b []T, hermitian bool) error {
	if a != nil {
		err := csr.Finite(c, a)
		if err == nil && hermitian {
			err = csr.Hermitian(c, a)
		}
		if err != nil {
			return err
		}
	}
	return check.First(csr.FiniteVector(c, "b", b), csr.FiniteVector(c, "x", x))
}
