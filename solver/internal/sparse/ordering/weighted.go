package ordering

import (
	"math"
	"slices"

	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// Exponent returns the binary exponent of x's magnitude, rounded down. That of zero is below all others.
func Exponent[T scalar.Number](x T) int32 {
	const bias, fractionBits = 1023, 52
	return int32(math.Float64bits(scalar.Abs1(x))>>fractionBits) - bias
}

// HasStrongDiagonal reports whether no entry of the square matrix a is far above its
// row's diagonal entry. Column j has its diagonal entry in row rowOf[j], or if rowOf is nil, in row j.
func HasStrongDiagonal[T scalar.Number](c *call.Call, a *csr.Matrix[T], rowOf []int32) bool {
	const maxRatio = 16
	for j := range a.Cols {
		i := j
		if rowOf != nil {
			i = int(rowOf[j])
		}
		limit, values := maxRatio*scalar.Abs1(a.At(i, j)), a.RowValues(i)
		for _, v := range values {
			if scalar.Abs1(v) > limit {
				return false
			}
		}
		if limit == 0 || c.Spend(len(values)) != nil {
			return false
		}
	}
	return true
}

// A WeightedMatching pairs rows with columns so that the product of the paired entries
// is the largest possible, with each rounded to a power of two (Duff and Koster 2001).
type WeightedMatching struct {
	RowOf []int32 // each column's row
	// With each column multiplied by two to this power, each row's paired entry is within a factor of 2 of its largest.
	ColExponents []int32
}

// stepsPerEntry limits the searches, which could otherwise take quadratic time.
const stepsPerEntry = 256

// MatchWeighted matches the square matrix a. It returns solver.ErrSingular if the entries that are
// not zero hold no complete matching. It returns nil if it would take too long, or if an exponent would
// drift more than maxDrift from that of scaling the rows and then the columns by their maxima.
func MatchWeighted[T scalar.Number](c *call.Call, a *csr.Matrix[T], maxDrift int32) (*WeightedMatching, error) {
	t := c.Scratch()
	defer t.Release()
	n := a.Rows
	m := &assignment{
		Pattern: &a.Pattern, call: c, maxDrift: maxDrift, cost: call.Take[int16](t, len(a.Val)), budget: stepsPerEntry * (int64(len(a.Val)) + 1<<12),
		rowDual: call.Take[int32](t, n), colOf: csr.Unset(t, n), columns: call.Take[column](t, n),
	}
	for at, v := range a.Val {
		if m.cost[at] = int16(-Exponent(v)); v == 0 {
			m.cost[at] = absent
		}
	}
	if !m.start() {
		return nil, m.failure()
	}
	result := &WeightedMatching{RowOf: make([]int32, n), ColExponents: make([]int32, n)}
	for i, j := range m.colOf {
		if j == csr.None && !m.augment(int32(i)) {
			return nil, m.failure()
		}
	}
	for j, col := range m.columns {
		result.RowOf[j], result.ColExponents[j] = col.row, col.dual
	}
	return result, c.Err()
}

// failure returns the error of a matching that has stopped short.
func (m *assignment) failure() error {
	if err := m.call.Err(); err != nil || m.budget < 0 {
		return err
	}
	j := slices.IndexFunc(m.columns, func(c column) bool { return c.dual == absent })
	if j < 0 {
		j = slices.IndexFunc(m.columns, func(c column) bool { return c.row == csr.None })
	}
	return csr.AtColumn(m.call.Name(), int32(j), solver.ErrSingular)
}

// AnyDrift is far past any scaling, and far from overflow.
const AnyDrift = 1 << 20

// maxCost is that of the smallest number, and absent that of zero.
const maxCost, absent, unreached = 1023, math.MaxInt16, math.MaxInt32

// An assignment is a matching of least cost under way. An entry's slack is its cost
// less the duals of its row and column. None is negative, and those of the matched entries are zero.
type assignment struct {
	*csr.Pattern
	call     *call.Call
	cost     []int16
	budget   int64 // negative once it has given up
	maxDrift int32
	rowDual  []int32
	colOf    []int32
	columns  []column

	// The state of one search.
	reached []int32
	level   []int32 // the columns at the least distance, in the order found
	farther distanceHeap
}

type column struct {
	dual, drift, row int32
	distance, via    int32 // of the shortest path so far, and its last row
}

// start sets the duals, and matches the rows that have a free entry with no slack. It fails if a column is empty.
func (m *assignment) start() bool {
	for j := range m.columns {
		m.columns[j] = column{dual: absent, row: csr.None, distance: unreached}
	}
	for i := range m.Rows {
		costs := m.cost[m.Ptr[i]:m.Ptr[i+1]]
		if m.call.Spend(len(costs)) != nil {
			return false
		}
		least := int32(maxCost)
		for _, cost := range costs {
			least = min(least, int32(cost))
		}
		m.rowDual[i] = least
		for k, j := range m.Row(i) {
			if costs[k] != absent {
				m.columns[j].dual = min(m.columns[j].dual, int32(costs[k])-least)
			}
		}
	}
	for _, diagonalOnly := range [...]bool{true, false} {
		for i := range int32(m.Rows) {
			for at := m.Ptr[i]; at < m.Ptr[i+1] && m.colOf[i] == csr.None; at++ {
				j := m.Idx[at]
				if col := &m.columns[j]; (j == i || !diagonalOnly) && col.row == csr.None && int32(m.cost[at]) == m.rowDual[i]+col.dual {
					m.colOf[i], col.row = j, i
				}
			}
			if m.call.Spend(m.Ptr[i+1]-m.Ptr[i]) != nil {
				return false
			}
		}
	}
	return !slices.ContainsFunc(m.columns, func(c column) bool { return c.dual == absent })
}

// augment matches one more row, along the path of least slack to a free column.
func (m *assignment) augment(root int32) bool {
	end, length := m.search(root)
	if end == csr.None {
		return false
	}
	m.rowDual[root] += length
	for _, j := range m.reached {
		col := &m.columns[j]
		if shorter := length - col.distance; shorter > 0 {
			if col.dual, col.drift = col.dual-shorter, col.drift+shorter; col.drift > m.maxDrift {
				m.budget = -1
			}
			m.rowDual[col.row] += shorter
		}
		col.distance = unreached
	}
	for j := end; j != csr.None; {
		i := m.columns[j].via
		m.columns[j].row, m.colOf[i], j = i, j, m.colOf[i]
	}
	return m.budget >= 0
}

// search is Dijkstra's method. It returns the nearest free column, or csr.None, and its distance.
func (m *assignment) search(root int32) (end, length int32) {
	m.reached, m.level, m.farther = m.reached[:0], m.level[:0], m.farther[:0]
	end, length = csr.None, unreached
	for i, distance, head := root, int32(0), 0; ; head++ {
		lo, hi := m.Ptr[i], m.Ptr[i+1]
		if m.budget -= int64(hi - lo); m.budget < 0 || distance > m.maxDrift || m.call.Spend(hi-lo) != nil {
			m.budget = -1
			return csr.None, 0
		}
		for at := lo; at < hi; at++ {
			j := m.Idx[at]
			col := &m.columns[j]
			d := distance + int32(m.cost[at]) - m.rowDual[i] - col.dual
			if m.cost[at] == absent || d >= min(col.distance, length) {
				continue
			}
			if col.distance == unreached {
				m.reached = append(m.reached, j)
			}
			switch col.distance, col.via = d, i; {
			case col.row == csr.None:
				if end, length = j, d; d == distance {
					return end, length
				}
			case d == distance:
				m.level = append(m.level, j)
			default:
				m.farther.push(d, j)
			}
		}
		for head == len(m.level) {
			if len(m.farther) == 0 {
				return end, length
			}
			d, j := m.farther.pop()
			if d >= length {
				return end, length
			}
			if d == m.columns[j].distance { // otherwise a shorter path was found later
				distance, m.level = d, append(m.level, j)
			}
		}
		i = m.columns[m.level[head]].row
	}
}

// A distanceHeap is a binary heap of distances, each with a column in its low half.
type distanceHeap []int64

func (h *distanceHeap) push(distance, column int32) {
	key, at := int64(distance)<<32|int64(column), len(*h)
	for *h = append(*h, key); at > 0 && (*h)[(at-1)/2] > key; at = (at - 1) / 2 {
		(*h)[at] = (*h)[(at-1)/2]
	}
	(*h)[at] = key
}

func (h *distanceHeap) pop() (distance, column int32) {
	keys, n := *h, len(*h)-1
	top, at := keys[0], 0
	for child := 1; child < n; at, child = child, 2*child+1 {
		if child+1 < n && keys[child+1] < keys[child] {
			child++
		}
		if keys[child] >= keys[n] {
			break
		}
		keys[at] = keys[child]
	}
	keys[at], *h = keys[n], keys[:n]
	return int32(top >> 32), int32(top)
}
