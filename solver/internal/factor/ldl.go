package factor

import (
	"github.com/godpp/godpp/solver/internal/linalg"
	"github.com/godpp/godpp/solver/internal/micro"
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
	// growthBound, (1+√17)/8, makes a step of order 2 grow no more than two of order 1.
	growthBound = 0.6403882032022076
)

// Factor factors f.A in place. It goes on past a zero pivot.
func (f LDL[T]) Factor(c *linalg.Call) {
	n := f.A.Rows
	ld, loan := linalg.Temp[T](c, min(n, ldlPanel)+1, n)
	defer loan.Return()
	clear(f.Coupling)
	for lo := 0; lo < n && c.Err() == nil; {
		hi := lo
		for hi < n && hi-lo < ldlPanel-1 {
			hi += f.step(ld.T(), lo, hi)
		}
		Exchange(f.A.ColRange(0, lo), f.Pivots, lo, hi)
		linalg.MulPart(c, linalg.Lower, f.A.From(hi, hi), -1, ld.T().Sub(hi, 0, n-hi, hi-lo), f.A.Sub(hi, lo, n-hi, hi-lo).T(), 1)
		c.Report("factor", hi, n)
		lo = hi
	}
}

// current sets rows k and below of dst to column j of the Schur complement. The
// panel's columns [lo, k) are still to be applied, and ld holds their part of L*D.
func (f LDL[T]) current(dst []T, ld linalg.View[T], lo, k, j int) {
	for i := k; i < j; i++ {
		dst[i] = f.A.At(j, i)
	}
	copy(dst[j:], f.A.Col(j)[j:])
	var weights [ldlPanel]T
	for l := range k - lo {
		weights[l] = ld.At(j, l)
	}
	micro.AddRows(dst[k:], -1, f.A.From(k, lo).Data, f.A.ColStride, weights[:k-lo])
}

// step eliminates one or two columns from k, and returns how many.
func (f LDL[T]) step(ld linalg.View[T], lo, k int) int {
	first, second := ld.Col(k-lo), ld.Col(k-lo+1)
	f.current(first, ld, lo, k, k)
	f.Pivots[k] = k
	if diagonal, largest := micro.Abs(first[k]), micro.MaxAbs(first[k+1:]); diagonal < growthBound*largest {
		j := k + 1 + micro.IndexMaxAbs(first[k+1:])
		f.current(second, ld, lo, k, j)
		across := max(largest, micro.MaxAbs(second[k:j]), micro.MaxAbs(second[j+1:]))
		switch {
		case diagonal > 0 && diagonal >= growthBound*largest*(largest/across):
		case micro.Abs(second[j]) >= growthBound*across:
			copy(first[k:], second[k:])
			f.exchange(ld, lo, k, j)
		default:
			f.exchange(ld, lo, k+1, j)
			f.A.Set(k, k, first[k])
			f.A.Set(k+1, k, 0)
			f.A.Set(k+1, k+1, second[k+1])
			f.Coupling[k] = first[k+1]
			left, right, d := f.A.Col(k), f.A.Col(k+1), f.pair(k)
			for i := k + 2; i < len(left); i++ {
				left[i], right[i] = d.solve(first[i], second[i])
			}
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
func (f LDL[T]) exchange(ld linalg.View[T], lo, k, j int) {
	f.Pivots[k] = j
	if j == k {
		return
	}
	column := f.A.Col(k)
	f.A.Set(j, j, column[k])
	for i := k + 1; i < j; i++ {
		f.A.Set(j, i, column[i])
	}
	copy(f.A.Col(j)[j+1:], column[j+1:])
	f.A.ColRange(lo, k).SwapRows(k, j)
	ld.SwapRows(k, j)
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
func (f LDL[T]) Solve(c *linalg.Call, b linalg.View[T]) {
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
