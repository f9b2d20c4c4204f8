package factor

import (
	"math"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Reflect finds the reflector H = I - tau*v*vᴴ that takes x to beta times the
// first axis. It overwrites x with v, whose first element is 1. Unlike LAPACK's, a
// complex reflector has a real tau and a complex beta, so it too is its own inverse.
func Reflect[T Number](x []T) (beta, tau T) { return ReflectWithNorm(x, micro.Norm(x[1:])) }

// ReflectWithNorm is [Reflect] for a caller that has the norm of x[1:].
func ReflectWithNorm[T Number](x []T, rest T) (beta, tau T) {
	head := x[0]
	x[0] = 1
	if rest == 0 {
		return head, 0
	}
	scale, size := T(1), max(scalar.Abs1(head), scalar.Real(rest))
	if safe := scalar.Tiny[T]() / scalar.Epsilon[T](); size < safe || size > 1/safe {
		scale = scalar.UnitScale(micro.MaxAbs([]T{head, rest}))
		micro.Scale(x[1:], scale)
		head, rest = head*scale, micro.Norm(x[1:])
	}
	if scalar.IsComplex[T]() {
		beta = scalar.Scale(scalar.Sign(head), -math.Hypot(scalar.Abs(head), scalar.Real(rest)))
	} else {
		beta = scalar.FromFloat[T](-math.Copysign(math.Hypot(scalar.Real(head), scalar.Real(rest)), scalar.Real(head)))
	}
	micro.Divide(x[1:], head-beta)
	return beta / scale, scalar.FromFloat[T](scalar.Real((beta - head) / beta))
}

// A block is a product of reflectors in the form I - V*T*Vᴴ (Schreiber and Van
// Loan, 1989). V is column-major and T upper triangular, both with their zeros stored.
type block[T Number] struct {
	V, T   linalg.View[T]
	byRows linalg.View[T] // if not empty, a row-major copy of V, which products need not pack
}

// sub returns reflectors [lo, hi), without their leading zeros.
func (b block[T]) sub(lo, hi int) block[T] {
	return block[T]{V: b.V.Sub(lo, lo, b.V.Rows-lo, hi-lo), T: b.T.Sub(lo, lo, hi-lo, hi-lo)}
}

// blocks is room for the blocks of the live panels of a grid.
type blocks[T Number] struct {
	grid
	columns, byRows linalg.View[T]
	loan            policy.Loan[T]
}

func borrowBlocks[T Number](c *call.Call, g grid) blocks[T] {
	live, copies := min(g.panels(), 2), 0
	if g.cols > 2*g.width && !g.tall() {
		copies = live
	}
	long, short := linalg.PaddedStride[T](g.rows+g.width), linalg.PaddedStride[T](g.width)
	size := live * g.width * long
	loan := call.Borrow[T](c, size+copies*g.rows*short)
	return blocks[T]{g, linalg.ColMajor(long, live*g.width, loan.Data, long), linalg.RowMajor(copies*g.rows, g.width, loan.Data[size:], short), loan}
}

func (s blocks[T]) of(p panel) (b block[T]) {
	m, n, space := s.rows-p.lo, p.width(), s.columns.From(0, p.buffer*s.width)
	b.V, b.T = space.Sub(0, 0, m, n), space.Sub(m, 0, n, n)
	if !s.byRows.Empty() {
		b.byRows = s.byRows.Sub(p.buffer*s.rows, 0, m, n)
	}
	return b
}

// loadV copies in the reflectors that lie below the diagonal of v.
func (b block[T]) loadV(c *call.Call, v linalg.View[T]) {
	linalg.Copy(c, b.V, v)
	for j := range v.Cols {
		column := b.V.Col(j)
		clear(column[:j])
		column[j] = 1
	}
	if !b.byRows.Empty() {
		linalg.Copy(c, b.byRows, b.V)
	}
}

// formT computes T from V.
func (b block[T]) formT(c *call.Call, tau []T) {
	linalg.MulPart(c, linalg.Upper, b.T, 1, b.V.H(), b.V, 0)
	var products [widestPanel]T
	for j := range b.T.Cols {
		column := b.T.Col(j)
		copy(products[:], column[:j])
		clear(column)
		micro.AddRows(column[:j], -tau[j], b.T.Data, b.T.ColStride, products[:j])
		column[j] = tau[j]
	}
}

// apply multiplies x from the left by the block, or by its conjugate transpose.
func (b block[T]) apply(c *call.Call, transpose bool, x linalg.View[T]) {
	k, t := b.V.Cols, b.T.Upper()
	if transpose {
		t = t.H()
	}
	w, loan := linalg.Temp[T](c, k, x.Cols)
	defer loan.Return()
	if x.IsRowMajor() {
		pairwiseMul(c, w, 1, b.V.H(), x)
	} else {
		// This way round the small V is packed, and not the large x.
		turned, loan := linalg.Temp[T](c, x.Cols, k)
		defer loan.Return()
		pairwiseMul(c, turned, 1, x.T(), b.V.Conj())
		linalg.Copy(c, w, turned.T())
	}
	linalg.MulTriangle(c, t, w)
	if x.IsRowMajor() && !b.byRows.Empty() {
		b.V = b.byRows
	}
	linalg.Mul(c, x, -1, b.V, w, 1)
}

// pairwiseMul sets dst = alpha*a*b, with an error that hardly grows with the inner size.
func pairwiseMul[T Number](c *call.Call, dst linalg.View[T], alpha T, a, b linalg.View[T]) {
	const longestRun = 1 << 13
	if a.Cols <= longestRun {
		linalg.Mul(c, dst, alpha, a, b, 0)
		return
	}
	rest, loan := linalg.Temp[T](c, dst.Rows, dst.Cols)
	defer loan.Return()
	half := a.Cols / 2
	pairwiseMul(c, dst, alpha, a.ColRange(0, half), b.RowRange(0, half))
	pairwiseMul(c, rest, alpha, a.From(0, half), b.From(half, 0))
	for i := range dst.Rows {
		for j, v := range rest.Row(i) {
			dst.Set(i, j, dst.At(i, j)+v)
		}
	}
}

// ApplyQ multiplies x from the left by Q, or by its conjugate transpose. Q is the product of
// the len(tau) reflectors below the diagonal of v, as [QR] leaves them. For x*Q,
// apply Qᴴ to xᴴ.
func ApplyQ[T Number](c *call.Call, v linalg.View[T], tau []T, transpose bool, x linalg.View[T]) {
	eachBlock(c, v, tau, transpose, x, false)
}

// FormQ overwrites q with the leading columns of Q.
func FormQ[T Number](c *call.Call, v linalg.View[T], tau []T, q linalg.View[T]) {
	linalg.SetIdentity(c, q)
	eachBlock(c, v, tau[:min(len(tau), q.Cols)], false, q, true)
}

// eachBlock is ApplyQ. If x starts as the identity, a block leaves the columns before its own alone.
func eachBlock[T Number](c *call.Call, v linalg.View[T], tau []T, transpose bool, x linalg.View[T], identity bool) {
	if len(tau) == 0 || x.Empty() {
		return
	}
	g := grid{v.Rows, x.Cols, len(tau), min(max(x.Cols/4, 16), 96, len(tau))}
	live := borrowBlocks[T](c, g)
	defer live.loan.Return()
	r := reflection[T]{v, x, tau, transpose, identity, live}
	if !r.oneByOne() && c.Parallel(v.Rows, x.Cols, len(tau)) {
		r.lookAhead(c)
		return
	}
	for step := 0; step < g.panels() && c.Err() == nil; step++ {
		r.prepare(c, step)
		for from := r.firstColumn(step); from < x.Cols; from = g.blockEnd(from, 1) {
			r.apply(c, step, from, g.blockEnd(from, 1))
		}
	}
}

// A reflection is the arguments of eachBlock.
type reflection[T Number] struct {
	v, x                linalg.View[T]
	tau                 []T
	transpose, identity bool
	live                blocks[T]
}

// oneByOne reports whether x is a vector, for which forming T costs more than it saves.
func (r reflection[T]) oneByOne() bool { return r.x.Cols == 1 && r.x.RowStride == 1 }

func (r reflection[T]) panel(step int) panel {
	return r.live.panel(inOrder(step, r.live.panels(), r.transpose))
}

func (r reflection[T]) firstColumn(step int) int {
	if r.identity {
		return r.panel(step).lo
	}
	return 0
}

func (r reflection[T]) prepare(c *call.Call, step int) {
	p := r.panel(step)
	b := r.live.of(p)
	if b.loadV(c, r.v.Sub(p.lo, p.lo, b.V.Rows, p.width())); !r.oneByOne() {
		b.formT(c, r.tau[p.lo:p.hi])
	}
}

func (r reflection[T]) apply(c *call.Call, step, from, to int) {
	p := r.panel(step)
	b, x := r.live.of(p), r.x.ColRange(from, to).From(p.lo, 0)
	if !r.oneByOne() {
		b.apply(c, r.transpose, x)
		return
	}
	for i := range p.width() {
		j := inOrder(i, p.width(), r.transpose)
		reflector, y := b.V.Col(j)[j:], x.Col(0)[j:]
		micro.AddScaled(y, -r.tau[p.lo+j]*micro.PairwiseDot(reflector, y), reflector)
	}
}

// lookAhead prepares each block while the team applies the one before.
func (r reflection[T]) lookAhead(c *call.Call) {
	c.Team(r.v.Rows, r.x.Cols, len(r.tau), func(c *call.Call) {
		r.prepare(c, 0)
		for step := 0; step < r.live.panels() && c.Err() == nil; step++ {
			r.live.overlap(c, func() {
				if step+1 < r.live.panels() {
					r.prepare(c, step+1)
				}
			}, r.firstColumn(step), func(c *call.Call, from, to int) { r.apply(c, step, from, to) })
		}
	})
}

func inOrder(step, steps int, forward bool) int {
	if forward {
		return step
	}
	return steps - 1 - step
}
