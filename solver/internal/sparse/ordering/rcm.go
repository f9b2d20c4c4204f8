package ordering

import (
	"cmp"
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// ReverseCuthillMcKee orders a graph for a narrow band: each component breadth
// first from a vertex at its rim (George and Liu 1979), and the whole reversed.
func ReverseCuthillMcKee(c *call.Call, g *csr.Pattern) ([]int32, error) {
	byDegree := func(u, v int32) int {
		return cmp.Or(cmp.Compare(len(g.Row(int(u))), len(g.Row(int(v)))), cmp.Compare(u, v))
	}
	order := make([]int32, 0, g.Rows)
	level := make([]int32, g.Rows) // from 1; 0 for a vertex not reached

	// search appends root's component to order, and returns its depth.
	search := func(root int32) (int32, error) {
		level[root] = 1
		order = append(order, root)
		for head := len(order) - 1; head < len(order); head++ {
			v, found := order[head], len(order)
			for _, u := range g.Row(int(v)) {
				if level[u] == 0 {
					level[u] = level[v] + 1
					order = append(order, u)
				}
			}
			slices.SortFunc(order[found:], byDegree)
			if err := c.Spend(len(g.Row(int(v)))); err != nil {
				return 0, err
			}
		}
		return level[order[len(order)-1]], nil
	}

	for v := range int32(g.Rows) {
		if level[v] != 0 {
			continue
		}
		start := len(order)
		for root, deepest := v, int32(0); ; {
			depth, err := search(root)
			if err != nil {
				return nil, err
			}
			if depth <= deepest {
				break
			}
			deepest, root = depth, order[len(order)-1]
			for _, u := range order[start:] {
				if level[u] == depth && byDegree(u, root) < 0 {
					root = u
				}
				level[u] = 0
			}
			order = order[:start]
		}
	}
	slices.Reverse(order)
	return order, nil
}
