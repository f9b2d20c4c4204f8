// Package ordering chooses the order in which a sparse matrix is eliminated.
//
// A graph here is a symmetric pattern, whose diagonal is ignored. An order lists
// the vertices, first to be eliminated first.
package ordering

import (
	"cmp"
	"math"
	"slices"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A Rule says which variable a greedy ordering eliminates next.
type Rule bool

// The rules.
const (
	LeastDegree Rule = false // the one with the fewest neighbours, approximately
	LeastFill   Rule = true  // the one that adds the fewest entries, approximately
)

// denseLimit is the length past which a row among n is set aside. A few such
// rows would be visited at nearly every step, which takes quadratic time.
func denseLimit(n int) int { return max(16, int(10*math.Sqrt(float64(n)))) }

// denseRows returns the rows of a that are longer than limit, shortest first, and a flag for each row.
func denseRows(t *call.Scratch, a *csr.Pattern, limit int) (rows []int32, dense []bool) {
	dense = call.Zeros[bool](t, a.Rows)
	for i := range a.Rows {
		if a.Ptr[i+1]-a.Ptr[i] > limit {
			rows, dense[i] = append(rows, int32(i)), true
		}
	}
	slices.SortStableFunc(rows, func(i, j int32) int { return cmp.Compare(len(a.Row(int(i))), len(a.Row(int(j)))) })
	return rows, dense
}

// MinimumDegree orders a graph greedily, with its dense rows last. The estimates are for the Cholesky factor.
func MinimumDegree(c *call.Call, g *csr.Pattern, rule Rule) (Result, error) {
	t := c.Scratch()
	defer t.Release()
	last, dense := denseRows(t, g, denseLimit(g.Rows))
	r, err := greedy(c, g, g.Rows, dense, rule)
	for _, v := range last {
		r.Entries += int64(len(g.Row(int(v))))
	}
	r.Order = append(r.Order, last...)
	return r, err
}

// greedy orders the first eligible vertices of g, but for those to skip.
func greedy(c *call.Call, g *csr.Pattern, eligible int, skip []bool, rule Rule) (Result, error) {
	t := c.Scratch()
	defer t.Release()
	q := newQuotient(t, rule, g.Rows, eligible, 0, len(g.Idx))
	links, end := q.links[:len(g.Idx)], 0
	for v := range int32(g.Rows) {
		if skip[v] {
			continue
		}
		if err := c.Spend(len(g.Row(int(v)))); err != nil {
			return Result{}, err
		}
		start := end
		for _, u := range g.Row(int(v)) {
			if *raw.At(links, uint(end)) = u; u != v && !*raw.At(skip, uint(u)) {
				end++
			}
		}
		q.links = q.links[:end]
		q.enter(v, start, int32(end-start), int32(end-start))
	}
	return q.eliminateAll(c)
}

// ColumnMinimumDegree orders the columns of A for little fill in the factor of
// AᵀA, which bounds the fill of QR, and of LU under any row pivoting. AᵀA is not
// formed: each row of A is a clique, so it starts as an element. Dense rows are
// ignored, and dense columns go last. The estimates are as for [MinimumDegree].
func ColumnMinimumDegree(c *call.Call, a, transposed *csr.Pattern, rule Rule) (Result, error) {
	t := c.Scratch()
	defer t.Release()
	last, denseColumn := denseRows(t, transposed, denseLimit(a.Rows))
	q := newQuotient(t, rule, a.Cols, a.Cols, a.Rows, len(a.Idx))
	if err := q.addCliques(c, a, transposed, denseColumn, csr.Unset(t, a.Cols)); err != nil {
		return Result{}, err
	}
	r, err := q.eliminateAll(c)
	r.Order = append(r.Order, last...)
	return r, err
}

// addCliques makes an element of each row of a, and a variable of each column.
func (q *quotient) addCliques(c *call.Call, a, columns *csr.Pattern, denseColumn []bool, counted []int32) error {
	limit := denseLimit(a.Cols)
	for i := range a.Rows {
		if err := c.Spend(len(a.Row(i))); err != nil {
			return err
		}
		start := len(q.members)
		for _, j := range a.Row(i) {
			if !denseColumn[j] {
				q.members = append(q.members, j)
			}
		}
		if len(q.members)-start > limit {
			q.members = q.members[:start]
		}
		length := int32(len(q.members) - start)
		q.elems = append(q.elems, element{start: start, length: length, weight: length, visitor: csr.None, parent: csr.None, pivot: csr.None})
	}
	for j := range int32(a.Cols) {
		if denseColumn[j] {
			continue
		}
		start, degree := len(q.links), int32(0)
		counted[j] = j
		for _, i := range columns.Row(int(j)) {
			row := q.membersOf(i)
			if len(row) > 1 {
				q.links = append(q.links, i)
			}
			degree += countNew(counted, row, j)
			if err := c.Spend(len(row)); err != nil {
				return err
			}
		}
		q.enter(j, start, 0, degree)
	}
	return nil
}

// countNew gives the vertices a mark, and returns how many did not have it.
func countNew(marks, vertices []int32, mark int32) (count int32) {
	for _, v := range vertices {
		if *raw.At(marks, uint(v)) != mark {
			count++
		}
		*raw.At(marks, uint(v)) = mark
	}
	return count
}
