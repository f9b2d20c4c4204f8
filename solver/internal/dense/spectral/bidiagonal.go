package spectral

import (
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A bidiagonalizer reads the matrix once a step, where LAPACK reads it twice
// (Howell, Demmel, Fulton, Hammarling and Marmol, 2008): a row's product with the
// right reflector gives its element of the next column, and with that the row
// goes into the product with the next left reflector, which is scaled afterwards.
type bidiagonalizer[T Number] struct {
	a linalg.View[T]
	deferred[T]
	column  []T // the next to be reduced, up to date, and then its reflector
	product []T // the conjugate of that column times the rest of a as it is stored
	sums    linalg.View[T]
}

// A side is what a reduction has done to the rows, or to the columns.
type side[T Number] struct{ tau, phases []T }

// bidiagonalize reduces the row-major a, which is not wide. Left reflector i is
// left in column i from row i, and right reflector i in row i from column i+1.
// The right side is that of the transpose, and so builds the conjugate of V.
func bidiagonalize[T Number](c *call.Call, a linalg.View[T]) (b band, left, right side[T]) {
	m, n := a.Rows, a.Cols
	b, left, right = newBand(n), side[T]{make([]T, n), make([]T, n)}, side[T]{make([]T, n-1), slices.Repeat([]T{1}, n)}
	long, loan := linalg.Temp[T](c, 2*panel+1, m)
	defer loan.Return()
	short, loan := linalg.Temp[T](c, 2*panel+1+slabsFor(m*n), n)
	defer loan.Return()
	s := bidiagonalizer[T]{a, deferred[T]{left: long, right: short}, long.Row(2 * panel), short.Row(2 * panel), short.From(2*panel+1, 0)}
	micro.Gather(s.column, a.Data, a.RowStride)
	mulFromLeft(c, s.product, s.column, a)
	for i := 0; i < n && c.Err() == nil; i++ {
		var beta, phase T
		beta, left.tau[i] = s.reflectColumn(c, i)
		b.d[i], phase = splitPhase(beta)
		left.phases[i] = scalar.Sign(phase / right.phases[i])
		if s.flush(c, linalg.Full, a, i, i+1); i+1 < n {
			beta, right.tau[i] = s.reflectRow(c, i)
			b.e[i], phase = splitPhase(beta)
			right.phases[i+1] = scalar.Sign(phase / left.phases[i])
		}
	}
	micro.Scatter(a.From(n-1, n-1).Data, a.RowStride, s.column[n-1:])
	return b, left, right
}

// mulFromLeft sets y = xᴴ*a.
func mulFromLeft[T Number](c *call.Call, y, x []T, a linalg.View[T]) {
	linalg.MulVec(c, y, 1, a.H(), x, 0)
	micro.Conjugate(y)
}

func (s *bidiagonalizer[T]) reflectColumn(c *call.Call, i int) (beta, tau T) {
	v, y := s.column[i:], s.right.Row(s.rank)[i+1:]
	head := v[0]
	beta, tau = factor.Reflect(v)
	if scalar.Abs(head-beta) > scalar.Tiny[T]()/scalar.Epsilon[T]() {
		copy(y, s.product[i+1:])
		micro.AddScaled(y, -scalar.Conj(beta), s.a.Row(i)[i+1:])
		micro.Divide(y, scalar.Conj(head-beta))
	} else { // the product has lost digits to underflow
		mulFromLeft(c, y, v, s.a.From(i, i+1))
	}
	micro.Conjugate(v)
	s.transposed().fix(y, i+1, s.transposed().ofProduct(v, i))
	micro.Conjugate(v)
	micro.Scale(y, tau)
	copy(s.left.Row(s.rank)[i:], v)
	s.rank++
	return beta, tau
}

// reflectRow also stores left reflector i, and makes the next column and its product.
func (s *bidiagonalizer[T]) reflectRow(c *call.Call, i int) (beta, tau T) {
	a, first := s.a, i+1
	v, all := a.Row(i)[first:], s.left.Row(s.rank)
	s.fixRow(v, i, first)
	beta, tau = factor.Reflect(v)

	// The pass starts on a whole line of each row, with zeros in front of v.
	start, elements := first/group*group, (a.Rows-first)*len(v)
	padded := s.right.Row(s.rank)[start:]
	clear(padded[:first-start])
	copy(padded[first-start:], v)
	micro.Conjugate(padded)
	forProduct, forColumn := s.ofProduct(padded[first-start:], first), s.ofColumn(first)
	slabs, groups := slabsFor(elements), (a.Rows-first+group-1)/group
	edge := func(k int) int { return min(first+k*groups/slabs*group, a.Rows) }
	sumSlabs(c, s.product[start:], s.sums.Sub(0, start, slabs, len(padded)), 2*elements, func(k int, sum []T) {
		top, bottom := edge(k), edge(k+1)
		clear(all[top:bottom])
		s.fix(all[top:bottom], top, forProduct)
		for lo := top; lo < bottom; lo += group {
			hi := min(lo+group, bottom)
			rows, x, column := a.Data[lo*a.RowStride:], all[lo:hi], s.column[lo:hi]
			micro.DotRows(x, 1, rows[start:], a.RowStride, padded)
			for r := range x {
				x[r] *= tau
				rows[r*a.RowStride+i], column[r] = column[r], rows[r*a.RowStride+first]-x[r]
			}
			micro.AddRows(column, -1, s.left.Data[lo:], s.left.RowStride, forColumn[:s.rank])
			if scalar.IsComplex[T]() {
				var conjugates [group]T
				column = conjugates[:copy(conjugates[:], column)]
				micro.Conjugate(column)
			}
			micro.AddRows(sum, 1, rows[start:], a.RowStride, column)
		}
	})
	micro.Conjugate(padded)
	s.rank++
	return beta, tau
}
