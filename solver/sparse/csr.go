package sparse

import (
	"iter"
	"slices"

	"golang.org/x/exp/constraints"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Number is the element type of a matrix: float32, float64, complex64 or complex128.
type Number = scalar.Number

// Float is a [Number] that is real.
type Float = constraints.Float

// MaxDim is the most rows or columns that a matrix can have. The number of entries has no such limit.
const MaxDim = csr.MaxDim

// A CSR is a sparse matrix in compressed rows, each sorted by column. Its
// pattern never changes, but its [CSR.Values] may. The zero value is 0x0.
type CSR[T Number] csr.Sealed[T]

func seal[T Number](m csr.Matrix[T]) *CSR[T] { return (*CSR[T])(csr.Seal(m)) }

// sealed is seal for the result of a function that may have failed.
func sealed[T Number](m csr.Matrix[T], err error) (*CSR[T], error) {
	if err != nil {
		return nil, err
	}
	return seal(m), nil
}

func (a *CSR[T]) open() *csr.Matrix[T] { return csr.Open((*csr.Sealed[T])(a)) }

// Dims returns the number of rows and columns.
func (a *CSR[T]) Dims() (rows, cols int) {
	m := a.open()
	return m.Rows, m.Cols
}

// NNZ returns the number of stored entries, stored zeros included.
func (a *CSR[T]) NNZ() int { return len(a.open().Val) }

// At returns entry (i, j), by binary search in its row. Like a gonum matrix, it
// panics if an index is out of range.
func (a *CSR[T]) At(i, j int) T {
	m := a.open()
	mustIndex(i, m.Rows, mat.ErrRowAccess)
	mustIndex(j, m.Cols, mat.ErrColAccess)
	return m.At(i, j)
}

func mustIndex(i, n int, outOfRange mat.Error) {
	if i < 0 || i >= n {
		panic(outOfRange)
	}
}

// Row yields the column and value of each stored entry of row i, from left to
// right. It panics if i is out of range.
func (a *CSR[T]) Row(i int) iter.Seq2[int, T] {
	m := a.open()
	mustIndex(i, m.Rows, mat.ErrRowAccess)
	return entries(m, i)
}

func entries[T Number](m *csr.Matrix[T], i int) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		values := m.RowValues(i)
		for k, j := range m.Row(i) {
			if !yield(int(j), values[k]) {
				return
			}
		}
	}
}

// Values returns the stored values, row by row. They are a's own, so writing to them changes a.
func (a *CSR[T]) Values() []T { return a.open().Val }

// WithValues returns the matrix with a's pattern and the given values, which
// it shares with the caller. It takes constant time.
//
// With values from vector.Alloc the matrix stays on a GPU, for the products and
// the solvers that run there. At, Row and the like then fault, as values[0] would.
func (a *CSR[T]) WithValues(values []T) (*CSR[T], error) {
	m := a.open()
	if len(values) != len(m.Val) {
		return nil, csr.Length("sparse.CSR.WithValues", "values", values, len(m.Val))
	}
	return seal(csr.Matrix[T]{Pattern: m.Pattern, Val: values}), nil
}

// Clone returns a matrix with a's pattern and a copy of its values.
func (a *CSR[T]) Clone() *CSR[T] {
	m := a.open()
	return seal(csr.Matrix[T]{Pattern: m.Pattern, Val: slices.Clone(m.Val)})
}

// Convert returns a matrix with a's pattern and its values rounded to type To, which may be complex.
func Convert[To Number, From Float](a *CSR[From]) *CSR[To] { return seal(*csr.Convert[To](a.open())) }

// ConvertComplex is [Convert] from one complex type to another.
func ConvertComplex[To, From constraints.Complex](a *CSR[From]) *CSR[To] {
	return seal(*csr.Convert[To](a.open()))
}

// Arrays returns a copy of the matrix in the form that [Wrap] takes.
func (a *CSR[T]) Arrays() (offsets, columns []int, values []T) {
	m := a.open()
	return slices.Clone(m.Ptr), csr.Widen(m.Idx), slices.Clone(m.Val)
}

// Mat returns a view of a for gonum, without copying. The view is also a
// [mat.NonZeroDoer] and a [mat.RowNonZeroDoer]. It panics if T is complex: use [CSR.CMat].
func (a *CSR[T]) Mat() mat.Matrix {
	if scalar.IsComplex[T]() {
		panic("sparse: Mat of a complex matrix would drop the imaginary parts; use CSR.CMat")
	}
	return view[T]{a}
}

// CMat returns a view of a as one of gonum's complex matrices, without copying.
func (a *CSR[T]) CMat() mat.CMatrix { return complexView[T]{a} }

type complexView[T Number] struct{ a *CSR[T] }

func (v complexView[T]) Dims() (rows, cols int) { return v.a.Dims() }
func (v complexView[T]) At(i, j int) complex128 { return scalar.Complex128(v.a.At(i, j)) }
func (v complexView[T]) T() mat.CMatrix         { return mat.CTranspose{CMatrix: v} }
func (v complexView[T]) H() mat.CMatrix         { return mat.ConjTranspose{CMatrix: v} }

type view[T Number] struct{ a *CSR[T] }

func (v view[T]) Dims() (rows, cols int) { return v.a.Dims() }
func (v view[T]) At(i, j int) float64    { return scalar.Real(v.a.At(i, j)) }
func (v view[T]) T() mat.Matrix          { return mat.Transpose{Matrix: v} }

func (v view[T]) DoNonZero(f func(i, j int, value float64)) {
	for i := range v.a.open().Rows {
		v.DoRowNonZero(i, f)
	}
}

func (v view[T]) DoRowNonZero(i int, f func(i, j int, value float64)) {
	for j, value := range v.a.Row(i) {
		if value != 0 {
			f(i, j, scalar.Real(value))
		}
	}
}

func checkDims(fn string, rows, cols int) error {
	if rows > MaxDim || cols > MaxDim {
		return check.Invalid(fn, "the matrix is %dx%d, past the limit of %d", rows, cols, MaxDim)
	}
	return check.First(check.NotNegative(fn, "rows", rows), check.NotNegative(fn, "cols", cols), check.Allocatable[int](fn, "rows", rows))
}
