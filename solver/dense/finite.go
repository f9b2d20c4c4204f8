package dense

import (
	"fmt"
	"sync/atomic"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// failAt ends a call with an error at a column.
func failAt(c *call.Call, column int, cause error) {
	c.Fail(&solver.ColumnError{Func: c.Name(), Column: column, Err: cause})
}

// errOverflow is the cause when finite inputs give a result that is not.
var errOverflow = fmt.Errorf("the result overflowed: %w", solver.ErrNotFinite)

// firstNotFinite returns the first column with a NaN or infinity in a part of a, or -1.
func firstNotFinite[T Number](part linalg.Part, a linalg.View[T]) (row, col int) {
	col = a.Cols
	for i := range a.Rows {
		for j, hi := part.Span(i, a.Cols); j < min(hi, col); j++ {
			if !scalar.IsFinite(a.At(i, j)) {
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
func allFinite[T Number](x []T) bool {
	for _, v := range x {
		if !scalar.IsFinite(v) {
			return false
		}
	}
	return true
}

// failIfNotFinite fails the call at the first NaN or infinity in a part of the argument called name.
func failIfNotFinite[T Number](c *call.Call, name string, part linalg.Part, a linalg.View[T]) {
	if i, j := firstNotFinite(part, a); j >= 0 {
		failAt(c, j, fmt.Errorf("%w in row %d of %s", solver.ErrNotFinite, i, name))
	}
}

// requireFinite fails the call unless the argument called name is finite.
func requireFinite[T Number](c *call.Call, name string, a linalg.View[T]) {
	if !isFinite(c, a) {
		failIfNotFinite(c, name, linalg.Full, a)
	}
}

// requireNoOverflow fails the call unless the result x is finite.
func requireNoOverflow[T Number](c *call.Call, x linalg.View[T]) {
	if !isFinite(c, x) {
		c.Fail(fmt.Errorf("%s: %w", c.Name(), errOverflow))
	}
}

func isFinite[T Number](c *call.Call, a linalg.View[T]) bool {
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

func rowsAreFinite[T Number](a linalg.View[T]) bool {
	a = a.FlatLike(a)
	for i := 0; i < a.Rows && a.Cols > 0; i++ {
		// A finite sum of squares settles it at the speed of memory.
		if row := a.Row(i); !scalar.IsFinite(micro.Dot(row, row)) && !allFinite(row) {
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

// solution returns x together with its warning, which may be nil, unless the call has failed.
func solution[T Number](c *call.Call, x linalg.View[T], warning error) (Matrix[T], error) {
	if err := c.Err(); err != nil {
		return Matrix[T]{}, err
	}
	return matrixOf(x), warning
}
