package factor

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// QR overwrites a with R, and with Householder reflectors below the diagonal, as
// LAPACK does. It reduces the first len(tau) <= min(a.Rows, a.Cols) columns, and
// multiplies the rest by Qᴴ.
func QR[T Number](c *call.Call, a linalg.View[T], tau []T) {
	if len(tau) == 0 {
		return
	}
	g := grid{a.Rows, a.Cols, len(tau), min(panelWidth(len(tau)), 128, len(tau))}
	live := borrowBlocks[T](c, g)
	defer live.loan.Return()
	sweep(c, qr[T]{a, tau, live}, g)
}

type qr[T Number] struct {
	a    linalg.View[T]
	tau  []T
	live blocks[T]
}

func (s qr[T]) factor(c call.Call, p panel) (int, error) {
	n, b := p.width(), s.live.of(p)
	inPlace := s.a.Sub(p.lo, p.lo, b.V.Rows, n)
	r, loan := linalg.Temp[T](&c, n, n)
	defer loan.Return()
	linalg.Copy(&c, b.V, inPlace)
	linalg.Scale(linalg.Full, b.T, 0)
	qrPanel(&c, b.sub(0, n), r.T(), s.tau[p.lo:p.hi])
	if b.byRows.Empty() {
		linalg.Copy(&c, inPlace, b.V)
	} else {
		linalg.Copy(&c, b.byRows, b.V)
		linalg.Copy(&c, inPlace, b.byRows)
	}
	linalg.CopyPart(linalg.Upper, inPlace.RowRange(0, n), r.T())
	return Success, c.Err()
}

func (s qr[T]) update(c call.Call, p panel, from, to int) error {
	s.live.of(p).apply(&c, true, s.a.Sub(p.lo, from, s.a.Rows-p.lo, to-from))
	return c.Err()
}

// qrPanel turns the columns in b.V into reflectors by recursion (Elmroth and
// Gustavson, 2000), and moves R to r. b.T starts as zero.
func qrPanel[T Number](c *call.Call, b block[T], r linalg.View[T], tau []T) {
	n := len(tau)
	if n <= leafWidth {
		qrLeaf(b, r, tau)
		return
	}
	h := half(n)
	left, right := b.sub(0, h), b.sub(h, n)
	qrPanel(c, left, r, tau[:h])
	left.apply(c, true, b.V.From(0, h))
	top := b.V.Sub(0, h, h, n-h)
	linalg.Copy(c, r.Sub(0, h, h, n-h), top)
	linalg.Scale(linalg.Full, top, 0)
	qrPanel(c, right, r.From(h, h), tau[h:])

	corner := b.T.Sub(0, h, h, n-h)
	pairwiseMul(c, corner, -1, left.V.From(h, 0).H(), right.V)
	linalg.MulTriangle(c, left.T.Upper(), corner)
	linalg.MulTriangle(c, right.T.Upper().T(), corner.T())
}

// longColumn is the length from which the error of a plain sum would hide the rank.
const longColumn = 2048

func qrLeaf[T Number](b block[T], r linalg.View[T], tau []T) {
	for j := range tau {
		column := b.V.Col(j)
		copy(r.Col(j)[:j], column)
		clear(column[:j])
		v := column[j:]
		r.Col(j)[j], tau[j] = Reflect(v)

		var products [leafWidth]T
		if len(v) > longColumn {
			pairwiseDotRows(products[:len(tau)], -tau[j], b.V.Data[j:], b.V.ColStride, v)
		} else {
			dotRows(products[:len(tau)], -tau[j], b.V.Data[j:], b.V.ColStride, v)
		}
		micro.Conjugate(products[:j])
		micro.AddRows(b.T.Col(j)[:j], 1, b.T.Data, b.T.ColStride, products[:j])
		b.T.Set(j, j, tau[j])
		for k := j + 1; k < len(tau); k++ {
			micro.AddScaled(b.V.Col(k)[j:], products[k], v)
		}
	}
}
