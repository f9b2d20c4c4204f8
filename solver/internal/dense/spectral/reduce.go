package spectral

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// panel is the number of reflectors whose updates are put off and applied as one
// product (Dongarra, Hammarling and Sorensen, 1989).
const panel = 16

// A deferred is an update A -= leftᵀ*right that has not been applied.
type deferred[T Number] struct {
	left, right linalg.View[T]
	rank        int // the rows in use
}

// weights mix the rows of one side of a deferred update.
type weights[T Number] [2 * panel]T

func (u deferred[T]) transposed() deferred[T] { return deferred[T]{u.right, u.left, u.rank} }

// ofColumn returns the weights for column j of A.
func (u deferred[T]) ofColumn(j int) (w weights[T]) {
	micro.Gather(w[:u.rank], u.right.Data[j:], u.right.RowStride)
	return w
}

// ofProduct returns the weights for A from column j on, times x.
func (u deferred[T]) ofProduct(x []T, j int) (w weights[T]) {
	micro.DotRows(w[:u.rank], 1, u.right.From(0, j).Data, u.right.RowStride, x)
	return w
}

// fix applies the update to y, which is that column or product from row i on.
func (u deferred[T]) fix(y []T, i int, w weights[T]) {
	micro.AddRows(y, -1, u.left.From(0, i).Data, u.left.RowStride, w[:u.rank])
}

// fixRow applies the update to x, which is row i of A from column j on.
func (u deferred[T]) fixRow(x []T, i, j int) { u.transposed().fix(x, j, u.transposed().ofColumn(i)) }

// flush applies the update to a part of a from (i, j) on, if it has no room for another step or j is the end.
func (u *deferred[T]) flush(c *call.Call, part linalg.Part, a linalg.View[T], i, j int) {
	if u.rank+2 <= 2*panel && j < a.Cols {
		return
	}
	linalg.MulPart(c, part, a.From(i, j), -1, u.left.Sub(0, i, u.rank, a.Rows-i).T(), u.right.Sub(0, j, u.rank, a.Cols-j), 1)
	u.rank = 0
	c.Report("reduce", j, a.Cols)
}

// A band is a diagonal and the one above it, whose last element is a zero for padding.
type band struct{ d, e []float64 }

func newBand(n int) band { return band{make([]float64, n), make([]float64, n)} }

// splitPhase returns x as a real number times a phase of magnitude 1, which for a real T is 1.
// The phases that make a complex band real go into the rows of its vectors.
func splitPhase[T Number](x T) (float64, T) {
	if scalar.IsComplex[T]() {
		return scalar.Abs(x), scalar.Sign(x)
	}
	return scalar.Real(x), 1
}

// turnRows multiplies the leading rows of the row-major a by their phases.
func turnRows[T Number](a linalg.View[T], phases []T) {
	for i, phase := range phases {
		if scalar.IsComplex[T]() {
			micro.Scale(a.Row(i), phase)
		}
	}
}

// Each step of a reduction is one pass over the rest of the matrix, in slabs of
// rows whose products are summed apart. A slab is whole groups of rows.
const group, maxSlabs, slabElements = 8, 64, 1 << 15

func slabsFor(elements int) int { return min(elements/slabElements+1, maxSlabs) }

// sumSlabs sets y to the sum of what slab adds to each row of sums, which it is given cleared.
func sumSlabs[T Number](c *call.Call, y []T, sums linalg.View[T], elements int, slab func(k int, sum []T)) {
	c.Split(sums.Rows, 1, elements/sums.Rows*call.ElementWork/2, func(k, _ int) {
		clear(sums.Row(k))
		slab(k, sums.Row(k))
	})
	var ones [maxSlabs + 1]T
	for k := range sums.Rows {
		ones[k] = 1
	}
	c.Split(len(y), 512, sums.Rows*2*call.ElementWork, func(lo, hi int) {
		clear(y[lo:hi])
		micro.AddRows(y[lo:hi], 1, sums.Data[lo:], sums.RowStride, ones[:sums.Rows])
	})
}
