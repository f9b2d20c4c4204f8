package dense

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// An Orientation says whether an operand is transposed first, which costs nothing.
type Orientation bool

// The orientations of an operand.
const (
	AsIs       Orientation = false
	Transposed Orientation = true
)

func (m Matrix[T]) oriented(o Orientation) linalg.View[T] {
	if o == Transposed {
		return m.view().T()
	}
	return m.view()
}

// Mul sets c = a*b, in 2mnk operations for an inner dimension of k. c must not overlap a or b. Like all the
// products, it lets NaN and infinity pass through as arithmetic does.
func Mul[T Float](p policy.Policy, c, a, b Matrix[T]) error {
	return multiply(p, "dense.Mul", linalg.Full, "c", c, 1, a, AsIs, "b", b, AsIs, 0)
}

// MulAdd sets c = alpha*a*b + beta*c, with a and b oriented as given. If beta is
// zero c is not read, and if alpha is zero a and b are not. See [Mul].
func MulAdd[T Float](p policy.Policy, c Matrix[T], alpha T, a Matrix[T], oa Orientation, b Matrix[T], ob Orientation, beta T) error {
	return multiply(p, "dense.MulAdd", linalg.Full, "c", c, alpha, a, oa, "b", b, ob, beta)
}

// MulVec sets y = a*x, in 2mn operations. y must not overlap a or x.
func MulVec[T Float](p policy.Policy, y []T, a Matrix[T], x []T) error {
	return multiply(p, "dense.MulVec", linalg.Full, "y", column(y), 1, a, AsIs, "x", column(x), AsIs, 0)
}

// MulVecAdd sets y = alpha*a*x + beta*y, with a oriented as given. See [MulAdd].
func MulVecAdd[T Float](p policy.Policy, y []T, alpha T, a Matrix[T], o Orientation, x []T, beta T) error {
	return multiply(p, "dense.MulVecAdd", linalg.Full, "y", column(y), alpha, a, o, "x", column(x), AsIs, beta)
}

// RankK sets the upper triangle of c to that of alpha*a*aᵀ + beta*c, or if a is
// [Transposed], of alpha*aᵀ*a + beta*c. It costs half as much as [MulAdd].
func RankK[T Float](p policy.Policy, c Matrix[T], alpha T, a Matrix[T], o Orientation, beta T) error {
	return multiply(p, "dense.RankK", linalg.Upper, "c", c, alpha, a, o, "a", a, !o, beta)
}

func multiply[T Float](p policy.Policy, fn string, part linalg.Part, dstName string, dst Matrix[T],
	alpha T, a Matrix[T], oa Orientation, bName string, b Matrix[T], ob Orientation, beta T,
) error {
	x, y := a.oriented(oa), b.oriented(ob)
	if err := check.First(a.valid(fn, "a"), b.valid(fn, bName)); err != nil {
		return err
	}
	if x.Cols != y.Rows {
		return check.Invalid(fn, "a, as %dx%d, cannot multiply %s, as %dx%d", x.Rows, x.Cols, bName, y.Rows, y.Cols)
	}
	if err := dst.validShape(fn, dstName, x.Rows, y.Cols); err != nil {
		return err
	}
	if err := check.First(dst.disjoint(fn, dstName, "a", a), dst.disjoint(fn, dstName, bName, b)); err != nil {
		return err
	}
	if p.IsGPU() && part == linalg.Full {
		return mulOnGPU(p, fn, dst.view(), alpha, x, y, beta)
	}
	c, err := call.Begin(p, fn)
	if err != nil {
		return err
	}
	linalg.MulPart(c, part, dst.view(), alpha, x, y, beta)
	return c.Err()
}

// Transpose sets dst = aᵀ in one pass. They must not overlap.
func Transpose[T Float](p policy.Policy, dst, a Matrix[T]) error {
	const fn = "dense.Transpose"
	c, err := call.Begin(p, fn, a.valid(fn, "a"), dst.validShape(fn, "dst", a.Cols, a.Rows))
	if err != nil {
		return err
	}
	if c.Fail(dst.disjoint(fn, "dst", "a", a)); c.Err() == nil {
		linalg.Copy(c, dst.view(), a.view().T())
	}
	return c.Err()
}

// Triangular describes a triangular system. The zero value is t*x = b for an upper t.
type Triangular struct {
	Lower        bool // t is in the lower triangle; the other is never read
	UnitDiagonal bool // the diagonal is taken as ones, and not read
	Transposed   bool // solve with the transpose of that triangle
	Right        bool // solve x*t = b

	_ struct{}
}

// SolveTriangularInPlace overwrites b with the solution of a triangular system,
// in n² operations for each right-hand side. A zero on the diagonal gives
// [solver.ErrSingular]. b must not overlap t.
func SolveTriangularInPlace[T Float](p policy.Policy, b, t Matrix[T], form Triangular) error {
	const fn = "dense.SolveTriangularInPlace"
	rows, cols := t.Rows, b.Cols
	if form.Right {
		rows, cols = b.Rows, t.Rows
	}
	c, err := call.Begin(p, fn, t.validSquare(fn, "t"), b.validShape(fn, "b", rows, cols))
	if err != nil {
		return err
	}
	c.Fail(b.disjoint(fn, "b", "t", t))
	triangle := linalg.Triangle[T]{View: t.view(), Part: linalg.Upper, Unit: form.UnitDiagonal}
	if form.Lower {
		triangle.Part = linalg.Lower
	}
	requireInvertible(c, triangle)
	requireFinite(c, "b", b.view())
	if form.Transposed != form.Right {
		triangle = triangle.T()
	}
	linalg.Solve(c, triangle, b.oriented(Orientation(form.Right)))
	requireNoOverflow(c, b.view())
	return c.Err()
}

func requireInvertible[T Float](c *call.Call, t linalg.Triangle[T]) {
	for i := 0; i < t.Rows && c.Err() == nil; i++ {
		diagonal := i
		if t.Unit {
			diagonal += int(t.Part)
		} else if t.At(i, i) == 0 {
			failAt(c, i, solver.ErrSingular)
		}
		lo, hi := t.Part.Span(diagonal, t.Cols)
		if row := t.Sub(i, lo, 1, hi-lo); !isFinite(c, row) {
			_, j := firstNotFinite(linalg.Full, row)
			failAt(c, lo+j, solver.ErrNotFinite)
		}
	}
}
