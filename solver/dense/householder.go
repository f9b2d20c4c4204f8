package dense

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// householder is what QR has in common with and without pivoting.
type householder[T Number] struct {
	a         linalg.View[T] // R, with the reflectors below it
	tau       []T
	exchanges []int // of rows, before the reflectors; only PivotedQR makes any
	outcome   call.Outcome
	placement *placement[T] // nil if the factors cannot go to a GPU
}

func (f *householder[T]) begin(p policy.Policy, fn string, badArgument error) (call.Call, error) {
	return beginWithFactors(p, fn, &f.outcome, f.placement, badArgument)
}

// R returns a copy of the upper triangular factor, which has min(m, n) rows.
func (f *householder[T]) R() Matrix[T] {
	_ = f.placement.fetch() // only a fault can lose them, and every call on that GPU then reports it
	return copyOf(linalg.Upper, f.a.RowRange(0, len(f.tau)))
}

// Q returns the first min(m, n) columns of Q, at the cost of the factorization.
func (f *householder[T]) Q(p policy.Policy) (Matrix[T], error) {
	return f.formQ(p, "dense.Q", len(f.tau))
}

// FullQ returns all of Q, which is m×m however few columns A has.
func (f *householder[T]) FullQ(p policy.Policy) (Matrix[T], error) {
	return f.formQ(p, "dense.FullQ", f.a.Rows)
}

func (f *householder[T]) formQ(p policy.Policy, fn string, cols int) (Matrix[T], error) {
	refusal := allocatable[T](fn, f.a.Rows, cols)
	if f.runsOn(p) {
		return f.withReflectors(p, fn, func(qr reflectors[T]) (linalg.View[T], error) { return qr.g.get(qr.formQ(cols)), nil }, refusal)
	}
	c, err := f.begin(p, fn, refusal)
	if err != nil {
		return Matrix[T]{}, err
	}
	q := linalg.New[T](f.a.Rows, cols)
	factor.FormQ(&c, f.a, f.tau, q)
	factor.Restore(q, f.exchanges)
	return result(&c, matrixOf(q))
}

// MulQInPlace overwrites b with Q*b or Qᵀ*b without forming Q, in at most 4mn
// operations for each column of b. For a complex Q, [Transposed] gives Qᴴ*b, which undoes Q.
// Like [Mul], it lets NaN and infinity pass through.
func (f *householder[T]) MulQInPlace(p policy.Policy, b Matrix[T], o Orientation) error {
	const fn = "dense.MulQInPlace"
	if f.runsOn(p) {
		return f.mulQOnGPU(p, fn, b, o)
	}
	c, err := f.begin(p, fn, f.writable(p, fn, b))
	if err != nil {
		return err
	}
	f.mulQ(&c, b.view(), o)
	return c.Err()
}

func (f *householder[T]) mulQ(c *call.Call, b linalg.View[T], o Orientation) {
	if o == Transposed {
		factor.Exchange(b, f.exchanges, 0, len(f.exchanges))
	}
	if factor.ApplyQ(c, f.a, f.tau, bool(o), b); o == AsIs {
		factor.Restore(b, f.exchanges)
	}
}

func (f *householder[T]) writable(p policy.Policy, fn string, b Matrix[T]) error {
	if err := call.Refusal(p, b.validShape(fn, "b", f.a.Rows, b.Cols)); err != nil {
		return err
	}
	return b.disjoint(fn, "b", "the factors", f.placement.shared())
}

// Condition estimates the 1-norm condition number of the leading square of R, in
// O(n²) operations. Unless A is wide, that is within n times its own in the 2-norm.
func (f *householder[T]) Condition(p policy.Policy) (float64, error) {
	const fn = "dense.Condition"
	if f.runsOn(p) {
		return f.conditionOnGPU(p, fn)
	}
	c, err := f.begin(p, fn, nil)
	if err != nil {
		return 0, err
	}
	return result(&c, triangleCondition(&c, f.triangle(len(f.tau)), false))
}

func (f *householder[T]) triangle(order int) linalg.View[T] { return f.a.Sub(0, 0, order, order) }

// determinant is that of Q*R, which must be square.
func (f *householder[T]) determinant() (fraction complex128, exponent int) {
	a := f.placement.pivots()
	if f.placement == nil {
		a = f.a
	}
	return product(f.a.Rows, func(i int) (x, y T) {
		if exchanged := f.exchanges != nil && f.exchanges[i] != i; exchanged != (f.tau[i] != 0) {
			return a.At(i, i), -1
		}
		return a.At(i, i), 1
	})
}

// project returns the first min(m, n) rows of Qᴴ*b.
func (f *householder[T]) project(c *call.Call, b linalg.View[T]) linalg.View[T] {
	y := linalg.Clone(c, b)
	f.mulQ(c, y, Transposed)
	return y.RowRange(0, len(f.tau))
}

// solveWith checks b, and returns the solution that solve finds, with its warning.
func (f *householder[T]) solveWith(p policy.Policy, fn string, b Matrix[T], solve func(*call.Call, linalg.View[T]) (linalg.View[T], error)) (Matrix[T], error) {
	c, err := f.begin(p, fn, check.First(b.validShape(fn, "b", f.a.Rows, b.Cols), allocatable[T](fn, f.a.Cols, b.Cols)))
	if err != nil {
		return Matrix[T]{}, err
	}
	if requireFinite(&c, "b", b.view()); c.Err() != nil {
		return Matrix[T]{}, c.Err()
	}
	x, warning := solve(&c, b.view())
	return solution(&c, x, warning)
}
