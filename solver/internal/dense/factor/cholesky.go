package factor

import (
	"math"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Cholesky overwrites the upper triangle of a with U, where a = UᴴU, and leaves
// the rest alone. It returns Success, or the first column whose pivot is not
// positive and finite. For a lower triangle, pass the transpose.
//
// If a is wide, the columns past its leading square are multiplied by U⁻ᴴ.
func Cholesky[T Number](c *call.Call, a linalg.View[T]) int {
	if isSmall(a) {
		return reportSmall(c, a.Rows, choleskyBlock(a))
	}
	g := grid{a.Rows, a.Cols, a.Rows, panelWidth(a.Rows)}
	live, loan := linalg.Temp[T](c, 2*a.Rows, g.width)
	defer loan.Return()
	return sweep(c, cholesky[T]{a, live}, g)
}

// cholesky has rows of U for panels.
type cholesky[T Number] struct {
	a    linalg.View[T]
	live linalg.View[T] // room for two panels
}

// turned returns the conjugate transposed copy of p that updates read, from the end of its diagonal block.
func (s cholesky[T]) turned(p panel) linalg.View[T] {
	return s.live.Sub(p.buffer*s.a.Rows, 0, s.a.Rows-p.hi, p.width())
}

func (s cholesky[T]) factor(c call.Call, p panel) (int, error) {
	n := p.width()
	diagonal, rest := s.a.Sub(p.lo, p.lo, n, n), s.a.Sub(p.lo, p.hi, n, s.a.Cols-p.hi)
	u, loan := linalg.Temp[T](&c, n, n)
	defer loan.Return()
	linalg.CopyPart(linalg.Upper, u, diagonal)
	if failed := choleskyBlock(u); failed != Success {
		return p.lo + failed, c.Err()
	}
	linalg.CopyPart(linalg.Upper, diagonal, u)
	linalg.SolveByReciprocals(&c, u.Upper().H(), rest)
	linalg.Copy(&c, s.turned(p), rest.ColRange(0, s.a.Rows-p.hi).H())
	return Success, c.Err()
}

func (s cholesky[T]) update(c call.Call, p panel, from, to int) error {
	top, bottom, left, right := p.hi, p.next, p.hi, s.a.Cols
	if from >= p.next {
		// The first blocks are the widest, and are given the longest columns.
		top, left, right = p.next, p.next+s.a.Cols-to, p.next+s.a.Cols-from
		bottom = min(right, s.a.Rows)
	}
	linalg.SubtractUpper(&c, top-left, s.a.Sub(top, left, bottom-top, right-left),
		s.turned(p).RowRange(top-p.hi, bottom-p.hi), s.a.Sub(p.lo, left, p.width(), right-left))
	return c.Err()
}

// longestDivided is the longest row that is divided by its pivot. A longer one is updated and
// multiplied by the reciprocal in one pass, which rounds once more.
const longestDivided = 16

// choleskyBlock factors a row-major block that fits in cache, a strip of rows at a time.
func choleskyBlock[T Number](u linalg.View[T]) int {
	n, stride, tile := u.Rows, u.RowStride, micro.TileCols[T]()
	var column [micro.StripRows]T
	var corner [micro.StripRows * micro.StripRows]T
	for top := 0; top < n; top += micro.StripRows {
		rows := min(micro.StripRows, n-top)
		if end := top + rows; top > 0 {
			// The corner goes apart, to spare the lower triangle.
			micro.StripConj(rows, rows, top, 1, u.Data[top:], 1, stride, u.Data[top:], stride, tile, 0, corner[:], rows)
			for i := range rows {
				for j := i; j < rows; j++ {
					u.Data[(top+i)*stride+top+j] -= corner[i*rows+j]
				}
			}
			if end < n {
				micro.StripConj(rows, n-end, top, -1, u.Data[top:], 1, stride, u.Data[end:], stride, tile, 1, u.Data[top*stride+end:], stride)
			}
		}
		for i := top; i < top+rows; i++ {
			row, above := u.Data[i*stride:][i:n], column[:i-top]
			for k := range above {
				above[k] = scalar.Conj(u.Data[(top+k)*stride+i])
			}
			pivot, long := row[0], len(row) > longestDivided && len(above) > 0
			if long {
				for _, v := range above {
					pivot -= v * scalar.Conj(v)
				}
			} else {
				micro.AddRows(row, -1, u.Data[top*stride+i:], stride, above)
				pivot = row[0]
			}
			if scalar.Real(pivot) <= 0 || !scalar.IsFinite(pivot) {
				return i
			}
			root := math.Sqrt(scalar.Real(pivot))
			if scale := scalar.FromFloat[T](1 / root); long { // the reciprocal of a square root cannot overflow
				micro.Strip(1, len(row), len(above), -scale, above, 0, 1, u.Data[top*stride+i:], stride, tile, scale, row, stride)
			} else {
				micro.Divide(row, scalar.FromFloat[T](root))
			}
			row[0] = scalar.FromFloat[T](root)
		}
	}
	return Success
}
