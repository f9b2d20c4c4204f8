package dense

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// noise is how many rounding errors of the terms that cancelled in a pivot it
// must exceed. A smaller pivot is zero for all that the arithmetic can tell.
const noise = 4

// A method is one way to factor a square matrix. It takes its call by value,
// which keeps that off the heap.
type method[T Number] interface {
	factored[T]
	cardMethod[T]
	factor(c call.Call, rootNorm float64) error
	// determinant returns entry i of a list whose product is the determinant.
	determinant(i int) (x, y T)
}

// square is what the factorizations of a square matrix have in common.
type square[T Number] struct {
	a        linalg.View[T] // the factors, row-major
	part     linalg.Part    // of the input that is read
	method   method[T]
	rootNorm float64
	accuracy *accuracy[T]
	outcome  call.Outcome
	refines  bool           // whether a matrix in mixed units is kept, to refine solutions with
	original linalg.View[T] // that matrix, or empty; its memory outlasts a Refactor

	placement *placement[T] // a and method are ready for the host once it has fetched
}

// storage returns where to factor a valid a.
func storage[T Number](a Matrix[T], inPlace bool) linalg.View[T] {
	if inPlace {
		return a.view()
	}
	return linalg.NewPadded[T](a.Rows, a.Cols)
}

func (f *square[T]) factor(p policy.Policy, fn string, a Matrix[T]) error {
	if p.IsGPU() {
		return f.outcome.Record(func() error { return onGPU(p, fn, func(g card[T]) error { return f.factorOn(g, a) }) })
	}
	return f.outcome.Run(p, fn, nil, func(c call.Call) error {
		if c.Fail(f.placement.claim(fn)); c.Err() == nil {
			f.factorCopy(&c, "a", a.view())
		}
		return c.Err()
	})
}

// factorCopy checks and factors the argument called name.
func (f *square[T]) factorCopy(c *call.Call, name string, a linalg.View[T]) {
	if f.rootNorm = f.accuracy.load(c, name, f.part, f.a, a); c.Err() != nil {
		return
	}
	if f.original.Rows = 0; f.refines && f.accuracy.hasMixedUnits() {
		if f.original.Data == nil {
			f.original = linalg.New[T](a.Rows, a.Cols)
		}
		f.original.Rows = a.Rows
		linalg.Copy(c, f.original, f.a)
	}
	c.Fail(f.method.factor(*c, f.rootNorm))
}

func (f *square[T]) initialized(fn string) error {
	if f.accuracy == nil {
		return check.Invalid(fn, "the factors are a zero value")
	}
	return nil
}

// begin starts a call that uses the factors, unless an argument is bad.
func (f *square[T]) begin(p policy.Policy, fn string, badArgument error) (call.Call, error) {
	return beginWithFactors(p, fn, &f.outcome, f.placement, check.First(f.initialized(fn), badArgument))
}

// beginWithFactors is [call.Begin], but also fails if the factors cannot be used.
func beginWithFactors[T Number](p policy.Policy, fn string, factored *call.Outcome, s *placement[T], badArgument error) (call.Call, error) {
	c, err := call.Begin(p, fn, badArgument)
	if err != nil {
		return call.Call{}, err
	}
	if err := usable(fn, factored); err != nil {
		return call.Call{}, err
	}
	if err := s.fetch(); err != nil {
		return call.Call{}, fmt.Errorf("%s: %w", fn, err)
	}
	return *c, nil
}

func usable(fn string, factored *call.Outcome) error {
	if err := factored.Err(); err != nil {
		return fmt.Errorf("%s: the factorization failed: %w", fn, err)
	}
	return nil
}

// onHost returns the factors, which it first brings from a GPU if they are only there.
func (f *square[T]) onHost() linalg.View[T] {
	_ = f.placement.fetch() // only a fault can lose them, and every call on that GPU then reports it
	return f.a
}

// Refactor factors a new matrix of the same order into the memory of f, and
// under policy.Seq allocates nothing, but once for the copy that [LU] may need. It needs exclusive use of f. After it
// fails, solves give an error, and the factors are unspecified, until it succeeds.
//
// If f was made in place, a may be that same matrix with new values.
func (f *square[T]) Refactor(p policy.Policy, a Matrix[T]) error {
	const fn = "dense.Refactor"
	if err := call.Refusal(p, f.initialized(fn), a.validShape(fn, "a", f.a.Rows, f.a.Cols), reusable(p, fn, a, f.placement.shared())); err != nil {
		return err
	}
	return f.factor(p, fn, a)
}

// reusable refuses an a that overlaps the factors without being them.
func reusable[T Number](p policy.Policy, fn string, a, factors Matrix[T]) error {
	if call.Refusal(p, a.valid(fn, "a")) != nil || a.view().Empty() || factors.view().Empty() || &a.Data[0] == &factors.Data[0] && a.Stride == factors.Stride {
		return nil
	}
	return a.disjoint(fn, "a", "the factors", factors)
}

// Solve returns x, where A*x = b, in 2n² operations. If rounding may have left no
// correct digit, x comes with [solver.ErrIllConditioned]. Just short of that it can be a few percent
// off, where the function [Solve] refines it to three digits. Finding that out costs about
// eight solves: once for each factorization, or each time if A is nearly singular
// or has columns in very different units. Solves may run concurrently.
func (f *square[T]) Solve(p policy.Policy, b []T) ([]T, error) {
	x, err := f.solveCopy(p, "dense.Solve", column(b))
	return x.Data, err
}

// SolveMatrix is Solve with a right-hand side in each column of b.
func (f *square[T]) SolveMatrix(p policy.Policy, b Matrix[T]) (Matrix[T], error) {
	return f.solveCopy(p, "dense.SolveMatrix", b)
}

func (f *square[T]) solveCopy(p policy.Policy, fn string, b Matrix[T]) (Matrix[T], error) {
	if p.IsGPU() {
		return f.solveOnGPU(p, fn, b, AsIs, false)
	}
	c, err := f.begin(p, fn, b.validShape(fn, "b", f.a.Rows, b.Cols))
	if err != nil {
		return Matrix[T]{}, err
	}
	x := linalg.New[T](b.Rows, b.Cols)
	linalg.Copy(&c, x, b.view())
	return solution(&c, x, f.solve(&c, x, AsIs))
}

// SolveInPlace is SolveMatrix, but overwrites b, and under policy.Seq allocates
// nothing. For a vector x, pass New(len(x), 1, x).
func (f *square[T]) SolveInPlace(p policy.Policy, b Matrix[T]) error {
	return f.solveInPlace(p, "dense.SolveInPlace", b.view(), b, AsIs)
}

// solveInPlace solves with A or Aᴴ. x views b, and for Aᵀ is conjugated.
func (f *square[T]) solveInPlace(p policy.Policy, fn string, x linalg.View[T], b Matrix[T], o Orientation) error {
	if p.IsGPU() {
		_, err := f.solveOnGPU(p, fn, b, o, true)
		return err
	}
	c, err := f.begin(p, fn, b.validShape(fn, "b", f.a.Rows, b.Cols))
	if err != nil {
		return err
	}
	c.Fail(b.disjoint(fn, "b", "the factors", matrixOf(f.a)))
	c.Fail(f.solve(&c, x, o))
	return c.Err()
}

// solve overwrites b with the solution, and returns the warning that comes with it, if any.
func (f *square[T]) solve(c *call.Call, b linalg.View[T], o Orientation) (warning error) {
	if requireFinite(c, "b", b); c.Err() != nil || b.Empty() {
		return nil
	}
	if f.original.Empty() {
		c.Fail(f.method.solve(*c, b, bool(o)))
	} else {
		f.solveAndRefine(c, b, o)
	}
	requireNoOverflow(c, b)
	return f.accuracy.check(c, f.method, b, bool(o))
}

// solveAndRefine wins back the digits that pivoting by size loses in mixed units.
func (f *square[T]) solveAndRefine(c *call.Call, x linalg.View[T], o Orientation) {
	b, loan := linalg.Temp[T](c, x.Rows, x.Cols)
	defer loan.Return()
	a := matrixOf(f.original).conjugating(o)
	if x.IsConjugated() {
		b = b.Conj()
	}
	linalg.Copy(c, b, x)
	c.Fail(f.method.solve(*c, x, bool(o)))
	refine(c, x, func(r linalg.View[T]) {
		if x.IsConjugated() {
			r = r.Conj()
		}
		linalg.Copy(c, r, b)
		linalg.Mul(c, r, -1, a, x, 1)
		c.Fail(f.method.solve(*c, r, bool(o)))
	})
}

// Inverse returns A⁻¹, in 2n³ operations. To solve a system, Solve is faster and more accurate.
func (f *square[T]) Inverse(p policy.Policy) (Matrix[T], error) {
	const fn = "dense.Inverse"
	if p.IsGPU() {
		return f.inverseOnGPU(p, fn)
	}
	c, err := f.begin(p, fn, nil)
	if err != nil {
		return Matrix[T]{}, err
	}
	inverse := Identity[T](f.a.Rows).view()
	return solution(&c, inverse, f.solve(&c, inverse, AsIs))
}

// Condition estimates the condition number of A in the 1-norm, at the cost of
// about five solves. It is a lower bound, and seldom off by more than 3 times.
func (f *square[T]) Condition(p policy.Policy) (float64, error) {
	const fn = "dense.Condition"
	if p.IsGPU() {
		return f.conditionOnGPU(p, fn)
	}
	c, err := f.begin(p, fn, nil)
	if err != nil {
		return 0, err
	}
	return result(&c, condition(&c, f.a.Rows, f.rootNorm, func(x []T, transposed bool) {
		c.Fail(f.method.solve(c, linalg.Column(x), transposed))
	}))
}

// Det returns the determinant, in n operations. It overflows or underflows only
// if the result does; see LogDet. After a failed Refactor it is NaN.
func (f *square[T]) Det() T { return power[T](f.determinant()) }

// LogDet returns the natural logarithm of the determinant's magnitude, and its sign,
// which is the determinant divided by that magnitude.
func (f *square[T]) LogDet() (log, sign T) { return logarithm[T](f.determinant()) }

// power returns fraction times 2 to the exponent.
func power[T Number](fraction complex128, exponent int) T {
	return scalar.FromParts[T](math.Ldexp(real(fraction), exponent), math.Ldexp(imag(fraction), exponent))
}

func logarithm[T Number](fraction complex128, exponent int) (log, sign T) {
	size := cmplx.Abs(fraction)
	if size != 0 {
		sign = scalar.FromParts[T](real(fraction)/size, imag(fraction)/size)
	}
	return scalar.FromFloat[T](math.Log(size) + float64(exponent)*math.Ln2), sign
}

func (f *square[T]) determinant() (fraction complex128, exponent int) {
	if errors.Is(f.outcome.Err(), errZeroPivot) {
		return 0, 0
	}
	if f.outcome.Err() != nil {
		return cmplx.NaN(), 0
	}
	if f.a.Rows == 0 {
		return 1, 0
	}
	return product(f.a.Rows, f.pivotsOnly().determinant)
}

// product multiplies n pairs of terms, with an exponent that cannot overflow.
func product[T Number](n int, terms func(i int) (x, y T)) (fraction complex128, exponent int) {
	fraction = 1
	for i := range n {
		x, y := terms(i)
		fx, ex := splitExponent(scalar.Complex128(x))
		fy, ey := splitExponent(scalar.Complex128(y))
		f, e := splitExponent(fraction * fx * fy)
		fraction, exponent = f, exponent+e+ex+ey
	}
	return fraction, exponent
}

// splitExponent is [math.Frexp] for the larger part of z.
func splitExponent(z complex128) (fraction complex128, exponent int) {
	_, exponent = math.Frexp(max(math.Abs(real(z)), math.Abs(imag(z))))
	return power[complex128](z, -exponent), exponent
}

// isNoise reports whether a pivot is lost in the rounding of terms of the given total magnitude.
func isNoise[T Number](pivot T, terms float64) bool {
	return scalar.Abs1(pivot) <= noise*scalar.Epsilon[T]()*terms
}

// permutation turns a list of exchanges into the original index of each row.
func permutation(pivots []int) []int {
	order := make([]int, len(pivots))
	for i := range order {
		order[i] = i
	}
	for i, k := range pivots {
		order[i], order[k] = order[k], order[i]
	}
	return order
}
