package linalg

import (
	"github.com/godpp/godpp/internal/exec/scratch"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Float is float32 or float64.
type Float = micro.Float

// Number is a real or complex floating-point type.
type Number = scalar.Number

// A View is a matrix whose element (i, j) is Data[i*RowStride+j*ColStride]. One
// of the strides is 1, so a transpose costs nothing and needs no flag.
//
// A conjugated view, from [View.H] or [View.Conj], stands for the conjugates of those
// elements. The products, solves and copies honour that, in any operand. At, Set, Row,
// Col and Data give the memory as it is.
type View[T Number] struct {
	Data                 []T
	Rows, Cols           int
	RowStride, ColStride int
	conjugated           bool
}

// RowMajor views data as a matrix whose rows start stride apart.
func RowMajor[T Number](rows, cols int, data []T, stride int) View[T] {
	return View[T]{data, rows, cols, stride, 1, false}
}

// ColMajor views data as a matrix whose columns start stride apart.
func ColMajor[T Number](rows, cols int, data []T, stride int) View[T] {
	return View[T]{data, rows, cols, 1, stride, false}
}

// Column views x as a matrix of one column.
func Column[T Number](x []T) View[T] { return View[T]{x, len(x), 1, 1, 1, false} }

// New returns a row-major matrix of zeros with no gaps.
func New[T Number](rows, cols int) View[T] {
	data := make([]T, rows*cols)
	scratch.AdviseHugePages(data)
	return RowMajor(rows, cols, data, max(cols, 1))
}

// NewPadded is [New] with a stride that spreads a column over the cache's sets.
func NewPadded[T Number](rows, cols int) View[T] {
	return New[T](rows, PaddedStride[T](cols)).Sub(0, 0, rows, cols)
}

// PaddedStride rounds long rows up to an odd number of cache lines.
func PaddedStride[T Number](cols int) int {
	line := micro.TileCols[T]()
	if cols < 8*line {
		return max(cols, 1)
	}
	return (ceilDiv(cols, line) | 1) * line
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

// Temp borrows a row-major matrix with unspecified contents.
func Temp[T Number](c *call.Call, rows, cols int) (View[T], policy.Loan[T]) {
	stride := PaddedStride[T](cols)
	loan := call.Borrow[T](c, rows*stride)
	return RowMajor(rows, cols, loan.Data, stride), loan
}

// T returns the transpose of v, which shares its memory.
func (v View[T]) T() View[T] {
	return View[T]{v.Data, v.Cols, v.Rows, v.ColStride, v.RowStride, v.conjugated}
}

// Conj returns the conjugate of v, which shares its memory. For a real T, it is v.
func (v View[T]) Conj() View[T] {
	v.conjugated = scalar.IsComplex[T]() && !v.conjugated
	return v
}

// H returns the conjugate transpose of v, which shares its memory.
func (v View[T]) H() View[T] { return v.T().Conj() }

// IsConjugated reports whether the memory of v holds the conjugates of its elements.
func (v View[T]) IsConjugated() bool { return v.conjugated }

// Sub returns the rows×cols block that starts at (i, j).
func (v View[T]) Sub(i, j, rows, cols int) View[T] {
	return View[T]{v.Data[min(i*v.RowStride+j*v.ColStride, len(v.Data)):], rows, cols, v.RowStride, v.ColStride, v.conjugated}
}

// From returns the block from (i, j) to the last row and column.
func (v View[T]) From(i, j int) View[T] { return v.Sub(i, j, v.Rows-i, v.Cols-j) }

// RowRange returns rows lo to hi-1.
func (v View[T]) RowRange(lo, hi int) View[T] { return v.Sub(lo, 0, hi-lo, v.Cols) }

// ColRange returns columns lo to hi-1.
func (v View[T]) ColRange(lo, hi int) View[T] { return v.Sub(0, lo, v.Rows, hi-lo) }

// At returns element (i, j), as it is in memory.
func (v View[T]) At(i, j int) T { return v.Data[i*v.RowStride+j*v.ColStride] }

// Set sets element (i, j) in memory.
func (v View[T]) Set(i, j int, x T) { v.Data[i*v.RowStride+j*v.ColStride] = x }

// Row returns row i of a row-major view.
func (v View[T]) Row(i int) []T { return v.Data[min(i*v.RowStride, len(v.Data)):][:v.Cols] }

// Col returns column j of a column-major view.
func (v View[T]) Col(j int) []T { return v.Data[min(j*v.ColStride, len(v.Data)):][:v.Rows] }

// IsRowMajor reports whether each row is contiguous. If not, each column is.
func (v View[T]) IsRowMajor() bool { return v.ColStride == 1 }

// FlatLike returns the row-major v as a single row, if neither it nor other has gaps.
func (v View[T]) FlatLike(other View[T]) View[T] {
	if v.RowStride != v.Cols || other.RowStride != other.Cols {
		return v
	}
	return View[T]{v.Data, 1, v.Rows * v.Cols, v.Rows * v.Cols, 1, v.conjugated}
}

// Empty reports whether v has no elements.
func (v View[T]) Empty() bool { return v.Rows == 0 || v.Cols == 0 }

// SwapRows exchanges two rows.
func (v View[T]) SwapRows(i, k int) {
	switch {
	case i == k:
	case v.IsRowMajor() && v.Cols > 1:
		micro.Swap(v.Row(i), v.Row(k))
	default:
		i, k = i*v.RowStride, k*v.RowStride
		for range v.Cols {
			v.Data[i], v.Data[k] = v.Data[k], v.Data[i]
			i, k = i+v.ColStride, k+v.ColStride
		}
	}
}

// A Part is all of a matrix, or one triangle with the diagonal.
type Part int8

// The parts of a matrix.
const (
	Lower Part = iota - 1
	Full
	Upper
)

// T returns the same part of the transpose.
func (p Part) T() Part { return -p }

// Span returns the columns of p in the row whose diagonal is at column i.
func (p Part) Span(i, cols int) (lo, hi int) {
	switch p {
	case Upper:
		return min(max(i, 0), cols), cols
	case Lower:
		return 0, min(max(i+1, 0), cols)
	default:
		return 0, cols
	}
}
