package dense

import (
	"fmt"
	"math"

	"golang.org/x/exp/constraints"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Float is float32 or float64.
type Float = constraints.Float

// Number is a [Float], complex64 or complex128.
type Number = scalar.Number

// A Matrix is a row-major view of memory: element (i, j) is Data[i*Stride+j].
// Copies of it share their elements. Matrix[float64] converts to and from
// gonum's blas64.General.
type Matrix[T Number] struct {
	Rows, Cols int
	Data       []T
	Stride     int // at least Cols
}

// New returns a view of data, which holds rows*cols elements row by row, or of
// new zeros if data is nil. A bad shape is reported where the matrix is used.
func New[T Number](rows, cols int, data []T) Matrix[T] {
	m := Matrix[T]{Rows: rows, Cols: cols, Data: data, Stride: cols}
	if data == nil && allocatable[T]("dense.New", rows, cols) == nil {
		m.Data = linalg.New[T](rows, cols).Data
	}
	return m
}

// Identity returns a new identity matrix of order n.
func Identity[T Number](n int) Matrix[T] {
	m := New[T](n, n, nil)
	for i := 0; i < len(m.Data); i += n + 1 {
		m.Data[i] = 1
	}
	return m
}

// At returns element (i, j). Like a slice, it panics if an index is out of range.
func (m Matrix[T]) At(i, j int) T { return m.Row(i)[j] }

// Set sets element (i, j). It panics if an index is out of range.
func (m Matrix[T]) Set(i, j int, x T) { m.Row(i)[j] = x }

// Row returns row i, without copying. It panics if i is out of range.
func (m Matrix[T]) Row(i int) []T {
	if i < 0 || i >= m.Rows {
		panic(fmt.Sprintf("dense: row %d is out of range for a %dx%d matrix", i, m.Rows, m.Cols))
	}
	return m.view().Row(i)[:m.Cols:m.Cols]
}

// Slice returns rows [top, bottom) of columns [left, right), without copying.
// It panics if a bound is out of range.
func (m Matrix[T]) Slice(top, bottom, left, right int) Matrix[T] {
	if top < 0 || top > bottom || bottom > m.Rows || left < 0 || left > right || right > m.Cols {
		panic(fmt.Sprintf("dense: [%d:%d, %d:%d] is out of range for a %dx%d matrix", top, bottom, left, right, m.Rows, m.Cols))
	}
	return matrixOf(m.view().Sub(top, left, bottom-top, right-left))
}

// FromGonum returns a view of m's elements, without copying. A nil m is empty.
func FromGonum(m *mat.Dense) Matrix[float64] {
	if m == nil {
		return Matrix[float64]{}
	}
	return Matrix[float64](m.RawMatrix())
}

// ToGonum returns a view of m's elements, without copying. gonum has only one
// empty matrix, which is 0x0.
func ToGonum(m Matrix[float64]) (*mat.Dense, error) {
	if err := m.valid("dense.ToGonum", "m"); err != nil {
		return nil, err
	}
	var d mat.Dense
	if m.Data = m.extent(); len(m.Data) > 0 {
		d.SetRawMatrix(blas64.General(m))
	}
	return &d, nil
}

func (m Matrix[T]) view() linalg.View[T] {
	return linalg.RowMajor(m.Rows, m.Cols, m.Data, max(m.Stride, 1))
}

func matrixOf[T Number](v linalg.View[T]) Matrix[T] {
	return Matrix[T]{Rows: v.Rows, Cols: v.Cols, Data: v.Data, Stride: v.RowStride}
}

// column views x as a matrix of one column.
func column[T Number](x []T) Matrix[T] { return matrixOf(linalg.Column(x)) }

// extent returns the elements of a valid matrix from its first to its last.
func (m Matrix[T]) extent() []T {
	if m.Rows == 0 || m.Cols == 0 {
		return nil
	}
	return m.Data[:(m.Rows-1)*m.Stride+m.Cols]
}

func (m Matrix[T]) valid(fn, name string) error {
	switch {
	case m.Rows < 0 || m.Cols < 0:
		return check.Invalid(fn, "%s is %dx%d, which is negative", name, m.Rows, m.Cols)
	case m.Rows == 0 || m.Cols == 0:
		return nil
	case m.Stride < m.Cols:
		return check.Invalid(fn, "%s has %d columns but a stride of %d", name, m.Cols, m.Stride)
	case len(m.Data) < m.Cols || (len(m.Data)-m.Cols)/m.Stride < m.Rows-1:
		return check.Invalid(fn, "%s is %dx%d with a stride of %d, but has only %d elements", name, m.Rows, m.Cols, m.Stride, len(m.Data))
	}
	return call.OnHost(fn, name, m.Data)
}

func (m Matrix[T]) validSquare(fn, name string) error {
	if m.Rows != m.Cols {
		return check.Invalid(fn, "%s is %dx%d, which is not square", name, m.Rows, m.Cols)
	}
	return m.valid(fn, name)
}

func (m Matrix[T]) validShape(fn, name string, rows, cols int) error {
	if m.Rows != rows || m.Cols != cols {
		return check.Invalid(fn, "%s is %dx%d but must be %dx%d", name, m.Rows, m.Cols, rows, cols)
	}
	return m.valid(fn, name)
}

// disjoint refuses two valid matrices that share an element. Blocks that lie
// side by side in a larger matrix share none.
func (m Matrix[T]) disjoint(fn, name, otherName string, other Matrix[T]) error {
	if !raw.Overlap(m.extent(), other.extent()) {
		return nil
	}
	for i, k := 0, 0; i < m.Rows && k < other.Rows; {
		switch x, y := m.Row(i), other.Row(k); {
		case raw.Overlap(x, y):
			return check.Invalid(fn, "row %d of %s overlaps row %d of %s", i, name, k, otherName)
		case raw.Address(x) < raw.Address(y):
			i++
		default:
			k++
		}
	}
	return nil
}

// allocatable refuses a shape that no slice can hold.
func allocatable[T Number](fn string, rows, cols int) error {
	if rows < 0 || cols < 0 || cols > 0 && rows > math.MaxInt/cols {
		return check.Invalid(fn, "a %dx%d matrix cannot be allocated", rows, cols)
	}
	return check.Allocatable[T](fn, "the result", rows*cols)
}

// copyOf returns a part of v in a new matrix, with zeros elsewhere.
func copyOf[T Number](part linalg.Part, v linalg.View[T]) Matrix[T] {
	m := linalg.New[T](v.Rows, v.Cols)
	linalg.CopyPart(part, m, v)
	return matrixOf(m)
}

// unitLower returns the strict lower triangle of v in a new matrix, with ones on the diagonal.
func unitLower[T Number](v linalg.View[T]) Matrix[T] {
	l := copyOf(linalg.Lower, v)
	for i := range l.Rows {
		l.Set(i, i, 1)
	}
	return l
}
