package schur

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

const widestPanel = 32

// A panel is a run of reflectors I - V*T*Vᵀ, whose effect on the rest of the matrix is put
// off and applied by products (Quintana-Ortí and van de Geijn, 2006).
type panel struct {
	a       matrix
	first   int    // the column of the first reflector; they act on the rows below it
	columns matrix // the transpose of its part of those rows
	vt, yt  matrix // Vᵀ, and the transpose of Y = A*V*T in those rows
	tt      matrix // Tᵀ
}

// hessenberg overwrites a with Qᵀ*a*Q, which is zero below its subdiagonal, and leaves
// the reflectors of Q there: a.From(1, 0) holds them as factor.QR would.
func hessenberg(c *call.Call, a matrix) (tau []float64) {
	n := a.Rows
	tau = make([]float64, max(n-2, 0))
	space, loan := linalg.Temp[float64](c, 4*min(widestPanel, n), n)
	defer loan.Return()
	for k := 0; k < len(tau) && c.Err() == nil; k += widestPanel {
		width, m := min(widestPanel, len(tau)-k), n-k-1
		p := panel{a, k, space.Sub(0, 0, width, m), space.Sub(width, 0, width, m), space.Sub(2*width, 0, width, m), space.Sub(3*width, 0, width, width)}
		linalg.Copy(c, p.columns, a.Sub(k+1, k, m, width).T())
		for i := range width {
			tau[k+i] = p.reduceColumn(c, i)
		}
		linalg.Copy(c, a.Sub(k+1, k, m, width), p.columns.T())
		if micro.MaxAbs(tau[k:k+width]) != 0 {
			p.update(c)
		}
		c.Report("reduce", k+width+2, n)
	}
	return tau
}

// reduceColumn brings column i of the panel up to date, and adds its reflector.
func (p panel) reduceColumn(c *call.Call, i int) (tau float64) {
	column, v, y, t := p.columns.Row(i), p.vt.Row(i), p.yt.Row(i), p.tt.Row(i)
	var room [3][widestPanel]float64
	if i > 0 {
		weights, products, mixed := room[0][:i], room[1][:i], room[2][:i]
		micro.Gather(weights, p.vt.Data[i-1:], p.vt.RowStride)
		micro.AddRows(column, -1, p.yt.Data, p.yt.RowStride, weights)
		micro.DotRows(products, 1, p.vt.Data, p.vt.RowStride, column)
		micro.DotRows(mixed, 1, p.tt.Data, p.tt.RowStride, products)
		micro.AddRows(column, -1, p.vt.Data, p.vt.RowStride, mixed)
	}
	beta, tau := factor.Reflect(column[i:])
	clear(v[:i])
	copy(v[i:], column[i:])
	column[i] = beta
	clear(y)
	if clear(t); tau == 0 {
		return 0
	}
	rest := p.a.From(p.first+1, p.first+1+i)
	c.Split(rest.Rows, 8*(1<<12/rest.Cols+1), rest.Cols*call.ElementWork, func(lo, hi int) {
		micro.DotRows(y[lo:hi], tau, rest.Data[lo*rest.RowStride:], rest.RowStride, v[i:])
	})
	products := room[0][:i]
	clear(products)
	micro.DotRows(products, -tau, p.vt.Data[i:], p.vt.RowStride, v[i:])
	micro.AddRows(y, 1, p.yt.Data, p.yt.RowStride, products)
	micro.AddRows(t[:i], 1, p.tt.Data, p.tt.RowStride, products)
	t[i] = tau
	return tau
}

// update applies the panel to the rows above it and the columns after it.
func (p panel) update(c *call.Call) {
	width, below := p.vt.Rows, p.first+1
	space, loan := linalg.Temp[float64](c, width, p.a.Rows)
	defer loan.Return()
	tvt := p.columns // which has been stored
	linalg.Mul(c, tvt, 1, p.tt, p.vt, 0)

	top := p.a.Sub(0, below, below, p.vt.Cols)
	y := linalg.RowMajor(below, width, space.Data, width)
	linalg.Mul(c, y, 1, top, tvt.T(), 0)
	linalg.Mul(c, top, -1, y, p.vt, 1)

	rest := p.a.From(below, p.first+width)
	w := space.ColRange(0, rest.Cols)
	linalg.Mul(c, rest, -1, p.yt.T(), p.vt.From(0, width-1), 1)
	linalg.Mul(c, w, 1, tvt, rest, 0)
	linalg.Mul(c, rest, -1, p.vt.T(), w, 1)
}

func clearReflectors(a matrix) {
	for i := 2; i < a.Rows; i++ {
		clear(a.Row(i)[:i-1])
	}
}
