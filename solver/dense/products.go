package dense

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// An Orientation says whether an operand is transposed first, which costs nothing. A
// complex operand is not conjugated, except by the functions that say so.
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

// conjugating is oriented, with a conjugate transpose for the transpose.
func (m Matrix[T]) conjugating(o Orientation) linalg.View[T] {
	if o == Transposed {
		return m.view().H()
	}
	return m.view()
}

// Mul sets c = a*b, in 2mnk operations for an inner dimension of k. c must not overlap a or b. Like all the
// products, it lets NaN and infinity pass through as arithmetic does.
func Mul[T Number](p policy.Policy, c, a, b Matrix[T]) error {
	return multiply(p, "dense.Mul", linalg.Full, "c", c, 1, a, a.view(), "b", b, b.view(), 0)
}

// MulAdd sets c = alpha*a*b + beta*c, with a and b oriented as given. If beta is
// zero c is not read, and if alpha is zero a and b are not. See [Mul].
func MulAdd[T Number](p policy.Policy, c Matrix[T], alpha T, a Matrix[T], oa Orientation, b Matrix[T], ob Orientation, beta T) error {
	return multiply(p, "dense.MulAdd", linalg.Full, "c", c, alpha, a, a.oriented(oa), "b", b, b.oriented(ob), beta)
}

// MulAddConjugate is [MulAdd], but an operand that is [Transposed] is also conjugated, as in aᴴ*b.
func MulAddConjugate[T Number](p policy.Policy, c Matrix[T], alpha T, a Matrix[T], oa Orientation, b Matrix[T], ob Orientation, beta T) error {
	return multiply(p, "dense.MulAddConjugate", linalg.Full, "c", c, alpha, a, a.conjugating(oa), "b", b, b.conjugating(ob), beta)
}

// MulVec sets y = a*x, in 2mn operations. y must not overlap a or x.
func MulVec[T Number](p policy.Policy, y []T, a Matrix[T], x []T) error {
	return multiply(p, "dense.MulVec", linalg.Full, "y", column(y), 1, a, a.view(), "x", column(x), linalg.Column(x), 0)
}

// MulVecAdd sets y = alpha*a*x + beta*y, with a oriented as given. See [MulAdd].
func MulVecAdd[T Number](p policy.Policy, y []T, alpha T, a Matrix[T], o Orientation, x []T, beta T) error {
	return multiply(p, "dense.MulVecAdd", linalg.Full, "y", column(y), alpha, a, a.oriented(o), "x", column(x), linalg.Column(x), beta)
}

// MulVecAddConjugate is [MulVecAdd], but if a is [Transposed] it is also conjugated.
func MulVecAddConjugate[T Number](p policy.Policy, y []T, alpha T, a Matrix[T], o Orientation, x []T, beta T) error {
	return multiply(p, "dense.MulVecAddConjugate", linalg.Full, "y", column(y), alpha, a, a.conjugating(o), "x", column(x), linalg.Column(x), beta)
}

// RankK sets the upper triangle of c to that of alpha*a*aᵀ + beta*c, or if a is
// [Transposed], of alpha*aᵀ*a + beta*c. It costs half as much as [MulAdd].
// For a complex a the transpose is conjugated, so that the product is Hermitian.
func RankK[T Number](p policy.Policy, c Matrix[T], alpha T, a Matrix[T], o Orientation, beta T) error {
	return multiply(p, "dense.RankK", linalg.Upper, "c", c, alpha, a, a.conjugating(o), "a", a, a.conjugating(!o), beta)
}

// multiply checks a and b, and multiplies x and y, which are views of them.
func multiply[T Number](p policy.Policy, fn string, part linalg.Part, dstName string, dst Matrix[T],
	alpha T, a Matrix[T], x linalg.View[T], bName string, b Matrix[T], y linalg.View[T], beta T,
) error {
	if err := call.Refusal(p, a.valid(fn, "a"), b.valid(fn, bName)); err != nil {
		return err
	}
	if x.Cols != y.Rows {
		return check.Invalid(fn, "a, as %dx%d, cannot multiply %s, as %dx%d", x.Rows, x.Cols, bName, y.Rows, y.Cols)
	}
	if err := call.Refusal(p, dst.validShape(fn, dstName, x.Rows, y.Cols)); err != nil {
		return err
	}
	if err := check.First(dst.disjoint(fn, dstName, "a", a), dst.disjoint(fn, dstName, bName, b)); err != nil {
		return err
	}
	if p.IsGPU() {
		return onGPU(p, fn, func(g card[T]) error { g.mul(part, dstName, dst.view(), alpha, x, bName, y, beta); return nil })
	}
	c, err := call.Begin(p, fn)
	if err != nil {
		return err
	}
	linalg.MulPart(c, part, dst.view(), alpha, x, y, beta)
	return c.Err()
}

// Transpose sets dst = aᵀ in one pass. They must not overlap.
func Transpose[T Number](p policy.Policy, dst, a Matrix[T]) error {
	return transpose(p, "dense.Transpose", dst, a, a.view().T())
}

// ConjugateTranspose sets dst = aᴴ, as [Transpose] does.
func ConjugateTranspose[T Number](p policy.Policy, dst, a Matrix[T]) error {
	return transpose(p, "dense.ConjugateTranspose", dst, a, a.view().H())
}

func transpose[T Number](p policy.Policy, fn string, dst, a Matrix[T], turned linalg.View[T]) error {
	refusal := call.Refusal(p, a.valid(fn, "a"), dst.validShape(fn, "dst", a.Cols, a.Rows))
	if p.IsGPU() {
		return onGPU(p, fn, func(g card[T]) error {
			g.c.Fail(dst.disjoint(fn, "dst", "a", a))
			g.store("dst", linalg.Full, dst.view(), g.use("a", turned))
			return nil
		}, refusal)
	}
	c, err := call.Begin(p, fn, refusal)
	if err != nil {
		return err
	}
	if c.Fail(dst.disjoint(fn, "dst", "a", a)); c.Err() == nil {
		linalg.Copy(c, dst.view(), turned)
	}
	return c.Err()
}
