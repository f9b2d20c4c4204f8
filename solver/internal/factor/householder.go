package factor

import (
	"math"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/linalg"
	"github.com/godpp/godpp/solver/internal/micro"
)

// Reflect finds the reflector H = I - tau*v*vᵀ that takes x to beta times the
// first axis. It overwrites x with v, whose first element is 1.
func Reflect[T Float](x []T) (beta, tau T) {
	head, rest := x[0], micro.Norm(x[1:])
	x[0] = 1
	if rest == 0 {
		return head, 0
	}
	scale, size := T(1), max(micro.Abs(head), rest)
	if safe := micro.Tiny[T]() / micro.Epsilon[T](); float64(size) < safe || float64(size) > 1/safe {
		scale = micro.UnitScale(size)
		micro.Scale(x[1:], scale)
		head, rest = head*scale, micro.Norm(x[1:])
	}
	beta = T(-math.Copysign(math.Hypot(float64(head), float64(rest)), float64(head)))
	micro.Divide(x[1:], head-beta)
	return beta / scale, (beta - head) / beta
}

// A Block is a product of reflectors in the form I - V*T*Vᵀ (Schreiber and Van
// Loan, 1989). V is column-major and T upper triangular, both with their zeros stored.
type Block[T Float] struct{ V, T linalg.View[T] }

// BorrowBlock lends a block for n reflectors of length m, with unspecified contents.
func BorrowBlock[T Float](c *linalg.Call, m, n int) (Block[T], policy.Loan[T]) {
	both, loan := linalg.Temp[T](c, n, m+n)
	return Block[T]{both.ColRange(0, m).T(), both.From(0, m).T()}, loan
}

// sub returns reflectors [lo, hi), without their leading zeros.
func (b Block[T]) sub(lo, hi int) Block[T] {
	return Block[T]{b.V.Sub(lo, lo, b.V.Rows-lo, hi-lo), b.T.Sub(lo, lo, hi-lo, hi-lo)}
}

// fit returns the start of b's memory as a block of the given size.
func (b Block[T]) fit(m, n int) Block[T] { return Block[T]{b.V.Sub(0, 0, m, n), b.T.Sub(0, 0, n, n)} }

// loadV copies in the reflectors that lie below the diagonal of v.
func (b Block[T]) loadV(c *linalg.Call, v linalg.View[T]) {
	linalg.Copy(c, b.V, v)
	for j := range v.Cols {
		column := b.V.Col(j)
		clear(column[:j])
		column[j] = 1
	}
}

// FormT computes T from V.
func (b Block[T]) FormT(c *linalg.Call, tau []T) {
	linalg.RankK(c, linalg.Upper, b.T, 1, b.V.T(), 0)
	var products [widestPanel]T
	for j := range b.T.Cols {
		column := b.T.Col(j)
		copy(products[:], column[:j])
		clear(column)
		micro.AddRows(column[:j], -tau[j], b.T.Data, b.T.ColStride, products[:j])
		column[j] = tau[j]
	}
}

// Apply multiplies x from the left by the block, or by its transpose.
func (b Block[T]) Apply(c *linalg.Call, transpose bool, x linalg.View[T]) {
	k, t := b.V.Cols, b.T.Upper()
	if transpose {
		t = t.T()
	}
	w, loan := linalg.Temp[T](c, k, x.Cols)
	defer loan.Return()
	if x.IsRowMajor() {
		linalg.Mul(c, w, 1, b.V.T(), x, 0)
	} else {
		// This way round the small V is packed, and not the large x.
		turned, loan := linalg.Temp[T](c, x.Cols, k)
		defer loan.Return()
		linalg.Mul(c, turned, 1, x.T(), b.V, 0)
		linalg.Copy(c, w, turned.T())
	}
	linalg.MulTriangle(c, t, w)
	linalg.Mul(c, x, -1, b.V, w, 1)
}

// ApplyQ multiplies x from the left by Q, or by its transpose. Q is the product of
// the len(tau) reflectors below the diagonal of v, as [QR] leaves them. For x*Q,
// apply the transpose of Q to that of x.
func ApplyQ[T Float](c *linalg.Call, v linalg.View[T], tau []T, transpose bool, x linalg.View[T]) {
	eachBlock(c, v, tau, transpose, x, false)
}

// FormQ overwrites q with the leading columns of Q.
func FormQ[T Float](c *linalg.Call, v linalg.View[T], tau []T, q linalg.View[T]) {
	linalg.SetIdentity(q)
	eachBlock(c, v, tau[:min(len(tau), q.Cols)], false, q, true)
}

// eachBlock is ApplyQ. If x starts as the identity, a block leaves the columns before its own alone.
func eachBlock[T Float](c *linalg.Call, v linalg.View[T], tau []T, transpose bool, x linalg.View[T], identity bool) {
	if len(tau) == 0 || x.Empty() {
		return
	}
	g := grid{len(tau), len(tau), min(max(x.Cols/4, 16), 96, len(tau))}
	space, loan := BorrowBlock[T](c, v.Rows, g.width)
	defer loan.Return()
	for step := 0; step < g.panels() && c.Err() == nil; step++ {
		lo, hi := g.block(inOrder(step, g.panels(), transpose))
		b, rest := space.fit(v.Rows-lo, hi-lo), x.From(lo, 0)
		b.loadV(c, v.Sub(lo, lo, v.Rows-lo, hi-lo))
		if identity {
			rest = x.From(lo, lo)
		}
		if rest.Cols > 1 || rest.RowStride != 1 {
			b.FormT(c, tau[lo:hi])
			b.Apply(c, transpose, rest)
			continue
		}
		for step := range hi - lo {
			j := inOrder(step, hi-lo, transpose)
			reflector, y := b.V.Col(j)[j:], rest.Col(0)[j:]
			micro.AddScaled(y, -tau[lo+j]*micro.Dot(y, reflector), reflector)
		}
	}
}

func inOrder(step, steps int, forward bool) int {
	if forward {
		return step
	}
	return steps - 1 - step
}
