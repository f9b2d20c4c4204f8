package sparse

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Transpose returns Aᵀ, by a counting sort in linear time.
func Transpose[T Number](p policy.Policy, a *CSR[T]) (*CSR[T], error) {
	return transpose("sparse.Transpose", p, a, csr.TransposeWithin)
}

// ConjugateTranspose returns Aᴴ, at the cost of [Transpose]. For a real matrix it is the same.
func ConjugateTranspose[T Number](p policy.Policy, a *CSR[T]) (*CSR[T], error) {
	return transpose("sparse.ConjugateTranspose", p, a, csr.ConjugateTranspose)
}

func transpose[T Number](fn string, p policy.Policy, a *CSR[T], flip func(*call.Call, *csr.Matrix[T]) (csr.Matrix[T], error)) (*CSR[T], error) {
	c, err := call.Begin(p, fn, csr.Readable(fn, "a", a.open()))
	if err != nil {
		return nil, err
	}
	return sealed(flip(c, a.open()))
}

// Permute returns the matrix whose entry (i, j) is entry (rows[i], cols[j]) of
// a, in linear time. A nil permutation leaves that order as it is.
func Permute[T Number](p policy.Policy, a *CSR[T], rows, cols []int) (*CSR[T], error) {
	const fn = "sparse.Permute"
	c, err := call.Begin(p, fn, csr.Readable(fn, "a", a.open()))
	if err != nil {
		return nil, err
	}
	m := a.open()
	rowOrder, errRows := csr.Permutation(c, "rows", rows, m.Rows)
	colOrder, errCols := csr.Permutation(c, "cols", cols, m.Cols)
	if err := check.First(errRows, errCols); err != nil {
		return nil, err
	}
	t, err := csr.PermuteTransposed(c, m, rowOrder, csr.Invert(nil, colOrder))
	if err != nil {
		return nil, err
	}
	return sealed(csr.TransposeWithin(c, &t))
}
