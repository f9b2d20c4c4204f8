package spectral

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/factor"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// tridiagonalize reduces the Hermitian matrix in the upper triangle of the
// row-major a. Reflector i is left in row i, from column i+1. It works on the
// conjugate, whose rows are the columns that are to be reflected.
func tridiagonalize[T Number](c *call.Call, a linalg.View[T]) (b band, tau, phases []T) {
	n := a.Rows
	b, tau, phases = newBand(n), make([]T, n-1), slices.Repeat([]T{1}, n)
	space, loan := linalg.Temp[T](c, 4*panel+slabsFor(n*n/2)+1, n)
	defer loan.Return()
	u := deferred[T]{left: space, right: space.From(2*panel, 0)}
	for i := range n {
		clear(a.Row(i)[i/group*group : i])
		a.Set(i, i, scalar.FromFloat[T](scalar.Real(a.At(i, i))))
		micro.Conjugate(a.Row(i)[i:])
	}
	for i := 0; i < n && c.Err() == nil; i++ {
		row := a.Row(i)[i:]
		u.fixRow(row, i, i)
		b.d[i] = scalar.Real(row[0])
		if v := row[1:]; len(v) > 0 {
			beta, t := factor.Reflect(v)
			e, phase := splitPhase(beta)
			b.e[i], tau[i], phases[i+1] = e, t, scalar.Sign(phases[i]*phase)
			w, x := u.left.Row(u.rank), u.right.Row(u.rank)
			clear(x[i/group*group : i+1])
			copy(x[i+1:], v)
			mulSymmetric(c, w, a, u, x, i+1, space.From(4*panel, 0))
			w = w[i+1:]
			micro.Scale(w, t)
			micro.AddScaled(w, -t/2*micro.DotConj(v, w), v)
			copy(u.left.Row(u.rank + 1)[i+1:], v)
			copy(u.right.Row(u.rank + 1)[i+1:], w)
			if scalar.IsComplex[T]() {
				linalg.Conjugate(linalg.Full, u.left.Sub(u.rank, i+1, 2, len(v)))
			}
			u.rank += 2
		}
		u.flush(c, linalg.Upper, a, i+1, i+1)
	}
	return b, tau, phases
}

// mulSymmetric sets y to the transpose of the updated a times x, all from index first on. It reads
// each group of rows from its first row's diagonal, so that loads are aligned and
// the corner needs no code of its own: what that adds of a and x must be zero.
func mulSymmetric[T Number](c *call.Call, y []T, a linalg.View[T], u deferred[T], x []T, first int, space linalg.View[T]) {
	n, start := a.Rows, first/group*group
	elements := (n - first) * (n - first) / 2
	slabs := slabsFor(elements)
	edge := func(k int) int { // of slabs of equal area
		if k == slabs {
			return n
		}
		return (n - int(math.Sqrt(1-float64(k)/float64(slabs))*float64(n-start))) / group * group
	}
	sumSlabs(c, y[start:], space.Sub(0, start, slabs+1, n-start), elements, func(k int, sum []T) {
		if k == 0 {
			u.transposed().fix(sum[first-start:], first, u.transposed().ofProduct(x[first:], first))
			return
		}
		for left, end := edge(k-1), edge(k); left < end; left += group {
			lo, hi := max(left, first), min(left+group, n)
			micro.DotAddRows(sum[lo-start:hi-start], sum[left-start:], a.Data[lo*a.RowStride+left:], a.RowStride, x[left:], x[lo:hi])
			for i := lo; i < hi; i++ {
				sum[i-start] -= a.Data[i*a.RowStride+i] * x[i] // which was counted twice
			}
		}
	})
}
