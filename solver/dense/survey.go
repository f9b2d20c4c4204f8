package dense

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// failAt ends a call with an error at a column.
func failAt(c *call.Call, column int, cause error) {
	c.Fail(&solver.ColumnError{Func: c.Name(), Column: column, Err: cause})
}

// errOverflow is the cause when finite inputs give a result that is not.
var errOverflow = fmt.Errorf("the result overflowed: %w", solver.ErrNotFinite)

// A survey is one pass over a matrix that sums the magnitudes in each column.
// That gives its norm, and shows whether it is finite.
type survey[T Float] struct {
	src       linalg.View[T] // row-major
	part      linalg.Part
	dst       linalg.View[T] // if not empty, receives a copy; it may be src
	rowScales []T            // if not nil, each row of dst is scaled to a largest magnitude near 1, by this much
}

// run sets sums, and treats a triangle as half of a symmetric matrix.
func (s survey[T]) run(c *call.Call, sums []T) {
	const maxBands, minRows = 32, 64
	height := max(minRows, s.src.Rows/maxBands+1)
	partial, loan := linalg.Temp[T](c, (s.src.Rows+height-1)/height, s.src.Cols)
	defer loan.Return()
	if c.Parallel(s.src.Rows, s.src.Cols, call.ElementWork) {
		s.inParallel(c, partial, height)
	} else {
		for band := 0; band < partial.Rows && c.Err() == nil; band++ {
			s.band(partial.Row(band), band*height, height)
		}
	}
	clear(sums)
	for band := range partial.Rows {
		micro.AddScaled(sums, 1, partial.Row(band))
	}
}

func (s survey[T]) inParallel(c *call.Call, partial linalg.View[T], height int) {
	c.Each(partial.Rows, 1, func(_ *call.Call, band, _ int) { s.band(partial.Row(band), band*height, height) })
}

func (s survey[T]) band(sums []T, top, height int) {
	clear(sums)
	if s.src.Cols <= 8 && s.part == linalg.Full && s.rowScales == nil {
		s.narrowBand(sums, top, min(top+height, s.src.Rows))
		return
	}
	for i := top; i < min(top+height, s.src.Rows); i++ {
		lo, hi := s.part.Span(i, s.src.Cols)
		row := s.src.Row(i)[lo:hi]
		if !s.dst.Empty() {
			copy(s.dst.Row(i)[lo:hi], row)
			row = s.dst.Row(i)[lo:hi]
		}
		if s.rowScales != nil {
			s.rowScales[i] = micro.UnitScale(micro.MaxAbs(row))
			micro.Scale(row, s.rowScales[i])
		}
		if total := micro.AddAbs(sums[lo:], row); s.part != linalg.Full {
			sums[i] += total - micro.Abs(s.src.At(i, i))
		}
	}
}

// narrowBand is band for rows that are too short to pay for a call each.
func (s survey[T]) narrowBand(sums []T, top, bottom int) {
	copying := !s.dst.Empty()
	for i := top; i < bottom; i++ {
		for j, v := range s.src.Data[i*s.src.RowStride:][:len(sums)] {
			if sums[j] += micro.Abs(v); copying {
				s.dst.Data[i*s.dst.RowStride+j] = v
			}
		}
	}
}

// firstNotFinite returns the first column with a NaN or infinity in a part of a, or -1.
func firstNotFinite[T Float](part linalg.Part, a linalg.View[T]) (row, col int) {
	col = a.Cols
	for i := range a.Rows {
		for j, hi := part.Span(i, a.Cols); j < min(hi, col); j++ {
			if !micro.IsFinite(a.At(i, j)) {
				row, col = i, j
			}
		}
	}
	if col == a.Cols {
		return -1, -1
	}
	return row, col
}

// allFinite reports whether x holds no NaN or infinity.
func allFinite[T Float](x []T) bool {
	for _, v := range x {
		if !micro.IsFinite(v) {
			return false
		}
	}
	return true
}

// failIfNotFinite looks for the NaN or infinity that spoiled a survey of the argument called name.
func failIfNotFinite[T Float](c *call.Call, name string, part linalg.Part, a linalg.View[T]) {
	if i, j := firstNotFinite(part, a); j >= 0 {
		failAt(c, j, fmt.Errorf("%w in row %d of %s", solver.ErrNotFinite, i, name))
	}
}

// admit fails the call unless a part of the row-major argument src is finite, and
// copies that part to dst, which may be empty. It returns the square root of the
// 1-norm, which cannot overflow.
func admit[T Float](c *call.Call, name string, part linalg.Part, dst, src linalg.View[T]) (rootNorm float64) {
	if src.Empty() {
		return 0
	}
	sums := call.Borrow[T](c, src.Cols)
	defer sums.Return()
	survey[T]{src: src, part: part, dst: dst}.run(c, sums.Data)
	if allFinite(sums.Data) {
		return math.Sqrt(float64(micro.MaxAbs(sums.Data)))
	}
	if failIfNotFinite(c, name, part, src); c.Err() != nil {
		return 0
	}
	const rootShrink = 0x1p-32
	shrunk := copyOf(part, src).view()
	linalg.Scale(part, shrunk, rootShrink*rootShrink)
	return admit(c, name, part, linalg.View[T]{}, shrunk) / rootShrink
}

// requireFinite fails the call unless the argument called name is finite.
func requireFinite[T Float](c *call.Call, name string, a linalg.View[T]) {
	if !isFinite(c, a) {
		failIfNotFinite(c, name, linalg.Full, a)
	}
}

// requireNoOverflow fails the call unless the result x is finite.
func requireNoOverflow[T Float](c *call.Call, x linalg.View[T]) {
	if !isFinite(c, x) {
		c.Fail(fmt.Errorf("%s: %w", c.Name(), errOverflow))
	}
}

func isFinite[T Float](c *call.Call, a linalg.View[T]) bool {
	if !a.IsRowMajor() || a.Cols == 1 && a.RowStride == 1 {
		a = a.T()
	}
	if !c.Parallel(a.Rows, a.Cols, call.ElementWork) {
		band := linalg.BandRows(a.Cols)
		for lo := 0; lo < a.Rows && c.Err() == nil; lo += band {
			if !rowsAreFinite(a.RowRange(lo, min(lo+band, a.Rows))) {
				return false
			}
		}
		return true
	}
	var spoiled atomic.Bool
	shared := a
	linalg.EachBand(c, shared, func(lo, hi int) {
		if !rowsAreFinite(shared.RowRange(lo, hi)) {
			spoiled.Store(true)
		}
	})
	return !spoiled.Load()
}

func rowsAreFinite[T Float](a linalg.View[T]) bool {
	a = a.FlatLike(a)
	for i := 0; i < a.Rows && a.Cols > 0; i++ {
		// A finite sum of squares settles it at the speed of memory.
		if row := a.Row(i); !micro.IsFinite(micro.Dot(row, row)) && !allFinite(row) {
			return false
		}
	}
	return true
}

// result returns value, unless the call has failed.
func result[V any](c *call.Call, value V) (V, error) {
	if err := c.Err(); err != nil {
		var none V
		return none, err
	}
	return value, nil
}
