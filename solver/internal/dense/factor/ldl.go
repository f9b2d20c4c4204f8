package factor

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// LDL is the factorization P*A*Pᵀ = L*D*Lᵀ of a symmetric matrix (Bunch and
// Kaufman, 1977). D has blocks of order 1 and 2.
type LDL[T Float] struct {
	// A is column-major. Its lower triangle holds the matrix, and then L and the diagonal of D.
	A linalg.View[T]
	// Coupling[i] is D(i+1, i), which is not zero just where a block of order 2 starts.
	Coupling []T
	// Step i exchanged rows and columns i and Pivots[i].
	Pivots []int
}

const (
	ldlPanel = 64
	ldlTile  = 128 // rows of a column that is shared out
	// missWork is the cost of an element of a row, which misses the cache, in multiply-adds.
	missWork = 512
	// growthBound, (1+√17)/8, makes a step of order 2 grow no more than two of order 1.
	growthBound = 0.6403882032022076
)

// Factor factors f.A in place. It goes on past a zero pivot.
func (f LDL[T]) Factor(c *call.Call) {
	if n := f.A.Rows; c.Parallel(n, n, n/8) {
		c.Team(n, n, n/8, f.factor)
	} else {
		f.factor(c)
	}
}

func (f LDL[T]) factor(c *call.Call) {
	n := f.A.Rows
	ld, loan := linalg.Temp[T](c, min(n, ldlPanel)+1, n)
	defer loan.Return()
	ends := call.Borrow[int](c, n) // of each column's panel
	defer ends.Return()
	clear(f.Coupling)
	for lo := 0; lo < n && c.Err() == nil; {
		hi := lo
		for hi < n && hi-lo < ldlPanel-1 && c.Err() == nil {
			hi += f.step(c, ld.T(), lo, hi)
		}
		linalg.MulPart(c, linalg.Lower, f.A.From(hi, hi), -1, ld.T().Sub(hi, 0, n-hi, hi-lo), f.A.Sub(hi, lo, n-hi, hi-lo).T(), 1)
		c.Report("factor", hi, n)
		for ; lo < hi; lo++ {
			ends.Data[lo] = hi
		}
	}
	if c.Parallel(n, n, 2*call.ElementWork) {
		c.Each(n, 16, func(_ *call.Call, lo, hi int) { f.finish(ends.Data, lo, hi) })
	} else if c.Err() == nil {
		f.finish(ends.Data, 0, n)
	}
}

// finish gives the columns [lo, hi) the exchanges of later panels, all at once while each is in cache.
func (f LDL[T]) finish(ends []int, lo, hi int) {
	for j := lo; j < hi; j++ {
		Exchange(f.A.ColRange(j, j+1), f.Pivots, ends[j], f.A.Rows)
	}
}

// current sets rows k and below of dst to column j of the Schur complement. The
// panel's columns [lo, k) are still to be applied, and ld holds their part of L*D.
func (f LDL[T]) current(c *call.Call, dst []T, ld linalg.View[T], lo, k, j int) {
	n := len(dst)
	if n-k > ldlTile && c.Parallel((n-k)*(k-lo)*call.ElementWork/2+(j-k)*missWork, 1, 1) {
		// Tiles are counted from the last row, so that each stays with its worker.
		c.Each(n-k, ldlTile, func(_ *call.Call, from, to int) { f.currentRows(dst, ld, lo, k, j, n-to, n-from) })
	} else {
		f.currentRows(dst, ld, lo, k, j, k, n)
	}
}

func (f LDL[T]) currentRows(dst []T, ld linalg.View[T], lo, k, j, from, to int) {
	turn := min(max(j, from), to)
	micro.Gather(dst[from:turn], f.A.From(j, from).Data, f.A.ColStride)
	copy(dst[turn:to], f.A.Col(j)[turn:])
	var weights [ldlPanel]T
	micro.Gather(weights[:k-lo], ld.Data[j:], ld.ColStride)
	micro.AddRows(dst[from:to], -1, f.A.From(from, lo).Data, f.A.ColStride, weights[:k-lo])
}

// step eliminates one or two columns from k, and returns how many.
func (f LDL[T]) step(c *call.Call, ld linalg.View[T], lo, k int) int {
	first, second := ld.Col(k-lo), ld.Col(k-lo+1)
	f.current(c, first, ld, lo, k, k)
	f.Pivots[k] = k
	if diagonal, largest := micro.Abs(first[k]), micro.MaxAbs(first[k+1:]); diagonal < growthBound*largest {
		j := k + 1 + micro.IndexMaxAbs(first[k+1:])
		f.current(c, second, ld, lo, k, j)
		across := max(largest, micro.MaxAbs(second[k:j]), micro.MaxAbs(second[j+1:]))
		switch {
		case diagonal > 0 && diagonal >= growthBound*largest*(largest/across):
		case micro.Abs(second[j]) >= growthBound*across:
			copy(first[k:], second[k:])
			f.exchange(c, ld, lo, k, j)
		default:
			f.exchange(c, ld, lo, k+1, j)
			f.A.Set(k, k, first[k])
			f.A.Set(k+1, k, 0)
			f.A.Set(k+1, k+1, second[k+1])
			f.Coupling[k] = first[k+1]
			d := f.pair(k)
			d.solveFor(f.A.Col(k)[k+2:], d.second, first[k+2:], second[k+2:])
			d.solveFor(f.A.Col(k + 1)[k+2:], d.first, second[k+2:], first[k+2:])
			return 2
		}
	}
	column := f.A.Col(k)[k:]
	if copy(column, first[k:]); column[0] != 0 {
		micro.Divide(column[1:], column[0])
	}
	return 1
}

// exchange swaps rows and columns k <= j from the panel on. Column k is about to be overwritten.
func (f LDL[T]) exchange(c *call.Call, ld linalg.View[T], lo, k, j int) {
	f.Pivots[k] = j
	if j == k {
		return
	}
	column := f.A.Col(k)
	f.A.Set(j, j, column[k])
	if c.Parallel(j-k, missWork, 1) {
		c.Each(j-k-1, ldlTile, func(_ *call.Call, from, to int) { f.columnToRow(k, j, k+1+from, k+1+to) })
	} else {
		f.columnToRow(k, j, k+1, j)
	}
	copy(f.A.Col(j)[j+1:], column[j+1:])
	f.A.ColRange(lo, k).SwapRows(k, j)
	ld.SwapRows(k, j)
}

func (f LDL[T]) columnToRow(k, j, from, to int) {
	micro.Scatter(f.A.From(j, from).Data, f.A.ColStride, f.A.Col(k)[from:to])
}

// A pair is a block of order 2 as coupling times (first, 1; 1, second), which cannot overflow.
type pair[T Float] struct{ coupling, first, second T }

func (f LDL[T]) pair(k int) pair[T] {
	return pair[T]{f.Coupling[k], f.A.At(k, k) / f.Coupling[k], f.A.At(k+1, k+1) / f.Coupling[k]}
}

func (d pair[T]) determinant() T { return d.first*d.second - 1 }

func (d pair[T]) solve(x, y T) (T, T) {
	x, y = x/d.coupling, y/d.coupling
	return (d.second*x - y) / d.determinant(), (d.first*y - x) / d.determinant()
}

// solveFor is one result of solve, for vectors. The choice of pivots keeps other*own from overflowing.
func (d pair[T]) solveFor(dst []T, other T, own, across []T) {
	copy(dst, across)
	micro.AddScaled(dst, -other, own)
	micro.Divide(dst, d.coupling)
	micro.Scale(dst, -1/d.determinant())
}

// Diagonal returns entry k of a diagonal matrix with the inertia and determinant of D.
func (f LDL[T]) Diagonal(k int) T {
	switch {
	case f.Coupling[k] != 0:
		return f.Coupling[k]
	case k > 0 && f.Coupling[k-1] != 0:
		return f.Coupling[k-1] * f.pair(k-1).determinant()
	default:
		return f.A.At(k, k)
	}
}

// Solve overwrites b with A⁻¹*b.
func (f LDL[T]) Solve(c *call.Call, b linalg.View[T]) {
	Exchange(b, f.Pivots, 0, len(f.Pivots))
	linalg.Solve(c, f.A.UnitLower(), b)
	for k := 0; k < b.Rows; k++ {
		if f.Coupling[k] == 0 {
			for j := range b.Cols {
				b.Set(k, j, b.At(k, j)/f.A.At(k, k))
			}
			continue
		}
		d := f.pair(k)
		for j := range b.Cols {
			x, y := d.solve(b.At(k, j), b.At(k+1, j))
			b.Set(k, j, x)
			b.Set(k+1, j, y)
		}
		k++
	}
	linalg.Solve(c, f.A.UnitLower().T(), b)
	Restore(b, f.Pivots)
}
