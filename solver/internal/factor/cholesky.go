package factor

import (
	"github.com/godpp/godpp/solver/internal/linalg"
	"github.com/godpp/godpp/solver/internal/micro"
)

// Cholesky overwrites the upper triangle of a with U, where a = UᵀU, and leaves
// the rest alone. It returns Success, or the first column whose pivot is not
// positive and finite. For a lower triangle, pass the transpose.
//
// If a is wide, the columns past its leading square are multiplied by U⁻ᵀ.
func Cholesky[T Float](c *linalg.Call, a linalg.View[T]) int {
	if isSmall(a) {
		return reportSmall(c, a.Rows, choleskyBlock(a))
	}
	return sweep(c, cholesky[T]{a}, a.Cols, grid{a.Rows, a.Rows, panelWidth(a.Rows)})
}

// cholesky sweeps over the columns of Uᵀ.
type cholesky[T Float] struct{ a linalg.View[T] }

func (s cholesky[T]) factor(c linalg.Call, lo, hi int) (int, error) {
	diagonal := s.a.Sub(lo, lo, hi-lo, hi-lo)
	u, loan := linalg.Temp[T](&c, hi-lo, hi-lo)
	defer loan.Return()
	linalg.CopyPart(linalg.Upper, u, diagonal)
	if failed := choleskyBlock(u); failed != Success {
		return lo + failed, c.Err()
	}
	linalg.CopyPart(linalg.Upper, diagonal, u)
	linalg.Solve(&c, u.Upper().T(), s.a.Sub(lo, hi, hi-lo, s.a.Cols-hi))
	return Success, c.Err()
}

func (s cholesky[T]) update(c linalg.Call, lo, hi, from, to int) error {
	u := s.a.Sub(lo, from, hi-lo, s.a.Cols-from)
	linalg.MulPart(&c, linalg.Upper, s.a.Sub(from, from, to-from, u.Cols), -1, u.ColRange(0, to-from).T(), u, 1)
	return c.Err()
}

// choleskyBlock factors a row-major block that fits in cache, a row at a time.
func choleskyBlock[T Float](u linalg.View[T]) int {
	var column [widestPanel]T
	for i := range u.Rows {
		for k := range i {
			column[k] = u.Data[k*u.RowStride+i]
		}
		row := u.Data[i*u.RowStride:][i:u.Rows]
		micro.AddRows(row, -1, u.Data[i:], u.RowStride, column[:i])
		if row[0] <= 0 || !micro.IsFinite(row[0]) {
			return i
		}
		row[0] = micro.Sqrt(row[0])
		micro.Divide(row[1:], row[0])
	}
	return Success
}
