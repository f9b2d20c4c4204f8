package frontal

import (
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A singleton is a column with one entry outside the rows of earlier singletons.
// That entry's row is a row of R as it stands, so it costs no work and causes no
// fill, however dense it is.
type singletons struct {
	rows    []int32
	entries int // in those rows
}

// findSingletons takes those whose entry is above its column's floor, and appends
// their columns to order. With no floors it takes all but stored zeros.
func findSingletons[T csr.Number](c *call.Call, a *csr.Matrix[T], floor []T, order []int32) (singletons, []int32) {
	t := c.Scratch()
	defer t.Release()
	// The entries left in each column: how many, and their rows and positions xor-ed, which names the last.
	type left struct {
		count, row int32
		at         uint
	}
	columns, at := call.Zeros[left](t, a.Cols), uint(0)
	for i, end := range a.Ptr[1:] {
		for ; at < uint(end); at++ {
			c := raw.At(columns, uint(*raw.At(a.Idx, at)))
			c.count, c.row, c.at = c.count+1, c.row^int32(i), c.at^at
		}
	}
	ready, rows, entries := call.Take[int32](t, a.Cols)[:0], call.Take[int32](t, a.Cols)[:0], 0
	for j := range columns {
		if columns[j].count == 1 {
			ready = append(ready, int32(j))
		}
	}
	for next := 0; next < len(ready); next++ {
		j := ready[next]
		last := columns[j]
		if last.count != 1 || a.Val[last.at] == 0 || floor != nil && scalar.Abs(a.Val[last.at]) <= scalar.Real(floor[j]) {
			continue
		}
		at, end := uint(a.Ptr[last.row]), uint(a.Ptr[last.row+1])
		rows, order, entries = append(rows, last.row), append(order, j), entries+int(end-at)
		for ; at < end; at++ {
			other := *raw.At(a.Idx, at)
			c := raw.At(columns, uint(other))
			if c.count, c.row, c.at = c.count-1, c.row^last.row, c.at^at; c.count == 1 {
				ready = append(ready, other)
			}
		}
	}
	return singletons{slices.Clone(rows), entries}, order
}

// remainder returns a without the singletons' rows and columns, and those that are left.
func remainder(t *call.Scratch, a *csr.Pattern, takenRows, takenColumns []int32) (rest *csr.Pattern, rows, columns []int32) {
	others := func(n int, taken []int32) (kept, renamed []int32) {
		kept, renamed = call.Take[int32](t, n-len(taken))[:0], call.Zeros[int32](t, n)
		for _, i := range taken {
			renamed[i] = csr.None
		}
		for i, name := range renamed {
			if name != csr.None {
				renamed[i], kept = int32(len(kept)), append(kept, int32(i))
			}
		}
		return kept, renamed
	}
	rows, _ = others(a.Rows, takenRows)
	columns, renamed := others(a.Cols, takenColumns)
	if len(takenRows) == 0 {
		return a, rows, columns
	}
	ptr, idx := call.Zeros[int](t, len(rows)+1)[:1], call.Take[int32](t, len(a.Idx))[:0]
	for _, i := range rows {
		for _, j := range a.Row(int(i)) {
			idx = append(idx, renamed[j])
		}
		ptr = append(ptr, len(idx))
	}
	return &csr.Pattern{Rows: len(rows), Cols: len(columns), Ptr: ptr, Idx: idx}, rows, columns
}

// headRows returns the singletons' rows of R, unsorted but for the diagonal, which
// comes first. It reports whether every entry on that is above its floor.
func headRows[T csr.Number](s *Analysis, a *csr.Matrix[T], floor []T) (r csr.Matrix[T], ok bool) {
	ptr, idx, val := make([]int, len(s.head.rows)+1), make([]int32, s.head.entries), make([]T, s.head.entries)
	for k, i := range s.head.rows {
		diagonal, next := ptr[k], ptr[k]+1
		for at := a.Ptr[i]; at < a.Ptr[i+1]; at++ {
			j, to := s.position[a.Idx[at]], diagonal
			if int(j) != k {
				to, next = next, next+1
			}
			idx[to], val[to] = j, a.Val[at]
		}
		if ptr[k+1] = next; scalar.Abs(val[diagonal]) <= scalar.Real(floor[s.Order[k]]) {
			return r, false
		}
	}
	return csr.Matrix[T]{Pattern: csr.Pattern{Rows: len(s.head.rows), Cols: a.Cols, Ptr: ptr, Idx: idx}, Val: val}, true
}
