package frontal

import (
	"slices"

	"github.com/godpp/godpp/solver/internal/csr"
)

// A singleton is a column with one entry outside the rows of earlier singletons.
// That entry's row is a row of R as it stands, so it costs no work and causes no
// fill, however dense it is.
type singletons struct {
	rows, columns []int32
	pivots        []int // positions in A
}

// findSingletons takes those whose entry is above its column's floor. With no
// floors it takes all but stored zeros.
func findSingletons[T csr.Float](a *csr.Matrix[T], floor []T) (s singletons) {
	// The rows left in each column: how many, and all of them xor-ed, which names the last.
	type left struct{ count, rows int32 }
	columns := make([]left, a.Cols)
	for i := range int32(a.Rows) {
		for _, j := range a.Row(int(i)) {
			columns[j] = left{columns[j].count + 1, columns[j].rows ^ i}
		}
	}
	var ready []int32
	for j := range int32(a.Cols) {
		if columns[j].count == 1 {
			ready = append(ready, j)
		}
		for len(ready) > 0 {
			column := ready[len(ready)-1]
			if ready = ready[:len(ready)-1]; columns[column].count != 1 {
				continue
			}
			i := columns[column].rows
			at, _ := a.Find(int(i), int(column))
			if a.Val[at] == 0 || floor != nil && csr.Abs(a.Val[at]) <= float64(floor[column]) {
				continue
			}
			s.rows, s.columns, s.pivots = append(s.rows, i), append(s.columns, column), append(s.pivots, at)
			for _, other := range a.Row(int(i)) {
				if columns[other] = (left{columns[other].count - 1, columns[other].rows ^ i}); columns[other].count == 1 {
					ready = append(ready, other)
				}
			}
		}
	}
	return s
}

// remainder returns a with the singletons' rows emptied and their columns removed, and the columns that are left.
func (s singletons) remainder(a *csr.Pattern) (rest *csr.Pattern, columns []int32) {
	if len(s.rows) == 0 {
		return a, csr.Identity(a.Cols)
	}
	renamed, taken := make([]int32, a.Cols), make([]bool, a.Rows)
	for k, j := range s.columns {
		renamed[j], taken[s.rows[k]] = csr.None, true
	}
	for j := range renamed {
		if renamed[j] != csr.None {
			renamed[j], columns = int32(len(columns)), append(columns, int32(j))
		}
	}
	rest = &csr.Pattern{Rows: a.Rows, Cols: len(columns), Ptr: make([]int, a.Rows+1)}
	for i := range a.Rows {
		if !taken[i] {
			for _, j := range a.Row(i) {
				rest.Idx = append(rest.Idx, renamed[j])
			}
		}
		rest.Ptr[i+1] = len(rest.Idx)
	}
	return rest, columns
}

// hold reports whether every singleton's entry in a is above its floor.
func hold[T csr.Float](s singletons, a *csr.Matrix[T], floor []T) bool {
	for k, at := range s.pivots {
		if csr.Abs(a.Val[at]) <= float64(floor[s.columns[k]]) {
			return false
		}
	}
	return true
}

// headRows returns the singletons' rows of R, unsorted but for the diagonal, which comes first.
func headRows[T csr.Float](s *Analysis, a *csr.Matrix[T]) csr.Matrix[T] {
	entries := 0
	for _, i := range s.head.rows {
		entries += len(a.Row(int(i)))
	}
	r := csr.Empty[T](a.Cols, entries)
	r.Ptr = slices.Grow(r.Ptr, len(s.head.rows))
	for k, i := range s.head.rows {
		r.Idx, r.Val = append(r.Idx, int32(k)), append(r.Val, a.Val[s.head.pivots[k]])
		for at := a.Ptr[i]; at < a.Ptr[i+1]; at++ {
			if at != s.head.pivots[k] {
				r.Idx, r.Val = append(r.Idx, s.position[a.Idx[at]]), append(r.Val, a.Val[at])
			}
		}
		r.Rows, r.Ptr = k+1, append(r.Ptr, len(r.Idx))
	}
	return r
}
