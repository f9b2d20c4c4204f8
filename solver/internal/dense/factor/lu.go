package factor

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// LU overwrites the square a with L and U, where P*a = L*U, by partial pivoting.
// Step i exchanged rows i and pivots[i]. It returns Success, or the first column
// whose pivot, which is left on the diagonal, is zero or not finite.
func LU[T Number](c *call.Call, a linalg.View[T], pivots []int) int {
	if isSmall(a) {
		return reportSmall(c, a.Rows, luBlock(a, pivots))
	}
	g := grid{a.Rows, a.Cols, a.Rows, panelWidth(a.Rows)}
	live, loan := linalg.Temp[T](c, 2*a.Rows, g.width)
	defer loan.Return()
	if failed := sweep(c, lu[T]{a, pivots, live}, g); failed != Success || c.Err() != nil {
		return failed
	}
	// Updates read a panel until the end, so later exchanges reach it only now.
	if c.Parallel(a.Rows, a.Cols, 2*call.ElementWork) {
		const unit = 32
		c.Each(a.Cols, (a.Cols/(3*c.Workers()*unit)+1)*unit, func(_ *call.Call, from, to int) { finishColumns(a, pivots, g, from, to) })
	} else {
		finishColumns(a, pivots, g, 0, a.Cols)
	}
	return Success
}

// finishColumns gives the columns [from, to) the exchanges of the panels after their own.
func finishColumns[T Number](a linalg.View[T], pivots []int, g grid, from, to int) {
	for k := from/g.width + 1; k < g.panels(); k++ {
		p := g.panel(k)
		Exchange(a.ColRange(from, min(to, p.lo)), pivots, p.lo, p.hi)
	}
}

// luBlock factors a small row-major block by Crout's method.
func luBlock[T Number](a linalg.View[T], pivots []int) int {
	var above, below [narrowestPanel]T
	n, stride, data := a.Rows, a.RowStride, a.Data
	for j := range n {
		column := below[j:n]
		for i := range j {
			above[i] = data[i*stride+j]
		}
		for i := range column {
			column[i] = data[(j+i)*stride+j]
		}
		micro.DotRows(column, -1, data[j*stride:], stride, above[:j])
		best := micro.IndexMaxAbs(column)
		row, pivot := data[j*stride:][:n], column[best]
		if pivots[j] = j + best; best > 0 {
			micro.Swap(row, data[(j+best)*stride:])
			column[best] = column[0]
		}
		if row[j] = pivot; pivot == 0 || !scalar.IsFinite(pivot) {
			return j
		}
		micro.Divide(column, pivot)
		for i := 1; i < len(column); i++ {
			data[(j+i)*stride+j] = column[i]
		}
		micro.AddRows(row[j+1:], -1, data[j+1:], stride, row[:j])
	}
	return Success
}

// Exchange swaps rows i and pivots[i] of a, for i from lo up to hi-1.
func Exchange[T Number](a linalg.View[T], pivots []int, lo, hi int) {
	if a.IsRowMajor() {
		const ahead = 3
		for i, stride := lo, a.RowStride; i < hi && a.Cols > 0; i++ {
			if pivots[i] != i {
				micro.SwapBefore(a.Data[i*stride:][:a.Cols], a.Data[pivots[i]*stride:], a.Data[pivots[min(i+ahead, hi-1)]*stride:])
			}
		}
		return
	}
	for j := range a.Cols {
		column := a.Col(j)
		for i := lo; i < hi; i++ {
			column[i], column[pivots[i]] = column[pivots[i]], column[i]
		}
	}
}

// Restore undoes [Exchange] for all the pivots.
func Restore[T Number](a linalg.View[T], pivots []int) {
	for i := len(pivots) - 1; i >= 0; i-- {
		a.SwapRows(i, pivots[i])
	}
}

// SolveLU overwrites b with A⁻¹*b, given the result of [LU].
func SolveLU[T Number](c *call.Call, a linalg.View[T], pivots []int, b linalg.View[T]) {
	Exchange(b, pivots, 0, len(pivots))
	linalg.Solve(c, a.UnitLower(), b)
	linalg.Solve(c, a.Upper(), b)
}

// SolveCholesky overwrites b with A⁻¹*b, given the result of [Cholesky].
func SolveCholesky[T Number](c *call.Call, u, b linalg.View[T]) {
	linalg.Solve(c, u.Upper().H(), b)
	linalg.Solve(c, u.Upper(), b)
}

type lu[T Number] struct {
	a      linalg.View[T]
	pivots []int
	live   linalg.View[T] // room for two panels
}

// compact returns the copy of p that updates read. In a, a
// stride that is a power of two would crowd it into a few of the cache's sets.
func (s lu[T]) compact(p panel) linalg.View[T] {
	return s.live.Sub(p.buffer*s.a.Rows, 0, s.a.Rows-p.lo, p.width())
}

func (s lu[T]) factor(c call.Call, p panel) (int, error) {
	inPlace := s.a.Sub(p.lo, p.lo, s.a.Rows-p.lo, p.width())
	turned, loan := linalg.Temp[T](&c, inPlace.Cols, inPlace.Rows)
	defer loan.Return()
	linalg.Copy(&c, turned.T(), inPlace)
	failed := luPanel(&c, turned.T(), s.pivots[p.lo:p.hi], 0, p.width())
	linalg.Copy(&c, s.compact(p), turned.T())
	linalg.Copy(&c, inPlace, s.compact(p))
	if failed != Success {
		return p.lo + failed, c.Err()
	}
	for i := p.lo; i < p.hi; i++ {
		s.pivots[i] += p.lo
	}
	return Success, c.Err()
}

func (s lu[T]) update(c call.Call, p panel, from, to int) error {
	eliminate(&c, s.compact(p), s.a.ColRange(from, to), s.pivots, p.lo)
	return c.Err()
}

// eliminate applies the factored panel l, whose top is row lo, to a block of whole columns.
func eliminate[T Number](c *call.Call, l, block linalg.View[T], pivots []int, lo int) {
	hi := lo + l.Cols
	Exchange(block, pivots, lo, hi)
	linalg.Solve(c, l.RowRange(0, l.Cols).UnitLower(), block.RowRange(lo, hi))
	linalg.Mul(c, block.From(hi, 0), -1, l.From(l.Cols, 0), block.RowRange(lo, hi), 1)
}

// leafWidth is where the recursion over a panel gives way to a column at a time.
const leafWidth = 8

// half returns the whole number of leaves that is nearest to half of n > leafWidth columns.
func half(n int) int { return (n + leafWidth) / (2 * leafWidth) * leafWidth }

// luPanel factors the columns [lo, hi) of a column-major panel by recursion (Toledo, 1997).
func luPanel[T Number](c *call.Call, a linalg.View[T], pivots []int, lo, hi int) int {
	if hi-lo > leafWidth {
		mid := lo + half(hi-lo)
		if failed := luPanel(c, a, pivots, lo, mid); failed != Success {
			return failed
		}
		eliminate(c, a.ColRange(lo, mid).From(lo, 0), a.ColRange(mid, hi), pivots, lo)
		if failed := luPanel(c, a, pivots, mid, hi); failed != Success {
			return failed
		}
		Exchange(a.ColRange(lo, mid), pivots, mid, hi)
		return Success
	}
	for j := lo; j < hi; j++ {
		column := a.Col(j)
		for k := lo; k < j; k++ {
			for i, l := range a.Col(k)[k+1 : j] {
				column[k+1+i] -= l * column[k]
			}
		}
		micro.AddRows(column[j:], -1, a.From(j, lo).Data, a.ColStride, column[lo:j])
		pivots[j] = j + micro.IndexMaxAbs(column[j:])
		a.ColRange(lo, hi).SwapRows(j, pivots[j])
		if column[j] == 0 || !scalar.IsFinite(column[j]) {
			return j
		}
		micro.Divide(column[j+1:], column[j])
	}
	return Success
}
