package dense

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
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
