package ordering

import (
	"slices"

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
	for i := range a.Rows {
		if err := c.Spend(1); err != nil {
			return nil, err
		}
		if i < a.Cols && a.At(i, i) != 0 {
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

func (m *matcher) augment(start, phase int32) (found bool, err error) {
	m.path = append(m.path[:0], step{row: start})
	for len(m.path) > 0 {
		top := &m.path[len(m.path)-1]
		columns := m.Row(int(top.row))
		if err := m.call.Spend(1); err != nil {
			return false, err
		}
		for k := &m.scanned[top.row]; int(*k) < len(columns); *k++ {
			if top.column = columns[*k]; m.rowOf[top.column] == csr.None {
				for _, s := range m.path {
					m.rowOf[s.column] = s.row
				}
				return true, nil
			}
		}
		top.column = csr.None
		for ; int(top.tried) < len(columns) && top.column == csr.None; top.tried++ {
			k := int(top.tried)
			if phase%2 == 0 {
				k = len(columns) - 1 - k
			}
			if j := columns[k]; m.visited[j] != phase {
				m.visited[j], top.column = phase, j
			}
		}
		if top.column == csr.None {
			m.path = m.path[:len(m.path)-1]
		} else {
			m.path = append(m.path, step{row: m.rowOf[top.column]})
		}
	}
	return false, nil
}
