package sparse

import (
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/sort"
)

// Slice returns a copy of the rows [top, bottom) and columns [left, right) of a. It costs two searches for each row, and the copy.
func Slice[T Number](p policy.Policy, a *CSR[T], top, bottom, left, right int) (*CSR[T], error) {
	const fn = "sparse.Slice"
	if err := call.Refusal(p, csr.Readable(fn, "a", a.open())); err != nil {
		return nil, err
	}
	m := a.open()
	if top < 0 || bottom < top || bottom > m.Rows || left < 0 || right < left || right > m.Cols {
		return nil, check.Invalid(fn, "rows [%d, %d) and columns [%d, %d) are not within a %dx%d matrix", top, bottom, left, right, m.Rows, m.Cols)
	}
	c, err := call.Begin(p, fn)
	if err != nil {
		return nil, err
	}
	start := func(i, column int) int {
		at, _ := m.Find(top+i, column)
		return at
	}
	count := func(_ *call.Call, i, _ int) int { return start(i, right) - start(i, left) }
	fill := func(_ *call.Call, i, _ int, columns []int32, values []T) {
		first := start(i, left)
		for k := range columns {
			columns[k], values[k] = m.Idx[first+k]-int32(left), m.Val[first+k]
		}
	}
	return buildSized(c, bottom-top, right-left, float64(m.Ptr[bottom]-m.Ptr[top]), count, fill)
}

// Submatrix returns the matrix whose entry (i, j) is entry (rows[i], cols[j]) of a. The indices may come
// in any order and may repeat, and an empty list selects nothing. It costs a sort of cols and a pass over the chosen rows.
func Submatrix[T Number](p policy.Policy, a *CSR[T], rows, cols []int) (*CSR[T], error) {
	const fn = "sparse.Submatrix"
	c, err := call.Begin(p, fn, csr.Readable(fn, "a", a.open()), checkDims(fn, len(rows), len(cols)), call.OnHost(fn, "rows", rows), call.OnHost(fn, "cols", cols))
	if err != nil {
		return nil, err
	}
	m := a.open()
	if err := check.First(checkIndices(fn, "rows", rows, m.Rows), checkIndices(fn, "cols", cols, m.Cols)); err != nil {
		return nil, err
	}
	placesOf, err := indexColumns(p, cols, m.Cols)
	if err != nil {
		return nil, err
	}
	count := func(c *call.Call, i, _ int) (n int) {
		for _, j := range m.Row(rows[i]) {
			if n += len(placesOf(j)); c.Spend(0) != nil {
				break
			}
		}
		return n
	}
	fill := func(c *call.Call, i, _ int, columns []int32, values []T) {
		for at, k := m.Ptr[rows[i]], 0; k < len(columns) && c.Spend(0) == nil; at++ {
			for _, place := range placesOf(m.Idx[at]) {
				columns[k], values[k] = place, m.Val[at]
				k++
			}
		}
	}
	job := rowJob(fn, &m.Pattern)
	job.N = len(rows)
	sub, err := buildRows(c, job, len(cols), count, fill)
	for flips := 0; flips < 2 && err == nil && !slices.IsSorted(cols); flips++ { // which sorts the rows
		sub, err = sealed(csr.TransposeWithin(c, sub.open()))
	}
	return sub, err
}

func checkIndices(fn, name string, indices []int, n int) error {
	if k := slices.IndexFunc(indices, func(i int) bool { return i < 0 || i >= n }); k >= 0 {
		return check.Invalid(fn, "%s[%d] is %d, outside [0, %d)", name, k, indices[k], n)
	}
	return nil
}

// indexColumns returns the function that gives, rising, the places in cols that hold a column.
func indexColumns(p policy.Policy, cols []int, width int) (func(j int32) []int32, error) {
	keys := make([]int32, len(cols))
	for k, j := range cols {
		keys[k] = int32(j)
	}
	if width/sparseRow <= len(cols) {
		table := csr.Group(keys, width)
		return func(j int32) []int32 { return table.Row(int(j)) }, nil
	}
	places := csr.Identity(nil, len(cols)) // a table would dwarf the list
	return func(j int32) []int32 {
		first, _ := slices.BinarySearch(keys, j)
		end, _ := slices.BinarySearch(keys, j+1)
		return places[first:end]
	}, sort.Pairs(p, keys, places)
}
