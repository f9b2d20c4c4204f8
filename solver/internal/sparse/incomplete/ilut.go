// Package incomplete is LU factorization that drops small entries: Saad's ILUTP (1994),
// after the matching and scaling of Duff and Koster (2001) have put large entries on the diagonal.
package incomplete

import (
	"cmp"
	"math"
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Factors approximate the matrix whose entry (k, l) is RowScale[k]·A[RowOrder[k], ColOrder[l]]·ColScale[l].
type Factors[T csr.Number] struct {
	LU                 csr.Matrix[T] // each row has its part of L, then its pivot, then the rest of U, unsorted
	Diagonal           []int         // the position of each pivot
	RowOrder, ColOrder []int32
	RowScale, ColScale []T
}

// Factor factors a square matrix. It drops entries below tolerance, beside the largest of
// their scaled row, and keeps at most fill times the entries of a, apart from the pivots.
func Factor[T csr.Number](c *call.Call, a *csr.Matrix[T], tolerance, fill float64) (*Factors[T], error) {
	p, err := prepare(c, a)
	if err != nil {
		return nil, err
	}
	n := a.Rows
	f := &Factors[T]{LU: csr.Empty[T](n, len(a.Idx)), RowOrder: p.rowOrder, ColOrder: p.colOrder, RowScale: make([]T, n), ColScale: make([]T, n)}
	w := &row[T]{Factors: f, values: make([]T, n), listed: make([]bool, n), position: csr.Invert(nil, p.colOrder)}
	c.StartStage("factor", n, float64(n))
	// Rows that come early need little room, and leave theirs to the later ones. No row takes so much that the work is quadratic.
	const maxShare = 16
	room, share := 0.0, fill*float64(len(a.Idx))/float64(n)
	for k, i := range f.RowOrder {
		columns, values := a.Row(int(i)), a.RowValues(int(i))
		for at, j := range columns {
			w.add(j, scalar.Scale(scalar.Scale(values[at], p.cols[j]), p.rows[i]))
		}
		own := fill * float64(len(columns))
		room += own
		limit := int(min(room, max(own, maxShare*share), float64(n)))
		if err := w.eliminate(c, tolerance, limit); err != nil {
			return nil, err
		}
		if err := f.grow(c, min(limit, len(w.kept)+len(w.upper))+1); err != nil {
			return nil, err
		}
		w.choosePivot(tolerance)
		room -= float64(w.store(tolerance, limit))
		f.RowScale[k] = scalar.FromFloat[T](p.rows[i])
		c.Advance(1)
	}
	for at, j := range f.LU.Idx {
		f.LU.Idx[at] = w.position[j]
	}
	for l, j := range f.ColOrder {
		f.ColScale[l] = scalar.FromFloat[T](p.cols[j])
	}
	if err := csr.Finite(c, &f.LU); err != nil {
		return nil, err
	}
	c.FinishStage()
	return f, c.Err()
}

// grow makes room for more entries, unless the old arrays and the new would pass the limit on memory.
func (f *Factors[T]) grow(c *call.Call, entries int) error {
	lu := &f.LU
	if entries <= min(cap(lu.Idx), cap(lu.Val))-len(lu.Idx) {
		return nil
	}
	entries = max(entries, len(lu.Idx)/2)
	if err := c.Afford((2*int64(len(lu.Idx)) + int64(entries)) * int64(raw.SizeOf[T]()+raw.SizeOf[int32]())); err != nil {
		return err
	}
	lu.Idx, lu.Val = slices.Grow(lu.Idx, entries), slices.Grow(lu.Val, entries)
	return nil
}

// A row is the one being eliminated, which is number LU.Rows. Until the end, columns keep the
// numbers that they have in A, since a pivot may change the position of any that is still to come.
type row[T csr.Number] struct {
	*Factors[T]
	values   []T
	listed   []bool
	position []int32 // of each column in ColOrder

	waiting positions // of the columns left of the diagonal, yet to be eliminated
	kept    []int32   // those that have been, and then the others
	upper   []int32
}

// positions is a heap with the least on top.
type positions []int32

func (h *positions) push(x int32) {
	s := append(*h, x)
	i := len(s) - 1
	for ; i > 0 && s[(i-1)/2] > x; i = (i - 1) / 2 {
		s[i] = s[(i-1)/2]
	}
	s[i], *h = x, s
}

func (h *positions) pop() int32 {
	s := *h
	top, last, i := s[0], s[len(s)-1], 0
	for child := 1; child < len(s)-1; i, child = child, 2*child+1 {
		if s[child+1] < s[child] {
			child++
		}
		if s[child] >= last {
			break
		}
		s[i] = s[child]
	}
	s[i], *h = last, s[:len(s)-1]
	return top
}

func (w *row[T]) add(j int32, v T) {
	if w.values[j] = v; int(w.position[j]) < w.LU.Rows {
		w.waiting.push(w.position[j])
	} else {
		w.upper = append(w.upper, j)
	}
	w.listed[j] = true
}

// eliminate subtracts the earlier rows. The entries that it keeps stay undivided by their
// pivots, since that is the size of the error in dropping one. Far past limit, it keeps fewer.
func (w *row[T]) eliminate(c *call.Call, tolerance float64, limit int) error {
	lu := &w.LU
	for len(w.waiting) > 0 {
		k := w.waiting.pop()
		j, pivot := w.ColOrder[k], w.Diagonal[k]
		if w.listed[j] = false; !(scalar.Abs1(w.values[j]) > tolerance) {
			continue
		}
		if w.kept = append(w.kept, j); len(w.kept)%(2*limit+1) == 0 {
			tolerance *= 16
		}
		multiplier, values := w.values[j]/lu.Val[pivot], lu.Val[pivot+1:lu.Ptr[k+1]]
		for at, column := range lu.Idx[pivot+1 : lu.Ptr[k+1]] {
			if w.listed[column] {
				w.values[column] -= multiplier * values[at]
			} else {
				w.add(column, -multiplier*values[at])
			}
		}
		if err := c.Spend(len(values)); err != nil {
			return err
		}
	}
	return c.Spend(len(w.upper))
}

// choosePivot moves the largest entry to the diagonal if the one there is far
// smaller. If all are negligible, it makes one up, which the iteration must then correct.
func (w *row[T]) choosePivot(tolerance float64) {
	const threshold = 1.0 / 64
	k := w.LU.Rows
	own := w.ColOrder[k]
	if !w.listed[own] {
		w.add(own, 0)
	}
	best, largest := own, scalar.Abs1(w.values[own])/threshold
	for _, j := range w.upper {
		if size := scalar.Abs1(w.values[j]); size > largest {
			best, largest = j, size
		}
	}
	w.ColOrder[k], w.ColOrder[w.position[best]] = best, own
	w.position[own], w.position[best] = w.position[best], int32(k)
	if eps := scalar.Epsilon[T](); scalar.Abs1(w.values[best]) <= eps {
		w.values[best] = scalar.FromFloat[T](max(tolerance, math.Sqrt(eps)))
	}
}

// store appends the row to the factors, with its pivot and at most limit other entries, whose number it returns.
func (w *row[T]) store(tolerance float64, limit int) int {
	lu, k := &w.LU, int32(w.LU.Rows)
	pivot := w.ColOrder[k]
	tolerance *= min(scalar.Abs1(w.values[pivot]), 1) // a small pivot magnifies the rest of its row
	for _, j := range w.upper {
		if w.listed[j] = false; j != pivot && scalar.Abs1(w.values[j]) > tolerance {
			w.kept = append(w.kept, j)
		}
	}
	kept := w.kept
	if len(kept) > limit {
		slices.SortFunc(kept, func(a, b int32) int {
			return cmp.Or(cmp.Compare(scalar.Abs1(w.values[b]), scalar.Abs1(w.values[a])), int(a-b))
		})
		kept = kept[:limit]
	}
	for _, j := range kept {
		if l := w.position[j]; l < k {
			lu.Idx, lu.Val = append(lu.Idx, j), append(lu.Val, w.values[j]/lu.Val[w.Diagonal[l]])
		}
	}
	w.Diagonal = append(w.Diagonal, len(lu.Idx))
	lu.Idx, lu.Val = append(lu.Idx, pivot), append(lu.Val, w.values[pivot])
	for _, j := range kept {
		if w.position[j] > k {
			lu.Idx, lu.Val = append(lu.Idx, j), append(lu.Val, w.values[j])
		}
	}
	lu.Rows, lu.Ptr = lu.Rows+1, append(lu.Ptr, len(lu.Idx))
	w.kept, w.upper = w.kept[:0], w.upper[:0]
	return len(kept)
}
