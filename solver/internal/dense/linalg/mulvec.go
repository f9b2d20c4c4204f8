package linalg

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// MulVec sets y = alpha*a*x + beta*y. If beta is zero, y is not read.
func MulVec[T Number](c *call.Call, y []T, alpha T, a View[T], x []T, beta T) {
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

func addProduct[T Number](y []T, alpha T, a View[T], x []T) {
	switch byColumns := a.RowStride == 1 && (a.Rows > 1 || !a.IsRowMajor()); {
	case byColumns && a.conjugated:
		addConjugateColumns(y, alpha, a, x[:a.Cols])
	case byColumns:
		micro.AddRows(y, alpha, a.Data, a.ColStride, x[:a.Cols])
	case a.conjugated:
		micro.DotRowsConj(y, alpha, a.Data, a.RowStride, x[:a.Cols])
	default:
		micro.DotRows(y, alpha, a.Data, a.RowStride, x[:a.Cols])
	}
}

// addConjugateColumns conjugates the vectors, which is less work than the matrix.
func addConjugateColumns[T Number](y []T, alpha T, a View[T], x []T) {
	var weights [64]T
	micro.Conjugate(y)
	for lo := 0; lo < len(x); lo += len(weights) {
		batch := weights[:copy(weights[:], x[lo:])]
		micro.Conjugate(batch)
		micro.AddRows(y, scalar.Conj(alpha), a.Data[lo*a.ColStride:], a.ColStride, batch)
	}
	micro.Conjugate(y)
}

// mulColumn is MulVec for vectors that may be strided, and an x that may be conjugated.
func mulColumn[T Number](c *call.Call, y View[T], alpha T, a, x View[T], beta T) {
	switch {
	case x.RowStride != 1 && x.Rows > 1 || x.conjugated:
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
