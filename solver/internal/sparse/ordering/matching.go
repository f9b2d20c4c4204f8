package ordering

import (
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Match pairs as many rows as it can with columns in which they have an entry,
// and returns the row of each column, or csr.None.
//
// The diagonal is kept, unless it is nearly empty. The other rows first take their
// largest entry that is free, which makes a good pivot, and augmenting paths do the rest.
func Match[T csr.Number](c *call.Call, t *call.Scratch, a *csr.Matrix[T]) ([]int32, error) {
	m := matcher{Pattern: &a.Pattern, rowOf: csr.Unset(t, a.Cols), call: c}
	free := call.Take[int32](t, a.Rows)[:0]
	idx, values := a.Idx, a.Val
	for i, end := range a.Ptr[1:] {
		at := a.Ptr[i]
		if err := c.Spend(end - at); err != nil {
			return nil, err
		}
		for at < end && int(*raw.At(idx, uint(at))) < i {
			at++
		}
		if at < end && int(idx[at]) == i && values[at] != 0 {
			m.rowOf[i] = int32(i)
		} else {
			free = append(free, int32(i))
		}
	}
	if len(free) > a.Rows-a.Rows/4 { // what there is of it is chance
		m.rowOf, free = csr.Unset(t, a.Cols), csr.Identity(t, a.Rows)
	}
	free = slices.DeleteFunc(free, func(i int32) bool {
		best, largest := int32(csr.None), 0.0
		values := a.RowValues(int(i))
		if c.Spend(len(values)) != nil { // which is returned below
			return false
		}
		for k, j := range a.Row(int(i)) {
			if size := scalar.Abs1(values[k]); size > largest && m.rowOf[j] == csr.None {
				best, largest = j, size
			}
		}
		if best != csr.None {
			m.rowOf[best] = i
		}
		return best != csr.None
	})
	if err := m.call.Spend(0); err != nil || len(free) == 0 {
		return m.rowOf, err
	}
	m.visited, m.scanned = call.Zeros[int32](t, a.Cols), call.Zeros[int32](t, a.Rows)
	m.path = call.Take[step](t, min(a.Rows, a.Cols))
	return m.rowOf, m.complete(free)
}

type matcher struct {
	*csr.Pattern
	rowOf   []int32
	visited []int32 // the last phase that reached each column
	scanned []int32 // how many of each row's columns are known to be taken
	path    []step
	call    *call.Call
}

type step struct {
	row, tried int32
	column     int32 // the one through which the path goes on
}

// complete matches the free rows in phases of disjoint depth-first searches
// (Pothen and Fan 1990), which scan rows in alternate directions (Duff, Kaya and Uçar 2011).
func (m *matcher) complete(free []int32) error {
	for phase := int32(1); len(free) > 0; phase++ {
		still := free[:0]
		for _, row := range free {
			found, err := m.augment(row, phase)
			if err != nil {
				return err
			}
			if !found {
				still = append(still, row)
			}
		}
		if len(still) == len(free) {
			break
		}
		free = still
	}
	return nil
}

func (m *matcher) augment(row, phase int32) (found bool, err error) {
	rowOf, visited, path, tried := m.rowOf, m.visited, m.path[:0], uint(0)
	for {
		columns := m.Row(int(row))
		if err := m.call.Spend(1); err != nil {
			return false, err
		}
		for k := int(m.scanned[row]); k < len(columns); k++ {
			if j := columns[k]; *raw.At(rowOf, uint(j)) == csr.None {
				m.scanned[row], rowOf[j] = int32(k), row
				for _, s := range path {
					rowOf[s.column] = s.row
				}
				return true, nil
			}
		}
		m.scanned[row] = int32(len(columns))
		next, flip := int32(csr.None), uint(phase&1-1) // all ones in an even phase, which scans from the end
		for n := uint(len(columns)); tried < n && next == csr.None; tried++ {
			if j := *raw.At(columns, (tried^flip)+(n&flip)); *raw.At(visited, uint(j)) != phase {
				*raw.At(visited, uint(j)), next = phase, j
			}
		}
		switch {
		case next != csr.None:
			path, row, tried = append(path, step{row, int32(tried), next}), rowOf[next], 0
		case len(path) == 0:
			return false, nil
		default:
			top := path[len(path)-1]
			path, row, tried = path[:len(path)-1], top.row, uint(top.tried)
		}
	}
}
