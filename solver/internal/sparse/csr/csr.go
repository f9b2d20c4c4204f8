// Package csr is the storage that the sparse solvers share, and the checks that go with it.
package csr

import (
	"math"
	"slices"

	"golang.org/x/exp/constraints"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// Number is the element type of a sparse matrix.
type Number = scalar.Number

// Float is a [Number] that is real.
type Float = constraints.Float

// MaxDim is the most rows or columns that a matrix can have.
const MaxDim = math.MaxInt32 - 1

// A Pattern lists, for each row, the columns that hold an entry. It never
// changes once built, so matrices share it, and kernels trust its indices.
type Pattern struct {
	Rows, Cols int
	Ptr        []int   // row i is Idx[Ptr[i]:Ptr[i+1]]
	Idx        []int32 // rising within a row, unless a builder says otherwise
}

// A Matrix has one value for each entry of its pattern.
type Matrix[T any] struct {
	Pattern
	Val []T
}

// Sealed hides a Matrix from users. The public matrix types are defined as
// Sealed, so any solver package can convert one and [Open] it.
type Sealed[T any] struct{ m Matrix[T] }

// Seal wraps m.
func Seal[T any](m Matrix[T]) *Sealed[T] { return &Sealed[T]{m} }

// Open returns the matrix inside s, or nil if s is nil. The zero Sealed is 0x0.
func Open[T any](s *Sealed[T]) *Matrix[T] {
	switch {
	case s == nil:
		return nil
	case s.m.Ptr == nil:
		return &Matrix[T]{Pattern: Pattern{Ptr: []int{0}}}
	}
	return &s.m
}

// Row returns the columns of row i.
func (a *Pattern) Row(i int) []int32 { return a.Idx[a.Ptr[i]:a.Ptr[i+1]] }

// RowValues returns the values of row i.
func (a *Matrix[T]) RowValues(i int) []T { return a.Val[a.Ptr[i]:a.Ptr[i+1]] }

// Find returns the position of entry (i, j), or where it would be.
func (a *Pattern) Find(i, j int) (at int, found bool) {
	const scanned = 16 // a run this short is faster to scan than to bisect
	lo, hi, column := a.Ptr[i], a.Ptr[i+1], int32(j)
	for hi-lo > scanned {
		if mid := lo + (hi-lo)/2; a.Idx[mid] <= column {
			lo = mid
		} else {
			hi = mid
		}
	}
	for k, other := range a.Idx[lo:hi] {
		if other >= column {
			return lo + k, other == column
		}
	}
	return hi, false
}

// At returns entry (i, j), or zero if it is not stored.
func (a *Matrix[T]) At(i, j int) (v T) {
	if at, found := a.Find(i, j); found {
		return a.Val[at]
	}
	return v
}

// Equal reports whether a and b have the same shape and entries.
func (a *Pattern) Equal(b *Pattern) bool {
	if a.Rows != b.Rows || a.Cols != b.Cols {
		return false
	}
	return &a.Ptr[0] == &b.Ptr[0] || slices.Equal(a.Ptr, b.Ptr) && slices.Equal(a.Idx, b.Idx)
}

// Convert returns a with its values in another type. A real To drops the imaginary parts.
func Convert[To, From Number](a *Matrix[From]) *Matrix[To] {
	val := make([]To, len(a.Val))
	for k, v := range a.Val {
		val[k] = scalar.FromParts[To](scalar.Real(v), scalar.Imag(v))
	}
	return &Matrix[To]{a.Pattern, val}
}

// Conjugate replaces each of v by its conjugate.
func Conjugate[T Number](v []T) {
	if scalar.IsComplex[T]() {
		for k, x := range v {
			v[k] = scalar.Conj(x)
		}
	}
}

// Magnitudes returns the matrix of the magnitudes of a's entries.
func Magnitudes[T Number](a *Matrix[T]) *Matrix[float64] {
	val := make([]float64, len(a.Val))
	for k, v := range a.Val {
		val[k] = scalar.Abs(v)
	}
	return &Matrix[float64]{a.Pattern, val}
}

// Empty returns a matrix with no rows yet, and room for some entries.
func Empty[T any](cols, room int) Matrix[T] {
	return Matrix[T]{Pattern{Cols: cols, Ptr: []int{0}, Idx: make([]int32, 0, room)}, make([]T, 0, room)}
}

// AppendRow adds a row to a matrix that is being built, leaving out its zeros.
func AppendRow[T Number](a *Matrix[T], columns []int32, values []T) {
	for k, j := range columns {
		if values[k] != 0 {
			a.Idx, a.Val = append(a.Idx, j), append(a.Val, values[k])
		}
	}
	a.Rows, a.Ptr = a.Rows+1, append(a.Ptr, len(a.Idx))
}

// Identity returns the permutation 0, 1, ..., n-1, in memory from t.
func Identity(t *call.Scratch, n int) []int32 {
	perm := call.Take[int32](t, n)
	for i := range perm {
		perm[i] = int32(i)
	}
	return perm
}

// Invert returns the inverse of a permutation, in memory from t.
func Invert(t *call.Scratch, perm []int32) []int32 {
	inverse := call.Take[int32](t, len(perm))
	for k, i := range perm {
		inverse[i] = int32(k)
	}
	return inverse
}

// None marks the absence of an index.
const None = -1

// Unset returns n indices that are all [None], in memory from t.
func Unset(t *call.Scratch, n int) []int32 {
	s := call.Take[int32](t, n)
	for i := range s[:min(n, 16)] {
		s[i] = None
	}
	for done := 16; done < n; done *= 2 {
		copy(s[done:], s[:done])
	}
	return s
}

// Widen returns indices as ints.
func Widen(indices []int32) []int {
	wide := make([]int, len(indices))
	for k, i := range indices {
		wide[k] = int(i)
	}
	return wide
}
