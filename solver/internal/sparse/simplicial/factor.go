// Package simplicial is Cholesky factorization an entry at a time, for factors
// whose columns are too short to repay dense kernels.
//
// It computes L·D·Lᴴ with a unit L, row by row. The pattern of a row is the paths
// in the elimination tree from the entries of A's row up to the diagonal (Liu 1990).
package simplicial

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/etree"
)

// maxFlopsPerEntry is about where supernodes become faster.
const maxFlopsPerEntry = 24

// Suits reports whether this method is the faster for the factor that t predicts.
func Suits(t *etree.Tree) bool { return t.Flops <= maxFlopsPerEntry*float64(t.Entries) }

// Bytes returns the size of that factor, with its indices.
func Bytes(t *etree.Tree, valueBytes int) int64 { return t.Entries * int64(4+valueBytes) }

// Factors is a Cholesky factor.
type Factors[T csr.Number] struct {
	order    []int32
	l        csr.Matrix[T] // by columns, conjugated, without the diagonal
	diagonal []T
}

// An elimination is a factorization under way.
type elimination[T csr.Number] struct {
	*Factors[T]
	columns []column[T]
	pattern []int32 // of the row being computed, at the end
}

type column[T csr.Number] struct {
	start, end      uint // of its entries so far
	parent, lastRow int32
	pending         T // its entry in the row being computed, times D; otherwise zero
}

// Factor factors a, which is symmetric, finite and within the graph of t.
func Factor[T csr.Number](c *call.Call, t *etree.Tree, a *csr.Matrix[T]) (*Factors[T], error) {
	temp := c.Scratch()
	defer temp.Release()
	n, below := a.Rows, t.Entries-int64(a.Rows)
	f := &Factors[T]{order: t.Order, diagonal: make([]T, n)}
	f.l = csr.Matrix[T]{Pattern: csr.Pattern{Rows: n, Cols: n, Ptr: make([]int, n+1), Idx: make([]int32, below)}, Val: make([]T, below)}
	e := elimination[T]{f, call.Take[column[T]](temp, n), call.Take[int32](temp, n)}
	c.StartStage("factor", n, float64(n))
	for k, i := range t.Order {
		start := f.l.Ptr[k]
		f.l.Ptr[k+1] = start + int(t.Count[k]) - 1
		own := &e.columns[k]
		own.start, own.end, own.parent, own.lastRow, own.pending = uint(start), uint(start), t.Parent[k], int32(k), 0
		pattern := e.load(int32(k), a.Row(int(i)), a.RowValues(int(i)), t.Position)
		if !e.solveRow(int32(k), pattern) {
			return nil, csr.AtColumn(c.Name(), i, solver.ErrNotPositiveDefinite)
		}
		if err := c.Spend(maxFlopsPerEntry * len(pattern)); err != nil {
			return nil, err
		}
		c.Advance(1)
	}
	c.FinishStage()
	return f, nil
}

// load spreads A's part of row k over the columns, and returns the row's pattern, descendants first.
func (e *elimination[T]) load(k int32, row []int32, values []T, position []int32) []int32 {
	top := uint(len(e.pattern))
	for at, j := range row {
		if j = *raw.At(position, uint(j)); j > k {
			continue
		}
		col, climbed := raw.At(e.columns, uint(j)), uint(0)
		for col.pending = *raw.At(values, uint(at)); col.lastRow != k; climbed++ {
			col.lastRow, *raw.At(e.pattern, climbed), j = k, j, col.parent
			col = raw.At(e.columns, uint(j))
		}
		for ; climbed > 0; climbed-- { // a new path ends below the older ones, so it goes before them
			top--
			*raw.At(e.pattern, top) = *raw.At(e.pattern, climbed-1)
		}
	}
	return e.pattern[top:]
}

// solveRow appends row k to the columns of L, and reports whether its pivot is positive.
func (e *elimination[T]) solveRow(k int32, pattern []int32) bool {
	idx, val, own := e.l.Idx, e.l.Val, &e.columns[k]
	pivot := own.pending
	for _, j := range pattern {
		col := raw.At(e.columns, uint(j))
		v, end := col.pending, col.end
		for at := col.start; at < end; at++ {
			raw.At(e.columns, uint(*raw.At(idx, at))).pending -= v * *raw.At(val, at)
		}
		entry := scalar.Conj(v) / *raw.At(e.diagonal, uint(j))
		pivot -= entry * v
		*raw.At(idx, end), *raw.At(val, end), col.end, col.pending = k, entry, end+1, 0
	}
	e.diagonal[k], own.pending = scalar.FromFloat[T](scalar.Real(pivot)), 0
	return scalar.Real(pivot) > 0
}

// Solve sets x to the solution of A·x = b. x may be b.
func (f *Factors[T]) Solve(c call.Call, x, b []T) error {
	loan := call.Borrow[T](&c, len(b))
	defer loan.Return()
	y, ptr, idx, val := loan.Data, f.l.Ptr, f.l.Idx, f.l.Val
	for k, i := range f.order {
		y[k] = scalar.Conj(b[i])
	}
	const columnsPerPoll = call.PollWork / maxFlopsPerEntry
	for lo := 0; lo < len(y); lo += columnsPerPoll {
		for k := lo; k < min(lo+columnsPerPoll, len(y)); k++ {
			v := y[k]
			for at, end := uint(ptr[k]), uint(ptr[k+1]); at < end; at++ {
				*raw.At(y, uint(*raw.At(idx, at))) -= v * *raw.At(val, at)
			}
		}
		if err := c.Err(); err != nil {
			return err
		}
	}
	for hi := len(y); hi > 0; hi -= columnsPerPoll {
		for k := hi - 1; k >= max(hi-columnsPerPoll, 0); k-- {
			v := scalar.Conj(y[k]) / f.diagonal[k]
			for at, end := uint(ptr[k]), uint(ptr[k+1]); at < end; at++ {
				v -= *raw.At(val, at) * *raw.At(y, uint(*raw.At(idx, at)))
			}
			y[k], x[f.order[k]] = v, v
		}
		if err := c.Err(); err != nil {
			return err
		}
	}
	return nil
}

// LogDet returns the logarithm of A's determinant.
func (f *Factors[T]) LogDet() (sum float64) {
	for _, d := range f.diagonal {
		sum += math.Log(scalar.Real(d))
	}
	return sum
}

// MinPivot returns the least element of D, or +Inf if there is none.
func (f *Factors[T]) MinPivot() float64 {
	least := math.Inf(1)
	for _, d := range f.diagonal {
		least = min(least, scalar.Real(d))
	}
	return least
}

// Upper returns √D·Lᴴ, without the entries that are zero.
func (f *Factors[T]) Upper() csr.Matrix[T] {
	u := csr.Empty[T](len(f.order), len(f.l.Val)+len(f.order))
	for k, d := range f.diagonal {
		start, root := len(u.Val), scalar.FromFloat[T](math.Sqrt(scalar.Real(d)))
		u.Idx, u.Val = append(u.Idx, int32(k)), append(u.Val, 1)
		csr.AppendRow(&u, f.l.Row(k), f.l.RowValues(k))
		for at := range u.Val[start:] {
			u.Val[start+at] *= root
		}
	}
	return u
}
