package linalg

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// MulVec sets y = alpha*a*x + beta*y. If beta is zero, y is not read.
func MulVec[T Float](c *call.Call, y []T, alpha T, a View[T], x []T, beta T) {
	Scale(Full, Column(y), beta)
	if a.Empty() {
		return
	}
	// A tile is some 64k elements, in whole groups of the kernels' rows.
	tile := ceilDiv(1<<16, 32*a.Cols) * 32
	if !a.IsRowMajor() {
		tile = max(tile, 512)
	}
	if a.Rows > tile && c.Parallel(a.Rows, a.Cols, call.ElementWork/2) {
		c.Each(a.Rows, tile, func(_ *call.Call, lo, hi int) { addProduct(y[lo:hi], alpha, a.RowRange(lo, hi), x) })
		return
	}
	for lo := 0; lo < a.Rows; lo += tile {
		hi := min(lo+tile, a.Rows)
		addProduct(y[lo:hi], alpha, a.RowRange(lo, hi), x)
	}
}

func addProduct[T Float](y []T, alpha T, a View[T], x []T) {
	if a.RowStride == 1 && (a.Rows > 1 || !a.IsRowMajor()) {
		micro.AddRows(y, alpha, a.Data, a.ColStride, x[:a.Cols])
	} else {
		micro.DotRows(y, alpha, a.Data, a.RowStride, x[:a.Cols])
	}
}

// mulColumn is MulVec for vectors that may be strided.
func mulColumn[T Float](c *call.Call, y View[T], alpha T, a, x View[T], beta T) {
	switch {
	case x.RowStride != 1 && x.Rows > 1:
		loan := call.Borrow[T](c, x.Rows)
		defer loan.Return()
		copyBlock(Column(loan.Data), x)
		mulColumn(c, y, alpha, a, Column(loan.Data), beta)
	case y.RowStride != 1 && y.Rows > 1:
		loan := call.Borrow[T](c, y.Rows)
		defer loan.Return()
		copyBlock(Column(loan.Data), y)
		MulVec(c, loan.Data, alpha, a, x.Col(0), beta)
		copyBlock(y, Column(loan.Data))
	default:
		MulVec(c, y.Col(0), alpha, a, x.Col(0), beta)
	}
}
