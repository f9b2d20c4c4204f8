package sparse

import (
	"iter"

	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A CSC is a sparse matrix in compressed columns, for exchange with code that
// wants those. Its arrays are the ones of its transpose as a [CSR]. The zero value is 0x0.
type CSC[T Number] struct{ transposed CSR[T] }

// ToCSC returns a copy of a in compressed columns, in linear time.
func ToCSC[T Number](p policy.Policy, a *CSR[T]) (*CSC[T], error) {
	t, err := transpose("sparse.ToCSC", p, a, csr.TransposeWithin)
	if err != nil {
		return nil, err
	}
	return &CSC[T]{*t}, nil
}

// FromCSC returns a copy of a in compressed rows, in linear time.
func FromCSC[T Number](p policy.Policy, a *CSC[T]) (*CSR[T], error) {
	const fn = "sparse.FromCSC"
	if err := check.NotNil(fn, "a", a == nil); err != nil {
		return nil, err
	}
	return transpose(fn, p, a.Transposed(), csr.TransposeWithin)
}

// Transposed returns the transpose of a as a CSR that shares its storage.
func (a *CSC[T]) Transposed() *CSR[T] { return &a.transposed }

// Dims returns the number of rows and columns.
func (a *CSC[T]) Dims() (rows, cols int) {
	cols, rows = a.transposed.Dims()
	return rows, cols
}

// NNZ returns the number of stored entries, stored zeros included.
func (a *CSC[T]) NNZ() int { return a.transposed.NNZ() }

// At returns entry (i, j), by binary search in its column. It panics if an index is out of range.
func (a *CSC[T]) At(i, j int) T {
	m := a.transposed.open()
	mustIndex(i, m.Cols, mat.ErrRowAccess)
	mustIndex(j, m.Rows, mat.ErrColAccess)
	return m.At(j, i)
}

// Col yields the row and value of each stored entry of column j, from the top.
// It panics if j is out of range.
func (a *CSC[T]) Col(j int) iter.Seq2[int, T] {
	m := a.transposed.open()
	mustIndex(j, m.Rows, mat.ErrColAccess)
	return entries(m, j)
}

// Arrays returns a copy of the matrix in the form that [WrapCSC] takes.
func (a *CSC[T]) Arrays() (offsets, rows []int, values []T) { return a.transposed.Arrays() }

// Mat returns a view of a for gonum, without copying. It panics if T is complex.
func (a *CSC[T]) Mat() mat.Matrix { return a.transposed.Mat().T() }
