package spectrum

import (
	"container/heap"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// An assignment matches rows to columns at the least total cost, by shortest
// augmenting paths (Duff and Koster 2001). The dual variables u[i] + v[j] never
// exceed the cost of entry (i, j), and equal it where that is matched.
type assignment struct {
	*Matrix
	costs           *sparse
	u, v            []float64
	rowOf, columnOf []int32

	// One search, by columns. A distance is infinite until the column is reached.
	distance []float64
	from     []int32 // the row before it on the shortest path
	reached  []int32
	queue    candidates
}

// assign returns the means of the row and the column duals for symmetric costs,
// whose rows that are not empty have a perfect matching.
func (m *Matrix) assign(costs *sparse) []float64 {
	n := costs.Rows
	s := &assignment{
		Matrix: m, costs: costs, u: make([]float64, n), v: make([]float64, n), rowOf: csr.Unset(nil, n), columnOf: csr.Unset(nil, n),
		distance: slices.Repeat([]float64{math.Inf(1)}, n), from: make([]int32, n),
	}
	m.eachRow(costs, func(i int, _ []int32, values []float64) {
		if len(values) > 0 {
			s.v[i] = slices.Min(values) / 2
		}
	})
	var free []int32
	m.eachRow(costs, func(i int, columns []int32, values []float64) {
		if len(columns) == 0 {
			return
		}
		best := int32(csr.None)
		s.u[i] = math.Inf(1)
		for k, j := range columns {
			if slack := values[k] - s.v[j]; slack < s.u[i] || slack == s.u[i] && s.rowOf[best] != csr.None {
				best, s.u[i] = j, slack
			}
		}
		if s.rowOf[best] == csr.None {
			s.rowOf[best], s.columnOf[i] = int32(i), best
		} else {
			free = append(free, int32(i))
		}
	})
	// In their own order, rows with rising entries would each take a dense column from the one before.
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(free), func(i, j int) { free[i], free[j] = free[j], free[i] })
	for k := 0; k < len(free) && m.call.Spend(1) == nil; k++ {
		s.augment(free[k])
	}
	for i := range s.u {
		s.u[i] = (s.u[i] + s.v[i]) / 2
	}
	return s.u
}

// augment matches a free row, by Dijkstra's search for the nearest free column.
func (s *assignment) augment(start int32) {
	end, shortest := int32(csr.None), math.Inf(1)
	for row, base := start, 0.0; ; {
		costs := s.costs.RowValues(int(row))
		for k, j := range s.costs.Row(int(row)) {
			d := base + max(costs[k]-s.u[row]-s.v[j], 0)
			if d >= min(shortest, s.distance[j]) {
				continue
			}
			if math.IsInf(s.distance[j], 1) {
				s.reached = append(s.reached, j)
			}
			if s.distance[j], s.from[j] = d, row; s.rowOf[j] == csr.None {
				end, shortest = j, d
			} else {
				heap.Push(&s.queue, candidate{d, j})
			}
		}
		if s.call.Spend(16*len(costs)) != nil {
			return
		}
		for len(s.queue) > 0 && s.queue[0].distance > s.distance[s.queue[0].column] {
			heap.Pop(&s.queue) // a shorter path has replaced it
		}
		if len(s.queue) == 0 || s.queue[0].distance >= shortest {
			break
		}
		row, base = s.rowOf[s.queue[0].column], s.queue[0].distance
		heap.Pop(&s.queue)
	}
	if end == csr.None {
		return
	}
	s.u[start] += shortest
	for _, j := range s.reached {
		if gain := shortest - s.distance[j]; gain > 0 {
			s.u[s.rowOf[j]] += gain
			s.v[j] -= gain
		}
		s.distance[j] = math.Inf(1)
	}
	s.reached, s.queue = s.reached[:0], s.queue[:0]
	for j := end; j != csr.None; {
		row := s.from[j]
		s.rowOf[j], s.columnOf[row], j = row, j, s.columnOf[row]
	}
}

type candidate struct {
	distance float64
	column   int32
}

// candidates is a [heap.Interface] with the nearest first.
type candidates []candidate

func (c *candidates) Len() int           { return len(*c) }
func (c *candidates) Less(i, j int) bool { return (*c)[i].distance < (*c)[j].distance }
func (c *candidates) Swap(i, j int)      { (*c)[i], (*c)[j] = (*c)[j], (*c)[i] }
func (c *candidates) Push(x any)         { *c = append(*c, x.(candidate)) } //nolint:forcetypeassert // only augment pushes

func (c *candidates) Pop() any {
	*c = (*c)[:len(*c)-1]
	return nil
}
