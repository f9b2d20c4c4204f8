package spectral

import (
	"github.com/godpp/godpp/solver/internal/factor"
	"github.com/godpp/godpp/solver/internal/linalg"
	"github.com/godpp/godpp/solver/internal/micro"
)

// panel is the number of reflectors whose updates are put off and applied as one
// product (Dongarra, Hammarling and Sorensen, 1989).
const panel = 24

// A deferred is an update A -= leftᵀ*right that has not been applied.
type deferred[T Float] struct {
	left, right linalg.View[T]
	rank        int // the rows in use
}

func (u deferred[T]) transposed() deferred[T] { return deferred[T]{u.right, u.left, u.rank} }

// fixRow applies the update to x, which is row i of A from column j on.
func (u deferred[T]) fixRow(x []T, i, j int) {
	var weights [2 * panel]T
	for l := range u.rank {
		weights[l] = u.left.At(l, i)
	}
	micro.AddRows(x, -1, u.right.From(0, j).Data, u.right.RowStride, weights[:u.rank])
}

// fixProduct applies the update to y, which is A from (i, j) on, times x.
func (u deferred[T]) fixProduct(y, x []T, i, j int) {
	var weights [2 * panel]T
	micro.DotRows(weights[:u.rank], 1, u.right.From(0, j).Data, u.right.RowStride, x)
	micro.AddRows(y, -1, u.left.From(0, i).Data, u.left.RowStride, weights[:u.rank])
}

// flush applies the update to a part of a from (k, k) on, if the panel is full or k is the end.
func (u *deferred[T]) flush(c *linalg.Call, part linalg.Part, a linalg.View[T], k int) {
	if u.rank < 2*panel && k < a.Cols {
		return
	}
	linalg.MulPart(c, part, a.From(k, k), -1, u.left.Sub(0, k, u.rank, a.Rows-k).T(), u.right.Sub(0, k, u.rank, a.Cols-k), 1)
	u.rank = 0
	c.Report("reduce", k, a.Cols)
}

// A band is a diagonal and the one above it, whose last element is a zero for padding.
type band struct{ d, e []float64 }

func newBand(n int) band { return band{make([]float64, n), make([]float64, n)} }

// tridiagonalize reduces the symmetric matrix in the upper triangle of the
// row-major a. Reflector i is left in row i, from column i+1.
func tridiagonalize[T Float](c *linalg.Call, a linalg.View[T]) (b band, tau []T) {
	n := a.Rows
	b, tau = newBand(n), make([]T, n-1)
	space, loan := linalg.Temp[T](c, 4*panel, n)
	defer loan.Return()
	u := deferred[T]{left: space, right: space.From(2*panel, 0)}
	for i := 0; i < n && c.Err() == nil; i++ {
		row := a.Row(i)[i:]
		u.fixRow(row, i, i)
		b.d[i] = float64(row[0])
		if v := row[1:]; len(v) > 0 {
			beta, t := factor.Reflect(v)
			b.e[i], tau[i] = float64(beta), t
			w := u.left.Row(u.rank)[i+1:]
			linalg.MulVecSymmetric(c, w, a.From(i+1, i+1), v)
			u.fixProduct(w, v, i+1, i+1)
			micro.Scale(w, t)
			micro.AddScaled(w, -t/2*micro.Dot(w, v), v)
			copy(u.right.Row(u.rank)[i+1:], v)
			copy(u.left.Row(u.rank + 1)[i+1:], v)
			copy(u.right.Row(u.rank + 1)[i+1:], w)
			u.rank += 2
		}
		u.flush(c, linalg.Upper, a, i+1)
	}
	return b, tau
}

// bidiagonalize reduces the row-major a, which is not wide. Left reflector i is
// left in column i from row i, and right reflector i in row i from column i+1.
func bidiagonalize[T Float](c *linalg.Call, a linalg.View[T]) (b band, tauLeft, tauRight []T) {
	m, n := a.Rows, a.Cols
	b, tauLeft, tauRight = newBand(n), make([]T, n), make([]T, n-1)
	space, loan := linalg.Temp[T](c, 2*panel, m+n)
	defer loan.Return()
	u := deferred[T]{left: space, right: space.From(0, m)}
	u.left.Cols = m
	for i := 0; i < n && c.Err() == nil; i++ {
		home, column := a.Sub(i, i, m-i, 1), u.left.Row(u.rank)[i:]
		linalg.Copy(c, linalg.Column(column), home)
		u.transposed().fixRow(column, i, i)
		beta, t := factor.Reflect(column)
		b.d[i], tauLeft[i] = float64(beta), t
		linalg.Copy(c, home, linalg.Column(column))

		if row := a.Row(i)[i+1:]; len(row) > 0 {
			y := u.right.Row(u.rank)[i+1:]
			linalg.MulVec(c, y, 1, a.From(i, i+1).T(), column, 0)
			u.transposed().fixProduct(y, column, i+1, i)
			micro.Scale(y, t)
			u.rank++

			u.fixRow(row, i, i+1)
			beta, t = factor.Reflect(row)
			b.e[i], tauRight[i] = float64(beta), t
			x := u.left.Row(u.rank)[i+1:]
			linalg.MulVec(c, x, 1, a.From(i+1, i+1), row, 0)
			u.fixProduct(x, row, i+1, i+1)
			micro.Scale(x, t)
			copy(u.right.Row(u.rank)[i+1:], row)
			u.rank++
		}
		u.flush(c, linalg.Full, a, i+1)
	}
	return b, tauLeft, tauRight
}
